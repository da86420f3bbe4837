"""Assertions about a kernel: a formula in r, a name, a scikit-learn object or a function of the distance."""

from collections.abc import Callable, Sequence
from typing import Any

from rateaudit.core.errors import InputError
from rateaudit.core.formula import SEQUENCE, parse, parse_condition
from rateaudit.core.kernels import read_kernel
from rateaudit.proofs_checks.kernels.analysis import read_frequencies
from rateaudit.proofs_checks.kernels.density import judge_density
from rateaudit.proofs_checks.kernels.spectrum_verdicts import judge_decay
from rateaudit.proofs_checks.kernels.verdicts import judge_definite
from rateaudit.proofs_checks.verdict import Verdict
from rateaudit.testing.verdicts import require


def _assumptions(assume: str | Sequence[str]) -> list[Any]:
    return [parse_condition(text, label="assume") for text in ([assume] if isinstance(assume, str) else assume)]


def assert_positive_definite(
    kernel: Any, definite: str = "strict", *, assume: str | Sequence[str] = (), allow_undecided: bool = False
) -> Verdict:
    """Fail unless the kernel is positive definite on the circle. `definite` may be "semidefinite" or "conditional".

    >>> print(assert_positive_definite("wendland(scale=c) * gaussian").status)
    proved
    """
    __tracebackhide__ = True
    if definite not in ("strict", "semidefinite", "conditional"):
        raise InputError(f'definite "{definite}": choose strict, semidefinite or conditional.')
    return require(judge_definite(read_kernel(kernel), definite, _assumptions(assume)), allow_undecided)


def assert_decay(
    kernel: Any,
    decay: object,
    *,
    upper_bound: bool = False,
    assume: str | Sequence[str] = (),
    allow_undecided: bool = False,
) -> Verdict:
    """Fail unless the spectrum is of the order `decay`, a formula in k, or with `upper_bound` at most that."""
    __tracebackhide__ = True
    if (order := parse(decay, SEQUENCE, "decay")).is_nonpositive:
        raise InputError(f'decay "{decay}": it must be positive.')
    return require(judge_decay(read_kernel(kernel), order, _assumptions(assume), upper_bound), allow_undecided)


def assert_spectral_density(
    kernel: Any,
    density: Callable[[Any], Any] | str,
    *,
    convention: str = "angular",
    at: Any = (0, 1, 2, 3, 5, 8, 13, 21, 50, 200),
    rtol: float = 1e-8,
    allow_undecided: bool = False,
) -> Verdict:
    """Fail unless `density`, a function of the frequency or a formula in k, is the kernel's Fourier transform.

    With F(ω) the integral of the kernel times exp(−iωr), `convention` says what `density` should return: "angular"
    F(ω), "unitary" F(ω)/√(2π), "probability" F(ω)/2π, or "ordinary" F(2πf) at f cycles per unit.
    """
    __tracebackhide__ = True
    return require(judge_density(read_kernel(kernel), density, convention, read_frequencies(at), rtol), allow_undecided)

"""The kinds of claim about a kernel, as they stand in a claims file."""

from typing import Annotated, Any, Self

import sympy as sp
from pydantic import BeforeValidator, model_validator

from rateaudit.core.errors import InputError
from rateaudit.core.formula import SEQUENCE, parse, parse_condition
from rateaudit.core.kernels import read_kernel
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings, formula_in
from rateaudit.proofs_checks.kernels.definiteness import Definite
from rateaudit.proofs_checks.kernels.spectrum_verdicts import judge_decay, judge_spectrum
from rateaudit.proofs_checks.kernels.verdicts import judge_definite
from rateaudit.proofs_checks.verdict import Verdict

Sequence = Annotated[str, formula_in(SEQUENCE)]


class _KernelClaim(Claim):
    kernel: Annotated[str, BeforeValidator(lambda text: read_kernel(str(text)).label)]
    assume: Conditions = ()

    @property
    def assumptions(self) -> list[Any]:
        return [parse_condition(text) for text in self.assume]


class DefiniteClaim(_KernelClaim):
    """On the circle, the kernel is at least as definite as `definite` says."""

    definite: Definite = "strict"

    def check(self, settings: Settings) -> Verdict:
        return judge_definite(read_kernel(self.kernel), self.definite, self.assumptions)


def _stated(direct: str | None, weights: str | None, name: str) -> sp.Expr:
    """Return F(k) from whichever of it and its reciprocal was given."""
    if (direct is None) == (weights is None):
        raise InputError(f"give either {name}, for F(k), or weights, for 1/F(k).")
    if weights is not None and parse(weights, SEQUENCE).is_nonpositive:
        raise InputError("weights must be positive. Correct them.")
    return parse(direct, SEQUENCE) if weights is None else 1 / parse(weights, SEQUENCE)


class DecayClaim(_KernelClaim):
    """|F(k)| is of the order `decay`; or the penalty 1/F(k) exists and is of the order `weights`."""

    decay: Sequence | None = None
    weights: Sequence | None = None
    upper_bound: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if _stated(self.decay, self.weights, "decay").is_nonpositive:
            raise InputError("decay must be positive. Correct it.")
        if self.upper_bound and self.weights:
            raise InputError("upper_bound goes with decay, not with weights. Drop one of them.")
        return self

    def check(self, settings: Settings) -> Verdict:
        order = _stated(self.decay, self.weights, "decay")
        return judge_decay(
            read_kernel(self.kernel), order, self.assumptions, self.upper_bound, self.weights is not None
        )


class SpectrumClaim(_KernelClaim):
    """For k ≥ 1, F(k) equals `spectrum`, or 1/F(k) equals `weights`."""

    spectrum: Sequence | None = None
    weights: Sequence | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _stated(self.spectrum, self.weights, "spectrum")
        return self

    def check(self, settings: Settings) -> Verdict:
        spectrum = _stated(self.spectrum, self.weights, "spectrum")
        return judge_spectrum(read_kernel(self.kernel), spectrum, self.assumptions, self.weights is not None)

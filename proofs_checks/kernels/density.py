"""Compares a user's own spectral-density code with the kernel's Fourier coefficients."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rateaudit.core.display import Table, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import SEQUENCE, parse
from rateaudit.core.kernels import FloatFunction, Kernel
from rateaudit.core.symbols import K, parameters_of
from rateaudit.proofs_checks.kernels.coefficients import coefficients_of
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict

CONVENTIONS = {
    "angular": (1.0, 1.0),
    "unitary": (1.0, math.sqrt(2 * math.pi)),
    "probability": (1.0, 2 * math.pi),
    "ordinary": (2 * math.pi, 1.0),
}
"""For each (a, b), the density at k/a is F(k)/b."""


def judge_density(
    kernel: Kernel, density: Callable[[Any], Any] | str, convention: str, frequencies: Sequence[int], rtol: float
) -> Verdict:
    """Compare at each frequency where F(k) is finite and can be computed."""
    if convention not in CONVENTIONS:
        raise InputError(f'convention "{convention}": choose from {", ".join(CONVENTIONS)}.')
    if not 0 < rtol < 1:
        raise InputError(f'rtol "{rtol}": give a number between 0 and 1.')
    formula = None if callable(density) else parse(density, SEQUENCE, "density")
    if loose := [*kernel.parameters, *(() if formula is None else parameters_of(formula))]:
        raise InputError(f"a number is needed in place of {', '.join(map(str, dict.fromkeys(loose)))}. Give one.")
    function = FloatFunction(density if callable(density) else to_numpy(formula, [K]), "density")
    truth = _coefficients(kernel, frequencies)
    statement = line(f"The function is the spectral density of the kernel {kernel}, in the {convention} convention.")
    if not any(abs(value) > 10 * error for value, error in truth.values()):
        return Verdict(Status.UNDECIDED, statement, line("No coefficient could be computed at these frequencies."))

    def values(name: str) -> dict[int, float]:
        return {k: function(k / CONVENTIONS[name][0]) * CONVENTIONS[name][1] for k in truth}

    def faults(stated: dict[int, float]) -> list[int]:
        return [k for k, (value, error) in truth.items() if not abs(stated[k] - value) <= rtol * abs(value) + error]

    stated, divisor = values(convention), CONVENTIONS[convention][1]
    rows = tuple((k, f"{truth[k][0] / divisor:.12g}", f"{stated[k] / divisor:.12g}") for k in truth)
    evidence = (Evidence("numerical", line("The two side by side."), (Table("", ("k", "true", "given"), rows),)),)
    if not (wrong := faults(stated)):
        reason = line(f"They agree to a relative {rtol:g} at {len(truth)} frequencies.")
        return Verdict(Status.SUPPORTED, statement, reason, evidence=evidence)
    k, true, given = next(row for row in rows if row[0] == wrong[0])
    summary = line(f"At frequency {k} the density is {true}, and the function gives {given}.")
    hint, ratio = None, stated[k] / truth[k][0] if truth[k][0] else math.nan
    if other := next((name for name in CONVENTIONS if not faults(values(name))), None):
        hint = Correction(line(f'The function is right in the {other} convention: pass convention="{other}".'), True)
    elif (
        ratio
        and np.isfinite(ratio)
        and len(truth) > 1
        and not faults({j: value / ratio for j, value in stated.items()})
    ):
        hint = Correction(line(f"The function is {ratio:.10g} times the density at every frequency."), True)
    example = Counterexample(summary, values={"frequency": k, "density": true, "given": given})
    return Verdict(
        Status.REFUTED,
        statement,
        line(f"They differ at {len(wrong)} of {len(truth)} frequencies."),
        None,
        example,
        hint,
        evidence,
    )


def _coefficients(kernel: Kernel, frequencies: Sequence[int]) -> dict[int, tuple[float, float]]:
    """Return each finite F(k), with how far a right function of floats may be from it."""
    coefficients, found = coefficients_of(kernel), {}
    for k in frequencies:
        with suppress(Undecided):
            exact = coefficients.derived(k, 16)
            value, error = (exact, 0) if exact is not None else coefficients.measured(k, 14, effort=64)
            if math.isfinite(float(value)):
                found[k] = float(value), 10 * float(error) + 1e-300
    size = max((abs(value) for value, _ in found.values()), default=0.0)
    return {
        k: (value, error) if value or coefficients.sign(k) else (value, error + 1e-14 * size)
        for k, (value, error) in found.items()
    }

"""Judges statements about a kernel: that it is definite, that it decays at some order, that it has some spectrum."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.kernels import Kernel
from rateaudit.core.printing import as_decimal
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.kernels.coefficients import coefficients_of
from rateaudit.proofs_checks.kernels.corroboration import Point, at_point, corroborate, witness_of
from rateaudit.proofs_checks.kernels.definiteness import Definiteness, definiteness_of
from rateaudit.proofs_checks.kernels.results import DEFINITE
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.orders.signs import Region

_TRIALS = tuple(map(sp.Rational, (1, 3, "1/3", 10, "1/10")))
_MAX_TRIALS = 12
_IMPLIED_BY = {
    "strict": ("strict",),
    "semidefinite": ("strict", "semidefinite"),
    "conditional": ("strict", "conditional"),
    "indefinite": ("indefinite",),
}


@dataclass(frozen=True)
class Outcome:
    """Whether a claim holds throughout one region of the parameters."""

    holds: bool


def about(kernel: Kernel, assumptions: Sequence[Any]) -> Line:
    """Open a statement."""
    given = line(", given ", joined(", ", assumptions), ",") if assumptions else line()
    return line("On the circle", given, " the kernel ", kernel.label if kernel.formula is None else kernel.formula)


def corroborated(kernel: Kernel, verdict: Verdict) -> Verdict:
    """Add the numerical checks of the spectrum. If one fails, the verdict is a conflict."""
    checks = corroborate(kernel)
    evidence = (*verdict.evidence, *(check.evidence for check in checks))
    if any(check.agrees is False for check in checks):
        reason = line("The derived spectrum and the computed one disagree.")
        return Verdict(Status.CONFLICT, verdict.statement, reason, evidence=evidence)
    return replace(verdict, evidence=evidence)


def trial_points(parameters: tuple[sp.Symbol, ...], assumptions: Sequence[Any]) -> Iterator[Point]:
    """Yield a few values of the parameters that satisfy the assumptions."""
    found = (
        [case.region.witness(parameters) for case in explore(lambda region: True, assumptions)] if assumptions else []
    )
    grid = (dict(zip(parameters, values, strict=True)) for values in product(_TRIALS, repeat=len(parameters)))
    points = [witness_of(parameters), *filter(None, found), *islice(grid, 200)] if parameters else [{}]
    return islice((p for p in points if sp.And(*assumptions).xreplace(p) == sp.true), _MAX_TRIALS)


def judge_definite(kernel: Kernel, claimed: str = "strict", assumptions: Sequence[Any] = ()) -> Verdict:
    """Judge that a kernel is at least as definite as claimed, for all its parameters."""
    statement = line(about(kernel, assumptions), f" is {DEFINITE[claimed]}.")
    found, transform = definiteness_of(kernel), coefficients_of(kernel).transform
    evidence = (Evidence("symbolic" if transform else "numerical", line(found.reason)),)

    def task(region: Region) -> Outcome:
        if (holds := _holds(kernel, claimed)) is None:
            raise Undecided(found.reason)
        if (
            transform
            and transform.integrable is None
            and found.definite == "conditional"
            and claimed in ("strict", "semidefinite")
        ):
            return Outcome(region.sign(transform.parts[0].tail.power + 1) < 0)
        return Outcome(holds)

    outcome = tally(explore(task, assumptions), kernel.parameters)
    if outcome.status == Status.PROVED:
        status = Status.PROVED if transform or claimed == "indefinite" else Status.SUPPORTED
        return corroborated(kernel, Verdict(status, statement, line(found.reason), sp.true, evidence=evidence))
    refuted = outcome.status == Status.REFUTED
    for point in (
        [outcome.point or {}] if refuted else trial_points(kernel.parameters, assumptions) if kernel.parameters else []
    ):
        with suppress(InputError, Undecided):
            if _holds(special := kernel.at(point), claimed) is False:
                here = definiteness_of(special)
                example = _offence(special, here, point)
                general = (
                    found if refuted and found.definite == here.definite and outcome.holds_when == sp.false else None
                )
                verdict = Verdict(
                    Status.REFUTED,
                    statement,
                    line(found.reason) if general and general.definite else example.summary,
                    outcome.holds_when if refuted else None,
                    example,
                    _corrected(
                        general or here, {} if general else point, outcome.holds_when if refuted else None, claimed
                    ),
                    evidence,
                )
                return corroborated(special, verdict)
    doomed = transform is not None and transform.decay.irregular
    if found.scanned > 1 and claimed != "indefinite" and not doomed and not _has_gaps(kernel, claimed):
        return corroborated(
            kernel,
            Verdict(
                Status.SUPPORTED, statement, line(found.reason), evidence=(Evidence("numerical", line(found.reason)),)
            ),
        )
    return Verdict(Status.UNDECIDED, statement, line(found.reason), evidence=evidence)


def _has_gaps(kernel: Kernel, claimed: str) -> bool:
    """True if a function has coefficients that cannot be told from 0 among those that can."""
    if kernel.function is None or claimed == "semidefinite":
        return False
    coefficients = coefficients_of(kernel)
    lost_at_zero = claimed == "strict" and coefficients.sign(0) != 1
    return bool(lost_at_zero or coefficients.sampled.ends_abruptly or not coefficients.sampled.values[:24].all())


def _holds(kernel: Kernel, claimed: str) -> bool | None:
    found = definiteness_of(kernel)
    if found.definite in _IMPLIED_BY[claimed]:
        return True
    if claimed == "indefinite":
        return False if found.non_negative else None
    if claimed == "conditional" and found.first_offence == 0:
        transform = coefficients_of(kernel).transform
        proof = transform and transform.positivity
        signs = [coefficients_of(kernel).sign(k) for k in range(1, max(proof.start if proof else 0, 8))]
        return False if {0, -1} & set(signs) else True if proof and proof.strict and None not in signs else None
    transform = coefficients_of(kernel).transform
    if claimed != "conditional" and transform and transform.integrable is False:
        return False
    if found.definite is None and claimed == "semidefinite":
        return True if found.non_negative and transform and transform.integrable else None
    return False if found.definite or found.first_offence is not None else None


def _offence(kernel: Kernel, found: Definiteness, point: Point) -> Counterexample:
    values: dict[str, Any] = {"frequency": found.first_offence}
    if (k := found.first_offence) is not None:
        coefficients = coefficients_of(kernel)
        values["F"] = as_decimal(coefficients.measured(k, 8).value if kernel.function else coefficients.value(k, 8), 8)
    transform = coefficients_of(kernel).transform
    diverges = found.definite is None and transform and transform.integrable is False
    reason = "The wrapping sum diverges, so F(0) is not finite." if diverges else found.reason
    return Counterexample(line(line("For ", *at_point(point).parts[1:], ": ") if point else "", reason), point, values)


def _corrected(found: Definiteness, point: Point, holds_when: Any, claimed: str) -> Correction | None:
    if holds_when not in (None, sp.false):
        return Correction(line(f"It is {DEFINITE[claimed]} when ", holds_when, "."), True, {"condition": holds_when})
    if found.definite is None:
        return None
    return Correction(
        line(f"It is {DEFINITE[found.definite]}", at_point(point), "."), True, {"definite": found.definite}
    )

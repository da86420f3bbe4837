"""The claim that some conditions on parameters imply, or amount to, others."""

from typing import Any, NamedTuple

import sympy as sp
from pydantic import Field

from rateaudit.core.display import joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.formula import parse_condition
from rateaudit.core.symbols import parameters_of
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings
from rateaudit.proofs_checks.inverse.corroboration import point_line
from rateaudit.proofs_checks.likelihood.formulas import given_line
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.orders.regimes import Case, describe_union, explore
from rateaudit.theory.orders.signs import Region


class _Outcome(NamedTuple):
    holds: bool
    condition_holds: bool


class RangeClaim(Claim):
    """Under `assume`, `condition` holds; or it holds if and only if `exactly_when` does."""

    condition: Conditions = Field(min_length=1)
    exactly_when: Conditions = ()
    assume: Conditions = ()

    def check(self, settings: Settings) -> Verdict:
        condition, other = (sp.And(*map(parse_condition, texts)) for texts in (self.condition, self.exactly_when))
        assumptions = [parse_condition(text) for text in self.assume]
        equivalence = line(" if and only if ", other) if self.exactly_when else line()
        statement = line("It holds that ", condition, equivalence, given_line(assumptions), ".")

        def task(region: Region) -> _Outcome:
            return _Outcome((holds := region.holds(condition)) == region.holds(other), holds)

        cases, parameters = explore(task, assumptions), parameters_of(condition, other, *assumptions)
        outcome = tally(cases, parameters)
        if outcome.status == Status.UNDECIDED:
            raise Undecided(outcome.reason)
        points = [
            (case, point) for case in cases if case.result and (point := case.region.witness(parameters)) is not None
        ]
        agrees = all(
            bool(condition.xreplace(point)) == case.result.condition_holds for case, point in points if case.result
        )
        exact = _region_of(cases)
        reason = line("In the stated range the condition holds ", _where(exact), ".")
        evidence = (
            Evidence("symbolic", line(f"Its sign was decided in each of {len(cases)} regions, boundaries included.")),
            Evidence(
                "numerical", line(f"Exact arithmetic at {len(points)} points {'agrees' if agrees else 'disagrees'}.")
            ),
        )
        if not agrees or outcome.status == Status.PROVED:
            return Verdict(outcome.status if agrees else Status.CONFLICT, statement, reason, sp.true, evidence=evidence)
        point = outcome.point or {}
        sides = (
            line(part.lhs.xreplace(point), " against ", part.rhs.xreplace(point), " in ", part)
            for part in sorted(sp.Tuple(condition, other).atoms(sp.Rel), key=str)
        )
        example = Counterexample(line("With ", point_line(point), " we have ", joined("; ", sides), "."), point)
        needed = _region_of(cases := explore(task)) if exact == sp.false else exact
        summary = line("It holds " if exact == sp.false else "In the stated range it holds ", _where(needed), ".")
        correction = Correction(summary, all(case.result for case in cases), {"condition": needed})
        return Verdict(Status.REFUTED, statement, reason, outcome.holds_when, example, correction, evidence)


def _region_of(cases: list[Case[_Outcome]]) -> Any:
    inside = [case.region for case in cases if case.result and case.result.condition_holds]
    return describe_union(inside, [case.region for case in cases if case.region not in inside])


def _where(condition: Any) -> Any:
    return {sp.true: "throughout", sp.false: "nowhere"}.get(condition) or line("exactly when ", condition)

"""Asks one question about a surrogate in every regime of its parameters, and merges the answers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import parameters_of
from rateaudit.theory.budget import ATTEMPT, QUESTION, within
from rateaudit.theory.orders.regimes import Case, describe_union, explore
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.surrogates.decision import Decision, Witness
from rateaudit.theory.surrogates.intervals import explicit
from rateaudit.theory.surrogates.parameters import ParametricReals
from rateaudit.theory.surrogates.pieces import Function, NotReal
from rateaudit.theory.surrogates.shape import Shape
from rateaudit.theory.surrogates.two_arms import TwoArms

T = TypeVar("T")


class Survey:
    """A surrogate under assumptions on its parameters. Raises `InputError` if it is not real for some of them."""

    def __init__(self, phi: sp.Expr, assumptions: Sequence[Any] = ()) -> None:
        self.phi, self.assumptions = phi, tuple(assumptions)
        self._regions: dict[Region, TwoArms] = {}
        self._obstacle: str | None = None
        cases = self.ask(lambda two: True)
        if not any(case.result for case in cases):
            self._obstacle = cases[0].reason

    def ask(self, question: Callable[[TwoArms], T], *more: Any) -> list[Case[T]]:
        """Answer in each regime, under the assumptions and `more` of them."""

        def task(region: Region) -> T:
            return within(QUESTION, lambda: _explicit(question(self._in(region))))

        if self._obstacle:
            return [Case(Region(), None, self._obstacle)]
        try:
            return within(QUESTION, explore, task, (*self.assumptions, *more))
        except Undecided as reason:
            return [Case(Region(), None, str(reason))]

    def _in(self, region: Region) -> TwoArms:
        if region not in self._regions:
            try:
                self._regions[region] = TwoArms(Shape(Function.of(region.reduce(self.phi), ParametricReals(region))))
            except NotReal as fault:
                point = region.witness(parameters_of(self.phi))
                if point is None:
                    raise Undecided("it may not be real and finite for some parameters") from None
                where = f"for {values_of(point)} " if region.decisions else ""
                advice = " Or rule those parameters out with an assumption." if where else ""
                raise InputError(f'surrogate "{as_text(self.phi)[:80]}": {where}{fault}{advice}') from None
        return self._regions[region]


def _explicit(value: Any) -> Any:
    """Replace the private roots in a result by numbers that any reader understands."""
    if isinstance(value, sp.Basic):
        return explicit(value)
    if isinstance(value, tuple | list):
        return tuple(map(_explicit, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: _explicit(getattr(value, field.name)) for field in fields(value)})
    return value


def values_of(point: Any) -> Line:
    return joined(", ", (line(name, " = ", value) for name, value in point.items()))


def where(cases: Sequence[Case[T]], test: Callable[[T], Any]) -> Any:
    """Describe the regimes whose result passes the test, or return None if some regime is undecided."""
    if any(case.reason is not None for case in cases):
        return None
    passed = [bool(test(case.result)) for case in cases]  # type: ignore[arg-type]
    sides = ([case.region for case, mark in zip(cases, passed, strict=True) if mark == side] for side in (True, False))
    return _described(*sides)


def _described(inside: Sequence[Region], outside: Sequence[Region]) -> Any:
    with suppress(Undecided):
        return within(ATTEMPT, describe_union, inside, outside)
    return None


def truth(condition: Any) -> bool | None:
    return bool(condition) if condition in (sp.true, sp.false) else None


def obstacle(cases: Sequence[Case[Any]]) -> Line:
    """Say why some regime is undecided."""
    stuck = next((case for case in cases if case.reason is not None), None)
    if stuck is None:
        return line("The answer depends on the parameters in too intricate a way; give some of them values.")
    others = [case.region for case in cases if case.reason is None]
    region = _described([case.region for case in cases if case.reason is not None], others)
    reason = str(stuck.reason)
    return (
        line("When ", region, f", {reason}.")
        if others and region is not None
        else line(reason[0].upper(), reason[1:], ".")
    )


def merged(cases: Sequence[Case[Any]], part: Callable[[Any], Any] = lambda result: result) -> Any:
    """Join one part of the results into a formula by cases. None if no regime has it, or it cannot be joined."""
    groups: dict[Any, list[Region]] = {}
    for case in sorted(cases, key=lambda case: len(case.region.solved)):
        value = None if case.result is None else part(case.result)
        same = (known for known in groups if _becomes(known, value, case.region))
        groups.setdefault(next(same, value) if value is not None else None, []).append(case.region)
    values = [value for value in groups if value is not None]
    if len(groups) == 1 or not values:
        return values[0] if values else None
    if not all(isinstance(value, sp.Expr) for value in values):
        return None
    regions = [case.region for case in cases]
    conditions = [_described(groups[v], [region for region in regions if region not in groups[v]]) for v in values]
    return None if None in conditions else sp.Piecewise(*zip(values, conditions, strict=True), evaluate=False)


def _becomes(formula: Any, value: Any, region: Region) -> bool:
    """Does a formula from another regime give this value on the region's boundary?"""
    with suppress(Undecided, TypeError):  # SymPy's complaint if a condition has a pole there
        return isinstance(formula, sp.Expr) and region.reduce(formula) == value
    return False


def summarised(cases: Sequence[Case[Any]], names: tuple[sp.Symbol, ...]) -> dict[str, Any]:
    """Merge one decision for each regime into the fields of a `Finding`."""
    holds_when = where(cases, lambda decision: decision.consistent)
    decided: list[tuple[Region, Decision]] = [(case.region, case.result) for case in cases if case.result]
    witness, reasons = None, []
    if holds_when is None:
        reasons.append(obstacle(cases))
    elif holding := [decision.reason for _, decision in decided if decision.consistent]:
        reasons.append(holding[0] if holds_when == sp.true else line("There: ", holding[0]))
    for region, decision in sorted(decided, key=lambda entry: len(entry[0].solved)):
        if not decision.witness:
            continue
        point = region.witness(names) if len(cases) > 1 or region.solved else {}
        if point is not None:
            witness = _pinned(decision.witness, point)
            reasons.append(
                line("For ", values_of(point), " it fails. ", _pinned(decision.reason, point))
                if point
                else decision.reason
            )
            break
    reason = joined(" ", reasons or [decided[0][1].reason])
    return {"consistent": truth(holds_when), "witness": witness, "reason": reason, "holds_when": holds_when}


def _pinned(value: Any, point: Any) -> Any:
    """Give the parameters their values in a witness or a line."""
    if not point:
        return value
    if isinstance(value, Witness):
        return Witness(*_pinned((value.eta, value.f, value.other_eta, point), point))
    if isinstance(value, Line):
        return Line(_pinned(value.parts, point))
    if isinstance(value, tuple):
        return tuple(_pinned(part, point) for part in value)
    return value.xreplace(point) if isinstance(value, sp.Basic) else value

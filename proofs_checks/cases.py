"""From the outcome in each region of the parameters to one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import sympy as sp

from rateaudit.proofs_checks.verdict import Status
from rateaudit.theory.orders.feasibility import Point
from rateaudit.theory.orders.regimes import Case, describe_union


class _Outcome(Protocol):
    @property
    def holds(self) -> bool: ...


T = TypeVar("T", bound=_Outcome)


@dataclass(frozen=True)
class Tally(Generic[T]):
    """A status, with the case that shows it best and a point in that case."""

    status: Status
    holds_when: Any
    outcome: T | None
    point: Point | None
    reason: str | None = None


def tally(cases: Sequence[Case[T]], parameters: tuple[sp.Symbol, ...]) -> Tally[T]:
    """A claim is proved if it holds in every case, and refuted only where a failing case has a known point."""
    holding = [case.region for case in cases if case.result and case.result.holds]
    holds_when = describe_union(holding, [case.region for case in cases if case.region not in holding])
    interior_first = sorted(cases, key=lambda case: case.region.boundaries())
    for case in interior_first:
        if case.result and not case.result.holds and (point := case.region.witness(parameters)) is not None:
            return Tally(Status.REFUTED, holds_when, case.result, point)
    if len(holding) < len(cases):
        reasons = (
            case.reason or "it fails in a region that may be empty" for case in cases if case.region not in holding
        )
        return Tally(Status.UNDECIDED, holds_when if holding else None, None, None, "; ".join(dict.fromkeys(reasons)))
    first = interior_first[0]
    return Tally(Status.PROVED, holds_when, first.result, first.region.witness(parameters))

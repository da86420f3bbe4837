"""Puts a statement about an order of magnitude to both witnesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.inverse.corroboration import Ladder, Point, Quantity
from rateaudit.proofs_checks.verdict import Correction, Evidence, Status, Verdict
from rateaudit.theory.inverse.judging import Comparison
from rateaudit.theory.orders.regimes import Case, describe_union


@dataclass(frozen=True)
class Finding:
    """What the symbolic route found in one region."""

    holds: bool
    comparison: Comparison
    order: sp.Expr | None
    """The true order, or its envelope if `dips`; None without a closed form."""
    steps: tuple[Line, ...] = ()
    dips: bool = False
    fuller: sp.Expr | None = None
    """The order with its smaller parts, which may lead until far beyond the reach of numbers."""


def true_order(cases: Sequence[Case[Finding]]) -> Any:
    """Return the derived order as one formula, piecewise if it depends on the parameters; None if a part is unknown."""
    pieces: dict[Any, list[Any]] = {}
    for case in sorted(cases, key=lambda case: case.region.boundaries()):
        if case.result is None or case.result.order is None:
            return None
        same = (order for order in pieces if sp.powsimp(case.region.reduce(order) / case.result.order).simplify() == 1)
        pieces.setdefault(next(same, case.result.order) if case.region.solved else case.result.order, []).append(
            case.region
        )
    regions = [case.region for case in cases]
    conditions = [describe_union(inside, [r for r in regions if r not in inside]) for inside in pieces.values()]
    return (
        next(iter(pieces)) if len(pieces) == 1 else sp.Piecewise(*zip(pieces, conditions, strict=True), evaluate=False)
    )


def order_line(order: Any) -> Line:
    """Show an order that may be piecewise or infinite."""
    if isinstance(order, sp.Piecewise):
        return joined("; ", (line(order_line(value), " if ", condition) for value, condition in order.args))
    return line("infinite") if order == sp.oo else line("of order ", order)


def judge_order(
    statement: Line,
    cases: Sequence[Case[Finding]],
    parameters: tuple[sp.Symbol, ...],
    quantity: Quantity,
    claimed: sp.Expr,
    correct: Callable[[Point], Correction | None] = lambda point: None,
) -> Verdict:
    """Return the verdict. Without a better correction from `correct`, a refutation is corrected to the true order."""
    outcome = tally(cases, parameters)
    finding, point, order = outcome.outcome, outcome.point, true_order(cases)
    if finding is None:
        reason = line(f"Cannot tell: {outcome.reason}.")
        return Verdict(
            Status.UNDECIDED, statement, reason, outcome.holds_when, evidence=(Evidence("symbolic", reason),)
        )
    name = quantity.name
    if order is not None and not finding.dips:
        contrast = line(", not ", claimed) if outcome.holds_when == sp.false and order != claimed else line()
        reason = line(f"The {name} is ", order_line(order), contrast, ".")
    else:
        scope = " for some parameters" if not finding.holds and len(cases) > 1 else ""
        reason = line(f"The {name} {finding.comparison.value} the claimed order{scope}.")
    if open_cases := [case for case in cases if case.result is None]:
        where = describe_union([case.region for case in open_cases], [case.region for case in cases if case.result])
        reason = line(reason, " It is undecided when ", where, f": {open_cases[0].reason}.")
    regions = f"Derived in each of {len(cases)} regions of the parameters, boundaries included; one is shown."
    evidence = [Evidence("symbolic", line(regions if len(cases) > 1 else "Derived from the formulas."), finding.steps)]
    if point is None:
        return Verdict(outcome.status, statement, reason, outcome.holds_when, evidence=tuple(evidence))
    ladder = Ladder(quantity, claimed, point, finding.dips)
    conflict = ladder.contradicts(finding.order) and (finding.fuller is None or ladder.contradicts(finding.fuller))
    evidence.append(ladder.evidence())
    if conflict:
        reason = line(
            f"The {name} was derived to be ", order_line(finding.order), ", but the numbers drift away from it."
        )
        return Verdict(Status.CONFLICT, statement, reason, evidence=tuple(evidence))
    if finding.holds:
        return Verdict(Status.PROVED, statement, reason, outcome.holds_when, evidence=tuple(evidence))
    direction = {Comparison.LARGER: 1, Comparison.SAME: 0}.get(finding.comparison, -1)
    correction = correct(point)
    if correction is None and order is not None:
        bound = " at most, with equality along a sequence only" if finding.dips else ""
        correction = Correction(
            line(f"The {name} is ", order_line(order), f"{bound}."), len(ladder.samples) > 2, {"order": order}
        )
    return Verdict(
        Status.REFUTED,
        statement,
        reason,
        outcome.holds_when,
        ladder.counterexample(direction),
        correction,
        tuple(evidence),
    )

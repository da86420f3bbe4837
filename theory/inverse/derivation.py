"""Everything that can be said of a model's best rate, regime by regime."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import sympy as sp

from rateaudit.core.display import Line, Result, line
from rateaudit.core.errors import Undecided
from rateaudit.core.problem import Model
from rateaudit.core.symbols import EPS, LAM, parameters_of
from rateaudit.theory.inverse import steps
from rateaudit.theory.inverse.balance import Balance
from rateaudit.theory.inverse.constants import sharp_constants
from rateaudit.theory.inverse.judging import as_order, log_of
from rateaudit.theory.inverse.risk_orders import RiskOrders, Side
from rateaudit.theory.orders.regimes import Case, describe_union, explore
from rateaudit.theory.orders.series import TAYLOR_ORDERS, Imprecise, Scale, with_enough_terms
from rateaudit.theory.orders.signs import Region, Split

T = TypeVar("T")


@dataclass(frozen=True)
class Regime(Result):
    """The answer for one range of the parameters. Orders are up to constant factors; `reason` explains each None."""

    condition: Any = sp.true
    witness: Mapping[sp.Symbol, sp.Expr] | None = None
    """Parameter values inside the regime."""
    boundaries: tuple[Any, ...] = ()
    """The boundary cases that were derived separately and found to agree with this regime."""
    bias: sp.Expr | None = None
    """The worst squared bias at `lam`, in ε."""
    variance: sp.Expr | None = None
    bias_in_lam: sp.Expr | None = None
    variance_in_lam: sp.Expr | None = None
    lam: sp.Expr | None = None
    rate: sp.Expr | None = None
    envelope: sp.Expr | None = None
    """An upper bound on the best risk, attained along a sequence of ε, where there is no two-sided rate."""
    minimax_rate: sp.Expr | None = None
    optimal: bool | None = None
    saturated: bool | None = None
    constants: Mapping[str, sp.Expr] = field(default_factory=dict)
    reason: str | None = None
    steps: tuple[Line, ...] = ()


def for_each_case(model: Model, task: Callable[[Balance], T]) -> list[Case[T]]:
    """Run `task` on the model in every region that it needs."""
    return explore(
        lambda region: with_enough_terms(lambda scale: task(Balance(RiskOrders(model, scale))), region),
        model.assumptions,
    )


def derive_regimes(model: Model) -> tuple[Regime, ...]:
    """Derive the best rate in every regime, merging those with the same answer."""
    cases = for_each_case(model, _regime)
    answers = [(case.region, case.result or Regime(reason=case.reason)) for case in cases]
    groups: list[list[tuple[Region, Regime]]] = []
    for region, regime in sorted(answers, key=lambda answer: answer[0].boundaries()):
        # A boundary joins the side that is optimal if it is, so ties go to the unsaturated neighbour.
        fits = [group for group in groups if _agrees(group[0][1], regime, region)]
        if fits:
            min(fits, key=lambda group: bool(group[0][1].saturated)).append((region, regime))
        else:
            groups.append([(region, regime)])
    names = parameters_of(*model.weights.values(), model.radius, *model.assumptions)
    merged = [_merged(group, [region for region, _ in answers], names) for group in groups]
    return tuple(
        sorted(merged, key=lambda regime: (regime.reason is not None, not regime.optimal, bool(regime.saturated)))
    )


def _merged(group: Sequence[tuple[Region, Regime]], regions: list[Region], names: tuple[sp.Symbol, ...]) -> Regime:
    inside, first = [region for region, _ in group], group[0][1]
    condition = describe_union(inside, [region for region in regions if region not in inside])
    witness = next((point for region in inside if (point := region.witness(names)) is not None), None)
    equations = (sp.Eq(name, value) for region in inside if len(region.solved) == 1 for name, value in region.solved)
    boundaries = tuple(dict.fromkeys(equation for equation in equations if equation != condition))
    constants = {
        name: value
        for name, value in first.constants.items()
        if all(_same_constant(value, regime.constants.get(name), region, names) for region, regime in group[1:])
    }
    # The way to one answer may differ from part to part of a regime.
    varying: dict[str, Any] = {
        name: None
        for name in ("bias_in_lam", "variance_in_lam")
        if not all(_same_in_lam(getattr(first, name), getattr(other, name), region) for region, other in group[1:])
    }
    if any(other.saturated != first.saturated for region, other in group if not region.boundaries()):
        varying["saturated"] = None
    if varying:
        part = describe_union(inside[:1], [region for region in regions if region is not inside[0]])
        varying["steps"] = (line("These steps are for ", part, "; the other parts end alike."), *first.steps)
    return replace(first, condition=condition, witness=witness, boundaries=boundaries, constants=constants, **varying)


def _same_in_lam(first: sp.Expr | None, second: sp.Expr | None, region: Region) -> bool:
    first, second = (order and order.xreplace({EPS: 1}).xreplace({LAM: EPS}) for order in (first, second))
    return _same_order(first, second, region)


def _same_constant(first: sp.Expr, second: sp.Expr | None, region: Region, names: tuple[sp.Symbol, ...]) -> bool:
    point = region.witness(names)
    if second is None or point is None:
        return False
    if not region.solved:
        return first == second
    gap = (first.xreplace(point) / second.xreplace(point) - 1).evalf(30, chop=1e-25)
    return gap == 0


def _agrees(general: Regime, special: Regime, region: Region) -> bool:
    """True if `general`, restricted to `region`, says what `special` says."""
    if (general.optimal, general.reason) != (special.optimal, special.reason):
        return False
    names = ("rate", "envelope", "minimax_rate", "lam", "bias", "variance")
    return all(_same_order(getattr(general, name), getattr(special, name), region) for name in names)


def _same_order(first: sp.Expr | None, second: sp.Expr | None, region: Region) -> bool:
    if first == second or first is None or second is None or sp.oo in (first, second):
        return first == second
    try:
        return not (log_of(first, Scale(region)) - log_of(second, Scale(region))).above().terms
    except (Undecided, Split):
        return False


def _regime(balance: Balance) -> Regime:
    orders, best, reasons = balance.orders, balance.best, []

    def attempt(question: Callable[[], T]) -> T | None:
        try:
            return question()
        except Undecided as reason:
            if isinstance(reason, Imprecise) and orders.scale.order < TAYLOR_ORDERS[-1]:
                raise
            reasons.append(str(reason))
            return None

    def two_sided(side: Side | None, name: str) -> sp.Expr | None:
        order = sp.oo if side is None else as_order(side.log)
        if side is not None and (side.dips or order is None):
            reasons.append(f"the {name} has " + ("an envelope only" if side.dips else "no closed form; see the steps"))
            return None
        return order

    lines = steps.bias_variance_steps(orders) + steps.first_order_steps(orders) + steps.balance_steps(balance)
    regime = Regime(rate=two_sided(best, "best risk"), minimax_rate=two_sided(balance.minimax, "minimax risk"))
    if best is None:
        reasons.append(str(orders.infinite_because))
    else:
        variance = steps.order_in_lam(orders, orders.variance)
        regime = replace(
            regime,
            envelope=as_order(best.log) if best.dips else None,
            saturated=orders.saturated,
            bias_in_lam=steps.order_in_lam(orders, orders.bias),
            variance_in_lam=None if variance is None else EPS**2 * variance,
            constants=sharp_constants(orders),
        )
        if tuning := attempt(lambda: balance.tuning):
            lam, risk = tuning
            regime = replace(regime, lam=lam, bias=as_order(risk.bias.log), variance=as_order(risk.variance.log))
            lines.append(steps.risk_at_step(lam, risk))
        else:
            factor = "a small enough multiple of " if orders.bias.blurred else ""
            reasons.append(f"λ has no closed form: it is {factor}1/h(N) at the root N of the balance equation")
    optimal = attempt(lambda: balance.optimal)
    lines.append(steps.minimax_step(balance))
    if optimal is not None:
        lines.append(line(f"So the method is {'' if optimal else 'not '}rate optimal."))
    return replace(regime, optimal=optimal, reason="; ".join(reasons) or None, steps=tuple(lines))

"""The order of the risk at a given λ, and how it compares with a claimed order."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import EPS, LAM
from rateaudit.theory.inverse.risk_orders import RiskOrders, Side
from rateaudit.theory.orders.expansion import Expansion
from rateaudit.theory.orders.inversion import at_root
from rateaudit.theory.orders.series import Imprecise, Scale, Series, iterated_log


class Comparison(Enum):
    """How a quantity behaves, relative to a claimed order, in the limit."""

    SAME = "stays within constant factors of"
    LARGER = "exceeds every multiple of"
    SMALLER = "falls below every multiple of"
    DIPS = "is bounded by, but falls ever further below,"

    def satisfies(self, upper_bound: bool) -> bool:
        """True if this bears out a claim of the exact order, or of an upper bound."""
        return self is Comparison.SAME or (upper_bound and self is not Comparison.LARGER)


@dataclass(frozen=True)
class RiskAt:
    """Both sides of the risk, as logs in terms of 1/ε."""

    bias: Side
    variance: Side

    def larger(self) -> Side:
        """The side that sets the order of the risk."""
        gap = (self.bias.log - self.variance.log).trend()
        if gap == 0:
            return Side(self.bias.log, self.bias.dips and self.variance.dips)
        return self.bias if gap > 0 else self.variance

    def compare(self, claimed: Series) -> Comparison:
        """Compare the risk with the exponential of `claimed`."""
        return compare([self.bias, self.variance], claimed)


def log_noise(scale: Scale) -> Series:
    """Return log ε² as a series in 1/ε."""
    return scale.term(-2, iterated_log(1))


def log_of(formula: sp.Expr, scale: Scale, variable: sp.Symbol = EPS) -> Series:
    """Expand the log of a formula as ε, or λ, tends to 0."""
    return Expansion(scale, variable, vanishing=True).log(formula)


def as_order(logarithm: Series, variable: sp.Symbol = EPS) -> sp.Expr | None:
    """Return the order of a quantity from its log, or None if the log is not known to within O(1)."""
    large = logarithm.above()
    return large.exp_formula(1 / variable) if large.error is None else None


def risk_at(orders: RiskOrders, log_lam: Series) -> RiskAt:
    """Return the orders of a finite risk at the tuning rule whose log is given."""
    scale = orders.scale
    if log_lam.trend() >= 0:  # λ does not tend to 0, so neither does the bias
        return RiskAt(Side(scale.term(0)), Side(log_noise(scale)))
    target = -log_lam if orders.model.filter.name == "cutoff" else -log_lam.above()
    variance = _at_cutoff(orders, orders.variance, target)
    variance = Side(variance.log + log_noise(scale), variance.dips)
    if orders.bias.blurred:  # a slowly growing factor in λ outweighs the unknown constant
        with suppress(Undecided):
            bound = at_root(orders.bias.log, orders.h, target - scale.term(1, iterated_log(4)))
            if (bound - variance.log).trend() < 0:
                return RiskAt(Side(bound, blurred=True), variance)
    return RiskAt(_at_cutoff(orders, orders.bias, target), variance)


def in_terms_of_lam(orders: RiskOrders, side: Side) -> Side:
    """Return the bias or the variance as a series in 1/λ."""
    return _at_cutoff(orders, side, -log_of(LAM, orders.scale, LAM))


def _at_cutoff(orders: RiskOrders, side: Side, target: Series) -> Side:
    if not side.blurred:
        return Side(at_root(side.log, orders.cutoff_equation, target), side.dips)
    found = at_root(side.log, orders.cutoff_equation, target + orders.scale.big_o())
    if not found.above().terms:
        raise Undecided("Landweber's bias here depends on its step, which sets a constant inside an exponential")
    return Side(found)


def compare(sides: list[Side], claimed: Series) -> Comparison:
    """Compare the sum of `sides` with the exponential of `claimed`. A remainder never makes a verdict."""
    matching, hidden = [], None
    for side in sides:
        try:
            gap = (side.log - claimed).trend()
        except Imprecise as reason:
            hidden = reason
            continue
        if gap > 0:
            return Comparison.LARGER
        matching += [side] if gap == 0 else []
    if hidden is not None:
        raise Imprecise("the claimed order agrees with every term that could be derived, but a remainder is left")
    if not matching:
        return Comparison.SMALLER
    return Comparison.DIPS if all(side.dips for side in matching) else Comparison.SAME


def order_or_none(risk: RiskAt) -> sp.Expr | None:
    """Return the order of the risk, or of its envelope, if it has a closed form."""
    try:
        return as_order(risk.larger().log)
    except Undecided:
        return None

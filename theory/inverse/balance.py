"""The best rate, the λ that attains it, and the minimax rate."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import EPS
from rateaudit.theory.inverse.judging import Comparison, RiskAt, log_noise, log_of, risk_at
from rateaudit.theory.inverse.risk_orders import RiskOrders, Side
from rateaudit.theory.orders.inversion import at_root
from rateaudit.theory.orders.series import TAYLOR_ORDERS, Imprecise, Series, iterated_log
from rateaudit.theory.orders.sums import is_steep


def balanced(bias: Side, variance: Side) -> Side:
    """Return the least risk: the bias at the root N* of variance/bias = 1/ε².

    If both sides are steep and one dips, the result is an envelope, attained when N* is whole.
    """
    scale = bias.log.scale
    equation, noise = variance.log - bias.log, log_noise(scale)
    # Expand whichever side varies more slowly: it needs the root less exactly.
    if not variance.log.terms or (bias.log.terms and bias.log.trend(variance.log.lead()[0])):
        rate = at_root(variance.log, equation, -noise) + noise
    else:
        rate = at_root(bias.log, equation, -noise)
    return Side(rate, is_steep(bias.log) and is_steep(variance.log) and (bias.dips or variance.dips))


@dataclass(frozen=True)
class Balance:
    """The best that a model's filter can do, beside the best that any estimator can. None means infinite."""

    orders: RiskOrders

    @cached_property
    def best(self) -> Side | None:
        """The risk at the best λ."""
        orders = self.orders
        if orders.infinite_because:
            return None
        return orders.bias if orders.has_floor else balanced(orders.bias, orders.variance)

    @cached_property
    def minimax(self) -> Side | None:
        """The risk of the best projection estimator, which is of the minimax order on ellipsoids."""
        orders, zeros = self.orders, self.orders.zeros
        constant, trend = Side(orders.scale.term(0)), orders.worst.trend()
        unseen = zeros["operator"] - zeros["loss"]
        if unseen & zeros["space"] or (trend > 0 and orders.head.diverges):
            return None
        if unseen or (trend == 0 and orders.head.diverges):
            return constant
        if not orders.head.diverges:
            return Side(log_noise(orders.scale))
        return balanced(Side(orders.worst, is_steep(orders.worst)), Side(orders.kept, is_steep(orders.kept)))

    @cached_property
    def optimal(self) -> bool:
        """True if the best risk stays within a constant factor of the minimax risk."""
        orders, best, minimax = self.orders, self.best, self.minimax
        if best is None or minimax is None:
            return best is minimax
        same_equation = not (orders.bias.log - orders.worst).trend() and not (orders.variance.log - orders.kept).trend()
        if not same_equation and (best.log - minimax.log).trend() > 0:
            return False
        if not minimax.dips or orders.model.filter.name == "cutoff":
            return True
        if orders.model.filter.name == "landweber":
            raise Undecided("the minimax risk dips between whole cut-offs, which is not analysed for Landweber")
        # One λ must keep coefficient n and drop coefficient n + 1, each to the accuracy of a projection.
        needed = (orders.noise - orders.worst * sp.Rational(1, orders.model.filter.iterations)) * sp.S.Half
        return (needed - orders.h).trend(iterated_log(0)) <= 0

    @cached_property
    def tuning(self) -> tuple[sp.Expr, RiskAt] | None:
        """A λ(ε) that attains the best rate, with its risk; None if there is no closed form.

        Each candidate is judged as a user's claim would be, and is returned only if it passes.
        """
        if self.best is None or self.orders.bias.blurred:
            return None
        for lam in self._candidates():
            try:
                risk = risk_at(self.orders, log_of(lam, self.orders.scale))
                if risk.compare(self.best.log) in (Comparison.SAME, Comparison.DIPS):
                    return lam, risk
            except Undecided:
                continue
        if self.orders.scale.order < TAYLOR_ORDERS[-1] and self.best.log.above().error is None:
            raise Imprecise("no tuning rule was confirmed")
        return None

    def _candidates(self) -> list[sp.Expr]:
        orders, scale = self.orders, self.orders.scale
        if orders.has_floor:
            return [sp.S.One]
        sharp = orders.model.filter.name == "cutoff"
        equation = orders.variance.log - orders.bias.log
        try:  # any N within O(1) of the balance will do, so terms that this hides are left out
            log_h = at_root(orders.cutoff_equation, equation, scale.big_o() - log_noise(scale), finest=sharp)
        except Imprecise:
            raise
        except Undecided:
            return []
        if not log_h.terms and log_h.error is not None:
            log_h = scale.term(1, log_h.error)
        terms = (log_h if sharp else log_h.above()).ordered()
        prefixes = [Series(scale, dict(terms[:count])) for count in range(1, len(terms) + 1)]
        rescaled = [prefixes[0] * factor for factor in (sp.S.Half, 2)] if prefixes else []
        guesses = (prefixes if sharp else prefixes[-1:]) + rescaled
        if len(prefixes) > 1 and log_h.trend(iterated_log(1)):
            # A long expansion can exceed 1 until ε is tiny, so try one term; half of it if the bias falls slowly.
            guesses.insert(0, prefixes[0] if orders.bias.log.trend(iterated_log(1)) else rescaled[0])
        return [(-guess).exp_formula(1 / EPS) for guess in guesses]

"""Worst-case bias and variance as functions of the cut-off N, which solves λ h(N) = 1 for h = g/b².

All quantities are logs, as series in N. The lemmas are stated in docs/method.md.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.problem import Model
from rateaudit.core.symbols import K
from rateaudit.core.weights import depends_on_parameters, zeros_of
from rateaudit.theory.orders.expansion import Expansion
from rateaudit.theory.orders.inversion import at_root
from rateaudit.theory.orders.series import Imprecise, Scale, Series
from rateaudit.theory.orders.sums import SumOrder, is_steep, sum_order


@dataclass(frozen=True)
class Side:
    """The log of the squared bias, or of the variance over ε², modulo O(1)."""

    log: Series
    dips: bool = False
    """True if this order is attained at whole N only, and the true value falls far below it in between."""
    blurred: bool = False
    """In N: true if it holds only after λ is multiplied by an unknown constant. In ε: true if it is a mere bound."""


class RiskOrders:
    """The orders of one model throughout one region of its parameters."""

    def __init__(self, model: Model, scale: Scale) -> None:
        self.model, self.scale = model, scale
        self.expansion = Expansion(scale, K)
        self.zeros = {name: self._zeros(name, formula) for name, formula in model.weights.items()}
        if both := self.zeros["operator"] & self.zeros["penalty"]:
            raise InputError(f"operator and penalty are both zero at k = {min(both)}, so no estimate exists there.")
        b, a, g, m, loss = model.weights.values()
        self.precise_h = self.expansion.log(g / b**2)
        self.h = self._exact(self.precise_h)
        self.worst = self._exact(self.expansion.log(loss / a**2))
        """The squared error of leaving coefficient k out."""
        self.noise = self._exact(self.expansion.log(m * loss / b**2))
        """The variance, over ε², of keeping it."""

    def _zeros(self, name: str, formula: sp.Expr) -> set[int]:
        formula = self.scale.region.reduce(formula)
        if depends_on_parameters(formula):
            raise Undecided(f"the {name} could not be shown to be positive at every k; give its parameters values")
        return set(zeros_of(formula))

    @staticmethod
    def _exact(logarithm: Series) -> Series:
        """Constant factors change the risk by constant factors, so a log matters modulo O(1), but no more coarsely."""
        large = logarithm.above()
        if large.error is not None:
            raise Imprecise("a sequence could not be expanded to within a constant factor")
        return large

    @cached_property
    def head(self) -> SumOrder:
        """The variance of the coefficients that are kept."""
        return sum_order(self.noise)

    @cached_property
    def tail(self) -> SumOrder:
        """The variance of the coefficients that are damped, times λ²."""
        return sum_order(self.noise - self.h * 2)

    @cached_property
    def infinite_because(self) -> str | None:
        """Why the risk is infinite for every λ, if it is."""
        kind = self.model.filter.name
        if free := self.zeros["space"] - self.zeros["penalty"] - self.zeros["loss"]:
            if kind != "iterated":
                raise Undecided(
                    f"the space leaves coefficient {min(free)} unbounded, so the bias is 0 or infinite there"
                )
            return f"the space leaves coefficient {min(free)} unbounded while the penalty shrinks it"
        if self.h.trend() <= 0:
            if kind == "iterated" and self.head.diverges:
                return "g/b² does not grow, so nothing is damped and the variance sum diverges"
            raise Undecided("g/b² does not tend to infinity, so λ sets no cut-off")
        if self.worst.trend() > 0:
            return "the space has elements of unbounded loss"
        if kind != "cutoff" and self.tail.diverges:
            return "the penalty is too weak, so the variance sum diverges"
        return None

    @cached_property
    def has_floor(self) -> bool:
        """True if the bias stays away from zero whatever λ is."""
        return self.worst.trend() == 0 or bool(self.zeros["operator"] - self.zeros["loss"])

    @cached_property
    def damped(self) -> Series:
        """The bias profile below the cut-off, less its factor λ^(2M), for Tikhonov's filter iterated M times."""
        return self.h * (2 * self.model.filter.iterations) + self.worst

    @cached_property
    def saturated(self) -> bool:
        """True if the first coefficients, not those at the cut-off, carry the worst bias."""
        return self.model.filter.name == "iterated" and not self.has_floor and self.damped.trend() <= 0

    @cached_property
    def bias(self) -> Side:
        """The worst squared bias."""
        kind = self.model.filter.name
        if self.has_floor:
            return Side(self.scale.term(0))
        if self.saturated:
            return Side(self.worst - self.damped)
        if kind == "landweber" and self.worst.trend(self.h.lead()[0]):
            return Side(self._landweber_bias(), blurred=True)
        return Side(self.worst, is_steep(self.worst) and (kind != "iterated" or is_steep(self.damped)))

    def _landweber_bias(self) -> Series:
        """Where A = −log(worst) outgrows log h, the bias is exp(−A(k)) at h(N) ≍ h(k)·min(A, A′/(log h)′)."""
        if is_steep(self.h) or is_steep(self.kept):
            raise Undecided("Landweber's bias is not analysed where h is steep and the space is smoother still")
        size, slope = map(self._exact, (self.worst.log(), self.worst.derivative().log() - self.h.derivative().log()))
        return at_root(self.worst, self.h + (slope if (slope - size).trend() < 0 else size), self.h)

    @cached_property
    def kept(self) -> Series:
        """The sum over the coefficients below the cut-off."""
        return self.head.log if self.head.diverges else self.scale.term(0)

    @cached_property
    def beyond(self) -> Series | None:
        """The sum over the coefficients above the cut-off; None if the filter drops them."""
        return None if self.model.filter.name == "cutoff" else self.tail.log + self.h * 2

    @cached_property
    def variance(self) -> Side:
        """The variance over ε²."""
        if self.beyond is not None and (self.beyond - self.kept).trend() > 0:
            return Side(self.beyond)
        return Side(self.kept, is_steep(self.kept) and (self.beyond is None or is_steep(self.tail.log)))

    @property
    def cutoff_equation(self) -> Series:
        """Log h. Only the sharp cut-off is sensitive to a constant factor in it."""
        return self.precise_h if self.model.filter.name == "cutoff" else self.h

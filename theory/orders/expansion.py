"""Expands a formula, or its logarithm, as a series."""

from functools import reduce
from typing import Any

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.theory.orders.series import ONE, Imprecise, OutsideScale, Scale, Series
from rateaudit.theory.orders.signs import RELATION_SIGNS

_EXPONENTIAL = (sp.exp, sp.gamma, sp.besseli, sp.besselk, sp.sinh, sp.cosh, sp.erfc)
_SMOOTH = (sp.sin, sp.cos, sp.atan, sp.erf, sp.erfc, sp.asinh, sp.tanh)


class Expansion:
    """Expands formulas in `variable` as it tends to infinity, or to zero if `vanishing`.

    >>> from rateaudit.theory.orders.signs import Region
    >>> k = sp.Symbol("k", positive=True)
    >>> Expansion(Scale(Region()), k).log(sp.gamma(k + 1)).above().formula(k)
    k*log(k) - k + log(k)/2
    """

    def __init__(self, scale: Scale, variable: sp.Symbol, vanishing: bool = False) -> None:
        self.scale, self.variable = scale, variable
        self.base = scale.term(1, (sp.Integer(-1 if vanishing else 1),))

    def log(self, formula: sp.Expr) -> Series:
        """Expand the log of a formula that is positive in the limit."""
        sign, logarithm = self.signed_log(self.scale.region.reduce(formula))
        if sign < 0:
            raise Undecided(f"{formula} is not positive in the limit")
        return logarithm

    def value(self, formula: sp.Expr) -> Series:
        """Expand the formula itself."""
        formula = self._eventual(formula)
        if not formula.has(self.variable):
            return self.scale.term(formula)
        if formula == self.variable:
            return self.base
        if formula.is_Add:
            return reduce(Series.__add__, map(self.value, formula.args))
        if isinstance(formula, sp.log):
            return self.log(formula.args[0])
        if self._is_wave(formula):
            return self.scale.big_o()
        if isinstance(formula, _SMOOTH):
            return self._smooth(formula)
        if not self._is_exponential(formula):
            if formula.is_Mul:
                return reduce(Series.__mul__, map(self.value, formula.args))
            if formula.is_Pow:
                return self.value(formula.base) ** formula.exp
            raise self._outside(formula)
        sign, logarithm = self.signed_log(formula)
        return logarithm.exp() * sign

    def signed_log(self, formula: sp.Expr) -> tuple[int, Series]:
        """Return the sign in the limit, and the log of the absolute value."""
        formula = self._eventual(formula)
        if formula == 0:
            raise Undecided("a formula is zero from some point on")
        if formula.is_Mul and formula.has(self.variable):
            signs, logs = zip(*map(self.signed_log, formula.args), strict=True)
            return (-1) ** signs.count(-1), reduce(Series.__add__, logs)
        if not formula.has(self.variable) or formula == self.variable:
            return self._log_of_value(formula)
        if isinstance(formula, sp.exp):
            return 1, self.value(formula.args[0])
        if formula.is_Pow:
            sign, logarithm = self.signed_log(formula.base)
            if sign < 0 and not formula.exp.is_Integer:
                raise self._outside(formula)
            return (sign if formula.exp.is_odd else 1), logarithm * self.value(formula.exp)
        if formula.is_Add:
            return self._log_of_sum(formula)
        if isinstance(formula, sp.sinh | sp.cosh):
            return self.signed_log(formula.rewrite(sp.exp))
        if isinstance(formula, _EXPONENTIAL):
            return 1, self._log_of_special(formula)
        if self._is_wave(formula):
            raise self._outside(formula)
        return self._log_of_value(formula)

    def _log_of_value(self, formula: sp.Expr) -> tuple[int, Series]:
        value = self.value(formula)
        return value.sign(), value.log()

    def _log_of_sum(self, formula: sp.Expr) -> tuple[int, Series]:
        if (sign := self._sign_despite_waves(formula)) is not None:
            return sign, self.scale.big_o()
        if not self._is_exponential(formula):
            return self._log_of_value(formula)
        parts = [self.signed_log(term) for term in formula.args]
        top = reduce(lambda best, other: other if (other - best).trend() > 0 else best, (log for _, log in parts))
        ratios = [self.scale.term(sign) if log is top else self._small_exp(log - top) * sign for sign, log in parts]
        total = reduce(Series.__add__, ratios)
        if not total.terms and len({sign for sign, _ in parts}) == 1:  # nothing can cancel
            return parts[0][0], top + self.scale.big_o()
        return total.sign(), top + total.log()

    def _small_exp(self, exponent: Series) -> Series:
        try:
            return exponent.exp()
        except OutsideScale:  # it tends to 0, but between the monomials of the scale
            return self.scale.big_o()

    def _log_of_special(self, formula: sp.Expr) -> Series:
        argument = formula.args[-1]
        if isinstance(formula, sp.besseli | sp.besselk) and not argument.has(self.variable):
            order = formula.args[0]
            if self._tends_to_infinity(order) and self.scale.region.sign(argument) > 0:
                first_kind = (argument / 2) ** order / sp.gamma(order + 1)
                leading = first_kind if isinstance(formula, sp.besseli) else 1 / (2 * order * first_kind)
                return self.log(leading) + self._order_of(1 / order)
        elif self._tends_to_infinity(argument) and not any(a.has(self.variable) for a in formula.args[:-1]):
            if isinstance(formula, sp.gamma):  # Stirling
                leading = (argument - sp.S.Half) * sp.log(argument) - argument + sp.log(2 * sp.pi) / 2
                return self.value(leading + 1 / (12 * argument)) + self._order_of(argument**-3)
            leading = {
                sp.besseli: sp.exp(argument) / sp.sqrt(2 * sp.pi * argument),
                sp.besselk: sp.exp(-argument) * sp.sqrt(sp.pi / (2 * argument)),
                sp.erfc: sp.exp(-(argument**2)) / (sp.sqrt(sp.pi) * argument),
            }[formula.func]
            return self.log(leading) + self._order_of(1 / argument)
        raise self._outside(formula)

    def _smooth(self, formula: sp.Expr) -> Series:
        argument = formula.args[0]
        inner = self.value(argument)
        if (direction := inner.trend()) == 0:
            point, dummy = inner.terms.get(ONE, sp.S.Zero), sp.Dummy(real=True)
            function = formula.func(dummy)
            return inner.without(ONE).taylor(lambda j: function.diff(dummy, j).subs(dummy, point) / sp.factorial(j))
        if isinstance(formula, sp.atan):
            return self.value(direction * sp.pi / 2 - sp.atan(1 / argument))
        if isinstance(formula, sp.asinh):
            return self.log(direction * argument + sp.sqrt(argument**2 + 1)) * direction
        limit = 1 - direction if isinstance(formula, sp.erfc) else direction
        return self.scale.term(limit) + self._order_of(sp.exp(-direction * argument))

    def _eventual(self, formula: sp.Expr) -> sp.Expr:
        """Replace Abs, Max, Min, sign and Piecewise at the top by the branch that holds in the limit."""
        if isinstance(formula, sp.Abs | sp.sign):
            sign = self._sign(formula.args[0])
            return self._eventual(sign * formula.args[0]) if isinstance(formula, sp.Abs) else sp.Integer(sign)
        if isinstance(formula, sp.Max | sp.Min):
            wanted = 1 if isinstance(formula, sp.Max) else -1
            return self._eventual(reduce(lambda a, b: b if self._sign(b - a) == wanted else a, formula.args))
        if isinstance(formula, sp.Piecewise):
            for value, guard in formula.args:
                if self._holds(guard):
                    return self._eventual(value)
            raise self._outside(formula)
        return formula

    def _sign(self, formula: sp.Expr) -> int:
        return self.signed_log(formula)[0] if formula.has(self.variable) else self.scale.region.sign(formula)

    def _holds(self, guard: Any) -> bool:
        if isinstance(guard, sp.And | sp.Or):
            return (all if isinstance(guard, sp.And) else any)(map(self._holds, guard.args))
        return bool(guard) if guard.is_Atom else self._sign(guard.lhs - guard.rhs) in RELATION_SIGNS[guard.rel_op]

    def _is_exponential(self, formula: sp.Expr) -> bool:
        """True if the formula may lie outside the scale although its log lies inside."""
        if not formula.has(self.variable) or isinstance(formula, sp.log) or self._is_wave(formula):
            return False
        if isinstance(formula, _EXPONENTIAL) or (formula.is_Pow and formula.exp.has(self.variable)):
            return True
        return not isinstance(formula, _SMOOTH) and any(map(self._is_exponential, formula.args))

    def _is_wave(self, formula: sp.Expr) -> bool:
        """True for a factor that oscillates within [-1, 1]."""
        if formula.is_Pow:
            return formula.base == -1 or (formula.exp.is_Integer and formula.exp > 0 and self._is_wave(formula.base))
        if not isinstance(formula, sp.sin | sp.cos) or not formula.has(self.variable):
            return False
        return self._is_exponential(formula.args[0]) or self.value(formula.args[0]).trend() != 0

    def _sign_despite_waves(self, formula: sp.Expr) -> int | None:
        """Return the sign of a constant plus waves that are too small to cancel it."""
        constant, rest = formula.as_independent(self.variable, as_Add=True)
        parts = [term.as_independent(self.variable, as_Add=False) for term in sp.Add.make_args(rest)]
        if not all(self._is_wave(factor) for _, wave in parts for factor in sp.Mul.make_args(wave)):
            return None
        sign = self.scale.region.sign
        side = sign(constant)
        harmful = [size for size, wave in parts if not (wave.is_Pow and wave.exp.is_even and sign(size) == side)]
        if sign(side * constant - sum(size * sign(size) for size in harmful)) <= 0:
            raise self._outside(formula)
        return side

    def _tends_to_infinity(self, formula: sp.Expr) -> bool:
        return self.value(formula).trend() > 0

    def _order_of(self, formula: sp.Expr) -> Series:
        size = self.value(formula).size()
        if size is None:
            raise Imprecise("a remainder vanished")
        return self.scale.big_o(size)

    def _outside(self, formula: sp.Expr) -> OutsideScale:
        return OutsideScale(f"{formula} has no expansion in powers, logs and their exponentials")

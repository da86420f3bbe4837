"""Signs of transcendental formulas in the parameters, reduced to questions that a region can split on."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.surrogates.algebra import Generators
from rateaudit.theory.surrogates.charts import chart
from rateaudit.theory.surrogates.intervals import enclose, sign_of
from rateaudit.theory.surrogates.pieces import Function, NotReal
from rateaudit.theory.surrogates.reals import Reals


class ParametricReals(Reals):
    """Charts a factor in one parameter as if that were x, so that exp(a) - 2 becomes a - log(2)."""

    def _sign_with_parameters(self, value: sp.Expr) -> int:
        if value.is_rational_function():
            return self.region.sign(value)
        sign = 1
        for factor, power in Generators(self.region.reduce(value)).factored():
            sign *= self._factor_sign(factor) ** abs(power)
            if not sign:
                break
        return sign

    def _factor_sign(self, factor: sp.Expr) -> int:
        if not factor.free_symbols:
            return self.sign(factor)
        if factor.is_rational_function():
            return self.region.sign(factor)
        if sign := sign_of(enclose(factor, {}, 64)):
            return sign
        if (exponent := _exponent_of_ratio(factor)) is not None:
            return self.sign(exponent)
        if len(factor.free_symbols) == 1:
            (name,) = factor.free_symbols
            for _, end, sign in _charted(factor.xreplace({name: X})):
                if (order := self.compare(name, end)) <= 0:
                    return sign if order else self.sign(factor.xreplace({name: end}))
        return self.region.sign(factor)


def _exponent_of_ratio(factor: sp.Expr) -> sp.Expr | None:
    """Return u - v if the factor is exp(u) - exp(v)."""
    terms = sorted(sp.Add.make_args(factor), key=lambda term: term.could_extract_minus_sign())
    ratio = sp.powsimp(-terms[0] / terms[-1])
    return ratio.exp if len(terms) == 2 and isinstance(ratio, sp.exp) and terms[0].is_positive else None


@lru_cache(maxsize=1024)
def _charted(formula: sp.Expr) -> list[tuple[sp.Expr, sp.Expr, int]]:
    """Return the sign chart for x > 0, or nothing if the formula is not analytic there or is out of reach."""
    numbers = Reals(Region())
    with suppress(Undecided, NotReal):
        last = within(ATTEMPT, Function.of, sp.Piecewise((formula, X > 0), (0, True)), numbers).pieces[-1]
        return within(ATTEMPT, chart, last.formula, sp.S.Zero, sp.oo, numbers) if last.low == 0 else []
    return []

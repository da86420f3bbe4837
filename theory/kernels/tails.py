"""How a kernel behaves as r → ∞, which decides whether it can be wrapped round the circle."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key, lru_cache

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import R
from rateaudit.theory.kernels.algebra import is_wave, known_sign, sign
from rateaudit.theory.kernels.series import LOG, Series, T, expand

_DEPTH = 4


@dataclass(frozen=True)
class Tail:
    """The formula is O(exp(growth)·r^power), up to logs. `growth` is a sum of positive powers of r."""

    growth: sp.Expr = sp.S.Zero
    power: sp.Expr = sp.S.Zero
    side: int = 0
    """Its final sign, if the bound is attained up to constants and logs; otherwise 0."""
    oscillates: bool = False
    """False if, where `growth` is 0, each derivative gains a factor 1/r."""

    @property
    def trend(self) -> int:
        """−1 if the bound falls faster than every power, 1 if it rises faster, else 0."""
        series = at_infinity(self.growth)
        return known_sign(series.terms[0][1]) if series.terms else 0

    def outruns(self, power: int) -> bool:
        """True if the bound falls faster than r^−power."""
        return self.trend < 0 or (self.trend == 0 and sign(self.power + power) == -1)


def at_infinity(formula: sp.Expr) -> Series:
    """Expand in t = 1/r."""
    return expand(formula.xreplace({R: 1 / T}), _DEPTH)


@lru_cache(maxsize=1024)
def tail_of(formula: sp.Expr) -> Tail:
    """Bound a formula that is analytic for large r."""
    if formula == 0:
        return Tail(-R)
    if is_wave(formula, R):
        positive = isinstance(formula, sp.exp) or not formula.has(R)
        return Tail(side=(sign(formula) or 0) if positive else 0, oscillates=formula.has(R))
    with suppress(Undecided):
        if (series := at_infinity(formula)).terms:
            top = sp.LC(series.terms[0][1].xreplace({LOG: -LOG}), LOG)
            return Tail(power=-series.lowest, side=sign(top) or 0, oscillates=formula.has(sp.sin, sp.cos, sp.besselj))
    if formula.is_Add:
        tail = _largest([tail_of(term) for term in formula.args])
        with suppress(Undecided):
            if not tail.side and not tail.trend and not tail.oscillates:  # its terms cancel, as in 1 − tanh r
                return Tail(power=-min(at_infinity(formula).lowest, sp.Integer(99)))
        return tail
    if formula.is_Mul:
        parts = [tail_of(factor) for factor in formula.args]
        growth, power = sp.Add(*(p.growth for p in parts)), sp.Add(*(p.power for p in parts))
        return Tail(growth, power, int(sp.prod(p.side for p in parts)), any(p.oscillates for p in parts))
    argument = formula.args[-1]
    if formula.is_Pow and not argument.has(R):
        base = tail_of(formula.base)
        if base.side or (argument.is_Integer and argument > 0):
            side = base.side ** (int(argument) % 2 or 2) if argument.is_Integer else 1
            return Tail(sp.expand_mul(base.growth * argument), base.power * argument, side, base.oscillates)
    elif formula.is_Pow or isinstance(formula, sp.exp):
        return _exponential(argument * sp.log(formula.base))
    elif isinstance(formula, sp.log) and (inner := tail_of(argument)).side and not inner.oscillates:
        return tail_of(inner.growth) if inner.growth != 0 else Tail()
    elif (inner := tail_of(argument)).growth == 0 and inner.side and sign(inner.power) == 1:
        return _of_large_argument(formula, inner)
    raise Undecided(f"the behaviour of {formula} for large r could not be found")


def _of_large_argument(formula: sp.Expr, inner: Tail) -> Tail:
    size = inner.side * formula.args[-1]
    if isinstance(formula, sp.cosh | sp.sinh):
        return replace(_exponential(size), side=inner.side if isinstance(formula, sp.sinh) else 1)
    if isinstance(formula, sp.besselk | sp.besseli) and inner.side > 0:
        bare = _exponential(size if isinstance(formula, sp.besseli) else -size)
        return replace(bare, power=bare.power - inner.power / 2)
    if isinstance(formula, sp.erfc):
        bare = _exponential(-(size**2))
        return replace(bare, power=bare.power - inner.power)
    if isinstance(formula, sp.sin | sp.cos | sp.besselj):
        return Tail(power=-inner.power / 2 if isinstance(formula, sp.besselj) else sp.S.Zero, oscillates=True)
    raise Undecided(f"the behaviour of {formula} for large r could not be found")


def _exponential(exponent: sp.Expr) -> Tail:
    waves = [term for term in sp.Add.make_args(exponent) if term.has(R) and is_wave(term, R)]
    try:
        series = at_infinity(exponent - sp.Add(*waves))
    except Undecided:
        if (inner := tail_of(exponent)).trend > 0 and inner.side < 0:
            return Tail(-(R**2))  # a bound that is not attained
        raise
    growing = series.part(lambda e: e < 0).terms
    power = -dict(series.terms).get(sp.S.Zero, sp.S.Zero).diff(LOG)
    if series.order <= 0 or power.has(LOG) or any(value.has(LOG) for _, value in growing):
        raise Undecided(f"the behaviour of exp({exponent}) for large r could not be found")
    return Tail(sp.Add(*(value * R**-e for e, value in growing)), power, 1, bool(waves))


def _largest(tails: list[Tail]) -> Tail:
    def compare(a: Tail, b: Tail) -> int:
        return Tail(a.growth - b.growth).trend or known_sign(a.power - b.power)

    lasting = [tail for tail in tails if tail.trend >= 0]
    oscillates = any(tail.oscillates for tail in tails)
    try:
        top = max(lasting or tails, key=cmp_to_key(compare))
        sides = {tail.side for tail in lasting or tails if compare(tail, top) == 0}
    except Undecided:
        if lasting:
            raise
        # All fall faster than every power, though the parameters decide which is slowest.
        slowest = min(-at_infinity(tail.growth).lowest for tail in tails)
        return Tail(-(R ** (slowest / 2)), oscillates=oscillates)
    if lasting and top.growth == 0 and top.side:
        oscillates = any(tail.oscillates for tail in lasting)
    return Tail(top.growth, top.power, sides.pop() if len(sides) == 1 else 0, oscillates)

"""Exact comparison of real numbers, which may hold parameters."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cmp_to_key, lru_cache

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.orders.exact import tidy
from rateaudit.theory.orders.feasibility import simplest_between
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.surrogates.algebra import factors_of
from rateaudit.theory.surrogates.intervals import Root, as_rationals, enclose, sign_of

INFINITIES = (-sp.oo, sp.oo)
_PRECISIONS = (64, 256, 1024, 8192)


def at(formula: sp.Expr, point: sp.Expr) -> sp.Expr:
    """Substitute `point` for x in a smooth formula."""
    if point.has(sp.erfinv):  # SymPy cancels erfinv against erf only
        formula = formula.replace(sp.erfc, lambda u: 1 - sp.erf(u))
    return formula.xreplace({X: point})


class Reals:
    """Signs and order throughout one region of the parameters."""

    def __init__(self, region: Region) -> None:
        self.region = region

    def sign(self, value: sp.Expr) -> int:
        """Return -1, 0 or 1, or raise `Undecided`. A question that the region leaves open splits it."""
        if value.has(sp.zoo, sp.nan):
            raise Undecided("a value on the way is undefined")
        return self._sign_with_parameters(value) if value.free_symbols else _number_sign(value)

    def _sign_with_parameters(self, value: sp.Expr) -> int:
        return self.region.sign(value)

    def compare(self, left: sp.Expr, right: sp.Expr) -> int:
        """Return the sign of left - right. Either may be infinite."""
        if left == right:
            return 0
        if left in INFINITIES or right in INFINITIES:
            return 1 if left == sp.oo or right == -sp.oo else -1
        return self.sign(left - right)

    def greatest(self, values: Iterable[sp.Expr]) -> sp.Expr:
        return max(values, key=cmp_to_key(self.compare))

    def least(self, values: Iterable[sp.Expr]) -> sp.Expr:
        return min(values, key=cmp_to_key(self.compare))

    def inside(self, points: Iterable[sp.Expr], low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        """Return the distinct points strictly between `low` and `high`, in order and each in its plainest form."""
        plain_first = sorted(dict.fromkeys(points), key=lambda point: (point.has(Root), sp.count_ops(point)))
        kept = [point for point in plain_first if self.compare(point, low) > 0 and self.compare(point, high) < 0]
        kept.sort(key=cmp_to_key(self.compare))
        return [point for n, point in enumerate(kept) if not n or self.compare(kept[n - 1], point)]

    def between(self, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        """Return a simple point strictly between low < high: a rational, unless they hold parameters."""
        if low.free_symbols or high.free_symbols:
            return high - 1 if low == -sp.oo else low + 1 if high == sp.oo else (low + high) / 2
        for bits in _PRECISIONS:
            start = low if low.is_Rational or low == -sp.oo else as_rationals(enclose(low, {}, bits))[1]
            end = high if high.is_Rational or high == sp.oo else as_rationals(enclose(high, {}, bits))[0]
            if start < end:
                if start < 0 < end:
                    return sp.S.Zero
                return simplest_between(start, end) if start >= 0 else -simplest_between(-end, -start)
        raise Undecided(f"{low} and {high} are too close to separate")


@lru_cache(maxsize=4096)
def _number_sign(number: sp.Expr) -> int:
    if number.is_Rational:
        return int(number.p > 0) - int(number.p < 0)
    for bits in _PRECISIONS:
        if (sign := sign_of(enclose(number, {}, bits))) is not None:
            return sign
        if bits == 64 and _cancels(number):
            return 0
        if bits == 256:
            with suppress(Undecided):
                if within(ATTEMPT, _is_hidden_zero, number):
                    return 0
    raise Undecided(f"the sign of {sp.sstr(number)[:80]} cannot be established")


def _cancels(number: sp.Expr) -> bool:
    """Recognise a zero by algebra, or by the equation that defines a root in it."""
    if factors_of(tidy(number) if number.has(sp.log) else number) == (0,):
        return True
    roots = sorted(number.atoms(Root), key=str)
    for root in roots:
        for factor in factors_of(number.xreplace({root: X})):
            leftover = factors_of(root.formula / factor)  # of the root's equation, once it has divided the factor
            if all(isinstance(part, sp.exp) or not part.has(X) for part in leftover):
                return True
        offset = number - root if (number - root).count(root) == 0 else -(number + root)
        if len(roots) == 2 and not offset.has(root):  # is this root equal to -offset?
            bracketed = _number_sign(-offset - root.low) > 0 and _number_sign(root.high + offset) > 0
            if bracketed and _cancels(at(root.formula, -offset)):
                return True
    return False


def _is_hidden_zero(number: sp.Expr) -> bool:
    if number.has(Root):
        return False
    if not number.atoms(sp.Function, sp.NumberSymbol) and all(p.exp.is_Rational for p in number.atoms(sp.Pow)):
        return sp.minimal_polynomial(number, X) == X
    return sp.simplify(number.rewrite(sp.exp)) == 0

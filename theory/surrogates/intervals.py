"""Interval arithmetic on formulas, and the roots that have no closed form.

An interval is a pair of mpmath's raw numbers, so no precision is shared between threads.
"""

from collections.abc import Mapping
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from mpmath import libmp as mp

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context
from rateaudit.core.symbols import X

Interval = tuple[Any, Any]
_LINE: Interval = (mp.fninf, mp.finf)
_HUGE = mp.from_int(2**64)  # past it, a function is only known to lie between its value there and its limit

# name: (limit at the low end of the domain, limit at the high end, domain)
_MONOTONE: dict[str, tuple[Any, Any, Interval]] = {
    "exp": (mp.fzero, mp.finf, _LINE),
    "sinh": (mp.fninf, mp.finf, _LINE),
    "asinh": (mp.fninf, mp.finf, _LINE),
    "tanh": (mp.fnone, mp.fone, _LINE),
    "erf": (mp.fnone, mp.fone, _LINE),
    "erfc": (mp.ftwo, mp.fzero, _LINE),
    "erfinv": (mp.fninf, mp.finf, (mp.fnone, mp.fone)),
}


class Root(sp.AtomicExpr):
    """The only zero of `formula` between two rationals, where it changes sign."""

    __slots__ = ("formula", "high", "low")
    is_commutative = is_real = is_number = True

    def __new__(cls, formula: sp.Expr, low: sp.Rational, high: sp.Rational) -> "Root":
        root = super().__new__(cls)
        root.formula, root.low, root.high = formula, low, high
        return root

    def __getnewargs__(self) -> tuple[sp.Expr, ...]:
        return self.formula, self.low, self.high

    _hashable_content = __getnewargs__

    def _eval_evalf(self, bits: int) -> sp.Float:
        return sp.Float._new(mp.mpi_mid(enclose(self, {}, 64 * (bits // 64 + 1)), bits), bits)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.evalf(15)}"


def explicit(value: sp.Basic) -> sp.Basic:
    """Write each `Root` as SymPy's root of a polynomial, or else to 30 digits."""

    def written(root: Root) -> sp.Expr:
        polynomial = root.formula.as_poly(X)
        if polynomial is None or not (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
            return root.evalf(30)
        return sp.CRootOf(polynomial, polynomial.count_roots(None, root.low))

    if not value.has(Root):
        return value
    exact = value.xreplace({root: written(root) for root in value.atoms(Root)})
    return value.evalf(30) if exact.has(sp.Float) and value.is_number else exact


def sign_of(interval: Interval) -> int | None:
    """Return the sign that the whole interval has, if it has one."""
    low, high = map(mp.mpf_sign, interval)
    return low if low == high else None


def weak_sign_of(interval: Interval) -> int | None:
    """Return 1 if nothing in the interval is negative, and -1 if nothing is positive."""
    return 1 if mp.mpf_sign(interval[0]) >= 0 else -1 if mp.mpf_sign(interval[1]) <= 0 else None


def enclose_on(formula: sp.Expr, low: sp.Expr, high: sp.Expr) -> Interval:
    """Enclose the values of `formula` for x between `low` and `high`."""
    return enclose(formula, {X: (enclose(low, {}, 128)[0], enclose(high, {}, 128)[1])}, 128)


def as_rationals(interval: Interval) -> tuple[sp.Expr, sp.Expr]:
    """Return the ends as SymPy numbers. An end too extreme to write out is moved outwards."""

    def end(raw: Any, outwards: sp.Expr) -> sp.Expr:
        size = raw[2] + raw[3]
        if raw in _LINE or size > 10_000:
            return outwards
        if size < -10_000:
            return sp.sign(outwards) * sp.Rational(1, 2**10_000)
        return sp.Rational(*map(int, mp.to_rational(raw)))

    return end(interval[0], -sp.oo), end(interval[1], sp.oo)


def enclose(node: sp.Basic, box: Mapping[sp.Symbol, Interval], bits: int) -> Interval:
    """Enclose the real values of a smooth formula. A symbol outside `box` is any positive number.

    >>> sign_of(enclose(sp.exp(sp.pi) - sp.pi**sp.E, {}, 64))
    1
    """
    if node.is_Rational:
        return mp.from_rational(node.p, node.q, bits, "f"), mp.from_rational(node.p, node.q, bits, "c")
    if node.is_Symbol:
        return box.get(node, (mp.fzero, mp.finf) if node.is_nonnegative else _LINE)
    if isinstance(node, Root):
        return _narrowed(node, bits)
    if node.is_NumberSymbol:
        return _padded(node._as_mpf_val(bits + 20), bits)
    if node in (sp.oo, -sp.oo):
        return (mp.finf, mp.finf) if node == sp.oo else (mp.fninf, mp.fninf)
    if not (node.is_Add or node.is_Mul or node.is_Pow or (node.is_Function and len(node.args) == 1)):
        return _LINE
    parts = [enclose(argument, box, bits) for argument in node.args]
    if node.is_Add or node.is_Mul:
        operation = mp.mpi_add if node.is_Add else mp.mpi_mul
        return reduce(lambda left, right: operation(left, right, bits), parts)
    if node.is_Pow:
        return _power(parts[0], node.exp, parts[1], bits)
    return _function(node.func.__name__, parts[0], bits)


def _power(base: Interval, exponent: sp.Expr, range_: Interval, bits: int) -> Interval:
    if not exponent.is_Integer:
        return _function("exp", mp.mpi_mul(range_, _function("log", base, bits), bits), bits)
    power = mp.libmpi.mpi_pow_int(base, abs(int(exponent)), bits)
    return power if exponent >= 0 else mp.mpi_div((mp.fone, mp.fone), power, bits)


def _function(name: str, argument: Interval, bits: int) -> Interval:
    low, high = argument
    if name in _MONOTONE:
        ends = [*_at(name, low, bits), *_at(name, high, bits)]
        return reduce(_least, ends), reduce(_greatest, ends)
    if name == "log" and mp.mpf_sign(high) > 0:
        return mp.mpi_log((_greatest(low, mp.fzero), high), bits)
    if name == "cosh":
        growing = _function("exp", mp.mpi_abs(argument), bits)
        return _half_sum(growing[0], bits)[0], _half_sum(growing[1], bits)[1]
    if name in ("sin", "cos", "tan"):
        if mp.mpf_gt(mp.mpi_abs(argument)[1], _HUGE):
            return _LINE if name == "tan" else (mp.fnone, mp.fone)
        return getattr(mp, f"mpi_{name}")(argument, bits)
    if name == "atan":
        return mp.mpi_atan(argument, bits)
    return mp.mpi_abs(argument) if name == "Abs" else _LINE


def _half_sum(value: Any, bits: int) -> Interval:
    """Enclose (v + 1/v)/2."""
    total = mp.mpi_add((value, value), mp.mpi_div((mp.fone, mp.fone), (value, value), bits), bits)
    return mp.mpf_shift(total[0], -1), mp.mpf_shift(total[1], -1)


def _at(name: str, point: Any, bits: int) -> Interval:
    """Return two numbers, in either order, between which a monotone function's value lies."""
    first, last, domain = _MONOTONE[name]
    if mp.mpf_le(point, domain[0]) or mp.mpf_ge(point, domain[1]):
        return (first, first) if mp.mpf_le(point, domain[0]) else (last, last)
    if mp.mpf_gt(mp.mpf_abs(point), _HUGE):
        edge, limit = (_HUGE, last) if mp.mpf_sign(point) > 0 else (mp.mpf_neg(_HUGE), first)
        ends = [*_at(name, edge, bits), limit]
        return reduce(_least, ends), reduce(_greatest, ends)
    ctx = context(bits // 3 + 15)
    value = getattr(ctx, name)(ctx.make_mpf(point))._mpf_
    if point == mp.fzero:
        return value, value
    low, high = _padded(value, bits)
    return _greatest(low, _least(first, last)), _least(high, _greatest(first, last))


def _padded(value: Any, bits: int) -> Interval:
    margin = mp.mpf_shift(mp.mpf_abs(value), -bits)
    return mp.mpf_sub(value, margin, bits, "f"), mp.mpf_add(value, margin, bits, "c")


def _least(left: Any, right: Any) -> Any:
    return left if mp.mpf_le(left, right) else right


def _greatest(left: Any, right: Any) -> Any:
    return right if mp.mpf_le(left, right) else left


@lru_cache(maxsize=512)
def _narrowed(root: Root, bits: int) -> Interval:
    """Bisect a root's bracket to about `bits` bits, or as far as the formula's sign can be read."""
    if bits > 512:
        return _narrowed(root, 512)
    working = 2 * bits + 2 * max(int(root.low.q).bit_length(), int(root.high.q).bit_length())
    start = enclose(root.low, {}, working)
    low, high = start[0], enclose(root.high, {}, working)[1]
    first = sign_of(enclose(root.formula, {X: start}, 4 * working))
    if first is None:
        raise Undecided("a root lies too close to another to be separated")
    share = mp.from_rational(499, 1000, 30)  # off centre, so as not to land on a simple root
    for _ in range(bits):
        middle = mp.mpf_add(low, mp.mpf_mul(mp.mpf_sub(high, low), share), working)
        sign = sign_of(enclose(root.formula, {X: (middle, middle)}, working))
        if not sign:
            break
        low, high = (middle, high) if sign == first else (low, middle)
    return low, high

"""Evaluates the log of a sequence in double precision, far beyond the range of its values and of k."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from rateaudit.core.evaluate import context, to_mpmath, to_numpy
from rateaudit.core.symbols import K

_CANCELLED = 1e-4  # a sum this much smaller than its terms has lost too many digits
_MAX_REPAIRS = 5000


class _Value(NamedTuple):
    plain: Any  # may overflow or underflow, but keeps its sign
    log: Any  # of the absolute value


def log_values(formula: sp.Expr, k: Any, log_k: Any = None) -> Any:
    """Return log formula(k): -inf at a zero, nan where it is negative, undefined or out of reach.

    Give `log_k` if some k overflow.

    >>> log_values(sp.exp(K**2), np.array([1e100]))
    array([1.e+200])
    """
    with np.errstate(all="ignore"):
        value = _walk(formula, _Value(k, np.log(k) if log_k is None else log_k))
        logs = np.where(np.signbit(value.plain), np.nan, value.log) + np.zeros(len(k))
    doubtful = np.flatnonzero(np.isnan(logs) & (k < 1e40))[:_MAX_REPAIRS]
    if len(doubtful):
        ctx = context(20)
        precise = to_mpmath(formula, [K], ctx, careful=True)
        found = (precise(ctx.mpf(index)) for index in k[doubtful])
        logs[doubtful] = [float(ctx.ln(value)) if value >= 0 else np.nan for value in found]
    return logs


def _walk(node: sp.Basic, k: _Value) -> _Value:
    if node == K:
        return k
    if not node.has(K):
        ctx = context(20)
        number = ctx.mpf(node.p) / node.q if node.is_Rational else to_mpmath(node, (), ctx)()
        plain = np.float64(float(number))
        return _Value(plain, np.log(abs(plain)) if 1e-300 < abs(plain) < 1e300 else float(ctx.ln(abs(number))))
    if isinstance(node, sp.Piecewise):
        result = _Value(np.nan, np.nan)
        for piece, guard in reversed(node.args):
            result = _where(to_numpy(guard, [K])(k.plain) != 0, _walk(piece, k), result)
        return result
    if isinstance(node, sp.cosh | sp.sinh):
        return _walk(node.rewrite(sp.exp), k)
    parts = [_walk(argument, k) for argument in node.args]
    first = parts[0]
    if node.is_Add:
        return _sum(parts)
    if node.is_Mul:
        sign = reduce(np.multiply, (np.copysign(1, part.plain) for part in parts))
        return _repaired(reduce(np.multiply, (part.plain for part in parts)), sign, sum(part.log for part in parts))
    if node.is_Pow:
        sign = np.copysign(1, first.plain) ** parts[1].plain
        log = np.where(np.isnan(sign) | np.isneginf(first.log), np.nan, first.log * parts[1].plain)
        return _repaired(first.plain ** parts[1].plain, sign, log)
    if isinstance(node, sp.exp):
        return _Value(np.exp(first.plain), first.plain)
    if isinstance(node, sp.log):
        return _plain(np.where(np.signbit(first.plain) | (abs(first.log) < _CANCELLED), np.nan, first.log))
    if isinstance(node, sp.Abs):
        return _Value(abs(first.plain), first.log)
    if isinstance(node, sp.Max | sp.Min):
        direction = 1 if isinstance(node, sp.Max) else -1
        return reduce(lambda a, b: _where(direction * _rank(a) >= direction * _rank(b), a, b), parts)
    return _special(node, parts)


def _special(node: sp.Basic, parts: list[_Value]) -> _Value:
    if isinstance(node, sp.gamma | sp.besseli):
        from scipy.special import gammaln, gammasgn, hyp0f1

        first = parts[0].plain
        if isinstance(node, sp.gamma):
            return _repaired(np.nan, gammasgn(first), np.where(gammaln(first) == np.inf, np.nan, gammaln(first)))
        series = np.where(first > 1e15 * (1 + parts[1].plain ** 2), 1, hyp0f1(first + 1, parts[1].plain ** 2 / 4))
        log = first * (parts[1].log - np.log(2)) - gammaln(first + 1) + np.log(series)
        return _repaired(np.nan, 1, np.where(np.isfinite(log), log, np.nan))
    if isinstance(node, sp.besselk) and not node.args[0].has(K):
        from scipy.special import kve

        order, (x, log_x) = parts[0].plain, parts[1]
        far = (np.log(np.pi / 2) - log_x) / 2 + np.log1p((4 * order**2 - 1) / (8 * x))
        log = np.where(x > 1e8 * (1 + order**2), far, np.log(kve(order, x)))
        return _repaired(np.nan, 1, np.where(np.isfinite(log), log - x, np.nan))
    slots = sp.symbols(f"slot:{len(parts)}")
    plain = to_numpy(node.func(*slots), slots)(*(part.plain for part in parts))
    return _plain(np.where(np.isfinite(plain) & (plain != 0), plain, np.nan))


def _sum(parts: list[_Value]) -> _Value:
    top = reduce(np.maximum, (part.log for part in parts))
    shares = (np.copysign(np.where(part.log == top, 1, np.exp(part.log - top)), part.plain) for part in parts)
    share = reduce(np.add, shares)
    log = np.where(abs(share) < _CANCELLED, np.nan, top + np.log(abs(share)))
    return _repaired(reduce(np.add, (part.plain for part in parts)), np.sign(share), log)


def _repaired(plain: Any, sign: Any, log: Any) -> _Value:
    """Prefer plain arithmetic, which is more exact, wherever it stayed in range."""
    in_range = (abs(plain) > 1e-300) & (abs(plain) < 1e300) & ~np.isnan(log)
    return _Value(np.where(in_range, plain, sign * np.exp(log)), log)


def _plain(values: Any) -> _Value:
    return _Value(values, np.log(abs(values)))


def _where(condition: Any, a: _Value, b: _Value) -> _Value:
    return _Value(np.where(condition, a.plain, b.plain), np.where(condition, a.log, b.log))


def _rank(value: _Value) -> Any:
    """An increasing function of the value that neither overflows nor underflows."""
    size = np.where(value.log > 0, 1 + value.log, 1 / (1 - value.log))
    return np.copysign(size, value.plain)

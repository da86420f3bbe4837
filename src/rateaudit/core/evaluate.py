"""Turn a formula into a function, by walking its tree. No code is generated."""

import operator
import threading
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

import mpmath
import sympy as sp

from rateaudit.core.errors import Undecided

Function = Callable[..., Any]
_Closure = Callable[[Sequence[Any]], Any]

_MAX_EXPONENT_BITS = 4096  # beyond it exp(x) is 0 or infinity: mpmath's cost grows with the size of x
_SPARE_BITS = 16
_MAX_RETRY_DIGITS = 1000
_COMPARISONS: dict[Any, Function] = {
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
    sp.And: operator.and_,
    sp.Or: operator.or_,
}
_thread = threading.local()


def context(digits: int) -> Any:
    """Return this thread's private mpmath context of `digits` digits. Do not change its precision."""
    contexts = _thread.__dict__.setdefault("contexts", {})
    if digits not in contexts:
        contexts[digits] = mpmath.MPContext()
        contexts[digits].dps = digits
    return contexts[digits]


def to_mpmath(formula: sp.Basic, variables: Sequence[sp.Symbol], ctx: Any, *, careful: bool = False) -> Function:
    """Return `formula` as a function of `ctx.mpf` arguments. It gives nan where the formula is not real.

    If `careful`, a sum or a log that loses digits to cancellation is worked out again with more.

    >>> x = sp.Symbol("x")
    >>> to_mpmath(sp.sqrt(x), [x], context(20))(context(20).mpf(2))
    mpf('1.4142135623730950488011')
    """
    closure = _compile(formula, variables, _Mpmath(ctx, careful))

    def function(*point: Any) -> Any:
        try:
            value = closure(point)
        except (ZeroDivisionError, ValueError, TypeError):  # a pole, or a comparison of complex numbers
            return ctx.nan
        return ctx.nan if type(value) is ctx.mpc else value

    return function


def to_numpy(formula: sp.Basic, variables: Sequence[sp.Symbol]) -> Function:
    """Return `formula` as a function of float arrays. It gives nan or inf, silently, where floats fail."""
    import numpy as np

    closure = _compile(formula, variables, _Numpy(np))

    def function(*point: Any) -> Any:
        arrays = [np.asarray(coordinate, dtype=float) for coordinate in point]
        with np.errstate(all="ignore"):
            return closure(arrays) + np.zeros(np.broadcast_shapes(*(array.shape for array in arrays)))

    return function


def _compile(node: sp.Basic, variables: Sequence[sp.Symbol], backend: "_Mpmath | _Numpy") -> _Closure:
    if node in variables:
        return operator.itemgetter(variables.index(node))
    if node.is_Symbol:
        raise Undecided(f"the parameter {node} needs a value")
    if not node.args:
        constant = bool(node) if node in (sp.true, sp.false) else backend.number(node)
        return lambda point: constant
    if isinstance(node, sp.Piecewise):
        pieces = [[_compile(part, variables, backend) for part in piece.args] for piece in node.args]
        return lambda point: backend.select(pieces, point)
    if node.is_Pow and node.exp.is_Integer:
        base, exponent = _compile(node.base, variables, backend), int(node.exp)
        return lambda point: base(point) ** exponent
    function = _COMPARISONS.get(node.func) or backend.function(node)
    parts = [_compile(argument, variables, backend) for argument in node.args]
    if isinstance(backend, _Mpmath) and backend.careful and (node.is_Add or isinstance(node, sp.log)):
        return backend.without_cancellation(node, variables, function, parts)
    first, last = parts[0], parts[-1]
    if len(parts) == 1:
        return lambda point: function(first(point))
    if len(parts) == 2:
        return lambda point: function(first(point), last(point))
    return lambda point: reduce(function, [part(point) for part in parts])


class _Mpmath:
    def __init__(self, ctx: Any, careful: bool) -> None:
        self.ctx, self.careful = ctx, careful

    def without_cancellation(
        self, node: sp.Basic, variables: Sequence[sp.Symbol], function: Function, parts: list[_Closure]
    ) -> _Closure:
        ctx, is_sum = self.ctx, node.is_Add
        finer = cache(lambda: to_mpmath(node, variables, context(4 * ctx.dps), careful=True))

        def closure(point: Sequence[Any]) -> Any:
            values = [part(point) for part in parts]
            value = reduce(function, values) if is_sum else function(values[0])
            size = max(map(ctx.mag, values)) if is_sum else 0
            if ctx.mag(value) < size - _SPARE_BITS and ctx.dps < _MAX_RETRY_DIGITS:
                return +ctx.convert(finer()(*map(context(4 * ctx.dps).convert, point)))
            return value

        return closure

    def number(self, node: sp.Basic) -> Any:
        if node.is_Rational:
            return self.ctx.mpf(node.p) / node.q
        return self.ctx.convert(node._to_mpmath(self.ctx.prec)) if node.is_extended_real else self.ctx.nan

    def select(self, pieces: list[list[_Closure]], point: Sequence[Any]) -> Any:
        return next((value(point) for value, guard in pieces if guard(point)), self.ctx.nan)

    def function(self, node: sp.Basic) -> Function:
        ctx, name = self.ctx, node.func.__name__
        if name == "Pow":
            half_integer = node.exp.is_Rational and node.exp.q == 2
            return operator.pow if half_integer else self.power
        if name in ("exp", "gamma", "cosh", "sinh"):
            return self.bounded(getattr(ctx, name), name)
        plain: dict[str, Function] = {"Add": operator.add, "Mul": operator.mul, "Abs": abs, "Max": max, "Min": min}
        if name in plain:
            return plain[name]
        if not hasattr(ctx, name.lower()):
            raise Undecided(f"{name} cannot be evaluated")
        return ctx.ln if name == "log" else getattr(ctx, name.lower())

    def power(self, base: Any, exponent: Any) -> Any:
        if self.ctx.mag(exponent) > _MAX_EXPONENT_BITS and base > 0:
            return self.ctx.exp(self.ctx.inf * exponent * (base - 1))
        return base**exponent

    def bounded(self, function: Function, name: str) -> Function:
        ctx = self.ctx
        at_minus_infinity = {"exp": ctx.zero, "gamma": ctx.nan, "cosh": ctx.inf, "sinh": ctx.ninf}[name]

        def guarded(value: Any) -> Any:
            if ctx.mag(value) > _MAX_EXPONENT_BITS:
                return ctx.inf if value > 0 else at_minus_infinity
            return function(value)

        return guarded


class _Numpy:
    def __init__(self, np: Any) -> None:
        self.np = np

    def number(self, node: sp.Basic) -> Any:
        return self.np.float64(float(node) if node.is_extended_real else "nan")

    def select(self, pieces: list[list[_Closure]], point: Sequence[Any]) -> Any:
        result = self.np.nan
        for value, guard in reversed(pieces):
            result = self.np.where(guard(point), value(point), result)
        return result

    def function(self, node: sp.Basic) -> Function:
        name = node.func.__name__
        renamed = {"Add": "add", "Mul": "multiply", "Pow": "power", "Abs": "abs", "Max": "maximum", "Min": "minimum"}
        if hasattr(self.np, renamed.get(name, name)):
            return getattr(self.np, renamed.get(name, name))
        from scipy import special

        name = {"besseli": "iv", "besselj": "jv", "besselk": "kv"}.get(name, name)
        if not hasattr(special, name):
            raise Undecided(f"{name} cannot be evaluated")
        return getattr(special, name)

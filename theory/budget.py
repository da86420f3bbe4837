"""A cap on work, counted in function calls so that it does not depend on the machine or its load."""

import sys
from collections.abc import Callable
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any, TypeVar

import sympy as sp
from sympy.polys.densebasic import dmp_from_dict, dup_from_dict

from rateaudit.core.errors import Undecided

QUESTION = 6_000_000
"""Calls allowed for one question about one surrogate."""
ATTEMPT = 600_000
"""Calls allowed for one open-ended SymPy routine, such as a limit."""

MAX_BITS = 2_000_000
"""Of any power of an exact number."""
MAX_DENSE_DEGREE = 1000
"""Of any polynomial that is written out term by term. SymPy takes exp(10^9) for one of degree 10^9."""

T = TypeVar("T")


class _Spent(BaseException):
    """Not an Exception, because SymPy catches those."""


def _huge_power(base: sp.Rational, exponent: sp.Expr) -> bool:
    whole = abs(exponent.p) // exponent.q if exponent.is_Rational else 0
    return whole * (abs(base.p) * base.q - 1).bit_length() > MAX_BITS


def _huge_polynomial(terms: dict[tuple[int, ...], Any], _: Any) -> bool:
    return any(degree > MAX_DENSE_DEGREE for degrees in terms for degree in degrees)


# One call of these can run for hours, so their first two arguments are inspected.
_TOO_BIG: dict[int, Callable[[Any, Any], bool]] = {
    id(sp.Integer._eval_power.__code__): _huge_power,
    id(sp.Rational._eval_power.__code__): _huge_power,
    id(dmp_from_dict.__code__): _huge_polynomial,
    id(dup_from_dict.__code__): _huge_polynomial,
}


class _Meter:
    def __init__(self) -> None:
        self.left = 0

    def tick(self, frame: FrameType, event: str, argument: Any) -> None:
        self.left -= 1
        code = frame.f_code
        if id(code) in _TOO_BIG and _TOO_BIG[id(code)](*(frame.f_locals[name] for name in code.co_varnames[:2])):
            raise _Spent
        # Python drops an exception raised while it finalises a generator, so wait for a plain call.
        if self.left < 0 and not code.co_flags & CO_GENERATOR:
            raise _Spent


def within(calls: int, work: Callable[..., T], *arguments: Any) -> T:
    """Return `work(*arguments)`, or raise `Undecided` after `calls` calls.

    An inner cap draws on the outer one, but leaves it a third, so that one hard part does not silence the rest.
    """
    previous = sys.gettrace()
    outer = getattr(previous, "__self__", None)
    meter = _Meter()
    meter.left = granted = min(calls, 2 * outer.left // 3) if isinstance(outer, _Meter) else calls
    try:
        sys.settrace(meter.tick)
        return work(*arguments)
    except (_Spent, RecursionError):
        raise Undecided(f"it needs more than the budget of work ({calls:,} steps, on numbers of modest size)") from None
    finally:
        if isinstance(outer, _Meter):
            outer.left -= granted - meter.left
        sys.settrace(previous)

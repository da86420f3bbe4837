"""A cap on work, counted in function calls so that it does not depend on the machine or its load."""

import sys
from collections.abc import Callable
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any, TypeVar

import sympy as sp

from rateaudit.core.errors import Undecided

QUESTION = 6_000_000
"""Calls allowed for one question about one surrogate."""
ATTEMPT = 600_000
"""Calls allowed for one open-ended SymPy routine, such as a limit."""

MAX_BITS = 2_000_000
"""Of any power of an exact number."""
_INTEGER_POWER, _RATIONAL_POWER = sp.Integer._eval_power.__code__, sp.Rational._eval_power.__code__

T = TypeVar("T")


class _Spent(BaseException):
    """Not an Exception, because SymPy catches those."""


class _Meter:
    def __init__(self) -> None:
        self.left = 0

    def tick(self, frame: FrameType, event: str, argument: Any) -> None:
        self.left -= 1
        code = frame.f_code
        if code is _INTEGER_POWER or code is _RATIONAL_POWER:  # one call that could write out 3^(10^50)
            base, exponent = (frame.f_locals[name] for name in code.co_varnames[:2])
            if (
                exponent.is_Rational
                and abs(exponent.p) // exponent.q * (abs(base.p) * base.q - 1).bit_length() > MAX_BITS
            ):
                raise _Spent
        # Python drops an exception raised while it finalises a generator, so wait for a plain call.
        if self.left < 0 and not code.co_flags & CO_GENERATOR:
            raise _Spent


def within(calls: int, work: Callable[..., T], *arguments: Any) -> T:
    """Return `work(*arguments)`, or raise `Undecided` after `calls` calls. An inner cap draws on the outer one."""
    previous = sys.gettrace()
    outer = getattr(previous, "__self__", None)
    meter = _Meter()
    meter.left = granted = min(calls, outer.left) if isinstance(outer, _Meter) else calls
    try:
        sys.settrace(meter.tick)
        return work(*arguments)
    except (_Spent, RecursionError):
        raise Undecided(f"it needs more than the budget of work ({calls:,} steps, on numbers of modest size)") from None
    finally:
        if isinstance(outer, _Meter):
            outer.left -= granted - meter.left
        sys.settrace(previous)

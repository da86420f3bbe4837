"""A cap on work, counted in function calls so that it does not depend on the machine or its load."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from rateaudit.core.errors import Undecided

QUESTION = 6_000_000
"""Calls allowed for one question about one surrogate."""
ATTEMPT = 600_000
"""Calls allowed for one open-ended SymPy routine, such as a limit."""

T = TypeVar("T")


class _Spent(BaseException):
    """Not an Exception, because SymPy catches those."""


class _Meter:
    def __init__(self) -> None:
        self.left = 0

    def tick(self, frame: Any, event: str, argument: Any) -> None:
        self.left -= 1
        # Python drops an exception raised while it finalises a generator, so wait for a plain call.
        if self.left < 0 and not frame.f_code.co_flags & 0x20:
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
        raise Undecided(f"it needs more than the budget of {calls:,} steps") from None
    finally:
        if isinstance(outer, _Meter):
            outer.left -= granted - meter.left
        sys.settrace(previous)

"""Counts work by the size of the coefficients that are simplified. Unlike a time, it is the same on any machine."""

import threading
from collections.abc import Iterable
from functools import lru_cache

import sympy as sp

PER_ATTEMPT = 100_000
"""For one question in one region of the parameters."""
PER_QUESTION = 500_000
"""For one question in all regions together."""


class _Meter(threading.local):
    total = 0


_meter = _Meter()


@lru_cache(maxsize=100_000)
def size_of(expression: sp.Expr) -> int:
    """Count the nodes of an expression."""
    return 1 + sum(map(size_of, expression.args))


def charge(coefficients: Iterable[sp.Expr]) -> None:
    """Count the work of simplifying these."""
    _meter.total += sum(map(size_of, coefficients))


def work_done() -> int:
    """Return this thread's count so far."""
    return _meter.total

"""Maximisation by comparing values alone, at any precision."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

FAR = 2**44
"""The search goes no further from 0."""

Objective = Callable[[Any], Any]


class Maximum(NamedTuple):
    value: Any
    point: Any


def climb(objective: Objective, ctx: Any, tolerance: Any, start: Any = 0, step: Any = 1) -> Maximum:
    """Find the maximum of a concave function, or a local maximum of any other, by golden sections.

    >>> from rateaudit.core.evaluate import context
    >>> float(climb(lambda x: -abs(3 * x - 17), context(30), 1e-20).point)
    5.666666666666667
    """

    def probe(point: Any) -> Maximum:
        return Maximum(objective(point), point)

    low, best, high = (probe(ctx.mpf(start) + side * step) for side in (-1, 0, 1))
    while max(low.value, high.value) > best.value:
        if high.value > best.value:
            low, best, high = best, high, probe(3 * high.point - 2 * best.point)
        else:
            low, best, high = probe(3 * low.point - 2 * best.point), low, best
        if abs(best.point) > FAR:
            return best
    golden = (3 - ctx.sqrt(5)) / 2
    left, right = low.point, high.point
    while right - left > tolerance * (1 + abs(best.point)):
        wider = right if right - best.point > best.point - left else left
        trial = probe(best.point + golden * (wider - best.point))
        outer, best = (best, trial) if trial.value > best.value else (trial, best)
        left, right = (outer.point, right) if outer.point < best.point else (left, outer.point)
    return best


def scan(objective: Objective, ctx: Any, tolerance: Any) -> Maximum:
    """Climb from the best point of a wide grid. For a function that is not concave the result is a lower bound."""
    sizes = [ctx.mpf(n) / 4 for n in range(1, 16)] + [ctx.mpf(2) ** n for n in (-30, -20, -10, -5, *range(2, 42, 2))]
    start = max((ctx.zero, *sizes, *(-size for size in sizes)), key=objective)
    return climb(objective, ctx, tolerance, start, max(abs(start), 1) / ctx.mpf(8))


def climb_nested(objective: Callable[[Sequence[Any]], Any], dimensions: int, ctx: Any, tolerance: Any) -> Maximum:
    """Maximise a concave function of several variables, kinks and all.

    The maximum over the later variables is concave in the first, so line searches nest. The cost is exponential.
    """

    def best_from(fixed: tuple[Any, ...]) -> Maximum:
        if len(fixed) == dimensions:
            return Maximum(objective(fixed), fixed)
        point = climb(lambda next_: best_from((*fixed, next_)).value, ctx, tolerance).point
        return best_from((*fixed, point))

    return best_from(())

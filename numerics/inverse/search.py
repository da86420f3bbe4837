"""A root finder and a maximiser in mpmath numbers, for brackets too wide or too fine for double precision."""

from collections.abc import Callable
from typing import Any

Real = Any
Function = Callable[[Real], Real]
_MAX_STEPS = 5000
_GOLDEN = 0.381966


def narrow_root(function: Function, low: Real, high: Real, done: Callable[[Real, Real, Real], bool]) -> Real:
    """Narrow a sign change on [low, high] until `done(low, high, value)`, and return the last point tried.

    Regula falsi with the Anderson–Björck correction, and a bisection whenever that stalls.
    """
    old, new = (low, function(low)), (high, function(high))
    widths = [abs(high - low) * 4] * 3
    for _ in range(_MAX_STEPS):
        (a, at_a), (b, at_b) = old, new
        if not at_a or not at_b or (at_a > 0) == (at_b > 0):
            return a if abs(at_a) < abs(at_b) else b
        point = b - at_b * (b - a) / (at_b - at_a)
        if abs(b - a) > widths[-3] / 2 or not min(a, b) < point < max(a, b):
            point = (a + b) / 2
        widths.append(abs(b - a))
        value = function(point)
        if (value > 0) == (at_b > 0):
            shrink = 1 - value / at_b
            old = (a, at_a * (shrink if shrink > 0 else 0.5))
        else:
            old = new
        new = (point, value)
        if point in (a, b) or done(min(old[0], point), max(old[0], point), value):
            break
    return new[0]


def climb(function: Function, start: Real, step: Real, floor: Real, tolerance: Real) -> tuple[Real, Real, Real]:
    """Walk uphill in doubling steps, never below `floor`, and return points a ≤ b ≤ c with b the highest."""
    here = function(start)
    behind, ahead = max(start - step, floor), start + step
    if function(ahead) < function(behind):
        behind, ahead, step = ahead, behind, -step
    for _ in range(_MAX_STEPS):
        there = function(ahead)
        if not there > here + tolerance:
            break
        step *= 2
        behind, start, here, ahead = start, ahead, there, max(ahead + step, floor)
    return min(behind, ahead), start, max(behind, ahead)


def summit(
    function: Function, bracket: tuple[Real, Real, Real], tolerance: Real, narrow: Callable[[Real, Real], bool]
) -> tuple[Real, Real, Real]:
    """Shrink a bracket a ≤ b ≤ c round a maximum until it is level to `tolerance` or `narrow(a, c)`.

    Brent's method, with the least step set by the tolerance on values rather than on positions.
    """
    a, b, c = bracket
    seen = {point: function(point) for point in bracket}
    steps = [c - a] * 2
    for _ in range(_MAX_STEPS):
        left_drop, right_drop = seen[b] - seen[a], seen[b] - seen[c]
        if narrow(a, c) or not max(left_drop, right_drop) > tolerance:
            break
        step = _parabolic_step(b, seen, tolerance, 1 if right_drop > left_drop else -1)
        if step is None or not a < b + step < c or abs(step) > abs(steps[-2]) / 2:
            step = _GOLDEN * (c - b if c - b > b - a else a - b)
            steps.append(step / _GOLDEN)
        steps.append(step)
        point = b + step
        if point in seen:
            break
        seen[point] = function(point)
        if seen[point] > seen[b]:
            a, b, c = (b, point, c) if step > 0 else (a, point, b)
        else:
            a, c = (a, point) if step > 0 else (point, c)
    return a, b, c


def _parabolic_step(best: Real, seen: dict[Real, Real], tolerance: Real, open_side: int) -> Real | None:
    others = sorted((point for point in seen if point != best), key=seen.__getitem__)[-2:]
    if len(others) < 2:
        return None
    (p, slope_p), (q, slope_q) = ((x - best, (seen[x] - seen[best]) / (x - best)) for x in others)
    curvature = (slope_q - slope_p) / (p - q)
    if not 0 < curvature < float("inf"):
        return None
    step, least = (slope_p / curvature + p) / 2, (tolerance / curvature) ** 0.5 / 2
    return step if abs(step) > least else open_side * least

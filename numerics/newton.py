"""Damped Newton's method for smooth convex functions.

The caller supplies the linear algebra, so the Hessian may be dense, banded or never formed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Array = NDArray[np.float64]

_SUFFICIENT = 1e-4  # the share of the predicted decrease that a step must win
_ROUNDING, _NOISE = 1e-14, 1e-10


class NotConverged(ArithmeticError):
    """No minimum was reached. Estimators turn this into an error that names the cause."""

    point: Array | None = None
    """The best point so far, if the search got under way."""


@dataclass(frozen=True)
class Step:
    """The direction d = −H⁻¹g, its decrement dᵀHd, and whatever the caller wants to keep of H."""

    direction: Array
    decrement: float
    factor: Any = None
    reach: float = 1.0
    """A bound on the change of log H along the step, if one is known. The step leaves reach² of its decrement."""


@dataclass(frozen=True)
class Minimum:
    """Where the search ended. `factor` comes from the last step, one small step before `point`."""

    point: Array
    value: float
    steps: int
    factor: Any


Objective = Callable[[Array], tuple[float, Callable[[], Step]]]
"""Returns the value at a point, and a function that computes the step from there if it is wanted."""


def cholesky(hessian: Array) -> Array:
    """Return the lower Cholesky factor. Only the lower triangle of `hessian` is read."""
    factor, failed = lapack.dpotrf(hessian, lower=True)
    if failed:
        raise NotConverged("the Hessian is singular")
    return factor


def dense_step(gradient: Array, hessian: Array) -> Step:
    """Return the Newton step for a positive definite Hessian, with its lower Cholesky factor."""
    factor = cholesky(hessian)
    direction = lapack.dpotrs(factor, -gradient, lower=True)[0]
    return Step(direction, -float(gradient @ direction), factor)


def minimise(objective: Objective, *starts: Array, tolerance: float = 1e-13, max_steps: int = 300) -> Minimum:
    """Descend from the best of `starts` until the decrement is below `tolerance` times max(1, |value|).

    That last step is taken too, unless it reaches far and uphill. The value may be inf or nan outside the function's
    domain. A small decrement does not show that a minimiser exists, since exp(−x) has one too: check existence first.

    >>> def objective(x):
    ...     return np.exp(x[0]) - 2 * x[0], lambda: dense_step(np.exp(x) - 2, np.diag(np.exp(x)))
    >>> round(float(minimise(objective, np.array([30.0])).point[0]), 12)
    0.69314718056
    """
    with np.errstate(over="ignore", invalid="ignore"):
        point, value, next_step = min(((start, *objective(start)) for start in starts), key=lambda trial: trial[1])
        try:
            for count in range(1, max_steps + 1):
                step = next_step()
                if not np.isfinite(value + step.decrement):
                    raise NotConverged("the objective overflowed")
                if step.decrement * min(1.0, step.reach) ** 2 <= (slack := tolerance * max(1.0, abs(value))):
                    if step.reach > 1 and not objective(point + step.direction)[0] <= value + slack:
                        return Minimum(point, value, count, step.factor)
                    return Minimum(point + step.direction, value - step.decrement / 2, count, step.factor)
                point, value, next_step = _search_line(objective, point, value, step)
            raise NotConverged("Newton's method ran out of steps")
        except NotConverged as error:
            error.point = point
            raise


def _search_line(
    objective: Objective, point: Array, value: float, step: Step
) -> tuple[Array, float, Callable[[], Step]]:
    def at(length: float) -> tuple[Array, float, Callable[[], Step]]:
        moved = point + length * step.direction
        return moved, *objective(moved)

    length, best = 1.0, at(1.0)
    if step.decrement > 1e-6 and value - best[1] > 0.62 * step.decrement:
        # A parabola would give 0.5. Down the side of an exponential, full steps are too short.
        while length < 1000 and (longer := at(2 * length))[1] < best[1]:
            length, best = 2 * length, longer
        return best
    if step.decrement < _NOISE and best[1] < value + _NOISE:
        return best  # the values may differ by rounding alone, and the decrement will tell
    while not best[1] <= value - _SUFFICIENT * length * step.decrement + _ROUNDING * abs(value):
        length *= 0.5 if np.isfinite(best[1]) else 0.1
        if length < 1e-40:
            raise NotConverged("no step lowers the objective")
        best = at(length)
    return best

"""Equation 66 for any number of arms: maximise (1/n) Σ_i Σ_a W_ia Φ_a(f(x_i)) − λ‖f‖²."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from rateaudit.numerics.newton import Array, Step, dense_step, minimise
from rateaudit.numerics.treatment.outcomes import contrasts
from rateaudit.numerics.treatment.surrogate import Surrogate

_ROUNDINGS = 10.0 ** -np.arange(10)  # of kinks, relative to the surrogate's width
_ROUGH = 3  # as many roundings as tuning needs
_KINKED_TOLERANCE = 1e-10  # below it Newton's method takes full steps on trust, and can hop across a kink for ever


def comparisons(arms: int, method: str) -> tuple[Array, Array]:
    """Write Σ_a W_a Φ_a(f) as Σ_t (W @ mixing)_t φ(directions_t · g), and return `mixing` and `directions`.

    With two arms g is f itself. With more, f = `contrasts` @ g: scores that sum to 0, which the constrained
    method demands and the pairwise method does not notice.
    """
    if arms == 2:
        return np.eye(2), np.array([[-1.0], [1.0]])
    if method == "constrained":
        return 1 - np.eye(arms), -contrasts(arms)
    first, second = np.array(list(permutations(range(arms), 2))).T
    return np.eye(arms)[:, first], contrasts(arms)[first] - contrasts(arms)[second]


class Objective:
    """The problem for one set of patients. The last of the `features` is the constant, which is not penalised."""

    def __init__(self, features: Array, weights: Array, directions: Array, surrogate: Surrogate) -> None:
        self._features, self._directions, self._surrogate = features, directions, surrogate
        self._shape = directions.shape[1], features.shape[1]
        self._cells, self._table_shape = np.flatnonzero(weights), weights.shape
        self._unit = (weights.sum() or 1) * surrogate.slope * surrogate.width  # brings values to the order of 1
        self._weights = weights.ravel()[self._cells] / self._unit
        self._remembered: Array | None = None

    def value(self, coefficients: Array) -> float:
        """Return Σ W (φ − φ(0)), without the penalty."""
        return float(self._unit * self._weights @ self._surrogate.value(self._margins(coefficients), 0))

    def solve(self, lam: float, start: Array | None = None, *, exactly: bool = True) -> Array:
        """Return the best coefficients, in a column for each score.

        Kinks are rounded less and less. The solution is linear in a small rounding, so each stage predicts the next.
        """
        ridge = np.full(self._shape, 2 * lam * len(self._features) / self._unit)
        ridge[:, -1] = 0
        if start is not None and not self._loss(ridge.ravel(), 0, start.T.ravel())[0] < 0:  # no better than f = 0
            start = None
        point = np.zeros(ridge.size) if start is None else start.T.ravel()
        roundings = _ROUNDINGS[start is not None : None if exactly else _ROUGH] * self._surrogate.width
        earlier, finest = None, _KINKED_TOLERANCE if self._surrogate.kinks else 1e-13
        for rounding in (roundings if self._surrogate.kinks else [0.0]) if len(self._cells) else []:
            guess = point if earlier is None else point + (point - earlier) / 10
            tolerance = max(1e-3 * rounding / self._surrogate.width, finest if exactly else 1e-7)
            found = minimise(partial(self._loss, ridge.ravel(), rounding), guess, tolerance=tolerance).point
            earlier, point = point if rounding < self._surrogate.width / 20 else None, found
        return point.reshape(self._shape).T

    def _margins(self, coefficients: Array) -> Array:
        return (self._features @ coefficients @ self._directions.T).ravel()[self._cells]

    def _spread(self, values: Array) -> Array:
        table = np.zeros(self._table_shape)
        table.ravel()[self._cells] = self._weights * values
        return table

    def _loss(self, ridge: Array, rounding: float, point: Array) -> tuple[float, Callable[[], Step]]:
        margins = self._margins(point.reshape(self._shape).T)

        def step() -> Step:
            slope, bend = self._surrogate.derivatives(margins, rounding)
            gradient = ridge * point - ((self._spread(slope) @ self._directions).T @ self._features).ravel()
            hessian = self._hessian(bend)
            # Where φ is straight at every patient the intercept has no curvature. Damping leaves the optimum alone.
            damping = 1e-13 * hessian.diagonal().max() + 1e-14 / self._surrogate.width**2
            found = dense_step(gradient, hessian + np.diag(ridge + damping))
            return replace(found, reach=np.inf) if rounding else found

        return float(ridge @ point**2 / 2 - self._weights @ self._surrogate.value(margins, rounding)), step

    def _hessian(self, bend: Array) -> Array:
        """Return the lower blocks of the Hessian, which for least squares never changes."""
        if self._remembered is not None:
            return self._remembered
        (scores, size), bends = self._shape, self._spread(bend)
        blocks = np.zeros((scores, size, scores, size))
        for a, b in zip(*np.tril_indices(scores), strict=True):
            weight = bends @ (self._directions[:, a] * self._directions[:, b])
            if a == b:
                scaled = self._features * np.sqrt(weight)[:, None]
                blocks[a, :, b] = scaled.T @ scaled
            else:
                blocks[a, :, b] = (self._features * weight[:, None]).T @ self._features
        hessian = blocks.reshape(scores * size, -1)
        self._remembered = hessian if self._surrogate.quadratic else None
        return hessian

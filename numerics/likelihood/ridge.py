"""The dense design: a few free coefficients, then coefficients whose penalty is their sum of squares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from rateaudit.numerics.likelihood.families import Family
from rateaudit.numerics.likelihood.objective import EXACT, Fit, Likelihood, NoMinimiser, marginal_criterion
from rateaudit.numerics.newton import Array, NotConverged, cholesky

_CHUNK = 2048  # rows that are weighted together, so that they stay in the cache
_MAX_LOST_EDF = 5e-3  # by the features that the search for λ leaves out


@dataclass(frozen=True)
class RidgeDesign:
    """`features` has a row for each coefficient and a column for each observation."""

    features: Array
    free: int

    def predict(self, point: Array) -> Array:
        return point @ self.features

    def roughness(self, point: Array) -> float:
        return float(point[self.free :] @ point[self.free :])

    def gram(self, weights: Array) -> Array:
        """Return Bᵀ diag(weights) B."""
        gram, roots = np.zeros((len(self.features),) * 2), np.sqrt(weights) if weights.min() >= 0 else None
        for start in range(0, len(weights), _CHUNK):
            block, chunk = self.features[:, start : start + _CHUNK], slice(start, start + _CHUNK)
            if roots is None:
                gram += (block * weights[chunk]) @ block.T
            else:
                block = block * roots[chunk]
                gram += block @ block.T  # NumPy computes one triangle of this product
        return gram

    def hessian(self, curvature: Array) -> Callable[[float], "RidgeFactor"]:
        return partial(RidgeFactor, self, self.gram(curvature))


class RidgeFactor:
    """The Cholesky factor of the penalised Hessian."""

    def __init__(self, design: RidgeDesign, gram: Array, lam: float) -> None:
        self.design, self.lam, self.gram = design, lam, gram
        self.ridge = np.where(np.arange(len(gram)) < design.free, 0, 2 * lam)
        self.lower = cholesky(gram + np.diag(self.ridge))

    def descend(self, residual: Array, point: Array) -> Array:
        return -lapack.dpotrs(self.lower, self.design.features @ residual + self.ridge * point, lower=True)[0]

    def log_det(self) -> float:
        return float(2 * np.log(self.lower.diagonal()).sum() - np.count_nonzero(self.ridge) * np.log(self.lam))

    def trace(self, weights: Array) -> float:
        return float(np.vdot(self.inverse, self.design.gram(weights)))

    def edf(self) -> float:
        return float(np.vdot(self.inverse, self.gram))

    @cached_property
    def inverse(self) -> Array:
        """The inverse of the penalised Hessian."""
        root = lapack.dtrtri(self.lower, lower=True)[0]
        return root.T @ root


class RidgePath:
    """The minimisers for uncorrelated features. The first free one is 1, and the penalised have falling `variances`.

    While λ is sought, features that λ shrinks to nothing are left out. An exact fit uses them all.
    """

    def __init__(
        self, design: RidgeDesign, variances: Array, family: Family, y: Array, weights: Array, size: float
    ) -> None:
        self.design, self.variances, self.family, self.size = design, variances, family, size
        self.y, self.weights, self.weight = y, weights, weights / weights.sum()
        self.last = self.null = self.fit_free_part(self.weight)
        self.information = float(self.null.slopes[1].sum())
        self._left_out = np.cumsum(variances[::-1])[::-1] * self.information / 2

    def _likelihood(self, count: int, weight: Array) -> Likelihood:
        design = RidgeDesign(self.design.features[:count], self.design.free)
        return Likelihood(design, self.family, weight, weight * self.y)

    def fit_free_part(self, weight: Array) -> Fit:
        """Return the fit at an infinite λ, for weights that sum to 1. If it has no minimiser, no λ has."""
        if not self.design.free:
            return self._likelihood(1, weight).fit(1e100 * self.variances[0], [np.zeros(1)])
        (low, high), y, used = self.family.support, self.y, weight > 0
        sides = (y[used] == high).astype(int) - (y[used] == low)
        if abs(sides.sum()) == len(sides):
            raise NoMinimiser(
                f"y is {y[used][0]:g} in every row (one class, or no events), so no minimiser exists. Give other rows."
            )
        start = np.zeros(self.design.free)
        start[0] = self.family.link(float(weight @ y))
        try:
            fit = self._likelihood(len(start), weight).fit(1.0, [start])
        except NotConverged as error:
            _refuse_separation(self.design.features[: len(start), used], sides)
            raise NoMinimiser(
                f"the unpenalised part did not converge: {error}. Use a kernel with no null space."
            ) from None
        if self.family.variance(self.family.mean(fit.eta[used])).min() < 1e-6:
            _refuse_separation(self.design.features[: len(start), used], sides)
        return fit

    def fit(self, lam: float, tolerance: float = EXACT) -> Fit:
        count = len(self.design.features)
        if tolerance > EXACT:
            count = self.design.free + int(np.count_nonzero(self._left_out > _MAX_LOST_EDF * lam))
            count = max(count, len(self.last.point))
        starts = [np.concatenate([point, np.zeros(count - len(point))]) for point in self.last.guesses(lam)]
        self.last = self._likelihood(count, self.weight).fit(lam, starts, tolerance)
        return self.last

    def span(self) -> tuple[float, float]:
        """Return the λ at which the penalty does nothing, and the λ at which it leaves only the free part."""
        if not len(self.variances):
            return 1e-10, 1.0
        return 1e-10 * self.information * self.variances[-1], 1e3 * self._left_out[0]

    def first_guess(self, tolerance: float) -> float:
        # The features are uncorrelated, so the quadratic model about the free part has a diagonal Hessian.
        low, high = self.span()
        lams = np.geomspace(min(1e7 * low, high), high, 100)[:, None]
        scores = self.design.features[self.design.free :] @ self.null.slopes[0]
        curvatures = self.information * self.variances
        values = self.null.value - (scores**2 / (curvatures + 2 * lams)).sum(axis=1) / 2
        log_dets = np.log1p(curvatures / (2 * lams)).sum(axis=1)
        return float(lams[np.argmin(marginal_criterion(self.family, self.design.free, self.size, values, log_dets)), 0])


def _refuse_separation(features: Array, sides: Array) -> None:
    """Look for a free direction that moves each predictor only towards the end of the support where its y lies."""
    from scipy.optimize import linprog

    signed, inner = (features * sides).T[sides != 0], features.T[sides == 0]
    best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), inner, np.zeros(len(inner)), bounds=(-1, 1))
    if best.success and best.fun < -1e-6:
        raise NoMinimiser(
            "the responses are separated by a slope that the penalty leaves free. With this separation no minimiser"
            " exists. Use a kernel with no null space, such as 1 + min(s, t), or give more rows."
        )

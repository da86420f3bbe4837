"""Cross-validation on a dense design. The folds are one separable problem, with a row of each array for each fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rateaudit.numerics.likelihood.objective import Likelihood
from rateaudit.numerics.likelihood.ridge import RidgePath
from rateaudit.numerics.likelihood.selection import HeldOutLoss, for_each_fold
from rateaudit.numerics.newton import Array, NotConverged

_CHUNK = 256  # observations that are weighted together


@dataclass(frozen=True)
class _Folds:
    features: Array
    free: int

    def predict(self, point: Array) -> Array:
        return point @ self.features

    def roughness(self, point: Array) -> float:
        return float(np.square(point[:, self.free :]).sum())

    def hessian(self, curvature: Array) -> Callable[[float], "_Hessians"]:
        grams = np.zeros((len(curvature), len(self.features), len(self.features)))
        for start in range(0, curvature.shape[1], _CHUNK):
            block = self.features[:, start : start + _CHUNK]
            grams += (block * curvature[:, None, start : start + _CHUNK]) @ block.T
        return partial(_Hessians, self, grams)


@dataclass(frozen=True)
class _Hessians:
    design: _Folds
    grams: Array
    lam: float

    def descend(self, residual: Array, point: Array) -> Array:
        ridge = np.where(np.arange(point.shape[1]) < self.design.free, 0, 2 * self.lam)
        gradient = residual @ self.design.features.T + ridge * point
        try:
            return -np.linalg.solve(self.grams + np.diag(ridge), gradient[..., None])[..., 0]
        except np.linalg.LinAlgError:
            raise NotConverged("the Hessian is singular") from None


def held_out_loss(path: RidgePath) -> HeldOutLoss:
    """Return the cross-validated loss. Each fold starts from the fit to all rows."""

    def checked(training: Array) -> Array:
        if path.design.free:
            path.fit_free_part(training / training.sum())
        return training

    training = np.array(for_each_fold(checked, path.weights))
    shares, held_out = training / training.sum(axis=1, keepdims=True), path.weights - training

    def loss(lam: float, tolerance: float) -> float:
        start = path.fit(lam, tolerance).point
        design = _Folds(path.design.features[: len(start)], path.design.free)
        likelihood = Likelihood(design, path.family, shares, shares * path.y)  # type: ignore[arg-type]
        fit = likelihood.fit(lam, [np.tile(start, (len(shares), 1))], tolerance)
        mean = path.family.loss(fit.eta, held_out, held_out * path.y) / held_out.sum()
        return path.size * (np.log(max(mean, 1e-300)) / 2 if path.family.unknown_scale else mean)

    return loss

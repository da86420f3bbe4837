"""Simulated samples from the four models, and the errors of their fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from rateaudit.numerics.likelihood.adaptive import SplinePath, mesh_of
from rateaudit.numerics.likelihood.families import FAMILIES
from rateaudit.numerics.likelihood.folds import held_out_loss
from rateaudit.numerics.likelihood.ridge import RidgeDesign, RidgePath
from rateaudit.numerics.likelihood.samples import Atoms, Events, Labels, Sample
from rateaudit.numerics.likelihood.selection import by_cross_validation, by_marginal_likelihood
from rateaudit.numerics.newton import Array

GRID = (np.arange(4096) + 0.5) / 4096
LEAST_CV_LAM = 0.002
"""Times 1/n. With no such floor, a few nearly separated samples would decide the mean error."""
_UNIT = (0.0, 1.0)


@dataclass(frozen=True)
class CurveStudy:
    """A "density", "hazard" or "logistic" model on [0, 1], with θ₀ given on `GRID`.

    A log density is normalised first. Failure times are censored uniformly on [0, 3], and at 1. The x of a logistic
    model are uniform.
    """

    model: str
    truth: Array
    order: int

    def error(self, n: int, lam: float, rng: np.random.Generator) -> float:
        """Return the integrated squared error of one fit."""
        sample, truth = self._draw(n, rng)
        fit = SplinePath(sample, self.order, n).fit(lam)
        return float(np.mean((mesh_of(fit).values(fit.point, GRID) - truth) ** 2))

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Sample, Array]:
        uniform = np.sort(rng.random(n))  # in order, for quick interpolation
        if self.model == "logistic":
            ones = rng.random(n) < np.interp(uniform, GRID, expit(self.truth))
            return Labels(Atoms.of(uniform, None, ~ones), Atoms.of(uniform, None, ones), _UNIT), self.truth
        edges = np.linspace(0, 1, len(GRID) + 1)
        integral = np.concatenate([[0], np.cumsum(np.exp(self.truth))]) / len(GRID)
        if self.model == "density":
            events = Atoms.of(np.interp(uniform * integral[-1], integral, edges))
            return Events.of_density(events, _UNIT), self.truth - np.log(integral[-1])
        failure = np.interp(-np.log1p(-uniform), integral, edges, right=np.inf)
        time = np.minimum(failure, rng.uniform(0, 3, n).clip(max=1))
        return Events(Atoms.of(time, None, time == failure), Atoms.of(time, merge=False), None, _UNIT), self.truth


@dataclass(frozen=True)
class SlopeStudy:
    """Functional logistic regression with no intercept, in a basis that the kernel and the covariance share.

    Each array has an entry for each basis function. The curves' scores are independent and uniform.
    """

    slope: Array
    covariance: Array
    kernel: Array

    def errors(self, n: int, lams: Sequence[float] | Array | str, rng: np.random.Generator) -> Array:
        """Fit one sample. Return ∫(β̂ − β₀)² and E(∫X(β̂ − β₀))² for each λ, or for the choice by "marginal" or "cv"."""
        scores = rng.uniform(-np.sqrt(3), np.sqrt(3), (len(self.slope), n))
        y = (rng.random(n) < expit(self.slope * np.sqrt(self.covariance) @ scores)).astype(float)
        variances = self.kernel * self.covariance
        order = np.argsort(-variances, kind="stable")
        design = RidgeDesign(scores[order] * np.sqrt(variances[order, None]), 0)
        path = RidgePath(design, variances[order], FAMILIES["binomial"], y, np.ones(n), n)
        if isinstance(lams, str):
            cross_validated = partial(by_cross_validation, least=LEAST_CV_LAM / n)
            lams = [cross_validated(path, held_out_loss(path)) if lams == "cv" else by_marginal_likelihood(path)]
        points = np.zeros((len(lams), len(order)))
        for row, lam in zip(points, lams, strict=True):
            point = path.fit(lam, 0.03 / n).point  # far closer than the noise
            row[: len(point)] = point
        squares = (points[:, np.argsort(order)] * np.sqrt(self.kernel) - self.slope) ** 2
        return np.column_stack([squares.sum(axis=1), squares @ self.covariance])


def thesis_study(closely_spaced: bool, r: float, nu: float) -> SlopeStudy:
    """Return a scenario of section 1.4. The kernel's k-th eigenfunction is the covariance's (2k − 1)-th."""
    k = np.arange(1, 41, dtype=np.float64)
    index = 2 * k - 1
    deviations = index ** (-nu / 2)
    if closely_spaced:
        plateau = (5 * np.maximum(index // 5, 1)) ** (-nu / 2) - 1e-4 * (index % 5)
        deviations = np.select([index == 1, index <= 4], [1, 0.2 * (1 - 1e-4 * index)], 0.2 * plateau)
    return SlopeStudy(4 * (-1.0) ** (k + 1) / k**2, deviations**2, k ** (-2.0 * r))


def log_slope(sizes: Sequence[int], values: Array) -> float:
    """Return the least-squares slope of log values on log sizes."""
    return float(_contrast(sizes) @ np.log(values))


def slope_error(sizes: Sequence[int], errors: Array) -> float:
    """Return the standard error of the `log_slope` of the mean errors. `errors` has a row for each replication."""
    return float(np.std(errors / errors.mean(axis=0) @ _contrast(sizes), ddof=1) / np.sqrt(len(errors)))


def _contrast(sizes: Sequence[int]) -> Array:
    centred = np.log(sizes) - np.log(sizes).mean()
    return centred / (centred @ centred)

"""Measures the two one-step linearisations of a penalised likelihood, and their remainders.

The population lives on finitely many sites, so its score is a finite sum and a sample of any size is a table of
counts. Coordinates are those of the eigenfunctions, in which the norm of order b has weights 1 + γᵇ.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import legendre

from rateaudit.numerics.likelihood.families import FAMILIES
from rateaudit.numerics.likelihood.objective import Likelihood
from rateaudit.numerics.likelihood.ridge import RidgeDesign
from rateaudit.numerics.likelihood.spectrum import penalty_eigensystem
from rateaudit.numerics.newton import Array

ORDER = 2
MODES = 60


@dataclass(frozen=True)
class Remainder:
    """Sizes in one norm, all divided by the size d of the linear term."""

    linear: float
    """d itself."""
    distance: float
    """From the centre of the expansion to the root."""
    remainder: float
    """From the linearisation to the root."""
    contraction: float
    """A lower bound on r = K₂ + K₃d: its suprema are taken along the linear term only."""


class Population:
    """One of the four models, with eigenvalues of order k⁴ and a truth that is just smooth enough for the penalty."""

    def __init__(self, model: str, seed: int) -> None:
        self.model, index = model, np.arange(1, MODES + 1)
        if model == "functional":
            free, self.sites = 0, np.full(1500, 1 / 1500)
            values = np.random.default_rng(seed).uniform(-1, 1, (MODES, len(self.sites))) * np.sqrt(3)
            self.eigenvalues = (np.pi * index) ** (2.0 * ORDER)
        else:
            free, (nodes, weights) = ORDER, legendre.leggauss(300)
            positive, series = penalty_eigensystem(ORDER, MODES)
            series *= np.sign(series.sum(axis=0))
            null = legendre.legvander(nodes, ORDER - 1).T * np.sqrt(2 * np.arange(ORDER) + 1)[:, None]
            values, self.sites = np.vstack([null, legendre.legval(nodes, series)]), weights / 2
            self.eigenvalues = np.concatenate([np.zeros(free), positive])
        self.units = np.where(self.eigenvalues > 0, self.eigenvalues, 1) ** -0.5
        design = RidgeDesign(values * self.units[:, None], free)
        family = FAMILIES["poisson" if model in ("density", "hazard") else "binomial"]
        self.truth = np.concatenate([np.zeros(free), 8 * np.cos(index) * index**-0.6])
        if model == "density":
            self.truth[0] -= np.log(self.sites @ np.exp(design.predict(self.truth)))
        self.mean, weight = family.mean(design.predict(self.truth)), self.sites
        if model == "hazard":
            self.risk = -np.expm1(-self.mean * self.sites)
            weight = np.exp(self.mean * self.sites - np.cumsum(self.mean * self.sites)) * self.risk / self.mean
        self.limit = Likelihood(design, family, weight, weight * self.mean)

    def sample(self, n: int, rng: np.random.Generator) -> Likelihood:
        """Draw a likelihood whose mean is the limiting one."""
        if self.model in ("density", "hazard"):
            chances = np.append(self.limit.total, max(0, 1 - self.limit.total.sum()))
            events = rng.multinomial(n, chances / chances.sum())[:-1] / n
            if self.model == "density":
                return replace(self.limit, total=events)
            return replace(self.limit, weight=(1 - np.cumsum(events) + events) * self.risk / self.mean, total=events)
        counts = rng.multinomial(n, self.sites / self.sites.sum())
        return replace(self.limit, weight=counts / n, total=rng.binomial(counts, self.mean) / n)

    def bias(self, lam: float, norm: float) -> Remainder:
        """Linearise the limiting score about the truth."""
        return self._linearise(self.limit, self.truth, lam, norm)

    def noise(self, lam: float, norm: float, n: int, rng: np.random.Generator) -> Remainder:
        """Linearise a sample's score about the root of the limiting one, with the limiting Hessian."""
        return self._linearise(self.sample(n, rng), self.limit.fit(lam, [self.truth]).point, lam, norm)

    def _linearise(self, likelihood: Likelihood, centre: Array, lam: float, norm: float) -> Remainder:
        def size(point: Array) -> float:
            return float(np.sqrt((1 + self.eigenvalues**norm) @ (self.units * point) ** 2))

        design, family, zero = likelihood.design, likelihood.family, np.zeros_like(centre)
        eta = design.predict(centre)
        (residual, curvature), limiting = likelihood.slopes(eta), self.limit.slopes(eta)[1]
        factor = design.hessian(limiting)(lam)
        step = factor.descend(residual, centre)
        root, change, linear = likelihood.fit(lam, [centre]).point, design.predict(step), size(step)
        second = size(factor.descend((curvature - limiting) * change, zero))
        third = size(factor.descend(curvature * family.skew(family.mean(eta)) * change**2, zero))
        return Remainder(
            linear, size(root - centre) / linear, size(root - centre - step) / linear, (second + third) / linear
        )


def taylor_remainder(weight: Callable[[Array, Array], Array], second: Callable[[Array], Array]) -> float:
    """Return ∫∫ weight(s, t) · second(st) ds dt over the unit square."""
    nodes, weights = legendre.leggauss(40)
    s, t = np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2)
    return float(weights @ (weight(s, t) * second(s * t)) @ weights / 4)


def scalar_expansion(sample: bool) -> tuple[float, float, float, float, float]:
    """Return the root, linearisation, centre, R and N of a logistic model with one coefficient, each by itself."""
    family, design, lam = FAMILIES["binomial"], RidgeDesign(np.array([[1.0, 2.0]]), 0), 0.05
    centre, weight = np.ones(1), np.array([0.5, 0.5])
    likelihood = limit = Likelihood(design, family, weight, weight * family.mean(design.predict(centre)))
    if sample:
        centre = limit.fit(lam, [centre]).point
        likelihood = replace(limit, weight=np.array([0.7, 0.3]), total=np.array([0.6, 0.28]))
    eta, x, root = design.predict(centre), design.features[0], likelihood.fit(lam, [centre]).point[0]
    (residual, curvature), hessian = likelihood.slopes(eta), limit.slopes(eta)[1] @ x**2 + 2 * lam
    change = root - centre[0]

    def third(share: Array) -> Array:
        mean = family.mean(eta + share[..., None] * change * x)
        return (family.variance(mean) * family.skew(mean)) @ (likelihood.weight * x**3) * change**2

    linear = centre[0] - (residual @ x + 2 * lam * centre[0]) / hessian
    noise = (curvature @ x**2 + 2 * lam) * change / hessian - change
    return root, linear, centre[0], taylor_remainder(lambda s, t: s, third) / hessian, noise

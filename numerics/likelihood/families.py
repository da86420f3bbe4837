"""Exponential families. A row with weight W and total Y costs W ω(η) − Y η at the predictor η."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, kl_div, logit

from rateaudit.numerics.newton import Array


class Family(ABC):
    """The function ω of the densities exp(yη − ω(η))."""

    steepest_at = 0.0
    """Where ω″ is largest. It falls away on both sides."""
    unknown_scale = False
    support = (-np.inf, np.inf)

    @abstractmethod
    def loss(self, eta: Array, weight: Array, total: Array) -> float:
        """Return Σ W ω(η) − Y η, up to a term that is free of η."""

    @abstractmethod
    def deviance(self, y: Array, mean: Array) -> Array:
        """Return twice the loss of each mean, less that of y itself."""

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """Return ω′(η)."""

    @abstractmethod
    def link(self, mean: float) -> float:
        """Invert ω′."""

    @abstractmethod
    def variance(self, mean: Array) -> Array:
        """Return ω″ at the η that has this mean."""

    @abstractmethod
    def skew(self, mean: Array) -> Array | float:
        """Return ω‴/ω″ at the η that has this mean."""

    def slopes(self, eta: Array, weight: Array, total: Array) -> tuple[Array, Array]:
        """Return the first and second derivatives of each row's loss."""
        mean = self.mean(eta)
        return weight * mean - total, weight * self.variance(mean)


class Binomial(Family):
    """ω(η) = log(1 + exp η)."""

    support = (0.0, 1.0)

    def loss(self, eta: Array, weight: Array, total: Array) -> float:
        return float(np.vdot(weight, np.log1p(np.exp(-np.abs(eta)))) + np.vdot(eta, weight * (eta > 0) - total))

    def deviance(self, y: Array, mean: Array) -> Array:
        return 2 * (kl_div(y, mean) + kl_div(1 - y, 1 - mean))

    def mean(self, eta: Array) -> Array:
        return expit(eta)

    def link(self, mean: float) -> float:
        return float(logit(mean))

    def variance(self, mean: Array) -> Array:
        return mean * (1 - mean)

    def skew(self, mean: Array) -> Array:
        return 1 - 2 * mean

    def slopes(self, eta: Array, weight: Array, total: Array) -> tuple[Array, Array]:
        # 1 − mean would round to 0 at η = 37, and a far outlier is held in place by less than that.
        odds = np.exp(-np.abs(eta))
        likelier = 1 / (1 + odds)
        rare = weight * odds * likelier
        return weight * (eta >= 0) - total - np.copysign(rare, eta + 0.0), rare * likelier


class Poisson(Family):
    """ω(η) = exp η. Densities and hazards are Poisson processes."""

    steepest_at = np.inf
    support = (0.0, np.inf)

    def loss(self, eta: Array, weight: Array, total: Array) -> float:
        return float(np.vdot(weight, self.mean(eta)) - np.vdot(total, eta))

    def deviance(self, y: Array, mean: Array) -> Array:
        return 2 * kl_div(y, mean)

    def mean(self, eta: Array) -> Array:
        return np.exp(np.minimum(eta, 600))  # stays finite, so that a row of weight 0 costs nothing

    def link(self, mean: float) -> float:
        return float(np.log(mean))

    def variance(self, mean: Array) -> Array:
        return mean

    def skew(self, mean: Array) -> float:
        return 1.0


class Cushioned(Poisson):
    """The Poisson loss plus a logarithmic barrier of the given strength on each row's log mass.

    Where a row's mass is negligible, exp η is a wall that Newton's method cannot see coming. It can see the barrier.
    """

    def __init__(self, strength: float) -> None:
        self.strength = strength

    def _room(self, eta: Array, weight: Array) -> Array:
        return 5 - eta - np.log(np.maximum(weight, 1e-300))

    def loss(self, eta: Array, weight: Array, total: Array) -> float:
        room = self._room(eta, weight)[weight > 0]
        return super().loss(eta, weight, total) - self.strength * np.log(room).sum() if room.min() > 0 else np.inf

    def slopes(self, eta: Array, weight: Array, total: Array) -> tuple[Array, Array]:
        (residual, curvature), nearness = super().slopes(eta, weight, total), (weight > 0) / self._room(eta, weight)
        return residual + self.strength * nearness, curvature + self.strength * nearness**2


class Gaussian(Family):
    """ω(η) = η²/2. The loss is half the residual sum of squares."""

    unknown_scale = True

    def loss(self, eta: Array, weight: Array, total: Array) -> float:
        residual = weight * eta - total
        return float(np.vdot(residual, residual / np.maximum(weight, 1e-300))) / 2

    def deviance(self, y: Array, mean: Array) -> Array:
        return (y - mean) ** 2

    def mean(self, eta: Array) -> Array:
        return eta

    def link(self, mean: float) -> float:
        return mean

    def variance(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def skew(self, mean: Array) -> float:
        return 0.0


FAMILIES: dict[str, Family] = {"binomial": Binomial(), "poisson": Poisson(), "gaussian": Gaussian()}

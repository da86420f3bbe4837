"""Kernel ridge regression that tunes itself by marginal likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rateaudit.numerics.newton import Array
from rateaudit.numerics.regularisation.components import Components
from rateaudit.numerics.regularisation.selection import deviance
from rateaudit.numerics.treatment.features import Basis, Expansion, Gaussian
from rateaudit.numerics.treatment.screening import Screen

_LOG_RIDGES = np.arange(8, -23, -0.5)  # relative to the largest eigenvalue
_USUAL_RATE, _RATE_STEP = 0.3, 3.5
_WORTH_A_STEP = 2  # in deviance


@dataclass(frozen=True)
class Regression:
    """The minimiser of mean squared error + `lam` ‖f‖², with a free intercept."""

    function: Expansion
    fitted: Array
    lam: float
    deviance: float
    ridge: "Ridge"


class Ridge:
    """A basis at the patients, diagonalised once for any number of responses."""

    def __init__(self, basis: Basis, table: Array) -> None:
        self.basis, self.columns = basis, basis.columns(table)
        self.mean = np.ones(len(table)) @ self.columns / len(table)
        gram = self.columns.T @ self.columns - len(table) * np.outer(self.mean, self.mean)
        values, vectors = np.linalg.eigh(basis.whitener.T @ gram @ basis.whitener)
        seen = np.flatnonzero(values > 1e-10 * max(values[-1], 1e-3))[::-1][: len(table) - 1]
        self.values, self.directions = values[seen], basis.whitener @ vectors[:, seen]

    def fit(self, response: Array) -> Regression:
        """Fit the columns of `response` with one λ."""
        (rows, outputs), rank = response.shape, len(self.values)
        level = response.mean(axis=0)
        centred = response - level
        products = self.directions.T @ (centred.T @ self.columns).T
        power, total = np.square(products).sum(axis=1) / self.values, np.square(centred).sum()
        rest = max(total - power.sum(), 1e-10 * total)
        count = np.full(rank, float(outputs))
        parts = Components(np.log(self.values), power, count, 0 * count, rest, outputs * (rows - 1 - rank), outputs)
        grid = np.log(self.values.max(initial=1e-3)) + _LOG_RIDGES
        deviances = deviance(parts, grid)
        ridge = np.exp(grid[deviances.argmin()])
        weights = self.directions @ (products / (self.values + ridge)[:, None])
        function = Expansion(self.basis, weights, level - self.mean @ weights)
        return Regression(function, self.columns @ weights + function.offset, ridge / rows, deviances.min(), self)


class Smoother:
    """Regressions on one table of scaled covariates."""

    def __init__(self, table: Array, landmarks: int | None = None) -> None:
        self.table, self.screen = table, Screen(table)
        self.landmarks = landmarks or int(np.clip(1.5 * np.sqrt(len(table)), 80, 300)) + table.shape[1]
        self.linear = Ridge(Basis.linear(table.shape[1]), table)

    def gaussian(self, response: Array) -> Regression:
        """Choose a Gaussian kernel's length scales: those of the screen, or one for all covariates if that is better."""
        even = np.full(self.table.shape[1], 1 / self.table.shape[1])
        relevance = self.screen.relevance(response)
        plain = self._at(even * _USUAL_RATE, response)
        if relevance.any():
            focused = self._best_width(relevance, response)
            if focused.deviance <= plain.deviance:
                return focused
        return self._best_width(even, response, plain)

    def staged(self, response: Array) -> tuple[list[Expansion], Array]:
        """Fit a linear trend, then whatever the screen still finds, and again. Return the parts and their sum.

        A large effect hides smaller ones from the screen until it has been taken out.
        """
        parts, left = [], response
        for _ in range(2):
            trend = self.linear.fit(left)
            parts, left = [*parts, trend.function], left - trend.fitted
            relevance = self.screen.relevance(left)
            if not relevance.any() or np.std(left) <= 1e-6 * np.std(response):
                break
            curve = self._best_width(relevance, left)
            parts, left = [*parts, curve.function], left - curve.fitted
        return parts, response - left

    def _at(self, rates: Array, response: Array) -> Regression:
        return Ridge(Basis.of(Gaussian(rates), self.table, self.landmarks), self.table).fit(response)

    def _best_width(self, shares: Array, response: Array, usual: Regression | None = None) -> Regression:
        fits = {0: usual} if usual else {}

        def cost(step: int) -> float:
            if step not in fits:
                fits[step] = self._at(shares * _USUAL_RATE * _RATE_STEP**step, response)
            return fits[step].deviance

        return fits[descend(cost, range(-2, 5), _WORTH_A_STEP)]


def descend(cost: Callable[[int], float], steps: range, enough: float = 0) -> int:
    """Walk from step 0, upwards if that helps and otherwise downwards, while the cost falls by more than `enough`."""
    best, least = 0, cost(0)
    for direction in (1, -1):
        while best + direction in steps and (trial := cost(best + direction)) < least - enough:
            best, least = best + direction, trial
        if best:
            break
    return best

"""Kernel ridge regression that tunes itself by marginal likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from rateaudit.numerics.newton import Array
from rateaudit.numerics.regularisation.components import Components
from rateaudit.numerics.regularisation.selection import deviance
from rateaudit.numerics.treatment.features import Basis, Expansion, Gaussian
from rateaudit.numerics.treatment.screening import Screen

_LOG_RIDGES = np.arange(8, -23, -0.5)  # relative to the largest eigenvalue
_USUAL_RATE, _RATE_STEP = 0.3, 3.5
_TOLERANCE = 1e-5  # of the Gaussian kernel, which is evaluated in single precision
_MOST_ADDITIVE, _MOST_ROUNDS = 30, 5
_DEVIANCE = attrgetter("deviance")
_WORTH_A_STEP = 2  # in deviance


@dataclass(frozen=True)
class Regression:
    """The minimiser of mean squared error + `lam` ‖f‖², with a free intercept."""

    function: Expansion
    fitted: Array
    lam: float
    deviance: float
    evidence: float
    """How far the deviance lies below that of a constant."""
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
        fitted = self.columns @ weights + function.offset
        return Regression(function, fitted, ridge / rows, deviances.min(), deviances[0] - deviances.min(), self)


class Smoother:
    """Regressions on one table of scaled covariates."""

    def __init__(self, table: Array, landmarks: int | None = None) -> None:
        self.table, self.screen = table, Screen(table)
        self.landmarks = landmarks or int(np.clip(1.5 * np.sqrt(len(table)), 80, 300)) + table.shape[1]
        self._even = np.full(table.shape[1], 1 / table.shape[1])
        self.linear = Ridge(Basis.linear(np.ones(table.shape[1])), table)

    def best(self, response: Array) -> Regression:
        """Choose among linear, additive and Gaussian kernels, in the covariates that the screen finds or in all."""
        relevance, fits = self.screen.relevance(response), [self.linear.fit(response)]
        if relevance.any() and self.screen.relevance(response - fits[0].fitted).any():
            fits += [self._best_width(relevance, response), *self._additive(relevance, response)]
        elif relevance.any():
            fits.append(Ridge(Basis.linear(relevance), self.table).fit(response))
        best = min(fits, key=_DEVIANCE)
        # The screen is blind to effects of three covariates at once. A small kernel in all of them looks for those.
        scouts = self.landmarks // 2
        scout = self._at(self._even * _USUAL_RATE, response - best.fitted, scouts)
        if scout.evidence > _WORTH_A_STEP or not relevance.any():
            return min(best, self._best_width(self._even, response), key=_DEVIANCE)
        return best

    def gaussian(self, response: Array) -> Regression:
        """Choose a Gaussian kernel's length scales: those of the screen, or one for all covariates."""
        metrics = (self.screen.relevance(response), self._even)
        return min((self._best_width(shares, response) for shares in metrics if shares.any()), key=_DEVIANCE)

    def staged(self, response: Array) -> tuple[list[Expansion], Array]:
        """Fit a linear trend, then whatever the screen still finds, and again. Return the parts and their sum.

        A large effect hides smaller ones from the screen until it has been taken out.
        """
        parts, left = [], response

        def take(fit: Regression) -> Array:
            """Keep a part, and screen what it leaves."""
            nonlocal left
            parts.append(fit.function)
            left = left - fit.fitted
            return self.screen.relevance(left) * (np.std(left) > 1e-6 * np.std(response))

        for _ in range(_MOST_ROUNDS):
            before = np.std(left)
            relevance = take(self.linear.fit(left))
            if relevance.any():
                fits = [self._best_width(relevance, left), *self._additive(relevance, left)]
                relevance = take(min(fits, key=_DEVIANCE))
            if not relevance.any() or np.std(left) > 0.97 * before:
                break
        return parts, response - left

    def _additive(self, relevance: Array, response: Array) -> list[Regression]:
        """Fit a sum of curves, if there are so many covariates that a Gaussian kernel may not manage it."""
        chosen = np.argsort(-relevance)[: min(np.count_nonzero(relevance), _MOST_ADDITIVE)]
        return [Ridge(Basis.additive(self.table, chosen), self.table).fit(response)] if len(chosen) > 2 else []

    def _at(self, rates: Array, response: Array, landmarks: int) -> Regression:
        return Ridge(Basis.of(Gaussian(rates), self.table, landmarks, _TOLERANCE), self.table).fit(response)

    def _best_width(self, shares: Array, response: Array) -> Regression:
        best: list[Regression] = []

        def cost(step: int) -> float:
            fit = self._at(shares * _USUAL_RATE * _RATE_STEP**step, response, self.landmarks)
            best[:] = [min([*best, fit], key=_DEVIANCE)]  # each holds a kernel matrix, so only one is kept
            return fit.deviance

        descend(cost, range(-2, 5), _WORTH_A_STEP)
        return best[0]


def descend(cost: Callable[[int], float], steps: range, enough: float = 0) -> int:
    """Walk from step 0, upwards if that helps and otherwise downwards, while the cost falls by more than `enough`."""
    best, least = 0, cost(0)
    for direction in (1, -1):
        while best + direction in steps and (trial := cost(best + direction)) < least - enough:
            best, least = best + direction, trial
        if best:
            break
    return best

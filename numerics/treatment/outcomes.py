"""What each arm would have given each patient, estimated from a trial in which each received one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import helmert

from rateaudit.numerics.newton import Array
from rateaudit.numerics.treatment.features import Expansion
from rateaudit.numerics.treatment.regression import Regression, Smoother

_CONFOUNDED = 0.4
LEAST_SHARE = 0.1
"""An estimated propensity is kept above this part of its arm's share of the patients."""


@dataclass(frozen=True)
class Trial:
    """Patients' scaled covariates, arms 0 to `arms` − 1, rewards, and chances of the arm received if known."""

    table: Array
    arm: Any
    reward: Array
    propensity: Array | None
    arms: int

    def __getitem__(self, rows: Any) -> "Trial":
        known = None if self.propensity is None else self.propensity[rows]
        return replace(self, table=self.table[rows], arm=self.arm[rows], reward=self.reward[rows], propensity=known)

    @cached_property
    def received(self) -> Array:
        """A row for each patient, with 1 under the arm received."""
        return np.eye(self.arms)[self.arm]

    def own(self, by_arm: Array) -> Array:
        """Pick each patient's entry for the arm received."""
        return by_arm[np.arange(len(self.arm)), self.arm]

    def scores(self, means: Array, propensity: Array) -> Array:
        """Correct modelled rewards by inverse-propensity weighting. They are unbiased if either part is right."""
        return means + self.received * ((self.reward - self.own(means)) / propensity)[:, None]


def contrasts(arms: int) -> Array:
    """Return orthonormal columns that span the vectors with sum 0."""
    return -helmert(arms).T


def _adjusted_levels(trial: Trial, smoother: Smoother) -> Array:
    """Return the arms' contrasts after a linear adjustment for the covariates."""
    arms: Any
    arms, reward = trial.received @ contrasts(trial.arms), trial.reward[:, None]
    arms, reward = (part - smoother.linear.fit(part).fitted for part in (arms, reward))
    return np.linalg.solve(arms.T @ arms + 1e-3 * np.eye(trial.arms - 1), arms.T @ reward)[:, 0]


class Outcomes:
    """Models of the mean reward under each arm and, if it is not known, of the propensity.

    `means`, `propensity` and `effects` (the regression of the arms' contrasts) describe the patients fitted.
    """

    def __init__(self, trial: Trial, smoother: Smoother) -> None:
        self._contrasts, self._shares = contrasts(trial.arms), trial.received.mean(axis=0)
        self._assignment: list[Expansion] = []
        self.propensity = self._fit_propensity(trial, smoother) if trial.propensity is None else trial.propensity
        levels = _adjusted_levels(trial, smoother) @ self._contrasts.T
        self._main, main = smoother.staged((trial.reward - levels[trial.arm])[:, None])
        self.effects: Regression = smoother.best(self._contrasted(trial, main + levels))
        # With uneven arms the main effect has absorbed part of the contrasts. Give it back, and fit them again.
        differences = self.effects.fitted @ self._contrasts.T
        more, extra = smoother.staged(trial.reward[:, None] - main - trial.own(differences)[:, None])
        self._main, main = self._main + more, main + extra
        uneven = np.std(self._shares[trial.arm] / self.propensity) > _CONFOUNDED  # then the first choice was poor
        refit = smoother.best if uneven else self.effects.ridge.fit
        self.effects = refit(self._contrasted(trial, main + differences))
        self.means = main + self.effects.fitted @ self._contrasts.T

    def scores(self, others: Trial) -> Array:
        """Return every arm's estimated reward for patients who took no part in the fit."""
        main = sum(part(others.table) for part in self._main)
        means = main + self.effects.function(others.table) @ self._contrasts.T
        if others.propensity is not None:
            return others.scores(means, others.propensity)
        shifts = sum((part(others.table) for part in self._assignment), np.zeros((len(means), others.arms - 1)))
        return others.scores(means, others.own(self._chances(shifts)))

    def _contrasted(self, trial: Trial, means: Array) -> Array:
        return trial.scores(means, self.propensity) @ self._contrasts

    def _fit_propensity(self, trial: Trial, smoother: Smoother) -> Array:
        """Use the arms' shares, as in a randomised trial, unless the covariates predict the arm."""
        response = (trial.received - self._shares) @ self._contrasts
        if not smoother.screen.relevance(response).any():
            return self._shares[trial.arm]
        self._assignment, shifts = smoother.staged(response)
        return trial.own(self._chances(shifts))

    def _chances(self, shifts: Array) -> Array:
        chances = np.maximum(self._shares + shifts @ self._contrasts.T, LEAST_SHARE * self._shares)
        return chances / chances.sum(axis=1, keepdims=True)

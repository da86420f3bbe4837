"""From a trial to a tuned rule, and to an honest estimate of its value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rateaudit.numerics.newton import Array
from rateaudit.numerics.treatment.features import Basis, Expansion, Kernel
from rateaudit.numerics.treatment.objective import Objective, comparisons
from rateaudit.numerics.treatment.outcomes import Outcomes, Trial, contrasts
from rateaudit.numerics.treatment.regression import Regression, Ridge, Smoother, descend
from rateaudit.numerics.treatment.surrogate import Surrogate

WITHHELD = -1
USER_LANDMARKS = 400
_TUNING_FOLDS, _LAM_STEP = 3, 3.0


@dataclass(frozen=True)
class Recipe:
    """Every choice that is made before the data are seen."""

    surrogate: Surrogate
    kernel: Kernel | Literal["auto", "linear", "gaussian"]
    lam: float | None
    method: str
    weighting: str
    cost: float | None
    delta: float | None
    landmarks: int | None


@dataclass(frozen=True)
class Rule:
    """Scores, one for two arms and otherwise one for each arm, and the half-width of the band that withholds."""

    scores: Expansion
    delta: float | None
    lam: float

    def decide(self, table: Array) -> Any:
        """Return each patient's arm, or `WITHHELD`."""
        scores = self.scores(table)
        if scores.shape[1] > 1:
            return scores.argmax(axis=1)
        chosen = (scores[:, 0] > 0).astype(int)
        return chosen if self.delta is None else np.where(np.abs(scores[:, 0]) <= self.delta, WITHHELD, chosen)


def learn(trial: Trial, recipe: Recipe) -> tuple[Rule, Outcomes]:
    """Model the outcomes, turn them into weights, choose the kernel and λ, and solve equation 66."""
    smoother = Smoother(trial.table, None if callable(recipe.kernel) else recipe.landmarks)
    outcomes = Outcomes(trial, smoother)
    weights = _weights(trial, outcomes, recipe)
    pilot = _pilot(weights, outcomes, smoother, recipe)
    basis = pilot.ridge.basis
    features = np.ones((len(weights), basis.whitener.shape[1] + 1))
    np.matmul(pilot.ridge.columns, basis.whitener, out=features[:, :-1])
    mixing, directions = comparisons(trial.arms, recipe.method)
    weights = weights @ mixing
    lam = recipe.lam
    if lam is None:
        # The λ at which equation 66, to second order, smooths as much as the pilot regression does.
        stiffness = weights.mean(axis=0) @ np.square(directions).mean(axis=1) * recipe.surrogate.curvature / 2
        lam = pilot.lam * (stiffness or 1)
        if not recipe.surrogate.quadratic:
            lam = _cross_validated(lam, features, weights, directions, recipe.surrogate, trial.arm)
    coefficients = Objective(features, weights, directions, recipe.surrogate).solve(lam)
    if trial.arms > 2:
        coefficients = coefficients @ contrasts(trial.arms).T
    scores = Expansion(basis, basis.whitener @ coefficients[:-1], coefficients[-1])
    return Rule(scores, recipe.delta, float(lam)), outcomes


def held_out(trial: Trial, recipe: Recipe, count: int) -> tuple[Array, Any]:
    """Return what each arm is worth for each patient, and the decision of a rule that never saw them.

    All of `learn` is repeated in each fold, so no choice of covariates, kernel or λ can flatter the result.
    """
    worth, decisions = np.empty((len(trial.arm), trial.arms)), np.empty(len(trial.arm), dtype=int)
    for test in _folds(trial.arm, count):
        rule, outcomes = learn(trial[~test], recipe)
        worth[test], decisions[test] = outcomes.scores(trial[test]), rule.decide(trial.table[test])
    return worth, decisions


def _folds(arm: Any, count: int) -> Iterator[Any]:
    """Yield masks that share out each arm evenly, in an order that is shuffled but always the same."""
    shuffled = np.random.default_rng(0).permutation(len(arm))
    place = np.empty(len(arm), dtype=int)
    place[shuffled[np.argsort(arm[shuffled], kind="stable")]] = np.arange(len(arm))
    for fold in range(min(count, len(arm))):
        yield place % count == fold


def _weights(trial: Trial, outcomes: Outcomes, recipe: Recipe) -> Array:
    """Return a non-negative W_ia for each patient and arm."""
    if recipe.weighting == "raw":
        return trial.received * (trial.reward / outcomes.propensity)[:, None]
    if recipe.weighting == "modelled":
        # Withholding never wins beside an arm with a negative mean, so lifting such a patient changes no decision.
        floor = 1e-3 * np.abs(outcomes.means).sum(axis=1, keepdims=True)
        return outcomes.means + np.maximum(floor - outcomes.means.min(axis=1, keepdims=True), 0)
    scores = trial.scores(outcomes.means, outcomes.propensity)
    weights = scores - scores.min(axis=1, keepdims=True)
    if recipe.kernel not in ("auto", "gaussian") or recipe.surrogate.kinks:
        return weights
    # With little noise the target would jump where the best arm changes. Topping up light patients keeps it as
    # smooth as the effects for which the kernel was chosen.
    totals = weights.mean(axis=1, keepdims=True)
    return weights + np.maximum(np.quantile(totals, 0.75) - totals, 0)


def _pilot(weights: Array, outcomes: Outcomes, smoother: Smoother, recipe: Recipe) -> Regression:
    """Regress the contrasts of the weights on the covariates, in the space where the rule will be sought."""
    response = weights @ contrasts(weights.shape[1])
    shape = None
    if recipe.cost is not None:  # the target is the arms' ratio, which the main effect also moves
        means = np.maximum(outcomes.means, 0)
        shape = np.diff(means) / (means.sum(axis=1, keepdims=True) + 1e-300)
        response = shape if recipe.weighting == "modelled" else response
    elif recipe.surrogate.kinks:  # the target is a step function of the best arm
        shape = contrasts(weights.shape[1])[outcomes.means.argmax(axis=1)]
    if recipe.kernel == "linear":
        return smoother.linear.fit(response)
    if callable(recipe.kernel):
        basis = Basis.of(recipe.kernel, smoother.table, recipe.landmarks or USER_LANDMARKS, 1e-9)
        return Ridge(basis, smoother.table).fit(response)
    if recipe.kernel == "gaussian":
        return smoother.gaussian(response if shape is None else shape).ridge.fit(response)
    return (outcomes.effects if shape is None else smoother.best(shape)).ridge.fit(response)


def _cross_validated(
    lam: float, features: Array, weights: Array, directions: Array, surrogate: Surrogate, arm: Any
) -> float:
    """Move from `lam` while the held-out surrogate value improves."""
    splits = [
        [Objective(features[rows], weights[rows], directions, surrogate) for rows in (~test, test)]
        for test in _folds(arm, _TUNING_FOLDS)
    ]
    latest: Array | None = None

    def cost(step: int) -> float:
        nonlocal latest
        total = 0.0
        for training, testing in splits:
            latest = training.solve(lam * _LAM_STEP**step, latest, exactly=False)
            total -= testing.value(latest)
        return total

    return lam * _LAM_STEP ** descend(cost, range(-6, 7), 1e-4 * weights.sum() * surrogate.slope * surrogate.width)

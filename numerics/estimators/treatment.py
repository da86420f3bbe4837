"""Treatment rules learned from a trial."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import sympy as sp
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from rateaudit.core.errors import InputError
from rateaudit.core.printing import as_text
from rateaudit.core.surrogates import Setting, parse_cost, parse_surrogate
from rateaudit.core.symbols import parameters_of
from rateaudit.numerics.estimators.inputs import column, matrix, naming, one_of, positive_or_none, whole_number
from rateaudit.numerics.estimators.trial_inputs import read_arms, read_propensity
from rateaudit.numerics.estimators.trial_kernels import covariate_kernel, require_definite
from rateaudit.numerics.estimators.trial_summary import TrialSummary, rule_name, verdict
from rateaudit.numerics.newton import Array, NotConverged
from rateaudit.numerics.regularisation.components import moderate
from rateaudit.numerics.treatment.features import Additive, Gaussian, Scaling
from rateaudit.numerics.treatment.learning import WITHHELD, Recipe, held_out, learn
from rateaudit.numerics.treatment.outcomes import Outcomes, Trial
from rateaudit.numerics.treatment.regression import Smoother
from rateaudit.numerics.treatment.surrogate import Surrogate

MAX_COVARIATES, MAX_LANDMARKS = 1000, 5000


class Estimate(NamedTuple):
    """A mean over patients, and its standard error."""

    value: float
    se: float


@dataclass(frozen=True)
class Approved:
    """A surrogate that is fit for its setting, the threshold δ for withholding, and what the check found."""

    surrogate: Surrogate
    delta: float | None
    finding: str


class RuleEstimator(BaseEstimator, ABC):
    """Equation 66. A subclass supplies the check of the surrogate, which only the symbolic side can make."""

    def __init__(
        self,
        surrogate: Any = "least-squares",
        kernel: Any = "auto",
        lam: float | None = None,
        withhold: float | str | None = None,
        method: str = "pairwise",
        *,
        weighting: str = "auto",
        folds: int | None = None,
        landmarks: int | None = None,
        require_consistency: bool = True,
    ) -> None:
        self.surrogate = surrogate
        self.kernel = kernel
        self.lam = lam
        self.withhold = withhold
        self.method = method
        self.weighting = weighting
        self.folds = folds
        self.landmarks = landmarks
        self.require_consistency = require_consistency

    def fit(self, X: Any, arm: Any, reward: Any, propensity: Any = None) -> Self:
        """Learn a rule. Larger rewards are better.

        `propensity` is each patient's chance of the arm received, or the chances of all arms as columns or as a
        mapping from labels. None estimates it.
        """
        self.__dict__.pop("lam_", None)  # a failed fit must not pair the old rule with a new scaling
        table = self._table(X, fitting=True)
        if table.shape[1] > MAX_COVARIATES:
            raise InputError(f"X has {table.shape[1]} columns, and the limit is {MAX_COVARIATES}. Select fewer.")
        kernel, kernel_text = covariate_kernel(self.kernel)
        self._scaling = Scaling.of(table, tame=kernel in ("auto", "gaussian"))
        self.arms_, trial = self._trial(table, arm, reward, propensity)
        if callable(kernel):
            require_definite(kernel, trial.table)
        recipe = self._recipe(trial, kernel)
        usual = 5 if len(table) < 2000 else 3
        folds = usual if self.folds is None else whole_number(self.folds, "folds", 0, 100)
        folds = min(folds, len(table)) if folds > 1 and np.bincount(trial.arm).min() > 1 else 0
        try:
            self._rule, outcomes = learn(trial, recipe)
            self._notes = self._cautions(trial, outcomes)
            del outcomes  # it holds the kernel at every patient
            self._assess(trial, recipe, folds)
        except NotConverged as failure:
            raise InputError(f"The rule did not converge: {failure}. Try a larger lam or another surrogate.") from None
        self.lam_, self.delta_, self._cost = self._rule.lam, recipe.delta, recipe.cost
        self._facts |= {"kernel": kernel_text, "weighting": recipe.weighting, "folds": folds, "lam": self.lam_}
        self._describe_kernel()
        return self

    def decision_function(self, X: Any) -> Array:
        """Return f(x), which favours the second of two `arms_` where it is positive, or a column for each arm."""
        check_is_fitted(self, "lam_")
        scores = self._rule.scores(self._scaling(self._table(X, fitting=False)))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Any:
        """Return the label of the recommended arm for each row, or None to withhold."""
        check_is_fitted(self, "lam_")
        decisions = self._rule.decide(self._scaling(self._table(X, fitting=False)))
        return (self.arms_ if self.delta_ is None else np.array([*self.arms_.tolist(), None]))[decisions]

    def evaluate(self, X: Any, arm: Any, reward: Any, propensity: Any = None) -> Estimate:
        """Estimate the rule's value on new patients, with the same arms."""
        check_is_fitted(self, "lam_")
        labels, trial = self._trial(self._table(X, fitting=False), arm, reward, propensity)
        if labels.tolist() != self.arms_.tolist():
            raise InputError(f"arm has {labels.tolist()}, but the rule has {self.arms_.tolist()}. Give the same arms.")
        outcomes = Outcomes(trial, Smoother(trial.table))
        worth = _with_withholding(trial.scores(outcomes.means, outcomes.propensity), self._cost)
        return _mean(worth[np.arange(len(worth)), self._rule.decide(trial.table)])

    def summary(self) -> TrialSummary:
        """Return the settings, the held-out values, and whether the rule beats the best single arm."""
        check_is_fitted(self, "lam_")
        best = max(self._constant_rules, key=lambda rule: rule["value"])
        values = {"value": self.value_, "value_se": self.value_se_, "gain": self.gain_, "gain_se": self.gain_se_}
        words = {"verdict": verdict(self.gain_, self.gain_se_, best), "notes": self._notes}
        return TrialSummary("Treatment rule", self._facts | values | {"constant_rules": self._constant_rules} | words)

    def plot(self, ax: Any = None) -> Any:
        """Draw the held-out values with two standard errors on each side, and return the axes."""
        check_is_fitted(self, "lam_")
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        values, errors = np.array([(self.value_, self.value_se_), *self.constant_values_.values()]).T
        names = ["the learned rule", *map(rule_name, self._constant_rules)]
        ax.errorbar(values, -np.arange(len(names)), xerr=2 * errors, fmt="o", capsize=3)
        ax.set_yticks(-np.arange(len(names)), names, parse_math=False)
        ax.set_xlabel("held-out mean reward")
        return ax

    @abstractmethod
    def _approve(self, phi: sp.Expr, setting: Setting, cost: sp.Expr | None, arms: int) -> Approved:
        """Return the surrogate, ready for use, or raise an error that says why it is not."""

    def _table(self, X: Any, *, fitting: bool) -> Array:
        with naming("X"):
            one_covariate = np.ndim(X) == 1 and (fitting or self.n_features_in_ == 1)
        return matrix(self, np.asarray(X)[:, None] if one_covariate else X, "X", fitting=fitting)

    def _trial(self, table: Array, arm: Any, reward: Any, propensity: Any) -> tuple[Any, Trial]:
        labels, indices = read_arms(arm, len(table))
        chances = read_propensity(propensity, labels, indices)
        rewards = moderate(column(reward, "reward", len(table)), "reward")
        return labels, Trial(self._scaling(table), indices, rewards, chances, len(labels))

    def _recipe(self, trial: Trial, kernel: Any) -> Recipe:
        method = one_of(self.method, "method", ("pairwise", "constrained"))
        lam = positive_or_none(self.lam, "lam")
        landmarks = None if self.landmarks is None else whole_number(self.landmarks, "landmarks", 1, MAX_LANDMARKS)
        phi, cost = parse_surrogate(self.surrogate), None if self.withhold is None else parse_cost(self.withhold)
        if unknown := parameters_of(phi, *([] if cost is None else [cost])):
            raise InputError(f"The parameter {unknown[0]} of surrogate or withhold needs a value. Give a number.")
        if cost is not None and trial.arms > 2:
            raise InputError(
                f"withhold is defined for two arms, and there are {trial.arms}. Drop it, or keep two arms."
            )
        weighting = self._weighting(trial)
        several: Setting = "pairwise" if method == "pairwise" else "constrained"
        setting: Setting = several if trial.arms > 2 else "binary" if cost is None else "withholding"
        approved = self._approve(phi, setting, cost, trial.arms)
        price = None if cost is None else float(cost)
        self._facts: dict[str, Any] = {
            "n": len(trial.arm),
            "arms": self.arms_.tolist(),
            "setting": setting,
            "surrogate": as_text(phi),
            "consistency": approved.finding,
            "withhold": price,
            "delta": approved.delta,
            "propensity": "estimated" if trial.propensity is None else "given",
        }
        return Recipe(approved.surrogate, kernel, lam, method, weighting, price, approved.delta, landmarks)

    def _weighting(self, trial: Trial) -> str:
        weighting = one_of(self.weighting, "weighting", ("auto", "augmented", "raw", "modelled"))
        if weighting == "raw" and trial.reward.min() < 0:
            raise InputError(
                f'reward is negative in row {trial.reward.argmin()}, so with weighting="raw" the objective is not'
                " concave. Use the default weighting."
            )
        if self.withhold is None:
            return "augmented" if weighting == "auto" else weighting
        if weighting == "augmented":
            raise InputError('weighting="augmented" shifts the rewards, which changes whom to withhold from. Drop it.')
        means = trial.reward @ trial.received / trial.received.sum(axis=0)
        if means.min() < 0 or not means.any():
            raise InputError(
                f"withhold needs positive mean rewards, and arm {self.arms_[means.argmin()]} has {means.min():.4g}."
                " Whom to withhold from depends on the rewards' origin, so negative rewards are not shifted for you."
                " Measure them from a zero that means no benefit."
            )
        return "modelled" if weighting == "auto" else weighting

    def _cautions(self, trial: Trial, outcomes: Outcomes) -> list[str]:
        notes = []
        if self.withhold is not None and (negative := np.count_nonzero(trial.reward < 0)):
            notes.append(f"{negative} rewards are negative. They are used as they are, with no shift.")
        if rare := np.count_nonzero(outcomes.propensity < 0.02):
            notes.append(f"{rare} patients had under a 2% chance of their arm, so the values lean on few patients.")
        return notes

    def _assess(self, trial: Trial, recipe: Recipe, folds: int) -> None:
        """Set the held-out values. The gain is a paired difference, so its error is smaller than the values'."""
        rows = len(trial.arm)
        unknown = np.full((rows, trial.arms), np.nan), np.zeros(rows, dtype=int)
        worth, decisions = held_out(trial, recipe, folds) if folds else unknown
        worth = _with_withholding(worth, recipe.cost)
        earned = worth[np.arange(rows), decisions]
        self.value_, self.value_se_ = _mean(earned)
        self.gain_, self.gain_se_ = _mean(earned - worth[:, worth.mean(axis=0).argmax()])
        choices = dict(enumerate(self.arms_.tolist())) | ({} if recipe.cost is None else {WITHHELD: None})
        self.constant_values_ = {label: _mean(worth[:, index]) for index, label in choices.items()}
        chosen = self._rule.decide(trial.table)
        self._constant_rules = [
            {"arm": label, **self.constant_values_[label]._asdict(), "recommended": float(np.mean(chosen == index))}
            for index, label in choices.items()
        ]

    def _describe_kernel(self) -> None:
        """Name the kernel that was chosen, and put its length scales or the linear rule into the covariates' units."""
        scores, scaling = self._rule.scores, self._scaling
        chosen = scores.basis.kernel
        for stale in ("length_scales_", "coef_", "intercept_"):
            self.__dict__.pop(stale, None)
        used = np.isfinite(scaling.spread)
        if chosen is None:
            self._facts["kernel"], used = "linear", used & scores.weights.any(axis=1)
            if not scaling.tamed:
                self.coef_ = scores.weights.T / scaling.spread
                self.intercept_ = scores.offset - self.coef_ @ scaling.centre
        elif isinstance(chosen, Gaussian):
            self._facts["kernel"], used = "gaussian", used & (chosen.rates > 0)
            with np.errstate(divide="ignore"):
                self.length_scales_ = scaling.spread / np.sqrt(2 * chosen.rates)
        elif isinstance(chosen, Additive):
            self._facts["kernel"], used = "additive", np.isin(np.arange(len(used)), chosen.covariates)
        self._facts["kernel_covariates"] = getattr(self, "feature_names_in_", np.arange(len(used)))[used].tolist()


def _with_withholding(worth: Array, cost: float | None) -> Array:
    """Add what withholding is worth as the last column, which is where `WITHHELD` points."""
    return worth if cost is None else np.column_stack([worth, (1 - cost) * worth.sum(axis=1)])


def _mean(values: Array) -> Estimate:
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))

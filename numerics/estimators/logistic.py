"""Nonparametric logistic regression (Cox and O'Sullivan, example 3)."""

from typing import Any, Self

from scipy.special import expit
from sklearn.base import ClassifierMixin

from rateaudit.numerics.estimators.inputs import row_weights, two_classes
from rateaudit.numerics.estimators.spline import SplineEstimator
from rateaudit.numerics.likelihood.samples import Atoms, Labels
from rateaudit.numerics.newton import Array


class SplineLogistic(ClassifierMixin, SplineEstimator):
    """The logit θ that minimises mean[log(1 + exp θ(x_i)) − y_i θ(x_i)] + λ∫(θ^(order))².

    `domain=None` is the range of x; beyond it θ goes on as a polynomial of degree order − 1. `lam=None` chooses λ by
    `selection`: "marginal" likelihood or "cv".

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(0, 6, 2000)
    >>> SplineLogistic().fit(x, rng.random(2000) < expit(2 * np.sin(x))).predict([1.5, 4.5])
    array([ True, False])
    """

    _plotted = "probability"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, x: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to values x and two labels y. θ is the logit of the larger label, `classes_[1]`."""
        x = self._first_column(x)
        self.classes_, second = two_classes(y, "y", len(x))
        weights = row_weights(sample_weight, len(x))

        def parts(weights: Array | None) -> tuple[Atoms, Atoms]:
            return Atoms.of(x, weights, ~second), Atoms.of(x, weights, second)

        classes = parts(weights)
        ends = [end for atoms in classes for end in (*atoms.points[:1], *atoms.points[-1:])]
        self._set_domain(min(ends), max(ends), lambda: (min(ends), max(ends)))
        self._fit_curve(
            Labels(*classes, self.domain_), lambda training: Labels(*parts(training), self.domain_), weights, len(x)
        )
        return self

    def decision_function(self, x: Any) -> Array:
        """Return the logit of `classes_[1]`."""
        return self._curve(self._query(x))

    def predict_proba(self, x: Any) -> Array:
        """Return the probabilities of the two classes, in columns."""
        return expit(self.decision_function(x)[:, None] * [-1, 1])

    def predict(self, x: Any) -> Any:
        """Return the more probable label."""
        second = self.decision_function(x) > 0
        return self.classes_[second.astype(int)]

    def _natural_scale(self, curve: Array) -> Array:
        return expit(curve)

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"classes": tuple(self.classes_.tolist()), "mean_log_loss": self.loss_}

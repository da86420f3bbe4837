"""Log-density estimation (Cox and O'Sullivan, example 1)."""

from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import column, row_weights, whole_number
from rateaudit.numerics.estimators.presentation import Band
from rateaudit.numerics.estimators.spline import SplineEstimator
from rateaudit.numerics.likelihood.cumulative import Cumulative
from rateaudit.numerics.likelihood.samples import Atoms, Events
from rateaudit.numerics.newton import Array


class LogDensity(DensityMixin, SplineEstimator):
    """The density exp θ that minimises ∫exp θ − mean θ(x_i) + λ∫(θ^(order))², on `domain` mapped to [0, 1].

    `domain=None` reaches a little beyond the data, further on a side with a thin tail; the density is 0 outside.
    `lam=None` chooses λ by `selection`: "marginal" likelihood or "cv".

    >>> x = np.random.default_rng(0).normal(size=2000)
    >>> LogDensity().fit(x).cdf([-1, 0, 1]).round(1)
    array([0.2, 0.5, 0.8])
    """

    _plotted = "density"

    def fit(self, x: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to the values x. `y` is ignored, as in scikit-learn's other density estimators."""
        x = self._first_column(x)
        weights = row_weights(sample_weight, len(x))
        atoms = Atoms.of(x, weights)
        self._set_domain(atoms.points[0], atoms.points[-1], lambda: _padded(atoms.points))
        sample = Events.of_density(atoms, self.domain_)
        self._fit_curve(sample, lambda kept: Events.of_density(Atoms.of(x, kept), self.domain_), weights, len(x))
        self._shift = -np.log(self._mesh.width)
        return self

    def score_samples(self, x: Any) -> Array:
        """Return the log density."""
        x = self._query(x)
        return np.where(self._inside(x), self._curve(x), -np.inf)

    def score(self, x: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the total log-likelihood."""
        scores = self.score_samples(x)
        weights = row_weights(sample_weight, len(scores))
        return float(scores.sum() if weights is None else weights[weights > 0] @ scores[weights > 0])

    def pdf(self, x: Any) -> Array:
        """Return the density."""
        return np.exp(self.score_samples(x))

    def cdf(self, x: Any) -> Array:
        """Return the probability of a value at most x."""
        integral = self._integral()
        return integral(column(x, "x")) / integral.table[-1]

    def quantile(self, probability: Any) -> Array:
        """Invert `cdf`."""
        levels, integral = column(probability, "probability"), self._integral()
        if levels.min() < 0 or levels.max() > 1:
            raise InputError("probability: give values from 0 to 1.")
        return np.where(levels == 1, self.domain_[1], integral.inverse(levels * integral.table[-1]))

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """Draw values from the fitted density, in an array of shape (n_samples,)."""
        is_generator = isinstance(random_state, np.random.Generator)
        source = random_state if is_generator else check_random_state(random_state)
        return self.quantile(source.random(whole_number(n_samples, "n_samples", 1, 10**8)))

    def confidence_band(self, x: Any, level: float = 0.95) -> Band:
        inside = self._inside(self._query(x))
        return Band(*(np.where(inside, end, -np.inf) for end in super().confidence_band(x, level)))

    def _inside(self, x: Array) -> Any:
        return (self.domain_[0] <= x) & (x <= self.domain_[1])

    def _integral(self) -> Cumulative:
        check_is_fitted(self)
        return Cumulative(self._curve, self._mesh.subdivided(8))

    def _variance(self, x: Array) -> Array:
        return (super()._variance(x) - 1 / self.n_).clip(0)  # the total mass is known

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"quartiles": tuple(self.quantile([0.25, 0.5, 0.75]).tolist())}


def _padded(points: Array) -> tuple[float, float]:
    """Reach beyond each end by the span of its last few points, and by up to four such spans in a thin tail."""
    few, quarter = min(4, len(points) - 1), len(points) // 4
    spans = np.array([points[few] - points[0], points[-1] - points[-1 - few]])
    typical = few * (points[-1 - quarter] - points[quarter]) / (len(points) - 1 - 2 * quarter)
    reach = np.minimum(spans * (spans / (2 * typical)).clip(1, 4), (points[-1] - points[0]) / 2)
    return points[0] - reach[0], points[-1] + reach[1]

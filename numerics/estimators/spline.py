"""What the three estimators of a curve on an interval share."""

from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import column, whole_number
from rateaudit.numerics.estimators.penalised import PenalisedLikelihood
from rateaudit.numerics.estimators.presentation import Band, normal_band, plot_curve
from rateaudit.numerics.likelihood.adaptive import SplinePath, likelihood_on, mesh_of
from rateaudit.numerics.likelihood.banded import BandFactor
from rateaudit.numerics.likelihood.hermite import MAX_ORDER
from rateaudit.numerics.likelihood.objective import Fit
from rateaudit.numerics.likelihood.samples import Sample, effective_size
from rateaudit.numerics.likelihood.selection import HeldOutLoss, for_each_fold
from rateaudit.numerics.newton import Array


class SplineEstimator(PenalisedLikelihood):
    """A curve θ on `domain`, penalised by ∫(θ^(order))² after the domain is mapped to [0, 1]."""

    _variable: ClassVar[str] = "x"
    _plotted: ClassVar[str]

    def __init__(
        self,
        order: int = 2,
        lam: float | None = None,
        domain: tuple[float, float] | None = None,
        selection: str = "marginal",
    ) -> None:
        self.order = order
        self.lam = lam
        self.domain = domain
        self.selection = selection

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def _first_column(self, values: Any) -> Array:
        """Start a fit with its first input."""
        self._forget()
        x = column(values, self._variable)
        self.n_features_in_ = 1
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(name := next(iter(getattr(values, "columns", [getattr(values, "name", None)]))), str):
            self.feature_names_in_ = np.array([name], dtype=object)
        return x

    def _set_domain(self, least: float, greatest: float, default: Callable[[], tuple[float, float]]) -> None:
        """Set `domain_`, given the range of the data."""
        if least == greatest:
            raise InputError(
                f"{self._variable} has a single distinct value, {least:g}, so no curve can be fitted. Give more data."
            )
        try:
            start, end = map(float, default() if self.domain is None else self.domain)
        except (TypeError, ValueError):
            start = end = np.nan
        if not 0 < end - start < np.inf:
            raise InputError(f"domain={self.domain!r}: give two finite numbers, the smaller first, such as (0, 10).")
        self.domain_ = (start, end)
        self._require_inside(least, greatest)

    def _require_inside(self, least: float, greatest: float) -> None:
        start, end = self.domain_
        if least < start or greatest > end:
            raise InputError(
                f"{self._variable} = {float(least if least < start else greatest)!r} is outside the domain"
                f" [{start!r}, {end!r}]. Widen `domain`, or leave that value out."
            )

    def _fit_curve(
        self, sample: Sample, reweighted: Callable[[Array], Sample], weights: Array | None, rows: int
    ) -> None:
        order, size = whole_number(self.order, "order", 1, MAX_ORDER), effective_size(weights, rows)

        def split(training: Array) -> tuple[SplinePath, Sample]:
            held_out = (1 if weights is None else weights) - training
            return SplinePath(reweighted(training), order, size), reweighted(held_out)

        def make_folds() -> HeldOutLoss:
            folds = for_each_fold(split, np.ones(rows) if weights is None else weights)
            scale = size / sample.mass
            return lambda lam, tolerance: scale * sum(_loss(path.fit(lam, tolerance), rest) for path, rest in folds)

        fit = self._minimise(SplinePath(sample, order, size), make_folds)
        self._mesh, self._point, self._factor = mesh_of(fit), fit.point, cast(BandFactor, fit.factor)
        self._shift = 0.0

    def _query(self, values: Any) -> Array:
        """Check the points at which an answer is wanted."""
        check_is_fitted(self)
        x = column(values, self._variable)
        if self.domain is not None:
            self._require_inside(x.min(), x.max())
        return x

    def _curve(self, x: Array) -> Array:
        return self._mesh.values(self._point, x) + self._shift

    def standard_error(self, x: Any) -> Array:
        """Return the posterior standard deviation of the log density, log hazard or logit."""
        return np.sqrt(self._variance(self._query(x)))

    def _variance(self, x: Array) -> Array:
        return self._factor.variance(x) / self.n_

    def confidence_band(self, x: Any, level: float = 0.95) -> Band:
        """Return pointwise intervals for the log density, log hazard or logit. They cover on average over x."""
        x = self._query(x)
        return normal_band(self._curve(x), np.sqrt(self._variance(x)), level)

    def _natural_scale(self, curve: Array) -> Array:
        return np.exp(np.minimum(curve, 700))

    def plot(self, ax: Any = None, level: float = 0.95) -> Any:
        """Draw the density, hazard or probability with its band, and return the axes."""
        check_is_fitted(self)
        knots = self._mesh.knots
        x = np.interp(np.linspace(0, len(knots) - 1, 800), np.arange(len(knots)), knots)
        curve = self._natural_scale(self._curve(x))
        band = Band(*(self._natural_scale(end).clip(max=4 * curve.max()) for end in self.confidence_band(x, level)))
        label = getattr(self, "feature_names_in_", [self._variable])[0]
        return plot_curve(x, curve, band, x_label=label, y_label=self._plotted, ax=ax)

    def _facts(self) -> dict[str, Any]:
        return {"order": int(self.order), "domain": self.domain_}


def _loss(fit: Fit, sample: Sample) -> float:
    return sample.mass * likelihood_on(sample, mesh_of(fit)).loss(fit.point)

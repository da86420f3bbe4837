"""Generalised linear regression on curves (Valencia, chapter I)."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import column, matrix, naming, one_column, one_of, row_weights, two_classes
from rateaudit.numerics.estimators.penalised import PenalisedLikelihood
from rateaudit.numerics.estimators.presentation import Band, normal_band, plot_curve
from rateaudit.numerics.likelihood.families import FAMILIES
from rateaudit.numerics.likelihood.folds import held_out_loss
from rateaudit.numerics.likelihood.kernels import read_penalty
from rateaudit.numerics.likelihood.posterior import Posterior
from rateaudit.numerics.likelihood.ridge import RidgePath
from rateaudit.numerics.likelihood.samples import effective_size
from rateaudit.numerics.likelihood.slopes import coordinates
from rateaudit.numerics.newton import Array

MAX_POINTS = 10_000


class FunctionalGLM(RegressorMixin, PenalisedLikelihood):
    """The intercept c and slope β that minimise mean[ω(η_i) − y_i η_i] + λJ(β), where η_i = c + ∫x_i β.

    `family` is "binomial", "poisson" or "gaussian". `kernel` is "sobolevM" for J = ∫(β^(M))², or a kernel on [0, 1]
    whose squared norm is J. `grid` is mapped to [0, 1] and integrated by the trapezoid rule; None means the midpoints
    of equal cells. `lam=None` chooses λ by `selection`: "marginal" likelihood or "cv".

    >>> curves = np.random.default_rng(0).normal(size=(500, 4))
    >>> FunctionalGLM("gaussian", lam=1e-9).fit(curves, 5 + curves @ [1, 2, 3, 4] / 4).coef_.round(3)
    array([1., 2., 3., 4.])
    """

    classes_: Any

    def __init__(
        self,
        family: str = "binomial",
        kernel: Any = "sobolev2",
        lam: float | None = None,
        grid: Any = None,
        selection: str = "marginal",
    ) -> None:
        self.family = family
        self.kernel = kernel
        self.lam = lam
        self.grid = grid
        self.selection = selection

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family == "poisson"
        tags.classifier_tags = ClassifierTags(multi_class=False) if self.family == "binomial" else None
        tags.regressor_tags.poor_score = self.family != "gaussian"  # the checks' responses are not counts
        return tags

    def fit(self, curves: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a row of `curves` for each y. A binomial y is one of two labels, or a proportion."""
        self._forget()
        self._family = family = FAMILIES[one_of(self.family, "family", tuple(FAMILIES))]
        curves = matrix(self, curves, "curves", fitting=True)
        rows = len(curves)
        y, weights = self._response(y, rows, fitting=True), row_weights(sample_weight, rows)
        each = np.ones(rows) if weights is None else weights
        shares, size = each / each.sum(), effective_size(weights, rows)
        self.grid_, unit_grid, self._quadrature = _read_grid(self.grid, curves.shape[1])
        frame = coordinates(curves, self._quadrature, shares, read_penalty(self.kernel, unit_grid))
        origin, unit = 0.0, 1.0
        if family.unknown_scale:  # both terms are quadratic, so this changes neither λ nor the fit
            origin = float(shares @ y)
            unit = float(np.abs(y - origin)[shares > 0].max()) or 1.0
            y = (y - origin) / unit

        path = RidgePath(frame.design, frame.variances, family, y, each, size)
        fit = self._minimise(path, lambda: held_out_loss(path))
        self.roughness_, self.loss_ = self.roughness_ * unit**2, self.loss_ * unit**2
        self.dispersion_ = 1.0
        if family.unknown_scale:
            self.dispersion_ = 2 * size * self.loss_ / (size - self.edf_) if size > self.edf_ + 1e-9 else np.nan
        self.coef_ = unit * frame.basis @ fit.point[1:]
        self._centre, self._level = frame.centre, origin + unit * fit.point[0]
        self.intercept_ = float(self._level - (frame.centre * self._quadrature) @ self.coef_)
        self._basis, self._unseen, self._unit = frame.basis, frame.unseen, unit
        low, high = path.span() if self.lam is None else (fit.lam, fit.lam)
        self._posterior = Posterior.about(fit, size, (low, max(high, fit.lam)))
        return self

    @property
    def coef_se_(self) -> Array:
        """The standard error of the slope on the grid. It includes the uncertainty of a λ that the data chose."""
        check_is_fitted(self)
        squares = self._posterior.mean_square(self._basis, self._unseen, self.dispersion_ / self._unit**2)
        return self._unit * np.sqrt(squares)

    def _response(self, y: Any, rows: int, *, fitting: bool) -> Array:
        if y is not None and np.asarray(y).shape[1:] == (1,):
            with naming("y"):
                y = column_or_1d(y, warn=not hasattr(y, "columns"))
        y = one_column(y, "y", rows)
        if self.family == "binomial":
            if not fitting and self.classes_.tolist() != [0, 1]:
                if not np.isin(y, self.classes_).all():
                    raise InputError(f"y has labels that the fit did not see. Use {self.classes_.tolist()}.")
                return (y == self.classes_[1]).astype(float)
            self.classes_ = np.array([0, 1])
            if fitting and (y.dtype.kind not in "biuf" or y.min() < 0 or y.max() > 1):
                self.classes_, y = two_classes(y, "y", rows)
        y = column(y, "y")
        if self.family == "poisson" and y.min() < 0:
            raise InputError(f"y is negative in row {y.argmin()}. A Poisson response is a count or a rate.")
        return y

    def linear_predictor(self, curves: Any) -> Array:
        """Return c + ∫xβ for each curve."""
        check_is_fitted(self)
        curves = matrix(self, curves, "curves", fitting=False)
        return self._level + (curves - self._centre) @ (self._quadrature * self.coef_)

    def predict(self, curves: Any) -> Array:
        """Return the mean response. For a binomial model it is the probability of `classes_[1]`."""
        eta = self.linear_predictor(curves)
        return self._family.mean(eta)

    @available_if(lambda self: self.family == "binomial")  # type: ignore[untyped-decorator]
    def predict_proba(self, curves: Any) -> Array:
        """Return the probabilities of the two classes, in columns."""
        eta = self.linear_predictor(curves)
        return self._family.mean(eta[:, None] * [-1, 1])

    @available_if(lambda self: self.family == "binomial")  # type: ignore[untyped-decorator]
    def decision_function(self, curves: Any) -> Array:
        """Return the logit of `classes_[1]`."""
        return self.linear_predictor(curves)

    def score(self, curves: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the deviance that is explained. For a Gaussian model it is R²."""
        eta = self.linear_predictor(curves)
        y, weights = self._response(y, len(eta), fitting=False), row_weights(sample_weight, len(eta))
        means = self._family.mean(eta), np.full(len(y), np.average(y, weights=weights))
        left, whole = (np.average(self._family.deviance(y, mean), weights=weights) for mean in means)
        return float(1 - left / whole) if whole > 0 else float("nan")

    def confidence_band(self, level: float = 0.95) -> Band:
        """Return pointwise intervals for the slope on the grid. They cover on average over the grid."""
        check_is_fitted(self)
        return normal_band(self.coef_, self.coef_se_, level)

    def plot(self, ax: Any = None, level: float = 0.95) -> Any:
        """Draw the slope with its band, and return the axes."""
        band = self.confidence_band(level)
        return plot_curve(self.grid_, self.coef_, band, x_label="t", y_label="slope", ax=ax)

    def _facts(self) -> dict[str, Any]:
        kernel = self.kernel if isinstance(self.kernel, str) else "the user's"
        facts = {"family": self.family, "kernel": kernel, "points": len(self.coef_), "intercept": self.intercept_}
        return facts | ({"dispersion": float(self.dispersion_)} if self._family.unknown_scale else {})


def _read_grid(grid: Any, points: int) -> tuple[Array, Array, Array]:
    """Return the grid, its image in [0, 1], and the weights that integrate over [0, 1]."""
    if points > MAX_POINTS:
        raise InputError(f"curves: they have {points} points, and the limit is {MAX_POINTS}. Average neighbours.")
    if grid is None:
        middles = (np.arange(points) + 0.5) / points
        return middles, middles, np.full(points, 1 / points)
    given = column(grid, "grid")
    if len(given) != points:
        raise InputError(f"grid has {len(given)} points and the curves have {points}. Give one for each column.")
    if points < 2 or not ((steps := np.diff(given)).min() > 0 or steps.max() < 0):
        raise InputError("grid: give at least two points, in strictly rising or falling order.")
    unit = (given - given[0]) / (given[-1] - given[0])
    return given.copy(), unit, np.convolve(np.diff(unit), [0.5, 0.5])

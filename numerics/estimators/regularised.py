"""What `Tikhonov` and `Deconvolution` share: the choice of λ, bands, the summary and the plots."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from rateaudit.numerics.estimators.inputs import positive_or_none
from rateaudit.numerics.estimators.presentation import Band, normal_band, plot_curve
from rateaudit.numerics.newton import Array
from rateaudit.numerics.regularisation.components import Choice, Components, Solution
from rateaudit.numerics.regularisation.selection import choose

if TYPE_CHECKING:
    from rateaudit.numerics.estimators.summary import Summary


class Picard(NamedTuple):
    """Sizes of the penalised components, in the order in which λ lets them in."""

    operator: Array
    data: Array
    unregularised: Array
    regularised: Array


class Regularised(BaseEstimator):
    """A linear inverse problem with a quadratic penalty."""

    lam: float | str | None
    criterion: str | None
    noise: float | None
    _axis: str

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "lam_")

    def confidence_band(self, level: float = 0.95) -> Band:
        """Return pointwise intervals from the posterior for which the penalty is the prior."""
        check_is_fitted(self)
        return normal_band(self._solution.estimate, self.standard_error_, level)

    def picard(self) -> Picard:
        """Return |b_i|, |y_i|, |y_i / b_i| and the estimate's |θ_i|. Where |y_i| levels off, only noise is left."""
        check_is_fitted(self)
        parts = self._solution.components
        operator = np.exp(np.maximum((np.log(parts.count) - parts.log_amplification) / 2, -600))
        data = np.sqrt(parts.power / parts.count)
        return Picard(operator, data, data / operator, parts.kept(self.log_lam_) * data / operator)

    def plot(self, ax: Any = None, level: float = 0.95) -> Any:
        """Draw the estimate and its band, and return the axes."""
        band = self.confidence_band(level)
        return plot_curve(self.grid_, self._solution.estimate, band, x_label=self._axis, y_label="estimate", ax=ax)

    def plot_picard(self, ax: Any = None) -> Any:
        """Draw the Picard plot, and return the axes."""
        picard = self.picard()
        count = len(picard.data)
        shown = np.unique(np.geomspace(1, count, 3000).astype(int)) - 1 if count > 500 else np.arange(count)
        ax = plot_curve(
            (shown + 1).astype(float), picard.operator[shown], None, x_label="component", y_label="size", ax=ax
        )
        ax.lines[-1].set_label("operator")
        for name in picard._fields[1:]:
            ax.plot(shown + 1, getattr(picard, name)[shown], ".", markersize=3, label=name)
        ax.axhline(self.noise_, color="grey", linestyle="--", label="noise")
        ax.set(xscale="log" if count > 50 else "linear")
        if (largest := picard.regularised.max(initial=0)) > 0 and self.noise_ > 0:
            ax.set(yscale="log", ylim=(min(self.noise_, picard.operator[0], largest) / 1e5, None))
            ax.set_ylim(top=1e3 * max(largest, picard.operator[0], picard.data.max()))
        ax.legend()
        return ax

    def _chooser(self) -> Callable[[Components], Choice]:
        if isinstance(self.lam, str):
            from rateaudit.core.formula import parse_log

            log_lam = float(parse_log(self.lam, "lam"))
        elif self.lam is None:
            log_lam = None
        else:
            log_lam = -np.inf if np.array_equal(self.lam, 0) else np.log(positive_or_none(self.lam, "lam") or 1)
        return partial(choose, log_lam=log_lam, criterion=self.criterion, noise=positive_or_none(self.noise, "noise"))

    def _keep(self, solution: Solution, grid: Array) -> None:
        self._solution, self.grid_ = solution, grid
        self.log_lam_, self.noise_ = float(solution.choice.log_lam), float(solution.choice.noise)
        with np.errstate(over="ignore"):
            self.lam_ = float(np.exp(self.log_lam_) if self.lam is None or isinstance(self.lam, str) else self.lam)
        self.edf_ = solution.components.edf(self.log_lam_)
        self.fitted_, self.standard_error_ = solution.fitted, solution.spread

    def _summary(self, title: str, facts: dict[str, Any]) -> "Summary":
        from rateaudit.numerics.estimators.summary import Summary

        tuning = {"lam": self.lam_, "log_lam": self.log_lam_, "selection": self._solution.choice.origin}
        return Summary(title, {"n": len(self.fitted_), **facts, **tuning, "edf": self.edf_, "noise": self.noise_})

"""What the four likelihood estimators share: the choice of λ, and the facts of a fit."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import one_of, positive_or_none
from rateaudit.numerics.likelihood.objective import Fit, Path
from rateaudit.numerics.likelihood.selection import HeldOutLoss, by_cross_validation, by_marginal_likelihood
from rateaudit.numerics.newton import NotConverged

if TYPE_CHECKING:
    from rateaudit.numerics.estimators.summary import Summary

SELECTIONS = {"marginal": "marginal likelihood", "cv": "cross-validation"}
LAM_RANGE = (1e-150, 1e150)


class PenalisedLikelihood(BaseEstimator, ABC):
    """Minimises the mean loss plus λJ. After `fit`, `lam_` is the λ used and `edf_` the degrees of freedom."""

    lam: float | None
    selection: str

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "lam_")

    def _forget(self) -> None:
        """Drop an earlier fit, so that a failed `fit` leaves nothing behind to be mistaken for its result."""
        self.__dict__.pop("lam_", None)

    def _minimise(self, path: Path, make_folds: Callable[[], HeldOutLoss]) -> Fit:
        lam, selection = positive_or_none(self.lam, "lam"), one_of(self.selection, "selection", tuple(SELECTIONS))
        if lam is not None and not LAM_RANGE[0] <= lam <= LAM_RANGE[1]:
            raise InputError(f"lam={lam!r}: give a value from {LAM_RANGE[0]:g} to {LAM_RANGE[1]:g}.")
        try:
            if lam is None and selection == "cv":
                lam = by_cross_validation(path, make_folds())
            elif lam is None:
                lam = by_marginal_likelihood(path)
            fit = path.fit(lam)
        except NotConverged as error:
            advice = "Give lam, or a lower order." if self.lam is None else "Give a larger lam, or a lower order."
            raise InputError(f"the fit did not converge: {error}. {advice}") from None
        if self.lam is None and lam <= path.span()[0] * (1 + 1e-9):
            warnings.warn(
                f"λ stopped at {lam:.3g}, the least that these data can resolve; the criterion has no optimum above"
                " it. The data may be rounded, repeated or free of noise. Give lam to choose another value.",
                stacklevel=3,
            )
        self.n_, self.lam_, self.edf_ = path.size, float(lam), fit.factor.edf()
        self.roughness_ = fit.likelihood.design.roughness(fit.point)
        self.loss_ = fit.likelihood.loss(fit.point)
        return fit

    @abstractmethod
    def _facts(self) -> dict[str, Any]:
        """Return what the summary says of this model alone."""

    def summary(self) -> "Summary":
        """Return the sample size, λ, effective degrees of freedom and the model's own facts."""
        from rateaudit.numerics.estimators.summary import Summary

        check_is_fitted(self)
        shared = {
            "n": int(self.n_) if self.n_.is_integer() else self.n_,
            "lam": self.lam_,
            "selection": SELECTIONS[self.selection] if self.lam is None else "the user",
            "edf": self.edf_,
        }
        return Summary(type(self).__name__, shared | self._facts())

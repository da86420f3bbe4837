"""The posterior of a slope: normal at each λ, and a mixture over λ if the data chose it.

Curves often say so little about the slope that the best λ leaves only the null space. The normal band then collapses,
although the data allow much else.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from rateaudit.numerics.likelihood.families import Family
from rateaudit.numerics.likelihood.objective import Fit, marginal_criterion
from rateaudit.numerics.likelihood.ridge import RidgeDesign, RidgeFactor
from rateaudit.numerics.newton import Array

_NEGLIGIBLE = 7.0  # in log density
_MAX_STEPS = 60  # of 1 in log λ, each way


@dataclass(frozen=True)
class Posterior:
    """The quadratic model of the objective about its minimiser `point`, where it is `value`. It holds no rows."""

    design: RidgeDesign
    family: Family
    gram: Array
    point: Array
    value: float
    lam: float
    size: float
    span: tuple[float, float]
    """The values that λ may take."""

    @staticmethod
    def about(fit: Fit, size: float, span: tuple[float, float]) -> "Posterior":
        """Return the posterior about a fit on a dense design."""
        design = RidgeDesign(np.empty((len(fit.point), 0)), fit.likelihood.design.free)
        gram = cast(RidgeFactor, fit.factor).gram
        return Posterior(design, fit.likelihood.family, gram, fit.point, fit.value, fit.lam, size, span)

    def mean_square(self, basis: Array, unseen: Array, dispersion: float) -> Array:
        """Return the mean square distance from the fitted slope, given the `basis` and `unseen` of its coordinates."""
        scores, squares = [], []
        for score, factor, shift in self._walk():
            variance = np.vecdot(basis @ factor.inverse[1:, 1:], basis) + unseen / (2 * factor.lam)
            scores.append(score)
            squares.append(variance * (dispersion / self.size) + (basis @ shift[1:]) ** 2)
        return np.average(squares, axis=0, weights=np.exp(min(scores) - np.array(scores)))

    def _walk(self) -> Iterator[tuple[float, RidgeFactor, Array]]:
        """Yield minus the log density of log λ, the Hessian, and the minimiser's shift. λ^(−1/2) has a flat prior."""
        best, free = np.inf, self.design.free
        for steps in (range(0, -_MAX_STEPS, -1), range(1, _MAX_STEPS)):
            for step in steps:
                if not self.span[0] <= (lam := self.lam * np.exp(step)) <= self.span[1] and step:
                    break
                factor = RidgeFactor(self.design, self.gram, lam)
                shift = (1 - self.lam / lam) * factor.descend(np.empty(0), self.point)
                value = self.value + (lam - self.lam) * self.point[free:] @ (self.point + shift)[free:]
                score = marginal_criterion(self.family, free, self.size, value, factor.log_det()) + step / 2
                yield score, factor, shift
                if score > (best := min(best, score)) + _NEGLIGIBLE:
                    break

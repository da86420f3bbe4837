"""A linear inverse problem in coordinates where it is diagonal: the sequence model, with data."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rateaudit.core.errors import InputError

Floats = NDArray[np.float64]

_MAX_SINGLE = 2000  # components; longer sequences are pooled before a search
_KEPT_SINGLE, _POOL_GROWTH = 200, 1.01
_MODERATE = 1e60


def moderate(values: Floats, name: str) -> Floats:
    """Return the values, unless squares of their products would leave the range of floats."""
    size = max(values.max(), -values.min())
    if size and not 1 / _MODERATE <= size <= _MODERATE:
        raise InputError(
            f"{name} has its largest value at {size:.3g}, outside {1 / _MODERATE:g} to {_MODERATE:g}. Change its units."
        )
    return values


@dataclass(frozen=True)
class Components:
    """Independent observations z_i = b_i θ_i + σ ξ_i, each estimated by b_i z_i / (b_i² + λ g_i).

    Only the penalised components with b_i ≠ 0 are listed, by falling gain. Sizes are logarithms, because
    a Gaussian kernel's g_i leaves the range of floats within forty frequencies.
    """

    log_gain: Floats
    """log(b_i² / g_i). A component is half kept when log λ equals it."""
    power: Floats
    """z_i², summed over the `count` observations that share the gain."""
    count: Floats
    log_amplification: Floats
    """log(count / b_i²): what unit noise adds to the squared error of the solution if nothing is shrunk."""
    rest: float
    """The sum of squares that no solution can explain."""
    rest_count: int
    free_count: int
    """The number of unpenalised components."""

    @property
    def size(self) -> float:
        """The number of observations, less those spent on unpenalised components."""
        return float(self.count.sum()) + self.rest_count

    def kept(self, log_lam: float | Floats) -> Floats:
        """Return the filter factors b² / (b² + λg), in a row for each λ."""
        return expit(self.log_gain - np.asarray(log_lam)[..., None])

    def dropped(self, log_lam: float | Floats) -> Floats:
        """Return one minus the filter factors, without cancellation."""
        return expit(np.asarray(log_lam)[..., None] - self.log_gain)

    def residual(self, log_lam: float | Floats) -> Floats:
        """Return the residual sum of squares."""
        return self.dropped(log_lam) ** 2 @ self.power + self.rest

    def edf(self, log_lam: float) -> float:
        """Return the trace of the hat matrix."""
        return float(self.kept(log_lam) @ self.count) + self.free_count

    def pooled(self) -> "Components":
        """Merge neighbours whose ranks are within 1%, so that a search for λ costs the same at any length."""
        length = len(self.log_gain)
        if length <= _MAX_SINGLE:
            return self
        later = np.exp(np.arange(np.log(_KEPT_SINGLE), np.log(length - 1), np.log(_POOL_GROWTH)))
        starts = np.union1d(np.arange(_KEPT_SINGLE), later.astype(int))
        count = np.add.reduceat(self.count, starts)
        return replace(
            self,
            log_gain=np.add.reduceat(self.log_gain * self.count, starts) / count,
            power=np.add.reduceat(self.power, starts),
            count=count,
            log_amplification=np.logaddexp.reduceat(self.log_amplification, starts),
        )


@dataclass(frozen=True)
class Choice:
    """A value of λ, with the standard deviation of the noise and the words for how λ was found."""

    log_lam: float
    noise: float
    origin: str
    caution: float = 0.0
    """How far log λ was raised for safety."""

    @property
    def log_prior(self) -> float:
        """The log λ of the prior under which errors are judged."""
        return self.log_lam - self.caution


@dataclass(frozen=True)
class Solution:
    """An estimate, its pointwise posterior root mean squared error, and its image under the operator."""

    estimate: Floats
    spread: Floats
    fitted: Floats
    components: Components
    choice: Choice

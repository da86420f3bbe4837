"""The spectrum of a function of floats: measured down to its round-off, and continued by a fitted tail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rateaudit.core.errors import Undecided
from rateaudit.numerics.kernels.integrals import Integral, total
from rateaudit.numerics.kernels.table import fitted_tail

DENSE = 512  # every frequency below it is measured; after it, one in every 3%
_PATIENCE = 24  # coefficients in a row lost in round-off, after which measuring stops


@dataclass(frozen=True)
class Sampled:
    """`values` is 0 where a coefficient has under two digits. The last is not 0."""

    k: Any
    values: Any
    ends_abruptly: bool
    clear: int
    """The values up to this index stand well above the round-off, and so would their troughs."""

    @staticmethod
    def of(integrals: Sequence[Integral]) -> "Sampled":
        """Measure the coefficients from frequency 1 on."""
        frequencies = [*range(1, DENSE), *(int(DENSE * 1.03**step) for step in range(285))]
        values: list[float] = []
        for k in frequencies:
            estimate = total(integrals, k, 0)
            values.append(float(estimate.value) if estimate.has_digits(2) else 0.0)
            if len(values) > _PATIENCE and not any(values[-_PATIENCE:]):
                break
        kept = np.trim_zeros(np.array(values), "b")
        abrupt = len(kept) < 5 and (not len(kept) or abs(kept[-1]) > 1e7 * float(estimate.error))
        clear = len(np.trim_zeros(np.abs(kept) > 2000 * float(estimate.error), "b"))
        return Sampled(np.array(frequencies[: len(kept)], dtype=float), kept, abrupt or len(kept) < 3, clear)

    def tail(self) -> tuple[Any, float]:
        """Fit the last three quarters of the measured range. See `fitted_tail`."""
        chosen = (self.k >= self.k[-1:] // 4) & (self.values > 0)
        if self.ends_abruptly or chosen.sum() < 3:
            raise Undecided("too few coefficients stand above the round-off of the function")
        return fitted_tail(self.k[chosen], np.log(self.values[chosen]))

    def log_values(self, k: Any) -> Any:
        """Return log F at frequencies k ≥ 1."""
        logs, measured = np.full(len(k), -np.inf), k <= (self.k[-1] if len(self.k) else 0)
        with np.errstate(divide="ignore"):
            known = np.maximum(np.log(self.values), -1e300)
        if measured.any():
            logs[measured] = np.interp(np.log(k[measured]), np.log(self.k), known)
        if not measured.all() and not self.ends_abruptly:
            (a, p, c, g), far = self.tail()[0], k[~measured].astype(float)
            logs[~measured] = a - p * np.log(far) - c * far - g * far**2
        return np.where(logs < -1e200, -np.inf, logs)

"""Integrals of exp θ and their inverses: distribution functions, quantiles and cumulative hazards."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.legendre import leggauss

from rateaudit.numerics.newton import Array

_NODES, _WEIGHTS = leggauss(5)


class Cumulative:
    """The integral of exp(log_rate) from edges[0]. The log rate must be smooth and gentle between the edges."""

    def __init__(self, log_rate: Callable[[Array], Array], edges: Array) -> None:
        self.log_rate, self.edges = log_rate, edges
        self.table = np.concatenate([[0], np.cumsum(self._between(edges[:-1], edges[1:]))])

    def _rate(self, x: Array) -> Array:
        return np.exp(np.minimum(self.log_rate(x), 600))

    def _between(self, start: Array, end: Array) -> Array:
        half = (end - start) / 2
        return half * sum(w * self._rate(start + half * (1 + node)) for node, w in zip(_NODES, _WEIGHTS, strict=True))

    def __call__(self, x: Array) -> Array:
        x = x.clip(self.edges[0], self.edges[-1])
        bins = np.searchsorted(self.edges[1:-1], x, side="right")
        return np.minimum(self.table[bins] + self._between(self.edges[bins], x), self.table[bins + 1])

    def inverse(self, levels: Array) -> Array:
        """Return where the integral reaches each level, by Newton's method within a bracket."""
        bins = np.searchsorted(self.table[1:-1], levels)
        low, high = self.edges[bins], self.edges[bins + 1]
        x, close = np.interp(levels, self.table, self.edges).clip(low, high), 1e-7 * (high - low)
        for _ in range(50):
            excess = self(x) - levels
            low, high = np.where(excess < 0, x, low), np.where(excess > 0, x, high)
            with np.errstate(all="ignore"):
                moved = x - excess / self._rate(x)
            moved = np.where((low <= moved) & (moved <= high), moved, (low + high) / 2)
            settled = (np.abs(moved - x) <= close) | (np.abs(excess) <= 1e-15 * levels)
            x = moved
            if settled.all():
                break
        return x

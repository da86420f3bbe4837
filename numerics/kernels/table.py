"""A million coefficients from a few hundred accurate ones.

Each block of frequencies is filled by a float formula or by a polynomial in log k fitted to log|F|. Either is
accepted only if it reproduces accurate values inside the block. A block that neither fits is halved.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rateaudit.core.errors import Undecided

NODES, DEGREE = 26, 17
_FORMULA_TOLERANCE = 1e-9

Accurate = Callable[[int], tuple[int, float]]
"""Gives the sign and the log of the absolute value at one frequency. Raises `Undecided` beyond its reach."""


class Filler:
    """`fast` maps a float array to values, with nan where it has none. `budget` limits the calls to `accurate`."""

    def __init__(self, accurate: Accurate, fast: Callable[[Any], Any] | None, budget: int) -> None:
        self._accurate, self._fast, self._budget = accurate, fast, budget
        self._known: dict[int, tuple[int, float]] = {}

    def fill(self, k: Any) -> Any:
        """Return a row of signs and a row of logs for increasing frequencies k ≥ 1."""
        if len(k) <= NODES:
            return self._one_by_one(k)
        filled = self._from_formula(k)
        if filled is not None:
            gaps = np.isnan(filled[1])
            scattered = gaps.sum() < len(k) / 8
            filled[:, gaps] = self._one_by_one(k[gaps]) if scattered else self.fill(k[gaps])
            return filled
        if k[-1] <= 8 * k[0] and (filled := self._from_polynomial(k)) is not None:
            return filled
        middle = np.clip(np.searchsorted(k, np.sqrt(float(k[0]) * float(k[-1]))), 1, len(k) - 1)
        return np.hstack([self.fill(k[:middle]), self.fill(k[middle:])])

    def _one_by_one(self, k: Any) -> Any:
        for frequency in k.tolist():
            if frequency not in self._known:
                if len(self._known) >= self._budget:
                    raise Undecided(f"the spectrum varies too fast to be tabulated near frequency {frequency}")
                self._known[frequency] = self._accurate(frequency)
        return np.array([self._known[frequency] for frequency in k.tolist()], dtype=float).reshape(-1, 2).T

    def _from_formula(self, k: Any) -> Any:
        if self._fast is None:
            return None
        values = self._fast(k.astype(float))
        if not len(good := np.flatnonzero(~np.isnan(values))):
            return None
        with np.errstate(divide="ignore"):
            filled = np.array([np.sign(values), np.log(np.abs(values))])
        for index in good[np.minimum([0, 1, 2, len(good) // 7, len(good) // 2, len(good) - 1], len(good) - 1)]:
            sign, logarithm = self._one_by_one(k[index : index + 1])[:, 0]
            if sign != filled[0, index] or not abs(logarithm - filled[1, index]) <= _FORMULA_TOLERANCE:
                return None
        return filled

    def _from_polynomial(self, k: Any) -> Any:
        position = np.log(k / k[0]) * (2 / np.log(k[-1] / k[0])) - 1
        chosen = np.unique(np.searchsorted(position, -np.cos(np.linspace(0, np.pi, NODES))).clip(0, len(k) - 1))
        signs, logs = self._one_by_one(k[chosen])
        if len(chosen) < DEGREE + 5 or not signs[0] or np.any(signs != signs[0]):
            return None
        series = np.polynomial.chebyshev.chebfit(position[chosen], logs, DEGREE)
        miss = np.polynomial.chebyshev.chebval(position[chosen], series) - logs
        if np.abs(miss).max() > 1e-11 + 2e-14 * np.abs(logs).max():
            return None
        return np.array([np.full(len(k), signs[0]), np.polynomial.chebyshev.chebval(position, series)])


def fitted_tail(k: Any, logs: Any) -> tuple[Any, float]:
    """Fit log F = a − p·log k − c·k − g·k² with as few terms as will do. Return (a, p, c, g) and the worst miss."""
    columns = np.column_stack([np.ones(len(k)), -np.log(k), -k, -(k**2)])
    fits = []
    for used in ([0, 1], [0, 2], [0, 3], [0, 1, 2], [0, 1, 2, 3]):
        weights = np.zeros(4)
        weights[used] = np.linalg.lstsq(columns[:, used], logs)[0]
        if len(used) < len(k) and weights[used[-1]] > 0:
            fits.append((weights, float(np.abs(columns @ weights - logs).max())))
    if not fits:
        raise Undecided("the coefficients do not fall steadily")
    enough = max(0.02, 3 * min(miss for _, miss in fits))
    return next(fit for fit in fits if fit[1] <= enough)

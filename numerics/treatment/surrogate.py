"""A concave surrogate in floating point, with its kinks rounded by as little as is asked."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.symbols import X
from rateaudit.numerics.newton import Array


class Surrogate:
    """φ, given by the smooth `formulas` between its `breaks`.

    It is held as a differentiable concave function minus Σ jump · max(kink − x, 0).
    """

    def __init__(self, breaks: Sequence[float], formulas: Sequence[sp.Expr]) -> None:
        self._breaks = np.array(breaks, dtype=float)
        self._pieces = [[to_numpy(formula.diff(X, order), [X]) for formula in formulas] for order in range(3)]
        slopes = self._pieces[1]
        sides = [(float(slopes[i](at)), float(slopes[i + 1](at))) for i, at in enumerate(self._breaks)]
        self.kinks = [
            (at, left - right)
            for at, (left, right) in zip(self._breaks, sides, strict=True)
            if left - right > 1e-12 * (abs(left) + abs(right))
        ]
        self.quadratic = len(formulas) == 1 and formulas[0].diff(X, 3) == 0
        self.slope = float(np.mean(self._exact(1, np.array([-1e-9, 1e-9]))))
        """The slope at 0, which sets the scale of φ."""
        if not self.slope > 0:
            raise InputError("surrogate does not rise at 0, so it rewards no decision. Use one that does.")
        steps = 2.0 ** np.arange(-30, 30, 0.25)
        bent = np.flatnonzero(self._exact(1, -steps) - self._exact(1, steps) >= self.slope / 2)
        self.width = float(steps[bent[0]]) if len(bent) and steps[bent[0]] > 1e-8 else 1.0
        """The scale of x: over ± this much the slope falls by half of its value at 0."""
        chord = self._exact(1, np.array([-self.width, self.width]))
        self.curvature = float(chord[0] - chord[1]) / (2 * self.width)
        self._origin = float(self._exact(0, np.zeros(1))[0])

    def value(self, x: Array, rounding: float) -> Array:
        """Return φ(x) − φ(0), each kink being rounded at a cost of at most jump times `rounding`."""
        value = self._exact(0, x) - self._origin
        for at, jump in self.kinks if rounding else ():
            value -= jump * 2 * rounding**2 / (np.hypot(x - at, 2 * rounding) + np.abs(x - at))
        return value

    def derivatives(self, x: Array, rounding: float) -> tuple[Array, Array]:
        """Return the slope of `value`, and minus its second derivative."""
        slope = self._exact(1, x)
        bend = np.clip(np.nan_to_num(-self._exact(2, x), posinf=1e8 * self.curvature), 0, None)
        for at, jump in self.kinks:
            reach = np.hypot(x - at, 2 * rounding)
            slope += jump * np.where(x < at, -2, 2) * rounding**2 / (reach * (reach + np.abs(x - at)))
            bend += jump * 2 * rounding**2 / reach**3
        return slope, bend

    def _exact(self, order: int, x: Array) -> Array:
        pieces = self._pieces[order]
        result = pieces[0](x)
        for at, piece in zip(self._breaks, pieces[1:], strict=True):
            result = np.where(x < at, result, piece(x))
        return result

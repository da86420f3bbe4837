"""The spectrum of a Gaussian times exp(κ·cos ωr), which falls too fast for quadrature and has no closed form.

It is a row of Gaussians: Σ_n I_n(κ)·√(π/a)·exp(−(k − nω)²/4a). The log of a term is concave in n, so the sum
is taken outwards from its peak.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_mpmath

MAX_TERMS = 5_000_000


@dataclass(frozen=True)
class Modulated:
    """The kernel height·exp(−a·r² + κ·cos ωr). All four numbers are positive."""

    height: sp.Expr
    a: sp.Expr
    kappa: sp.Expr
    omega: sp.Expr

    def _numbers(self, ctx: Any) -> list[Any]:
        return [to_mpmath(number, (), ctx)() for number in (self.height, self.a, self.kappa, self.omega)]

    def at(self, k: int, digits: int) -> Any:
        """Return F(k)."""
        ctx = context(digits + 10 + 2 * len(str(k)))
        height, a, kappa, omega = self._numbers(ctx)

        def term(n: int) -> Any:
            return ctx.besseli(abs(n), kappa, maxterms=10**6) * ctx.exp(-((k - n * omega) ** 2) / (4 * a))

        low, high = 0, int(k / omega) + 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if term(middle + 1) > term(middle) else (low, middle)
        total = term(low)
        for step in range(1, 5000):
            total += (pair := term(low + step) + term(low - step))
            if pair * 10 ** (digits + 6) < total:
                return height * ctx.sqrt(ctx.pi / a) * total
        raise Undecided(f"the series for F({k}) converges too slowly")

    def logs(self, k: Any) -> Any:
        """Return log F at an increasing array of frequencies."""
        ctx = context(20)
        height, a, kappa, omega = self._numbers(ctx)
        first = float(ctx.ln(height * ctx.sqrt(ctx.pi / a) * ctx.besseli(0, kappa)))
        a, kappa, omega = float(a), float(kappa), float(omega)
        if (last := int((k[-1] + 20 * a**0.5) / omega + 10 * kappa**0.5) + 60) > MAX_TERMS:
            raise Undecided(f"the series for F({k[-1]}) has too many terms")
        ratios, ratio = np.empty(last), 0.0
        for n in range(last, 0, -1):  # I_n/I_(n−1), by the recurrence in its stable direction
            ratios[n - 1] = ratio = kappa / (2 * n + kappa * ratio)
        bessel = first + np.concatenate([[0.0], np.cumsum(np.log(ratios), dtype=np.longdouble).astype(float)])
        peak = np.searchsorted((np.arange(last) + 0.5) * omega - 2 * a * np.log(ratios) / omega, k)

        def term(n: Any) -> Any:
            return bessel[np.minimum(np.abs(n), last)] - (k - n * omega) ** 2 / (4 * a)

        top, total = term(peak), np.ones(len(k))
        for step in count(1):
            total += (pair := np.exp(term(peak + step) - top) + np.exp(term(peak - step) - top))
            if pair.max() < 1e-15:
                break
        return top + np.log(total)

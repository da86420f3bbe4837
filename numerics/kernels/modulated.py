"""The spectrum Σ_n I_n(κ)·G(k − nω) of a kernel with spectrum G, times exp(κ·cos ωr).

Quadrature fails on it: under a Gaussian the spectrum falls too fast, and a slow tail resonates with the waves.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.logspace import log_values
from rateaudit.core.symbols import K
from rateaudit.numerics.kernels.bessel import quick_context

MAX_STEPS, MAX_TERMS = 5000, 5_000_000


@dataclass(frozen=True)
class ModulatedTail:
    """G is `spectrum` away from 0, and `at_zero` there. It is positive and falls no faster than an exponential."""

    spectrum: sp.Expr
    at_zero: sp.Expr
    kappa: sp.Expr
    omega: sp.Expr

    def at(self, k: int, digits: int) -> Any:
        """Return F(k). The terms have one peak, because the weights fall faster than G can rise."""
        ctx = quick_context(10 * (digits // 10 + 2 + len(str(k)) // 10))
        at_zero, kappa, omega = (to_mpmath(number, (), ctx)() for number in (self.at_zero, self.kappa, self.omega))
        spectrum, total = to_mpmath(self.spectrum, [K], ctx), ctx.zero
        for n in range(MAX_STEPS // 10):
            gaps = [abs(k - side * omega) for side in {n, -n}]
            total += (pair := ctx.besseli(n, kappa) * sum(spectrum(gap) if gap else at_zero for gap in gaps))
            if pair * 10 ** (digits + 6) < total:
                return total
        raise Undecided(f"the series for F({k}) converges too slowly")

    def logs(self, k: Any) -> Any:
        """Return log F at an increasing array of frequencies."""
        ctx, omega, total = context(20), float(self.omega), np.full(len(k), -np.inf)
        at_zero, kappa = (to_mpmath(number, (), ctx)() for number in (sp.log(self.at_zero), self.kappa))
        for n in range(min(MAX_STEPS, MAX_TERMS // len(k))):
            gaps = [np.abs(k - side * omega) for side in {n, -n}]
            shifted = [np.where(gap, log_values(self.spectrum, np.where(gap, gap, 1)), float(at_zero)) for gap in gaps]
            pair = float(ctx.ln(ctx.besseli(n, kappa))) + np.logaddexp.reduce(shifted)
            total = np.logaddexp(total, pair)
            if (pair - total).max() < -37:
                return total
        raise Undecided(f"the series for F({k[-1]}) has too many terms")


@dataclass(frozen=True)
class ModulatedGaussian:
    """The kernel height·exp(−a·r² + κ·cos ωr). The log of a term is concave in n, so sums start from the peak."""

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
        for step in range(1, MAX_STEPS):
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

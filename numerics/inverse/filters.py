"""The filters, as functions of x = λ g/b², in mpmath numbers and in double-precision logs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rateaudit.core.problem import Filter

Real = Any


@dataclass(frozen=True)
class Shrinkage:
    """A filter at one λ. It keeps a share w of a coefficient and loses the residual 1 − w.

    Landweber's runs 1/λ iterations with residual 1 − step/h each, where step = min(1, least positive h).
    """

    kind: Filter
    ctx: Any
    lam: Real
    step: Real
    tie: Real
    """The sharp cut-off keeps x ≤ 1; x within `tie` of 1 counts as equal to it."""

    def log_residual(self, x: Real) -> Real:
        """Return log(1 − w)."""
        ctx = self.ctx
        if self.kind.name == "cutoff":
            return ctx.zero if x > 1 + self.tie else ctx.ninf
        if not x:
            return ctx.ninf
        if self.kind.name == "iterated":
            return -self.kind.iterations * ctx.log1p(1 / x)
        taken = self.step * self.lam / x
        return ctx.log1p(-taken) / self.lam if taken < 1 - self.tie else ctx.ninf

    def kept(self, x: Real) -> Real:
        """Return w."""
        if self.kind == Filter():
            return 1 / (1 + x)
        log_residual = self.log_residual(x)
        return -self.ctx.expm1(log_residual) if log_residual > -3 * self.ctx.dps else self.ctx.one

    def lam_of_tie(self, first_h: Real, second_h: Real, log_ratio: Real) -> Real:
        """Return the λ at which the first residual is exp(log_ratio) times the second. It may not be positive."""
        ctx = self.ctx
        if self.kind.name == "cutoff":
            return 1 / ctx.sqrt(first_h * second_h)
        if self.kind.name == "iterated":
            excess = ctx.expm1(log_ratio / self.kind.iterations)
            return (first_h - second_h - excess * second_h) / (first_h * second_h * excess)
        if min(first_h, second_h) <= self.step:
            return ctx.zero
        return (ctx.log1p(-self.step / first_h) - ctx.log1p(-self.step / second_h)) / log_ratio


def log_shares(kind: Filter, log_h: Any, log_lam: float, log_step: float) -> tuple[Any, Any]:
    """Return the arrays log w and log(1 − w)."""
    with np.errstate(all="ignore"):
        log_x = log_h + log_lam
        if kind.name == "cutoff":
            dropped = log_x > 1e-14 * (1 + abs(log_lam))
            return np.where(dropped, -np.inf, 0.0), np.where(dropped, 0.0, -np.inf)
        if kind.name == "iterated":
            residual, small = -kind.iterations * np.logaddexp(0, -log_x), np.log(kind.iterations) - log_x
        else:
            taken = np.minimum(log_step - log_h, 0)
            small = np.where(taken < -30, taken, np.log(-np.log1p(-np.exp(taken)))) - log_lam
            residual = -np.exp(small)
        return np.where(small < -40, small, np.log(-np.expm1(residual))), residual


def log_landweber_step(log_h: Any) -> float:
    """Return the log of the largest step, at most 1, with which no coefficient overshoots."""
    return float(np.min(log_h[np.isfinite(log_h)], initial=0.0))

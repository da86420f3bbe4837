"""Sums of powers and of geometric terms by their expansions, which are far quicker than quadrature.

The expansions are asymptotic. Each function returns None where its own does not reach the digits asked for.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from rateaudit.core.evaluate import to_mpmath
from rateaudit.core.symbols import K

Real = Any
_MAX_ZETAS = 8
_MAX_DIRECT_TERMS = 100


class Shape(NamedTuple):
    """The sequence factor·k^power·exp(growth·k), with one of `power` and `growth` zero."""

    factor: Real
    power: Real
    growth: Real


@lru_cache(maxsize=1024)
def shape_of(formula: sp.Expr, ctx: Any) -> Shape | None:
    """Recognise a power or a geometric sequence."""
    factor, rest = formula.as_independent(K, as_Add=False)
    base, exponent = rest.as_base_exp()
    if rest == 1 or (base == K and exponent.is_number):
        parts = factor, exponent if base == K else sp.S.Zero, sp.S.Zero
    elif base.is_number and base.is_positive and (exponent / K).is_number:
        parts = factor, sp.S.Zero, sp.log(base) * exponent / K
    else:
        return None
    return Shape(*(to_mpmath(part, (), ctx, careful=True)() for part in parts))


def head_sum(shape: Shape, end: Real, ctx: Any, digits: int) -> Real | None:
    """Return the sum of a sequence that does not fall, over 1 ≤ k < end."""
    factor, power, growth = shape
    if growth > 0:
        return factor * ctx.expm1(growth * (end - 1)) / -ctx.expm1(-growth)
    if growth or power < 0:
        return None
    rest = _hurwitz(-power, end, ctx, ctx.mpf(10) ** -digits / (power + 1))
    return None if rest is None else factor * (_zeta(-power, ctx) - rest * end ** (power + 1))


def damped_power_sum(noise: Shape, h: Shape, log_lam: Real, ctx: Any, digits: int) -> Real | None:
    """Return Σ noise/(1 + λh)² for two powers of k, which is a multiple of Σ k^p/(1 + (k/N)^q)²."""
    p, q = noise.power, h.power
    if noise.growth or h.growth or p < 0 or not p + 1.001 < 2 * q:
        return None
    log_cutoff = -(log_lam + ctx.ln(h.factor)) / q
    total = _by_mellin(p, q, log_cutoff, ctx, digits) or _by_tail_series(p, q, log_cutoff, ctx, digits)
    return total and noise.factor * total


def _by_mellin(p: Real, q: Real, log_cutoff: Real, ctx: Any, digits: int) -> Real | None:
    """For large N: a Beta integral, plus Σ (−1)^j (j + 1) ζ(−p − jq)/N^(jq)."""
    log_n, needed = min(max(float(log_cutoff), 0), 300), digits * math.log(10)
    # The poles at N·exp(±iπ/q) add a part that no term shows.
    if 2 * math.pi * math.exp(log_n) * math.sin(math.pi / max(float(q), 2)) < needed + log_n + 5 + float(p):
        return None
    share = (p + 1) / q
    total = ctx.exp((p + 1) * log_cutoff) / q / ctx.sincpi(1 - share)
    for j in range(_MAX_ZETAS):
        order = float(p + j * q + 1)  # |ζ(1 − order)| is about 2Γ(order)/(2π)^order, or less
        if j and math.lgamma(order) - order * (log_n + math.log(2 * math.pi)) + math.log(40 * j * q) < -needed:
            return total
        total += (-1) ** j * (j + 1) * _zeta(-p - j * q, ctx) * ctx.exp(-j * q * log_cutoff)
    return None


def _by_tail_series(p: Real, q: Real, log_cutoff: Real, ctx: Any, digits: int) -> Real | None:
    """For small N: the first terms, then the rest expanded in powers of (N/k)^q."""
    log_end = float(log_cutoff + 5 / q)
    if log_end > math.log(_MAX_DIRECT_TERMS):
        return None
    end, scale = max(math.ceil(math.exp(log_end)), digits * 2 // 3 + 4), ctx.exp(-q * log_cutoff)
    total = ctx.fsum(k**p / (1 + scale * k**q) ** 2 for k in ctx.arange(1, end))
    ratio, allowed = 1 / (scale * ctx.mpf(end) ** q), total * ctx.mpf(10) ** -(digits + 1)
    weight, j = ctx.mpf(end) ** (p + 1) * ratio**2, 1
    while abs(size := j * weight) * (1 + 1 / ((j + 1) * q - p - 1)) > allowed:
        rest = _hurwitz((j + 1) * q - p, ctx.mpf(end), ctx, allowed / abs(size))
        if rest is None:
            return None
        total, weight, j = total + size * rest, -weight * ratio, j + 1
    return total


def _hurwitz(s: Real, start: Real, ctx: Any, allowed: Real) -> Real | None:
    """Return ζ(s, start)·start^(s − 1) by the Euler–Maclaurin series, to within `allowed`."""
    total, step = 1 / (s - 1) + 1 / (2 * start), start**-2
    rising, previous = s * step, ctx.inf
    for n in range(2, 4 * ctx.dps, 2):
        term = _bernoulli_over_factorial(n, ctx) * rising
        if (size := abs(term)) > previous:
            break
        total += term
        if size < allowed:
            return total
        rising, previous = rising * (s + (n - 1)) * (s + n) * step, size
    return None


@lru_cache(maxsize=4096)
def _bernoulli_over_factorial(n: int, ctx: Any) -> Real:
    return ctx.bernoulli(n) / ctx.factorial(n)


@lru_cache(maxsize=4096)
def _zeta(s: Real, ctx: Any) -> Real:
    return ctx.zeta(s)

"""Quadrature rules, each with the weights that estimate its own error."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import comb
from typing import Any

from mpmath import MPContext
from mpmath.calculus.quadrature import GaussLegendre

from rateaudit.core.evaluate import context

ORDERS = (6, 12, 24, 48, 96)


@dataclass(frozen=True)
class GaussRule:
    """Gauss–Legendre on [0, 1]. Each probe is a row of weights to apply to the values at the nodes."""

    nodes: list[Any]
    weights: list[Any]
    last: list[list[Any]]
    """Probes for the last two Legendre coefficients."""
    earlier: list[list[Any]]
    """Probes for the two that lie a third of the way back."""
    ends: list[list[Any]]
    """Probes for the interpolant's values at 0 and 1."""


@cache
def gauss_rule(order: int, digits: int) -> GaussRule:
    """Return the rule with one of `ORDERS` nodes."""
    ctx = MPContext()  # its own, because mpmath changes the precision while it finds the nodes
    ctx.dps = digits
    nodes, weights = zip(*sorted(GaussLegendre(ctx).calc_nodes(ORDERS.index(order) + 2, ctx.prec)), strict=True)
    legendre = [[ctx.one] * order, list(nodes)]
    for n in range(1, order - 1):
        pairs = zip(nodes, legendre[n], legendre[n - 1], strict=True)
        legendre.append([((2 * n + 1) * x * now - n * before) / (n + 1) for x, now, before in pairs])

    def probe(degree: int) -> list[Any]:
        return [(degree + 0.5) * w * value for w, value in zip(weights, legendre[degree], strict=True)]

    right = [order * w * value / (2 * (1 - x)) for x, w, value in zip(nodes, weights, legendre[-1], strict=True)]
    back = order - order // 3
    return GaussRule(
        [(1 + x) / 2 for x in nodes],
        [w / 2 for w in weights],
        [probe(order - 1), probe(order - 2)],
        [probe(back - 1), probe(back - 2)],
        [right[::-1], right],
    )


@cache
def junction_rule(terms: int, digits: int) -> tuple[list[Any], list[Any]]:
    """Return weights for f(K − terms), …, f(K + terms − 1) that give Σ_{k≥K} f(k) − ∫_{K−1/2}^∞ f, and its last term.

    This is Euler–Maclaurin's correction in central differences δ: the series of 1/(2 asinh(δ/2)) − 1/δ.
    """
    asinh = [Fraction((-1) ** n * comb(2 * n, n), 16**n * (2 * n + 1)) for n in range(terms + 1)]
    reciprocal = [Fraction(1)]
    for n in range(1, terms + 1):
        reciprocal.append(-sum((asinh[j] * reciprocal[n - j] for j in range(1, n + 1)), Fraction(0)))
    total = [Fraction(0)] * (2 * terms)
    for n in range(1, terms + 1):
        difference = [(-1) ** (j + 1) * comb(2 * n - 1, j) * reciprocal[n] for j in range(2 * n)]
        last = [Fraction(0)] * (terms - n) + difference + [Fraction(0)] * (terms - n)
        total = [old + new for old, new in zip(total, last, strict=True)]
    ctx = context(digits)
    return [ctx.mpf(w.numerator) / w.denominator for w in total], [ctx.mpf(w.numerator) / w.denominator for w in last]

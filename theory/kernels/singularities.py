"""The decay of a spectrum that has no closed form, from the kernel's non-smooth points or complex singularities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.algebra import is_wave, known_sign, line_of, summands
from rateaudit.theory.kernels.pieces import Piece, moved
from rateaudit.theory.kernels.series import LOG, Series, T, expand
from rateaudit.theory.kernels.tails import tail_of
from rateaudit.theory.kernels.zeros import complex_zeros, critical

_S = sp.Dummy("s")
_ANY_LOGS = sp.log(K) ** 99


@dataclass(frozen=True)
class Expansion:
    """F(k) = formula + O(error) as k → ∞."""

    formula: sp.Expr
    error: sp.Expr
    source: Line
    obstacle: str | None = None
    """Why only the error is known."""


def ends(pieces: Sequence[Piece], depth: int) -> list[tuple[sp.Expr, int, Series]]:
    """Expand each piece at its finite ends. Side 1 looks to the right of the point, and −1 to the left."""
    return [
        (point, side, expand(piece.formula.xreplace({R: point + side * T}), depth))
        for piece in pieces
        for point, side in ((piece.start, 1), (piece.end, -1))
        if point is not sp.oo and piece.formula != 0
    ]


def from_corners(pieces: Sequence[Piece], depth: int) -> Expansion:
    """Apply Erdélyi's lemma: a·t^s on one side of c adds 2a·Γ(s+1)·cos(ck ± π(s+1)/2)/k^(s+1).

    The kernel must be periodic, or have derivatives that are eventually integrable.
    """
    found = ends(pieces, depth)
    order = min((series.order for _, _, series in found), default=sp.oo)
    by_point: dict[sp.Expr, sp.Expr] = {}
    for point, side, series in found:
        cos, sin = sp.cos(sp.pi * _S / 2), side * sp.sin(sp.pi * _S / 2)
        rule = 2 * sp.gamma(_S) * (cos * sp.cos(point * K) - sin * sp.sin(point * K)) * K**-_S
        rule = rule.xreplace({sp.sin(sp.pi * K): 0})
        by_point[point] = by_point.get(point, 0) + _apply(rule, series.part(lambda e: e < order))
    rough = [point for point, share in by_point.items() if sp.Add(*summands(share, K)) != 0]
    source = line("Erdélyi's lemma at the non-smooth points r = ", joined(", ", rough))
    error = sp.S.Zero if order is sp.oo else K ** (-order - 1) * _ANY_LOGS
    obstacle = None if rough else "the kernel is smooth to every order examined, but not shown to be analytic"
    return Expansion(sp.Add(*by_point.values()), error, source, obstacle)


def _apply(rule: sp.Expr, series: Series) -> sp.Expr:
    """Sum a rule for t^(s−1) over a series. Each log t is a derivative in s."""
    return sp.Add(
        *(
            weight * rule.diff(_S, logs).xreplace({_S: exponent + 1})
            for exponent, value in series.terms
            for (logs,), weight in (sp.Poly(value, LOG).terms() if value.has(LOG) else [((0,), value)])
        )
    )


def chirps(formula: sp.Expr) -> bool:
    """True if the formula holds a wave whose frequency changes with r."""
    return any(not line_of(wave.args[-1], R) for wave in formula.atoms(sp.sin, sp.cos, sp.besselj))


def _decays_in_strips(formula: sp.Expr) -> bool:
    """True if the formula falls along every horizontal line as it does along the real axis.

    exp(−cosh r) does not: it is entire, but unbounded beyond Im r = π/2, and its spectrum is only exponential.
    """

    def arguments(node: sp.Expr) -> list[sp.Expr]:
        powers = [power.exp for power in node.atoms(sp.Pow)]
        calls = [call.args[-1] for call in node.atoms(sp.Function) if not isinstance(call, sp.log)]
        return [argument for argument in powers + calls if argument.has(R)]

    terms = (term for argument in arguments(formula) for term in summands(argument, R))
    return all(is_wave(term, R) or not arguments(term) or tail_of(term).trend < 0 for term in terms)


def is_even(formula: sp.Expr) -> bool:
    """True if the formula, continued to negative r, is even."""
    difference = moved(formula, -R) - moved(formula, R)
    return difference == 0 or sp.expand_mul(difference) == 0


@lru_cache(maxsize=256)
def singular_points(formula: sp.Expr) -> list[sp.Expr]:
    """Return the lowest points above the real axis where an even formula may be singular; none if it is entire."""
    if chirps(formula) or not is_even(formula) or not _decays_in_strips(formula):
        raise Undecided("the kernel is not an even function of moderate growth near the real axis")
    points = []
    for watched, branches in critical(formula):
        if not (is_even(watched) or (not branches and is_even(watched**2))):
            raise Undecided(f"{watched} is not even in r")
        for zero in complex_zeros(watched):
            if known_sign(sp.im(zero)) > 0:
                points.append(zero)
            elif branches or expand(moved(formula, zero + T), 4, False).lowest < 0:
                raise Undecided(f"the kernel may be singular at r = {zero}")
    return [p for p in dict.fromkeys(points) if all(known_sign(sp.im(q) - sp.im(p)) >= 0 for q in points)]


def from_poles(formula: sp.Expr, periodic: bool, depth: int) -> Expansion:
    """Apply Darboux's method: a·t^s at r = i(c − t) adds 2πa·exp(−ck)/(Γ(−s)·k^(s+1))."""
    points = singular_points(formula)
    if not points:
        obstacle = "the kernel is entire, so its spectrum falls faster than any exponential, at an order not found"
        return Expansion(sp.S.Zero, sp.exp(-(10**9) * K), line("its having no singularities"), obstacle)
    height = sp.im(points[0])
    source = line("Darboux's method at the complex singularities at distance ", height, " from the real axis")
    offsets = [sp.re(point) / (2 * sp.pi) for point in points]
    if not all(offset.is_Integer if periodic else offset == 0 for offset in offsets):
        obstacle = "the nearest complex singularities are off the imaginary axis, which makes a spectrum oscillate"
        return Expansion(sp.S.Zero, sp.exp(-height * K * 99 / 100), source, obstacle)
    y = sp.Dummy(positive=True)
    turned = formula.xreplace({R: sp.I * y})
    turned = turned.xreplace({e: e.rewrite(sp.cos) for e in turned.atoms(sp.exp) if (e.exp / sp.I).is_real})
    series = expand(turned.xreplace({y: height - T}), depth, False)
    if any(value.has(sp.I) for _, value in series.terms):
        raise Undecided("the expansion at the nearest complex singularity is not real")
    poles = series.part(lambda e: e.is_Integer and e < 0)
    # Two forms of one rule, by the reflection formula. Each is used where its Gamma function is finite.
    share = _apply(2 * sp.pi / sp.gamma(1 - _S) * K**-_S, poles)
    share += _apply(2 * sp.sin(sp.pi * _S) * sp.gamma(_S) * K**-_S, series.part(lambda e: not (e.is_Integer and e < 0)))
    error = K ** (-min(series.order, sp.Integer(8 * depth)) - 1) * _ANY_LOGS
    decay = sp.exp(-height * K)
    return Expansion(share * decay, error * decay, source)

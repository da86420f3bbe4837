"""Exact suprema of functions that need not be concave: every point where one can be reached or approached."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from rateaudit.core.symbols import X
from rateaudit.theory.surrogates.charts import zeros
from rateaudit.theory.surrogates.limits import limit
from rateaudit.theory.surrogates.pieces import Function, Piece
from rateaudit.theory.surrogates.reals import INFINITIES, Reals, at


class Summit(NamedTuple):
    """A value taken at `point` (side 0), or approached from above it (1) or from below it (-1)."""

    value: sp.Expr
    point: sp.Expr
    side: int = 0


def highest(summits: Iterable[Summit], reals: Reals) -> list[Summit]:
    """Keep the summits of the greatest value."""
    best: list[Summit] = []
    for summit in summits:
        order = reals.compare(summit.value, best[0].value) if best else 1
        best = [summit] if order > 0 else best if order else [*best, summit]
    return best


def _within(piece: Piece, reals: Reals) -> list[Summit]:
    low, high, formula = piece
    turns = [Summit(at(formula, point), point) for point in zeros(formula.diff(X), low, high, reals)]
    return [*turns, *(Summit(limit(formula, end, side, reals), end, side) for end, side in ((low, 1), (high, -1)))]


def supremum(phi: Function, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """Return the supremum of phi on the closed interval from `low` to `high`."""
    reals = phi.reals
    points = [low, *reals.inside(phi.breaks, low, high), high]
    values = [phi(point) for point in points if point not in INFINITIES]
    for start, end in pairwise(points):
        values += [summit.value for summit in _within(Piece(start, end, phi.beside(start, 1)), reals)]
    return reals.greatest(values)


def maximisers(phi: Function, eta: sp.Expr) -> list[Summit]:
    """Return where eta*phi(f) + (1 - eta)*phi(-f) reaches or approaches its supremum. A flat stretch gives its ends."""
    summits = []
    for low, high, right, left in phi.folded():
        for direction, share in ((1, eta), (-1, 1 - eta)):
            found = [Summit(share * phi(low) + (1 - share) * phi(-low), low)]
            found += _within(Piece(low, high, share * right + (1 - share) * left), phi.reals)
            summits += [Summit(value, direction * point, direction * side) for value, point, side in found]
    return highest(summits, phi.reals)


def is_symmetric(phi: Function) -> bool:
    """Is phi visibly even or periodic? Then negative scores do as well as positive ones."""
    waves = phi.formula.atoms(sp.sin, sp.cos)
    rates = [wave.args[0].diff(X) for wave in waves if wave.has(X)]
    commensurate = all(not rate.has(X) and (rate / rates[0]).is_Rational for rate in rates)
    if rates and commensurate and not phi.formula.xreplace({wave: sp.Dummy(real=True) for wave in waves}).has(X):
        return True
    return all(right == left and phi(low) == phi(-low) for low, _, right, left in phi.folded())

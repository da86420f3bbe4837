"""How the maximiser of Q(f) = eta*phi(f) + (1 - eta)*phi(-f) moves as eta runs from 1/2 to 1.

Q rises at f > 0 exactly when eta exceeds the share phi'(-f) / (phi'(f) + phi'(-f)). For a concave phi that share
never falls, so the maximiser is its inverse: it rests where the share jumps, and sweeps a whole cell at once where
the share is constant. The same holds for any continuous phi whose share never falls up to its peak.
"""

from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.surrogates.charts import chart, positive_cell
from rateaudit.theory.surrogates.decision import HALF
from rateaudit.theory.surrogates.limits import limit
from rateaudit.theory.surrogates.pieces import Function
from rateaudit.theory.surrogates.reals import Reals
from rateaudit.theory.surrogates.shape import ZERO, Shape
from rateaudit.theory.surrogates.summits import supremum

ONE = sp.S.One


class Stage(NamedTuple):
    """While eta runs from `start` to `end`, the maximiser runs from `low` to `high`."""

    start: sp.Expr
    end: sp.Expr
    low: sp.Expr
    high: sp.Expr
    right: sp.Expr = ZERO
    """phi(x) on the cell, unless the maximiser rests."""
    left: sp.Expr = ZERO
    """phi(-x) there."""

    @property
    def rests(self) -> bool:
        return self.low == self.high

    @property
    def sweeps(self) -> bool:
        """Is every point of the cell a maximiser, at the one share start = end?"""
        return self.start == self.end

    def slope(self, eta: sp.Expr) -> sp.Expr:
        """Return Q' on the cell."""
        return eta * self.right.diff(X) + (1 - eta) * self.left.diff(X)


def share_at(phi: Function, point: sp.Expr, side: int) -> sp.Expr:
    """Return the share above which Q rises on one side of a point, for a concave phi; 1 if it never does."""
    up = phi.slope(point, side)
    return ONE if phi.reals.compare(up, ZERO) <= 0 else _share(phi.slope(-point, -side) / up)


def concave_path(shape: Shape) -> list[Stage]:
    """Return the stages for a concave phi that rises just above 0."""
    phi, reals = shape.phi, shape.reals

    stages, eta = [], HALF
    for low, high, right, left in phi.folded():
        if any(not reals.compare(low, side * kink) for kink in shape.kinks for side in (1, -1)):
            stages.append(Stage(eta, eta := share_at(phi, low, 1), low, low))
        if eta == 1:
            return stages
        straight = right.is_polynomial(X) and left.is_polynomial(X) and not (right + left).diff(X, 2)
        end = eta if straight else share_at(phi, high, -1)
        stages.append(Stage(eta, eta := end if end == 1 or reals.compare(end, eta) else eta, low, high, right, left))
        if eta == 1:
            return stages
    return [*stages, Stage(eta, ONE, sp.oo, sp.oo)]


def single_crossing_path(shape: Shape) -> list[Stage] | None:
    """Return the stages for any other phi, or None if its share may fall or it has a better peak further out."""
    if shape.jumps:
        return None
    phi, reals = shape.phi, shape.reals
    stages, eta, peak = [], HALF, sp.oo
    for low, high, right, left in phi.folded():
        up, down = right.diff(X), -left.diff(X)
        _, turn, sign = chart(up, low, high, reals)[0]
        if sign <= 0:
            peak = low
            break
        first, last = _odds(down, up, low, 1, reals), _odds(down, up, turn, -1, reals)
        if reals.compare(first, ONE) < 0 or positive_cell(down * up.diff(X) - down.diff(X) * up, low, turn, reals):
            return None
        step = reals.compare(_share(first), eta)
        if step < 0:
            return None
        if step:
            stages.append(Stage(eta, eta := _share(first), low, low))
        stages.append(Stage(eta, eta := _share(last) if reals.compare(first, last) else eta, low, turn, right, left))
        if turn != high:
            peak = turn
            break
    if not stages:
        return None
    if peak != sp.oo:  # nothing further out may do better on either side
        for point, far in ((peak, supremum(phi, peak, sp.oo)), (-peak, supremum(phi, -sp.oo, -peak))):
            if reals.compare(far, phi(point)) > 0:
                return None
    return stages if eta == 1 else [*stages, Stage(eta, ONE, peak, peak)]


def _odds(down: sp.Expr, up: sp.Expr, point: sp.Expr, side: int, reals: Reals) -> sp.Expr:
    """Return the limit of down/up, where up is positive."""
    stalls = point != sp.oo and not reals.compare(limit(up, point, side, reals), ZERO)
    if stalls and (sign := reals.compare(limit(down, point, side, reals), ZERO)):
        return sign * sp.oo
    return limit(down / up, point, side, reals)


def _share(odds: sp.Expr) -> sp.Expr:
    if odds.has(sp.oo):
        return ONE
    share = odds / (1 + odds)
    with suppress(Undecided):
        return share if share.is_Rational else min(share, within(ATTEMPT, sp.factor, share), key=sp.count_ops)
    return share

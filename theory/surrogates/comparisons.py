"""Compares what someone says about a surrogate with what is derived. Samples may refute, but never prove."""

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.surrogates import ETA, THETA
from rateaudit.core.symbols import X
from rateaudit.theory.surrogates.algebra import factors_of
from rateaudit.theory.surrogates.charts import positive_cell
from rateaudit.theory.surrogates.decision import HALF
from rateaudit.theory.surrogates.formulas import neat
from rateaudit.theory.surrogates.intervals import enclose, sign_of
from rateaudit.theory.surrogates.pieces import Function
from rateaudit.theory.surrogates.properties import PROPERTIES, Example
from rateaudit.theory.surrogates.reals import Reals, at
from rateaudit.theory.surrogates.two_arms import TwoArms

_SAMPLES = [sp.Rational(n, 101) for n in (37, 7, 97)]


def has_kinks(two: TwoArms, points: Sequence[sp.Expr]) -> bool:
    claimed = two.reals.inside(map(two.reals.region.reduce, points), -sp.oo, sp.oo)
    kinks = two.shape.kinks
    return len(claimed) == len(kinks) and not any(map(two.reals.compare, claimed, kinks))


def differs(two: TwoArms, other: sp.Expr) -> bool:
    """Is there an x at which the surrogate and `other` differ?"""
    gap = Function.of(two.phi.formula - two.reals.region.reduce(other), two.reals)
    return not _vanishes(gap) or any(two.reals.sign(gap(point)) for point in gap.breaks)


def is_threshold(two: TwoArms, cost: sp.Expr, delta: sp.Expr) -> bool:
    if two.reals.sign(delta) <= 0:
        return False
    if two.concave:  # the conditions of Theorem 13 need no closed form
        example = Example(two, "withholding", cost, delta)
        names = ("positive-slope-at-delta", "differentiable-at-delta", "slope-ratio")
        return all(PROPERTIES[name].test(example) for name in names)
    return PROPERTIES["consistent"].test(Example(two, "withholding", cost, delta))


def is_maximiser(two: TwoArms, claimed: sp.Expr) -> bool:
    if two.maximiser is None:
        raise Undecided("the maximiser has no closed form to compare with")
    if _agree(claimed, two.maximiser, ETA, HALF, two.reals):
        return True
    if two.concave and two.path:  # the maximiser is unique at all but finitely many shares
        return False
    for eta in ((1 + fraction) / 2 for fraction in _SAMPLES):
        scores = [formula.subs(ETA, eta) for formula in (claimed, two.maximiser)]
        if not all(score.is_real for score in scores):
            return False
        if two.reals.compare(*(eta * two.phi(f) + (1 - eta) * two.phi(-f) for f in scores)):
            return False
    raise Undecided("it differs from the derived maximiser, but there may be several")


def is_psi(two: TwoArms, claimed: sp.Expr) -> bool:
    if two.psi is None:
        raise Undecided("ψ has no closed form to compare with")
    return _agree(claimed, two.psi, THETA, sp.S.Zero, two.reals)


MATCHES = {"maximiser": is_maximiser, "psi": is_psi}


def _agree(claimed: sp.Expr, derived: sp.Expr, variable: sp.Symbol, low: sp.Expr, reals: Reals) -> bool:
    """Are two formulas equal for `low` < variable < 1, apart from finitely many points?"""
    if derived.has(sp.oo):
        return False
    for fraction in _SAMPLES:
        gap = (claimed - derived).subs(variable, low + (1 - low) * fraction)
        if not gap.free_symbols and (gap.has(sp.I, sp.nan, sp.zoo) or sign_of(enclose(gap, {}, 128))):
            return False
    if not claimed.has(sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign) and neat(claimed - derived) == 0:
        return True
    inside = sp.And(sp.Lt(low, X), sp.Lt(X, 1))
    with suppress(InputError):
        parts = (sp.Piecewise((part.xreplace({variable: X}), inside), (0, True)) for part in (claimed, -derived))
        return _vanishes(Function.of(sp.Add(*parts), reals))
    return False


def _vanishes(gap: Function) -> bool:
    """Is every piece identically zero?"""
    reals = gap.reals
    for low, high, formula in gap.pieces:
        if factors_of(formula) == (0,):
            continue
        if factors_of(formula.diff(X)) == (0,) or factors_of(formula.diff(X, 2)) == (0,):  # straight: two points decide
            first = reals.between(low, high)
            if any(reals.sign(at(formula, point)) for point in (first, reals.between(first, high))):
                return False
        elif any(positive_cell(side * formula, low, high, reals) for side in (1, -1)):
            return False
    return True

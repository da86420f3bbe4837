"""Closed forms for the maximiser and the psi-transform, read off the maximiser's path."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.surrogates import ETA, THETA
from rateaudit.core.symbols import X, parameters_of
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.surrogates.algebra import factors_of, solve
from rateaudit.theory.surrogates.intervals import Root, as_rationals, enclose, enclose_on, sign_of
from rateaudit.theory.surrogates.path import Stage
from rateaudit.theory.surrogates.pieces import Function
from rateaudit.theory.surrogates.reals import INFINITIES, Reals, at

_NUMBERS = Reals(Region())
_FRACTIONS = [sp.Rational(n, 1009) for n in (523, 1, 211, 787, 1008)]
_Point = dict[sp.Symbol, sp.Expr]


def stage_maximiser(stage: Stage, phi: Function) -> sp.Expr | None:
    """Return the maximiser during one stage as a formula in eta, or None if there is no closed form.

    Algebra lists every branch of the solution. Evaluation at five shares picks the one that lies in the cell.
    """
    if stage.rests:
        return stage.low
    points = list(_sample_points(stage, phi))

    def sign(value: sp.Expr) -> int:
        if factors_of(value) == (0,):
            return 0
        if not (side := _NUMBERS.sign(value.xreplace(points[0]))):
            raise Undecided("the sample is degenerate")
        return side

    def fits(branch: sp.Expr, point: _Point) -> bool:
        value, low, high, slope = (part.xreplace(point) for part in (branch, stage.low, stage.high, stage.slope(ETA)))
        return _is_near_zero(at(slope, value)) and bool(_NUMBERS.inside([value], low, high)) and _is_real(value)

    with suppress(Undecided):
        for branch in (within(ATTEMPT, solve, stage.slope(ETA), sign) if points else None) or ():
            with suppress(Undecided):
                if all(fits(branch, point) for point in points):
                    branch = neat(branch)
                    bare = branch.replace(sp.Abs, lambda inner: sign(inner) * inner)
                    return bare if bare == branch or all(fits(bare, point) for point in points) else branch
    return None


def _sample_points(stage: Stage, phi: Function) -> Iterator[_Point]:
    region = phi.reals.region
    names = parameters_of(phi.formula, *region.facts)
    centre = region.witness(names) if names else {}
    for n, fraction in enumerate(_FRACTIONS if centre is not None else ()):
        assert centre is not None
        for spread in (sp.Rational(n + 1, 2) if n else sp.Rational(1, 7), sp.Rational(n + 1, 997), 0):
            point = {name: centre[name] * (1 + spread + spread * k / 5) ** (-1) ** n for k, name in enumerate(names)}
            if all(_NUMBERS.sign(fact.xreplace(point)) > 0 for fact in region.facts):
                start, end = stage.start.xreplace(point), stage.end.xreplace(point)
                share = start + (end - start) * fraction
                yield point | {ETA: share if share.is_Rational else _NUMBERS.between(share, share + (end - share) / 99)}
                break


def _is_real(value: sp.Expr) -> bool:
    return set(as_rationals(enclose(value, {}, 128))).isdisjoint(INFINITIES)


def _is_near_zero(value: sp.Expr) -> bool:
    low, high = as_rationals(enclose(value, {}, 256))
    return not value.has(sp.I) and low <= 0 <= high and {low, high}.isdisjoint(INFINITIES)


def maximiser(path: list[Stage], branches: list[sp.Expr | None]) -> sp.Expr | None:
    """Join the stages' maximisers into a formula for 0 < eta < 1. None if one is missing or none is finite."""
    if None in branches or all(branch == sp.oo for branch in branches):
        return None
    upper = _joined([(branch, sp.Lt(ETA, stage.end)) for stage, branch in zip(path, branches, strict=True)])
    if not upper.has(ETA):
        return upper * sp.sign(2 * ETA - 1)
    if len(path) == 1 and path[0].low == 0 and neat(upper.xreplace({ETA: 1 - ETA}) + upper) == 0:
        return upper
    below = [(neat(-b.xreplace({ETA: 1 - ETA})), sp.Lt(ETA, 1 - s.start)) for s, b in zip(path, branches, strict=True)]  # type: ignore[union-attr]
    return _joined([*reversed(below), *((b, sp.Lt(ETA, s.end)) for s, b in zip(path, branches, strict=True))])


def psi(path: list[Stage], branches: list[sp.Expr | None], phi: Function) -> sp.Expr | None:
    """Return sup Q - phi(0) at eta = (1 + theta)/2. None if a maximiser is missing or it is nowhere finite."""
    cases = []
    for stage, branch in zip(path, branches, strict=True):
        if branch is None:
            return None
        if branch == sp.oo:
            right, left = phi.limit(sp.oo, -1), phi.limit(-sp.oo, 1)
        elif stage.rests:
            right, left = phi(branch), phi(-branch)
        else:
            score = neat(branch.xreplace({ETA: (1 + THETA) / 2}))
            right, left = at(stage.right, score), at(stage.left, score)
        if {right, left}.isdisjoint(INFINITIES):
            gain = neat((1 + THETA) / 2 * right + (1 - THETA) / 2 * left - phi(sp.S.Zero))
        elif right == sp.oo:
            gain = sp.oo
        else:
            return None
        cases.append((gain, sp.Lt(THETA, 2 * stage.end - 1)))
    return None if all(gain == sp.oo for gain, _ in cases) else _joined(cases)


def _joined(cases: list[tuple[sp.Expr | None, sp.Basic]]) -> sp.Expr:
    """Make cases of (value, upper bound) into one formula; the last bound is dropped."""
    kept = [case for case, following in pairwise(cases) if case[0] != following[0]]
    return sp.Piecewise(*kept, (cases[-1][0], True), evaluate=False) if kept else cases[-1][0]


def neat(formula: sp.Expr, *shares: sp.Symbol) -> sp.Expr:
    """Shorten a formula in which eta, theta and `shares` lie between 0 and 1."""
    if formula.is_Atom or formula.has(Root):
        return formula
    with suppress(Undecided):
        return within(ATTEMPT, _neat, formula, {ETA, THETA, *shares} & formula.free_symbols)
    return formula


def _neat(formula: sp.Expr, shares: set[sp.Symbol]) -> sp.Expr:
    # While 1 - s and 1 + s are positive symbols, SymPy splits their roots and logs soundly.
    names = {1 + side * s: sp.Symbol(f"_{s}{side}", positive=True) for s in shares for side in (1, -1)}
    meaning = {name: value for value, name in names.items()}
    hide = names | {-value: -name for value, name in names.items()}

    def factored(part: sp.Expr) -> sp.Expr:
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(sp.factor(part.xreplace(meaning))))
        return sp.Mul(*(hide.get(base, base) ** exponent for base, exponent in powers))

    def inner(node: sp.Expr) -> sp.Expr:
        if node.is_Atom:
            return node
        parts = [inner(argument) for argument in node.args]
        if isinstance(node, sp.log) or (node.is_Pow and not node.exp.is_Integer):
            parts[0] = factored(parts[0])
        if isinstance(node, sp.atan) and isinstance(parts[0], sp.tan) and _is_principal(parts[0].args[0], shares):
            return parts[0].args[0]
        if isinstance(node, sp.tanh) and parts[0].has(sp.log):
            growth = sp.exp(sp.expand(2 * parts[0]))
            return factored((growth - 1) / (growth + 1))
        if isinstance(node, sp.erfinv) and (argument := sp.expand(parts[0])).could_extract_minus_sign():
            return -sp.erfinv(-argument)
        return node.func(*parts)

    hidden = inner(formula)
    groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(sp.expand(hidden)):
        plain = sp.Mul(*map(_rational_part, sp.Mul.make_args(term)))
        groups[term / plain if plain != 0 else plain] += plain
    grouped = sp.Add(*(factored(plain) * rest for rest, plain in groups.items()))
    for share in shares:
        grouped = grouped.subs(sp.sqrt(names[1 - share] * names[1 + share]), sp.sqrt(1 - share**2))
    small = len(groups) == 2 and all(plain.is_Rational and abs(plain.p) < 5 for plain in groups.values())
    joined = sp.logcombine(grouped) if small else grouped
    forms = [form.xreplace(meaning) for form in (grouped, joined, hidden, sp.factor_terms(hidden))]
    if formula.is_rational_function() or forms[2].is_rational_function():
        forms.append(factored(hidden).xreplace(meaning))
    return min([*forms, sp.expand_mul(forms[0]), formula], key=lambda form: (sp.count_ops(form), len(str(form))))


def _is_principal(angle: sp.Expr, shares: set[sp.Symbol]) -> bool:
    """Is the angle between -pi/2 and pi/2 for all shares?"""
    box = dict.fromkeys(shares, enclose_on(X, sp.S.Zero, sp.S.One))
    return sign_of(enclose(sp.pi**2 / 4 - angle**2, box, 64)) == 1


def _rational_part(factor: sp.Expr) -> sp.Expr:
    """Return the part of a factor that is a rational function: u for u^(3/2), and 1 for log(u)."""
    base, exponent = factor.as_base_exp()
    if factor.is_Rational:
        return factor
    plain = exponent.is_Rational and base.free_symbols and base.is_rational_function()
    return base ** (exponent // 1) if plain else sp.S.One

"""Where a smooth formula is positive, negative and zero on an interval.

Zeros come from closed forms, from interval arithmetic, or from Rolle's theorem. Each method returns points that
include every isolated zero, so one exact evaluation gives the sign between two of them.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X, parameters_of
from rateaudit.theory.surrogates.algebra import Generators, factors_of, solve
from rateaudit.theory.surrogates.intervals import Root, as_rationals, enclose, enclose_on, sign_of, weak_sign_of
from rateaudit.theory.surrogates.limits import limit
from rateaudit.theory.surrogates.reals import INFINITIES, Reals, at

MAX_DERIVATIVES = 8
FEW_BOXES, MANY_BOXES = 24, 600
_SIMPLER_DERIVATIVE = (sp.log, sp.erf, sp.erfc, sp.atan, sp.asinh)

Cell = tuple[sp.Expr, sp.Expr]


def chart(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals) -> list[tuple[sp.Expr, sp.Expr, int]]:
    """Cut (low, high) into open cells on each of which `formula` has one sign. Return (start, end, sign).

    Every part of the formula must be analytic on (low, high).

    >>> from rateaudit.theory.orders.signs import Region
    >>> chart(sp.exp(X) - 2, -sp.oo, sp.oo, Reals(Region()))
    [(-oo, log(2), -1), (log(2), oo, 1)]
    """
    points = [low, *zeros(formula, low, high, reals), high]
    return [(start, end, sign_on(formula, start, end, reals)) for start, end in pairwise(points)]


def positive_cell(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals) -> Cell | None:
    """Return a cell on which `formula` is positive, or None if there is provably none."""
    if weak_sign_of(enclose_on(-formula, low, high)) == 1:
        return None
    try:
        return next(((start, end) for start, end, sign in chart(formula, low, high, reals) if sign > 0), None)
    except Undecided:
        pending = [] if parameters_of(formula, low, high) else [(low, high)]
        for start, end in islice(pending, MANY_BOXES):  # with zeros past counting, one box may still settle it
            enclosure = enclose_on(formula, start, end)
            if sign_of(enclosure) == 1:
                return start, end
            if weak_sign_of(enclosure) != -1:
                middle = _cut(start, end, reals)
                pending += [(start, middle), (middle, end)]
        raise


def sign_on(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals) -> int:
    """Return the sign on a cell where the formula has no isolated zero."""
    if not formula.has(X):
        return reals.sign(formula)
    if isinstance(formula, sp.exp) or (formula.is_Pow and not formula.exp.is_Integer):
        return 1
    if formula.is_Pow and formula.exp.is_even and formula.exp < 0:
        return 1
    if parameters_of(formula, low, high):  # keep the questions about parameters as plain as can be
        if formula.is_Mul:
            return int(sp.prod(sign_on(factor, low, high, reals) for factor in formula.args))
        if formula.is_Pow:
            return sign_on(formula.base, low, high, reals) ** abs(int(formula.exp))
        if side := _one_signed(formula, low, high):
            return side
    return reals.sign(at(formula, reals.between(low, high)))


def zeros(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals, depth: int = 0) -> list[sp.Expr]:
    """Return points of (low, high), in order, that include every isolated zero."""
    return reals.inside(_candidates(formula, low, high, reals, depth), low, high)


def _candidates(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals, depth: int) -> Iterator[sp.Expr]:
    if not formula.has(X) or _one_signed(formula, low, high):
        return
    if formula.is_Mul or formula.is_Pow:
        parts = formula.args if formula.is_Mul else [formula.base] if formula.exp.is_positive else []
        for part in parts:
            yield from _candidates(part, low, high, reals, depth)
    elif (found := solve(formula, reals.sign)) is not None:
        yield from found
    else:
        for factor in factors_of(formula):
            if not _one_signed(factor, low, high):
                found = solve(factor, reals.sign)
                yield from _implicit(factor, low, high, reals, depth) if found is None else found


def _one_signed(formula: sp.Expr, low: sp.Expr, high: sp.Expr) -> int | None:
    """Return the sign if the formula's shape or its enclosure shows that it never vanishes on (low, high)."""
    if isinstance(formula, sp.exp | sp.erfc) or (formula.is_Pow and not formula.exp.is_Integer and formula.has(X)):
        return 1
    if formula.is_Symbol and formula != X:
        return 1
    if formula == X and (low.is_nonnegative or high.is_nonpositive):
        return 1 if low.is_nonnegative else -1
    if sign := sign_of(enclose_on(formula, low, high)):
        return sign
    if formula.is_Pow and formula.exp.is_Integer:
        sign = _one_signed(formula.base, low, high)
        return sign and sign ** abs(int(formula.exp))
    if formula.is_Mul:
        return int(sp.prod(_one_signed(factor, low, high) or 0 for factor in formula.args)) or None
    if formula.is_Add and len(weak := {weak_sign_of(enclose_on(term, low, high)) for term in formula.args}) == 1:
        sign = weak.pop()
        return sign if sign and any(_one_signed(term, low, high) for term in formula.args) else None
    return None


def _implicit(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals, depth: int) -> list[sp.Expr]:
    """Find the zeros of an irreducible formula that has no closed form."""
    numeric = not parameters_of(formula, low, high)
    if numeric and _boxes(formula, low, high, reals, FEW_BOXES) == []:
        return []
    if depth < MAX_DERIVATIVES and not formula.has(sp.sin, sp.cos, sp.tan):
        with suppress(Undecided):
            return _by_rolle(formula, low, high, reals, depth)
    cells = _boxes(formula, low, high, reals, MANY_BOXES) if numeric and not depth else None
    if cells is None:
        raise Undecided(f"the zeros of {sp.sstr(formula)[:80]} cannot be located")
    crossings = [root for cell in cells for root in _crossing(formula, sp.S.One, formula.diff(X), cell, reals)]
    return [*crossings, *(end for cell in cells for end in cell)]


def _boxes(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals, most: int) -> list[Cell] | None:
    """Return cells, on each of which the formula is monotone, that hold all its zeros; None if over budget."""
    slope = formula.diff(X)
    pending = [(low, high)]
    monotone: list[Cell] = []
    for _ in range(most):
        if not pending:
            return monotone
        start, end = pending.pop(0)
        if sign_of(enclose_on(formula, start, end)):
            continue
        if sign_of(enclose_on(slope, start, end)):
            monotone.append((start, end))
        else:
            middle = _cut(start, end, reals)
            pending += [(start, middle), (middle, end)]
    return None


def _cut(low: sp.Expr, high: sp.Expr, reals: Reals) -> sp.Expr:
    """Return a rational near the middle, or well out along an infinite cell."""
    if low == -sp.oo or high == sp.oo:
        inner = reals.between(low, high)
        return inner + (2 * abs(inner)) * (1 if high == sp.oo else -1)
    return reals.between((2 * low + high) / 3, (low + 2 * high) / 3)


def _by_rolle(formula: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals, depth: int) -> list[sp.Expr]:
    """Divide so that differentiating simplifies. The quotient is monotone between the zeros of its slope."""
    divisor, slope = _simplifying_divisor(formula)
    found = zeros(divisor, low, high, reals, depth + 1)
    for start, end in pairwise([low, *found, high]):
        turns = zeros(slope, start, end, reals, depth + 1)
        found += [turn for turn in turns if not reals.sign(at(formula, turn))]
        for cell in pairwise([start, *turns, end]):
            found += _crossing(formula, divisor, slope, cell, reals)
    return found


def _simplifying_divisor(formula: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Return B, and a formula with the zeros of (formula/B)', which has one transcendental term fewer."""
    generators = Generators(formula)
    meaning = generators.meaning
    moving = sorted((s for s in meaning if meaning[s].has(X) and meaning[s] != X), key=lambda s: -meaning[s].count(X))
    numerator, denominator = sp.fraction(sp.together(generators.rational))
    outer = [symbol for symbol in moving if isinstance(meaning[symbol], _SIMPLER_DERIVATIVE)]
    if outer:
        divisor = sp.Poly(numerator, max(outer, key=lambda symbol: sp.count_ops(meaning[symbol]))).LC()
    elif moving:
        terms = sp.Poly(numerator, *moving).terms()
        powers, _ = min(terms, key=lambda term: (sp.degree(term[1].xreplace(meaning), X), sum(term[0])))
        divisor = sp.prod(map(pow, moving, powers))
    else:
        divisor = sp.S.One
    top, bottom = numerator.xreplace(meaning), divisor.xreplace(meaning)
    return bottom / denominator.xreplace(meaning), top.diff(X) * bottom - top * bottom.diff(X)


def _crossing(formula: sp.Expr, divisor: sp.Expr, slope: sp.Expr, cell: Cell, reals: Reals) -> list[sp.Expr]:
    """Return the zero, if there is one, on a cell where formula/divisor is monotone with the sign of `slope`."""
    first = -sign_on(slope, *cell, reals) * sign_on(divisor, *cell, reals)  # the formula's sign before a zero

    def reaches(sign: int, end: sp.Expr, side: int) -> bool:
        """Does the formula take this sign near one end?"""
        if end in INFINITIES and not parameters_of(formula, *cell):
            far = reals.between(*cell) - side * 64
            if sign_of(enclose_on(formula, far, far)) == sign:
                return True
        with suppress(Undecided):
            if found := reals.compare(limit(formula, end, side, reals), sp.S.Zero):
                return found == sign
        quotient = limit(sp.Add(*(term / divisor for term in sp.Add.make_args(formula))), end, side, reals)
        return reals.compare(quotient, sp.S.Zero) * sign_on(divisor, *cell, reals) == sign

    ends = sorted([(first, cell[0], 1), (-first, cell[1], -1)], key=lambda end: end[1] in INFINITIES)
    return [only_zero(formula, *cell, first, reals)] if first and all(reaches(*end) for end in ends) else []


def only_zero(formula: sp.Expr, low: sp.Expr, high: sp.Expr, first: int, reals: Reals) -> sp.Expr:
    """Locate the zero of a formula that is known to have just one on a cell, with sign `first` before it."""
    if parameters_of(formula, low, high):
        if reals.inside([sp.S.Zero], low, high) and not reals.sign(at(formula, sp.S.Zero)):
            return sp.S.Zero
        raise Undecided(f"a zero of {formula} has no closed form; give the parameters values")
    bracket: dict[int, sp.Expr] = {}
    for step in range(400):
        middle = _cut(low, high, reals) if step else reals.between(low, high)
        sign = reals.sign(at(formula, middle))
        if not sign:
            return middle
        bracket[sign] = middle
        low, high = (middle, high) if sign == first else (low, middle)
        if len(bracket) == 2:
            return _plainest(Root(formula, bracket[first], bracket[-first]), reals)
    raise Undecided(f"a zero of {formula} cannot be bracketed")


def _plainest(root: Root, reals: Reals) -> sp.Expr:
    """Return the root as a rational if it is a simple one."""
    low, high = as_rationals(enclose(root, {}, 64))
    guess = reals.between(low, high) if low < high and {low, high}.isdisjoint(INFINITIES) else root.low
    return guess if guess.q < 10**6 and not reals.sign(at(root.formula, guess)) else root

"""Concavity, boundedness, kinks and the other hypotheses that the theorems place on a surrogate."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X, parameters_of
from rateaudit.theory.surrogates.charts import positive_cell
from rateaudit.theory.surrogates.intervals import as_rationals, enclose, enclose_on, sign_of
from rateaudit.theory.surrogates.limits import limit
from rateaudit.theory.surrogates.pieces import Function, Piece
from rateaudit.theory.surrogates.reals import INFINITIES, at

ZERO = sp.S.Zero
_SAMPLES = [sp.Rational(n, 2) * side for n in (1, 2, 4, 6, 10, 20, 200) for side in (-1, 1)]


class Shape:
    """The properties of one function. Each is worked out when first read, and may raise `Undecided`."""

    def __init__(self, phi: Function) -> None:
        self.phi, self.reals = phi, phi.reals

    @cached_property
    def jumps(self) -> list[sp.Expr]:
        """The points of discontinuity."""
        phi = self.phi
        if not phi.formula.has(sp.Piecewise, sp.sign):
            return []
        return [p for p in phi.breaks if any(self.reals.compare(phi.limit(p, side), phi(p)) for side in (-1, 1))]

    def slopes(self, point: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """Return the left and right derivatives. Across a jump a derivative is infinite."""

        def slope(side: int) -> sp.Expr:
            step = self.reals.compare(self.phi.limit(point, side), self.phi(point)) if self.jumps else 0
            return side * step * sp.oo if step else self.phi.slope(point, side)

        return slope(-1), slope(1)

    @cached_property
    def kinks(self) -> list[sp.Expr]:
        """The points where the function is not differentiable."""
        slopes = ((point, *self.slopes(point)) for point in self.phi.breaks)
        return [point for point, left, right in slopes if left in INFINITIES or self.reals.compare(left, right)]

    @cached_property
    def convex_spot(self) -> sp.Expr | None:
        """A point at which concavity fails, or None if the function is concave."""
        if self.jumps:
            return self.jumps[0]
        curvatures = [(low, high, formula.diff(X, 2)) for low, high, formula in self.phi.pieces]
        for low, high, curvature in curvatures:
            if not parameters_of(low, high):
                for point in sorted(self.reals.inside(_SAMPLES, low, high), key=abs):
                    if sign_of(enclose(curvature, {X: enclose(point, {}, 128)}, 128)) == 1:
                        return point
        for point in self.phi.breaks:
            if self.reals.compare(*self.slopes(point)) < 0:
                return point
        for piece, (low, high, curvature) in zip(self.phi.pieces, curvatures, strict=True):
            if not self._concave_term_by_term(piece) and (cell := positive_cell(curvature, low, high, self.reals)):
                return self.reals.between(*cell)
        return None

    def _concave_term_by_term(self, piece: Piece) -> bool:
        """A sum of concave terms is concave, and each term is far easier than the sum, more so in its own variable."""
        terms = [t for t in sp.Add.make_args(sp.expand_mul(piece.formula, deep=False)) if t.diff(X).has(X)]
        if len(terms) == 1 and set(_straight_parts(piece.formula)) <= {X, -X}:
            return False  # nothing would be gained
        with suppress(Undecided):
            return all(self._concave_term(term, piece.low, piece.high) for term in terms)
        return False

    def _concave_term(self, term: sp.Expr, low: sp.Expr, high: sp.Expr) -> bool:
        weight, rest = term.as_independent(X, as_Add=False)
        if not (weight.is_number or weight.is_positive or weight.is_negative):
            return False  # asking for its sign would split the region, perhaps for nothing
        plain = _in_own_variable(Piece(low, high, self.reals.sign(weight) * rest))
        return not positive_cell(plain.formula.diff(X, 2), plain.low, plain.high, self.reals)

    @property
    def concave(self) -> bool:
        return self.convex_spot is None

    def chord_above(self) -> tuple[sp.Expr, sp.Expr] | None:
        """Return u and v such that phi((u+v)/2) < (phi(u) + phi(v))/2, if some are found."""
        point = self.convex_spot
        if point is None or parameters_of(self.phi.formula):
            return None
        for power in (0, 1, 2, 4, 8, 12, 16, 32, 64, 128, 256, 1024):
            h = sp.Rational(1, 10**power)
            for u, v in ((point - h, point + h), (point - 2 * h, point), (point, point + 2 * h)):
                if self.reals.compare(self.phi(u) + self.phi(v), 2 * self.phi((u + v) / 2)) > 0:
                    return u, v
        return None

    @cached_property
    def bounded_above(self) -> bool:
        """An analytic piece can be unbounded only towards one of its ends."""
        return all_hold(
            lambda piece=piece, side=side: self._bounded_towards(piece, side)
            for piece in self.phi.pieces
            for side in (1, -1)
        )

    def _bounded_towards(self, piece: Piece, side: int) -> bool:
        end = piece.high if side > 0 else piece.low
        if end not in INFINITIES and not self.phi.formula.has(sp.Piecewise, sp.sign):
            return True
        inner = self.reals.between(piece.low, piece.high)
        cell = (inner, end) if side > 0 else (end, inner)
        terms = sp.Add.make_args(piece.formula)
        risky = [term for term in terms if as_rationals(enclose_on(term, *cell))[1] == sp.oo]
        if not risky:
            return True
        if end in INFINITIES and self._known_concave() and self._turns_down(side):
            return True
        easier = [term for term in terms if term in risky or not term.has(sp.Function)]  # the rest is bounded above
        if len(easier) < len(terms):
            with suppress(Undecided):
                if limit(sp.Add(*easier), end, -side, self.reals) != sp.oo:
                    return True
        return limit(piece.formula, end, -side, self.reals) != sp.oo

    def _turns_down(self, side: int) -> bool:
        points = [ZERO] if parameters_of(self.phi.formula) else [ZERO, sp.Integer(16 * side)]
        return any(side * self.reals.sign(self.phi.slope(point, side)) <= 0 for point in points)

    def _known_concave(self) -> bool:
        return "convex_spot" in self.__dict__ and self.concave

    @cached_property
    def non_decreasing(self) -> bool:
        if any(self.reals.compare(slope, ZERO) < 0 for point in self.jumps for slope in self.slopes(point)):
            return False
        return not any(positive_cell(-formula.diff(X), low, high, self.reals) for low, high, formula in self.phi.pieces)

    @cached_property
    def flat_tail(self) -> bool:
        """Is the function constant from some point on?"""
        low, high, formula = self.phi.pieces[-1]
        slope = formula.diff(X)
        if self.reals.sign(at(slope, self.reals.between(low, high))):
            return False
        return not any(positive_cell(side * slope, low, high, self.reals) for side in (1, -1))

    @cached_property
    def rises_at_zero(self) -> bool:
        """Is the function differentiable at 0, with a positive slope?"""
        left, right = self.slopes(ZERO)
        return right != sp.oo and self.reals.compare(right, ZERO) > 0 and not self.reals.compare(left, right)


def _in_own_variable(piece: Piece) -> Piece:
    """Write g(s*x + b) as g(x) on the matching interval, which leaves concavity as it is."""
    lines = _straight_parts(piece.formula)
    slope = lines[0].diff(X)
    if not (slope.is_positive or slope.is_negative):
        return piece
    inner = lines[0] if slope.is_positive else -lines[0]
    inverse = (X - at(inner, ZERO)) / abs(slope)
    formula = piece.formula.xreplace({part: sp.expand(at(part, inverse)) for part in lines})
    low, high = (end if end in INFINITIES else at(inner, end) for end in piece[:2])
    return Piece(low, high, formula)


def _straight_parts(node: sp.Expr) -> list[sp.Expr]:
    """Return the largest parts of a formula that are of the first degree in x."""
    if not node.has(X):
        return []
    if node.is_polynomial(X) and not node.diff(X).has(X):
        return [node]
    return [part for argument in node.args for part in _straight_parts(argument)]


def all_hold(tests: Iterator[Callable[[], bool]]) -> bool:
    """Like `all`, but a test that is undecided matters only if none is false."""
    open_question = None
    for test in tests:
        try:
            if not test():
                return False
        except Undecided as reason:
            open_question = reason
    if open_question:
        raise open_question
    return True

"""A formula with max, min, abs and cases, resolved into analytic pieces between exact breakpoints."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice, pairwise
from typing import Any, NamedTuple

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.orders.signs import RELATION_SIGNS
from rateaudit.theory.surrogates.charts import sign_on, zeros
from rateaudit.theory.surrogates.intervals import enclose_on, explicit, sign_of
from rateaudit.theory.surrogates.limits import limit
from rateaudit.theory.surrogates.reals import Reals, at

MAX_PIECES = 100
_ENTIRE = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.erf, sp.erfc, sp.atan, sp.asinh)
_Sign = Callable[[sp.Expr], int]


class Piece(NamedTuple):
    """A formula that is analytic on the open interval (low, high)."""

    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr


class NotReal(InputError):
    """The formula is not real and finite at `point`."""

    def __init__(self, point: sp.Expr) -> None:
        self.point = point
        super().__init__(point)

    def __str__(self) -> str:
        return f"it is not real and finite at x = {explicit(self.point)}. Define it on the whole line."


@dataclass(frozen=True)
class Function:
    """A real function on the whole line."""

    formula: sp.Expr
    pieces: tuple[Piece, ...]
    reals: Reals

    @classmethod
    def of(cls, formula: sp.Expr, reals: Reals) -> "Function":
        """Resolve a formula, or raise `NotReal`."""
        _value(formula, sp.S.Zero, reals)
        try:
            resolved = list(islice(_resolve(formula, -sp.oo, sp.oo, reals), 10 * MAX_PIECES))
        except Undecided:
            for point in range(-8, 9):  # a sample may still show that the input is bad
                _value(formula, sp.Integer(point), reals)
            raise
        pieces: list[Piece] = []
        for piece in resolved:
            value = _value(formula, piece.low, reals) if pieces else None
            if pieces and pieces[-1].formula == piece.formula and _passes_through(piece, value, reals):
                piece = piece._replace(low=pieces.pop().low)
            pieces.append(piece)
        if len(pieces) > MAX_PIECES or pieces[-1].high != sp.oo:
            raise Undecided(f"it has more than {MAX_PIECES} pieces")
        return cls(formula, tuple(pieces), reals)

    @property
    def breaks(self) -> list[sp.Expr]:
        return [piece.low for piece in self.pieces[1:]]

    def __call__(self, point: sp.Expr) -> sp.Expr:
        return _value(self.formula, point, self.reals)

    def beside(self, point: sp.Expr, side: int) -> sp.Expr:
        """Return the formula just above (side 1) or just below (side -1) a point."""
        reach = 1 if side > 0 else 0
        ahead = (piece for piece in self.pieces if self.reals.compare(piece.high, point) >= reach)
        return next(ahead).formula

    def limit(self, point: sp.Expr, side: int) -> sp.Expr:
        return limit(self.beside(point, side), point, side, self.reals)

    def slope(self, point: sp.Expr, side: int) -> sp.Expr:
        """Return the limit of the slope on one side. Where the function is continuous it is the one-sided slope."""
        return limit(self.beside(point, side).diff(X), point, side, self.reals)

    def mirrored(self) -> "Function":
        """Return x -> phi(-x)."""
        pieces = (Piece(-high, -low, at(formula, -X)) for low, high, formula in reversed(self.pieces))
        return Function(at(self.formula, -X), tuple(pieces), self.reals)

    def folded(self) -> list[tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr]]:
        """Cut the positive half-line into (low, high, phi(x), phi(-x)), with both formulas analytic."""
        cuts = self.reals.inside([*self.breaks, *(-point for point in self.breaks)], sp.S.Zero, sp.oo)
        cells = pairwise([sp.S.Zero, *cuts, sp.oo])
        return [(low, high, self.beside(low, 1), at(self.beside(-low, -1), -X)) for low, high in cells]


def _passes_through(piece: Piece, value: sp.Expr, reals: Reals) -> bool:
    """Is the formula analytic at the piece's low end, with this value?"""
    guards = [guard for node in piece.formula.atoms(sp.Pow, sp.log) for guard in _guards(node, node.args)]
    guards.sort(key=sp.count_ops)
    regular = all(reals.sign(at(guard, piece.low)) for guard in guards)
    return regular and not reals.compare(at(piece.formula, piece.low), value)


def _guards(node: sp.Basic, arguments: Any) -> list[sp.Expr]:
    """Return the formulas at whose zeros a node switches branch or stops being analytic."""
    if isinstance(node, sp.Max | sp.Min):
        return [left - right for left, right in combinations(arguments, 2)]
    if isinstance(node, sp.Abs | sp.sign | sp.log) or (node.is_Pow and not (node.exp.is_Integer and node.exp > 0)):
        return [arguments[0]]
    return []


def _apply(node: sp.Basic, arguments: list[sp.Expr], sign: _Sign, point: Callable[[], sp.Expr]) -> sp.Expr:
    """Rebuild a node from resolved arguments, where each of its guards has one sign."""
    first = arguments[0]
    if isinstance(node, sp.Max | sp.Min):
        wanted = 1 if isinstance(node, sp.Max) else -1
        for argument in arguments[1:]:
            first = argument if sign(first - argument) == -wanted else first
        return first
    if isinstance(node, sp.Abs | sp.sign):
        return sign(first) * (first if isinstance(node, sp.Abs) else sp.S.One)
    if _guards(node, arguments):
        side = sign(first)
        if node.is_Pow and not side and sign(arguments[1]) >= 0:
            return sp.S.Zero if sign(arguments[1]) else sp.S.One
        if not side or (side < 0 and not (node.is_Pow and arguments[1].is_Integer)):
            raise NotReal(point())
    # SymPy would turn sqrt(x**2) back into Abs(x).
    value = node.func(*arguments)
    if value.has(sp.zoo, sp.nan):
        raise NotReal(point())
    return value.replace(sp.Abs, lambda inner: sign(inner) * inner) if node.is_Pow else value


def _holds(condition: Any, sign: _Sign) -> bool:
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        return (all if isinstance(condition, sp.And) else any)(_holds(part, sign) for part in condition.args)
    if isinstance(condition, sp.Not | sp.ITE):
        return _holds(condition.to_nnf(), sign)
    return sign(condition.lhs - condition.rhs) in RELATION_SIGNS[condition.rel_op]


def _value(node: sp.Expr, point: sp.Expr, reals: Reals) -> sp.Expr:
    if not node.args:
        return point if node == X else node
    if isinstance(node, sp.Piecewise):
        for branch, condition in node.args:
            if _holds(condition, lambda guard: reals.sign(_value(guard, point, reals))):
                return _value(branch, point, reals)
        raise NotReal(point)
    arguments = [_value(argument, point, reals) for argument in node.args]
    return _apply(node, arguments, reals.sign, lambda: point)


def _resolve(node: sp.Expr, low: sp.Expr, high: sp.Expr, reals: Reals) -> Iterator[Piece]:
    if not node.has(X):
        yield Piece(low, high, _value(node, sp.S.Zero, reals))
    elif node == X:
        yield Piece(low, high, node)
    elif isinstance(node, sp.Piecewise):
        yield from _resolve_cases(list(node.args), low, high, reals)
    else:
        for start, end, arguments in _resolve_together(node.args, low, high, reals):
            _require_known(node, arguments, start, end)
            for a, b in _cells(_guards(node, arguments), start, end, reals):
                signs = _signs_on(a, b, reals)
                yield Piece(a, b, _apply(node, arguments, signs, lambda a=a, b=b: reals.between(a, b)))  # type: ignore[misc]


def _signs_on(low: sp.Expr, high: sp.Expr, reals: Reals) -> _Sign:
    return lambda guard: sign_on(guard, low, high, reals)


def _cells(guards: list[sp.Expr], low: sp.Expr, high: sp.Expr, reals: Reals) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    cuts = [cut for guard in guards for cut in zeros(guard, low, high, reals)]
    return pairwise([low, *reals.inside(cuts, low, high), high])


def _resolve_together(
    nodes: Any, low: sp.Expr, high: sp.Expr, reals: Reals
) -> Iterator[tuple[sp.Expr, sp.Expr, list[sp.Expr]]]:
    if not nodes:
        yield low, high, []
        return
    for piece in _resolve(nodes[0], low, high, reals):
        for start, end, rest in _resolve_together(nodes[1:], piece.low, piece.high, reals):
            yield start, end, [piece.formula, *rest]


def _resolve_cases(cases: list[Any], low: sp.Expr, high: sp.Expr, reals: Reals) -> Iterator[Piece]:
    """Resolve each branch only where it is used: a pole elsewhere does no harm."""
    if not cases:
        raise NotReal(reals.between(low, high))
    branch, condition = cases[0]
    relations = sorted(condition.atoms(sp.Rel), key=sp.default_sort_key)
    guards = [relation.lhs - relation.rhs for relation in relations]
    for start, end, resolved in _resolve_together(guards, low, high, reals):
        for a, b in _cells(resolved, start, end, reals):
            point = reals.between(a, b)
            if _holds(condition, lambda guard, point=point: reals.sign(_value(guard, point, reals))):  # type: ignore[misc]
                yield from _resolve(branch, a, b, reals)
            else:
                yield from _resolve_cases(cases[1:], a, b, reals)


def _require_known(node: sp.Expr, arguments: list[sp.Expr], low: sp.Expr, high: sp.Expr) -> None:
    if node.is_Add or node.is_Mul or node.is_Pow or isinstance(node, _ENTIRE) or _guards(node, arguments):
        return
    if isinstance(node, sp.tan):
        if sign_of(enclose_on(sp.cos(arguments[0]), low, high)):
            return
        if arguments[0].diff(X).is_number and arguments[0].has(X) and (low, high) == (-sp.oo, sp.oo):
            raise NotReal((sp.pi / 2 - at(arguments[0], sp.S.Zero)) / arguments[0].diff(X))
    raise Undecided(
        f"the function {node.func.__name__} is out of reach here; use powers, exp, log, erf, atan and the like"
    )

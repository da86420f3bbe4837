"""A region of parameter space, through which every decision about a sign passes."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import parameters_of
from rateaudit.theory.orders.exact import evident_sign, number_sign, open_factors, tidy
from rateaudit.theory.orders.feasibility import Point, find_point, may_hold

RELATION_SIGNS = {">": {1}, ">=": {0, 1}, "<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}}


class Split(Exception):
    """The region does not fix the sign of `factor`. `regimes.explore` reruns the task for each sign."""

    def __init__(self, factor: sp.Expr) -> None:
        self.factor = factor


@dataclass(frozen=True)
class Region:
    """Positive parameters, cut down by decisions. A boundary is held by solving for one parameter."""

    decisions: tuple[tuple[sp.Expr, int], ...] = ()
    facts: frozenset[sp.Expr] = frozenset()
    """Expressions in the unsolved parameters that are positive here."""
    solved: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    unsolved: tuple[sp.Expr, ...] = ()
    """Expressions that vanish here but could not be solved for a parameter. Such a region has no witness."""

    def boundaries(self) -> int:
        """Return how many equations hold here; 0 for an open region."""
        return len(self.solved) + len(self.unsolved)

    def reduce(self, expression: Any) -> Any:
        """Eliminate the parameters that this region's boundaries fix. Apply it to a task's inputs."""
        reduced = expression.xreplace(dict(self.solved)) if self.solved else expression
        if self.solved and reduced.has(sp.zoo, sp.nan):
            raise Undecided(f"{expression} is undefined on this boundary")
        return reduced

    def sign(self, expression: sp.Expr) -> int:
        """Return the sign throughout the region, or raise `Split`."""
        if expression.is_Rational:
            return number_sign(expression)
        sign, factors = open_factors(self.reduce(expression))
        for factor, power in factors:
            sign *= self._factor_sign(factor) ** power
        return sign

    def _factor_sign(self, factor: sp.Expr) -> int:
        if factor in self.unsolved:
            return 0
        for sign in (1, -1):
            if sign * factor in self.facts:
                return sign
        possible = [sign for sign in (1, -1) if may_hold(self.facts | {sign * factor})]
        # A factor that touches zero without crossing it would still need its own case.
        if len(possible) == 1 and (_is_linear(factor) or self.narrowed(factor, 0) is None):
            return possible[0]
        raise Split(factor)

    def holds(self, condition: Any) -> bool:
        """Decide comparisons joined by And and Or throughout the region, or raise `Split`."""
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self.holds, condition.args))
        return self.sign(condition.lhs - condition.rhs) in RELATION_SIGNS[condition.rel_op]

    def narrowed(self, factor: sp.Expr, sign: int) -> "Region | None":
        """Return the part where `factor` has this sign, or None if that is provably empty."""
        decisions = (*self.decisions, (factor, sign))
        if sign:
            facts = self.facts | {sign * factor}
            return Region(decisions, facts, self.solved, self.unsolved) if may_hold(facts) else None
        roots = _roots(factor)
        if roots is not None:
            parts = [part for root in roots if (part := self._fixed(*root, decisions))]
            if len(parts) < 2:
                return parts[0] if parts else None
        return Region(decisions, self.facts, self.solved, (*self.unsolved, factor))

    def _fixed(self, name: sp.Symbol, value: sp.Expr, decisions: tuple[tuple[sp.Expr, int], ...]) -> "Region | None":
        facts = set()
        for fact in (*self.facts, name):
            sign, factors = open_factors(fact.xreplace({name: value}))
            if factors:
                facts.add(sp.expand(sign * sp.Mul(*(factor**power for factor, power in factors))))
            elif sign != 1:
                return None
        solved = (*((other, tidy(old.xreplace({name: value}))) for other, old in self.solved), (name, value))
        return Region(decisions, frozenset(facts), solved, self.unsolved) if may_hold(frozenset(facts)) else None

    def witness(self, parameters: tuple[sp.Symbol, ...]) -> Point | None:
        """Return exact values of `parameters` inside the region, if some are found."""
        found = None if self.unsolved else find_point(self.facts)
        if found is None:
            return None
        point = {name: self.reduce(name) for name in parameters}
        return {
            name: value.xreplace(dict.fromkeys(value.free_symbols, sp.S.One) | found) for name, value in point.items()
        }


def _is_linear(factor: sp.Expr) -> bool:
    """A polynomial of degree one changes sign wherever it vanishes."""
    polynomial = factor.as_poly(*parameters_of(factor))
    return polynomial is not None and polynomial.total_degree() == 1


def _radicals(expression: sp.Expr) -> list[sp.Expr]:
    return [power for power in expression.atoms(sp.Pow) if not power.exp.is_Integer]


def _roots(factor: sp.Expr) -> list[tuple[sp.Symbol, sp.Expr]] | None:
    """Solve factor = 0 for one parameter, or return None."""
    names = parameters_of(factor)[::-1]
    polynomials = [(name, polynomial) for name in names if (polynomial := factor.as_poly(name)) is not None]
    linear = [(name, *p.all_coeffs()) for name, p in polynomials if p.degree() == 1 and evident_sign(p.LC())]
    if linear:
        name, slope, rest = min(linear, key=lambda entry: not entry[1].is_number)
        return [(name, tidy(-rest / slope))]
    for name, polynomial in polynomials:
        if len(polynomial.terms()) == 2 and polynomial.TC() != 0 and evident_sign(polynomial.TC() * polynomial.LC()):
            power = -polynomial.TC() / polynomial.LC()
            return [(name, power ** sp.Rational(1, polynomial.degree()))] if evident_sign(power) == 1 else []
        if polynomial.degree() == 2 and evident_sign(polynomial.LC()):
            a, b, c = polynomial.all_coeffs()
            spread = tidy(b**2 - 4 * a * c)
            if evident_sign(spread) == -1:
                return []
            if evident_sign(spread) == 1 and all(power.is_number for power in _radicals(sp.sqrt(spread))):
                return [(name, tidy((side * sp.sqrt(spread) - b) / (2 * a))) for side in (1, -1)]
    return None

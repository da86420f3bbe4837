"""Can strict inequalities in positive parameters hold together? If so, where?

Fourier–Motzkin elimination, extended to polynomial coefficients of known sign, with exact root isolation once one
variable is left. Anything else that appears, such as log(2) or alpha**beta, becomes one more variable; that can make
an empty set look inhabited but never the reverse, and every point is checked against the inequalities as given.
"""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import parameters_of
from rateaudit.theory.orders.exact import evident_sign, number_sign

Point = dict[sp.Symbol, sp.Expr]
_MAX_INEQUALITIES = 150
_GRID = [sp.Rational(text) for text in ("1", "2", "1/2", "3", "1/3", "3/2", "5", "1/5", "10", "1/10", "100", "1/100")]
_MAX_GRID_POINTS = 600


class _Stuck(Exception):
    """Elimination cannot go on."""


def may_hold(facts: frozenset[sp.Expr]) -> bool:
    """Return False only if the facts are proved never to be all positive."""
    return _search(facts) is not None


@lru_cache(maxsize=10_000)
def find_point(facts: frozenset[sp.Expr]) -> Point | None:
    """Return simple rational values at which every fact is positive, if some are found.

    >>> a, b = sp.symbols("a b", positive=True)
    >>> find_point(frozenset([a - 4 * b**2, 1 - a]))
    {a: 1/2, b: 1/3}
    """
    found = _search(facts)
    if found is None:
        return None
    names = parameters_of(*facts)
    first = {name: found.get(name, sp.S.One) for name in names}
    return next((point for point in itertools.chain([first], _grid(names)) if _satisfies(point, facts)), None)


def _grid(names: tuple[sp.Symbol, ...]) -> Iterator[Point]:
    width = max(2, int(_MAX_GRID_POINTS ** (1 / max(len(names), 1))))
    for values in itertools.islice(itertools.product(_GRID[:width], repeat=len(names)), _MAX_GRID_POINTS):
        yield dict(zip(names, values, strict=True))


def _satisfies(point: Point, facts: frozenset[sp.Expr]) -> bool:
    try:
        return all(number_sign(fact.xreplace(point)) > 0 for fact in facts)
    except Undecided:
        return False


@lru_cache(maxsize=50_000)
def _search(facts: frozenset[sp.Expr]) -> Point | None:
    """Return a candidate point, an empty one if stuck, or None if there is provably none."""
    if not facts:
        return {}
    ring, polynomials = sp.sring(sorted(facts, key=sp.default_sort_key), domain=sp.QQ)
    for symbol, variable in zip(ring.symbols, ring.gens, strict=True):
        if evident_sign(symbol) != 1:
            polynomials = [p for p in polynomials if p.degree(variable) <= 0]
        elif symbol.is_number:
            value = sp.Rational(str(symbol.evalf(30)))
            polynomials += [variable * 10**25 - value * (10**25 - 1), value * (10**25 + 1) - variable * 10**25]
    try:
        values = _solve(polynomials, ring)
    except _Stuck:
        return {}
    return None if values is None else dict(zip(ring.symbols, values, strict=True))


def _shape_sign(polynomial: Any) -> int | None:
    signs = {coefficient > 0 for coefficient in polynomial.values()}
    return 0 if not signs else None if len(signs) == 2 else 1 if True in signs else -1


def _primitive(polynomial: Any) -> Any:
    """Divide out the positive monomial common to all terms."""
    common = tuple(map(min, zip(*polynomial.keys(), strict=True)))
    return polynomial.quo_term((common, abs(polynomial.LC)))


def _solve(polynomials: list[Any], ring: Any) -> list[sp.Expr] | None:
    if any(_shape_sign(p) in (0, -1) for p in polynomials):
        return None
    live = list(dict.fromkeys(_primitive(p) for p in polynomials if _shape_sign(p) is None))
    if not live:
        return [sp.S.One] * ring.ngens
    if len(live) > _MAX_INEQUALITIES:
        raise _Stuck
    if any(-p in live for p in live):
        return None
    degrees = {index: max(p.degree(index) for p in live) for index in reversed(range(ring.ngens))}
    linear = [index for index, degree in degrees.items() if degree == 1]
    unknown = []
    for index in linear:
        slopes = [p.coeff_wrt(index, 1) for p in live]
        signs = [_known_sign(slope, live) for slope in slopes]
        if None not in signs:
            return _eliminate(index, live, signs, ring)
        unknown.append(slopes[signs.index(None)])
    if unknown:  # the set is open, so the slope's zeros need no case of their own
        return _solve([*live, unknown[0]], ring) or _solve([*live, -unknown[0]], ring)
    present = [index for index, degree in degrees.items() if degree > 0]
    if len(present) > 1:
        raise _Stuck
    return _solve_univariate(present[0], live, ring)


def _known_sign(polynomial: Any, positive: list[Any]) -> int | None:
    if (sign := _shape_sign(polynomial)) is not None:
        return sign
    primitive = _primitive(polynomial)
    return 1 if primitive in positive else -1 if -primitive in positive else None


def _eliminate(index: int, live: list[Any], signs: list[int | None], ring: Any) -> list[sp.Expr] | None:
    bounds = [(sign, p.coeff_wrt(index, 1), p.coeff_wrt(index, 0)) for sign, p in zip(signs, live, strict=True)]
    lower = [(ring.one, ring.zero)] + [(slope, rest) for sign, slope, rest in bounds if sign == 1]
    upper = [(slope, rest) for sign, slope, rest in bounds if sign == -1]
    kept = [rest for sign, _, rest in bounds if sign == 0]
    values = _solve(kept + [ls * ur - us * lr for ls, lr in lower for us, ur in upper], ring)
    if values is not None:
        low, high = ([-_at(rest, values) / _at(slope, values) for slope, rest in side] for side in (lower, upper))
        values[index] = simplest_between(max(low), min(high, default=sp.oo))
    return values


def _at(polynomial: Any, values: list[sp.Expr]) -> sp.Expr:
    return sp.Add(*(sp.Rational(c) * math.prod(map(pow, values, powers)) for powers, c in polynomial.items()))


def _solve_univariate(index: int, live: list[Any], ring: Any) -> list[sp.Expr] | None:
    variable = sp.Dummy()
    product = math.prod(live, start=ring.one).as_expr(*[variable] * ring.ngens)
    isolated = [
        ends
        for ends, _ in sp.Poly(product, variable).sqf_part().intervals(inf=0, eps=sp.Rational(1, 10**30), fast=True)
    ]
    edges = [sp.S.Zero, *itertools.chain.from_iterable(isolated), sp.oo]
    for low, high in zip(edges[::2], edges[1::2], strict=True):
        if low < high:
            values = [simplest_between(low, high) if i == index else sp.S.One for i in range(ring.ngens)]
            if all(_at(p, values) > 0 for p in live):
                return values
        elif low > 0:
            raise _Stuck  # two roots too close to separate
    return None


def simplest_between(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """Return the rational with the least denominator strictly between 0 ≤ low < high."""
    whole = sp.floor(low)
    if whole + 1 < high:
        return whole + 1
    return whole + 1 / simplest_between(1 / (high - whole), sp.oo if low == whole else 1 / (low - whole))

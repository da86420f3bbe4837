"""Canonical forms and context-free signs of exact expressions in positive parameters."""

from functools import lru_cache
from math import lcm

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_mpmath

Factors = tuple[tuple[sp.Expr, int], ...]


@lru_cache(maxsize=100_000)
def tidy(expression: sp.Expr) -> sp.Expr:
    """Factor, with logs of rationals split into primes, so that equal values look equal."""
    if expression.is_Atom:
        return expression
    if expression.has(sp.log):
        expression = expression.replace(lambda node: isinstance(node, sp.log), _split_log)
    if not expression.has(sp.Add):
        return expression
    if any(power.base.is_number and power.exp.is_Rational and power.exp.q > 6 for power in expression.atoms(sp.Pow)):
        return sp.factor_terms(sp.expand(expression))  # 2^(37/100) would be factored as a polynomial of degree 37
    if any(power.exp.is_negative and power.base.is_Add and _has_surd(power.base) for power in expression.atoms(sp.Pow)):
        expression = sp.radsimp(sp.factor(expression), symbolic=False)
    return sp.factor(expression)


def _has_surd(expression: sp.Expr) -> bool:
    return any(power.base.is_Rational and power.exp == sp.S.Half for power in expression.atoms(sp.Pow))


def _split_log(logarithm: sp.Expr) -> sp.Expr:
    argument = logarithm.args[0]
    if argument.is_Rational:
        return sp.Add(*(power * sp.log(prime) for prime, power in sp.factorrat(argument, limit=10**4).items()))
    if argument.is_Mul and all(factor.is_positive for factor in argument.args):
        return sp.Add(*(tidy(sp.log(factor)) for factor in argument.args))
    if argument.is_Pow and argument.base.is_positive:
        return argument.exp * tidy(sp.log(argument.base))
    return logarithm


def number_sign(number: sp.Expr) -> int:
    """Return the sign of a constant. A zero that algebra does not reveal is undecided, never guessed."""
    if not number.is_Rational:
        if sign := _sign_in_decimals(number, 30):  # before any algebra, which can take minutes on such numbers
            return sign
        number = tidy(number)
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    for digits in (30, 300, 3000):
        if sign := _sign_in_decimals(number, digits):
            return sign
    if number.is_finite and sp.simplify(number) == 0:
        return 0
    raise Undecided(f"the sign of {number} cannot be established")


def _sign_in_decimals(number: sp.Expr, digits: int) -> int | None:
    rough, fine = (to_mpmath(number, (), context(precision), careful=True)() for precision in (digits, 2 * digits))
    return (1 if fine > 0 else -1) if fine and abs(rough - fine) < abs(fine) / 10**10 else None


@lru_cache(maxsize=100_000)
def evident_sign(expression: sp.Expr) -> int | None:
    """Return the sign if the expression's shape fixes it for all positive parameters."""
    if expression.is_number:
        return number_sign(expression)
    if expression.is_Symbol or isinstance(expression, sp.exp | sp.gamma):
        return 1 if expression.is_positive or isinstance(expression, sp.exp) else None
    if expression.is_Pow:
        return 1 if evident_sign(expression.base) == 1 else None
    if not (expression.is_Add or expression.is_Mul):
        return 1 if expression.is_positive else None
    signs = [evident_sign(argument) for argument in expression.args]
    if None in signs:
        return None
    if expression.is_Mul:
        return 0 if 0 in signs else (-1) ** signs.count(-1)
    return signs[0] if len(set(signs)) == 1 else None


@lru_cache(maxsize=100_000)
def open_factors(expression: sp.Expr) -> tuple[int, Factors]:
    """Return (s, factors) such that the sign is s times the product of sign(factor)**power.

    Factors are free of denominators and, where possible, of radicals; each has one fixed orientation.

    >>> beta, gamma = sp.symbols("beta gamma", positive=True)
    >>> open_factors(2 - 4 * beta / sp.sqrt(gamma))
    (-1, ((4*beta**2 - gamma, 1),))
    """
    if (evident := evident_sign(expression)) is not None:
        return evident, ()
    sign, found = 1, []
    for factor in sp.Mul.make_args(tidy(expression)):
        base, power = factor.as_base_exp()
        if (evident := evident_sign(factor)) is not None:
            sign *= evident
        elif not power.is_Integer:
            found.append((base, 2))  # a real root is positive unless its base is zero
        else:
            inner_sign, inner = _irreducible(base)
            sign *= inner_sign ** abs(int(power))
            found += [(part, count * abs(int(power))) for part, count in inner]
    return sign, tuple(found)


def _irreducible(factor: sp.Expr) -> tuple[int, Factors]:
    if (evident := evident_sign(factor)) is not None:
        return evident, ()
    if isinstance(factor, sp.log):
        return open_factors(factor.args[0] - 1)
    if (rational := _without_radicals(factor)) is not None:
        return open_factors(rational)
    return (-1, ((-factor, 1),)) if factor.as_ordered_terms()[0].could_extract_minus_sign() else (1, ((factor, 1),))


def _without_radicals(factor: sp.Expr) -> sp.Expr | None:
    """Replace u - v by u**n - v**n, which has the same sign, if that clears a radical of a parameter."""
    terms = sp.Add.make_args(factor)
    degrees = {term: _radical_degree(term) for term in terms}
    signs = {term: evident_sign(term) for term in terms}
    if max(degrees.values()) == 1 or None in signs.values():
        return None
    sides = [[term for term in terms if signs[term] == sign] for sign in (1, -1)]
    if any(len(side) > 1 and any(degrees[term] > 1 for term in side) for side in sides):
        return None
    degree = lcm(*degrees.values())
    return sp.Add(*sides[0]) ** degree - (-sp.Add(*sides[1])) ** degree if degree <= 12 else None


def _radical_degree(term: sp.Expr) -> int:
    powers = [f.exp for f in sp.Mul.make_args(term) if f.is_Pow and f.exp.is_Rational and not f.is_number]
    return lcm(*(power.q for power in powers))

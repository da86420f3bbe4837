"""One-sided limits of smooth formulas."""

from contextlib import suppress

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X, parameters_of
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.surrogates.algebra import Generators
from rateaudit.theory.surrogates.intervals import Root
from rateaudit.theory.surrogates.reals import INFINITIES, Reals

_T = sp.Symbol("_far", positive=True)


class _Indeterminate(Exception):
    """The limit does not follow from the limits of the parts."""


def limit(formula: sp.Expr, point: sp.Expr, side: int, reals: Reals) -> sp.Expr:
    """Return the limit as x tends to `point` from above (side 1) or below (side -1). It may be infinite."""
    with suppress(_Indeterminate):
        return _by_parts(formula, point, reals)
    with suppress(_Indeterminate):  # the derivative of u^p is written p*u^p/u
        return _by_parts(sp.powsimp(formula, deep=True, combine="exp"), point, reals)
    if formula.is_Add:  # each term is far easier than the sum
        with suppress(Undecided, _Indeterminate):
            return _total([limit(term, point, side, reals) for term in formula.args])
    if formula.has(sp.tanh, sp.cosh, sp.sinh):  # SymPy is far quicker on factored exponentials
        formula = sp.Mul(*(factor**power for factor, power in Generators(formula).factored()))
    far = formula.xreplace({X: sp.sign(point) * _T if point in INFINITIES else point + side / _T})
    found = within(ATTEMPT, _by_sympy, far) if _is_safe(far) else None
    if found is not None and found.is_Mul and found.has(*INFINITIES):  # as in oo*sign(a - 1)
        found = reals.sign(found.xreplace({sp.oo: sp.S.One, -sp.oo: -sp.S.One}).replace(sp.sign, sp.Id)) * sp.oo
    if found is None or (found not in INFINITIES and found.has(*INFINITIES, sp.nan, sp.zoo, sp.I, _T)):
        raise Undecided(f"the limit of {sp.sstr(formula)[:80]} at {point} cannot be established")
    return found


def _total(parts: list[sp.Expr]) -> sp.Expr:
    infinite = {part for part in parts if part in INFINITIES}
    if len(infinite) > 1:
        raise _Indeterminate
    return infinite.pop() if infinite else sp.Add(*parts)


def _is_safe(formula: sp.Expr) -> bool:
    """SymPy silently guesses which of two rates is faster, so allow parameters only where nothing competes."""
    if formula.has(Root):
        return False
    if not parameters_of(formula.xreplace({_T: X})):
        return True
    powers = {power.as_base_exp() for power in formula.atoms(sp.exp, sp.Pow) if power.has(_T)}
    if any(base.has(_T) and not exponent.is_Rational for base, exponent in powers):
        return False
    rates = Generators(sp.Add(*formula.atoms(sp.exp, sp.cosh, sp.sinh, sp.tanh))).meaning.values()
    plain_bases = all(base == sp.E for base, exponent in powers if exponent.has(_T))
    return plain_bases and sum(rate.has(_T) for rate in rates) <= 1


def _by_sympy(formula: sp.Expr) -> sp.Expr | None:
    try:
        found = sp.limit(formula, _T, sp.oo)
    except (ArithmeticError, NotImplementedError, TypeError, ValueError, sp.PoleError):
        return None
    return None if found.has(sp.Limit, sp.AccumBounds) else found


def _by_parts(node: sp.Expr, point: sp.Expr, reals: Reals) -> sp.Expr:
    if not node.has(X):
        return node
    if node == X:
        return point
    if node.is_Pow and node.exp.has(X):
        return _by_parts(sp.exp(node.exp * sp.log(node.base), evaluate=False), point, reals)
    parts = [_by_parts(argument, point, reals) for argument in node.args]
    if node.is_Pow:
        return _power(parts[0], parts[1], reals)
    if node.is_Add:
        return _total(parts)
    if set(parts).isdisjoint(INFINITIES):
        vanishing_log = isinstance(node, sp.log) and not reals.sign(parts[0])
        return -sp.oo if vanishing_log else node.func(*parts)
    value = sp.prod(reals.compare(part, sp.S.Zero) for part in parts) * sp.oo if node.is_Mul else node.func(*parts)
    if value not in INFINITIES and not (value.is_real and value.is_number and not value.has(*INFINITIES)):
        raise _Indeterminate
    return value


def _power(base: sp.Expr, exponent: sp.Expr, reals: Reals) -> sp.Expr:
    if base not in INFINITIES and exponent.is_positive and (exponent.is_Integer or base.is_zero):
        return base**exponent
    if base not in INFINITIES and reals.sign(base):
        return base**exponent
    growth = reals.sign(exponent)
    if not growth:
        return sp.S.One
    if (base in INFINITIES) != (growth > 0):
        return sp.S.Zero
    if not exponent.is_Integer or exponent.is_even:
        return sp.oo
    if base in INFINITIES:
        return base
    raise _Indeterminate

"""G(N) at the root N of F(N) = T, where F and G are series in N, and T → ∞ is a series in x."""

from functools import reduce

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.theory.orders.series import ONE, TAYLOR_ORDERS, Imprecise, Monomial, Series, level_of, raised, times

_MAX_STEPS = 9
_MAX_SYMBOLIC_STEPS = 3  # with a symbolic exponent, each further step opens further regimes
_MAX_STALLS = 3


def at_root(wanted: Series, equation: Series, target: Series, *, finest: bool = False) -> Series:
    """Return G(N) to within O(1), or else as far as it can be found, with its remainder.

    With `finest`, go on past O(1) until the remainders of F and T stop it.
    """
    scale = equation.scale
    if not wanted.terms and wanted.error is None:
        return wanted
    top, coefficient = equation.lead()
    if wanted.size() == top and wanted.terms:  # the part of G that is a multiple of F is known exactly
        share = wanted.terms[top] / coefficient
        return target * share + at_root((wanted - equation * share).without(top), equation, target, finest=finest)

    level = level_of(top)
    root = _first_guess(top, coefficient, target)
    (root_size, root_coefficient), (target_size, target_coefficient) = root.lead(), target.lead()
    inverse_slope = scale.term(
        root_coefficient / (top[level] * target_coefficient), times(root_size, raised(target_size, -1))
    )
    symbolic = any(not exponent.is_number for series in (equation, target) for m in series.terms for exponent in m)
    best, stalls = None, 0
    for _ in range(_MAX_SYMBOLIC_STEPS if symbolic else _MAX_STEPS):
        residual = _compose(equation, root, level) - target
        size = residual.size()
        if size is None:
            return _compose(wanted, root, level)
        if scale.compare(size, target_size) >= 0:
            raise Undecided("the equation for the cut-off could not be solved to leading order")
        try:
            found = _compose(wanted, root + scale.big_o(size) * inverse_slope, level)
        except Imprecise:
            found = None
        if found is not None:
            if not finest and found.above().error is None:
                return found
            stalls += best is not None and _power_of(best.error) == _power_of(found.error)
            best = found
        if not residual.terms:
            inherent = (_compose(Series(scale, {}, equation.error), root, level) + target).error
            if inherent == size and best is not None:
                return best
            break
        if stalls >= _MAX_STALLS and best is not None:
            return best
        root -= scale.term(residual.terms[size], size) * inverse_slope
    if best is None or (scale.order < TAYLOR_ORDERS[-1] and not (symbolic and residual.terms)):
        raise Imprecise("the cut-off could not be located closely enough")
    return best


def _power_of(monomial: Monomial | None) -> tuple[int, sp.Expr] | None:
    """The part of a remainder that logs cannot wear down."""
    return (level_of(monomial), monomial[level_of(monomial)]) if monomial else None


def _first_guess(top: Monomial, coefficient: sp.Expr, target: Series) -> Series:
    """Solve c · y^p · (logs of y) = T to leading order, y being the first iterated log of N in `top`."""
    level = level_of(top)
    scale, power = target.scale, 1 / top[level]
    ratio = _leading(target) * (1 / coefficient)
    logs = scale.term(1, (*[sp.S.Zero] * (level + 1), *top[level + 1 :]) if top[level + 1 :] else ONE)
    return (ratio * _leading(_compose(logs, ratio**power, level)) ** sp.S.NegativeOne) ** power


def _leading(series: Series) -> Series:
    monomial, coefficient = series.lead()
    return series.scale.term(coefficient, monomial)


def _compose(outer: Series, inner: Series, level: int) -> Series:
    """Evaluate `outer` where its iterated log number `level` equals `inner`."""
    scale, logs = outer.scale, {level: inner}

    def log_at(index: int) -> Series:
        if index not in logs:
            logs[index] = log_at(index - 1).log() if index > level else log_at(index + 1).exp()
        return logs[index]

    def value(monomial: Monomial) -> Series:
        factors = (log_at(index) ** exponent for index, exponent in enumerate(monomial) if exponent != 0)
        return reduce(Series.__mul__, factors, scale.term(1))

    total = reduce(Series.__add__, (value(m) * coefficient for m, coefficient in outer.terms.items()), scale.term(0))
    return total if outer.error is None else total + Series(scale, {}, value(outer.error).size())

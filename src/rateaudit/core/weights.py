"""Checks that a sequence is defined and non-negative at every k, and finds its zeros and turning points.

Most formulas are positive by their shape. The rest are evaluated at the first indices, on a wide grid, and wherever
one of their inner sums, logs or guards changes sign, which is where a pole, a zero or a narrow dip can hide.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import K, parameters_of

_FIRST_INDICES = 4096
_LAST_INDEX = 10**30
_SAMPLE = sp.Rational(137, 100)  # stands in for each parameter
_SHIFT = sp.Dummy(nonnegative=True)


def check_weight(formula: sp.Expr, label: str) -> None:
    """Raise `InputError` if `formula` is negative or undefined at some k ≥ 1."""
    if formula == 0:
        raise InputError(f'{label} "0": it is zero at every k. Give a positive sequence.')
    if depends_on_parameters(formula):
        return
    for index, fault in _faults(formula):
        if fault != "zero" or label == "multiplicity":
            raise InputError(
                f'{label} "{as_text(formula)}": it is {fault} at k = {index}. '
                "Give a formula that is positive for k = 1, 2, …, for instance by writing k + 1 for k."
            )


def zeros_of(formula: sp.Expr) -> tuple[int, ...]:
    """Return the zeros found in a checked weight whose sign does not depend on parameters."""
    return tuple(index for index, fault in _faults(formula) if fault == "zero")


def depends_on_parameters(formula: sp.Expr) -> bool:
    """True if the parameters' values may decide whether the formula is positive and defined at every k."""
    if not parameters_of(formula) or is_plainly_positive(formula):
        return False
    if formula.is_Mul:
        return any(map(depends_on_parameters, formula.args))
    if formula.is_Pow:
        return depends_on_parameters(formula.base) or not (formula.exp.is_positive or formula.exp.is_negative)
    return not isinstance(formula, sp.exp) or any(map(depends_on_parameters, _fragile_parts(formula)))


@lru_cache(maxsize=4096)
def is_plainly_positive(formula: sp.Expr) -> bool:
    """True if the formula's shape shows that it is finite and positive for every k ≥ 1 and all parameters."""
    if formula.is_Atom:
        return bool(formula.is_positive)
    if isinstance(formula, sp.exp):
        return all(map(is_plainly_positive, _fragile_parts(formula)))
    if formula.is_Pow:
        return all(map(is_plainly_positive, [formula.base, *_fragile_parts(formula.exp)]))
    if isinstance(formula, sp.Add | sp.Mul | sp.Max | sp.Min | sp.gamma | sp.besseli | sp.besselk) and all(
        map(is_plainly_positive, formula.args)
    ):
        return True
    shifted = formula.xreplace({K: 1 + _SHIFT})
    return all(map(is_plainly_positive, _fragile_parts(formula))) and bool(shifted.is_positive)


def _fragile_parts(formula: sp.Expr) -> Iterator[sp.Expr]:
    """Yield the parts that must be positive for the formula to be plainly defined."""
    for node in sp.preorder_traversal(formula):
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0) and node.base != -1:
            yield node.base
        elif isinstance(node, sp.log | sp.gamma | sp.besselk | sp.besseli):
            yield node.args[-1]
        elif isinstance(node, sp.tan) or (isinstance(node, sp.Piecewise) and node.args[-1].cond != sp.true):
            yield sp.S.Zero


def oscillates(formula: sp.Expr) -> bool:
    """True if the formula holds a wave, such as sin(k) or (-1)^k, that never dies down."""
    ctx = context(20)
    phases = [node.args[-1] for node in formula.atoms(sp.sin, sp.cos, sp.tan, sp.besselj)]
    phases += [node.exp for node in formula.atoms(sp.Pow) if node.base.is_negative]
    return any(phase.has(K) and not abs(to_mpmath(phase, [K], ctx)(ctx.mpf(10) ** 300)) < 100 for phase in phases)


@lru_cache(maxsize=4096)
def turning_points(formula: sp.Expr) -> tuple[int, ...]:
    """Return the indices after which an inner sum, log or guard of a formula without parameters changes sign."""
    inner = {node for node in formula.atoms(sp.Add, sp.log) if not is_plainly_positive(node)}
    inner |= {guard.lhs - guard.rhs for guard in formula.atoms(sp.core.relational.Relational)}
    inner |= {a - b for node in formula.atoms(sp.Max, sp.Min) for a, b in combinations(node.args, 2)}
    inner = {part for part in inner if part.has(K) and not oscillates(part) and not is_plainly_positive(-part)}
    # A polynomial such as k^2 - 2000k + 999999 can dip below zero between two points of any grid.
    inner |= {part.diff(K) for part in inner if part.is_polynomial(K)}
    return tuple(sorted({index for part in inner for index in _sign_changes(part)}))


def _sign_changes(formula: sp.Expr) -> Iterator[int]:
    ctx = context(40)
    function = to_mpmath(formula, [K], ctx)

    def sign(index: int) -> str:
        return str(ctx.sign(function(ctx.mpf(index))))

    grid = _grid(16, 1.5)
    signs = list(map(sign, grid))
    for low, high, before, after in zip(grid, grid[1:], signs, signs[1:], strict=False):
        if before != after and (low < 10**15 or "0.0" not in (before, after)):  # far out, a zero is only rounding
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if sign(middle) == before else (low, middle)
            yield low


def _grid(consecutive: int, ratio: float) -> list[int]:
    grid = list(range(1, consecutive + 1))
    while grid[-1] < _LAST_INDEX:
        grid.append(int(grid[-1] * (ratio if grid[-1] < 10**6 else 10)))
    return grid


@lru_cache(maxsize=4096)
def _faults(formula: sp.Expr) -> tuple[tuple[int, str], ...]:
    if is_plainly_positive(formula):
        return ()
    import numpy as np

    from rateaudit.core.logspace import log_values

    ctx = context(40)
    formula = formula.xreplace(dict.fromkeys(parameters_of(formula), _SAMPLE))
    function = to_mpmath(formula, [K], ctx, careful=True)
    grid = np.array([index for index in _grid(_FIRST_INDICES, 1.5) if index < 2**53], dtype=float)
    suspects = {int(index) for index in grid[~np.isfinite(log_values(formula, grid))][:50]}
    suspects |= {index + step for index in turning_points(formula) for step in (0, 1, 2)}
    faults = []
    for index in sorted(suspects):
        value = function(ctx.mpf(index))
        if ctx.isnan(value) or value < 0 or (ctx.isinf(value) and index <= 100):
            faults.append((index, "negative" if value < 0 else "undefined"))
        elif value == 0 and index <= 1000 + max(turning_points(formula), default=0):  # later, it is underflow
            faults.append((index, "zero"))
    return tuple(faults)

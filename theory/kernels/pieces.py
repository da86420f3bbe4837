"""Cuts a kernel into its periodic and wrapped parts, and each part into pieces on which it is analytic."""

from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key, lru_cache
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.symbols import R, parameters_of
from rateaudit.theory.kernels.algebra import is_wave, known_sign, line_of, sign, split, summands
from rateaudit.theory.kernels.tails import tail_of
from rateaudit.theory.kernels.zeros import MAX_ZEROS, critical, real_zeros

SWITCHES = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise)


class Piece(NamedTuple):
    """The kernel equals `formula`, which is analytic, strictly between `start` and `end`."""

    start: sp.Expr
    end: sp.Expr
    formula: sp.Expr


def separate(kernel: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Return the part that is wrapped round the circle and the part that is already periodic."""
    if is_wave(kernel, R):
        wrapped, periodic = sp.S.Zero, kernel
    else:
        try:
            terms = summands(kernel, R)
        except Undecided:
            terms = list(sp.Add.make_args(kernel))
        gathered = _gathered(terms)
        waves, others = sp.sift(gathered, lambda term: is_wave(term, R), binary=True)
        periodic = sp.Add(*waves)
        wrapped = kernel if periodic == 0 and len(gathered) == len(terms) else sp.Add(*others)
    for image in (R + 2 * sp.pi, -R):
        if (change := moved(periodic, image) - moved(periodic, R)) != 0:
            sample = dict.fromkeys(change.free_symbols, sp.Rational(7, 11))
            if not sign(change.xreplace(sample)):
                raise Undecided(f"{periodic} could not be shown to have period 2*pi")
            fault = "is not even in r" if image == -R else "does not have period 2*pi"
            fault += " for all its parameters" if parameters_of(periodic) else ""
            raise InputError(
                f"it cannot be periodised: {periodic} never decays, and it {fault}."
                " Use a period of 2*pi, or multiply by a kernel that decays."
            )
    return wrapped, periodic


def _gathered(terms: list[sp.Expr]) -> list[sp.Expr]:
    """Put back together the multiples of one wave that decay only together, as in (1 − tanh r)·cos r."""
    by_wave: dict[sp.Expr, list[sp.Expr]] = {}
    for term in terms:
        wave, amplitude = split(term, lambda part: part.has(R) and is_wave(part, R))
        by_wave.setdefault(wave, []).append(amplitude)
    gathered = []
    for wave, amplitudes in by_wave.items():
        together = wave != 1 and len(amplitudes) > 1 and not all(map(_decays, amplitudes))
        together = together and _decays(sp.Add(*amplitudes))
        gathered += [wave * part for part in ([sp.Add(*amplitudes)] if together else amplitudes)]
    return gathered


def _decays(formula: sp.Expr) -> bool:
    with suppress(Undecided, InputError):
        return tail_of(pieces_of(formula, sp.oo)[-1].formula).outruns(0)
    return False


_REAL = sp.Dummy("x", real=True)


def moved(formula: sp.Expr, image: sp.Expr) -> sp.Expr:
    """Put `image` in the place of r, with r free to be negative."""
    shifted = formula.xreplace({R: image.xreplace({R: _REAL})})
    return shifted.replace(lambda e: isinstance(e, sp.sin | sp.cos | sp.tan), lambda e: e.func(sp.expand(e.args[0])))


@lru_cache(maxsize=256)
def speed_of(wave: sp.Expr) -> sp.Expr | None:
    """Return a c, the greatest found, such that a formula in sines and cosines is even and has period 2π/c."""
    slopes = [abs((line_of(w.args[0], R) or sp.Tuple(0, 0))[1]) for w in wave.atoms(sp.sin, sp.cos, sp.tan) if w.has(R)]
    if not slopes or not is_wave(wave, R) or not all((slope / slopes[0]).is_Rational for slope in slopes):
        return None
    base = slopes[0] * sp.gcd_list([slope / slopes[0] for slope in slopes])
    for speed in (2 * base, base) if sign(base) == 1 else ():
        if moved(wave, R + 2 * sp.pi / speed) == moved(wave, R) == moved(wave, -R):
            return speed
    return None


@lru_cache(maxsize=256)
def pieces_of(formula: sp.Expr, end: sp.Expr) -> tuple[Piece, ...]:
    """Cut the interval from 0 to `end` at the corners and singular points of `formula`."""
    return tuple(_cut(Piece(sp.S.Zero, end, formula)))


def inside(piece: Piece) -> sp.Expr:
    """Return a point of the piece."""
    return (2 * piece.start + piece.end) / 3 if piece.end is not sp.oo else 2 * piece.start or sp.S.One


def _cut(piece: Piece) -> list[Piece]:
    switches = (e for e in sp.postorder_traversal(piece.formula) if isinstance(e, SWITCHES) and e.has(R))
    conditions = [e for e in sp.preorder_traversal(piece.formula) if isinstance(e, sp.Piecewise) and e.has(R)]
    # A Piecewise goes first, from the outside, because its branches need be defined only where they apply.
    outer = [e for e in conditions if not any(branch.cond.has(*SWITCHES) for branch in e.args)]
    if (switch := outer[0] if outer else next(switches, None)) is None:
        return _cut_at_singularities(piece)
    cut = []
    for part in _divided(piece, _deciders(switch)):
        cut += _cut(part._replace(formula=piece.formula.xreplace({switch: _branch(switch, inside(part))})))
        if len(cut) > MAX_ZEROS:
            raise Undecided(f"the kernel has more than {MAX_ZEROS} pieces")
    return cut


def _ordered_by(side: Callable[[sp.Expr], int]) -> Any:
    def compare(a: sp.Expr, b: sp.Expr) -> int:
        return side(a - b)

    return cmp_to_key(compare)


def _deciders(switch: sp.Expr) -> list[sp.Expr]:
    if isinstance(switch, sp.Piecewise):
        return [test.lhs - test.rhs for branch in switch.args for test in branch.cond.atoms(sp.Rel)]
    return [a - b for a, b in combinations(switch.args, 2)] or [switch.args[0]]


def _branch(switch: sp.Expr, point: sp.Expr) -> sp.Expr:
    def side(formula: sp.Expr) -> int:
        return known_sign(formula.xreplace({R: point}))

    if isinstance(switch, sp.Piecewise):
        for value, condition in switch.args:
            if condition.xreplace({t: t.func(side(t.lhs - t.rhs), 0) for t in condition.atoms(sp.Rel)}):
                return value
        raise InputError(f"it is undefined at r = {point}. End the Piecewise with a pair such as (0, True).")
    if isinstance(switch, sp.Abs | sp.sign):
        return side(switch.args[0]) * (switch.args[0] if isinstance(switch, sp.Abs) else sp.S.One)
    return (max if isinstance(switch, sp.Max) else min)(switch.args, key=_ordered_by(side))


def _cut_at_singularities(piece: Piece) -> list[Piece]:
    if piece.formula.has(sp.zoo, sp.nan):
        raise InputError(f"it is undefined at r = {inside(piece)}. Correct it.")
    watched = critical(piece.formula)
    parts = _divided(piece, [formula for formula, _ in watched])
    for part in parts:
        for formula, branches in watched:
            if branches and known_sign(formula.xreplace({R: inside(part)})) < 0:
                raise InputError(f"it is not real at r = {inside(part)}. Write max({formula}, 0) for compact support.")
    return parts


def _divided(piece: Piece, formulas: list[sp.Expr]) -> list[Piece]:
    zeros = {zero for formula in formulas for zero in real_zeros(formula, piece.start, piece.end)}
    points = sorted(sorted(zeros, key=sp.default_sort_key), key=_ordered_by(known_sign))
    edges = pairwise([piece.start, *points, piece.end])
    return [Piece(start, end, piece.formula) for start, end in edges if sign(end - start) != 0]

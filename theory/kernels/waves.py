"""The range of a sum of sines and cosines of k, over the whole numbers."""

from enum import Enum, auto
from math import lcm

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import K
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.kernels.algebra import factor, harmonics, line_of, real_and_imaginary, sign

MAX_PERIOD = 48
MAX_HARMONICS = 24


class Swing(Enum):
    """What a wave does at the whole numbers."""

    POSITIVE = auto()
    """It stays above a positive constant."""
    NEGATIVE = auto()
    GRAZES = auto()
    """It is never negative and never 0 for k ≥ 1, but comes arbitrarily near 0."""
    NON_NEGATIVE = auto()
    CHANGES_SIGN = auto()
    UNKNOWN = auto()


def _turns(wave: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """Return the phase of a sine or cosine and its turns per unit of k, if those are rational."""
    linear = line_of(wave.args[0], K)
    return (linear[0], linear[1] / (2 * sp.pi)) if linear and (linear[1] / sp.pi).is_Rational and linear[1] else None


def period_of(formula: sp.Expr) -> int:
    """Return the least period of those waves in `formula` that repeat on the whole numbers, if it is short."""
    periods = {turns[1].q for wave in formula.atoms(sp.sin, sp.cos) if (turns := _turns(wave))}
    period = 1
    for candidate in [int(remainder.args[1]) for remainder in formula.atoms(sp.Mod)] + sorted(periods):
        period = lcm(period, candidate) if lcm(period, candidate) <= MAX_PERIOD else period
    return period


def on_residue(formula: sp.Expr, residue: int, period: int) -> sp.Expr:
    """Specialise a formula to k ≡ residue modulo period."""
    remainders = {m: m.xreplace({K: sp.Integer(residue)}) for m in formula.atoms(sp.Mod) if period % m.args[1] == 0}
    formula = formula.xreplace(remainders)
    waves = {wave: turns for wave in formula.atoms(sp.sin, sp.cos) if (turns := _turns(wave))}
    fixed = {w: w.func(phase + 2 * sp.pi * t * residue) for w, (phase, t) in waves.items() if period % t.q == 0}
    return formula.xreplace(fixed)


def parts_of(wave: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, tuple[sp.Expr, sp.Expr]]] | None:
    """Return the mean, and the weights of the cosine and the sine at each positive frequency."""
    if (found := harmonics(wave, K)) is None or any(sign(frequency) is None for frequency in found):
        return None
    weights = {f: real_and_imaginary(2 * weight) for f, weight in found.items() if sign(f) == 1}
    return found.get(sp.S.Zero, sp.S.Zero), {
        f: (c, -s) for f, (c, s) in weights.items() if (sign(c), sign(s)) != (0, 0)
    }


def margin_of(wave: sp.Expr) -> sp.Expr | None:
    """Return a lower bound: the mean less the amplitudes."""
    parts = parts_of(wave)
    return parts and parts[0] - sp.Add(*(_amplitude(c, s) for c, s in parts[1].values()))


def _amplitude(c: sp.Expr, s: sp.Expr) -> sp.Expr:
    side = sign(c + s) if c * s == 0 else None
    return sp.sqrt(c**2 + s**2) if side is None else side * (c + s)


def swing_of(wave: sp.Expr) -> Swing:
    """Classify a wave.

    A rational or algebraic frequency c makes ck dense modulo 2π (Weyl), and cos(ck) transcendental (Lindemann).
    """
    if (parts := parts_of(wave)) is None:
        return Swing.UNKNOWN
    mean, weights = parts
    above, below = sign(margin_of(wave)), sign(margin_of(-wave))
    if 1 in (above, below):
        return Swing.POSITIVE if above == 1 else Swing.NEGATIVE
    if not weights:
        return Swing.UNKNOWN
    base = next(iter(weights))
    ratios = [frequency / base for frequency in weights]
    if not all(ratio.is_Rational for ratio in ratios):
        apart = all(f.is_algebraic for f in weights)
        return Swing.NON_NEGATIVE if above == 0 else Swing.CHANGES_SIGN if apart and mean == 0 else Swing.UNKNOWN
    base *= sp.gcd_list(ratios)
    dense = bool(base.is_number and base.is_algebraic)
    evident = above if len(weights) == 1 or above == 0 else -1 if mean == 0 else None
    lowest, algebraic = _level(mean, {f / base: pair for f, pair in weights.items()}) or (evident, False)
    if lowest == 0:
        return Swing.GRAZES if dense and algebraic else Swing.NON_NEGATIVE
    if lowest == -1 and dense and (below == -1 if len(weights) == 1 else sign(mean) in (0, 1)):
        return Swing.CHANGES_SIGN
    return Swing.POSITIVE if lowest == 1 else Swing.UNKNOWN


def _level(mean: sp.Expr, weights: dict[sp.Expr, tuple[sp.Expr, sp.Expr]]) -> tuple[int, bool] | None:
    """Return the sign of the minimum of a cosine polynomial whose weights are rational multiples of its mean."""
    if sign(mean) != 1 or max(weights) > MAX_HARMONICS or any(s != 0 for _, s in weights.values()):
        return None
    ratios = {n: factor(c / mean) for n, (c, _) in weights.items()}
    if not all(ratio.is_Rational for ratio in ratios.values()):
        return None
    x = sp.Dummy()
    polynomial = sp.Poly(1 + sum(ratio * sp.chebyshevt_poly(n, x) for n, ratio in ratios.items()), x)
    for part, multiplicity in polynomial.sqf_list()[1]:
        if multiplicity % 2 and part.count_roots(-1, 1) > [part.eval(-1), part.eval(1)].count(0):
            return -1, True
    return (0 if polynomial.count_roots(-1, 1) else 1), True


def is_square(formula: sp.Expr) -> bool:
    """True for a positive multiple of a square, other than 0, among rational functions of k, cos(nck) and sin(nck)."""
    speeds = {wave: wave.args[0] / K for wave in formula.atoms(sp.sin, sp.cos) if wave.has(K)}
    if not speeds or any(speed.has(K) for speed in speeds.values()):
        return False
    base = min(speeds.values(), key=sp.default_sort_key)
    if not all((speed / base).is_Rational for speed in speeds.values()):
        return False
    base *= sp.gcd_list([speed / base for speed in speeds.values()])
    if any(abs(speed / base) > 4 for speed in speeds.values()):
        return False
    t, turned = sp.Dummy(real=True), {}  # the tangent of half the angle
    for wave, speed in speeds.items():
        n = speed / base
        cos, sin = real_and_imaginary(sp.expand((1 + sp.sign(n) * sp.I * t) ** (2 * abs(n))))
        turned[wave] = (cos if isinstance(wave, sp.cos) else sin) / (1 + t**2) ** abs(n)
    try:
        factors = sp.Mul.make_args(within(3 * ATTEMPT, lambda: factor(sp.cancel(formula.xreplace(turned)), limit=1000)))
    except Undecided:
        return False
    return all(sign(part) == 1 or (part.is_Pow and part.exp.is_even) for part in factors)

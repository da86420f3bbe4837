"""Proofs that a spectrum is non-negative, from the way the kernel is built."""

from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import combinations, pairwise, product
from typing import NamedTuple

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.algebra import factor, harmonics, is_polynomial, is_wave, sign, summands
from rateaudit.theory.kernels.closed_forms import on_line
from rateaudit.theory.kernels.monotone import S, is_monotone
from rateaudit.theory.kernels.pieces import Piece, inside, pieces_of, speed_of
from rateaudit.theory.kernels.series import LOG, T, expand
from rateaudit.theory.kernels.sizes import separated, tidy
from rateaudit.theory.kernels.tails import tail_of
from rateaudit.theory.kernels.waves import Swing, is_square, swing_of
from rateaudit.theory.kernels.zeros import POSITIVE, real_zeros

MAX_FACTORS = 7


class Level(IntEnum):
    """What is proved of the spectrum at every real frequency."""

    NON_NEGATIVE = 1
    POSITIVE = 2


class Proof(NamedTuple):
    """`theorems` names what it rests on."""

    level: Level
    theorems: tuple[str, ...]


_CHORD = "it is a mixture of Gaussians of the chord (Schoenberg)"
_MIXTURE = "it is a mixture of Gaussians (Schoenberg)"


@lru_cache(maxsize=1024)
def definite_on_line(kernel: sp.Expr) -> Proof | None:
    """Prove that the kernel is the cosine transform of a non-negative measure. Wrapping samples its density."""
    rules: list[Callable[[sp.Expr], Proof | None]] = [
        _wave,
        _periodic,
        _band,
        _mixture,
        _sum,
        _product,
        _exponential,
        _wendland,
        _polya,
        _transformed,
        _definite_in_space,
    ]
    found = None
    for rule in rules:
        with suppress(Undecided, InputError):
            proof = rule(kernel)
            if proof and (proof.level == Level.POSITIVE or is_wave(kernel, R)):
                return proof
            found = found or proof
    return found


def definite_when_wrapped(kernel: sp.Expr) -> Proof | None:
    """As on the line. But a jump to 0 at r = π is only a constant on the circle."""
    *inner, last = pieces_of(kernel, sp.oo)
    if last.start == sp.pi and last.formula == 0 and sign(jump := inner[-1].formula.xreplace({R: sp.pi})) == 1:
        lowered = sp.Piecewise(*((piece.formula - jump, piece.end > R) for piece in inner), (0, True))
        return definite_on_line(lowered)
    return definite_on_line(kernel)


def definite_on_circle(kernel: sp.Expr) -> Proof | None:
    """Prove that a periodic kernel has non-negative coefficients."""
    if is_monotone(in_chord := _in_chord(kernel)) and in_chord.has(S):
        return Proof(Level.POSITIVE, (_CHORD,))
    if sign(in_chord) == 1 and (proof := conditionally_definite(kernel, True)):
        return proof
    if (speed := speed_of(kernel)) and speed.is_Integer and speed > 1:
        return _periodic(kernel)
    if kernel.is_Add or kernel.is_Mul:
        proofs = [definite_on_circle(part) for part in kernel.args]
        if all(proofs):
            return combined(proofs)
    proof = _wave(kernel)
    if proof and isinstance(kernel, sp.exp) and sp.S.One in (harmonics(kernel.exp, R) or {}):
        return Proof(Level.POSITIVE, ("it is the exponential of a sum of cosines with positive weights",))
    return proof


def _in_chord(kernel: sp.Expr) -> sp.Expr:
    """Write a periodic kernel in s = sin²(r/2), or return 0 if that fails."""
    chord = {sp.cos(R): 1 - 2 * S, abs(sp.sin(R / 2)): sp.sqrt(S), sp.sin(R / 2) ** 2: S}
    found = kernel.xreplace(chord).xreplace({sp.sin(R / 2): sp.sqrt(S), sp.cos(R / 2): sp.sqrt(1 - S)})
    return sp.S.Zero if found.has(R) else found


def conditionally_definite(kernel: sp.Expr, periodic: bool) -> Proof | None:
    """Prove that the coefficients, or the generalised transform, are positive away from 0."""
    if periodic:
        slope = factor(-_in_chord(kernel).diff(S))
        return Proof(Level.POSITIVE, (_CHORD,)) if slope.has(S) and is_monotone(slope) else None
    derivative = kernel.xreplace({R: sp.sqrt(S)})
    for _ in range(0 if kernel.has(sp.Max, sp.Min, sp.Abs, sp.sign, sp.Piecewise) or sp.count_ops(kernel) > 40 else 3):
        derivative = -derivative.diff(S)
        if any(form.has(S) and is_monotone(form) for form in (derivative, factor(derivative))):
            return Proof(Level.POSITIVE, ("a derivative in r² is completely monotone (Micchelli)",))
    return None


def combined(proofs: list[Proof | None]) -> Proof | None:
    """Sums add spectra and products convolve them, so one positive part makes the whole positive."""
    parts = [proof for proof in proofs if proof]
    if len(parts) < len(proofs):
        return None
    theorems = [theorem for part in parts for theorem in part.theorems]
    if sum(bool(part.theorems) for part in parts) > 1:
        theorems = ["it is built by sums and products (Schur)", *(t.replace("it ", "a part ", 1) for t in theorems)]
        theorems = [theorem for theorem in theorems if not theorem.startswith("a part is built")]
    return Proof(max(part.level for part in parts), tuple(dict.fromkeys(theorems)))


def _wave(kernel: sp.Expr) -> Proof | None:
    if not kernel.has(R):
        return Proof(Level.NON_NEGATIVE, ()) if sign(kernel) == 1 else None
    weights = harmonics(kernel.exp if isinstance(kernel, sp.exp) else kernel, R)
    if weights and isinstance(kernel, sp.exp):
        weights.pop(sp.S.Zero, None)
    if weights and all(not weight.has(sp.I) and sign(weight) == 1 for weight in weights.values()):
        return Proof(Level.NON_NEGATIVE, ("it is a sum of cosines with positive weights",))
    return None


def _periodic(kernel: sp.Expr) -> Proof | None:
    """A kernel that is definite on a circle, of any length, is a sum of cosines on the line."""
    proof = (speed := speed_of(kernel)) and definite_on_circle(kernel.xreplace({R: R / speed}))
    return Proof(Level.NON_NEGATIVE, proof.theorems) if proof else None


def _band(kernel: sp.Expr) -> Proof | None:
    """sin(ar)/r and J_ν(ar)/r^ν with ν > −1/2 are averages of cosines (Poisson), and so are their powers."""
    for function in kernel.atoms(sp.sin, sp.besselj):
        a, nu = function.args[-1] / R, sp.S.One if isinstance(function, sp.sin) else function.args[0]
        powers = ((function / R**nu) ** n for n in range(1, 9))
        if not (a * nu).has(R) and not a.has(R) and sign(a) == sign(2 * nu + 1) == 1 and kernel in powers:
            return Proof(Level.NON_NEGATIVE, ("it is an average of cosines",))
    return None


def _mixture(kernel: sp.Expr) -> Proof | None:
    return Proof(Level.POSITIVE, (_MIXTURE,)) if is_monotone(kernel.xreplace({R: sp.sqrt(S)})) else None


def _sum(kernel: sp.Expr) -> Proof | None:
    return combined([definite_on_line(term) for term in kernel.args]) if kernel.is_Add else None


def _product(kernel: sp.Expr) -> Proof | None:
    """Group the factors so that each group is definite, as (1 + r) is only together with exp(−r)."""
    if kernel.is_Pow and kernel.exp.is_Integer and kernel.exp > 0:
        return definite_on_line(kernel.base)
    constant, shape = kernel.as_independent(R, as_Add=False)
    if constant != 1 and sign(constant) == 1:
        return definite_on_line(shape)
    factors = []
    for part in sp.Mul.make_args(kernel):
        exponents = summands(part.exp, R) if isinstance(part, sp.exp) else []
        factors += [sp.exp(exponent) for exponent in exponents] or [part]
    if found := _wendland_factor(kernel):
        return found
    if not 1 < len(factors) <= MAX_FACTORS:
        return None
    first, *others = sorted(factors, key=lambda part: definite_on_line(part) is not None)
    for count in range(min(len(others), 4)):
        for chosen in combinations(range(len(others)), count):
            group = first * sp.Mul(*(others[index] for index in chosen))
            left = sp.Mul(*(part for index, part in enumerate(others) if index not in chosen))
            if (proof := definite_on_line(group)) and (rest := definite_on_line(left)):
                return combined([proof, rest])
    return None


def _exponential(kernel: sp.Expr) -> Proof | None:
    """exp(φ) − 1 is a sum of powers of φ with positive weights."""
    constant, rest = kernel.as_independent(R, as_Add=True)
    weight, shape = rest.as_independent(R, as_Add=False)
    if not isinstance(shape, sp.exp) or sign(weight) != 1 or sign(weight + constant) not in (0, 1):
        return None
    proof = definite_on_line(shape.exp)
    return proof and Proof(proof.level, ("it is the exponential of a definite kernel (Schur)",))


def _wendland_factor(kernel: sp.Expr) -> Proof | None:
    """Share out a power of max(1 − r/c, 0) that came from two kernels with the same support."""
    powers = [part.as_base_exp() for part in sp.Mul.make_args(kernel)]
    ramps = [(base, n) for base, n in powers if isinstance(base, sp.Max) and n.is_Integer and 3 < n <= 30]
    polynomials = [base for base, n in powers if base.is_Add and n.is_positive and is_polynomial(base, R)]
    for (ramp, n), polynomial in product(ramps, polynomials):
        group = next((ramp**m * polynomial for m in range(3, n) if _wendland(ramp**m * polynomial)), None)
        if group is not None and (rest := definite_on_line(kernel / group)):
            return combined([_wendland(group), rest])
    return None


def _wendland(kernel: sp.Expr) -> Proof | None:
    """Undo m steps of Wendland's recursion and find Askey's (1 − r/c)^n with n > m."""
    pieces = pieces_of(kernel, sp.oo)
    if len(pieces) != 2 or pieces[1].formula != 0 or not pieces[0].formula.is_polynomial(R):
        return None
    current = sp.Poly(pieces[0].formula.xreplace({R: R * pieces[0].end}), R)
    for steps in range(current.degree() // 2 + 1):
        degree, height = current.degree(), current.eval(0)
        if current.eval(1) != 0 or sign(height) != 1:
            return None
        if degree > max(steps, 1) and (current - height * sp.Poly((1 - R) ** degree, R)).is_zero:
            return Proof(Level.POSITIVE, ("it is a truncated power (Askey), or an integral of one (Wendland)",))
        current, remainder = (-current.diff()).div(sp.Poly(R, R))
        if not remainder.is_zero:
            return None
    return None


def _polya(kernel: sp.Expr) -> Proof | None:
    """A convex function that falls to 0 is a mixture of triangles."""
    pieces = pieces_of(kernel, sp.oo)
    tail = tail_of(pieces[-1].formula)
    if tail.oscillates or not tail.outruns(0):
        return None
    with suppress(Undecided):  # a quick way out: it must start by falling
        start = expand(pieces[0].formula.xreplace({R: T}), 2)
        if start.lowest == 0 and start.order > 1 and all(e > 1 or (e == 0 and not c.has(LOG)) for e, c in start.terms):
            return None
    bends = [_bend(piece) for piece in pieces]
    if not set(bends) <= {0, 1}:
        return None
    for left, right in pairwise(pieces):
        gap = right.formula.xreplace({R: right.start + T}) - left.formula.xreplace({R: left.end - T})
        kink = right.formula.xreplace({R: right.start + T}) + left.formula.xreplace({R: left.end - T})
        rise = expand(kink, 3).part(lambda e: 0 < e <= 1)
        if expand(gap, 3).lowest <= 0 or rise.order <= 1 or (rise.terms and sign(rise.terms[0][1]) != 1):
            return None
    return Proof(Level.POSITIVE if 1 in bends else Level.NON_NEGATIVE, ("it is convex and falls to 0 (Pólya)",))


def _bend(piece: Piece) -> int | None:
    """Return the sign of the second derivative, if it has just one."""
    if sp.count_ops(piece.formula) > 60:
        return None
    second = piece.formula.diff(R, 2)
    if (sample := sign(second.xreplace({R: inside(piece)}))) == -1 or second == 0:
        return sample
    reach = inside(piece) - piece.start
    shares = [sp.Rational(1, 100), *((5, 30) if piece.end is sp.oo else (2, sp.Rational(29, 10)))]
    if any(sign(second.xreplace({R: piece.start + share * reach})) == -1 for share in shares):
        return None
    second = factor(second)
    if second == 0 or (side := sign(second.xreplace({R: piece.start + POSITIVE}))):
        return 0 if second == 0 else side
    return None if real_zeros(second, piece.start, piece.end) else sample or None


def _transformed(kernel: sp.Expr) -> Proof | None:
    """Read the sign off the closed form of an integrable kernel."""
    pieces = pieces_of(kernel, sp.oo)
    if not tail_of(pieces[-1].formula).outruns(1) or (transform := on_line(pieces, K)) is None:
        return None
    if sign(transform := tidy(transform)) != 1:
        wave, rest = separated(transform)
        squares = all(sign(part) == 1 or part.as_base_exp()[1].is_even for part in sp.Mul.make_args(rest))
        if squares and swing_of(wave) in (Swing.POSITIVE, Swing.GRAZES, Swing.NON_NEGATIVE):
            return Proof(Level.NON_NEGATIVE, ("it has a transform in closed form that is never negative",))
        return None
    at_zero = on_line(pieces, sp.S.Zero)
    level = Level.POSITIVE if at_zero is not None and sign(at_zero) == 1 else Level.NON_NEGATIVE
    return Proof(level, ("it has a transform in closed form that is positive",))


def _definite_in_space(kernel: sp.Expr) -> Proof | None:
    """With compact support, F falls to 0 at the rate 2∫ r·φ(r)·sin(kr) dr, which has the sign of the 3-D transform."""
    *pieces, last = pieces_of(kernel, sp.oo)
    if last.formula != 0 or not all(piece.formula.is_rational_function(R) for piece in pieces):
        return None
    fall = on_line([piece._replace(formula=piece.formula * R * sp.sin(K * R)) for piece in pieces], sp.S.Zero)
    if fall is not None and is_square(fall):
        return Proof(Level.POSITIVE, ("it has a transform in three dimensions that is a square",))
    return None

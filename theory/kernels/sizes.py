"""Compares the terms of a spectrum as k → ∞, and bounds how far each is from its leading behaviour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import K
from rateaudit.theory.kernels.algebra import (
    coefficients,
    factor,
    harmonics,
    is_polynomial,
    is_wave,
    known_sign,
    line_of,
    real_and_imaginary,
    sign,
    split,
    summands,
)
from rateaudit.theory.kernels.waves import margin_of

MAX_POLES = 28  # factors in a common denominator


class Size(NamedTuple):
    """The log of a shape is gauss·k² + factorial·k·log k + linear·k + power·log k + logs·log log k + O(1)."""

    gauss: sp.Expr
    factorial: sp.Expr
    linear: sp.Expr
    power: sp.Expr
    logs: sp.Expr


@dataclass(frozen=True)
class Term:
    """amplitude·shape·(1 + O(1/k)). The amplitude is a constant or a wave."""

    amplitude: sp.Expr
    shape: sp.Expr
    slacks: tuple[tuple[sp.Expr | None, sp.Expr], ...] = ()
    """The last factor is a product of powers (1 + d)^e. Each pair is a bound on |d| that falls with k, and e."""


def size_of(shape: sp.Expr) -> Size:
    """Read a product of powers, logs, exponentials and reciprocal factorials."""
    gauss = factorial = linear = power = logs = sp.S.Zero
    for base, exponent in (part.as_base_exp() for part in sp.Mul.make_args(shape) if part.has(K)):
        if base == K:
            power += exponent
        elif base == sp.log(K):
            logs += exponent
        elif isinstance(base, sp.gamma) and (argument := line_of(base.args[0], K)):
            offset, slope = argument
            factorial += exponent * slope
            linear += exponent * slope * (sp.log(slope) - 1)
            power += exponent * (offset - sp.S.Half)
        else:
            found = [*(coefficients(exponent * sp.log(base), K, 2) or []), 0, 0]
            gauss, linear = gauss + found[2], linear + found[1]
    return Size(gauss, factorial, linear, power, logs)


def compare(a: sp.Expr, b: sp.Expr) -> int | None:
    """Return 1 if shape a outgrows shape b, −1 if b outgrows a, 0 if neither, and None if the parameters decide."""
    for difference in size_of(a / b):
        if (side := sign(sp.expand_mul(difference))) != 0:
            return side
    return 0


def tidy(formula: sp.Expr) -> sp.Expr:
    """Gather the rational function that multiplies each wave or other function of k, and factor it."""
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for term in summands(formula.replace(lambda e: isinstance(e, sp.sin | sp.cos), _without_phase), K):
        rational, other = split(term, _is_rational)
        groups.setdefault(other, []).append(rational)
    return sp.Add(*(_factored(terms) * other for other, terms in groups.items()))


def _is_rational(part: sp.Expr) -> bool:
    base, exponent = part.as_base_exp()
    return not part.has(K) or bool(exponent.is_Integer and is_polynomial(base, K))


def _without_phase(wave: sp.Expr) -> sp.Expr:
    if not (linear := line_of(wave.args[0], K)) or linear[1] == 0:
        return wave
    cos, sin = sp.cos(linear[1] * K), sp.sin(linear[1] * K)
    phase = linear[0] - (sp.pi / 2 if isinstance(wave, sp.sin) else 0)
    return sp.cos(phase) * cos - sp.sin(phase) * sin


def _factored(terms: list[sp.Expr]) -> sp.Expr:
    """Add over a common denominator, keeping its factors."""
    powers: dict[sp.Expr, sp.Expr] = {}
    for base, exponent in (f.as_base_exp() for term in terms for f in sp.Mul.make_args(term) if f.has(K)):
        powers[base] = max(powers.get(base, 0), -exponent)
    bottom = sp.Mul(*(base**exponent for base, exponent in powers.items()))
    too_many = len(terms) > 1 and sum(exponent for base, exponent in powers.items() if base.is_Add) > MAX_POLES
    if too_many or (found := coefficients(sp.Add(*(term * bottom for term in terms)), K)) is None:
        raise Undecided("the spectrum is a rational function of too high a degree")
    top = sp.Add(*(c * K**j for j, c in enumerate(found) if sign(c) != 0))
    if not top.is_Add and not bottom.has(sp.Add):
        return top / bottom
    return factor(sp.factor_terms(top) / bottom, limit=50)


def terms_of(formula: sp.Expr) -> list[Term]:
    """Replace each term of a tidy formula by its leading behaviour."""
    terms = []
    for term in sp.Add.make_args(formula) if formula != 0 else ():
        factors = [_leading(part) for part in sp.Mul.make_args(term)]
        amplitude, shape = split(sp.Mul(*(leading for leading, _ in factors)), lambda part: is_wave(part, K))
        terms.append(Term(amplitude, shape, tuple(slack for _, slack in factors if slack)))
    return terms


def _leading(part: sp.Expr) -> tuple[sp.Expr, tuple[sp.Expr | None, sp.Expr] | None]:
    """Return the leading behaviour of a factor, and its slack unless it is exact."""
    base, exponent = part.as_base_exp()
    if is_wave(part, K) or (base in (K, sp.log(K)) and not exponent.has(K)):
        return part, None
    if not base.has(K) and (found := coefficients(exponent, K, 2)):
        return base ** found[0] * base ** sp.Add(*(c * K**j for j, c in enumerate(found) if j)), None
    if not exponent.has(K):
        leading, slack = _leading_base(base)
        return sp.Mul(*(f**exponent for f in sp.Mul.make_args(leading))), (slack, exponent)
    raise Undecided(f"the size of {part} for large k could not be found")


def _leading_base(base: sp.Expr) -> tuple[sp.Expr, sp.Expr | None]:
    if found := coefficients(base, K):
        *lower, top = found
        slack = sp.Add(*(abs(c / top) * K ** (j - len(lower)) for j, c in enumerate(lower)))
        if known_sign(top):
            return top * K ** len(lower), slack
    elif isinstance(base, sp.besseli) and not base.args[1].has(K):
        j, x = base.args
        return _leading((x / 2) ** j)[0] / sp.gamma(j + 1), sp.exp(x**2 / (4 * (j + 1))) - 1
    elif isinstance(base, sp.erfc) and (linear := line_of(x := base.args[0], K)) and sign(linear[1]) == 1:
        return _leading(sp.exp(-(x**2)))[0] / (sp.sqrt(sp.pi) * linear[1] * K), None
    elif isinstance(base, sp.besselk | sp.cosh | sp.sinh) and (linear := line_of(x := base.args[-1], K)):
        if sign(linear[1]) == 1 and isinstance(base, sp.besselk):
            leading = sp.sqrt(sp.pi / (2 * linear[1] * K)) * _leading(sp.exp(-x))[0]
            side = sign(base.args[0] ** 2 - sp.Rational(1, 4))  # base/leading tends to 1 from this side, monotonically
            return leading, side * (base / leading - 1) if side and linear[0] == 0 else None
        if sign(linear[1]) == 1:
            return _leading(sp.exp(x))[0] / 2, sp.exp(-2 * x)
    raise Undecided(f"the size of {base} for large k could not be found")


def errors_of(terms: Sequence[Term]) -> list[sp.Expr]:
    """Return the shapes that bound what the terms leave out."""
    return [term.shape / K for term in terms if term.slacks]


def dominant(terms: Sequence[Term], errors: Sequence[sp.Expr]) -> list[Term]:
    """Add up terms of one size and return those that nothing outgrows: one, unless the parameters decide."""
    gathered: dict[sp.Expr, sp.Expr] = {}
    for term in terms:
        shape = next((shape for shape in gathered if compare(shape, term.shape) == 0), term.shape)
        if (ratio := sp.powsimp(sp.expand(term.shape / shape))).has(K):
            raise Undecided(f"{ratio} could not be simplified")
        gathered[shape] = gathered.get(shape, 0) + term.amplitude * ratio
    left = {shape: amplitude for shape, amplitude in gathered.items() if not _vanishes(amplitude)}
    top = [shape for shape in left if all(compare(other, shape) != 1 for other in left)]
    if not all(any(compare(shape, error) == 1 for shape in top) for error in errors):
        raise Undecided("the leading terms of the spectrum cancel")
    return [Term(sp.factor_terms(left[shape]), shape) for shape in top]


def _vanishes(amplitude: sp.Expr) -> bool:
    weights = harmonics(amplitude, K)
    return weights is not None and all(sign(p) == 0 for w in weights.values() for p in real_and_imaginary(w))


def positive_from(formula: sp.Expr, start: int, limit: int) -> int | None:
    """Return an N ≥ start such that the leading term of `formula` outweighs all else for k ≥ N, and is positive."""
    terms = terms_of(formula)
    top = dominant(terms, errors_of(terms))
    if len(top) != 1 or (margin := margin_of(top[0].amplitude)) is None or sign(margin) != 1:
        return None
    n = max(start, 2)
    while n <= limit:
        doubts = [_doubt(term, term.shape / top[0].shape, sp.Integer(n)) for term in terms]
        if None not in doubts and sign(margin - sp.Add(*doubts)) == 1:
            return n
        n *= 2
    return None


def _doubt(term: Term, ratio: sp.Expr, n: sp.Integer) -> sp.Expr | None:
    """Bound, for all k ≥ n, what the term adds to the leading amplitude."""
    if any(slack is None or sign(1 - slack.xreplace({K: n})) != 1 for slack, _ in term.slacks):
        return None
    spread = sp.Mul(
        *((1 - slack.xreplace({K: n})) ** -abs(exponent) for slack, exponent in term.slacks if slack is not None)
    )
    bound = abs(
        term.amplitude.xreplace(dict.fromkeys((w for w in term.amplitude.atoms(sp.sin, sp.cos) if w.has(K)), sp.S.One))
    )
    if compare(ratio, sp.S.One) == 0:
        return bound * (spread - 1)
    size = size_of(ratio)
    slope = 2 * size.gauss * n + size.linear + sp.Max(size.power, 0) / n
    if ratio.has(sp.gamma, sp.log(K)) or sign(slope) not in (-1, 0):
        return None
    return bound * spread * ratio.xreplace({K: n})


def separated(formula: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Write a tidy formula as a wave times a function without waves, or else as 1 times itself."""
    waves, rests = zip(*(split(term, lambda part: is_wave(part, K)) for term in sp.Add.make_args(formula)), strict=True)
    return (sp.Add(*waves), rests[0]) if len(set(rests)) == 1 else (sp.S.One, formula)

"""Cosine transforms by rules. A kernel is multiplied out, and each term is a base function times r^n·cos(br + c).

The sines and cosines shift the frequency, and powers of r differentiate the transform of the base.
Integrals that diverge at infinity are summed in Abel's sense, which gives the generalised transform.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import R
from rateaudit.theory.kernels.algebra import coefficients, harmonics, line_of, real_and_imaginary, sign, split, summands
from rateaudit.theory.kernels.pieces import Piece
from rateaudit.theory.kernels.zeros import POSITIVE

_W = sp.Dummy("w", positive=True)
_S = sp.Dummy("s", positive=True)


class NoRule(Exception):
    """No rule gives this transform."""


@dataclass(frozen=True)
class _Term:
    """constant·r^power·(log r)^logs·exp(−rate·r − width·r²)·rest, on the piece, times the waves."""

    constant: sp.Expr
    power: sp.Expr
    logs: int
    rate: sp.Expr
    width: sp.Expr
    rest: sp.Expr
    waves: dict[sp.Expr, sp.Expr]
    piece: Piece


def on_line(pieces: Sequence[Piece], k: sp.Expr) -> sp.Expr | None:
    """Return twice the integral of the pieces times cos(kr), for the symbol k or an exact number."""
    try:
        total = []
        for term in (term for piece in pieces for term in _terms(piece)):
            for shift, weight in term.waves.items():
                real, imaginary = real_and_imaginary(weight)
                total += [term.constant * real * _rule(term, k + shift, False)] if real != 0 else []
                total += [-term.constant * imaginary * _rule(term, k + shift, True)] if imaginary != 0 else []
        return sp.Add(*total)
    except (NoRule, Undecided):
        return None


def on_circle(formula: sp.Expr, k: sp.Expr) -> sp.Expr | None:
    """Return the integral of a periodic formula times cos(kr) over a period, by rules for analytic formulas."""
    try:
        total = []
        for term in summands(formula, R):
            waves, rest = _split_waves(term)
            base = _periodic_base(rest)
            total += [real_and_imaginary(weight)[0] * base(k + shift) for shift, weight in waves.items()]
        return sp.Add(*total) if all(shift.is_Integer for shift in waves) else None
    except (NoRule, Undecided):
        return None


def _periodic_base(base: sp.Expr) -> Callable[[sp.Expr], sp.Expr]:
    """Rules for a constant, exp(a + b·cos nr) and 1/(a + b·cos nr)."""
    constant, shape = base.as_independent(R, as_Add=False)
    if shape == 1 or base == 0:
        return lambda w: 2 * sp.pi * constant * (1 - sp.sign(w) ** 2)
    shape = sp.powsimp(shape, combine="exp")
    inner = harmonics(shape.exp if isinstance(shape, sp.exp) else 1 / shape, R) or {}
    a = inner.pop(sp.S.Zero, sp.S.Zero)
    n = abs(next(iter(inner), sp.S.Half))
    if not n.is_Integer or set(inner) != {n, -n} or inner[n] != inner[-n] or not (side := sign(inner[n])):
        raise NoRule
    b = 2 * side * inner[n]

    def coefficient(w: sp.Expr) -> sp.Expr:
        j = abs(w) / n
        if isinstance(shape, sp.exp):
            value = sp.exp(a) * sp.besseli(j, b) * (sp.cos(sp.pi * j) if side < 0 else 1)
        elif sign(a - b) == 1:
            root = sp.sqrt(a**2 - b**2)
            value = sp.expand_mul((a - root) / b) ** j / root * (sp.cos(sp.pi * j) if side > 0 else 1)
        else:
            raise NoRule
        multiple_of_n = sp.S.One if n == 1 else sp.Piecewise((1, sp.Eq(sp.Mod(w, n), 0)), (0, True))
        return 2 * sp.pi * constant * value * multiple_of_n

    return coefficient


def _split_waves(term: sp.Expr) -> tuple[dict[sp.Expr, sp.Expr], sp.Expr]:
    waves, rest = split(term, lambda part: part.has(R) and harmonics(part, R) is not None)
    if (found := harmonics(waves, R)) is None:
        raise NoRule
    return found, rest


def _terms(piece: Piece) -> Iterator[_Term]:
    for term in summands(_with_secants(piece.formula).replace(sp.besselk, _bessel_k), R):
        waves, plain = _split_waves(term)
        hyperbolic = [f for f in sp.Mul.make_args(plain) if isinstance(f.as_base_exp()[0], sp.cosh | sp.sinh)]
        plain = plain.xreplace({f: f.rewrite(sp.exp) for f in hyperbolic if f.as_base_exp()[1].is_positive})
        for part in summands(_partial_fractions(plain), R):
            yield _read(part, waves, piece)


def _with_secants(formula: sp.Expr) -> sp.Expr:
    """Recognise cosh x and cosh² x in denominators that are written with exponentials."""
    found = {}
    for power in (power for power in formula.atoms(sp.Pow) if power.base.is_Add and power.exp.is_negative):
        for rise in (rise for rise in power.base.atoms(sp.exp) if sign(rise.exp / R) == 1):
            if (constant := power.base - rise - 1 / rise) in (0, 2):
                base = 4 * sp.cosh(rise.exp / 2) ** 2 if constant else 2 * sp.cosh(rise.exp)
                found[power] = base**power.exp
    return formula.xreplace(found)


def _bessel_k(nu: sp.Expr, x: sp.Expr) -> sp.Expr:
    """Return K_ν(x), which is elementary if ν is half an odd number."""
    nu = abs(nu) if nu.is_number else nu
    if not (n := nu - sp.S.Half).is_Integer or n > 16:
        return sp.besselk(nu, x)
    terms = (sp.ff(n + j, 2 * j) / sp.factorial(j) / (2 * x) ** j for j in range(n + 1))
    return sp.sqrt(sp.pi / 2) / sp.sqrt(x) * sp.exp(-x) * sp.Add(*terms)


def _partial_fractions(term: sp.Expr) -> sp.Expr:
    """Leave one quadratic in each denominator, and no even power of r beside it."""
    constant, shape = term.as_independent(R, as_Add=False)
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(shape)]
    sums = [(base, exponent) for base, exponent in factors if base.is_Add]
    if not sums or any(not base.is_polynomial(R) for base, _ in factors):
        return term
    even = shape.xreplace({R: sp.sqrt(_S)})
    if len(factors) == 1 and _quadratic(sums[0][0]):
        return term
    if even.is_rational_function(_S):
        if sp.degree(sp.denom(even), _S) > 12 or len(even.free_symbols) > 4:
            raise NoRule
        numbers = {n: sp.Dummy(positive=True) for n in even.atoms(sp.Pow, sp.exp) if not n.has(_S) and n.is_number}
        opened = sp.apart(even.xreplace(numbers), _S).xreplace({dummy: n for n, dummy in numbers.items()})
        return constant * opened.xreplace({_S: R**2})
    power = dict(factors).get(R, sp.S.Zero)
    if len(sums) == 1 and power.is_even and power > 0 and (quadratic := _quadratic(sums[0][0])):
        (base, exponent), (scale, c) = sums[0], quadratic
        lowered = sp.Poly((_S / scale - c**2) ** (power // 2), _S).terms()
        return constant * sp.Add(*(weight * base ** (exponent + j) for (j,), weight in lowered))
    return term


def _quadratic(formula: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """Read scale·(c² + r²) with c > 0."""
    found = coefficients(formula, R, 2) or []
    if len(found) == 3 and found[1] == 0 and sign(found[0]) == sign(found[2]) == 1:
        return found[2], sp.sqrt(found[0] / found[2])
    return None


def _read(term: sp.Expr, waves: dict[sp.Expr, sp.Expr], piece: Piece) -> _Term:
    constant, shape = term.as_independent(R, as_Add=False)
    power, logs, exponent, rest = sp.S.Zero, 0, sp.S.Zero, sp.S.One
    for factor in sp.Mul.make_args(shape):
        base, index = factor.as_base_exp()
        scale, bare = base.as_independent(R, as_Add=False)
        if not base.has(R):
            exponent += index * sp.log(base)
        elif bare == R and not index.has(R):
            constant, power = constant * scale**index, power + index
        elif base == sp.log(R) and index.is_Integer and index > 0:
            logs += int(index)
        else:
            rest *= factor
    if (found := coefficients(exponent, R, 2)) is None:
        raise NoRule
    offset, rate, width = [*found, sp.S.Zero, sp.S.Zero][:3]
    return _Term(constant * sp.exp(offset), power, logs, -rate, -width, rest, waves, piece)


def _rule(term: _Term, w: sp.Expr, sine: bool) -> sp.Expr:
    """Return twice the integral of the term, without its constant and waves, times cos(wr) or sin(wr)."""
    elementary, whole = term.width == 0 and term.rest == 1, term.power.is_Integer and term.power >= 0
    if elementary and whole and not term.logs:
        return _exponential_polynomial(term, w, sine)
    if term.piece.start != 0 or term.piece.end is not sp.oo:
        raise NoRule
    if elementary:
        return _power(term, w, sine)
    if term.logs or term.rate != 0 or (term.width != 0 and term.rest != 1):
        raise NoRule
    if sine and term.power == -1 and sign(term.width) == 1:
        return sp.pi * (1 - sp.erfc(w / (2 * sp.sqrt(term.width))))
    if isinstance(term.rest, sp.besselk) and not sine:
        return _matern(term, w)
    if isinstance(term.rest, sp.besselj) and not sine:
        return _band_limited(term, w)
    if isinstance(1 / term.rest, sp.sinh) and whole and term.power > 0:
        count, transform = term.power - 1, _even_base(R * term.rest)
    elif whole:
        count, transform = term.power, _even_base(term.rest * sp.exp(-term.width * R**2))
    else:
        raise NoRule
    if count % 2 != sine:
        raise NoRule
    derivative = (-1) ** ((count + 1) // 2) * transform.diff(_W, count)
    if w == 0 and not count and term.rest.is_Pow and (quadratic := _quadratic(term.rest.base)):
        (scale, c), nu = quadratic, -term.rest.exp
        return scale**-nu * sp.sqrt(sp.pi) * c ** (1 - 2 * nu) * sp.gamma(nu - sp.S.Half) / sp.gamma(nu)
    if term.width != 0:
        return derivative.xreplace({_W: w})
    return derivative.xreplace({_W: abs(w)}) * (sp.sign(w) if sine else 1)


def _exponential_polynomial(term: _Term, w: sp.Expr, sine: bool) -> sp.Expr:
    """Integrate r^n·exp((iw − a)r) by parts."""
    a, n, (start, end, _) = term.rate, int(term.power), term.piece
    if end is sp.oo and sign(a) not in (0, 1):
        raise NoRule
    if a == 0 and w == 0:
        return sp.S.Zero if sine else 2 * (end ** (n + 1) - start ** (n + 1)) / (n + 1)
    total, (real, imaginary) = [], (sp.S.One, sp.S.Zero)
    for j in range(n + 1):
        real, imaginary = sp.expand(a * real - w * imaginary), sp.expand(a * imaginary + w * real)  # (a + iw)^(j+1)
        for point, side in [(start, 2)] + ([] if end is sp.oo else [(end, -2)]):
            cos, sin = sp.cos(w * point), sp.sin(w * point)
            wave = real * sin + imaginary * cos if sine else real * cos - imaginary * sin
            total.append(side * sp.ff(n, j) * point ** (n - j) * sp.exp(-a * point) * wave / (a**2 + w**2) ** (j + 1))
    return sp.Add(*total)


def _power(term: _Term, w: sp.Expr, sine: bool) -> sp.Expr:
    """Euler's integral for r^s·exp(−ar), and its derivatives in s. For s = −1, −2, …, Hadamard's finite part."""
    a, s, wave = term.rate, term.power, sp.sin if sine else sp.cos
    if s.is_Integer and s < 0:
        if term.logs or (-s) % 2 != sine or (a != 0 and (s != -1 or sign(a) != 1)):
            raise NoRule
        if a != 0:
            return 2 * sp.atan(w / a)
        return sp.pi * (-1) ** (-s // 2) * (sp.sign(w) if sine else 1) * abs(w) ** (-s - 1) / sp.factorial(-s - 1)
    if sign(a) not in (0, 1) or sign(s + 1) != 1:
        raise NoRule
    angle, modulus = (sp.sign(w) * sp.pi / 2, abs(w)) if a == 0 else (sp.atan(w / a), sp.sqrt(a**2 + w**2))
    return (2 * sp.gamma(_S) * wave(_S * angle) * modulus**-_S).diff(_S, term.logs).xreplace({_S: s + 1})


def _matern(term: _Term, w: sp.Expr) -> sp.Expr:
    nu, a = term.rest.args[0], term.rest.args[1] / R
    if term.power != nu or a.has(R) or sign(a) != 1 or sign(nu + sp.S.Half) != 1:
        raise NoRule
    return sp.sqrt(sp.pi) * sp.gamma(nu + sp.S.Half) * (2 * a) ** nu * (a**2 + w**2) ** (-nu - sp.S.Half)


def _band_limited(term: _Term, w: sp.Expr) -> sp.Expr:
    """Invert Poisson's integral for J_ν(ar)/r^ν."""
    nu, a = term.rest.args[0], term.rest.args[1] / R
    if term.power != -nu or a.has(R) or sign(a) != 1 or sign(nu + sp.S.Half) != 1:
        raise NoRule
    height = sp.sqrt(sp.pi) / ((2 * a) ** nu * sp.gamma(nu + sp.S.Half))
    return height * (sp.sign(a - w) + sp.sign(a + w)) * (abs(a - w) * abs(a + w)) ** (nu - sp.S.Half)


def _of_quartic(p: sp.Expr, q: sp.Expr) -> sp.Expr:
    """Return the transform of 1/(r⁴ + p·r² + q), from the residues at its poles ±b + ia."""
    if sign(4 * q - p**2) != 1:
        raise NoRule
    a, b = (sp.sqrt(sp.sqrt(q) / 2 + side * p / 4) for side in (1, -1))
    return sp.pi * sp.exp(-a * _W) * (sp.cos(b * _W) / a + sp.sin(b * _W) / b) / (2 * sp.sqrt(q))


def _even_base(base: sp.Expr) -> sp.Expr:
    """Return the transform of an even function, for frequencies above 0."""
    if isinstance(base, sp.exp):
        if sign(a := -base.exp / R**2) == 1 and not a.has(R):
            return sp.sqrt(sp.pi / a) * sp.exp(-(_W**2) / (4 * a))
    elif isinstance(base, sp.log) and (quadratic := _quadratic(base.args[0])):
        return -2 * sp.pi * sp.exp(-quadratic[1] * _W) / _W
    elif base.is_Pow and not base.exp.has(R) and (quadratic := _quadratic(base.base)):
        (scale, c), nu = quadratic, -base.exp
        bessel = _bessel_k(nu - sp.S.Half, c * _W)
        transform = scale**-nu * 2 * sp.sqrt(sp.pi) / sp.gamma(nu) * (_W / (2 * c)) ** (nu - sp.S.Half) * bessel
        return sp.expand_mul(transform)
    elif (quartic := coefficients(1 / base, R, 4)) and len(quartic) == 5 and quartic[1] == quartic[3] == 0:
        return _of_quartic(quartic[2] / quartic[4], quartic[0] / quartic[4]) / quartic[4]
    for function in base.atoms(sp.cosh, sp.sinh):
        offset, a = line_of(function.args[0], R) or (1, sp.S.Zero)
        x = sp.pi * _W / (2 * a)
        rules = {
            1 / sp.cosh(a * R): sp.pi / (a * sp.cosh(x)),
            1 / sp.cosh(a * R) ** 2: sp.pi * _W / (a**2 * sp.sinh(x)),
            R / sp.sinh(a * R): sp.pi**2 / (2 * a**2 * sp.cosh(x) ** 2),
        }
        if offset == 0 and sign(a.xreplace({R: POSITIVE})) == 1 and base in rules:
            return rules[base]
    raise NoRule

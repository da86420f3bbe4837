"""F(k) by quadrature of the kernel itself, with an error estimate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gmpy2
import sympy as sp
from gmpy2 import mpfr

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.printing import as_decimal
from rateaudit.core.symbols import R
from rateaudit.numerics.kernels.bessel import for_complex_arguments, quick_context, to_mpf, to_mpfr
from rateaudit.numerics.kernels.quadrature import Quadrature
from rateaudit.numerics.kernels.values import with_decimal_roots

FLOAT_DIGITS, MAX_WAVY_DIGITS = 14, 32
MAX_SADDLE_DEPTH = 100_000  # of −log|F(k)|; the deeper the saddle, the more the kernel oscillates along its line


class Estimate(NamedTuple):
    """Two mpmath numbers."""

    value: Any
    error: Any

    def has_digits(self, digits: int) -> bool:
        """True if the error leaves that many significant digits."""
        return bool(self.error * 10**digits <= abs(self.value))

    def shortfall(self, k: int) -> str:
        """Say why this is not a good enough value for F(k)."""
        value, error = as_decimal(self.value, 3), as_decimal(self.error, 1)
        return f"F({k}) could not be resolved: quadrature gives {value} with an error of up to {error}"


@dataclass
class Integral:
    """Twice the integral of a formula or a float function times cos(kr): to π if it is periodic, else to ∞.

    `height` promises that the formula is even, and analytic where |Im r| < height. The path is then raised
    towards that line, which takes the factor exp(−height·k) out of the cancellation. It is ∞ for an entire formula.
    """

    kernel: Any
    periodic: bool
    knots: Sequence[sp.Expr] = ()
    height: sp.Expr | None = None
    _rules: dict[tuple[Any, ...], Quadrature | Undecided] = field(default_factory=dict, repr=False)

    def at(self, k: int, digits: int) -> Estimate:
        """Integrate with `digits` digits of working accuracy. Raises `Undecided` if the quadrature fails."""
        symbolic = isinstance(self.kernel, sp.Basic)
        digits = digits if symbolic else FLOAT_DIGITS
        ctx = context(digits + 10 + len(str(k)))
        if self.height not in (None, sp.oo) and k * float(self.height) > digits / 2 + 20:
            steps = 10 * max(1, math.ceil(math.log2(k * float(self.height) / 8) / 10))
            return self._raised(k, digits, self.height * (1 - sp.Rational(1, 2**steps)), fade=1)
        wavy = symbolic and self.kernel.has(sp.sin, sp.cos, sp.besselj)
        if wavy and digits > MAX_WAVY_DIGITS and self._rule(18, fade=1).faded:
            raise Undecided("the kernel oscillates and decays too slowly for more digits")
        rule = self._rule(digits, fade=int(k > 0 or wavy))
        value, error = to_mpf(rule.integral(k)[0], ctx), to_mpf(rule.error, ctx)
        if rule.faded and (wavy or not symbolic):
            error += 8 * abs(to_mpf(self._rule(digits, fade=2).integral(k)[0], ctx) - value)  # the tail may resonate
        return Estimate(2 * value, 2 * error)

    def through_saddle(self, k: int, digits: int) -> Estimate:
        """Integrate an entire formula along the line on which its product with exp(ikr) is least."""
        ctx = quick_context(30)
        size = to_mpmath(sp.Abs(for_complex_arguments(self.kernel), evaluate=False), [R], ctx)
        places = [math.pi * j / 24 for j in range(25)] if self.periodic else [1.25**j for j in range(-30, 40)]

        def peak(lift: float) -> Any:
            return ctx.ln(max(size(ctx.mpc(x, lift)) for x in (0, *places))) - k * ctx.mpf(lift)

        low, high = 0.0, 2.0**-10
        while high < 1e6 and peak(2 * high) < peak(high):  # it is convex, by the three-lines theorem
            low, high = high, 2 * high
        high *= 2
        if peak(0) - peak(low) > MAX_SADDLE_DEPTH or high > 1e6 or k > 10**9:
            raise Undecided("the saddle is too deep")
        while k * (high - low) > 4:
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            low, high = (low, right) if peak(left) < peak(right) else (left, high)
        return self._raised(k, digits, sp.Rational(low), fade=0)

    def _raised(self, k: int, digits: int, lift: sp.Expr, fade: int) -> Estimate:
        ctx = context(digits + 10 + len(str(k)))

        def along(k: int) -> Estimate:
            real, imaginary = (self._rule(digits, fade, lift, side) for side in (sp.re, sp.im))
            factor = 2 * ctx.exp(-k * to_mpmath(lift, (), ctx)())
            value = to_mpf(real.integral(k)[0], ctx) - to_mpf(imaginary.integral(k)[1], ctx)
            return Estimate(factor * value, factor * to_mpf(real.error + imaginary.error, ctx))

        flat = self._rule(digits, 1)  # if the raised path crossed a branch cut, the two would differ at frequency 1
        low = along(1)
        if abs(low.value - 2 * to_mpf(flat.integral(1)[0], ctx)) > 100 * (low.error + to_mpf(flat.error, ctx)):
            raise Undecided("the path of integration cannot be raised")
        return along(k)

    def _rule(self, digits: int, fade: int, lift: sp.Expr = sp.S.Zero, side: Any = None) -> Quadrature:
        key = (digits, 0 if self.periodic else fade, lift, side)
        if (found := self._rules.get(key)) is None:
            settled = self._rules.get((digits, 1, lift, side))
            found = settled if isinstance(settled, Quadrature) and not settled.faded else self._build(*key)
            self._rules[key] = found
        if isinstance(found, Undecided):
            raise Undecided(str(found))
        return found

    def _build(self, digits: int, fade: int, lift: sp.Expr, side: Any) -> Quadrature | Undecided:
        ctx = quick_context(2 * digits + 15)  # the spare digits are for formulas that cancel, as 1 − cos r does
        if isinstance(self.kernel, sp.Basic):
            kernel = with_decimal_roots(self.kernel, ctx.dps)
            formula = to_mpmath(side(for_complex_arguments(kernel), evaluate=False) if side else kernel, [R], ctx)
            offset = ctx.mpc(0, to_mpmath(lift, (), ctx)()) if side else 0

            def function(x: Any) -> Any:
                return to_mpfr(formula(to_mpf(x, ctx) + offset), ctx)
        else:

            def function(x: Any) -> Any:
                return mpfr(self.kernel(float(x)))

        with gmpy2.context(precision=ctx.prec):
            knots = [to_mpfr(to_mpmath(with_decimal_roots(knot, ctx.dps), (), ctx)(), ctx) for knot in self.knots]
            end = gmpy2.const_pi() if self.periodic else None
        try:
            return Quadrature(function, digits, end, knots, fade)
        except Undecided as reason:
            return reason


def total(integrals: Sequence[Integral], k: int, digits: int, saddles: int = 0) -> Estimate:
    """Add up the parts of a kernel.

    Entire parts go through their saddles to `saddles` digits, if that is not 0. It reaches much further, but shares
    no work between frequencies.
    """
    parts = (
        part.through_saddle(k, saddles) if saddles and k and part.height is sp.oo else part.at(k, digits)
        for part in integrals
    )
    values, errors = zip(*parts, strict=True)
    return Estimate(sum(values), sum(errors))


def guess_integrals(kernel: Any) -> list[Integral]:
    """Decide from samples whether a formula or a float function is periodic, tends to a constant, or is wrapped."""
    if isinstance(kernel, sp.Basic):
        ctx = context(30)
        formula = to_mpmath(kernel, [R], ctx)
        sample: Callable[[float], float] = lambda r: float(formula(ctx.mpf(r)))  # noqa: E731
    else:
        sample = kernel
    points = [0.0123, 0.37, 1.1, 1.9, 2.9]
    near = [sample(r) for r in points]
    if undefined := [r for r, value in zip(points, near, strict=True) if not math.isfinite(value)]:
        raise InputError(f"it is not a finite real number at r = {undefined[0]}. Correct it.")
    size = max(abs(value) for value in [*near, sample(1e-9)] if math.isfinite(value))
    images = [(r, 2 * math.pi * turns + side * r) for r in [1e-9, *points] for turns in (1, 50) for side in (1, -1)]
    if all(abs(sample(r) - sample(image)) <= 1e-7 * size for r, image in images):
        return [Integral(kernel, True)]
    far = [sample(1e12 * r) for r in points]
    if not all(abs(sample(r)) < 1e12 * size * r**12 for r in (30.0, 300.0) if not math.isnan(sample(r))) or math.isnan(
        sample(300.0)
    ):
        raise InputError("it cannot be periodised: it overflows or is undefined for large r. Use a kernel that decays.")
    if far[0] and max(far) - min(far) <= 1e-9 * abs(far[0]):
        level = sp.Rational(repr(far[-1])) if isinstance(kernel, sp.Basic) else far[-1]
        rest = kernel - level if isinstance(kernel, sp.Basic) else _Lowered(kernel, level)
        return [Integral(rest, False), Integral(sp.Rational(repr(far[-1])), True)]
    window = [sample(1e6 + r) for r in [*points, 7.7, 31.0]]
    if max(window) - min(window) > 1e-3 * max(size, *map(abs, window)):
        raise InputError(
            "it cannot be periodised: it never decays, and it does not have period 2*pi. Use a period of 2*pi,"
            " and give a sum of periodic and decaying parts as a formula."
        )
    return [Integral(kernel, False)]


@dataclass(frozen=True)
class _Lowered:
    function: Callable[[float], float]
    level: float

    def __call__(self, r: float) -> float:
        value = self.function(r) - self.level
        return value if abs(value) > 4e-16 * abs(self.level) or math.isnan(value) else 0.0

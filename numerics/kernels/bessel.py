"""An mpmath context for the inside of a quadrature, with a quick K_ν and with guarded complex powers."""

import threading
from functools import lru_cache, partial
from typing import Any

import gmpy2
import mpmath
import sympy as sp
from gmpy2 import mpfr


def quick_context(digits: int) -> Any:
    """Return this thread's mpmath context of `digits` digits, with `besselk` replaced."""
    return _context(digits, threading.get_ident())


@lru_cache(maxsize=256)
def _context(digits: int, thread: int) -> Any:
    ctx = mpmath.MPContext()
    ctx.dps = digits
    # A search for λ comes back to the same frequencies again and again.
    remembered = lru_cache(maxsize=4096)(partial(_bessel_k, ctx, ctx.besselk))
    ctx.besselk = lambda nu, x: remembered(nu, x, ctx.prec)
    ctx.balanced = partial(_balanced, ctx)
    return ctx


def for_complex_arguments(formula: sp.Expr) -> sp.Expr:
    """Guard the powers and logs of a formula that a quick context will evaluate off the real axis.

    mpmath adds the squares of the two parts exactly, which exhausts the memory at 1 + 10^−10¹⁰·i, a value of tanh.
    """
    return formula.replace(
        lambda node: isinstance(node, sp.Pow | sp.log | sp.atan | sp.asinh) and node.args[0].has(sp.Function),
        lambda node: node.func(sp.Function("balanced")(node.args[0]), *node.args[1:], evaluate=False),
    )


def _balanced(ctx: Any, z: Any) -> Any:
    """Raise a part that is far too small to matter, keeping its side of a branch cut."""
    if type(z) is not ctx.mpc or not ctx.isfinite(z):
        return z
    least = ctx.ldexp(max(abs(z.real), abs(z.imag)), -4 * ctx.prec)
    return ctx.mpc(*(ctx.sign(part) * max(abs(part), least) for part in (z.real, z.imag)))


def to_mpf(x: Any, ctx: Any) -> Any:
    """Convert a finite gmpy2 number."""
    mantissa, exponent = x.as_mantissa_exp()
    return ctx.mpf((int(mantissa), int(exponent)))


def to_mpfr(x: Any, ctx: Any) -> Any:
    """Convert an mpmath number. One beyond gmpy2's range becomes 0 or nan."""
    negative, mantissa, exponent, _ = ctx.convert(x)._mpf_
    if not mantissa or abs(exponent) > 10**7:
        return mpfr(0) if x == 0 or (mantissa and exponent < 0) else mpfr("nan")
    return mpfr(-mantissa if negative else mantissa) * gmpy2.exp2(exponent)


def _bessel_k(ctx: Any, general: Any, nu: Any, x: Any, bits: int) -> Any:
    if type(x) is ctx.mpc or not x > 0 or abs(nu) > 1000 or abs(ctx.mag(x)) > 10**5:
        return general(nu, x)
    if x < bits / 2:
        return _ascending(ctx, nu, x, bits)
    return _hankel(ctx, nu, x, bits) if x > nu * nu else general(nu, x)


def _hankel(ctx: Any, nu: Any, x: Any, bits: int) -> Any:
    """Sum the expansion for large x. Its terms fall to about e^−2x before they grow."""
    with gmpy2.context(precision=bits + 20):
        square, step, small = 4 * to_mpfr(nu, ctx) ** 2, 8 * to_mpfr(x, ctx), gmpy2.exp2(-bits - 4)
        term, total, j = mpfr(1), mpfr(0), 0
        while abs(term) > small:
            total, j = total + term, j + 1
            term *= (square - (2 * j - 1) ** 2) / (j * step)
        return to_mpf(total * gmpy2.sqrt(4 * gmpy2.const_pi() / step), ctx) * ctx.exp(-x)


def _ascending(ctx: Any, nu: Any, x: Any, bits: int) -> Any:
    """Sum π·(I_−ν − I_ν)/(2 sin πν) with guard bits. Nudging ν takes the limit at whole orders."""
    order, rising, falling = _bessel_constants(ctx, abs(ctx.convert(nu)), bits)
    with gmpy2.context(precision=order.precision):
        half = to_mpfr(x, ctx) / 2
        square, power, small = half * half, half**order, gmpy2.exp2(-order.precision)
        first, second, total, j = falling / power, rising * power, mpfr(0), 0
        while j <= order + 1 or abs(first) > small * abs(total):
            total, j = total + (first - second), j + 1
            first, second = first * square / (j * (j - order)), second * square / (j * (j + order))
        return to_mpf(total, ctx)


@lru_cache(maxsize=64)
def _bessel_constants(ctx: Any, nu: Any, bits: int) -> tuple[Any, Any, Any]:
    """Return the order and the first coefficients of the two series. They cancel by e^2x, and near whole orders."""
    near_whole = abs(nu - ctx.nint(nu)) < 2**-20
    with gmpy2.context(precision=(4 if near_whole else 3) * bits + 60):
        order = to_mpfr(nu, ctx) + (gmpy2.exp2(-bits - 20) if near_whole else 0)
        weight = gmpy2.const_pi() / (2 * gmpy2.sin(gmpy2.const_pi() * order))
        return order, weight / gmpy2.gamma(1 + order), weight / gmpy2.gamma(1 - order)

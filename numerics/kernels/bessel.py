"""A quick K_ν. mpmath takes a limit at whole orders, which is too slow for the inside of a quadrature."""

import threading
from functools import lru_cache, partial
from typing import Any

import gmpy2
import mpmath
from gmpy2 import mpfr


def quick_context(digits: int) -> Any:
    """Return this thread's mpmath context of `digits` digits, with `besselk` replaced."""
    return _context(digits, threading.get_ident())


@lru_cache(maxsize=256)
def _context(digits: int, thread: int) -> Any:
    ctx = mpmath.MPContext()
    ctx.dps = digits
    ctx.besselk = partial(_bessel_k, ctx, ctx.besselk)
    return ctx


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


def _bessel_k(ctx: Any, general: Any, nu: Any, x: Any) -> Any:
    """Sum π·(I_−ν − I_ν)/(2 sin πν) with guard bits. Nudging ν takes the limit at whole orders."""
    if type(x) is ctx.mpc or not 0 < x < ctx.prec / 2 or abs(nu) > 1000 or ctx.mag(x) < -(10**5):
        return general(nu, x)
    order, rising, falling = _bessel_constants(ctx, abs(ctx.convert(nu)), ctx.prec)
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

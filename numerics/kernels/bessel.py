"""A quick K_ν. mpmath takes a limit at whole orders, which is too slow for the inside of a quadrature."""

import math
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
    """Sum ∫ exp(−x·cosh t)·cosh(νt) dt by the trapezoid rule, whose error falls exponentially."""
    if type(x) is ctx.mpc or not 1e-40 < x < 4 * ctx.prec or abs(nu) > 1000:
        return general(nu, x)
    size, order, nats = float(x), abs(float(nu)), 0.7 * ctx.prec + 10
    strip = min(1.2, math.sqrt(2 * nats / (size + order)))
    step = 2 * math.pi * strip / (nats + size * (1 - math.cos(strip)) - order * math.log(math.cos(strip)))
    with gmpy2.context(precision=ctx.prec + 30):
        z, v, total, t = to_mpfr(x, ctx), to_mpfr(nu, ctx), mpfr(0), mpfr(0)
        small = gmpy2.exp2(-ctx.prec - 10)
        while (term := gmpy2.exp(-z * gmpy2.cosh(t)) * gmpy2.cosh(v * t)) > small * total:
            total, t = total + (term if t else term / 2), t + step
        return to_mpf(total * step, ctx)

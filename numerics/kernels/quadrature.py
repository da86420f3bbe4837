"""Fourier integrals to any precision, at a cost that does not grow with the frequency.

The function is replaced, once, by polynomials on adaptive panels. Each polynomial is then integrated against
exp(ikr) exactly (Filon's idea). A tail that decays slowly or grows is faded out by a smooth window, which sums it
in Abel's sense for every k ≥ 1.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import mul
from typing import Any

import gmpy2
from gmpy2 import mpfr

from rateaudit.core.errors import InputError, Undecided

MAX_PANELS, MAX_WORK = 2000, 5_000_000  # a panel of n nodes is n² units of work
_PROBES = range(-48, 72, 2)  # the function is looked at near these powers of 2, so that no scale is missed


class Quadrature:
    """Integrates `function` from 0 to `end`, to about `digits` digits of the integral of its absolute value.

    `function` maps an `mpfr` to an `mpfr`. `knots` are points where it may not be smooth; they only save time.
    With `fade`, a slow tail is faded out from that many window lengths on. Without, it must be integrable.
    """

    def __init__(
        self, function: Callable[[Any], Any], digits: int, end: Any = None, knots: Sequence[Any] = (), fade: int = 0
    ) -> None:
        self._bits, self._degree = int(3.33 * digits) + 24, int(1.2 * digits) + 8
        self._function, self._knots, self._attempts = function, {mpfr(0), *knots}, 0
        self._panels: list[tuple[Any, Any, list[int], int]] = []
        self.faded = False
        with gmpy2.context(precision=2 * self._bits):
            self._accuracy = mpfr(10) ** -digits
            edges = self._survey(end, fade, digits)
            self.error = self._tolerance
            self._cover(edges)

    def _survey(self, end: Any, fade: int, digits: int) -> list[Any]:
        """Find the size and extent of the function, and return the first edges."""
        points = [gmpy2.exp2(power) * 1.17 for power in _PROBES]
        shares = [0.5, *(share for j in (4, 12, 20, 28) for share in (2.0**-j, 1 - 2.0**-j))]
        points += [a + (b - a) * share for a, b in pairwise(sorted(self._knots)) for share in shares]
        points += [max(self._knots) * (1 + share) for share in shares if max(self._knots)]
        probes = {x: value for x in points if (end is None or x < end) and gmpy2.is_finite(value := self._function(x))}
        mass = {x: abs(value) * x for x, value in probes.items()}
        if not any(mass.values()):
            raise Undecided("the kernel is 0 or undefined wherever it was sampled")
        far = max(mass)
        slow = end is None and mass[far] > self._accuracy * max(mass.values())
        last = max(x for x in mass if mass[x] > self._accuracy * max(mass.values()) / 100)
        width = 2 * math.sqrt(2.31 * (digits + 4))
        centre = fade * width**2 / 2 + 2 * max(self._knots)
        if fade and end is None and (slow or last > 8 * centre):
            self.faded, bare, end = True, self._function, 2 * centre
            self._function = lambda x: bare(x) * _window((x - centre) / width, self._bits)
            probes = {x: self._function(x) for x in probes if x < end}
            mass = {x: abs(value) * x for x, value in probes.items()}
        self._probes, self._tolerance = probes, self._accuracy * max(mass.values())
        if end is None:
            end = 4 * max(last, *self._knots)
            while slow and not abs(self._function(end)) * end < self._tolerance / 100:
                end *= 2**16
                if end > gmpy2.exp2(40 * digits):
                    raise Undecided("the integral of the kernel converges too slowly, or not at all")
        # Panels start where the function has begun to vary, and widen from there.
        first = next((x for x in sorted(probes) if not abs(probes[x] - probes[min(probes)]) <= abs(probes[x]) / 2), end)
        start = max(first, end / 64 if self._knots != {0} else 0, min(mpfr(1), max(mass, key=mass.__getitem__)))
        doublings = range(int(gmpy2.log2(start)), int(gmpy2.ceil(gmpy2.log2(end))))
        return sorted({*(gmpy2.exp2(power) for power in doublings), *(x for x in self._knots if x < end), end})

    def _cover(self, edges: list[Any]) -> None:
        pending = list(pairwise(edges))
        while pending:
            low, high = pending.pop()
            if not self._fit(low, high):
                pending += [(low, (low + high) / 2), ((low + high) / 2, high)]

    def _fit(self, low: Any, high: Any) -> bool:
        """Interpolate at Chebyshev points, and keep the polynomial if it is good enough."""
        centre, half = (low + high) / 2, (high - low) / 2
        nodes, cosines, monomials = _tables(self._degree, self._bits)
        self._attempts += 1
        if self._attempts > min(MAX_PANELS, MAX_WORK // len(nodes) ** 2) or not (half and self._tolerance):
            raise Undecided("the quadrature did not converge")
        values = [self._function(centre + half * node) for node in nodes]
        if not all(map(gmpy2.is_finite, values)):
            where = next(
                centre + half * x for x, value in zip(nodes, values, strict=True) if not gmpy2.is_finite(value)
            )
            raise InputError(f"it is not a finite real number at r = {float(where):.6g}. Correct it.")
        shift = 24 - int(gmpy2.floor(gmpy2.log2(self._tolerance / half)))  # the tolerance is 2^24 units
        scaled = [int(gmpy2.mul_2exp(v, shift) if shift >= 0 else gmpy2.div_2exp(v, -shift)) for v in values]
        series = [sum(map(mul, row, scaled)) >> (2 * self._bits) for row in cosines]
        if (miss := sum(map(abs, series[-3:]))) > 2**24:
            return False
        while series and abs(series[-1]) < 2**18:
            miss += abs(series.pop())
        unit = gmpy2.exp2(-shift)
        checks = [(x, value) for x, value in self._probes.items() if low < x < high]
        checks += [(x, self._function(x)) for x in (low, high) if x not in self._knots]
        if any(abs(_clenshaw(series, (x - centre) / half) - value / unit) > 2**28 for x, value in checks):
            return False
        self.error += 4 * miss * unit * half
        if series:
            self._panels.append((centre, half, [sum(map(mul, row, series)) for row in monomials[: len(series)]], shift))
        return True

    def integral(self, k: int) -> tuple[Any, Any]:
        """Return the integrals against cos(kr) and sin(kr). Each is good to about `error`."""
        with gmpy2.context(precision=2 * self._bits + k.bit_length()):
            parts = [_moments(centre, half, polynomial, shift, k) for centre, half, polynomial, shift in self._panels]
            return sum((cos for cos, _ in parts), mpfr(0)), sum((sin for _, sin in parts), mpfr(0))


def _window(x: Any, bits: int) -> Any:
    """Return erfc(x)/2, to `bits` binary places. MPFR's own erfc is far slower."""
    if x * x > 0.7 * bits:
        return int(x < 0)
    with gmpy2.context(precision=bits):
        return (1 - gmpy2.erf(x)) / 2


def _moments(centre: Any, half: Any, polynomial: list[int], shift: int, k: int) -> tuple[Any, Any]:
    """Solve u'' + ω²u = p; then (u' − iωu)·exp(iωx) is a primitive of p·exp(iωx)."""
    scale, degree = half * gmpy2.exp2(-shift), len(polynomial) - 1
    if k == 0:
        return scale * sum(mpfr(2 * c) / (j + 1) for j, c in enumerate(polynomial) if j % 2 == 0), mpfr(0)
    omega = half * k
    lost = (degree + 2) * max(0.0, math.log2(degree + 2) - float(gmpy2.log2(omega)))
    with gmpy2.context(precision=gmpy2.get_context().precision + int(lost)):
        inverse, u = 1 / (omega * omega), [mpfr(0)] * (degree + 3)
        for j in range(degree, -1, -1):
            u[j] = (polynomial[j] - (j + 1) * (j + 2) * u[j + 2]) * inverse
        slopes = list(map(mul, range(degree + 3), u))
        sin, cos = gmpy2.sin_cos(omega)
        even = 2 * (sum(slopes[::2]) * cos + omega * sum(u[::2]) * sin)
        odd = 2 * (sum(slopes[1::2]) * sin - omega * sum(u[1::2]) * cos)
    sin, cos = gmpy2.sin_cos(centre * k)
    return scale * (even * cos - odd * sin), scale * (even * sin + odd * cos)


def _clenshaw(series: list[int], x: Any) -> Any:
    ahead = further = mpfr(0)
    for coefficient in reversed(series):
        ahead, further = coefficient + 2 * x * ahead - further, ahead
    return ahead - x * further


@lru_cache(maxsize=8)
def _tables(count: int, bits: int) -> tuple[list[Any], list[list[int]], list[list[int]]]:
    """Return the nodes, the fixed-point cosine transform, and the powers of x in each Chebyshev polynomial."""
    circle = [gmpy2.cos(gmpy2.const_pi() * j / (2 * count)) for j in range(4 * count)]
    fixed = [int(gmpy2.mul_2exp(value, 2 * bits + 1) / count) for value in circle]
    cosines = [[fixed[m * (2 * j + 1) % (4 * count)] >> (m == 0) for j in range(count)] for m in range(count)]
    chebyshev = [[1] + [0] * (count - 1), [0, 1] + [0] * (count - 2)]
    while len(chebyshev) < count:
        chebyshev.append([2 * a - b for a, b in zip([0, *chebyshev[-1]], chebyshev[-2], strict=False)])
    return circle[1 : 2 * count : 2], cosines, [list(row) for row in zip(*chebyshev, strict=True)]

"""Locally periodic kernels: a kernel that decays, times exp(κ·cos ωr)."""

from typing import NamedTuple

import sympy as sp

from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.algebra import harmonics, is_wave, sign, split, summands
from rateaudit.theory.kernels.parts import Part


class Modulation(NamedTuple):
    """The kernel envelope·exp(κ·cos ωr), with κ and ω positive. Its spectrum is Σ_n I_n(κ)·G(k − nω)."""

    envelope: sp.Expr
    kappa: sp.Expr
    omega: sp.Expr

    @property
    def gaussian(self) -> tuple[sp.Expr, sp.Expr] | None:
        """The positive height and a, if the envelope is height·exp(−a·r²)."""
        height, shape = self.envelope.as_independent(R, as_Add=False)
        if not isinstance(shape := sp.powsimp(shape, combine="exp"), sp.exp):
            return None
        a = -sp.expand_mul(shape.exp / R**2)
        return (height, a) if not a.has(R) and sign(height) == sign(a) == 1 else None

    @property
    def slow_spectrum(self) -> tuple[sp.Expr, sp.Expr] | None:
        """G away from 0 and at 0, if the envelope falls like a power and G is evidently positive."""
        part = Part(self.envelope, periodic=False)
        if part.tail.trend or not part.integrable or part.closed_form is None or sign(part.closed_form) != 1:
            return None
        return None if (at_zero := part.transform(sp.S.Zero)) is None else (part.closed_form, at_zero)

    @property
    def order(self) -> sp.Expr | None:
        """The order of the spectrum under a Gaussian envelope.

        With L = log(2k/κω), the term at n = k/ω − d is the one at d = 0 times exp(dL − d²ω²/4a + o(1)). Its peak is
        exp(aL²/ω²), and the sum over d stays within constant factors of its peak.
        """
        if self.gaussian is None:
            return None
        a, n = self.gaussian[1], K / self.omega
        return (self.kappa / 2) ** n * sp.exp(a * sp.log(2 * n / self.kappa) ** 2 / self.omega**2) / sp.gamma(n + 1)


def modulation_of(term: sp.Expr) -> Modulation | None:
    """Read a product as an envelope without waves, times exp(κ·cos ωr)."""
    exponentials, others = split(term, lambda part: isinstance(part, sp.exp))
    exponent = sp.Add(*(part.exp for part in sp.Mul.make_args(exponentials) if isinstance(part, sp.exp)))
    if not exponent.has(sp.sin, sp.cos):
        return None
    waves, rest = sp.sift(summands(exponent, R), lambda part: is_wave(part, R), binary=True)
    weights = harmonics(sp.Add(*waves), R) or {}
    envelope = others * sp.exp(weights.pop(sp.S.Zero, 0)) * sp.exp(sp.Add(*rest))
    if len(weights) != 2 or len(set(weights.values())) != 1 or not envelope.has(R) or envelope.has(sp.sin, sp.cos):
        return None
    found = Modulation(envelope, sp.Add(*weights.values()), abs(next(iter(weights))))
    return found if sign(found.kappa) == sign(found.omega) == 1 else None

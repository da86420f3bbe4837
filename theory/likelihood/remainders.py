"""Orders of the quantities that control the remainders of the two linearisations.

An order n⁻ᵘλ⁻ᵛ is held as the pair (u, v), and a sum of such terms as a list.
"""

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import LAM
from rateaudit.theory.likelihood.spectral import bias_exponent, peak_exponent, sum_exponent
from rateaudit.theory.orders.exact import tidy
from rateaudit.theory.orders.series import Scale
from rateaudit.theory.orders.signs import Region

N = sp.Symbol("n", positive=True)
BIAS, NOISE, K2, K3 = PARTS = sp.symbols("d dn K2 K3", positive=True)
_HALF = sp.Rational(1, 2)


class Power(NamedTuple):
    """The order n⁻ᵘλ⁻ᵛ."""

    u: sp.Expr
    v: sp.Expr

    def formula(self) -> sp.Expr:
        return N ** tidy(-self.u) * LAM ** tidy(-self.v)

    def over(self, other: "Power") -> "Power":
        return Power(self.u - other.u, self.v - other.v)


def read_power(formula: sp.Expr) -> Power:
    """Return the exponents of a product of powers of n and λ."""
    u, v = (tidy(sp.simplify(-variable * formula.diff(variable) / formula)) for variable in (N, LAM))
    if u.has(N, LAM) or v.has(N, LAM):
        raise Undecided(f"{formula} is not a product of powers of n and lam")
    return Power(u, v)


@dataclass(frozen=True)
class Setting:
    """Eigenvalues k^growth and a truth of order `smoothness`. K₂ and K₃ are in the `norm`, d and dn in `alpha`."""

    growth: sp.Expr
    smoothness: sp.Expr
    alpha: sp.Expr
    norm: sp.Expr
    embedding: sp.Expr
    """The extra order that bounding an empirical process costs in K₂."""
    bessel: bool
    """True to bound K₃ by Bessel's inequality; False to bound each of its terms."""

    def upper(self, scale: Scale) -> dict[sp.Symbol, Power]:
        """Return an upper bound on each part."""
        sums = [sum_exponent(scale, self.growth, b) for b in (self.alpha, self.norm + self.embedding, self.norm)]
        if sp.oo in sums:
            raise Undecided("a spectral sum diverges")
        third = peak_exponent(scale, self.growth, self.norm) if self.bessel else sums[2]
        return {
            BIAS: Power(sp.S.Zero, bias_exponent(scale, self.growth, self.smoothness, self.alpha) / 2),
            NOISE: Power(_HALF, sums[0] / 2),
            K2: Power(_HALF, sums[1] / 2),
            K3: Power(sp.S.Zero, third / 2),
        }

    def lower(self, scale: Scale) -> dict[sp.Symbol, Power]:
        """Return lower bounds on dn, and on a K₃ whose supremum runs over every slope.

        The latter takes the slope along the eigenfunction with γ = 1/λ, and needs E[ω‴(Z)Z] ≠ 0 for a normal Z.
        """
        return {NOISE: self.upper(scale)[NOISE], K3: Power(sp.S.Zero, peak_exponent(scale, self.growth, self.norm) / 2)}


def terms(quantity: sp.Expr, parts: dict[sp.Symbol, Power]) -> list[Power]:
    """Return the order of each term of a polynomial in the parts, leaving out terms with a part that is not given."""
    found = []
    for powers in sp.Poly(quantity, *PARTS).monoms():
        used = [(part, power) for part, power in zip(PARTS, powers, strict=True) if power]
        if all(part in parts for part, _ in used):
            found.append(Power(*(sp.Add(*(parts[part][i] * power for part, power in used)) for i in (0, 1))))
    return found


@dataclass(frozen=True)
class Sequences:
    """The sequences λ_n → 0 that are in question: all, those with n⁻¹λ⁻ʷ → 0, or the one λ = n^(−1/w)."""

    w: sp.Expr | None = None
    exactly: bool = False

    def trend(self, power: Power, region: Region) -> int:
        """Return −1 if the power tends to 0 for every sequence, 0 if it stays bounded, and otherwise 1."""
        if self.w is None:
            signs = [-region.sign(power.u), region.sign(power.v)]
        else:  # n⁻ᵘλ⁻ᵛ = (n⁻¹λ⁻ʷ)ᵘ λ^(uw − v)
            signs = [region.sign(power.v - power.u * self.w), 0 if self.exactly else -region.sign(power.u)]
        return 1 if 1 in signs else min(signs)

"""Eigenvalues of a penalty relative to an information operator, and sums over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import hermite_e, legendre

from rateaudit.core.evaluate import context
from rateaudit.numerics.inverse.summation import Anchor, sum_terms
from rateaudit.numerics.likelihood.slopes import coordinates, sobolev_penalty
from rateaudit.numerics.newton import Array


def spectral_sum(growth: Any, norms: Sequence[Any], lam: Any, digits: int = 20) -> Any:
    """Return Σ_k Π_b (1 + γᵇ)/(1 + λγ)² for γ = k^growth, as an mpmath number. Give exact inputs as strings.

    >>> print(spectral_sum(2, [0, 0], "1e-6", 12))  # doctest: +ELLIPSIS
    3139.59265358...
    """
    ctx = context(digits + 15)
    growth, lam, norms = ctx.convert(growth), ctx.convert(lam), [ctx.convert(b) for b in norms]
    if growth * (2 - sum(norms)) <= 1 + ctx.eps * 1e5:
        return ctx.inf

    def term(k: Any) -> Any:
        log_eigenvalue = growth * ctx.ln(k)
        return ctx.fprod(1 + ctx.exp(b * log_eigenvalue) for b in norms) / (1 + lam * ctx.exp(log_eigenvalue)) ** 2

    cutoff = max(ctx.one, lam ** (-1 / growth))
    return sum_terms(term, [Anchor(cutoff, cutoff / growth)], ctx, digits).value


def spectral_peak(growth: Any, norm: Any, lam: Any) -> Any:
    """Return the greatest γ^norm/(1 + λγ)² for γ = k^growth, searching k = 1 and twenty decades about the cut-off."""
    ctx = context(20)
    cutoff = ctx.convert(lam) ** (-1 / ctx.convert(growth))
    indices = {max(1, ctx.nint(cutoff * ctx.power(10, step / 5 / growth))) for step in range(-50, 51)} | {1}
    return max(ctx.power(k, growth * norm) / (1 + lam * ctx.power(k, growth)) ** 2 for k in indices)


def normal_mean(function: Callable[[Array], Array]) -> float:
    """Return the mean of a smooth function of a standard normal variable."""
    nodes, weights = hermite_e.hermegauss(80)
    return float(weights @ function(nodes) / weights.sum())


def penalty_eigensystem(order: int, count: int) -> tuple[Array, Array]:
    """Return the first `count` positive γ with ∫φ^(m) ψ^(m) = γ ∫φψ on [0, 1], and each φ as a Legendre series.

    They come from the singular values of m-fold integration, since an eigenvalue routine loses half the digits.

    >>> (penalty_eigensystem(1, 3)[0] / np.pi**2).round(9)
    array([1., 4., 9.])
    """
    size = 2 * count + 30
    norms = np.sqrt(2 * np.arange(size + order) + 1)[:, None]
    integrals = legendre.legint(np.diag(norms[:size, 0]), order, scl=0.5) / norms
    integrals[:order] = 0  # orthogonal to the null space
    functions, sizes, _ = np.linalg.svd(integrals, full_matrices=False)
    return sizes[:count] ** -2, functions[:, :count] * norms


@dataclass(frozen=True)
class Diagonalisation:
    """The forms ⟨φ_j, Uφ_k⟩ and J(φ_j, φ_k) in the common basis, computed afresh from its functions."""

    information: Array
    penalty: Array
    commutator: float
    """|UK − KU| / |UK| for the penalty's kernel K: far from 0, so the two share no eigenfunctions."""
    expansion_error: float
    """Of rebuilding a function from its coefficients ⟨f, Uφ_k⟩."""
    ratios: Array
    """The penalty's eigenvalues relative to U, over those relative to the covariance."""
    ratio_bounds: tuple[float, float]
    """The least and greatest ⟨f, Cf⟩/⟨f, Uf⟩, between which the min–max principle puts the ratios."""


def diagonalise_example(seed: int, points: int = 24, curves: int = 400) -> Diagonalisation:
    """Diagonalise J = ∫β′² and the information U of a logistic model on random walks with unequal steps."""
    rng, grid = np.random.default_rng(seed), np.linspace(0, 1, points)
    walks = np.cumsum(rng.normal(size=(curves, points)) * (0.2 + grid), axis=1)
    quadrature, penalty = np.full(points, 1 / points), sobolev_penalty(grid, 1)
    curvature = 1 / (2 + 2 * np.cosh(walks @ (quadrature * np.sin(4 * grid))))

    def system(weights: Array) -> tuple[Array, Array]:
        frame = coordinates(walks, quadrature, weights / weights.sum(), penalty)
        scores = (walks - frame.centre) * quadrature
        form = scores.T * weights @ scores / curves
        return frame.basis / np.sqrt(np.diag(frame.basis.T @ form @ frame.basis)), form

    def roughness(basis: Array) -> Array:
        steps = np.diff(basis, axis=0)
        return steps.T @ steps * (points - 1)

    (basis, information), (plain_basis, covariance) = system(curvature), system(np.ones(curves))
    product, function = information @ penalty.factor @ penalty.factor.T, np.cos(3 * grid)
    bounds = np.linalg.eigvalsh(basis.T @ covariance @ basis)
    return Diagonalisation(
        basis.T @ information @ basis,
        roughness(basis),
        float(np.linalg.norm(product - product.T) / np.linalg.norm(product)),
        float(np.abs(basis @ (basis.T @ information @ function) - function).max()),
        np.diag(roughness(basis))[1:] / np.diag(roughness(plain_basis))[1:],
        (float(bounds[0]), float(bounds[-1])),
    )

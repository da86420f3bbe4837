"""Coordinates for the slope of a functional model, in which its penalty is a sum of squares.

A penalty is given by a factor L of its kernel's matrix on the grid, K = LLᵀ, and by a basis of its null space.
"""

from dataclasses import dataclass
from math import factorial

import numpy as np
from numpy.polynomial import legendre
from scipy.linalg import lapack

from rateaudit.core.errors import InputError
from rateaudit.numerics.likelihood.ridge import RidgeDesign
from rateaudit.numerics.newton import Array

_RESOLUTION = 1e-7  # variation among the curves below this share of the largest is rounding


@dataclass(frozen=True)
class Penalty:
    """The slope is `null` times free coefficients plus `factor` times z, and J is the least |z|²."""

    null: Array
    factor: Array


def sobolev_penalty(grid: Array, order: int) -> Penalty:
    """Return ∫(β^(order))², exactly: on each cell only the first `order` Legendre terms of β^(order) reach the grid."""
    nodes, weights = legendre.leggauss(order)
    half = np.diff(grid)[:, None] / 2
    points, roots = (grid[:-1, None] + half * (1 + nodes)).ravel(), np.sqrt(half * weights).ravel()
    lags = grid[:, None] - points
    factor = np.where(lags > 0, lags ** (order - 1), 0) * (roots / factorial(order - 1))
    return Penalty(legendre.legvander(2 * grid - 1, order - 1).astype(float), factor)


def kernel_penalty(gram: Array) -> Penalty:
    """Return the squared norm of a kernel's space, given the kernel's matrix on the grid."""
    size = np.abs(gram).max()
    if not np.isfinite(size) or size == 0:
        raise InputError("kernel: it is zero, infinite or undefined on the grid. Give one that is finite on [0, 1].")
    if np.abs(gram - gram.T).max() > 1e-10 * size:
        raise InputError("kernel: it is not symmetric. Give one with K(s, t) = K(t, s).")
    factor = _root(gram, 1e-15).T
    if np.abs(gram - factor @ factor.T).max() > 1e-8 * size:
        raise InputError("kernel: it is not positive semidefinite on the grid, so it has no norm. Give another.")
    return Penalty(np.zeros((len(gram), 0)), factor)


def _root(gram: Array, tolerance: float) -> Array:
    """Return R with RᵀR = gram and a row for each direction that is not rounding, by pivoted Cholesky."""
    upper, pivots, rank, _ = lapack.dpstrf(gram, tol=tolerance * max(gram.diagonal().max(), 0))
    return np.triu(upper[:rank])[:, np.argsort(pivots)]


@dataclass(frozen=True)
class Coordinates:
    """Slopes whose scores on the centred curves are uncorrelated: the Demmler–Reinsch basis."""

    centre: Array
    """The mean curve."""
    basis: Array
    """A column for each slope: the free ones, then the penalised ones."""
    design: RidgeDesign
    """The constant, and the score of each slope."""
    variances: Array
    """Of the penalised scores."""
    unseen: Array
    """At each grid point, the kernel's variance in directions along which the curves do not vary."""


def coordinates(curves: Array, quadrature: Array, shares: Array, penalty: Penalty) -> Coordinates:
    """Diagonalise the penalty and the covariance of the curves together. `shares` are weights that sum to 1."""
    centre = shares @ curves
    root = _covariance_root(curves, centre, shares) * quadrature
    # A free slope that no curve can tell from zero is set to zero.
    left, sizes, right = np.linalg.svd(root @ penalty.null, full_matrices=False)
    seen = sizes > _RESOLUTION * np.linalg.norm(root) * np.sqrt(len(centre))
    left, free = left[:, seen], penalty.null @ (right[seen].T / sizes[seen])
    scores = root @ penalty.factor
    noise, overlap = 1e-14 * np.linalg.norm(scores), left.T @ scores
    factor = penalty.factor - free @ overlap
    rotation, sizes, _ = np.linalg.svd((scores - left @ overlap).T, full_matrices=False)
    rotation, sizes = rotation[:, sizes > noise], sizes[sizes > noise]
    penalised = factor @ rotation
    factor -= penalised @ rotation.T
    basis = np.hstack([free, penalised])
    features = np.empty((1 + basis.shape[1], len(curves)))
    features[0], weighted = 1, basis.T * quadrature
    for rows in _chunks(len(curves)):
        np.matmul(weighted, (curves[rows] - centre).T, out=features[1:, rows])
    unseen = np.einsum("ij,ij->i", factor, factor)
    return Coordinates(centre, basis, RidgeDesign(features, 1 + free.shape[1]), sizes**2, unseen)


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + 1024) for start in range(0, count, 1024)]


def _covariance_root(curves: Array, centre: Array, shares: Array) -> Array:
    def deviations(rows: slice) -> Array:
        block = curves[rows] - centre
        block *= np.sqrt(shares[rows, None])
        return block

    if len(curves) <= len(centre):
        _, sizes, right = np.linalg.svd(deviations(slice(None)), full_matrices=False)
        root = (sizes[:, None] * right)[sizes > _RESOLUTION * sizes[0]]
    else:
        blocks = map(deviations, _chunks(len(curves)))
        root = _root(sum(block.T @ block for block in blocks), _RESOLUTION**2)  # type: ignore[arg-type]
    if not np.linalg.norm(root) > 1e-14 * np.linalg.norm(centre):
        raise InputError("curves: they are all the same (or there is 1 sample), so no slope can be fitted. Give more.")
    return root

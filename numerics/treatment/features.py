"""Finite coordinates for a kernel's function space, in which the norm is a plain sum of squares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

from rateaudit.numerics.newton import Array

Kernel = Callable[[Array, Array], Array]
"""Returns the matrix of kernel values between the rows of two tables."""

_UNEXPLAINED = 1e-7  # of a point's own kernel value; landmarks are added until no point has more
_HEAVY_KURTOSIS, _CONTINUOUS = 6, 20


@dataclass(frozen=True)
class Scaling:
    """Gives each covariate mean 0 and variance 1. Those in `tamed` are first replaced by normal scores."""

    centre: Array
    spread: Array
    tamed: dict[int, tuple[Array, Array]]

    @staticmethod
    def of(table: Array, *, tame: bool) -> "Scaling":
        """Measure a table. With `tame`, a long tail or an outlier cannot squeeze the other patients into a point."""
        centre, reach = table.mean(axis=0), np.ptp(table, axis=0)
        varies = reach > 1e-14 * np.abs(centre)
        reach = np.where(varies, reach, 1)
        squares = np.square((table - centre) / reach)
        variance = squares.mean(axis=0)
        spread, tamed = np.where(varies, reach * np.sqrt(variance), np.inf), {}
        heavy = varies & (np.square(squares).mean(axis=0) > _HEAVY_KURTOSIS * variance**2)
        for column in np.flatnonzero(heavy & tame):
            values, counts = np.unique(table[:, column], return_counts=True)
            if len(values) >= _CONTINUOUS:
                knots = np.unique(np.linspace(0, len(values) - 1, 200).astype(int))
                scores = ndtri((np.cumsum(counts) - counts / 2) / len(table))
                tamed[int(column)] = values[knots], scores[knots]
        return Scaling(centre, spread, tamed)

    def __call__(self, table: Array) -> Array:
        scaled = (table - self.centre) / self.spread
        for column, (values, scores) in self.tamed.items():
            scaled[:, column] = np.interp(table[:, column], values, scores)
        return scaled


@dataclass(frozen=True)
class Gaussian:
    """exp(−Σ rate_j (x_j − x'_j)²). A covariate with rate 0 is ignored."""

    rates: Array

    def __call__(self, rows: Array, columns: Array) -> Array:
        used = np.flatnonzero(self.rates)
        left, right = (table[:, used] * np.sqrt(self.rates[used]) for table in (rows, columns))
        # 2 x·x' − |x|² − |x'|² as one product
        left = np.column_stack([left, np.einsum("ij,ij->i", left, left), np.ones(len(left))])
        right = np.column_stack([2 * right, -np.ones(len(right)), -np.einsum("ij,ij->i", right, right)])
        exponent = left @ right.T
        return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Basis:
    """The functions `columns(x) @ whitener` are orthonormal in the kernel's space. No kernel means the linear one."""

    kernel: Kernel | None
    landmarks: Array
    whitener: Array

    @staticmethod
    def linear(covariates: int) -> "Basis":
        """Return the covariates themselves."""
        return Basis(None, np.empty((0, covariates)), np.eye(covariates))

    @staticmethod
    def of(kernel: Kernel, table: Array, most: int) -> "Basis":
        """Pick up to `most` patients as landmarks, each the one that the earlier ones represent worst."""
        pool = landmark_pool(table, most)
        gram = kernel(pool, pool)
        factor, order, rank, _ = lapack.dpstrf(gram, tol=_UNEXPLAINED * gram.diagonal().max())
        rank = min(rank, most)
        return Basis(kernel, pool[order[:rank] - 1], np.triu(lapack.dtrtri(factor[:rank, :rank])[0]))

    def columns(self, table: Array) -> Array:
        """Return the kernel between patients and landmarks."""
        return table if self.kernel is None else self.kernel(table, self.landmarks)


@dataclass(frozen=True)
class Expansion:
    """A vector-valued function of the covariates: `offset` plus the basis's columns times `weights`."""

    basis: Basis
    weights: Array
    offset: Array

    def __call__(self, table: Array) -> Array:
        chunks = np.array_split(table, 1 + len(table) // 20_000)
        return np.vstack([self.basis.columns(chunk) @ self.weights for chunk in chunks]) + self.offset


def landmark_pool(table: Array, most: int) -> Array:
    """Return the patients among whom landmarks are sought: a sample that is always the same."""
    return table[np.random.default_rng(0).permutation(len(table))[: 2 * most]]

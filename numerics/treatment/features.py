"""Finite coordinates for a kernel's function space, in which the norm is a plain sum of squares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

from rateaudit.numerics.newton import Array

Kernel = Callable[[Array, Array], Array]
"""Returns the matrix of kernel values between the rows of two tables."""

_ADDITIVE_DEGREE = 10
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
        left, right = (table.T[used] * np.sqrt(self.rates[used, None]) for table in (rows, columns))
        # 2 x·x' − |x|² − |x'|² as one product
        left = np.vstack([left, np.einsum("ij,ij->j", left, left), np.ones(len(rows))])
        right = np.vstack([2 * right, -np.ones(len(columns)), -np.einsum("ij,ij->j", right, right)])
        exponent = left.T @ right
        return np.exp(exponent, out=exponent, dtype=np.float32)  # four times as fast, and far finer than the noise


@dataclass(frozen=True)
class Additive:
    """Chebyshev polynomials in each of some covariates, between the two rows of `ends` and level beyond them."""

    covariates: Any

    def __call__(self, table: Array, ends: Array) -> Array:
        low, high = ends[:, self.covariates]
        bounded = np.clip((2 * table[:, self.covariates] - low - high) / (high - low), -1, 1)
        return np.polynomial.chebyshev.chebvander(bounded, _ADDITIVE_DEGREE)[..., 1:].reshape(len(table), -1)


@dataclass(frozen=True)
class Basis:
    """The functions `columns(x) @ whitener` are orthonormal in the kernel's space. No kernel means the linear one."""

    kernel: Kernel | None
    landmarks: Array
    whitener: Array

    @staticmethod
    def linear(weights: Array) -> "Basis":
        """Return the basis of the kernel Σ weight_j x_j x'_j."""
        return Basis(None, np.empty((0, len(weights))), np.diag(np.sqrt(weights))[:, weights > 0])

    @staticmethod
    def additive(table: Array, covariates: Any) -> "Basis":
        """Return sums of smooth functions of one covariate each. The landmarks are the ends of their ranges."""
        ends = np.array([table.min(axis=0), table.max(axis=0)])
        smoothness = np.tile(1 / np.arange(1.0, _ADDITIVE_DEGREE + 1) ** 2, len(covariates))
        return Basis(Additive(covariates), ends, np.diag(smoothness))

    @staticmethod
    def of(kernel: Kernel, table: Array, most: int, tolerance: float) -> "Basis":
        """Pick up to `most` patients as landmarks, each the one that the earlier ones represent worst.

        It stops early once they give the kernel to within `tolerance` of its largest value.
        """
        pool = landmark_pool(table, most)
        gram = kernel(pool, pool)
        factor, order, rank, _ = lapack.dpstrf(gram, tol=tolerance * gram.diagonal().max())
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
    return table[_shuffled(len(table))[: 2 * most]]


@lru_cache(maxsize=4)
def _shuffled(size: int) -> Any:
    return np.random.default_rng(0).permutation(size)

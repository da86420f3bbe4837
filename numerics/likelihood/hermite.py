"""Piecewise polynomials of degree 2m − 1 with m − 1 continuous derivatives, on any mesh.

A point has a row for each knot: m scaled derivatives there, then m scaled Legendre coefficients of θ^(m) on the
cell to its right. The second half follows from the first, but differencing would lose it to rounding on a tiny
cell. Within a cell the variable v runs from −1 to 1.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from math import comb
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial, legendre, polynomial

from rateaudit.numerics.newton import Array

MAX_ORDER = 8
_GRADING = 9.3  # the largest ratio of neighbouring cells


def powers(v: Array, count: int) -> Array:
    """Return 1, v, v², … along a new last axis."""
    result = np.empty((count, *v.shape))
    result[0] = 1
    for degree in range(1, count):
        np.multiply(result[degree - 1], v, out=result[degree])
    return result.transpose(*range(1, v.ndim + 1), 0)


class Element:
    """The constants of one cell, for a penalty of order m."""

    def __init__(self, m: int) -> None:
        v = Polynomial([0, 1])
        right = [
            ((1 + v) / 2) ** m * (v - 1) ** j * sum(comb(m - 1 + k, k) * ((1 - v) / 2) ** k for k in range(m - j))
            for j in range(m)
        ]
        shapes = [(-1) ** j * shape(-v) for j, shape in enumerate(right)] + right
        self.monomials = np.array([shape.coef for shape in shapes])
        """Row j is the polynomial whose j-th Taylor coefficient at the two ends is 1, and the others 0."""
        self.nodes, weights = legendre.leggauss(m + 2)
        self.normalisers = np.sqrt(np.arange(m) + 0.5)
        projection = legendre.legvander(self.nodes, m - 1) * self.normalisers * weights[:, None]
        derivative = np.array([shape.deriv(m)(self.nodes) for shape in shapes]) @ projection
        self.sizes = np.abs(derivative).max(axis=0)
        self.derivative, self.projection = derivative / self.sizes, projection / self.sizes
        degree = 2 * m - 1
        blossoms = np.array([((1 - v) ** (degree - k) * (1 + v) ** k).coef for k in range(degree + 1)])
        self.bernstein = self.monomials @ (blossoms / [comb(degree, i) for i in range(degree + 1)]).T
        """Turns Taylor coefficients into Bernstein coefficients, whose range contains the polynomial's."""
        bubbles = [(1 - v**2) ** m, v * (1 - v**2) ** m]
        self.bubble_energy = np.array([weights @ bubble.deriv(m)(self.nodes) ** 2 for bubble in bubbles])
        """The roughness of the two next polynomials, which vanish at the ends with their derivatives."""


element = cache(Element)


@dataclass(frozen=True)
class Mesh:
    """Knots in the data's own units, so that none of their digits is lost. Widths are on the scale of [0, 1]."""

    knots: Array
    order: int

    @cached_property
    def width(self) -> float:
        """The length of the domain."""
        return float(self.knots[-1] - self.knots[0])

    @cached_property
    def half(self) -> Array:
        """Half the width of each cell."""
        return (self.knots[1:] - self.knots[:-1]) / (2 * self.width)

    @cached_property
    def scale(self) -> Array:
        """The length in which derivatives at each knot are measured."""
        return np.concatenate([self.half[:1], np.sqrt(self.half[1:] * self.half[:-1]), self.half[-1:]])

    @cached_property
    def stretch(self) -> Array:
        """Turns the derivatives at a cell's ends into Taylor coefficients in v."""
        return np.hstack([powers(self.half / ends, self.order) for ends in (self.scale[:-1], self.scale[1:])])

    @cached_property
    def stiffness(self) -> Array:
        """Turns each cell's ∫(dᵐθ/dvᵐ)² dv into its share of J."""
        return self.half ** (1 - 2 * self.order)

    def constant(self, value: float) -> Array:
        """Return the point of a constant function."""
        point = np.zeros((len(self.knots), 2 * self.order))
        point[:, 0] = value
        return point

    def ends(self, point: Array) -> Array:
        """Return for each cell the derivatives at both its ends."""
        return np.concatenate([point[:-1, : self.order], point[1:, : self.order]], axis=1)

    def shapes(self, v: Array, cells: Any = slice(None)) -> Array:
        """Return the weights of `ends` in the values at v, which has a row for each of `cells`."""
        return powers(v, 2 * self.order) @ element(self.order).monomials.T * self.stretch[cells, None, :]

    def locate(self, x: Array) -> tuple[Any, Array]:
        """Return the cell of each x, and its v there."""
        cells = np.searchsorted(self.knots[1:-1], x, side="right")
        start = self.knots[cells]
        return cells, 2 * (x - start) / (self.knots[cells + 1] - start) - 1  # exactly ±1 at a knot

    def basis(self, x: Array) -> tuple[Any, Array]:
        """Return the cell of each x and the weights of its `ends`. Beyond the domain θ^(m) is 0."""
        m = self.order
        cells, v = self.locate(x)
        rows = powers(v.clip(-1, 1), 2 * m) @ element(m).monomials.T * self.stretch[cells]
        for outside, end, columns in ((x < self.knots[0], -1, slice(m)), (x > self.knots[-1], 1, slice(m, None))):
            rows[outside, columns] = powers(v[outside] - end, m)
        return cells, rows

    def values(self, point: Array, x: Array) -> Array:
        """Evaluate a function."""
        cells, rows = self.basis(x)
        return np.einsum("ij,ij->i", rows, self.ends(point)[cells])

    def bounds(self, point: Array) -> tuple[Array, Array]:
        """Return bounds on the function in each cell."""
        coefficients = element(self.order).bernstein.T @ (self.ends(point) * self.stretch).T
        return coefficients.min(axis=0), coefficients.max(axis=0)

    def subdivided(self, parts: int) -> Array:
        """Return the edges of `parts` equal bins in each cell."""
        edges = self.knots[:-1, None] + (self.knots[1:] - self.knots[:-1])[:, None] * (np.arange(parts) / parts)
        return np.concatenate([edges.ravel(), self.knots[-1:]])

    def splittable(self) -> Any:
        """Return which cells are wide enough, in floating point, to be split."""
        return self.half * self.width > 64 * np.spacing(np.abs(self.knots[1:]) + np.abs(self.knots[:-1]))

    def split(self, parts: Any) -> "Mesh":
        """Split each cell into its number of equal parts, then halve any that is much wider than a neighbour."""
        mesh = self
        while True:
            if parts.max() > 1:
                cells = np.repeat(np.arange(len(parts)), parts)
                shares = (np.arange(len(cells)) - (np.cumsum(parts) - parts)[cells]) / parts[cells]
                knots = mesh.knots[cells] + shares * (2 * mesh.width) * mesh.half[cells]
                mesh = Mesh(np.concatenate([knots, mesh.knots[-1:]]), self.order)
            padded = np.concatenate([[np.inf], mesh.half, [np.inf]])
            wide = mesh.half > _GRADING * np.minimum(padded[2:], padded[:-2])
            if not wide.any() or not (wide := wide & mesh.splittable()).any():
                return mesh
            parts = 1 + wide

    def transfer(self, point: Array, finer: "Mesh") -> Array:
        """Return the same function on a mesh that has all these knots and more."""
        m, constants = self.order, element(self.order)
        cells, v = self.locate(finer.knots)
        moved = finer.constant(0.0)
        coefficients = ((self.ends(point) * self.stretch) @ constants.monomials)[cells].T
        for j in range(m):
            moved[:, j] = polynomial.polyval(v, coefficients, tensor=False) * (finer.scale / self.half[cells]) ** j
            coefficients = coefficients[1:] * (np.arange(1, len(coefficients)) / (j + 1))[:, None]
        kept = np.searchsorted(finer.knots, self.knots)  # beside a huge slope, evaluating would lose these values
        moved[kept, :m] = point[:, :m] * powers(finer.scale[kept] / self.scale, m)
        cells, ratio = cells[:-1], finer.half / self.half[cells[:-1]]
        series = point[cells, m:] * constants.sizes * constants.normalisers
        derivative = legendre.legval(v[:-1] + ratio * (1 + constants.nodes[:, None]), series.T, tensor=False)
        moved[:-1, m:] = (derivative * ratio**m).T @ constants.projection
        return moved

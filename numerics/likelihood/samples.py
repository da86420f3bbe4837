"""Samples on a line, compressed to a few weighted nodes in each cell of a mesh.

Each bin's observations become the two-point Gauss rule of their own distribution. Its weights are positive, so the
objective stays convex. It is exact for cubics, and for a bin with at most two distinct values.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rateaudit.numerics.likelihood.families import FAMILIES, Family
from rateaudit.numerics.likelihood.hermite import powers
from rateaudit.numerics.likelihood.objective import NoMinimiser
from rateaudit.numerics.newton import Array

_TRACE = 1e-7


@dataclass(frozen=True)
class Atoms:
    """Points in order, with positive weights. None means that each weighs 1."""

    points: Array
    weights: Array | None

    @staticmethod
    def of(x: Array, weights: Array | None = None, chosen: Any = None, *, merge: bool = True) -> "Atoms":
        """Sort the chosen rows and unless told not to, merge their ties."""
        if weights is not None:
            chosen = weights > 0 if chosen is None else chosen & (weights > 0)
        if chosen is not None:
            x, weights = x.compress(chosen), None if weights is None else weights.compress(chosen)
        if weights is None:
            x = np.sort(x)
        else:
            order = np.argsort(x)
            x, weights = x[order], weights[order]
        if not merge or (changes := x[1:] != x[:-1]).all():
            return Atoms(x, weights)
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        merged = np.diff(starts, append=len(x)).astype(float) if weights is None else np.add.reduceat(weights, starts)
        return Atoms(x[starts], merged)

    @cached_property
    def mass(self) -> float:
        """The total weight."""
        return float(len(self.points) if self.weights is None else self.weights.sum())

    def moments(self, edges: Array, count: int) -> Array:
        """Return Σ w vᵏ for k < count in each bin, with v running from −1 to 1 there."""
        bounds = np.searchsorted(self.points, edges)
        bounds[-1] = len(self.points)
        sizes = bounds[1:] - bounds[:-1]
        filled = sizes.nonzero()[0]
        starts, sizes, width = bounds[filled], sizes[filled], edges[-1] - edges[0]
        half = (edges[filled + 1] - edges[filled]) / 2
        centres = edges[filled] + half
        offsets = np.repeat(centres, sizes)
        np.subtract(self.points, offsets, out=offsets)
        offsets *= 1 / width
        sums = np.empty((count, len(filled)))
        sums[0] = sizes if self.weights is None else np.add.reduceat(self.weights, starts)
        term = offsets if self.weights is None else offsets * self.weights
        for k in range(1, count):
            sums[k] = np.add.reduceat(term, starts)
            if k + 1 < count:
                term = np.multiply(term, offsets, out=None if term is offsets else term)
        moments = np.zeros((count, len(edges) - 1))
        moments[:, filled] = sums * powers(width / half, count).T
        return moments


def gauss_pairs(moments: Array) -> tuple[Array, Array]:
    """Return the two nodes and two weights that match four moments on [−1, 1], along a new last axis."""
    mass = moments[0]
    mean, square, cube = moments[1:] / np.maximum(mass, 1e-300)
    variance = square - mean * mean
    variance[variance < 1e-14] = 0  # one point stays one point
    shift = (variance > 1e-9) * (cube - mean * (3 * variance + mean * mean)) / (2 * variance + 1e-300)
    radius = np.sqrt(variance + shift * shift)
    sides = np.array([-1.0, 1.0])
    nodes = (mean + shift)[..., None] + radius[..., None] * sides
    return nodes.clip(-1, 1), (mass / 2)[..., None] * (1 - (shift / (radius + 1e-300))[..., None] * sides)


class Sample(Protocol):
    """Two measures on the domain: the weights W of ω(θ), and the totals Y of θ."""

    family: Family
    domain: tuple[float, float]
    mass: float
    """The sum of the rows' weights."""
    sites: Array
    """Distinct points, in order, whose spacing is the data's resolution."""
    rounded: bool
    """True if ties would reward a spike at each site."""

    def rules(self, edges: Array) -> tuple[Array, Array, Array]:
        """Return nodes, W and Y, each of shape (2, bins, 2). W and Y are sums, not means."""

    def require_minimiser(self, order: int) -> None:
        """Raise `NoMinimiser` if a polynomial of degree below `order` lowers the loss without end."""


class Events:
    """A Poisson process: events, and the times at which rows enter and leave the risk set."""

    family = FAMILIES["poisson"]

    def __init__(self, events: Atoms, exits: Atoms, entries: Atoms | None, domain: tuple[float, float]) -> None:
        self.events, self.exits, self.entries, self.domain = events, exits, entries, domain
        self.mass, self.sites = exits.mass, events.points
        self.rounded = events.weights is not None and events.mass > 1.2 * len(events.points)

    @staticmethod
    def of_density(values: Atoms, domain: tuple[float, float]) -> "Events":
        """Return the process whose rate is a density: every row is at risk throughout the domain."""
        return Events(values, Atoms(np.array(domain[1:]), np.array([values.mass])), None, domain)

    def rules(self, edges: Array) -> tuple[Array, Array, Array]:
        leaving = self.exits.moments(edges, 5)
        if self.entries is not None:
            leaving -= self.entries.moments(edges, 5)
        at_start = np.cumsum(leaving[0, ::-1])[::-1]
        degree = np.arange(1, 5)[:, None]
        exposure = (leaving[1:] + (at_start - leaving[0]) - (-1) ** degree * at_start) / degree
        if self.entries is not None:
            exposure[:, exposure[0] < 1e-13 * self.mass] = 0  # what rounding leaves of an empty risk set
        exposure *= (edges[1:] - edges[:-1]) / (2 * (edges[-1] - edges[0]))
        nodes, weights = gauss_pairs(np.stack([exposure, self.events.moments(edges, 4)], axis=1))
        totals = weights * np.array([0.0, 1.0])[:, None, None]
        # A trace of exposure at each event keeps θ from soaring there, unseen by the other nodes of a coarse mesh.
        weights[1] = (weights[1] > 0) * (_TRACE * exposure[0, :, None])
        return nodes, weights, totals

    def require_minimiser(self, order: int) -> None:
        # The polynomial would be 0 at each event and at most 0 elsewhere: a double root, except at an end.
        if not len(self.sites):
            raise NoMinimiser("event: there are no events, so no minimiser exists. Give rows with event = 1.")
        first = self.domain[0] if self.entries is None else self.entries.points[0]
        at_ends = int(self.sites[0] <= first) + int(self.sites[-1] >= self.exits.points[-1])
        if 2 * len(self.sites) - at_ends < order:
            raise NoMinimiser(
                f"the events fall on {len(self.sites)} distinct value(s), too few for order={order}, so no minimiser"
                " exists. Give more data or a lower order."
            )


class Labels:
    """The points of two classes."""

    family = FAMILIES["binomial"]
    rounded = False

    def __init__(self, zeros: Atoms, ones: Atoms, domain: tuple[float, float]) -> None:
        self.classes, self.domain = (zeros, ones), domain
        self.mass = zeros.mass + ones.mass
        self.sites = min(zeros.points, ones.points, key=len)  # information lies where the rarer class is

    def rules(self, edges: Array) -> tuple[Array, Array, Array]:
        nodes, weights = gauss_pairs(np.stack([atoms.moments(edges, 4) for atoms in self.classes], axis=1))
        return nodes, weights, weights * np.array([0.0, 1.0])[:, None, None]

    def require_minimiser(self, order: int) -> None:
        zeros, ones = (atoms.points for atoms in self.classes)
        if not len(zeros) or not len(ones):
            raise NoMinimiser("y: only one class has positive weight, so no minimiser exists. Give rows of both.")
        if _alternates(zeros, ones, order + 1) or _alternates(ones, zeros, order + 1):
            return
        if len(np.intersect1d(zeros, ones, assume_unique=True)) < order:
            shape = "a threshold on x" if order == 2 else f"a polynomial of degree {order - 1} in x"
            raise NoMinimiser(
                f"the labels are separated by {shape}, which the penalty leaves free. With this separation no"
                " minimiser exists. Use a lower order, or give rows where the classes overlap."
            )


def _alternates(first: Array, second: Array, length: int) -> bool:
    """Tell whether `length` increasing points come from the two sets in turn."""
    position = -np.inf
    for turn in range(length):
        points = second if turn % 2 else first
        index = np.searchsorted(points, position, side="right")
        if index == len(points):
            return False
        position = points[index]
    return True


def effective_size(weights: Array | None, rows: int) -> float:
    """Return the number of observations: the sum of the weights, or Kish's effective size if that is larger."""
    if weights is None:
        return float(rows)
    shares = weights / weights.sum()
    return float(max(weights.sum(), 1 / (shares @ shares)))

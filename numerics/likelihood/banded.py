"""The spline design, whose Newton systems are banded.

Adding the penalty's matrix to the data's would lose the data's to rounding when λ is large or a cell is tiny. So the
system is solved in its saddle-point form [[H, Dᵀ], [D, −1/κ]], where κ is the penalty's weight on each row of D.
"""

from collections.abc import Callable
from functools import partial
from math import factorial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import blas, lapack

from rateaudit.numerics.likelihood.hermite import Mesh, element
from rateaudit.numerics.newton import Array, NotConverged

_IMAGINARY = 1e-30
_MAX_ENTRIES = 2_000_000  # of the right-hand sides that are solved together


class SplineDesign:
    """The values of a spline at `nodes`, which has a row of v for each cell, and J = ∫(θ^(m))²."""

    def __init__(self, mesh: Mesh, nodes: Array) -> None:
        m, constants = mesh.order, element(mesh.order)
        self.mesh, self.nodes, self.free = mesh, nodes, m
        self.basis, self.bubble = mesh.shapes(nodes), (1 - nodes * nodes) ** m
        self.derivative = mesh.stretch[:, :, None] * constants.derivative
        self.stiffness = mesh.stiffness[:, None] * constants.sizes**2
        self.reach = 3 * m - 1
        self.refinements = min(int((2 * m - 1) * -np.log10(mesh.half.min()) / 12), 3) * (len(mesh.half) > 4)
        self.shape = (2 * m * len(mesh.knots), 3 * self.reach + 1)
        index = np.arange(self.shape[0]).reshape(-1, 2 * m)
        ends: Any = mesh.ends(index)  # type: ignore[arg-type]
        self.unknowns = ends
        inner = index[:-1, m:]
        self._blocks = self._place(ends[:, :, None], ends[:, None, :]).ravel()
        self._diagonal = self._place(inner, inner)
        self._constraints = self._place(inner[:, None, :], ends[:, :, None])
        self._constant = np.zeros(self.shape).ravel()
        self._constant[self._place(ends[:, :, None], inner[:, None, :])] = self.derivative
        self._constant[self._place(index[-1, m:], index[-1, m:])] = 1  # the last knot has no cell

    def _place(self, row: Any, column: Any) -> Any:
        """Return where an entry lies in LAPACK's band storage."""
        return column * (3 * self.reach) + (row + 2 * self.reach)

    def predict(self, point: Array) -> Array:
        return (self.basis @ point.take(self.unknowns)[:, :, None])[:, :, 0]

    def roughness(self, point: Array) -> float:
        return float(np.vdot(self.stiffness, point[:-1, self.free :] ** 2))

    def gram(self, weights: Array) -> Array:
        """Return Bᵀ diag(weights) B in band storage."""
        blocks = (self.basis.transpose(0, 2, 1) * weights[:, None, :]) @ self.basis
        return np.bincount(self._blocks, blocks.ravel(), len(self._constant))  # type: ignore[return-value]

    def hessian(self, curvature: Array) -> Callable[[float], "BandFactor"]:
        return partial(BandFactor, self, curvature, self.gram(curvature) + self._constant)


class BandFactor:
    """The LU factors of the saddle-point system."""

    def __init__(self, design: SplineDesign, curvature: Array, band: Array, lam: float) -> None:
        self.design, self.curvature, self.band, self.lam = design, curvature, band.copy(), lam
        self.compliance = (0.5 / lam) / design.stiffness
        self.row_scale = 1 / np.maximum(self.compliance, 1)  # else pivoting would favour the rows of slack cells
        self.band[design._diagonal] = -np.minimum(self.compliance, 1)
        self.band[design._constraints] = design.derivative * self.row_scale[:, None, :]
        self.balance = self._balance() if design.refinements else None
        self.lu, self.pivots, failed = lapack.dgbtrf(self._stored(self.band), design.reach, design.reach)
        if failed:
            raise NotConverged("the Hessian is singular")

    def _balance(self) -> Array:
        """Return a factor for each equation, so that the tiny forces in a long gap are not lost beside the data's."""
        design, m = self.design, self.design.free
        factors = np.ones((len(design.mesh.knots), 2 * m))
        stiffness = np.pad(self.row_scale.max(axis=1), 1, mode="edge")
        curvature = self.band.reshape(design.shape)[:, 2 * design.reach].reshape(factors.shape)[:, :m]
        factors[:, :m], factors[:-1, m:] = (
            curvature + np.maximum(stiffness[1:], stiffness[:-1])[:, None],
            self.row_scale,
        )
        return factors.ravel() ** -0.5

    def _stored(self, band: Array) -> Array:
        """Return the balanced matrix as LAPACK takes it."""
        band, reach = band.reshape(self.design.shape), self.design.reach
        if self.balance is not None:
            band = band * sliding_window_view(np.pad(self.balance, (2 * reach, reach)), 3 * reach + 1)
        return band.T

    def _solve(self, right: Array) -> Array:
        if self.balance is not None:
            right = (right.T * self.balance).T
        return lapack.dgbtrs(self.lu, self.design.reach, self.design.reach, right, self.pivots)[0]

    def descend(self, residual: Array, point: Array) -> Array:
        design, m = self.design, self.design.free
        pull = (residual[:, None, :] @ design.basis)[:, 0]
        right: Array = np.zeros(point.shape)
        right[:-1, :m] = pull[:, :m]
        right[1:, :m] += pull[:, m:]
        right[:-1, m:] = (point.take(design.unknowns)[:, None, :] @ design.derivative)[:, 0] * self.row_scale
        right, reach = -right.ravel(), design.reach
        solution = self._solve(right)
        for _ in range(design.refinements):  # a long gap magnifies the rounding in its multipliers
            band = self.band.reshape(design.shape).T
            solution += self._solve(right - blas.dgbmv(len(right), len(right), reach, 2 * reach, 1, band, solution))
        direction = solution.reshape(point.shape)
        direction[:-1, m:] = direction[:-1, m:] * self.compliance - point[:-1, m:]
        return direction

    def log_det(self) -> float:
        pivots = np.abs(self.lu[2 * self.design.reach]) / (1 if self.balance is None else self.balance)
        return float(np.log(pivots).sum() - np.log(self.row_scale).sum())

    def trace(self, weights: Array) -> float:
        # The trace is a derivative of log det, which an imaginary step gives without cancellation.
        design = self.design
        band = self.band + 1j * _IMAGINARY * design.gram(weights)
        pivots = lapack.zgbtrf(self._stored(band), design.reach, design.reach)[0][2 * design.reach]
        return float((pivots.imag / pivots.real).sum() / _IMAGINARY)

    def edf(self) -> float:
        return self.trace(self.curvature)

    def variance(self, x: Array) -> Array:
        """Return b(x)ᵀ A⁻¹ b(x), where b(x) is the basis at x. Beyond the domain, add what the penalty leaves open."""
        mesh = self.design.mesh
        cells, rows = mesh.basis(x)
        wanted, position = np.unique(cells, return_inverse=True)
        count, width = self.design.shape[0], rows.shape[1]
        blocks = []
        for group in np.array_split(wanted, min(len(wanted), 1 + len(wanted) * width * count // _MAX_ENTRIES)):
            unknowns = self.design.unknowns[group]
            columns = np.arange(unknowns.size).reshape(unknowns.shape)
            right = np.zeros((count, unknowns.size), order="F")
            right[unknowns, columns] = 1
            blocks.append(self._solve(right)[unknowns[:, :, None], columns[:, None, :]])
        beyond, m = np.abs(x - x.clip(mesh.knots[0], mesh.knots[-1])) / mesh.width, mesh.order
        wandering = beyond ** (2 * m - 1) / ((2 * m - 1) * factorial(m - 1) ** 2 * 2 * self.lam)
        return np.einsum("ij,ijk,ik->i", rows, np.concatenate(blocks)[position], rows).clip(0) + wandering

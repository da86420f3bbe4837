"""The one objective of all four models: Σ_q [W_q ω((Bu)_q) − Y_q (Bu)_q] + λ J(u)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rateaudit.core.errors import InputError
from rateaudit.numerics.likelihood.families import Family
from rateaudit.numerics.newton import Array, Step, minimise

EXACT = 1e-13
"""The Newton decrement at which a fit that is returned to the user stops."""


class NoMinimiser(InputError):
    """An unpenalised function lowers the loss without end."""


class Factor(Protocol):
    """The factorised Hessian A = Bᵀ diag(c) B + λ D²J."""

    def descend(self, residual: Array, point: Array) -> Array:
        """Return −A⁻¹(Bᵀ residual + λ DJ(point))."""

    def log_det(self) -> float:
        """Return log det A − rank(J) log λ, up to a constant of the design."""

    def trace(self, weights: Array) -> float:
        """Return the trace of A⁻¹ Bᵀ diag(weights) B."""

    def edf(self) -> float:
        """Return the trace for weights c: the effective degrees of freedom, null space included."""


class Design(Protocol):
    """The matrix B and the quadratic form J."""

    @property
    def free(self) -> int:
        """The dimension of the null space."""

    def predict(self, point: Array) -> Array:
        """Return Bu."""

    def roughness(self, point: Array) -> float:
        """Return J(u)."""

    def hessian(self, curvature: Array) -> Callable[[float], Factor]:
        """Form Bᵀ diag(curvature) B, and return the function that adds the penalty for a λ and factorises."""


@dataclass(frozen=True)
class Likelihood:
    """The mean loss of a sample, on a design."""

    design: Design
    family: Family
    weight: Array
    total: Array

    def loss(self, point: Array) -> float:
        """Return the loss without the penalty."""
        return self.family.loss(self.design.predict(point), self.weight, self.total)

    def slopes(self, eta: Array) -> tuple[Array, Array]:
        """Return the first and second derivatives of each row's loss."""
        return self.family.slopes(eta, self.weight, self.total)

    def fit(self, lam: float, starts: Sequence[Array], tolerance: float = EXACT, max_steps: int = 300) -> "Fit":
        """Minimise loss + λJ from the best of `starts`."""
        design = self.design

        def objective(point: Array) -> tuple[float, Callable[[], Step]]:
            eta = design.predict(point)

            def step() -> Step:
                residual, curvature = self.slopes(eta)
                factor = design.hessian(curvature)(lam)
                direction = factor.descend(residual, point)
                squares = design.predict(direction) ** 2
                decrement = np.vdot(curvature, squares) + 2 * lam * design.roughness(direction)
                # |ω‴| ≤ ω″ in every family. An exact fit never stops early, since its Hessian gives the bands.
                return Step(direction, float(decrement), factor, max(squares.max() ** 0.5, float(tolerance <= EXACT)))

            return self.family.loss(eta, self.weight, self.total) + lam * design.roughness(point), step

        minimum = minimise(objective, *starts, tolerance=tolerance, max_steps=max_steps)
        return Fit(self, lam, minimum.point, minimum.value, minimum.factor)


@dataclass(frozen=True)
class Fit:
    """A minimiser, with its Hessian."""

    likelihood: Likelihood
    lam: float
    point: Array
    value: float
    factor: Factor

    @cached_property
    def eta(self) -> Array:
        """The predictor of each row."""
        return self.likelihood.design.predict(self.point)

    @cached_property
    def slopes(self) -> tuple[Array, Array]:
        """Each row's residual and curvature."""
        return self.likelihood.slopes(self.eta)

    @cached_property
    def tangent(self) -> Array:
        """The derivative of the minimiser in log λ."""
        return self.factor.descend(np.zeros_like(self.eta), self.point)

    def guesses(self, lam: float) -> list[Array]:
        """Return starting points for a nearby λ."""
        change = np.log(lam / self.lam)
        return (
            [self.point, self.point + min(change, 1.0) * self.tangent]
            if change and self.likelihood.design.roughness(self.point)
            else [self.point]
        )


class Path(Protocol):
    """The minimisers of one sample at every λ. It enlarges its basis whenever a λ needs it."""

    size: float
    """The number of observations."""

    def fit(self, lam: float, tolerance: float = EXACT) -> Fit:
        """Return the minimiser."""

    def span(self) -> tuple[float, float]:
        """Return the λ below which the data hold no more information, and a λ that leaves only the null space."""

    def first_guess(self, tolerance: float) -> float:
        """Return the best λ of the whole span for a quadratic model of the loss, so as to pass local optima by."""


def marginal_criterion(family: Family, free: int, size: float, value: Any, log_det: Any) -> Any:
    """Return Laplace's approximation to minus the log marginal likelihood, up to a constant.

    It is n (loss + λJ) + (log det A − rank(J) log λ)/2. An unknown scale is profiled out.
    """
    if family.unknown_scale:
        return ((size - free) * np.log(np.maximum(value, 1e-300)) + log_det) / 2
    return size * value + log_det / 2


def vertex(grid: Any, scores: Any) -> float:
    """Return the least point of an even grid, refined by the parabola through it and its neighbours."""
    best = int(np.argmin(scores))
    if 0 < best < len(grid) - 1 and np.isfinite(bend := scores[best - 1] - 2 * scores[best] + scores[best + 1]):
        return float(grid[best] + (grid[1] - grid[0]) * (scores[best - 1] - scores[best + 1]) / (2 * bend + 1e-300))
    return float(grid[best])

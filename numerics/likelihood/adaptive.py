"""Minimisers over a whole Sobolev space, on a mesh that is refined until the mesh no longer matters."""

from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from rateaudit.numerics.likelihood.banded import SplineDesign
from rateaudit.numerics.likelihood.families import Cushioned, Poisson
from rateaudit.numerics.likelihood.hermite import Mesh, element
from rateaudit.numerics.likelihood.objective import EXACT, Fit, Likelihood, NoMinimiser, marginal_criterion, vertex
from rateaudit.numerics.likelihood.samples import Sample
from rateaudit.numerics.newton import Array, NotConverged

MAX_UNKNOWNS = 160_000  # cells times order
_MAX_ERROR = 4e-4  # in θ, that two more degrees would mend in any cell
_MAX_LOST_EDF = 3e-3  # in any cell
_MAX_LOST_MASS = 1e-4  # by quadrature in any cell, in units of one distinct observation
_MARGIN, _MAX_PARTS = 1.4, 4
_MAX_WORK = 5_000_000  # Newton steps times cells times order², on one mesh
_CRAWL, _CUSHIONS = 25, np.geomspace(1e-3, 1e-9, 7)  # steps; and barriers, in units of one observation
_STEEP = 20  # a change of θ within one cell
_STEEP_TOLERANCE = 1e-5  # in units of one observation
_STRIDE = 2.0  # λ falls by at most exp(_STRIDE * order) at once, so that no new peak hides between the nodes


def mesh_of(fit: Fit) -> Mesh:
    """Return the mesh of a spline fit."""
    return cast(SplineDesign, fit.likelihood.design).mesh


def likelihood_on(sample: Sample, mesh: Mesh) -> Likelihood:
    """Return the sample's mean loss for splines on `mesh`."""
    parts, cells = max(3, 2 * mesh.order - 1), len(mesh.half)
    nodes, weight, total = (
        array.reshape(2, cells, -1).transpose(1, 0, 2).reshape(cells, -1)
        for array in sample.rules(mesh.subdivided(parts))
    )
    centres = np.arange(4 * parts) // 2 % parts * 2 + 1 - parts
    nodes = (nodes + centres) / parts
    at_knot = np.abs(nodes) > 1 - 1e-14  # there the value is exact, however steep θ is
    nodes[at_knot] = nodes[at_knot].round()
    return Likelihood(SplineDesign(mesh, nodes), sample.family, weight / sample.mass, total / sample.mass)


class SplinePath:
    """The minimisers of mean loss + λ∫(θ^(order))², with the domain mapped to [0, 1]."""

    def __init__(self, sample: Sample, order: int, size: float) -> None:
        sample.require_minimiser(order)
        self.sample, self.order, self.size = sample, order, size
        self.mesh = _first_mesh(sample, order)
        self.likelihood = likelihood = likelihood_on(sample, self.mesh)
        if not likelihood.weight.sum() > 0:
            raise NoMinimiser("entry equals time in every row, so no time is spent at risk. Correct entry.")
        mean = likelihood.total.sum() / likelihood.weight.sum()
        self.information = float(likelihood.weight.sum() * sample.family.variance(np.array(mean)))
        self.extent = float(np.ptp(sample.sites[[0, -1]])) / self.mesh.width or 1.0
        gaps = np.sort(np.diff(sample.sites[np.arange(17) * (len(sample.sites) - 1) // 16]))
        bulk = min(self.extent, 48 * gaps[8] / self.mesh.width or 1.0)  # the extent without outliers and long gaps
        self.smooth, self.typical = self._lam_at(self.information, np.array([self.extent, bulk])) / 16.0 ** (2 * order)
        self.last: Fit | None = None
        self._level = sample.family.link(mean)

    def _lam_at(self, information: Any, length: Any) -> Any:
        """Return the λ whose bandwidth is `length`, where that length holds `information`."""
        return information * length ** (2 * self.order - 1) / 2

    def fit(self, lam: float, tolerance: float = EXACT) -> Fit:
        while lam < (stop := self.last.lam / np.exp(_STRIDE * self.order) if self.last else self.smooth):
            self._settle(stop, max(tolerance, 1e-4 / len(self.sample.sites)))
        return self._settle(lam, tolerance)

    def span(self) -> tuple[float, float]:
        return self._lowest, 10 * self._lam_at(self.information, self.extent)

    def first_guess(self, tolerance: float) -> float:
        lam = max(self.typical, self._lowest)
        # A far smaller λ means that the data are huddled together, and their own shape has yet to be seen.
        while (guess := self._scan(self.fit(lam, 20 * tolerance))) < lam / 10 ** (2 * self.order):
            lam = guess
        return guess

    def _scan(self, fit: Fit) -> float:
        """Return the best λ that the mesh can resolve, for the quadratic model of the loss about `fit`."""
        design, (residual, curvature) = self.likelihood.design, fit.slopes
        information = curvature.sum(axis=1)
        finest = self._lam_at(information, self.mesh.half)[information >= information.mean() / 4].min()
        low, high = np.log([max(min(finest, fit.lam), self._lowest), fit.lam * 4 ** (2 * self.order)])
        grid = np.linspace(low, high, 3 + min(int(abs(high - low) / (self.order * 1.5)), 40))
        loss, factorise = fit.value - fit.lam * design.roughness(fit.point), design.hessian(curvature)
        scores: list[float] = []
        for lam in np.exp(grid):
            factor = factorise(lam)
            direction = factor.descend(residual, fit.point)
            change = design.predict(direction)
            value = loss + np.vdot(change, residual + curvature * change / 2)
            value += lam * design.roughness(fit.point + direction)
            scores.append(marginal_criterion(self.sample.family, self.order, self.size, value, factor.log_det()))
            if lam > fit.lam / 100 and scores[-1] > min(scores) + 15 * self.order**2:
                break  # so few degrees of freedom are left that dropping them cannot make up for this
        return float(np.exp(vertex(grid, scores)))

    @cached_property
    def _lowest(self) -> float:
        # Below the spacing of the data, the fit would put a spike on each repeated value.
        sites = self.sample.sites
        stride = 1 + len(sites) // 200
        gaps = np.sort(sites[1::stride] - sites[:-1:stride]) / self.mesh.width
        gap = gaps[len(gaps) // 2] if len(gaps) else 1.0
        return float(self._lam_at(self.information / len(sites), gap)) / (1 if self.sample.rounded else 100**self.order)

    def _settle(self, lam: float, tolerance: float) -> Fit:
        starts = self.last.guesses(lam)[::-1] if self.last else [self.mesh.constant(self._level)]
        exact = tolerance <= EXACT
        while True:
            fit = self._solve(lam, starts, tolerance)
            low, high = self.mesh.bounds(fit.point)
            spread = high - low
            if spread.max() > _STEEP and tolerance > (closer := _STEEP_TOLERANCE / self.size):
                tolerance, starts = closer, [fit.point]  # in a long gap, a tiny force holds θ in place
                continue
            hidden = self._hides_mass(low, high)
            parts = np.maximum(self._parts_needed(fit, spread, exact), 1 + hidden * (1 + 2 * (spread > _STEEP)))
            if parts.max() == 1:
                self.last = fit
                return fit
            parts = np.where(self.mesh.splittable(), parts, 1)
            if parts.max() == 1:
                raise NotConverged("the fit has features too narrow for floating point")
            finer = self.mesh.split(parts)
            if len(finer.half) > (limit := MAX_UNKNOWNS // self.order):
                raise NotConverged(f"the fit needs more than {limit} cells")
            starts = [self.mesh.transfer(each, finer) for each in (fit.point, starts[-1])[: 1 + hidden.any()]]
            self.mesh, self.likelihood = finer, likelihood_on(self.sample, finer)

    def _solve(self, lam: float, starts: list[Array], tolerance: float) -> Fit:
        """Minimise on the present mesh. If Newton's method crawls, follow an interior path instead."""
        likelihood, steps = self.likelihood, max(40, min(_MAX_WORK // (len(self.mesh.half) * self.order**2), 1000))
        if not isinstance(likelihood.family, Poisson):
            return likelihood.fit(lam, starts, tolerance, steps)
        try:
            return likelihood.fit(lam, starts, tolerance, _CRAWL)
        except NotConverged as error:
            starts = [cast(Array, error.point), self.mesh.constant(self._level)]  # the first may be beyond the barrier
        for cushion in _CUSHIONS / self.size:
            starts = [replace(likelihood, family=Cushioned(cushion)).fit(lam, starts, cushion / 10, steps).point]
        return likelihood.fit(lam, starts, tolerance, steps)

    def _hides_mass(self, low: Array, high: Array) -> Any:
        """Return the cells in which θ changes too fast for the quadrature, and it matters."""
        spread = high - low
        if spread.max() <= 1.5:
            return spread > 1.5
        family = self.sample.family
        peak = family.variance(family.mean(np.minimum(np.maximum(family.steepest_at, low), high)))
        inside = np.abs(cast(SplineDesign, self.likelihood.design).nodes) < 1
        lost_mass = np.vecdot(self.likelihood.weight, inside) * peak * np.minimum(spread / 22, 1) ** 4
        return (spread > 1.5) & (lost_mass > _MAX_LOST_MASS * self.information / len(self.sample.sites))

    def _parts_needed(self, fit: Fit, spread: Array, exact: bool) -> Any:
        """Return into how many parts each cell should be split. The search for λ needs no exact values."""
        # The next two polynomials are orthogonal to the splines in J, so their coefficients estimate the error.
        m, design, (residual, curvature) = self.order, cast(SplineDesign, self.likelihood.design), fit.slopes
        even, odd = element(m).bubble_energy[:, None] * (2 * fit.lam * self.mesh.stiffness)
        lost_edf = np.vecdot(curvature, design.bubble**2) / even
        parts = (lost_edf / (_MAX_LOST_EDF if exact else 4 * _MAX_LOST_EDF)) ** (1 / (2 * m))
        if exact:
            load = residual * design.bubble
            error = np.abs(load.sum(axis=1)) / even + np.abs(np.vecdot(load, design.nodes)) / (2 * odd)
            parts = np.maximum(parts, (error / (_MAX_ERROR * np.maximum(1, spread))) ** (1 / (2 * m - 1)))
        if parts.max() > 1:
            parts *= _MARGIN  # so that one round is usually enough
        return np.ceil(parts.clip(1, _MAX_PARTS)).astype(int)


def _first_mesh(sample: Sample, order: int) -> Mesh:
    """Space the knots halfway between evenly and at the quantiles of the distinct values."""
    (start, end), sites = sample.domain, sample.sites
    cells = min(int(14 * (len(sites) + 60) ** 0.18), 96)  # about what a typical λ will need
    count = min(len(sites), cells)
    marks = np.concatenate([[start], sites[np.arange(count) * (len(sites) - 1) // max(count - 1, 1)], [end]])
    ranks = np.concatenate([[0], np.linspace(0, 1, count), [1]])
    levels = (marks - start) / (end - start) + ranks
    inner = np.interp(np.arange(1, cells) * (2 / cells), levels, marks)
    apart = np.diff(inner, prepend=start).clip(max=end - inner) > 1000 * np.spacing(np.abs(inner))
    knots: Array = np.concatenate([[start], inner[apart], [end]])
    return Mesh(knots, order).split(np.ones(len(knots) - 1, dtype=int))

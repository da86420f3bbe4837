"""Worst-case bias and variance at one λ, to any number of digits, for sequences that do not oscillate."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import to_mpmath
from rateaudit.core.problem import Filter
from rateaudit.numerics.inverse.closed_sums import damped_power_sum, head_sum, shape_of
from rateaudit.numerics.inverse.filters import Shrinkage, log_landweber_step, log_shares
from rateaudit.numerics.inverse.search import climb, narrow_root, summit
from rateaudit.numerics.inverse.sequences import (
    CONSECUTIVE,
    GRID,
    LOG_GRID,
    Sequences,
    grid_index,
    peaks,
    working_context,
)
from rateaudit.numerics.inverse.summation import Anchor, Estimate, sum_terms

Real = Any
_MAX_CROSSINGS = 50
_MAX_BIAS_PEAKS = 6


def anchor_at(index: Real, sequences: list[Any], ctx: Any, digits: int) -> Anchor:
    """Measure how fast the sequences change at an index."""
    step = max(ctx.one, ctx.ldexp(index, 12 - ctx.prec) * ctx.mag(index))  # large enough to change log(index)
    slopes = []
    for sequence in sequences:
        here, there = sequence(index), sequence(index + step)
        slopes.append(abs(ctx.ln(there / here)) / step if 0 < here * there < ctx.inf else ctx.one)
    fast = [slope for slope in slopes if slope * index > 50]
    return Anchor(index, 1 / max(*slopes, 1 / index), 2.5 * (digits + 2) / min(fast) if fast else 0)


class PreciseRisk:
    """The two parts of the risk at one λ."""

    def __init__(self, sequences: Sequences, log_lam: Real, digits: int) -> None:
        self.sequences, self.digits, self.kind = sequences, digits, sequences.model.filter
        survey, rough_log_lam = sequences.survey, float(log_lam)
        log_kept, log_residual = log_shares(self.kind, survey.h, rough_log_lam, log_landweber_step(survey.h))
        with np.errstate(invalid="ignore", over="ignore"):
            self.log_bias = survey.worst + 2 * log_residual
            self.log_mass = LOG_GRID + survey.noise + 2 * log_kept
        known = np.flatnonzero(~np.isnan(survey.h))
        beyond = survey.h[known] + rough_log_lam > 0
        self.brackets = [(known[i], known[i + 1]) for i in np.flatnonzero(beyond[1:] != beyond[:-1])]
        if len(self.brackets) > _MAX_CROSSINGS:
            raise Undecided("λ g/b² crosses 1 too often")
        self.at_cutoff = {position for pair in self.brackets for position in pair}
        self.unbounded_cutoff = not beyond[-1]
        sizes = [np.nanmax(self.log_bias, initial=-np.inf), *(survey.noise[low] for low, _ in self.brackets)]
        if sizes[0] < -1e250:
            raise Undecided("the bias is too small to be written down")
        self.ctx = ctx = working_context(digits, rough_log_lam, *sizes)
        self.h, self.noise, self.worst = sequences.functions(ctx)
        self.log_lam = ctx.convert(log_lam)
        self.lam = ctx.exp(self.log_lam)
        self.resolution = ctx.ldexp(1 + abs(self.log_lam), 16 - ctx.prec)
        self.constant = self._constant_term()
        self.shrinkage = Shrinkage(self.kind, ctx, self.lam, self._landweber_step(), self.resolution)

    def _constant_term(self) -> tuple[Real, Real, Real] | None:
        spectrum, ctx = self.sequences.model.spectrum, self.ctx
        if spectrum is None:
            return None
        return self.sequences.constant_term(ctx, ctx.ln(to_mpmath(spectrum.at_zero, (), ctx)()))

    def _landweber_step(self) -> Real:
        if self.kind.name != "landweber":
            return self.ctx.one
        log_h = self.sequences.survey.h
        start = grid_index(int(np.argmin(np.where(np.isfinite(log_h), log_h, np.inf))), self.ctx)
        log_least, _ = self._highest(lambda k: -self.ctx.ln(self.h(k) or self.ctx.inf), Anchor(start))
        return min(self.ctx.one, self.ctx.exp(-log_least), (self.constant or [0])[0] or self.ctx.one)

    @cached_property
    def cutoffs(self) -> list[Anchor]:
        """Where λ h crosses 1: the last index before it does, where indices can be told apart."""
        return [anchor_at(self._crossing(*b), [self.h, self.noise], self.ctx, self.digits) for b in self.brackets]

    def _crossing(self, low: int, high: int) -> Real:
        ctx, shrinkage = self.ctx, self.shrinkage
        if GRID[high] <= CONSECUTIVE:
            index = ctx.mpf(GRID[low])
        else:
            target = ctx.asinh(-self.log_lam)
            # asinh makes log h nearly linear in log k, for powers and for exponentials of powers alike
            close = (self.resolution / 4 if self.kind.name == "cutoff" else 1e-3) / (1 + abs(self.log_lam))
            root = narrow_root(
                lambda u: ctx.asinh(ctx.ln(self.h(ctx.exp(u)))) - target,
                ctx.mpf(LOG_GRID[low]) * (1 - 1e-9),
                ctx.mpf(LOG_GRID[high]) * (1 + 1e-9),
                lambda a, b, value: abs(value) < close or (b - a) * ctx.exp(b) < 0.25,
            )
            index = ctx.exp(root)
            if ctx.mag(index) > ctx.prec - 12:
                return index
            index = ctx.floor(index)
        if self.kind.name == "cutoff":  # rounding must not move a whole coefficient across the cut
            sides = [shrinkage.kept(self.lam * self.h(index + shift)) for shift in (0, 1, 2)]
            index += 1 if sides[0] == sides[1] != sides[2] else -1 if sides[0] == sides[1] and not sides[0] else 0
        return max(index, ctx.one)

    @cached_property
    def variance(self) -> Estimate:
        """The variance over ε²."""
        ctx, h, noise, lam, kept = self.ctx, self.h, self.noise, self.lam, self.shrinkage.kept
        if self._diverges():
            return Estimate(ctx.inf, ctx.zero)

        def tikhonov_term(k: Real) -> Real:
            damping = lam * h(k) + 1
            return noise(k) / (damping * damping) if damping != ctx.inf else ctx.zero

        def term(k: Real) -> Real:
            share = kept(lam * h(k))
            return noise(k) * share**2 if share else ctx.zero

        value, error = self._closed_sum() or self._sum(tikhonov_term if self.kind == Filter() else term)
        if self.constant and (share := kept(lam * self.constant[0])):
            value += self.constant[1] * share**2
        return Estimate(value, error)

    def _closed_sum(self) -> Estimate | None:
        ctx, digits = self.ctx, self.digits + 2
        h, noise = (shape_of(formula, ctx) for formula in self.sequences.formulas[:2])
        value = h and noise and self.kind == Filter() and damped_power_sum(noise, h, self.log_lam, ctx, digits)
        return Estimate(value, value * ctx.mpf(10) ** -digits) if value else None

    def _sum(self, term: Callable[[Real], Real]) -> Estimate:
        ctx = self.ctx
        anchors = [*self.cutoffs, *(Anchor(ctx.mpf(index)) for index in self.sequences.landmarks)]
        for position in peaks(self.log_mass, 2.4 * self.digits + 20):
            if position not in self.at_cutoff and LOG_GRID[position] < 1e9:
                anchors.append(anchor_at(grid_index(position, ctx), [self.h, self.noise], ctx, self.digits))
        last = None
        if self.kind.name == "cutoff" and not self.unbounded_cutoff:
            last = self.cutoffs[-1].index if self.cutoffs else ctx.one
        if len(anchors) > 1 or not (head := self._undamped_head()):
            return sum_terms(term, anchors, ctx, self.digits, last)
        skipped, known = head
        cutoff = anchors[0]._replace(index=anchors[0].index - skipped)
        return sum_terms(lambda k: term(k + skipped), [cutoff], ctx, self.digits, last and last - skipped, known)

    def _undamped_head(self) -> tuple[Real, Real] | None:
        """Return how many first coefficients a sharp cut-off leaves whole, and their variance in closed form."""
        ctx, noise = self.ctx, shape_of(self.sequences.formulas[1], self.ctx)
        if noise is None or len(self.cutoffs) != 1 or not self.sequences.h_rises:
            return None
        index = self.cutoffs[0].index
        if index < 50 or ctx.mag(index) > ctx.prec - 30:
            return None
        slope = ctx.ln(self.h(index) / self.h(index - 1))
        skipped = index - ctx.ceil(2.5 * (self.digits + 3) / slope) - 1 if slope > 0.3 else 0
        if skipped < 20 or self.shrinkage.log_residual(self.lam * self.h(skipped)) > -2.31 * (self.digits + 3):
            return None
        known = head_sum(noise, skipped + 1, ctx, self.digits + 3)
        return known and (skipped, known)

    def _diverges(self) -> bool:
        """Read divergence off the far end of the survey: k·log(k)·term must still be falling there."""
        survey = self.sequences.survey
        grows = survey.h[~np.isnan(survey.h)][-1] > survey.h[np.searchsorted(LOG_GRID, 100)] + 1e-6
        if self.kind.name == "cutoff" and not self.unbounded_cutoff:
            return False
        if self.kind.name == "cutoff" and grows:
            raise Undecided("the cut-off is too large to be written down")
        terms = survey.noise if self.unbounded_cutoff and not grows else survey.tail
        far = np.flatnonzero(~np.isnan(terms) & (LOG_GRID < 1e9))[-2:]
        before, after = terms[far] + LOG_GRID[far] + np.log(LOG_GRID[far])
        return bool(after > -np.inf and after >= before - 1e-5)

    def _log_bias_at(self, k: Real) -> Real:
        log_residual = self.shrinkage.log_residual(self.lam * self.h(k))
        worst = self.worst(k)
        return 2 * log_residual + self.ctx.ln(worst) if log_residual > self.ctx.ninf and worst > 0 else self.ctx.ninf

    @cached_property
    def bias(self) -> tuple[Real, Real]:
        """The worst squared bias, and the index that carries it."""
        ctx, survey = self.ctx, self.sequences.survey
        far = survey.worst[~np.isnan(survey.worst)][-2:]
        if far[1] == np.inf or far[1] > far[0] + 1e-6:
            return ctx.inf, ctx.inf
        found = [(self._log_bias_at(ctx.mpf(k + s)), ctx.mpf(k + s)) for k in self.sequences.landmarks for s in (0, 1)]
        if self.constant and (log_residual := self.shrinkage.log_residual(self.lam * self.constant[0])) > ctx.ninf:
            found.append((2 * log_residual + ctx.ln(self.constant[2]), ctx.zero))
        log_bias, index = max(found + (self._peak_of_powers() or self._peaks()))
        return self.sequences.radius(ctx) * ctx.exp(log_bias), index

    def _peak_of_powers(self) -> list[tuple[Real, Real]]:
        """With h ∝ k^q and worst ∝ k^−a, the bias has one peak, at λh = 2Mq/a − 1."""
        ctx = self.ctx
        h, _, worst = (shape_of(formula, ctx) for formula in self.sequences.formulas[:3])
        if not (h and worst and self.kind.name == "iterated" and h.power > 0 > worst.power):
            return []
        level = 2 * self.kind.iterations * h.power / -worst.power - 1
        index = max(ctx.floor((level / (self.lam * h.factor)) ** (1 / h.power)), ctx.one) if level > 0 else ctx.one
        return [(self._log_bias_at(k), k) for k in (index, index + 1)]

    def _peaks(self) -> list[tuple[Real, Real]]:
        """Return the log of the bias, and its index, at each local maximum that may be the highest."""
        ctx, survey, top, found = self.ctx, self.sequences.survey, np.nanmax(self.log_bias), []
        starts = [Anchor(ctx.mpf(index + 1)) for index in self.sequences.landmarks]
        for (low, _), cutoff in zip(self.brackets, self.cutoffs, strict=True):
            if survey.worst[low] < top - 1 - 1e-12 * abs(top):
                continue
            if self.kind.name == "cutoff" and len(self.cutoffs) == 1 and not self.unbounded_cutoff:
                first = cutoff.index + 1
                found.append(self._highest(lambda k: ctx.ln(self.worst(k)), Anchor(first, first / 20), first))
            else:
                starts.append(cutoff._replace(index=cutoff.index + 1))
        for position in peaks(self.log_bias, math.inf)[:_MAX_BIAS_PEAKS]:
            if position not in self.at_cutoff or GRID[position] <= CONSECUTIVE:
                index = grid_index(position, ctx)
                starts.append(Anchor(index, index / 20))
        return found + [self._highest(self._log_bias_at, start) for start in starts or [Anchor(ctx.one)]]

    def _highest(self, log_function: Any, start: Anchor, least: Real = 1) -> tuple[Real, Real]:
        """Climb from `start` to a local maximum over the whole indices from `least` on."""
        ctx, tolerance = self.ctx, self.ctx.mpf(10) ** -(self.digits + 2)
        at_index = cache(log_function)
        if start.index < 100 or (start.width < 2 and ctx.mag(start.index) < ctx.prec - 30):  # the peak may be near
            index = ctx.nint(start.index)
            for _ in range(8):
                better = max((index, max(index - 1, ctx.mpf(least)), index + 1), key=at_index)
                if better == index:
                    return at_index(index), index
                index = better
        function = cache(lambda u: log_function(ctx.exp(u)))
        bracket = climb(function, ctx.ln(start.index), max(start.width, 1) / start.index, ctx.ln(least), tolerance)
        if bracket[0] == bracket[1] and function(bracket[0] + ctx.sqrt(tolerance)) < function(bracket[0]):
            return at_index(ctx.mpf(least)), ctx.mpf(least)  # it falls from the start
        low, best, high = map(ctx.exp, summit(function, bracket, tolerance, lambda a, c: (c - a) * ctx.exp(c) < 2))
        few = high - low < 3
        indices = [ctx.floor(low) + shift for shift in range(4)] if few else [ctx.nint(best)]
        return max((at_index(index), index) for index in indices if index >= least or not few)

    def log_lam_of_kink(self, index: Real) -> Real | None:
        """Return log λ at which coefficients `index` and `index + 1` have equal bias, if there is one."""
        ctx = self.ctx
        if ctx.mag(index) > ctx.prec - 3.3 * (self.digits - 2):
            return None
        values = [f(ctx.convert(index) + shift) for f in (self.h, self.worst) for shift in (0, 1)]
        if not all(0 < value < ctx.inf for value in values) or not (log_ratio := ctx.ln(values[3] / values[2])):
            return None
        lam = self.shrinkage.lam_of_tie(values[0], values[1], log_ratio / 2)
        return ctx.ln(lam) if lam > 0 else None

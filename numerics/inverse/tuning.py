"""The λ with the least worst-case risk.

The risk has many local minima in λ, often at kinks, where the worst coefficient changes. Bias rises with λ and variance
falls, so bias(λ₁) + variance(λ₂) bounds the risk on [λ₁, λ₂] from below. Branch and bound on that leaves a short range,
within which the minimum is found along the kinks and between them.
"""

import heapq
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context
from rateaudit.core.formula import MAX_LOG_DIGITS
from rateaudit.core.problem import Model
from rateaudit.numerics.inverse.evaluation import extremes, is_tabulated, risk_parts
from rateaudit.numerics.inverse.search import climb, narrow_root, summit

Real = Any
_FINE_DIGITS = 14
_MAX_SAMPLES = 3000
_MAX_CELLS = 6  # a range with at most this many kinks is searched cell by cell


class Point(NamedTuple):
    """The risk at one λ."""

    log_lam: Real
    bias: Real
    variance: Real
    worst_index: Real

    @property
    def risk(self) -> Real:
        """Bias and variance together."""
        return self.bias + self.variance


class RiskCurve:
    """The risk of one model at one noise level, as a function of log λ. The rough search works to `digits`."""

    def __init__(self, model: Model, log_eps: Real, digits: int = 5, exponent_digits: int = MAX_LOG_DIGITS) -> None:
        self.model, self.ctx, self.short = model, context(MAX_LOG_DIGITS + 40), context(25)
        self.noise = self.short.convert(self.ctx.exp(2 * self.ctx.convert(log_eps)))
        self.points: dict[int, dict[Real, Point]] = {digits: {}, _FINE_DIGITS: {}}
        self.digits, self.exponent_digits = digits, exponent_digits
        self.tabulated = is_tabulated(model)
        self.jumps = model.filter.name == "cutoff"

    def at(self, log_lam: Real, digits: int | None = None) -> Point:
        """Evaluate, or recall, one point."""
        digits = digits or self.digits
        points = self.points[digits]
        if log_lam not in points:
            parts = risk_parts(self.model, log_lam, digits)
            bias, index = parts.bias
            points[log_lam] = Point(log_lam, self.short.convert(bias), self.noise * parts.variance.value, index)
        return points[log_lam]

    def samples(self) -> list[Point]:
        """Return the points of the rough search, in order of λ."""
        return sorted(self.points[self.digits].values())

    def _least(self, digits: int | None = None) -> Point:
        return min(self.points[digits or self.digits].values(), key=lambda point: point.risk)

    def between(self, low: Real, high: Real) -> Real:
        """Return a midpoint that is arithmetic for near values of log λ and geometric for far ones."""
        return self.ctx.sinh((self.ctx.asinh(low) + self.ctx.asinh(high)) / 2)

    def rough_best(self, slack: float = 0.5) -> Point:
        """Return a point whose risk is within a factor 1/(1 − slack) of the least."""
        if self._enclose():
            self._balance()
        queue: list[tuple[Real, Point, Point]] = []
        for low, high in pairwise(self.samples()):
            heapq.heappush(queue, (low.bias + high.variance, low, high))
        best = self._least()
        while queue and queue[0][0] < best.risk * (1 - slack):
            _, low, high = heapq.heappop(queue)
            if len(self.points[self.digits]) > _MAX_SAMPLES:
                raise Undecided("the search for the best λ did not close")
            if high.log_lam - low.log_lam > 1e-7:  # bounds never close across a jump
                middle = self.at(self.between(low.log_lam, high.log_lam))
                best = min(best, middle, key=lambda point: point.risk)
                heapq.heappush(queue, (low.bias + middle.variance, low, middle))
                heapq.heappush(queue, (middle.bias + high.variance, middle, high))
        return best

    def _enclose(self) -> bool:
        """Sample until no λ outside the samples can beat the best of them. Return False if the risk is infinite."""
        log_least_h, log_floor = extremes(self.model)
        start = good = self.ctx.mpf(-log_least_h)
        if self.at(start).risk == self.ctx.inf and self.model.filter.name == "iterated":
            return False
        top = self.at(start + 50)  # by here every coefficient that can be damped is gone, but not yet a huge variance
        if 0 < top.bias * 1e-14 < top.variance < self.ctx.inf:
            self.at(top.log_lam + self.ctx.ln(top.variance / top.bias) + 35)
        floor, step, too_far, failures = self.short.exp(log_floor), self.ctx.one, None, 0
        for _ in range(100):
            step = min(step, start + 10**self.exponent_digits - 1)
            trial = start - step if too_far is None else self.between(too_far, good)
            try:
                variance = self.at(trial).variance
            except Undecided:
                too_far, failures = trial, failures + 1
                if failures > 8:
                    raise
                continue
            if variance + floor >= (1 - 1e-13) * self._least().risk:
                return self._least().risk < self.ctx.inf
            if trial == good:
                raise Undecided(f"the best λ has an exponent of more than {self.exponent_digits} digits")
            good, step = trial, 1.3 * step + 2 if self.tabulated else 2 * step if step < 8 else step**1.7
        raise Undecided("the risk keeps falling as λ tends to 0")

    def _balance(self) -> None:
        """Find where the bias crosses the variance. The risk there is at most twice the least."""
        ctx = self.ctx

        def gap(stretched: Real) -> Real:
            point = self.at(known.get(stretched) or ctx.sinh(stretched))
            return ctx.asinh(ctx.ln(point.bias / point.variance)) if point.variance else ctx.mpf(1000)

        def is_close(low: Real, high: Real, value: Real) -> bool:
            bound = min(left.bias + right.variance for left, right in pairwise(self.samples()))
            return abs(value) < 0.5 or self._least().risk < 2 * bound or ctx.sinh(high) - ctx.sinh(low) < 1e-3

        for low, high in pairwise(self.samples()):
            if low.bias < low.variance and high.bias > high.variance:
                known = {ctx.asinh(point.log_lam): point.log_lam for point in (low, high)}
                narrow_root(gap, min(known), max(known), is_close)

    def best(self) -> Point:
        """Return the least risk, to about 12 digits."""
        rough = self.rough_best(1e-4 if self.tabulated else 0.02)
        self.at(rough.log_lam, _FINE_DIGITS)
        runs: list[list[Point]] = []
        for low, high in pairwise(self.samples()):
            if low.bias + high.variance < rough.risk * (1 + 1e-6) < self.ctx.inf:
                runs += [] if runs and runs[-1][-1] is low else [[low]]
                runs[-1].append(high)
        for run in sorted(runs, key=lambda run: min(point.risk for point in run))[:20]:
            self._refine(run)
        return self._least(_FINE_DIGITS)

    def _height(self, log_lam: Real) -> Real:
        return -self.ctx.ln(self.at(log_lam, _FINE_DIGITS).risk)

    def _refine(self, run: list[Point]) -> None:
        """Search a range of samples that branch and bound could not rule out."""
        low, high = run[0].log_lam, run[-1].log_lam
        any_kink = risk_parts(self.model, low, _FINE_DIGITS).log_lam_of_kink

        def kink(index: Real) -> Real | None:
            edge = any_kink(index) if index >= 1 else None
            return self.ctx.convert(edge) if edge is not None and low <= edge <= high else None

        first, last = sorted(map(self.ctx.convert, (run[-1].worst_index, run[0].worst_index)))
        if last - first <= _MAX_CELLS:
            indices, edges = [first + shift for shift in range(-1, int(last - first) + 1)], [low, high]
        else:
            starts = (point.worst_index for point in sorted(run, key=lambda point: point.risk))
            start = next((index for index in starts if kink(index) is not None), None)
            centre = None if start is None else self._best_kink(kink, start, self.ctx.ln(last / max(first, 1)) / 8)
            indices = [] if centre is None else [centre + shift for shift in range(-2, 3)]
            edges = [] if indices and None not in map(kink, indices) else [low, high]
        edges = sorted({*edges, *(edge for edge in map(kink, indices) if edge is not None)})
        for edge in edges:
            self._height(edge)
        if not self.jumps or not indices:  # between jumps the risk is constant
            for left, right in pairwise(edges):
                self._refine_cell(left, right, [point for point in run if left < point.log_lam < right])

    def _best_kink(self, kink: Callable[[Real], Real | None], start: Real, step: Real) -> Real:
        """The risk at the kinks is smooth in their index, however much it ripples between them."""
        ctx = self.ctx

        def height(log_index: Real) -> Real:
            edge = kink(ctx.nint(ctx.exp(log_index)))
            return ctx.ninf if edge is None else self._height(edge)

        bracket = climb(height, ctx.ln(start), max(step, 2 / start), ctx.zero, 0)
        return ctx.nint(ctx.exp(summit(height, bracket, 1e-14, lambda a, c: (c - a) * ctx.exp(c) < 3)[1]))

    def _refine_cell(self, left: Real, right: Real, samples: list[Point]) -> None:
        ends = [self.at(edge, _FINE_DIGITS) for edge in (left, right)]
        if ends[0].bias + ends[1].variance >= self._least(_FINE_DIGITS).risk * (1 - 1e-13):
            return
        # A minimum may hug either end of a wide cell, or be a shallow dip before a plateau.
        nudge = min(1e-6, (right - left) * 1e-3)
        last = samples[-1].log_lam if samples else left
        inner = [last + shift for shift in (2, 5, 9, 14) if 2 * shift < right - last]
        probes = [self.at(point, _FINE_DIGITS) for point in (left + nudge, *inner, right - nudge)]
        points = sorted({point.log_lam: point for point in (*samples, *probes, *ends)}.values())
        dips = [trio for trio in zip(points, points[1:], points[2:], strict=False) if _is_dip(*trio)]
        for a, b, c in sorted(dips, key=lambda trio: trio[1].risk)[:5]:
            summit(self._height, (a.log_lam, b.log_lam, c.log_lam), 1e-13, lambda low, high: high - low < 1e-13)

    def within(self, best: Point, excess: float) -> tuple[Real, Real]:
        """Return the widest range of log λ round the best in which no sample exceeds it by more than `excess`."""
        ceiling = self.ctx.ln(best.risk * (1 + excess))
        samples = sorted([*self.samples(), best])
        ends: list[Real] = []
        for side in (samples[: samples.index(best) + 1][::-1], samples[samples.index(best) :]):
            pair = next(((a, b) for a, b in pairwise(side) if b.risk > best.risk * (1 + excess)), None)
            ends.append(
                (self.ctx.inf if ends else self.ctx.ninf)
                if pair is None
                else narrow_root(
                    lambda log_lam: self.ctx.asinh(self.ctx.ln(self.at(log_lam).risk) - ceiling),
                    pair[0].log_lam,
                    pair[1].log_lam,
                    lambda low, high, value: abs(value) < 1e-5 or high - low < 1e-5,
                )
            )
        return ends[0], ends[1]


def _is_dip(before: Point, here: Point, after: Point) -> bool:
    return here.risk <= before.risk and here.risk <= after.risk

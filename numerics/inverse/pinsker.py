"""Pinsker's risk: the least worst-case risk of any linear estimator.

With s = a/√loss and c = multiplicity·loss/b², the best filter is w = (1 − s/T)₊, where ε² Σ c s (T − s)₊ = Q, and its
risk is ε² Σ c w. Every sum here is written in non-negative terms, since T − s can be far smaller than T.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context
from rateaudit.core.problem import Model
from rateaudit.core.weights import oscillates
from rateaudit.numerics.inverse.precise import anchor_at
from rateaudit.numerics.inverse.search import narrow_root
from rateaudit.numerics.inverse.sequences import GRID, LOG_GRID, Sequences, peaks, sequences_of, working_context
from rateaudit.numerics.inverse.summation import Anchor, sum_terms

Real = Any
_Row = tuple[Real, Real]  # s and c
_MAX_LISTED = 20_000  # of coefficients that must be sorted because s is not monotone


def pinsker_risk(model: Model, log_eps: Real, digits: int) -> Real:
    """Return Pinsker's risk to `digits` digits. The penalty and the filter play no part."""
    return _Pinsker(sequences_of(replace(model, penalty=model.penalty**0)), log_eps, digits).risk()


class _Pinsker:
    def __init__(self, sequences: Sequences, log_eps: Real, digits: int) -> None:
        self.sequences, self.digits = sequences, digits
        self.ctx = ctx = working_context(digits + 6, float(log_eps))
        _, self.noise, self.worst = sequences.functions(ctx)
        self.variance = ctx.exp(2 * ctx.convert(log_eps))
        self.budget = sequences.radius(ctx) / self.variance
        self.constant: list[_Row] = []
        if sequences.model.spectrum:
            _, noise, worst = sequences.constant_term(ctx, 0)
            self.constant = [(worst**-0.5, noise)]
        if sequences.zeros["operator"] or sequences.zeros["loss"]:
            raise Undecided("Pinsker's risk is not computed where the operator or the loss has a zero")

    def size(self, k: Real) -> Real:
        return 1 / self.ctx.sqrt(self.worst(k))

    def risk(self) -> Real:
        survey = self.sequences.survey
        known = np.flatnonzero(np.isfinite(survey.worst))
        if not survey.worst[known[-1]] < survey.worst[known[-2]] - 1e-9:
            raise Undecided("Pinsker's risk needs a space that tends to infinity")
        # log of roughly the left side of the equation for T, if T = s(k)
        with np.errstate(invalid="ignore"):
            reached = survey.noise - survey.worst + LOG_GRID > float(self.ctx.ln(self.budget)) + 12
        if not reached[1:].any():
            raise Undecided("Pinsker's filter keeps too many coefficients to be evaluated")
        rises = known[1:][np.diff(survey.worst[known]) >= 0]
        unsorted = max([*GRID[rises], *self.sequences.landmarks, 0])
        wavy = any(oscillates(weight) for weight in self.sequences.model.weights.values())
        far = max(int(np.argmax(reached[1:])) + 1, int(rises.max(initial=0)) + 1)
        if wavy or ((unsorted or self.constant) and GRID[far] < 2 * max(unsorted, 100)):
            return self._from_list(int(min(4 * GRID[far], 1e18)))
        return self._from_sums(max(unsorted, 1), far)

    def _finish(self, gap_sum: Callable[[Callable[[Real], Real]], Real], top: Real) -> Real:
        """Return the risk, given the greatest active s and a way to sum c·f(s) over the active coefficients."""
        spare = (self.budget - gap_sum(lambda s: s * (top - s))) / gap_sum(lambda s: s)
        return self.variance * gap_sum(lambda s: top - s + spare) / (top + spare)

    def _from_list(self, count: int) -> Real:
        ctx = self.ctx
        if count > _MAX_LISTED:
            raise Undecided(
                f"the space is not monotone and Pinsker's filter keeps over {_MAX_LISTED // 4} coefficients"
            )
        rows = sorted([*self.constant, *((self.size(k), self.noise(k)) for k in map(ctx.mpf, range(1, count + 1)))])
        load = weight = ctx.zero
        for active, ((size, noise), (following, _)) in enumerate(pairwise(rows), start=1):
            weight += noise * size
            load += weight * (following - size)
            if load > self.budget:
                return self._finish(lambda f: ctx.fsum(c * f(s) for s, c in rows[:active]), size)  # noqa: B023
        return self._from_list(4 * count)

    def _sum(self, function: Callable[[Real], Real], last: Real, digits: int) -> Real:
        ctx, survey = self.ctx, self.sequences.survey
        anchors = [anchor_at(last, [self.noise, self.worst], ctx, digits)]
        anchors += [Anchor(ctx.mpf(index)) for index in self.sequences.landmarks]
        anchors += [
            Anchor(ctx.mpf(GRID[p]), GRID[p] / 20) for p in peaks(survey.noise + LOG_GRID, np.inf) if GRID[p] < last
        ]
        # The gap top − s vanishes at the last index, so the terms peak a little before it.
        inner = last - min(anchors[0].width, last / 2)
        anchors.append(anchors[0]._replace(index=max(ctx.floor(inner) if last < 1e15 else inner, ctx.one)))
        total = sum_terms(lambda k: self.noise(k) * abs(function(self.size(k))), anchors, ctx, digits, last).value
        return total + ctx.fsum(c * function(s) for s, c in self.constant)

    def _from_sums(self, first: float, far: int) -> Real:
        ctx = self.ctx

        @cache
        def excess(last: Real, digits: int) -> Real:
            top = self.size(last)
            load = self._sum(lambda s: s * (top - s), last, digits)
            return ctx.asinh(ctx.ln(load / self.budget)) if load > 0 else -1000

        def index_at(log_index: Real) -> Real:
            return ctx.nint(ctx.exp(log_index))

        low, high = ctx.ln(first), ctx.mpf(LOG_GRID[far])
        while excess(index_at(high), 8) < 0:
            low, high = high, 2 * high
        # The risk is stationary in the active set, so half the digits locate it, unless single indices matter.
        digits = self.digits // 2 + 6
        root = narrow_root(
            lambda u: excess(index_at(u), digits),
            low,
            high,
            lambda a, b, value: (b - a) * ctx.exp(b) < 1.5 or abs(value) < context(20).mpf(10) ** (2 - digits),
        )
        last = index_at(root)
        if anchor_at(last, [self.noise, self.worst], ctx, digits).width < 10 ** (digits - 3):
            while last > 1 and excess(last, digits) > 0:
                last -= 1
            while excess(last + 1, digits) <= 0:
                last += 1
        top = self.size(last)
        if (
            any(s > top for s, _ in self.constant)
            or self.sequences.survey.worst[last > GRID].min(initial=np.inf)
            < float(-2 * ctx.ln(top)) * (1 + 1e-9) - 1e-9
        ):
            return self._from_list(int(min(4 * last, 1e18)))
        return self._finish(lambda f: self._sum(f, last, self.digits + 3), top)

"""Sums of non-negative terms over k = 1, 2, … whose mass may lie anywhere, however far out.

The caller names anchors: the places where the terms peak or bend. From each anchor a front moves out both ways. It
adds terms one by one near a sharp anchor, crosses to an integral with Euler–Maclaurin's correction, and integrates on
widening panels, until it meets another front or the rest is negligible. Nothing is extrapolated.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from rateaudit.core.errors import Undecided
from rateaudit.numerics.inverse.rules import ORDERS, gauss_rule, junction_rule

Real = Any
_MAX_PANELS = 3000
_MAX_ANCHORS = 200
_NARROWEST_PANEL = 12  # a bend sharper than this sets the sum apart from the integral


class Anchor(NamedTuple):
    """The terms change by a factor e over `width` indices near `index`, and are calm beyond a distance `reach`."""

    index: Real
    width: Real = 1
    reach: Real = math.inf


class Estimate(NamedTuple):
    """A value with an estimate of its absolute error."""

    value: Real
    error: Real


class _Rough(Exception):
    """The terms bend sharply near the index in `args[0]`."""


def sum_terms(
    term: Callable[[Real], Real], anchors: Iterable[Anchor], ctx: Any, digits: int, last: Real = None, known: Real = 0
) -> Estimate:
    """Add `term(k)` from 1 to `last`, or to infinity, to the part that is `known`, to `digits` digits.

    Between anchors, k·term(k) must have no peak. `ctx` needs guard digits, and must resolve single indices near
    each anchor of width below 10.

    >>> from rateaudit.core.evaluate import context
    >>> ctx = context(40)
    >>> print(ctx.nstr(sum_terms(lambda k: k**-1.5, [], ctx, 25).value, 25))  # zeta(3/2)
    2.612375348685488343348568
    """
    marks = [Anchor(ctx.one, reach=0), *(anchor for anchor in anchors if last is None or anchor.index <= last)]
    summation = _Summation(term, ctx, digits)
    while len(marks) <= _MAX_ANCHORS:
        try:
            return summation.run(marks, last, known)
        except _Rough as rough:
            marks.append(Anchor(rough.args[0]))
    raise Undecided("the terms are too irregular to sum")


@dataclass
class _Front:
    anchor: Anchor
    direction: int
    position: Real
    """The edge of what has been added: a half-integer while terms are added one by one."""
    by_terms: bool
    mass: Real
    live: bool = True
    correction: Real = 0
    """What was added for going over to an integral."""


class _Summation:
    def __init__(self, term: Callable[[Real], Real], ctx: Any, digits: int) -> None:
        self.function, self.ctx, self.digits = term, ctx, digits + 2
        self.tolerance = ctx.mpf(10) ** -self.digits
        self.window, self.overlap = math.ceil(1.8 * self.digits) + 2, math.ceil(0.6 * self.digits)
        self.rule_digits = min(ctx.dps, self.digits + 12)
        self.values: dict[Real, Real] = {}
        self.total = self.error = self.floor = ctx.zero
        self.panels = 0

    def term(self, k: Real) -> Real:
        value = self.values.get(k._mpf_)
        if value is None:
            value = self.values[k._mpf_] = self.function(k)
        return value

    @property
    def negligible(self) -> Real:
        return self.tolerance * max(self.total, self.floor)

    def run(self, marks: list[Anchor], last: Real, known: Real) -> Estimate:
        ctx = self.ctx
        self.total = self.error = ctx.zero
        if last is not None and all(mark.index != last for mark in marks):
            marks = [*marks, Anchor(last, last, 0)]
        anchors = self._classified(sorted(marks), last)
        self.floor = max(self.term(a.index) * (1 if sharp else min(a.width, a.index) / 10) for a, sharp in anchors)
        self.total = known + ctx.fsum(self.term(anchor.index) for anchor, sharp in anchors if sharp)
        ends = [*anchors[1:], *([None] if last is None else [])]
        gaps = [
            (self._front(*low, 1), high and self._front(*high, -1)) for low, high in zip(anchors, ends, strict=False)
        ]
        for left, right in sorted(gaps, key=lambda gap: -max(front.mass for front in gap if front)):
            self._cross(left, right)
        if ctx.isnan(self.total):
            raise Undecided("a term of the sum could not be evaluated")
        return Estimate(self.total, self.error + self.total * self.tolerance)

    def _classified(self, marks: list[Anchor], last: Real) -> list[tuple[Anchor, bool]]:
        """Pair each anchor with whether it is summed term by term, and merge those at one index."""
        near, resolved = 2 * (self.window + self.overlap), self.ctx.mpf(10) ** (self.ctx.dps - 3)
        widest = max(self.digits, 5) / 4
        sharp = [m.index for m in marks if (m.width < widest or m.index == last) and m.index < resolved]
        found: dict[Real, tuple[Anchor, bool]] = {}
        for mark in marks:
            is_sharp = any(abs(mark.index - index) < near for index in sharp)
            index = self.ctx.nint(mark.index) if is_sharp else mark.index
            other = found.get(index, (mark,))[0]
            found[index] = Anchor(index, min(mark.width, other.width), max(mark.reach, other.reach)), is_sharp
        return sorted(found.values())

    def _front(self, anchor: Anchor, sharp: bool, direction: int) -> _Front:
        position = anchor.index + direction / 2 if sharp else anchor.index
        nearest = (anchor.index, anchor.index + direction) if sharp else (anchor.index,)
        return _Front(anchor, direction, position, sharp, anchor.index * max(map(self.term, nearest)))

    def _cross(self, left: _Front, right: _Front | None) -> None:
        """Advance the fronts on either side of a gap, the heavier first."""
        fronts = sorted(filter(None, (left, right)), key=lambda front: -front.mass)
        for front in fronts:
            margin = 1 if front.anchor.index == 1 else 1e10  # other anchors may only lie near their peak
            if front.mass * self._span(left, right) * margin < self.negligible:
                front.live = False
            elif front.by_terms:
                self._add_terms(front, right if front is left else left)
        while (live := [front for front in fronts if front.live]) and (right is None or left.position < right.position):
            front = max(live, key=lambda front: front.mass)
            self._add_panel(front, right if front is left else left)

    def _span(self, front: _Front, other: _Front | None) -> Real:
        """An upper estimate of the length, in log k, of what is left."""
        return (
            100 * self.ctx.mag(front.position + 1)
            if other is None
            else self.ctx.mag(max(front.position, other.position))
        )

    def _add_terms(self, front: _Front, other: _Front | None) -> None:
        k, span = front.anchor.index, self._span(front, other)
        room = math.inf if other is None else abs(other.position - front.position)
        count, previous = 0, self.term(k)
        while count < room:
            k += front.direction
            count += 1
            value = self.term(k)
            self.total += value
            if value <= previous and k * value * span < self.negligible:
                front.live = False
                break
            previous = value
            if (
                count % self.window == 0
                and room - count > self.window + 2 * self.overlap
                and self._join(front, k, count)
            ):
                break
        front.position, front.mass = k + front.direction / 2, k * previous
        if other is not None and count >= room:  # the fronts met
            if other.live and not other.by_terms:  # a sum joins an integral only through `_join`
                raise _Rough(self.ctx.nint(other.anchor.index))
            self.total -= other.correction

    def _join(self, front: _Front, k: Real, count: int) -> bool:
        """Add the correction for going over to an integral after index k, if it is accurate enough there."""
        values = [self.term(k + front.direction * j) for j in range(1 - self.overlap, self.overlap + 1)]
        correction, last = (self.ctx.fdot(values, weights) for weights in junction_rule(self.overlap, self.rule_digits))
        if abs(last) > self.negligible and count < 100 * self.window:
            return False
        front.correction = correction
        self.total += correction
        self.error += abs(last)
        return True

    def _add_panel(self, front: _Front, other: _Front | None) -> None:
        start, anchor = front.position, front.anchor
        span = self._span(front, other)
        step = max(abs(self.ctx.ln(start / anchor.index)), 0 if front.by_terms else min(2 * anchor.width / start, 0.5))
        if abs(start - anchor.index) > anchor.reach and 100 * front.mass > anchor.index * self.term(anchor.index):
            step = max(step, 0.5)
        if anchor.index == 1:  # the first terms may have poles at any angle
            step = min(step, max(1, step - 3))
        end = start * self.ctx.exp(front.direction * step)
        if other is not None and (end - other.position) * front.direction > 0:
            end = other.position
        self._integrate(min(start, end), max(start, end))
        mass = end * self.term(end)
        front.live = not (mass <= front.mass and mass * span < self.negligible)
        front.position, front.mass = end, mass

    def _integrate(self, low: Real, high: Real) -> None:
        ctx = self.ctx
        self.panels += 1
        if self.panels > _MAX_PANELS or ctx.mag(high) > 10**250:
            raise Undecided("the sum converges too slowly, or too irregularly, to be evaluated")
        in_logs = high > 1.2 * low
        length = ctx.ln(high / low) if in_logs else high - low
        ends = [self.term(x) * x if in_logs else self.term(x) for x in (low, high)]
        allowed = self.negligible
        needed = min(self.digits, 0.302 * (ctx.mag(max(ends) * length) - ctx.mag(allowed))) if allowed else self.digits
        for order in [n for n in ORDERS if 1.35 * n >= min(needed, 120)][: 2 if needed < 16 else 1]:
            rule = gauss_rule(order, self.rule_digits)
            if in_logs:
                points = [low * ctx.exp(length * node) for node in rule.nodes]
                values = [x * self.function(x) for x in points]
            else:
                values = [self.function(low + length * node) for node in rule.nodes]
            value, error = (length * part for part in rule.apply(values, ends, ctx))
            if not error > max(allowed, value * self.tolerance):
                self.total += value
                self.error += error
                return
        if high - low < _NARROWEST_PANEL:
            raise _Rough(ctx.nint((low + high) / 2))
        middle = ctx.sqrt(low * high)
        for half in sorted([(low, middle), (middle, high)], reverse=ends[1] > ends[0]):
            self._integrate(*half)

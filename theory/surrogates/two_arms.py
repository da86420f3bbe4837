"""Consistency with two arms, with and without the option to withhold treatment."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import sympy as sp

from rateaudit.core.display import line
from rateaudit.core.errors import Undecided
from rateaudit.core.surrogates import ETA
from rateaudit.core.symbols import X, parameters_of
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.orders.signs import Split
from rateaudit.theory.surrogates import formulas
from rateaudit.theory.surrogates.algebra import solve
from rateaudit.theory.surrogates.charts import chart, only_zero
from rateaudit.theory.surrogates.decision import HALF, NO_WITNESS, Decision, Threshold, Witness
from rateaudit.theory.surrogates.intervals import Root
from rateaudit.theory.surrogates.path import ONE, Stage, concave_path, single_crossing_path
from rateaudit.theory.surrogates.shape import ZERO, Shape
from rateaudit.theory.surrogates.summits import Summit, is_symmetric, maximisers, supremum

TWO_THIRDS = sp.Rational(2, 3)
_CLOSENESS = [sp.Rational(1, 10**power) for power in (1, 3, 9, 40)]


class TwoArms:
    """The two-arm questions about one surrogate. Each raises `Undecided` where it has no proof."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.phi, self.reals = shape, shape.phi, shape.reals
        self._maximisers: dict[sp.Expr, list[Summit]] = {}

    @cached_property
    def concave(self) -> bool:
        """True if concavity is proved."""
        with suppress(Undecided):
            return within(3 * ATTEMPT, lambda: self.shape.concave)
        return False

    @cached_property
    def path(self) -> list[Stage] | None:
        if self.concave:
            return concave_path(self.shape) if self.reals.sign(self.shape.slopes(ZERO)[1]) > 0 else None
        if is_symmetric(self.phi):
            return None
        with suppress(Undecided):
            return within(2 * ATTEMPT, single_crossing_path, self.shape)
        return None

    @cached_property
    def _branches(self) -> tuple[list[Stage], list[sp.Expr | None]]:
        stages = [stage for stage in self.path or () if not stage.sweeps]
        return stages, [formulas.stage_maximiser(stage, self.phi) for stage in stages]

    @cached_property
    def maximiser(self) -> sp.Expr | None:
        """A maximiser of Q for each eta, if there is a closed form."""
        if self.path:
            return formulas.maximiser(*self._branches)
        if not self.concave:
            return None
        if self.reals.sign(self.shape.slopes(ZERO)[0]) >= 0:
            return ZERO if self.phi.formula.has(X) else None
        mirrored = TwoArms(Shape(self.phi.mirrored())).maximiser
        return None if mirrored is None else mirrored.xreplace({ETA: 1 - ETA})

    @cached_property
    def psi(self) -> sp.Expr | None:
        """sup Q less its supremum over f <= 0, at eta = (1 + theta)/2."""
        if self.path:
            return formulas.psi(*self._branches, self.phi)
        return ZERO if (self.concave or is_symmetric(self.phi)) and self.shape.bounded_above else None

    @cached_property
    def binary(self) -> Decision:
        if self.concave:
            return self._by_theorem_12()
        if self.path:
            first = self.path[0]
            if first.rests:
                return _stuck_at_zero(self.reals.between(HALF, first.end), line("It has a kink at 0."))
            return Decision(True, line("It is not concave, but Q rises from 0 to one peak and is lower for f ≤ 0."))
        with suppress(Undecided):
            if not is_symmetric(self.phi) and within(ATTEMPT, self._rewards_only_right_signs):
                reason = (
                    "It is bounded above, at most φ(0) for x < 0, and some positive score beats 0 at every η > 1/2."
                )
                return Decision(True, line(reason))
        witness = self._wrong_sign(HALF)
        if witness is None:
            raise Undecided(NO_WITNESS)
        return Decision(False, line("At η = ", witness.eta, " scores f ≤ 0 do as well as any."), witness)

    def _by_theorem_12(self) -> Decision:
        left, right = self.shape.slopes(ZERO)
        if self.shape.rises_at_zero:
            return Decision(True, line("It is concave and differentiable at 0 with slope ", right, " (Theorem 12)."))
        slopes = line("Its slopes at 0 are ", left, " and ", right, " (Theorem 12).")
        if self.reals.sign(right) > 0:
            return _stuck_at_zero(self.reals.between(HALF, left / (left + right)), slopes)
        if self.reals.sign(left) >= 0:
            return _stuck_at_zero(TWO_THIRDS, slopes)
        return Decision(False, line(slopes, " At η = 2/3, Q falls throughout f ≥ 0."), Witness(TWO_THIRDS))

    def _rewards_only_right_signs(self) -> bool:
        """If Q(-x) > phi(0) >= phi(-x), then phi(x) - phi(-x) is bounded away from 0, so x beats -x by a margin."""
        phi, reals, origin = self.phi, self.reals, self.phi(ZERO)
        if not self.shape.bounded_above or reals.compare(supremum(phi, -sp.oo, ZERO), origin) > 0:
            return False
        if self.shape.rises_at_zero:
            return True
        for low, high, right, left in phi.folded():
            cells = chart(right + left - 2 * origin, low, high, reals)
            for x in (point for start, end, _ in cells for point in (start, reals.between(start, end))):
                if reals.compare(phi(x) + phi(-x), 2 * origin) >= 0 and reals.compare(phi(x), origin) > 0:
                    return True
        return False

    def _searched(self, shares: list[sp.Expr]) -> Iterator[tuple[sp.Expr, list[Summit]]]:
        """Yield the exact maximisers at each share, until they prove out of reach."""
        for eta in shares:
            if eta not in self._maximisers:
                try:
                    self._maximisers[eta] = within(2 * ATTEMPT, maximisers, self.phi, eta)
                except (Undecided, Split) as stop:
                    if isinstance(stop, Split) and stop.factor.is_rational_function():
                        raise  # other splits multiply, into regimes in which no witness could be named
                    self._maximisers[eta] = []
            if not self._maximisers[eta]:
                return
            yield eta, self._maximisers[eta]

    def _shares(self, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        ends = [share for gap in _CLOSENESS for share in (high - (high - low) * gap, low + (high - low) * gap)]
        return [self.reals.between(low, high), *ends]

    def _wrong_sign(self, floor: sp.Expr) -> Witness | None:
        """Search the shares above `floor` for one at which scores f <= 0 do as well as any."""
        if is_symmetric(self.phi):
            return Witness(self.reals.between(floor, ONE))
        for eta, summits in self._searched(self._shares(floor, ONE)):
            for summit in summits:
                if (self.reals.compare(summit.point, ZERO) or summit.side) <= 0:
                    return Witness(eta, summit.point)
        return None

    def withholding(self, cost: sp.Expr) -> Threshold:
        """Find a threshold for which every maximising sequence decides correctly, for all eta but c and 1 - c."""
        level = 1 - cost
        if self.path:
            return self._threshold_on_path(self.path, cost)
        witness = Witness(self.reals.between(level, ONE)) if self.concave else self._wrong_sign(level)
        if witness:
            text = line("At η = ", witness.eta, " the first arm is best, yet scores f ≤ 0 do as well as any.")
            return Threshold(False, text, witness)
        return self._search_thresholds(level)

    def _threshold_on_path(self, path: list[Stage], cost: sp.Expr) -> Threshold:
        reals, level = self.reals, 1 - cost
        here = [s for s in path if reals.compare(s.start, level) <= 0 and reals.compare(level, s.end) <= 0]
        basis = "(Theorem 13)" if self.concave else "(Q has one peak, which moves steadily with η)"
        ratio = line("φ′(δ)/(φ′(δ) + φ′(−δ)) = ", cost)
        if sweeps := [stage for stage in here if stage.sweeps]:
            low, high = sweeps[0].low, sweeps[-1].high
            delta = low + 1 if high == sp.oo else (low + high) / 2
            text = line(ratio, " for every δ strictly between ", low, " and ", high, f" {basis}.")
            return Threshold(True, text, delta=delta, delta_range=(low, high))
        if rest := next((stage for stage in here if stage.rests), None):
            return self._no_threshold(rest, level)
        stage = here[0]
        delta = stage.high if len(here) > 1 else self._root(stage, cost)
        equation = stage.slope(level) if delta is None or delta.has(Root) else None
        return Threshold(True, line(ratio, f" at one δ, where φ′ is positive {basis}."), delta=delta, equation=equation)

    def _root(self, stage: Stage, cost: sp.Expr) -> sp.Expr | None:
        slope = stage.slope(1 - cost)
        if parameters_of(slope, stage.low, stage.high):
            branch = formulas.stage_maximiser(stage, self.phi)
            return None if branch is None else formulas.neat(branch.xreplace({ETA: 1 - cost}), *cost.free_symbols)
        with suppress(Undecided):
            if within(ATTEMPT, solve, slope, self.reals.sign) is not None:
                cells = within(ATTEMPT, chart, slope, stage.low, stage.high, self.reals)
                return formulas.neat(next(start for start, _, sign in cells if sign < 0))
        with suppress(Undecided):
            return within(3 * ATTEMPT, only_zero, slope, stage.low, stage.high, 1, self.reals)
        return None

    def _no_threshold(self, rest: Stage, level: sp.Expr) -> Threshold:
        reals, point = self.reals, rest.low
        below = reals.between(rest.start, level) if reals.compare(rest.start, level) else None
        above = reals.between(level, rest.end) if reals.compare(level, rest.end) else None
        if point == sp.oo:
            text = line("At η = ", below, " withholding is best, yet Q rises for ever as f grows.")
            if below is None:
                text = line("The maximiser grows without bound as η rises to ", level, ", so it passes every δ early.")
            return Threshold(False, text, Witness(below or level, point))
        shared = line("The score ", point, " maximises Q at η = ", above or below)
        if above and below:
            text = line(shared, ", where the first arm is best, and at η = ", below, ", where withholding is.")
            return Threshold(False, text, Witness(above, point, below))
        if above:
            text = line(shared, ", so δ must be below it; but shares just under ", level, " have maximisers near it.")
            return Threshold(False, text, Witness(above, point))
        text = line(shared, ", so δ must be above it; but shares just over ", level, " have maximisers near it.")
        return Threshold(False, text, Witness(below, point), delta_for_exact_maximisers=point)

    def _search_thresholds(self, level: sp.Expr) -> Threshold:
        """Look for a share below the level whose maximiser is as far out as that of a share above it."""
        compare = self.reals.compare
        for below, waiting in self._searched(self._shares(HALF, level)):
            reach = self.reals.greatest(side * summit.point for summit in waiting for side in (1, -1))
            if reach == sp.oo:
                text = line("At η = ", below, " withholding is best, yet scores that grow without bound do best.")
                return Threshold(
                    False, text, Witness(below, max(waiting, key=lambda s: s.point in (sp.oo, -sp.oo)).point)
                )
            for above, treating in self._searched(self._shares(level, ONE)):
                for summit in treating:
                    if (compare(summit.point, reach) or summit.side) <= 0:
                        text = line(
                            *("The score ", summit.point, " is best at η = ", above, ", where the first arm is best;"),
                            *(" one no smaller is best at η = ", below, ", where withholding is."),
                        )
                        return Threshold(False, text, Witness(above, summit.point, below))
        raise Undecided(NO_WITNESS)


def _stuck_at_zero(eta: sp.Expr, cause: object) -> Decision:
    return Decision(False, line(cause, " At η = ", eta, " the score 0 maximises Q."), Witness(eta, ZERO))

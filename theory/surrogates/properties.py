"""The properties in which theorems about surrogates are stated, and how each is decided for one example."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.surrogates import several_arms
from rateaudit.theory.surrogates.decision import Decision
from rateaudit.theory.surrogates.lemmas import Lemma, lemmas
from rateaudit.theory.surrogates.path import Stage, share_at
from rateaudit.theory.surrogates.shape import ZERO
from rateaudit.theory.surrogates.two_arms import TwoArms


@dataclass(frozen=True)
class Example:
    """A surrogate in a setting; with a cost and a threshold if that is withholding."""

    two: TwoArms
    setting: str
    cost: sp.Expr = ZERO
    delta: sp.Expr = ZERO
    arms: int = 3

    def decision(self) -> Decision:
        if self.setting == "withholding":
            return self.two.withholding(self.cost)
        return self.two.binary if self.setting == "binary" else getattr(several_arms, self.setting)(self.two, self.arms)

    def path(self) -> list[Stage]:
        if not (self.two.concave and self.two.path):
            raise Undecided("the maximiser's path is not known")
        return self.two.path

    def same(self, left: sp.Expr, right: sp.Expr) -> bool:
        return not self.two.reals.compare(left, right)

    def smooth_at(self, *points: sp.Expr) -> bool:
        return not any(self.same(kink, point) for kink in self.two.shape.kinks for point in points)

    def rises_at(self, point: sp.Expr) -> bool:
        return self.two.reals.compare(self.two.shape.slopes(point)[1], ZERO) > 0


def _consistent(example: Example) -> bool:
    if example.setting != "withholding":
        return example.decision().consistent
    if example.cost == 0:
        return _maximisers_consistent(example) and share_at(example.two.phi, example.delta, -1) == 1
    found = example.two.withholding(example.cost)
    if found.delta_range:
        return bool(example.two.reals.inside([example.delta], *found.delta_range))
    if found.consistent and found.delta is None:
        raise Undecided("the threshold is not known")
    return found.consistent and example.same(found.delta, example.delta)


def _maximisers_consistent(example: Example) -> bool:
    """The maximiser passes delta exactly when eta passes 1 - c."""
    example.path()
    return example.same(share_at(example.two.phi, example.delta, 1), 1 - example.cost)


def _consistent_at_ties(example: Example) -> bool:
    sweeps = (stage for stage in example.path() if stage.sweeps and example.same(stage.start, 1 - example.cost))
    overshoots = any(example.two.reals.compare(stage.high, example.delta) > 0 for stage in sweeps)
    return _maximisers_consistent(example) and not overshoots


def _slope_ratio(example: Example) -> bool:
    up, down = example.two.shape.slopes(example.delta)[1], example.two.shape.slopes(-example.delta)[0]
    return not example.same(up + down, ZERO) and example.same(up, example.cost * (up + down))


def _harmless_ties(example: Example) -> bool:
    witness = example.decision().witness
    if witness and (witness.f is None or sp.Tuple(*witness.f).has(sp.oo)):
        raise Undecided("the witness is no tie")
    return witness is None


def _strictly_concave(example: Example) -> bool:
    return example.two.shape.concave and all(piece.formula.diff(X, 2) != 0 for piece in example.two.phi.pieces)


class Property(NamedTuple):
    words: str
    test: Callable[[Example], bool]
    settings: tuple[str, ...] = ()
    """Where it has a meaning; everywhere if empty."""


_TWO, _WITHHOLDING, _SEVERAL = ("binary", "withholding"), ("withholding",), ("pairwise", "constrained")
PROPERTIES = {
    "positive-cost": Property("c > 0", lambda e: e.cost != 0, _WITHHOLDING),
    "concave": Property("φ is concave", lambda e: e.two.shape.concave),
    "bounded-above": Property("φ is bounded above", lambda e: e.two.shape.bounded_above),
    "positive-slope-at-0": Property("φ′(0+) > 0", lambda e: e.rises_at(ZERO)),
    "differentiable-at-0": Property("φ is differentiable at 0", lambda e: e.smooth_at(ZERO)),
    "differentiable-up-to-0": Property(
        "φ is differentiable on (−∞, 0]", lambda e: all(e.two.reals.sign(kink) > 0 for kink in e.two.shape.kinks)
    ),
    "differentiable-at-delta": Property(
        "φ is differentiable at δ and −δ", lambda e: e.smooth_at(e.delta, -e.delta), _WITHHOLDING
    ),
    "positive-slope-at-delta": Property("φ′(δ+) > 0", lambda e: e.rises_at(e.delta), _WITHHOLDING),
    "slope-ratio": Property("φ′(δ+)/(φ′(δ+) + φ′(−δ−)) = c", _slope_ratio, _WITHHOLDING),
    "differentiable": Property("φ is differentiable", lambda e: not e.two.shape.kinks),
    "non-decreasing": Property("φ is non-decreasing", lambda e: e.two.shape.non_decreasing),
    "flat-tail": Property("φ is constant from some point on", lambda e: e.two.shape.flat_tail),
    "consistent": Property("every maximising sequence decides correctly", _consistent),
    "strictly-concave": Property("φ is strictly concave", _strictly_concave),
    "maximum-attained": Property(
        "the supremum is attained", lambda e: not any(stage.low == sp.oo for stage in e.path()), _TWO
    ),
    "maximiser-unique": Property("the maximiser is unique", lambda e: not any(s.sweeps for s in e.path()), _TWO),
    "maximisers-consistent": Property(
        "exact maximisers decide correctly for η other than c and 1 − c", _maximisers_consistent, _WITHHOLDING
    ),
    "maximisers-consistent-at-ties": Property(
        "exact maximisers decide correctly for every η", _consistent_at_ties, _WITHHOLDING
    ),
    "harmless-ties": Property("a tie for the top score is only ever between best arms", _harmless_ties, _SEVERAL),
}


def vocabulary(setting: str) -> list[str]:
    return [name for name, meaning in PROPERTIES.items() if setting in (meaning.settings or [setting])]


def consequences(setting: str, given: Iterable[str]) -> dict[str, Lemma | None]:
    """Chain the lemmas. Map each property that follows to the lemma that yields it, or to None if it is given."""
    known: dict[str, Lemma | None] = dict.fromkeys(given)
    usable = [lemma for lemma in lemmas() if setting in (lemma.settings or [setting])]
    while lemma := next((one for one in usable if one.given <= set(known) and not one.then <= set(known)), None):
        known = dict.fromkeys(sorted(lemma.then), lemma) | known
    return known


def proof(setting: str, given: Iterable[str], then: Iterable[str]) -> list[Lemma] | None:
    """Return the lemmas that lead from `given` to `then`, each with every step certified, or None."""
    known, pending, used = consequences(setting, given), list(then), []
    while pending:
        if (name := pending.pop()) not in known:
            return None
        if (lemma := known[name]) is not None and lemma not in used:
            used.append(lemma)
            pending += sorted(lemma.given)
    if any(step.certificates is None for lemma in used for _, step in lemma.steps):
        return None
    return [lemma for lemma in lemmas() if lemma in used and lemma.name]

"""Consistency of the pairwise and the constrained method, as equation 82 of the thesis defines it.

For a concave surrogate a maximiser can go wrong only by tying a worse arm with a better one at the top, and a tie
needs a kink. So each method asks whether a tie can reach a kink, and if so solves the first-order conditions for
the reward shares that put it there.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product

import sympy as sp

from rateaudit.core.display import Line, line
from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import X
from rateaudit.theory.budget import ATTEMPT, within
from rateaudit.theory.surrogates.decision import HALF, NO_WITNESS, Decision, Witness
from rateaudit.theory.surrogates.formulas import neat
from rateaudit.theory.surrogates.limits import limit
from rateaudit.theory.surrogates.path import ONE
from rateaudit.theory.surrogates.reals import INFINITIES, at
from rateaudit.theory.surrogates.shape import ZERO, Shape
from rateaudit.theory.surrogates.summits import is_symmetric, maximisers, supremum
from rateaudit.theory.surrogates.two_arms import TwoArms

MAX_LEVELS = 4

_Ray = tuple[tuple[sp.Expr, ...], Callable[[sp.Expr], list[tuple[sp.Expr, sp.Expr]]]]
"""Scores that keep the first two arms tied as t grows, and Q along them as terms (w, s) of the sum of w*phi(s*t),
given the share of each arm but the first."""


def pairwise(two: TwoArms, arms: int) -> Decision:
    """Decide the method that maximises the sum over a and k of eta_a*phi(f_a - f_k)."""
    if decided := _either_method(two, arms, _pairwise_ray(arms), sp.Integer(2)):
        return decided
    shape, reals = two.shape, two.reals
    if not two.concave:
        if _pairs_separate(two):
            return Decision(True, line("Every pair of arms earns most when it is ranked correctly and far apart."))
        if found := _two_arms_suffice(two, arms):
            return found
        raise Undecided(NO_WITNESS)
    if not shape.rises_at_zero:
        gentle, steep = _slopes_of_a_tie(shape)
        return _tie([steep, *[gentle] * (arms - 1)] if steep != 0 else _any_shares(arms), [ZERO] * arms)
    if not shape.kinks:
        printed = not shape.phi.pieces[-1].formula.has(X)
        theorem = "Theorem 14" if printed else "Theorem 14+, which needs no flat tail"
        return _if_bounded(shape, f"It is concave, differentiable and bounded above, with φ′(0) > 0 ({theorem}).")
    reaches = reals.inside([side * kink for kink in shape.kinks for side in (1, -1)], ZERO, sp.oo)
    for levels, reach in product(range(1, min(arms - 2, MAX_LEVELS) + 1), reaches):
        if reals.sign(shape.phi.slope(reach / levels, -1)) > 0 and (found := _ladder(shape, arms, reach, levels)):
            return found
    if reals.sign(shape.phi.slope(reaches[0] / (arms - 2), -1)) <= 0:
        text = "Neighbouring scores need never differ by more than the point where φ peaks, so no tie reaches a kink."
        return _if_bounded(shape, text)
    raise Undecided("its kinks lie beyond its peak but within reach of this many arms, and the search found no witness")


def constrained(two: TwoArms, arms: int) -> Decision:
    """Decide the method that maximises the sum over a of (1 - eta_a)*phi(-f_a), with scores that add up to 0."""
    if decided := _either_method(two, arms, _constrained_ray(arms), ONE):
        return decided
    shape, reals = two.shape, two.reals
    if not two.concave:
        # Of the two highest scores u >= v, v >= -u. So those arms forfeit at least the whole rise of phi between
        # them, which is all that the best arm alone forfeits when it stands far above the rest.
        if _pairs_separate(two) and shape.non_decreasing:
            return Decision(True, line("It never falls, and Q is highest with the best arm alone far above the rest."))
        raise Undecided(NO_WITNESS)
    if not shape.rises_at_zero:
        gentle, steep = _slopes_of_a_tie(shape)
        shares = _balancing_shares([steep, *[gentle] * (arms - 1)]) if steep != 0 else _any_shares(arms)
        return _tie(shares, [ZERO] * arms)
    kinks = [kink for kink in shape.kinks if reals.sign(kink) < 0]
    for kink in reversed(kinks):
        below = -2 * kink / (arms - 2)
        (steep, gentle), rest = shape.slopes(kink), shape.phi.slope(below, -1)
        if reals.compare(2 * rest, gentle) > 0:
            if reals.sign(rest / steep + rest / gentle - 1) <= 0:  # the last shares would not be positive
                steep = reals.between(gentle, rest * gentle / (gentle - rest))
            scores = [-kink, -kink, *[-below] * (arms - 2)]
            return _tie(_balancing_shares([steep, gentle, *[rest] * (arms - 2)]), scores)
    if kinks:
        return _if_bounded(shape, "No reward shares can hold two arms at one of its kinks below 0.")
    return _if_bounded(shape, "It is concave, bounded above and differentiable up to 0, with φ′(0) > 0 (Theorem 15).")


def _if_bounded(shape: Shape, reason: str) -> Decision:
    if not shape.bounded_above:
        raise Undecided("the theorems need a surrogate that is bounded above, and the search found no witness")
    return Decision(True, line(reason))


def _pairwise_ray(arms: int) -> _Ray:
    scores = (sp.oo, sp.oo, *[ZERO] * (arms - 2))
    return scores, lambda small: [(1 - (arms - 2) * small, ONE), (2 * small, -ONE)]


def _constrained_ray(arms: int) -> _Ray:
    scores = (sp.oo, sp.oo, -sp.oo, *[ZERO] * (arms - 3))
    return scores, lambda small: [(1 - small, sp.Integer(2)), (1 + (arms - 2) * small, -ONE)]


def _either_method(two: TwoArms, arms: int, ray: _Ray, spread: sp.Expr) -> Decision | None:
    """Settle the cases in which the two methods agree. With two arms the scores are ±f/spread."""
    shape, phi, reals = two.shape, two.phi, two.reals
    if arms == 2:
        binary = two.binary
        found = binary.witness
        scores = found and found.f is not None and (found.f / spread, -found.f / spread)
        witness = found and Witness((found.eta, 1 - found.eta), scores or None)
        return Decision(binary.consistent, line("With two arms it is the binary rule. ", binary.reason), witness)
    if not shape.bounded_above:
        for small in (sp.Rational(1, 2 * arms), sp.Rational(1, 10**3 * arms), sp.Rational(1, 10**30 * arms)):
            far = sp.Add(*(weight * at(phi.pieces[-1 if s > 0 else 0].formula, s * X) for weight, s in ray[1](small)))
            with suppress(Undecided):
                if limit(far, sp.oo, -1, reals) == sp.oo:
                    shares = (1 - (arms - 1) * small, *[small] * (arms - 1))
                    text = line("At η = ", listed(shares), ", Q grows without bound while arm 2 ties with the best.")
                    return Decision(False, text, Witness(shares, ray[0]))
    if two.concave:
        peaks_early = reals.sign(shape.slopes(ZERO)[0]) < 0
    elif not (peaks_early := is_symmetric(phi)):
        with suppress(Undecided):
            sides = within(ATTEMPT, lambda: (supremum(phi, -sp.oo, ZERO), supremum(phi, ZERO, sp.oo)))
            peaks_early = reals.compare(*sides) >= 0
    if peaks_early:
        cause = "It is as high for x ≤ 0 as anywhere, so an arm with all the reward loses nothing by ranking last."
        return Decision(False, line(cause), Witness((ONE, *[ZERO] * (arms - 1))))
    return None


def _pairs_separate(two: TwoArms) -> bool:
    """Is Q highest as f grows without bound, both at eta = 1/2 and at eta = 1, and so at every share between?"""
    with suppress(Undecided):
        ends = two.phi.limit(sp.oo, -1), two.phi.limit(-sp.oo, 1)
        best = (within(ATTEMPT, maximisers, two.phi, eta) for eta in (HALF, ONE))
        far = set(ends).isdisjoint(INFINITIES) and all(any(s.point == sp.oo for s in summits) for summits in best)
        return far and two.binary.consistent
    return False


def _two_arms_suffice(two: TwoArms, arms: int) -> Decision | None:
    """If phi is highest at +oo, arms with no reward drop out, so a failure with two arms carries over."""
    phi, witness = two.phi, two.binary.witness
    if witness is None or two.reals.compare(phi.limit(sp.oo, -1), within(ATTEMPT, supremum, phi, -sp.oo, sp.oo)):
        return None
    shares = (witness.eta, 1 - witness.eta, *[ZERO] * (arms - 2))
    return Decision(False, line("At η = ", listed(shares), " it fails as it does with two arms."), Witness(shares))


def _slopes_of_a_tie(shape: Shape) -> tuple[sp.Expr, sp.Expr]:
    """Return two supergradients at 0, the second larger and at most twice the first, or two zeros."""
    left, right = shape.slopes(ZERO)
    return (ZERO, ZERO) if not shape.reals.sign(left) else (shape.reals.greatest([right, 2 * left / 3]), left)


def _balancing_shares(slopes: list[sp.Expr]) -> list[sp.Expr]:
    """Return the shares for which (1 - eta_a) * slope_a is the same for every arm."""
    multiplier = (len(slopes) - 1) / sp.Add(*(1 / slope for slope in slopes))
    return [1 - multiplier / slope for slope in slopes]


def _ladder(shape: Shape, arms: int, reach: sp.Expr, levels: int) -> Decision | None:
    """Tie two arms at `reach`, step the others down evenly to 0, and solve for shares that make this a maximum.

    The first-order conditions say that the shares are stationary for a Markov chain whose rates are supergradients.
    The two top arms take opposite ends of each kink, which gives them different shares.
    """
    reals = shape.reals
    scores = [reach, reach, *(reach * step / levels for step in reversed(range(levels)))]
    counts = [1] * (len(scores) - 1) + [arms - len(scores) + 1]

    def rate(a: int, b: int) -> sp.Expr:
        left, right = shape.slopes(scores[a] - scores[b])
        return reals.greatest([right, ZERO]) if (a == 0 or b == 1) and reals.sign(left) > 0 else left

    size = range(len(scores))
    flow = sp.Matrix([[rate(b, a) * counts[b] if a != b else ZERO for b in size] for a in size])
    flow -= sp.diag(*(sp.Add(*(rate(a, b) * counts[b] for b in size if b != a)) for a in size))
    minors = [flow[1:, [b for b in size if b != a]].det("berkowitz") for a in size]
    weights = [(-1) ** (len(scores) - 1 + a) * minor for a, minor in enumerate(minors)]
    if any(reals.sign(weight) < 0 for weight in weights) or reals.compare(weights[0], weights[1]) <= 0:
        return None
    extra = arms - len(scores)
    return _tie(weights + weights[-1:] * extra, scores + [ZERO] * extra)


def _any_shares(arms: int) -> list[sp.Expr]:
    return [sp.Integer(2), *[ONE] * (arms - 1)]


def _tie(weights: list[sp.Expr], scores: list[sp.Expr]) -> Decision:
    total = sp.Add(*weights)
    plain = {weight: neat(weight / total) for weight in weights}
    shares = tuple(plain[weight] for weight in weights)
    text = line(
        "At η = ", listed(shares), " the scores ", listed(scores), " maximise Q and tie arm 2 with a better one."
    )
    return Decision(False, text, Witness(shares, tuple(scores)))


def listed(values: tuple[sp.Expr, ...] | list[sp.Expr]) -> Line:
    """Write one value for each arm, leaving out the middle of a long list."""
    shown = [*values[:6], "…", values[-1]] if len(values) > 8 else values
    return line("(", *[part for value in shown for part in (", ", value)][1:], ")")

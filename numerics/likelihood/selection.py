"""Chooses λ, by marginal likelihood or by cross-validation. V is `marginal_criterion`, and ρ is log λ."""

from collections.abc import Callable
from contextlib import suppress
from math import exp, inf, log
from typing import TypeVar

import numpy as np

from rateaudit.numerics.likelihood.objective import Fit, NoMinimiser, Path, vertex
from rateaudit.numerics.newton import Array, NotConverged

T = TypeVar("T")
HeldOutLoss = Callable[[float, float], float]
"""Minus the log-likelihood of all held-out rows, given λ and the tolerance of the fits."""

LEAVE_ONE_OUT_UP_TO = 100
FOLDS = 10
_CLEARLY_WORSE = 5.0  # in log-likelihood
_ACCURACY = 0.05  # in ρ
_LAST_SECANT_STEP = 0.25  # a step that is taken on trust, since it errs by far less than its length
_NO_FREEDOM = 2e-3  # half the degrees of freedom beyond the null space, at which a larger λ changes nothing


def _tolerance(path: Path) -> float:
    return 0.03 / path.size


def pulls(fit: Fit, size: float) -> tuple[float, float]:
    """Return (a, b) such that dV/dρ = a − b exactly. The roughness a pulls λ down, and the freedom b pulls it up."""
    design, family = fit.likelihood.design, fit.likelihood.family
    precision = max(size - design.free, 0) / (2 * fit.value + 1e-300) if family.unknown_scale else size
    weights = fit.slopes[1] * (1 - family.skew(family.mean(fit.eta)) * design.predict(fit.tangent))
    return precision * fit.lam * design.roughness(fit.point), (fit.factor.trace(weights) - design.free) / 2


def by_marginal_likelihood(path: Path) -> float:
    """Return the λ at which V is least, or the lower end of the span if V falls all the way there."""
    lowest, tolerance = path.span()[0], _tolerance(path)
    floor, rho = log(lowest), log(max(lowest, path.first_guess(tolerance)))
    below, above, previous = -inf, inf, None
    for _ in range(100):
        roughness, freedom = pulls(path.fit(exp(rho), tolerance), path.size)
        if roughness <= max(freedom, 1e-9) and freedom < _NO_FREEDOM:
            return exp(rho)
        # This ratio is close to linear in ρ, which suits the secant method.
        excess = log(max(roughness, 1e-9) / max(freedom, roughness / 50, 1e-9))
        below, above = (below, rho) if excess > 0 else (rho, above)
        slope = (excess - previous[1]) / (rho - previous[0]) if previous else 0.7
        close = _LAST_SECANT_STEP if previous and abs(rho - previous[0]) < 2 else _ACCURACY
        previous = rho, excess
        step = min(max(-excess / max(slope, 0.02), -4.0), 4.0)
        if abs(step) < close or above - below < _ACCURACY:
            return max(exp(min(max(rho + step, below), above)), lowest)
        if excess > 0 and rho <= floor:
            return lowest
        rho = max(floor, rho + step if below < rho + step < above else (below + above) / 2)
    raise NotConverged("the marginal likelihood has no optimum")


def for_each_fold(prepare: Callable[[Array], T], weights: Array) -> list[T]:
    """Return `prepare(training weights)` for each fold: leaving out one row of up to 100, or a tenth of more.

    A fold whose training set has no minimiser has none at any λ, and is left out.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    folds = []
    for held_out in np.array_split(rows, len(rows) if len(rows) <= LEAVE_ONE_OUT_UP_TO else FOLDS):
        training = weights.copy()
        training[held_out] = 0
        with suppress(NoMinimiser):
            folds.append(prepare(training))
    if len(folds) < 2:
        raise NoMinimiser('selection="cv": too few rows are left in each fold. Use selection="marginal", or give lam.')
    return folds


def by_cross_validation(path: Path, held_out_loss: HeldOutLoss, least: float = 0.0) -> float:
    """Return the λ with the least held-out loss, no smaller than `least`."""

    def score(rho: float) -> float:
        try:
            return held_out_loss(exp(rho), _tolerance(path))
        except NotConverged:
            return inf

    # Walk away from the marginal likelihood's choice, both ways, until the loss is too high for a dip to lie beyond.
    start = log(max(by_marginal_likelihood(path), least))
    floor, ceiling = (log(max(end, least)) for end in path.span())
    scores = {0: score(start)}
    for stride in (2, -2):
        for shift in range(stride, 40 * stride, stride):
            if not floor <= start + shift <= max(ceiling, start):
                break
            scores[shift] = score(start + shift)
            if scores[shift] > min(scores.values()) + _CLEARLY_WORSE:
                break
    best = min(scores, key=scores.__getitem__)
    scores |= {best + side: score(start + best + side) for side in (1, -1) if best + 2 * side in scores}
    nearby = sorted(shift for shift in scores if abs(shift - best) <= 2)
    return exp(start + vertex(nearby, [scores[shift] for shift in nearby]))

"""Rules that choose λ, and the estimate of the noise."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from rateaudit.core.errors import InputError
from rateaudit.numerics.regularisation.components import Choice, Components, Floats

CRITERIA = {
    "guarded": "the guarded risk estimate",
    "gcv": "generalised cross-validation",
    "marginal": "marginal likelihood",
    "discrepancy": "the discrepancy principle",
}
GUARD = 4
"""Noise alone multiplies the variance of the chosen solution by F with a chance of about F^(-GUARD/2)."""

_TINY = np.finfo(float).tiny
_FEWEST_FOR_NOISE = 8
_RUNAWAY = 10  # times the variance of the guarded solution


def choose(components: Components, log_lam: float | None, criterion: str | None, noise: float | None) -> Choice:
    """Settle whichever of λ and the noise level is not given."""
    if log_lam is not None and criterion is not None:
        raise InputError("lam and criterion were both given, but a criterion chooses lam. Drop one of them.")
    criterion = criterion or ("guarded" if noise is None else "discrepancy")
    if criterion not in CRITERIA:
        raise InputError(f'criterion "{criterion}": choose {", ".join(CRITERIA)}.')
    if criterion == "discrepancy" and noise is None:
        raise InputError("The discrepancy principle needs the standard deviation of the noise. Give it as noise.")
    if criterion in ("gcv", "marginal") and noise is not None:
        raise InputError(f'criterion "{criterion}" estimates the noise itself. Drop noise, or use discrepancy.')
    pooled = components.pooled()
    variance = _noise_variance(pooled) if noise is None else noise**2
    if log_lam is not None:
        return Choice(log_lam, np.sqrt(variance), "the user")
    if not len(pooled.log_gain):
        return Choice(0.0, np.sqrt(variance), "default: the data see nothing that is penalised")
    if criterion == "marginal":
        return Choice(most_likely(pooled), np.sqrt(variance), CRITERIA[criterion])
    if criterion == "gcv":
        return Choice(_minimise(pooled, lambda at: _gcv(pooled, at)), np.sqrt(variance), CRITERIA[criterion])
    log_lam = _minimise(pooled, lambda at: _guarded_risk(pooled, at, variance))
    origin = CRITERIA["guarded"]
    if criterion == "discrepancy":
        # Half of all samples are noisier than nσ², and matching that can take a λ that lets the noise through.
        matched = _discrepancy(components, variance)
        if np.diff(_log_variance(pooled, np.array([log_lam, matched])))[0] < np.log(_RUNAWAY):
            log_lam, origin = matched, CRITERIA[criterion]
        else:
            origin += f", as {CRITERIA[criterion]} would fit the noise"
    # Both rules leave out doubtful components on purpose. The bands must still allow for them.
    doubtful = max(most_likely(pooled), _minimise(pooled, lambda at: _mallows(pooled, at, variance)))
    return Choice(log_lam, np.sqrt(variance), origin, max(log_lam - doubtful, 0))


def deviance(components: Components, log_lam: float | Floats) -> Floats:
    """Return -2 log likelihood, up to a constant, when θ_i ~ N(0, σ² / (λ g_i)) and σ takes its best value."""
    spread = np.logaddexp(0, components.log_gain - np.asarray(log_lam)[..., None]) @ components.count
    return components.size * np.log(_likely_variance(components, log_lam) + _TINY) + spread


def most_likely(components: Components) -> float:
    """Return the log λ of greatest marginal likelihood."""
    return _minimise(components, lambda at: deviance(components, at))


def _likely_variance(components: Components, log_lam: float | Floats) -> Floats:
    return (components.dropped(log_lam) @ components.power + components.rest) / components.size


def _gcv(components: Components, log_lam: Floats) -> Floats:
    freedom = components.dropped(log_lam) @ components.count + components.rest_count
    return components.residual(log_lam) / freedom**2


def _mallows(components: Components, log_lam: Floats, variance: float) -> Floats:
    return components.residual(log_lam) + 2 * variance * components.kept(log_lam) @ components.count


def _guarded_risk(components: Components, log_lam: Floats, variance: float) -> Floats:
    """Mallows' Cp, plus a charge for the variance of the solution.

    Cp and GCV judge the fit to the data, where one more noisy component costs little. In the solution that
    component is divided by b_i and can swamp everything else, so it has to earn its place in proportion.
    """
    guard = GUARD * (1 + 16 / max(components.size, 32))  # few observations may understate the noise
    return _mallows(components, log_lam, variance) + variance * guard * _log_variance(components, log_lam)


def _log_variance(components: Components, log_lam: Floats) -> Floats:
    """The solution's variance under unit noise, plus a floor, so that shrinking everything earns nothing."""
    log_kept = -np.logaddexp(0, log_lam[:, None] - components.log_gain)
    amplified = logsumexp(2 * log_kept + components.log_amplification, axis=1)
    return np.logaddexp(amplified, components.log_amplification[0])


def _noise_variance(components: Components) -> float:
    """Average the weakest components if they are level, as noise is. Otherwise use marginal likelihood.

    Marginal likelihood alone can take all the noise for signal when the solution is far smoother than the penalty.
    """
    size = components.size
    if not size:
        return np.nan
    if components.rest_count >= size / 2:
        return components.rest / components.rest_count
    log_lam = most_likely(components)
    power, count = np.append(components.power, components.rest), np.append(components.count, components.rest_count)
    log_excess = np.append(np.logaddexp(0, components.log_gain - log_lam), 0)  # of each variance over the noise's
    for share, margin in ((1 / 2, 4), (1 / 4, 0)):
        tail = np.cumsum(count[::-1])[::-1] <= size * share
        number, total = count[tail].sum(), power[tail].sum()
        if number >= _FEWEST_FOR_NOISE and total > 0:
            sloping = number * np.log(power[tail] @ np.exp(-log_excess[tail]) + _TINY) + count[tail] @ log_excess[tail]
            if number * np.log(total) <= sloping + margin:
                return total / number
    return float(_likely_variance(components, log_lam))


def _discrepancy(components: Components, variance: float) -> float:
    """Return the log λ whose residual has the size of the noise, n σ²."""
    from scipy.optimize import brentq

    observations = components.size + components.free_count
    target = observations * variance
    low, high = components.log_gain[-1] - 40, components.log_gain[0] + 40
    if components.residual(high) <= target:
        return high
    if components.residual(low) >= target:
        if components.rest <= target + 5 * variance * np.sqrt(2 * observations):  # within chance
            return low
        raise InputError(
            f"noise {np.sqrt(variance):.4g} is too small: the closest fit still leaves residuals of size"
            f" {np.sqrt(components.rest / observations):.4g}. Give a larger noise, or none to have it estimated."
        )
    return brentq(lambda at: components.residual(at) - target, low, high, maxiter=500)


def _minimise(components: Components, criterion: Callable[[Floats], Floats]) -> float:
    """Scan every λ at which the fit changes, since criteria have many local minima, then close in on the best."""
    gains = components.log_gain
    top = gains[0]
    grid = np.arange(top + 16, max(gains[-1] - 30, top - 100), -0.25)
    beyond = gains[gains < grid[-1]]
    if len(beyond):
        grid = np.concatenate([grid, beyond[:-1] / 2 + beyond[1:] / 2, beyond, beyond[-1:] - 30])
    grid = np.unique(grid)[::-1]  # a tie goes to the smoother fit
    for _ in range(3):
        best = int(np.argmin(criterion(grid)))
        found = float(grid[best])
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 21)
    return found

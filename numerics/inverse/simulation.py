"""The estimator on given data, and its risk for a given signal, exactly and by Monte Carlo."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rateaudit.core.display import Result
from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.formula import parse_log
from rateaudit.core.logspace import log_values
from rateaudit.core.problem import Model, Problem
from rateaudit.numerics.inverse.filters import log_landweber_step, log_shares
from rateaudit.numerics.inverse.sequences import sequences_of

Array = NDArray[np.float64]
_BATCH = 2_000_000  # noise values held at once


@dataclass(frozen=True)
class Simulation(Result):
    """The mean loss over replications, beside the exact risk for the same signal."""

    risk: float
    standard_error: float
    exact: float
    replications: int
    seed: int


class Coefficients:
    """The first coefficients of a model, one to an index."""

    def __init__(self, model: Model, count: int) -> None:
        if model.multiplicity != 1:
            raise InputError("data hold one coefficient to an index, so the multiplicity must be 1. Drop it.")
        k = np.arange(1.0, count + 1)
        self.filter, self.log_h = model.filter, sequences_of(model).logs(k).h
        self.log_operator, self.loss = log_values(model.operator, k), np.exp(log_values(model.loss, k))
        self.operator = np.exp(self.log_operator)

    def gains(self, log_lam: Any) -> Array:
        """Return w/b, which multiplies y. `log_lam` may be a column of values."""
        log_kept, _ = log_shares(self.filter, self.log_h, log_lam, log_landweber_step(self.log_h))
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(log_kept > -np.inf, np.exp(log_kept - self.log_operator), 0.0)

    def exact_risk(self, signal: Array, eps: float, log_lam: float) -> float:
        """Return the expected loss on these coefficients."""
        gains = self.gains(log_lam)
        return float(self.loss @ (((gains * self.operator - 1) * signal) ** 2 + (eps * gains) ** 2))

    def observe(self, signal: Array, eps: float, replications: int, generator: np.random.Generator) -> Array:
        """Return one row of data for each replication."""
        return self.operator * signal + eps * generator.standard_normal((replications, len(signal)))


def log_float(number: object, label: str) -> float:
    """Read a positive number of any size and return its log."""
    return float(to_mpmath(parse_log(number, label), (), context(20))())


def coefficients_of(problem: Problem, values: ArrayLike, label: str) -> tuple[Coefficients, Array]:
    """Check an array whose last axis runs over k = 1, 2, …"""
    if problem.kernel is not None:
        raise InputError("a kernel acts on frequencies of a signal: use Deconvolution, or give a penalty.")
    array = np.asarray(values, dtype=float)
    if not array.ndim or not array.size or not np.isfinite(array).all():
        raise InputError(f"{label} must be a non-empty array of finite numbers, with k = 1, 2, … along its last axis.")
    return Coefficients(problem.model, array.shape[-1]), array


def estimate(problem: Problem, y: ArrayLike, lam: object) -> Array:
    """Return the estimate b y/(b² + λ g), or that of the problem's filter. The last axis of `y` is k = 1, 2, …

    >>> estimate(Problem(space="k", penalty="4"), [1.0], lam=1)
    array([0.2])
    """
    coefficients, data = coefficients_of(problem, y, "y")
    return coefficients.gains(log_float(lam, "lam")) * data


def simulate(
    problem: Problem, signal: ArrayLike, eps: object, lam: object, replications: int = 1000, seed: int = 0
) -> Simulation:
    """Estimate the risk for one signal. Only its len(signal) coefficients are observed and scored."""
    coefficients, theta = coefficients_of(problem, signal, "signal")
    if theta.ndim > 1 or replications < 2:
        raise InputError("simulate takes one signal, as a flat array, and at least 2 replications.")
    noise, log_lam = float(np.exp(log_float(eps, "eps"))), log_float(lam, "lam")
    gains, generator, rows = coefficients.gains(log_lam), np.random.default_rng(seed), max(1, _BATCH // len(theta))
    batches = (min(rows, replications - done) for done in range(0, replications, rows))
    losses = np.concatenate(
        [
            (gains * coefficients.observe(theta, noise, size, generator) - theta) ** 2 @ coefficients.loss
            for size in batches
        ]
    )
    error = float(losses.std(ddof=1) / np.sqrt(replications))
    return Simulation(float(losses.mean()), error, coefficients.exact_risk(theta, noise, log_lam), replications, seed)

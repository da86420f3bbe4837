"""The oracle-tuned experiment: each replication takes the λ of a grid that gives it the least error."""

from typing import NamedTuple

import numpy as np

from rateaudit.numerics.inverse.simulation import Array, Coefficients


class OracleRisk(NamedTuple):
    """The mean squared error at one noise level."""

    mean: float
    standard_error: float
    at_least_lam: float
    """The share of replications that chose the smallest λ of the grid."""


def oracle_risk(
    coefficients: Coefficients,
    signal: Array,
    eps: float,
    log_lams: Array,
    replications: int,
    generator: np.random.Generator,
) -> OracleRisk:
    """Simulate at one noise level."""
    gains = coefficients.gains(log_lams[:, None])
    data = coefficients.observe(signal, eps, replications, generator)
    errors = np.stack([(gain * data - signal) ** 2 @ coefficients.loss for gain in gains], axis=1)
    least = errors.min(axis=1)
    at_edge = np.mean(errors.argmin(axis=1) == log_lams.argmin())
    return OracleRisk(float(least.mean()), float(least.std(ddof=1) / np.sqrt(replications)), float(at_edge))

"""Assertions and Hypothesis strategies for users' own test suites.

A failure prints the counterexample. An undecided result fails unless `allow_undecided=True`.
"""

from rateaudit.core.lazy import lazy_names

_HOMES = {
    "assert_claim_holds": "testing.inverse",
    "assert_rate": "testing.inverse",
    "assert_rate_optimal": "testing.inverse",
    "assert_exact_risk": "testing.inverse",
    "problems": "testing.strategies",
    "noise_levels": "testing.strategies",
    "tuning_parameters": "testing.strategies",
    "assert_positive_definite": "testing.kernels",
    "assert_decay": "testing.kernels",
    "assert_spectral_density": "testing.kernels",
    "assert_consistent": "testing.surrogates",
    "assert_converges_at_rate": "testing.convergence",
}

__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__

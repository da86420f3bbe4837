"""Attempts to make the product give a wrong answer. Run with `python benchmarks/cross_check.py`."""

from crosscheck import kernels, likelihood_claims, likelihood_fits, problems, regimes, surrogates

SUBJECTS = (problems, regimes, kernels, surrogates, likelihood_claims, likelihood_fits)
TRIALS = {trial.__name__: trial for subject in SUBJECTS for trial in subject.TRIALS}

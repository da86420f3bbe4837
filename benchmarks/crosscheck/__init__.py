"""Attempts to make the product give a wrong answer. Run with `python benchmarks/cross_check.py`."""

from crosscheck import csv_files, kernels, likelihood_claims, likelihood_fits, problems, regimes, surrogates

SUBJECTS = (problems, regimes, kernels, surrogates, likelihood_claims, likelihood_fits, csv_files)
TRIALS = {trial.__name__: trial for subject in SUBJECTS for trial in subject.TRIALS}

"""A seeded slice of benchmarks/cross_check.py, on the sequence model."""

import pytest
from crosscheck import problems
from crosscheck.runner import outcomes


@pytest.mark.parametrize("trial", problems.TRIALS, ids=lambda trial: trial.__name__)
def test_no_wrong_answer(trial):
    found = [outcome for _, outcome, _ in outcomes(trial, 12)]
    assert not [outcome for outcome in found if outcome.startswith("wrong")]
    assert found.count("right") >= 10

"""A seeded slice of benchmarks/cross_check.py."""

import pytest
from crosscheck import TRIALS
from crosscheck.runner import outcomes


@pytest.mark.parametrize("name", TRIALS)
def test_no_wrong_answer(name):
    found = [outcome for _, outcome, _ in outcomes(TRIALS[name], 6)]
    assert not [outcome for outcome in found if outcome.startswith("wrong")]
    assert found.count("right") >= 4

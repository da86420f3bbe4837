import numpy as np
import pytest

from rateaudit import InputError
from rateaudit.testing import assert_converges_at_rate

SIZES = (50, 400, 3200)


def mean_error(n, rng):
    return np.sum(rng.normal(size=(5, n)).mean(axis=1) ** 2)


def test_the_right_rate_is_supported():
    assert assert_converges_at_rate(mean_error, "1/n", sizes=SIZES).status == "supported"
    assert assert_converges_at_rate(mean_error, "eps^2", sizes=SIZES).status == "supported"


@pytest.mark.parametrize("rate", ["n^(-4/5)", "n^(-6/5)", "log(n)^2/n"])
def test_a_wrong_rate_fails_even_if_undecided_is_allowed(rate):
    with pytest.raises(AssertionError, match=r"slope -(0\.9|1\.0)"):
        assert_converges_at_rate(mean_error, rate, sizes=SIZES, allow_undecided=True)


def test_an_upper_bound_may_be_slack_but_not_exceeded():
    assert assert_converges_at_rate(mean_error, "n^(-1/2)", sizes=SIZES, upper_bound=True).status == "supported"
    with pytest.raises(AssertionError):
        assert_converges_at_rate(mean_error, "n^(-3/2)", sizes=SIZES, upper_bound=True)


def test_a_noisy_slope_is_undecided():
    options = {"sizes": (100, 120), "replications": 10}
    with pytest.raises(AssertionError, match="too noisy"):
        assert_converges_at_rate(mean_error, "1/n", **options)
    assert assert_converges_at_rate(mean_error, "1/n", allow_undecided=True, **options).status == "undecided"


@pytest.mark.parametrize(
    ("error", "rate", "options"),
    [
        (mean_error, -0.8, {}),
        (mean_error, "n^-a", {}),
        (mean_error, "1/n", {"sizes": (100,)}),
        (lambda n, rng: -1.0, "1/n", {}),
        (lambda n, rng: np.nan, "1/n", {}),
        (0.1, "1/n", {}),
    ],
)
def test_bad_input(error, rate, options):
    with pytest.raises(InputError):
        assert_converges_at_rate(error, rate, **options)

import pytest

from rateaudit import InputError
from rateaudit.testing import assert_consistent


def test_the_setting_follows_from_the_options():
    assert assert_consistent("hinge").status == "proved"
    assert assert_consistent("hinge", "constrained", arms=4).status == "proved"
    with pytest.raises(AssertionError, match=r"η = \(1/2, 1/3, 1/6\)"):
        assert_consistent("hinge", arms=3)
    with pytest.raises(AssertionError, match="withholding"):
        assert_consistent("hinge", cost=0.25)


def test_a_wrong_threshold_fails_with_the_right_one():
    with pytest.raises(AssertionError, match=r"log\(3\)"):
        assert_consistent("logistic", delta=1)


def test_undecided_fails_unless_allowed():
    with pytest.raises(AssertionError, match="allow_undecided"):
        assert_consistent("-log(1 + (1 - x)^2)", "constrained")
    assert assert_consistent("-log(1 + (1 - x)^2)", "constrained", allow_undecided=True).status == "undecided"


@pytest.mark.parametrize("options", [{"setting": "triple"}, {"setting": "binary", "cost": 0.2}, {"arms": 1}])
def test_bad_options(options):
    with pytest.raises(InputError):
        assert_consistent("hinge", **options)

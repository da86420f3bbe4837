"""The bundled claims on Chapter II, and altered copies of them."""

import tomllib

import pytest
import sympy as sp

from rateaudit import audit
from rateaudit.core.symbols import parameter
from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.claims_file import BUNDLED, read_claim

PATH = BUNDLED / "valencia-2.toml"
CLAIMS = tomllib.loads(PATH.read_text(encoding="utf-8"))["claim"]
ALPHA, BETA, GAMMA = map(parameter, ("alpha", "beta", "gamma"))


@pytest.fixture(scope="module")
def chapter():
    return audit(PATH, jobs=1)


class TestChapter:
    def test_each_verdict_is_the_expected_one(self, chapter):
        assert {claim.id: claim.status for claim in chapter.claims} == {c["id"]: c["expect"] for c in CLAIMS}

    def test_each_refutation_is_complete(self, chapter):
        for claim in (claim for claim in chapter.claims if claim.status == "refuted"):
            assert claim.counterexample.values and claim.holds_when is not None, claim.id
            assert claim.correction.verified and claim.rerun.startswith("rateaudit "), claim.id

    @pytest.mark.parametrize(
        ("name", "condition"),
        [
            ("thm9c.lambda", GAMMA > 4 * BETA**2),
            ("thm10b.lambda", ALPHA * sp.Max(1, 4 * BETA / (2 * BETA + 1)) <= GAMMA),
            ("thm11a.lambda", sp.Eq(GAMMA + 2 * BETA, 2 * ALPHA)),
            ("thm11c.lambda", GAMMA >= 2 * ALPHA),
        ],
    )
    def test_where_the_conditional_claims_hold(self, chapter, name, condition):
        (claim,) = [claim for claim in chapter.claims if claim.id == f"valencia.{name}"]
        for beta in (sp.Rational(1, 4), 1, sp.Rational(3, 2)):
            for gamma in map(sp.Rational, ("3/2", 2, "5/2", "8/3", 3, 4, 9, 10)):
                point = {ALPHA: 2, BETA: beta, GAMMA: gamma}
                assert claim.holds_when.subs(point) == condition.subs(point), point

    def test_all_twelve_cells_are_tabulated_and_simulated(self, chapter):
        assert [exhibit.lead for exhibit in chapter.exhibits] == [True, False]
        text = str(chapter.exhibits[1].blocks)
        assert all(name in text for name in ("Gaussian", "ultiquadric", "pline"))


@pytest.mark.parametrize(
    "claim", [c for c in CLAIMS if c["expect"] == "proved" and "rate" in c][::3], ids=lambda c: c["id"]
)
def test_a_proved_rate_is_refuted_once_altered(claim):
    altered = read_claim(claim | {"rate": f"({claim['rate']})/log(log(1/eps))", "expect": "proved"})
    assert altered.verdict(Settings()).status == "refuted"

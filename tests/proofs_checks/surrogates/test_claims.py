import pickle
from pathlib import Path

import pytest
import sympy as sp

from rateaudit import InputError
from rateaudit.core.display import Plot, Table
from rateaudit.core.symbols import parameter
from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.claims_file import BUNDLED, load_claims
from rateaudit.proofs_checks.kinds import entry_class

CHAPTER = load_claims(BUNDLED / "valencia-3.toml")
EXAMPLE = load_claims(Path(__file__).parents[3] / "examples" / "surrogates.claims.toml")


def check(kind="surrogate", **fields):
    return entry_class("claim", kind)(id="test", **fields).check(Settings())


def bundled(name):
    return next(claim for claim in CHAPTER.claims if claim.id == f"valencia.{name}").check(Settings())


@pytest.mark.parametrize("claim", [*CHAPTER.claims, *EXAMPLE.claims], ids=lambda claim: claim.id)
def test_claims_get_their_expected_verdicts(claim):
    verdict = claim.check(Settings())
    assert verdict.status == (claim.expect or "proved")
    assert pickle.loads(pickle.dumps(verdict)).to_json() == verdict.to_json()
    if verdict.status == "refuted":
        assert verdict.counterexample and verdict.correction.verified and verdict.holds_when is not None


def test_the_withholding_reward_is_corrected():
    assert bundled("sec3.3.1.reward").correction.formulas == {"reward": 1 - parameter("c")}


def test_the_counterexample_to_only_if_has_kinks_at_the_threshold():
    values = bundled("thm13.only-if").counterexample.parameters
    (x,), h = values["phi"].free_symbols, sp.Rational(1, 10**9)
    bend = sum(w * values["phi"].subs(x, values["delta"] + step) for w, step in ((1, -h), (-2, 0), (1, h)))
    assert bend / h < -0.1


def test_the_unscaled_bound_fails_by_the_scale():
    counterexample = bundled("eq67").counterexample
    lost, scale = counterexample.values["value_deficit"], counterexample.parameters["M"]
    assert counterexample.values["surrogate_deficit"] == pytest.approx(float(lost**2 / scale))


@pytest.mark.parametrize("name", ["thm12", "thm14.stronger", "thm15"])
def test_every_hypothesis_is_shown_to_be_needed(name):
    tables = [evidence.details[-1] for evidence in bundled(name).evidence]
    assert tables and all(str(outcome).startswith("It fails for") for table in tables for _, outcome in table.rows)


def test_the_table_and_its_plots():
    blocks = CHAPTER.exhibits[0].show(Settings())
    verdicts = next(block for block in blocks if isinstance(block, Table))
    failing = [(row[0], n) for row in verdicts.rows for n, cell in enumerate(row) if str(cell).startswith("not")]
    assert failing == [("hinge", 2), ("hinge", 3)]
    assert [len(block.curves) for block in blocks if isinstance(block, Plot)] == [5, 5, 5]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"phi": "min(x, 0)"}, "refuted"),
        ({"phi": "min(x, 0)", "consistent": False}, "proved"),
        ({"phi": "hinge", "consistent": False}, "refuted"),
        ({"phi": "hinge", "maximiser": "1", "psi": "theta"}, "proved"),
        ({"phi": "hinge", "maximiser": "2 eta - 1"}, "refuted"),
        ({"phi": "hinge", "psi": "theta + max(0, 10^-9 - abs(theta - 1/3))"}, "refuted"),
        ({"phi": "exponential", "maximiser": "(log(eta) - log(1 - eta))/2"}, "proved"),
        ({"phi": "exponential", "psi": "1 - sqrt(1 - theta^2) + 10^-60"}, "refuted"),
        ({"phi": "min(2x + 1/4, x, 1)", "psi": "max(theta/4, (11 theta - 3)/8)"}, "proved"),
        ({"phi": "-(a - x)^2", "psi": "a theta^2"}, "refuted"),
        ({"phi": "min(0, 1 - abs(x))", "maximiser": "1/2"}, "undecided"),
        ({"phi": "logistic", "setting": "withholding", "cost": "1/5", "delta": "2 log(2)"}, "proved"),
        ({"phi": "logistic", "setting": "withholding", "cost": "c", "delta": "log(1/c - 1)"}, "proved"),
        ({"phi": "logistic", "setting": "withholding", "delta": "1.0986"}, "refuted"),
        ({"phi": "min(3x, x, 1)", "setting": "withholding", "delta": "0.9"}, "proved"),
        ({"phi": "min(3x, x, 1)", "setting": "withholding", "delta": "1"}, "refuted"),
        ({"phi": "min(a x, x, 1)"}, "refuted"),
        ({"phi": "min(a x, x, 1)", "assume": "a = 1"}, "proved"),
        ({"phi": "tanh(x)", "concave": True}, "refuted"),
        ({"phi": "tanh(x)", "setting": "constrained"}, "proved"),
        ({"phi": "-log(1 + (1 - x)^2)", "setting": "constrained"}, "undecided"),
        ({"phi": "x", "bounded_above": True}, "refuted"),
        ({"phi": "squared-hinge", "differs_from": "least-squares"}, "proved"),
        ({"phi": "x - log(1 + exp(x))", "differs_from": "-log(1 + exp(-x))"}, "refuted"),
    ],
)
def test_claims_about_one_surrogate(fields, status):
    assert check(**fields).status == status


@pytest.mark.parametrize(
    ("kind", "fields", "status"),
    [
        ("surrogate-theorem", {"given": ["concave", "positive-slope-at-0"], "then": ["consistent"]}, "refuted"),
        ("surrogate-theorem", {"given": ["strictly-concave"], "then": ["differentiable"]}, "undecided"),
        ("surrogate-theorem", {"given": ["consistent"], "then": ["concave"]}, "refuted"),
        ("surrogate-step", {"where": ["u < v"], "then": "right(u) >= left(v)"}, "proved"),
        ("surrogate-step", {"where": ["u <= v"], "then": "right(u) >= left(v)"}, "refuted"),
        ("surrogate-step", {"where": ["u < 0", "u > 1"], "then": "phi(u) > 0"}, "undecided"),
        ("surrogate-bound", {"phi": "exponential", "scale": "M + 1"}, "proved"),
        ("surrogate-bound", {"phi": "exponential", "scale": "M/2"}, "refuted"),
        ("withholding-reward", {"reward": "1 - c/2"}, "refuted"),
        ("withholding-reward", {"reward": "1 - c/2", "low": "c/2", "high": "1 - c/2"}, "proved"),
    ],
)
def test_general_claims(kind, fields, status):
    assert check(kind, **fields).status == status


def test_a_file_reports_every_fault(tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text(
        'version = 1\n[[claim]]\nid = "a"\nkind = "surrogate"\nphi = "hinge"\ndelta = "1/2"\n'
        '[[claim]]\nid = "b"\nkind = "surrogate-theorem"\nthen = ["smooth"]\n'
        '[[claim]]\nid = "c"\nkind = "surrogate-step"\nthen = "phi(1/h) > 0"\n'
    )
    with pytest.raises(InputError, match=r'(?s)setting = "withholding".*"smooth" is no property.*Multiply out'):
        load_claims(path)

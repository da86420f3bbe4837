import json
import pickle

import pytest
import sympy as sp

from rateaudit import InputError
from rateaudit.core.symbols import parameter
from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.claims_file import BUNDLED, load_claims

THESIS = {claim.id: claim for claim in load_claims(BUNDLED / "valencia-2-kernels.toml").claims}


@pytest.fixture
def judge(tmp_path):
    def run(**fields):
        lines = [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
        (path := tmp_path / "mine.toml").write_text("\n".join(["version = 1", "[[claim]]", 'id = "mine"', *lines]))
        return load_claims(path).claims[0].check(Settings())

    return run


@pytest.mark.parametrize("name", THESIS)
def test_section_2_2_3(name):
    verdict = THESIS[name].check(Settings())
    assert verdict.status == ("refuted" if "multiquadric" in name else "proved") == THESIS[name].expect
    assert verdict.status == "proved" or (verdict.counterexample and verdict.correction.verified)
    assert pickle.loads(pickle.dumps(verdict)).to_json() == verdict.to_json()


def test_the_multiquadric_is_corrected_and_cauchy_is_found():
    correction = THESIS["valencia.sec2.2.3.multiquadric.weights"].check(Settings()).correction.to_json()
    assert correction["decay"] == "exp(-k*rho)/k**(3/2)"
    assert "rho/(pi*(r**2 + rho**2))" in correction["summary"]


@pytest.mark.parametrize(
    ("kind", "kernel", "fields", "status"),
    [
        ("definite", "triangle(pi)", {}, "refuted"),
        ("definite", "triangle(pi)", {"definite": "semidefinite"}, "proved"),
        ("definite", "triangle(c)", {"definite": "semidefinite"}, "proved"),
        ("definite", "triangle(c)", {}, "undecided"),
        ("definite", "thin_plate", {}, "refuted"),
        ("definite", "exp(-r) - 1", {"definite": "conditional"}, "proved"),
        ("definite", "exp(-r^a)", {}, "refuted"),
        ("definite", "exp(-r^a)", {"assume": "a < 2"}, "undecided"),
        ("definite", "rational_quadratic(a)", {"assume": "a > 1/2"}, "proved"),
        ("definite", "(r - 1 + exp(-r))/r^2", {"definite": "conditional"}, "supported"),
        ("definite", "(r - 1 + exp(-r))/r^2", {}, "refuted"),  # F(0) is infinite
        ("definite", "gaussian", {"definite": "indefinite"}, "refuted"),
        ("decay", "matern(nu)", {"decay": "(1 + k^2)^(-nu - 1/2)"}, "proved"),
        ("decay", "matern(nu)", {"decay": "k^(-2 nu)"}, "refuted"),
        ("decay", "matern", {"decay": "log(k + 1)/k^4"}, "refuted"),
        ("decay", "gaussian(l)", {"decay": "exp(-k^2 l^2)"}, "refuted"),
        ("decay", "exp_sine_squared", {"decay": "(e/(2k))^k/sqrt(k)"}, "proved"),
        ("decay", "triangle", {"decay": "k^-2"}, "refuted"),
        ("decay", "triangle", {"decay": "k^-2", "upper_bound": True}, "proved"),
        ("decay", "triangle", {"decay": "k^-3", "upper_bound": True}, "refuted"),
        ("decay", "exp(-r^4)", {"decay": "exp(-k^(4/3))"}, "undecided"),
        ("spectrum", "cauchy(c)", {"spectrum": "pi c exp(-c k)"}, "proved"),
        ("spectrum", "matern(3/2, l)", {"spectrum": "12 sqrt(3) l/(3 + l^2 k^2)^2"}, "proved"),
        ("spectrum", "matern(3/2, l)", {"spectrum": "12 sqrt(3)/(3 + k^2)^2"}, "refuted"),
        ("spectrum", "triangle", {"spectrum": "(2 sin(k/2)/k)^2"}, "proved"),
        ("spectrum", "exp(-r)", {"spectrum": "2/(1 + k^2) + 1e-30"}, "refuted"),
        ("spectrum", "sech(r)^3", {"spectrum": "pi (1 + k^2)/(2 cosh(pi k/2))"}, "supported"),
    ],
    ids=str,
)
def test_true_and_altered_claims(judge, kind, kernel, fields, status):
    verdict = judge(kind=kind, kernel=kernel, **fields)
    assert verdict.status == status
    assert (verdict.counterexample is not None) == (status == "refuted")


def test_a_refutation_says_where_the_claim_holds(judge):
    nu, a = parameter("nu"), parameter("a")
    assert judge(kind="decay", kernel="matern(nu)", decay="k^-4").holds_when.subs(nu, sp.Rational(3, 2)) == sp.true
    region = judge(kind="definite", kernel="rational_quadratic(a)").holds_when
    assert [region.subs(a, sp.Rational(n, 4)) for n in (1, 2, 3)] == [False, False, True]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "decay", "kernel": "mattern", "decay": "k^^2"}, r"(?s)kernel: .*Did you mean.*decay: "),
        ({"kind": "decay", "kernel": "matern"}, "either decay"),
        ({"kind": "spectrum", "kernel": "matern", "weights": "0"}, "positive"),
    ],
)
def test_faults_in_a_file(judge, fields, message):
    with pytest.raises(InputError, match=message):
        judge(**fields)

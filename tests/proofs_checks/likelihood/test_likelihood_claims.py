import pickle

import numpy as np
import pytest
import sympy as sp
from pydantic import ValidationError

from rateaudit.core.display import Plot, Table
from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import EPS, LAM, parameter
from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.claims_file import BUNDLED, load_claims
from rateaudit.proofs_checks.kinds import entry_class

FILES = [load_claims(BUNDLED / name) for name in ("cox.toml", "valencia-1.toml")]
CLAIMS = {claim.id: claim for file in FILES for claim in file.claims}
m, p, b, r, nu, t, alpha, n = map(parameter, ("m", "p", "b", "r", "nu", "t", "alpha", "n"))
CORRECTIONS = {
    "cox.eq4.36": ("rate", EPS ** (4 * m * (p - b) / (2 * m * p + 1))),
    "valencia.sec1.4.rates": ("rate", EPS ** (2 * (2 * r + nu) / (2 * r + nu + 1))),
    "valencia.sec1.4.rates.estimation": ("rate", EPS ** (4 * r / (2 * r + nu + 1))),
    "valencia.eq102.supremum": ("value", 1 / (4 * LAM)),
    "valencia.lemma17": ("given", LAM ** (-2 * (alpha + 1 / (2 * t))) / n),
}


def check(kind, **fields):
    return entry_class("claim", kind)(id="mine", **fields).check(Settings())


@pytest.mark.parametrize("name", [name for name in CLAIMS if not name.endswith(("design1", "design3", "design4"))])
def test_bundled_claims(name):
    verdict = pickle.loads(pickle.dumps(CLAIMS[name].check(Settings())))
    assert verdict.status == CLAIMS[name].expect, verdict
    if verdict.status == "refuted":
        assert verdict.counterexample and verdict.correction.verified and verdict.holds_when is not None
    if name in CORRECTIONS:
        key, expected = CORRECTIONS[name]
        assert sp.simplify(sp.expand_log(sp.log(verdict.correction.formulas[key] / expected))) == 0


SUM = {"growth": "r", "norms": ["b", "0"], "order": "lam^(-b - 1/r)", "assume": "b < 2 - 1/r"}
SIDE = {"quantity": "K3 dn", "growth": "4", "alpha": "3/8", "supremum": "whole-space"}
PROBLEM = {"space": "k^a", "penalty": "k^(2a)", "assume": "a > 1/2"}
CURVE = {"model": "density", "truth": "0", "lam": "0.0001 n^(-4/5)", "sizes": [500, 20000], "replications": 20}


@pytest.mark.parametrize(
    ("kind", "fields", "status"),
    [
        ("frechet", {"model": "logistic", "third": "mean*(1 - mean)(2 mean - 1)"}, "refuted"),
        ("frechet", {"model": "density", "first": "exp(abs(theta)) - y"}, "refuted"),
        ("frechet", {"omega": "-log(-theta)", "second": "mean^2", "third": "2 mean^3"}, "proved"),
        ("frechet", {"omega": "-a log(1 - exp(theta))", "second": "mean + mean^2/a"}, "proved"),
        ("frechet", {"omega": "log(cosh(theta))", "second": "1 - mean^2"}, "proved"),
        ("frechet", {"omega": "-sqrt(-2 theta)", "second": "mean^2"}, "refuted"),
        ("frechet", {"second": "omega1"}, "refuted"),
        ("frechet", {"limit": True, "first": "omega1 - y"}, "refuted"),
        ("taylor", {"weight": "t"}, "proved"),
        ("taylor", {"weight": "1/2"}, "refuted"),
        ("linearisation-identity", {"left": "linear - root", "right": "R", "sample": True}, "refuted"),
        ("linearisation", {"models": ["logistic"], "part": "bias", "radius": 2, "constant": 0.1}, "undecided"),
        ("linearisation", {"models": ["density"], "part": "noise", "radius": 0.5}, "undecided"),
        ("spectral-sum", SUM | {"constant": "2 gamma(b + 1/r) gamma(2 - b - 1/r)/r"}, "proved"),
        ("spectral-sum", SUM | {"constant": "gamma(b + 1/r) gamma(2 - b - 1/r)/r"}, "refuted"),
        ("spectral-sum", SUM | {"order": "lam^(-b)"}, "refuted"),
        ("spectral-sum", SUM | {"assume": "b < 2"}, "refuted"),
        ("spectral-sum", {"growth": "2", "norms": [], "order": "lam^(-1/2)", "constant": "pi/4"}, "proved"),
        ("supremum", {"function": "y/(a + y^2)", "value": "1/(2 sqrt(a))"}, "proved"),
        ("supremum", {"function": "y/(a + y)^2", "value": "1/4"}, "refuted"),
        ("penalty-eigenvalues", {"growth": "k^(m + 1)"}, "refuted"),
        ("penalty-eigenvalues", {"zeros": "m", "orders": [1, 2, 3, 4, 5, 6]}, "proved"),
        ("diagonalisation", {"eigenvalues": "decay", "shrinkage": "1/(1 + lam gamma)"}, "refuted"),
        ("side-condition", SIDE | {"lam": "n^(-6/5)"}, "refuted"),
        ("side-condition", SIDE | {"lam": "n^(-9/10)"}, "undecided"),
        ("side-condition", SIDE | {"lam": "n^(-9/10)", "bound": "bessel"}, "proved"),
        ("side-condition", SIDE | {"lam": "n^(-6/5)", "supremum": "bounded"}, "undecided"),
        ("side-condition", SIDE, "refuted"),
        ("parameter-range", {"condition": "2m > 3", "exactly_when": "m >= 3/2"}, "refuted"),
        ("rate-trend", PROBLEM | {"parameter": "a"}, "refuted"),
        ("rate-trend", PROBLEM | {"parameter": "a", "rises": False}, "proved"),
        ("simulated-rate", CURVE | {"rate": "n^(-4/5)"}, "supported"),
        ("simulated-rate", CURVE | {"rate": "n^(-1/2)"}, "undecided"),
    ],
)
def test_users_claims(kind, fields, status):
    verdict = check(kind, **fields)
    assert verdict.status == status, verdict
    assert status != "refuted" or verdict.counterexample


def test_a_free_first_coefficient_is_not_called_biased():
    with pytest.raises(Undecided):
        check("uniform-rate", space="k^2", penalty="(k - 1)^4", lam="n^(-4/5)", rate="n^(-4/5)")


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("frechet", {}, "nothing is claimed"),
        ("frechet", {"model": "density", "omega": "theta^2", "first": "0"}, "its own omega"),
        ("side-condition", SIDE | {"quantity": "(d + dn)^900"}, "degree"),
        ("side-condition", SIDE | {"quantity": "d - dn"}, "positive"),
        ("simulated-rate", CURVE | {"rate": "1/n", "sizes": [100, 10**9]}, "rising sample sizes"),
    ],
)
def test_bad_claims_are_refused(kind, fields, message):
    with pytest.raises(ValidationError, match=message):
        check(kind, **fields)


def test_section_1_4_has_its_figures_and_the_reference_errors():
    exhibit, messages = FILES[1].exhibits[0].model_copy(update={"replications": 25}), []
    blocks = exhibit.show(Settings(progress=messages.append))
    assert [block.caption[:8] for block in blocks if isinstance(block, Plot)] == [f"Figure {i}" for i in "112233"]
    assert "25 of 25" in messages[-1]
    rows = next(block for block in blocks if isinstance(block, Table)).rows
    means, spreads = np.array([row[6].replace("(", "").split(")")[0].split() for row in rows], float).T
    independent = [0.582, 0.639, 0.459, 0.664, 0.877, 0.861, 0.887, 0.856]  # at n = 500, from other code
    assert np.all(np.abs(means - independent) < 3.5 * spreads)


def test_jobs_do_not_change_a_simulation():
    claim = entry_class("claim", "simulated-rate")(id="mine", **CURVE, rate="1/n")
    assert claim.check(Settings(jobs=2)) == claim.check(Settings())

"""Each kind of claim on the sequence model accepts a true statement and rejects a false one."""

import pytest

from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.claims_file import read_claim

SPLINE = {"operator": "1/k", "space": "k^2", "penalty": "k^4"}
PAIRS = [
    ({"kind": "best-rate", **SPLINE, "rate": "n^(-4/7)"}, {"space": "k^7"}),
    ({"kind": "minimax-rate", **SPLINE, "rate": "n^(-4/7)"}, {"multiplicity": "k"}),
    ({"kind": "optimal", **SPLINE, "space": "k^6"}, {"space": "k^6 log(k + 1)"}),
    ({"kind": "optimal", **SPLINE, "space": "exp(k)", "optimal": False}, {"penalty": "exp(k)"}),
    ({"kind": "bias-variance", **SPLINE, "bias": "lam^(2/3)", "variance": "lam^(-1/2)"}, {"cutoff": "lam^(-1/4)"}),
    ({"kind": "order", "formula": "gamma(k + 1/2)/gamma(k)", "order": "sqrt(k)"}, {"order": "k"}),
    ({"kind": "order", "formula": "besseli(k, 2)", "order": "1/k!"}, {"formula": "besseli(k, 1)"}),
    ({"kind": "coefficient", "quantity": "variance", "formula": "eps^2/b^2", "relation": "<="}, {"relation": "="}),
    ({"kind": "derivative", "function": "k exp(-a k)", "derivative": "(1 - a k) exp(-a k)"}, {"function": "k"}),
]


@pytest.mark.parametrize(("true", "change"), PAIRS, ids=[true["kind"] for true, _ in PAIRS])
def test_true_and_false(true, change):
    holds, fails = (read_claim({"id": "c", **fields}).verdict(Settings()) for fields in (true, true | change))
    assert (holds.status, fails.status) == ("proved", "refuted")
    assert fails.counterexample.values

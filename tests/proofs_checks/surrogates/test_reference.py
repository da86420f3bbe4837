"""The product against values worked out apart from it."""

import json
from pathlib import Path

import pytest
import sympy as sp

from rateaudit import analyze_surrogate
from rateaudit.core.surrogates import ETA, THETA
from rateaudit.core.symbols import X
from rateaudit.proofs_checks.surrogates.analysis import Question

ENTRIES = json.loads(Path(__file__).with_name("reference.json").read_text())["surrogates"]
each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=[entry["name"] for entry in ENTRIES])


def read(text):
    return sp.sympify(text, {"x": X, "eta": ETA, "theta": THETA})


def close(left, right):
    return abs(sp.N(left - right, 40, maxn=200)) < 1e-25


@each_entry
def test_shape_and_verdicts(entry):
    analysis = analyze_surrogate(entry["phi"])
    assert analysis.conflict is None
    assert (analysis.concave, analysis.bounded_above) == (entry["concave"], entry["bounded_above"])
    assert all(
        map(close, analysis.slopes_at_zero, (read(entry[f"{side}_derivative_at_0"]) for side in ("left", "right")))
    )
    assert analysis.binary.consistent == entry["binary_consistent"]
    for method in ("pairwise", "constrained"):
        finding = getattr(analysis, method)
        assert finding.consistent == entry[method] or (finding.consistent is None and not entry["concave"])
    for finding in (analysis.binary, analysis.withholding, analysis.pairwise, analysis.constrained):
        assert (finding.witness is not None) == (finding.consistent is False)


@each_entry
def test_maximiser_and_psi(entry):
    binary = analyze_surrogate(entry["phi"]).binary
    for key, found in (("f_star", binary.maximiser), ("psi", binary.psi)):
        if entry[key] is not None and (entry["concave"] or found is not None):
            for eta in (sp.Rational(n, 103) for n in (53, 70, 80, 102)):
                point = {ETA: eta, THETA: 2 * eta - 1}
                assert close(found.subs(point), read(entry[key]).subs(point))
    if binary.maximiser is not None:
        assert close(binary.maximiser.subs(ETA, sp.Rational(9, 103)), -binary.maximiser.subs(ETA, sp.Rational(94, 103)))


@each_entry
@pytest.mark.parametrize("cost", ["1/4", "1/5"])
def test_threshold(entry, cost):
    expected, found = entry["withholding"][cost], Question.read(entry["phi"], cost).finding("withholding")
    assert found.consistent == (expected["kind"] in ("point", "interval"))
    if expected["kind"] == "point":
        assert close(found.delta, sp.Float(expected["value"], 40))
        assert not found.delta.has(sp.Float)
    elif expected["kind"] == "interval":
        assert found.delta_range == (read(expected["lower"]), read(expected["upper"]))
    else:
        assert found.delta is None
        assert found.delta_for_exact_maximisers == (read(expected["delta"]) if "delta" in expected else None)

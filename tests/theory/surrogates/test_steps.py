import operator

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from rateaudit.theory.surrogates.lemmas import lemmas
from rateaudit.theory.surrogates.slacks import Fact, Implication
from rateaudit.theory.surrogates.steps import Step

STEPS = [(title, step) for lemma in lemmas() for title, step in lemma.steps]


@pytest.mark.parametrize("step", [step for _, step in STEPS], ids=[title for title, _ in STEPS])
def test_each_lemma_is_certified_can_be_met_and_needs_its_hypotheses(step):
    assert step.certificates
    if not step.is_identity:
        assert step.model(conclusion_holds=True) and not step.model(conclusion_holds=False)
        assert all(weaker.model(conclusion_holds=False) for name, weaker in step.weakenings() if name != "concavity")


@pytest.mark.parametrize(
    ("where", "then"),
    [
        (["h > 0"], "phi(h) < phi(0) + h*right(0)"),
        (["h > 0"], "phi(h) >= phi(0) + h*right(0)"),
        ([], "left(u) = right(u)"),
        ([], "right(u) >= right(v)"),
        (["u >= 0"], "u^2 > 0"),
    ],
)
def test_a_false_step_has_a_counterexample_and_no_certificate(where, then):
    step = Step.read(where, [], then)
    assert step.certificates is None and step.model(conclusion_holds=False)


def test_jensen_needs_no_stated_order():
    assert Step.read([], [], "phi(u) + phi(v) <= 2*phi((u + v)/2)").certificates


u, v = sp.symbols("u v")
TESTS = {">": operator.gt, ">=": operator.ge, "==": operator.eq}
small = st.sampled_from([0, 0, 1, -1, 2])
facts = st.tuples(st.tuples(small, small, small, small), st.sampled_from([">", ">", ">=", ">=", "=="]))


@settings(max_examples=300)
@given(st.lists(facts, min_size=2, max_size=5))
def test_no_grid_point_breaks_a_certified_implication(drawn):
    *hypotheses, conclusion = (Fact(a + b * u + c * v + d * u * v, relation) for (a, b, c, d), relation in drawn)
    if Implication(hypotheses, conclusion, [u, v]).certificate() is not None:
        grid = [n / 4 for n in range(-12, 13)]
        for x, y in ((x, y) for x in grid for y in grid):
            *held, follows = (TESTS[relation](a + b * x + c * y + d * x * y, 0) for (a, b, c, d), relation in drawn)
            assert follows or not all(held)

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy as sp

from rateaudit import InputError, analyze_surrogate
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.surrogates import ETA, THETA, parse_surrogate
from rateaudit.core.symbols import X, parameter
from rateaudit.proofs_checks.surrogates.analysis import Question
from rateaudit.proofs_checks.surrogates.results import Binary, SeveralArms, Withholding
from rateaudit.proofs_checks.surrogates.second_route import contradiction
from rateaudit.theory.surrogates.decision import Witness

a, c, p = map(parameter, "acp")
Q = sp.Rational


@pytest.mark.parametrize(
    ("name", "delta"),
    [
        ("least-squares", 1 - 2 * c),
        ("Squared hinge", 1 - 2 * c),
        ("exponential", sp.log((1 - c) / c) / 2),
        ("logistic", sp.log((1 - c) / c)),
        ("hinge", None),
    ],
)
def test_threshold_for_a_symbolic_cost(name, delta):
    withholding = Question.read(name, "c").finding("withholding")
    assert (withholding.consistent, withholding.delta) == (delta is not None, delta)


def test_a_kink_rules_out_some_costs_only():
    withholding = Question.read("min(1 - (1-x)^2, 2x - 1/4)", "c").finding("withholding")
    assert withholding.consistent is None
    assert [bool(withholding.holds_when.subs(c, Q(1, n))) for n in (3, 4, 5)] == [False, False, True]
    assert withholding.delta.subs(c, Q(1, 5)) == Q(3, 5)
    assert withholding.witness.parameters[c] >= Q(1, 4)


def test_the_generalised_hinge_serves_its_own_cost():
    analysis = analyze_surrogate("min(x (1-c)/c, x, 1)", cost="c")
    assert (analysis.binary.consistent, analysis.withholding.delta_range) == (False, (0, 1))


def test_parameters_split_the_answer():
    binary = Question.read("min(a x, x, 1)").finding("binary")
    assert (binary.consistent, binary.holds_when) == (None, sp.Eq(a, 1))
    assert binary.witness.parameters[a] != 1
    assert Question.read("min(a x, x, 1)", assume="a > 1").finding("binary").consistent is False


def test_a_power_of_the_hinge():
    analysis = analyze_surrogate("-max(1-x, 0)^p", assume="p > 1")
    assert analysis.concave and analysis.pairwise.consistent
    assert analysis.withholding.delta.subs(p, 2) == Q(1, 2)


def test_a_hard_regime_leaves_the_others_answered():
    analysis = analyze_surrogate("-abs(1-x)^p")
    assert analysis.binary.consistent and analysis.withholding.delta.subs(p, 2) == Q(1, 2)
    assert "When p < 1" in str(analysis.withholding.reason)


@pytest.mark.parametrize(
    "phi",
    [
        "log(erfc((1 - x)/sqrt(2))) - 2^(3 - 2x)",
        "log(erfc(m - x/s))",
        "-a sqrt(1 + (2x + 1)^2) - log(cosh(3x - 6))",
        "x/2 - sqrt((x/2 - 1)^2 + 4) - log(exp(2 - 2x) + 1)/2",
    ],
)
def test_sums_of_shifted_concave_terms(phi):
    cases = Question.read(phi).survey.ask(lambda two: two.shape.concave and two.shape.bounded_above)
    assert [case.result for case in cases] == [True]


def test_a_failure_with_two_arms_carries_over_to_pairs():
    pairwise = Question.read("min(max(0, x + 1), 1) + min(max(0, x - 5), 1/2)").finding("pairwise")
    assert pairwise.consistent is False and pairwise.witness.eta[2] == 0


@pytest.mark.parametrize("phi", ["tanh(x)", "-min(1, max(0, 1 - x))", "1/(1 + exp(2 - x))"])
def test_a_sigmoid_serves_the_constrained_method(phi):
    question, eta = Question.read(phi), np.array([0.4, 0.35, 0.25])
    first, second = np.meshgrid(*[np.linspace(-40, 40, 321)] * 2)
    scores = np.stack([first, second, -first - second], axis=-1)
    values = to_numpy(question.phi, [X])(-scores) @ (1 - eta)
    assert values.max() > values[scores[..., 1:].max(axis=-1) >= first].max() + 1e-3
    assert question.finding("constrained").consistent


def test_a_sigmoid_that_rises_early_is_not_passed():
    assert not Question.read("tanh(x + 2)").finding("constrained").consistent


def test_the_limit_of_a_sum_is_taken_term_by_term():
    withholding = Question.read("2x - 2 sqrt((x + 1/2)^2 + 4) + log(erfc(-sqrt(2) x))/2").finding("withholding")
    assert withholding.consistent and withholding.delta > 0


def test_cases_may_stand_inside_a_condition():
    analysis = analyze_surrogate("Piecewise((x, Piecewise((x, x^2 > 4), (2x, True)) < 2), (1, True))")  # min(x, 1)
    assert (analysis.kinks, analysis.binary.psi, analysis.conflict) == ((1,), THETA, None)


def test_growing_waves_are_no_crash():
    assert analyze_surrogate("x sin(x)").binary.consistent is False  # it is even


@pytest.mark.parametrize("phi", ["-(2 atan(x) - 1)^2", "-(1 - tanh(x))^2"])
def test_least_squares_keeps_its_psi_under_a_link(phi):
    assert Question.read(phi).finding("binary").psi == THETA**2


def test_k_is_an_ordinary_parameter():
    assert str(analyze_surrogate("-exp(-k x)").withholding.delta) == "log(3)/(2*k)"


def test_a_threshold_with_no_closed_form_has_thirty_digits():
    withholding = Question.read("-exp(-x) - x^2").finding("withholding")
    with mpmath.workdps(40):
        root = mpmath.findroot(lambda d: 3 * (mpmath.exp(-d) - 2 * d) - (mpmath.exp(d) + 2 * d), 0.2)
        assert abs(mpmath.mpf(str(withholding.delta)) - root) < 1e-28
    assert withholding.equation is not None


def test_huge_powers_are_never_written_out():
    assert analyze_surrogate("-exp(-x/10^50)").withholding.delta == 10**50 * sp.log(3) / 2
    assert "budget" in str(analyze_surrogate("min(-2^(-x), 10^12 - x)").binary.reason)
    (case,) = Question.read("max(x - 10^9, 0)/10^40 - exp(-x)").survey.ask(lambda two: two.path)
    assert case.result is None


def test_savage_is_consistent_without_being_concave():
    analysis = analyze_surrogate("-1/(1 + exp(2x))^2")
    assert (analysis.concave, analysis.binary.psi, analysis.withholding.delta) == (False, THETA**2 / 4, sp.log(3) / 2)
    assert analysis.pairwise.consistent is None and not analysis.decided


@pytest.mark.parametrize(("condition", "consistent"), [("x > 0", True), ("x >= 0", False)])
def test_the_value_at_a_jump_matters(condition, consistent):
    assert Question.read(f"Piecewise((1, {condition}), (0, True))").finding("binary").consistent is consistent


@pytest.mark.parametrize(("arms", "consistent"), [(2, True), (3, True), (4, True), (5, False), (1000, False)])
def test_more_arms_reach_further_kinks(arms, consistent):
    question = Question.read("-max(1-x, 0)^2 + min(x + 2, 0)", arms=arms)
    assert question.finding("pairwise").consistent is consistent
    assert question.conflict("pairwise") is None


def test_a_failed_hypothesis_is_no_refutation():
    analysis = analyze_surrogate("x - exp(-x)")
    assert (analysis.pairwise.consistent, analysis.constrained.consistent) == (None, None)
    assert "bounded above" in str(analysis.pairwise.reason)


@pytest.mark.parametrize("loss", ["max(1 - x, 0)", "exp(-x)", "log(1 + exp(-x))", "(1 - x)^2"])
def test_a_loss_gets_a_hint(loss):
    analysis = analyze_surrogate(loss)
    assert analysis.binary.consistent is False
    assert "negate" in str(analysis.hint) and "is consistent" in str(analysis.hint)


def test_a_value_gets_no_hint():
    assert analyze_surrogate("min(x, 0)").hint is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"phi": "log(x)"}, "not real and finite at x = 0"),
        ({"phi": "1/(x^2 - 2)"}, "not real and finite at x = -sqrt"),
        ({"phi": "sqrt(5 - x)"}, "not real and finite"),
        ({"phi": "sqrt(cos(x))"}, "not real and finite"),
        ({"phi": "tan(x)"}, "not real and finite at x = pi/2"),
        ({"phi": "Piecewise((x, x < 1))"}, "not real and finite"),
        ({"phi": "log(a - 1 + x^2)"}, "for a = "),
        ({"phi": "hing"}, "squared-hinge"),
        ({"phi": "1 - exp(-t)"}, "has no x"),
        ({"phi": "eta * x"}, "another letter"),
        ({"phi": "x", "cost": 0.5}, "between 0 and 1/2"),
        ({"phi": "x", "cost": 0}, "between 0 and 1/2"),
        ({"phi": "x", "cost": "-1/4"}, "between 0 and 1/2"),
        ({"phi": "x", "arms": 1}, "from 2 to"),
        ({"phi": "x", "arms": 2.5}, "whole number"),
        ({"phi": "x", "assume": "b > 1"}, "no parameter"),
        ({"phi": "a x", "assume": ["a > 2", "a < 1"]}, "cannot all hold"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        analyze_surrogate(**arguments)


def test_results_travel():
    analysis = analyze_surrogate("min(x, 2 - exp(-x))")  # its kinks have no closed form
    assert pickle.loads(pickle.dumps(analysis)) == analysis
    data = json.loads(json.dumps(analysis.to_json()))
    assert [round(float(sp.sympify(kink)), 6) for kink in data["kinks"]] == [-1.146193, 1.841406]
    assert sp.sympify(data["binary"]["maximiser"]).free_symbols == {sp.Symbol("eta")}


def test_threads_and_the_callers_state_do_not_matter():
    tracer = sys.gettrace()
    with mpmath.workdps(3), ThreadPoolExecutor(4) as pool:
        deltas = list(pool.map(lambda n: analyze_surrogate(f"-exp(-{n}x)").withholding.delta, range(2, 6)))
    assert deltas == [sp.log(3) / (2 * n) for n in range(2, 6)]
    analyze_surrogate("-exp(-7x)")
    assert sys.gettrace() is tracer


@pytest.mark.parametrize(
    ("setting", "finding"),
    [
        ("binary", Binary(True, None, "", sp.true, maximiser=ETA)),
        ("binary", Binary(True, None, "", sp.true, maximiser=2 * ETA - 1, psi=THETA)),
        ("binary", Binary(False, Witness(Q(2, 3), Q(0)), "", sp.false)),
        ("withholding", Withholding(True, None, "", sp.true, cost=Q(1, 4), delta=Q(500001, 10**6))),
        ("pairwise", SeveralArms(False, Witness((Q(1, 2), Q(1, 3), Q(1, 6)), (Q(1), Q(1), Q(0))), "", sp.false)),
        ("constrained", SeveralArms(False, Witness((Q(1, 2), Q(1, 3), Q(1, 6)), (Q(0),) * 3), "", sp.false)),
    ],
)
def test_direct_maximisation_rejects_a_wrong_finding(setting, finding):
    assert contradiction(parse_surrogate("least-squares"), setting, finding, {}) is not None


def test_regimes_merge_where_one_formula_has_a_pole():
    phi = "Piecewise((4(x - a) + 1, x - a < -1/2), (-4 min(x - a, 0)^2, True)) + min(3(x - 1/2), x - 1/2, 1)"
    assert Question.read(phi).finding("binary").holds_when == sp.true  # concave, and smooth and rising at 0

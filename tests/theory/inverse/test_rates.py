"""Derived rates against references that were worked out apart from the product."""

import pytest
import sympy as sp

from rateaudit import Problem, check, derive
from rateaudit.core.formula import CONSTANT, RATE, parse
from rateaudit.core.symbols import EPS, parameter
from rateaudit.proofs_checks.inverse.statements import judge_least_risk
from rateaudit.theory.orders.exact import number_sign

ALPHA, BETA, GAMMA = map(parameter, ("alpha", "beta", "gamma"))


def same_order(found, text):
    """Compare by evaluating the ratio at two far noise levels, without the product's algebra."""
    if text in (None, "oo"):
        return found == (text and sp.oo)
    ratio = sp.expand_log(sp.log(found / parse(text, RATE)), force=True)
    near, far = (ratio.subs(EPS, sp.exp(-(sp.Integer(10) ** power))).evalf(50) for power in (20, 40))
    return abs(near - far) < 0.05


def only_regime(**fields):
    (regime,) = derive(Problem(**fields)).regimes
    return regime


def test_the_comparison_sees_a_double_log():
    assert not same_order(EPS * sp.log(sp.log(1 / EPS)), "eps")


@pytest.mark.reference("rates", "rates")
def test_reference_rates(case):
    regime = only_regime(operator=case["operator"], space=case["space"], penalty=case["penalty"])
    assert same_order(regime.rate, case["rate"])
    assert same_order(regime.minimax_rate, case["minimax"])
    assert regime.optimal is case["optimal"]
    assert regime.reason or regime.rate not in (None, sp.oo)


@pytest.mark.reference("risk", "constants")
def test_reference_constants(case):
    names = {"Cv": "variance", "Cb": "bias", "best/rate": "best", "pinsker/rate": "pinsker", "best/pinsker": "ratio"}
    regime = only_regime(**{name: case[name] for name in ("operator", "space", "penalty", "radius")})
    scale = float(case["radius"]) if case["name"] == "Cb" else 1
    assert float(regime.constants[names[case["name"]]]) == pytest.approx(scale * float(case["closed_form"]), rel=1e-13)


def literature_problem(case):
    method = {"pinsker": "cutoff", "ridge": "tikhonov"}.get(case["method"], case["method"])
    penalty = case["g"] or ("k" if method == "cutoff" else "1")  # a projection needs only an order to keep
    fields = {"multiplicity": case["multiplicity"], "loss": case["loss_weight"], "filter": method}
    return Problem(operator=case["b"], space=case["a"], penalty=penalty, **fields)


@pytest.mark.reference("literature", "results")
def test_known_results_are_proved_and_altered_copies_refuted(case):
    problem, rate, pinsker = literature_problem(case), parse(case["expected_rate"], RATE), case["method"] == "pinsker"

    def status(claimed):
        if case["fixed_lambda"]:
            return check(problem, case["fixed_lambda"], claimed).status
        return judge_least_risk(problem, claimed, upper_bound=False, minimax=pinsker).status

    assert status(rate) == "proved"
    assert status(rate * EPS ** sp.Rational(1, 100)) == "refuted"
    assert status(rate * sp.log(sp.log(1 / EPS))) == "refuted"
    if case["expected_constant"]:
        constant = derive(problem).regimes[0].constants["pinsker" if pinsker else "best"]
        assert float(constant) == pytest.approx(float(parse(case["expected_constant"], CONSTANT)), rel=1e-13)


def test_saturation_has_its_threshold_boundary_and_witnesses():
    problem = Problem(operator="k^-beta", space="k^alpha", penalty="k^gamma", assume="gamma > 1/2")
    optimal, saturated = derive(problem).regimes
    assert (optimal.optimal, saturated.optimal) == (True, False)
    for alpha, expected in ((3, optimal), (4, optimal), (5, saturated)):
        point = {ALPHA: alpha, BETA: 1, GAMMA: 2}
        assert [r for r in (optimal, saturated) if r.condition.subs(point)] == [expected]
        assert sp.simplify(expected.rate.subs(point)) == EPS ** sp.Rational(4 * min(alpha, 4), 2 * min(alpha, 4) + 3)
    assert all(regime.condition.subs(regime.witness) for regime in (optimal, saturated))


def test_no_sign_of_a_parameter_difference_is_assumed():
    regimes = derive(Problem(operator="exp(-k)", space="exp(k)", penalty="exp(a*k) + exp(b*k)")).regimes
    for a, b in ((1, 3), (3, 3), (3, 1)):
        point = {parameter("a"): a, parameter("b"): b}
        (regime,) = [regime for regime in regimes if regime.condition.subs(point)]
        assert regime.lam.subs(point) == EPS ** sp.Rational(5, 2)  # eps^(s/(alpha + beta)), with s = max(a, b) + 2
    assert len(regimes) == 2


@pytest.mark.parametrize("penalty", ["exp(exp(k))", "2 + k^2 sin(k)^2"])
def test_outside_the_scale_there_is_a_reason_and_no_rate(penalty):
    regime = only_regime(operator="1/k", space="k^2", penalty=penalty)
    assert regime.rate is None and regime.reason


def test_first_terms_count():
    assert only_regime(operator="1/k", space="k - 1", penalty="k^4").rate == sp.oo
    assert only_regime(operator="abs(k - 3)/k^2", space="k^2", penalty="k^4").rate == 1


def test_iterating_lifts_saturation():
    fields = {"operator": "1/k", "space": "k^4"}
    assert only_regime(**fields).rate == EPS ** sp.Rational(8, 7)
    assert only_regime(**fields, filter="iterated:2").rate == EPS ** sp.Rational(16, 11)


def test_landweber_loses_logs_on_an_analytic_space():
    # The bias is exp(−c·lam^(−1/3)) and the variance eps²·lam^(−3/2), so 1/lam grows like log(1/eps)³.
    problem = Problem(operator="1/k", space="exp(k)", filter="landweber")
    assert judge_least_risk(problem, parse("eps^2 log(1/eps)^(9/2)", RATE)).status == "proved"
    assert check(problem, "eps", "sqrt(eps)").status == "proved"
    assert check(problem, "1/log(1/eps)^3", "eps").status == "undecided"  # the step's size decides


def test_decimal_exponents_give_constants_in_decimals():
    alpha, p = 1.23, 2 * 5.99 + 1
    scaled = (p + alpha) * (p + 2 * alpha) / alpha
    constants = only_regime(operator="k^-5.99", space="k^1.23", penalty="k^2.71").constants
    assert float(constants["pinsker"]) == pytest.approx(alpha / (p * (p + alpha)) * scaled ** (p / (2 * alpha + p)))


def test_a_merged_regime_states_nothing_that_holds_in_one_part_only():
    for regime in derive(Problem(operator="1/k", space="exp(alpha k)", penalty="exp(gamma k)")).regimes:
        for alpha, gamma in [(1, 3), (3, 1), (2, 1)]:
            point = {parameter("alpha"): alpha, parameter("gamma"): gamma}
            if regime.condition.subs(point) and regime.bias_in_lam is not None:
                (alone,) = derive(Problem(operator="1/k", space=f"exp({alpha}k)", penalty=f"exp({gamma}k)")).regimes
                assert regime.bias_in_lam.subs(point) == alone.bias_in_lam


def test_endless_regimes_end_as_undecided(monkeypatch):
    monkeypatch.setattr("rateaudit.theory.orders.regimes.PER_QUESTION", 20_000)
    regimes = derive(Problem(operator="exp(-k^beta)", space="exp(alpha k)", penalty="exp(gamma k)")).regimes
    assert any("too many regimes" in (regime.reason or "") for regime in regimes)


def test_the_sign_of_a_number_survives_cancellation():
    assert number_sign(sp.exp(sp.Rational(1, 10**80)) - 1 - sp.Rational(1, 10**90)) == 1
    assert number_sign(sp.log(6) - sp.log(2) - sp.log(3)) == 0

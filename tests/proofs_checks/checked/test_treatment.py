import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import optimize
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from rateaudit import InputError, TreatmentRule, analyze_surrogate
from rateaudit.core.surrogates import ETA

SMOOTH = ["least-squares", "exponential", "logistic", "squared-hinge"]


def trend(X):
    return (1 + 2 * X[:, 0] + X[:, 1] + X[:, 2] / 2)[:, None]


def circle(X):
    return trend(X) + np.outer(0.65 - X[:, 0] ** 2 - X[:, 1] ** 2, [-1, 1])


def checkerboard(X):
    main = -50 + 20 * X[:, 2] + 10 * np.sin(3 * X[:, 0]) + 8 * X[:, 3] * X[:, 1]
    return main[:, None] + np.outer(np.sin(np.pi * X[:, 0]) * np.sin(np.pi * X[:, 1]), [-1, 1])


def many_curves(X):
    return 10 * np.sin(3 * X).sum(axis=1, keepdims=True) + np.outer(0.3 * np.sin(4 * X).sum(axis=1), [-1, 1])


def three_lines(X):
    return 2 + np.c_[X[:, 0], -X[:, 0], X[:, 1]]


def three_curves(X):
    return trend(X) + np.c_[np.sin(np.pi * X[:, 0]), 2 * X[:, 1] ** 2 - 2 / 3, 2 * X[:, 0] * X[:, 2]]


def opposed(X):
    return 1 + np.outer(X[:, 0], [-1, 1])


def trial(means, size, seed=0, covariates=5):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (size, covariates))
    arm = rng.integers(means(X).shape[1], size=size)
    return X, arm, means(X)[np.arange(size), arm] + rng.normal(size=size)


def true_value(rule, means, units=lambda X: X):
    """Return the rule's value, and its share of the attainable gain over the best constant rule."""
    X = np.random.default_rng(99).uniform(-1, 1, (20_000, rule.n_features_in_))
    X = np.vstack([X, -X])
    worth = means(X) if rule.withhold is None else np.c_[means(X), (1 - rule.withhold) * means(X).sum(axis=1)]
    value = worth[np.arange(len(X)), [-1 if d is None else d for d in rule.predict(units(X))]].mean()
    constant = worth.mean(axis=0).max()
    return value, (value - constant) / (worth.max(axis=1).mean() - constant)


def population(shares, **options):
    """Fit equation 66 to one kind of patient, whose mean rewards are the shares."""
    rule = TreatmentRule(kernel="linear", lam=1, weighting="raw", folds=0, **options)
    return rule.fit(np.zeros(len(shares)), np.arange(len(shares)), np.array(shares, dtype=float))


@pytest.mark.parametrize("means", [circle, checkerboard, many_curves, three_lines, three_curves])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_defaults_win_nine_tenths_of_the_attainable_gain(means, seed):
    rule = TreatmentRule().fit(*trial(means, 4000, seed, covariates=10))
    value, share = true_value(rule, means)
    assert share > 0.9
    assert abs(rule.value_ - value) < 4 * rule.value_se_
    assert rule.summary().verdict.startswith("The learned rule beats")


@pytest.mark.parametrize(
    ("options", "means"),
    [({"surrogate": name}, circle) for name in ("hinge", *SMOOTH[1:], "-log(cosh(x-1))", "min(1-(1-x)^2, 4x+1/2)")]
    + [({"surrogate": name, "method": "constrained"}, three_lines) for name in ("hinge", "least-squares")]
    + [({"surrogate": "logistic"}, three_lines), ({"kernel": "linear"}, three_lines)]
    + [({"kernel": k}, circle) for k in ("gaussian", "matern(5/2, scale=3)", RBF(3), lambda X, Y: (1 + X @ Y.T) ** 2)],
)
def test_other_surrogates_and_kernels_approach_the_bayes_rule(options, means):
    assert true_value(TreatmentRule(folds=0, **options).fit(*trial(means, 3000)), means)[1] > 0.85


@pytest.mark.parametrize(
    ("surrogate", "delta", "slack"),
    [("least-squares", 0.5, 0.005), ("logistic", np.log(3), 0.005), ("min(3x, x, 1)", 0.5, 0.015)],
)
def test_withholding_nears_the_known_optimum_without_shifting_negative_rewards(surrogate, delta, slack):
    rule = TreatmentRule(surrogate, withhold=0.25, folds=0).fit(*trial(opposed, 4000), 0.5)
    assert rule.delta_ == pytest.approx(delta)
    assert true_value(rule, opposed)[0] == pytest.approx(13 / 8, abs=slack)
    assert rule.predict(np.outer([-0.9, 0, 0.9], np.eye(5)[0])).tolist() == [0, None, 1]
    assert "no shift" in str(rule.summary())


def test_withholding_follows_the_origin_of_the_rewards():
    arm, reward, X = np.tile([0, 1], 20), np.tile([9.0, 1.0], 20), np.arange(40)
    rule = TreatmentRule(withhold="1/4")
    assert rule.fit(X, arm, reward).predict([3]).tolist() == [0]
    assert rule.fit(X, arm, reward + 10).predict([3]).tolist() == [None]
    assert rule.constant_values_[None].value == pytest.approx(0.75 * 30)
    with pytest.raises(InputError, match="origin"):
        rule.fit(X, arm, reward - 5)


@given(st.sampled_from([*SMOOTH, "hinge"]), st.integers(51, 97))
def test_the_fit_to_a_population_is_the_derived_maximiser(surrogate, percent):
    derived = analyze_surrogate(surrogate).binary.maximiser.subs(ETA, sp.Rational(percent, 100))
    fit = population([100 - percent, percent], surrogate=surrogate)
    assert fit.decision_function([0])[0] == pytest.approx(float(derived), abs=1e-6)


@pytest.mark.parametrize("surrogate", SMOOTH)
def test_the_fit_to_a_sample_approaches_the_derived_maximiser(surrogate):
    eta = np.linspace(0.55, 0.8, 11)
    derived = [float(analyze_surrogate(surrogate).binary.maximiser.subs(ETA, share)) for share in eta]
    errors = []
    for size in (300, 30_000):
        rng = np.random.default_rng(0)
        x, arm = rng.uniform(0.1, 0.9, size), rng.integers(2, size=size)
        reward = rng.exponential(np.where(arm, x, 1 - x))
        fit = TreatmentRule(surrogate, weighting="raw", folds=0).fit(x, arm, reward, 0.5)
        errors.append(np.abs(fit.decision_function(eta) - derived).mean() / max(derived))
    assert errors[1] < min(errors[0], 0.05)


@given(
    st.sampled_from(SMOOTH),
    st.sampled_from(["pairwise", "constrained"]),
    st.lists(st.integers(1, 30), min_size=3, max_size=4, unique=True),
)
def test_several_arms_reach_the_maximum_that_direct_search_finds(surrogate, method, shares):
    phi = {
        "least-squares": lambda x: -((1 - x) ** 2),
        "exponential": lambda x: -np.exp(-x),
        "logistic": lambda x: -np.logaddexp(0, -x),
        "squared-hinge": lambda x: -(np.maximum(1 - x, 0) ** 2),
    }[surrogate]

    def loss(f):
        f = f - f.mean()
        each = phi(f[:, None] - f).sum(axis=1) if method == "pairwise" else phi(-f).sum() - phi(-f)
        return -each @ shares

    fit = population(shares, surrogate=surrogate, method=method)
    assert loss(fit.decision_function([0])[0]) <= optimize.minimize(loss, np.zeros(len(shares))).fun + 1e-8
    assert fit.predict([0]) == np.argmax(shares)


def test_an_inconsistent_surrogate_is_refused_and_fails_where_its_witness_says():
    kinked = "min(2x, x, 1)"
    eta = float(analyze_surrogate(kinked).binary.witness.eta)
    with pytest.raises(InputError, match="not consistent for two arms"):
        population([1 - eta, eta], surrogate=kinked)
    stuck = population([1 - eta, eta], surrogate=kinked, require_consistency=False)
    assert stuck.decision_function([0]) == pytest.approx([0], abs=1e-6)

    witness = analyze_surrogate("hinge").pairwise.witness
    shares, wrong = np.array(witness.eta, dtype=float), np.array(witness.f, dtype=float)
    with pytest.raises(InputError, match='method="constrained"'):
        population(shares, surrogate="hinge")
    fitted = population(shares, surrogate="hinge", require_consistency=False).decision_function([0])[0]
    values = [shares @ np.minimum(f[:, None] - f, 1).sum(axis=1) for f in (fitted, wrong)]
    assert values[0] == pytest.approx(values[1])  # the fit is no better than scores that rank a worse arm first
    assert shares[wrong == wrong.max()].min() < shares.max()
    tied = population([2 / 5, 7 / 20, 1 / 4], surrogate="hinge", require_consistency=False).decision_function([0])[0]
    assert tied - tied[2] == pytest.approx([1, 1, 0], abs=1e-6)
    scores = population(shares, surrogate="hinge", method="constrained").decision_function([0])[0]
    assert scores == pytest.approx(3 * np.eye(3)[np.argmax(shares)] - 1, abs=1e-6)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(-3.5, -0.5), st.booleans())
def test_the_hinge_is_solved_exactly(seed, power, linear):
    rng, lam = np.random.default_rng(seed), 10**power
    X, arm, chance = rng.normal(size=(60, 3)), np.arange(60) % 2, rng.uniform(0.4, 0.6, 60)
    reward = rng.exponential(np.exp(X[:, 0] * (2 * arm - 1)))
    fit = TreatmentRule("hinge", "linear" if linear else rbf_kernel, lam, weighting="raw", folds=0)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = SVC(C=1 / (120 * lam), kernel="linear" if linear else "rbf", gamma="auto", tol=1e-10)
    expected = peer.fit(scaled, arm, sample_weight=reward / chance).decision_function(scaled)
    assert fit.fit(X, arm, reward, chance).decision_function(X) == pytest.approx(expected, abs=5e-4)


def test_a_shift_changes_equation_66_as_worked_by_hand():
    rule = TreatmentRule(kernel="linear", lam=1, weighting="raw")
    for shift, expected in ((0, 1 / 5), (2, -1 / 11)):
        rule.fit([0, 0, 0], [1, -1, -1], np.add([3, 1, 1], shift), 0.5)
        assert rule.decision_function([0]) == pytest.approx([expected])
    assert "No value was estimated" in str(rule.summary())


@pytest.mark.parametrize("surrogate", [*SMOOTH, "hinge"])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_of_mean_rewards_minus_one_and_minus_two_the_first_arm_is_chosen(surrogate, noise):
    X, arm, _ = trial(circle, 200)
    reward = -1 - arm + noise * np.random.default_rng(1).normal(size=200)
    assert not TreatmentRule(surrogate).fit(X, arm, reward).predict(X).any()


@pytest.mark.parametrize("kernel", ["auto", "gaussian", "linear"])
def test_units_and_offsets_change_nothing(kernel):
    X, arm, reward = trial(three_lines, 1000)
    moved = X * [1e-8, 1, 1e9, -3, 1] + [0, 1e6, 0, 5, 0]
    plain = TreatmentRule(kernel=kernel).fit(X, arm, reward)
    other = TreatmentRule(kernel=kernel).fit(moved, arm, 1e7 * reward - 1e10)
    assert other.decision_function(moved) == pytest.approx(plain.decision_function(X), abs=1e-4)
    assert other.gain_ == pytest.approx(1e7 * plain.gain_, rel=0.01)
    if kernel == "linear":
        assert moved @ other.coef_.T + other.intercept_ == pytest.approx(plain.decision_function(X), abs=1e-4)


def test_long_tails_and_constant_covariates_do_no_harm():
    def units(X):
        return np.c_[np.exp(12 * X[:, :2]), X[:, 2:4], np.full(len(X), 0.1)]

    X, arm, reward = trial(circle, 4000)
    assert true_value(TreatmentRule(folds=0).fit(units(X), arm, reward), circle, units)[1] > 0.9


@pytest.mark.parametrize("known", [True, False])
def test_confounding_is_corrected(known):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4000, 5))
    second = 1 / (1 + np.exp(-2 * X[:, 0] - X[:, 2]))
    arm = (rng.random(4000) < second).astype(int)
    reward = circle(X)[np.arange(4000), arm] + rng.normal(size=4000)
    rule = TreatmentRule().fit(X, arm, reward, np.c_[1 - second, second] if known else None)
    assert true_value(rule, circle)[1] > 0.9
    assert reward[arm == 1].mean() > 1.5  # the naive answer
    assert rule.constant_values_[1].value == pytest.approx(1.65 - 2 / 3, abs=0.12)
    with pytest.warns(UserWarning, match="do not fit the arms"):
        rule.fit(X, arm, reward, second / 2 + 0.49)


def test_the_held_out_value_is_honest_when_there_is_nothing_to_learn():
    def level(X):
        return trend(X) + np.zeros(2)

    fits = [TreatmentRule().fit(*trial(level, 300, seed), 0.5) for seed in range(40)]
    errors = np.array([(fit.value_ - 1) / fit.value_se_ for fit in fits])
    assert abs(errors.mean()) < 0.5
    assert 0.7 < errors.std() < 1.4
    assert sum("not shown to beat" in str(fit.summary()) or "worse" in str(fit.summary()) for fit in fits) >= 39


@pytest.mark.parametrize("labels", [("None", "drug"), (-1, 1), (False, True), (0.5, 20.0), (7, "placebo")])
def test_any_labels_come_back(labels):
    X, arm, reward = trial(opposed, 400, covariates=1)
    rule = TreatmentRule(folds=0).fit(X[:, 0], [labels[a] for a in arm], reward)
    assert rule.predict([-0.9, 0.9]).tolist() == list(labels)


def test_every_form_of_propensity_pandas_pickle_and_new_patients():
    X, arm, reward = trial(circle, 500)
    frame, names = pd.DataFrame(X, columns=list("abcde")), pd.Series(np.array(["u", "v"])[arm], dtype="category")
    table = pd.DataFrame({"v": np.full(500, 0.45), "u": 0.55})
    forms = (np.where(arm, 0.45, 0.55), {"v": 0.45, "u": 0.55}, table, table[["u", "v"]].to_numpy(), [0.55, 0.45])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fits = [clone(TreatmentRule()).fit(frame, names, pd.Series(reward), form) for form in forms]
    assert len({fit.value_ for fit in fits}) == 1
    rule = pickle.loads(pickle.dumps(TreatmentRule(kernel="exp(-r^2/9)").fit(X, arm, reward)))
    value, se = rule.evaluate(*trial(circle, 5000, seed=1))
    assert abs(value - true_value(rule, circle)[0]) < 3 * se < 0.1
    assert rule.plot(Figure().subplots()).lines[0].get_xdata()[0] == rule.value_


@pytest.mark.parametrize(
    ("options", "changes", "message"),
    [
        ({}, {"propensity": np.r_[0, np.full(11, 0.5)]}, r"row 0, outside \(0, 1\]"),
        ({}, {"propensity": 1.5}, r"outside \(0, 1\]"),
        ({}, {"propensity": np.r_[np.nan, np.full(11, 0.5)]}, "propensity contains NaN"),
        ({}, {"propensity": np.full(5, 0.5)}, "propensity has 5 values for 12 rows"),
        ({}, {"propensity": np.full((12, 2), 0.4)}, "must sum to 1"),
        ({}, {"propensity": np.full((12, 3), 1 / 3)}, "an arm that nobody received"),
        ({}, {"propensity": {0: 0.4, 1: 0.4, 2: 0.2}}, "Nobody received arm 2"),
        ({}, {"arm": pd.Categorical(["a", "b"] * 6, categories=["a", "b", "c"])}, "Nobody received arm c"),
        ({}, {"arm": ["a"] * 12}, "nobody received another"),
        ({}, {"arm": ["a", "b", None] * 4}, "missing labels"),
        ({}, {"arm": pd.Series(["a", "b", None] * 4, dtype="string")}, "missing labels"),
        ({}, {"arm": [0, 1]}, "arm has 2 values for 12 rows"),
        ({}, {"reward": np.r_[np.ones(11), np.nan]}, "reward contains NaN"),
        ({}, {"X": np.full((12, 2), np.nan)}, "X contains NaN"),
        ({"surrogate": "hinge", "withhold": 0.25}, {}, "not consistent for withholding"),
        ({"surrogate": "max(1-x, 0)"}, {}, "negate it"),
        ({"surrogate": "tanh(x)"}, {}, "not concave"),
        ({"surrogate": "x"}, {}, "not bounded above"),
        ({"surrogate": "-exp(-a*x)"}, {}, "needs a value"),
        ({"withhold": 0.5}, {}, "between 0 and 1/2"),
        ({"withhold": 0.25}, {"arm": [0, 1, 2] * 4}, "two arms"),
        ({"withhold": 0.25, "weighting": "augmented"}, {}, "shifts the rewards"),
        ({"weighting": "raw"}, {"reward": -np.ones(12)}, "negative in row 0"),
        ({"kernel": "1 + r"}, {}, "not positive definite"),
        ({"kernel": lambda a, b: 1.0}, {}, "each pair"),
        ({"method": "both"}, {}, "method"),
        ({"lam": -1}, {}, "lam"),
    ],
)
def test_bad_input_names_its_cause(options, changes, message):
    data = {"X": np.arange(12.0), "arm": [0, 1] * 6, "reward": np.arange(12.0) % 5} | changes
    with pytest.raises(InputError, match=message):
        TreatmentRule(**options).fit(**data)

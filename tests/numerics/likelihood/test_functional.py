import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.gaussian_process.kernels import Matern
from sklearn.utils.estimator_checks import parametrize_with_checks

from rateaudit import FunctionalGLM, InputError

GRID = (np.arange(40) + 0.5) / 40
SLOPE = 2 * np.sin(2 * np.pi * GRID)
FAMILIES = ("binomial", "poisson", "gaussian")


def draw(family, n, seed=0, slope=SLOPE):
    rng, k = np.random.default_rng(seed), np.arange(25)
    curves = rng.normal(size=(n, 25)) / (k + 1) @ np.cos(np.pi * k[:, None] * GRID) * 2
    eta = 0.3 + curves @ slope / 40
    responses = {"binomial": rng.random(n) < expit(eta), "poisson": rng.poisson(np.exp(eta))}
    return curves, responses.get(family, eta + rng.normal(size=n))


@pytest.mark.filterwarnings("ignore:λ stopped")
@parametrize_with_checks(
    [FunctionalGLM("gaussian"), FunctionalGLM("poisson"), FunctionalGLM("binomial", np.minimum)],
    expected_failed_checks=lambda model: (
        {"check_regressors_no_decision_function": "it gives probabilities"} if model.family == "binomial" else {}
    ),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("family", FAMILIES)
def test_bands_cover_on_average(family):
    slopes = np.random.default_rng(0).normal(size=(80, 40)).cumsum(axis=1) / 3  # as rough as the penalty expects
    fits = (FunctionalGLM(family, "sobolev1").fit(*draw(family, 1000, *each)) for each in enumerate(slopes, start=1))
    bands = np.array([fit.confidence_band() for fit in fits])
    assert 0.93 < np.mean((bands[:, 0] < slopes) & (bands[:, 1] > slopes)) < 0.975


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("selection", ["marginal", "cv"])
def test_units_and_offsets_do_not_matter(family, selection):
    curves, y = draw(family, 300)
    unit, shift = (1e5, 1e8) if family == "gaussian" else (1, 0)
    plain = FunctionalGLM(family, grid=GRID, selection=selection).fit(curves, y)
    moved = FunctionalGLM(family, grid=900 + 800 * GRID, selection=selection).fit(
        1e-9 * (curves + 1e4), unit * y + shift
    )
    assert moved.coef_ * 1e-9 / unit == pytest.approx(plain.coef_, abs=1e-5)
    assert (moved.predict(1e-9 * (curves + 1e4)) - shift) / unit == pytest.approx(plain.predict(curves), abs=1e-5)
    assert np.mean((plain.coef_ - SLOPE) ** 2) < 0.6 * np.var(SLOPE)


@pytest.mark.parametrize("family", FAMILIES)
def test_leave_one_out_minimises_the_held_out_loss(family):
    curves, y = draw(family, 60, seed=1)

    def held_out(lam):
        fits = (
            FunctionalGLM(family, "1 + min(s, t)", lam).fit(np.delete(curves, i, 0), np.delete(y, i)) for i in range(60)
        )
        eta = np.array([fit.linear_predictor(curves[i : i + 1])[0] for i, fit in enumerate(fits)])
        return (
            {"binomial": np.logaddexp(0, eta), "poisson": np.exp(eta), "gaussian": eta**2 / 2}[family] - y * eta
        ).sum()

    lam = FunctionalGLM(family, "1 + min(s, t)", selection="cv").fit(curves, y).lam_
    assert held_out(lam) < min(map(held_out, (lam * 2, lam / 2, 1e-4, 1e-2, 100)))  # the binomial loss has two dips


def test_a_gaussian_fit_is_a_gaussian_process():
    (curves, y), kernel = draw("gaussian", 25), Matern(0.3, nu=0.5)
    model, prior = FunctionalGLM("gaussian", kernel).fit(curves, y), kernel(GRID[:, None])
    contrasts = np.linalg.svd(np.ones((25, 1)))[0][:, 1:].T
    scores, z = contrasts @ curves / 40, contrasts @ y

    def spread(lam):
        return np.eye(24) + scores @ prior @ scores.T / (50 * lam)

    def restricted_deviance(lam):
        return 24 * np.log(z @ np.linalg.solve(spread(lam), z)) + np.linalg.slogdet(spread(lam))[1]

    assert model.lam_ == pytest.approx(min(np.geomspace(1e-6, 1, 2000), key=restricted_deviance), rel=0.02)

    def moments(lam):
        cross = prior @ scores.T / (50 * lam)
        gain = np.linalg.solve(spread(lam), cross.T).T
        return gain @ z, model.dispersion_ * np.diag(prior / (50 * lam) - gain @ cross.T)

    fixed = FunctionalGLM("gaussian", kernel, model.lam_).fit(curves, y)
    assert fixed.coef_se_ == pytest.approx(np.sqrt(moments(model.lam_)[1]), rel=1e-6)
    lams = np.geomspace(1e-9, 1e4, 400)
    squares = [variance + (mean - model.coef_) ** 2 for mean, variance in map(moments, lams)]
    density = np.exp(-np.array([restricted_deviance(lam) for lam in lams]) / 2) / np.sqrt(lams)
    assert model.coef_se_ == pytest.approx(np.sqrt(np.average(squares, axis=0, weights=density)), rel=0.01)


def test_a_band_does_not_collapse_when_the_slope_is_hard_to_see():
    bands = np.array([FunctionalGLM().fit(*draw("binomial", 60, seed)).confidence_band() for seed in range(60)])
    assert np.mean((bands[:, 0] < SLOPE) & (bands[:, 1] > SLOPE)) > 0.92


def test_the_intercept_and_slope_give_the_predictions():
    curves, y = draw("binomial", 200)
    table = pd.DataFrame(curves + 3, columns=[f"t{i}" for i in range(40)])
    model = FunctionalGLM().fit(table, pd.Series(np.where(y, "ill", "healthy")))
    assert model.predict(table) == pytest.approx(expit(model.intercept_ + (table * model.coef_).mean(axis=1)))
    assert model.predict_proba(table)[:, 1] == pytest.approx(FunctionalGLM().fit(curves, y).predict(curves))
    assert 0 < model.score(table, np.where(y, "ill", "healthy")) < 1
    assert model.summary().family == "binomial"
    assert model.plot(Figure().subplots()).lines[0].get_ydata() == pytest.approx(model.coef_)


def test_proportions_with_trials_as_weights():
    curves, y = draw("binomial", 100)
    other = draw("binomial", 100, seed=1)[1]
    grouped = FunctionalGLM().fit(curves, (y * 1.0 + other) / 2, sample_weight=np.full(100, 2))
    assert grouped.coef_ == pytest.approx(FunctionalGLM().fit(np.tile(curves, (2, 1)), np.r_[y, other]).coef_, abs=1e-6)


def test_a_slope_that_no_curve_can_see_is_left_at_zero():
    curves, y = draw("gaussian", 3000)
    model = FunctionalGLM("gaussian").fit(curves - curves.mean(axis=1, keepdims=True), y)
    assert np.ptp(model.coef_ - SLOPE) < 1.5 and np.abs(model.coef_).max() < 10


def test_a_kernel_written_for_single_numbers():
    curves, y = draw("poisson", 60)
    fits = [
        FunctionalGLM("poisson", k, 1e-3).fit(curves, y).coef_
        for k in (lambda s, t: math.exp(min(s, t)), "exp(min(s, t))")
    ]
    assert fits[0] == pytest.approx(fits[1])


CURVES, LABELS = draw("binomial", 30)


@pytest.mark.parametrize(
    ("settings", "curves", "y", "message"),
    [
        ({}, CURVES, CURVES.mean(axis=1) > 0, "separat"),
        ({"lam": 1.0}, CURVES, CURVES @ GRID > 0, "separat"),
        ({"family": "poisson"}, CURVES, 3 * (CURVES.mean(axis=1) == CURVES.mean(axis=1).max()), "separat"),
        ({}, CURVES, np.ones(30), "one class"),
        ({"family": "poisson"}, CURVES, np.zeros(30), "no events"),
        ({"family": "poisson"}, CURVES, -np.ones(30), "negative"),
        ({}, CURVES, np.arange(30), "30 labels"),
        ({}, np.where(CURVES > 3, np.nan, CURVES), LABELS, "NaN"),
        ({}, np.ones((30, 5)), LABELS, "all the same"),
        ({"family": "gamma"}, CURVES, LABELS, "binomial, poisson, gaussian"),
        ({"grid": GRID[1:]}, CURVES, LABELS, "39 points"),
        ({"grid": np.abs(GRID - 0.5)}, CURVES, LABELS, "strictly"),
        ({"kernel": "sobolev0"}, CURVES, LABELS, "sobolev1"),
        ({"kernel": "sqrt(1 + r^2)"}, CURVES, LABELS, "not positive semidefinite"),
        ({"kernel": "s"}, CURVES, LABELS, "not symmetric"),
        ({"kernel": "exp(-a r)"}, CURVES, LABELS, "a has no value"),
        ({"kernel": np.eye(3)}, CURVES, LABELS, "40 by 40"),
    ],
)
def test_bad_input_names_its_cause(settings, curves, y, message):
    with pytest.raises(InputError, match=message):
        FunctionalGLM(**settings).fit(curves, y)

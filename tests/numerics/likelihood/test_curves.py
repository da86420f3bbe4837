import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from rateaudit import InputError, LogDensity, LogHazard, SplineLogistic

MODELS = (LogDensity, LogHazard, SplineLogistic)
GRID = np.linspace(0.05, 0.95, 19)


def truth(model, t):
    return {LogDensity: stats.beta(2, 3).logpdf(t), LogHazard: np.log(3 * t + 0.5), SplineLogistic: 2 * np.sin(6 * t)}[
        model
    ]


def draw(model, n, seed=0):
    rng = np.random.default_rng(seed)
    if model is LogDensity:
        return (rng.beta(2, 3, n),)
    if model is LogHazard:
        failure, censoring = (np.sqrt(0.25 + 6 * rng.exponential(size=n)) - 0.5) / 3, rng.uniform(0, 3, n).clip(max=1)
        return np.minimum(failure, censoring), failure < censoring
    x = rng.random(n)
    return x, rng.random(n) < expit(truth(model, x))


def curve(fitted, t=GRID):
    name = {LogDensity: "score_samples", LogHazard: "log_hazard", SplineLogistic: "decision_function"}[type(fitted)]
    return getattr(fitted, name)(t)


@pytest.mark.parametrize("model", MODELS)
@given(st.integers(-12, 12), st.integers(0, 1000))
def test_units_and_offset_do_not_matter(model, power, offset):
    x, *rest = draw(model, 200)
    scale = 10.0**power
    extra = {"entry": np.full(200, offset * scale)} if model is LogHazard else {}
    plain, moved = model().fit(x, *rest), model().fit((x + offset) * scale, *rest, **extra)
    jacobian = 0 if model is SplineLogistic else np.log(scale)
    assert moved.lam_ == pytest.approx(plain.lam_, rel=1e-4)
    assert curve(moved, (GRID + offset) * scale) + jacobian == pytest.approx(curve(plain), abs=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_repeated_rows_give_the_same_fit_at_the_same_lam(model):
    data = draw(model, 100)
    repeated = model(lam=1e-5).fit(*(np.tile(column, 10) for column in data))
    assert curve(repeated) == pytest.approx(curve(model(lam=1e-5).fit(*data)), abs=1e-8)


@pytest.mark.parametrize("model", MODELS)
def test_whole_weights_count_as_repeats(model):
    data, weights = draw(model, 300), np.random.default_rng(1).integers(0, 3, 300)
    weighted, repeated = model().fit(*data, sample_weight=weights), model().fit(*(c.repeat(weights) for c in data))
    assert np.array(weighted.confidence_band(GRID)) == pytest.approx(np.array(repeated.confidence_band(GRID)), abs=1e-6)
    shares = model().fit(*data, sample_weight=np.full(300, 1 / 300))
    assert curve(shares) == pytest.approx(curve(model().fit(*data)), abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_bands_cover_on_average(model):
    bands = np.array([model(domain=(0, 1)).fit(*draw(model, 1000, seed)).confidence_band(GRID) for seed in range(60)])
    target = truth(model, GRID)
    assert 0.92 < np.mean((bands[:, 0] < target) & (target < bands[:, 1])) < 0.99


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("selection", "n", "limit"), [("marginal", 100_000, 2e-3), ("cv", 3000, 0.04), ("cv", 80, 1.5)]
)
def test_the_truth_is_recovered(model, selection, n, limit):
    fitted = model(domain=(0, 1), selection=selection).fit(*draw(model, n))
    assert np.mean((curve(fitted) - truth(model, GRID)) ** 2) < limit


def test_cross_validation_minimises_the_held_out_loss():
    x = draw(LogDensity, 25, seed=3)[0]

    def held_out(lam):
        return -sum(LogDensity(lam=lam, domain=(0, 1)).fit(np.delete(x, i)).score(x[i]) for i in range(25))

    lam = LogDensity(domain=(0, 1), selection="cv").fit(x).lam_
    assert held_out(lam) < min(held_out(lam * 3), held_out(lam / 3))


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("outlier", [1e3, -1e6, 1e9, -1e9])
@pytest.mark.parametrize("label", [False, True])
def test_a_far_outlier_does_not_blur_the_rest(order, outlier, label):
    rng = np.random.default_rng(0)
    x = rng.random(2000)
    y = rng.random(2000) < expit(2 * np.sin(12 * x))
    fitted = SplineLogistic(order).fit(np.append(x, outlier), np.append(y, label))
    assert fitted.predict(outlier) == label
    assert np.mean((fitted.decision_function(GRID) - 2 * np.sin(12 * GRID)) ** 2) < 0.12


@pytest.mark.parametrize("law", [stats.lognorm(1.5), stats.cauchy(), stats.expon(), stats.uniform()])
def test_skewed_and_heavy_tailed_densities(law):
    fitted, levels = LogDensity().fit(law.rvs(3000, random_state=0)), np.linspace(0.05, 0.95, 10)
    assert fitted.cdf(law.ppf(levels)) == pytest.approx(levels, abs=0.03)
    assert np.median(np.abs(fitted.score_samples(law.ppf(levels)) - law.logpdf(law.ppf(levels)))) < 0.1


def test_a_density_with_a_far_outlier_keeps_its_mass_and_shape():
    fitted = LogDensity().fit(np.append(np.random.default_rng(0).normal(size=999), 1e7))
    assert quad(lambda t: fitted.pdf(t)[0], -5, 5)[0] == pytest.approx(0.999, abs=2e-4)
    assert fitted.pdf([-1, 0, 1]) == pytest.approx(stats.norm.pdf([-1, 0, 1]), abs=0.04)


def test_a_rough_fit_to_many_rows_gets_the_cells_that_it_needs():
    law, levels = stats.beta(0.5, 0.5), np.array([0.01, 0.3, 0.99])
    assert LogDensity(order=1).fit(law.rvs(30_000, random_state=0)).cdf(law.ppf(levels)) == pytest.approx(
        levels, abs=0.006
    )


@pytest.mark.parametrize("lam", [1e4, 1e12, 1e100])
def test_a_huge_lam_leaves_the_null_space(lam):
    x = np.random.default_rng(0).normal(2, 3, 500)
    fitted = LogDensity(order=3, lam=lam, domain=(-40, 40)).fit(x)
    assert fitted.score_samples(GRID) == pytest.approx(stats.norm(x.mean(), x.std()).logpdf(GRID), abs=1e-4)
    assert fitted.edf_ == pytest.approx(3, abs=1e-4)


def test_rounded_data_get_a_warning_and_no_spikes():
    with pytest.warns(UserWarning, match="rounded"):
        fitted = LogDensity().fit(np.random.default_rng(0).normal(0, 3, 50_000).round())
    assert fitted.pdf([0, 0.5, 1]) == pytest.approx(stats.norm(0, 3).pdf([0, 0.5, 1]), rel=0.1)


def test_distribution_function_quantiles_and_samples():
    fitted, levels = LogDensity().fit(*draw(LogDensity, 500)), np.array([0, 1e-9, 0.1, 0.5, 0.999, 1])
    assert fitted.cdf(0.4)[0] == pytest.approx(quad(lambda t: fitted.pdf(t)[0], fitted.domain_[0], 0.4)[0], abs=1e-5)
    assert fitted.cdf(fitted.quantile(levels)) == pytest.approx(levels, abs=1e-12)
    assert stats.kstest(fitted.sample(3000, random_state=0), fitted.cdf).pvalue > 0.01
    assert list(fitted.cdf([-5, 5])) == [0, 1] and list(fitted.pdf([-5, 5])) == [0, 0]


def test_left_truncation_is_corrected_for():
    rng = np.random.default_rng(0)
    time, entry = rng.weibull(2, 20_000), rng.random(20_000) ** 2
    seen = time > entry
    fitted = LogHazard().fit(time[seen], np.ones(seen.sum()), entry[seen])
    assert fitted.survival([0.3, 0.8, 1.5]) == pytest.approx(np.exp(-(np.array([0.3, 0.8, 1.5]) ** 2)), abs=0.02)
    beyond = 1.3 * fitted.domain_[1]
    integral = quad(lambda t: fitted.hazard(t)[0], fitted.domain_[0], beyond, limit=200)[0]
    assert fitted.cumulative_hazard(beyond)[0] == pytest.approx(integral, rel=1e-6)


def test_beyond_the_data_the_logit_is_that_of_a_wider_domain():
    x, y = draw(SplineLogistic, 200)
    narrow = SplineLogistic(lam=1e-5).fit(x, y)
    wide = SplineLogistic(lam=1e-5 * (np.ptp(x) / 3) ** 3, domain=(-1, 2)).fit(x, y)
    assert np.array(narrow.confidence_band([-1, 2])) == pytest.approx(np.array(wide.confidence_band([-1, 2])), rel=5e-3)


@pytest.mark.parametrize("model", MODELS)
def test_scikit_learn_conventions(model):
    for check in ("check_no_attributes_set_in_init", "check_parameters_default_constructible", "check_set_params"):
        getattr(estimator_checks, check)(model.__name__, model())
    x, *rest = draw(model, 300)
    with pytest.raises(NotFittedError):
        curve(model())
    fitted = clone(model()).fit(pd.DataFrame({"age $": x}), *map(pd.Series, rest))
    assert curve(pickle.loads(pickle.dumps(fitted))) == pytest.approx(curve(model().fit(x, *rest)))
    assert fitted.summary().n == 300 and f"{fitted.edf_:.5g}" in str(fitted.summary())
    assert fitted.plot(Figure().subplots()).get_xlabel() == "age $"
    search = GridSearchCV(model(domain=(0, 1)), {"lam": [1e-9, 1e-5]}, cv=3).fit(x[:, None], *rest)
    assert search.best_params_ == {"lam": 1e-5}


def test_labels_may_be_words_in_a_pipeline():
    x, y = draw(SplineLogistic, 500)
    pipeline = make_pipeline(StandardScaler(), SplineLogistic()).fit(x[:, None], np.where(y, "yes", "no"))
    assert list(pipeline.predict([[0.25], [0.8]])) == ["yes", "no"]


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (SplineLogistic(), ([-2, -1, 1, 2], [0, 0, 1, 1]), "separat"),
        (SplineLogistic(lam=1), ([1, 2, 2, 3], [0, 0, 1, 1]), "separat"),
        (SplineLogistic(order=3), ([1, 2, 3, 4], [0, 1, 1, 0]), "polynomial of degree 2"),
        (SplineLogistic(), ([1, 2, 3], [1, 1, 1]), "one class"),
        (SplineLogistic(), ([1, 2, 3], [0, 1, 2]), "3 labels"),
        (SplineLogistic(), ([1, 2, 3], ["a", None, "b"]), "missing"),
        (SplineLogistic(), ([1, 2, 3], [0, 1]), "2 values for 3 rows"),
        (SplineLogistic(), ([1, 1, 1], [0, 1, 0]), "single distinct value"),
        (LogDensity(domain=(0, 5)), ([2, 2, 2],), "single distinct value"),
        (LogDensity(order=5), ([1, 2],), "too few"),
        (LogDensity(), ([1, np.nan, 2],), "NaN.*row 1"),
        (LogDensity(), (["a", "b"],), "text"),
        (LogDensity(), ([],), "empty"),
        (LogDensity(), (np.ones((3, 2)),), "one column"),
        (LogDensity(), ([1, 2], None, [1, -1]), "negative"),
        (LogDensity(domain=(0, 1)), ([0.5, 1.5],), "1.5 is outside the domain"),
        (LogDensity(domain=(1, 0)), ([0.5, 0.6],), "smaller first"),
        (LogDensity(lam=0), ([1, 2, 3],), "lam=0"),
        (LogDensity(order=2.5), ([1, 2, 3],), "order=2.5"),
        (LogDensity(selection="gcv"), ([1, 2, 3],), "marginal, cv"),
        (LogDensity(lam=1e-100), ([1, 2, 3.5],), "did not converge"),
        (LogHazard(), ([1, 2, 3], [0, 0, 0]), "no events"),
        (LogHazard(), ([1, 2, 3], [0, 0, 1]), "too few"),
        (LogHazard(), ([1, -2, 3], [1, 1, 0]), "negative"),
        (LogHazard(), ([1, 2, 3], [1, 2, 0]), "value 2"),
        (LogHazard(), ([1, 2, 3], [1, 1, 0], [0, 2.5, 0]), "entry is after time in row 1"),
        (LogHazard(), ([1, 2, 3], [1, 1, 0], [1, 2, 3]), "at risk"),
    ],
)
def test_bad_input_names_its_cause(estimator, arguments, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*arguments)
    with pytest.raises(NotFittedError):
        estimator.summary()


def test_answers_outside_a_stated_domain_are_refused():
    with pytest.raises(InputError, match="outside the domain"):
        LogDensity(domain=(0, 1)).fit(*draw(LogDensity, 50)).score_samples([1.1])

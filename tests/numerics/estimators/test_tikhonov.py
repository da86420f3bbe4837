import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

from rateaudit import InputError, Tikhonov

seeds = st.integers(0, 10**6)


def gravity(rows=200, columns=50):
    s, t = (np.arange(rows)[:, None] + 0.5) / rows, (np.arange(columns) + 0.5) / columns
    return 0.25 / (0.0625 + (s - t) ** 2) ** 1.5 / columns, np.sin(np.pi * t) + 0.5 * np.sin(2 * np.pi * t)


def noisy(A, x, noise, seed=0):
    return A @ x + noise * np.random.default_rng(seed).normal(size=len(A))


def differences(size, order):
    return np.diff(np.eye(size), order, axis=0)


def stacked(A, y, L, lam):
    return np.linalg.lstsq(np.vstack([A, np.sqrt(lam) * L]), np.r_[y, np.zeros(len(L))], rcond=None)[0]


@given(seeds, st.integers(4, 30), st.integers(4, 20), st.integers(0, 3), st.floats(-6, 4), st.booleans())
def test_matches_stacked_least_squares_for_any_shape_and_singular_penalties(seed, rows, columns, order, power, squared):
    rng = np.random.default_rng(seed)
    A, y, L, lam = rng.normal(size=(rows, columns)), rng.normal(size=rows), differences(columns, order), 10**power
    fit = Tikhonov(L.T @ L if squared else L, lam, noise=2).fit(A, y)
    inverse = np.linalg.inv(A.T @ A + lam * L.T @ L)
    assert fit.coef_ == pytest.approx(stacked(A, y, L, lam), rel=1e-6, abs=1e-8)
    assert fit.edf_ == pytest.approx(np.trace(A @ inverse @ A.T), rel=1e-5)
    assert fit.standard_error_ == pytest.approx(2 * np.sqrt(np.diag(inverse)), rel=1e-5)


@pytest.mark.parametrize("as_given", [np.diag, np.asarray, sparse.diags])
def test_a_gaussian_penalty_keeps_weights_far_below_round_off(as_given):
    k = np.arange(1.0, 31)
    b, g, y, lam = 1 / k, np.exp(k**2 / 2), np.cos(k), np.exp(-115.93)
    fit = Tikhonov(as_given(g), lam).fit(np.diag(b), y)
    assert fit.coef_ == pytest.approx(b * y / (b**2 + lam * g), rel=1e-9, abs=1e-14)


def test_a_graded_penalty_with_a_full_matrix_matches_high_precision():
    rng = np.random.default_rng(0)
    A, y, g, lam = rng.normal(size=(20, 12)), rng.normal(size=20), np.exp(rng.permutation(12) ** 2.0), 1e-35
    with mpmath.workdps(100):
        M = mpmath.matrix(A.tolist())
        exact = mpmath.lu_solve(M.T * M + lam * mpmath.diag(g.tolist()), M.T * mpmath.matrix(y.tolist()))
    assert Tikhonov(g, lam).fit(A, y).coef_ == pytest.approx(np.array(exact.tolist(), float).ravel(), abs=1e-10)


@pytest.mark.parametrize("noise", [1e-2, 1e-10])
@pytest.mark.parametrize("order", [0, 2])
def test_large_problems_stay_accurate_at_any_noise(noise, order):
    A, x = gravity(3000, 200)
    y, L = noisy(A, x, noise), differences(200, order)
    fit = Tikhonov(L).fit(A, y)
    assert fit.coef_ == pytest.approx(stacked(A, y, L, fit.lam_), abs=2e-5)
    assert fit.noise_ == pytest.approx(noise, rel=0.05)


def gcv_by_brute_force(A, y):
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    lams = np.geomspace(1e-20, 1e3, 500)
    kept = s**2 / (s**2 + lams[:, None])
    score = ((y - (kept * (y @ U)) @ U.T) ** 2).sum(axis=1) / (len(y) - kept.sum(axis=1)) ** 2
    return lams[score.argmin()], (kept[score.argmin()] * (y @ U) / s) @ Vt


def test_the_default_has_the_usual_error_of_gcv_and_none_of_its_blow_ups():
    A, x = gravity(100, 30)
    samples = [noisy(A, x, 0.02, seed) for seed in range(200)]
    ours = [np.sum((Tikhonov().fit(A, y).coef_ - x) ** 2) for y in samples]
    gcv = [np.sum((gcv_by_brute_force(A, y)[1] - x) ** 2) for y in samples]
    assert np.median(ours) < 1.25 * np.median(gcv)
    assert max(ours) < 10 * np.median(ours) < max(gcv) / 100


def test_gcv_and_marginal_likelihood_are_the_textbook_criteria():
    A, x = gravity(40, 20)
    y, lams = noisy(A, x, 0.05, 1), np.geomspace(1e-6, 1, 600)
    assert Tikhonov(criterion="gcv").fit(A, y).lam_ == pytest.approx(gcv_by_brute_force(A, y)[0], rel=0.1)
    covariances = np.eye(40) + A @ A.T / lams[:, None, None]
    deviance = 40 * np.log(np.linalg.inv(covariances) @ y @ y) + np.linalg.slogdet(covariances)[1]
    assert Tikhonov(criterion="marginal").fit(A, y).lam_ == pytest.approx(lams[deviance.argmin()], rel=0.03)


def test_the_discrepancy_principle_leaves_residuals_the_size_of_the_noise():
    A, x = gravity()
    y = noisy(A, x, 0.05)
    assert np.sum((y - Tikhonov(noise=0.05).fit(A, y).predict(A)) ** 2) == pytest.approx(200 * 0.05**2)
    with pytest.raises(InputError, match="is too small"):
        Tikhonov(noise=0.005).fit(A, y)


def test_the_true_noise_is_never_refused_because_the_sample_was_noisier():
    A, x = gravity()
    errors = [np.mean((Tikhonov(noise=0.05).fit(A, noisy(A, x, 0.05, s)).coef_ - x) ** 2) for s in range(100)]
    assert max(errors) < 0.05 * np.mean(x**2)


@pytest.mark.parametrize(("a", "b", "c"), [(1e9, 1, 1), (1, 1e-9, 1), (1e-12, 1e5, 1e7)])
def test_units_do_not_change_the_fit(a, b, c):
    A, x = gravity()
    y, L = noisy(A, x, 0.05), differences(50, 2)
    assert Tikhonov(c * L).fit(a * A, b * y).coef_ * a / b == pytest.approx(Tikhonov(L).fit(A, y).coef_, abs=1e-3)


def test_square_problems_tell_noise_from_its_absence():
    t = np.linspace(0, 1, 100)
    A, step = np.tril(np.ones((100, 100))) / 100, 1.0 * (abs(t - 0.5) < 0.2)
    mixings = np.random.default_rng(0).normal(size=(9, 100, 100))
    assert np.median([abs(Tikhonov().fit(M, M @ step).coef_ - step).max() for M in mixings]) < 1e-3
    assert Tikhonov().fit(A, noisy(A, np.sin(3 * t), 0.01)).noise_ == pytest.approx(0.01, rel=0.3)


@pytest.mark.parametrize("rows", [1, 2, 3, 10])
def test_degenerate_data_give_finite_answers(rows):
    A = np.random.default_rng(0).normal(size=(rows, 3))
    assert not Tikhonov().fit(A, np.zeros(rows)).coef_.any()
    assert np.isfinite(Tikhonov(differences(3, 1)).fit(A, np.ones(rows)).coef_).all()
    assert Tikhonov(lam=0).fit(A, np.ones(rows)).coef_ == pytest.approx(np.linalg.pinv(A) @ np.ones(rows))


def test_bands_cover():
    A, x = gravity()
    bands = [Tikhonov(differences(50, 2)).fit(A, noisy(A, x, 0.05, seed)).confidence_band() for seed in range(50)]
    assert np.mean([(lower < x) & (x < upper) for lower, upper in bands]) > 0.92
    assert np.mean([upper - lower for lower, upper in bands]) < 0.2


def test_the_picard_plot_shows_singular_values_and_coefficients():
    A, x = gravity(60, 10)
    y = noisy(A, x, 0.05)
    U, s, _ = np.linalg.svd(A, full_matrices=False)
    fit = pickle.loads(pickle.dumps(Tikhonov().fit(pd.DataFrame(A), pd.Series(y))))
    operator, data, ratio = (line.get_ydata() for line in fit.plot_picard(Figure().subplots()).lines[:3])
    assert np.r_[operator, data, ratio] == pytest.approx(np.r_[s, abs(y @ U), abs(y @ U) / s])
    assert fit.summary().to_json()["penalty"] == "|x|^2"


@pytest.mark.parametrize(
    ("settings", "A", "y", "message"),
    [
        ({}, np.eye(3), [1, 2], "y has 2 values for 3 rows"),
        ({}, np.eye(2), [1, np.nan], "y contains NaN"),
        ({}, [[1, np.nan]], [1], "A contains NaN"),
        ({}, np.zeros((2, 2)), [1, 2], "A is zero"),
        ({"penalty": np.eye(3)}, np.eye(2), [1, 2], "penalty has shape"),
        ({"penalty": [1, np.nan]}, np.eye(2), [1, 2], "penalty contains NaN"),
        ({"penalty": [1, -1]}, np.eye(2), [1, 2], "not positive semidefinite"),
        ({"penalty": [[1, 2], [2, 1]]}, np.eye(2), [1, 2], "not positive semidefinite"),
        ({"penalty": [[1, -1]]}, [[1, -1], [2, -2]], [1, 2], "both ignore"),
        ({"lam": -1}, np.eye(2), [1, 2], "lam=-1"),
        ({"lam": 1, "criterion": "gcv"}, np.eye(2), [1, 2], "lam and criterion"),
        ({"criterion": "discrepancy"}, np.eye(2), [1, 2], "needs the standard deviation"),
        ({"criterion": "best"}, np.eye(2), [1, 2], "choose guarded"),
    ],
)
def test_bad_input_names_its_cause(settings, A, y, message):
    with pytest.raises(InputError, match=message):
        Tikhonov(**settings).fit(A, y)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_conventions():
    check_estimator(Tikhonov(), expected_failed_checks={"check_supervised_y_2d": "a column is a valid y"})


@pytest.mark.parametrize(("a", "b"), [(59, 59), (-59, -59), (59, -59), (-59, 59)])
def test_extreme_units_give_the_same_fit_or_an_error(a, b):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(50, 3))
    y = A[:, 0] + rng.normal(0, 0.1, 50)
    assert Tikhonov().fit(A * 10.0**a, y * 10.0**b).coef_ * 10.0 ** (a - b) == pytest.approx(Tikhonov().fit(A, y).coef_)
    with pytest.raises(InputError, match="Change its units"):
        Tikhonov().fit(A, y * 1000.0**b)

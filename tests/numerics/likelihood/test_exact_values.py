import numpy as np
import pytest
from scipy.integrate import solve_bvp
from scipy.special import expit

from rateaudit import FunctionalGLM, LogDensity, LogHazard, SplineLogistic
from rateaudit.core.evaluate import context
from rateaudit.numerics.likelihood.spectrum import penalty_eigensystem, spectral_sum


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize(
    ("name", "estimator", "columns", "method"),
    [
        ("density", LogDensity, ["x"], "score_samples"),
        ("hazard", LogHazard, ["x", "delta"], "log_hazard"),
        ("logistic", SplineLogistic, ["x", "y"], "decision_function"),
    ],
)
def test_spline_minimisers(reference, name, estimator, columns, method, index):
    cases = reference["cox_osullivan_minimisers"]
    exact = cases[name]["fits"][index]
    model = estimator(lam=float(exact["lam"]), domain=(0, 1)).fit(*(cases[name][key] for key in columns))
    assert getattr(model, method)(cases["grid"]) == pytest.approx(np.array(exact["theta"], float), abs=5e-4)
    assert model.loss_ + model.lam_ * model.roughness_ == pytest.approx(float(exact["objective"]), abs=1e-4)


def cosine_kernel(s, t):
    return 1 + sum(
        2 * np.cos(2 * k * np.pi * s[:, :1]) * np.cos(2 * k * np.pi * t[0]) / (k + 1) ** 2 for k in range(1, 40)
    )


@pytest.mark.parametrize("index", range(12))
def test_functional_minimisers(reference, index):
    cases, grid = reference["functional_glm_minimisers"], np.linspace(0, 1, 401)
    exact, k = cases["fits"][index], np.arange(12)[:, None]
    curves = np.array(cases["a"]) @ (np.where(k, np.sqrt(2), 1) * np.cos(np.pi * k * grid))
    kernel = {"cosine": cosine_kernel, "one_plus_min": "1 + min(s, t)", "sobolev2": "sobolev2"}[exact["kernel"]]
    family = exact["family"].replace("logistic", "binomial")
    model = FunctionalGLM(family, kernel, float(exact["lam"]), grid).fit(curves, cases["y"][exact["family"]])
    assert model.coef_[::40] == pytest.approx(np.array(exact["beta"], float), abs=5e-4)
    assert model.intercept_ == pytest.approx(float(exact["intercept"]), abs=1e-4)
    assert model.roughness_ == pytest.approx(float(exact["penalty_J"]), rel=1e-3)


def test_spectral_sums(reference):
    ctx = context(40)
    for row in reference["lemma_2_2"]["rows"]:
        total = spectral_sum(row["r"], [row["b"], row["c"]], row["lam"], 22)
        assert abs(total / ctx.mpf(row["sum"]) - 1) < 1e-21, row
    assert spectral_sum(2, ["1", "1/2"], "1e-3") == ctx.inf


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_eigenvalues(reference, order):
    exact = np.array(reference["eigenvalues"][f"m={order}"]["gamma"], float)
    assert penalty_eigensystem(order, 10)[0] == pytest.approx(exact, rel=1e-11)


def newton(features, ridge, y):
    point = np.zeros(features.shape[1])
    for _ in range(40):
        p = expit(features @ point)
        hessian = features.T * (p * (1 - p)) @ features / len(y) + ridge
        point -= np.linalg.lstsq(hessian, features.T @ (p - y) / len(y) + ridge @ point, rcond=1e-15)[0]
    return point


@pytest.mark.parametrize(("order", "lam"), [(1, 1e-3), (2, 1e-5), (3, 1e-7), (4, 1e-9), (5, 1e-11)])
def test_any_order_agrees_with_the_representer_theorem(order, lam):
    rng = np.random.default_rng(order)
    x = np.sort(rng.random(80))
    y = rng.random(80) < expit(2 * np.sin(9 * x))
    edges, (nodes, weights) = np.concatenate([[0], x]), np.polynomial.legendre.leggauss(order)
    half = np.diff(edges)[:, None] / 2
    u, w = (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()
    green = np.where(x[:, None] > u, (x[:, None] - u) ** (order - 1), 0) / np.prod(np.arange(1, order)) * np.sqrt(w)
    left, sizes, _ = np.linalg.svd(green, full_matrices=False)
    features = np.hstack([np.vander(x, order), left * sizes / np.sqrt(2 * lam)])
    exact = features @ newton(features, np.diag(np.arange(80 + order) >= order) * 1.0, y)
    assert SplineLogistic(order, lam, (0, 1)).fit(x, y).decision_function(x) == pytest.approx(exact, abs=1e-3)


def test_a_functional_fit_has_the_representer_form():
    rng, grid = np.random.default_rng(0), np.sort(np.r_[0, np.random.default_rng(1).random(28), 1])
    curves, y = rng.normal(size=(20, 30)), rng.random(20) < 0.5
    scores = curves * np.convolve(np.diff(grid), [0.5, 0.5])
    representers = np.exp(-np.abs(grid[:, None] - grid)) @ scores.T
    gram = scores @ representers
    dual = newton(np.column_stack([np.ones(20), gram]), 2e-3 * np.pad(gram, (1, 0)), y)
    for kernel in ("exp(-r)", "exp(-abs(s - t))", lambda r: np.exp(-r), np.exp(-np.abs(grid[:, None] - grid))):
        model = FunctionalGLM(kernel=kernel, lam=1e-3, grid=5 + 3 * grid).fit(curves, y)
        assert model.coef_ == pytest.approx(representers @ dual[1:], abs=1e-6)


def test_a_truncated_hazard_solves_the_euler_equation():
    # With order 1, two spells and one event, 2λθ″ = S exp θ on each piece, and θ′ jumps at the event.
    lam, cuts, at_risk = 0.05, [0, 0.3, 0.6, 1], np.array([0.5, 1, 0.5])[:, None]
    widths = np.diff(cuts)[:, None]

    def equation(_, state):
        return np.vstack([widths * state[3:], widths * at_risk * np.exp(state[:3]) / (2 * lam)])

    def conditions(a, b):
        return np.array([a[3], b[5], a[1] - b[0], a[2] - b[1], a[4] - b[3], a[5] - b[4] + 0.5 / (2 * lam)])

    exact = solve_bvp(equation, conditions, np.linspace(0, 1, 9), np.zeros((6, 9)), tol=1e-7).sol
    model = LogHazard(order=1, lam=lam).fit([0.6, 1], [1, 0], entry=[0, 0.3])
    assert model.log_hazard(cuts) == pytest.approx([*exact(0)[:3], exact(1)[2]], abs=1e-3)

"""The solver against the derivatives that SymPy derives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from rateaudit import FunctionalGLM, LogDensity, LogHazard, SplineLogistic
from rateaudit.core.evaluate import to_numpy
from rateaudit.numerics.likelihood.adaptive import SplinePath
from rateaudit.numerics.likelihood.families import FAMILIES
from rateaudit.numerics.likelihood.objective import marginal_criterion
from rateaudit.numerics.likelihood.samples import Atoms, Labels, gauss_pairs
from rateaudit.numerics.likelihood.selection import by_marginal_likelihood, pulls
from rateaudit.theory.likelihood.derivatives import MODELS, THETA, Y, frechet_kernels

OMEGAS = {"binomial": MODELS["logistic"][0], "poisson": MODELS["density"][0], "gaussian": THETA**2 / 2}
KERNELS = {name: [to_numpy(g, [THETA, Y]) for g in frechet_kernels(omega)] for name, omega in OMEGAS.items()}
seeds, log_lams = st.integers(0, 10**6), st.floats(-6, 0)
NODES = (np.arange(20_000) + 0.5) / 20_000


@given(st.sampled_from(list(OMEGAS)), st.floats(-8, 8), st.floats(0, 1))
def test_the_solver_has_the_derived_derivatives(name, theta, y):
    family, eta = FAMILIES[name], np.array([theta, 0.0])
    mean = family.mean(eta)
    found = (*family.slopes(eta, np.ones(2), np.full(2, y)), family.variance(mean) * family.skew(mean))
    assert np.array(found) == pytest.approx(np.array([g(eta, y) for g in KERNELS[name]]), abs=1e-10)
    losses = [family.loss(eta[i : i + 1], np.ones(1), np.array([y])) for i in (0, 1)]
    exact = to_numpy(OMEGAS[name] - Y * THETA, [THETA, Y])(eta, y)
    assert np.diff(losses) == pytest.approx(np.diff(exact), abs=1e-10)


def assert_score_vanishes(model, curve, score):
    """Along polynomials the penalty is flat, and along θ itself its derivative is 2J."""
    for power in range(model.order):
        assert score(lambda t, power=power: t**power) == pytest.approx(0, abs=2e-4)
    assert score(curve) == pytest.approx(-2 * model.lam_ * model.roughness_, abs=5e-4)


@given(seeds, st.integers(1, 4), log_lams)
def test_density_fits_satisfy_the_score_equations(seed, order, log_lam):
    x = np.random.default_rng(seed).beta(2, 2, 40)
    model = LogDensity(order, 10 ** (log_lam * order / 2), (0, 1)).fit(x)
    density = KERNELS["poisson"][0](model.score_samples(NODES), 0)
    assert_score_vanishes(model, model.score_samples, lambda phi: np.mean(density * phi(NODES)) - phi(x).mean())


@given(seeds, st.integers(1, 3), log_lams)
def test_hazard_fits_satisfy_the_score_equations(seed, order, log_lam):
    rng = np.random.default_rng(seed)
    (entry, time), event = np.sort(rng.random((2, 40)).round(3), axis=0), rng.random(40) < 0.7
    time = np.minimum(time + 0.001, 1)
    model = LogHazard(order, 10 ** (log_lam * order / 2), (0, 1)).fit(time, event, entry)
    at_risk = (np.searchsorted(np.sort(entry), NODES) - np.searchsorted(np.sort(time), NODES)) / 40
    rate = at_risk * KERNELS["poisson"][0](model.log_hazard(NODES), 0)
    assert_score_vanishes(model, model.log_hazard, lambda phi: np.mean(rate * phi(NODES)) - np.mean(event * phi(time)))


@given(seeds, st.integers(1, 4), log_lams)
def test_logistic_fits_satisfy_the_score_equations(seed, order, log_lam):
    rng = np.random.default_rng(seed)
    x, y = rng.random(500), rng.random(500) < 0.4
    model = SplineLogistic(order, 10 ** (log_lam * order / 2), (0, 1)).fit(x, y)
    residual = KERNELS["binomial"][0](model.decision_function(x), y)
    assert_score_vanishes(model, model.decision_function, lambda phi: np.mean(residual * phi(x)))


@given(seeds, st.sampled_from(list(OMEGAS)), log_lams)
def test_functional_fits_satisfy_the_score_equations(seed, family, log_lam):
    rng, grid = np.random.default_rng(seed), (np.arange(15) + 0.5) / 15
    curves, y = rng.normal(size=(60, 15)), np.arange(60) % 2
    model = FunctionalGLM(family, np.minimum.outer(grid, grid), 10**log_lam).fit(curves, y)
    residual = KERNELS[family][0](model.linear_predictor(curves), y)
    assert residual.mean() == pytest.approx(0, abs=1e-9)
    gradient = np.minimum.outer(grid, grid) @ (residual @ curves) / (60 * 15)
    assert gradient == pytest.approx(-2 * model.lam_ * model.coef_, abs=1e-9)


def test_the_marginal_likelihood_has_the_stated_derivative_and_optimum():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    ones = rng.random(400) < expit(2 * np.sin(7 * x))
    path = SplinePath(Labels(Atoms.of(x[~ones]), Atoms.of(x[ones]), (0.0, 1.0)), 2, 400.0)
    best = by_marginal_likelihood(path)
    path.fit(best / 5)  # the finest mesh that is needed below

    def criterion(lam):
        fit = path.fit(lam)
        return marginal_criterion(fit.likelihood.family, 2, 400, fit.value, fit.factor.log_det())

    roughness, freedom = pulls(path.fit(3 * best), 400)
    assert roughness - freedom == pytest.approx((criterion(3.03 * best) - criterion(2.97 * best)) / 0.02, rel=1e-3)
    assert criterion(best) < min(criterion(best * 1.05), criterion(best / 1.05))


def test_a_fast_wave_is_not_taken_for_noise():
    rng = np.random.default_rng(0)
    x = rng.random(5000)
    model = SplineLogistic().fit(x, rng.random(5000) < expit(np.sin(40 * np.pi * x)))
    assert np.mean((model.decision_function(NODES) - np.sin(40 * np.pi * NODES)) ** 2) < 0.12


@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(0.1, 10)), min_size=1, max_size=6))
def test_two_nodes_keep_four_moments(atoms):
    points, weights = np.array(atoms).T
    moments = weights @ np.vander(points, 4, increasing=True)
    nodes, found = gauss_pairs(moments[:, None])
    assert found.min() >= 0
    assert found[0] @ np.vander(nodes[0], 4, increasing=True) == pytest.approx(moments, abs=1e-8)

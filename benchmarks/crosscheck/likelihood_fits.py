"""Trials of the likelihood estimators, against dense Newton fits that share no code with them."""

import warnings
from math import factorial

import numpy as np
from scipy.special import expit

from rateaudit import FunctionalGLM, InputError, LogDensity, LogHazard, SplineLogistic, Undecided

OMEGAS = {  # each with its two derivatives
    "binomial": lambda eta: (np.logaddexp(0, eta), expit(eta), expit(eta) * expit(-eta)),
    "poisson": lambda eta: (np.exp(eta),) * 3,
    "gaussian": lambda eta: (eta**2 / 2, eta, np.ones_like(eta)),
}
LAWS = {
    "uniform": lambda rng, n: rng.random(n),
    "normal": lambda rng, n: rng.normal(size=n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "log-normal": lambda rng, n: rng.lognormal(0, 2, n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "U-shaped": lambda rng, n: rng.beta(0.5, 0.5, n),
    "two clusters": lambda rng, n: rng.normal(size=n) + 30 * rng.integers(2, size=n),
    "spike": lambda rng, n: rng.normal(size=n) * rng.choice([1, 0.01], n),
    "rounded": lambda rng, n: rng.normal(0, 5, n).round(),
    "outlier": lambda rng, n: np.append(rng.normal(size=n - 1), rng.choice([-1, 1]) * 10 ** rng.uniform(1, 6)),
}


def _newton(family, features, free, weight, total):
    """Minimise Σ[weight ω(η) − total η] + |penalised coefficients|²/2. None if no minimum is reached."""
    ridge, point = (np.arange(features.shape[1]) >= free) * 1.0, np.zeros(features.shape[1])

    def objective(point):
        eta = features @ point
        return weight @ OMEGAS[family](eta)[0] - total @ eta + ridge @ point**2 / 2

    with np.errstate(all="ignore"):
        for _ in range(60):
            _, mean, variance = OMEGAS[family](features @ point)
            hessian = features.T * (weight * variance) @ features + np.diag(ridge + 1e-14)
            step = np.linalg.solve(hessian, features.T @ (weight * mean - total) + ridge * point)
            if np.abs(features @ step).max() < 1e-7:
                return point if np.abs(features @ point).max() < 200 else None
            trials = (point - step / 2**k for k in range(40))
            point = next((trial for trial in trials if objective(trial) <= objective(point) + 1e-14), point)
    return None


def _sobolev_features(points, order, lam):
    """Return the values at `points` of polynomials, then of functions whose λJ is half their squared coefficients."""
    edges, (nodes, weights) = np.unique(np.append(points, 0)), np.polynomial.legendre.leggauss(order)
    half = np.diff(edges)[:, None] / 2
    lags = points[:, None] - (edges[:-1, None] + half * (1 + nodes)).ravel()
    green = np.where(lags > 0, lags ** (order - 1), 0) * np.sqrt(half * weights).ravel() / factorial(order - 1)
    return np.hstack([np.vander(2 * points - 1, order), np.linalg.qr(green.T, mode="r").T / np.sqrt(2 * lam)])


def _fit(model, *arguments, **options):
    """Fit, and count a failure to converge as undecided."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "λ stopped")
            return model.fit(*arguments, **options)
    except InputError as error:
        if "did not converge" in str(error):
            raise Undecided(f"{model}: {error}") from None
        raise


def _compare(found, exact, limit, *details):
    gap = np.max(np.abs(found - exact) / np.maximum(1, np.abs(exact)))
    return "right" if gap < limit else f"wrong: off by {gap:.2g}, {details}"


def curve_against_representers(random):
    """A log density, log hazard or logit at a given λ, to 1e-3."""
    rng, n, order = np.random.default_rng(random.getrandbits(32)), random.choice([8, 20, 50]), random.randint(1, 4)
    law, model = random.choice(list(LAWS)), random.choice([LogDensity, LogHazard, SplineLogistic])
    x, weights = LAWS[law](rng, n), rng.exponential(size=n) if random.random() < 0.3 else np.ones(n)
    x, shares = random.uniform(0.8, 1) * (x - x.min()) / np.ptp(x), weights / weights.sum()
    lam, y = 10 ** (2 * order * random.uniform(-1.3, 0)) / 4, rng.random(n) < expit(0.5 + np.sin(9 * x))
    entry = x * rng.random(n) * (rng.random(n) < random.choice([0, 0.7]))
    if model is SplineLogistic:
        points, weight, total = x, shares, shares * y
    else:
        edges = np.unique(np.concatenate([np.linspace(0, 1, 200 if order == 1 else 80), x, entry]))
        half = np.diff(edges)[:, None] / 2
        nodes = (edges[:-1, None] + half * (1 + np.array([-1, 1]) / np.sqrt(3))).ravel()
        at_risk = 1 if model is LogDensity else ((entry < nodes[:, None]) & (nodes[:, None] < x)) @ shares
        points, weight = np.append(x, nodes), np.append(0 * x, half.repeat(2) * at_risk)
        total = np.append(shares * (y | (model is LogDensity)), 0 * nodes)
    features = _sobolev_features(points, order, lam)
    point = _newton("binomial" if model is SplineLogistic else "poisson", features, order, weight, total)
    if point is None:
        return None
    exact, ranks = features @ point, n + np.argsort(points[n:])
    if np.abs(np.diff(exact[ranks])).max(initial=0) > (0.1 if order == 1 else 0.4):
        return None  # too steep for this quadrature
    unit, start = 10 ** random.uniform(-6, 6), random.choice([0, 3, 1000])
    extra = {LogDensity: (None,), LogHazard: (y, (start + entry) * unit), SplineLogistic: (y,)}[model]
    estimator = model(order, lam, (start * unit, (start + 1) * unit))
    fitted = _fit(estimator, (start + x) * unit, *extra, sample_weight=weights)
    found = np.mean(fitted.confidence_band((start + points) * unit), axis=0)
    return _compare(found + np.log(unit) * (model is not SplineLogistic), exact, 1e-3, law, n, fitted)


def slope_against_representers(random):
    """A functional fit at a given λ, on an uneven grid, to 1e-5."""
    rng, family = np.random.default_rng(random.getrandbits(32)), random.choice(list(OMEGAS))
    n, size, order = random.choice([15, 60, 400]), random.choice([5, 30, 90]), random.randint(0, 3)
    grid, lam = np.sort(np.append(rng.random(size - 2), [0, 1])), 10 ** random.uniform(-7, 1)
    modes = np.arange(random.choice([4, 12, 100]))
    curves = rng.normal(size=(n, len(modes))) / (1 + modes) @ np.cos(np.pi * modes[:, None] * grid) + 2
    scores, weights = curves * np.convolve(np.diff(grid), [0.5, 0.5]), rng.exponential(size=n)
    mean = OMEGAS[family](scores @ np.sin(2 * np.pi * grid))[1]
    y = {"binomial": rng.random(n) < mean, "poisson": rng.poisson(abs(mean)), "gaussian": rng.normal(mean)}[family]
    if order:
        kernel, basis = f"sobolev{order}", _sobolev_features(grid, order, lam)
    else:
        scale = random.choice([1, 5, 20])
        kernel = f"exp(-{scale} r)"
        basis = np.linalg.cholesky(np.exp(-scale * np.abs(grid[:, None] - grid)) / (2 * lam))
    features, shares = np.column_stack([np.ones(n), scores @ basis]), weights / weights.sum()
    if (point := _newton(family, features, 1 + order, shares, shares * y)) is None:
        return None
    fitted = _fit(FunctionalGLM(family, kernel, lam, 400 + 70 * grid), curves, y, sample_weight=weights)
    return _compare(fitted.linear_predictor(curves), features @ point, 1e-5, family, kernel, lam, n, size)


def automatic_fit_against_the_truth(random):
    """With automatic λ on awkward data, fitted probabilities are as near the truth as sampling error allows."""
    rng, n = np.random.default_rng(random.getrandbits(32)), random.choice([60, 300, 3000, 30_000])
    law, order = random.choice(list(LAWS)), random.choice([1, 2, 2, 2, 3, 4])
    x, limit = LAWS[law](rng, n) * 10 ** random.uniform(-6, 6), 2.5 / np.sqrt(n) + 0.01
    cuts, model = np.quantile(x, np.linspace(0.1, 0.9, 9)), random.choice([LogDensity, LogHazard, SplineLogistic])
    if model is SplineLogistic:
        chance = expit(1.5 * np.sin(random.choice([2, 6]) * np.searchsorted(np.sort(x), x) / n + random.random()))
        y = rng.random(n) < chance
        fitted = _fit(model(order), x, y)
        found, truth = (x < cuts[:, None]) @ fitted.predict_proba(x)[:, 1] / n, (x < cuts[:, None]) @ chance / n
    elif model is LogDensity:
        fitted = _fit(model(order), x)
        found, truth = fitted.cdf(cuts), ((x < cuts[:, None]).mean(axis=1) + (x <= cuts[:, None]).mean(axis=1)) / 2
    else:
        x = np.abs(x) if law != "rounded" else x - 1.1 * x.min()
        cuts, censoring = (
            np.quantile(x, np.linspace(0.1, 0.7, 7)),
            np.where(rng.random(n) < 0.3, rng.permuted(x), np.inf),
        )
        fitted = _fit(model(order), np.minimum(x, censoring), x <= censoring)
        found, truth = fitted.survival(cuts), ((x > cuts[:, None]).mean(axis=1) + (x >= cuts[:, None]).mean(axis=1)) / 2
    if not np.all(fitted.standard_error(cuts) < np.inf) or not order - 0.01 < fitted.edf_ < n:
        return f"wrong: edf {fitted.edf_} or the standard errors, {law}, {n}, {fitted}"
    return _compare(found, truth, limit, law, n, fitted, fitted.edf_)


def automatic_lam_against_laplace(random):
    """The chosen λ has a higher marginal likelihood than half of it and twice it, to 0.05 in its logarithm."""
    rng, n, order = np.random.default_rng(random.getrandbits(32)), random.choice([40, 100]), random.randint(1, 3)
    family, x = random.choice([None, "binomial", "poisson"]), np.sort(np.append(rng.random(n - 2), [0, 1]))
    signal = random.choice([0.5, 1, 2]) * np.sin(random.choice([3, 10, 25]) * x + 6 * random.random())
    if family:  # each curve is a random walk
        curves = rng.normal(size=(n, n)).cumsum(axis=1)
        scores = curves * np.convolve(np.diff(x), [0.5, 0.5])
        signal = scores @ signal * (signal.std() / (scores @ signal).std())
    y = rng.poisson(np.exp(signal)) if family == "poisson" else rng.random(n) < expit(signal)
    loss, features = family or "binomial", _sobolev_features(x, order, n)
    features = np.column_stack([np.ones(n), scores @ features]) if family else features
    free = order + bool(family)
    penalised = np.arange(features.shape[1]) >= free

    def criterion(lam):
        scaled = features * np.where(penalised, lam**-0.5, 1)
        if (point := _newton(loss, scaled, free, np.ones(n), y)) is None:
            return np.inf
        omega, _, variance = OMEGAS[loss](scaled @ point)
        log_det = np.linalg.slogdet(scaled.T * variance @ scaled + np.diag(penalised * 1.0))[1]
        return omega.sum() - y @ scaled @ point + (penalised @ point**2 + log_det) / 2

    if criterion(1e3) == np.inf:
        return None
    if family:
        fitted = _fit(FunctionalGLM(family, f"sobolev{order}", grid=x), curves, y)
    else:
        fitted = _fit(SplineLogistic(order), x, y)
    below, here, above = (criterion(fitted.lam_ * factor) for factor in (0.5, 1, 2))
    if max(below, here, above) == np.inf or fitted.lam_ < n ** (-2.0 * order) / 100:
        return None  # nearly separated, so that the criterion may have no optimum
    return "right" if here < min(below, above) + 0.05 else f"wrong: {below, here, above}, {family}, {order}, {n}"


TRIALS = (
    curve_against_representers,
    slope_against_representers,
    automatic_fit_against_the_truth,
    automatic_lam_against_laplace,
)

"""Time treatment rules, Tikhonov and Deconvolution beside their peers, in CPU seconds on one thread.

Run `python benchmarks/fitting.py`. It needs pytikhonov.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytikhonov
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from rateaudit import Deconvolution, Tikhonov, TreatmentRule

MEANS = {
    "circle": lambda X: np.outer(0.65 - X[:, 0] ** 2 - X[:, 1] ** 2, [-1, 1]),
    "product": lambda X: np.outer(X[:, 0] * X[:, 1], [-1, 1]),
    "plane": lambda X: np.outer(X.sum(axis=1) / 3, [-1, 1]),
    "three arms": lambda X: np.c_[np.sin(np.pi * X[:, 0]), 2 * X[:, 1] ** 2 - 2 / 3, 2 * X[:, 0] * X[:, 2]],
}


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def trial(name, size, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (size, 10))
    means = MEANS[name](X)
    arm = rng.integers(means.shape[1], size=size)
    return X, arm, 1 + 2 * X[:, 0] + X[:, 1] + X[:, 2] / 2 + means[np.arange(size), arm] + rng.normal(size=size)


def lost(predict, name):
    """Return the value that a rule loses, and the most that any could gain over a constant one."""
    X = np.random.default_rng(99).uniform(-1, 1, (20_000, 10))
    means = MEANS[name](X)
    best = means.max(axis=1).mean()
    return best - means[np.arange(len(X)), predict(X)].mean(), best - means.mean(axis=0).max()


def ours(X, arm, reward):
    return TreatmentRule().fit(X, arm, reward, 1 / (arm.max() + 1)).predict


def tuned(classifiers, features, arm, residual):
    """Weight by residuals, flip the labels of negative ones, and choose among classifiers by 5-fold value."""
    labels, weights = np.where(residual > 0, arm, 1 - arm), np.abs(residual)

    def value(classifier):
        total = 0
        for train, test in KFold(5).split(features):
            classifier.fit(features[train], labels[train], sample_weight=weights[train])
            total += weights[test] @ (classifier.predict(features[test]) == labels[test])
        return total

    return max(classifiers, key=value).fit(features, labels, sample_weight=weights)


def nystroem(X, arm, reward):
    mapping = Nystroem(gamma=0.15, n_components=200, random_state=0).fit(X)
    classifiers = [LogisticRegression(C=C, max_iter=500) for C in (0.01, 0.1, 1, 10, 100)]
    best = tuned(classifiers, mapping.transform(X), arm, reward - RidgeCV().fit(X, reward).predict(X))
    return lambda new: best.predict(mapping.transform(new))


def svc(X, arm, reward):
    classifiers = [SVC(C=C, gamma=0.15) for C in (0.03, 0.1, 0.3, 1, 3)]
    return tuned(classifiers, X, arm, reward - RidgeCV().fit(X, reward).predict(X)).predict


def withholding_value(seed):
    """Mean rewards 1 ± x₁ at cost 1/4. Withholding from everyone earns 1.5, and the best rule 1.625."""
    rng = np.random.default_rng(seed)
    X, arm = rng.uniform(-1, 1, (4000, 10)), rng.choice([-1, 1], 4000)
    rule = TreatmentRule(withhold=0.25).fit(X, arm, 1 + arm * X[:, 0] + rng.normal(size=4000), 0.5)
    X = np.c_[np.linspace(-1, 1, 20_000), rng.uniform(-1, 1, (20_000, 9))]
    return np.mean([1.5 if given is None else 1 + given * x for given, x in zip(rule.predict(X), X[:, 0], strict=True)])


def large_trial():
    with threadpool_limits(1):
        seconds, _ = timed(ours, *trial("three arms", 100_000, 0))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def treatment():
    ours(*trial("circle", 200, 0))  # imports, and the one check of the surrogate
    for name in MEANS:
        losses, gains = np.array([lost(ours(*trial(name, 4000, seed)), name) for seed in range(10)]).T
        shares = 1 - losses / gains
        row(f"Gain won, {name}, n = 4,000", f"{shares.mean():.1%} (least {shares.min():.1%})", "", "", "90%")
    values = [withholding_value(seed) for seed in range(10)]
    row("Value, withholding, n = 4,000", f"{np.mean(values):.4f} (least {min(values):.4f})", "", "", "near 1.625")
    for peer, goal, seeds in ((nystroem, 5, 5), (svc, 50, 1)):
        for name in list(MEANS)[:3]:
            runs = [[timed(fit, *trial(name, 5000, seed)) for fit in (ours, peer)] for seed in range(seeds)]
            own, other = np.mean([[(seconds, lost(rule, name)[0]) for seconds, rule in run] for run in runs], axis=0)
            job = f"{name}, n = 5,000, against {peer.__name__}"
            row(f"Time, {job}", f"{own[0]:.3f} s", f"{other[0]:.2f} s", f"{other[0] / own[0]:.1f}× as fast", f"{goal}×")
            row(f"Value lost, {job}", f"{own[1]:.4f}", f"{other[1]:.4f}", f"{own[1] / other[1]:.2f}×", "1.1× at most")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, memory = pool.submit(large_trial).result()
    row("100,000 patients, three arms", f"{seconds:.1f} s, {memory:.2f} GB", "", "", "2 GB")


def problems(rows, columns):
    s, t = (np.arange(rows)[:, None] + 0.5) / rows, (np.arange(columns) + 0.5) / columns
    bumps = np.exp(-(((t - 0.3) / 0.06) ** 2)) + 0.6 * np.exp(-(((t - 0.7) / 0.1) ** 2))
    yield "gravity", 0.25 / (0.0625 + (s - t) ** 2) ** 1.5, np.sin(np.pi * t) + np.sin(2 * np.pi * t) / 2
    yield "blur", np.exp(-(((s - t) / 0.03) ** 2) / 2), bumps
    yield "integration", 1.0 * (t <= s), 1.0 * (abs(t - 0.45) < 0.15)


def observed(A, x, seed):
    return A @ x + 0.01 * np.std(A @ x) * np.random.default_rng(seed).normal(size=len(A))


def gcv(A, L, y, factors=None):
    return pytikhonov.gcvmin(pytikhonov.TikhonovFamily(A, L, y, gsvd=factors))["x_lambdah"]


def tikhonov():
    for name, A, x in problems(5000, 500):
        for label, L in (("no penalty matrix", None), ("second differences", np.diff(np.eye(500), 2, axis=0))):
            y = observed(A, x, 0)
            own = min(timed(Tikhonov(L).fit, A, y)[0] for _ in range(3))
            other = min(timed(gcv, A, np.eye(500) if L is None else L, y)[0] for _ in range(3))
            row(f"Tikhonov, {name}, {label}", f"{own:.3f} s", f"{other:.2f} s", f"{other / own:.1f}× as fast", "3×")
    for name, A, x in problems(5000, 500):
        L, samples = np.eye(len(x)), [observed(A, x, seed) for seed in range(200)]
        factors = pytikhonov.TikhonovFamily(A, L, samples[0]).gsvd
        own = [np.sum((Tikhonov().fit(A, y).coef_ - x) ** 2) for y in samples]
        other = [np.sum((gcv(A, L, y, factors) - x) ** 2) for y in samples]
        usual = np.median(own), np.median(other)
        job = f"{name}, {A.shape[0]} by {A.shape[1]}, 200 seeds"
        row(
            f"Median squared error, {job}", *(f"{e:.3g}" for e in usual), f"{usual[0] / usual[1]:.2f}×", "1.25× at most"
        )
        row(f"Worst over median, {job}", f"{max(own) / usual[0]:.2g}", f"{max(other) / usual[1]:.2g}", "", "no blow-up")


def deconvolution():
    Deconvolution("1/k", "matern(3/2)").fit(np.arange(8))
    for size in (10**4, 10**5, 10**6, 4 * 10**6):
        y = np.sin(6 * np.pi * np.arange(size) / size) + np.random.default_rng(0).normal(size=size)
        own, _ = timed(Deconvolution("1/k", "matern(3/2)").fit, y)
        each = f"{1e9 * own / size / np.log2(size):.0f} ns per n log₂ n"
        row(f"Deconvolution, n = {size:,}", f"{own:.3f} s", "", each, "does not grow")


if __name__ == "__main__":
    row("Job", "rateaudit", "Peer", "Ratio", "Goal")
    row(*["---"] * 5)
    with threadpool_limits(1):
        treatment()
        tikhonov()
        deconvolution()

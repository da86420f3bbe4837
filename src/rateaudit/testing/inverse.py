"""Assertions about rates, claims and estimators in the sequence model."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rateaudit.core.errors import InputError
from rateaudit.core.logspace import log_values
from rateaudit.core.problem import Problem
from rateaudit.numerics.inverse.simulation import coefficients_of, log_float
from rateaudit.proofs_checks.inverse.questions import check
from rateaudit.proofs_checks.inverse.statements import judge_optimality
from rateaudit.proofs_checks.verdict import Verdict, undecided_instead
from rateaudit.testing.verdicts import require

_STANDARD_ERRORS = 4.5


def assert_rate(
    problem: Problem, lam: object, rate: object, *, upper_bound: bool = False, allow_undecided: bool = False
) -> Verdict:
    """Assert that the worst-case risk at λ(ε) is of the order `rate`."""
    __tracebackhide__ = True
    return require(check(problem, lam, rate, upper_bound), allow_undecided)


def assert_rate_optimal(problem: Problem, *, allow_undecided: bool = False) -> Verdict:
    """Assert that the problem's penalty or kernel, at its best λ, attains the minimax rate."""
    __tracebackhide__ = True
    return require(undecided_instead(lambda: judge_optimality(problem), problem.describe()), allow_undecided)


def assert_claim_holds(
    claim: Problem | str | Path | None = None, id: str | None = None, *, allow_undecided: bool = False, **fields: Any
) -> None:
    """Assert a claim: a `Problem` with `lam` and `rate`; a claims file, or one `id` of it; or a claim's own fields.

    >>> assert_claim_holds(kind="best-rate", operator="1/k", space="k^2", penalty="k^4", rate="n^(-4/7)")
    """
    __tracebackhide__ = True
    if isinstance(claim, Problem):
        assert_rate(claim, **fields, allow_undecided=allow_undecided)
        return
    from rateaudit.proofs_checks.claim import Settings
    from rateaudit.proofs_checks.claims_file import load_claims, read_claim

    listed = [read_claim({"id": id or "claim", **fields})] if claim is None else load_claims(claim).claims
    chosen = [entry for entry in listed if id in (None, entry.id)]
    if not chosen:
        raise InputError(f'{claim}: it has no claim "{id}". Its ids are {", ".join(entry.id for entry in listed)}.')
    for entry in chosen:
        require(entry.verdict(Settings()), allow_undecided)


def assert_exact_risk(
    estimator: Callable[[Any], ArrayLike],
    problem: Problem,
    eps: object,
    lam: object,
    *,
    signal: ArrayLike | None = None,
    replications: int = 2000,
    seed: int = 0,
) -> None:
    """Assert that `estimator`, a function from y_1, y_2, … to the estimates, has the risk that theory predicts.

    The default signal has 50 coefficients and lies on the ellipsoid's surface. The estimator's loss is compared with
    that of the exact filter on the same noise, so far smaller faults show than plain Monte Carlo could see.
    """
    __tracebackhide__ = True
    if signal is None:
        k = np.arange(1.0, 51)
        signal = np.exp(-log_values(problem.model.space, k)) / k * np.sqrt(float(problem.model.radius) / np.sum(k**-2))
    coefficients, theta = coefficients_of(problem, signal, "signal")
    noise, log_lam = float(np.exp(log_float(eps, "eps"))), log_float(lam, "lam")
    data = coefficients.observe(theta, noise, replications, np.random.default_rng(seed))
    fitted = np.array([estimator(row.copy()) for row in data], dtype=float)
    if fitted.shape != data.shape:
        raise AssertionError(f"The estimator returned shape {fitted.shape[1:]} for data of shape {theta.shape}.")
    reference = coefficients.gains(log_lam) * data
    excess = ((fitted - theta) ** 2 - (reference - theta) ** 2) @ coefficients.loss
    exact, error = coefficients.exact_risk(theta, noise, log_lam), excess.std(ddof=1) / np.sqrt(replications)
    if not abs(excess.mean()) <= _STANDARD_ERRORS * error + 1e-6 * exact:
        worst = int(np.argmax(np.mean((fitted - reference) ** 2, axis=0)))
        raise AssertionError(
            f"For {problem.describe()} at eps = {eps} and lam = {lam}, the risk is {exact + excess.mean():.6g}"
            f" (standard error {error:.2g}) where theory gives {exact:.6g}.\nCounterexample: at k = {worst + 1},"
            f" y = {data[0, worst]:.6g} gives {fitted[0, worst]:.6g} instead of {reference[0, worst]:.6g}."
        )

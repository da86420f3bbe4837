"""The assertion that an estimator's error falls at a stated rate."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real

import numpy as np

from rateaudit.core.display import line
from rateaudit.core.errors import InputError
from rateaudit.core.formula import parse
from rateaudit.numerics.replications import replicate
from rateaudit.proofs_checks.inverse.statements import claimed_line
from rateaudit.proofs_checks.likelihood.slopes import IN_N, N, Series, at_sizes, judge_series
from rateaudit.proofs_checks.verdict import Verdict
from rateaudit.testing.verdicts import require


def assert_converges_at_rate(
    error: Callable[[int, np.random.Generator], float],
    rate: str,
    *,
    sizes: Sequence[int] = (100, 400, 1600, 6400, 25600),
    replications: int = 100,
    tolerance: float = 0.05,
    upper_bound: bool = False,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    allow_undecided: bool = False,
) -> Verdict:
    """Fail unless the mean of `error(n, rng)` falls like `rate`, a formula in n, or with `upper_bound` no slower.

    `error` draws a sample of size n with `rng`, estimates, and returns the error. On log scales, its slope may differ
    from the rate's by `tolerance` plus two standard errors. A slope that is too noisy to tell is undecided.

    >>> print(assert_converges_at_rate(lambda n, rng: rng.normal(size=n).mean() ** 2, "1/n").status)
    supported
    """
    __tracebackhide__ = True
    if not callable(error):
        raise InputError("error: give a function of (n, rng) that returns the error of one fit.")
    if len(set(sizes)) < 2 or not all(isinstance(n, Integral) and n > 0 for n in sizes):
        raise InputError(f"sizes={sizes!r}: give at least two different positive whole numbers.")
    if not isinstance(replications, Integral) or replications < 5 or not tolerance >= 0:
        raise InputError("give at least 5 replications, and a tolerance of 0 or more.")
    formula, sizes = parse(rate, IN_N, "rate"), sorted(map(int, sizes))
    if isinstance(rate, Real) or not formula.has(N):
        raise InputError(f'rate "{rate}": write it as a formula in n, such as "n^(-4/5)".')
    at_sizes(rate, sizes, "rate")

    def replication(rng: np.random.Generator) -> list[float]:
        return [error(n, rng) for n in sizes]

    errors = np.array(replicate(replication, int(replications), seed=seed, jobs=jobs, cluster=cluster), dtype=float)
    if errors.ndim != 2 or not np.all(np.isfinite(errors) & (errors >= 0)) or not errors.any(axis=0).all():
        raise InputError(
            "error: it must return one finite number, never negative and not always 0. Try a squared error."
        )
    series = Series("error", sizes, errors, rate, tolerance, upper_bound)
    verdict = judge_series(line("The mean error is ", claimed_line(formula, upper_bound), "."), series)
    if not series.agrees():
        raise AssertionError(str(verdict))
    return require(verdict, allow_undecided)

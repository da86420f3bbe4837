"""Claims that a likelihood estimator's simulated error falls at a stated rate."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
import sympy as sp
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from rateaudit.core.display import line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import SEQUENCE, SURROGATE, Names, parse
from rateaudit.core.symbols import K, X
from rateaudit.numerics.likelihood.objective import NoMinimiser
from rateaudit.numerics.likelihood.studies import GRID, CurveStudy, SlopeStudy
from rateaudit.numerics.newton import Array, NotConverged
from rateaudit.numerics.replications import replicate
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.likelihood.slopes import IN_N, Series, at_sizes, judge_series
from rateaudit.proofs_checks.verdict import Verdict

MAX_SIZE = 10**6


def _rising(sizes: tuple[int, ...]) -> tuple[int, ...]:
    if not 2 <= len(sizes) <= 20 or list(sizes) != sorted(set(sizes)) or sizes[0] < 20 or sizes[-1] > MAX_SIZE:
        raise InputError(f"give 2 to 20 rising sample sizes, from 20 to {MAX_SIZE}.")
    return sizes


Sizes = Annotated[tuple[int, ...], AfterValidator(_rising)]
Replications = Annotated[int, Field(ge=5, le=10_000)]
InN = Annotated[str, formula_in(IN_N)]
InK = Annotated[str, formula_in(SEQUENCE)]


class Design(BaseModel):
    """How large a simulation is, in the default audit and with --thorough."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    sizes: Sizes = (500, 2000, 8000)
    replications: Replications = 30
    thorough_sizes: Sizes | None = None
    thorough_replications: Replications | None = None

    def sizes_for(self, settings: Settings) -> tuple[int, ...]:
        """Return the sample sizes of this run."""
        return (settings.thorough and self.thorough_sizes) or self.sizes

    def run(self, name: str, task: Callable[[np.random.Generator], Any], settings: Settings) -> Array:
        """Return the results of `task`, with a row for each replication."""
        count = (
            (self.thorough_replications or min(5 * self.replications, 10_000))
            if settings.thorough
            else self.replications
        )

        def progress(done: int) -> None:
            settings.progress(f"{name}: {done} of {count} replications")

        try:
            options = {"jobs": settings.jobs, "cluster": settings.cluster, "progress": progress}
            return np.array(replicate(task, count, seed=[settings.seed, *name.encode()], **options))  # type: ignore[arg-type]
        except (NoMinimiser, NotConverged) as error:
            raise Undecided(f"a simulated sample could not be fitted ({error}); use larger sizes or lam") from None


def _tabulate(text: str, names: Names, variable: sp.Symbol, points: Any, label: str) -> Array:
    formula = parse(text, names, label)
    if formula.free_symbols - {variable}:
        raise InputError(f'{label} "{text}": write it in {variable} and numbers.')
    values = to_numpy(formula, [variable])(points)
    if not np.abs(values).max() <= 100:
        raise InputError(f'{label} "{text}": it must be defined, and at most 100 in size.')
    return values


class CurveRateClaim(Design, Claim):
    """With θ₀ = `truth` on [0, 1] and this rule for `lam`, the mean integrated squared error falls at `rate`."""

    simulates = True

    model: Literal["density", "hazard", "logistic"]
    truth: Annotated[str, formula_in(SURROGATE)]
    order: int = Field(default=2, ge=1, le=4)
    lam: InN
    rate: InN
    rival: InN | None = None
    tolerance: float = Field(default=0.03, ge=0, le=0.2)

    def check(self, settings: Settings) -> Verdict:
        sizes, study = (
            self.sizes_for(settings),
            CurveStudy(self.model, _tabulate(self.truth, SURROGATE, X, GRID, "truth"), self.order),
        )
        lams = at_sizes(self.lam, sizes, "lam")
        errors = self.run(
            self.id, lambda rng: [study.error(*each, rng) for each in zip(sizes, lams, strict=True)], settings
        )
        statement = line(f"For the {self.model} model of order {self.order}, with θ₀ = ", parse(self.truth, SURROGATE))
        statement = line(statement, " and λ = ", parse(self.lam, IN_N), ", the integrated squared error falls like ")
        series = Series("squared error", sizes, errors, self.rate, self.tolerance, rival=self.rival)
        return judge_series(line(statement, parse(self.rate, IN_N), "."), series)


class SlopeRateClaim(Design, Claim):
    """In functional logistic regression, the `estimation` and `prediction` errors fall at these rates.

    `slope`, `covariance` and `kernel` give the coefficients and eigenvalues in a shared basis of `modes` functions.
    """

    simulates = True

    slope: InK
    covariance: InK
    kernel: InK
    modes: int = Field(default=64, ge=1, le=200)
    lam: InN
    estimation: InN
    prediction: InN
    estimation_rival: InN | None = None
    prediction_rival: InN | None = None
    tolerance: float = Field(default=0.03, ge=0, le=0.2)

    def check(self, settings: Settings) -> Verdict:
        sizes, index, names = self.sizes_for(settings), np.arange(1, self.modes + 1), ("slope", "covariance", "kernel")
        study = SlopeStudy(*(_tabulate(getattr(self, name), SEQUENCE, K, index, name) for name in names))
        if min(study.covariance.min(), study.kernel.min()) <= 0:
            raise InputError("covariance and kernel must be positive at each mode. Use fewer modes.")
        lams = at_sizes(self.lam, sizes, "lam")
        errors = self.run(
            self.id, lambda rng: [study.errors(n, [lam], rng)[0] for n, lam in zip(sizes, lams, strict=True)], settings
        )
        slope, covariance, kernel = (parse(getattr(self, name), SEQUENCE) for name in names)
        statement = line("With the slope ", slope, ", covariance ", covariance, ", kernel ", kernel, " and λ = ")
        statement = line(
            statement, parse(self.lam, IN_N), ", the estimation error falls like ", parse(self.estimation, IN_N)
        )
        return judge_series(
            line(statement, " and the prediction error like ", parse(self.prediction, IN_N), "."),
            Series(
                "estimation error", sizes, errors[..., 0], self.estimation, self.tolerance, rival=self.estimation_rival
            ),
            Series(
                "prediction error", sizes, errors[..., 1], self.prediction, self.tolerance, rival=self.prediction_rival
            ),
        )

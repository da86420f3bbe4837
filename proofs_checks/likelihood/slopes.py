"""Compares simulated errors with a rate. Agreement supports the rate; nothing here proves or refutes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from rateaudit.core.display import Curve, Line, Plot, Table, joined, line
from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import Names, parse
from rateaudit.numerics.likelihood.studies import log_slope, slope_error
from rateaudit.numerics.newton import Array
from rateaudit.proofs_checks.verdict import Evidence, Status, Verdict

N = sp.Symbol("n", positive=True)
IN_N: Names = {"n": N, "eps": N ** sp.Rational(-1, 2), "k": None}
MAX_STANDARD_ERROR = 0.05
"""A slope that is less sure than this supports nothing."""


def at_sizes(text: object, sizes: Sequence[int], label: str) -> Array:
    """Evaluate a positive formula in n."""
    formula = parse(text, IN_N, label)
    if unknown := formula.free_symbols - {N}:
        raise InputError(f'{label} "{text}": {min(map(str, unknown))} has no value. Write it in n and numbers.')
    values = to_numpy(formula, [N])(sizes)
    if not np.all((values > 0) & np.isfinite(values)):
        raise InputError(f'{label} "{text}": it must be positive and finite at each sample size.')
    return values


def standard_errors(errors: Array) -> Array:
    """Return the standard error of each column's mean."""
    return errors.std(axis=0, ddof=1) / np.sqrt(len(errors))


def error_curve(label: str, sizes: Sequence[int], errors: Array) -> Curve:
    """Return the mean errors, with bars of one standard error."""
    means, spread = (tuple(float(f"{x:.5g}") for x in row) for row in (errors.mean(axis=0), standard_errors(errors)))
    return Curve(label, tuple(map(float, sizes)), means, spread)


@dataclass(frozen=True)
class Series:
    """Errors with a row for each replication and a column for each size, and the rate that is claimed for them."""

    name: str
    sizes: Sequence[int]
    errors: Array
    rate: str
    tolerance: float
    upper_bound: bool = False
    rival: str | None = None
    """A rate to be told apart from the claimed one."""

    @property
    def slope(self) -> float:
        return log_slope(self.sizes, self.errors.mean(axis=0))

    @property
    def standard_error(self) -> float:
        return slope_error(self.sizes, self.errors)

    def slope_of(self, rate: str) -> float:
        """Return a rate's own slope over the same sizes, so that its log factors count."""
        return log_slope(self.sizes, at_sizes(rate, self.sizes, "rate"))

    def agrees(self) -> bool:
        """True if the slopes differ by at most the tolerance plus two standard errors."""
        gap = self.slope - self.slope_of(self.rate)
        return (gap if self.upper_bound else abs(gap)) <= self.tolerance + 2 * self.standard_error

    def summary(self) -> Line:
        text = f"The {self.name} has the slope {self.slope:.3f} (standard error {self.standard_error:.3f})"
        text += f" where the rate has {self.slope_of(self.rate):.3f}."
        if self.rival is None:
            return line(text)
        distance = abs(self.slope - self.slope_of(self.rival)) / max(self.standard_error, 1e-9)
        rival = f" has {self.slope_of(self.rival):.3f}, which is {distance:.1f} standard errors away."
        return line(text, " The rival ", parse(self.rival, IN_N), rival)

    def evidence(self) -> Evidence:
        curve = error_curve("simulated", self.sizes, self.errors)
        curves = [curve]
        for label, rate in (("claimed rate", self.rate), ("rival rate", self.rival)):
            if rate is not None:
                values = at_sizes(rate, self.sizes, "rate")
                level = tuple(float(f"{y:.5g}") for y in values * curve.y[0] / values[0])
                curves.append(Curve(label, curve.x, level, dashed=True))
        rows = zip(self.sizes, curve.y, curve.spread or (), strict=True)
        shown = tuple((f"{n:,}", f"{mean:.4g}", f"{spread:.2g}") for n, mean, spread in rows)
        table = Table(f"{len(self.errors)} replications", ("n", f"mean {self.name}", "standard error"), shown)
        plot = Plot(
            f"The mean {self.name}, with the rates through its first point.", "n", self.name, tuple(curves), True, True
        )
        return Evidence("simulation", self.summary(), (table, plot))


def judge_series(statement: Line, *series: Series) -> Verdict:
    """Return "supported" if every series agrees with its rate and is precise enough, and otherwise "undecided"."""
    evidence = tuple(each.evidence() for each in series)
    reason = joined(" ", (each.summary() for each in series))
    if not all(each.agrees() for each in series):
        reason = line(reason, " The simulation disagrees, which does not refute a limit.")
    elif any(each.standard_error > MAX_STANDARD_ERROR for each in series):
        reason = line(reason, " That is too noisy to tell: use more replications, or a wider range of sizes.")
    else:
        return Verdict(Status.SUPPORTED, statement, reason, evidence=evidence)
    return Verdict(Status.UNDECIDED, statement, reason, evidence=evidence)

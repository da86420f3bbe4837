"""The simulation of section 1.4 of the thesis, with its three figures."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rateaudit.core.display import Block, Curve, Plot, Table, line
from rateaudit.numerics.likelihood.studies import LEAST_CV_LAM, log_slope, slope_error, thesis_study
from rateaudit.numerics.newton import Array
from rateaudit.proofs_checks.claim import Exhibit, Settings
from rateaudit.proofs_checks.likelihood.simulations import Design
from rateaudit.proofs_checks.likelihood.slopes import error_curve, standard_errors

Exponents = Annotated[tuple[Annotated[float, Field(gt=0.5, le=5)], ...], Field(min_length=2, max_length=2)]
_SPACINGS, _ERRORS = ("well", "closely"), ("estimation", "prediction")
_RULES = {
    "oracle": "an oracle: the value on a grid with the least mean error",
    "marginal": "marginal likelihood",
    "cv": "cross-validation, as in the thesis: leave-one-out up to n = 100, then ten-fold. The thesis states no range"
    f" for λ; here it is at least {LEAST_CV_LAM}/n",
}
_ORACLE_GRID = np.geomspace(0.4, 0.05, 4)  # times 1/n


class SlopeStudyExhibit(Design, Exhibit):
    """Functional logistic regression for two kernels `r`, two covariances `nu`, and both spacings of eigenvalues."""

    simulates = True

    r: Exponents
    nu: Exponents
    selection: Literal["oracle", "marginal", "cv"] = "oracle"
    thorough_selection: Literal["oracle", "marginal", "cv"] = "cv"

    def show(self, settings: Settings) -> Sequence[Block]:
        sizes, rule = self.sizes_for(settings), self.thorough_selection if settings.thorough else self.selection
        studies = [thesis_study(spacing == "closely", r, nu) for spacing, r, nu in product(_SPACINGS, self.r, self.nu)]

        def replication(rng: np.random.Generator) -> list[list[Array]]:
            seeds = rng.integers(2**63, size=len(sizes))  # shared by the scenarios, so that comparisons are paired
            runs = [
                (n, _ORACLE_GRID / n if rule == "oracle" else rule, seed) for n, seed in zip(sizes, seeds, strict=True)
            ]
            return [[study.errors(n, lams, np.random.default_rng(seed)) for n, lams, seed in runs] for study in studies]

        found = self.run(self.id, replication, settings)
        best = found.mean(axis=0, keepdims=True).argmin(axis=3, keepdims=True)
        found = np.take_along_axis(found, best, axis=3)
        errors = np.moveaxis(found.reshape(len(found), 2, 2, 2, len(sizes), 2), (5, 0), (0, 4))
        opening = line(
            f"{len(found)} replications, with λ chosen by {_RULES[rule]}. Brackets hold standard errors. The estimation"
            " error is ∫(β̂ − β₀)², and the prediction error is E(∫X(β̂ − β₀))², half the thesis's squared 0-norm."
            " Errors have heavy tails, above all when λ is chosen from the data, so medians are given too."
        )
        return [opening, *self._figures(sizes, errors), *self._tables(sizes, errors)]

    def _figures(self, sizes: Sequence[int], errors: Array) -> Iterator[Plot]:
        """`errors` is indexed by error, spacing, r, ν, replication and size."""
        panels = [(1 + kind, side, kind, 0, side) for kind in (0, 1) for side in (0, 1)]
        for figure, side, kind, spacing, r in [*panels, (3, 0, 0, 1, 0), (3, 1, 1, 1, 0)]:
            caption = f"Figure {figure}, {('left', 'right')[side]}: mean {_ERRORS[kind]} error,"
            caption += f" {_SPACINGS[spacing]} spaced eigenvalues, r = {self.r[r]:g}."
            curves = []
            for nu, each in zip(self.nu, errors[kind, spacing, r], strict=True):
                curves.append(mean := error_curve(f"ν = {nu:g}", sizes, each))
                medians = tuple(np.median(each, axis=0).round(5).tolist())
                curves.append(Curve(f"{mean.label}, median", mean.x, medians, dashed=True))
            yield Plot(caption, "n", f"{_ERRORS[kind]} error", tuple(curves), log_x=True, log_y=True)

    def _tables(self, sizes: Sequence[int], errors: Array) -> Iterator[Table]:
        columns = tuple(f"n = {n}" for n in sizes)
        for name, of_kind in zip(_ERRORS, errors, strict=True):
            rows = []
            for spacing, r, nu in np.ndindex(2, 2, 2):
                each = of_kind[spacing, r, nu]
                cells = (
                    f"{cell}; {median:.3f}" for cell, median in zip(_cells(each), np.median(each, axis=0), strict=True)
                )
                slope = f"{log_slope(sizes, each.mean(axis=0)):.2f} ({slope_error(sizes, each):.2f})"
                rows.append((_SPACINGS[spacing], f"{self.r[r]:g}", f"{self.nu[nu]:g}", *cells, slope))
            yield Table(f"The {name} error: mean; median", ("spaced", "r", "ν", *columns, "slope"), tuple(rows))
        changes = tuple(
            (_ERRORS[kind], _SPACINGS[spacing], f"{self.r[r]:g}", *_cells(np.diff(errors[kind, spacing, r], axis=0)[0]))
            for kind, spacing, r in np.ndindex(2, 2, 2)
        )
        caption = f"The change in the mean error as ν goes from {self.nu[0]:g} to {self.nu[1]:g}, on the same draws"
        yield Table(caption, ("error", "spaced", "r", *columns), changes)


def _cells(errors: Array) -> list[str]:
    return [
        f"{mean:.3f} ({spread:.3f})" for mean, spread in zip(errors.mean(axis=0), standard_errors(errors), strict=True)
    ]

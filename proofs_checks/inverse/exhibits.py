"""A table of derived rates, and the oracle-tuned experiment."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import sympy as sp
from pydantic import BaseModel, ConfigDict, Field

from rateaudit.core.display import Block, Curve, Plot, Table, line
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import SEQUENCE, parse
from rateaudit.core.problem import Problem
from rateaudit.core.symbols import EPS, K
from rateaudit.numerics.inverse.experiment import oracle_risk
from rateaudit.numerics.inverse.simulation import Coefficients
from rateaudit.proofs_checks.claim import Exhibit, Settings
from rateaudit.proofs_checks.inverse.questions import derive
from rateaudit.proofs_checks.inverse.rate_claims import ProblemFields, Weight


class _Row(ProblemFields):
    label: str


class RateTable(Exhibit):
    """The best rate and λ of each problem in `rows`, regime by regime."""

    caption: str = ""
    rows: tuple[_Row, ...]

    def show(self, settings: Settings) -> Sequence[Block]:
        rows: list[tuple[Any, ...]] = []
        for row in self.rows:
            for number, regime in enumerate(derive(row.problem).regimes):
                cells = [regime.condition, regime.rate, regime.lam, regime.optimal]
                words = {None: "undecided", True: "yes", False: "no"}
                shown = [
                    "all" if cell is sp.true else cell if isinstance(cell, sp.Basic) else words[cell] for cell in cells
                ]
                rows.append(("" if number else row.label, *shown))
        return [Table(self.caption, ("Problem", "Regime", "Best rate", "A λ that attains it", "Minimax"), tuple(rows))]


class _Design(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str
    operator: Weight
    signal: Weight
    space: Weight


class Experiment(Exhibit):
    """Simulated risk for each design and penalty, with λ chosen by an oracle from a grid even in log λ."""

    caption: str = ""
    designs: tuple[_Design, ...]
    penalties: dict[str, Weight]
    noise: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field(min_length=2, max_length=100)
    log_lam: tuple[float, float, Annotated[int, Field(ge=1, le=1000)]]
    replications: int = Field(100, ge=2, le=10_000)
    coefficients: int = Field(200, ge=1, le=10_000)

    def show(self, settings: Settings) -> Sequence[Block]:
        generator, noise = np.random.default_rng(settings.seed), np.array(self.noise)
        plots, rows = [], []
        for design in self.designs:
            signal = to_numpy(parse(design.signal, SEQUENCE), [K])(np.arange(1, self.coefficients + 1))
            minimax = derive(Problem(operator=design.operator, space=design.space)).regimes[0].minimax_rate
            reference = None if minimax is None else to_numpy(minimax, [EPS])(noise)
            curves = []
            for name, penalty in self.penalties.items():
                model = Problem(operator=design.operator, space=design.space, penalty=penalty).model
                coefficients, grid = Coefficients(model, self.coefficients), np.linspace(*self.log_lam)
                found = [oracle_risk(coefficients, signal, eps, grid, self.replications, generator) for eps in noise]
                mean, error, at_edge = (
                    tuple(float(f"{value:.6g}") for value in column) for column in zip(*found, strict=True)
                )
                curves.append(Curve(name, self.noise, mean, error))
                ends = [f"{mean[i]:.2e} ({error[i]:.0e})" for i in (0, -1)]
                slopes = [
                    "" if y is None else f"{np.polyfit(np.log(noise), np.log(y), 1)[0]:.2f}" for y in (mean, reference)
                ]
                rows.append((design.label, name, *ends, *slopes, f"{at_edge[0]:.0%}"))
            if reference is not None:
                scaled = reference * np.exp(np.mean(np.log([curve.y for curve in curves]) - np.log(reference)))
                curves.append(
                    Curve("minimax rate, scaled", self.noise, tuple(map(float, scaled.round(12))), dashed=True)
                )
            plots.append(Plot(design.label, "ε", "mean squared error", tuple(curves), log_x=True, log_y=True))
        errors = (f"Error at ε = {self.noise[i]} (s.e.)" for i in (0, -1))
        header = (
            "Design",
            "Penalty",
            *errors,
            "Slope in log ε",
            "Minimax slope",
            f"Smallest λ chosen at ε = {self.noise[0]}",
        )
        method = f" {self.replications} replications, {self.coefficients} coefficients, seed {settings.seed}."
        return [line(self.caption, method), Table("", header, tuple(rows)), *plots]

"""An exhibit that sets surrogates against the four settings, with their formulas and plots."""

from collections.abc import Sequence
from typing import Annotated, Any

import sympy as sp
from pydantic import BeforeValidator, Field

from rateaudit.core.display import Block, Curve, Line, Plot, Table, line
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.surrogates import ETA, NAMED, SETTINGS, THETA, parse_arms
from rateaudit.core.symbols import X
from rateaudit.proofs_checks.claim import Exhibit, Settings
from rateaudit.proofs_checks.surrogates.analysis import analyze_surrogate
from rateaudit.proofs_checks.surrogates.claims import Cost, Surrogate
from rateaudit.proofs_checks.surrogates.results import DELTA, MAXIMISER, PHI, PSI, Finding, SurrogateAnalysis
from rateaudit.theory.surrogates.several_arms import listed

POINTS = 100


class SurrogateTable(Exhibit):
    """By default, the usual five with a symbolic cost and three arms."""

    surrogates: tuple[Surrogate, ...] = Field(default=tuple(NAMED), min_length=1, max_length=12)
    cost: Cost = "c"
    arms: Annotated[int, BeforeValidator(parse_arms)] = 3

    def show(self, settings: Settings) -> Sequence[Block]:
        analyses = {name: analyze_surrogate(name, self.cost, self.arms) for name in self.surrogates}
        header = (
            "Surrogate",
            "Two arms",
            "Withholding",
            f"Pairwise, {self.arms} arms",
            f"Constrained, {self.arms} arms",
        )
        verdicts = [(name, *(_cell(getattr(a, setting)) for setting in SETTINGS)) for name, a in analyses.items()]
        formulas = [
            (
                name,
                a.phi,
                *("none" if part is None else part for part in (a.binary.maximiser, a.binary.psi, a.withholding.delta)),
            )
            for name, a in analyses.items()
        ]
        return [
            Table("Does every maximising sequence choose the best treatment?", header, tuple(verdicts)),
            Table(
                "Maximisers, ψ-transforms and thresholds", ("Surrogate", PHI, MAXIMISER, PSI, DELTA), tuple(formulas)
            ),
            *(line("CONFLICT for ", name, ": ", a.conflict) for name, a in analyses.items() if a.conflict),
            Plot("The surrogates", "x", "φ(x)", _curves(analyses, lambda a: a.phi, X, -1, 2.5)),
            Plot("Their maximisers", "η", "f*(η)", _curves(analyses, lambda a: a.binary.maximiser, ETA, 0.03, 0.97)),
            Plot("Their ψ-transforms", "θ", "ψ(θ)", _curves(analyses, lambda a: a.binary.psi, THETA, 0, 0.999)),
        ]


def _cell(finding: Finding) -> Line:
    if finding.consistent is not False or finding.witness is None or finding.witness.parameters:
        return finding.word
    eta = finding.witness.eta
    return line(finding.word, ", at η = ", listed(eta) if isinstance(eta, tuple) else eta)


def _curves(
    analyses: dict[str, SurrogateAnalysis], part: Any, variable: sp.Symbol, low: float, high: float
) -> tuple[Curve, ...]:
    """A curve that repeats an earlier one over part of its range is dashed, so that both show."""
    ctx = context(20)
    curves: list[Curve] = []
    for name, analysis in analyses.items():
        formula = part(analysis)
        if formula is not None and formula.free_symbols <= {variable}:
            function = to_mpmath(formula, [variable], ctx)
            grid = (low + (high - low) * n / POINTS for n in range(POINTS + 1))
            points = [(x, float(y)) for x in grid if ctx.isfinite(y := function(ctx.mpf(x)))]
            shared = any(len(set(points) & set(zip(c.x, c.y, strict=True))) > POINTS / 4 for c in curves)
            curves.append(Curve(name, tuple(x for x, _ in points), tuple(y for _, y in points), dashed=shared))
    return tuple(curves)

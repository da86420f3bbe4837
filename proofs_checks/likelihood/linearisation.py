"""Claims about the one-step linearisations and their remainders."""

from dataclasses import astuple, replace
from typing import Annotated, Literal

import numpy as np
import sympy as sp
from pydantic import Field

from rateaudit.core.display import Table, line
from rateaudit.core.errors import InputError
from rateaudit.core.formula import Names, parse
from rateaudit.core.printing import as_text
from rateaudit.numerics.likelihood.linearisation import Population, Remainder, scalar_expansion
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.inverse.corroboration import number
from rateaudit.proofs_checks.likelihood.formulas import Pair, agreement, judge_formulas, value
from rateaudit.proofs_checks.verdict import Counterexample, Evidence, Status, Verdict
from rateaudit.theory.likelihood.derivatives import CENTRE, CURVATURE, LINEAR, NOISE, ROOT, root_from_linearisation

_TERMS = (ROOT, LINEAR, CENTRE, CURVATURE, NOISE)
_NAMES: Names = {str(name): name for name in _TERMS}
_SIZES = (10**3, 10**5, 10**7)
_NORM = 0.3  # between 1/(2m) and (1 − 1/(2m))/2 for m = 2


class IdentityClaim(Claim):
    """`left` equals `right`. Both are linear in root, linear (the linearisation), centre, R and N.

    R is G⁻¹ times Taylor's remainder. N is G⁻¹D²l_nλ φ − φ for φ = root − centre, and is 0 unless `sample`.
    """

    left: Annotated[str, formula_in(_NAMES)]
    right: Annotated[str, formula_in(_NAMES)]
    sample: bool = False

    def check(self, settings: Settings) -> Verdict:
        left, right = parse(self.left, _NAMES), parse(self.right, _NAMES)
        if not all(
            side.free_symbols <= set(_TERMS) and (side.as_poly(*_TERMS) or sp.Poly(ROOT**2)).is_linear
            for side in (left, right)
        ):
            raise InputError("left and right must be linear in root, linear, centre, R and N.")
        absent = {} if self.sample else {NOISE: sp.S.Zero}
        solved = absent | {ROOT: root_from_linearisation().xreplace(absent)}
        terms = dict(zip(_TERMS, map(sp.Float, scalar_expansion(self.sample)), strict=True))
        error = float(abs(value(ROOT - solved[ROOT], terms)))
        verdict = judge_formulas(
            line(f"For the {'sample' if self.sample else 'limiting'} score, ", sp.Eq(left, right, evaluate=False), "."),
            {"right": Pair(f"value of {as_text(left)}", left.xreplace(solved), right.xreplace(solved))},
            Evidence("symbolic", line("Expanding the score about the centre gives ", sp.Eq(ROOT, solved[ROOT]), ".")),
            *agreement("A logistic model with one coefficient satisfies that identity", error, 1e-9),
        )
        if verdict.status != Status.REFUTED:
            return verdict
        sides = [value(side, terms) for side in (left, right)]
        summary = line("In a logistic model with one coefficient the two sides are ", number(sides[0], 4), " and ")
        shown = {str(name): round(float(term), 8) for name, term in terms.items()}
        return replace(verdict, counterexample=Counterexample(line(summary, number(sides[1], 4), "."), shown))


class LinearisationClaim(Claim):
    """The root lies within `radius`·d of the centre and, if given, within `constant`·r·d of the linearisation.

    d is the size of the linear term and r = K₂ + K₃d. The `part` is the "bias" or the "noise". Examples can only
    support this: r is a supremum, which they bound from below.
    """

    models: tuple[Literal["density", "hazard", "logistic", "functional"], ...] = Field(min_length=1, max_length=4)
    part: Literal["bias", "noise"]
    radius: float = Field(gt=0)
    constant: float | None = Field(default=None, gt=0)

    def check(self, settings: Settings) -> Verdict:
        bound = f", and within {self.constant:g} r d of the linearisation" if self.constant else ""
        statement = line(f"For the {self.part}, the root is within {self.radius:g} d of the centre{bound}.")
        rows, holds = [], True
        for model in self.models:
            population, rng = Population(model, settings.seed), np.random.default_rng(settings.seed)
            found = [self._measure(population, n, rng, 100 if settings.thorough else 9) for n in _SIZES]
            holds &= found[-1].remainder < found[0].remainder / 2 and found[-1].distance <= self.radius
            holds &= found[-1].remainder <= (self.constant or np.inf) * found[-1].contraction
            for n, r in zip(_SIZES, found, strict=True):
                sizes = (r.linear, r.distance, r.remainder, r.remainder / r.contraction)
                rows.append((model, f"{n:,}", *map(number, sizes)))
        caption = f"Order 2, λ = 0.002 n^(-4/5), norm of order {_NORM}" + "; medians." * (self.part == "noise")
        table = Table(caption, ("model", "n", "d", "distance / d", "remainder / d", "remainder / (r d)"), tuple(rows))
        reason = line(
            "In each example the remainder becomes negligible beside the linear term, and keeps within the bounds."
            if holds
            else "An example exceeds the bounds. That does not refute a statement about limits and suprema."
        )
        evidence = Evidence("numerical" if self.part == "bias" else "simulation", reason, (table,))
        return Verdict(Status.SUPPORTED if holds else Status.UNDECIDED, statement, reason, evidence=(evidence,))

    def _measure(self, population: Population, n: int, rng: np.random.Generator, samples: int) -> Remainder:
        lam = 2e-3 * n**-0.8
        if self.part == "bias":
            return population.bias(lam, _NORM)
        return Remainder(*np.median([astuple(population.noise(lam, _NORM, n, rng)) for _ in range(samples)], axis=0))

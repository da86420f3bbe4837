"""Claims about spectral sums and suprema."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import sympy as sp
from pydantic import Field

from rateaudit.core.display import Table, line
from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_numpy
from rateaudit.core.formula import CONSTANT, Names, parse, parse_condition
from rateaudit.core.symbols import LAM, K, parameter, parameters_of
from rateaudit.numerics.likelihood.spectrum import spectral_sum
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings, formula_in
from rateaudit.proofs_checks.inverse.corroboration import Point, Quantity, number, point_line
from rateaudit.proofs_checks.inverse.order_verdict import Finding, judge_order
from rateaudit.proofs_checks.inverse.rate_claims import IN_LAM, OrderInLam
from rateaudit.proofs_checks.inverse.statements import claimed_line
from rateaudit.proofs_checks.likelihood.formulas import (
    Constant,
    Pair,
    agreement,
    are_identical,
    find_mismatch,
    given_line,
    judge_formulas,
    sample_points,
    value,
)
from rateaudit.proofs_checks.verdict import Correction, Evidence, Status, Verdict
from rateaudit.theory.inverse.judging import Comparison, compare, log_of
from rateaudit.theory.inverse.risk_orders import Side
from rateaudit.theory.likelihood.spectral import sum_constant, sum_exponent, supremum
from rateaudit.theory.orders.regimes import Case, explore
from rateaudit.theory.orders.series import Scale, with_enough_terms

_Y = parameter("y")
_IN_Y: Names = {**IN_LAM, "y": _Y}
_DECADES = (2, 6, 10, 30, 100)


class SpectralSumClaim(Claim):
    """With γ = k^growth, Σ Π(1 + γᵇ)/(1 + λγ)² over the b in `norms` has this `order`, and `constant` if given."""

    growth: Constant
    norms: tuple[Constant, ...] = Field(max_length=4)
    order: OrderInLam
    constant: Constant | None = None
    upper_bound: bool = False
    assume: Conditions = ()

    def check(self, settings: Settings) -> Verdict:
        growth, order = parse(self.growth, CONSTANT), parse(self.order, IN_LAM)
        norms, assumptions = [parse(b, CONSTANT) for b in self.norms], [*map(parse_condition, self.assume)]
        claimed = None if self.constant is None else parse(self.constant, CONSTANT)

        def task(scale: Scale) -> Finding:
            if any(scale.region.sign(b) < 0 for b in norms):
                raise Undecided("the order of a norm must not be negative")
            exponent = sum_exponent(scale, growth, sp.Add(*norms))
            if exponent == sp.oo:
                return Finding(False, Comparison.LARGER, sp.oo, (line("The terms fall no faster than 1/k."),))
            comparison = compare([Side(log_of(LAM**-exponent, scale, LAM))], log_of(order, scale, LAM))
            constant = sum_constant(scale.region, growth, norms, exponent)
            step = line("With u = λγ the sum tends to a Beta integral: ", constant, " times ", LAM**-exponent, ".")
            return Finding(comparison.satisfies(self.upper_bound), comparison, LAM**-exponent, (step,))

        def total(point: Point, decades: int) -> Any:
            return spectral_sum(value(growth, point), [value(b, point) for b in norms], f"1e-{decades}", 10)

        cases = explore(lambda region: with_enough_terms(task, region), assumptions)
        summand = sp.Mul(*(1 + K ** (growth * b) for b in norms)) / (1 + LAM * K**growth) ** 2
        size = claimed_line(order, self.upper_bound) if claimed is None else line("asymptotic to ", claimed * order)
        statement = line("As λ tends to 0, the sum of ", summand, " is ", size, given_line(assumptions), ".")
        parameters = parameters_of(growth, order, *norms, *assumptions, claimed or sp.S.One)
        verdict = judge_order(statement, cases, parameters, Quantity("sum", LAM, total, _DECADES), order)
        if verdict.status != Status.PROVED:
            return verdict
        for case in sorted(cases, key=lambda case: case.region.boundaries())[: None if claimed is not None else 1]:
            verdict = self._with_constant(verdict, case, parameters, growth, norms, order, claimed, total)
            if verdict.status != Status.PROVED:
                break
        return verdict

    @staticmethod
    def _with_constant(
        verdict: Verdict,
        case: Case[Finding],
        parameters: tuple[sp.Symbol, ...],
        growth: sp.Expr,
        norms: list[sp.Expr],
        order: sp.Expr,
        claimed: sp.Expr | None,
        total: Any,
    ) -> Verdict:
        """Add the sharp constant in one region, and judge the claimed one there."""
        assert case.result is not None and case.result.order is not None
        region, point, power = case.region, case.region.witness(parameters), case.result.order
        constant = sum_constant(region, growth, norms, -power.as_coeff_exponent(LAM)[1])
        if point is not None:
            leading = [value(constant * power, {**point, LAM: sp.Rational(1, 10**d)}) for d in _DECADES]
            ratios = [total(point, d) / term for d, term in zip(_DECADES, leading, strict=True)]
            rows = tuple((f"1e-{d}", number(ratio, 6)) for d, ratio in zip(_DECADES, ratios, strict=True))
            summary = line(
                "The sharp constant is ", constant, *(("; shown at ", point_line(point)) if point else ()), "."
            )
            shown = Evidence("numerical", summary, (Table("", ("λ", "sum / leading term"), rows),))
            verdict = replace(verdict, evidence=(*verdict.evidence, shown))
            if 1e-6 < abs(ratios[-1] - 1) >= abs(ratios[-2] - 1):
                return replace(verdict, status=Status.CONFLICT, reason=line("The sum does not approach its constant."))
        if claimed is None:
            return verdict
        scaled = region.reduce(claimed * order) / power
        pair = Pair(
            "constant", constant, scaled.subs(LAM, 1) if sp.simplify(scaled.diff(LAM) / scaled) == 0 else scaled
        )
        if are_identical(pair.derived, pair.claimed) or sp.gammasimp(pair.derived / pair.claimed) == 1:
            return verdict
        if point is None or pair.claimed.has(LAM) or not (mismatch := find_mismatch(pair, [point])):
            raise Undecided(f"the order is right, but the constant was not shown to equal {constant}")
        correction = Correction(line("The constant is ", constant, "."), True, {"constant": constant})
        holds_when = sp.Eq(pair.derived, pair.claimed)
        return Verdict(
            Status.REFUTED, verdict.statement, correction.summary, holds_when, mismatch, correction, verdict.evidence
        )


class SupremumClaim(Claim):
    """The supremum over y > 0 of the rational `function` is `value`. Both may contain lam and parameters."""

    function: Annotated[str, formula_in(_IN_Y)]
    value: Annotated[str, formula_in({**IN_LAM, "y": None})]

    def check(self, settings: Settings) -> Verdict:
        function, claimed = parse(self.function, _IN_Y), parse(self.value, IN_LAM)
        greatest, place = supremum(function, _Y)
        point = next(sample_points(function))
        point.pop(_Y)
        grid = np.geomspace(1e-6, 1e6, 200_001) * float(value(place, point))
        found, derived = np.nanmax(to_numpy(function.xreplace(point), [_Y])(grid)), value(greatest, point)
        return judge_formulas(
            line("The supremum of ", function, " over y > 0 is ", claimed, "."),
            {"value": Pair("supremum", greatest, claimed)},
            Evidence("symbolic", line("The function takes that value at ", sp.Eq(_Y, place), " and never exceeds it.")),
            *agreement(
                "A search finds the same maximum",
                float(abs(found - derived) / (abs(derived) + context(50).eps ** 0.1)),
                1e-6,
            ),
        )

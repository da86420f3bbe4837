"""Claims that a formula is exactly right, or is a bound, for a single coefficient."""

import random
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import sympy as sp

from rateaudit.core.display import line
from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.formula import SEQUENCE, Names, parse
from rateaudit.core.printing import as_decimal
from rateaudit.core.problem import Problem
from rateaudit.core.symbols import EPS, LAM, K, parameter, parameters_of
from rateaudit.numerics.inverse.simulation import estimate
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.inverse.corroboration import Point, number, point_line
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.inverse.first_order import THETA, A, B, G, Y, coefficient_terms
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.orders.signs import RELATION_SIGNS

_NAMES: Names = {"k": K, "lam": LAM, "lamda": LAM, "eps": EPS}
_AS_PARAMETERS = {LAM: parameter("lamda"), EPS: parameter("epsilon"), K: parameter("j")}
_SAMPLES = 20
_QUANTITIES = {
    "estimate": "estimate of a coefficient",
    "bias": "squared bias of a coefficient",
    "worst-bias": "squared bias of a coefficient of size 1/a",
    "variance": "variance of a coefficient",
    "risk": "expected squared error of a coefficient",
}
Formula = Annotated[str, formula_in(_NAMES)]
Weight = Annotated[str, formula_in(SEQUENCE)]


@dataclass(frozen=True)
class _Outcome:
    holds: bool


def _sample_points(symbols: set[sp.Symbol], seed: int) -> list[Point]:
    generator = random.Random(seed)
    names = sorted(symbols, key=str)
    return [{name: sp.Rational(generator.randint(5, 20), 10) for name in names} for _ in range(_SAMPLES)]


def _value(formula: sp.Expr, point: Point) -> Any:
    return to_mpmath(formula.xreplace(point), (), context(40))()


def _mismatch(name: str, point: Point, actual: Any, claimed: Any) -> Counterexample:
    summary = line(
        "With ",
        point_line(point),
        f", the {name} is ",
        number(actual, 4),
        " where the formula gives ",
        number(claimed, 4),
        ".",
    )
    return Counterexample(summary, point, {"actual": as_decimal(actual, 12), "claimed": as_decimal(claimed, 12)})


class CoefficientClaim(Claim):
    """`quantity`, for the minimiser of (y − bη)² + λgη², stands in `relation` to `formula`.

    The formula is in b, g, a, y, theta, lam and eps; `operator`, `penalty` and `space` replace b, g and a.
    """

    quantity: Literal["estimate", "bias", "worst-bias", "variance", "risk"]
    relation: Literal["=", "<=", ">="] = "="
    formula: Formula
    operator: Weight = "b"
    penalty: Weight = "g"
    space: Weight = "a"

    @property
    def _weights(self) -> dict[sp.Symbol, sp.Expr]:
        return {B: parse(self.operator, SEQUENCE), G: parse(self.penalty, SEQUENCE), A: parse(self.space, SEQUENCE)}

    def check(self, settings: Settings) -> Verdict:
        name, signs = _QUANTITIES[self.quantity], RELATION_SIGNS["==" if self.relation == "=" else self.relation]
        truth, claimed = (
            f.xreplace(self._weights) for f in (coefficient_terms()[self.quantity], parse(self.formula, _NAMES))
        )
        verb = {"=": "equals", "<=": "is at most", ">=": "is at least"}[self.relation]
        statement = line(f"The {name} {verb} ", claimed, ".")
        gap = sp.expand_power_exp(truth - claimed).xreplace(_AS_PARAMETERS)
        self._require_either_sign(claimed, gap)
        outcome = tally(explore(lambda region: _Outcome(region.sign(gap) in signs)), parameters_of(gap))
        if outcome.point is None:
            raise Undecided(outcome.reason or "no point was found at which to compare")
        back = {new: old for old, new in _AS_PARAMETERS.items()}
        symbols = truth.free_symbols | claimed.free_symbols
        witness = dict.fromkeys(sorted(symbols, key=str), sp.S.One) | {
            back.get(s, s): v for s, v in outcome.point.items()
        }
        points = [witness, *_sample_points(symbols, settings.seed)]
        measured = [self._measure(point) for point in points]
        worst = max(abs(value / _value(truth, point) - 1) for value, point in zip(measured, points, strict=True))
        reason = line(f"Minimising the objective shows that the {name} is ", truth, ".")
        evidence = (
            Evidence("symbolic", line("That, less the claimed formula, is ", sp.factor(gap).xreplace(back), ".")),
            Evidence(
                "numerical",
                line(
                    f"The estimator agrees with it at {len(points)} points, to a relative ",
                    number(max(worst, 1e-12), 1),
                    ".",
                ),
            ),
        )
        if not worst < 1e-8:
            return Verdict(Status.CONFLICT, statement, reason, evidence=evidence)
        holds_when = outcome.holds_when.xreplace(back)
        if outcome.status == Status.PROVED:
            return Verdict(Status.PROVED, statement, reason, holds_when, evidence=evidence)
        counterexample = _mismatch(name, witness, measured[0], _value(claimed, witness))
        correction = Correction(line(f"The {name} is ", truth, "."), True, {"formula": truth})
        return Verdict(Status.REFUTED, statement, reason, holds_when, counterexample, correction, evidence)

    def _require_either_sign(self, claimed: sp.Expr, gap: sp.Expr) -> None:
        """Signs are decided for positive y and θ, which settles negative ones only for a formula of the right form."""
        symmetric = all(gap.xreplace({name: -name}) == gap for name in (Y, THETA))
        if any(
            word in self.formula.lower() for word in ("abs", "sqrt", "|", "max", "min", "sign", "piecewise")
        ) or not (claimed.is_rational_function(Y, THETA) and (self.relation == "=" or symmetric)):
            raise Undecided("only rational formulas are compared, and bounds only if they are even in y and theta")

    def _measure(self, point: Point) -> float:
        """Run the estimator itself. It is linear, so noise of ±1 gives its exact mean and variance."""
        b, g, a, lam, eps, y, theta = (
            float(_value(formula, dict.fromkeys(formula.free_symbols, sp.S.One) | dict(point)))
            for formula in (*self._weights.values(), LAM, EPS, Y, THETA)
        )
        theta = 1 / a if self.quantity == "worst-bias" else theta
        data = np.array([[y], [b * theta - eps], [b * theta + eps]])
        fitted, *pair = estimate(Problem(operator=repr(b), penalty=repr(g), space="1"), data, repr(lam))[:, 0]
        errors = np.array(pair) - theta
        moments = {"estimate": fitted, "variance": errors.var(), "risk": np.mean(errors**2)}
        return float(moments.get(self.quantity, errors.mean() ** 2))


class DerivativeClaim(Claim):
    """The derivative of `function` in k is `derivative`, as in a first-order condition."""

    function: Formula
    derivative: Formula

    def check(self, settings: Settings) -> Verdict:
        function, claimed = parse(self.function, _NAMES), parse(self.derivative, _NAMES)
        statement, truth = line("The derivative of ", function, " is ", claimed, "."), function.diff(K)
        identical = sp.expand(sp.numer(sp.together(sp.expand(truth - claimed)))) == 0
        ctx, step, mismatch = context(40), sp.Rational(1, 10**12), None
        for point in _sample_points(function.free_symbols | claimed.free_symbols | {K}, settings.seed):
            before, after = (_value(function, {**point, K: point[K] + shift}) for shift in (-step, step))
            slope, value = (after - before) / (2 * ctx.mpf(10) ** -12), _value(claimed, point)
            if abs(slope - value) > 1e-10 * (abs(slope) + abs(value)) + 1e-20 * abs(after):
                mismatch = mismatch or _mismatch("derivative", point, slope, value)
        reason = line("Differentiating gives ", truth, ".")
        evidence = (
            Evidence("symbolic", line(f"The difference {'expands' if identical else 'does not expand'} to zero.")),
            Evidence(
                "numerical", line(f"Central differences {'disagree' if mismatch else 'agree'} at {_SAMPLES} points.")
            ),
        )
        if identical or not mismatch:
            status = Status.SUPPORTED if not identical else Status.CONFLICT if mismatch else Status.PROVED
            return Verdict(status, statement, reason, sp.true if status == Status.PROVED else None, evidence=evidence)
        correction = Correction(line("The derivative is ", truth, "."), True, {"formula": truth})
        return Verdict(Status.REFUTED, statement, reason, None, mismatch, correction, evidence)

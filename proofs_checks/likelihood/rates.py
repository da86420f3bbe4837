"""Claims about how a rate depends on a parameter, and on the size of the truth."""

from dataclasses import replace
from typing import NamedTuple

import sympy as sp
from pydantic import Field

from rateaudit.core.display import Table, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.formula import RATE, parse
from rateaudit.core.problem import Filter
from rateaudit.core.symbols import EPS, K, parameter, parameters_of
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.claim import Claim, Settings
from rateaudit.proofs_checks.inverse.corroboration import least_risk, number, point_line, risk_at_rule, value_at
from rateaudit.proofs_checks.inverse.models import symbolic_model
from rateaudit.proofs_checks.inverse.rate_claims import ProblemFields, Rate
from rateaudit.proofs_checks.inverse.statements import judge_rate
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.inverse.balance import Balance
from rateaudit.theory.inverse.derivation import for_each_case
from rateaudit.theory.inverse.first_order import THETA, B, G, coefficient_terms
from rateaudit.theory.orders.exact import tidy
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.orders.series import iterated_log

_FAR = 1000  # decades of ε
_VERBS = {1: "rises", -1: "falls", 0: "does not change"}


class _Trend(NamedTuple):
    holds: bool
    sign: int
    exponent: sp.Expr


class TrendClaim(ProblemFields, Claim):
    """For large n, the order of the best worst-case risk `rises` with `parameter`; or falls, with `rises = false`."""

    parameter: str = Field(max_length=20)
    rises: bool = True

    def check(self, settings: Settings) -> Verdict:
        model, name, wanted = symbolic_model(self.problem), parameter(self.parameter), 1 if self.rises else -1
        if name not in model.parameters or model.spectrum:
            raise InputError(f'parameter "{self.parameter}": name one that the operator, space, penalty or loss has.')
        statement = line("For ", self.problem.describe(), f": the best risk {_VERBS[wanted]} with ", name, ".")

        def exponent_of(balance: Balance) -> sp.Expr:
            if balance.best is None or set(balance.best.log.above().terms) != {iterated_log(1)}:
                raise Undecided("the best rate is not a power of n")
            return tidy(balance.best.log.terms[iterated_log(1)])

        rates = for_each_case(model, exponent_of)
        exponent = min(rates, key=lambda case: case.region.boundaries()).result
        if any(case.result is None or tidy(case.region.reduce(exponent) - case.result) != 0 for case in rates):
            raise Undecided("the best rate is not one power of n throughout; add assumptions")
        assert exponent is not None
        slope = tidy(exponent.diff(name))
        cases = explore(lambda r: _Trend(r.sign(slope) == wanted, r.sign(slope), exponent), model.assumptions)
        outcome = tally(cases, parameters_of(*model.parameters, *model.assumptions))
        if outcome.outcome is None or outcome.point is None:
            raise Undecided(outcome.reason or "no admissible parameters were found")
        point, sign = outcome.point, outcome.outcome.sign
        points = [point, point | {name: point[name] * sp.Rational(11, 10)}]
        risks = [least_risk(model.at(each), _FAR) for each in points]
        numbers = line("With ", point_line(point), f", the best risk at ε = 1e-{_FAR} is ", number(risks[0]), "; with ")
        numbers = line(numbers, point_line({name: points[1][name]}), " it is ", number(risks[1]), ".")
        reason = line("The best risk is of order ", EPS ** tidy(-exponent), f", which {_VERBS[sign]} with ", name)
        reason = line(reason, "." if outcome.holds_when in (sp.true, sp.false) else " for some parameters.")
        symbolic = line("The exponent of 1/ε has the derivative ", slope, ".")
        evidence = (Evidence("symbolic", symbolic), Evidence("numerical", numbers))
        change = (exponent.xreplace(points[1]) - exponent.xreplace(point)) * _FAR
        if abs(change) > 3 and sign * change > 0 and (risks[1] > risks[0]) != (sign > 0):
            return Verdict(Status.CONFLICT, statement, reason, evidence=evidence)
        if outcome.status == Status.PROVED:
            return Verdict(Status.PROVED, statement, reason, sp.true, evidence=evidence)
        correction = Correction(reason, True, {"rate": EPS ** tidy(-exponent)})
        example = Counterexample(numbers, point)
        return Verdict(Status.REFUTED, statement, reason, outcome.holds_when, example, correction, evidence)


class UniformRateClaim(ProblemFields, Claim):
    """At `lam`, the error is at most one constant times `rate` for every truth in the space, whatever its norm."""

    lam: Rate
    rate: Rate

    def check(self, settings: Settings) -> Verdict:
        model, rule, rate = self.problem.model, parse(self.lam, RATE), parse(self.rate, RATE)
        statement = line("For ", self.problem.describe(), ": at λ of order ", rule, " the error is at most of order ")
        statement = line(statement, rate, ", uniformly over the whole space.")
        first = {B: model.operator, G: model.penalty}
        bias = (coefficient_terms()["bias"].xreplace(first) * model.loss).subs(K, 1)
        if model.filter != Filter() or self.kernel or not (bias / THETA**2).is_positive:
            raise Undecided("this needs Tikhonov's filter, and a penalty that shrinks the first coefficient")
        parameters = parameters_of(*model.parameters, *model.assumptions, rule, rate)
        cases = sorted(explore(lambda region: None, model.assumptions), key=lambda case: case.region.boundaries())
        if (point := cases[0].region.witness(parameters)) is None:
            raise Undecided("no admissible parameters were found")
        claimed, scales = value_at(rate.xreplace(point), EPS, 3), (1, 10**3, 10**6)
        ratios = [
            risk_at_rule(replace(model, radius=model.radius * size**2).at(point), rule.xreplace(point), 3) / claimed
            for size in scales
        ]
        table = Table(
            "At n = 1e6", ("size of the truth", "risk / rate"), tuple(zip(scales, map(number, ratios), strict=True))
        )
        reason = line("The squared bias of the first coefficient is ", bias, ", which has no bound as θ grows.")
        evidence = (Evidence("symbolic", reason), Evidence("numerical", line("The truth was scaled up."), (table,)))
        summary = line("At n = 1e6" if not point else line("With ", point_line(point), " and n = 1e6"), ", scaling the")
        summary = line(summary, " truth by 1e6 takes the risk from ", number(ratios[0]), " to ", number(ratios[-1]))
        example = Counterexample(line(summary, " times the rate. The noise does not change."), point)
        on_a_ball = judge_rate(self.problem, rule, rate, upper_bound=True)[0]
        correction = on_a_ball.correction
        if on_a_ball.status == Status.PROVED:
            summary = line("The bound ", rate, " holds uniformly over each ball of the space, such as J(β₀) ≤ R.")
            correction = Correction(summary, True, {"lam": rule, "rate": rate})
        status = Status.REFUTED if ratios[-1] > ratios[0] else Status.CONFLICT
        return Verdict(status, statement, reason, sp.false, example, correction, evidence)

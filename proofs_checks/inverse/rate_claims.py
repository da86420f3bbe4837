"""Claims about the risk of a problem, as they stand in a claims file."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Self

import sympy as sp
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator, model_validator

from rateaudit.core.display import joined
from rateaudit.core.errors import InputError
from rateaudit.core.formula import CONSTANT, RATE, SEQUENCE, Names, parse
from rateaudit.core.problem import WEIGHTS, Filter, Problem
from rateaudit.core.symbols import LAM
from rateaudit.core.weights import check_weight
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings, formula_in
from rateaudit.proofs_checks.inverse.questions import positive_formula
from rateaudit.proofs_checks.inverse.statements import judge_least_risk, judge_optimality, judge_part, judge_rate
from rateaudit.proofs_checks.verdict import Status, Verdict

IN_LAM: Names = {"lam": LAM, "lamda": LAM, "k": None, "n": None}
Weight = Annotated[str, formula_in(SEQUENCE)]


def _order_in(names: Names) -> BeforeValidator:
    def validate(value: Any) -> str:
        positive_formula(value, "formula", names)
        return str(value)

    return BeforeValidator(validate)


Rate = Annotated[str, _order_in(RATE)]
OrderInLam = Annotated[str, _order_in(IN_LAM)]


class ProblemFields(BaseModel):
    """The fields that state a problem."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    operator: Weight = "1"
    space: Weight
    penalty: Weight | None = None
    kernel: str | None = None
    radius: Annotated[str, formula_in(CONSTANT)] = "1"
    multiplicity: Weight = "1"
    loss: Weight = "1"
    filter: Annotated[str, BeforeValidator(lambda text: str(Filter.read(text)))] = "tikhonov"
    assume: Conditions = ()

    @field_validator(*WEIGHTS)
    @classmethod
    def _is_a_weight(cls, text: str, info: ValidationInfo) -> str:
        check_weight(parse(text, SEQUENCE), str(info.field_name))
        return text

    @model_validator(mode="after")
    def _is_a_problem(self) -> Self:
        _ = self.problem
        return self

    @cached_property
    def problem(self) -> Problem:
        """The problem that the fields state."""
        return Problem(**{name: getattr(self, name) for name in ProblemFields.model_fields})


class RateClaim(ProblemFields, Claim):
    """At `lam`, the worst-case risk is of the order `rate`."""

    lam: Rate
    rate: Rate
    upper_bound: bool = False

    def check(self, settings: Settings) -> Verdict:
        return judge_rate(self.problem, parse(self.lam, RATE), parse(self.rate, RATE), self.upper_bound)[0]


class BestRateClaim(ProblemFields, Claim):
    """At the best λ, the worst-case risk is of the order `rate`."""

    rate: Rate
    upper_bound: bool = False

    def check(self, settings: Settings) -> Verdict:
        return judge_least_risk(self.problem, parse(self.rate, RATE), self.upper_bound)


class MinimaxRateClaim(BestRateClaim):
    """The minimax risk is of the order `rate`."""

    def check(self, settings: Settings) -> Verdict:
        return judge_least_risk(self.problem, parse(self.rate, RATE), self.upper_bound, minimax=True)


class OptimalityClaim(ProblemFields, Claim):
    """At the best λ, the method attains the minimax rate; or, with `optimal = false`, it does not."""

    optimal: bool = True

    def check(self, settings: Settings) -> Verdict:
        return judge_optimality(self.problem, self.optimal)


class BiasVarianceClaim(ProblemFields, Claim):
    """As λ tends to 0, the worst squared bias, the variance over ε² and the cut-off have these orders."""

    bias: OrderInLam | None = None
    variance: OrderInLam | None = None
    cutoff: OrderInLam | None = None
    upper_bound: bool = False

    @model_validator(mode="after")
    def _claims_something(self) -> Self:
        if not (self.bias or self.variance or self.cutoff):
            raise InputError("nothing is claimed. Add a bias, a variance or a cutoff.")
        return self

    def check(self, settings: Settings) -> Verdict:
        parts = {name: text for name in ("bias", "variance", "cutoff") if (text := getattr(self, name))}
        verdicts = [
            judge_part(self.problem, name, parse(text, IN_LAM), self.upper_bound) for name, text in parts.items()
        ]
        severity = [Status.CONFLICT, Status.REFUTED, Status.UNDECIDED, Status.PROVED]
        worst = min(verdicts, key=lambda verdict: severity.index(verdict.status))
        regions = [verdict.holds_when for verdict in verdicts]
        return replace(
            worst,
            statement=joined(" ", (verdict.statement for verdict in verdicts)),
            reason=joined(" ", (verdict.reason for verdict in verdicts)),
            holds_when=None if None in regions else sp.And(*regions),
            evidence=tuple(evidence for verdict in verdicts for evidence in verdict.evidence),
        )

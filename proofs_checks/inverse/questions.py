"""`derive` and `check`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from rateaudit.core.display import Block, Heading, Line, Result, Table, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.formula import RATE, parse
from rateaudit.core.problem import Problem
from rateaudit.proofs_checks.inverse.models import echo, symbolic_model
from rateaudit.proofs_checks.verdict import Status, Verdict
from rateaudit.theory.inverse.derivation import Regime, derive_regimes

_CONSTANTS = {
    "best": "best risk / rate",
    "pinsker": "Pinsker risk / minimax rate",
    "ratio": "best risk / Pinsker risk",
    "bias": "squared bias / its order in lam",
    "variance": "variance / its order in lam",
}


@dataclass(frozen=True)
class Derivation(Result):
    """The best rate of a problem in each regime of its parameters."""

    problem: dict[str, Any]
    regimes: tuple[Regime, ...]
    _echo: Sequence[Line] = field(default=(), repr=False)

    def blocks(self) -> Sequence[Block]:
        return [*self._echo, *(block for regime in self.regimes for block in _regime_blocks(regime))]

    def proposition(self) -> tuple[Line, list[Line]]:
        """Return the result as a statement and the lines of its proof."""
        if unknown := next((regime for regime in self.regimes if regime.rate is None), None):
            raise Undecided(f"there is no proposition to state: {unknown.reason}")
        model = (
            "Observe y = bθ + εξ coefficient by coefficient, with θ in the ellipsoid of weights a and the penalty g."
        )
        statement = joined(
            " ", [model, line(self._echo[0], "."), *self._echo[1:], *map(_regime_sentence, self.regimes)]
        )
        proof = [step for r in self.regimes for step in (*_case_line(r), *r.steps) if "First-order" not in str(step)]
        return statement, proof


def _case_line(regime: Regime) -> list[Line]:
    return [] if regime.condition == sp.true else [line("Case ", regime.condition, ".")]


def _regime_sentence(regime: Regime) -> Line:
    opening = line("As ε tends to 0,") if regime.condition == sp.true else line("If ", regime.condition, ",")
    if regime.rate == sp.oo:
        return line(opening, " the worst-case risk is infinite for every λ.")
    tuning = line() if regime.lam is None else line(", attained at λ of order ", regime.lam)
    grade = {True: " This is the minimax rate.", False: " This is slower than the minimax rate.", None: ""}
    return line(opening, " the least worst-case risk is of order ", regime.rate, tuning, ".", grade[regime.optimal])


def _regime_blocks(regime: Regime) -> list[Block]:
    witness = joined(", ", (sp.Eq(name, value, evaluate=False) for name, value in (regime.witness or {}).items()))
    rows = {
        "best rate": regime.rate,
        "upper envelope": regime.envelope,
        "best lam": regime.lam,
        "squared bias": regime.bias,
        "variance": regime.variance,
        "minimax rate": regime.minimax_rate,
        "rate optimal": {True: "yes", False: "no", None: "undecided"}[regime.optimal],
        "includes boundary": joined("; ", regime.boundaries) if regime.boundaries else None,
        "witness": witness if regime.witness else None,
        **{f"limit of {_CONSTANTS[name]}": _with_value(value) for name, value in regime.constants.items()},
        "note": regime.reason,
    }
    title = line("Result") if regime.condition == sp.true else line("Regime ", regime.condition)
    table = Table("", ("", ""), tuple((label, value) for label, value in rows.items() if value is not None))
    return [Heading(title), table, *(line(f"{number}. ", step) for number, step in enumerate(regime.steps, start=1))]


def _with_value(constant: sp.Expr) -> Line:
    return (
        line(constant, f" = {float(constant):.10g}")
        if constant.is_number and not constant.is_Rational
        else line(constant)
    )


@dataclass(frozen=True)
class RateVerdict(Verdict):
    """The verdict on a tuning rule and its claimed rate."""

    risk_order: sp.Expr | None = None
    """The order that the risk does have at this λ; piecewise if it depends on the parameters."""
    id: str = "check"


def derive(problem: Problem) -> Derivation:
    """Derive the best rate, the λ that attains it and the minimax rate, in every regime of the parameters.

    >>> derive(Problem(operator="1/k", space="k^2", penalty="exp(k^2/2)")).regimes[0].rate
    eps**(8/7)
    """
    try:
        regimes = derive_regimes(symbolic_model(problem))
    except Undecided as reason:
        regimes = (Regime(reason=str(reason)),)
    return Derivation(problem.options(), regimes, echo(problem))


def positive_formula(text: object, label: str, names: Any = RATE) -> sp.Expr:
    """Read an order of magnitude or a tuning rule."""
    formula = parse(text, names, label)
    if formula.is_nonpositive:
        raise InputError(f'{label} "{text}": it must be positive.')
    return formula


def check(problem: Problem, lam: object, rate: object, upper_bound: bool = False) -> RateVerdict:
    """Judge whether the worst-case risk at λ(ε) is of exactly this order, or with `upper_bound` at most this order.

    >>> problem = Problem(operator="1/k", space="k^2", penalty="k^4")
    >>> verdict = check(problem, lam="eps^(8/7)", rate="eps^(8/7)")
    >>> print(verdict.status, verdict.risk_order, verdict.correction.formulas["lam"])
    refuted eps**(16/21) eps**(12/7)
    """
    from rateaudit.proofs_checks.inverse.statements import judge_rate  # `derive` needs no numerical witness

    rule, order = positive_formula(lam, "lam"), positive_formula(rate, "rate")
    try:
        verdict, risk_order = judge_rate(problem, rule, order, upper_bound)
    except Undecided as reason:
        statement = line("For ", problem.describe(), ": at λ = ", rule, " the risk is of order ", order, ".")
        return RateVerdict(Status.UNDECIDED, statement, line(f"Cannot tell: {reason}."))
    return RateVerdict(**vars(verdict), risk_order=risk_order)

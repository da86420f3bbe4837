"""The statements that can be made of a problem's risk, each judged by both witnesses."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, Math, joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.kernels import read_kernel
from rateaudit.core.printing import as_text
from rateaudit.core.problem import Model, Problem
from rateaudit.core.symbols import EPS, LAM, parameters_of
from rateaudit.proofs_checks.inverse import corroboration as numbers
from rateaudit.proofs_checks.inverse.corroboration import FEW_DECADES, Ladder, Point, Quantity
from rateaudit.proofs_checks.inverse.models import numerical_model, symbolic_model
from rateaudit.proofs_checks.inverse.order_verdict import Finding, judge_order, true_order
from rateaudit.proofs_checks.verdict import Correction, Verdict
from rateaudit.theory.inverse import steps
from rateaudit.theory.inverse.balance import Balance
from rateaudit.theory.inverse.derivation import Regime, derive_regimes, for_each_case
from rateaudit.theory.inverse.judging import (
    Comparison,
    as_order,
    compare,
    in_terms_of_lam,
    log_of,
    order_or_none,
    risk_at,
)
from rateaudit.theory.inverse.risk_orders import Side
from rateaudit.theory.orders.series import iterated_log

ASYMPTOTIC = Math(" ~ ", r"\asymp")
_PARTS = {"bias": "worst squared bias", "variance": "variance over ε²", "cutoff": "cut-off"}
_regimes = lru_cache(maxsize=64)(derive_regimes)


def command(name: str, problem: Problem, **extra: Any) -> str | None:
    """Return the command line that asks the same question, if the problem can be typed."""
    if not isinstance(problem.kernel, str | None):
        return None
    words = ["rateaudit", name]
    for option, value in (problem.options() | extra).items():
        for text in value if isinstance(value, list) else [value] if value else []:
            words += [f"--{option.replace('_', '-')}", *([] if text is True else [text])]
    return shlex.join(words)


def claimed_line(order: sp.Expr, upper_bound: bool = False) -> Line:
    """Word a claimed order."""
    return line("at most of order " if upper_bound else "of order ", order)


class _Subject:
    """A problem under judgement, with the formulas that are claimed of it."""

    def __init__(self, problem: Problem, *formulas: sp.Expr) -> None:
        self.problem, self.model = problem, symbolic_model(problem)
        in_kernel = () if problem.kernel is None else read_kernel(problem.kernel).parameters
        self.parameters = parameters_of(*self.model.parameters, *in_kernel, *self.model.assumptions, *formulas)
        self.quantity = partial(Quantity, leeway=numbers.leeway_of(*self.model.weights.values(), *formulas))

    def state(self, *parts: Any) -> Line:
        return line("For ", self.problem.describe(), ": ", *parts, ".")

    def at(self, point: Point) -> Model:
        """The model that the numerical witness gets. With a kernel it is the true spectrum, not its order."""
        return numerical_model(self.problem, point)

    def risk_at(self, rule: sp.Expr) -> Quantity:
        return self.quantity(
            "risk", EPS, lambda point, d: numbers.risk_at_rule(self.at(point), rule.xreplace(point), d)
        )

    def measured(self, name: str, measure: Callable[[Model, int], Any]) -> Quantity:
        return self.quantity(name, EPS, lambda point, decades: measure(self.at(point), decades), FEW_DECADES)

    def best_tuning(self, point: Point) -> Correction | None:
        """Derive the best rate and λ in every regime. Both witnesses then judge that pair as a new claim."""
        regimes = _regimes(self.model)
        if any(regime.lam is None or regime.rate is None for regime in regimes):
            return None
        verified = all(
            regime.witness is not None and self._confirms(regime, {**point, **regime.witness}) for regime in regimes
        )
        here = next(regime for regime in regimes if regime.condition.xreplace(point) == sp.true)
        listed = [{"condition": r.condition, "lam": r.lam, "rate": r.rate, "optimal": r.optimal} for r in regimes]
        formulas = {"lam": here.lam, "rate": here.rate, "regimes": listed}
        return Correction(joined(" ", map(_regime_line, regimes)), verified, formulas)

    def _confirms(self, regime: Regime, point: Point) -> bool:
        ladder = Ladder(replace(self.risk_at(regime.lam), decades=FEW_DECADES), regime.rate, point)
        return len(ladder.samples) > 2 and not ladder.contradicts(regime.rate)


def _regime_line(regime: Regime) -> Line:
    opening = line("The") if regime.condition == sp.true else line("If ", regime.condition, ", the")
    grade = {True: ", which is minimax", False: ", which is not minimax", None: ""}[regime.optimal]
    return line(opening, " best rate is ", regime.rate, f"{grade}; ", LAM, ASYMPTOTIC, regime.lam, " attains it.")


def _infinite(lines: list[Line]) -> Finding:
    return Finding(False, Comparison.LARGER, sp.oo, tuple(lines))


def judge_rate(problem: Problem, lam: sp.Expr, rate: sp.Expr, upper_bound: bool = False) -> tuple[Verdict, Any]:
    """Judge that the risk at λ(ε) has this order. Also return the order that it does have."""
    subject = _Subject(problem, lam, rate)

    def task(balance: Balance) -> Finding:
        orders, lines = balance.orders, steps.bias_variance_steps(balance.orders)
        log_lam, log_rate = (log_of(formula, orders.scale) for formula in (lam, rate))
        if orders.infinite_because:
            return _infinite(lines)
        risk = risk_at(orders, log_lam)
        comparison = risk.compare(log_rate)
        lines.append(steps.risk_at_step(orders.scale.region.reduce(lam), risk))
        lines.append(line(f"So the risk {comparison.value} ", orders.scale.region.reduce(rate), "."))
        dips = risk.bias.dips or risk.variance.dips
        order, parts = order_or_none(risk), [as_order(side.log) for side in (risk.bias, risk.variance)]
        return Finding(
            comparison.satisfies(upper_bound),
            comparison,
            order,
            tuple(lines),
            dips and (order is None or risk.larger().dips),
            None if None in parts else sp.Add(*parts),
        )

    cases = for_each_case(subject.model, task)
    statement = subject.state("at ", LAM, ASYMPTOTIC, lam, " the worst-case risk is ", claimed_line(rate, upper_bound))
    verdict = judge_order(statement, cases, subject.parameters, subject.risk_at(lam), rate, subject.best_tuning)
    rerun = command("check", problem, lam=as_text(lam), rate=as_text(rate), upper_bound=upper_bound)
    return replace(verdict, rerun=rerun), true_order(cases)


def judge_least_risk(problem: Problem, rate: sp.Expr, upper_bound: bool = False, minimax: bool = False) -> Verdict:
    """Judge that the risk at the best λ, or the minimax risk, has this order."""
    subject = _Subject(problem, rate)

    def task(balance: Balance) -> Finding:
        side = balance.minimax if minimax else balance.best
        lines = (
            [steps.minimax_step(balance)]
            if minimax
            else steps.bias_variance_steps(balance.orders) + steps.balance_steps(balance)
        )
        if side is None:
            return _infinite(lines)
        comparison = compare([side], log_of(rate, balance.orders.scale))
        if comparison is Comparison.DIPS and not upper_bound and not minimax:
            raise Undecided("the claimed rate is an envelope of the best risk, which may fall far below it")
        return Finding(comparison.satisfies(upper_bound), comparison, as_order(side.log), tuple(lines), side.dips)

    if minimax:
        quantity, name = subject.measured("minimax risk", _pinsker), "the minimax risk is "
    else:
        quantity, name = subject.measured("best risk", numbers.least_risk), "the worst-case risk at the best λ is "
    statement, cases = subject.state(name, claimed_line(rate, upper_bound)), for_each_case(subject.model, task)
    verdict = judge_order(
        statement, cases, subject.parameters, quantity, rate, (lambda point: None) if minimax else subject.best_tuning
    )
    return replace(verdict, rerun=command("derive", problem))


def _pinsker(model: Model, decades: int) -> Any:
    return numbers.linear_minimax_risk(replace(model, penalty=sp.S.One), decades)


def judge_optimality(problem: Problem, optimal: bool = True) -> Verdict:
    """Judge that the method, at its best λ, does or does not attain the minimax rate."""
    subject = _Subject(problem)

    def task(balance: Balance) -> Finding:
        best, minimax = balance.best, balance.minimax
        lines = [*steps.bias_variance_steps(balance.orders), *steps.balance_steps(balance), steps.minimax_step(balance)]
        if minimax is None:
            raise Undecided("the minimax risk is infinite")
        dips = not balance.optimal and best is not None and (best.dips or minimax.dips)
        order = (
            sp.S.One
            if balance.optimal
            else sp.oo
            if best is None
            else None
            if dips
            else as_order(best.log - minimax.log)
        )
        comparison = Comparison.SAME if balance.optimal else Comparison.LARGER
        return Finding(balance.optimal == optimal, comparison, order, tuple(lines), dips)

    quantity = subject.measured(
        "best risk over the minimax risk", lambda m, d: numbers.least_risk(m, d) / _pinsker(m, d)
    )
    statement = subject.state(f"at its best λ the method is {'' if optimal else 'not '}minimax rate optimal")
    verdict = judge_order(
        statement, for_each_case(subject.model, task), subject.parameters, quantity, sp.S.One, subject.best_tuning
    )
    return replace(verdict, rerun=command("derive", problem))


def judge_part(problem: Problem, part: str, order: sp.Expr, upper_bound: bool = False) -> Verdict:
    """Judge the order in λ of the bias, of the variance over ε², or of the cut-off."""
    subject = _Subject(problem, order)

    def task(balance: Balance) -> Finding:
        orders = balance.orders
        if orders.infinite_because:
            raise Undecided(f"the risk is infinite: {orders.infinite_because}")
        in_cutoff = Side(orders.scale.term(1, iterated_log(1))) if part == "cutoff" else getattr(orders, part)
        side = in_terms_of_lam(orders, in_cutoff)
        comparison = compare([side], log_of(order, orders.scale, LAM))
        lines = tuple(steps.bias_variance_steps(orders))
        return Finding(comparison.satisfies(upper_bound), comparison, as_order(side.log, LAM), lines, side.dips)

    quantity = subject.quantity(
        _PARTS[part], LAM, lambda point, decades: numbers.part_at_lam(subject.at(point), part, decades)
    )
    statement = subject.state(f"as λ tends to 0, the {_PARTS[part]} is ", claimed_line(order, upper_bound))
    return judge_order(statement, for_each_case(subject.model, task), subject.parameters, quantity, order)

"""From a spectrum to a decision: where a kernel is rate optimal, and what it costs at one noise level."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from rateaudit.core.display import Result
from rateaudit.core.problem import Filter, Model, Problem
from rateaudit.core.symbols import GREEK, K, parameter
from rateaudit.theory.inverse.derivation import for_each_case
from rateaudit.theory.orders.regimes import describe_union


@dataclass(frozen=True)
class Setting(Result):
    """One kind of operator with one kind of space. Conditions are on the parameters of the two and of the kernel."""

    name: str
    operator: sp.Expr
    space: sp.Expr
    optimal_when: Any
    saturates_when: Any
    """Where more smoothness no longer lowers the order of the bias."""
    reason: str | None = None
    """Why a condition is None."""


@lru_cache(maxsize=128)
def settings_of(order: sp.Expr, taken: tuple[sp.Symbol, ...]) -> tuple[Setting, ...]:
    """Derive the four settings for a spectrum of this order, in letters other than those `taken`."""
    letters = map(parameter, ["alpha", "beta", "sigma", "tau", *GREEK.values()])
    free = [letter for letter in letters if letter not in taken]
    beta = free.pop(free.index(parameter("beta")) if parameter("beta") in free else 1)
    alpha, one = free[0], sp.S.One
    operators = {"mild": K**-beta, "severe": sp.exp(-beta * K)}
    spaces = {"Sobolev": K**alpha, "analytic": sp.exp(alpha * K)}
    return tuple(
        _setting(f"{kind}, {smoothness}", Model(operator, space, 1 / order, one, one, one, Filter()), alpha)
        for kind, operator in operators.items()
        for smoothness, space in spaces.items()
    )


def _setting(name: str, model: Model, alpha: sp.Symbol) -> Setting:
    cases = for_each_case(
        model, lambda balance: (balance.optimal, balance.best is not None and balance.orders.saturated)
    )
    if reason := next((case.reason for case in cases if case.result is None), None):
        return Setting(name, model.operator, model.space, None, None, reason)

    def where(test: Callable[[Any], bool]) -> Any:
        inside, outside = sp.sift(cases, lambda case: bool(test(case.result)), binary=True)
        condition = describe_union([case.region for case in inside], [case.region for case in outside])
        return condition.xreplace(
            {c: c.reversed for c in condition.atoms(sp.Rel) if c.rhs.has(alpha) and not c.lhs.has(alpha)}
        )

    saturated = where(lambda found: found[1]).replace(sp.Ge, sp.Gt)  # at the threshold itself nothing is lost yet
    if isinstance(saturated, sp.Or):
        clauses = {clause: set(sp.And.make_args(clause)) for clause in saturated.args}
        saturated = sp.Or(*(c for c, tests in clauses.items() if not any(o < tests for o in clauses.values())))
    return Setting(name, model.operator, model.space, where(lambda found: found[0]), saturated)


def tune(problem: Problem, eps: object) -> dict[str, Any]:
    """Find the best λ for a problem with a kernel. Return the fields of `KernelAnalysis` that follow from it."""
    from rateaudit.proofs_checks.inverse.risk import tuning_range

    near = tuning_range(problem, eps)
    numbers = {name: getattr(near.best, name) for name in ("eps", "risk", "pinsker", "ratio")}
    return numbers | {"lam": near.lam, "lam_range": (near.low, near.high), "_curve": near.curve}

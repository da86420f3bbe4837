"""Surrogate values: the usual five by name, and the inputs of a question about one.

A surrogate is a value to maximise, so it is the negative of a loss.
"""

import re
from numbers import Integral
from typing import Literal

import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.formula import SURROGATE, Names, parse
from rateaudit.core.printing import as_text

NAMED = {
    "hinge": "1 - max(1 - x, 0)",
    "least-squares": "1 - (1 - x)^2",
    "exponential": "1 - exp(-x)",
    "squared-hinge": "1 - max(1 - x, 0)^2",
    "logistic": "1 - log(1 + exp(-x))",
}
MAX_ARMS = 1000

ETA = sp.Symbol("eta", positive=True)
"""The first arm's share of the total expected reward."""
THETA = sp.Symbol("theta", positive=True)
"""The argument of the psi-transform, 2*eta - 1."""

Setting = Literal["binary", "withholding", "pairwise", "constrained"]
SETTINGS: tuple[Setting, ...] = ("binary", "withholding", "pairwise", "constrained")


class _Letter(sp.Symbol):
    """A parameter that shares its name with the index of sequences."""


PARAMETERS: Names = {"x": None, "k": _Letter("k", positive=True)}
PHI: Names = {**PARAMETERS, **SURROGATE}
ANSWER: Names = {**PARAMETERS, "eta": ETA, "theta": THETA}


def parse_surrogate(phi: object) -> sp.Expr:
    """Read a formula in x, or one of the names in `NAMED`.

    >>> parse_surrogate("Squared hinge")
    1 - Max(0, 1 - x)**2
    """
    name = re.sub(r"[\s_]+", "-", phi.strip().lower()) if isinstance(phi, str) else ""
    try:
        formula = parse(NAMED.get(name, phi), PHI, "surrogate")
    except InputError:
        if re.fullmatch(r"[a-z]{3,}(-[a-z]{3,})*", name):
            raise InputError(f'surrogate "{phi}": unknown name. Give a formula in x, or: {", ".join(NAMED)}.') from None
        raise
    if formula.free_symbols and not formula.has(SURROGATE["x"]):
        raise InputError(f'surrogate "{as_text(formula)}": it has no x. Write it in the variable x.')
    _refuse_reserved(formula, "surrogate")
    return formula


def parse_cost(cost: object) -> sp.Expr:
    """Read the cost of withholding: a number strictly between 0 and 1/2, or a letter that stands for one."""
    value = parse(cost, PARAMETERS, "cost")
    _refuse_reserved(value, "cost")
    if not value.is_Symbol and not (value.is_number and value.is_positive and (1 - 2 * value).is_positive):
        raise InputError(f'cost "{cost}": it must lie strictly between 0 and 1/2. Try 1/4, or c for a symbolic cost.')
    return value


def parse_arms(arms: object) -> int:
    """Check the number of treatments."""
    if not isinstance(arms, Integral) or not 2 <= int(arms) <= MAX_ARMS:
        raise InputError(f'arms "{arms}": it must be a whole number from 2 to {MAX_ARMS}. Try 3.')
    return int(arms)


def _refuse_reserved(formula: sp.Expr, label: str) -> None:
    if formula.has(ETA, THETA):
        raise InputError(f'{label} "{as_text(formula)}": the answer is written in eta and theta. Use another letter.')

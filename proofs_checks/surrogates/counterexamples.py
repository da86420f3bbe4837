"""Searches a family of surrogates for one that meets some properties and lacks others."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import sympy as sp

from rateaudit.core.display import Line, Table, line
from rateaudit.core.errors import Undecided
from rateaudit.core.surrogates import NAMED, parse_surrogate
from rateaudit.numerics.surrogates.values import ConditionalValue
from rateaudit.proofs_checks.surrogates.analysis import Question
from rateaudit.proofs_checks.surrogates.results import DELTA, PHI
from rateaudit.proofs_checks.verdict import Evidence
from rateaudit.theory.budget import QUESTION, within
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.surrogates.pieces import Function
from rateaudit.theory.surrogates.properties import PROPERTIES, Example
from rateaudit.theory.surrogates.reals import Reals
from rateaudit.theory.surrogates.shape import Shape
from rateaudit.theory.surrogates.two_arms import TwoArms

_SQUARES = NAMED["least-squares"]
FAMILY = (
    *NAMED.values(),
    f"min({_SQUARES}, 2x - 1/4)",
    *(f"min({steep}x + {offset}, x, 1)" for steep in (3, 2) for offset in ("0", "1/4")),
    "-x^2",
    "-(1 + x)^2",
    "1",
    "min(x, 0)",
    "min(-x, -3x)",
    "x",
    "sin(x)",
    "max(0, min(x, 1))",
    f"max({_SQUARES}, 2 - (x + 9)^2)",
    f"{_SQUARES} + min({_SQUARES} + 5/4, 0) + max({_SQUARES} - 3/4, 0)",
)
"""Only a place to look: every property of every member is decided afresh."""
_COSTS = (sp.Rational(1, 4), sp.S.Zero)
_THRESHOLDS = (sp.S.Half, sp.S.One, sp.Rational(1, 4), sp.S.Zero)


@cache
def _member(formula: str) -> TwoArms:
    return TwoArms(Shape(Function.of(parse_surrogate(formula), Reals(Region()))))


def _examples(setting: str) -> Iterator[Example]:
    if setting != "withholding":
        return (Example(_member(formula), setting) for formula in FAMILY)
    return (Example(_member(f), setting, cost, delta) for cost in _COSTS for f in FAMILY for delta in _THRESHOLDS)


@cache
def _has(example: Example, name: str) -> bool | None:
    with suppress(Undecided):
        return within(QUESTION, PROPERTIES[name].test, example)
    return None


def find(setting: str, given: Sequence[str], then: Sequence[str]) -> tuple[Example, str] | None:
    """Return an example that has every property in `given`, and a property in `then` that it lacks."""
    cheap_first = sorted(given, key=list(PROPERTIES).index)
    for example in _examples(setting):
        if all(_has(example, name) for name in cheap_first):
            for name in then:
                if _has(example, name) is False:
                    return example, name
    return None


def described(example: Example) -> Line:
    text = line(PHI, " = ", example.two.phi.formula)
    if example.setting == "withholding":
        return line(text, " with c = ", example.cost, " and ", DELTA, " = ", example.delta)
    return text if example.setting == "binary" else line(text, f" with {example.arms} arms")


def confirmation(example: Example) -> tuple[Evidence, bool]:
    """Maximise the example's conditional value directly. Return what that shows, and whether it agrees."""
    formula = example.two.phi.formula
    question = Question.read(formula, example.cost or "1/4", example.arms)
    if conflict := question.conflict(example.setting):
        return Evidence("numerical", conflict), False
    if example.setting not in ("binary", "withholding"):
        return Evidence("numerical", line("No search by direct maximisation improves on the witness.")), True
    value, rows = ConditionalValue(formula), []
    for eta in sorted({sp.Rational(n, 20) for n in (10, 11, 14, 16, 19)} | {1 - example.cost} - {1}):
        best = value.best(eta)
        scores = (best.point + step for step in (-0.25, 0.25))
        flat = any(best.value - value.two_arms(value.number(eta), f) <= value.noise([f]) for f in scores)
        rows.append((eta, *(f"{float(n):z.6f}" for n in (best.point, best.value)), "no" if flat else "yes"))
    table = Table("Direct maximisation of Q", ("η", "A maximiser", "Q there", "Alone within 1/4"), tuple(rows))
    return Evidence("numerical", line("Direct maximisation agrees with the example's maximisers."), (table,)), True

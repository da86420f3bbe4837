"""The numerical route for a statement about orders: follow the true quantity far out, beside the claimed order."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp

from rateaudit.core.display import Curve, Line, Math, Plot, Table, joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.formula import MAX_LOG_DIGITS
from rateaudit.core.printing import as_decimal, as_latex
from rateaudit.core.problem import Model
from rateaudit.core.symbols import EPS, LAM, K
from rateaudit.numerics.inverse.evaluation import risk_parts
from rateaudit.numerics.inverse.pinsker import pinsker_risk
from rateaudit.numerics.inverse.tuning import RiskCurve
from rateaudit.proofs_checks.verdict import Counterexample, Evidence

Real = Any
Point = Mapping[sp.Symbol, sp.Expr]

DECADES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 300, 1000, 10**4, 10**6, 10**9, 10**15)
FEW_DECADES = (2, 5, 10, 30, 100, 1000, 10**4)
_OFFBEAT_DECADES = (37, 61, 83, 139, 223, 421, 677)  # more phases, for a ratio that swings without bound
_DEEP_DECADES = tuple(10**power for power in (6, 9, 15, 30, 50, 80, 120, 190))  # to outlast a slow start
_TABLE_DECADES = (2, 10, 30, 100, 1000, 10**6, 10**15)
_DRIFT = 12  # in the log of a ratio: more than any constant factor seen in a settled problem
_DIGITS = 3
_NAMES = {EPS: "ε", LAM: "λ", K: "k"}


def _ctx() -> Any:
    return context(MAX_LOG_DIGITS + 30)


def value_at(formula: sp.Expr, variable: sp.Symbol, decades: int) -> Real:
    """Evaluate a formula at ε or λ = 10^-decades, or at k = 10^decades."""
    ctx = _ctx()
    value = to_mpmath(formula, [variable], ctx, careful=True)(ctx.mpf(10) ** (decades if variable == K else -decades))
    if not 0 < value < ctx.inf or abs(ctx.mag(value)) > 10**MAX_LOG_DIGITS:
        raise Undecided(f"{formula} is out of range there")
    return value


@lru_cache(maxsize=4096)
def risk_at_rule(model: Model, rule: sp.Expr, decades: int) -> Real:
    """Return the worst-case risk at ε = 10^-decades and λ = rule(ε)."""
    parts = risk_parts(model, _ctx().ln(value_at(rule, EPS, decades)), _DIGITS)
    return parts.bias[0] + value_at(EPS**2, EPS, decades) * parts.variance.value


def part_at_lam(model: Model, name: str, decades: int) -> Real:
    """Return the bias, the variance over ε², or the cut-off, at λ = 10^-decades."""
    parts = risk_parts(model, -decades * _ctx().ln10, _DIGITS)
    if name != "cutoff":
        return parts.bias[0] if name == "bias" else parts.variance.value
    if not (cutoffs := getattr(parts, "cutoffs", None)):
        raise Undecided("there is no cut-off at this λ")
    return cutoffs[-1].index


@lru_cache(maxsize=1024)
def least_risk(model: Model, decades: int) -> Real:
    """Return the risk at a λ that is within a factor 2 of the best."""
    return RiskCurve(model, -decades * _ctx().ln10, digits=1, exponent_digits=60).rough_best().risk


@lru_cache(maxsize=1024)
def linear_minimax_risk(model: Model, decades: int) -> Real:
    """Return Pinsker's risk."""
    return pinsker_risk(model, -decades * _ctx().ln10, 1)


@dataclass(frozen=True)
class Quantity:
    """Something whose order is claimed, and how the numerical witness evaluates it."""

    name: str
    variable: sp.Symbol
    evaluate: Callable[[Point, int], Real]
    decades: Sequence[int] = DECADES
    leeway: float = 0
    """The log of the largest constant factor that the formulas can put between the quantity and its order."""


def leeway_of(*formulas: sp.Expr) -> float:
    """Bound the log of the factor by which formulas may differ from their orders within the reach of numbers.

    In k + exp(k − 300) it is 300. It has no bound if k^0.999 meets k in an exponent: they part near k = 10³⁰⁰.
    """
    exponents = {node.args[0] for formula in formulas for node in formula.atoms(sp.exp)}
    powers = {node.exp for exponent in exponents for node in exponent.atoms(sp.Pow) if node.base == K}
    if any(high - low < 0.02 for low, high in pairwise(sorted(p for p in powers | {sp.S.One} if p.is_number))):
        return math.inf
    shifts = {exponent.as_coeff_Add()[0] for exponent in exponents}
    numbers = {number for formula in formulas for number in formula.atoms(sp.Rational) if number}
    return 4 * float(sum(map(abs, shifts)) + sum(math.log(max(abs(n.p), n.q)) for n in numbers))


class _Sample(NamedTuple):
    decades: int
    value: Real
    claimed: Real

    @property
    def log_ratio(self) -> Real:
        return _ctx().ln(_ctx().convert(self.value) / self.claimed)


def number(value: Real, digits: int = 3) -> Math:
    """Typeset a number of any size."""
    text = as_decimal(value, digits).rstrip(".")
    mantissa, _, exponent = text.partition("e")
    if len(exponent) > 9:
        power = number(int(exponent), 3)
        return Math(f"10^({power.text})", f"10^{{{power.latex}}}")
    latex = rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
    return Math(text, r"\infty" if text == "inf" else latex)


def point_line(point: Point) -> Line:
    """Show parameter values."""
    return joined(", ", (sp.Eq(name, value, evaluate=False) for name, value in point.items()))


class Ladder:
    """A quantity and its claimed order at one parameter point, over many decades."""

    def __init__(self, quantity: Quantity, claimed: sp.Expr, point: Point, swings: bool = False) -> None:
        self.quantity, self.claimed, self.point, self.swings = quantity, claimed.xreplace(point), point, swings
        self.samples: list[_Sample] = []
        self.obstacle = ""
        self.unsettled = False
        for decades in sorted({*quantity.decades, *(_OFFBEAT_DECADES if swings else ())}):
            if not self._add_sample(decades) and self.samples:
                break

    def _add_sample(self, decades: int) -> bool:
        try:
            order = value_at(self.claimed, self.quantity.variable, decades)
            self.samples.append(_Sample(decades, self.quantity.evaluate(self.point, decades), order))
        except Undecided as reason:
            self.obstacle = str(reason)
            return False
        return True

    def contradicts(self, derived: sp.Expr | None) -> bool:
        """True if the samples run away from the order that the symbolic route derived, however far out they go."""
        while derived is not None and self._drifts(derived):
            further = next((decades for decades in _DEEP_DECADES if decades > self.samples[-1].decades), None)
            if further is None or not self._add_sample(further):
                self.unsettled = self._may_settle(derived)
                return not self.unsettled
        return False

    def _may_settle(self, derived: sp.Expr) -> bool:
        """True if constants explain the gap, or if it is dying down. A wrong power of a log keeps its pace."""
        points = [(math.log(sample.decades), self._gap(sample, derived)) for sample in self.samples[-3:]]
        before, after = (abs(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(points))
        return abs(points[-1][1]) < self.quantity.leeway or after < 0.7 * before < _ctx().inf

    def _gap(self, sample: _Sample, derived: sp.Expr) -> Real:
        """The log of the quantity over its derived order."""
        if derived == sp.oo:
            return _ctx().inf
        order = value_at(derived.xreplace(self.point), self.quantity.variable, sample.decades)
        return sample._replace(claimed=order).log_ratio

    def _drifts(self, derived: sp.Expr) -> bool:
        last = self.samples[-3:]
        if len(last) < 3:
            return False
        if (infinite := [sample.value == _ctx().inf for sample in last]) and (derived == sp.oo or any(infinite)):
            return all(infinite) != (derived == sp.oo)
        try:
            gaps = [self._gap(sample, derived) for sample in last]
        except Undecided:
            return False
        first, second = (after - before for before, after in pairwise(gaps))
        return (
            first * second > 0
            and abs(first) < 3 * abs(second)
            and (first + second > _DRIFT or (first + second < -_DRIFT and not self.swings))
        )

    def _position(self, decades: int) -> Math:
        exponent = decades if self.quantity.variable == K else -decades
        power = len(str(decades)) - 1
        shown = str(exponent) if decades < 10**5 else f"{'-' if exponent < 0 else ''}10^{{{power}}}"
        text = f"1e{exponent}" if decades < 10**7 else f"10^({shown.replace('{', '').replace('}', '')})"
        return Math(text, f"10^{{{shown}}}")

    def _place(self, sample: _Sample) -> Line:
        position, variable = self._position(sample.decades), self.quantity.variable
        return line(Math(f"{variable} = {position.text}", f"{as_latex(variable)} = {position.latex}"))

    def _where(self) -> Line:
        return line("With ", point_line(self.point), ", the ") if self.point else line("The ")

    def evidence(self) -> Evidence:
        """Return the samples as a table and a plot."""
        name, letter, ctx = self.quantity.name, _NAMES[self.quantity.variable], _ctx()
        if not self.samples:
            return Evidence("numerical", line(f"The {name} could not be evaluated: {self.obstacle}."))
        low, high = (number(ctx.exp(extreme(s.log_ratio for s in self.samples)), 2) for extreme in (min, max))
        summary = line(self._where(), f"{name} is between ", low, " and ", high, " times the claimed order, from ")
        summary = line(summary, self._place(self.samples[0]), " to ", self._place(self.samples[-1]), ".")
        if self.unsettled:
            summary = line(summary, " These formulas reach their limit too late for the numbers to bear it out.")
        listed = [s for s in self.samples if s.decades in _TABLE_DECADES or s is self.samples[-1]]
        rows = [(self._position(s.decades), *map(number, (s.value, s.claimed, ctx.exp(s.log_ratio)))) for s in listed]
        table = Table("", (letter, name, "claimed order", "ratio"), tuple(rows))
        drawn = [s for s in self.samples if s.decades <= 1000 and abs(s.log_ratio) < 1e5]
        if len(drawn) < 2:
            return Evidence("numerical", summary, (table,))
        curve = Curve(
            "", tuple(float(s.decades) for s in drawn), tuple(round(float(s.log_ratio / ctx.ln10), 4) for s in drawn)
        )
        level = Curve("", (curve.x[0], curve.x[-1]), (0.0, 0.0), dashed=True)
        axis = "log10 k" if letter == "k" else f"log10(1/{letter})"
        caption = f"The {name} over the claimed order. The two are of the same order if the curve stays bounded."
        return Evidence("numerical", summary, (table, Plot(caption, axis, "log10 ratio", (curve, level), log_x=True)))

    def counterexample(self, direction: int) -> Counterexample:
        """Return an early and a late sample that show the ratio running off in `direction`, or staying put."""
        if not self.samples:
            return Counterexample(line(self._where(), f"claim fails, but has no numbers: {self.obstacle}."), self.point)
        early = self.samples[min(1, len(self.samples) - 1)]

        def gain(sample: _Sample) -> Real:
            return (
                direction * sample.log_ratio - max(0, direction * early.log_ratio) if sample.value < _ctx().inf else 99
            )

        striking = (sample for sample in self.samples if sample.decades >= 30 and gain(sample) > 6)
        late = next(striking, max(self.samples[::-1], key=gain))
        ratios = [_ctx().exp(sample.log_ratio) for sample in (late, early)]
        summary = line(self._where(), f"{self.quantity.name} at ", self._place(late), " is ", number(late.value))
        summary = line(summary, " where the claim has ", number(late.claimed), ": a ratio of ", number(ratios[0], 2))
        summary = line(summary, ", against ", number(ratios[1], 2), " at ", self._place(early), ".")
        if direction and gain(late) < 1:
            summary = line(summary, " The ratio runs off too slowly for numbers to show it; the derivation does.")
        values = {"actual": late.value, "claimed": late.claimed, "ratio": ratios[0]}
        position = {str(self.quantity.variable): f"1e{late.decades if self.quantity.variable == K else -late.decades}"}
        return Counterexample(summary, self.point, position | {key: as_decimal(v, 3) for key, v in values.items()})

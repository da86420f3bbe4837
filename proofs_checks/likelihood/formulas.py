"""Judges claimed formulas against derived ones."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.formula import CONSTANT
from rateaudit.core.printing import as_decimal
from rateaudit.proofs_checks.claim import formula_in
from rateaudit.proofs_checks.inverse.corroboration import Point, number, point_line
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict

Constant = Annotated[str, formula_in(CONSTANT)]
_POINTS = 30
_MAX_EXPANSION = 10**5


class Pair(NamedTuple):
    """What a quantity is, and what it is claimed to be."""

    name: str
    derived: sp.Expr
    claimed: sp.Expr


def value(formula: sp.Expr, point: Point) -> Any:
    """Evaluate a formula to 50 digits. It is nan where the formula is not real."""
    ctx = context(50)
    return to_mpmath(formula, list(point), ctx)(*(to_mpmath(number, (), ctx)() for number in point.values()))


def sample_points(*formulas: sp.Expr) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Yield the same rational points each time. Symbols that are not positive take both signs."""
    generator, names = random.Random(0), sorted(set().union(*(f.free_symbols for f in formulas)), key=str)
    for count in range(_POINTS):
        reach = 20 if count < _POINTS // 2 else 200
        yield {s: sp.Rational(generator.randint(1 if s.is_positive else -reach, reach), 10) for s in names}


def given_line(assumptions: Sequence[Any]) -> Line:
    """Return the clause that states assumptions, if there are any."""
    return line(", given ", joined(", ", assumptions)) if assumptions else line()


def are_identical(first: sp.Expr, second: sp.Expr) -> bool:
    """Return True only if the difference expands to zero."""
    gap = (first - second).rewrite([sp.cosh, sp.sinh, sp.tanh], sp.exp)
    sizes = (len(p.base.args) ** min(abs(p.exp), 99) for p in gap.atoms(sp.Pow) if p.base.is_Add and p.exp.is_Integer)
    if max(sizes, default=0) > _MAX_EXPANSION:
        return gap == 0
    return sp.expand(sp.numer(sp.together(sp.expand_power_exp(gap)))) == 0


def find_mismatch(pair: Pair, points: Sequence[Point] | None = None) -> Counterexample | None:
    """Return a point at which both formulas are real and differ."""
    compared = False
    for point in sample_points(pair.derived, pair.claimed) if points is None else points:
        actual, claimed = value(pair.derived, point), value(pair.claimed, point)
        compared |= bool(context(50).isfinite(actual + claimed))
        if abs(actual - claimed) > 1e-20 * (abs(actual) + abs(claimed)) + 1e-30:
            place = line("With ", point_line(point), ", the ") if point else line("The ")
            summary = line(place, f"{pair.name} is ", number(actual, 4), " where the claim has ", number(claimed, 4))
            values = {"actual": as_decimal(actual, 12), "claimed": as_decimal(claimed, 12)}
            return Counterexample(line(summary, "."), point, values)
    if not compared:
        raise Undecided(f"no point was found at which both formulas for the {pair.name} are real")
    return None


def judge_formulas(
    statement: Line, pairs: Mapping[str, Pair], derivation: Evidence, numerical: Evidence, agrees: bool
) -> Verdict:
    """Return the verdict on several formulas. `agrees` says whether the numerical route bears out the derived ones."""
    reason = joined(" ", (line(f"The {pair.name} is ", pair.derived, ".") for pair in pairs.values()))
    evidence = (derivation, numerical)
    if not agrees:
        return Verdict(Status.CONFLICT, statement, reason, evidence=evidence)
    unproved = {key: pair for key, pair in pairs.items() if not are_identical(pair.derived, pair.claimed)}
    if not unproved:
        return Verdict(Status.PROVED, statement, reason, sp.true, evidence=evidence)
    wrong = {key: found for key, pair in unproved.items() if (found := find_mismatch(pair))}
    if not wrong:
        reason = line(reason, f" The claim agrees at {_POINTS} points, but was not shown to be identical.")
        return Verdict(Status.SUPPORTED, statement, reason, evidence=evidence)
    summary = joined(" ", (line(f"The {pairs[key].name} is ", pairs[key].derived, ".") for key in wrong))
    correction = Correction(summary, True, {key: pairs[key].derived for key in wrong})
    gaps = [sp.factor(pairs[key].derived - pairs[key].claimed) for key in wrong]
    holds_when = sp.And(*(sp.Eq(sp.numer(gap).as_coeff_Mul()[1], 0) for gap in gaps))
    return Verdict(Status.REFUTED, statement, reason, holds_when, next(iter(wrong.values())), correction, evidence)


def agreement(what: str, error: float, limit: float) -> tuple[Evidence, bool]:
    """Report a numerical check. Errors below a thousandth of `limit` are rounding, and are not shown in full."""
    shown = number(max(error, limit / 1000), 1)
    return Evidence("numerical", line(f"{what}, to within ", shown, ".")), bool(error < limit)

"""The claim that a remainder of the linearisations vanishes, or is of a stated order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import sympy as sp
from pydantic import model_validator

from rateaudit.core.display import Line, Table, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context, to_numpy
from rateaudit.core.formula import CONSTANT, Names, parse, parse_condition
from rateaudit.core.printing import as_decimal
from rateaudit.core.symbols import LAM, parameters_of
from rateaudit.numerics.likelihood.spectrum import normal_mean, spectral_peak, spectral_sum
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings, formula_in
from rateaudit.proofs_checks.inverse.corroboration import Point, number, point_line
from rateaudit.proofs_checks.likelihood.formulas import Constant, given_line, value
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.likelihood.derivatives import MODELS, THETA, frechet_kernels
from rateaudit.theory.likelihood.remainders import (
    BIAS,
    K2,
    K3,
    NOISE,
    PARTS,
    N,
    Power,
    Sequences,
    Setting,
    read_power,
    terms,
)
from rateaudit.theory.orders.exact import tidy
from rateaudit.theory.orders.feasibility import simplest_between
from rateaudit.theory.orders.regimes import Case, explore
from rateaudit.theory.orders.series import Scale, with_enough_terms

_QUANTITY: Names = {str(part): part for part in PARTS} | {"n": None, "k": None}
_IN_N_AND_LAM: Names = {"n": N, "lam": LAM, "lamda": LAM, "k": None}
_MAX_DEGREE = 8
Monomial = Annotated[str, formula_in(_IN_N_AND_LAM)]


@dataclass(frozen=True)
class _Outcome:
    holds: bool
    parts: dict[sp.Symbol, Power]
    culprit: Power | None = None
    """A lower bound on the quantity over its claimed order that does not vanish."""


class SideConditionClaim(Claim):
    """`quantity`, a polynomial in d, dn, K2 and K3, tends to 0, or is at most of the `order` in n and lam.

    It is claimed for every λ_n → 0, for those along which `given` tends to 0, or for the one rule `lam`.
    """

    quantity: Annotated[str, formula_in(_QUANTITY)]
    order: Monomial | None = None
    given: Monomial | None = None
    lam: Monomial | None = None
    growth: Constant
    smoothness: Constant = "1"
    alpha: Constant = "alpha"
    norm: Constant | None = None
    embedding: Constant = "0"
    bound: Literal["termwise", "bessel"] = "termwise"
    supremum: Literal["bounded", "whole-space"] = "bounded"
    assume: Conditions = ()

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        if self.given and self.lam:
            raise InputError("given and lam both say which λ is meant. Keep one.")
        quantity = parse(self.quantity, _QUANTITY)
        if quantity.free_symbols - set(PARTS) or not quantity.is_polynomial() or _degree(quantity) > _MAX_DEGREE:
            raise InputError(f"quantity must be a polynomial in d, dn, K2 and K3, of degree at most {_MAX_DEGREE}.")
        if not all(coefficient.is_positive for coefficient in sp.Poly(quantity, *PARTS).coeffs()):
            raise InputError("quantity must have positive coefficients.")
        return self

    @cached_property
    def _setting(self) -> Setting:
        texts = (self.growth, self.smoothness, self.alpha, self.norm or self.alpha, self.embedding)
        growth, smoothness, alpha, norm, embedding = (parse(text, CONSTANT) for text in texts)
        return Setting(growth, smoothness, alpha, norm, embedding, self.bound == "bessel")

    def _sequences(self) -> tuple[Sequences, Line]:
        if not (text := self.lam or self.given):
            return Sequences(), line("As λ tends to 0")
        formula = parse(text, _IN_N_AND_LAM)
        u, v = read_power(formula)
        if not u.is_positive or (self.lam and v != 0):
            raise Undecided("lam must be a negative power of n, and given must fall with n")
        if self.lam:
            return Sequences(1 / u, exactly=True), line("At ", sp.Eq(LAM, formula, evaluate=False))
        return Sequences(tidy(v / u)), line("If λ and ", formula, " tend to 0")

    def check(self, settings: Settings) -> Verdict:
        quantity, assumptions = parse(self.quantity, _QUANTITY), [*map(parse_condition, self.assume)]
        order = parse(self.order or "1", _IN_N_AND_LAM)
        sequences, opening = self._sequences()
        claim = line(" is at most of order ", order) if self.order else line(" tends to 0")
        statement = line(opening, ", ", quantity, claim, given_line(assumptions), ".")
        parameters = tuple(
            name
            for name in parameters_of(
                order,
                sequences.w or sp.S.One,
                *assumptions,
                *(f for f in vars(self._setting).values() if isinstance(f, sp.Expr)),
            )
            if name != N
        )
        cases = self._explore(quantity, read_power(order), sequences, assumptions)
        outcome = tally(cases, parameters)
        if outcome.outcome is None or outcome.point is None:
            reason = line(f"Cannot tell: {outcome.reason or 'no admissible parameters were found'}.")
            if outcome.holds_when is not None:
                reason = line(reason, " The claim is derived when ", outcome.holds_when, ".")
            return Verdict(
                Status.UNDECIDED, statement, reason, outcome.holds_when, evidence=(Evidence("symbolic", reason),)
            )
        parts, point = outcome.outcome.parts, outcome.point
        bound = line("The quantity is at most of order ", sp.Add(*(t.formula() for t in terms(quantity, parts))), ".")
        listed = joined("; ", (line(part, ": ", parts[part].formula()) for part in PARTS if quantity.has(part)))
        numerical, agrees = self._measure_exponents(parts, point)
        evidence = (Evidence("symbolic", line("The spectral sums give these bounds. ", listed, ".")), numerical)
        if not agrees or outcome.status == Status.PROVED:
            return Verdict(outcome.status if agrees else Status.CONFLICT, statement, bound, sp.true, evidence=evidence)
        assert outcome.outcome.culprit is not None
        reason = line("With the supremum in K₃ over every slope, it is at least of order ")
        reason = line(reason, outcome.outcome.culprit.formula() * order, ", which the condition does not control.")
        example = self._counterexample(quantity / order, outcome.outcome.culprit, sequences, point)
        correction = self._stronger_condition(quantity, read_power(order), parts, assumptions)
        return Verdict(Status.REFUTED, statement, reason, outcome.holds_when, example, correction, evidence)

    def _explore(
        self, quantity: sp.Expr, order: Power, sequences: Sequences, assumptions: list[Any]
    ) -> list[Case[_Outcome]]:
        allowed = 0 if self.order else -1

        def task(scale: Scale) -> _Outcome:
            def offenders(parts: dict[sp.Symbol, Power]) -> list[Power]:
                ratios = [term.over(order) for term in terms(quantity, parts)]
                return [ratio for ratio in ratios if sequences.trend(ratio, scale.region) > allowed]

            if not offenders(upper := self._setting.upper(scale)):
                return _Outcome(True, upper)
            if self.supremum == "whole-space" and (found := offenders(self._setting.lower(scale))):
                return _Outcome(False, upper, found[0])
            raise Undecided("for some parameters the upper bound is too weak, and no lower bound shows the claim false")

        return explore(lambda region: with_enough_terms(task, region), assumptions)

    def _values(self, point: Point, lam: Any, n: Any, lower: bool = False) -> dict[sp.Symbol, Any]:
        """Evaluate the sums and suprema behind each part."""
        growth, smoothness, alpha, norm, embedding = (
            value(formula, point) for formula in vars(self._setting).values() if isinstance(formula, sp.Expr)
        )
        third = (
            spectral_peak(growth, norm, lam) if lower or self._setting.bessel else spectral_sum(growth, [norm], lam, 6)
        )
        squares = {
            BIAS: 0 if lower else lam**2 * spectral_peak(growth, 2 + alpha - smoothness, lam),
            NOISE: spectral_sum(growth, [alpha], lam, 6) / n,
            K2: 0 if lower else spectral_sum(growth, [norm + embedding], lam, 6) / n,
            K3: third,
        }
        return {part: context(30).sqrt(square) for part, square in squares.items()}

    def _measure_exponents(self, parts: dict[sp.Symbol, Power], point: Point) -> tuple[Evidence, bool]:
        ctx = context(30)
        near, far = (self._values(point, ctx.mpf(10) ** -decades, 1) for decades in (100, 200))
        rows = [(p, float(value(parts[p].v, point)), float(ctx.log10(far[p] / near[p]) / 100)) for p in PARTS]
        shown = tuple((part, f"{derived:.4f}", f"{measured:.4f}") for part, derived, measured in rows)
        table = Table("Exponents of 1/λ, between λ = 1e-100 and 1e-200", ("bound on", "derived", "measured"), shown)
        agrees = all(abs(derived - measured) < 0.01 for _, derived, measured in rows)
        place = line(" at ", point_line(point)) if point else line()
        return Evidence("numerical", line("The sums were evaluated", place, "."), (table,)), agrees

    def _counterexample(self, ratio: sp.Expr, culprit: Power, sequences: Sequences, point: Point) -> Counterexample:
        """Find λ = n⁻ˣ that meets the condition, along which the lower bound does not vanish."""
        u, v = (side.xreplace(point) for side in culprit)
        w = None if sequences.w is None else sequences.w.xreplace(point)
        if sequences.exactly:
            x = 1 / w  # type: ignore[operator]
        elif u < 0 or v <= 0:
            raise Undecided("no simple sequence was found along which the claim fails")
        else:
            x = simplest_between(u / v, 1 / w if w is not None and w > 0 else sp.oo)
        ctx, sizes = context(30), []
        skew = normal_mean(to_numpy(frechet_kernels(MODELS["logistic"][0])[2] * THETA, [THETA]))
        for n in (ctx.mpf(10) ** 10, ctx.mpf(10) ** 100):
            lam = n ** -value(x, {})
            parts = self._values(point, lam, n, lower=True)
            parts[K3] *= abs(skew)
            sizes.append(
                value(ratio, {**point, N: sp.Float(n), LAM: sp.Float(lam)} | {p: sp.Float(v) for p, v in parts.items()})
            )
        summary = line("Take the logistic model with Gaussian curves and β₀ = 0, where E[ω‴(Z)Z] = ", number(skew), ".")
        summary = line(summary, " With ", point_line({**point, LAM: N**-x}), " the lower bound goes from ")
        summary = line(summary, number(sizes[0]), " at n = 1e10 to ", number(sizes[1]), " at n = 1e100.")
        values = {"at_1e10": as_decimal(sizes[0], 4), "at_1e100": as_decimal(sizes[1], 4)}
        return Counterexample(summary, {**point, "lam": N**-x}, values)

    def _stronger_condition(
        self, quantity: sp.Expr, order: Power, parts: dict[sp.Symbol, Power], assumptions: list[Any]
    ) -> Correction | None:
        """Try each term's own condition, and return one under which the whole claim is derived."""
        for term in (term.over(order) for term in terms(quantity, parts)):
            if term.u.is_positive:
                w = tidy(term.v / term.u)
                if all(
                    case.result and case.result.holds
                    for case in self._explore(quantity, order, Sequences(w), assumptions)
                ):
                    given = Power(sp.S.One, w).formula()
                    return Correction(
                        line("The bounds give the claim if ", given, " tends to 0."), True, {"given": given}
                    )
        return None


def _degree(polynomial: sp.Expr) -> int:
    """Bound the total degree without expanding."""
    if polynomial.is_Pow:
        return _degree(polynomial.base) * int(polynomial.exp) if polynomial.exp.is_Integer else 0
    degrees = [_degree(part) for part in polynomial.args]
    return int(polynomial.is_Symbol) or (sum(degrees) if polynomial.is_Mul else max(degrees, default=0))

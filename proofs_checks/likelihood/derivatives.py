"""Claims about the derivatives of a likelihood, and about Taylor's formula."""

from typing import Annotated, Literal, Self

import numpy as np
import sympy as sp
from pydantic import model_validator

from rateaudit.core.display import Table, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context, to_numpy
from rateaudit.core.formula import Names, parse
from rateaudit.core.symbols import K
from rateaudit.numerics.likelihood.linearisation import taylor_remainder
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.likelihood.formulas import Pair, agreement, judge_formulas, sample_points, value
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.likelihood.derivatives import (
    MODELS,
    OMEGA,
    THETA,
    TRUTH,
    S,
    T,
    Y,
    frechet_kernels,
    taylor_share,
    taylor_weight,
)

_ORDINALS = ("first", "second", "third")
_MEAN0, *_SLOPES = sp.symbols("mean0 omega1 omega2 omega3", real=True)
_IN_THETA: Names = {"theta": THETA}
_NAMES: Names = {str(name): name for name in (THETA, TRUTH, Y, _MEAN0, *_SLOPES)} | {"mean": _SLOPES[0]}
Kernel = Annotated[str, formula_in(_NAMES)]


class FrechetClaim(Claim):
    """The k-th derivative of ∫[ω(θ) − yθ] dA along φ₁, …, φ_k is the integral of the given formula times φ₁…φ_k.

    Formulas are in theta and y; with `limit`, in theta and theta0. `mean` and `mean0` are ω′ at those two, and
    `omega1` to `omega3` are ω's derivatives at theta. Without `omega`, a functional model's ω is arbitrary.
    """

    model: Literal["density", "hazard", "logistic", "functional"] = "functional"
    omega: Annotated[str, formula_in(_IN_THETA)] | None = None
    limit: bool = False
    first: Kernel | None = None
    second: Kernel | None = None
    third: Kernel | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.first or self.second or self.third):
            raise InputError("nothing is claimed. Add a first, second or third derivative.")
        if self.omega is not None and self.model != "functional":
            raise InputError(f'the {self.model} model has its own omega. Drop omega, or use model = "functional".')
        if self.omega is not None and not parse(self.omega, _IN_THETA).has(THETA):
            raise InputError("omega must be a formula in theta.")
        return self

    def check(self, settings: Settings) -> Verdict:
        omega, measure = MODELS[self.model]
        omega = omega if self.omega is None else parse(self.omega, _IN_THETA)
        meanings = {name: omega.diff(THETA, k) for k, name in enumerate(_SLOPES, start=1)}
        meanings[_MEAN0] = omega.diff(THETA).subs(THETA, TRUTH)
        general = omega.has(OMEGA)
        kernels = frechet_kernels(omega, self.limit)
        if general:  # the derivatives of an arbitrary function are independent symbols
            kernels = tuple(
                kernel.xreplace({meaning: name for name, meaning in meanings.items()}) for kernel in kernels
            )
        claimed = {name: parse(text, _NAMES) for name in _ORDINALS if (text := getattr(self, name))}
        pairs = {
            name: Pair(f"{name} derivative", kernel, claimed[name].xreplace({} if general else meanings))
            for name, kernel in zip(_ORDINALS, kernels, strict=True)
            if name in claimed
        }
        listed = joined("; ", (line(f"{name} ", formula) for name, formula in claimed.items()))
        functional = "limiting loss" if self.limit else "loss"
        statement = line("For ω = ", omega, f", integrated against {measure}, the {functional} has the derivatives: ")
        table = Table("", ("derivative", "factor of the directions"), tuple(zip(_ORDINALS, kernels, strict=True)))
        summary = line("The integrand was differentiated along each direction in turn.")
        if self.limit and kernels[1].is_positive:
            summary = line(summary, " The second derivative is positive, so θ₀ is the only minimiser.")
        error = self._difference_error(MODELS["logistic"][0] if general else omega)
        numerical = agreement("Finite differences of the integrand give the same derivatives", error, 1e-9)
        return judge_formulas(line(statement, listed, "."), pairs, Evidence("symbolic", summary, (table,)), *numerical)

    def _difference_error(self, omega: sp.Expr) -> float:
        kernels, step, errors = frechet_kernels(omega, self.limit), sp.Rational(1, 10**10), []
        for point in sample_points(omega, Y, TRUTH):
            below2, below, here, above, above2 = (
                value(omega, point | {THETA: point[THETA] + shift * step}) for shift in range(-2, 3)
            )
            around = [value(omega, point | {THETA: point[TRUTH] + shift * step}) for shift in (-1, 1)]
            mean = (around[1] - around[0]) * step.q / 2 if self.limit else value(Y, point)
            differences = (
                (above - below) * step.q / 2 - mean,
                (above - 2 * here + below) * step.q**2,
                (above2 - 2 * above + 2 * below - below2) * step.q**3 / 2,
            )
            gaps = [
                abs(d - value(g, point)) / (1 + abs(d) + abs(here)) for d, g in zip(differences, kernels, strict=True)
            ]
            errors += [float(max(gaps))] if context(50).isfinite(sum(gaps)) else []
        if not errors:
            raise Undecided("no point was found at which ω is real")
        return sorted(errors)[len(errors) * 9 // 10 - 1]  # a point may fall on a pole, or where ω is too steep


class TaylorClaim(Claim):
    """f(θ + φ) = f(θ) + Df(θ)φ + ∫∫ weight · D²f(θ + stφ)φφ ds dt over the unit square, for every smooth f."""

    weight: Annotated[str, formula_in({"s": S, "t": T})]

    def check(self, settings: Settings) -> Verdict:
        weight = parse(self.weight, {"s": S, "t": T})
        if weight.free_symbols - {S, T}:
            raise InputError("weight: write it in s and t alone.")
        statement = line("Taylor's remainder is the double integral of ", weight, " times D²f(θ + stφ)φφ.")
        share, right = taylor_share(weight, K), taylor_weight()
        reason = line("For f = xᵏ the formula gives ", share, " times the remainder.")
        symbolic = Evidence("symbolic", line(reason, " Polynomials are dense among smooth functions."))

        def error(weight: sp.Expr) -> float:
            return abs(taylor_remainder(to_numpy(weight, (S, T)), np.exp) - (np.e - 2))

        numerical, agrees = agreement(
            "For f = exp, quadrature with the right weight gives the remainder",
            error(weight if share == 1 else right),
            1e-9,
        )
        if share == 1 or not agrees:
            status = Status.PROVED if agrees else Status.CONFLICT
            return Verdict(status, statement, reason, sp.true if agrees else None, evidence=(symbolic, numerical))
        power = next(k for k in range(2, 10**4) if share.subs(K, k) != 1)
        summary = line(
            f"For f = x^{power} from 0 to 1 the remainder is 1, and the formula gives ", share.subs(K, power)
        )
        counterexample = Counterexample(line(summary, "."), {"power": power}, {"claimed": share.subs(K, power)})
        correction = Correction(line("The weight is ", right, "."), True, {"weight": right})
        return Verdict(Status.REFUTED, statement, reason, sp.false, counterexample, correction, (symbolic, numerical))

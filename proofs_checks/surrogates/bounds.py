"""Claims that the psi-transform turns a deficit in surrogate value into a bound on the value lost."""

from itertools import product
from typing import Annotated

import sympy as sp

from rateaudit.core.display import Line, Math, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.formula import parse
from rateaudit.core.surrogates import PARAMETERS, THETA
from rateaudit.core.symbols import parameter, parameters_of
from rateaudit.numerics.surrogates.values import ConditionalValue
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.surrogates.analysis import Question
from rateaudit.proofs_checks.surrogates.claims import Surrogate
from rateaudit.proofs_checks.surrogates.results import BOUND, PHI, PSI, SCALE
from rateaudit.proofs_checks.surrogates.survey import where
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.surrogates.steps import Step

M = parameter("M")
_TOTALS = [sp.Integer(10) ** power for power in (1, 0, -1, 3, -3, 9, -9)]
_GAPS = [sp.Rational(n, 100) for n in (8, 50, 90, 1)] + [sp.Rational(1, 10**4), sp.Rational(1, 10**10)]
_CLAIM = Math(
    "s ψ((V* − V(f))/s) ≤ V*_φ − V_φ(f)", r"s \psi\left(\frac{V^* - V(f)}{s}\right) \le V^*_\varphi - V_\varphi(f)"
)
_POINTWISE = Step.read(
    ["1/2 < eta < 1", "h >= 0"], ["right(0) > 0", "eta*phi(f) + (1 - eta)*phi(-f) = phi(0) + psi"],
    "psi <= eta*phi(f) + (1 - eta)*phi(-f) - eta*phi(-h) - (1 - eta)*phi(h)",
)  # fmt: skip
_ARGUMENT = (
    "Certified: wherever the sign is wrong, Q falls short of its supremum by at least ψ(|2η − 1|). Not machine-checked:"
    " ψ is a supremum of affine functions, so it is convex, and Jensen's inequality with weights (r₁ + r₋₁)/M gives"
    " the bound with s = M; s ψ(d/s) never rises with s."
)


class BoundClaim(Claim):
    """s*psi(value lost / s) is at most the surrogate value lost, where `scale` gives s in terms of M = E[R/p]."""

    phi: Surrogate
    scale: Annotated[str, formula_in(PARAMETERS)] = "M"

    def check(self, settings: Settings) -> Verdict:
        question, scale = Question.read(self.phi), parse(self.scale, PARAMETERS)
        if question.names or set(parameters_of(scale)) - {M} or not scale.is_positive:
            raise InputError("phi must have no parameters, and scale must be a positive formula in M. Correct them.")
        psi = getattr(question.finding("binary"), "psi")  # noqa: B009
        if psi is None or not question.survey.ask(lambda two: two.concave and two.binary.consistent)[0].result:
            raise Undecided("it needs a concave, consistent surrogate whose ψ has a closed form")
        statement = line("For ", PHI, " = ", question.phi, " and every population, ", _CLAIM, " with s = ", scale, ".")
        sound = _POINTWISE.certificates is not None
        symbolic = Evidence("symbolic", line(PSI, " = ", psi, " and ", SCALE, "."), (line(_ARGUMENT),))
        linear = not (psi / THETA).has(THETA)
        holds_when = sp.true if linear else where(explore(lambda region: region.sign(scale - M) >= 0), bool)
        violation = _violation(question.phi, psi, scale)
        if holds_when == sp.true and sound:
            if violation:
                return Verdict(Status.CONFLICT, statement, violation.summary)
            numerical = Evidence("numerical", line("It holds in populations of one kind of patient, at many scales."))
            reason = line("ψ is linear, so the scale cancels." if linear else "The scale is never below M.")
            return Verdict(Status.PROVED, statement, reason, sp.true, evidence=(symbolic, numerical))
        if violation is None:
            raise Undecided("the scale may be below M, but no population that breaks the bound was found")
        return Verdict(
            Status.REFUTED,
            statement,
            line("Multiplying every reward by a constant multiplies both deficits by it, but ψ is not linear."),
            holds_when,
            violation,
            Correction(
                line(BOUND, ", with ", SCALE, "."), sound and not _violation(question.phi, psi, M), {"scale": M}
            ),
            (symbolic, Evidence("numerical", line("The surrogate deficit comes from direct maximisation."))),
        )


def _violation(phi: sp.Expr, psi: sp.Expr, scale: sp.Expr) -> Counterexample | None:
    """Try populations of one kind of patient, scored just below 0."""
    value = ConditionalValue(phi)
    gains = {gap: value.best((1 + gap) / 2).value - value.phi(value.ctx.zero) for gap in _GAPS}
    for total, gap in product(_TOTALS, _GAPS):
        s, lost = scale.subs(M, total), total * gap
        if lost < s:
            bound, deficit = value.number(s * psi.subs(THETA, lost / s)), value.number(total) * gains[gap]
            if bound > deficit + value.number(total) * value.noise([1]):
                rewards = total * (1 + gap) / 2, total * (1 - gap) / 2
                return Counterexample(
                    _story(rewards, lost, float(bound), float(deficit)),
                    {"r1": rewards[0], "r2": rewards[1], "M": total},
                    {"value_deficit": lost, "bound": float(bound), "surrogate_deficit": float(deficit)},
                )
    return None


def _story(rewards: tuple[sp.Expr, sp.Expr], lost: sp.Expr, bound: float, deficit: float) -> Line:
    return line(
        *("With expected rewards ", rewards[0], " and ", rewards[1], " and a score just below 0, the value lost is "),
        *(lost, f". The left side is {bound:.6g}, but the surrogate value lost is only {deficit:.6g}."),
    )

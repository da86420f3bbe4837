"""Claims about the best decision when treatment may be withheld."""

from typing import Annotated, Any

import sympy as sp

from rateaudit.core.display import Line, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.formula import parse
from rateaudit.core.surrogates import ETA, PARAMETERS
from rateaudit.core.symbols import parameter, parameters_of
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.surrogates.survey import where
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.orders.regimes import Case, explore
from rateaudit.theory.orders.signs import Region

C = parameter("c")
Formula = Annotated[str, formula_in(PARAMETERS)]


class RewardClaim(Claim):
    """If withholding earns `reward`, it is best exactly for eta from `low` to `high`. All are formulas in c."""

    reward: Formula
    low: Formula = "c"
    high: Formula = "1 - c"

    def check(self, settings: Settings) -> Verdict:
        reward, low, high = (parse(text, PARAMETERS) for text in (self.reward, self.low, self.high))
        if set(parameters_of(reward, low, high)) - {C}:
            raise InputError("reward, low and high may name the cost c only. Give other letters values.")
        statement = line(
            *("For 0 < c < 1/2, if withholding earns ", reward, ", the right arm 1 and the wrong arm 0,"),
            *(" then withholding is best exactly when ", low, " ≤ η ≤ ", high, "."),
        )
        cases = _compare(reward, low, high)
        worth = line("The three decisions are worth η, 1 − η and ", reward, ", compared in every region of c and η.")
        evidence = (Evidence("symbolic", worth),)
        points = (case.region.witness((C, ETA)) for case in cases if case.result is False)
        if point := next(filter(None, points), None):
            return _refuted(statement, (reward, low, high), point, where(cases, bool), evidence)
        if not all(case.result for case in cases):
            raise Undecided("the three decisions cannot be compared for every c")
        return Verdict(Status.PROVED, statement, line("The two regions are the same."), sp.true, evidence=evidence)


def _compare(reward: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[Case[bool]]:
    def agrees(region: Region) -> bool:
        best = region.sign(reward - ETA) >= 0 and region.sign(reward - 1 + ETA) >= 0
        return best == (region.sign(ETA - low) >= 0 and region.sign(high - ETA) >= 0)

    return explore(agrees, [sp.Lt(C, sp.S.Half), sp.Lt(ETA, 1)])


def _refuted(statement: Line, claimed: Any, point: Any, holds_when: Any, evidence: Any) -> Verdict:
    reward, low, high = claimed
    eta, earned = point[ETA], reward.xreplace(point)
    text = line(
        *("At c = ", point[C], " and η = ", eta, " the arms are worth ", eta, " and ", 1 - eta),
        *(", and withholding ", earned, "."),
    )
    # At the region's upper end withholding ties with the first arm, which is worth eta there.
    if all(case.result for case in _compare(high, low, high)):
        correction = Correction(line("Withholding must earn ", high, "."), True, {"reward": high})
    else:
        verified = all(case.result for case in _compare(reward, 1 - reward, reward))
        summary = line("Withholding is best exactly when ", 1 - reward, " ≤ η ≤ ", reward, ".")
        correction = Correction(summary, verified, {"low": 1 - reward, "high": reward})
    reason = line("With that reward, withholding is best exactly when ", 1 - reward, " ≤ η ≤ ", reward, ".")
    if all(case.result for case in _compare(reward, sp.S.One, sp.S.Zero)):
        reason = line("With that reward, withholding is never best.")
    counterexample = Counterexample(text, {str(name): value for name, value in point.items()}, {"withholding": earned})
    return Verdict(Status.REFUTED, statement, reason, holds_when, counterexample, correction, evidence)

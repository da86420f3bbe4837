"""Is a treatment rule that is trained with this surrogate consistent?"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, line
from rateaudit.core.errors import InputError
from rateaudit.core.formula import parse_condition
from rateaudit.core.surrogates import PARAMETERS, parse_arms, parse_cost, parse_surrogate
from rateaudit.core.symbols import parameters_of
from rateaudit.proofs_checks.surrogates.results import Binary, Finding, SeveralArms, SurrogateAnalysis, Withholding
from rateaudit.proofs_checks.surrogates.second_route import contradiction
from rateaudit.proofs_checks.surrogates.survey import Survey, merged, obstacle, summarised, truth, where
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.surrogates import several_arms
from rateaudit.theory.surrogates.shape import ZERO
from rateaudit.theory.surrogates.two_arms import TwoArms


def analyze_surrogate(
    phi: object, cost: object = "1/4", arms: int = 3, assume: str | Iterable[str] = ()
) -> SurrogateAnalysis:
    """Decide, with a proof or a witness, whether every maximising sequence chooses the best treatment.

    `phi` is a value to maximise: a formula in x, or a name such as "hinge". Withholding earns 1 - `cost`, where the
    cost is a number between 0 and 1/2 or a letter. `assume` holds conditions on the parameters.

    >>> analysis = analyze_surrogate("1 - exp(-x)")
    >>> analysis.binary.consistent, analysis.withholding.delta
    (True, log(3)/2)
    """
    return _analyze(Question.read(phi, cost, arms, assume))


class Question:
    """The checked inputs, from which each setting can be decided on its own."""

    def __init__(self, phi: sp.Expr, cost: sp.Expr, arms: int, assumptions: tuple[Any, ...]) -> None:
        self.phi, self.cost, self.arms = phi, cost, arms
        self.assumptions = (*assumptions, cost < sp.S.Half) if cost.is_Symbol else assumptions
        self.names = parameters_of(phi, cost)
        if strangers := set(parameters_of(*assumptions)) - set(self.names):
            raise InputError(f'an assumption names "{min(map(str, strangers))}", which is no parameter. Drop it.')
        own = [condition for condition in self.assumptions if phi.has(cost) or condition.free_symbols != {cost}]
        self.survey = Survey(phi, own)

    @staticmethod
    def read(phi: object, cost: object = "1/4", arms: int = 3, assume: str | Iterable[str] = ()) -> "Question":
        texts = [assume] if isinstance(assume, str) else assume
        assumptions = tuple(parse_condition(text, PARAMETERS, "assumption") for text in texts)
        return _question(parse_surrogate(phi), parse_cost(cost), parse_arms(arms), assumptions)

    def finding(self, setting: str) -> Finding:
        return _finding(self, setting)

    def conflict(self, setting: str) -> Line | None:
        """Return what direct maximisation finds wrong with the finding, if anything."""
        return _conflict(self, setting)


_question = lru_cache(maxsize=128)(Question)


@lru_cache(maxsize=512)
def _finding(question: Question, setting: str) -> Finding:
    ask, names = question.survey.ask, parameters_of(question.phi)
    if setting == "binary":
        formulas = merged(ask(lambda two: two.maximiser)), merged(ask(lambda two: two.psi))
        return Binary(**summarised(ask(lambda two: two.binary), names), maximiser=formulas[0], psi=formulas[1])
    if setting == "withholding":
        cases = ask(lambda two: two.withholding(two.reals.region.reduce(question.cost)), *question.assumptions)
        parts = ("delta", "delta_range", "equation", "delta_for_exact_maximisers")
        found = {part: merged(cases, lambda decision, part=part: getattr(decision, part)) for part in parts}  # type: ignore[misc]
        return Withholding(**summarised(cases, question.names), cost=question.cost, **found)
    method = getattr(several_arms, setting)
    return SeveralArms(**summarised(ask(lambda two: method(two, question.arms)), names), arms=question.arms)


@lru_cache(maxsize=512)
def _conflict(question: Question, setting: str) -> Line | None:
    finding = question.finding(setting)
    if finding.holds_when is None and finding.witness is None:
        return None
    points = (case.region.witness(question.names) for case in explore(lambda region: True, question.assumptions))
    return contradiction(question.phi, setting, finding, next(filter(None, points), {}))


@lru_cache(maxsize=128)
def _analyze(question: Question) -> SurrogateAnalysis:
    ask, notes = question.survey.ask, []

    def decide(word: str, test: Callable[[TwoArms], bool]) -> bool | None:
        cases = ask(test)
        condition = where(cases, bool)
        if condition is None:
            notes.append(line(f"Whether it is {word} is undecided. ", obstacle(cases)))
        elif truth(condition) is None:
            notes.append(line(f"It is {word} exactly when ", condition, "."))
        return truth(condition)

    concave = decide("concave", lambda two: two.shape.concave)
    bounded = decide("bounded above", lambda two: two.shape.bounded_above)
    if concave is False and (chord := merged(ask(lambda two: two.shape.chord_above()))):
        notes.append(line("It lies below its chord from ", chord[0], " to ", chord[1], " at the midpoint."))
    settings = ("binary", "withholding", "pairwise", "constrained")
    findings: dict[str, Any] = {setting: question.finding(setting) for setting in settings}
    return SurrogateAnalysis(
        question.phi,
        concave,
        bounded,
        slopes_at_zero=merged(ask(lambda two: two.shape.slopes(ZERO))),
        kinks=merged(ask(lambda two: two.shape.kinks)),
        notes=tuple(notes),
        hint=None if findings["binary"].consistent else loss_hint(question),
        conflict=next(filter(None, map(question.conflict, settings)), None),
        **findings,
    )


def loss_hint(question: Question) -> Line | None:
    """Say so if the formula falls at 0 and its negative is a sound surrogate."""
    falls = question.survey.ask(lambda two: two.reals.compare(two.phi(-sp.S.One), two.phi(sp.S.One)) > 0)
    if not any(case.result for case in falls):
        return None
    negative = Survey(-question.phi, question.survey.assumptions)
    opening = line("this looks like a loss. A surrogate is a value to maximise, so negate it: ", -question.phi)
    if all(case.result for case in negative.ask(lambda two: two.binary.consistent)):
        return line(opening, " is consistent with two arms.")
    if all(case.result for case in negative.ask(lambda two: two.concave and two.shape.bounded_above)):
        return line(opening, " is concave and bounded above.")
    return None

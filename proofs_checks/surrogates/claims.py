"""Claims about one surrogate: its shape, its consistency in one setting, and the formulas that go with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import sympy as sp
from pydantic import BeforeValidator, model_validator

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.formula import parse
from rateaudit.core.surrogates import ANSWER, ETA, PARAMETERS, THETA, Setting, parse_arms, parse_cost, parse_surrogate
from rateaudit.core.symbols import parameters_of
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings, formula_in
from rateaudit.proofs_checks.surrogates.analysis import Question, loss_hint
from rateaudit.proofs_checks.surrogates.results import DELTA, MAXIMISER, PHI, PSI
from rateaudit.proofs_checks.surrogates.survey import merged, obstacle, values_of, where
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.orders.regimes import Case
from rateaudit.theory.surrogates import comparisons
from rateaudit.theory.surrogates.properties import Example
from rateaudit.theory.surrogates.two_arms import TwoArms


def _read_by(reader: Callable[[Any], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: (reader(value), str(value))[1])


Surrogate = Annotated[str, _read_by(parse_surrogate)]
Cost = Annotated[str, _read_by(parse_cost)]
Answer = Annotated[str, formula_in(ANSWER)]
Number = Annotated[str, formula_in(PARAMETERS)]
_PLACES = {"binary": "with two arms", "withholding": "with withholding at cost "}
_SETTING_OF = {"maximiser": "binary", "psi": "binary", "delta": "withholding"}


@dataclass(frozen=True)
class _Part:
    """One assertion of a claim: how it reads, its test in each regime, and what is true instead."""

    statement: Line
    test: Callable[[TwoArms], bool]
    truth: Callable[[], tuple[Line, dict[str, Any]]]


class SurrogateClaim(Claim):
    """Every field that is filled in is asserted. With no assertion, the claim is that `phi` is consistent."""

    phi: Surrogate
    setting: Setting = "binary"
    cost: Cost = "1/4"
    arms: Annotated[int, BeforeValidator(parse_arms)] = 3
    assume: Conditions = ()
    consistent: bool | None = None
    concave: bool | None = None
    bounded_above: bool | None = None
    kinks: tuple[Number, ...] | None = None
    """All the points where it is not differentiable."""
    differs_from: Surrogate | None = None
    maximiser: Answer | None = None
    """In eta, for 1/2 < eta < 1."""
    psi: Answer | None = None
    delta: Number | None = None

    @model_validator(mode="after")
    def _fields_fit_the_setting(self) -> Self:
        wanted = {**_SETTING_OF, "cost": "withholding"}
        for field in sorted(self.model_fields_set & set(wanted)):
            if wanted[field] != self.setting:
                raise ValueError(
                    f'{field} has no meaning in the {self.setting} setting. Set setting = "{wanted[field]}".'
                )
        if "arms" in self.model_fields_set and self.setting in _PLACES and self.arms != 2:
            raise ValueError(f'the {self.setting} setting has two arms. Set setting = "pairwise" or "constrained".')
        return self

    def check(self, settings: Settings) -> Verdict:
        question = Question.read(self.phi, self.cost, self.arms, self.assume)
        parts = list(self._parts(question)) or [self._consistency(question, True)]
        assumed = line(" when ", joined(" and ", question.assumptions)) if question.assumptions else ""
        shown = self.phi if self.differs_from else question.phi  # reading may already have made the two alike
        statement = line(PHI, " = ", shown, " ", joined("; ", (part.statement for part in parts)), assumed, ".")
        outcomes = [(part, question.survey.ask(part.test, *question.assumptions)) for part in parts]
        evidence: tuple[Evidence, ...] = ()
        if self._is_about_consistency():
            if conflict := question.conflict(self.setting):
                return Verdict(Status.CONFLICT, statement, conflict)
            evidence = self._evidence(question)
        for part, cases in outcomes:
            points = (case.region.witness(question.names) for case in cases if case.result is False)
            if (point := next((point for point in points if point is not None), None)) is not None:
                whole = question.survey.ask(lambda two: all(p.test(two) for p in parts), *question.assumptions)
                return self._refuted(question, statement, part, point, where(whole, bool), evidence)
        for _, cases in outcomes:
            if not all(case.result for case in cases):
                return Verdict(Status.UNDECIDED, statement, obstacle(cases), evidence=evidence)
        reason = question.finding(self.setting).reason if evidence else line("Its pieces are resolved exactly.")
        return Verdict(Status.PROVED, statement, reason, sp.true, evidence=evidence or (Evidence("symbolic", reason),))

    def _is_about_consistency(self) -> bool:
        shape = (self.concave, self.bounded_above, self.kinks, self.differs_from)
        asked = (self.consistent, self.maximiser, self.psi, self.delta)
        return any(value is not None for value in asked) or all(value is None for value in shape)

    def _evidence(self, question: Question) -> tuple[Evidence, ...]:
        finding = question.finding(self.setting)
        symbolic = Evidence("symbolic", finding.reason, tuple(finding.formulas()))
        scores = [getattr(finding, name, None) for name in ("maximiser", "delta")] + [
            finding.witness and finding.witness.f
        ]
        if all(score is None or sp.Tuple(score).has(sp.oo, -sp.oo) for score in scores):
            return (symbolic,)
        return symbolic, Evidence("numerical", line("Direct maximisation finds no score that beats the derived ones."))

    def _refuted(
        self, question: Question, statement: Line, part: _Part, point: Any, holds_when: Any, evidence: Any
    ) -> Verdict:
        truth, formulas = part.truth()
        finding = question.finding(self.setting) if evidence else None
        witness = finding.witness if finding else None
        point = (witness and witness.parameters) or point
        at = line("For ", values_of(point), ": ") if point and not (witness and witness.parameters) else ""
        values = {"eta": witness.eta, "f": witness.f} if witness else formulas
        hint = loss_hint(question) if witness else None
        return Verdict(
            Status.REFUTED,
            statement,
            line("It is false that it ", part.statement, "."),
            holds_when,
            Counterexample(line(at, finding.reason if finding and witness else truth), point, values),
            Correction(line(truth, *([" Hint: ", hint] if hint else [])), True, formulas),
            evidence or (Evidence("symbolic", truth),),
        )

    def _parts(self, question: Question) -> Iterator[_Part]:
        def ask(test: Callable[[TwoArms], Any]) -> list[Case[Any]]:
            return question.survey.ask(test)

        for name in ("concave", "bounded_above"):
            if (claimed := getattr(self, name)) is not None:
                yield _flag(question, name.replace("_", " "), claimed, lambda two, n=name: getattr(two.shape, n))  # type: ignore[misc]
        if self.kinks is not None:
            points = [parse(text, PARAMETERS) for text in self.kinks]
            yield _Part(
                _kinked(points),
                lambda two: comparisons.has_kinks(two, points),
                lambda: _found_kinks(merged(ask(lambda two: two.shape.kinks))),
            )
        if self.differs_from is not None:
            other = parse_surrogate(self.differs_from)
            same = line("It equals ", other, " at every x.")
            yield _Part(line("differs from ", other), lambda two: comparisons.differs(two, other), lambda: (same, {}))
        if self.consistent is not None:
            yield self._consistency(question, self.consistent)
        for name, symbol in (("maximiser", MAXIMISER), ("psi", PSI), ("delta", DELTA)):
            if (text := getattr(self, name)) is not None:
                yield self._formula(question, name, symbol, parse(text, ANSWER))

    def _consistency(self, question: Question, claimed: bool) -> _Part:
        def consistent(two: TwoArms) -> bool:
            return (
                Example(two, self.setting, two.reals.region.reduce(question.cost), arms=self.arms).decision().consistent
            )

        place = _PLACES.get(self.setting, f"in the {self.setting} method with {self.arms} arms")
        return _flag(
            question, line("consistent ", place, *[question.cost][: self.setting == "withholding"]), claimed, consistent
        )

    def _formula(self, question: Question, name: str, symbol: Any, claimed: sp.Expr) -> _Part:
        allowed = {*question.names, *{"maximiser": [ETA], "psi": [THETA]}.get(name, [])}
        if strangers := set(parameters_of(claimed)) - allowed:
            raise Undecided(f"{name} names {min(map(str, strangers))}, which is not a parameter of the surrogate")

        def test(two: TwoArms) -> bool:
            formula, cost = (two.reals.region.reduce(part) for part in (claimed, question.cost))
            return (
                comparisons.is_threshold(two, cost, formula)
                if name == "delta"
                else comparisons.MATCHES[name](two, formula)
            )

        def truth() -> tuple[Line, dict[str, Any]]:
            finding = question.finding(self.setting)
            if (found := getattr(finding, name)) is None:
                return line("It has no such formula: it is ", finding.word, "."), {}
            return line(symbol, " = ", found, "."), {name: found}

        return _Part(line("has ", symbol, " = ", claimed), test, truth)


def _flag(question: Question, word: Any, claimed: bool, test: Callable[[TwoArms], bool]) -> _Part:
    def truth() -> tuple[Line, dict[str, Any]]:
        condition = where(question.survey.ask(test, *question.assumptions), bool)
        if condition in (sp.true, sp.false):
            return line("It is " if condition else "It is not ", word, "."), {}
        if condition is None:
            return line("For some parameters it is ", "not " if claimed else "", word, "."), {}
        return line("It is ", word, " exactly when ", condition, "."), {}

    return _Part(line("is " if claimed else "is not ", word), lambda two: test(two) == claimed, truth)


def _kinked(points: Any) -> Line:
    return (
        line("is differentiable except at ", joined(", ", points)) if points else line("is differentiable everywhere")
    )


def _found_kinks(points: Any) -> tuple[Line, dict[str, Any]]:
    if points is None:
        return line("Its kinks depend on the parameters."), {}
    return line("It ", _kinked(points), "."), {"kinks": points}

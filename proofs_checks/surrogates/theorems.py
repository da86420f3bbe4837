"""Claims that hold for every surrogate with given properties."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import sympy as sp
from pydantic import Field, model_validator

from rateaudit.core.display import Block, Heading, Line, Table, joined, line
from rateaudit.core.surrogates import Setting
from rateaudit.proofs_checks.claim import Claim, Settings
from rateaudit.proofs_checks.surrogates import counterexamples
from rateaudit.proofs_checks.surrogates.steps import Named, step_row
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.surrogates.lemmas import Lemma
from rateaudit.theory.surrogates.properties import PROPERTIES, Example, consequences, proof, vocabulary

_PLACES = {
    "binary": "With two arms",
    "withholding": "With withholding at a threshold δ ≥ 0, which earns 1 − c for some 0 ≤ c < 1/2",
    "pairwise": "In the pairwise method, with any number of arms",
    "constrained": "In the constrained method, with any number of arms",
}


class TheoremClaim(Claim):
    """Every surrogate with the properties `given` has the properties `then`; with `iff`, the converse holds too."""

    setting: Setting = "binary"
    assume: tuple[str, ...] = ()
    """Standing properties, which both directions may use."""
    given: tuple[str, ...] = ()
    then: tuple[str, ...] = Field(min_length=1)
    iff: bool = False

    @model_validator(mode="after")
    def _known_properties(self) -> Self:
        known = vocabulary(self.setting)
        if unknown := [name for name in (*self.assume, *self.given, *self.then) if name not in known]:
            raise ValueError(f'"{unknown[0]}" is no property in this setting. Choose from: {", ".join(known)}.')
        return self

    def check(self, settings: Settings) -> Verdict:
        standing = f", where {_words(self.assume)}" if self.assume else ""
        claim = f"{_words(self.then)} if and only if {_words(self.given)}" if self.iff else _words(self.then)
        claim = f"if {_words(self.given)}, then {claim}" if self.given and not self.iff else claim
        statement = line(f"{_PLACES[self.setting]}{standing}: {claim}.")
        directions = [(self.given, self.then), (self.then, self.given)][: 1 + self.iff]
        evidence, undecided = [], False
        for given, then in directions:
            hypotheses = tuple(dict.fromkeys((*self.assume, *given)))
            lemmas = proof(self.setting, hypotheses, then)
            if found := counterexamples.find(self.setting, hypotheses, then):
                if lemmas is not None:
                    text = line("It follows from the lemmas, yet fails for ", counterexamples.described(found[0]), ".")
                    return Verdict(Status.CONFLICT, statement, text)
                return self._refuted(statement, hypotheses, then, *found)
            undecided |= lemmas is None
            evidence += [] if lemmas is None else [self._proved(hypotheses, then, lemmas)]
        if undecided:
            reason = "It does not follow from the known lemmas, and no counterexample was found."
            return Verdict(Status.UNDECIDED, statement, line(reason), evidence=tuple(evidence))
        reason = "It follows from lemmas whose inequalities and identities are certified for a general concave φ."
        return Verdict(Status.PROVED, statement, line(reason), sp.true, evidence=tuple(evidence))

    def _proved(self, given: Sequence[str], then: Sequence[str], lemmas: list[Lemma]) -> Evidence:
        details: list[Block] = []
        for lemma in lemmas:
            rows = tuple((title[0].upper() + title[1:], *step_row(step)) for title, step in lemma.steps)
            header = ("Step", "Statement", "Certificate", "Fails without")
            details += [Heading(line(lemma.name)), Table("", header, rows)]
            details.append(line("Not machine-checked: ", lemma.unchecked))
        dropped = tuple((PROPERTIES[name].words, self._without(name, given, then)) for name in given)
        details.append(Table("What happens without each hypothesis", ("Hypothesis", "Without it"), dropped))
        return Evidence("symbolic", line(f"Certified steps show that {_words(then)}."), tuple(details))

    def _without(self, name: str, given: Sequence[str], then: Sequence[str]) -> Line:
        rest = [other for other in given if other != name]
        if proof(self.setting, rest, then) is not None:
            return line("The conclusion still follows.")
        if found := counterexamples.find(self.setting, rest, then):
            return line("It fails for ", counterexamples.described(found[0]), ".")
        return line("The proof fails, but no counterexample was found.")

    def _refuted(
        self, statement: Line, given: Sequence[str], then: Sequence[str], example: Example, lacking: str
    ) -> Verdict:
        values: dict[str, Any] = {"phi": example.two.phi.formula}
        values |= {"c": example.cost, "delta": example.delta} if self.setting == "withholding" else {}
        text = line(
            counterexamples.described(example), f" meets the hypotheses, but it is false that {_words([lacking])}."
        )
        if lacking in ("consistent", "harmless-ties") and self.setting != "withholding":
            text = line(text, " ", example.decision().reason)
        numerical, agrees = counterexamples.confirmation(example)
        if not agrees:
            return Verdict(Status.CONFLICT, statement, numerical.summary)
        extra = self._missing_hypotheses(given, then)
        follows = [name for name in then if name in consequences(self.setting, given)]
        parts = [f"It holds if also {_words(extra)}."] if extra else []
        if follows and proof(self.setting, given, follows) is not None:
            parts.append(f"As it stands, it follows only that {_words(follows)}.")
        return Verdict(
            Status.REFUTED,
            statement,
            line(f"The hypotheses do not ensure that {_words([lacking])}."),
            holds_when=sp.And(*(Named(name.replace("-", "_")) for name in extra)) if extra else None,
            counterexample=Counterexample(text, values),
            correction=Correction(joined(" ", parts), True) if parts else None,
            evidence=(Evidence("symbolic", line("Each property of the counterexample is decided exactly.")), numerical),
        )

    def _missing_hypotheses(self, given: Sequence[str], then: Sequence[str]) -> tuple[str, ...]:
        """Return the fewest further properties from which the conclusion follows, other than by restating it."""
        spare = [name for name in vocabulary(self.setting) if name not in (*given, *then)]
        options = (extra for size in (1, 2, 3, 4) for extra in combinations(spare, size))
        return next((extra for extra in options if proof(self.setting, (*given, *extra), then)), ())


def _words(names: Sequence[str]) -> str:
    *first, last = [PROPERTIES[name].words for name in names] or ["nothing more is assumed"]
    return f"{', '.join(first)} and {last}" if first else last

"""What a checker returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NoReturn

import sympy as sp

from rateaudit.core.display import Block, Heading, Line, Result, as_json, line
from rateaudit.core.errors import Undecided


class Status(StrEnum):
    """How far a claim has been established."""

    PROVED = "proved"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    CONFLICT = "conflict"


@dataclass(frozen=True)
class Evidence:
    """What one route found. `details` holds its steps, tables and plots."""

    route: Literal["symbolic", "numerical", "simulation"]
    summary: Line
    details: tuple[Block, ...] = ()


@dataclass(frozen=True)
class Counterexample:
    """Exact parameter values at which the claim fails, and the numbers that show it."""

    summary: Line
    parameters: Mapping[str, Any] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Correction(Result):
    """A true statement to put in the claim's place. In JSON, `formulas` stand beside the other keys."""

    summary: Line
    verified: bool
    formulas: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {"summary": str(self.summary), "verified": self.verified, **as_json(self.formulas)}


@dataclass(frozen=True)
class Verdict(Result):
    """The outcome for one claim. It has no truth value, because "undecided" is neither true nor false."""

    status: Status
    statement: Line
    """The claim as it was read."""
    reason: Line
    """The finding in a sentence or two; for an undecided claim, why."""
    holds_when: sp.Basic | None = None
    """The part of the stated parameters where the claim holds: `sp.true`, `sp.false` or a condition."""
    counterexample: Counterexample | None = None
    correction: Correction | None = None
    evidence: tuple[Evidence, ...] = ()
    rerun: str | None = None
    """A command that repeats the check. The audit supplies one if the checker does not."""

    def __bool__(self) -> NoReturn:
        raise TypeError("A verdict may be undecided, so it is neither true nor false. Compare its status instead.")

    def findings(self) -> list[tuple[str, Line]]:
        """Return the labelled parts of a refutation, in the order in which every format shows them."""
        found = []
        if self.status == Status.REFUTED and self.holds_when is not None:
            nowhere = self.holds_when == sp.false
            found.append(("Holds", line("nowhere in the stated range.") if nowhere else line("when ", self.holds_when)))
        if self.counterexample:
            found.append(("Counterexample", self.counterexample.summary))
        if self.correction:
            found.append(
                ("Correction" if self.correction.verified else "Unverified correction", self.correction.summary)
            )
        return found

    def blocks(self) -> Sequence[Block]:
        blocks: list[Block] = [line("Claim: ", self.statement), Heading(line(self.status.upper(), ". ", self.reason))]
        blocks += [line(label, ": ", text) for label, text in self.findings()]
        for evidence in self.evidence:
            blocks += [Heading(line(evidence.route.capitalize(), " route: ", evidence.summary)), *evidence.details]
        return blocks


def undecided_instead(judge: Callable[[], Verdict], statement: Line) -> Verdict:
    """Run a checker, turning `Undecided` into a verdict."""
    try:
        return judge()
    except Undecided as reason:
        return Verdict(Status.UNDECIDED, statement, line(f"Cannot tell: {reason}."))

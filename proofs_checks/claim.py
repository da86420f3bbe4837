"""The bases of what a claims file holds: claims, which get a verdict, and exhibits, which are shown."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rateaudit.core.display import Block, line
from rateaudit.core.formula import CONSTANT, Names, parse, parse_condition
from rateaudit.proofs_checks.verdict import Verdict, undecided_instead


@dataclass(frozen=True)
class Settings:
    """How an audit runs. `jobs` and `cluster` never change a number."""

    thorough: bool = False
    seed: int = 2013
    jobs: int = 1
    cluster: str | None = None
    progress: Callable[[str], None] = lambda message: None
    """Tells the user what a long check is doing."""


def formula_in(names: Names) -> BeforeValidator:
    """Validate a field as a formula, so that all the faults of a file are reported together.

    The field keeps its text: `rate: Annotated[str, formula_in(RATE)]`.
    """

    def validate(value: Any) -> str:
        parse(value, names)
        return str(value)

    return BeforeValidator(validate)


def _conditions(value: Any) -> tuple[str, ...]:
    texts = tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    for text in texts:
        parse_condition(text, CONSTANT)
    return texts


Conditions = Annotated[tuple[str, ...], BeforeValidator(_conditions)]
"""A field that holds one condition on parameters, or a list of them."""


class Entry(BaseModel, ABC):
    """A table of a claims file. A subclass for each `kind` adds its own fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    simulates: ClassVar[bool] = False
    """True if it spreads replications over `Settings.jobs` itself. Other entries are spread by the audit."""

    id: str = Field(pattern=r"^\S+$", max_length=200)
    title: str = ""


class Claim(Entry):
    """A statement as printed, apart from any correction."""

    expect: Literal["proved", "supported", "refuted", "undecided"] | None = None
    """Compared with the computed status. Without it, proved and supported are as expected."""
    reading: str = ""
    """How a misprint or an ambiguity was read."""
    extraction_damage: bool = False
    """True if the fault may come from extracting the text from a PDF."""

    @abstractmethod
    def check(self, settings: Settings) -> Verdict:
        """Compute the verdict, without looking at `expect`. May raise `Undecided` or `InputError`."""

    def verdict(self, settings: Settings) -> Verdict:
        """Check the claim, with `Undecided` as a verdict like any other."""
        return undecided_instead(lambda: self.check(settings), line(self.title or self.id))


class Exhibit(Entry):
    """A table or an experiment that the report shows without a verdict."""

    lead: bool = False
    """True to show it at the top of the report, after the findings."""

    @abstractmethod
    def show(self, settings: Settings) -> Sequence[Block]:
        """Compute what to show."""

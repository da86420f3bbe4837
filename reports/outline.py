"""What a report says, in order. Every format renders this one outline."""

from dataclasses import dataclass

import sympy as sp

from rateaudit.core.display import Block, Heading, Line, Table, line
from rateaudit.proofs_checks.audit import Audit, ClaimResult, ExhibitResult, Source
from rateaudit.proofs_checks.verdict import Status

TITLE = "Audit report"
_MEANINGS = {
    Status.PROVED: "Derived symbolically, for all stated parameters, from the lemmas in rateaudit's documentation.",
    Status.SUPPORTED: "Numerical or simulated evidence only.",
    Status.REFUTED: "False for some stated parameters. Comes with a counterexample and a correction.",
    Status.UNDECIDED: "Neither proved nor refuted, for the reason given.",
    Status.CONFLICT: "The symbolic and numerical routes disagree, which is a fault in rateaudit.",
}
_CONVENTIONS = (
    "A proof here is a machine derivation from stated lemmas, not a formal proof. The symbolic and numerical routes"
    " share the formula parser and nothing else.",
    "In the sequence model, y = bθ + εξ at each index k = 1, 2, …, the signal satisfies Σ a²θ² ≤ Q, and the estimator"
    " minimises Σ (y − bη)² + λ Σ gη². Risk is the expected squared error at its worst over that ellipsoid, with Q = 1"
    " unless stated.",
    "“Of order” and ≍ mean a ratio that stays between two positive constants in the limit. Parameters are positive.",
    "Where a best risk stands beside a rate, its λ is within a factor 2 of the best in risk. The minimax risk in"
    " numbers is Pinsker's, the least of any linear estimator.",
)


@dataclass(frozen=True)
class Entry:
    """One claim: labelled lines that always show, then the evidence."""

    anchor: str
    claim: ClaimResult
    facts: tuple[tuple[str, Line], ...]
    evidence: tuple[tuple[Line, tuple[Block, ...]], ...]

    @property
    def gist(self) -> Line:
        """The finding in as few words as will do."""
        holds_when = self.claim.holds_when
        if self.claim.status == Status.REFUTED and holds_when not in (None, sp.false):
            return line("Holds only when ", holds_when, ".")
        return self.claim.reason


@dataclass(frozen=True)
class Chapter:
    """The claims and exhibits of one claims file."""

    source: Source
    entries: tuple[Entry, ...]
    leads: tuple[ExhibitResult, ...]
    exhibits: tuple[ExhibitResult, ...]

    @property
    def findings(self) -> list[Entry]:
        """The claims that did not hold up, or that surprised."""
        fine = (Status.PROVED, Status.SUPPORTED)
        return [entry for entry in self.entries if entry.claim.status not in fine or not entry.claim.as_expected]


@dataclass(frozen=True)
class Outline:
    """A whole report."""

    summary: Line
    totals: Table
    chapters: tuple[Chapter, ...]
    method: tuple[Block, ...]


def outline(audit: Audit) -> Outline:
    """Arrange an audit for reading."""
    entries = [_entry(f"claim-{number}", claim) for number, claim in enumerate(audit.claims, start=1)]
    chapters = tuple(
        Chapter(
            source,
            tuple(entry for entry in entries if entry.claim.source == source.title),
            *(
                tuple(e for e in audit.exhibits if e.source == source.title and e.lead == lead)
                for lead in (True, False)
            ),
        )
        for source in audit.sources
    )
    statuses = list(audit.counts())
    rows = tuple((s.title, *(audit.counts(s.title).get(status, 0) for status in statuses)) for s in audit.sources)
    software = ", ".join(f"{name} {version}" for name, version in audit.software.items())
    method: tuple[Block, ...] = (
        Table("", ("Status", "Meaning"), tuple((str(status), meaning) for status, meaning in _MEANINGS.items())),
        *map(line, _CONVENTIONS),
        Heading(line("Versions and seeds")),
        line(f"{software}. Report format {audit.version}."),
        line(f"Random seed {audit.seed}; simulations at {'full' if audit.thorough else 'reduced'} size."),
    )
    totals = Table("", ("Source", *map(str, statuses)), rows)
    return Outline(audit.summary(), totals, chapters, method)


def _entry(anchor: str, claim: ClaimResult) -> Entry:
    facts = [("Claim", claim.statement)]
    facts += [("Reading", line(claim.reading))] if claim.reading else []
    facts += [("Finding", claim.reason), *claim.findings()]
    if claim.extraction_damage:
        facts.append(("Caution", line("Extracting the text from the PDF may have damaged this statement.")))
    if not claim.as_expected:
        facts.append(("Not as expected", line(f"The claims file expected it to be {claim.expected or 'true'}.")))
    evidence = tuple((line(f"{e.route.capitalize()} route. ", e.summary), e.details) for e in claim.evidence)
    return Entry(anchor, claim, tuple(facts), evidence)

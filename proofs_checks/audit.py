"""Checks every claim of some claims files."""

import io
import os
import pickle
import platform
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sympy as sp

from rateaudit.core.display import Block, Line, Result, Table, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.proofs_checks.claim import Claim, Entry, Exhibit, Settings
from rateaudit.proofs_checks.claims_file import BUNDLED, ClaimsFile, bundled_paths, load_claims
from rateaudit.proofs_checks.verdict import Status, Verdict

FORMAT_VERSION = 1
_BATCH = 6  # neighbouring claims share derivations, so a worker takes several
_MAX_DEFAULT_JOBS = 4


@dataclass(frozen=True, kw_only=True)
class ClaimResult(Verdict):
    """A verdict, with what the claims file says of its claim."""

    id: str
    title: str
    source: str
    """The title of its claims file."""
    expected: str | None
    as_expected: bool
    reading: str
    extraction_damage: bool


@dataclass(frozen=True)
class ExhibitResult:
    """A computed exhibit."""

    id: str
    title: str
    source: str
    lead: bool
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Source:
    """What a claims file says of itself."""

    title: str
    citation: str
    notes: tuple[str, ...]
    not_checked: tuple[str, ...]


@dataclass(frozen=True)
class Audit(Result):
    """The outcome of an audit. Its JSON is the stored report."""

    format: str = field(default="rateaudit report", init=False)
    version: int = field(default=FORMAT_VERSION, init=False)
    claims: tuple[ClaimResult, ...]
    exhibits: tuple[ExhibitResult, ...]
    sources: tuple[Source, ...]
    seed: int
    thorough: bool
    software: dict[str, str]

    def counts(self, source: str | None = None) -> dict[Status, int]:
        """Return how many claims have each status that occurs, in one source or in all."""
        found = Counter(claim.status for claim in self.claims if source in (None, claim.source))
        return {status: found[status] for status in Status if found[status]}

    def summary(self) -> Line:
        """Return the totals in a sentence."""
        if not self.claims:
            return line("No claims were checked.")
        totals = ", ".join(f"{count} {status}" for status, count in self.counts().items())
        surprises = sum(not claim.as_expected for claim in self.claims)
        outlook = f"{surprises} not as expected" if surprises else "all as expected"
        return line(f"{len(self.claims)} claim{'s' * (len(self.claims) != 1)}: {totals}; {outlook}.")

    def blocks(self) -> Sequence[Block]:
        notable = [claim for claim in self.claims if claim.status != Status.PROVED or not claim.as_expected]
        rows = tuple((claim.id, str(claim.status), claim.title or claim.reason) for claim in notable)
        return [*([Table("", ("Claim", "Status", "Subject"), rows)] if rows else []), self.summary()]


def check_claim(claim: Claim, file: ClaimsFile, settings: Settings) -> ClaimResult:
    """Compute a claim's verdict, and only then compare it with what was expected."""
    verdict = claim.verdict(settings)
    files = [] if file.path.parent == BUNDLED else [str(file.path)]
    rerun = verdict.rerun or shlex.join(
        ["rateaudit", "audit", *files, "--only", claim.id, *["--thorough"] * settings.thorough]
    )
    allowed = [claim.expect] if claim.expect else [Status.PROVED, Status.SUPPORTED]
    return ClaimResult(
        **{name: getattr(verdict, name) for name in Verdict.__dataclass_fields__ if name != "rerun"},
        rerun=rerun,
        id=claim.id,
        title=claim.title,
        source=file.title,
        expected=claim.expect,
        as_expected=verdict.status in allowed,
        reading=claim.reading,
        extraction_damage=claim.extraction_damage,
    )


def _run(entry: Entry, file: ClaimsFile, settings: Settings) -> ClaimResult | ExhibitResult | InputError:
    try:
        if isinstance(entry, Claim):
            return check_claim(entry, file, settings)
        assert isinstance(entry, Exhibit)
        return ExhibitResult(entry.id, entry.title, file.title, entry.lead, tuple(entry.show(settings)))
    except (InputError, Undecided) as error:
        return InputError(f'{file.path}, {"claim" if isinstance(entry, Claim) else "exhibit"} "{entry.id}": {error}')


class _FaithfulPickler(pickle.Pickler):
    """SymPy would rewrite formulas as they are unpickled, and a report would depend on the cores used."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, sp.Add | sp.Mul | sp.Pow | sp.Rel | sp.Piecewise):
            return partial(value.func, evaluate=False), value.args
        return NotImplemented


def _run_packed(entry: Entry, file: ClaimsFile, settings: Settings) -> bytes:
    _FaithfulPickler(packed := io.BytesIO()).dump(_run(entry, file, settings))
    return packed.getvalue()


def _run_all(work: list[tuple[Entry, ClaimsFile]], settings: Settings) -> Iterator[tuple[int, Any]]:
    """Yield (position, result). Entries that simulate come last, since they use the workers themselves."""
    spread = [n for n, (entry, _) in enumerate(work) if not entry.simulates]
    if settings.jobs == 1 or len(spread) <= 2 * _BATCH:
        spread = []
    else:
        from joblib import Parallel, delayed

        alone = Settings(thorough=settings.thorough, seed=settings.seed)
        workers = Parallel(settings.jobs, return_as="generator", batch_size=_BATCH)
        packed = workers(delayed(_run_packed)(*work[n], alone) for n in spread)
        yield from zip(spread, map(pickle.loads, packed), strict=True)
    for position in sorted(set(range(len(work))) - set(spread)):
        yield position, _run(*work[position], settings)


def audit(
    *paths: str | Path | Sequence[str | Path],
    only: str | Sequence[str] = (),
    thorough: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int, str], None] = lambda done, total, message: None,
) -> Audit:
    """Check the claims in the given files, or else those of the two papers.

    `only` keeps the ids with one of these prefixes. `jobs` is the number of local cores, by default up to 4.
    """
    listed = [path for group in paths for path in ([group] if isinstance(group, str | Path) else group)]
    files = load_files(listed or list(bundled_paths()))
    prefixes = ((only,) if isinstance(only, str) else tuple(only)) or ("",)
    work: list[tuple[Entry, ClaimsFile]] = []
    for file in files:
        header = replace(file, claims=(), exhibits=())  # all that a worker needs to be sent
        work += [(entry, header) for entry in (*file.claims, *file.exhibits) if entry.id.startswith(prefixes)]
    if not work:
        first = next((claim.id for file in files for claim in file.claims), "")
        raise InputError(f'only "{", ".join(prefixes)}": no id starts with that. Ids look like "{first}".')
    if jobs is not None and jobs < 1:
        raise InputError(f'jobs "{jobs}": give 1 or more.')
    results: dict[int, Any] = {}
    settings = Settings(
        thorough=thorough,
        jobs=jobs or min(os.cpu_count() or 1, _MAX_DEFAULT_JOBS),
        cluster=cluster,
        progress=lambda message: progress(len(results), len(work), message),
    )
    for position, result in _run_all(work, settings):
        results[position] = result
        settings.progress(work[position][0].id)
    return assemble([results[position] for position in range(len(work))], files, settings)


def load_files(paths: Sequence[str | Path]) -> list[ClaimsFile]:
    """Read claims files, reporting the faults of all of them at once and giving each a title of its own."""
    files, faults = [], []
    for path in dict.fromkeys(map(Path, paths)):
        try:
            files.append(load_claims(path))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    titles = Counter(file.title for file in files)
    return [replace(file, title=f"{file.title} ({file.path})") if titles[file.title] > 1 else file for file in files]


def assemble(results: Sequence[Any], files: Sequence[ClaimsFile], settings: Settings) -> Audit:
    """Gather the results of entries into an audit."""
    if faults := [str(result) for result in results if isinstance(result, InputError)]:
        raise InputError("\n".join(faults))
    used = {result.source for result in results}
    libraries = {name: version(name) for name in ("rateaudit", "sympy", "mpmath", "numpy", "scipy")}
    return Audit(
        claims=tuple(result for result in results if isinstance(result, ClaimResult)),
        exhibits=tuple(result for result in results if isinstance(result, ExhibitResult)),
        sources=tuple(Source(f.title, f.source, f.notes, f.not_checked) for f in files if f.title in used),
        seed=settings.seed,
        thorough=settings.thorough,
        software=libraries | {"python": platform.python_version()},
    )

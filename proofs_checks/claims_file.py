"""Reads claims files, and reports all the faults of a file at once."""

import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import BaseModel, ConfigDict, ValidationError

from rateaudit.core.errors import InputError
from rateaudit.proofs_checks.claim import Claim, Entry, Exhibit
from rateaudit.proofs_checks.kinds import Section, entry_class, kinds

MAX_BYTES = 5_000_000
MAX_CLAIMS = 5000
BUNDLED = Path(__file__).parent / "claims"


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    title: str = ""
    source: str = ""
    notes: list[str] = []
    not_checked: list[str] = []
    claim: list[dict[str, Any]] = []
    exhibit: list[dict[str, Any]] = []


@dataclass(frozen=True)
class ClaimsFile:
    """The checked contents of one file."""

    path: Path
    title: str
    source: str
    notes: tuple[str, ...]
    not_checked: tuple[str, ...]
    claims: tuple[Claim, ...]
    exhibits: tuple[Exhibit, ...]


def bundled_paths() -> list[Path]:
    """Return the claims files of the two papers, with the chapter on inverse problems first."""
    return sorted(BUNDLED.glob("*.toml"), key=lambda path: (not path.stem.startswith("valencia-2"), path.stem))


def load_claims(path: str | Path) -> ClaimsFile:
    """Read and validate a claims file."""
    path = Path(path)
    document = _read(path)
    faults: list[str] = []
    try:
        header = _Header.model_validate(document)
    except ValidationError as error:
        faults += _describe(error, str(path), _Header.model_fields)
    claims = _entries(document, "claim", path, faults)
    exhibits = _entries(document, "exhibit", path, faults)
    if not faults and not claims and not exhibits:
        faults.append(f"{path}: it has no claims. Start each with a line [[claim]].")
    if faults:
        raise InputError("\n".join(faults))
    return ClaimsFile(
        path,
        header.title or path.name,
        header.source,
        tuple(header.notes),
        tuple(header.not_checked),
        cast(tuple[Claim, ...], claims),
        cast(tuple[Exhibit, ...], exhibits),
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is larger than {MAX_BYTES // 10**6} MB. Split it into several files.")
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            raise InputError(f"{path}: it is empty. Start with `version = 1`, and each claim with a line [[claim]].")
        return tomllib.loads(text, parse_float=Decimal)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a claims file.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        culprit = text.split("\n")[int(place[1]) - 1][:80] if place else ""
        raise InputError(
            f"{path}: it is not valid TOML: {error}{f' in {culprit!r}' if culprit else ''}. Write key = value with"
            " plain spaces, and put formulas in straight quotes, single ones if they hold a \\."
        ) from None


def _entries(document: dict[str, Any], section: Section, path: Path, faults: list[str]) -> tuple[Entry, ...]:
    listed = document.get(section)
    tables = [table for table in listed if isinstance(table, dict)] if isinstance(listed, list) else []
    if len(tables) > MAX_CLAIMS:
        raise InputError(f"{path}: it has more than {MAX_CLAIMS} {section}s. Split it into several files.")
    entries = []
    for number, table in enumerate(tables, start=1):
        place = f'{path}, {section} "{table["id"]}"' if "id" in table else f"{path}, {section} number {number}"
        entries += _entry(table, section, place, faults)
    uses = Counter(str(table["id"]) for table in tables if "id" in table)
    faults += [
        f'{path}, {section} "{name}", id: used {n} times. Make each unique.' for name, n in uses.items() if n > 1
    ]
    return tuple(entries)


def _entry(table: dict[str, Any], section: Section, place: str, faults: list[str]) -> list[Entry]:
    kind = str(table.get("kind", "rate"))
    if kind not in kinds(section):
        faults.append(f'{place}, kind: unknown kind "{kind}". {_suggest(kind, kinds(section))}')
        return []
    model = entry_class(section, kind)
    try:
        return [model.model_validate({key: value for key, value in table.items() if key != "kind"})]
    except ValidationError as error:
        faults += _describe(error, place, model.model_fields)
        return []


def read_claim(table: dict[str, Any]) -> Claim:
    """Validate one claim, given as the fields that a claims file would hold."""
    faults: list[str] = []
    entries = _entry(table, "claim", "claim", faults)
    if faults:
        raise InputError("\n".join(faults))
    return cast(Claim, entries[0])


def _describe(error: ValidationError, place: str, known: Iterable[str]) -> list[str]:
    faults = []
    for fault in error.errors():
        field = ".".join(map(str, fault["loc"]))
        if field == "version":
            message = "this release reads version 1. Put `version = 1` first, unquoted, or upgrade rateaudit."
        elif fault["type"] == "extra_forbidden":
            message = f"unknown field. {_suggest(field, known)}"
        elif fault["type"] == "missing":
            message = "missing. Add it."
        else:
            message = fault["msg"].removeprefix("Value error, ").removeprefix("formula ")
        faults.append(f"{place}, {field}: {message}" if field else f"{place}: {message}")
    return faults


def _suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(sorted(known))}."

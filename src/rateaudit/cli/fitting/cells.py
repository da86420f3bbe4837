"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = {"", "na", "n/a", "nan", "#n/a", "null", "missing", "-", ".", "?"}
TRUTH = {
    **dict.fromkeys(("yes", "y", "true", "t", "ja", "wahr", "oui", "vrai", "event", "dead", "died"), 1.0),
    **dict.fromkeys(("no", "n", "false", "f", "nein", "falsch", "non", "faux", "censored", "alive"), 0.0),
}
MARKS = {".": "decimal points", ",": "decimal commas"}


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’\u00a0\u202f]\d{{3}})+"
    return re.compile(rf"[-+−]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?", re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + " '’\u00a0\u202f"))
    for mark, other in (".,", ",.")
}


def number(cell: str, mark: str) -> float | None:
    """Read a number that is written with the decimal `mark`, and perhaps with its thousands grouped.

    >>> number("1.234,5", ","), number("1,234", "."), number("1,23", ".")
    (1234.5, 1234.0, None)
    """
    return float(cell.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Say whether the cell is a number under either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_word(cell: str) -> bool:
    """Say whether the cell is neither a number nor a sign for a missing one."""
    return not is_number(cell) and cell.lower() not in MISSING | {"inf", "-inf"}


def is_name(cell: str) -> bool:
    """Say whether the cell is a word, and no number gone wrong such as "12 kg" or "#DIV/0!"."""
    return is_word(cell) and not re.match(r"[-+−<>$€£(]*\s*[.,]?\d|#[A-Z/0]+[!?]", cell)


def proven_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first number that can be read in one way only."""
    for cell in cells:
        fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(fitting) == 1:
            return fitting[0]
    return None


def key(name: str) -> str:
    """Return a column's name without the differences that people do not mean."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().rstrip(".").casefold()


def quoted(text: str) -> str:
    """Return text from a file, shortened and safe to print."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:61])
    return f'"{shown if len(shown) <= 60 else shown[:57] + "..."}"'

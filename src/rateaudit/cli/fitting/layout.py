"""Find the table in a text file: its delimiter, its header and its rows."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bs4.dammit import UnicodeDammit

from rateaudit.cli.fitting.cells import TRUTH, is_name, is_number, is_word, key, quoted
from rateaudit.core.errors import InputError

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 256 * 2**20, 4_000_000, 20_000, 20_000_000
_SAMPLE, _MOST_TITLES = 200, 50  # rows that decide the layout, and that may stand above the header
_ENCODINGS = ("utf-8", "windows-1252")
_ONE_COLUMN = "\x1f"

Row = tuple[int, list[str]]
"""A row's line number in the file, and its cells up to the last that is filled."""


@dataclass(frozen=True)
class Layout:
    """The rows of data under their names. `notes` tells of everything in the file that is not among them."""

    names: list[str]
    rows: list[Row]
    delimiter: str
    notes: list[str]


def read_layout(path: Path, expected: Collection[str], header_row: int | None, encoding: str | None) -> Layout:
    """Read a file. The `expected` column names help to tell the header from a title."""
    text = _text(path, encoding)
    if "\0" in text:
        raise InputError(f"{path} is not text: it holds null characters. Save it as CSV.")
    delimiter, lines = _delimiter(text[: 2**20]), max(map(text.count, "\r\n"))
    if lines > MAX_ROWS or lines + text.count(delimiter) > MAX_CELLS:
        raise InputError(f"{path} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Fit it from Python instead.")
    try:
        everything = [*map(_trimmed, _rows(text, delimiter))]
    except csv.Error as error:
        raise InputError(f"{path}, {error}. Check the quotation marks from there on.") from None
    rows = [row for row in everything if row[1]]
    if not rows:
        raise InputError(f"{path} is empty. Give a file with a header and rows of data.")
    if _width(rows) > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS} columns. Check that each observation is a row.")
    header = _header(rows[:_SAMPLE], expected) if header_row is None else _numbered(rows, header_row, path)
    start = _first_data(rows[:_SAMPLE]) if header is None else header + 1
    titles, body = [row for row in rows[: start if header is None else header] if any(row[1])], rows[start:]
    if not body:
        raise InputError(f"{path} has a header but no rows of data. Add them.")
    names = [f"column{i + 1}" for i in range(_width(body))] if header is None else rows[header][1]
    for line, cells in body:
        if len(cells) > len(names):
            raise InputError(
                f"{path}, row {line}, column {len(cells)}: {quoted(cells[-1])} stands beyond the last of the"
                f" {len(names)} named columns. Name its column, or put quotation marks around cells with a delimiter."
            )
    notes = [f"Row {line} is read as a title: {quoted(' '.join(filter(None, cells)))}." for line, cells in titles]
    if header is None:
        notes.append("There is no header, so the columns are called column1, column2 and so on.")
    if empty := [
        line
        for line, cells in everything
        if not cells and rows[0 if header is None else header][0] < line < body[-1][0]
    ]:
        listed = ", ".join(map(str, empty[:10])) + (f" and {len(empty) - 10} more" if len(empty) > 10 else "")
        notes.append(f"Empty rows are skipped: {listed}.")
    return Layout(names, body, delimiter, notes)


def _text(path: Path, encoding: str | None) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a CSV file.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB. Fit it from Python instead.")
    return UnicodeDammit(content, user_encodings=[encoding] if encoding else _ENCODINGS).unicode_markup or ""


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield each row with all its cells, the empty ones at its end too."""
    lines = ("\n" if line.isspace() else line for line in io.StringIO(text, newline=None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and any(cell.count("\n") > 1 and delimiter in cell for cell in cells):
                raise csv.Error("a quoted cell runs over the rows below")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"row {line}: {error}") from None


def _trimmed(row: Row) -> Row:
    """Strip the cells, and drop the empty ones at the end. A lone "" stays: that is how pandas writes a NaN."""
    cells = [cell.strip() for cell in row[1]]
    while cells and not cells[-1] and row[1] != [""]:
        cells.pop()
    return row[0], cells


def _delimiter(text: str) -> str:
    """Among the delimiters that split most rows, choose the one that leaves the fewest digits outside numbers."""
    strays: dict[str, float] = {}
    for delimiter in ";\t|, ":
        whole: list[Row] = []
        with suppress(csv.Error):  # reported when the whole file is read
            whole.extend(islice((row for row in _rows(text, delimiter) if "".join(row[1]).strip()), _SAMPLE))
        if not whole or _width(whole) < 2 or (delimiter == " " and strays.keys() - {","}):
            continue
        rows = [*map(_trimmed, whole)]
        cells = [cell for _, row in rows[len(rows) // 2 :] for cell in row]
        if delimiter in ", " and _splits_numbers(rows, delimiter):
            continue
        spaced = _width(rows) > 1 and any(map(is_number, cells)) and not any(cell.endswith(",") for cell in cells)
        if delimiter != " " or spaced:
            strays[delimiter] = sum(map(str.isdigit, "".join(filter(is_word, cells)))) / len(rows[len(rows) // 2 :])
    return min(strays, key=strays.__getitem__, default=_ONE_COLUMN)


def _splits_numbers(rows: list[Row], delimiter: str) -> bool:
    """Recognise one column: "x" above "3,6" and "1,8" has decimal commas, and "1 200" may be one number."""
    start = _first_data(rows)
    above = [cells for _, cells in rows[:start] if any(map(is_name, cells))]
    joined = [is_number(delimiter.join(cells)) for _, cells in rows[start:]]
    return bool(above) and len(above[-1]) < _width(rows) and 2 * sum(joined) > len(joined)


def _width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows[len(rows) // 4 :])
    return max(counts, key=lambda width: (counts[width], width))


def _first_data(rows: list[Row]) -> int:
    """Return the index of the first full row that has no word in a column of numbers."""
    width = _width(rows)
    bulk = [cells for _, cells in rows[len(rows) // 2 :] if len(cells) == width]
    numeric = [i for i in range(width) if 2 * sum(is_number(cells[i]) for cells in bulk) > len(bulk)]
    for index, (_, cells) in enumerate(rows):
        if numeric and len(cells) >= width and any(cells) and not any(is_word(cells[i]) for i in numeric):
            return index
    return len(rows)


def _header(rows: list[Row], expected: Collection[str]) -> int | None:
    """Return the index of the header, or None if the data start without one."""
    start, width = _first_data(rows), _width(rows)
    candidates = [index for index in range(min(start, _MOST_TITLES)) if len(rows[index][1]) >= width]
    if not candidates:
        if start < len(rows) - 1 and _names_its_columns(rows[start:], expected):
            return start
        return start - 1 if start and (len(rows[start - 1][1]) > 1 or start == len(rows)) else None

    def merit(index: int) -> tuple[int, int, int]:
        line, cells = rows[index]
        names = [cell for i, cell in enumerate(cells) if is_name(cell) and not _recurs(cell, i, rows[start:])]
        # In one column, a title and a header look like a header and a bad cell. Only the first loses no data.
        attached = index + 1 < len(rows) and rows[index + 1][0] == line + 1
        lone_name = width == 1 and attached and cells[0].isidentifier()
        doubtful = lone_name or start == len(rows) or len(names) < sum(map(bool, cells))
        return sum(key(name) in expected for name in names), len(names) + lone_name, -index if doubtful else index

    return max(candidates, key=merit)


def _recurs(cell: str, column: int, rows: list[Row]) -> bool:
    return any(cell.lower() == other.lower() for _, cells in rows for other in cells[column : column + 1])


def _names_its_columns(rows: list[Row], expected: Collection[str]) -> bool:
    """Recognise a header such as "y, 900, 902" above "yes, 0.1, 0.2", whose only word tops a column of words."""
    return any(
        key(cell) in expected and not _recurs(cell, i, rows[1:]) and (cell.lower() not in TRUTH or len(rows[0][1]) > 2)
        for i, cell in enumerate(rows[0][1])
    )


def _numbered(rows: list[Row], line: int, path: Path) -> int:
    for index, row in enumerate(rows):
        if row[0] == line:
            return index
    raise InputError(f"--header-row {line}: that row of {path} is empty or past the end. Rows count from 1.")

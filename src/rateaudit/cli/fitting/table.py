"""Columns of a file, chosen by name and read as numbers, events or labels."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from rateaudit.cli.fitting.cells import MARKS, MISSING, TRUTH, is_name, is_number, key, number, proven_mark, quoted
from rateaudit.cli.fitting.layout import Layout
from rateaudit.core.errors import InputError

Floats = NDArray[np.float64]

MAX_LEVELS = 30
_IDENTIFIER = re.compile(r"|unnamed: \d+|(.* )?id|(patient|subject|participant|sample)(id)?|row|rownames|index")
_ORDINARY = re.compile(r"[-+.0-9eE]*")


class Table:
    """A file's columns. Each is taken for one role at most, and `roles` and `notes` record what was done."""

    def __init__(self, path: Path, layout: Layout, decimal: str | None = None) -> None:
        self.path, self.names, self.notes = path, layout.names, list(layout.notes)
        self.lines = [line for line, _ in layout.rows]
        self.roles: dict[str, list[int]] = {}
        self._rows, self._delimiter, self._decimal = [cells for _, cells in layout.rows], layout.delimiter, decimal

    def optional(self, role: str, given: str | None, usual: Sequence[str] = ()) -> int | None:
        """Take the column that the option names, or else the one with a usual name, if there is one."""
        found = [self._named(role, given)] if given else [i for i in self._free() if key(self.names[i]) in usual]
        found = [i for i in found if usual and key(self.names[i]) == usual[0]] or found  # the role's own name wins
        if len(found) > 1:
            raise InputError(f"{self.path}: any of {self.listed(found)} could be meant. Choose one with --{role}.")
        return self.take(role, found)[0] if found else None

    def column(self, role: str, given: str | None, usual: Sequence[str]) -> int:
        """Take a column as `optional` does, or else the only one that is left."""
        found = self.optional(role, given, usual)
        if found is not None:
            return found
        if len(left := self.spare()) == 1:
            return self.take(role, left)[0]
        raise InputError(
            f'{self.path}: no column is called "{usual[0]}". The columns are {self.listed(range(len(self.names)))}.'
            f" Choose one with --{role}."
        )

    def columns(
        self,
        given: Mapping[str, str | None],
        usual: Mapping[str, Sequence[str]],
        *,
        optional: str = "",
        binary: str = "",
    ) -> dict[str, int]:
        """Fill several roles: first by the options, then by usual names, and last by what is left."""
        for role in sorted(given, key=lambda role: given[role] is None):
            self.optional(role, given[role], usual[role])
        events = [i for i in self.spare() if binary and binary not in self.roles and self._holds_events(i)]
        if len(events) == 1:
            self.take(binary, events)
        for role in given:
            if role not in self.roles and role != optional:
                self.column(role, None, usual[role])
        return {role: self.roles[role][0] for role in given if role in self.roles}

    def several(self, role: str, given: str | None) -> list[int]:
        """Take the columns of a list such as "age,x1..x5", or else all that are left apart from identifiers."""
        found = [] if given else self.spare()
        for item in given.split(",") if given else ():
            ends = [self._named(role, name) for name in item.split("..", 1)]
            found += range(min(ends), max(ends) + 1)
        if not found:
            raise InputError(f"{self.path}: no column is left for --{role}. Add them to the file, or name them.")
        return self.take(role, list(dict.fromkeys(found)))

    def spare(self) -> list[int]:
        """Return the columns that have no role yet, apart from identifiers."""
        return [i for i in self._free() if not _IDENTIFIER.fullmatch(key(self.names[i]))]

    def unused(self) -> list[int]:
        """Return the columns that have no role."""
        return [i for i in self._free() if self.names[i]]

    def listed(self, columns: Sequence[int]) -> str:
        """Name some columns, leaving out the middle of a long list."""
        names = [quoted(self.names[i]) for i in columns]
        return (
            ", ".join(names) if len(names) <= 15 else f"{names[0]}, {names[1]}, ... {names[-1]} ({len(names)} in all)"
        )

    def numbers(self, column: int) -> Floats:
        """Read a column of finite numbers."""
        cells = self._filled(column)
        mark = self._mark(column, cells)
        try:
            plain = mark == "." and _ORDINARY.fullmatch("".join(cells))
            values = np.array(cells if plain else [number(cell, mark) for cell in cells], dtype=float)
        except ValueError:
            values = np.array([number(cell, mark) for cell in cells], dtype=float)
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            style = f" in a column with {MARKS[mark]}" if is_number(cells[row]) and np.isnan(values[row]) else ""
            self.refuse(row, column, f"is not a finite number{style}. Correct it.")
        return values

    def matrix(self, columns: Sequence[int]) -> Floats:
        """Read several columns of numbers."""
        return np.column_stack([self.numbers(column) for column in columns])

    def checked(self, column: int, test: Callable[[Floats], NDArray[np.bool_]], problem: str) -> Floats:
        """Read a column of numbers, all of which must pass the test."""
        values = self.numbers(column)
        for row in np.flatnonzero(~test(values))[:1]:
            self.refuse(row, column, problem)
        return values

    def is_binary(self, column: int) -> bool:
        """Say whether a column holds events rather than measurements."""
        return all(self._truth(cell) is not None for cell in set(self._filled(column)) if is_number(cell))

    def events(self, column: int, positive: str | None) -> Floats:
        """Read a column of 1 and 0, yes and no, or the `positive` label and one other."""
        cells = self._filled(column)
        if positive is not None:
            levels = list(dict.fromkeys(map(key, cells)))
            if key(positive) not in levels:
                raise InputError(f"--positive {quoted(positive)}: column {self.listed([column])} has no such value.")
            for third in [level for level in levels if level != key(positive)][1:]:
                self.refuse([*map(key, cells)].index(third), column, "is a third value in a column of two. Correct it.")
            return np.array([key(cell) == key(positive) for cell in cells], dtype=float)
        meanings = {cell: self._truth(cell) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, meaning in meanings.items() if meaning is None):
            self.refuse(
                cells.index(cell),
                column,
                "is not 1 or 0, yes or no, true or false. Correct it, or name the value for yes with --positive.",
            )
        return np.array([meanings[cell] for cell in cells], dtype=float)

    def labels(self, column: int) -> list[str] | list[float]:
        """Read a column of categories, as numbers if they all are."""
        cells = [unicodedata.normalize("NFC", cell) for cell in self._filled(column)]
        if all(map(is_number, set(cells))):
            return [int(value) if value.is_integer() else value for value in self.numbers(column).tolist()]
        spellings: dict[str, str] = {}
        for cell in dict.fromkeys(cells):
            if re.search(r"[\x00-\x1f\x7f-\x9f]", cell):
                self.refuse(cells.index(cell), column, "holds a line break or another control character. Remove it.")
            if (first := spellings.setdefault(key(cell), cell)) != cell:
                self.refuse(cells.index(cell), column, f"may or may not be {quoted(first)}. Spell each label one way.")
        return cells

    def covariates(self, columns: Sequence[int]) -> tuple[list[str], Floats]:
        """Read columns of numbers, and turn each column of words into indicators. Return their names too."""
        parts: list[tuple[str, Any]] = []
        for column in columns:
            if not all(map(is_name, self._filled(column))):
                parts.append((self.names[column], self.numbers(column)))
                continue
            labels = np.array(self.labels(column))
            levels = np.unique(labels)
            if len(levels) > min(MAX_LEVELS, len(labels) / 2):
                self.refuse(0, column, "is not a number, nor one of a few categories. Leave the column out with --x.")
            self.notes.append(f"Column {self.listed([column])} is read as {len(levels)} categories.")
            parts += [(f"{self.names[column]} = {level}", labels == level) for level in levels[len(levels) == 2 :]]
        return [name for name, _ in parts], np.column_stack([values for _, values in parts]).astype(float)

    def refuse(self, row: int | np.intp, column: int, problem: str) -> NoReturn:
        """Raise an error about one cell."""
        cell = self.cells(column)[row]
        where = f"{self.path}, row {self.lines[row]}, column {self.listed([column])}"
        raise InputError(f"{where}: {quoted(cell) if cell else 'the empty cell'} {problem}")

    def cells(self, column: int) -> list[str]:
        """Return a column as text."""
        return [cells[column] if column < len(cells) else "" for cells in self._rows]

    def _filled(self, column: int) -> list[str]:
        cells = self.cells(column)
        if missing := [cell for cell in set(cells) if len(cell) < 5 and cell.lower() in MISSING]:
            self.refuse(min(map(cells.index, missing)), column, "is a missing value. Fill it in, or delete the row.")
        return cells

    def _holds_events(self, column: int) -> bool:
        return all(self._truth(cell) is not None for cell in set(self.cells(column)) if cell)

    def _truth(self, cell: str) -> float | None:
        if re.fullmatch(r"[01]([.,]0*)?", cell):
            return float(cell[0])
        return TRUTH.get(cell.lower())

    def _mark(self, column: int, cells: list[str]) -> str:
        """Settle the decimal mark by the column itself, or else by the rest of the file. Never guess."""
        if mark := self._decimal or proven_mark(cells):
            return mark
        doubtful = [row for row, cell in enumerate(cells) if ("," in cell or "." in cell) and is_number(cell)]
        if not doubtful:
            return "."
        used = "," if "," in cells[doubtful[0]] else "."
        if mark := proven_mark(cell for row in self._rows for cell in row):
            return mark
        # Spreadsheets write semicolons where the comma is the decimal mark.
        if used == ("," if self._delimiter == ";" else "."):
            return used
        self.refuse(doubtful[0], column, "may have a decimal mark or group its thousands. Say which with --decimal.")

    def _free(self) -> list[int]:
        taken = {column for columns in self.roles.values() for column in columns}
        return [i for i in range(len(self.names)) if i not in taken]

    def _named(self, role: str, name: str) -> int:
        found = [i for i, own in enumerate(self.names) if key(own) == key(name)]
        exact = [i for i in found if self.names[i] == name.strip()]
        if len(found) != 1 and len(exact) != 1:
            problem = "has that name twice. Rename one" if found else "has no such column"
            columns = self.listed(range(len(self.names)))
            raise InputError(f"--{role} {quoted(name)}: {self.path} {problem}. Its columns are {columns}.")
        return (exact or found)[0]

    def take(self, role: str, columns: list[int]) -> list[int]:
        """Give columns a role, unless they have one."""
        for other, taken in self.roles.items():
            if both := sorted(set(taken) & set(columns)):
                raise InputError(f"--{role} and --{other} both take column {self.listed(both)}. Choose different ones.")
        self.roles[role] = columns
        return columns

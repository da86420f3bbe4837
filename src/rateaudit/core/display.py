"""The blocks of which every answer is made: lines with formulas, tables and plots.

A `str` in a block is always plain text. Each renderer escapes it, so users' words never become markup.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any

import sympy as sp

from rateaudit.core.printing import as_latex, as_prose, as_text


@dataclass(frozen=True)
class Math:
    """A formula as text and as LaTeX. Never put users' text in `latex`."""

    text: str
    latex: str


@dataclass(frozen=True)
class Line:
    """A sentence or a table cell: text and formulas in order."""

    parts: tuple[Any, ...]  # str, Math or a SymPy object

    def __str__(self) -> str:
        return "".join(p if isinstance(p, str) else p.text if isinstance(p, Math) else as_prose(p) for p in self.parts)


def line(*parts: Any) -> Line:
    """Join text, `Math`, SymPy formulas and other lines.

    >>> str(line("The slope is ", sp.Rational(1, 2), "."))
    'The slope is 1/2.'
    """
    flat: list[Any] = []
    for part in parts:
        if isinstance(part, Line):
            flat.extend(part.parts)
        else:
            flat.append(part if isinstance(part, Math | sp.Basic) else str(part))
    return Line(tuple(flat))


def joined(separator: str, items: Iterable[Any]) -> Line:
    """Join items into a line with `separator` between them."""
    return line(*[part for item in items for part in (separator, item)][1:])


def latex_of(formula: Math | sp.Basic) -> str:
    """Return the LaTeX of a part of a line that is not text."""
    return formula.latex if isinstance(formula, Math) else as_latex(formula)


@dataclass(frozen=True)
class Heading:
    """The title of the blocks that follow."""

    title: Line


@dataclass(frozen=True)
class Table:
    """Cells are anything that `line` accepts."""

    caption: str
    header: tuple[Any, ...]
    rows: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class Curve:
    """One line of a plot. `spread` is the half-width of its error bars."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    spread: tuple[float, ...] | None = None
    dashed: bool = False


@dataclass(frozen=True)
class Plot:
    """Curves on one pair of axes. Labels are plain text."""

    caption: str
    x_label: str
    y_label: str
    curves: tuple[Curve, ...]
    log_x: bool = False
    log_y: bool = False


Block = Heading | Line | Table | Plot


class Result:
    """Base of the frozen dataclasses that answer a question. Public fields are the JSON keys."""

    def blocks(self) -> Sequence[Block]:
        """Return the answer as people read it."""
        return [line(f"{key}: {value}") for key, value in self.to_json().items()]

    def to_json(self) -> dict[str, Any]:
        """Return the answer as JSON data."""
        return _fields_as_json(self)

    def __str__(self) -> str:
        return "\n".join(_plain(block) for block in self.blocks() if not isinstance(block, Plot)).strip()

    def _repr_markdown_(self) -> str:
        return "\n\n".join(as_markdown(block) for block in self.blocks() if not isinstance(block, Plot))


def as_json(value: Any) -> Any:
    """Convert results, blocks and formulas to JSON data."""
    match value:
        case Result():
            return value.to_json()
        case Enum():
            return value.value
        case Line():
            return str(value)
        case Math():
            return value.text
        case sp.Basic():
            return as_text(value)
        case Mapping():
            return {str(key): as_json(item) for key, item in value.items()}
        case list() | tuple():
            return [as_json(item) for item in value]
        case float() if value != value or abs(value) == float("inf"):
            return None
    return _fields_as_json(value) if is_dataclass(value) else value


def _fields_as_json(value: Any) -> dict[str, Any]:
    return {f.name: as_json(getattr(value, f.name)) for f in fields(value) if not f.name.startswith("_")}


def _plain(block: Heading | Line | Table) -> str:
    if isinstance(block, Heading):
        return f"\n{block.title}"
    if isinstance(block, Line):
        return str(block)
    rows = [[str(line(cell)) for cell in row] for row in (block.header, *block.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    body = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows if any(row)]
    return "\n".join(filter(None, [block.caption, *body]))


def as_markdown(block: Heading | Line | Table | str) -> str:
    """Render a block as Markdown, with formulas between dollar signs."""
    if isinstance(block, str):
        text = re.sub(r"([\\`*_\[\]|$#~])", r"\\\1", re.sub(r"\s+", " ", block))
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if isinstance(block, Heading):
        return f"**{as_markdown(block.title)}**"
    if isinstance(block, Line):
        return "".join(as_markdown(p) if isinstance(p, str) else _dollars(latex_of(p)) for p in block.parts)
    rows = [[as_markdown(line(cell)) for cell in row] for row in (block.header, *block.rows)]
    rows.insert(1, ["---"] * len(block.header))
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{as_markdown(block.caption)}\n\n{table}" if block.caption else table


def _dollars(latex: str) -> str:
    for sign, command in {"|": r"\vert ", "<": r"\lt ", ">": r"\gt "}.items():  # these would end a cell or open a tag
        latex = latex.replace(sign, command)
    return f"${latex.strip()}$"

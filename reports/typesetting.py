"""Text and blocks as LaTeX."""

import re
import unicodedata
from typing import Any

from rateaudit.core.display import Heading, Line, Plot, Table, latex_of, line

_SPECIALS = (
    {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "-": "-{}",
    }
    | {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
)
_PAIRS = (
    r"≍=\asymp ≤=\le ≥=\ge ≠=\ne ≈=\approx ∞=\infty −=- →=\to ∈=\in ∉=\notin ⊂=\subset ⊆=\subseteq ∫=\int"
    r" ∑=\sum √=\surd ∂=\partial ∇=\nabla ‖=\| ⟨=\langle ⟩=\rangle ′=' ″='' ∝=\propto ∼=\sim ℓ=\ell ε=\varepsilon"
    r" φ=\varphi λ=\lambda Λ=\Lambda ⁺=^+ ⁻=^- ₊=_+ ₋=_-"
)
_SYMBOLS = dict(pair.split("=") for pair in _PAIRS.split())
_CAPITALS_WITH_COMMANDS = "ΓΔΘΞΠΣΥΦΨΩ"


def _character(character: str) -> str:
    """Spell a character for pdfLaTeX, which knows Latin letters and punctuation but no mathematics."""
    if character in _SPECIALS:
        return _SPECIALS[character]
    name, form = unicodedata.name(character, "").split(), unicodedata.decomposition(character).split()
    if character in _SYMBOLS:
        symbol = _SYMBOLS[character]
    elif character in _CAPITALS_WITH_COMMANDS or ("α" <= character <= "ω" and character not in "ος"):
        symbol = "\\" + (name[-1].capitalize() if character.isupper() else name[-1].lower())
    elif form[:1] in (["<super>"], ["<sub>"]) and (plain := unicodedata.normalize("NFKC", character)).isascii():
        symbol = f"{{}}{'^' if form[0] == '<super>' else '_'}{{{plain}}}"
    else:
        return character if character.isprintable() else " "
    return f"${{}}{symbol}$"


def latex_text(text: str) -> str:
    """Escape plain text."""
    return "".join(map(_character, re.sub(r"\s+", " ", text)))


def latex_block(block: Any) -> str:
    """Typeset a block, or anything else as text. Plots are left to the HTML report."""
    match block:
        case Line():
            return "".join(latex_text(p) if isinstance(p, str) else rf"\({latex_of(p)}\)" for p in block.parts)
        case Heading():
            return rf"\textbf{{{latex_block(block.title)}}}"
        case Table():
            return _table(block)
        case Plot():
            return ""
    return latex_text(str(block))


def _table(table: Table) -> str:
    cells = [[line(cell) for cell in row] for row in (table.header, *table.rows)]
    sizes = [min(max(10, *(len(str(cell)) for cell in column)), 45) for column in zip(*cells, strict=True)]
    share = min(1 / sum(sizes), 1 / 70)
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr{size * share:.3f}\linewidth-2\tabcolsep}}" for size in sizes
    )
    head, *body = (" & ".join(map(latex_block, row)) + r" \\" for row in cells)
    parts = [
        latex_text(table.caption),
        rf"{{\footnotesize\begin{{longtable}}{{{columns}}}",
        r"\hline",
        head,
        r"\hline\endhead",
    ]
    return "\n".join([*parts, *body, r"\hline", r"\end{longtable}}"])

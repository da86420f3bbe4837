"""Writes an audit's four files without ever leaving a broken report or touching a stranger's file."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from rateaudit.core.errors import InputError
from rateaudit.proofs_checks.audit import Audit
from rateaudit.reports.html import render_html
from rateaudit.reports.latex import render_latex
from rateaudit.reports.markdown import render_markdown

_MARK = b"rateaudit report"  # each format carries it near its start
_RENDERERS: dict[str, Callable[[Audit], str]] = {
    "report.html": render_html,
    "report.md": render_markdown,
    "report.tex": render_latex,
    "report.json": lambda audit: json.dumps(audit.to_json(), indent=1) + "\n",
}


def check_folder(folder: Path) -> None:
    """Raise `InputError` if a report cannot go in this folder."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f'out "{folder}": {nearest} is not a folder that can be written to. Choose another.')
    for path in (folder / name for name in _RENDERERS):
        if path.exists() and (not path.is_file() or _MARK not in path.read_bytes()[:400]):
            raise InputError(f"{path} exists and was not written by rateaudit. Move it, or choose another folder.")


def write_report(audit: Audit, folder: str | Path) -> None:
    """Write report.html, report.md, report.tex and report.json. The same audit gives the same bytes."""
    folder = Path(folder)
    check_folder(folder)
    contents = {name: render(audit).encode() for name, render in _RENDERERS.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".rateaudit-") as staging:
            for name, content in contents.items():
                Path(staging, name).write_bytes(content)
            for name in contents:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f'out "{folder}": {error.strerror}. Choose another folder.') from None

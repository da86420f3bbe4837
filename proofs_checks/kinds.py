"""Finds the class for each `kind` in a claims file.

Each subject is a subpackage whose `__init__` has `CLAIMS` and `EXHIBITS`: dicts from kind to "module:Class".
A class is imported only when a file uses its kind.
"""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal

from rateaudit.proofs_checks.claim import Entry

Section = Literal["claim", "exhibit"]


@cache
def kinds(section: Section) -> dict[str, str]:
    """Map each kind to the full path of its class."""
    found: dict[str, str] = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        if module.ispkg:
            listed = getattr(import_module(module.name), f"{section.upper()}S", {})
            found |= {kind: f"{module.name}.{path}" for kind, path in listed.items()}
    return found


def entry_class(section: Section, kind: str) -> type[Entry]:
    """Import the class of a known kind."""
    return pkgutil.resolve_name(kinds(section)[kind])

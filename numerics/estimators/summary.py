"""The summary of a fit. Import it inside `summary()`, because display blocks load SymPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rateaudit.core.display import Block, Result, Table, as_json

_LABELS = {"n": "Observations", "lam": "λ", "edf": "Effective degrees of freedom", "selection": "λ chosen by"}


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """Named facts about a fit, as plain Python values. Each is an attribute and a JSON key."""

    model: str
    facts: Mapping[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["facts"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __repr__(self) -> str:
        return str(self)

    def to_json(self) -> dict[str, Any]:
        return {"model": self.model, **as_json(self.facts)}

    def blocks(self) -> Sequence[Block]:
        rows = [(_LABELS.get(key, key.replace("_", " ").capitalize()), _shown(v)) for key, v in self.facts.items()]
        return [Table(self.model, ("", ""), tuple(rows))]


def _shown(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(_shown, value))
    return f"{value:.5g}" if isinstance(value, float) else str(value)

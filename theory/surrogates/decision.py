"""What the symbolic route says about one surrogate in one setting."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from rateaudit.core.display import Line

HALF = sp.S.Half
NO_WITNESS = "the theorems need a concave surrogate, and the search found no witness"


@dataclass(frozen=True)
class Witness:
    """Reward shares `eta` at which a maximising sequence decides wrongly.

    With several arms, `eta` and `f` have an entry for each arm.
    """

    eta: Any
    f: Any = None
    """Where the sequence tends, if that is known. It may be infinite."""
    other_eta: sp.Expr | None = None
    """In withholding, a share on the other side of 1 - c that asks for the opposite of the threshold."""
    parameters: Any = None
    """Values for the surrogate's parameters, if the witness holds only for some."""


@dataclass(frozen=True)
class Decision:
    """A proved answer. Where there is none, `Undecided` is raised instead."""

    consistent: bool
    reason: Line
    witness: Witness | None = None


@dataclass(frozen=True)
class Threshold(Decision):
    """A decision on withholding."""

    delta: sp.Expr | None = None
    delta_range: tuple[sp.Expr, sp.Expr] | None = None
    """The open interval of valid thresholds, if there are several."""
    equation: sp.Expr | None = None
    """A formula in x that vanishes at the threshold, if that has no closed form."""
    delta_for_exact_maximisers: sp.Expr | None = None
    """A threshold that serves exact maximisers although it fails some maximising sequences."""

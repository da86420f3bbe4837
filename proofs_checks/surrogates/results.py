"""What `analyze_surrogate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from rateaudit.core.display import Block, Heading, Line, Math, Result, joined, line
from rateaudit.core.surrogates import SETTINGS
from rateaudit.theory.surrogates.decision import Witness

PHI = Math("φ(x)", r"\varphi(x)")
MAXIMISER = Math("f*(η)", r"f^*(\eta)")
PSI = Math("ψ(θ)", r"\psi(\theta)")
DELTA = Math("δ", r"\delta")
BOUND = Math(
    "M ψ((V* − V(f))/M) ≤ V*_φ − V_φ(f)", r"M \psi\left(\frac{V^* - V(f)}{M}\right) \le V^*_\varphi - V_\varphi(f)"
)
SCALE = Math("M = E[R/p(A|X)]", r"M = \mathrm{E}\left[R / p(A \mid X)\right]")


@dataclass(frozen=True)
class Finding(Result):
    """The answer in one setting. `consistent` is None if it is undecided or depends on the parameters."""

    consistent: bool | None
    witness: Witness | None
    reason: Line
    holds_when: sp.Basic | None
    """Where in the parameters it is consistent: `sp.true`, `sp.false` or a condition. None if undecided."""

    @property
    def word(self) -> Line:
        if self.consistent is not None:
            return line("consistent" if self.consistent else "not consistent")
        return line("undecided") if self.holds_when is None else line("consistent exactly when ", self.holds_when)

    def formulas(self) -> list[Line]:
        return []

    def blocks(self) -> Sequence[Block]:
        return [line(self.word, ". ", self.reason), *self.formulas()]


@dataclass(frozen=True)
class Binary(Finding):
    """Two arms. A formula is None if it has no closed form, or if the supremum is not attained."""

    maximiser: sp.Expr | None = None
    psi: sp.Expr | None = None

    def formulas(self) -> list[Line]:
        missing = "No formula for {}: it has no closed form within reach, or is not finite."
        return [
            line(missing.format("the maximiser")) if self.maximiser is None else line(MAXIMISER, " = ", self.maximiser),
            line(missing.format("ψ")) if self.psi is None else line(PSI, " = ", self.psi),
            *(
                [line("It bounds the value lost: ", BOUND, ", with ", SCALE, ".")]
                if self.psi and self.consistent
                else []
            ),
        ]


@dataclass(frozen=True)
class Withholding(Finding):
    """Two arms, where withholding earns 1 - cost. The rule withholds when |f| <= delta."""

    cost: sp.Expr = sp.S.Zero
    delta: sp.Expr | None = None
    """Exact where there is a closed form; otherwise 30 digits of the zero of `equation`."""
    delta_range: tuple[sp.Expr, sp.Expr] | None = None
    equation: sp.Expr | None = None
    delta_for_exact_maximisers: sp.Expr | None = None

    def formulas(self) -> list[Line]:
        found = []
        if self.delta is not None:
            rounded = f" ≈ {self.delta.evalf(6)}" if self.delta.is_number and not self.delta.is_Atom else ""
            found.append(line(DELTA, " = ", self.delta, rounded))
        if self.equation is not None:
            found.append(line(DELTA, " is the positive zero of ", self.equation, "."))
        if self.delta_for_exact_maximisers is not None:
            found.append(
                line("Exact maximisers alone would be served by ", DELTA, " = ", self.delta_for_exact_maximisers)
            )
        return found


@dataclass(frozen=True)
class SeveralArms(Finding):
    """The pairwise or the constrained method."""

    arms: int = 3


@dataclass(frozen=True)
class SurrogateAnalysis(Result):
    """The shape of a surrogate, and its consistency in four settings. `notes` explains each None in the shape."""

    phi: sp.Expr
    concave: bool | None
    bounded_above: bool | None
    slopes_at_zero: tuple[sp.Expr, sp.Expr] | None
    kinks: tuple[sp.Expr, ...] | None
    binary: Binary
    withholding: Withholding
    pairwise: SeveralArms
    constrained: SeveralArms
    notes: tuple[Line, ...] = ()
    hint: Line | None = None
    """Advice for a formula that looks like a loss."""
    conflict: Line | None = None
    """Set if direct maximisation contradicts the symbolic answer, which is a bug."""

    @property
    def decided(self) -> bool:
        return all(getattr(self, setting).holds_when is not None for setting in SETTINGS)

    def blocks(self) -> Sequence[Block]:
        shape: list[Any] = [
            word if value else f"not {word}"
            for word, value in (("concave", self.concave), ("bounded above", self.bounded_above))
            if value is not None
        ]
        if self.slopes_at_zero:
            shape.append(line("left and right slopes at 0: ", joined(" and ", self.slopes_at_zero)))
        if self.kinks is not None:
            shape.append(line("not differentiable at ", joined(", ", self.kinks)) if self.kinks else "differentiable")
        blocks: list[Block] = [line(PHI, " = ", self.phi, ", read as a value to maximise.")]
        blocks += [line("Shape: ", joined("; ", shape), ".")] if shape else []
        blocks += [*self.notes, *(line(label, text) for label, text in self._warnings() if text)]
        for title, finding in (
            (line("Two arms"), self.binary),
            (line("Withholding at cost ", self.withholding.cost), self.withholding),
            (line(f"Pairwise method, {self.pairwise.arms} arms"), self.pairwise),
            (line(f"Constrained method, {self.constrained.arms} arms"), self.constrained),
        ):
            blocks += [Heading(line(title, ": ", finding.word)), finding.reason, *finding.formulas()]
        return blocks

    def _warnings(self) -> list[tuple[str, Line | None]]:
        return [("Hint: ", self.hint), ("CONFLICT: ", self.conflict)]

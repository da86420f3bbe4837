"""What `analyze_kernel` and `compare_kernels` return, and how it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from rateaudit.core.display import Block, Curve, Heading, Line, Math, Plot, Result, Table, line
from rateaudit.proofs_checks.kernels.decision import Setting
from rateaudit.proofs_checks.verdict import Evidence

CONVENTIONS = (
    "Verdicts hold on the circle, and say nothing of the plane or of higher dimensions. F(k) is the integral over"
    " [−π, π] of the periodised kernel times cos(kr); a part that is already 2π-periodic is not wrapped again. The"
    " penalty is g_k = 1/F(k). Frequency 0 counts once and each other twice. The theory needs operator, space and"
    " kernel to share a basis, here the Fourier basis."
)
DEFINITE = {
    "strict": "strictly positive definite",
    "semidefinite": "positive semidefinite",
    "conditional": "conditionally positive definite",
    "indefinite": "indefinite",
}
F = Math("F(k)", "F(k)")


class ByFrequency(dict[int, str | None]):
    """Takes a frequency as a number or, as in JSON, as text."""

    def __missing__(self, key: Any) -> str | None:
        if isinstance(key, str) and key.isdecimal():
            return self[int(key)]
        raise KeyError(key)


@dataclass(frozen=True)
class KernelAnalysis(Result):
    """The verdict on one kernel. `reasons` says, by key, why something is None."""

    kernel: str
    formula: sp.Expr | None
    definite: str | None
    first_offence: int | None
    explanation: str
    decay: sp.Expr | None
    """|F(k)| stays within constant factors of this."""
    envelope: sp.Expr | None
    """|F(k)| is at most a constant times this."""
    leading_term: sp.Expr | None
    closed_form: sp.Expr | None
    spectrum: Mapping[int, str | None]
    """Decimal strings, or formulas if the kernel has parameters."""
    settings: tuple[Setting, ...] = ()
    regimes: tuple[Any, ...] = ()
    """Those of `derive`, if a problem was given."""
    eps: str | None = None
    lam: str | None = None
    """The best λ at `eps`. It and the numbers that follow are decimal strings."""
    lam_range: tuple[str, str] | None = None
    """The interval round the best λ in which the risk is within 10% of the best."""
    risk: str | None = None
    pinsker: str | None = None
    ratio: str | None = None
    rank: int | None = None
    conflict: bool = False
    """True if theory and numerics disagree, which is a fault of this program."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()
    notes: tuple[str, ...] = ()
    domain: str = "circle"
    _diverges: bool = field(default=False, repr=False)
    """True if the wrapping sum may diverge."""
    _problem: Line | None = field(default=None, repr=False)
    _curve: Curve | None = field(default=None, repr=False)
    """Risk over the best risk, against log10 λ."""

    @property
    def kernels(self) -> tuple["KernelAnalysis", ...]:
        """Itself, as in the command's JSON."""
        return (self,)

    def blocks(self) -> Sequence[Block]:
        return [*self.findings(), line(), line(CONVENTIONS)]

    def findings(self) -> list[Block]:
        """Return the blocks that are about this kernel alone."""
        verdict = f"{DEFINITE[self.definite].capitalize()} on the circle" if self.definite else "Definiteness undecided"
        rows = {
            "read as": "a function of floats" if self.formula is None else self.formula,
            "F(k), k ≥ 1": self.closed_form,
            "order of decay": self.decay,
            "at most of order": None if self.decay is not None else self.envelope,
            "leading term": None if self.leading_term == self.closed_form else self.leading_term,
            "first offending frequency": self.first_offence,
            **{f"F({k})": "not available" if value is None else value for k, value in self.spectrum.items()},
            f"best lam at eps = {self.eps}": self.lam,
            "lam within 10% of the best risk": self.lam_range and " to ".join(self.lam_range),
            "risk": self.risk,
            "Pinsker risk": self.pinsker,
            "risk / Pinsker": self.ratio,
        }
        blocks: list[Block] = [Heading(line("Kernel ", self.kernel)), line(f"{verdict}. {self.explanation}")]
        blocks += [line("CONFLICT: theory and numerics disagree, which is a bug in rateaudit.")] * self.conflict
        blocks.append(Table("", ("", ""), tuple((label, value) for label, value in rows.items() if value is not None)))
        if self.settings:
            cells = tuple(
                (s.name, s.operator, s.space, when(s.optimal_when), when(s.saturates_when)) for s in self.settings
            )
            blocks += [line(), Table("", ("setting", "operator", "space", "rate optimal", "saturates"), cells), line()]
        blocks += map(regime_line, self.regimes)
        said = [reason for key, reason in self.reasons.items() if key not in ("definite", "first_offence")]
        blocks += [line(f"Note: {reason.rstrip('.')}.") for reason in dict.fromkeys([*said, *self.notes])]
        return blocks + [line(evidence.route.capitalize(), " route: ", evidence.summary) for evidence in self.evidence]


def when(condition: Any, always: str = "always") -> Line:
    """Put a condition in words."""
    words = {None: "undecided", sp.true: always, sp.false: "never"}
    return line(words[condition]) if condition in words else line("if ", condition)


def regime_line(regime: Any) -> Line:
    """Put one regime of `derive` in words."""
    scope = line("For this problem") if regime.condition == sp.true else line("If ", regime.condition, ",")
    if regime.rate is None:
        return line(scope, f" the rate is undecided: {regime.reason}.")
    if regime.rate == sp.oo:
        return line(scope, " the risk is infinite.")
    tuning = line() if regime.lam is None else line(", at λ of order ", regime.lam)
    grade = {True: ": rate optimal.", False: ": not rate optimal.", None: "."}[regime.optimal]
    return line(scope, " the best rate is ", regime.rate, tuning, grade)


@dataclass(frozen=True)
class Comparison(Result):
    """Kernels in the order given. With a noise level, each has its `rank` by risk."""

    kernels: tuple[KernelAnalysis, ...]
    problem: Mapping[str, Any] | None = None
    conventions: str = CONVENTIONS
    _echo: Sequence[Line] = field(default=(), repr=False)
    _spectra: Any = field(default=None, repr=False, compare=False)

    def blocks(self) -> Sequence[Block]:
        blocks: list[Block] = [*self._echo, *(block for kernel in self.kernels for block in kernel.findings())]
        if len(self.kernels) > 1:
            blocks += [Heading(line("Side by side")), self._ranking()]
        return [*blocks, line(), line(CONVENTIONS)]

    def _ranking(self) -> Table:
        rows = []
        for kernel in sorted(self.kernels, key=lambda kernel: kernel.rank or len(self.kernels) + 1):
            row = [kernel.kernel, kernel.definite or "undecided", "none" if kernel.decay is None else kernel.decay]
            if kernel.lam_range:
                row = [kernel.rank, *row, kernel.risk, kernel.ratio or "", kernel.lam, " to ".join(kernel.lam_range)]
            elif any(other.rank for other in self.kernels):
                row = ["", *row, "none", "", "", ""]
            rows.append(tuple(row))
        header = ("rank", "kernel", "definite", "decay", "risk", "risk / Pinsker", "best lam", "lam within 10%")
        return Table("", header if len(rows[0]) > 3 else header[1:4], tuple(rows))

    def plot(self) -> Plot:
        """Return the risk of each kernel against λ if a noise level was given, and otherwise the spectra."""
        curves = []
        for kernel in self.kernels:
            if (curve := kernel._curve) is None or kernel.ratio is None:
                continue
            ratio = float(kernel.ratio)
            best = curve.x[curve.y.index(min(curve.y))]
            reach = max(abs(x - best) for x in curve.x) or 1.0
            label = f"{kernel.kernel}: best λ {kernel.lam}, ±1 is {reach:.3g} decades"
            curves.append(Curve(label, tuple((x - best) / reach for x in curve.x), tuple(y * ratio for y in curve.y)))
        if curves:
            x_label = "log λ about its best value, on each kernel's own scale"
            return Plot(
                "The cost of each kernel and of mistuning it", x_label, "risk / Pinsker risk", tuple(curves), log_y=True
            )
        return Plot("Spectra", "frequency k", "|F(k)|", self._spectra(), log_x=True, log_y=True)

"""The sequence model y_k = b_k θ_k + ε ξ_k, as users state it and as the two witnesses receive it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import InputError
from rateaudit.core.formula import CONSTANT, SEQUENCE, parse, parse_condition
from rateaudit.core.kernels import read_kernel
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import parameters_of
from rateaudit.core.weights import check_weight

MAX_ITERATIONS = 1000
WEIGHTS = {"operator": "b", "space": "a", "penalty": "g", "multiplicity": "m", "loss": "ell"}
"""Each sequence of a problem, with its letter."""


@dataclass(frozen=True)
class Filter:
    """How coefficient k is shrunk, as a function of x = λ g_k / b_k². Tikhonov's is "iterated" once."""

    name: str = "iterated"
    iterations: int = 1

    @staticmethod
    def read(text: str) -> "Filter":
        """Read `tikhonov`, `iterated:M`, `landweber` or `cutoff`."""
        word = str(text).strip().lower()
        if word in ("tikhonov", "landweber", "cutoff"):
            return Filter() if word == "tikhonov" else Filter(word)
        if (count := re.fullmatch(r"iterated: ?([0-9]{1,4})", word)) and 1 <= int(count[1]) <= MAX_ITERATIONS:
            return Filter("iterated", int(count[1]))
        raise InputError(
            f'filter "{text}": choose tikhonov, landweber, cutoff, or iterated:M with M from 1 to {MAX_ITERATIONS}.'
        )

    def __str__(self) -> str:
        if self.name != "iterated":
            return self.name
        return "tikhonov" if self.iterations == 1 else f"iterated:{self.iterations}"


@dataclass(frozen=True)
class Spectrum:
    """What the sequence model needs to know of a kernel's Fourier coefficients F(k), all non-negative."""

    order: sp.Expr | None
    """A formula in k whose ratio to F(k) is proved to stay between two positive constants."""
    formula: sp.Expr | None
    """F(k) itself for k ≥ 1, if it has a closed form."""
    log_values: Callable[[int], Any]
    """Returns a float array of log F(0), …, log F(count − 1): -inf for a zero, inf for an unpenalised constant."""
    at_zero: sp.Expr | None = None
    """F(0) exactly, if it has a closed form; `sp.oo` for an unpenalised constant."""
    obstacle: str | None = None
    """Why `order` is None: zeros in the spectrum, number theory, or numerical evidence only."""


@dataclass(frozen=True)
class Model:
    """A problem's parsed formulas in k ≥ 1."""

    operator: sp.Expr
    space: sp.Expr
    penalty: sp.Expr
    multiplicity: sp.Expr
    loss: sp.Expr
    radius: sp.Expr
    filter: Filter
    assumptions: tuple[Any, ...] = ()
    spectrum: Spectrum | None = None
    """Set for a kernel: k is then a frequency, and frequency 0 takes part."""

    @property
    def weights(self) -> dict[str, sp.Expr]:
        """The five sequences by name."""
        return {name: getattr(self, name) for name in WEIGHTS}

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The parameters of the sequences and the radius."""
        return parameters_of(*self.weights.values(), self.radius)

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Model":
        """Give parameters values."""
        changed = {name: formula.xreplace(values) for name, formula in self.weights.items()}
        return replace(self, **changed, radius=self.radius.xreplace(values), assumptions=())


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Estimate θ in the ellipsoid Σ a_k² θ_k² ≤ Q from y_k = b_k θ_k + ε ξ_k, with the penalty λ Σ g_k η_k².

    `operator` is b, `space` is a, `penalty` is g and `radius` is Q. A `kernel` with spectrum F sets g = 1/F.

    >>> print(Problem(operator="1/k", space="k²").describe())
    b_k = 1/k, a_k = k**2, g_k = 1
    """

    space: Any
    operator: Any = "1"
    penalty: Any = None
    kernel: Any = None
    radius: Any = "1"
    multiplicity: Any = "1"
    loss: Any = "1"
    filter: str = "tikhonov"
    assume: str | Sequence[str] = ()
    model: Model = field(init=False, repr=False, compare=False)
    """The parsed formulas. With a kernel, its penalty is 1 until the spectrum has been derived."""

    def __post_init__(self) -> None:
        if self.penalty is not None and self.kernel is not None:
            raise InputError("penalty and kernel were both given, but a kernel sets the penalty. Drop one of them.")
        if self.kernel is not None:
            read_kernel(self.kernel)
        texts = {name: "1" if getattr(self, name) is None else getattr(self, name) for name in WEIGHTS}
        weights = {name: parse(text, SEQUENCE, name) for name, text in texts.items()}
        for name, formula in weights.items():
            check_weight(formula, name)
        radius = parse(self.radius, CONSTANT, "radius")
        if not radius.is_positive:
            raise InputError(f'radius "{self.radius}": it must be greater than 0.')
        object.__setattr__(self, "assume", (self.assume,) if isinstance(self.assume, str) else tuple(self.assume))
        assumptions = tuple(parse_condition(text, CONSTANT, "assume") for text in self.assume)
        model = Model(**weights, radius=radius, filter=Filter.read(self.filter), assumptions=assumptions)
        object.__setattr__(self, "model", model)

    def options(self) -> dict[str, Any]:
        """Return what was read, by option name, leaving out the defaults that say nothing."""
        model = self.model
        read = {name: as_text(formula) for name, formula in (model.weights | {"radius": model.radius}).items()}
        read = {name: text for name, text in read.items() if text != "1" or name in ("operator", "space", "penalty")}
        if self.kernel is not None:
            del read["penalty"]
            read["kernel"] = str(read_kernel(self.kernel))
        extras = {"filter": str(model.filter)} if model.filter != Filter() else {}
        return read | extras | ({"assume": list(map(as_text, model.assumptions))} if self.assume else {})

    def describe(self) -> Line:
        """Return what was read, as a line."""
        shown = self.options()
        parts = [
            line(sp.Symbol(f"{letter}_k"), " = ", self.model.weights[name])
            for name, letter in WEIGHTS.items()
            if name in shown
        ]
        parts += [line(sp.Symbol("Q"), " = ", self.model.radius)] if "radius" in shown else []
        parts += [line(f"{name} {shown[name]}") for name in ("kernel", "filter") if name in shown]
        return joined(", ", [*parts, *self.model.assumptions])

"""A model's sequences as numbers: functions in mpmath, and logs in double precision at chosen indices."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import to_mpmath
from rateaudit.core.logspace import log_values
from rateaudit.core.problem import Model
from rateaudit.core.symbols import K
from rateaudit.core.weights import turning_points, zeros_of
from rateaudit.numerics.kernels.bessel import quick_context

Real = Any
CONSECUTIVE = 64


def _grid() -> tuple[Any, Any]:
    """The first indices, then ever sparser ones, as k and as log k."""
    whole = np.concatenate([np.arange(1, CONSECUTIVE), np.round(np.geomspace(CONSECUTIVE, 1e6, 70))])
    far = np.concatenate([np.geomspace(14.2, 700, 130), np.geomspace(1000, 1e204, 200)])
    with np.errstate(over="ignore"):
        return np.concatenate([whole, np.exp(far)]), np.concatenate([np.log(whole), far])


GRID, LOG_GRID = _grid()


class Logs(NamedTuple):
    """Logs at a set of indices."""

    h: Any
    """g/b²."""
    noise: Any
    """The variance, over ε², of keeping the coefficients at an index."""
    worst: Any
    """The greatest loss, over Q, of dropping them."""
    tail: Any
    """noise/h², formed before rounding."""


class Functions(NamedTuple):
    """The same sequences as functions of an mpmath number."""

    h: Callable[[Real], Real]
    noise: Callable[[Real], Real]
    worst: Callable[[Real], Real]


@dataclass(frozen=True)
class Sequences:
    """The sequences of a model without parameters, for k ≥ 1."""

    model: Model

    def __post_init__(self) -> None:
        if names := self.model.parameters:
            raise InputError(f"a number is needed in place of {', '.join(map(str, names))}. Put it in the formulas.")
        if both := set(zeros_of(self.model.operator)) & set(zeros_of(self.model.penalty)):
            raise InputError(f"operator and penalty are both zero at k = {min(both)}, so no estimate exists there.")

    @cached_property
    def formulas(self) -> tuple[sp.Expr, ...]:
        """The formulas, in the order of `Logs`."""
        b, a, g, m, loss = self.model.weights.values()
        if self.model.spectrum:
            m *= 2  # a sine and a cosine at each frequency
        return g / b**2, m * loss / b**2, loss / a**2, m * loss * b**2 / g**2

    @cached_property
    def zeros(self) -> dict[str, tuple[int, ...]]:
        """The indices at which each weight vanishes."""
        return {name: zeros_of(formula) for name, formula in self.model.weights.items()}

    @cached_property
    def landmarks(self) -> list[int]:
        """The indices near which a formula has a kink, a jump or a narrow feature."""
        weights = self.model.weights.values()
        return sorted({index for weight in weights for index in (*turning_points(weight), *zeros_of(weight))})

    def logs(self, k: Any, log_k: Any = None) -> Logs:
        """Evaluate at the given indices. A division by a weight's zero gives inf."""
        logs = Logs(*(log_values(formula, k, log_k) for formula in self.formulas))
        for name, divided in {
            "operator": (logs.h, logs.noise),
            "space": (logs.worst,),
            "penalty": (logs.tail,),
        }.items():
            for values in divided if self.zeros[name] else ():
                values[np.isin(k, self.zeros[name])] = np.inf
        return logs

    @cached_property
    def survey(self) -> Logs:
        """The logs on `GRID`."""
        return self.logs(GRID, LOG_GRID)

    @cached_property
    def h_rises(self) -> bool:
        """True if h never falls along `GRID`."""
        logs = self.survey.h[~np.isnan(self.survey.h)]
        return bool(np.all(logs[1:] >= logs[:-1]))

    def functions(self, ctx: Any) -> Functions:
        """Compile the sequences. A division by a weight's zero gives inf."""

        def compiled(formula: sp.Expr, poles: tuple[int, ...]) -> Callable[[Real], Real]:
            function = to_mpmath(formula, [K], ctx, careful=formula.has(sp.Add))
            return (lambda k: ctx.inf if k in poles else function(k)) if poles else function

        poles = (self.zeros["operator"], self.zeros["operator"], self.zeros["space"])
        return Functions(*map(compiled, self.formulas[:3], poles))

    def constant_term(self, ctx: Any, log_spectrum: Real) -> tuple[Real, Real, Real]:
        """Return h, noise and worst at frequency 0, where a weight that is not positive takes its value at 1."""

        def at_zero(formula: sp.Expr) -> Real:
            function = to_mpmath(formula, [K], ctx)
            value = function(ctx.zero)
            return value if 0 < value < ctx.inf else function(ctx.one)

        b, a, _, m, loss = map(at_zero, self.model.weights.values())
        noise, worst = (top / bottom**2 if bottom else ctx.inf for top, bottom in ((m * loss, b), (loss, a)))
        return ctx.exp(-log_spectrum) / b**2 if b else ctx.inf, noise, worst

    def radius(self, ctx: Any) -> Real:
        """Return Q."""
        return to_mpmath(self.model.radius, (), ctx)()


@lru_cache(maxsize=256)
def sequences_of(model: Model) -> Sequences:
    """Return the sequences of a model, sharing their survey between calls."""
    return Sequences(model)


def grid_index(position: int, ctx: Any) -> Real:
    """Return a point of the grid as an mpmath number."""
    return ctx.mpf(GRID[position]) if GRID[position] < np.inf else ctx.exp(LOG_GRID[position])


def peaks(logs: Any, depth: float) -> list[int]:
    """Return the positions of local maxima within `depth` of the highest, best first. A plateau counts once."""
    known = np.flatnonzero(~np.isnan(logs))
    values = logs[known]
    with np.errstate(invalid="ignore"):
        slack = 1e-13 * (1 + LOG_GRID[known] + np.where(np.isfinite(values), abs(values), 0))
        steps = np.diff(values, prepend=-np.inf, append=-np.inf)
        moves = np.flatnonzero(abs(steps) > np.append(slack, 0))
        tops = moves[:-1][(steps[moves[:-1]] > 0) & (steps[moves[1:]] < 0)]
        tops = tops[values[tops] + 10 * slack[tops] >= values.max(initial=-np.inf) - depth]
    return [int(position) for position in known[tops[np.argsort(-values[tops], kind="stable")]]]


def working_context(digits: int, *sizes: float) -> Any:
    """Return a context with guard digits for exponentials whose arguments are as large as `sizes`."""
    guard = max((len(str(int(abs(size)))) for size in sizes if abs(size) < 1e300), default=0)
    return quick_context(4 * ((digits + guard + 15) // 4))

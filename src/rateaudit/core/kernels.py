"""A kernel of the distance r, however the user gave it: a formula, a name, a scikit-learn object or a function."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.formula import KERNEL, parse
from rateaudit.core.kernel_names import NAMES, spell_out
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import parameters_of
from rateaudit.core.syntax import MAX_LENGTH

MAX_NAMES = 30
_SCIKIT_LEARN = {
    "RBF": ("length_scale",),
    "Matern": ("nu", "length_scale"),
    "RationalQuadratic": ("alpha", "length_scale"),
    "ExpSineSquared": ("length_scale", "periodicity"),
}


@dataclass(frozen=True)
class Kernel:
    """Exactly one of `formula` and `function` is set. A function maps one float distance to a float."""

    label: str
    formula: sp.Expr | None = None
    function: Callable[[float], Any] | None = None
    notes: tuple[str, ...] = ()

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that have no value yet."""
        return () if self.formula is None else parameters_of(self.formula)

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Kernel":
        """Give parameters values."""
        return self if self.formula is None else replace(self, formula=self.formula.xreplace(values))

    def __str__(self) -> str:
        return self.label


def read_kernel(kernel: Any) -> Kernel:
    """Read a kernel. Names may stand inside formulas.

    >>> read_kernel("matern(1/2, scale=2) + exp(-r²)").formula
    exp(-r**2) + exp(-r/2)
    """
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, str | sp.Expr):
        text = kernel.strip() if isinstance(kernel, str) else as_text(kernel)
        return Kernel(text, _formula(text, text))
    if hasattr(kernel, "is_stationary") and hasattr(kernel, "get_params"):
        return _from_scikit_learn(kernel)
    if callable(kernel):
        return Kernel(getattr(kernel, "__name__", type(kernel).__name__), function=FloatFunction(kernel))
    raise InputError(f"kernel {kernel!r}: give a formula in r, a name, a scikit-learn kernel or a function of r.")


def _formula(text: str, label: str) -> sp.Expr:
    shown = label if len(label) <= 80 else label[:77] + "..."
    try:
        if len(text) > MAX_LENGTH or len(re.findall(r"[A-Za-z]{3,}", text)) > 4 * MAX_NAMES:
            raise InputError("it is too long. Shorten it.")
        spelled = spell_out(text)
        return parse(spelled, KERNEL, "kernel")
    except InputError as error:
        message = re.sub(r'^kernel ".*?": ', "", str(error), flags=re.DOTALL)
        if unknown := re.match(r'unknown name "(\w{4,})"', message):
            close = difflib.get_close_matches(unknown[1].lower(), NAMES, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"The named kernels are {', '.join(NAMES)}."
            message = f"{unknown[0]}. {hint}" if close or "Did you mean" not in message else message
        raise InputError(f'kernel "{shown}": {message}') from None


def _from_scikit_learn(kernel: Any) -> Kernel:
    label = str(kernel)
    if not kernel.is_stationary():
        raise InputError(f'kernel "{label}": it is not a function of the distance alone. Use a stationary kernel.')
    try:
        text = _scikit_learn_text(kernel)
    except KeyError:  # a class of the user's own
        return Kernel(label, function=FloatFunction(lambda r: kernel([[0.0]], [[r]])))
    note = "WhiteKernel models the noise and has no Fourier coefficients, so it is left out."
    return Kernel(label, _formula(text, label), notes=(note,) if "WhiteKernel" in label else ())


def _scikit_learn_text(kernel: Any) -> str:
    """Dispatch on the exact class, because a subclass may compute something else."""
    kind = type(kernel).__name__ if type(kernel).__module__.startswith("sklearn.") else ""
    if kind in ("Sum", "Product"):
        return f"({_scikit_learn_text(kernel.k1)} {'+' if kind == 'Sum' else '*'} {_scikit_learn_text(kernel.k2)})"
    if kind == "Exponentiation":
        return f"({_scikit_learn_text(kernel.kernel)})^({_number(kernel, 'exponent')})"
    if kind in ("ConstantKernel", "WhiteKernel"):
        return f"({_number(kernel, 'constant_value')})" if kind == "ConstantKernel" else "0"
    if kind == "Matern" and math.isinf(kernel.nu):
        kind = "RBF"
    return f"{kind}({', '.join(_number(kernel, name) for name in _SCIKIT_LEARN[kind])})"


def _number(kernel: Any, name: str) -> str:
    import numpy as np

    values = np.ravel(getattr(kernel, name))
    if values.size != 1:
        raise InputError(f'kernel "{kernel}": the circle has one dimension. Give {name} a single value.')
    return repr(float(values[0]))


@dataclass(frozen=True, eq=False)
class FloatFunction:
    """A user's function of one float or of an array. It gives nan where the function is undefined."""

    function: Callable[[Any], Any]
    label: str = "kernel"

    def __call__(self, distance: float) -> float:
        import numpy as np

        with np.errstate(all="ignore"):
            try:
                try:
                    value = self.function(np.float64(distance))
                except (TypeError, IndexError):
                    value = self.function(np.array([distance]))
                return float(np.asarray(value).item())
            except (ArithmeticError, ValueError):
                return math.nan
            except TypeError as error:
                raise InputError(f"{self.label}: the function must take one number and return one ({error}).") from None

"""Reads the kernel of a functional model, however the user gave it."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from rateaudit.core.errors import InputError
from rateaudit.numerics.likelihood.hermite import MAX_ORDER
from rateaudit.numerics.likelihood.slopes import Penalty, kernel_penalty, sobolev_penalty
from rateaudit.numerics.newton import Array

_FORMS = (
    f'give "sobolev1" to "sobolev{MAX_ORDER}", a formula or function of (s, t) or of the distance r, a scikit-learn'
    " kernel, or the kernel's matrix on the grid."
)


def read_penalty(kernel: Any, grid: Array) -> Penalty:
    """Return the penalty of `kernel` on a grid in [0, 1]."""
    if isinstance(kernel, str) and (named := re.fullmatch(r"sobolev ?(\d{0,9})", kernel.strip().lower())):
        if not 1 <= int(named[1] or 0) <= MAX_ORDER:
            raise InputError(f'kernel "{kernel}": {_FORMS}')
        return sobolev_penalty(grid, int(named[1]))
    if isinstance(kernel, str) or hasattr(kernel, "free_symbols"):
        gram = _formula_matrix(kernel, grid)
    elif hasattr(kernel, "is_stationary"):
        gram = kernel(grid[:, None])
    elif callable(kernel):
        gram = _function_matrix(kernel, grid)
    else:
        gram = kernel
    if np.shape(gram) != (len(grid),) * 2 or np.asarray(gram).dtype.kind not in "biuf":
        raise InputError(f"kernel: it does not give a {len(grid)} by {len(grid)} matrix of real numbers; {_FORMS}")
    return kernel_penalty(np.asarray(gram, dtype=float))


def _formula_matrix(kernel: Any, grid: Array) -> Array:
    from rateaudit.core.evaluate import to_numpy
    from rateaudit.core.kernels import read_kernel
    from rateaudit.core.symbols import R, parameter

    read, places = read_kernel(kernel), (parameter("s"), parameter("t"))
    if unknown := [str(name) for name in read.parameters if name not in places]:
        raise InputError(f'kernel "{kernel}": {", ".join(unknown)} has no value. Write it in s and t, or in r.')
    return to_numpy(read.formula, (*places, R))(grid[:, None], grid, np.abs(grid[:, None] - grid))


def _function_matrix(kernel: Callable[..., Any], grid: Array) -> Array:
    s, t = np.meshgrid(grid, grid, indexing="ij")
    arguments = (s, t) if _takes_two(kernel) else (np.abs(s - t),)
    try:
        if np.shape(gram := kernel(*arguments)) == s.shape:
            return gram
    except (TypeError, ValueError):
        pass  # it may be written for single numbers
    return np.vectorize(kernel, otypes=[float])(*arguments)


def _takes_two(function: Callable[..., Any]) -> bool:
    if isinstance(function, np.ufunc):
        return function.nin == 2
    try:
        inspect.signature(function).bind(0.0)
    except (TypeError, ValueError):
        return True
    return False

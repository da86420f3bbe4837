"""The kernel of a treatment rule, however the user gave it."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.kernels import read_kernel
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import R
from rateaudit.numerics.estimators.inputs import naming
from rateaudit.numerics.newton import Array
from rateaudit.numerics.treatment.features import Kernel, landmark_pool


@dataclass(frozen=True)
class UserKernel:
    """A formula or function of the distance between two patients, or a function of two tables of patients."""

    source: Any
    radial: bool

    def __call__(self, rows: Array, columns: Array) -> Array:
        from scipy.spatial.distance import cdist

        function = to_numpy(self.source, [R]) if isinstance(self.source, sp.Basic) else self.source
        with naming("kernel"):
            values = np.asarray(function(cdist(rows, columns)) if self.radial else function(rows, columns), float)
        if values.shape != (len(rows), len(columns)):
            raise InputError("kernel must take two tables and return its value for each pair of their rows.")
        if not np.isfinite(values).all():
            raise InputError("kernel is NaN or infinite for some pair of patients. Define it at every distance.")
        return values


def covariate_kernel(kernel: Any) -> tuple[Any, str]:
    """Return "auto", "linear", "gaussian" or a function of two tables, and the kernel as it was read."""
    if isinstance(kernel, str) and (word := kernel.strip().lower()) in ("auto", "linear", "gaussian", "rbf"):
        return "gaussian" if word == "rbf" else word, word
    if callable(kernel) and not isinstance(kernel, sp.Basic):
        return UserKernel(kernel, radial=not _takes_two(kernel)), getattr(kernel, "__name__", str(kernel))
    read = read_kernel(kernel)
    if read.parameters:
        raise InputError(f'kernel "{read}": {read.parameters[0]} needs a value. Put a number in its place.')
    return UserKernel(read.formula, radial=True), as_text(read.formula)


def require_definite(kernel: Kernel, table: Array) -> None:
    """Refuse a kernel that defines no norm on these patients. Being valid on the circle is not enough."""
    pool = landmark_pool(table, 200)
    gram = kernel(pool, pool)
    values = np.linalg.eigvalsh(gram)
    if np.abs(gram - gram.T).max() > 1e-6 * np.abs(gram).max():
        raise InputError("kernel is not symmetric in its two arguments. Give a symmetric one.")
    if values[-1] <= 0 or values[0] < -1e-7 * values[-1]:
        raise InputError(
            f"kernel is not positive definite on these {table.shape[1]} covariates: its matrix has the eigenvalue"
            f' {values[0]:.3g}. Use one that is valid in any dimension, such as "gaussian" or "matern(3/2)".'
        )


def _takes_two(function: Any) -> bool:
    """Tell k(X, Y) and scikit-learn's k(X, Y=None) from a function of the distance."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return False
    return len(parameters) > 1 and (parameters[1].default is inspect.Parameter.empty or parameters[1].name == "Y")

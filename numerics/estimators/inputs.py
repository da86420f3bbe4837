"""Input checks that the estimators share. Each error names the input and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from rateaudit.core.errors import InputError
from rateaudit.numerics.newton import Array


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn a library's complaint about an input into an `InputError` that names it."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def require_finite(values: Array, name: str) -> None:
    """Refuse NaN and infinity, and say where the first is."""
    if not np.isfinite(values).all():
        first = tuple(np.argwhere(~np.isfinite(values))[0])
        fault = "NaN (a missing value)" if np.isnan(values[first]) else "infinity"
        raise InputError(f"{name} contains {fault}, first in row {first[0]}. Drop or fill those rows.")


def one_column(values: Any, name: str, rows: int | None = None) -> Any:
    """Return an input of shape (n,) or (n, 1) as an array of shape (n,), of any type."""
    if values is None:
        raise InputError(f"fit requires {name} to be passed, but the target {name} is None. Give a value for each row.")
    if issparse(values):
        raise InputError(f"{name} is a sparse matrix. Give a dense column.")
    with naming(name):
        array = np.atleast_1d(np.asarray(values))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} has shape {array.shape}. Give one column, of shape (n,) or (n, 1).")
    if rows is not None and len(array) != rows:
        raise InputError(f"{name} has {len(array)} values for {rows} rows. Give one for each row.")
    if not len(array):
        raise InputError(f"{name} is empty. Give at least one value.")
    return array


def column(values: Any, name: str, rows: int | None = None) -> Array:
    """Return one column of finite numbers."""
    array = one_column(values, name, rows)
    if array.dtype.kind == "c":
        raise InputError(f"{name}: Complex data not supported. Give real numbers.")
    if array.dtype.kind in "mM":
        raise InputError(f"{name} holds {array.dtype} values. Convert them to real numbers.")
    try:
        numbers = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} holds text or missing values. Give numbers only.") from None
    require_finite(numbers, name)
    return numbers


def matrix(estimator: Any, values: Any, name: str, *, fitting: bool) -> Array:
    """Return a table of finite numbers. Record its columns when fitting, and compare them afterwards."""
    with naming(name):
        table = validate_data(estimator, values, reset=fitting, dtype=np.float64, ensure_all_finite=False)
    require_finite(table, name)
    return table


def two_classes(values: Any, name: str, rows: int) -> tuple[Any, Any]:
    """Return the two labels in order, and a mask of the rows that have the second."""
    labels = one_column(values, name, rows)
    if labels.dtype.kind == "f":
        require_finite(labels, name)
    try:
        classes = np.array([labels.min(), labels.max()]) if labels.dtype.kind in "biuf" else np.unique(labels)
    except TypeError:
        raise InputError(f"{name} has missing labels, or labels of mixed types. Drop or correct those rows.") from None
    second = labels == classes[-1]
    if second.all():
        raise InputError(f"{name} has only one class, {classes[0]}, so no minimiser exists. Give rows of both classes.")
    if np.count_nonzero(second) + np.count_nonzero(labels == classes[0]) < rows:
        count = len(np.unique(labels))
        kind = "continuous values" if labels.dtype.kind == "f" and (labels % 1).any() else "labels"
        raise InputError(f"{name} has {count} {kind}. Only binary classification is supported. Give two labels.")
    return classes, second


def row_weights(values: Any, rows: int) -> Array | None:
    """Return `sample_weight` as non-negative numbers, or None for equal weights."""
    if values is None:
        return None
    weights = column(np.full(rows, values) if isinstance(values, Real) else values, "sample_weight", rows)
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative in row {weights.argmin()}. Give weights of 0 or more.")
    if not weights.any():
        raise InputError("sample_weight is zero in every row. Give some rows a positive weight.")
    return weights


def positive_or_none(value: Any, name: str) -> float | None:
    """Check a tuning parameter for which None means "choose it from the data"."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name}={value!r}: give a positive number, or None to choose it from the data.")
    return float(value)


def whole_number(value: Any, name: str, least: int, most: int) -> int:
    """Check an integer setting."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name}={value!r}: give a whole number from {least} to {most}.")
    return int(value)


def one_of(value: Any, name: str, choices: tuple[str, ...]) -> str:
    """Check a setting that is a word from a list."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name}={value!r}: choose from {', '.join(choices)}.")
    return value

"""Checks of a trial's arms and propensities."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import column, naming, one_column, require_finite
from rateaudit.numerics.newton import Array

MAX_ARMS = 20


def read_arms(values: Any, rows: int) -> tuple[Any, Any]:
    """Return the labels in order, and each patient's index among them."""
    mixed = isinstance(values, list | tuple) and len({isinstance(label, str) for label in values}) > 1
    given = one_column(np.array(values, dtype=object) if mixed else values, "arm", rows)
    if given.dtype.kind == "f":
        require_finite(given, "arm")
    if given.dtype.kind == "O":
        place = dict.fromkeys(given, 0)
        if any(label is None or str(label == label) != "True" for label in place):  # NaN and pandas's NA
            raise InputError("arm has missing labels (None or NaN). Drop or fill those rows.")
        labels = np.empty(len(place), dtype=object)
        labels[:] = sorted(place, key=lambda label: (0, label) if isinstance(label, Real) else (1, str(label)))
        place = {label: index for index, label in enumerate(labels)}
        indices = np.array([place[label] for label in given])
    else:
        labels, indices = np.unique(given, return_inverse=True)
    declared = getattr(getattr(values, "dtype", None), "categories", ())
    _require_received(declared, labels, "Remove its category, as with cat.remove_unused_categories().")
    if len(labels) < 2:
        raise InputError(f"Every patient is in arm {labels[0]}: nobody received another. Give at least two arms.")
    if len(labels) > MAX_ARMS:
        raise InputError(
            f"arm has {len(labels)} different values, and the limit is {MAX_ARMS}. Check that arm and reward are"
            " not swapped, or merge some arms."
        )
    return labels, indices


def read_propensity(values: Any, labels: Any, arm: Any) -> Array | None:
    """Return each patient's chance of the arm received, from that chance or from the chances of all the arms."""
    if values is None:
        return None
    names = labels.tolist()
    if hasattr(values, "columns") and set(names) <= set(values.columns):
        values = {name: values[name] for name in values.columns}
    with naming("propensity"):
        if isinstance(values, Mapping):
            _require_received(values, labels, "Leave it out of propensity, and rescale the others to sum to 1.")
            if absent := [name for name in names if name not in values]:
                raise InputError(f"propensity has no entry for arm {absent[0]}. Give one for each arm.")
            table = np.column_stack([np.broadcast_to(np.asarray(values[name], float), arm.shape) for name in names])
        else:
            table = np.asarray(values, dtype=float)
    if table.ndim == 0:
        table = np.full(len(arm), table)
    elif table.shape == (len(names),) != arm.shape:
        table = np.broadcast_to(table, (len(arm), len(names)))
    chances = _own_chances(table, arm, len(names)) if table.ndim == 2 and table.shape[1] > 1 else table
    chances = column(chances, "propensity", len(arm))
    for row in np.flatnonzero((chances <= 0) | (chances > 1))[:1]:
        raise InputError(f"propensity is {chances[row]:g} in row {row}, outside (0, 1]. Give the chance of each arm.")
    _warn_if_implausible(chances, arm, names)
    return chances


def _require_received(declared: Any, labels: Any, remedy: str) -> None:
    if unused := [name for name in declared if name not in labels.tolist()]:
        raise InputError(f"Nobody received arm {unused[0]}, so its reward cannot be estimated. {remedy}")


def _own_chances(table: Array, arm: Any, arms: int) -> Array:
    if table.shape != (len(arm), arms):
        cause = "There is an arm that nobody received. " if table.shape[1] > arms and len(table) == len(arm) else ""
        raise InputError(
            f"propensity has shape {table.shape} for {len(arm)} patients who received {arms} arms. {cause}"
            "Give one column, or one for each arm received."
        )
    require_finite(table, "propensity")
    for row in np.flatnonzero((table.min(axis=1) < 0) | (table.max(axis=1) > 1))[:1]:
        raise InputError(f"propensity is outside (0, 1] in row {row}. Give the chance of each arm.")
    for row in np.flatnonzero(np.abs(table.sum(axis=1) - 1) > 0.025)[:1]:
        raise InputError(f"propensity sums to {table[row].sum():g} over the arms in row {row}. It must sum to 1.")
    return table[np.arange(len(arm)), arm]


def _warn_if_implausible(chances: Array, arm: Any, names: list[Any]) -> None:
    """Weighting any one arm by 1/propensity should rebuild the whole trial."""
    for index, name in enumerate(names):
        weights = (arm == index) / chances
        if abs(weights.mean() - 1) > 0.2 + 5 * weights.std() / np.sqrt(len(arm)):
            warnings.warn(
                f"The propensities do not fit the arms: weighted by 1/propensity, arm {name} stands for"
                f" {weights.sum():.0f} patients of {len(arm)}. Give each patient's chance of the arm they received.",
                stacklevel=5,
            )
            return

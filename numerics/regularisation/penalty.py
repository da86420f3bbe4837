"""Coordinates in which a penalty matrix is a plain sum of squares."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from rateaudit.core.errors import InputError
from rateaudit.numerics.regularisation.components import Floats

_EPSILON = np.finfo(float).eps


@dataclass(frozen=True)
class Penalty:
    """With x = `whitened` u + `free` v, the penalty is ‖u‖². `reading` says how the user's matrix was read."""

    whitened: Floats
    free: Floats
    reading: str


def read_penalty(matrix: Floats | None, unknowns: int) -> Penalty:
    """Read a vector g as Σ g_k x_k², a symmetric matrix P as xᵀPx, and any other matrix L as ‖Lx‖²."""
    if matrix is None:
        return Penalty(np.eye(unknowns), np.empty((unknowns, 0)), "|x|^2")
    if matrix.ndim not in (1, 2) or matrix.shape[-1] != unknowns or not matrix.size:
        raise InputError(
            f"penalty has shape {matrix.shape}, but A has {unknowns} columns. Give a matrix with {unknowns} columns."
        )
    if matrix.ndim == 1:
        return _solved(*_factor_form(np.diag(matrix)), "sum of g x^2")
    if len(matrix) == unknowns and np.abs(matrix - matrix.T).max() <= 1e-6 * np.abs(matrix).max():
        return _solved(*_factor_form(matrix / 2 + matrix.T / 2), "x'Px")
    return _solved(*_factor_root(matrix), "|Lx|^2")


def _factor_form(form: Floats) -> tuple[Floats, Floats, Floats]:
    """Pivoted Cholesky on a unit diagonal, so that small weights are not taken for zeros."""
    scale = np.sqrt(np.where(np.diag(form) > 0, np.diag(form), np.abs(form).max() or 1))
    balanced = form / scale / scale[:, None]
    factor, order, rank, _ = linalg.lapack.dpstrf(balanced, tol=20 * len(form) * _EPSILON)
    root, order = np.triu(factor[:rank]), order - 1
    left_over = balanced[np.ix_(order[rank:], order[rank:])] - root[:, rank:].T @ root[:, rank:]
    if np.abs(left_over).max(initial=0) > 1e-8:
        raise InputError(
            "penalty is not positive semidefinite, so the penalty x'Px can be negative."
            " If it is an operator L and the penalty is |Lx|^2, give L.T @ L."
        )
    return root, order, scale


def _factor_root(root: Floats) -> tuple[Floats, Floats, Floats]:
    lengths = np.linalg.norm(root, axis=0)
    scale = np.where(lengths > 0, lengths, 1)
    triangle, order = linalg.qr(root / scale, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(np.diag(triangle)) > max(root.shape) * _EPSILON)
    return triangle[:rank], order, scale


def _solved(root: Floats, order: Floats, scale: Floats, reading: str) -> Penalty:
    """Invert the trapezoid [R S] for which the penalty is ‖[R S] (scale x)[order]‖²."""
    rank, unknowns = root.shape
    basis = np.eye(unknowns)
    if rank:
        inverse = linalg.lapack.dtrtri(root[:, :rank])[0]
        basis[:rank] = np.hstack([inverse, -inverse @ root[:, rank:]])
    basis = basis[np.argsort(order)] / scale[:, None]
    return Penalty(basis[:, :rank], basis[:, rank:], reading)

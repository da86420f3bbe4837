"""Minimise ‖y − Ax‖² + λ J(x) for a dense matrix A, by diagonalising A and J together."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from rateaudit.core.errors import InputError
from rateaudit.numerics.regularisation.components import Choice, Components, Floats, Solution
from rateaudit.numerics.regularisation.penalty import Penalty

_EPSILON = np.finfo(float).eps
_SMALL_WORK = 1e8  # below this many operations the quick route saves nothing
_GRAM_FLOOR, _GRAM_SAFE = 1e-14, 1e-10  # eigenvalues of AᵀA that are round-off, and λ that hides them

Diagonal = tuple[Floats, Floats, Floats, float]
"""The singular values above round-off, all right vectors, the data's coordinates, and the squares left over."""


def solve_matrix(operator: Floats, y: Floats, penalty: Penalty, choose: Callable[[Components], Choice]) -> Solution:
    """Fit the unpenalised directions by least squares, and filter the rest.

    Forming AᵀA is three times as fast as QR and SVD but loses half the digits. That route is kept only if
    the λ it leads to is large enough to hide the loss.
    """
    seen, free = _free_directions(operator, penalty.free)
    overlap = seen.T @ operator
    reduced = operator - seen @ overlap if len(overlap) else operator
    target = y - seen @ (seen.T @ y)

    def solution(values: Floats, vectors: Floats, data: Floats, rest: float) -> Solution:
        basis = penalty.whitened @ vectors
        basis -= free @ (overlap @ basis)
        rank = len(values)
        log_gain = 2 * np.log(values)
        amplification = np.log(np.square(basis[:, :rank]).sum(axis=0)) - log_gain
        rest_count = len(y) - len(overlap) - rank
        parts = Components(log_gain, data**2, np.ones(rank), amplification, rest, rest_count, len(overlap))
        choice = choose(parts)
        kept = parts.kept(np.array([choice.log_lam, choice.log_prior]))
        estimate, posterior = kept * (data / values) @ basis[:, :rank].T + free @ (seen.T @ y)
        gains = np.append(log_gain, np.full(basis.shape[1] - rank, -np.inf))
        spread = np.exp(np.minimum(-np.logaddexp(gains, choice.log_prior), 600))
        variance = np.square(basis) @ spread + np.square(free).sum(axis=1)
        error = np.hypot(choice.noise * np.sqrt(variance), estimate - posterior)
        return Solution(estimate, error, operator @ estimate, parts, choice)

    rows, columns = operator.shape
    lengths = np.sort(np.linalg.norm(penalty.whitened, axis=0))[::-1]
    if not len(lengths):
        return solution(np.empty(0), np.empty((0, 0)), np.empty(0), float(target @ target))
    if rows >= 2 * columns and rows * columns**2 > _SMALL_WORK:
        diagonal, size = _by_gram(reduced, target, penalty.whitened, lengths[0])
        try:
            quick = solution(*diagonal)
            if size > 0 and quick.choice.log_prior > np.log(_GRAM_SAFE * size):
                return quick
        except InputError:  # a known noise may be within reach of the exact route alone
            pass
    floors = 4 * _EPSILON * np.linalg.norm(operator) * lengths
    return solution(*_by_svd(reduced, target, penalty.whitened, floors, rows - len(overlap)))


def _free_directions(operator: Floats, free: Floats) -> tuple[Floats, Floats]:
    """Return an orthonormal basis of the fits that cost no penalty, and the solutions that give them."""
    if not free.shape[1]:
        return np.empty((len(operator), 0)), free
    free = np.linalg.qr(free)[0]
    seen, values, right = np.linalg.svd(operator @ free, full_matrices=False)
    if len(values) < free.shape[1] or values[-1] <= 1e-11 * np.linalg.norm(operator):
        raise InputError(
            "A and penalty both ignore some direction of the solution, so nothing determines it."
            " Use a penalty that covers it, such as the default."
        )
    return seen, free @ right.T / values


def _by_gram(operator: Floats, y: Floats, whitened: Floats, longest: float) -> tuple[Diagonal, float]:
    gram = operator.T @ operator
    squares, vectors = np.linalg.eigh(whitened.T @ gram @ whitened)
    squares, vectors = squares[::-1], np.ascontiguousarray(vectors[:, ::-1])
    size = max(squares[0], gram.diagonal().max() * longest**2)
    values = np.sqrt(squares[squares > _GRAM_FLOOR * size])
    leading = vectors[:, : len(values)]
    data = (y @ operator) @ whitened @ leading / values
    residual = y - operator @ (whitened @ (leading @ (data / values)))
    return (values, vectors, data, residual @ residual), size


def _by_svd(operator: Floats, y: Floats, whitened: Floats, floors: Floats, most: int) -> Diagonal:
    triangle = np.asarray(np.linalg.qr(np.column_stack([operator, y]), mode="r"))
    missing = max(whitened.shape[1] - len(triangle), 0)
    triangle = np.pad(triangle, ((0, missing), (0, 0)))
    square, y = triangle[:, :-1] @ whitened, triangle[:, -1]
    if floors[0] > 1e8 * floors[-1]:  # only Jacobi's method keeps the small values of graded columns
        values, left, vectors, work, *_ = linalg.lapack.dgejsv(square, joba=0, jobu=0, jobv=0, jobr=0)
        values = values * (work[0] / work[1])
    else:
        left, values, right = np.linalg.svd(square, full_matrices=False)
        vectors = right.T
    rank = min(int(np.argmin(np.append(values > floors, False))), most)
    data = y @ left[:, :rank]
    residual = y - left[:, :rank] @ data
    return values[:rank], vectors, data, residual @ residual if rank < most else 0.0

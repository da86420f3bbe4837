"""Tikhonov regularisation for an operator that is given as a matrix."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import column, matrix, naming, require_finite
from rateaudit.numerics.estimators.regularised import Regularised
from rateaudit.numerics.newton import Array
from rateaudit.numerics.regularisation.components import moderate
from rateaudit.numerics.regularisation.matrix import solve_matrix
from rateaudit.numerics.regularisation.penalty import read_penalty

if TYPE_CHECKING:
    from rateaudit.numerics.estimators.summary import Summary

MAX_UNKNOWNS, MAX_ENTRIES = 10_000, 10**9


class Tikhonov(RegressorMixin, Regularised):
    """Minimise ‖y − Ax‖² + λ J(x). The fitted `coef_` is x.

    `penalty` sets J: None gives ‖x‖², a vector g gives Σ g_k x_k², a symmetric matrix P gives xᵀPx, and any other
    matrix L gives ‖Lx‖². It may be singular. `criterion` is "guarded", "gcv", "marginal" or "discrepancy"; the
    default is the last if `noise`, the standard deviation of each y, is given, and otherwise the first.

    >>> Tikhonov(penalty=[4, 0], lam=1).fit(np.eye(2), [1, 1]).coef_.round(12).tolist()
    [0.2, 1.0]
    """

    _axis = "unknown"

    def __init__(
        self,
        penalty: Any = None,
        lam: float | str | None = None,
        *,
        criterion: str | None = None,
        noise: float | None = None,
    ) -> None:
        self.penalty = penalty
        self.lam = lam
        self.criterion = criterion
        self.noise = noise

    def fit(self, A: Any, y: Any) -> Self:
        """Fit measurements `y`, one for each row of `A`."""
        choose = self._chooser()
        operator = moderate(matrix(self, _dense(A, "A"), "A", fitting=True), "A")
        data, unknowns = moderate(column(y, "y", len(operator)), "y"), operator.shape[1]
        if unknowns > MAX_UNKNOWNS:
            raise InputError(f"A has {unknowns} columns, and the limit is {MAX_UNKNOWNS}. Use a coarser grid.")
        if not operator.any():
            raise InputError("A is zero everywhere, so y says nothing of the solution. Check the operator.")
        given = None
        if self.penalty is not None:
            with naming("penalty"):
                given = np.asarray(_dense(self.penalty, "penalty"), dtype=float)
            require_finite(np.atleast_1d(given), "penalty")
        penalty = read_penalty(given, unknowns)
        self._keep(solve_matrix(operator, data, penalty, choose), np.arange(1.0, unknowns + 1))
        self.coef_, self._reading = self._solution.estimate, penalty.reading
        return self

    def predict(self, A: Any) -> Array:
        """Return the measurements that the solution would give under the rows of `A`."""
        check_is_fitted(self)
        return matrix(self, _dense(A, "A"), "A", fitting=False) @ self.coef_

    def summary(self) -> "Summary":
        """Return the facts of the fit, among them how the penalty was read."""
        check_is_fitted(self)
        free = self._solution.components.free_count
        facts = {"unknowns": len(self.coef_), "penalty": self._reading, "unpenalised": free}
        return self._summary("Tikhonov regularisation", facts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _dense(values: Any, name: str) -> Any:
    if not issparse(values):
        return values
    if np.prod(values.shape, dtype=float) > MAX_ENTRIES:
        raise InputError(f"{name} has shape {values.shape}, too large to hold as a dense matrix. Use a coarser grid.")
    return values.toarray()

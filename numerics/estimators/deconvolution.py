"""Kernel regularisation of a blurred periodic signal."""

import warnings
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import sympy as sp
from sklearn.utils.validation import check_is_fitted

from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import SEQUENCE, parse
from rateaudit.core.logspace import log_values
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import K, R, parameters_of
from rateaudit.numerics.estimators.inputs import column, naming, one_of
from rateaudit.numerics.estimators.regularised import Regularised
from rateaudit.numerics.newton import Array
from rateaudit.numerics.regularisation.circle import operator_of_profile, operator_of_weights, solve_circle
from rateaudit.numerics.regularisation.components import moderate

if TYPE_CHECKING:
    from rateaudit.numerics.estimators.summary import Summary

_LARGE_OFFSET = 5  # standard deviations of the data
_ABOVE_NOISE = 8  # times the median size of a Fourier coefficient


class FourierEstimator(Regularised, ABC):
    """Equation 46 by FFT. A subclass supplies the kernel's spectrum, which only the symbolic side can derive."""

    _axis = "angle"

    def __init__(
        self,
        operator: Any,
        kernel: Any,
        lam: float | str | None = None,
        *,
        criterion: str | None = None,
        noise: float | None = None,
        mean: str = "auto",
    ) -> None:
        self.operator = operator
        self.kernel = kernel
        self.lam = lam
        self.criterion = criterion
        self.noise = noise
        self.mean = mean

    def fit(self, y: Any) -> Self:
        """Fit values taken at the angles 2πj/n, for j = 0 to n − 1."""
        choose, data = self._chooser(), moderate(column(y, "y"), "y")
        if len(data) < 2:
            raise InputError("y has one value. Give the signal at evenly spaced points all round the circle.")
        operator, operator_text = _read_operator(self.operator, len(data))
        if not operator.any():
            raise InputError("operator is zero at every frequency, so y says nothing of the signal. Check it.")
        log_spectrum, kernel_text = self._log_spectrum(len(operator))
        mean = one_of(self.mean, "mean", ("auto", "penalised", "free"))
        # Under a large offset, λ would be chosen to spare the mean and not to suit the signal.
        offset = self.lam is None and operator[0] and abs(data.mean()) > _LARGE_OFFSET * data.std()
        if mean == "free" or (mean == "auto" and offset):
            log_spectrum = np.append(np.inf, log_spectrum[1:])
        _warn_of_lost_signal(data, np.flatnonzero(np.isneginf(log_spectrum)))
        solution = solve_circle(data, operator, log_spectrum, choose)
        self._keep(solution, 2 * np.pi * np.arange(len(data)) / len(data))
        self.signal_ = solution.estimate
        self._facts = {
            "operator": operator_text,
            "operator_at_0": float(operator[0].real),
            "kernel": kernel_text,
            "mean": "free" if solution.components.free_count else "penalised",
        }
        return self

    def summary(self) -> "Summary":
        """Return the facts of the fit, among them how the operator and the kernel were read."""
        check_is_fitted(self)
        return self._summary("Deconvolution on the circle", self._facts)

    @abstractmethod
    def _log_spectrum(self, count: int) -> tuple[Array, str]:
        """Return log F(0), …, log F(count − 1), and the kernel as it was read."""


def _warn_of_lost_signal(y: Array, lost: Any) -> None:
    """Warn if a frequency at which the kernel's spectrum is 0 plainly holds more than noise."""
    if len(lost):
        sizes = np.abs(np.fft.rfft(y))
        strongest = lost[sizes[lost].argmax()]
        if sizes[strongest] > _ABOVE_NOISE * np.median(sizes) + 1e-12 * sizes.max():
            warnings.warn(
                f"y holds a signal at frequency {strongest}, but the kernel's spectrum is 0 there, so the estimate"
                ' leaves it out. To keep it, use a strictly positive definite kernel such as "matern(3/2)".',
                stacklevel=3,
            )


def _read_operator(operator: Any, size: int) -> tuple[Array, str]:
    """Return b at the frequencies 0 to n/2, and the operator as it was read."""
    frequencies = np.arange(size // 2 + 1.0)
    if callable(operator) and not isinstance(operator, sp.Basic):
        with naming("operator"), np.errstate(all="ignore"):
            values = np.broadcast_to(operator(frequencies), frequencies.shape) * 1.0
        return _completed(values), f"b_k = {getattr(operator, '__name__', 'function')}(k)"
    if np.ndim(operator):
        weights = column(operator, "operator")
        return operator_of_weights(weights, size), f"a blur of {len(weights)} weights"
    formula = parse(operator, {**SEQUENCE, "r": R}, "operator")
    if unknown := parameters_of(formula):
        raise InputError(f'operator "{operator}": {unknown[0]} needs a value. Put a number in its place.')
    if formula.has(K) and formula.has(R):
        raise InputError(f'operator "{operator}": write it in the frequency k or in the distance r, not in both.')
    if formula.has(R):
        return operator_of_profile(to_numpy(formula, [R]), size), f"a blur proportional to {as_text(formula)}"
    values = to_numpy(formula, [K])(frequencies)
    failed = np.flatnonzero(~np.isfinite(values[1:])) + 1  # floats fail on inf/inf, long before the ratio does
    with np.errstate(over="ignore"):
        values[failed] = np.exp(log_values(formula, frequencies[failed]))
    return _completed(values), f"b_k = {as_text(formula)}"


def _completed(values: Array) -> Array:
    """Apply the convention at frequency 0, and refuse gaps elsewhere."""
    if not (np.isfinite(values[0]) and values[0].real > 0):
        values[0] = values[1] if values.dtype.kind == "f" else np.abs(values[1])
    for k in np.flatnonzero(~np.isfinite(values[1:]))[:1]:
        raise InputError(f"operator is not a finite real number at k = {k + 1}. Correct it.")
    return values

"""Equation 46 for a signal sampled evenly on the circle, where the Fourier transform diagonalises a convolution."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from rateaudit.core.errors import InputError
from rateaudit.numerics.regularisation.components import Choice, Components, Floats, Solution

_FINE_GRID, _MOST_WRAPS, _MOST_SAMPLES = 2**14, 500, 2 * 10**7


def solve_circle(y: Floats, operator: Floats, log_spectrum: Floats, choose: Callable[[Components], Choice]) -> Solution:
    """Minimise Σ |y_k − b_k θ_k|² + λ Σ |θ_k|² / F(k), given b and log F at the frequencies 0 to n/2."""
    size = len(y)
    data = fft.rfft(y, norm="ortho")
    count = np.full(len(data), 2.0)
    count[[0, -1]] = 1, 1 + size % 2
    power = count * np.square(np.abs(data))
    with np.errstate(divide="ignore"):
        log_square = 2 * np.log(np.abs(operator))
    free = np.isposinf(log_spectrum)
    if np.isneginf(log_square[free]).any():
        raise InputError("The operator removes the mean and the kernel leaves it free. Use a positive definite kernel.")
    log_gain = log_square + log_spectrum
    seen = np.flatnonzero(np.isfinite(log_gain))
    seen = seen[np.argsort(-log_gain[seen], kind="stable")]
    lost = np.isneginf(log_gain)
    parts = Components(
        log_gain[seen],
        power[seen],
        count[seen],
        np.log(count[seen]) - log_square[seen],
        power[lost].sum(),
        int(count[lost].sum()),
        int(count[free].sum()),
    )
    choice = choose(parts)
    kept = np.array([free, free], dtype=float)
    kept[:, seen] = parts.kept(np.array([choice.log_lam, choice.log_prior]))
    inverted = np.divide(data, operator, out=np.zeros_like(data), where=(kept[1] > 0) & (log_square > -1200))
    with np.errstate(invalid="ignore"):  # lam = 0 where the spectrum is 0
        log_precision = np.logaddexp(log_square, np.nan_to_num(choice.log_prior - log_spectrum, nan=np.inf))
    variance = count @ np.exp(np.minimum(-log_precision, 600)) / size
    signal, posterior, fitted = fft.irfft([*(kept * inverted), kept[0] * data], size, norm="ortho")
    return Solution(signal, np.hypot(choice.noise * np.sqrt(variance), signal - posterior), fitted, parts, choice)


def operator_of_weights(weights: Floats, size: int) -> Floats:
    """Return b_k for a point-spread function: a short one is centred, and a full-length one starts at lag 0."""
    peak = np.abs(weights).argmax()
    if len(weights) == size:
        if size > 8 and abs(peak - size / 2) < size / 8:
            raise InputError(
                "operator peaks in its middle, but a blur as long as y starts at lag 0, so this one would shift the"
                " signal by half the circle. Give numpy.fft.ifftshift(operator)."
            )
        return fft.rfft(weights)
    if len(weights) > size or not len(weights) % 2 or (len(weights) == size // 2 + 1 and not peak and np.ptp(weights)):
        raise InputError(
            f"operator has {len(weights)} values for {size} points. Give a blur of {size} weights from lag 0, an odd"
            " number of weights centred on lag 0, or b_k as a formula or function of k."
        )
    return fft.rfft(np.roll(np.pad(weights, (0, size - len(weights))), -(len(weights) // 2)))


def operator_of_profile(profile: Callable[[Floats], Floats], size: int) -> Floats:
    """Return b_k for a blur of unit mass that is proportional to `profile` of the distance, wrapped on the circle."""
    points = size * -(-_FINE_GRID // size)
    lags = 2 * np.pi * fft.fftfreq(points)
    weights = profile(np.abs(lags))
    for wrap in 2 * np.pi * np.arange(1, min(_MOST_WRAPS, max(_MOST_SAMPLES // points, 2))):
        tails = np.nan_to_num(profile(wrap + lags) + profile(wrap - lags))
        weights = weights + tails
        if np.abs(tails).max() <= 1e-17 * np.abs(weights).max():
            break
    if not np.isfinite(weights).all() or weights.sum() <= 1e-9 * np.abs(weights).sum():
        raise InputError("operator: a blur must be finite at every r, with a positive integral. Or give b_k in k.")
    return fft.rfft(weights / weights.sum()).real[: size // 2 + 1]

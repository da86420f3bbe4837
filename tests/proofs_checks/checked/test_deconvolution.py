import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import linalg, ndimage
from sklearn.base import clone
from sklearn.gaussian_process.kernels import Matern

from rateaudit import Deconvolution, InputError, Problem, Tikhonov, estimate, risk, simulate

# Each kernel with its penalty 1/F(k), from tables of Fourier transforms.
KERNELS = {
    "exp(-r)": ("(1+k^2)/2", lambda k: (1 + k**2) / 2),
    "(1+r)*exp(-r)": ("(1+k^2)^2/4", lambda k: (1 + k**2) ** 2 / 4),
    "1/(1+r^2)": ("exp(k)/pi", lambda k: np.exp(k) / np.pi),
    "exp(-r^2/2)": ("exp(k^2/2)/sqrt(2*pi)", lambda k: np.exp(k**2 / 2) / np.sqrt(2 * np.pi)),
}
OPERATORS = {"1": lambda k: 1 + 0 * k, "1/k": lambda k: 1 / np.maximum(k, 1), "exp(-k/4)": lambda k: np.exp(-k / 4)}
kernels, operators = st.sampled_from(list(KERNELS)), st.sampled_from(list(OPERATORS))
lams = st.floats(-8, 1).map(lambda power: 10**power)


def angles(size):
    return 2 * np.pi * np.arange(size) / size


def circulant(symbol, size):
    return linalg.circulant(np.fft.ifft(symbol(abs(np.fft.fftfreq(size, 1 / size)))).real)


def blurred(signal, operator, noise, seed=0):
    spectrum = np.fft.rfft(signal) * OPERATORS[operator](np.arange(len(signal) // 2 + 1.0))
    return np.fft.irfft(spectrum, len(signal)) + noise * np.random.default_rng(seed).normal(size=len(signal))


@given(operators, kernels, lams, st.integers(0, 1000))
def test_both_estimators_are_the_estimator_of_the_sequence_model(operator, kernel, lam, seed):
    k, y = np.arange(1.0, 16), np.random.default_rng(seed).normal(size=15)
    expected = estimate(Problem(operator=operator, space="k", penalty=KERNELS[kernel][0]), y, lam)
    waves = np.sin(np.outer(angles(33), k) + seed)
    assert Deconvolution(operator, kernel, lam).fit(waves @ y).signal_ == pytest.approx(waves @ expected, abs=1e-9)
    matrix = Tikhonov(KERNELS[kernel][1](k), lam).fit(np.diag(OPERATORS[operator](k)), y)
    assert matrix.coef_ == pytest.approx(expected, abs=1e-9)


@given(operators, st.sampled_from(["exp(-r)", "(1+r)*exp(-r)"]), lams, st.integers(2, 24))
def test_the_fft_agrees_with_dense_linear_algebra_at_odd_and_even_lengths(operator, kernel, lam, size):
    A, P = circulant(OPERATORS[operator], size), circulant(KERNELS[kernel][1], size)
    y, inverse = np.random.default_rng(size).normal(size=size), np.linalg.inv(A.T @ A + lam * P)
    fit = Deconvolution(operator, kernel, lam, noise=1).fit(y)
    assert fit.signal_ == pytest.approx(inverse @ A.T @ y, abs=1e-7)
    assert fit.standard_error_ == pytest.approx(np.sqrt(np.diag(inverse)))
    assert fit.edf_ == pytest.approx(np.trace(A @ inverse @ A.T))


@given(st.sampled_from(["1/k", "exp(-k/4)"]), st.sampled_from(["1/(1+r^2)", "exp(-r^2/2)"]), st.floats(1e-5, 0.1))
def test_the_worst_risk_of_the_fft_is_the_exact_risk(operator, kernel, lam):
    """The estimator is a convolution, so its response to one impulse gives its bias and variance."""
    k, eps = abs(np.fft.fftfreq(129, 1 / 129)), 0.01
    gain = np.fft.fft(Deconvolution(operator, kernel, lam).fit(np.eye(129)[0]).signal_).real
    worst = np.max((1 - gain * OPERATORS[operator](k)) ** 2 / (1 + k**2) ** 2) + eps**2 * np.sum(gain**2)
    exact = risk(Problem(operator=operator, space="1+k^2", kernel=kernel), eps, lam, digits=10)
    assert worst == pytest.approx(float(exact.risk), rel=1e-6)


@given(operators, kernels, lams)
def test_the_risk_of_tikhonov_in_any_basis_is_the_exact_risk(operator, kernel, lam):
    k, eps = np.arange(1.0, 7), 0.05
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    A = rotation * OPERATORS[operator](k)
    linear = np.array([Tikhonov(KERNELS[kernel][1](k), lam).fit(A, unit).coef_ for unit in np.eye(6)]).T
    found = np.sum((linear @ A @ k**-2 - k**-2) ** 2) + eps**2 * np.sum(linear**2)
    problem = Problem(operator=operator, space="k", penalty=KERNELS[kernel][0])
    assert found == pytest.approx(simulate(problem, k**-2, eps, lam, replications=2).exact)


def test_the_weight_enters_at_the_right_power():
    assert Deconvolution("1", "exp(-r)/8", 1).fit(np.ones(8)).signal_ == pytest.approx(np.full(8, 1 / 5))


def test_both_estimators_choose_the_same_lambda():
    y = blurred(np.exp(np.sin(2 * angles(101))), "1/k", 0.05)
    matrix = Tikhonov(circulant(KERNELS["exp(-r)"][1], 101), criterion="marginal")
    matrix.fit(circulant(OPERATORS["1/k"], 101), y)
    assert Deconvolution("1/k", "exp(-r)", criterion="marginal").fit(y).lam_ == pytest.approx(matrix.lam_, rel=0.01)


@pytest.mark.parametrize("kernel", [*KERNELS, "-sqrt(1+r^2)", Matern(nu=2.5)], ids=str)
@pytest.mark.parametrize(("operator", "size"), [("1/k", 512), ("exp(-k/4)", 300), ("1/k", 20_001)])
def test_the_chosen_lambda_is_nearly_as_good_as_the_best(kernel, operator, size):
    signal = np.exp(np.sin(2 * angles(size))) + abs(np.cos(angles(size)))
    y = blurred(signal, operator, 0.05)
    fit = Deconvolution(operator, kernel).fit(y)
    others = (Deconvolution(operator, kernel, f"exp({fit.log_lam_ + step:.3f})").fit(y) for step in (-9, -3, -1, 1, 3))
    assert np.sum((fit.signal_ - signal) ** 2) < 3 * min(np.sum((other.signal_ - signal) ** 2) for other in others)
    assert fit.noise_ == pytest.approx(0.05, rel=0.15)


def test_lambda_may_lie_below_the_range_of_floats():
    signal = np.cos(60 * angles(512))
    fit = Deconvolution("1", "exp(-r^2/2)").fit(blurred(signal, "1", 0.01))
    assert fit.log_lam_ < -1800
    assert fit.signal_ == pytest.approx(signal, abs=0.03)


def test_neither_units_nor_a_large_offset_change_the_fit():
    y = blurred(np.sin(3 * angles(256)), "1/k", 0.05)
    plain = Deconvolution("1/k", "exp(-r)", mean="free").fit(y).signal_
    moved = Deconvolution("1/k", "10^12*exp(-r)").fit(1e6 * (y + 1000))
    assert moved.signal_ / 1e6 - 1000 == pytest.approx(plain, abs=1e-3)
    assert moved.summary().mean == "free"


def test_every_way_to_give_a_blur():
    signal = np.exp(np.sin(angles(64)))
    uneven = np.array([0.1, 0.6, 0.3])
    y = ndimage.convolve1d(signal, uneven, mode="wrap")
    for weights in (uneven, np.roll(np.pad(uneven, (0, 61)), -1)):
        assert Deconvolution(weights, "exp(-r)", 1e-14).fit(y).signal_ == pytest.approx(signal)
    forms = ("exp(-k^2/50)", lambda k: np.exp(-(k**2) / 50), "7*exp(-25*r^2/2)")
    first, *others = (Deconvolution(form, "exp(-r)", 1e-4).fit(y).signal_ for form in forms)
    assert np.array(others) == pytest.approx(np.array([first, first]))


def test_zeros_and_signs_of_the_operator_and_zeros_of_the_spectrum():
    t = angles(64)
    y = np.cos(2 * t) + np.cos(3 * t) + np.cos(4 * t)
    assert Deconvolution("3-k", "exp(-r)", 1e-14).fit(y).signal_ == pytest.approx(
        np.cos(2 * t) - np.cos(4 * t), abs=1e-9
    )
    with pytest.warns(UserWarning, match="frequency 4"):
        assert Deconvolution("1", "max(1-r/pi, 0)", 1e-14).fit(y).signal_ == pytest.approx(np.cos(3 * t), abs=1e-9)
    wide = np.cos(angles(4096))
    assert Deconvolution("exp(k)/(1+exp(2k))", "exp(-r)", 1e-14).fit(wide).signal_ == pytest.approx(
        2 * np.cosh(1) * wide, abs=1e-6
    )


def test_known_noise_bands_plots_and_conventions():
    signal = np.exp(np.sin(2 * angles(256)))
    fits = [Deconvolution("1/k", "matern(3/2)").fit(blurred(signal, "1/k", 0.05, seed)) for seed in range(40)]
    assert (
        0.9 < np.mean([(low < signal) & (signal < high) for low, high in (f.confidence_band() for f in fits)]) < 0.998
    )
    y = blurred(signal, "1/k", 0.05)
    known = pickle.loads(pickle.dumps(clone(fits[0]).set_params(noise=0.06).fit(y[:, None])))
    assert np.mean((y - known.fitted_) ** 2) == pytest.approx(0.06**2)
    assert known.plot_picard(Figure().subplots()).lines[0].get_ydata()[:4] == pytest.approx([1, 1, 1 / 2, 1 / 3])
    assert known.plot(Figure().subplots()).lines[0].get_ydata() == pytest.approx(known.signal_)


@pytest.mark.parametrize(
    ("operator", "kernel", "y", "message"),
    [
        ("1/k", "exp(-r)", [1, np.nan, 2], "y contains NaN"),
        ("1/k", "exp(-r)", np.ones((4, 2)), "y has shape"),
        ("k^-b", "exp(-r)", np.ones(8), "b needs a value"),
        ("1/k", "exp(-a*r)", np.ones(8), "a needs a value"),
        ("1/(k-2)", "exp(-r)", np.ones(8), "at k = 2"),
        ("0", "exp(-r)", np.ones(8), "zero at every frequency"),
        ("k*r", "exp(-r)", np.ones(8), "not in both"),
        ("1/r", "exp(-r)", np.ones(8), "finite at every r"),
        ("1/k", "exp(-r^4)", np.ones(8), "indefinite"),
        (np.ones(4), "exp(-r)", np.ones(8), "4 values for 8 points"),
        (np.eye(16)[8], "exp(-r)", np.ones(16), "ifftshift"),
    ],
)
def test_bad_input_names_its_cause(operator, kernel, y, message):
    with pytest.raises(InputError, match=message):
        Deconvolution(operator, kernel).fit(y)


def test_a_signal_that_the_kernel_cannot_see_gets_a_warning():
    angle = 2 * np.pi * np.arange(64) / 64
    noise = np.random.default_rng(0).normal(0, 0.05, 64)
    with pytest.warns(UserWarning, match="frequency 2"):
        Deconvolution("1", "max(1 - r/pi, 0)").fit(np.cos(2 * angle) + noise)
    with warnings.catch_warnings(action="error"):
        fit = Deconvolution("1", "max(1 - r/pi, 0)").fit(np.cos(3 * angle) + noise)
    assert fit.signal_ == pytest.approx(np.cos(3 * angle), abs=0.1)

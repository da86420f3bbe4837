import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as sk

from rateaudit import InputError, Problem, analyze_kernel, compare_kernels, derive, risk
from rateaudit.core.evaluate import context, to_numpy
from rateaudit.core.formula import SEQUENCE, parse
from rateaudit.core.kernels import read_kernel
from rateaudit.core.symbols import R, parameter
from rateaudit.numerics.inverse.tuning import RiskCurve
from rateaudit.numerics.kernels.tuning import KernelRiskCurve
from rateaudit.proofs_checks.inverse.models import numerical_model
from rateaudit.proofs_checks.kernels import corroboration
from rateaudit.proofs_checks.kernels.coefficients import coefficients_of
from rateaudit.proofs_checks.kernels.definiteness import definiteness_of
from rateaudit.proofs_checks.kernels.spectrum import spectrum_of

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())
KERNELS = {case["name"]: case for case in REFERENCE["kernels"]}
VERDICTS = {
    "gaussian_density": ("strict", "exp(-k^2/2)"),
    "matern12": ("strict", "k^-2"),
    "matern32": ("strict", "k^-4"),
    "wendland_c2_d1": ("strict", "k^-4"),
    "inverse_multiquadric": ("conditional", "exp(-k)/sqrt(k)"),
    "multiquadric": ("indefinite", "exp(-k) k^-1.5"),
    "cauchy": ("strict", "exp(-k)"),
    "exp_sine_squared": ("strict", "2^(-k)/k!"),
    "triangle_1": ("strict", None),
    "triangle_pi": ("semidefinite", None),
    "box": ("indefinite", None),
    "powered_exp_1.5": ("strict", "k^-2.5"),
    "gaussian_geodesic": ("indefinite", None),
    "gaussian_minus_tiny": ("indefinite", "k^-2"),
    "thin_plate": ("conditional", "k^-3"),
}
JOB = {"operator": "1/k", "space": "1+k^2"}
GASPARI_COHN = (
    "Piecewise((1 - 5r^2/3 + 5r^3/8 + r^4/2 - r^5/4, r < 1),"
    " (4 - 5r + 5r^2/3 + 5r^3/8 - r^4/2 + r^5/12 - 2/(3r), r < 2), (0, True))"
)
mp = context(40)


@pytest.mark.parametrize("name", KERNELS)
def test_reference_kernels(name):
    case, (definite, decay) = KERNELS[name], VERDICTS[name]
    found = analyze_kernel(case["kernel"], at=list(case["values"]))
    assert (found.definite, found.first_offence, found.conflict) == (definite, case["first_offence"], False)
    assert found.decay == (decay and parse(decay, SEQUENCE))
    assert bool(found.settings) == (definite in ("strict", "conditional") and decay is not None)
    for k, value in case["values"].items():
        if value in (None, "inf", "0"):
            assert found.spectrum[k] == value
        else:
            assert abs(mp.mpf(found.spectrum[k]) / mp.mpf(value) - 1) < 1e-18


@pytest.mark.parametrize("case", REFERENCE["tuned"][::4], ids=lambda case: "-".join(map(str, list(case.values())[:4])))
def test_reference_risks(case):
    problem = Problem(operator=case["operator"], space=case["space"], kernel=KERNELS[case["kernel"]]["kernel"])
    found = risk(problem, case["eps"], digits=6)
    assert (float(found.risk), float(found.pinsker)) == pytest.approx((case["risk"], case["pinsker"]), rel=3e-3, abs=0)


@pytest.mark.parametrize(
    ("kernel", "k", "value"),
    [
        ("1/(1+r^2)", 5, 0.021167884792604297),
        ("exp(-r^2/2e-8)", 0, 2.5066282746e-4),
        ("exp(-r^2/2) - 1e-20 exp(-r)", 11, -1.6392111329550598e-22),
        ("sqrt(1+r^2)", 1, -1.2038144604),
        ("matern(3/2, scale=1/2)", 5, 0.12145863953733544),
        (sk.Matern(0.5, nu=1.5), 5, 0.12145863953733544),
        (2.0 * sk.RBF() + sk.ConstantKernel(3.0) + sk.WhiteKernel(), 0, 2 * math.sqrt(2 * math.pi) + 6 * math.pi),
    ],
    ids=lambda value: str(value)[:24],
)
def test_field_cases(kernel, k, value):
    found = analyze_kernel(kernel, at=k)
    assert float(found.spectrum[k]) == pytest.approx(value, rel=1e-10, abs=0)
    assert "on the circle" in str(found)


@pytest.mark.parametrize(
    ("kernel", "k", "exact"),
    [
        ("exp(-sqrt(1+r^2))", 2000, 2 * mp.besselk(1, mp.sqrt(1 + 2000**2)) / mp.sqrt(1 + 2000**2)),
        ("exp(-r^2) cosh(r)", 100, mp.sqrt(mp.pi) * mp.exp(mp.mpf(1 - 100**2) / 4) * mp.cos(50)),
        (
            "exp(2cos(r) + cos(2r))",
            200,
            2 * mp.pi * mp.fsum(mp.besseli(abs(200 - 2 * n), 2) * mp.besseli(n, 1) for n in range(160)),
        ),
    ],
    ids=lambda value: str(value)[:24],
)
def test_values_without_a_closed_form_far_below_the_noise_floor(kernel, k, exact):
    assert abs(mp.mpf(analyze_kernel(kernel, at=k).spectrum[k]) / exact - 1) < 1e-19


@pytest.mark.parametrize(
    ("kernel", "definite", "first_offence"),
    [
        ("matern(5/2, a) * cauchy(b) + wendland(scale=c)", "strict", None),
        ("gaussian(3) * exp_sine_squared(1, period=1)", "strict", None),
        ("Piecewise((1 - 1.5r + 0.5r^3, r < 1), (0, True))", "strict", None),
        ("exp(-r) - 0.1 exp(-r^2)", "strict", None),
        ("geodesic(exp(-r))", "strict", None),
        ("exp(-abs(sin(r/2)))", "strict", None),
        ("-multiquadric", "conditional", None),
        ("sin(2.5r)/r", "semidefinite", 3),
        ("(1 - r^2) exp(-r^2/2)", "semidefinite", 0),
        ("triangle(pi/100)", "semidefinite", 200),
        ("exp_sine_squared(period=pi)", "semidefinite", 1),
        ("exp(-r) - 1", "indefinite", 0),
        ("2 exp(-r) - exp(-3r)", "indefinite", 4),  # F is proportional to 15 − k²
        ("Piecewise((1, r < 0.001), (0, True))", "indefinite", 3142),
        ("Piecewise((1, r < pi/2), (0, True))", "indefinite", 3),  # a zero at 2 comes first
        ("exp(-r) - 1e-30 exp(-sqrt(r))/sqrt(r) ", "indefinite", None),  # negative only beyond 1e20
        ("exp(-r) - a exp(-2r)", None, None),
        ("triangle(c)", None, None),
        ("(r - 1 + exp(-r))/r^2", None, None),  # true, but a scan does not prove it
        ("(1 - exp(-r))/r", "conditional", None),
        ("matern(nu) * gaussian", "strict", None),
        ("1/(exp(r) + 2 + exp(-r))", "strict", None),
        ("exp(matern) - 1", "strict", None),
        (GASPARI_COHN, "strict", None),
        ("cos(r/3) - erf(r) cos(r/3)", "strict", None),  # neither term can be periodised alone
        ("max(1 - r - r^3, 0)^2", "strict", None),
        ("(1 + pi r) exp(-2r) cos(r/2)^2", "indefinite", 5),
        ("exp(-abs(sin(r)))", "semidefinite", 1),
        ("gaussian/(2 - cos(r/3))", "strict", None),
        ("geodesic(1/(1 + r))", "strict", None),
        ("besselj(1, 2.5r)/r", "semidefinite", 3),
        ("exp(-(r-1)^2) + exp(-(r+1)^2)", "indefinite", 2),  # F is cos(k) times a Gaussian
        ("exp(-cosh(r))/(4 + r^2)", "indefinite", 7),
    ],
)
def test_definiteness(kernel, definite, first_offence):
    found = definiteness_of(read_kernel(kernel))
    assert (found.definite, found.first_offence) == (definite, first_offence)


SCALES = st.sampled_from(["0.3", "1", "1.7", "pi"])
ATOMS = st.builds(
    str.format,
    st.sampled_from(["gaussian({})", "matern12({})", "matern32({})", "wendland(1, {})", "triangle({})"]),
    SCALES,
)


@given(ATOMS, st.sampled_from(["+", "*", "- 0.05*", "- 0.6*"]), ATOMS)
def test_verdicts_agree_with_the_fft_of_the_wrapped_kernel(first, operation, second):
    kernel, n = read_kernel(f"{first} {operation} {second}"), 2**15
    points = np.abs(2 * np.pi * (np.arange(n) / n + np.arange(-12, 12)[:, None]))
    fft = np.fft.rfft(to_numpy(kernel.formula, [R])(points).sum(0)).real[:64] * 2 * np.pi / n
    found, coefficients = definiteness_of(kernel), coefficients_of(kernel)
    assert [float(coefficients.value(k, 8)) for k in (0, 1, 7)] == pytest.approx(fft[[0, 1, 7]], abs=1e-6)
    offence = found.first_offence if found.definite == "indefinite" else None
    assert fft[:offence].min(initial=0) > -1e-6
    assert offence is None or offence >= 64 or fft[offence] < 1e-6


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("exp(r)", "cannot be periodised: it grows"),
        ("1/r", "not integrable at r = 0"),
        ("r^2", "even polynomial"),
        ("r cos(r)", "does not decay"),
        (sk.ExpSineSquared(), r"does not have period 2\*pi"),
        (math.exp, "cannot be periodised"),
        (lambda r: math.cos(r / 2), "cannot be periodised"),
        ("sqrt(1 - r)", "not real"),
        ("Piecewise((1, r < 1))", "undefined"),
        ("0", "0 at every distance"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_kernels_without_a_spectrum(kernel, message):
    with pytest.raises(InputError, match=message):
        analyze_kernel(kernel)


def test_each_obstacle_has_its_own_explanation_and_no_rate():
    with pytest.raises(InputError, match=r"indefinite.*Minus the kernel is conditionally positive definite"):
        derive(Problem(**JOB, kernel="multiquadric"))
    for kernel, words in {
        "triangle(pi)": "zeros",
        "triangle": "number theory",
        lambda r: math.exp(-r): "numerical",
    }.items():
        (regime,) = derive(Problem(**JOB, kernel=kernel)).regimes
        assert regime.rate is None
        assert words in regime.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "1.5"}, "whole numbers"),
        ({"at": [-1]}, "whole numbers"),
        ({"at": "1e99999999"}, "whole numbers"),
        ({"eps": "1e-3"}, "without a space"),
        ({"operator": "1/k"}, "without a space"),
        ({"space": "k^a", "eps": "1e-3"}, "in place of a"),
        ({"space": "k", "eps": "0"}, "greater than 0"),
        ({"space": "k", "penalty": "k"}, "penalty and kernel"),
        ({"digits": 0}, "digits"),
    ],
    ids=str,
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        analyze_kernel("gaussian", **options)


def test_where_a_kernel_is_optimal():
    alpha, beta, nu = map(parameter, ("alpha", "beta", "nu"))
    mild, analytic, severe, both = analyze_kernel("matern(nu)").settings
    assert (mild.optimal_when, mild.saturates_when) == (alpha <= 2 * beta + 2 * nu + 1, alpha > 2 * beta + 2 * nu + 1)
    assert (analytic.optimal_when, severe.optimal_when, both.optimal_when) == (sp.false, sp.true, alpha <= 2 * beta)
    assert all(setting.optimal_when == sp.true for setting in analyze_kernel("gaussian").settings)
    assert analyze_kernel("(1 + r^2)^-nu").settings[1].saturates_when == (alpha > 1)
    assert not analyze_kernel("gaussian(alpha)").settings[0].space.has(alpha)


def test_ranking():
    result = compare_kernels(["gaussian", "multiquadric", "triangle(pi)", "1e12 matern"], **JOB, eps="1e-8")
    gaussian, multiquadric, triangle, matern = result.kernels
    assert [kernel.rank for kernel in result.kernels] == [2, None, 3, 1]
    assert [round(float(kernel.ratio), 2) for kernel in (matern, gaussian)] == [1.17, 2.30]
    assert (float(triangle.risk), triangle.regimes, multiquadric.risk) == (0.04, (), None)
    for lam in matern.lam_range:
        edge = risk(Problem(**JOB, kernel="1e12 matern"), "1e-8", lam, digits=6)
        assert float(edge.risk) / float(matern.risk) == pytest.approx(1.1, abs=2e-3)
    assert len(result.plot().curves) == 3
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize("kernel", ["gaussian", "inverse_multiquadric"])
def test_the_table_does_not_change_the_best_risk(kernel):
    model, log_eps = numerical_model(Problem(**JOB, kernel=kernel)), mp.ln(1e-4)
    assert abs(KernelRiskCurve(model, log_eps).best().risk / RiskCurve(model, log_eps).best().risk - 1) < 1e-12


def test_a_function_earns_numbers_only():
    found = analyze_kernel(lambda r: np.exp(-r), at=[5], **JOB, eps="1e-4")
    assert (found.definite, found.decay) == (None, None)
    assert float(found.spectrum[5]) == pytest.approx(1 / 13, rel=1e-10)
    assert float(found.risk) == pytest.approx(2.0849e-5, rel=3e-3)


def test_a_function_is_refuted_but_not_by_its_round_off():
    assert analyze_kernel(lambda r: float(r < 1)).first_offence == 4
    gaussian = analyze_kernel(lambda r: math.exp(-r * r / 2), at=[9, 50])
    assert (gaussian.definite, gaussian.spectrum[50]) == (None, None)
    periodic = analyze_kernel(lambda r: math.exp(math.cos(r) - 1), at=1)
    assert float(periodic.spectrum[1]) == pytest.approx(1.3063396669348933)


@pytest.mark.parametrize("kernel", ["wendland(2, 0.1, 3)", "triangle", "inverse_multiquadric", "wendland * gaussian"])
def test_a_million_coefficients(kernel):
    logs, coefficients = spectrum_of(kernel).log_values(10**6), coefficients_of(read_kernel(kernel))
    for k in (1, 23, 710, 4321, 103993, 999983):
        assert logs[k] == pytest.approx(float(mp.ln(coefficients.value(k, 14))), abs=1e-8)
    assert np.array_equal(spectrum_of(kernel).log_values(100), logs[:100])


def test_a_wrong_closed_form_is_a_conflict():
    kernel = read_kernel("exp(-1.234 r)")
    transform = coefficients_of(kernel).transform
    transform.formula = transform.formula * sp.Rational(1000001, 1000000)
    assert corroboration.corroborate(kernel)[0].agrees is False
    assert analyze_kernel(kernel).conflict


def test_threads_and_global_precision_change_nothing():
    kernels = ["exp(-r^1.25)", "rational_quadratic(1.3)"] * 2
    with mpmath.workdps(5), ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda kernel: analyze_kernel(kernel, at=3).spectrum[3], kernels))
    coefficients_of.cache_clear()
    assert threaded == [analyze_kernel(kernel, at=3).spectrum[3] for kernel in kernels]


def test_a_swelling_local_expansion_does_not_hide_the_roughest_term():
    kernel = "gaussian(1.3) wendland(1, 4) + 1/(exp(5r) + 2 + exp(-5r)) + wendland(1, 1.3) matern(5/2)"
    assert str(analyze_kernel(kernel, at=()).decay) == "k**(-4)"  # Wendland's |r|³

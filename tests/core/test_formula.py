"""Both witnesses share the parser, so it is tested against values worked out in plain Python."""

import math

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from rateaudit import InputError, Problem
from rateaudit.core.evaluate import context, to_mpmath, to_numpy
from rateaudit.core.formula import RATE, SEQUENCE, parse, parse_log
from rateaudit.core.logspace import log_values
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import EPS, K, parameter

AT_THREE = {
    "k^-2": 1 / 9,
    "k**-2": 1 / 9,
    "k^−2": 1 / 9,
    "k²": 9,
    "k⁻¹": 1 / 3,
    "2k": 6,
    "2^3^2": 512,
    "-k^2 + 10": 1,
    "k**1/2": 1.5,
    "k^3/2": 13.5,
    "k log k": 3 * math.log(3),
    r"\frac{\log \log k}{k}": math.log(math.log(3)) / 3,
    "e^{-2k}": math.exp(-6),
    "e^(-k)": math.exp(-3),
    "2e-k": 2 * math.e - 3,
    "2e-1k": 0.6,
    "exp(-βk)": math.exp(-1.5),
    "k^-beta": 3**-0.5,
    "k^2 log(k+1)": 9 * math.log(4),
    "log^2(k)": math.log(3) ** 2,
    "max(1-k, 0) + 1": 1,
    "|1 - k|": 2,
    "k!": 6,
    "gamma(k + 1/2)": math.gamma(3.5),
    "besseli(k, 1)": sum(0.5 ** (2 * m + 3) / (math.factorial(m) * math.factorial(m + 3)) for m in range(20)),
    "Piecewise((k, k < 3), (7, True))": 7,
    r"\frac{1}{1+k^{2}} \cdot \sqrt{k}": math.sqrt(3) / 10,
    "½k": 1.5,
}


@pytest.mark.parametrize("text", AT_THREE)
def test_every_evaluator_gives_the_value_that_was_meant(text):
    formula = parse(text, SEQUENCE).xreplace({parameter("beta"): sp.S.Half})
    three = to_numpy(K, [K])([3.0])
    values = [to_mpmath(formula, [K], context(20))(context(20).mpf(3)), to_numpy(formula, [K])(three)[0]]
    values.append(math.exp(log_values(formula, three)[0]))
    assert values == pytest.approx([AT_THREE[text]] * 3, rel=1e-13)


@pytest.mark.parametrize("text", AT_THREE)
def test_the_echo_reads_back_as_the_same_formula(text):
    formula = parse(text, SEQUENCE)
    assert parse(as_text(formula), SEQUENCE) == formula


def test_decimals_are_exact_and_n_is_eps_to_the_minus_two():
    assert parse("k^(0.1 + 0.2)", SEQUENCE) == K ** sp.Rational(3, 10)
    assert parse("n^(-2/5)", RATE) == EPS ** sp.Rational(4, 5)


@pytest.mark.parametrize("letter", ["I", "E", "N", "S", "Q", "lambda"])
def test_names_that_sympy_reserves_are_parameters(letter):
    assert parse(f"k^{letter}", SEQUENCE).exp.is_Symbol


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/2k", r"1/\(2\*k\) or 1/2\*k"),
        ("e^-2k", "ambiguous"),
        ("k^-3/2", r"k\^\(-3/2\) or k\^\(-3\)/2"),
        ("k^1/2", "ambiguous"),
        ("log k^2", "ambiguous"),
        ("log a k", "ambiguous"),
        ("log " * 400 + "k", "nests"),
        ("O(k)", "upper bound"),
        ("exp(-alphak)", r"alpha\*k"),
        ("epx(k)", '"exp"'),
        ('len("abc")', "character"),
        ("k.real", "character"),
        ("9^9^9", "too large"),
        ("(2*k)^(10^10)", "too large"),
        ("factorial(10^8)", "too large"),
        ("((9^999)^999)^999", "too large"),
        ("1e999999999", "too large"),
        ("k^0,5", "decimals with a point"),
        ("k +", "ends where"),
        ("", "ends where"),
        ("1/0", "undefined"),
        ("sqrt(-1)", "not a real number"),
        ("(" * 50 + "k" + ")" * 50, "nests"),
        ("k+" * 1500 + "k", "characters"),
        ("+".join("abcdfghijlmopq"), "parameters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, SEQUENCE)


PIECES = [*"k()+-*/^,!|<=.{} 2a", "exp", "log", "max", "gamma", "sqrt", "Piecewise", "True", "0", "999", "1e9", "²"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=12))
def test_any_text_is_a_formula_or_bad_input(text):
    try:
        formula = parse(text, SEQUENCE)
    except InputError as error:
        assert str(error).startswith('formula "')
    else:
        assert isinstance(formula, sp.Expr)


def test_extreme_numbers_are_kept_as_logs():
    assert parse_log("exp(-10^12)", "eps") == -(10**12)
    assert float(parse_log("2.5e-100000000", "eps")) == pytest.approx(math.log(2.5) - 1e8 * math.log(10), rel=1e-15)


@pytest.mark.parametrize("number", ["0", "-1", "1-2", "-1e-5", 0.0])
def test_a_noise_level_must_be_positive(number):
    with pytest.raises(InputError, match="greater than 0"):
        parse_log(number, "eps")


@pytest.mark.parametrize(
    ("weight", "cause"),
    [
        ("k - 3", "negative at k = 1"),
        ("1/log(k)", "undefined at k = 1"),
        ("1/(k - 5000)^2", "undefined at k = 5000"),
        ("(k - 1000)^2 - 1/2", "negative at k = 1000"),
        ("10^9 - k", "negative at k = 1000000001"),
        ("0", "zero at every k"),
    ],
)
def test_a_weight_is_checked_at_every_index(weight, cause):
    with pytest.raises(InputError, match=cause):
        Problem(space="k", penalty=weight)


def test_penalty_and_kernel_exclude_each_other():
    with pytest.raises(InputError, match="penalty and kernel"):
        Problem(space="k", penalty="k^2", kernel="exp(-r)")

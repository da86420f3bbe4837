import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from rateaudit.core.errors import Undecided
from rateaudit.core.surrogates import parse_surrogate
from rateaudit.core.symbols import X
from rateaudit.theory.budget import within
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.surrogates.charts import chart
from rateaudit.theory.surrogates.intervals import as_rationals, enclose_on
from rateaudit.theory.surrogates.pieces import Function
from rateaudit.theory.surrogates.reals import Reals
from rateaudit.theory.surrogates.shape import Shape

REALS = Reals(Region())
eighths = st.integers(-40, 40).map(lambda n: sp.Rational(n, 8))


def shape(text):
    return Shape(Function.of(parse_surrogate(text), REALS))


@pytest.mark.parametrize(
    "text",
    [
        "-log(cosh(1 - x))",
        "log(1 + erf(x)) - x^2/100",
        "log(1 - exp(-exp(x)))",
        "x - sqrt(1 + x^2)",
        "-(1 - x)*atan(1 - x)",
        "-log(1 + exp(-x))^2",
        "sin(x) - x^2/2",
        "-abs(1 - x)^(3/2)",
        "min(x, 2 - exp(-x))",
        "Piecewise((x, x < 0), (0, True))",
    ],
)
def test_concave(text):
    assert shape(text).concave


@pytest.mark.parametrize(
    "text",
    [
        "-log(cosh(1 - x)) + x^2/10^40",
        "-exp(-x) + exp(x - 1000)",
        "sin(x) - x^2/2.01",
        "min(x, 1) + max(0, x - 10^9)/10^30",
        "Piecewise((1, Eq(x, 1/3)), (-x^2, True))",
        "-sqrt(abs(x))",
    ],
)
def test_a_hidden_convex_stretch_gets_a_chord(text):
    u, v = shape(text).chord_above()
    phi = parse_surrogate(text)
    assert sp.N(phi.subs(X, u) + phi.subs(X, v) - 2 * phi.subs(X, (u + v) / 2), 30, maxn=2000) > 0


@pytest.mark.parametrize(
    ("text", "bounded"),
    [
        ("x - log(1 + exp(x))", True),
        ("x - sqrt(1 + x^2)", True),
        ("Piecewise((log(1 + x), x > 0), (x, True))", False),
        ("Piecewise((1/x, x > 0), (x, True))", False),
        ("-log(cosh(x)) + x*(1 + 10^-30)", False),
    ],
)
def test_bounded_above(text, bounded):
    assert shape(text).bounded_above is bounded


@pytest.mark.parametrize(
    ("text", "slopes"),
    [("sqrt(x^2)", (-1, 1)), ("min(4x, x, 1)", (4, 1)), ("sign(x)", (sp.oo, sp.oo)), ("x*abs(x)", (0, 0))],
)
def test_one_sided_slopes(text, slopes):
    assert shape(text).slopes(sp.S.Zero) == slopes


@pytest.mark.parametrize(
    ("formula", "roots"),
    [
        (sp.exp(X) - X - 2, [-1.8414056604, 1.1461932206]),
        (X**5 - 3 * X + 1, [-1.3887919844, 0.3347341419, 1.2146480427]),
        (sp.exp(X) - X - 1, [0]),
        (sp.atan(X) - X / 2, [-2.3311223704, 0, 2.3311223704]),
        (sp.cos(X) - X, [0.7390851332]),
    ],
)
def test_every_zero_is_found(formula, roots):
    ends = [end for _, end, _ in chart(formula, -sp.oo, sp.oo, REALS)[:-1]]
    assert [float(end) for end in ends if abs(formula.subs(X, float(end))) < 1e-9] == pytest.approx(roots)


@given(st.lists(st.tuples(eighths, eighths), min_size=2, max_size=3), eighths)
def test_pieces_agree_with_the_formula(lines, point):
    first, *others = (slope * X + offset for slope, offset in lines)
    formula = sp.Max(abs(first) - 1, sp.Min(*others, 2 - X**2))
    function = Function.of(formula, REALS)
    assert all(function.beside(point, side).subs(X, point) == formula.subs(X, point) for side in (1, -1))


@given(
    st.sampled_from([sp.exp, sp.cosh, sp.sinh, sp.tanh, sp.erf, sp.erfc, sp.atan, sp.asinh, sp.sin]), eighths, eighths
)
def test_enclosures_hold_the_value_and_are_tight(function, point, other):
    low, high = as_rationals(enclose_on(function(X), min(point, other), max(point, other)))
    assert low <= function(point).evalf(60) <= high
    low, high = as_rationals(enclose_on(function(X), point, point))
    assert high - low < 1e-30


def test_hidden_zeros_and_near_zeros():
    assert REALS.sign(sp.log(12) - 2 * sp.log(2) - sp.log(3)) == 0
    assert REALS.sign(sp.sqrt(3 + 2 * sp.sqrt(2)) - 1 - sp.sqrt(2)) == 0
    assert REALS.sign(sp.exp(sp.Rational(1, 10**200)) - 1) == 1


def test_work_past_the_budget_is_undecided():
    def endless():
        while True:
            try:
                within(50, lambda: [sp.Integer(n) for n in range(100)])
            except Exception:  # as SymPy does
                continue

    with pytest.raises(Undecided, match="budget"):
        within(2000, endless)

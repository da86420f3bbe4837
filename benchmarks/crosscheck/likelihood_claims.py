"""Trials of the claims about penalised likelihood. Each is a truth known in closed form, or a slight change of it."""

from fractions import Fraction

import sympy as sp

from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.kinds import entry_class

CUMULANTS = {  # ω, and its variance function in the mean, for a constant c
    "{c} exp(theta)": "mean",
    "{c} theta^2/2": "{c}",
    "{c} log(1 + exp(theta))": "mean - mean^2/{c}",
    "-{c} log(-theta)": "mean^2/{c}",
    "-{c} log(1 - exp(theta))": "mean + mean^2/{c}",
    "-{c} sqrt(-2 theta)": "mean^3/{c}^2",
    "{c} log(cosh(theta))": "{c} - mean^2/{c}",
    "-{c} log(cos(theta))": "{c} + mean^2/{c}",
    "exp({c} theta)": "{c} mean",
}


def _fraction(random, low, high):
    denominator = random.choice([1, 2, 3, 4, 10])
    return Fraction(random.randint(int(low * denominator) + 1, int(high * denominator)), denominator)


def _nudge(random):
    return Fraction(random.choice([-1, 1]), random.choice([3, 50, 10**6]))


def _judge(kind, allowed, **fields):
    verdict = entry_class("claim", kind)(id="trial", **fields).verdict(Settings())
    if verdict.status in allowed:
        return "right"
    return f"{'undecided' if verdict.status == 'undecided' else 'wrong'}: {verdict.status}, {kind}, {fields}"


def derivatives_of_a_family(random):
    """The second derivative is the variance function V of the mean, and the third is V′V."""
    omega, variance = random.choice(list(CUMULANTS.items()))
    c, mean = random.choice(["a", f"({_fraction(random, 0, 5)})"]), sp.Symbol("mean")
    second = sp.parse_expr(variance.format(c=c).replace("^", "**"), transformations="all", local_dict={"mean": mean})
    key, formula = random.choice([("second", second), ("third", second * second.diff(mean))])
    change = random.choice([0, 0, 1, mean, mean**2]) * sp.Rational(_nudge(random))
    fields = {"omega": omega.format(c=c), key: str(formula + change), "limit": random.random() < 0.5}
    return _judge("frechet", ["refuted"] if change else ["proved"], **fields)


def spectral_sums(random):
    """The order and the constant of Lemma 2.2, on both sides of divergence."""
    growth = _fraction(random, 1, 8)
    norms = [random.choice([0, _fraction(random, 0, 1)]) for _ in range(random.randint(0, 2))]
    q = sum(norms) + 1 / growth
    fields = {"growth": str(growth), "norms": list(map(str, norms)), "order": f"lam^(-{q})"}
    if q >= 2:
        return _judge("spectral-sum", ["refuted"], **fields)
    constant = f"{2 ** norms.count(0) / growth}" + ("" if q == 1 else f" * pi * ({1 - q})/sin(pi * {q})")
    change = random.choice(
        [
            {},
            {"constant": constant},
            {"constant": f"{constant} * ({1 + _nudge(random)})"},
            {"order": f"lam^({-q + _nudge(random)})"},
            {"order": f"lam^(-{q}) log(1/lam)^({_nudge(random)})"},
        ]
    )
    holds = change in ({}, {"constant": constant})
    return _judge("spectral-sum", ["proved" if holds else "refuted"], **fields | change)


def side_conditions(random):
    """K₃dₙ at λ = n⁻ˣ: proved if its upper bound falls, refuted if its lower bound does not, and otherwise open."""
    growth, alpha, bound = _fraction(random, 2, 8), _fraction(random, 0, 1), random.choice(["termwise", "bessel"])
    lower = 2 * alpha + 1 / growth  # the exponents of 1/λ in n K₃²dₙ²
    upper = lower + (bound == "termwise") / growth
    x = (1 + random.choice([0, _nudge(random)])) / random.choice([lower, upper])
    whole = random.random() < 0.7
    expected = "proved" if x * upper < 1 else "refuted" if whole and x * lower >= 1 else "undecided"
    fields = {"growth": str(growth), "alpha": str(alpha), "lam": f"n^(-{x})", "bound": bound}
    return _judge(
        "side-condition", [expected], quantity="K3 dn", supremum="whole-space" if whole else "bounded", **fields
    )


def parameter_ranges(random):
    """a/m < (p − b/m)/c exactly when p > (ac + b)/m."""
    a, b, c = (_fraction(random, 0, 3) for _ in range(3))
    relation, change = random.choice([">", ">", ">="]), random.choice([0, 0, _nudge(random)])
    return _judge(
        "parameter-range",
        ["proved" if relation == ">" and not change else "refuted"],
        condition=f"({a})/m < (p - ({b})/m)/({c})",
        exactly_when=f"p {relation} ({a * c + b + change})/m",
    )


TRIALS = (derivatives_of_a_family, spectral_sums, side_conditions, parameter_ranges)

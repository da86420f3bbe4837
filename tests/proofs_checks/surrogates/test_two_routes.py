"""The symbolic answers against direct maximisation, on generated concave surrogates."""

import numpy as np
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from rateaudit.core.surrogates import ETA, THETA
from rateaudit.numerics.surrogates.values import ConditionalValue
from rateaudit.proofs_checks.surrogates.analysis import Question

quarters = st.integers(-8, 8).map(lambda n: sp.Rational(n, 4))
weights = st.integers(1, 4)
rewards = st.integers(1, 60)
terms = st.one_of(
    st.builds("- {}*max({} - x, 0)".format, weights, quarters),
    st.builds("- {}*max({} - x, 0)^2".format, weights, quarters),
    st.builds("- max(x - ({}), 0)/{}".format, quarters, weights),
    st.builds("- ({} - x)^2/{}".format, quarters, weights),
)
surrogates = st.lists(terms, min_size=1, max_size=3).map(" ".join)
lines = st.lists(st.tuples(st.integers(1, 6), quarters), min_size=1, max_size=3).map(lambda found: [*found, (0, 1)])
TINY = 1e-18


def binary_of(formula):
    question = Question.read(formula)
    return question.finding("binary"), ConditionalValue(question.phi)


@given(surrogates, rewards, rewards)
def test_two_arms(formula, best, other):
    binary, value = binary_of(formula)
    eta = binary.witness.eta if binary.witness else sp.Rational(best + other, best + 2 * other)
    top = value.best(eta).value
    gap = top - value.best_within(eta, -(10**9), 0).value
    assert (gap > TINY) == binary.consistent
    assert abs(gap - value.number(binary.psi.subs(THETA, 2 * eta - 1))) < TINY
    assert abs(top - value.two_arms(value.number(eta), value.number(binary.maximiser.subs(ETA, eta)))) < TINY


@given(surrogates, st.lists(st.tuples(rewards, rewards, quarters), min_size=1, max_size=3))
def test_psi_bounds_the_value_lost(formula, patients):
    binary, value = binary_of(formula)
    scale = sum(r1 + r2 for r1, r2, _ in patients)
    lost = sum(max(r1, r2) - (r1 if f > 0 else r2) for r1, r2, f in patients)
    deficit = 0
    for r1, r2, f in patients:
        eta = value.number(sp.Rational(r1, r1 + r2))
        deficit += (r1 + r2) * (value.best(eta).value - value.two_arms(eta, value.number(f)))
    assert scale * value.number(binary.psi.subs(THETA, sp.Rational(lost, scale))) <= deficit + TINY


@given(surrogates, st.sampled_from([sp.Rational(1, n) for n in (3, 4, 5, 10)]))
def test_withholding(formula, cost):
    question = Question.read(formula, cost)
    found, value = question.finding("withholding"), ConditionalValue(question.phi)
    below, above = (1 - cost + side * sp.Rational(1, 1000) for side in (-1, 1))

    def loss(eta, low, high):
        return value.best(eta).value - value.best_within(eta, low, high).value

    def serves(delta, shares):
        wrong = {True: (-(10**9), delta), False: (delta, 10**9)}
        return all(loss(eta, *wrong[bool(eta > 1 - cost)]) > TINY for eta in shares)

    if found.consistent:
        assert serves(found.delta, (below, above))
    else:  # any threshold that served would be a maximiser at the share 1 - c
        witness = found.witness
        assert not serves(max(witness.f or 0, 0), [witness.eta])
        assert witness.f is None or loss(witness.eta, witness.f, witness.f) < TINY


def optimum(pieces, method, eta, top=None):
    """Maximise Q for a minimum of straight lines as a linear programme; with `top`, that arm must rank first."""
    arms = len(eta)
    unit = np.eye(arms)
    if method == "pairwise":
        parts = [(eta[a], unit[a] - unit[k]) for a in range(arms) for k in range(arms)]
    else:
        parts = [(1 - eta[a], -unit[a]) for a in range(arms)]
    heights, padding = np.eye(len(parts)), np.zeros(len(parts))
    rows = [(np.r_[-slope * f, heights[n]], float(b)) for n, (_, f) in enumerate(parts) for slope, b in pieces]
    rows += [(np.r_[unit[k] - unit[top], padding], 0) for k in range(arms) if top is not None]
    objective = -np.r_[np.zeros(arms), [weight for weight, _ in parts]]
    return -linprog(objective, *zip(*rows, strict=True), [np.r_[np.ones(arms), padding]], [0], (None, None)).fun


@settings(max_examples=60)
@given(lines, st.sampled_from(["pairwise", "constrained"]), st.lists(rewards, min_size=3, max_size=5, unique=True))
def test_several_arms_against_linear_programming(pieces, method, means):
    formula = f"min({', '.join(f'{slope}*x + ({offset})' for slope, offset in pieces)})"
    found = Question.read(formula, arms=len(means)).finding(method)
    eta = np.array(found.witness.eta if found.witness else sorted(means, reverse=True), dtype=float)
    assert eta[0] > eta[1] and eta.min() >= 0
    eta /= eta.sum()
    assert (optimum(pieces, method, eta) - optimum(pieces, method, eta, top=1) > 1e-9) == found.consistent


@settings(max_examples=6)
@given(surrogates, st.sampled_from(["pairwise", "constrained"]), st.lists(rewards, min_size=3, max_size=3, unique=True))
def test_three_arms_against_nested_search(formula, method, means):
    question = Question.read(formula + " - max(3 - x, 0)^2")
    found, value = question.finding(method), ConditionalValue(question.phi, digits=15)
    eta = found.witness.eta if found.witness else [sp.Rational(r, sum(means)) for r in sorted(means, reverse=True)]
    gap = value.best_scores(method, eta, 1e-7).value - value.best_scores(method, eta, 1e-10, tied=True).value
    assert (gap > 1e-9) == found.consistent

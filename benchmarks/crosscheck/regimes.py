"""Answers with symbolic parameters, against the same question asked at points on, near and far from the boundaries."""

import sympy as sp

from crosscheck.runner import verdict_of
from crosscheck.sequences import FILTERS
from rateaudit import Problem, Undecided, check, derive
from rateaudit.core.formula import RATE, parse
from rateaudit.core.symbols import parameter
from rateaudit.theory.inverse.judging import log_of
from rateaudit.theory.orders.series import Scale
from rateaudit.theory.orders.signs import Region

GROWTHS = ["k^{p}"] * 4 + ["exp({p} k)"] * 3 + ["exp({p} k^2)", "exp({p} sqrt(k))", "(1+k^2)^({p}/2)", "exp(k^{p})"]
GROWTHS += ["k^{p} log(k+1)", "k^2 log(k+1)^{p}", "k^{p} exp(k)", "exp({p} k) + exp(k)", "k^{p} + k^2", "2^({p} k)"]
NAMES = ("beta", "alpha", "gamma")
VALUES = [sp.Rational(text) for text in ("1/4", "1/2", "1/2", "1", "1", "1", "3/2", "2", "2", "3", "4", "6")]
RULES = ["eps", "eps^2", "eps^(gamma/alpha)", "eps^(2/(alpha + beta))", "exp(-log(eps)^2)", "eps^2 log(1/eps)^alpha"]


def _draw(random):
    """Return a function from a point, which may be empty, to a problem."""
    shapes, kind = random.choices(GROWTHS, k=3), random.choice(FILTERS)

    def problem(point):
        ill, space, penalty = (
            s.format(p=f"({point.get(parameter(n), n)})") for s, n in zip(shapes, NAMES, strict=True)
        )
        return Problem(operator=f"1/({ill})", space=space, penalty=penalty, filter=kind)

    return problem


def _points(random, conditions):
    """A point of a coarse grid; and, where a boundary can be solved for, a point on it and one just beside it."""
    point = {parameter(name): random.choice(VALUES) for name in NAMES}
    yield point
    if edges := sorted({edge for condition in conditions for edge in condition.atoms(sp.Rel)}, key=str):
        edge = random.choice(edges)
        name = random.choice(sorted(edge.free_symbols, key=str))
        gap = (edge.lhs - edge.rhs).xreplace({other: v for other, v in point.items() if other != name})
        for root in sp.roots(gap, name, filter="Q") if gap.is_polynomial(name) and gap.has(name) else ():
            if root > 0.01:
                yield point | {name: root}
                yield point | {name: root + sp.Rational(random.choice([1, -1]), 1000)}


def _same_order(first, second):
    if sp.oo in (first, second):
        return first == second
    return not log_of(first / second, Scale(Region())).above().terms


def regimes_against_points(random):
    """Exactly one regime holds at a point, and its answer is the one derived for that point alone."""
    problem = _draw(random)
    regimes = derive(problem({})).regimes
    for point in _points(random, [regime.condition for regime in regimes]):
        found = [regime for regime in regimes if regime.condition.subs(point)]
        (alone,) = derive(problem(point)).regimes
        if len(found) != 1:
            return verdict_of(False, problem({}).describe(), point, len(found), "regimes")
        if found[0].optimal is None:
            raise Undecided(found[0].reason)
        pairs = [(getattr(found[0], key), getattr(alone, key)) for key in ("rate", "envelope", "minimax_rate")]
        if alone.optimal not in (None, found[0].optimal) or not all(
            _same_order(general.subs(point), special) for general, special in pairs if None not in (general, special)
        ):
            return verdict_of(False, problem({}).describe(), point, pairs)
    return "right"


def region_against_points(random):
    """A claim is proved at a point exactly if the point lies where the general claim was said to hold."""
    problem = _draw(random)
    rates = [regime.rate for regime in derive(problem({})).regimes if regime.rate not in (None, sp.oo)]
    if not rates:
        return None
    rate, lam, bound = random.choice(rates), parse(random.choice(RULES), RATE), random.random() < 0.5
    general = check(problem({}), lam, rate, bound)
    if general.status == "undecided":
        raise Undecided(str(general.reason))
    if general.status == "conflict":
        return verdict_of(False, "conflict", general.rerun)
    for point in _points(random, [general.holds_when]):
        alone = check(problem(point), lam.subs(point), rate.subs(point), bound).status
        inside = bool(general.holds_when.subs(point))
        if alone == "conflict" or (inside and alone == "refuted"):
            return verdict_of(False, general.rerun, point, alone)
        if not inside and alone == "proved" and "undecided" not in str(general.reason):
            return verdict_of(False, general.rerun, point, alone)
    return "right"


TRIALS = [regimes_against_points, region_against_points]

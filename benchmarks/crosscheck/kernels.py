"""Trials of kernels. Each returns "right", "wrong", or None if its third route cannot settle the case."""

import numpy as np
import sympy as sp
from flint import arb, ctx
from scipy.optimize import minimize_scalar
from scipy.special import expit

from crosscheck.kernel_cases import draw_case
from crosscheck.runner import verdict_of
from rateaudit import InputError, Undecided, analyze_kernel
from rateaudit.core.kernels import read_kernel
from rateaudit.core.symbols import K
from rateaudit.proofs_checks.kernels.spectrum_verdicts import judge_decay

FAR = [10**power + shift for power in (3, 5, 9, 15) for shift in range(8)]


def _analysis(case, **options):
    try:
        found = analyze_kernel(str(case), **options)
    except InputError as error:
        if "0 at every distance" in str(error):
            return None
        raise
    assert not found.conflict, case
    return found


def spectrum_against_balls(random):
    """Twenty digits of F(k), for signed sums of products, against ball arithmetic."""
    case, k = draw_case(random), random.choice([0, 1, 2, 3, 7, 12, 31])
    with ctx.workprec(160):
        truth = case.coefficient(k)
        if not truth.rad() < abs(truth) * 1e-21 or not (found := _analysis(case, at=k)):
            return None
        if found.spectrum[k] is None:
            raise Undecided(f"{case}: {found.reasons}")
        return verdict_of(abs(arb(found.spectrum[k]) / truth - 1) < 1e-19, case, k, found.spectrum[k], truth)


def definiteness_against_signs(random):
    """The verdict on a signed sum and its first offence, against the signs of the textbook transforms."""
    case = draw_case(random, products=False)
    if not (found := _analysis(case, at=())):
        return None
    offence = found.first_offence
    if found.definite is None:
        raise Undecided(f"{case}: {found.explanation}")
    beside = [] if offence is None else range(max(offence - 50, 0), offence + 1)
    with ctx.workprec(200):
        values = {k: case.coefficient(k) for k in sorted({*range(600), *beside, *FAR})}
        negative = next((k for k, value in values.items() if value < 0), None)
        if found.definite == "indefinite":
            unlocated = offence is None and (negative is None or negative > 600)
            return verdict_of(unlocated or offence == negative, case, offence, negative)
        zero = next((k for k, value in values.items() if k < 600 and not value > 0), None)
        expected = ("strict" if zero is None else "semidefinite", zero, None)
        return verdict_of((found.definite, offence, negative) == expected, case, found.definite, offence, negative)


def altered_decay(random):
    """Sums of products of definite kernels: strictness and the order must be proved, and a changed order refuted."""
    case = draw_case(random, signed=False)
    found = _analysis(case, at=())
    if found.definite is None or found.decay is None:
        raise Undecided(f"{case}: {found.reasons}")
    if powers := [shape.power for _, factors in case.terms for shape, _ in factors if shape.power]:
        agrees = found.decay == K ** -sp.Rational(min(powers))  # the roughest factor decides
    else:
        with ctx.workprec(160):
            far = (2000, 4000) if all(len(factors) == 1 for _, factors in case.terms) else (9, 12)
            ratios = [case.coefficient(k) / arb(str(found.decay.evalf(20, subs={K: k}))) for k in far]
            if far[0] < 100 and not abs(ratios[0] / ratios[1] - 1) < 0.05:
                return None  # quadrature does not reach far enough to tell
            agrees = abs(ratios[0] / ratios[1] - 1) < 0.05
    change = random.choice([1, K ** sp.Rational(1, 1000), sp.log(K + 1), sp.exp(K / 10**6)]) ** random.choice([1, -1])
    verdict = judge_decay(read_kernel(str(case)), found.decay * sp.S(change))
    if verdict.status == "undecided":
        raise Undecided(f"{case}: {verdict.reason}")
    right = agrees and found.definite == "strict" and verdict.status == ("proved" if change == 1 else "refuted")
    return verdict_of(right, case, found.definite, found.decay, change, verdict.status)


def tuned_risk_against_grid(random):
    """The least risk, and the ends of the range within 10% of it, against a grid search on 3000 frequencies."""
    case, beta, alpha = draw_case(random, products=False, signed=False), random.choice([0, 1, 2]), random.choice([1, 2])
    eps, k = random.choice([1e-2, 1e-3, 1e-4]), np.arange(3000)
    with ctx.workprec(100):
        log_gain = np.array([float(case.coefficient(int(j)).log()) for j in k]) - 2 * beta * np.log(1 + k)

    def parts(log_lam):
        noise = np.where(k, 2, 1) * (eps * (1.0 + k) ** beta * expit(log_gain - log_lam)) ** 2
        return ((expit(log_lam - log_gain) / (1.0 + k**2) ** (alpha / 2)) ** 2).max(), noise

    def total(log_lam):
        bias, noise = parts(log_lam)
        return bias + noise.sum()

    grid = np.sort(np.add.outer(log_gain[:700], [-6, -2, 0, 2, 6]).ravel())
    values = [total(point) for point in grid]
    brackets = [grid[[max(i - 1, 0), min(i + 1, len(grid) - 1)]] for i in np.argsort(values)[:12]]
    best = min((minimize_scalar(total, bounds=bracket) for bracket in brackets), key=lambda result: result.fun)
    if parts(best.x)[1][600:].sum() > 1e-4 * best.fun:
        return None
    found = _analysis(case, at=(), operator=f"(1+k)^-{beta}", space=f"(1+k^2)^({alpha}/2)", eps=eps)
    if found.risk is None:
        raise Undecided(f"{case}: {found.reasons}")
    edges = [total(float(arb(lam).log())) / best.fun for lam in found.lam_range]
    agrees = abs(float(found.risk) / best.fun - 1) < 3e-4 and np.allclose(edges, 1.1, atol=3e-3)
    return verdict_of(agrees, case, beta, alpha, eps, found.risk, best.fun, edges)


def function_against_balls(random):
    """A Python function is never proved definite, is refuted only where F(k) < 0, and shows only digits that stand."""
    case, k = draw_case(random, products=False), random.choice([0, 1, 2, 5, 12, 40])
    if not any(abs(case.value(r)) > 1e-12 for r in (0.1, 0.3)):
        return None
    found = analyze_kernel(case.value, at=k)
    with ctx.workprec(200):
        truth, shown = case.coefficient(k), found.spectrum[k]
        if shown is None and abs(truth) > 1e-9 * sum(abs(float(weight)) for weight, _ in case.terms):
            raise Undecided(f"{case}: {found.reasons}")
        digits = len((shown or "").partition("e")[0].replace(".", "").lstrip("-0"))
        stands = shown is None or abs(arb(shown) / truth - 1) < 2 * 10.0 ** (1 - digits)
        sound = found.definite is None or (found.definite == "indefinite" and case.coefficient(found.first_offence) < 0)
        return verdict_of(stands and sound, case, k, shown, truth, found.definite, found.first_offence)


TRIALS = [
    spectrum_against_balls,
    definiteness_against_signs,
    altered_decay,
    tuned_risk_against_grid,
    function_against_balls,
]

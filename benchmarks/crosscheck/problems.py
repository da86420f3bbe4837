"""Trials of the sequence model. Each returns "right", "wrong", or None if its third route cannot settle the case."""

import mpmath
import numpy as np
import sympy as sp
from flint import arb, ctx
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from crosscheck.runner import verdict_of
from crosscheck.sequences import BALL, DOUBLE, draw_case
from rateaudit import Problem, Undecided, check, derive, risk
from rateaudit.core.symbols import EPS
from rateaudit.proofs_checks.inverse.statements import judge_least_risk

K = np.arange(1.0, 4001)


def _log(text):
    return float(mpmath.log(mpmath.mpf(text)))


def _residual(kind, log_x, log_lam, log_step):
    x = log_x.exp()
    if kind.name == "cutoff":
        return arb(int(log_x > 0))
    if kind.name == "iterated":
        return (x / (1 + x)) ** kind.iterations
    left = 1 - (log_step + log_lam - log_x).exp()
    return (left.log() / log_lam.exp()).exp() if left > 0 else arb(0)


def sum_against_balls(random):
    """A 30-digit bias and variance against a term-by-term sum in ball arithmetic."""
    case = draw_case(random)
    h, noise, worst = case.logs(K, DOUBLE)
    kind = case.problem.model.filter
    log_lam = -round(float(h[random.choice([0, 3, 20, 70, 200, 700])]), 3) - 0.0005
    terms = noise - 2 * np.logaddexp(0, h + log_lam)
    count = int(np.flatnonzero(terms > terms.max() - 100)[-1]) + 30
    if count > 3000 or worst[-1] > worst[count] or abs(log_lam) > 3000:
        return None
    with ctx.workprec(300 + int(3 * np.ptp(h[:count]) ** 0.5 + 2 * abs(log_lam))):
        rows, exact_log_lam = [case.logs(arb(k), BALL) for k in range(1, count)], arb(f"{log_lam:.4f}")
        log_step = rows[int(h.argmin())][0].min(arb(0)) if h.argmin() < count - 1 else arb(0)
        residuals = [_residual(kind, row[0] + exact_log_lam, exact_log_lam, log_step) for row in rows]
        variance = sum(row[1].exp() * (1 - left) ** 2 for row, left in zip(rows, residuals, strict=True))
        biases = [(row[2].exp() * left**2).mid() for row, left in zip(rows, residuals, strict=True)]
        if not variance.rad() < variance.mid() * 1e-35 or not max(biases).log() > worst[count:].max():
            return None
        found = risk(case.problem, 1, f"exp({log_lam:.4f})")
        gaps = [abs(arb(text) / truth - 1) for text, truth in ((found.variance, variance), (found.bias2, max(biases)))]
        return verdict_of(
            all(gap < 1e-29 for gap in gaps), case.problem.describe(), log_lam, [gap.str(2) for gap in gaps]
        )


def power_sum_against_balls(random):
    """Powers have tails too slow to add up, so ball arithmetic takes the tail as a series of Hurwitz zetas."""
    b, g = (arb(random.randint(low, 24)) / 8 for low in (0, 5))
    cutoff, digits = arb(round(10 ** random.uniform(0, 3), 2)), random.choice([5, 14, 30, 50])
    with ctx.workprec(600):
        p, q, log_lam = 2 * b, 2 * (b + g), arb(f"{float(-2 * (b + g) * cutoff.log()):.3f}")
        lam, end = log_lam.exp(), int(4 * float(cutoff)) + 20
        truth = sum(arb(k) ** p / (1 + lam * arb(k) ** q) ** 2 for k in range(1, end))
        with ctx.workprec(300 + int((100 + 3 * float(q)) * np.log2(end))):
            count = int(100 / float(q))
            truth += sum((-1) ** j * (j - 1) * lam**-j * (j * q - p).zeta(end) for j in range(2, count + 3))
        problem = Problem(operator=f"k^-{float(b)}", space="k", penalty=f"k^{float(2 * g)}")
        gap = abs(arb(risk(problem, 1, f"exp({float(log_lam):.3f})", digits).variance) / truth - 1)
        return verdict_of(gap < 10.0 ** (1 - digits), problem.describe(), log_lam, digits, gap.str(2))


def sum_against_more_digits(random):
    """A risk at any cut-off against the same with 20 more digits, which takes other windows, panels and rules."""
    case = draw_case(random)
    nearby = abs(case.logs(np.array([10 ** random.uniform(1, 3.5)]), DOUBLE)[0][0])  # where windows meet
    lam = f"exp(-{random.choice([*[f'{nearby:.3f}'] * 4, '3', '700', '10^5', '10^12', '10^40'])})"
    digits = random.choice([3, 8, 14, 30, 30])
    rough, fine = (risk(case.problem, 1, lam, count) for count in (digits, digits + 20))
    with mpmath.workdps(120):
        pairs = [[mpmath.mpf(getattr(found, key)) for found in (rough, fine)] for key in ("bias2", "variance")]
        gaps = [0 if a == b else abs(a / b - 1) for a, b in pairs]
        return verdict_of(max(gaps) < 10.0 ** (1 - rough.digits), case.problem.describe(), lam, mpmath.nstr(gaps, 2))


def optimum_against_grid(random):
    """The best λ against a dense grid, and Pinsker's risk against a direct minimisation."""
    case = draw_case(random)
    h, noise, worst = case.logs(K, DOUBLE)
    kind, index = case.problem.model.filter, random.choice([1, 4, 12, 40, 120])
    log_eps = round((worst[index] - logsumexp(noise[: index + 1])) / 2, 2)
    if kind.name == "landweber" or abs(log_eps) > 300 or h[index] > 3000 or worst[-1] > worst[index] - 8:
        return None

    def log_risk(log_lam):
        log_x = h + log_lam
        with np.errstate(divide="ignore"):
            left = np.log(log_x > 0) if kind.name == "cutoff" else -kind.iterations * np.logaddexp(0, -log_x)
            kept = np.where(
                log_x > 30, np.log(kind.iterations * (kind.name != "cutoff")) - log_x, np.log(-np.expm1(left))
            )
        return np.logaddexp((worst + 2 * left).max(), 2 * log_eps + logsumexp(noise + 2 * kept))

    found = risk(case.problem, f"exp({log_eps})", digits=15)
    if found.risk == "inf" or h[len(K) // 4] + _log(found.lam) < 0:  # the cut-off must lie well inside the table
        return None
    grid = -np.interp(np.linspace(0, 3 * index + 9, 600), np.arange(len(K)), np.sort(h)) + 1e-7
    grid = np.sort(np.concatenate([grid, grid[0] + np.arange(1, 30), _log(found.lam) + np.linspace(-8, 8, 41)]))
    values = [log_risk(point) for point in grid]
    brackets = [grid[[max(i - 1, 0), min(i + 1, len(grid) - 1)]] for i in np.argsort(values)[:8]]
    least = min(*values, *(minimize_scalar(log_risk, bounds=b, options={"xatol": 1e-11}).fun for b in brackets))
    truncation = _log(found.risk) - log_risk(_log(found.lam))
    if _log(found.risk) > least + 1e-10 + 2 * abs(truncation):
        return verdict_of(False, case.problem.describe(), log_eps, "optimum", _log(found.risk) - least)
    if found.pinsker is None:
        raise Undecided(found.reason)
    order = np.argsort(-worst)
    size, weight = -worst[order] / 2, noise[order] + 2 * log_eps
    # The least of risks whose filters have the right form; each is exact for its own active set.
    log_t = np.logaddexp(0, np.logaddexp.accumulate(weight + 2 * size)) - np.logaddexp.accumulate(weight + size)
    active = int(np.flatnonzero(log_t <= np.append(size[1:], np.inf))[0]) + 1
    shares = -np.expm1(size[:active] - log_t[active - 1])
    if shares.min() < 1e-5 or active > 2000:
        return "right"
    gap = _log(found.pinsker) - logsumexp(weight[:active], b=shares)
    return verdict_of(abs(gap) < 1e-7, case.problem.describe(), log_eps, "Pinsker", gap)


def _settled(verdict, expected, *details):
    if verdict.status == "undecided":
        raise Undecided(str(verdict.reason))
    return verdict_of(verdict.status == expected, verdict.status, verdict.rerun, *details)


def _closed_regime(case):
    (regime,) = derive(case.problem).regimes
    if regime.rate is None and regime.envelope is None and regime.optimal is None:
        raise Undecided(regime.reason)
    return regime


def rate_against_numbers(random):
    """The derived best rate and minimax rate against the numerical optimum and Pinsker's risk, far out."""
    case = draw_case(random)
    regime = _closed_regime(case)
    if regime.rate == sp.oo:
        return verdict_of(risk(case.problem, "1e-3", "1e-3", 5).risk == "inf", case.problem.describe(), "finite")
    minimax = random.random() < 0.3
    order = regime.minimax_rate if minimax else regime.rate or regime.envelope
    if order is None or order == sp.oo:
        return None
    return _settled(judge_least_risk(case.problem, order, regime.rate is None, minimax), "proved")


def altered_claim(random):
    """The derived λ and rate must be proved, and the rate with any small change refuted."""
    case = draw_case(random)
    regime = _closed_regime(case)
    if regime.lam is None or regime.rate in (None, sp.oo):
        return None
    log = sp.log(1 / EPS)
    change = random.choice(
        [1, EPS ** sp.Rational(1, 1000), log ** sp.Rational(1, 10), sp.log(log), sp.exp(sp.sqrt(log) / 50)]
    )
    verdict = check(case.problem, regime.lam, regime.rate * change ** random.choice([1, -1]))
    return _settled(verdict, "proved" if change == 1 else "refuted")


def arbitrary_rule(random):
    """At a λ that nobody tuned, the derived order of the risk must agree with the numbers."""
    case = draw_case(random)
    lam = random.choice(
        ["eps", "eps^2", "eps^(1/3)", "eps^2 log(1/eps)", "1/log(1/eps)^3", "exp(-log(1/eps)^2)", "1/5"]
    )
    verdict = check(case.problem, lam, "eps^7")
    return _settled(verdict, "proved" if verdict.risk_order == EPS**7 else "refuted")


TRIALS = [
    sum_against_balls,
    power_sum_against_balls,
    sum_against_more_digits,
    optimum_against_grid,
    rate_against_numbers,
    altered_claim,
    arbitrary_rule,
]

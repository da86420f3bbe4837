"""Trials of surrogates, against grids and linear programmes in floating point that share no code with the product."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import sympy as sp
from scipy.optimize import linprog
from scipy.special import erf, log_ndtr

from crosscheck.runner import verdict_of
from rateaudit import Undecided, analyze_surrogate
from rateaudit.core.printing import as_text
from rateaudit.core.surrogates import ETA, THETA
from rateaudit.core.symbols import parameter
from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.surrogates.analysis import Question
from rateaudit.proofs_checks.surrogates.claims import SurrogateClaim

# Each is a function of u = s*(x - b). These are concave and bounded above.
KINKED = {
    "min({u}, 0)": lambda u: np.minimum(u, 0),
    "-abs({u})": lambda u: -abs(u),
    "-max({u}, 0)/4": lambda u: -np.maximum(u, 0) / 4,
    "min(3*{u}, {u}, 1)": lambda u: np.minimum(np.minimum(3 * u, u), 1),
    "min(-{u}^2, 2*{u})": lambda u: np.minimum(-(u**2), 2 * u),
}
SMOOTH = {
    "-{u}^2": lambda u: -(u**2),
    "-{u}^4": lambda u: -(u**4),
    "-max(-{u}, 0)^2": lambda u: -(np.minimum(u, 0) ** 2),
    "-max(-{u}, 0)^3": lambda u: np.minimum(u, 0) ** 3,
    "-abs({u})^(3/2)": lambda u: -(abs(u) ** 1.5),
    "-exp(-{u})": lambda u: -np.exp(-u),
    "-2^(-{u})": lambda u: -(2.0**-u),
    "-log(1 + exp(-{u}))": lambda u: -np.logaddexp(0, -u),
    "-log(cosh({u}))": lambda u: np.log(2) - np.logaddexp(u, -u),
    "-cosh({u})": lambda u: -np.cosh(u),
    "-sqrt(1 + {u}^2)": lambda u: -np.hypot(1, u),
    "{u} - sqrt(4 + {u}^2)": lambda u: u - np.hypot(2, u),
    "log(erfc(-{u}/sqrt(2))/2)": log_ndtr,
    "Piecewise((2*{u} + 1, {u} < -1), (-min({u}, 0)^2, True))": lambda u: np.where(
        u < -1, 2 * u + 1, -(np.minimum(u, 0) ** 2)
    ),
    "Piecewise(({u} - 1, {u} <= 0), (-1/(1 + {u}), True))": lambda u: np.where(u <= 0, u - 1, -1 / (1 + abs(u))),
}
NOT_CONCAVE = {
    "tanh({u})": np.tanh,
    "atan({u})": np.arctan,
    "erf({u})": erf,
    "1/(1 + exp(-{u}))": lambda u: 1 / (1 + np.exp(-u)),
    "-1/(1 + exp({u}))^2": lambda u: -1 / (1 + np.exp(u)) ** 2,
    "max(-1, min({u}, 1))": lambda u: np.clip(u, -1, 1),
    "max(-{u}^2, -2)": lambda u: np.maximum(-(u**2), -2),
    "-log(1 + {u}^2)": lambda u: -np.log1p(u**2),
    "max(1 - abs({u}), 0)": lambda u: np.maximum(1 - abs(u), 0),
    "{u}/(1 + abs({u}))": lambda u: u / (1 + abs(u)),
    "1/(1 + {u}^2)": lambda u: 1 / (1 + u**2),
}
SHAPES = KINKED | SMOOTH | NOT_CONCAVE
SHIFTS = [Fraction(text) for text in ("-2", "-1/2", "0", "0", "1/4", "1/2", "1", "1", "1", "3/2", "2")]
SIZES = [Fraction(text) for text in ("1", "1", "1", "1/2", "2", "3")]
COSTS = [Fraction(text) for text in ("1/4", "1/4", "1/5", "1/3", "1/10", "9/20")]
HALF_GRID = np.r_[np.arange(0, 12, 1 / 96), np.geomspace(12, 1e7, 300)]
NOISE = 1e-11


def _greatest(function, low=-np.inf, high=np.inf):
    """Maximise on a grid that zooms in."""
    grid = np.unique(np.r_[-HALF_GRID, HALF_GRID].clip(low, high))
    for _ in range(11):
        with np.errstate(all="ignore"):
            values = np.nan_to_num(function(grid), nan=-np.inf)
        top = int(values.argmax())
        grid = np.linspace(grid[max(top - 1, 0)], grid[min(top + 1, len(grid) - 1)], 41)
    return values.max()


@dataclass
class Surrogate:
    terms: list
    """Each is (weight, shape, s, b)."""

    @property
    def text(self):
        return " + ".join(f"({w})*({shape.format(u=f'(({s})*(x - ({b})))')})" for w, shape, s, b in self.terms)

    def __call__(self, x):
        with np.errstate(all="ignore"):
            return sum(float(w) * SHAPES[shape](float(s) * (x - float(b))) for w, shape, s, b in self.terms)

    def best(self, eta, low=-np.inf, high=np.inf):
        """Return the greatest two-arm value for scores from `low` to `high`."""
        return _greatest(lambda f: eta * self(f) + (1 - eta) * self(-f), low, high)

    def loss(self, eta, low, high):
        """Return what is lost by keeping the score between `low` and `high`, relative to the value's size."""
        best = self.best(eta)
        return (best - self.best(eta, low, high)) / (1 + abs(best))


def draw_surrogate(random, first=KINKED | SMOOTH):
    """One shape from `first`, or its sum with a concave one."""
    shapes = [random.choice(list(first)), random.choice([*KINKED, *KINKED, *SMOOTH])][: random.choice([1, 2])]
    return Surrogate([(random.choice(SIZES), shape, random.choice(SIZES), random.choice(SHIFTS)) for shape in shapes])


def _decided(question, setting):
    finding = question.finding(setting)
    if finding.holds_when is None:
        raise Undecided(f"{question.phi}: {finding.reason}")
    assert question.conflict(setting) is None, f"{question.phi}: {question.conflict(setting)}"
    return finding


def surrogate_shape(random):
    """Concavity against second differences, and the slopes at 0 against first ones."""
    phi = draw_surrogate(random, SHAPES)
    (case,) = Question.read(phi.text).survey.ask(lambda two: (two.shape.concave, two.shape.slopes(sp.S.Zero)))
    if case.result is None:
        raise Undecided(f"{phi.text}: {case.reason}")
    concave, slopes = case.result
    values = phi(np.arange(-12, 12, 1 / 96))
    bends_up = (np.diff(values, 2) > 1e-13 * (100 + abs(values[1:-1]))).any()
    if not bends_up and not concave and phi.terms[0][1] in NOT_CONCAVE:
        return None  # it may bend too gently for the grid
    quotients = [(phi(step) - phi(0.0)) / step for step in (-1e-8, 1e-8)]
    close = np.allclose(quotients, np.array(slopes, float), rtol=1e-5, atol=5e-3)
    return verdict_of(concave != bends_up and close, phi.text, concave, slopes)


def _two_arms_agree(phi, consistent, witness, maximiser, psi):
    shares = [sp.Rational(n, 103) for n in (53, 57, 64, 75, 90, 101)]
    if consistent:
        agrees = all(phi.loss(float(eta), -np.inf, 0) > NOISE for eta in shares)
    elif witness is None:
        agrees = phi.loss(0.5001, -np.inf, 0) < NOISE
    else:
        agrees = sp.S.Half < witness.eta < 1 and phi.loss(float(witness.eta), -np.inf, 0) < 1e-6
    for eta in shares[::2]:
        if maximiser is not None:
            f = float(maximiser.subs(ETA, eta))
            agrees &= phi.loss(float(eta), *[np.clip(f, -1e7, 1e7)] * 2) < 1e-6
        if psi is not None:
            gain = phi.best(float(eta)) - phi.best(float(eta), high=0)
            agrees &= bool(np.isclose(gain, float(psi.subs(THETA, 2 * eta - 1)), atol=1e-6))
    return agrees


def _too_flat_for_floats(phi):
    return 0 < abs(phi(0.1) - phi(-0.1)) < 1e-4


def _two_arms(phi):
    if _too_flat_for_floats(phi):
        return None
    found = _decided(Question.read(phi.text), "binary")
    return verdict_of(
        _two_arms_agree(phi, found.consistent, found.witness, found.maximiser, found.psi), phi.text, found
    )


def surrogate_two_arms(random):
    """The verdict, witness, maximiser and psi of a concave surrogate."""
    return _two_arms(draw_surrogate(random))


def surrogate_not_concave(random):
    """The same for a surrogate that need not be concave, where no theorem applies."""
    return _two_arms(draw_surrogate(random, NOT_CONCAVE))


def surrogate_parameters(random):
    """The same with a letter for a weight, scale or shift, which is given its value afterwards."""
    phi, place = draw_surrogate(random), random.choice([0, 2, 3])
    first = list(phi.terms[0])
    value, first[place] = first[place], "a"
    if value <= 0 or _too_flat_for_floats(phi):
        return None
    text, point = Surrogate([first, *phi.terms[1:]]).text, {parameter("a"): sp.Rational(value)}
    found = _decided(Question.read(text), "binary")
    consistent = bool(found.holds_when.subs(point))
    maximiser, psi = (None if part is None else part.subs(point) for part in (found.maximiser, found.psi))
    formulas = (None if part is sp.nan else part for part in (maximiser, psi))
    return verdict_of(_two_arms_agree(phi, consistent, None, *formulas), text, point, found)


def surrogate_withholding(random):
    """A threshold must serve the shares on both sides of 1 - c. A witness must leave none that could."""
    phi, cost = draw_surrogate(random, random.choice([KINKED | SMOOTH] * 3 + [SMOOTH])), random.choice(COSTS)
    found, level = _decided(Question.read(phi.text, str(cost)), "withholding"), 1 - float(cost)

    def serves(delta, eta):
        return phi.loss(eta, *((-np.inf, delta) if eta > level else (delta, np.inf))) > NOISE

    if found.consistent:
        agrees = all(serves(float(found.delta), eta) for eta in (0.5, level - 0.01, level + 0.01, 0.99))
    else:  # a threshold that served would be a maximiser at the share 1 - c
        eta, f = float(found.witness.eta), max(float(found.witness.f or 0), 0)
        agrees = not serves(f, eta) and (not f or phi.loss(level, f, f) < NOISE)
        agrees &= not any(serves(f + step, level - 1e-4) and serves(f + step, level + 1e-4) for step in (-1e-2, 1e-2))
    return verdict_of(agrees, phi.text, cost, found)


def _optimum(lines, method, eta, top=None):
    """Maximise Q for a minimum of straight lines; with `top`, that arm must rank first."""
    arms, unit = range(len(eta)), np.eye(len(eta))
    if method == "pairwise":
        parts = [(eta[a], unit[a] - unit[k]) for a in arms for k in arms]
    else:
        parts = [(1 - eta[a], -unit[a]) for a in arms]
    heights, padding = np.eye(len(parts)), np.zeros(len(parts))
    rows = [(np.r_[-float(s) * f, heights[n]], float(b)) for n, (_, f) in enumerate(parts) for s, b in lines]
    rows += [(np.r_[unit[k] - unit[top], padding], 0) for k in arms if top is not None]
    objective = -np.r_[np.zeros(len(eta)), [weight for weight, _ in parts]]
    return -linprog(objective, *zip(*rows, strict=True), [np.r_[np.ones(len(eta)), padding]], [0], (None, None)).fun


def surrogate_several_arms(random):
    """Both methods for a minimum of straight lines, with 3 to 6 arms, against linear programming."""
    lines = [(random.randint(1, 6), Fraction(random.randint(-8, 8), 4)) for _ in range(random.randint(1, 3))]
    lines.append((random.choice([0, 0, -1, -3]), random.choice([1, 2, 4])))
    text = f"min({', '.join(f'({slope})*x + ({offset})' for slope, offset in lines)})"
    method, arms = random.choice(["pairwise", "constrained"]), random.randint(3, 6)
    found = _decided(Question.read(text, arms=arms), method)

    def ranks_rightly(rewards):
        eta = np.array(rewards, float) / float(sum(rewards))
        assert eta[0] > eta[1] and eta.min() >= 0
        return _optimum(lines, method, eta) - _optimum(lines, method, eta, top=1) > 1e-9

    if not found.consistent:
        return verdict_of(not ranks_rightly(found.witness.eta), text, method, found)
    others = ([random.randint(0, 60) for _ in range(arms - 2)] for _ in range(8))
    return verdict_of(all(ranks_rightly([61, 60, *rest]) for rest in others), text, method, arms)


def surrogate_three_arms(random):
    """Both methods for curved surrogates. Q is concave, so they work if parting the two best arms slightly gains."""
    phi, method = draw_surrogate(random), random.choice(["pairwise", "constrained"])
    found = _decided(Question.read(phi.text), method)

    def value(eta, f):
        if method == "constrained":
            return sum((1 - share) * phi(-score) for share, score in zip(eta, f, strict=True))
        return sum(share * phi(score - other) for share, score in zip(eta, f, strict=True) for other in f)

    def ranks_rightly(rewards):
        eta = np.array(rewards, float) / float(sum(rewards))
        tied, parted = (_greatest(lambda t, h=h: value(eta, (t + h, t - h, -2 * t)), low=0) for h in (0, 1e-5))
        return parted - tied > 1e-12 * (1 + abs(tied))

    if found.consistent:
        return verdict_of(all(ranks_rightly([22, 20, last]) for last in (1, 3, 6, 10, 14, 19)), phi.text, method)
    if found.witness.f is None:  # an arm with all the reward loses nothing by ranking last
        return verdict_of(phi.loss(1, -np.inf, 0) < NOISE, phi.text, method, found)
    return verdict_of(not ranks_rightly(found.witness.eta), phi.text, method, found)


def surrogate_altered_claims(random):
    """A derived formula is proved as a claim, and refuted once it is altered in the ninth digit."""
    text, name = draw_surrogate(random, SMOOTH).text, random.choice(["delta", "psi", "maximiser"])
    setting = "withholding" if name == "delta" else "binary"
    found = Question.read(text).finding(setting)
    formula = getattr(found, name)
    if not found.consistent or formula is None or getattr(found, "delta_range", None):
        return None
    if formula.has(sp.Float, sp.CRootOf, sp.erfinv) or len(str(formula)) > 400:
        return None  # nobody could type it
    claims = (
        SurrogateClaim.model_validate({"id": "trial", "phi": text, "setting": setting, name: claimed})
        for claimed in (as_text(formula), f"1.000000001*({as_text(formula)})")
    )
    statuses = [claim.check(Settings()).status.value for claim in claims]
    if "undecided" in statuses:
        raise Undecided(f"{text}: {name} = {formula}: {statuses}")
    return verdict_of(statuses == ["proved", "refuted"], text, name, formula, statuses)


UNARY = SHAPES | {
    **{f"{name}({{u}})": getattr(np, name) for name in ("exp", "sinh", "sign", "sin", "cos", "asinh")},
    "sqrt(abs({u}))": lambda u: np.sqrt(abs(u)),
    "-{u}": np.negative,
}
BINARY = {
    "{} + {}": lambda x, u, v: u + v,
    "{} - {}": lambda x, u, v: u - v,
    "{} * {}": lambda x, u, v: u * v,
    "min({}, {})": lambda x, u, v: np.minimum(u, v),
    "max({}, {})": lambda x, u, v: np.maximum(u, v),
    "Piecewise(({}, x < 1), ({}, True))": lambda x, u, v: np.where(x < 1, u, v),
    "Piecewise(({}, x^2 >= 1/4), ({}, True))": lambda x, u, v: np.where(x**2 >= 1 / 4, u, v),
}


def draw_formula(random, depth):
    """Return any formula of the grammar that is real on the whole line, as text and as a function."""
    if not depth:
        slope, shift = random.choice([1, 1, -1, 2]), random.choice(SHIFTS)
        return f"({slope}*x - ({shift}))", lambda x: slope * x - float(shift)
    text, first = draw_formula(random, depth - 1)
    if random.random() < 0.5:
        outer = random.choice(list(UNARY))
        return f"({outer.format(u=text)})", lambda x: UNARY[outer](first(x))
    (other, second), outer = draw_formula(random, random.randrange(depth)), random.choice(list(BINARY))
    return f"({outer.format(text, other)})", lambda x: BINARY[outer](x, first(x), second(x))


def surrogate_any_formula(random):
    """All four settings run, and no answer is plainly false. Only concavity need be decided, as few are concave."""
    text, phi = draw_formula(random, 2)
    found, grid = analyze_surrogate(text), np.arange(-6, 6, 1 / 97) + 1e-3
    with np.errstate(all="ignore"):
        values = phi(grid)
        bends_up = (np.diff(values, 2) > 1e-9 * (1 + abs(values[1:-1]))).any()
    agrees = not found.conflict and not (found.concave and bends_up)
    if found.bounded_above and found.binary.consistent is not None:
        eta = 0.7 if found.binary.consistent else float(found.binary.witness.eta)
        right, wrong = (_greatest(lambda f, s=s: eta * phi(s * f) + (1 - eta) * phi(-s * f), 0, 30) for s in (1, -1))
        agrees &= (wrong - right if found.binary.consistent else right - wrong) < 0.02 * (1 + abs(right))
    if agrees and found.concave is None:
        raise Undecided(f"{text}: {found.notes[0]}")
    return verdict_of(agrees, text, found)


TRIALS = (
    surrogate_any_formula,
    surrogate_shape,
    surrogate_two_arms,
    surrogate_withholding,
    surrogate_several_arms,
    surrogate_three_arms,
    surrogate_parameters,
    surrogate_altered_claims,
    surrogate_not_concave,
)

"""Random sequences across the grammar, each as typed text and as its own log, written without the parser."""

from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
from flint import arb
from scipy.special import gammaln

from rateaudit import Problem

DOUBLE = SimpleNamespace(
    log=np.log, exp=np.exp, sin=np.sin, lgamma=gammaln, max=np.maximum, add=np.logaddexp, number=float
)
BALL = SimpleNamespace(
    log=lambda x: arb(x).log(),
    exp=arb.exp,
    sin=arb.sin,
    lgamma=arb.lgamma,
    max=lambda x, y: arb(x).max(arb(y)),
    add=lambda x, y: (arb(x).exp() + arb(y).exp()).log(),
    number=lambda p: arb(p.numerator) / p.denominator,
)

# Each grows with k. The function gives its log, from k, the size p and an arithmetic m.
MAIN = {
    "k^{p}": lambda k, p, m: p * m.log(k),
    "(1+k^2)^{p}": lambda k, p, m: p * m.log(1 + k * k),
    "(k+30)^{p}": lambda k, p, m: p * m.log(k + 30),
    "exp({p}k)": lambda k, p, m: p * k,
    "exp({p}k/20)": lambda k, p, m: p * k / 20,
    "2^({p}k)": lambda k, p, m: p * k * m.log(2),
    "exp({p}sqrt(k))": lambda k, p, m: p * m.exp(m.log(k) / 2),
    "exp({p}k^(3/2))": lambda k, p, m: p * m.exp(3 * m.log(k) / 2),
    "exp({p}k^0.63)": lambda k, p, m: p * m.exp(63 * m.log(k) / 100),
    "exp({p}k^2/4)": lambda k, p, m: p * k * k / 4,
    "exp({p}log(k+1)^2)": lambda k, p, m: p * m.log(k + 1) ** 2,
    "exp({p}sqrt(k^2+k))": lambda k, p, m: p * m.exp(m.log(k * k + k) / 2),
    "cosh({p}k)": lambda k, p, m: m.add(p * k, -p * k) - m.log(2),
    "factorial(k)^{p}": lambda k, p, m: p * m.lgamma(k + 1),
    "k^{p}+exp(k-300)": lambda k, p, m: m.add(p * m.log(k), k - 300),
    "exp({p}k)+k^4": lambda k, p, m: m.add(p * k, 4 * m.log(k)),
    "max(k, 90)^{p}": lambda k, p, m: p * m.log(m.max(k, 90)),
    "((k-7)^2+1)^{p}": lambda k, p, m: p * m.log((k - 7) ** 2 + 1),
}
EXTRA = {
    "1": lambda k, p, m: 0 * k,
    "1000": lambda k, p, m: 0 * k + m.log(1000),
    "log(k+1)^{p}": lambda k, p, m: p * m.log(m.log(k + 1)),
    "log(k+1)^(-{p})": lambda k, p, m: -p * m.log(m.log(k + 1)),
    "k^{p}": MAIN["k^{p}"],
    "(1+50/k)": lambda k, p, m: m.log(1 + 50 / k),
}
SIZES = [Fraction(text) for text in ("1/4", "1/3", "1/2", "1", "1", "3/2", "2", "2", "3", "4", "199/100", "37/100")]
FILTERS = ["tikhonov"] * 5 + ["iterated:2", "iterated:5", "landweber", "cutoff"]


@dataclass
class Sequence:
    text: str
    factors: list

    def log(self, k, m):
        return sum(function(k, m.number(size), m) for function, size in self.factors)


def draw_sequence(random):
    main = random.choice([*MAIN, *["k^{p}", "exp({p}k)"] * 4])
    extra = random.choice([*EXTRA, *["1"] * 6])
    sizes = random.choices(SIZES, k=2)
    text = "*".join(f"({shape.format(p=f'({size})')})" for shape, size in zip((main, extra), sizes, strict=True))
    return Sequence(text, list(zip((MAIN[main], EXTRA[extra]), sizes, strict=True)))


@dataclass
class Case:
    """A problem, with its sequences in a form that the product never sees."""

    problem: Problem
    inverse_operator: Sequence
    space: Sequence
    penalty: Sequence
    dimension: int
    loss_power: int

    def logs(self, k, m):
        """Return log h, the log of the variance weight and the log of the bias weight."""
        ill, loss = 2 * self.inverse_operator.log(k, m), self.loss_power * m.log(k)
        return (
            self.penalty.log(k, m) + ill,
            ill + loss + (self.dimension - 1) * m.log(k),
            loss - 2 * self.space.log(k, m),
        )


def draw_case(random):
    operator, space, penalty = (draw_sequence(random) for _ in range(3))
    dimension, loss_power = random.choice([1, 1, 1, 2, 3]), random.choice([0, 0, 0, 0, -2, 1])
    problem = Problem(
        operator=f"1/({operator.text})",
        space=space.text,
        penalty=penalty.text,
        multiplicity=f"k^{dimension - 1}",
        loss=f"k^({loss_power})",
        filter=random.choice(FILTERS),
    )
    return Case(problem, operator, space, penalty, dimension, loss_power)

"""Random kernels, with their values and textbook transforms in ball arithmetic. Nothing here uses rateaudit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from flint import acb, arb

SCALES = ["0.2", "0.35", "0.5", "0.8", "1", "1.3", "2", "2.7", "4"]
WEIGHTS = ["1", "1", "2", "0.5", "0.03", "17", "1e-6"]


@dataclass(frozen=True)
class Shape:
    """A kernel of x = r/scale. `value` is analytic up to x = `reach`, beyond which it is 0 or below 1e-45."""

    text: str
    value: Callable
    transform: Callable | None
    power: float | None = None
    """The transform is of order w^-power. None if it falls faster than every power."""
    reach: float = math.inf
    definite: bool = True
    takes_root: bool = False
    """True if `value` is a function of √x."""

    def at_square(self, y):
        """Return the kernel at x = y²."""
        return self.value(y if self.takes_root else y * y)


def _root(n):
    return arb(n).sqrt()


def _principal_power(base, exponent):
    """Give nan on the branch cut, as rigorous quadrature requires."""
    return base.pow(exponent, analytic=True) if isinstance(base, acb) else base**exponent


def _matern(nu, w):
    return 2 * arb.pi().sqrt() * (nu + 0.5).gamma() / nu.gamma() * (2 * nu) ** nu / (2 * nu + w * w) ** (nu + 0.5)


def _quadratic(nu, w):
    """The transform of (1 + x²)^-nu."""
    if w == 0:
        return arb.pi().sqrt() * (nu - 0.5).gamma() / nu.gamma()
    return 2 * arb.pi().sqrt() / nu.gamma() * (w / 2) ** (nu - 0.5) * w.bessel_k(nu - 0.5)


SHAPES = [
    Shape("exp(-{x}^2/2)", lambda x: (-x * x / 2).exp(), lambda w: (2 * arb.pi() / (w * w).exp()).sqrt(), None, 15),
    Shape("exp(-{x})", lambda x: (-x).exp(), lambda w: 2 / (1 + w * w), 2, 110),
    Shape(
        "matern(3/2, {s})", lambda x: (1 + _root(3) * x) / (_root(3) * x).exp(), lambda w: _matern(arb(1.5), w), 4, 70
    ),
    Shape(
        "(1 + {x} + {x}^2/3) exp(-{x})",
        lambda x: (1 + x + x * x / 3) / x.exp(),
        lambda w: 16 / (1 + w * w) ** 3 / 3,
        6,
        120,
    ),
    Shape(
        "exp(-{x}) cos(2{x})",
        lambda x: (2 * x).cos() / x.exp(),
        lambda w: 1 / (1 + (w - 2) ** 2) + 1 / (1 + (w + 2) ** 2),
        2,
        110,
    ),
    Shape("cauchy({s})", lambda x: 1 / (1 + x * x), lambda w: arb.pi() / w.exp()),
    Shape("(1 + {x}^2)^-1.25", lambda x: _principal_power(1 + x * x, -1.25), lambda w: _quadratic(arb(1.25), w)),
    Shape("1/(1 + {x}^2)^2", lambda x: 1 / (1 + x * x) ** 2, lambda w: _quadratic(arb(2), w)),
    Shape("sech({x})", lambda x: x.sech(), lambda w: arb.pi() * (arb.pi() * w / 2).sech(), None, 110),
    Shape(
        "max(1 - {x}, 0)^2", lambda x: (1 - x) ** 2, lambda w: 4 * (w - w.sin()) / w**3 if w != 0 else arb(2) / 3, 2, 1
    ),
    Shape(
        "wendland(1, {s})",
        lambda x: (1 - x) ** 3 * (1 + 3 * x),
        lambda w: 48 * (2 * w + w * w.cos() - 3 * w.sin()) / w**5 if w != 0 else arb(4) / 5,
        4,
        1,
    ),
    Shape("max(1 - {x}, 0)^4 (4{x} + 1)", lambda x: (1 - x) ** 4 * (1 + 4 * x), None, 4, 1),
    Shape("exp(-{x}^1.5)", lambda y: (-(y**3)).exp(), None, 2.5, 23, takes_root=True),
    Shape(
        "1/(exp({x}) + 2 + exp(-{x}))",
        lambda x: (x / 2).sech() ** 2 / 4,
        lambda w: arb.pi() * w / (arb.pi() * w).sinh() if w != 0 else arb(1),
        None,
        110,
    ),
    Shape(
        "sinc({x}) exp(-{x}^2/2)",
        lambda x: x.sinc() * (-x * x / 2).exp(),
        lambda w: arb.pi() / 2 * (((w - 1) / _root(2)).erfc() - ((w + 1) / _root(2)).erfc()),
        None,
        15,
    ),
    Shape("erfc({x})", lambda x: x.erfc(), None, 2, 11),
    Shape(
        "max(1 - {x}^2, 0)",
        lambda x: 1 - x * x,
        lambda w: 4 * (w.sin() - w * w.cos()) / w**3 if w != 0 else arb(4) / 3,
        2,
        1,
        definite=False,
    ),
    Shape(
        "1/(1 + {x}^4)",
        lambda x: 1 / (1 + x**4),
        lambda w: arb.pi() / (w / _root(2)).exp() * (w / _root(2) + arb.pi() / 4).sin(),
        definite=False,
    ),
    Shape(
        "(1 + 2{x}) exp(-{x})",
        lambda x: (1 + 2 * x) / x.exp(),
        lambda w: 2 * (3 - w * w) / (1 + w * w) ** 2,
        2,
        120,
        definite=False,
    ),
]


def _ball(text):
    number = Fraction(text)
    return arb(number.numerator) / number.denominator


@dataclass(frozen=True)
class Case:
    """A sum of weighted products. A term is its weight and its factors, and a factor is a shape and its scale."""

    terms: tuple

    def __str__(self):
        def written(weight, factors):
            return " * ".join([weight, *(f"({shape.text.format(x=f'(r/{s})', s=s)})" for shape, s in factors)])

        return " + ".join(written(*term) for term in self.terms).replace("+ -", "- ")

    def value(self, r):
        """Return the kernel at one distance, as a float."""
        return sum(
            float(weight)
            * math.prod(
                0 if r > shape.reach * float(s) else float(shape.at_square(arb(r / float(s)).sqrt()))
                for shape, s in factors
            )
            for weight, factors in self.terms
        )

    def coefficient(self, k):
        """Return F(k), from the textbook transform of a single factor and by rigorous quadrature of a product."""
        return sum(_ball(weight) * _coefficient(factors, k) for weight, factors in self.terms)


def _coefficient(factors, k):
    (shape, s), *others = factors
    if shape.transform and not others:
        return _ball(s) * shape.transform(k * _ball(s))

    def integrand(t, _):  # r = t² makes half powers of r analytic
        return 4 * t * math.prod(shape.at_square(t / _ball(s).sqrt()) for shape, s in factors) * (k * t * t).cos()

    shape, s = min(factors, key=lambda factor: factor[0].reach * float(factor[1]))
    end = (shape.reach * _ball(s)).sqrt()
    edges = [end * j / 16 for j in range(17)]
    parts = (acb.integral(integrand, a, b, rel_tol=1e-36, abs_tol=1e-36) for a, b in pairwise(edges))
    return sum(parts).real + arb(0, 1e-40)


def draw_case(random, *, products=True, signed=True):
    """Draw up to three terms: with textbook transforms unless `products`, and definite unless `signed`."""
    shapes = [shape for shape in SHAPES if (products or shape.transform) and (signed or shape.definite)]
    terms = []
    for index in range(random.choice([1, 2, 2, 3])):
        factors = [random.choice(shapes)]
        if products and random.random() < 0.5:
            factors.append(random.choice([shape for shape in shapes if shape.reach < math.inf]))
        sign = "-" if signed and index and random.random() < 0.4 else ""
        terms.append((sign + random.choice(WEIGHTS), tuple((shape, random.choice(SCALES)) for shape in factors)))
    return Case(tuple(terms))

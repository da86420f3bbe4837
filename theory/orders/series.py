"""Finite sums of c · x^p0 · (log x)^p1 · (log log x)^p2 … as x → ∞, with a remainder O(monomial)."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cmp_to_key
from itertools import zip_longest
from typing import TypeVar

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.theory.orders.exact import tidy
from rateaudit.theory.orders.signs import Region
from rateaudit.theory.orders.work import PER_ATTEMPT, charge, work_done

Monomial = tuple[sp.Expr, ...]
"""The exponents of x, log x, log log x, …, without trailing zeros."""

ONE: Monomial = ()
TAYLOR_ORDERS = (2, 4, 9)
_MAX_TERMS = 60
T = TypeVar("T")


class Imprecise(Undecided):
    """A remainder hides the term that is needed. A higher Taylor order may reveal it."""


class OutsideScale(Undecided):
    """The value is not a sum of powers and logs."""


def iterated_log(level: int) -> Monomial:
    """Return the monomial x (level 0), log x (level 1), and so on."""
    return (*[sp.S.Zero] * level, sp.S.One)


def level_of(monomial: Monomial) -> int:
    """Return the index of the first non-zero exponent."""
    return next(level for level, exponent in enumerate(monomial) if exponent != 0)


def _monomial(exponents: Iterable[sp.Expr]) -> Monomial:
    tidied = [tidy(exponent) for exponent in exponents]
    while tidied and tidied[-1] == 0:
        tidied.pop()
    return tuple(tidied)


def times(first: Monomial, second: Monomial) -> Monomial:
    """Multiply monomials."""
    return _monomial(p + q for p, q in zip_longest(first, second, fillvalue=sp.S.Zero))


def raised(monomial: Monomial, power: sp.Expr) -> Monomial:
    """Raise a monomial to a power."""
    return _monomial(exponent * power for exponent in monomial)


@dataclass
class Scale:
    """Where series are compared, and how many Taylor terms they keep."""

    region: Region
    order: int = TAYLOR_ORDERS[0]
    started_at: int = field(default_factory=work_done, init=False)

    def compare(self, first: Monomial, second: Monomial) -> int:
        """Return 1, 0 or -1 as `first` grows faster than, like, or slower than `second`."""
        for p, q in zip_longest(first, second, fillvalue=sp.S.Zero):
            if p != q:
                if sign := self.region.sign(p - q):
                    return sign
                raise Undecided(f"the exponents {p} and {q} are equal here, but could not be written alike")
        return 0

    def largest(self, monomials: Iterable[Monomial | None]) -> Monomial | None:
        """Return the fastest-growing monomial, ignoring None."""
        return max((m for m in monomials if m is not None), key=cmp_to_key(self.compare), default=None)

    def term(self, coefficient: sp.Expr | int, monomial: Monomial = ONE) -> "Series":
        """Return a series of one exact term."""
        return self.series([(monomial, sp.S.One * coefficient)])

    def big_o(self, monomial: Monomial = ONE) -> "Series":
        """Return O(monomial)."""
        return Series(self, {}, monomial)

    def series(self, terms: Iterable[tuple[Monomial, sp.Expr]], error: Monomial | None = None) -> "Series":
        """Collect like terms and drop those that the remainder swallows."""
        collected: dict[Monomial, sp.Expr] = {}
        for monomial, coefficient in terms:
            collected[monomial] = collected.get(monomial, sp.S.Zero) + coefficient
        charge(collected.values())
        if work_done() - self.started_at > PER_ATTEMPT:
            self.started_at = work_done()  # the caller may go on to an easier question
            raise Undecided("the expansions grow too large; give some parameters values, or simplify a formula")
        tidied = {monomial: tidy(coefficient) for monomial, coefficient in collected.items()}
        kept = {m: c for m, c in tidied.items() if c != 0 and (error is None or self.compare(m, error) > 0)}
        if len(kept) > _MAX_TERMS:
            raise Undecided(f"an expansion needs more than {_MAX_TERMS} terms")
        return Series(self, kept, error)


def with_enough_terms(task: Callable[[Scale], T], region: Region) -> T:
    """Run `task` at rising Taylor orders until no remainder is in its way."""
    for order in TAYLOR_ORDERS[:-1]:
        try:
            return task(Scale(region, order))
        except Imprecise:
            continue
    return task(Scale(region, TAYLOR_ORDERS[-1]))


@dataclass(frozen=True, eq=False)
class Series:
    """Exact terms, each larger than the remainder `error`. No operation drops a remainder."""

    scale: Scale
    terms: Mapping[Monomial, sp.Expr]
    error: Monomial | None = None

    def __add__(self, other: "Series") -> "Series":
        error = self.scale.largest([self.error, other.error])
        return self.scale.series([*self.terms.items(), *other.terms.items()], error)

    def __neg__(self) -> "Series":
        return self * -1

    def __sub__(self, other: "Series") -> "Series":
        return self + -other

    def __mul__(self, other: "Series | sp.Expr | int") -> "Series":
        if not isinstance(other, Series):
            other = self.scale.term(other)
        products = [(times(m, n), c * d) for m, c in self.terms.items() for n, d in other.terms.items()]
        errors = [
            times(one.error, size)
            for one, two in ((self, other), (other, self))
            if one.error is not None and (size := two.size()) is not None
        ]
        return self.scale.series(products, self.scale.largest(errors))

    def size(self) -> Monomial | None:
        """Return a monomial m such that the series is O(m); None if it is exactly zero."""
        return self.scale.largest(self.terms) if self.terms else self.error

    def ordered(self) -> list[tuple[Monomial, sp.Expr]]:
        """Return the terms, largest first."""
        return [(m, self.terms[m]) for m in sorted(self.terms, key=cmp_to_key(self.scale.compare), reverse=True)]

    def lead(self) -> tuple[Monomial, sp.Expr]:
        """Return the leading term, whose coefficient is non-zero throughout the region."""
        top = self.scale.largest(self.terms)
        if top is None:
            raise Imprecise("terms cancel to beyond the expansion's precision")
        if self.scale.region.sign(self.terms[top]) == 0:
            return self.without(top).lead()
        return top, self.terms[top]

    def sign(self) -> int:
        """Return the sign for large x."""
        return 0 if self.size() is None else self.scale.region.sign(self.lead()[1])

    def without(self, monomial: Monomial) -> "Series":
        """Return the series less one term."""
        return Series(self.scale, {m: c for m, c in self.terms.items() if m != monomial}, self.error)

    def above(self, floor: Monomial = ONE) -> "Series":
        """Return the part that outgrows `floor`. By default, the series modulo O(1)."""
        error = self.error if self.error is not None and self.scale.compare(self.error, floor) > 0 else None
        return Series(self.scale, {m: c for m, c in self.terms.items() if self.scale.compare(m, floor) > 0}, error)

    def trend(self, floor: Monomial = ONE) -> int:
        """Return 1 or -1 if series/floor tends to +∞ or -∞, and 0 if it stays bounded."""
        return self.above(floor).sign()

    def derivative(self) -> "Series":
        """Differentiate an exact series with respect to x."""
        assert self.error is None, "a remainder cannot be differentiated"
        return self.scale.series(
            (times(monomial, (-sp.S.One,) * (level + 1)), coefficient * exponent)
            for monomial, coefficient in self.terms.items()
            for level, exponent in enumerate(monomial)
        )

    def taylor(self, coefficient: Callable[[int], sp.Expr]) -> "Series":
        """Return Σ coefficient(j) · self^j for a series that tends to 0."""
        size = self.size()
        result = self.scale.term(coefficient(0))
        if size is None:
            return result
        if self.scale.compare(size, ONE) >= 0:
            raise Imprecise("a remainder is as large as the term it corrects")
        remainder = self.scale.big_o(raised(size, sp.Integer(self.scale.order)))
        power = self.scale.term(1)
        for degree in range(1, self.scale.order):
            power = power * self + remainder
            result += power * coefficient(degree)
        return result + remainder

    def _factored(self) -> tuple[Monomial, sp.Expr, "Series"]:
        """Write the series as c · m · (1 + u)."""
        monomial, coefficient = self.lead()
        return monomial, coefficient, self.without(monomial) * self.scale.term(1 / coefficient, raised(monomial, -1))

    def __pow__(self, power: sp.Expr) -> "Series":
        if power == 1:
            return self
        if not self.terms and self.scale.region.sign(power) > 0:
            return self if self.error is None else self.scale.big_o(raised(self.error, power))
        if power in (2, 3):
            return self * self ** (power - 1)
        monomial, coefficient, small = self._factored()
        if not power.is_Integer and self.sign() < 0:
            raise Undecided("a negative quantity is raised to a fractional power")
        binomial = small.taylor(lambda j: sp.Mul(*((power - i) / (i + 1) for i in range(j))))
        return binomial * self.scale.term(coefficient**power, raised(monomial, power))

    def log(self) -> "Series":
        """Return the log of the absolute value."""
        monomial, coefficient, small = self._factored()
        logs = [(iterated_log(level + 1), exponent) for level, exponent in enumerate(monomial)]
        leading = self.scale.series([*logs, (ONE, sp.log(self.sign() * coefficient))])
        return leading + small.taylor(lambda j: sp.Rational((-1) ** (j + 1), j) if j else sp.S.Zero)

    def exp(self) -> "Series":
        """Exponentiate. What falls faster than every power becomes a remainder."""
        if (steep := self.trend(iterated_log(1))) < 0:
            return self.scale.big_o((sp.Integer(-4 * self.scale.order),))
        large = self.above()
        if steep > 0 or any(m != iterated_log(level_of(m)) for m in large.terms):
            raise OutsideScale("a quantity lies between the powers and logs of the scale, or beyond them")
        if large.error is not None:
            raise Imprecise("an exponent is not known to within a constant")
        depth = max(map(len, large.terms), default=0)
        monomial = _monomial(large.terms.get(iterated_log(level), sp.S.Zero) for level in range(1, depth))
        if self.error == ONE:
            return self.scale.big_o(monomial)
        small = (self - large).without(ONE)
        return small.taylor(lambda j: 1 / sp.factorial(j)) * self.scale.term(sp.exp(self.terms.get(ONE, 0)), monomial)

    def formula(self, x: sp.Expr) -> sp.Expr:
        """Return the exact terms as a formula, for x given as a formula such as k or 1/eps."""
        return sp.Add(*(coefficient * monomial_formula(m, x) for m, coefficient in self.terms.items()))

    def exp_formula(self, x: sp.Expr) -> sp.Expr:
        """Return the exponential of the exact terms, with exp(c log x) written as x^c."""
        logs = {m: c for m, c in self.terms.items() if len(m) > 1 and m == iterated_log(len(m) - 1)}
        rest = Series(self.scale, {m: c for m, c in self.terms.items() if m not in logs})
        return sp.Mul(*(monomial_formula(raised(m[1:], c), x) for m, c in logs.items())) * sp.exp(rest.formula(x))


def monomial_formula(monomial: Monomial, x: sp.Expr) -> sp.Expr:
    """Return a monomial as a formula."""
    product = sp.S.One
    for exponent in monomial:
        base, power = x.as_base_exp()
        product *= base ** tidy(power * exponent)
        x = sp.log(x)
    return product

"""The conditional values that a surrogate gives to scores, and their maxima."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sympy as sp

from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.symbols import X
from rateaudit.numerics.surrogates.search import Maximum, climb, climb_nested, scan


class ConditionalValue:
    """Q for one surrogate without parameters. Shares and scores may be exact numbers or mpmath's.

    >>> from rateaudit.core.surrogates import parse_surrogate
    >>> float(ConditionalValue(parse_surrogate("least-squares")).best(sp.Rational(4, 5)).point)
    0.6
    """

    def __init__(self, phi: sp.Expr, digits: int = 50) -> None:
        # Large or long constants cancel, so carry their digits too.
        longest = max((max(abs(n.p), n.q).bit_length() for n in phi.atoms(sp.Rational)), default=0)
        self.ctx = context(digits + 20 * (longest // 32))
        self.tolerance = self.ctx.mpf(10) ** (-digits // 2)
        phi = phi.replace(sp.ITE, lambda *parts: sp.ITE(*parts).to_nnf())  # from a Piecewise inside a condition
        self.phi = lru_cache(maxsize=256)(to_mpmath(phi, [X], self.ctx))

    def number(self, value: Any) -> Any:
        if isinstance(value, sp.Basic):
            return to_mpmath(value.evalf(self.ctx.dps + 10), (), self.ctx)()
        return self.ctx.convert(value)

    def two_arms(self, eta: Any, f: Any) -> Any:
        """Return eta*phi(f) + (1 - eta)*phi(-f), for mpmath numbers."""
        value = eta * self.phi(f) + (1 - eta) * self.phi(-f)
        return self.ctx.ninf if self.ctx.isnan(value) else value

    def best(self, eta: Any) -> Maximum:
        """Maximise the two-arm value over all scores."""
        share = self.number(eta)
        return scan(lambda f: self.two_arms(share, f), self.ctx, self.tolerance)

    def best_within(self, eta: Any, low: Any, high: Any) -> Maximum:
        """Maximise the two-arm value of a concave surrogate over scores from `low` to `high`."""
        point = min(max(self.best(eta).point, self.number(low)), self.number(high))
        return Maximum(self.two_arms(self.number(eta), point), point)

    def several_arms(self, method: str, eta: Sequence[Any], f: Sequence[Any]) -> Any:
        """Return the pairwise value of equation 81, or the constrained one, for mpmath numbers."""
        arms = Counter(zip(eta, f, strict=True)).items()
        if method == "constrained":
            return sum(n * (1 - share) * self.phi(-score) for (share, score), n in arms)
        return sum(n * m * share * self.phi(score - other) for (share, score), n in arms for (_, other), m in arms)

    def best_scores(self, method: str, eta: Sequence[Any], tolerance: float, tied: bool = False) -> Maximum:
        """Maximise a concave surrogate's value over scores that add up to 0; if `tied`, with the first two equal."""
        shares = [self.number(share) for share in eta]

        def scores(free: Sequence[Any]) -> list[Any]:
            leading = [free[0], *free] if tied else list(free)
            return [*leading, -sum(leading)]

        def value(free: Sequence[Any]) -> Any:
            return self.several_arms(method, shares, scores(free))

        found = climb_nested(value, len(eta) - 1 - tied, self.ctx, tolerance)
        return Maximum(found.value, scores(found.point))

    def beats(self, eta: Any, f: Any) -> Any:
        """Return a score whose two-arm value is clearly above that of f, or None if the search finds none."""
        score, found = self.number(f), self.best(eta)
        lead = found.value - self.two_arms(self.number(eta), score)
        return found.point if lead > self.noise([score]) else None

    def beats_scores(self, method: str, eta: Sequence[Any], f: Sequence[Any]) -> list[Any] | None:
        """Return scores clearly better than f, or None. It moves each of the first arms, and their leading groups."""
        numbers = {entry: self.number(entry) for entry in {*eta, *f}}
        shares, start = [numbers[share] for share in eta], [numbers[score] for score in f]
        floor = self.several_arms(method, shares, start) + len(f) ** 2 * self.noise(start)
        for group in ({0}, {1}, {0, 1}, {0, 1, 2}):
            if len(group) < len(f):

                def moved(step: Any, group: set[int] = group) -> list[Any]:
                    back = step * len(group) / (len(f) - len(group))
                    return [score + step if arm in group else score - back for arm, score in enumerate(start)]

                found = climb(lambda step: self.several_arms(method, shares, moved(step)), self.ctx, 1e-4)
                if found.value > floor:
                    return moved(found.point)
        return None

    def noise(self, scores: Sequence[Any]) -> Any:
        """Bound the error in a value at scores that are known to 25 digits."""
        reach = 2 * max(map(abs, scores))
        sizes = [abs(self.phi(side * reach * share)) for side in (1, -1) for share in (0.5, 1)]
        near = [abs(self.phi(self.ctx.mpf(point))) for point in (-1, 0, 1)]
        return max(*sizes, *near) * self.ctx.mpf(10) ** -20

"""Proves polynomial implications by writing each hypothesis as a signed slack, and disproves them by sampling.

A hypothesis p > 0 that is linear in some unknown is solved for it, which trades the unknown for a positive slack.
Once the conclusion has coefficients of one sign in slacks alone, it is proved. Every trade keeps all solutions.
"""

import operator
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

import sympy as sp

MAX_TRADES = 250
SAMPLES = 100
_REAL, _NON_NEGATIVE, _POSITIVE = range(3)
_ZERO = sp.QQ(0)
_TESTS = {">": operator.gt, ">=": operator.ge, "==": operator.eq}
_SIZES = [sp.QQ(1), sp.QQ(2), sp.QQ(1, 2), sp.QQ(3), sp.QQ(1, 4), sp.QQ(10), sp.QQ(1, 20)]


class Contradiction(Exception):
    """The hypotheses cannot all hold."""


class Fact(NamedTuple):
    """A polynomial that is > 0, >= 0 or == 0."""

    polynomial: Any
    relation: str


class _Trade(NamedTuple):
    """The unknown at `index` equals top/bottom, in which that index now names a slack of this kind."""

    index_: int
    top: Any
    bottom: Any
    kind: int


@dataclass(frozen=True)
class _State:
    facts: tuple[Fact, ...]
    goal: Fact
    kinds: tuple[int, ...]
    trades: tuple[_Trade, ...] = ()

    def sign(self, polynomial: Any) -> tuple[int, bool] | None:
        """Return (s, strict) if s*polynomial is visibly non-negative; strict if it is visibly positive."""
        signs, strict = set(), False
        for powers, coefficient in polynomial.items():
            used = [(kind, power) for kind, power in zip(self.kinds, powers, strict=True) if power]
            if any(kind == _REAL and power % 2 for kind, power in used):
                return None
            signs.add(1 if coefficient > 0 else -1)
            strict |= all(kind == _POSITIVE for kind, _ in used)
        return None if len(signs) == 2 else (max(signs, default=0), strict)

    def truth(self, fact: Fact) -> bool | None:
        match self.sign(fact.polynomial), fact.relation:
            case ((0, _), "==" | ">=") | ((1, _), ">=") | ((1, True), ">"):
                return True
            case ((_, True), "==") | ((-1, True), ">=") | ((-1 | 0, _), ">"):
                return False
        return None

    def after(self, trade: _Trade, rest: Sequence[Fact]) -> "_State":
        def moved(fact: Fact) -> Fact:
            polynomial, degree = fact.polynomial, fact.polynomial.degree(trade.index_)
            if degree <= 0:
                return fact
            parts = [polynomial.coeff_wrt(trade.index_, n) * trade.bottom ** (degree - n) for n in range(degree + 1)]
            return fact._replace(polynomial=sum(part * trade.top**n if n else part for n, part in enumerate(parts)))

        kinds = (*self.kinds[: trade.index_], trade.kind, *self.kinds[trade.index_ + 1 :])
        return _State(tuple(map(moved, rest)), moved(self.goal), kinds, (*self.trades, trade))

    def successors(self) -> Iterator["_State"]:
        """Trade the simplest hypothesis that allows it, in each possible way; then try without it."""
        facts = [fact for fact in self.facts if not self.truth(fact)]
        facts.sort(key=lambda fact: (fact.relation != "==", len(fact.polynomial)))
        if forced := next((trade for fact in facts for trade in self._forced(fact)), None):
            yield self.after(forced, facts)
            return
        for n, fact in enumerate(facts):
            rest = facts[:n] + facts[n + 1 :]
            if trades := list(self._trades(fact)):
                yield from (self.after(trade, rest) for trade in trades)
                yield _State(tuple(rest), self.goal, self.kinds, self.trades)
                return
            if bound := self._implied_bound(fact):
                yield self.after(next(self._trades(bound)), facts)
                return

    def _implied_bound(self, fact: Fact) -> Fact | None:
        """From 1 - s - t > 0, in slacks, draw 1 - s > 0. Once that is traded, t can be too."""
        polynomial = fact.polynomial
        constant, rest = polynomial.const(), polynomial - polynomial.const()
        if fact.relation == ">" and polynomial.is_linear and constant > 0 and (self.sign(rest) or (0,))[0] < 0:
            return Fact(rest.leading_term() + constant, ">")
        return None

    def _forced(self, fact: Fact) -> Iterator[_Trade]:
        """Yield what a hypothesis says about a slack that may vanish: that it does, or that it does not."""
        polynomial, ring = fact.polynomial, fact.polynomial.ring
        side, _ = self.sign(polynomial) or (0, False)
        doubtful = [{i for i, power in enumerate(term) if power and self.kinds[i] != _POSITIVE} for term in polynomial]
        if fact.relation == ">" and doubtful:
            shared = (i for i in sorted(set.intersection(*doubtful)) if self.kinds[i] == _NON_NEGATIVE)
            yield from (_Trade(i, ring.gens[i], ring.one, _POSITIVE) for i in shared)
        elif side and (side < 0 or fact.relation == "=="):  # every term must vanish
            yield from (_Trade(min(term), ring.zero, ring.one, _NON_NEGATIVE) for term in doubtful if len(term) == 1)

    def _trades(self, fact: Fact) -> Iterator[_Trade]:
        polynomial, ring = fact.polynomial, fact.polynomial.ring
        linear = [index for index in range(ring.ngens) if polynomial.degree(index) == 1]
        for index in sorted(linear, key=lambda index: (self.kinds[index] != _REAL, -index)):
            slope, rest = polynomial.coeff_wrt(index, 1), polynomial.coeff_wrt(index, 0)
            side, strict = self.sign(slope) or (0, False)
            if not strict:
                continue
            own, size, slack = self.kinds[index], side * slope, ring.gens[index]
            kind = _POSITIVE if fact.relation == ">" else _NON_NEGATIVE
            root_sign = self.sign(-side * rest)  # of the value at which the polynomial vanishes
            if fact.relation == "==":
                if own == _REAL or (root_sign and root_sign[0] >= 0):
                    yield _Trade(index, -side * rest, size, own)
            elif own == _REAL or (side > 0 and root_sign and root_sign[0] >= 0):
                weakened = own == _POSITIVE and not rest
                yield _Trade(index, side * (slack - rest), size, own if weakened else kind)
            elif side < 0 and root_sign == (1, True) and fact.relation == ">":  # squeezed between 0 and its root
                yield _Trade(index, rest * slack, size * (1 + slack), own)
            elif side < 0 and root_sign == (1, True) and own == _POSITIVE:
                yield _Trade(index, rest, size * (1 + slack), kind)


class Implication:
    """Hypotheses and a conclusion, each a polynomial in real unknowns compared with zero."""

    def __init__(self, hypotheses: Sequence[Fact], conclusion: Fact, unknowns: Sequence[sp.Symbol]) -> None:
        self.unknowns = list(unknowns) or [sp.Symbol("x")]
        self.ring = ring = sp.ring(self.unknowns, sp.QQ)[0]
        facts = [Fact(ring.from_expr(polynomial), relation) for polynomial, relation in (*hypotheses, conclusion)]
        self.start = _State(tuple(facts[:-1]), facts[-1], (_REAL,) * ring.ngens)

    def _states(self) -> Iterator[_State]:
        """Walk the ways of trading, depth first."""
        pending = [iter([self.start])]
        while pending:
            if (state := next(pending[-1], None)) is None:
                pending.pop()
            else:
                yield state
                pending.append(state.successors())

    def certificate(self, most: int = MAX_TRADES) -> sp.Expr | None:
        """Return a positive multiple of the conclusion in slacks s1, s2, ..., if that shows its sign.

        Contradictory hypotheses give nan.
        """
        for state in islice(self._states(), most):
            if any(state.truth(fact) is False for fact in state.facts):
                return sp.nan
            if state.truth(state.goal):
                used = (degree > 0 for degree in state.goal.polynomial.degrees())
                numbers = count(1)
                return state.goal.polynomial.as_expr(*(sp.Symbol(f"s{next(numbers) if u else 0}") for u in used))
        return None

    @cached_property
    def _traded(self) -> _State:
        """The end of the first way of trading."""
        state = self.start
        while len(state.trades) < MAX_TRADES and (following := next(state.successors(), None)) is not None:
            state = following
        return state

    def evident_sign(self) -> int | None:
        """Return the strict sign of the conclusion's polynomial if one round of trades shows it, or 0 if it vanishes.

        Contradictory hypotheses raise `Contradiction`.
        """
        state = self._traded
        if any(state.truth(fact) is False for fact in state.facts):
            raise Contradiction
        sign, strict = state.sign(state.goal.polynomial) or (None, False)
        return sign if strict or sign == 0 else None

    def model(self, conclusion_holds: bool) -> dict[sp.Symbol, sp.Expr] | None:
        """Return rational values that meet every hypothesis, and meet or break the conclusion, if some are found."""
        state = self._traded
        trades = [(t.index_, _evaluator(t.top), _evaluator(t.bottom)) for t in reversed(state.trades)]
        goal, *facts = ((_evaluator(f.polynomial), _TESTS[f.relation]) for f in (self.start.goal, *self.start.facts))
        chance = random.Random(0)
        for attempt in range(SAMPLES):
            sizes = _SIZES[: 2 + attempt // 8]
            choices = {_POSITIVE: sizes, _NON_NEGATIVE: [*sizes, *[_ZERO] * 3]}
            choices[_REAL] = [*choices[_NON_NEGATIVE], *(-size for size in sizes)]
            values = [chance.choice(choices[kind]) for kind in state.kinds]
            for index, top, bottom in trades:
                values[index] = top(values) / (bottom(values) or 1)
            if goal[1](goal[0](values), 0) == conclusion_holds and all(test(value(values), 0) for value, test in facts):
                return dict(zip(self.unknowns, map(sp.QQ.to_sympy, values), strict=True))
        return None


def _evaluator(polynomial: Any) -> Callable[[Sequence[Any]], Any]:
    terms = [(c, [i for i, power in enumerate(powers) for _ in range(power)]) for powers, c in polynomial.items()]

    def evaluate(values: Sequence[Any]) -> Any:
        total = _ZERO
        for term, indices in terms:
            for index in indices:
                term = term * values[index]
            total = total + term
        return total

    return evaluate

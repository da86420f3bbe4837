"""Runs a task in every region that its own sign decisions create, and describes unions of regions."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.symbols import parameters_of
from rateaudit.theory.orders.signs import RELATION_SIGNS, Region, Split
from rateaudit.theory.orders.work import PER_QUESTION, work_done

MAX_DECISIONS = 10
MAX_CASES = 150
_TOO_MANY = "there are too many regimes; give some parameters values"

T = TypeVar("T")
_Cube = dict[sp.Expr, frozenset[int]]


@dataclass(frozen=True)
class Case(Generic[T]):
    """A task's result throughout a region, or the reason why there is none."""

    region: Region
    result: T | None
    reason: str | None = None


def explore(task: Callable[[Region], T], assumptions: Iterable[Any] = ()) -> list[Case[T]]:
    """Run `task` on each part of the region where the assumptions hold.

    >>> a = sp.Symbol("a", positive=True)
    >>> [case.result for case in explore(lambda region: region.sign(a - 2), [a >= 2])]
    [1, 0]
    """
    assumed = sp.And(*assumptions)
    cases = [
        case
        for start in _branch(lambda region: region.holds(assumed), Region())
        if start.result is not False
        for case in (_branch(task, start.region) if start.result else [Case(start.region, None, start.reason)])
    ]
    if not cases:
        raise InputError("the assumptions cannot all hold for positive parameters. Correct or drop one.")
    return cases


def _branch(task: Callable[[Region], T], start: Region) -> list[Case[T]]:
    """Take the broadest regions first, so that a budget runs out in the corners. Return them in the tree's order."""
    cases: dict[tuple[int, ...], Case[T]] = {}
    pending: deque[tuple[tuple[int, ...], Region]] = deque([((), start)])
    deadline = work_done() + PER_QUESTION
    while pending:
        path, region = pending.popleft()
        try:
            if work_done() > deadline:
                raise Undecided(_TOO_MANY)
            cases[path] = Case(region, task(region))
        except Undecided as reason:
            cases[path] = Case(region, None, str(reason))
        except Split as split:
            if len(path) >= MAX_DECISIONS or len(cases) + len(pending) > MAX_CASES:
                cases[path] = Case(region, None, _TOO_MANY)
            else:
                parts = (region.narrowed(split.factor, sign) for sign in (1, -1, 0))
                pending += [((*path, turn), part) for turn, part in enumerate(parts) if part]
    return [cases[path] for path in sorted(cases)]


def describe_union(inside: Sequence[Region], outside: Sequence[Region]) -> Any:
    """Return a short condition that is true on `inside` and false on `outside`."""
    if not inside or not outside:
        return sp.true if inside else sp.false
    cubes: list[_Cube] = []
    for region in sorted(inside, key=Region.boundaries):
        if not any(_outcomes(cube, region) == {True} for cube in cubes):
            cubes.append(_widened({factor: frozenset([sign]) for factor, sign in region.decisions}, outside))
    for cube in list(cubes):
        others = sp.Or(*(_condition(other) for other in cubes if other is not cube))
        if all(case.result for region in inside for case in _branch(lambda part, c=others: part.holds(c), region)):  # type: ignore[misc]
            cubes.remove(cube)
    return sp.Or(*map(_condition, cubes))


def _outcomes(cube: _Cube, region: Region) -> set[bool | None]:
    decided = dict(region.decisions)
    if any(decided[factor] not in signs for factor, signs in cube.items() if factor in decided):
        return {False}
    rest = {factor: signs for factor, signs in cube.items() if factor not in decided}
    if not rest:
        return {True}
    return {case.result for case in _branch(lambda part: all(part.sign(f) in s for f, s in rest.items()), region)}


def _widened(cube: _Cube, outside: Sequence[Region]) -> _Cube:
    """Drop or relax each comparison for as long as the cube stays clear of `outside`."""

    def is_clear(trial: _Cube) -> bool:
        return all(_outcomes(trial, region) == {False} for region in outside)

    for factor in sorted(cube, key=sp.count_ops, reverse=True):
        without = {other: signs for other, signs in cube.items() if other != factor}
        cube = without if is_clear(without) else cube
    for factor in cube:
        trials = (cube | {factor: cube[factor] | {extra}} for extra in (0, 1, -1) if extra not in cube[factor])
        cube = next(filter(is_clear, trials), cube)
    return cube


def _condition(cube: _Cube) -> Any:
    return sp.And(*(_comparison(factor, signs) for factor, signs in cube.items()))


def _comparison(factor: sp.Expr, signs: frozenset[int]) -> Any:
    """Write a sign condition with positive terms on both sides and the last parameter on the left."""
    right = -sp.Add(*(term for term in sp.Add.make_args(factor) if term.could_extract_minus_sign()))
    left = factor + right
    relation = next(name for name, meaning in RELATION_SIGNS.items() if meaning == signs)
    comparison = sp.Rel(left, right, relation, evaluate=False)
    return comparison if left.has(parameters_of(factor)[-1]) else comparison.reversed

"""Steps of proofs about a general concave phi, checked for every such phi at once.

A step mentions phi and its slopes at finitely many points. Those values become real unknowns, tied by the tangent
inequalities between neighbouring points. Any values that meet them extend to a concave function, so nothing is lost.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, cmp_to_key, lru_cache
from itertools import islice, pairwise, product
from typing import Any, Literal

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.formula import parse
from rateaudit.core.syntax import RELATIONS, Node, read_tree
from rateaudit.theory.surrogates.slacks import Contradiction, Fact, Implication

MAX_CASES = 40
MAX_POWER = 4
MAX_TANGENT_CHOICES, MAX_SHORT_TRADES = 16, 14
left, right, slope = (sp.Function(name) for name in ("left", "right", "slope"))
"""The one-sided slopes, and the slope at a point where phi is differentiable."""


class phi(sp.Function):
    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return slope(self.args[0])


_FUNCTIONS = {"phi": phi, "left": left, "right": right, "slope": slope}
_Link = tuple[sp.Expr, sp.Expr, bool]  # neighbouring points, and whether they coincide
Concavity = Literal["none", "concave", "strict"]


def read_relations(text: str, names: Mapping[str, sp.Expr]) -> list[sp.Rel]:
    """Read comparisons such as `0 < h < 1` or `phi(h) <= phi(0) + h*right(0)`. Other names are real unknowns."""
    tree = _tree(text)
    links = tree.args if tree.kind == "&" else [tree]
    if any(link.kind not in RELATIONS or link.kind == "!=" for link in links):
        raise InputError(f'"{text}": it is not a comparison. Write one with <, <=, =, >= or >.')
    sides = ([_term(side, names) for side in link.args] for link in links)
    return [
        sp.Rel(*pair, "==" if n.kind == "=" else n.kind, evaluate=False) for n, pair in zip(links, sides, strict=True)
    ]


def read_term(text: str, names: Mapping[str, sp.Expr]) -> sp.Expr:
    return _term(_tree(text), names)


def _tree(text: str) -> Node:
    try:
        return read_tree(text, [*_FUNCTIONS, "diff"])
    except InputError as error:
        raise InputError(f'"{text[:80]}": {error}') from None


def _term(node: Node, names: Mapping[str, sp.Expr]) -> sp.Expr:
    parts = [_term(argument, names) for argument in node.args]
    match node.kind, parts:
        case "number", _:
            return parse(node.text, {})
        case "name", _:
            return names.get(node.text, sp.Symbol(node.text))
        case (("+" | "*"), _):
            return (sp.Add if node.kind == "+" else sp.Mul)(*parts)
        case "neg", [part]:
            return -part
        case "inverse", [part] if part.is_Rational and part != 0:
            return 1 / part
        case "^", [base, power] if power.is_Integer and 0 <= power <= MAX_POWER and not base.has(sp.Pow):
            return base if power == 1 else sp.Pow(base, power, evaluate=not base.is_Number)
        case "call", [part] if node.text in _FUNCTIONS and not part.has(*_FUNCTIONS.values()):
            return _FUNCTIONS[node.text](sp.expand(part))
        case "call", [part, name] if node.text == "diff" and name.is_Symbol and not part.has(left, right, slope):
            return part.diff(name)
    raise InputError(
        "a step may use sums, products, small powers, division by numbers, phi(u), left(u), right(u), slope(u)"
        " and diff(formula, name). Multiply out any other division."
    )


@dataclass(frozen=True)
class Step:
    """Wherever `where` and `given` hold, so does `then`. Only `given` and concavity count as hypotheses."""

    where: tuple[sp.Rel, ...]
    given: tuple[sp.Rel, ...]
    then: sp.Rel
    concavity: Concavity = "concave"
    typed: str = field(default="", compare=False)
    """The conclusion as written. SymPy makes the two sides of an identity look alike."""

    @classmethod
    def read(
        cls, where: Sequence[str], given: Sequence[str], then: str, let: Mapping[str, str] | None = None
    ) -> "Step":
        """
        >>> Step.read(["h > 0"], [], "phi(h) <= phi(0) + h*right(0)").certificates
        (s1,)
        """
        names: dict[str, sp.Expr] = {}
        for name, text in (let or {}).items():
            names[name] = read_term(text, names)
        conditions = [tuple(r for text in texts for r in read_relations(text, names)) for texts in (where, given)]
        conclusion, *more = read_relations(then, names)
        if more:
            raise InputError(f'"{then}": it holds several comparisons. Make each a step of its own.')
        return cls(conditions[0], conditions[1], conclusion, typed=then)

    @cached_property
    def certificates(self) -> tuple[sp.Expr, ...] | None:
        """For each order of the points, the conclusion in non-negative slacks; None if there is no proof."""
        if self.is_identity:
            return (sp.S.Zero,)
        for implication in self._under_tangents():
            if (certificate := implication.certificate(MAX_SHORT_TRADES)) is not None:
                return () if certificate is sp.nan else (certificate,)
        found = []
        for implication in self._cases:
            if (certificate := implication.certificate()) is None:
                return None
            found += [certificate] if certificate is not sp.nan else []
        return tuple(found)

    def model(self, conclusion_holds: bool) -> dict[sp.Expr, sp.Expr] | None:
        """Return values of the unknowns, and of phi and its slopes, that meet the hypotheses."""
        for implication in self._cases:
            if (values := implication.model(conclusion_holds)) is not None:
                terms = self._everything.atoms(*_FUNCTIONS.values())
                plain = {name: value for name, value in values.items() if name in self._everything.free_symbols}
                found = {term.xreplace(plain): values[self._unknowns[term]] for term in terms}
                return dict(sorted(plain.items(), key=str)) | dict(sorted(found.items(), key=str))
        return None

    def weakenings(self) -> Iterator[tuple[Any, "Step"]]:
        """Yield each hypothesis with the step that lacks it."""
        if self.concavity != "none" and self._points and not self.is_identity:
            yield "concavity", replace(self, concavity="none")
        for hypothesis in self.given:
            yield hypothesis, replace(self, given=tuple(other for other in self.given if other != hypothesis))

    @property
    def _everything(self) -> sp.Tuple:
        return sp.Tuple(*self.where, *self.given, self.then)

    @cached_property
    def _points(self) -> list[sp.Expr]:
        return sorted({term.args[0] for term in self._everything.atoms(*_FUNCTIONS.values())}, key=sp.default_sort_key)

    @property
    def mentions_phi(self) -> bool:
        return bool(self._points)

    @cached_property
    def is_identity(self) -> bool:
        difference = self.then.lhs - self.then.rhs
        for equation in self.where:
            if equation.rel_op == "==" and equation.lhs.is_Symbol:
                difference = difference.xreplace({equation.lhs: equation.rhs})
        return "=" in self.then.rel_op and sp.expand(difference) == 0

    @cached_property
    def _unknowns(self) -> dict[sp.Expr, sp.Symbol]:
        terms = [function(point) for function in (right, left, phi) for point in self._points]
        meaning = {term: sp.Symbol(f"_{n}") for n, term in enumerate(terms)}
        return meaning | {slope(point): meaning[right(point)] for point in self._points}

    @cached_property
    def _names(self) -> list[sp.Symbol]:
        return sorted(self._everything.free_symbols, key=str)

    def _implication(self, extra: Iterable[Fact]) -> Implication:
        smooth = [point for point in self._points if self._everything.has(slope(point))]
        facts = [*map(_fact, (*self.where, *self.given)), *(Fact(left(p) - right(p), "==") for p in smooth), *extra]
        *hypotheses, conclusion = (
            Fact(polynomial.xreplace(self._unknowns), relation) for polynomial, relation in (*facts, _fact(self.then))
        )
        return Implication(hypotheses, conclusion, [*self._names, *dict.fromkeys(self._unknowns.values())])

    def _under_tangents(self) -> Iterator[Implication]:
        """Bound each value of phi by one tangent whose slope the step mentions. That needs no order of the points."""
        slopes = sorted(self._everything.atoms(left, right, slope), key=sp.default_sort_key)
        others = [point for point in self._points if all(term.args[0] != point for term in slopes)]
        if self.concavity != "none" and others:
            for chosen in islice(product(slopes, repeat=len(others)), MAX_TANGENT_CHOICES):
                pairs = zip(others, chosen, strict=True)
                yield self._implication(Fact(phi(*s.args) + s * (p - s.args[0]) - phi(p), ">=") for p, s in pairs)

    @cached_property
    def _cases(self) -> list[Implication]:
        known = tuple(_fact(r) for r in (*self.where, *self.given) if not r.has(*_FUNCTIONS.values()))
        orders = _orders(tuple(self._points), known, tuple(self._names))
        return [self._implication([*order, *self._tangents(links)]) for order, links in orders]

    def _tangents(self, links: list[_Link]) -> Iterator[Fact]:
        relation = ">" if self.concavity == "strict" else ">="
        if self.concavity != "none":
            yield from (Fact(left(point) - right(point), ">=") for point in self._points)
        for a, b, equal in links:
            if equal:
                yield from (Fact(function(a) - function(b), "==") for function in (phi, left, right))
            elif self.concavity != "none":
                yield Fact(right(a) * (b - a) - phi(b) + phi(a), relation)
                yield Fact(phi(b) - phi(a) - left(b) * (b - a), relation)


@lru_cache(maxsize=256)
def _orders(
    points: tuple[sp.Expr, ...], known: tuple[Fact, ...], names: tuple[sp.Symbol, ...]
) -> list[tuple[tuple[Fact, ...], list[_Link]]]:
    """Split into cases until the points are in order. Return each case's facts, and its neighbouring points."""

    @cache
    def sign(gap: sp.Expr, extra: tuple[Fact, ...]) -> int:
        options = {1: Fact(gap, ">"), -1: Fact(-gap, ">"), 0: Fact(gap, "==")}
        found = Implication([*known, *extra], options[1], names).evident_sign()
        found = next((side for side, fact in options.items() if fact in extra), found)
        if found is None:
            raise _Unordered([(*extra, fact) for fact in options.values()])
        return found

    pending: list[tuple[Fact, ...]] = [()]
    cases: list[tuple[tuple[Fact, ...], list[_Link]]] = []
    for _ in range(MAX_CASES):
        if not pending:
            return cases
        extra = pending.pop()

        def compare(a: sp.Expr, b: sp.Expr, extra: tuple[Fact, ...] = extra) -> int:
            return sign(a - b, extra) if points.index(a) < points.index(b) else -sign(b - a, extra)

        try:
            ordered = sorted(points, key=cmp_to_key(compare))
            cases.append((extra, [(a, b, not compare(a, b)) for a, b in pairwise(ordered)]))
        except _Unordered as split:
            pending += split.args[0]
        except Contradiction:
            continue
    raise Undecided("its points can be ordered in too many ways; state their order under `where`")


class _Unordered(Exception):
    """Carries the cases that settle the order of two points."""


def _fact(relation: sp.Rel) -> Fact:
    if relation.rel_op in ("<", "<="):
        return Fact(relation.rhs - relation.lhs, relation.rel_op.replace("<", ">"))
    return Fact(relation.lhs - relation.rhs, relation.rel_op)

"""The order of a spectrum as k → ∞, and the sign that it ends with."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from rateaudit.core.display import Line, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.theory.kernels.parts import Part, parts_of
from rateaudit.theory.kernels.singularities import Expansion
from rateaudit.theory.kernels.sizes import Term, compare, dominant, errors_of, terms_of, tidy
from rateaudit.theory.kernels.waves import Swing, on_residue, period_of, swing_of

NUMBER_THEORY = (
    "F(k) comes arbitrarily near 0 relative to its envelope, and how near depends on how well fractions approximate"
    " a multiple of pi, which is a question of number theory"
)


@dataclass(frozen=True)
class Decay:
    """`order` is set if |F(k)|/order stays between two positive constants for large k. If not, `obstacle` says why."""

    order: sp.Expr | None = None
    envelope: sp.Expr | None = None
    """|F(k)| is at most a constant times this, and no smaller order would do."""
    leading: tuple[sp.Expr, ...] = ()
    """F(k) = leading[k mod len(leading)] + o(envelope)."""
    source: Line | None = None
    obstacle: str | None = None
    goes_negative: bool = False
    """True if F(k) is proved to be negative infinitely often."""
    irregular: bool = False
    """True if F(k)/envelope is proved to come arbitrarily near 0."""

    @property
    def derivation(self) -> Line:
        """Where the behaviour for large k comes from, and what it is."""
        if not self.leading:
            return line("The order of the spectrum follows from ", self.source, ".")
        which = "" if len(set(self.leading)) == 1 else f", according to k modulo {len(self.leading)}"
        terms = joined(" or ", dict.fromkeys(self.leading))
        return line("From ", self.source, ", the leading term of the spectrum is ", terms, f"{which}.")


def decay_of(parts: Sequence[Part]) -> Decay:
    """Try the closed form, then singularities to greater and greater depth, then the same for each summand."""
    obstacles, reasons = [], []
    for group, depth, closed in _attempts(parts):
        expansions: list[Expansion] = []
        try:
            expansions = [part.expansion(depth, closed) for part in group]
            return _from_expansions(expansions)
        except Undecided as reason:
            obstacles += [expansion.obstacle for expansion in expansions if expansion.obstacle and group is parts]
            reasons.append(str(reason))
    return Decay(obstacle=(obstacles or reasons)[-1 if obstacles else 0])


def summands_of(parts: Sequence[Part]) -> Sequence[Part]:
    """Split sums, unless the summands are singular although their sum is not."""
    summands = [summand for part in parts for summand in sp.Add.make_args(part.formula)]
    with suppress(InputError, Undecided):
        if len(summands) > len(parts):
            return [part for summand in summands for part in parts_of(summand)]
    return parts


def _is_cut_needlessly(parts: Sequence[Part]) -> bool:
    """True if a summand may be expanded at the corners of another, where its terms only cancel, and slowly."""
    return any(part.formula.is_Add and len(part.pieces) > 1 and part.closed_form is None for part in parts)


def _attempts(parts: Sequence[Part]) -> Iterator[tuple[Sequence[Part], int, bool]]:
    if _is_cut_needlessly(parts):
        yield summands_of(parts), 4, True
    yield parts, 4, True
    yield parts, 8, True
    if (summands := summands_of(parts)) is not parts:
        yield summands, 8, True
    if any(part.closed_form is not None for part in parts):
        yield parts, 8, False
    yield parts, 16, False


def _from_expansions(expansions: list[Expansion]) -> Decay:
    formula = sp.Add(*(expansion.formula for expansion in expansions))
    errors = [expansion.error for expansion in expansions if expansion.error != 0]
    period, classes = period_of(formula), []
    for residue in range(period):
        terms = terms_of(tidy(on_residue(formula, residue, period)))
        classes.append(dominant(terms, errors + errors_of(terms)))
    sources = dict.fromkeys(expansion.source for expansion in expansions if not expansion.obstacle)
    return replace(_judge(classes), source=joined(" and ", sources))


def _judge(classes: list[list[Term]]) -> Decay:
    """Each class holds the leading terms for one residue of k; none where F vanishes."""
    terms = [term for top in classes for term in top]
    shapes = [term.shape for term in terms]
    largest = [
        s
        for i, s in enumerate(shapes)
        if not any(compare(o, s) in ((1, 0) if j < i else (1,)) for j, o in enumerate(shapes))
    ]
    swings = {swing_of(term.amplitude) for term in terms}
    settled = [swing_of(top[0].amplitude) for top in classes if len(top) == 1]
    decay = Decay(
        envelope=sp.Add(*(sp.powsimp(shape, combine="exp") for shape in largest)),
        leading=tuple(sp.Add(*(term.amplitude * term.shape for term in top)) for top in classes),
        goes_negative=bool({Swing.NEGATIVE, Swing.CHANGES_SIGN} & set(settled)) or swings == {Swing.NEGATIVE},
    )
    if not all(classes):
        return replace(decay, obstacle="F(k) is 0 at infinitely many frequencies", irregular=True)
    if swings in ({Swing.POSITIVE}, {Swing.NEGATIVE}):
        if all(any(compare(term.shape, shape) == 0 for term in top) for top in classes for shape in largest):
            return replace(decay, order=decay.envelope)
        obstacle = f"F(k) has different orders on the residues of k modulo {len(classes)}"
        return replace(decay, obstacle=obstacle, irregular=len(largest) == 1)
    if decay.goes_negative:
        return replace(decay, obstacle="F(k) changes sign infinitely often", irregular=Swing.CHANGES_SIGN in settled)
    if Swing.GRAZES in settled:
        return replace(decay, obstacle=NUMBER_THEORY, irregular=True)
    hint = (
        "; it may depend on the parameters, so give them values" if len(sp.Add(*decay.leading).free_symbols) > 1 else ""
    )
    return replace(
        decay, obstacle=str(line("the leading term ", decay.leading[0], " could not be bounded away from 0", hint))
    )

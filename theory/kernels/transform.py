"""All that is derived about one kernel's Fourier coefficients F(k)."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.algebra import sign
from rateaudit.theory.kernels.bochner import (
    Level,
    combined,
    conditionally_definite,
    definite_on_circle,
    definite_on_line,
)
from rateaudit.theory.kernels.decay import Decay, decay_of
from rateaudit.theory.kernels.parts import eventually, parts_of
from rateaudit.theory.kernels.sizes import positive_from, separated, tidy
from rateaudit.theory.kernels.waves import Swing, on_residue, period_of, swing_of

MAX_HEAD = 4096  # frequencies that a proof may leave to be checked one by one


@dataclass(frozen=True)
class Positivity:
    """F(k) ≥ 0 is proved for every k ≥ start, and F(k) > 0 if `strict`."""

    start: int
    strict: bool
    argument: str


class Transform:
    """Raises `InputError` for a kernel that cannot be periodised, and `Undecided` for one that cannot be analysed."""

    def __init__(self, kernel: sp.Expr) -> None:
        self.kernel = kernel
        self.parts = parts_of(kernel)

    @property
    def integrable(self) -> bool | None:
        """Whether F(0) is finite. None if the parameters decide."""
        return self.parts[0].integrable

    @cached_property
    def formula(self) -> sp.Expr | None:
        """F(k) for whole k ≥ 1, apart from removable singularities."""
        forms = [part.closed_form for part in self.parts]
        if None in forms:
            return None
        with suppress(Undecided):
            return tidy(sp.Add(*forms).xreplace({sp.sin(sp.pi * K): 0}))
        return sp.Add(*forms)

    def exact(self, k: int) -> sp.Expr | None:
        """Return F(k) by applying the rules at this very frequency. F(0) is ±oo or nan if its integral diverges."""
        if k == 0 and self.integrable is False:
            tail = self.parts[0].tail
            return tail.side * sp.oo if sign(tail.power) == -1 else sp.nan
        values = [part.transform(sp.Integer(k)) for part in self.parts]
        if None in values:
            return None
        return sp.S.Zero if sign(total := sp.Add(*values)) == 0 else total

    @cached_property
    def classes(self) -> tuple[int | None, tuple[sp.Expr, ...]]:
        """A frequency, and simpler closed forms that hold from it on, one for each residue of k."""
        if self.formula is None:
            return None, ()
        formula, start = eventually(self.formula)
        period = period_of(formula)
        forms = [on_residue(formula, residue, period) for residue in range(period)]
        with suppress(Undecided):
            forms = [form if form == self.formula else tidy(form) for form in forms]
        poles = [base for form in forms for base, power in _powers(form) if power.is_negative and sign(base) is None]
        for root in (
            root
            for base in poles
            if base.is_polynomial(K)
            for root in sp.roots(sp.Poly(base, K), cubics=False, quartics=False)
        ):
            if root.is_real is not False and start is not None:
                start = max(start, int(root) + 1) if root.is_number else None
        return start, tuple(forms)

    @cached_property
    def decay(self) -> Decay:
        """The order of F(k)."""
        return decay_of(self.parts)

    @cached_property
    def positivity(self) -> Positivity | None:
        """The strongest statement found about the sign of F(k) for all large k."""
        found = None
        for attempt in (self._from_evident_sign, self._from_structure, self._from_leading_term):
            with suppress(Undecided):
                proof = attempt()
                if proof and proof.strict:
                    return proof
                found = found or proof
        return found

    def _from_evident_sign(self) -> Positivity | None:
        if self.formula is None or sign(self.formula) != 1 or (zero := self.exact(0)) is None:
            return None
        start = 0 if self.integrable and sign(zero) == 1 else 1
        return (
            Positivity(start, True, "every factor of its closed form is positive")
            if start == 0 or not self.integrable
            else None
        )

    def _from_structure(self) -> Positivity | None:
        proofs = [(definite_on_circle if part.periodic else definite_on_line)(part.formula) for part in self.parts]
        proof, start = combined(proofs), 0
        if proof is None:
            proofs[0] = None if self.parts[0].periodic else proofs[0] or conditionally_definite(self.parts[0].formula)
            varying = [proof for proof, part in zip(proofs, self.parts, strict=True) if part.formula.has(R)]
            proof, start = combined(varying) if varying else None, 1
        return proof and Positivity(start, proof.level == Level.POSITIVE, "; ".join(proof.theorems) or "it is constant")

    def _from_leading_term(self) -> Positivity | None:
        start, forms = self.classes
        if start is None or start > MAX_HEAD:
            return None
        strict, argument = True, "the leading term of its closed form outweighs the others"
        for form in forms:
            wave, rest = separated(form)
            swing = swing_of(wave)
            if form == 0 or swing in (Swing.GRAZES, Swing.NON_NEGATIVE):
                strict, form = strict and swing == Swing.GRAZES, rest
                argument = "its closed form is " + (
                    "0" if wave == 0 else "a positive function times a wave that is never negative"
                )
                argument += ", nor 0 at a whole number (Lindemann)" if strict else ""
            if (threshold := start if sign(form) == 1 else positive_from(form, start, MAX_HEAD)) is None:
                return None
            start = threshold
        return Positivity(start, strict, argument)


def _powers(formula: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    return [power.as_base_exp() for power in formula.atoms(sp.Pow) if power.base.has(K)]

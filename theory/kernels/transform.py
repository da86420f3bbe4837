"""All that is derived about one kernel's Fourier coefficients F(k)."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from rateaudit.core.display import line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.algebra import is_wave, sign, split, summands
from rateaudit.theory.kernels.bochner import (
    Level,
    combined,
    conditionally_definite,
    definite_on_circle,
    definite_on_line,
    definite_when_wrapped,
)
from rateaudit.theory.kernels.decay import Decay, decay_of
from rateaudit.theory.kernels.modulation import modulation_of
from rateaudit.theory.kernels.parts import eventually, parts_of
from rateaudit.theory.kernels.pieces import separate, speed_of
from rateaudit.theory.kernels.sizes import positive_from, separated, tidy
from rateaudit.theory.kernels.waves import Swing, on_residue, period_of, swing_of

MAX_SUMMANDS = 16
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
    def terms(self) -> tuple["Transform", ...]:
        """The terms of a sum, if each has coefficients of its own. Locally periodic products are multiplied out."""
        terms: list[sp.Expr] = []
        with suppress(InputError, Undecided):
            for term in sp.Add.make_args(self.kernel):
                terms += summands(term, R) if modulation_of(term) else [term]
            return tuple(map(Transform, terms)) if 1 < len(terms) <= MAX_SUMMANDS else ()
        return ()

    @cached_property
    def formula(self) -> sp.Expr | None:
        """F(k) for whole k ≥ 1, apart from removable singularities."""
        forms = [part.closed_form for part in self.parts]
        if None in forms:
            return None
        with suppress(Undecided):
            return tidy(sp.Add(*forms).xreplace({sp.sin(sp.pi * K): 0}))
        return sp.Add(*forms)

    def skips(self, k: int) -> bool:
        """True if F(k) = 0 because the kernel has period 2π/n, and n does not divide k."""
        speed = speed_of(self.kernel)
        return bool(speed and speed.is_Integer and k % speed)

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
        decay = decay_of(self.parts)
        with suppress(Undecided):
            if decay.envelope is None and (order := self._modulated_order()) is not None:
                return Decay(order, order, source=line("the largest term of its series in Bessel functions"))
        return decay

    def _modulated_order(self) -> sp.Expr | None:
        """Return the order of a locally periodic kernel, or of a sum of such kernels and other definite ones."""
        if modulation := modulation_of(self.kernel):
            return modulation.order
        if not any(modulation_of(term.kernel) for term in self.terms):
            return None
        orders = [term.decay.order if term.positivity else None for term in self.terms if term.decay.envelope != 0]
        return None if None in orders else sp.Add(*orders)

    @cached_property
    def positivity(self) -> Positivity | None:
        """The strongest statement found about the sign of F(k) for all large k."""
        found = None
        for attempt in (self._from_evident_sign, self._from_structure, self._from_leading_term, self._from_terms):
            with suppress(Undecided):
                proof = attempt()
                if proof and proof.strict:
                    return proof
                found = found or proof
        return found

    def _from_evident_sign(self) -> Positivity | None:
        if self.formula is None or any(wave.has(K) for wave in self.formula.atoms(sp.sin, sp.cos)):
            return None
        if sign(self.formula) != 1 or (zero := self.exact(0)) is None:
            return None
        start = 0 if self.integrable and sign(zero) == 1 else 1
        return (
            Positivity(start, True, "its closed form is built from positive factors")
            if start == 0 or not self.integrable
            else None
        )

    def _from_structure(self) -> Positivity | None:
        proofs = [(definite_on_circle if part.periodic else definite_when_wrapped)(part.formula) for part in self.parts]
        proof, start = combined(proofs), 0
        if proof is None:
            varying = [
                proof or conditionally_definite(part.formula, part.periodic)
                for proof, part in zip(proofs, self.parts, strict=True)
                if part.formula.has(R)
            ]
            proof, start = combined(varying) if varying else None, 1
        if proof is None:
            return None
        argument = re.sub("^it ", "the kernel ", "; ".join(proof.theorems) or "it is constant")
        if proof.level != Level.POSITIVE and self._has_positive_period():
            return Positivity(start, True, f"{argument}; and a periodic factor has only positive coefficients")
        return Positivity(start, proof.level == Level.POSITIVE, argument)

    def _has_positive_period(self) -> bool:
        """True for a periodic factor times a definite kernel with F(0) > 0. Their sequences are then convolved."""
        periodic, rest = split(self.kernel, lambda part: is_wave(part, R))
        with suppress(InputError):
            if periodic.has(R) and rest.has(R) and separate(periodic) and definite_on_line(rest):
                proof, mean = definite_on_circle(periodic), Transform(rest).exact(0)
                return bool(proof and proof.level == Level.POSITIVE and mean is not None and sign(mean) == 1)
        return False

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

    def _from_terms(self) -> Positivity | None:
        """Set aside the terms that are proved non-negative, but for those needed to outweigh the others."""
        if not self.terms or self.decay.goes_negative:
            return None
        proved = {term: term.positivity for term in self.terms if term.positivity}
        others = [term.kernel for term in self.terms if term not in proved]
        start = max((proof.start for proof in proved.values()), default=0)
        if not others:
            arguments = "; ".join(dict.fromkeys(proof.argument for proof in proved.values()))
            return Positivity(start, any(proof.strict for proof in proved.values()), f"term by term, {arguments}")
        helpers = [term.kernel for term in proved if term.formula is not None]
        for helper in dict.fromkeys([*helpers, sp.Add(*helpers)]):
            with suppress(InputError, Undecided):
                if (proof := Transform(sp.Add(helper, *others))._from_leading_term()) and proof.strict:
                    argument = "the spectrum of its definite terms outweighs that of the others"
                    return Positivity(max(start, proof.start), True, argument)
        return None


def _powers(formula: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    return [power.as_base_exp() for power in formula.atoms(sp.Pow) if power.base.has(K)]

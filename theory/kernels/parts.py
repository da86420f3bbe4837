"""One part of a kernel: either wrapped round the circle, or already periodic."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from rateaudit.core.display import line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.symbols import K, R
from rateaudit.theory.kernels.algebra import coefficients, line_of, sign, summands
from rateaudit.theory.kernels.closed_forms import on_circle, on_line
from rateaudit.theory.kernels.pieces import SWITCHES, Piece, moved, pieces_of, separate
from rateaudit.theory.kernels.series import LOG, T, expand
from rateaudit.theory.kernels.singularities import Expansion, chirps, from_corners, from_poles, singular_points
from rateaudit.theory.kernels.tails import Tail, at_infinity, tail_of
from rateaudit.theory.kernels.zeros import critical


@dataclass(frozen=True)
class Part:
    """Its coefficient at k is twice the integral of formula·cos(kr), to π if it is periodic and to ∞ if not."""

    formula: sp.Expr
    periodic: bool

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The intervals on which it is analytic."""
        return pieces_of(self.formula, sp.pi if self.periodic else sp.oo)

    @cached_property
    def tail(self) -> Tail:
        """Its behaviour as r → ∞."""
        return tail_of(sp.S.Zero if self.periodic else self.pieces[-1].formula)

    @cached_property
    def integrable(self) -> bool | None:
        """Whether F(0) is finite. None if the parameters decide."""
        if self.tail.trend:
            return self.tail.trend < 0
        excess = sign(self.tail.power + 1)
        if self.tail.oscillates or excess == -1:
            return True
        if not self.tail.side:
            raise Undecided("its integral could not be shown to converge or diverge")
        return None if excess is None else False

    def transform(self, k: sp.Expr) -> sp.Expr | None:
        """Return its coefficient in closed form, for the symbol k ≥ 1 or a whole number."""
        found = on_circle(self.formula, k) if self.periodic else None
        found = on_line(self.pieces, k) if found is None else found
        if found is None and len(self.pieces) > 1 and not self.periodic:
            with suppress(Undecided, InputError):  # a smooth summand need not be cut where the others are
                groups = sp.sift(summands(self.formula, R), lambda term: term.has(*SWITCHES), binary=True)
                shares = [on_line(pieces_of(sp.Add(*group), sp.oo), k) for group in groups]
                found = None if None in shares else sp.Add(*shares)
        return None if found is None or found.has(sp.zoo, sp.nan, sp.oo, -sp.oo) else found

    @cached_property
    def closed_form(self) -> sp.Expr | None:
        """Its coefficient for k ≥ 1."""
        return self.transform(K)

    @cached_property
    def singular_points(self) -> list[sp.Expr] | None:
        """The lowest singular points above the real axis, or None if it is not known to be analytic on that axis."""
        formula = self.pieces[0].formula
        if len(self.pieces) == 1 and (not self.periodic or moved(formula, R + 2 * sp.pi) == moved(formula, R)):
            with suppress(Undecided):
                return singular_points(formula)
        return None

    @property
    def bumps(self) -> list[sp.Expr]:
        """The points away from 0 about which it may have a narrow peak, as exp(−(r − 500)²) has."""
        inner = [power.exp for power in self.formula.atoms(sp.exp)] + [
            power.base for power in self.formula.atoms(sp.Pow)
        ]
        with suppress(Undecided):
            parabolas = [found for formula in inner if len(found := coefficients(formula, R, 2) or []) == 3]
            return [vertex for _, b, a in parabolas if sign(vertex := -b / (2 * a)) == 1]
        return []

    def expansion(self, depth: int, closed: bool) -> Expansion:
        """Expand its coefficient for large k, from the closed form if there is one and `closed` allows."""
        if self.closed_form == 0 or (closed and self.closed_form is not None):
            return Expansion(eventually(self.closed_form)[0], sp.S.Zero, line("its closed form"))
        if self.tail.oscillates and not self.tail.trend and (sign(self.tail.power + 1) != -1 or chirps(self.formula)):
            raise Undecided("the kernel oscillates and decays slowly, and no closed form was found")
        if self.singular_points is not None:
            return from_poles(self.pieces[0].formula, self.periodic, depth)
        return from_corners(self.pieces, depth)

    def check(self) -> None:
        """Raise `InputError` unless it has Fourier coefficients."""
        for piece in self.pieces:
            for point, side in ((piece.start, 1), (piece.end, -1)):
                if point is not sp.oo and any(
                    sign(f.xreplace({R: point})) in (0, None) for f, _ in critical(piece.formula)
                ):
                    _check_integrable(piece.formula, point, side)
        tail = self.tail
        if tail.trend > 0 and tail.side:
            raise InputError(
                "it cannot be periodised: it grows faster than every power of r. Use a kernel that decays."
            )
        if tail.trend == 0 and tail.oscillates and sign(tail.power) in (0, 1):
            raise InputError("it cannot be periodised: it oscillates and does not decay like a power of r. Damp it.")
        if tail.trend > 0 or (
            tail.trend == 0 and tail.oscillates and sign(tail.power + 1) != -1 and self._may_resonate()
        ):
            raise Undecided("its wrapping sum could not be shown to converge")
        if self.integrable is False and self.formula.is_polynomial(R) and self.closed_form == 0:
            raise InputError(
                "it cannot be periodised: it is an even polynomial, with no spectrum. Use a kernel that decays."
            )

    def _may_resonate(self) -> bool:
        if self.closed_form is None or sign(self.tail.power) != -1:
            return True
        poles = [p.base for p in self.closed_form.atoms(sp.Pow) if p.exp.is_negative]
        arguments = poles + [bessel.args[1] for bessel in self.closed_form.atoms(sp.besselk)]
        lines = [line_of(gap.args[0], K) for argument in arguments for gap in argument.atoms(sp.Abs)]
        return any(not linear or (linear[0] / linear[1]).is_integer is not False for linear in lines)


def _check_integrable(formula: sp.Expr, point: sp.Expr, side: int) -> None:
    near = formula.xreplace({R: point + side * T})
    series, reason = None, Undecided(f"its behaviour near r = {point} could not be found")
    for depth in (2, 4, 8):
        try:
            if (found := expand(near, depth)).terms or found.order > -1:
                series = found
                break
        except Undecided as failure:
            if _bounded(near):
                return
            reason = failure
    if series is None:
        raise reason
    if series.lowest <= -1:
        raise InputError(
            f"it cannot be periodised: it is not integrable at r = {point}. Use a kernel that is finite there."
        )


def _bounded(near: sp.Expr) -> bool:
    """Recognise formulas such as exp(−t^α) and t^ν·K_ν(t), which have no expansion while α and ν are symbols."""
    for bessel in near.atoms(sp.besselk):
        if bessel.args[0].is_positive and not (bessel.args[1] / T).has(T):
            near = sp.powsimp(sp.expand_power_base(near.xreplace({bessel: T ** -bessel.args[0]})))
    return bool(near.xreplace({T: sp.S.Zero}).is_finite) or not near.has(T)


def eventually(formula: sp.Expr) -> tuple[sp.Expr, int | None]:
    """Resolve |k − b| and sign(k − b) for large k, and say from which k. None if the parameters decide."""
    resolved, corners = {}, [sp.S.Zero]
    for switch in formula.atoms(sp.Abs, sp.sign):
        if switch.has(K) and (linear := line_of(switch.args[0], K)) and (side := sign(linear[1])):
            resolved[switch] = side * (switch.args[0] if isinstance(switch, sp.Abs) else sp.S.One)
            corners.append(-linear[0] / linear[1])
    start = int(max(corners)) + 1 if all(corner.is_number for corner in corners) else None
    return formula.xreplace(resolved), start


def parts_of(kernel: sp.Expr) -> tuple[Part, ...]:
    """Split a kernel into at most two parts, and check them. A limit at infinity counts as periodic."""
    wrapped, periodic = separate(kernel)
    if wrapped != 0:
        with suppress(Undecided):
            terms = at_infinity(pieces_of(wrapped, sp.oo)[-1].formula).terms
            if terms and terms[0][0] == 0 and not terms[0][1].has(LOG):
                wrapped, periodic = wrapped - terms[0][1], periodic + terms[0][1]
    parts = tuple(Part(formula, flag) for formula, flag in ((wrapped, False), (periodic, True)) if formula != 0)
    for part in parts:
        part.check()
    if all(piece.formula == 0 for part in parts for piece in part.pieces):
        raise InputError("it is 0 at every distance. Give a kernel that is not.")
    return parts

"""A kernel's Fourier coefficients as numbers: from the closed form if there is one, and else by quadrature."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.kernels import Kernel
from rateaudit.core.symbols import R
from rateaudit.numerics.kernels.integrals import Estimate, Integral, guess_integrals, total
from rateaudit.numerics.kernels.values import ClosedForm
from rateaudit.theory.kernels.algebra import sign, summands
from rateaudit.theory.kernels.closed_forms import modulated_gaussian
from rateaudit.theory.kernels.parts import Part
from rateaudit.theory.kernels.pieces import separate
from rateaudit.theory.kernels.transform import Transform

if TYPE_CHECKING:
    from rateaudit.numerics.kernels.modulated import Modulated
    from rateaudit.numerics.kernels.sampled import Sampled
    from rateaudit.numerics.kernels.table import Filler

MAX_COUNT = 2**25
CALLABLE = "a function of floats earns numerical evidence only; give a formula in r for a proof"
_PRECISIONS = (12, 18, 32, 64, 128, 256)
_BLOCKS = (1, *(4**j + 1 for j in range(2, 9)), *(2**j + 1 for j in range(17, 26)))


@contextmanager
def naming(kernel: Kernel) -> Iterator[None]:
    """Put the kernel's name in front of an error."""
    try:
        yield
    except InputError as error:
        if str(error).startswith("kernel"):
            raise
        raise InputError(f'kernel "{kernel.label[:80]}": {error}') from None


@lru_cache(maxsize=128)
def coefficients_of(kernel: Kernel) -> "Coefficients":
    """Return the coefficients, which remember the work done on them."""
    with naming(kernel):
        return Coefficients(kernel)


class Coefficients:
    """`transform` is None if nothing could be derived, and `obstacle` then says why."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.obstacle = kernel, CALLABLE
        self.transform: Transform | None = None
        self._blocks: dict[int, Any] = {}
        if kernel.formula is not None:
            try:
                self.transform = Transform(kernel.formula)
            except Undecided as reason:
                self.obstacle = str(reason)
        if self.transform is None and not kernel.parameters:
            _ = self.integrals  # raises if the kernel cannot be periodised

    @cached_property
    def integrals(self) -> list[Integral]:
        """The parts of the kernel, ready for quadrature. What theory tells them only saves time."""
        if self.transform is None:
            wrapped, periodic = self.kernel.function or self.kernel.formula, 0
            with suppress(Undecided):
                wrapped, periodic = (wrapped, periodic) if self.kernel.function else separate(wrapped)
            return (guess_integrals(wrapped) if wrapped != 0 else []) + [Integral(periodic, True)] * (periodic != 0)
        return [_integral(part) for part in self.transform.parts]

    @cached_property
    def sampled(self) -> "Sampled":
        """The measured spectrum of a function of floats."""
        from rateaudit.numerics.kernels.sampled import Sampled

        with naming(self.kernel):
            return Sampled.of(self.integrals)

    @cached_property
    def _closed_forms(self) -> list[ClosedForm]:
        """The closed form, and then its simpler versions for large k."""
        if self.transform is None or self.transform.formula is None:
            return []
        return [ClosedForm(formula) for formula in (self.transform.formula, *self.transform.classes[1])]

    @cached_property
    def _modulated(self) -> tuple[list["Modulated"], "Coefficients | None"]:
        """The summands that are modulated Gaussians, and the rest, if the rest is evidently positive."""
        with suppress(Undecided, InputError):
            if self.transform and self.transform.formula is None and not self.kernel.parameters:
                read = {term: modulated_gaussian(term) for term in summands(self.transform.kernel, R)}
                if any(read.values()):
                    from rateaudit.numerics.kernels.modulated import Modulated

                    others = sp.Add(*(term for term, found in read.items() if not found))
                    rest = coefficients_of(Kernel(self.kernel.label, others)) if others != 0 else None
                    form = rest and rest.transform and rest.transform.formula
                    if rest is None or (form is not None and sign(form) in (0, 1)):
                        return [Modulated(*found) for found in read.values() if found], rest
        return [], None

    def _closed_form(self, k: int) -> ClosedForm | None:
        if not self._closed_forms or self.transform is None:
            return None
        start, classes = self.transform.classes
        return self._closed_forms[1 + k % len(classes) if start is not None and k >= start else 0]

    def derived(self, k: int, digits: int) -> Any:
        """Return F(k) from the closed form, or None if there is none."""
        ctx = context(digits + 10)
        series, rest = self._modulated
        if series and k > 0:
            return ctx.fsum([*(part.at(k, digits) for part in series), rest.value(k, digits) if rest else 0])
        if k > 0 and (closed := self._closed_form(k)):
            if (value := ctx.zero if closed.formula == 0 else closed.at(k, digits)) is not None:
                return ctx.convert(value)
        elif k > 0:
            return None
        exact = self.transform.exact(k) if self.transform else None
        if exact in (0, sp.oo, -sp.oo, sp.nan):
            return to_mpmath(exact, (), ctx)()
        value = None if exact is None else ClosedForm(exact).at(k, digits)
        return None if value is None else ctx.convert(value)

    def measured(self, k: int, digits: int, effort: int = _PRECISIONS[-1]) -> Estimate:
        """Integrate at rising precision, up to `effort` digits, until `digits` digits stand."""
        best = None
        with naming(self.kernel):
            for precision in (p for p in _PRECISIONS if min(digits + 4, effort) <= p <= effort):
                try:
                    estimate = total(self.integrals, k, precision)
                except Undecided:
                    if best is None:
                        raise
                    break
                stuck, best = best is not None and estimate.error > best.error / 1000, estimate
                if best.has_digits(digits) or stuck or self.kernel.function:
                    break
        assert best is not None
        return best

    def value(self, k: int, digits: int, effort: int = _PRECISIONS[-1]) -> Any:
        """Return F(k) to `digits` digits. F(0) is ±inf or nan if its integral diverges."""
        if (value := self.derived(k, digits)) is not None:
            return value
        if not (estimate := self.measured(k, digits, effort)).has_digits(digits):
            bound = context(15).nstr(context(15).convert(abs(estimate.value) + estimate.error), 2)
            raise Undecided(f"F({k}) is below {bound} in size, too small for the quadrature to resolve")
        return estimate.value

    def sign(self, k: int) -> int | None:
        """Return the sign of F(k), or None if it is not known."""
        if self.kernel.parameters:
            exact = self.transform.exact(k) if self.transform else None
            return None if exact is None else sign(exact)
        with suppress(Undecided):
            value = self.value(k, 2, effort=64)
            return None if value != value else (value > 0) - (value < 0)
        return None

    def _filler(self, quick: bool) -> "Filler":
        from rateaudit.numerics.kernels.table import Filler

        def accurate(k: int) -> tuple[int, float]:
            value, ctx = self.value(k, 14, effort=64 if quick else 128), context(20)
            return (value > 0) - (value < 0), float(ctx.ln(abs(ctx.convert(value))))

        if self._closed_forms:
            return Filler(accurate, self._floats, budget=200_000)
        return Filler(accurate, self._series and self._series.floats, budget=400 if quick else 2500)

    def _floats(self, k: Any) -> Any:
        return self._closed_form(int(k[0])).floats(k)  # type: ignore[union-attr]

    @cached_property
    def _series(self) -> ClosedForm | None:
        """Many terms of the expansion for large k."""
        with suppress(Undecided):
            if self.transform and self.transform.decay.envelope is not None:
                return ClosedForm(sp.Add(*(part.expansion(12, True).formula for part in self.transform.parts)))
        return None

    def table(self, start: int, stop: int, quick: bool = False) -> Any:
        """Return the signs and the logs of |F(k)| for 1 ≤ start ≤ k < stop, as two rows. `quick` gives up sooner."""
        import numpy as np

        series, rest = self._modulated
        if series:
            logs = [part.logs(np.arange(start, stop)) for part in series] + (
                [rest.table(start, stop)[1]] if rest else []
            )
            return np.array([np.ones(stop - start), np.logaddexp.reduce(logs)])
        filler, filled = self._filler(quick), np.empty((2, stop - start))
        settled, classes = self.transform.classes if self.transform else (None, ())
        middle = min(max(settled or start, start), stop)
        filled[:, : middle - start] = filler.fill(np.arange(start, middle))
        for first in range(middle, min(middle + (period := len(classes) or 1), stop)):
            vanishes = classes and classes[first % period] == 0
            filled[:, first - start :: period] = (
                [[0], [-np.inf]] if vanishes else filler.fill(np.arange(first, stop, period))
            )
        return filled

    def log_values(self, count: int) -> Any:
        """Return log F(0), …, log F(count − 1). Blocks are fixed, so the values do not depend on `count`."""
        import numpy as np

        if self.kernel.parameters:
            raise InputError(
                f"a number is needed in place of {', '.join(map(str, self.kernel.parameters))}. Put it in the kernel."
            )
        if count > MAX_COUNT:
            raise Undecided(f"a spectrum is tabulated to frequency {MAX_COUNT} at most")
        pieces = [np.array([self._log_at_zero])]
        if self.kernel.function:
            return np.concatenate([*pieces, self.sampled.log_values(np.arange(1, count))])[:count]
        for start, stop in pairwise(_BLOCKS):
            if start < count:
                signs, logs = self._blocks[start] if start in self._blocks else self.table(start, stop)
                if np.any(signs < 0):
                    k = start + np.argmax(signs < 0)
                    raise InputError(f'kernel "{self.kernel}": it is indefinite: F({k}) is negative. Use another.')
                if start <= 2**20:
                    self._blocks[start] = signs.astype(np.int8), logs
                pieces.append(logs)
        return np.concatenate(pieces)[:count]

    @cached_property
    def _log_at_zero(self) -> float:
        ctx = context(20)
        if self.kernel.function:
            try:
                estimate = self.measured(0, 2)
            except Undecided:
                return float("inf")
            return float(ctx.ln(ctx.convert(estimate.value))) if estimate.has_digits(2) else float("-inf")
        value = ctx.convert(self.value(0, 14))
        return float(ctx.ln(value)) if ctx.isfinite(value) else float("inf")


def _integral(part: Part) -> Integral:
    knots = [piece.start for piece in part.pieces[1:]]
    points = (
        None if part.closed_form is not None or (part.tail.oscillates and not part.tail.trend) else part.singular_points
    )
    if points:
        return Integral(part.pieces[0].formula, part.periodic, height=sp.im(points[0]))
    return Integral(part.formula, part.periodic, knots)

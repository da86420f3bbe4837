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
from rateaudit.numerics.kernels.integrals import Estimate, Integral, guess_integrals, total
from rateaudit.numerics.kernels.values import ClosedForm
from rateaudit.theory.kernels.algebra import sign
from rateaudit.theory.kernels.decay import summands_of
from rateaudit.theory.kernels.modulation import modulation_of
from rateaudit.theory.kernels.parts import Part
from rateaudit.theory.kernels.pieces import separate
from rateaudit.theory.kernels.transform import Transform

if TYPE_CHECKING:
    from rateaudit.numerics.kernels.modulated import ModulatedGaussian, ModulatedTail
    from rateaudit.numerics.kernels.sampled import Sampled
    from rateaudit.numerics.kernels.table import Filler

MAX_COUNT = 2**25
CALLABLE = "a function of floats earns numerical evidence only; give a formula in r for a proof"
_PRECISIONS = (12, 18, 32, 64, 128, 256)
_LONG_SERIES = 150  # operations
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
    def _terms(self) -> list["Coefficients"]:
        """The terms of a sum that has no closed form. Those that have one count as one term."""
        if self.transform is None or self.transform.formula is not None or self.kernel.parameters:
            return []
        closed, others = sp.sift(self.transform.terms, lambda term: term.formula is not None, binary=True)
        groups = [[term] for term in others] + [closed] * bool(closed)
        with suppress(InputError):
            found = [Coefficients(Kernel(self.kernel.label, sp.Add(*(t.kernel for t in group)))) for group in groups]
            return found if others else []
        return []

    @cached_property
    def _modulated(self) -> "ModulatedGaussian | ModulatedTail | None":
        """The series for a locally periodic kernel."""
        if self.transform is None or self.kernel.parameters or self._terms:
            return None
        with suppress(Undecided, InputError):
            if found := modulation_of(self.transform.kernel):
                from rateaudit.numerics.kernels.modulated import ModulatedGaussian, ModulatedTail

                if found.gaussian:
                    return ModulatedGaussian(*found.gaussian, found.kappa, found.omega)
                if spectrum := found.slow_spectrum:
                    return ModulatedTail(*spectrum, found.kappa, found.omega)
        return None

    def _closed_form(self, k: int) -> ClosedForm | None:
        if not self._closed_forms or self.transform is None:
            return None
        start, classes = self.transform.classes
        return self._closed_forms[1 + k % len(classes) if start is not None and k >= start else 0]

    def derived(self, k: int, digits: int) -> Any:
        """Return F(k) from the closed form, or None if there is none."""
        ctx = context(digits + 10)
        if self.transform and self.transform.skips(k):
            return ctx.zero
        if self._modulated:
            return ctx.convert(self._modulated.at(k, digits))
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
                saddles = digits + 10 if best is not None and precision > 64 and effort == _PRECISIONS[-1] else 0
                try:
                    estimate = self._estimate(k, precision, saddles)
                except Undecided:
                    if best is None:
                        raise
                    break
                stuck = best is not None and estimate.error > best.error / 1000
                best = estimate if best is None or estimate.error < best.error else best
                if best.has_digits(digits) or stuck or self.kernel.function:
                    break
        assert best is not None
        return best

    def _estimate(self, k: int, precision: int, saddles: int = 0) -> Estimate:
        """Take a sum term by term, so that each term has its own scale and only those that need it are integrated."""
        if not self._terms or not (k or all(term.transform and term.transform.integrable for term in self._terms)):
            return total(self.integrals, k, precision, saddles)
        shares, ctx = [], context(precision + 10)
        for term in self._terms:
            value = term.derived(k, precision)
            shares.append(
                term._estimate(k, precision, saddles) if value is None else (value, abs(value) / 10**precision)
            )
        return Estimate(*map(ctx.fsum, zip(*shares, strict=True)))

    def value(self, k: int, digits: int, effort: int = _PRECISIONS[-1]) -> Any:
        """Return F(k) to `digits` digits. F(0) is ±inf or nan if its integral diverges."""
        if (value := self.derived(k, digits)) is not None:
            return value
        if not (estimate := self.measured(k, digits, effort)).has_digits(digits):
            raise Undecided(estimate.shortfall(k))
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
        return Filler(accurate, self._series.floats if self._series else None, budget=400 if quick else 2500)

    def _floats(self, k: Any) -> Any:
        return self._closed_form(int(k[0])).floats(k)  # type: ignore[union-attr]

    @cached_property
    def _series(self) -> ClosedForm | None:
        """As many terms of the expansion for large k as stay short."""
        series = None
        with suppress(Undecided):
            if self.transform and self.transform.decay.envelope is not None:
                expanded = summands_of(self.transform.parts)
                for depth in (6, 8, 12):
                    series = ClosedForm(sp.Add(*(part.expansion(depth, True).formula for part in expanded)))
                    if sp.count_ops(series.formula) > _LONG_SERIES:
                        break
        return series

    def table(self, start: int, stop: int, quick: bool = False) -> Any:
        """Return the signs and the logs of |F(k)| for 1 ≤ start ≤ k < stop, as two rows. `quick` gives up sooner."""
        import numpy as np

        if self._modulated:
            return np.array([np.ones(stop - start), self._modulated.logs(np.arange(start, stop))])
        if any(term._modulated for term in self._terms):
            with suppress(Undecided):
                signs, logs = np.stack([term.table(start, stop, quick) for term in self._terms], axis=1)
                if signs.min() >= 0:
                    return np.array([signs.max(axis=0), np.logaddexp.reduce(logs)])
        filler, filled = self._filler(quick), np.empty((2, stop - start))
        settled, classes = self.transform.classes if self.transform else (None, ())
        middle = min(max(settled or start, start), stop)
        filled[:, : middle - start] = filler.fill(np.arange(start, middle))
        for first in range(middle, min(middle + (period := len(classes) or 1), stop)):
            vanishes = classes and classes[first % period] == 0
            filled[:, first - start :: period] = (
                np.array([[0], [-np.inf]]) if vanishes else filler.fill(np.arange(first, stop, period))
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
    knots = [piece.start for piece in part.pieces[1:]] + ([] if part.periodic else part.bumps)
    points = (
        None if part.closed_form is not None or (part.tail.oscillates and not part.tail.trend) else part.singular_points
    )
    if points is not None and not knots:
        return Integral(part.pieces[0].formula, part.periodic, height=sp.im(points[0]) if points else sp.oo)
    return Integral(part.formula, part.periodic, knots)

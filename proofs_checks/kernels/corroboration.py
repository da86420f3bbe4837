"""Puts what theory derived about a spectrum to the numerical witness."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from rateaudit.core.display import Table, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context
from rateaudit.core.kernels import Kernel
from rateaudit.core.printing import as_decimal
from rateaudit.core.symbols import K
from rateaudit.numerics.kernels.values import ClosedForm
from rateaudit.proofs_checks.kernels.coefficients import Coefficients, coefficients_of
from rateaudit.proofs_checks.verdict import Evidence

Point = Mapping[sp.Symbol, sp.Expr]
FREQUENCIES = (1, 2, 5, 50, 1000)


@dataclass(frozen=True)
class Corroboration:
    """`agrees` is None if the numbers say nothing either way."""

    agrees: bool | None
    evidence: Evidence


def witness_of(parameters: tuple[sp.Symbol, ...]) -> dict[sp.Symbol, sp.Expr]:
    """Return distinct, unremarkable values."""
    return {name: sp.Rational(2 * index + 3, index + 2) for index, name in enumerate(parameters)}


def at_point(point: Point) -> Any:
    """Return " at a = 1, b = 2", or nothing."""
    return line(" at ", joined(", ", (line(name, " = ", value) for name, value in point.items()))) if point else line()


def number(formula: sp.Expr, k: int, digits: int = 15) -> Any:
    """Evaluate a formula in k. A value that cannot be told from 0 is 0."""
    return context(digits + 10).convert(ClosedForm(formula).at(k, digits) or 0)


@lru_cache(maxsize=128)
def corroborate(kernel: Kernel) -> tuple[Corroboration, ...]:
    """Check the closed form against quadrature, and the leading term against the coefficients."""
    transform, point = coefficients_of(kernel).transform, witness_of(kernel.parameters)
    checks = []
    if transform is None:
        return ()
    for check in (_closed_form, _leading_term, _order):
        with suppress(Undecided, InputError):
            checks.append(check(kernel, coefficients_of(kernel.at(point)), point))
    return tuple(check for check in checks if check)


def _closed_form(kernel: Kernel, numeric: Coefficients, point: Point) -> Corroboration | None:
    transform = coefficients_of(kernel).transform
    if transform is None or transform.formula is None:
        return None
    general = ClosedForm(transform.formula.xreplace(point))
    pairs = [(k, general.at(k, 15) if point else numeric.derived(k, 15)) for k in FREQUENCIES]
    derived = {k: value for k, value in pairs if value is not None}
    size = max(map(abs, derived.values()), default=0)
    for effort in (12, 32):
        measured = {k: numeric.measured(k, effort, effort) for k in derived}
        if not size or any(estimate.error < 1e-6 * size for estimate in measured.values()):
            break
    agrees = all(
        abs(value - e.value) <= 10 * e.error + abs(value) / 10**13
        for value, e in zip(derived.values(), measured.values(), strict=True)
    )
    rows = tuple(
        (k, as_decimal(derived[k], 12), as_decimal(e.value, 12), as_decimal(e.error, 1))
        for k, e in measured.items()
        if e.has_digits(3) or not agrees
    )
    if not rows:
        return None
    table = Table("", ("k", "closed form", "quadrature", "error of quadrature"), rows)
    summary = line(
        f"Quadrature of the kernel {'agrees' if agrees else 'disagrees'} with the closed form", at_point(point), "."
    )
    return Corroboration(agrees, Evidence("numerical", summary, (table,)))


def _leading_term(kernel: Kernel, numeric: Coefficients, point: Point) -> Corroboration | None:
    """Go out until F(k) meets its leading term. Settling on another multiple of it is a conflict."""
    transform = coefficients_of(kernel).transform
    if transform is None or not transform.decay.leading or transform.decay.envelope == 0:
        return None
    leading = [formula.xreplace(point) for formula in transform.decay.leading]
    misses: dict[int, Any] = {}
    # Until k is far beyond the kernel's own scales, F(k) may rest at another multiple of its leading term.
    beyond = 100 * max(max(abs(n.p), n.q) for n in sp.Tuple(2, numeric.kernel.formula).atoms(sp.Rational)) ** 2
    with suppress(Undecided):
        for start in (100**power for power in range(1, 13 if transform.formula is not None else 4)):
            block = range(
                start, start + max(len(leading) if len(leading) < 5 else 4, 1 + 2 * leading[0].has(sp.sin, sp.cos))
            )
            expected = {k: number(leading[k % len(leading)], k, 8) for k in block}
            if size := max(map(abs, expected.values())):
                misses[start] = max(abs(_near(numeric, k, size) - value) for k, value in expected.items()) / size
                if misses[start] < 0.01:
                    break
    if not misses:
        return None
    *earlier, (k, miss) = misses.items()
    stuck = len(earlier) > 1 and k > beyond and miss > 0.01 and abs(earlier[-1][1] - miss) < 1e-4 * miss
    agrees = False if stuck else True if miss < 0.01 else None
    gap = f"{float(100 * miss):.2g}%" if 1e-6 < miss < 0.5 else "under 0.0001%" if miss < 0.5 else "over 50%"
    verdict = {True: "", False: ", and comes no nearer", None: ", so the numbers do not yet confirm it"}[agrees]
    summary = line(f"Near k = {k:.7g}, F(k) differs from its leading term by {gap}", at_point(point), f"{verdict}.")
    return Corroboration(agrees, Evidence("numerical", summary))


def _order(kernel: Kernel, numeric: Coefficients, point: Point) -> Corroboration | None:
    """Show the ratio of F(k) to an order that comes without a leading term."""
    transform = coefficients_of(kernel).transform
    if transform is None or transform.decay.leading or (order := transform.decay.order) is None:
        return None
    ratios = {k: numeric.value(k, 4, effort=32) / number(order.xreplace(point), k, 6) for k in (10**2, 10**4, 10**6)}
    shown = ", ".join(f"{as_decimal(ratio, 3)} at k = {k}" for k, ratio in ratios.items())
    steady = 0 < max(ratios.values()) < 10 * min(ratios.values())
    summary = line("The ratio of F(k) to its order", at_point(point), f" is {shown}.")
    return Corroboration(steady or None, Evidence("numerical", summary))


def _near(numeric: Coefficients, k: int, size: Any) -> Any:
    """Return F(k) to within a millionth of `size`."""
    if (value := numeric.derived(k, 8)) is not None:
        return value
    for effort in (18, 32, 64):
        if (estimate := numeric.measured(k, effort, effort)).error < size / 10**6:
            return estimate.value
    raise Undecided(f"F({k}) is too small for the quadrature")


def fitted_decay(kernel: Kernel) -> Evidence | None:
    """Describe how the measured coefficients of a function of floats fall."""
    sampled = coefficients_of(kernel).sampled
    try:
        (_, p, c, g), miss = sampled.tail()
    except Undecided:
        return None
    p, c, g = (sp.Float(weight, 3) if weight else sp.S.Zero for weight in (p, c, g))
    fit = K**-p * sp.exp(-c * K - g * K**2)
    summary = line(
        f"Up to frequency {int(sampled.k[-1])}, where measuring stops, the coefficients fall like ",
        fit,
        f", to within a factor {min(2.718281828**miss, 1e99):.2f}. Risks continue them by this fit.",
    )
    return Evidence("numerical", summary)

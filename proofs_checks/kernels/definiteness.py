"""Whether a kernel is positive definite on the circle. A scan of frequencies may refute; only theory proves."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.kernels import Kernel
from rateaudit.core.printing import as_decimal, as_text
from rateaudit.proofs_checks.kernels.coefficients import Coefficients, coefficients_of

Definite = Literal["strict", "semidefinite", "conditional", "indefinite"]
SCAN, LONG_SCAN = 2**12, 2**20
_ONE_BY_ONE = 16


@dataclass(frozen=True)
class Definiteness:
    """`first_offence` is the first negative coefficient or, if none is known, the first zero."""

    definite: Definite | None
    reason: str
    first_offence: int | None = None
    non_negative: bool = False
    """True if no F(k) is negative, by proof."""
    scanned: int = 0
    """F(k) was found not to be negative below this frequency."""


@dataclass
class _Scan:
    reached: int
    negative: int | None = None
    zero: int | None = None


@lru_cache(maxsize=128)
def definiteness_of(kernel: Kernel) -> Definiteness:
    """Combine a proof for large k with the signs of the first coefficients."""
    coefficients = coefficients_of(kernel)
    transform = coefficients.transform
    if transform is None:
        scan = _scan_function(coefficients) if kernel.function else _scan(coefficients, 0, _ONE_BY_ONE, SCAN)
        return _indefinite(coefficients, scan) if scan.negative is not None else _unproved(scan, coefficients.obstacle)
    proof, first = transform.positivity, 0 if transform.integrable else 1
    if proof is None:
        doomed = transform.decay.goes_negative
        scan = _scan(coefficients, first, _ONE_BY_ONE, LONG_SCAN if doomed else SCAN)
        if doomed or scan.negative is not None:
            return _indefinite(coefficients, scan)
        hint = "the answer may depend on the parameters; give them values" if kernel.parameters else "no rule applies"
        return _unproved(scan, hint)
    head = proof.start if proof.strict else max(proof.start + len(transform.classes[1]), _ONE_BY_ONE)
    scan = _scan(coefficients, first, head, 0 if proof.strict else 4 * SCAN)
    if scan.negative is not None:
        return _indefinite(coefficients, scan, only_zero=proof.start <= 1)
    if scan.reached < proof.start:
        return _unproved(scan, f"F(k) ≥ 0 for k ≥ {proof.start}, but the sign of F({scan.reached}) is not settled")
    checked = "" if proof.start <= 1 else f" for k ≥ {proof.start}, and each earlier coefficient was computed"
    checked += "; and F(0) was computed" if proof.start == 1 and not first else ""
    argument = f"{proof.argument}{checked}"
    if scan.zero is not None:
        reason = f"F({scan.zero}) = 0, so that frequency is never estimated. No F(k) is negative: {argument}."
        return Definiteness("semidefinite", reason, scan.zero, True)
    if not proof.strict:
        return Definiteness(None, f"No F(k) is negative: {argument}. Whether any is 0 is not settled.", None, True)
    if transform.integrable:
        return Definiteness("strict", f"Every F(k) is positive: {argument}.", None, True)
    diverges = "The wrapping sum diverges"
    if transform.integrable is None:
        diverges += f" unless {as_text(-transform.parts[0].tail.power > 1)}, when the kernel is strictly definite"
    reason = f"F(k) is positive for k ≥ 1: {argument}. {diverges}, so the constant is left unpenalised."
    return Definiteness("conditional", reason, None, True)


def _scan(coefficients: Coefficients, first: int, head: int, limit: int) -> _Scan:
    """Take frequencies one by one up to `head`, then in blocks up to `limit`."""
    scan = _Scan(first)
    for k in range(first, max(head, first)):
        if (side := coefficients.sign(k)) is None or side < 0:
            scan.negative = None if side is None else k
            return scan
        scan.reached, scan.zero = k + 1, k if side == 0 and scan.zero is None else scan.zero
    settled = scan.zero is not None and coefficients.transform is not None and coefficients.transform.positivity
    with suppress(Undecided):
        while scan.reached < limit and not coefficients.kernel.parameters and not settled:
            signs = coefficients.table(scan.reached, 2 * scan.reached, quick=True)[0]
            if scan.zero is None and not signs.all():
                scan.zero = scan.reached + int((signs == 0).argmax())
            if signs.min() < 0 and coefficients.sign(k := scan.reached + int((signs < 0).argmax())) == -1:
                return _Scan(k, negative=k)
            scan.reached *= 2
    return scan


def _scan_function(coefficients: Coefficients) -> _Scan:
    if coefficients.sign(0) == -1:
        return _Scan(0, negative=0)
    k, values = coefficients.sampled.k, coefficients.sampled.values
    if not (values < 0).any():
        return _Scan(int(k[-1]) + 1 if len(k) else 1)
    index = int((values < 0).argmax())
    low, high = int(k[index - 1]) if index else 0, int(k[index])
    while high - low > 1:
        low, high = (low, middle) if coefficients.sign(middle := (low + high) // 2) == -1 else (middle, high)
    return _Scan(high, negative=high)


def _unproved(scan: _Scan, obstacle: str) -> Definiteness:
    found = (
        f"No negative coefficient was found below frequency {scan.reached}, but a scan proves nothing"
        if scan.reached > 1
        else "No proof was found"
    )
    zero = "" if scan.zero is None else f" F({scan.zero}) = 0."
    return Definiteness(None, f"{found}: {obstacle}.{zero}", scan.zero, scanned=scan.reached)


def _indefinite(coefficients: Coefficients, scan: _Scan, only_zero: bool = False) -> Definiteness:
    kernel, k = coefficients.kernel, scan.negative
    if k is None:
        where = "depends on the parameters" if kernel.parameters else f"is at or beyond frequency {scan.reached}"
        reason = f"The leading term of F(k) is negative infinitely often. The first negative coefficient {where}."
    elif kernel.parameters:
        reason = f"F({k}) is negative."
    else:
        value = coefficients.measured(k, 5).value if kernel.function else coefficients.value(k, 5)
        reason = f"F({k}) = {as_decimal(value, 5)} is negative."
    if only_zero:
        reason += " No other is, so the kernel is conditionally positive definite: add a constant to it."
    elif k is not None and k <= 1 and coefficients.transform is not None:
        with suppress(InputError, Undecided):
            opposite = coefficients_of(Kernel(f"-({kernel})", -coefficients.transform.kernel)).transform
            if opposite and opposite.positivity and opposite.positivity.strict and opposite.positivity.start <= 1:
                kind = "" if opposite.integrable and opposite.positivity.start == 0 else "conditionally "
                reason += f" Minus the kernel is {kind}positive definite."
    return Definiteness("indefinite", reason, k, scanned=scan.reached)

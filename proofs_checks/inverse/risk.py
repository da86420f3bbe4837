"""The worst-case risk at one noise level, in numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rateaudit.core.display import Block, Curve, Line, Result, Table, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.formula import MAX_LOG_DIGITS, parse_log
from rateaudit.core.printing import as_decimal
from rateaudit.core.problem import Model, Problem
from rateaudit.numerics.inverse.evaluation import is_tabulated, risk_parts
from rateaudit.numerics.inverse.pinsker import pinsker_risk
from rateaudit.numerics.inverse.sequences import working_context
from rateaudit.numerics.kernels.tuning import KernelRiskCurve
from rateaudit.proofs_checks.inverse.models import echo, numerical_model

MAX_DIGITS = 200
_LABELS = {
    "eps": "eps",
    "lam": "lam",
    "bias2": "squared bias",
    "variance": "variance",
    "risk": "risk",
    "relative_error": "relative error",
    "worst_index": "worst coefficient",
    "pinsker": "Pinsker risk",
    "ratio": "risk / Pinsker",
}


@dataclass(frozen=True)
class Risk(Result):
    """Numbers are decimal strings, since they may lie far outside the range of a float. Infinity is "inf"."""

    problem: dict[str, Any]
    eps: str
    lam: str
    bias2: str
    variance: str
    risk: str
    relative_error: str
    """An estimate of the relative error of the three numbers above."""
    digits: int
    """How many digits are given; fewer than were asked for if `reason` says so."""
    worst_index: str
    pinsker: str | None = None
    ratio: str | None = None
    reason: str | None = None
    _echo: Sequence[Line] = field(default=(), repr=False)

    def blocks(self) -> Sequence[Block]:
        rows = tuple((label, getattr(self, key)) for key, label in _LABELS.items() if getattr(self, key))
        return [*self._echo, Table("", ("", ""), rows), *([line(f"Note: {self.reason}.")] if self.reason else [])]


@dataclass(frozen=True)
class TuningRange(Result):
    """The λ whose risk is within a given share of the best."""

    best: Risk
    lam: str
    low: str
    high: str
    curve: Curve
    """Risk over the best risk, against log10 λ."""


def _log(number: object, label: str, digits: int = 30) -> Any:
    return to_mpmath(parse_log(number, label), (), context(MAX_LOG_DIGITS + digits + 20))()


def _exp(log_value: Any, digits: int) -> Any:
    ctx = working_context(digits, float(log_value))
    return ctx.exp(ctx.convert(log_value))


def _decimal(log_value: Any, digits: int) -> str:
    """Return the number with this log, without trailing zeros."""
    return (
        re.sub(r"\.?0*(e.*)?$", r"\1", text, count=1)
        if "." in (text := as_decimal(_exp(log_value, digits), digits))
        else text
    )


def risk(problem: Problem, eps: object, lam: object = None, digits: int = 30) -> Risk:
    """Return the worst-case risk at `lam`, or else at the best λ together with Pinsker's risk.

    The best λ attains the least risk to about 12 digits; the numbers given are those at that λ, to `digits` digits.

    >>> risk(Problem(operator="1/k", space="k^2", penalty="k^4"), eps=1, lam="1e-18", digits=12).variance
    '261799387.799'
    """
    if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
        raise InputError(f'digits "{digits}": give a whole number from 1 to {MAX_DIGITS}.')
    log_eps = _log(eps, "eps", digits)
    log_lam = None if lam is None else _log(lam, "lam", digits)
    model = numerical_model(problem)
    if log_lam is None:
        return _risk_at(problem, model, log_eps, KernelRiskCurve(model, log_eps).best().log_lam, digits, tuned=True)
    return _risk_at(problem, model, log_eps, log_lam, digits, tuned=False)


def _risk_at(problem: Problem, model: Model, log_eps: Any, log_lam: Any, digits: int, tuned: bool) -> Risk:
    ctx, reasons, input_digits = context(digits + 10), [], max(digits, 20)
    if tuned:  # the numbers are those at λ as it is printed
        log_lam = _log(_decimal(log_lam, input_digits), "lam", digits)
    parts = risk_parts(model, log_lam, digits)
    (bias, index), (total, error) = parts.bias, parts.variance
    noise = ctx.convert(_exp(2 * log_eps, digits))
    variance, shown = noise * total, digits
    relative = max(ctx.convert(error) / total if 0 < total < ctx.inf else 0, ctx.mpf(10) ** -(digits + 2))
    if relative > ctx.mpf(10) ** -digits:
        shown = max(1, int(-ctx.log10(relative)))
        how = "is summed term by term in double precision" if is_tabulated(model) else "converges slowly"
        reasons.append(f"the variance {how}, which gives {shown} digits")
    if ctx.inf in (bias, total):
        reasons.append(f"the {'bias is unbounded over the space' if bias == ctx.inf else 'variance sum diverges'}")
    pinsker = None
    if tuned:
        try:
            pinsker = ctx.convert(pinsker_risk(model, log_eps, digits))
        except Undecided as reason:
            reasons.append(str(reason))
    value = variance + bias
    return Risk(
        problem=problem.options(),
        eps=_decimal(log_eps, input_digits),
        lam=_decimal(log_lam, input_digits),
        bias2=as_decimal(bias, shown),
        variance=as_decimal(variance, shown),
        risk=as_decimal(value, shown),
        relative_error=as_decimal(relative, 1),
        digits=shown,
        worst_index=str(int(index)) if index < 10**15 else as_decimal(index, 6),
        pinsker=None if pinsker is None else as_decimal(pinsker, digits),
        ratio=None if pinsker is None else as_decimal(value / pinsker, shown),
        reason="; ".join(reasons) or None,
        _echo=echo(problem),
    )


def tuning_range(problem: Problem, eps: object, excess: float = 0.1) -> TuningRange:
    """Return the best λ and the range round it in which the risk exceeds the best by at most `excess`."""
    model, log_eps = numerical_model(problem), _log(eps, "eps")
    curve = KernelRiskCurve(model, log_eps)
    best, ctx = curve.best(), curve.ctx
    if best.risk == ctx.inf:
        raise Undecided("the risk is infinite for every λ")
    low, high = curve.within(best, excess)
    margin = min(high - best.log_lam, best.log_lam - low, abs(best.log_lam) + 5)
    ends = max(low, best.log_lam - 4 * margin) - margin, min(high, best.log_lam + 4 * margin) + margin
    for log_lam in ctx.linspace(*ends, 24):
        curve.at(log_lam)
    shown = [point for point in curve.samples() if ends[0] <= point.log_lam <= ends[1] and point.risk < 10 * best.risk]
    x, y = zip(*((float(point.log_lam / ctx.ln10), float(point.risk / best.risk)) for point in shown), strict=True)
    lam, lowest, highest = (_decimal(log_lam, 4) for log_lam in (best.log_lam, low, high))
    least = _risk_at(problem, model, log_eps, best.log_lam, 7, tuned=True)
    return TuningRange(least, lam, lowest, highest, Curve("risk / best", x, y))

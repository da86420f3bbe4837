"""Tests the symbolic route's maximisers, thresholds and witnesses by direct maximisation."""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, line
from rateaudit.core.surrogates import ETA, THETA
from rateaudit.core.symbols import X, parameters_of
from rateaudit.numerics.surrogates.values import ConditionalValue
from rateaudit.proofs_checks.surrogates.results import Binary, Finding, Withholding

SHARES = (sp.Rational(61, 101), sp.Rational(89, 101))


def contradiction(phi: sp.Expr, setting: str, finding: Finding, point: Mapping[sp.Symbol, sp.Expr]) -> Line | None:
    """Return what direct maximisation finds wrong with a finding, at these values of the parameters."""
    witness = finding.witness
    if witness is not None and witness.parameters:
        found = _contradiction(phi, setting, [(witness.eta, witness.f)], witness.parameters)
        witness = None
    else:
        found = None
    claimed = [(witness.eta, witness.f)] if witness else []
    if isinstance(finding, Withholding) and finding.delta is not None:
        claimed.append((1 - finding.cost, finding.delta))
    if isinstance(finding, Binary) and finding.maximiser is not None:
        claimed += [(eta, finding.maximiser.subs(point).subs(ETA, eta)) for eta in SHARES]
    found = found or _contradiction(phi, setting, claimed, point)
    if not found and isinstance(finding, Binary) and finding.maximiser is not None and finding.psi:
        return next(_psi_faults(phi.subs(point), finding.maximiser.subs(point), finding.psi.subs(point)), None)
    return found


def _contradiction(phi: sp.Expr, setting: str, claimed: list[tuple[Any, Any]], point: Any) -> Line | None:
    """Look for scores that beat a claimed maximiser. A limit at infinity or at a jump cannot be tested so."""
    phi = phi.subs(point)
    for eta, f in claimed:
        if f is None or parameters_of(phi):
            continue
        eta, f = (sp.Tuple(*part).subs(point) if isinstance(part, tuple) else part.subs(point) for part in (eta, f))
        if f.has(sp.oo, -sp.oo, sp.nan, sp.zoo) or f.free_symbols or eta.free_symbols:
            continue
        value = ConditionalValue(phi)
        if isinstance(f, sp.Tuple):
            better = value.beats_scores(setting, eta, f) if len(f) > 2 else None
        else:
            better = None if _jumps_at(value, f) else value.beats(eta, f)
        if better is not None:
            return line(f"in the {setting} setting at η = ", eta, ", direct maximisation beats the score ", f, ".")
    return None


def _jumps_at(value: ConditionalValue, f: sp.Expr) -> bool:
    score = value.number(f)
    step, noise = (1 + abs(score)) * value.ctx.mpf(10) ** -28, value.noise([score])
    return any(abs(value.phi(s * score + step) - value.phi(s * score - step)) > noise for s in (1, -1)) or any(
        abs(value.phi(s * score + step) - value.phi(s * score)) > noise for s in (1, -1)
    )


def _psi_faults(phi: sp.Expr, maximiser: sp.Expr, psi: sp.Expr) -> Iterator[Line]:
    for eta in SHARES:
        f, gain = maximiser.subs(ETA, eta), psi.subs(THETA, 2 * eta - 1)
        if phi.free_symbols <= {X} and f.is_number and gain.is_number and not sp.Tuple(f, gain).has(sp.oo, sp.nan):
            value = ConditionalValue(phi)
            score = value.number(f)
            direct = value.two_arms(value.number(eta), score) - value.phi(value.ctx.zero)
            if not abs(direct - value.number(gain)) <= value.noise([score]):
                yield line("at θ = ", 2 * eta - 1, f", direct maximisation gives ψ = {float(direct):.10g}.")

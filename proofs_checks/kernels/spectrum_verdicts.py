"""Judges claims about the order of a kernel's spectrum, and about its exact values."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, Table, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.kernels import Kernel
from rateaudit.core.printing import as_decimal
from rateaudit.core.symbols import K, R, parameters_of
from rateaudit.numerics.kernels.values import ClosedForm
from rateaudit.proofs_checks.cases import tally
from rateaudit.proofs_checks.kernels.coefficients import coefficients_of
from rateaudit.proofs_checks.kernels.corroboration import Point, at_point, corroborate, fitted_decay, number
from rateaudit.proofs_checks.kernels.definiteness import definiteness_of
from rateaudit.proofs_checks.kernels.results import F
from rateaudit.proofs_checks.kernels.verdicts import Outcome, about, corroborated, trial_points
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.kernels.algebra import factor, linear_in_waves, sign
from rateaudit.theory.kernels.sizes import tidy
from rateaudit.theory.kernels.transform import Transform
from rateaudit.theory.kernels.waves import on_residue
from rateaudit.theory.orders.expansion import Expansion
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.orders.series import Scale, with_enough_terms

_COMPARED = (1, 2, 3, 4, 5, 7, 12, 50, 201, 10_000)


def judge_decay(
    kernel: Kernel, order: sp.Expr, assumptions: Sequence[Any] = (), upper_bound: bool = False, weights: bool = False
) -> Verdict:
    """Judge that |F(k)| is of this order, or at most of it. With `weights`, F(k) must also be positive."""
    subject = (
        line(" has penalty weights 1/", F, " of order ", 1 / order)
        if weights
        else line(" has a spectrum of order ", "at most " * upper_bound, order)
    )
    statement = line(about(kernel, assumptions), subject, ".")
    transform = coefficients_of(kernel).transform
    if transform is None or (decay := transform.decay).envelope is None:
        return _measured_decay(kernel, order, statement, upper_bound)
    found = definiteness_of(kernel)
    no_weights = weights and (found.definite == "indefinite" or found.first_offence is not None)

    def task(scale: Scale) -> Outcome:
        claimed = Expansion(scale, K).log(order)
        if no_weights or decay.envelope == 0 or (decay.irregular and not upper_bound):
            return Outcome(upper_bound and not no_weights)
        trend = (Expansion(scale, K).log(decay.envelope) - claimed).trend()
        if not upper_bound and not trend and decay.order is None:
            raise Undecided(str(decay.obstacle))
        if weights and not trend and found.definite is None:
            raise Undecided(found.reason.rstrip("."))
        return Outcome(trend <= 0 if upper_bound else trend == 0)

    cases = explore(lambda region: with_enough_terms(task, region), assumptions)
    outcome = tally(cases, parameters_of(transform.kernel, order, *assumptions))
    truth = line("|", F, "| is of order ", decay.order, ".")
    if decay.order is None:
        truth = line("|", F, "| is at most of order ", decay.envelope, f", but {decay.obstacle}.")
    truth = line(truth, f" The kernel gives no penalty. {found.reason}") if no_weights else truth
    evidence = (Evidence("symbolic", decay.derivation),)
    if outcome.status != Status.REFUTED:
        reason = truth if outcome.status == Status.PROVED else line(f"Cannot tell: {outcome.reason}.")
        return corroborated(kernel, Verdict(outcome.status, statement, reason, outcome.holds_when, evidence=evidence))
    verified = any(check.agrees for check in corroborate(kernel))
    formulas = {"decay": decay.order, "envelope": decay.envelope, "spectrum": transform.formula}
    correction = Correction(line(truth, _kernel_with(order) if weights else line()), verified, formulas)
    example = _drift(kernel, order, outcome.point or {}, decay.irregular and not upper_bound)
    return corroborated(
        kernel, Verdict(Status.REFUTED, statement, truth, outcome.holds_when, example, correction, evidence)
    )


def _kernel_with(spectrum: sp.Expr) -> Line:
    """Find the kernel that does have this spectrum, by transforming it back, and check it by transforming again."""
    with suppress(InputError, Undecided):
        inverse = Transform(spectrum.xreplace({K: R})).formula
        if inverse is not None and _equal(Transform(found := inverse.xreplace({K: R}) / (2 * sp.pi)), spectrum):
            return line(" The kernel with exactly the claimed weights is ", found, ".")
    return line()


def _drift(kernel: Kernel, order: sp.Expr, point: Point, dips: bool) -> Counterexample:
    """Show F(k) over the claimed order: far out, or where it dips lowest."""
    coefficients, claimed, ratios = coefficients_of(kernel.at(point)), order.xreplace(point), {}
    with suppress(Undecided):
        frequencies = [10, 1000, 100_000]
        if dips:
            import numpy as np

            envelope = coefficients.transform.decay.envelope if coefficients.transform else 1
            relative = coefficients.table(1, 1025)[1] - np.nan_to_num(
                np.log(ClosedForm(envelope).floats(np.arange(1.0, 1025)))
            )
            frequencies = sorted(
                {int(relative[:stop].argmin()) + 1 for stop in (4, 64, 1024)} | {int(relative.argmax()) + 1}
            )
        for k in frequencies:
            if scale := number(claimed, k):
                ratios[k] = as_decimal(coefficients.value(k, 4, effort=64) / scale, 4)
    shown = ", ".join(f"{ratio} at k = {k}" for k, ratio in ratios.items())
    return Counterexample(
        line("The ratio of ", F, " to ", claimed, at_point(point), f" is {shown}."), point, {"ratio": ratios}
    )


def _measured_decay(kernel: Kernel, order: sp.Expr, statement: Line, upper_bound: bool) -> Verdict:
    """Numbers can support an order of decay. They cannot refute one, since it concerns frequencies beyond them."""
    coefficients, ratios = coefficients_of(kernel), {}
    obstacle = coefficients.transform.decay.obstacle if coefficients.transform else coefficients.obstacle
    if kernel.function is None or parameters_of(order):
        return Verdict(Status.UNDECIDED, statement, line(f"Cannot tell: {obstacle}."))
    sampled = coefficients.sampled
    for k, value in zip(map(int, sampled.k[: sampled.clear]), sampled.values.tolist(), strict=False):
        ratios[k] = abs(value) / scale if (scale := number(order, k, 8)) else float("inf")
    last = max(ratios, default=0)
    spans = [[ratio for k, ratio in ratios.items() if last / 2 ** (n + 1) < k <= last / 2**n] for n in range(3)]
    if not all(spans[:2]) or sampled.ends_abruptly:
        return Verdict(
            Status.UNDECIDED, statement, line("Too few coefficients stand above the round-off of the function.")
        )
    spans = [span for span in spans if span]
    highs, lows = [max(span) for span in spans], [min(span) for span in spans]
    steady = highs[0] <= 1.1 * highs[-1] and (
        upper_bound or (highs[0] * 1.1 >= highs[-1] and min(lows) > max(highs) / 20)
    )
    rows = tuple((f"up to {last // 2**n}", as_decimal(lows[n], 4), as_decimal(highs[n], 4)) for n in range(len(spans)))
    table = Table("", ("octave", "least ratio", "greatest ratio"), rows[::-1])
    reason = line(
        "Over the last octaves measured, the ratio of ",
        F,
        " to ",
        order,
        " is steady." if steady else " drifts, so the numbers are against the claim.",
    )
    evidence = (Evidence("numerical", reason, (table,)), *filter(None, [fitted_decay(kernel)]))
    return Verdict(
        Status.SUPPORTED if steady else Status.UNDECIDED,
        statement,
        line(reason, f" But {obstacle}."),
        evidence=evidence,
    )


def judge_spectrum(
    kernel: Kernel, spectrum: sp.Expr, assumptions: Sequence[Any] = (), weights: bool = False
) -> Verdict:
    """Judge that F(k) equals `spectrum` at every whole k ≥ 1."""
    subject = line(" has penalty weights 1/", F, " = ", 1 / spectrum) if weights else line(" has ", F, " = ", spectrum)
    statement = line(about(kernel, assumptions), subject, " for k ≥ 1.")
    transform = coefficients_of(kernel).transform
    closed = transform and transform.formula
    parameters = parameters_of(spectrum, *assumptions, *kernel.parameters)
    evidence = (Evidence("symbolic", line("The rules give ", F, " = ", closed, ".")),) if closed is not None else ()
    proved, compared = transform is not None and _equal(transform, spectrum), 0
    for point in list(trial_points(parameters, assumptions))[: 1 if proved else 3]:
        special, claimed = kernel.at(point), ClosedForm(spectrum.xreplace(point))
        for k in _COMPARED[: 5 if closed is None else None]:
            with suppress(Undecided, InputError):
                coefficients, digits = (
                    coefficients_of(special),
                    8 if kernel.function else 40 if closed is not None else 20,
                )
                actual, stated = coefficients.value(k, digits, effort=64), claimed.at(k, digits)
                if stated is None and sign(spectrum.xreplace(point).xreplace({K: sp.Integer(k)})) != 0:
                    continue
                compared += 1
                if abs(actual - (stated or 0)) > abs(actual) / 10 ** (digits - 2):
                    shown = 8 if abs(actual - (stated or 0)) > abs(actual) / 10**6 else digits
                    values = {"frequency": k, "F": as_decimal(actual, shown), "claimed": as_decimal(stated or 0, shown)}
                    summary = line(
                        f"F({k}) is {values['F']}", at_point(point), f", and the claim gives {values['claimed']}."
                    )
                    if proved:
                        return Verdict(Status.CONFLICT, statement, summary, evidence=evidence)
                    correction = (
                        None
                        if closed is None
                        else Correction(
                            line(F, " = ", closed, "."),
                            any(c.agrees for c in corroborate(kernel)),
                            {"spectrum": closed},
                        )
                    )
                    where = _where_equal(closed, spectrum) if parameters else sp.false
                    return corroborated(
                        kernel,
                        Verdict(
                            Status.REFUTED,
                            statement,
                            summary,
                            where,
                            Counterexample(summary, point, values),
                            correction,
                            evidence,
                        ),
                    )
    if proved:
        return corroborated(
            kernel,
            Verdict(Status.PROVED, statement, line("The derived closed form equals it."), sp.true, evidence=evidence),
        )
    if compared < 3:
        return Verdict(Status.UNDECIDED, statement, line("Too few coefficients could be computed."), evidence=evidence)
    reason = line(f"It agrees with {compared} computed coefficients, but was not derived.")
    return corroborated(
        kernel, Verdict(Status.SUPPORTED, statement, reason, evidence=(*evidence, Evidence("numerical", reason)))
    )


def _where_equal(closed: sp.Expr | None, claimed: sp.Expr) -> Any:
    """Return where two spectra agree, if their ratio does not depend on k."""
    if closed is None or claimed == 0 or (ratio := factor(sp.powsimp(closed / claimed))).has(K):
        return None
    return sp.Eq(ratio, 1)


def _equal(transform: Transform, claimed: sp.Expr) -> bool:
    if transform.formula is None:
        return False
    start, forms = transform.classes
    if start is None or start > 64:
        return _vanishes(transform.formula - claimed)
    early = [(transform.exact(k), claimed.xreplace({K: sp.Integer(k)})) for k in range(1, start)]
    if any(value is None or sign(value - stated) != 0 for value, stated in early):
        return False
    return _vanishes(transform.formula - claimed) or all(
        _vanishes(form - on_residue(claimed, residue, len(forms))) for residue, form in enumerate(forms)
    )


def _vanishes(difference: sp.Expr) -> bool:
    with suppress(Undecided):
        forms = (difference, sp.powsimp(sp.expand_power_base(difference)))
        return difference == 0 or any(tidy(linear_in_waves(form, K)) == 0 for form in forms)
    return False

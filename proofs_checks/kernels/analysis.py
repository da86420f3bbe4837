"""`analyze_kernel` and `compare_kernels`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

import sympy as sp

from rateaudit.core.display import Curve, joined, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.evaluate import context
from rateaudit.core.formula import parse_log
from rateaudit.core.kernels import Kernel, read_kernel
from rateaudit.core.printing import as_decimal, as_text
from rateaudit.core.problem import WEIGHTS, Problem
from rateaudit.proofs_checks.kernels.coefficients import Coefficients, coefficients_of
from rateaudit.proofs_checks.kernels.corroboration import corroborate, fitted_decay
from rateaudit.proofs_checks.kernels.decision import settings_of, tune
from rateaudit.proofs_checks.kernels.definiteness import definiteness_of
from rateaudit.proofs_checks.kernels.results import ByFrequency, Comparison, KernelAnalysis
from rateaudit.proofs_checks.kernels.spectrum import obstacle_to_rate
from rateaudit.proofs_checks.verdict import Evidence

MAX_KERNELS, MAX_FREQUENCIES, MAX_FREQUENCY, MAX_DIGITS = 50, 10_000, 10**30, 100
FREQUENCIES = (0, 1, 2, 5, 10)


def analyze_kernel(
    kernel: Any, at: Any = FREQUENCIES, *, eps: object = None, digits: int = 20, **problem: Any
) -> KernelAnalysis:
    """Say whether a kernel is valid on the circle, how its spectrum decays, and where it is rate optimal.

    `kernel` is a formula in r, a name, a scikit-learn kernel or a function. `at` lists the frequencies to evaluate.
    Fields of `Problem`, such as `operator` and `space`, ask about that problem; `eps` adds the best λ and its risk.

    >>> found = analyze_kernel("exp(-r)", at=[2], digits=3)
    >>> found.definite, found.decay, found.spectrum[2]
    ('strict', k**(-2), '0.400')
    """
    return compare_kernels([kernel], at, eps=eps, digits=digits, **problem).kernels[0]


def compare_kernels(
    kernels: Iterable[Any], at: Any = FREQUENCIES, *, eps: object = None, digits: int = 20, **problem: Any
) -> Comparison:
    """Analyse several kernels as `analyze_kernel` does and, given a problem and `eps`, rank them by risk."""
    given = list(kernels) if isinstance(kernels, Iterable) and not isinstance(kernels, str) else [kernels]
    if not 1 <= len(given) <= MAX_KERNELS:
        raise InputError(f"{len(given)} kernels were given. Give from 1 to {MAX_KERNELS}.")
    if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
        raise InputError(f'digits "{digits}": give a whole number from 1 to {MAX_DIGITS}.')
    read, frequencies = [read_kernel(kernel) for kernel in given], read_frequencies(at)
    posed = _problem({name: value for name, value in problem.items() if value is not None}, eps, read)
    found = [_decide(_describe(kernel, frequencies, digits), kernel, posed, eps) for kernel in read]
    risks = [context(20).mpf(analysis.risk) if analysis.risk else None for analysis in found]
    ranks = [None if own is None else 1 + sum(other is not None and other < own for other in risks) for own in risks]
    ranked = tuple(replace(analysis, rank=rank) for analysis, rank in zip(found, ranks, strict=True))
    options = {name: text for name, text in posed.options().items() if name != "penalty"} if posed else None
    echo = [line("Problem: ", ", ".join(f"{name} {text}" for name, text in options.items()))] if options else []
    return Comparison(
        ranked, options, _echo=echo, _spectra=partial(_spectra, [k for k in read if k.function is None], _sampled(read))
    )


def read_frequencies(at: Any) -> list[int]:
    """Read whole numbers, given as such or as text with commas."""
    items = at.split(",") if isinstance(at, str) else at if isinstance(at, Iterable) else [at]
    frequencies = [_frequency(item) for item in islice(items, MAX_FREQUENCIES + 1)]
    if len(frequencies) > MAX_FREQUENCIES:
        raise InputError(f"at: more than {MAX_FREQUENCIES} frequencies were given. Ask for fewer.")
    return list(dict.fromkeys(frequencies))


def _frequency(item: Any) -> int:
    with suppress(ArithmeticError):
        value = Decimal(str(item))
        if 0 <= value <= MAX_FREQUENCY and value == value.to_integral_value():
            return int(value)
    raise InputError(f'at "{item}": frequencies are whole numbers from 0 to 1e30. Write them as in 0,1,5.')


def _problem(fields: dict[str, Any], eps: object, kernels: Sequence[Kernel]) -> Problem | None:
    if "penalty" in fields:
        raise InputError("penalty and kernel were both given, but a kernel sets the penalty. Drop one of them.")
    if "space" not in fields:
        if unused := [*fields, *([] if eps is None else ["eps"])]:
            raise InputError(f"{' and '.join(unused)} cannot be used without a space. Give one, such as 1+k^2.")
        return None
    problem = Problem(**fields)
    if eps is not None:
        parse_log(eps, "eps")
        if loose := [*problem.model.parameters, *(name for kernel in kernels for name in kernel.parameters)]:
            raise InputError(
                f"a risk at one noise level needs a number in place of {', '.join(map(str, loose))}. Give one."
            )
    return problem


def _describe(kernel: Kernel, frequencies: Sequence[int], digits: int) -> KernelAnalysis:
    coefficients, found = coefficients_of(kernel), definiteness_of(kernel)
    transform, reasons, spectrum = coefficients.transform, {}, ByFrequency()
    decay = transform.decay if transform else None
    if found.definite is None:
        reasons["definite"] = found.reason
    elif found.definite == "indefinite" and found.first_offence is None:
        reasons["first_offence"] = found.reason
    if decay is None or decay.order is None:
        reasons["decay"] = f"no order of decay is given: {decay.obstacle if decay else coefficients.obstacle}"
    for k in frequencies:
        try:
            spectrum[k] = _shown(coefficients, k, digits)
        except Undecided as reason:
            spectrum[k], reasons[f"spectrum.{k}"] = None, str(reason)
    checks = corroborate(kernel)
    evidence = [check.evidence for check in checks]
    if decay and decay.source and decay.envelope != 0:
        evidence.insert(0, Evidence("symbolic", decay.derivation))
    if kernel.function and found.definite is None:
        evidence += filter(None, [fitted_decay(kernel)])
    leading = dict.fromkeys(decay.leading if decay else ())
    return KernelAnalysis(
        kernel=kernel.label,
        formula=kernel.formula,
        definite=found.definite,
        first_offence=found.first_offence,
        explanation=found.reason,
        decay=decay and decay.order,
        envelope=decay and decay.envelope,
        leading_term=next(iter(leading)) if len(leading) == 1 else None,
        closed_form=transform and transform.formula,
        spectrum=spectrum,
        conflict=any(check.agrees is False for check in checks),
        reasons=reasons,
        evidence=tuple(evidence),
        notes=kernel.notes,
        _diverges=transform is not None and not transform.integrable,
    )


def _shown(coefficients: Coefficients, k: int, digits: int) -> str:
    """Return F(k) as text, with only the digits that stand."""
    kernel, transform = coefficients.kernel, coefficients.transform
    if kernel.parameters:
        value = transform and (transform.exact(k) if k or transform.integrable is not None else None)
        if value is None:
            raise Undecided(f"F({'k' if k else 0}) has no closed form for all the parameters; give them values")
        text = "nan" if value is sp.nan else as_text(sp.factor_terms(value)).replace("oo", "inf")
    elif (value := coefficients.derived(k, digits + 1)) is not None:
        text = as_decimal(value, digits) if value else "0"
    else:
        estimate = coefficients.measured(k, digits + 1)
        if not (
            standing := next((n for n in range(digits, 0, -1) if estimate.has_digits(n + (not kernel.function))), 0)
        ):
            raise Undecided(estimate.shortfall(k))
        text = as_decimal(estimate.value, standing)
    if text == "nan":
        raise Undecided("F(0) does not exist, because the kernel grows; the other values are its generalised transform")
    return text


def _decide(analysis: KernelAnalysis, kernel: Kernel, problem: Problem | None, eps: object) -> KernelAnalysis:
    reasons, obstacle = dict(analysis.reasons), obstacle_to_rate(kernel)
    analysis = replace(analysis, reasons=reasons)
    if obstacle:
        repeats = obstacle.split(". ")[0] in reasons.get("decay", "")
        reasons["rate"] = (
            "the rate is undecided too, but the risk at a given noise level can be computed" if repeats else obstacle
        )
    elif problem is None:
        analysis = replace(analysis, settings=settings_of(analysis.decay, kernel.parameters))
        reasons.update({f"settings.{s.name}": f"{s.name}: {s.reason}" for s in analysis.settings if s.reason})
    if problem is None or analysis.definite == "indefinite":
        return analysis
    weights = {letter: problem.model.weights[name] for name, letter in WEIGHTS.items() if name != "penalty"}
    shown = [sp.Eq(sp.Symbol(f"{x}_k"), w, evaluate=False) for x, w in weights.items() if w != 1 or x in ("a", "b")]
    described = joined(", ", [*shown, f"filter {problem.model.filter}", *problem.model.assumptions])
    problem = replace(problem, kernel=kernel)
    if not obstacle:
        from rateaudit.proofs_checks.inverse.questions import derive

        analysis = replace(analysis, regimes=derive(problem).regimes, _problem=described)
    try:
        return analysis if eps is None else replace(analysis, **tune(problem, eps))
    except Undecided as reason:
        reasons["risk"] = f"the best λ was not found: {reason}"
        return analysis


def _sampled(kernels: Sequence[Kernel]) -> tuple[Curve, ...]:
    """Return the measured spectra of functions now, so that the result need not hold the functions."""
    tables = [(kernel.label, coefficients_of(kernel).sampled) for kernel in kernels if kernel.function]
    return tuple(_curve(label, zip(table.k.tolist(), table.values.tolist(), strict=True)) for label, table in tables)


def _spectra(kernels: Sequence[Kernel], measured: tuple[Curve, ...]) -> tuple[Curve, ...]:
    curves = []
    for kernel in kernels:
        if kernel.parameters:
            raise InputError(f'kernel "{kernel}": a plot needs a number in place of {kernel.parameters[0]}. Give one.')
        points: list[tuple[int, float]] = []
        with suppress(Undecided):
            for k in range(1, 129):
                points.append((k, float(coefficients_of(kernel).value(k, 3, effort=64))))
        curves.append(_curve(kernel.label, points))
    return (*curves, *measured)


def _curve(label: str, points: Iterable[tuple[float, float]]) -> Curve:
    sizes = {k: abs(value) for k, value in points if k <= 128}
    shown = {k: size for k, size in sizes.items() if size > 1e-20 * max(sizes.values())}
    return Curve(label, tuple(shown), tuple(shown.values()))

"""Gives each witness the model of a problem, deriving a kernel's spectrum first if there is one."""

from dataclasses import replace

from rateaudit.core.display import Line, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.problem import Model, Problem

KERNEL_CONVENTIONS = (
    "k is the frequency on the circle, and g_k = 1/F(k), where F(k) is the integral over [−π, π] of the periodised"
    " kernel times cos(kr). Frequency 0 counts once and each other twice; at 0, a weight that is not finite and positive"
    " takes its value at 1. The theory needs operator, space and kernel to share the Fourier basis."
)


def numerical_model(problem: Problem) -> Model:
    """Return the model with its kernel's exact spectrum."""
    if problem.kernel is None:
        return problem.model
    from rateaudit.proofs_checks.kernels.spectrum import spectrum_of

    spectrum = spectrum_of(problem.kernel)
    if names := set().union(*(f.free_symbols for f in (spectrum.order, spectrum.formula) if f is not None)):
        if loose := sorted(str(name) for name in names if str(name) != "k"):
            raise InputError(f"a number is needed in place of {', '.join(loose)}. Put it in the kernel.")
    return replace(problem.model, spectrum=spectrum)


def symbolic_model(problem: Problem) -> Model:
    """Return the model with a penalty of the same order as its kernel's."""
    if problem.kernel is None:
        return problem.model
    from rateaudit.proofs_checks.kernels.spectrum import spectrum_of

    spectrum = spectrum_of(problem.kernel)
    if spectrum.order is None:
        raise Undecided(str(spectrum.obstacle))
    return replace(problem.model, penalty=1 / spectrum.order, spectrum=spectrum)


def echo(problem: Problem) -> list[Line]:
    """Return what was read, with the conventions that apply to it."""
    return [line("Problem: ", problem.describe()), *([line(KERNEL_CONVENTIONS)] if problem.kernel is not None else [])]

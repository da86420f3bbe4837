"""Gives each witness the model of a problem, deriving a kernel's spectrum first if there is one."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from rateaudit.core.display import Line, line
from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.kernels import read_kernel
from rateaudit.core.problem import Model, Problem

KERNEL_CONVENTIONS = (
    "k is the frequency on the circle, and g_k = 1/F(k), where F(k) is the integral over [−π, π] of the periodised"
    " kernel times cos(kr). Frequency 0 counts once and each other twice; at 0, a weight that is not finite and"
    " positive takes its value at 1. The theory needs operator, space and kernel to share the Fourier basis."
)


def numerical_model(problem: Problem, point: Mapping[sp.Symbol, sp.Expr] | None = None) -> Model:
    """Return the model with its kernel's exact spectrum, and with its parameters at `point`."""
    model = problem.model.at(point or {})
    if problem.kernel is None:
        return model
    from rateaudit.proofs_checks.kernels.spectrum import spectrum_of

    kernel = read_kernel(problem.kernel).at(point or {})
    if kernel.parameters:
        raise InputError(
            f"a number is needed in place of {', '.join(map(str, kernel.parameters))}. Put it in the kernel."
        )
    return replace(model, spectrum=spectrum_of(kernel))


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

"""Hands a kernel's spectrum to the sequence model."""

from typing import Any

import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.kernels import Kernel, read_kernel
from rateaudit.core.problem import Spectrum
from rateaudit.proofs_checks.kernels.coefficients import coefficients_of
from rateaudit.proofs_checks.kernels.definiteness import definiteness_of


def spectrum_of(kernel: Any) -> Spectrum:
    """Return the spectrum of a formula, a name, a scikit-learn kernel or a function.

    Raises `InputError` for a kernel that is indefinite or cannot be periodised.

    >>> spectrum_of("matern(nu=3/2)").order
    k**(-4)
    """
    kernel = read_kernel(kernel)
    coefficients, found = coefficients_of(kernel), definiteness_of(kernel)
    if found.definite == "indefinite":
        raise InputError(
            f'kernel "{kernel}": it is indefinite on the circle, so it defines no penalty and has no rate.'
            f" {found.reason} Use a positive definite kernel."
        )
    transform, obstacle = coefficients.transform, obstacle_to_rate(kernel)
    if transform is None:
        return Spectrum(None, None, coefficients.log_values, obstacle=obstacle)
    start, forms = transform.classes
    plain = found.definite in ("strict", "conditional") and start == 1 and len(forms) == 1
    at_zero = sp.oo if transform.integrable is False else transform.exact(0) if transform.integrable else None
    order = None if obstacle else transform.decay.order
    return Spectrum(order, forms[0] if plain else None, coefficients.log_values, at_zero, obstacle)


def obstacle_to_rate(kernel: Kernel) -> str | None:
    """Say why no rate can be derived with this kernel, or return None if one can."""
    coefficients, found = coefficients_of(kernel), definiteness_of(kernel)
    if found.definite == "indefinite":
        return "the kernel is indefinite, so it defines no penalty and has no rate"
    if found.first_offence is not None:
        return (
            f"the kernel has zeros in its spectrum, the first at frequency {found.first_offence}. That coefficient is"
            " never estimated, so the risk does not tend to 0 and there is no rate"
        )
    if coefficients.transform is None:
        return coefficients.obstacle
    if obstacle := coefficients.transform.decay.obstacle:
        return f"{obstacle}. The risk at a given noise level can still be computed"
    return None if found.definite else f"the kernel is not proved to be positive definite. {found.reason.rstrip('.')}"

"""The order of a sum whose terms are exp F(k), for an exact series F."""

from dataclasses import dataclass

import sympy as sp

from rateaudit.theory.orders.series import Series, iterated_log


@dataclass(frozen=True)
class SumOrder:
    """If the sum diverges, `log` is the log of its terms up to N; otherwise, of its terms from N on. Modulo O(1)."""

    diverges: bool
    log: Series


def sum_order(log_terms: Series) -> SumOrder:
    """Apply l'Hôpital's rule in the first iterated log in which the terms are not slowly varying.

    This one rule covers geometric sums, Laplace's method, Karamata's theorem and sums like 1/(k log² k).
    """
    scale, exponent, level = log_terms.scale, log_terms.above(), 0
    while not (direction := exponent.trend(iterated_log(level + 1))):
        level += 1
        exponent += scale.term(1, iterated_log(level))  # the Jacobian of the change of variable
    if level == 0 and scale.compare(exponent.lead()[0], iterated_log(0)) >= 0:
        return SumOrder(direction > 0, exponent)  # one term is a fixed share of the sum
    slope = scale.term(1, exponent.lead()[0]).derivative() * scale.term(1, (sp.S.One,) * level)
    return SumOrder(direction > 0, (exponent - scale.term(1, slope.lead()[0]).log()).above())


def is_steep(logarithm: Series) -> bool:
    """True if the ratio of neighbouring terms is unbounded."""
    return logarithm.trend(iterated_log(0)) != 0

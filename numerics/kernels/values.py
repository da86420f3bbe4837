"""Evaluates a closed form in k, with as much precision as its cancellation calls for."""

from typing import Any

import sympy as sp

from rateaudit.core.evaluate import to_mpmath, to_numpy
from rateaudit.core.symbols import K
from rateaudit.numerics.kernels.bessel import quick_context

MAX_DIGITS = 1500


def with_decimal_roots(formula: sp.Expr, digits: int) -> sp.Expr:
    """Put numbers in place of the roots of polynomials, which mark where a kernel's pieces meet."""
    return formula.xreplace({root: root.evalf(digits + 10) for root in formula.atoms(sp.CRootOf)})


class ClosedForm:
    """A formula in k, held as a sum of terms so that cancellation between them can be measured."""

    def __init__(self, formula: sp.Expr) -> None:
        self.formula = formula
        self._compiled: dict[Any, list[Any]] = {}

    def _terms(self, digits: int) -> list[sp.Expr]:
        return [with_decimal_roots(term, digits) for term in sp.Add.make_args(self.formula)]

    def at(self, k: int, digits: int) -> Any:
        """Return the value to `digits` digits, or None where it is 0 or undefined."""
        working, previous = 10 * (digits // 10 + 2 + len(str(k)) // 4), None
        while working <= MAX_DIGITS:
            ctx = quick_context(working)
            if ctx not in self._compiled:
                self._compiled[ctx] = [to_mpmath(term, [K], ctx) for term in self._terms(working)]
            terms = [term(ctx.mpf(k)) for term in self._compiled[ctx]]
            value = ctx.fsum(terms)
            if not ctx.isfinite(value):
                return None
            if abs(value) * 10 ** (working - digits - 3) > ctx.fsum(terms, absolute=True):
                if previous is not None and abs(value - previous) * 10**digits <= abs(value):
                    return value
                working, previous = working + 10 if previous is None else 2 * working, value
            else:
                working *= 3
        return None

    def floats(self, k: Any) -> Any:
        """Return the values at a float array, with nan where fewer than about ten digits are left."""
        import numpy as np

        terms = [to_numpy(term, [K])(k) for term in self._terms(17)]
        with np.errstate(all="ignore"):
            value = sum(terms)
            sound = (np.abs(value) > 1e-4 * sum(map(np.abs, terms))) & (np.abs(value) > 1e-250) & np.isfinite(value)
        return np.where(sound, value, np.nan)

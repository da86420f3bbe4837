"""Checks that a sequence is defined and non-negative at every k."""

import sympy as sp


def check_weight(formula: sp.Expr, label: str) -> None:
    """Raise `InputError` if `formula` is negative or undefined at some k."""

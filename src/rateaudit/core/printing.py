"""Formulas and numbers as text and as LaTeX."""

from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from rateaudit.core.evaluate import context
from rateaudit.core.symbols import EPS, LAM


@lru_cache(maxsize=20_000)
def as_text(formula: sp.Basic) -> str:
    """Return text that both SymPy and the formula parser read back."""
    return _Text().doprint(formula)


@lru_cache(maxsize=20_000)
def as_prose(formula: sp.Basic) -> str:
    """Return text for the inside of a sentence, where conditions are written as people write them.

    >>> as_prose(sp.Eq(EPS, 1) | ((LAM < 1) & sp.Ne(EPS, LAM)))
    'eps = 1 or (lam < 1 and eps != lam)'
    """
    return _Prose().doprint(formula)


@lru_cache(maxsize=20_000)
def as_latex(formula: sp.Basic) -> str:
    r"""Return LaTeX in the style of a paper on rates.

    >>> as_latex(EPS**2 / sp.log(1 / EPS) ** 3)
    '\\varepsilon^{2} \\, \\left(\\log \\frac{1}{\\varepsilon}\\right)^{-3}'
    """
    return _Latex({"symbol_names": {EPS: r"\varepsilon", LAM: r"\lambda"}}).doprint(formula)


def as_decimal(number: Any, digits: int) -> str:
    """Return an mpmath number to `digits` digits, however large its exponent. Infinity is "inf"."""
    ctx = context(digits + 10)
    number = ctx.convert(number)
    if ctx.isinf(number):
        return "inf" if number > 0 else "-inf"
    if not number or ctx.isnan(number) or abs(ctx.mag(number)) < 3000:
        return ctx.nstr(number, digits, min_fixed=-4, max_fixed=min(digits, 10), strip_zeros=False).replace(".e", "e")
    ctx = context(digits + 10 + len(str(ctx.mag(number))))
    logarithm = ctx.log10(abs(ctx.convert(number)))
    exponent = int(ctx.floor(logarithm + ctx.mpf(10) ** -digits / 5))
    mantissa = ctx.nstr(ctx.sign(number) * 10 ** (logarithm - exponent), digits, strip_zeros=False)
    return f"{mantissa.rstrip('.')}e{exponent:+d}"


class _Text(StrPrinter):
    def _print_Exp1(self, _: sp.Basic) -> str:
        return "exp(1)"  # a typed E is a parameter


class _Prose(_Text):
    def _print_Relational(self, node: sp.Basic) -> str:
        return f"{self._print(node.lhs)} {node.rel_op.replace('==', '=')} {self._print(node.rhs)}"

    def _print_And(self, node: sp.Basic) -> str:
        parts = (f"({self._print(a)})" if isinstance(a, sp.And | sp.Or) else self._print(a) for a in node.args)
        return f" {type(node).__name__.lower()} ".join(parts)

    _print_Or = _print_And


class _Latex(LatexPrinter):
    def _print_log(self, node: sp.Basic, exp: str | None = None) -> str:
        argument = node.args[0]
        bare = argument.is_Atom or isinstance(argument, sp.log) or argument in (1 / EPS, EPS**-2, 1 / LAM)
        inner = rf"\frac{{1}}{{{self._print(1 / argument)}}}" if bare and argument.is_Pow else self._print(argument)
        text = rf"\log {inner}" if bare else rf"\log\left({inner}\right)"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _print_exp(self, node: sp.Basic, exp: str | None = None) -> str:
        argument = node.args[0]
        small = sp.count_ops(argument) <= 3 and not argument.has(sp.log, EPS) and sp.denom(argument) == 1
        text = f"e^{{{self._print(argument)}}}" if small else rf"\exp\left({self._print(argument)}\right)"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _print_Pow(self, node: sp.Basic) -> str:
        if not _is_order_factor(node) or (node.exp == sp.S.Half and node.base != EPS):
            return super()._print_Pow(node)
        top, bottom = sp.fraction(sp.together(node.exp))
        sign, top = ("-", -top) if top.could_extract_minus_sign() else ("", top)
        exponent = sign + (self._print(top) if bottom == 1 and not sign else self._bracketed(top))
        if bottom != 1:
            exponent += "/" + (f"({self._print(bottom)})" if bottom.is_Add or bottom.is_Mul else self._print(bottom))
        if isinstance(node.base, sp.log):
            return self._print_log(node.base, exponent)
        return f"{self._print(node.base)}^{{{exponent}}}"

    def _bracketed(self, node: sp.Basic) -> str:
        return f"({self._print(node)})" if node.is_Add else self._print(node)

    def _print_Mul(self, node: sp.Basic) -> str:
        """Keep powers of eps, lam and their logs on the line, after the coefficient."""
        factors = [f for f in node.args if _is_order_factor(f) or (isinstance(f, sp.exp) and f.has(EPS, LAM))]
        if not any(f.is_Pow and (f.exp.could_extract_minus_sign() or isinstance(f.base, sp.log)) for f in factors):
            return super()._print_Mul(node)
        rest = sp.Mul(*(f for f in node.args if f not in factors))
        lead = {sp.S.One: "", -sp.S.One: "- "}.get(rest, self._bracketed(rest) + r" \, ")
        factors.sort(key=lambda f: (isinstance(f, sp.exp), f.count(sp.log), str(f)))
        return lead + r" \, ".join(map(self._print, factors))

    def _print_Integral(self, node: sp.Basic) -> str:
        return super()._print_Integral(node).replace(r"\limits", "")

    def _print_And(self, node: sp.Basic) -> str:
        return r",\ ".join(f"({self._print(a)})" if isinstance(a, sp.Or) else self._print(a) for a in node.args)

    def _print_Or(self, node: sp.Basic) -> str:
        parts = (f"({self._print(a)})" if isinstance(a, sp.And) else self._print(a) for a in node.args)
        return r"\ \text{or}\ ".join(parts)


def _is_order_factor(node: sp.Basic) -> bool:
    return node.is_Pow and (node.base in (EPS, LAM) or (isinstance(node.base, sp.log) and node.base.has(EPS, LAM)))

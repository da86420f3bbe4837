"""From a syntax tree to exact SymPy objects, refusing whatever would make SymPy hang."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import context, to_mpmath
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import EPS, GREEK, K, R, X, parameter, parameters_of
from rateaudit.core.syntax import RELATIONS, Node, read_tree

MAX_DIGITS = 1000  # of any exact number
MAX_POWER = 1000  # of a numeric exponent, and of a factorial's argument
MAX_PARAMETERS = 12
MAX_LOG_DIGITS = 200  # digits of the exponent of eps or lam

Names = Mapping[str, sp.Expr | None]
"""What each variable's name stands for. None forbids the name."""

SEQUENCE: Names = {"k": K, "n": None}
RATE: Names = {"eps": EPS, "n": EPS**-2, "k": None}
KERNEL: Names = {"r": R, "k": None, "x": None}
SURROGATE: Names = {"x": X}
CONSTANT: Names = {"k": None, "n": None}


def parse(formula: object, names: Names, label: str = "formula") -> sp.Expr:
    """Read a formula as people type it. Decimals are exact; other letters are positive parameters.

    >>> parse("k² e^{-0.5βk}", SEQUENCE)
    k**2*exp(-beta*k/2)
    """
    with _naming(label, formula) as tree:
        expression = _value(tree, names)
        if len(parameters_of(expression)) > MAX_PARAMETERS:
            raise InputError(f"it has more than {MAX_PARAMETERS} parameters. Give some of them values.")
        return expression


def parse_condition(condition: object, names: Names = CONSTANT, label: str = "condition") -> Any:
    """Read comparisons joined by `and` or `or`.

    >>> parse_condition("1/2 < γ ≤ α")
    (gamma <= alpha) & (1/2 < gamma)
    """
    with _naming(label, condition) as tree:
        return _condition(tree, names)


def parse_log(number: object, label: str) -> sp.Expr:
    """Read a positive number of any size and return its exact logarithm.

    >>> parse_log("1e-100000000", "eps")
    -100000000*log(10)
    """
    with _naming(label, number) as tree:
        logarithm = _logarithm(tree)
        if logarithm.free_symbols:
            raise InputError("it must be a number, with no letters. Try 1e-8 or exp(-100).")
        if abs(_approximate(logarithm)) > 10**MAX_LOG_DIGITS:
            raise InputError(f"its exponent has more than {MAX_LOG_DIGITS} digits. Use a less extreme value.")
        return logarithm


@contextmanager
def _naming(label: str, formula: object) -> Iterator[Node]:
    """Yield the tree of `formula`, and put its label and text in front of any error."""
    text = as_text(formula) if isinstance(formula, sp.Basic) else str(formula)
    try:
        yield read_tree(text, _FUNCTIONS)
    except InputError as error:
        shown = text if len(text) <= 80 else text[:77] + "..."
        raise InputError(f'{label} "{shown}": {error}') from None


def _value(node: Node, names: Names) -> sp.Expr:
    match node.kind:
        case "number":
            mantissa, exponent = _decimal(node.text)
            result = mantissa * _power(sp.Integer(10), exponent)
        case "name":
            result = _name(node.text, names)
        case "call":
            result = _call(node, names)
        case "+" | "*" | "^" | "neg" | "inverse":
            result = _OPERATORS[node.kind](*(_value(arg, names) for arg in node.args))
        case "tuple":
            raise InputError("a comma stands outside a function's brackets. Write decimals with a point.")
        case _:
            raise InputError("a comparison stands where a value should. Use Piecewise((value, condition), ...).")
    return _checked(result)


def _checked(value: sp.Expr) -> sp.Expr:
    if value.has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise InputError("part of it is undefined, as 1/0 and log(0) are. Correct it.")
    if any(max(abs(n.p), n.q).bit_length() > MAX_DIGITS * 3.33 for n in value.atoms(sp.Rational)):
        raise _too_large()
    if value.has(sp.I) or (value.is_number and not value.is_Rational and not context(20).isfinite(_approximate(value))):
        raise InputError("part of it is not a real number. Correct it.")
    return value


def _too_large() -> InputError:
    return InputError(
        f"it is too large: numbers may have {MAX_DIGITS} digits, and powers and factorials may go to {MAX_POWER}."
        " Use smaller numbers."
    )


def _approximate(number: sp.Expr) -> Any:
    return to_mpmath(number, (), context(20))()


def _decimal(text: str) -> tuple[sp.Rational, sp.Integer]:
    """Split a decimal literal into an integer and a power of ten."""
    digits, _, exponent = text.lower().partition("e")
    whole, _, fraction = digits.partition(".")
    return sp.Integer(int(whole + fraction)), sp.Integer(int(exponent or 0) - len(fraction))


def _name(name: str, names: Names) -> sp.Expr:
    if name in names:
        if names[name] is None:
            raise InputError(f'"{name}" cannot appear here. {_variable_hint(names)}')
        return names[name]
    if name in ("e", "pi"):
        return sp.E if name == "e" else sp.pi
    if len(name) == 1 or name in GREEK.values():
        return parameter(name)
    words = [*(word for word in names if names[word] is not None), *GREEK.values(), *_FUNCTIONS]
    if name in ("eps", "lam"):
        hint = _variable_hint(names)
    elif pair := re.fullmatch(f"({'|'.join(GREEK.values())}|[A-Za-z])([A-Za-z])", name):
        hint = f'Did you mean "{pair[1]}*{pair[2]}"?'
    elif close := difflib.get_close_matches(name, [*words, "epsilon"] if "eps" in names else words, n=1):
        hint = f'Did you mean "{close[0]}"?'
    else:
        hint = "Parameters are single letters or Greek names, and products take a *."
    raise InputError(f'unknown name "{name}". {hint}')


def _variable_hint(names: Names) -> str:
    allowed = [name for name, meaning in names.items() if meaning is not None]
    return f"Write it in {' or '.join(allowed)}." if allowed else "Use numbers and parameters only."


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base == sp.E or isinstance(base, sp.exp):
        return _exp(base.as_base_exp()[1] * exponent)
    terms = sp.Add.make_args(exponent)
    if any(abs(_approximate(t if t.is_number else t.as_coeff_Mul()[0])) > MAX_POWER for t in terms):
        raise _too_large()
    result = base**exponent
    if any(power.exp.is_Rational and abs(power.exp) > MAX_POWER for power in result.atoms(sp.Pow)):
        raise _too_large()
    return result


def _exp(argument: sp.Expr) -> sp.Expr:
    for term in sp.Add.make_args(argument):
        # SymPy would turn exp(n*log(2)) into 2**n.
        if term.has(sp.log) and abs(term.as_coeff_Mul()[0]) > MAX_POWER and term.is_number:
            raise _too_large()
        if term.is_number and abs(_approximate(term)) > 10**MAX_LOG_DIGITS:
            raise _too_large()
    return sp.exp(argument)


def _modest(function: Callable[..., sp.Expr]) -> Callable[..., sp.Expr]:
    """Guard a function that SymPy multiplies out at whole numbers."""

    def guarded(*arguments: sp.Expr) -> sp.Expr:
        if any(argument.is_number and abs(_approximate(argument)) > MAX_POWER for argument in arguments):
            raise _too_large()
        return function(*arguments)

    return guarded


_gamma = _modest(sp.gamma)
_OPERATORS: dict[str, Callable[..., sp.Expr]] = {
    "+": sp.Add,
    "*": sp.Mul,
    "^": _power,
    "neg": lambda value: -value,
    "inverse": lambda value: 1 / value,
}
_ONE, _TWO, _MANY = range(1, 2), range(2, 3), range(2, 20)
_FUNCTIONS: dict[str, tuple[Callable[..., sp.Expr], range]] = {
    **{
        name: (getattr(sp, name), _ONE)
        for name in ("sqrt", "cbrt", "sign", "erf", "erfc", "erfinv", "asinh", "asin", "acos", "atan", "Abs")
    },
    **{name: (_modest(getattr(sp, name)), _ONE) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: (_modest(getattr(sp, name)), _TWO) for name in ("besseli", "besselj", "besselk")},
    **dict.fromkeys(("max", "Max"), (sp.Max, _MANY)),
    **dict.fromkeys(("min", "Min"), (sp.Min, _MANY)),
    **dict.fromkeys(("log", "ln"), (sp.log, range(1, 3))),
    **dict.fromkeys(("gamma", "Gamma"), (_gamma, _ONE)),
    "exp": (_exp, _ONE),
    "abs": (sp.Abs, _ONE),
    **{f"arc{name}": (getattr(sp, f"a{name}"), _ONE) for name in ("sin", "cos", "tan")},
    "log2": (lambda value: sp.log(value, 2), _ONE),
    "log10": (lambda value: sp.log(value, 10), _ONE),
    "log1p": (lambda value: sp.log(1 + value), _ONE),
    "expm1": (lambda value: _exp(value) - 1, _ONE),
    "sech": (lambda value: 1 / sp.cosh(value), _ONE),
    "factorial": (lambda value: _gamma(value + 1), _ONE),
    "binomial": (lambda n, m: _gamma(n + 1) / (_gamma(m + 1) * _gamma(n - m + 1)), _TWO),
    "Piecewise": (sp.Piecewise, range(1, 20)),
    "Eq": (sp.Eq, _TWO),
    "Ne": (sp.Ne, _TWO),
}


def _call(node: Node, names: Names) -> sp.Expr:
    function, arity = _FUNCTIONS[node.text]
    if node.text in ("Eq", "Ne"):
        raise InputError("a comparison stands where a value should.")
    if len(node.args) not in arity:
        wanted = str(arity.start) if len(arity) == 1 else f"{arity.start} to {arity.stop - 1}"
        raise InputError(f"{node.text} takes {wanted} argument(s), not {len(node.args)}. Write decimals with a point.")
    if node.text == "Piecewise":
        if any(piece.kind != "tuple" or len(piece.args) != 2 for piece in node.args):
            raise InputError("Piecewise takes pairs, as in Piecewise((1-r, r < 1), (0, True)).")
        arguments = [(_value(piece.args[0], names), _condition(piece.args[1], names)) for piece in node.args]
    else:
        arguments = [_value(argument, names) for argument in node.args]
    try:
        return function(*arguments)
    except InputError:
        raise
    except (ValueError, TypeError):
        raise InputError(f"the arguments of {node.text} are not real. Correct them.") from None


def _condition(node: Node, names: Names) -> Any:
    if node.kind in ("&", "|"):
        return (sp.And if node.kind == "&" else sp.Or)(*(_condition(arg, names) for arg in node.args))
    if node.kind == "name" and node.text in ("True", "False"):
        return sp.true if node.text == "True" else sp.false
    relation = {"Eq": "=", "Ne": "!="}.get(node.text, node.kind)
    if relation not in RELATIONS or len(node.args) != 2:
        raise InputError("it is not a comparison. Write one such as gamma > 1/2.")
    left, right = (_value(side, names) for side in node.args)
    try:
        return sp.Rel(left, right, "==" if relation == "=" else relation)
    except TypeError:
        raise InputError("it compares values that are not real. Correct it.") from None


def _logarithm(node: Node) -> sp.Expr:
    """Take the log of a product of powers without forming the product."""
    if node.kind == "*":
        return sp.Add(*map(_logarithm, node.args))
    if node.kind == "inverse":
        return -_logarithm(node.args[0])
    if node.kind == "^" and node.args[0].kind != "neg":
        return _logarithm(node.args[0]) * _value(node.args[1], CONSTANT)
    if node.kind == "call" and node.text == "exp" and len(node.args) == 1:
        return _value(node.args[0], CONSTANT)
    value, exponent = _decimal(node.text) if node.kind == "number" else (None, 0)
    if node.kind == "neg":
        value = -sp.S.One
    value = _value(node, CONSTANT) if value is None else value
    if value.is_number and _approximate(value) <= 0:
        raise InputError("it must be greater than 0.")
    return sp.log(value) + exponent * sp.log(10)

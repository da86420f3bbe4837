"""The kernels that have names. Each is only a formula in r: nothing about its spectrum is recorded here."""

import inspect
import re
from collections.abc import Callable
from functools import partial

import sympy as sp

from rateaudit.core.errors import InputError
from rateaudit.core.formula import KERNEL, parse
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import R

MAX_SMOOTHNESS = 12
_ONE = sp.S.One


def gaussian(scale: sp.Expr = _ONE) -> sp.Expr:
    """exp(−r²/(2·scale²))."""
    return sp.exp(-(R**2) / (2 * scale**2))


def matern(nu: sp.Expr = 3 * sp.S.Half, scale: sp.Expr = _ONE) -> sp.Expr:
    """Matérn's kernel, scaled as in scikit-learn."""
    if nu.is_number and nu > 4 * MAX_SMOOTHNESS:
        raise InputError(f"nu may go to {4 * MAX_SMOOTHNESS}. Use the Gaussian kernel, which is its limit.")
    x, n = sp.sqrt(2 * nu) * R / scale, nu - sp.S.Half
    if not n.is_Integer or n > MAX_SMOOTHNESS:
        return 2 ** (1 - nu) / sp.gamma(nu) * x**nu * sp.besselk(nu, x)
    terms = (sp.binomial(n, j) * sp.factorial(2 * n - j) / sp.factorial(2 * n) * (2 * x) ** j for j in range(n + 1))
    return sp.Add(*terms) * sp.exp(-x)


def wendland(smoothness: sp.Expr = _ONE, scale: sp.Expr = _ONE, d: sp.Expr = _ONE) -> sp.Expr:
    """Wendland's polynomial for dimension d with 2·smoothness derivatives, supported on r < scale."""
    smoothness, power = _whole(smoothness, "smoothness"), _whole(d, "d") // 2 + 1
    polynomial = sp.Poly((1 - R) ** (power + smoothness), R)
    for _ in range(smoothness):
        primitive = (polynomial * R).integrate()
        polynomial = primitive.eval(1) - primitive
    power += 2 * smoothness
    cofactor = (polynomial.quo(sp.Poly((1 - R) ** power, R))).as_expr() / polynomial.eval(0)
    return sp.Max(1 - R / scale, 0) ** power * cofactor.xreplace({R: R / scale})


def rational_quadratic(alpha: sp.Expr = _ONE, scale: sp.Expr = _ONE) -> sp.Expr:
    """(1 + r²/(2·alpha·scale²))^−alpha."""
    return (1 + R**2 / (2 * alpha * scale**2)) ** -alpha


def exp_sine_squared(scale: sp.Expr = _ONE, period: sp.Expr = 2 * sp.pi) -> sp.Expr:
    """exp(−2 sin²(πr/period)/scale²). A period that is 2π/n to twelve digits is read as 2π/n."""
    if period.is_Rational and (turns := round(2 * sp.pi / period)) and abs(turns * period / sp.pi - 2) < 1e-12:
        period = 2 * sp.pi / turns
    return sp.exp(-2 * sp.sin(sp.pi * R / period) ** 2 / scale**2)


def thin_plate(m: sp.Expr = _ONE) -> sp.Expr:
    """(−1)^(m+1) r^(2m) log r."""
    return (-1) ** (_whole(m, "m") + 1) * R ** (2 * m) * sp.log(R)


def _whole(value: sp.Expr, name: str) -> sp.Integer:
    if not (value.is_Integer and value <= MAX_SMOOTHNESS):
        raise InputError(f"{name} is {value}. Give a whole number up to {MAX_SMOOTHNESS}.")
    return value


NAMES: dict[str, Callable[..., sp.Expr]] = {
    **dict.fromkeys(("gaussian", "rbf", "squared_exponential"), gaussian),
    "matern": matern,
    **{f"matern{n}2": partial(matern, sp.Rational(n, 2)) for n in (1, 3, 5)},
    **dict.fromkeys(("exponential", "laplace"), partial(matern, sp.S.Half)),
    "wendland": wendland,
    "triangle": partial(wendland, sp.S.Zero),
    "cauchy": lambda scale=_ONE: 1 / (1 + R**2 / scale**2),
    "sinc": lambda argument=R: sp.sin(argument) / argument,
    "rational_quadratic": rational_quadratic,
    "multiquadric": lambda scale=_ONE: sp.sqrt(scale**2 + R**2),
    "inverse_multiquadric": lambda scale=_ONE: 1 / sp.sqrt(scale**2 + R**2),
    **dict.fromkeys(("thin_plate", "thin_plate_spline"), thin_plate),
    "exp_sine_squared": exp_sine_squared,
    "geodesic": lambda kernel: sp.Piecewise((kernel, sp.pi > R), (0, True)),
}
_KEYWORDS = {
    **dict.fromkeys(("length_scale", "lengthscale", "l", "ell", "c", "sigma", "rho", "support", "width"), "scale"),
    **{"periodicity": "period", "ν": "nu", "α": "alpha", "k": "smoothness"},
}
_SPELLED = [
    r"mat[eé]rn[-_ ]?[135][/_]?2",  # so that Matérn-3/2 is not read as a difference
    *(name.replace("_", "[-_ ]?").replace("matern", "mat[eé]rn") for name in sorted(NAMES, key=len, reverse=True)),
]
_NAME = re.compile(rf"(?<![A-Za-z_])({'|'.join(_SPELLED)})(?![\w])(\s*\()?", re.IGNORECASE)
_BY_LETTERS = {name.replace("_", ""): name for name in NAMES}


def spell_out(text: str) -> str:
    """Replace each named kernel in `text` by its formula.

    >>> spell_out("2*Matérn(nu=1/2, length_scale=3) + cauchy")
    '2*(exp(-r/3)) + (1/(r**2 + 1))'
    """
    if not (found := _NAME.search(text)):
        return text
    name = _BY_LETTERS[re.sub("[-_ /]", "", found[1].casefold().replace("é", "e"))]
    arguments, end = _arguments(text, found.end()) if found[2] else ([], found.end())
    return f"{text[: found.start()]}({as_text(_build(name, arguments))}){spell_out(text[end:])}"


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """Split at the outermost commas, up to the bracket that closes the call."""
    arguments, depth = [""], 0
    for position, character in enumerate(text[start:], start):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            return [argument for argument in arguments if argument.strip()], position + 1
        if character == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += character
    raise InputError("it ends where a closing ) should follow. Complete it.")


def _build(name: str, arguments: list[str]) -> sp.Expr:
    signature = inspect.signature(NAMES[name])
    usage = InputError(f"the arguments do not fit. Write {name}({', '.join(signature.parameters)}).")
    values: dict[str, sp.Expr] = {}
    for position, argument in enumerate(arguments):
        if keyword := re.fullmatch(r"\s*(\w+)\s*=(?!=)(.*)", argument, re.DOTALL):
            key, argument = _KEYWORDS.get(keyword[1], keyword[1]), keyword[2]
        else:
            key = [*signature.parameters, ""][min(position, len(signature.parameters))]
        if key in values or key not in signature.parameters:
            raise usage
        values[key] = value = parse(spell_out(argument.strip()), KERNEL, key)
        if key not in ("kernel", "argument") and (
            value.has(R) or not (value.is_positive or (key == "smoothness" and value == 0))
        ):
            raise InputError(f"{key} is {value}. Give a positive number or a parameter.")
    try:
        signature.bind(**values)
    except TypeError:
        raise usage from None
    return NAMES[name](**values)

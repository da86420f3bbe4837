"""What was proved about a kernel, as a statement and a short proof."""

import re
from typing import Any

import sympy as sp

from rateaudit.core.display import Line, Math, joined, line
from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import K, R
from rateaudit.proofs_checks.kernels.decision import Setting
from rateaudit.proofs_checks.kernels.results import DEFINITE, F, KernelAnalysis, regime_line, when

_F, _PHI = sp.Function("F")(K), sp.Function("phi")(R)
_OPERATOR, _SPACE, _PENALTY = sp.symbols("b_k a_k g_k")
_FORMULA = re.compile(r"(F\((?:k|\d+)\)(?: [=≥] -?\d(?:[\d.]*\d)?(?:e[-+]?\d+)?)?|k ≥ \d+)")
_BALANCE = (
    "Put ",
    Math("h_k = g_k/b_k²", "h_k = g_k/b_k^2"),
    " and define the cut-off by ",
    Math("λ h_N = 1", r"\lambda h_N = 1"),
    ". The variance is of order ",
    Math("ε² Σ_{k≤N} 1/b_k²", r"\varepsilon^2 \sum_{k \le N} b_k^{-2}"),
    " and the worst squared bias of order ",
    Math("λ² max_{k≤N} (h_k/a_k)²", r"\lambda^2 \max_{k \le N} (h_k/a_k)^2"),
    ". While ",
    Math("h_k/a_k", "h_k/a_k"),
    " does not tend to 0, these are the orders of the projection estimator with the same cut-off, whose best risk is"
    " minimax up to a constant. Otherwise the bias saturates at order ",
    Math("λ²", r"\lambda^2"),
    ". Balancing the two in each setting gives the conditions stated.",
)


def proposition_of(found: KernelAnalysis) -> tuple[Line, list[Line]]:
    """Return the statement and the paragraphs of its proof."""
    if found.definite is None or found.formula is None or found.conflict:
        raise Undecided(f'there is no proposition to state for kernel "{found.kernel}". {found.explanation}')
    statement = ["Let ", F, " be the Fourier coefficients of the periodisation of ", _equation(_PHI, found.formula)]
    statement += [", and its generalised transform where the wrapping sum diverges"] * found._diverges
    statement += [f". On the circle this kernel is {DEFINITE[found.definite]}"]
    proof = [_typeset(found.explanation)]
    if found.closed_form is not None:
        proof.insert(0, line("Integration gives ", _equation(_F, found.closed_form), _typeset(" for k ≥ 1.")))
    if found.decay is not None:
        statement += [", and ", Math("|F(k)|", "|F(k)|"), " is of order ", found.decay]
        proof += [line(evidence.summary) for evidence in found.evidence if evidence.route == "symbolic"]
    statement.append(".")
    settings = [setting for setting in found.settings if setting.optimal_when is not None]
    regimes = [regime for regime in found.regimes if regime.rate is not None]
    if found.decay is not None and (settings or regimes):
        statement += [" Take the penalty ", Math("g_k = 1/F(k)", "g_k = 1/F(k)"), " in the Fourier basis."]
        scaling = "Constant factors in the penalty change the risk by constant factors, so we may take "
        proof.append(line(scaling, _equation(_PENALTY, 1 / found.decay), "."))
    if settings:
        statement += [
            " At its best λ, the penalised estimator is rate optimal ",
            joined("; ", map(_case, settings)),
            ".",
        ]
        proof.append(line(*_BALANCE))
    if regimes:
        statement += [" Consider the problem ", found._problem, "."]
    for regime in regimes:
        statement += [" ", regime_line(regime)]
        proof += [step for step in regime.steps if "First-order" not in str(step)]
    return line(*statement), proof


def _equation(left: sp.Expr, right: Any) -> Any:
    return sp.Eq(left, right, evaluate=False)


def _case(setting: Setting) -> Line:
    condition = "in no case" if setting.optimal_when == sp.false else when(setting.optimal_when)
    operator, space = _equation(_OPERATOR, setting.operator), _equation(_SPACE, setting.space)
    return line("for ", operator, " and ", space, " ", condition)


def _typeset(text: str) -> Line:
    """Set the coefficients and bounds in a sentence as formulas."""

    def formula(piece: str) -> Math:
        return Math(piece, re.sub(r"e\+?(-?\d+)", r" \\cdot 10^{\1}", piece).replace("≥", r"\ge"))

    return line(*(formula(piece) if odd % 2 else piece for odd, piece in enumerate(_FORMULA.split(text))))

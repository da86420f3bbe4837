"""Claims about single steps of a proof: inequalities and identities for a general concave surrogate."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import sympy as sp
from pydantic import model_validator

from rateaudit.core.display import Line, Math, Table, joined, line
from rateaudit.core.printing import as_latex, as_text
from rateaudit.proofs_checks.claim import Claim, Settings
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.budget import QUESTION, within
from rateaudit.theory.surrogates.steps import Concavity, Step, left, phi, right, slope

_LONGEST_CERTIFICATE = 70
_SLOPES = {left: ("−", "-"), right: ("+", "+"), slope: ("", "")}
_PREFACES = {"none": "For any φ", "concave": "For concave φ", "strict": "For strictly concave φ"}


class Named(sp.Symbol):
    """A condition that has a name but no formula, such as strictly_concave."""

    def _latex(self, printer: Any) -> str:
        return rf"\text{{{self.name.replace('_', ' ')}}}"


class StepClaim(Claim):
    """`then` holds for every concave phi and all real unknowns that satisfy `where` and `given`."""

    where: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    then: str
    let: dict[str, str] = {}  # noqa: RUF012
    """Names for formulas that the comparisons use."""
    concavity: Concavity = "concave"

    @model_validator(mode="after")
    def _readable(self) -> Self:
        self._step()
        return self

    def _step(self) -> Step:
        return replace(Step.read(self.where, self.given, self.then, self.let), concavity=self.concavity)

    def check(self, settings: Settings) -> Verdict:
        verdict = within(4 * QUESTION, _judge, self._step())
        definitions = [f" Here {name} = {text}." for name, text in self.let.items()]
        return replace(verdict, statement=line(verdict.statement, *definitions))


def _judge(step: Step) -> Verdict:
    preface = f"{_PREFACES[step.concavity]}: " if step.mentions_phi else ""
    statement = line(preface, _implication(step), ".")
    if not step.is_identity and (model := step.model(conclusion_holds=False)) is not None:
        return _refuted(step, statement, model)
    if step.certificates is None:
        return Verdict(Status.UNDECIDED, statement, line("Neither a certificate nor a counterexample was found."))
    if not step.is_identity and step.model(conclusion_holds=True) is None:
        return Verdict(Status.UNDECIDED, statement, line("No values were found that meet its hypotheses; check them."))
    _, certificate, needs = step_row(step)
    table = Table("", ("Certificate", "Fails without"), ((certificate, needs),))
    summary = "It is an identity." if step.is_identity else "In the slacks of its hypotheses it has one sign."
    evidence = Evidence("symbolic", line(summary), (table,))
    return Verdict(Status.PROVED, statement, line(summary), sp.true, evidence=(evidence,))


def _refuted(step: Step, statement: Line, model: dict[sp.Expr, sp.Expr]) -> Verdict:
    sides = [side.xreplace(model).xreplace(model) for side in step.then.args]
    text = line(joined(", ", (line(shown(name), " = ", value) for name, value in model.items())), ".")
    narrower = next(((case, when) for case, when in _special_cases(step) if _is_true(case)), None)
    lhs, rhs = step.then.args
    condition = narrower[1] if narrower else sp.Rel(sp.factor(lhs - rhs), 0, step.then.rel_op, evaluate=False)
    repairs = (replace(step, then=conclusion, typed="") for conclusion in _other_conclusions(step.then))
    repaired = next(filter(_is_true, repairs), narrower[0] if narrower else None)
    correction = None
    if repaired is not None:
        preface = f"{_PREFACES[repaired.concavity]}: " if step.mentions_phi else ""
        correction = Correction(line(preface, _implication(repaired), "."), True)
    unknowns = {str(name): value for name, value in model.items() if name.is_Symbol}
    return Verdict(
        Status.REFUTED,
        statement,
        line("At values that meet every hypothesis, its two sides are ", joined(" and ", sides), "."),
        holds_when=condition,
        counterexample=Counterexample(text, unknowns, {as_text(k): v for k, v in model.items() if not k.is_Symbol}),
        correction=correction,
        evidence=(Evidence("symbolic", line("The counterexample is checked in exact arithmetic.")),),
    )


def _is_true(step: Step) -> bool:
    return step.is_identity or (not step.model(False) and bool(step.certificates) and bool(step.model(True)))


def _special_cases(step: Step) -> Iterator[tuple[Step, Any]]:
    """Yield the step under one more condition, with that condition."""
    if step.mentions_phi and step.concavity == "concave":
        yield replace(step, concavity="strict"), Named("strictly_concave")
    for bound in step.where:
        for relation in (bound.rel_op[0], "==") if bound.rel_op in ("<=", ">=") else ():
            condition = sp.Rel(*bound.args, relation, evaluate=False)
            yield replace(step, where=tuple(condition if other == bound else other for other in step.where)), condition


def _other_conclusions(then: sp.Rel) -> Iterator[sp.Rel]:
    """Yield what may have been meant: a weak inequality, the other sign of one unknown, or another relation."""
    lhs, rhs = then.args
    if then.rel_op in ("<", ">"):
        yield sp.Rel(lhs, rhs, then.rel_op + "=", evaluate=False)
    if then.rel_op == "==":
        flipped = (lhs.xreplace({name: -name}) for name in sorted(lhs.free_symbols, key=str))
        yield from (sp.Eq(side, rhs, evaluate=False) for side in flipped if sp.expand(side - rhs) == 0)
    yield from (sp.Rel(lhs, rhs, relation, evaluate=False) for relation in ("==", ">", "<", ">=", "<="))


@lru_cache(maxsize=256)
def step_row(step: Step) -> tuple[Line, Line, Line]:
    """Return a proved step's statement, its certificate, and the hypotheses without which it has a counterexample."""
    certificates = step.certificates or ()
    if step.is_identity:
        certificate = line("identity")
    elif len(certificates) == 1 and len(str(certificates[0])) < _LONGEST_CERTIFICATE:
        certificate = line(certificates[0])
    else:
        terms = sum(len(sp.Add.make_args(found)) for found in certificates)
        certificate = line(f"{terms} terms of one sign", *[f", in {len(certificates)} cases"] * (len(certificates) > 1))
    needed = [shown(name) for name, weaker in step.weakenings() if weaker.model(conclusion_holds=False)]
    return _implication(step), certificate, joined("; ", needed)


def _implication(step: Step) -> Line:
    hypotheses = [shown(relation) for relation in (*step.where, *step.given)]
    then = step.typed if step.is_identity and step.typed else shown(step.then)
    return line("if ", joined(", ", hypotheses), ", then ", then) if hypotheses else line(then)


def shown(formula: Any) -> Any:
    """Write phi and its slopes in the notation of the thesis."""
    if isinstance(formula, str):
        return formula
    if isinstance(formula, sp.Rel):
        sign = {"==": " = ", "<=": " ≤ ", ">=": " ≥ "}.get(formula.rel_op, f" {formula.rel_op} ")
        return line(shown(formula.lhs), sign, shown(formula.rhs))
    text, latex = {}, {}
    for term in formula.atoms(phi, *_SLOPES):
        prime, (side, tex_side) = ("′", _SLOPES[term.func]) if term.func in _SLOPES else ("", ("", ""))
        text[term] = sp.Symbol(f"φ{prime}{side and f'[{side}]'}({as_text(term.args[0])})")
        mark = f"'_{{{tex_side}}}" if side else "'" * len(prime)
        latex[term] = sp.Symbol(rf"{{\varphi{mark}({as_latex(term.args[0])})}}")
    return Math(as_text(formula.xreplace(text)), as_latex(formula.xreplace(latex)))

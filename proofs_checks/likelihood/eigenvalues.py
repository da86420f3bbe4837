"""Claims about the eigenvalues of a penalty, and about diagonalising it together with the information."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
import sympy as sp
from pydantic import Field, model_validator

from rateaudit.core.display import Table, joined, line
from rateaudit.core.errors import InputError
from rateaudit.core.evaluate import to_numpy
from rateaudit.core.formula import SEQUENCE, Names, parse
from rateaudit.core.printing import as_text
from rateaudit.core.symbols import LAM, K, parameter
from rateaudit.numerics.likelihood.spectrum import diagonalise_example, penalty_eigensystem
from rateaudit.proofs_checks.claim import Claim, Settings, formula_in
from rateaudit.proofs_checks.inverse.corroboration import number
from rateaudit.proofs_checks.inverse.order_claim import OrderClaim
from rateaudit.proofs_checks.likelihood.formulas import Constant, Pair, agreement, judge_formulas
from rateaudit.proofs_checks.verdict import Correction, Counterexample, Evidence, Status, Verdict
from rateaudit.theory.likelihood.spectral import diagonal_forms, null_dimension, periodic_eigenvalue

_M, _GAMMA = parameter("m"), parameter("gamma")
_FORMS: Names = {"gamma": _GAMMA, "lam": LAM, "lamda": LAM}
_COUNT = 20
Form = Annotated[str, formula_in(_FORMS)]


class EigenvalueClaim(Claim):
    """For each m in `orders`, the eigenvalues of ∫(θ^(m))² on [0, 1] have this `growth` in k, or this many `zeros`."""

    orders: tuple[Annotated[int, Field(ge=1, le=6)], ...] = Field(default=(1, 2, 3, 4), min_length=1, max_length=6)
    growth: Annotated[str, formula_in(SEQUENCE)] | None = None
    zeros: Constant | None = None

    @model_validator(mode="after")
    def _claims_one_thing(self) -> Self:
        if (self.growth is None) == (self.zeros is None):
            raise InputError("give exactly one of growth and zeros.")
        if parse(self.growth or self.zeros, SEQUENCE).free_symbols - {K, _M}:
            raise InputError("the only parameter here is the order m.")
        return self

    def check(self, settings: Settings) -> Verdict:
        claimed = parse(self.growth or self.zeros, SEQUENCE)
        what = line("grow like ", claimed) if self.growth else line("include exactly ", claimed, " zeros")
        statement = line(f"For m = {', '.join(map(str, self.orders))}, the eigenvalues of ∫(θ^(m))² ", what, ".")
        numerical, agrees = self._interlacing()
        verdicts = {m: (self._growth if self.growth else self._zeros)(m, claimed.subs(_M, m)) for m in self.orders}
        proved = [m for m, verdict in verdicts.items() if verdict.status == Status.PROVED]
        order = next((m for m in self.orders if m not in proved), self.orders[-1])
        verdict = verdicts[order]
        if example := verdict.counterexample:
            example = replace(example, summary=line(f"For m = {order}: ", example.summary), parameters={_M: order})
        return replace(
            verdict,
            status=verdict.status if agrees else Status.CONFLICT,
            statement=statement,
            reason=joined(" ", (line(f"m = {m}: ", each.reason) for m, each in verdicts.items())),
            holds_when=sp.true if len(proved) == len(verdicts) else sp.Or(*(sp.Eq(_M, m) for m in proved)),
            counterexample=example,
            correction=verdict.correction
            and replace(verdict.correction, summary=line(f"For m = {order}: ", verdict.correction.summary)),
            evidence=(verdict.evidence[0], numerical),
        )

    def _growth(self, order: int, claimed: sp.Expr) -> Verdict:
        periodic = periodic_eigenvalue(order)
        verdict = OrderClaim(id=self.id, formula=as_text(periodic), order=as_text(claimed)).check(Settings())
        lemma = line(
            "Periodic functions satisfy m constraints, so by the min–max principle the eigenvalues interlace with"
            f" theirs. For m = {order} those are ",
            periodic,
            ", each twice.",
        )
        return replace(verdict, evidence=(Evidence("symbolic", lemma),))

    def _zeros(self, order: int, claimed: sp.Expr) -> Verdict:
        count = null_dimension(order)
        reason = line(f"The null space has dimension {count}.")
        evidence = (Evidence("symbolic", line("The penalty vanishes exactly on polynomials of degree below m.")),)
        if claimed == count:
            return Verdict(Status.PROVED, reason, reason, evidence=evidence)
        example = Counterexample(line(f"The penalty is 0 on a space of dimension {count}, however it is scaled."))
        correction = Correction(
            line(f"The number of zeros is {count}, and the rest are positive."), True, {"zeros": count}
        )
        return Verdict(Status.REFUTED, reason, reason, sp.false, example, correction, evidence)

    def _interlacing(self) -> tuple[Evidence, bool]:
        rows, agrees = [], True
        for m in self.orders:
            eigenvalues, index = penalty_eigensystem(m, _COUNT)[0], np.arange(1, _COUNT + 1)
            low, high = (to_numpy(periodic_eigenvalue(m), [K])(place // 2) for place in (index, index + m))
            agrees &= bool(np.all((low * 0.999 <= eigenvalues) & (eigenvalues <= high * 1.001)))
            offset = eigenvalues[-1] ** (1 / (2 * m)) / np.pi - _COUNT
            rows.append((str(m), *(number(eigenvalues[j], 8) for j in (0, 1, 2)), f"{abs(offset):.3f}"))
        header = ("m", "first", "second", "third", f"γ^(1/(2m))/π − j at j = {_COUNT}")
        summary = line(
            f"The first {_COUNT} positive eigenvalues {'' if agrees else 'do not '}interlace with the periodic ones."
        )
        return Evidence("numerical", summary, (Table("The positive eigenvalues", header, tuple(rows)),)), agrees


class DiagonalisationClaim(Claim):
    """One basis diagonalises the information U and the penalty W, with these diagonal entries in gamma and lam.

    `eigenvalues` says whether gamma is W over U, which grows, or U over W, which decays. `norm` is U + W, `hessian`
    is U + λW and `shrinkage` is (U + λW)⁻¹U. That the basis exists is checked on an example only.
    """

    eigenvalues: Literal["grow", "decay"]
    information: Form = "1"
    penalty: Form | None = None
    norm: Form | None = None
    hessian: Form | None = None
    shrinkage: Form | None = None

    def check(self, settings: Settings) -> Verdict:
        derived = diagonal_forms(_GAMMA if self.eigenvalues == "grow" else 1 / _GAMMA)
        claimed = {name: parse(text, _FORMS) for name in derived if (text := getattr(self, name))}
        pairs = {name: Pair(name, derived[name], formula) for name, formula in claimed.items()}
        example, lam = diagonalise_example(settings.seed), 1e-3
        information, penalty = example.information, example.penalty
        hessian, entries = information + lam * penalty, np.diag(penalty)[1:]
        matrices = (information, penalty, information + penalty, hessian, np.linalg.solve(hessian, information))
        errors = [example.expansion_error]
        for formula, matrix in zip(derived.values(), matrices, strict=True):
            diagonal = to_numpy(formula, [_GAMMA, LAM])(entries if self.eigenvalues == "grow" else 1 / entries, lam)
            errors.append(np.abs(matrix[1:, 1:] - np.diag(diagonal)).max() / diagonal.max())
        low, high = example.ratio_bounds
        numerical, agrees = agreement("In a logistic model all five forms have those entries", max(errors), 1e-6)
        details = (
            line(f"The two do not commute: the commutator has {example.commutator:.0%} of their product's size."),
            line(
                f"Weighting the covariance by ω″ changes the eigenvalues by factors from {example.ratios.min():.2f} to"
                f" {example.ratios.max():.2f}. The min–max principle allows {low:.2f} to {high:.2f}."
            ),
        )
        agrees &= bool(low * 0.999 <= example.ratios.min() and example.ratios.max() <= high * 1.001)
        listed = joined("; ", (line(f"{name} ", formula) for name, formula in claimed.items()))
        verdict = judge_formulas(
            line("One basis diagonalises the information and the penalty, with the entries: ", listed, "."),
            pairs,
            Evidence("symbolic", line("The entries follow from the two relations that define the basis.")),
            replace(numerical, details=details),
            agrees,
        )
        if verdict.status != Status.PROVED:
            return verdict
        reason = line("The entries are right if the basis exists, and it does in an example.")
        return replace(verdict, status=Status.SUPPORTED, reason=reason, holds_when=None)

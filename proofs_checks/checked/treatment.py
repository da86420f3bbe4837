"""The public `TreatmentRule`: equation 66, with a surrogate that has passed the consistency check."""

from functools import lru_cache

import sympy as sp

from rateaudit.core.errors import InputError, Undecided
from rateaudit.core.printing import as_text
from rateaudit.core.surrogates import Setting
from rateaudit.numerics.estimators.treatment import Approved, RuleEstimator
from rateaudit.numerics.treatment.surrogate import Surrogate
from rateaudit.proofs_checks.surrogates.analysis import Question, loss_hint
from rateaudit.proofs_checks.surrogates.survey import merged, obstacle

_SETTINGS = {
    "binary": "two arms",
    "withholding": "withholding at this cost",
    "pairwise": "the pairwise method",
    "constrained": "the constrained method",
}


class TreatmentRule(RuleEstimator):
    """Maximise (1/n) Σ_i Σ_a W_ia Φ_a(f(x_i)) − λ‖f‖², with a free intercept, on standardised covariates.

    `surrogate` is a concave formula in x, or "least-squares", "hinge", "squared-hinge", "exponential" or "logistic".
    `kernel` is "gaussian", "linear", a formula in the distance r, or a function of two tables; "auto" chooses among
    linear, additive and Gaussian ones. `withhold` is the cost c of giving neither of two arms.
    `method` is "pairwise" or "constrained", for more than two arms.
    `weighting="raw"` takes W from rewards over propensities, as equation 66 does. The held-out `value_` comes from
    `folds` further fits; 0 skips them.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> x, arm = rng.uniform(-1, 1, 400), rng.choice(["drug", "placebo"], 400)
    >>> reward = np.where(arm == "drug", x, 0) + rng.normal(0, 0.3, 400)
    >>> TreatmentRule().fit(x, arm, reward).predict([-0.5, 0.5]).tolist()
    ['placebo', 'drug']
    """

    def _approve(self, phi: sp.Expr, setting: Setting, cost: sp.Expr | None, arms: int) -> Approved:
        return _approve(phi, setting, cost or sp.Rational(1, 4), arms, bool(self.require_consistency))


@lru_cache(maxsize=64)
def _approve(phi: sp.Expr, setting: Setting, cost: sp.Expr, arms: int, strict: bool) -> Approved:
    question, name = Question.read(phi, cost, arms), f'surrogate "{as_text(phi)}"'
    pieces = _concave_pieces(question, name)
    finding = question.finding(setting)
    delta = getattr(finding, "delta", None)
    needed = strict or setting == "withholding"  # only a consistent surrogate has a δ
    if finding.consistent is None and needed:
        advice = "" if setting == "withholding" else " Set require_consistency=False to fit it anyway."
        raise Undecided(f"{name} may or may not be consistent for {_SETTINGS[setting]}. {finding.reason}{advice}")
    if not finding.consistent and needed:
        other = setting == "pairwise" and question.finding("constrained").consistent
        advice = 'Use method="constrained", or' if other else "Use"
        raise InputError(
            f"{name} is not consistent for {_SETTINGS[setting]}. {loss_hint(question) or finding.reason}"
            f' {advice} a surrogate such as "least-squares".'
        )
    if setting == "withholding" and delta is None:
        raise Undecided(f"{name} is consistent for withholding, but its threshold δ could not be computed.")
    return Approved(Surrogate(*pieces), None if delta is None else float(delta), str(finding.word))


def _concave_pieces(question: Question, name: str) -> tuple[list[float], list[sp.Expr]]:
    """Return the breaks and the formulas between them, if equation 66 is concave and has a finite maximum."""
    ask = question.survey.ask
    for word, cases in (
        ("concave", ask(lambda two: two.shape.concave)),
        ("bounded above", ask(lambda two: two.shape.bounded_above)),
    ):
        if merged(cases) is None:
            raise Undecided(f"{name} may or may not be {word}. {obstacle(cases)}")
        if not merged(cases):
            hint = loss_hint(question)
            advice = f"Note: {hint}" if hint else 'Use one that is, such as "least-squares".'
            raise InputError(f"{name} is not {word}, so equation 66 cannot be maximised. {advice}")
    breaks, formulas = merged(ask(lambda two: (two.phi.breaks, [piece.formula for piece in two.phi.pieces])))
    return [float(point) for point in breaks], list(formulas)

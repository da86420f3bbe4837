"""The lemmas from which theorems about surrogates are assembled.

Each has steps, which are certified whenever it is used, and a remainder that rests on a written argument.
Q(f) is eta*phi(f) + (1 - eta)*phi(-f), and d is the threshold.
"""

from dataclasses import dataclass, replace
from functools import cache

from rateaudit.theory.surrogates.steps import Step


@dataclass(frozen=True)
class Lemma:
    """The properties `given` imply the properties `then`, in the settings named; in all if none is."""

    name: str
    given: frozenset[str]
    then: frozenset[str]
    settings: tuple[str, ...] = ()
    steps: tuple[tuple[str, Step], ...] = ()
    unchecked: str = ""


def _lemma(name: str, given: str, then: str, settings: str = "", unchecked: str = "", **steps: Step) -> Lemma:
    titled = tuple((title.replace("_", " "), step) for title, step in steps.items())
    return Lemma(name, frozenset(given.split()), frozenset(then.split()), tuple(settings.split()), titled, unchecked)


def _step(where: str, given: str, then: str) -> Step:
    return Step.read(where.split(";") if where else [], given.split(";") if given else [], then)


def _q(f: str) -> str:
    return f"eta*phi({f}) + (1 - eta)*phi(-({f}))"


_BETTER, _COST = "1/2 < eta < 1", "0 < c < 1/2"
_SMOOTH_AT_0 = "left(0) = right(0); right(0) > 0"
_RATIO = "(1 - c)*right(d) = c*left(-d)"
_SMOOTH_AT_D = "left(d) = right(d); left(-d) = right(-d)"
_RISES_PAST_D = "eta*right(d) - (1 - eta)*left(-d)"
_RISES_UP_TO_D = "eta*left(d) - (1 - eta)*right(-d)"
_CONCAVE_Q = "Q is concave, so the sign of a one-sided slope says on which side its maximising sequences end."


@cache
def lemmas() -> tuple[Lemma, ...]:
    return (*_definitions(), *_two_arms(), *_withholding(), *_several_arms())


def _definitions() -> list[Lemma]:
    pairs = [
        ("strictly-concave", "concave"),
        ("differentiable", "differentiable-up-to-0 differentiable-at-delta"),
        ("differentiable-up-to-0", "differentiable-at-0"),
        ("non-decreasing flat-tail", "bounded-above"),
        ("concave flat-tail", "non-decreasing"),
        ("consistent", "maximisers-consistent harmless-ties"),
        ("maximisers-consistent-at-ties", "maximisers-consistent"),
    ]
    return [_lemma("", given, then) for given, then in pairs]


def _two_arms() -> list[Lemma]:
    unique = _step("0 < eta < 1; 0 < u; u < v", "", f"{_q('u')} + {_q('v')} < 2*({_q('(u + v)/2')})")
    return [
        _lemma(
            "A positive slope at 0 suffices",
            "concave differentiable-at-0 positive-slope-at-0",
            "consistent",
            "binary",
            "A positive slope of Q at 0 gives some positive score a value above φ(0). Shares below 1/2 are symmetric.",
            wrong_signs_earn_less_than_zero=_step(f"{_BETTER}; h > 0", "right(0) > 0", f"{_q('-h')} < phi(0)"),
            Q_rises_at_zero=_step(_BETTER, _SMOOTH_AT_0, "eta*right(0) - (1 - eta)*left(0) > 0"),
        ),
        _lemma(
            "A positive slope at 0 is necessary",
            "concave consistent",
            "differentiable-at-0 positive-slope-at-0",
            "binary",
            "If no positive score beats 0 at some η > 1/2, a maximising sequence stays at or below 0.",
            without_a_positive_slope_no_positive_score_gains=_step(
                f"{_BETTER}; h > 0", "right(0) <= 0", f"{_q('h')} <= phi(0)"
            ),
            a_kink_gives_a_share_above_one_half=_step(
                "0 < eta < 1", "right(0) > 0; left(0) > right(0); eta*right(0) = (1 - eta)*left(0)", "eta > 1/2"
            ),
            at_that_share_no_positive_score_gains=_step(
                "0 < eta < 1; h > 0", "eta*right(0) = (1 - eta)*left(0)", f"{_q('h')} <= phi(0)"
            ),
        ),
        _lemma(
            "The supremum is attained",
            "concave bounded-above",
            "maximum-attained",
            "binary withholding",
            "Unless φ is constant it has a non-zero slope, so Q falls without bound both ways; then use compactness.",
            Q_lies_under_a_falling_line=_step(
                "0 < eta < 1; u > -h",
                "phi(h) <= B",
                f"{_q('h')} <= eta*B + (1 - eta)*(phi(u) - (u + h)*left(u))",
            ),
        ),
        _lemma(
            "Strict concavity leaves one maximiser",
            "strictly-concave",
            "maximiser-unique",
            "binary withholding",
            "Two maximisers would span an interval of them, with two points on one side of 0.",
            a_midpoint_does_better=replace(unique, concavity="strict"),
        ),
    ]


def _withholding() -> list[Lemma]:
    above, below = f"{_COST}; 1 - c < eta < 1; d >= 0", f"{_COST}; 0 < eta < 1 - c; d >= 0"
    outer = f"right(d) > 0; {_RATIO}"
    limits = f"{_COST}; d > 0", "(1 - c)*right(d) >= c*left(-d); (1 - c)*left(d) <= c*right(-d)"
    return [
        _lemma(
            "The outer slopes place the maximisers",
            "concave positive-slope-at-delta slope-ratio",
            "maximisers-consistent positive-cost",
            "withholding",
            _CONCAVE_Q + " Shares below 1/2 are symmetric.",
            the_cost_is_positive=_step("d >= 0; 0 <= c < 1/2", outer, "c > 0"),
            Q_rises_past_δ_when_treating_is_best=_step(above, outer, f"{_RISES_PAST_D} > 0"),
            Q_falls_past_δ_otherwise=_step(f"{below}; h > 0", outer, f"{_q('d + h')} < {_q('d')}"),
        ),
        _lemma(
            "Differentiability keeps sequences off the threshold",
            "concave differentiable-at-delta positive-slope-at-delta slope-ratio maximisers-consistent",
            "consistent",
            "withholding",
            _CONCAVE_Q,
            Q_falls_before_δ_unless_treating_is_best=_step(below, f"{_SMOOTH_AT_D}; {outer}", f"{_RISES_UP_TO_D} < 0"),
        ),
        _lemma(
            "Correct maximisers fix the outer slopes",
            "concave maximisers-consistent positive-cost",
            "positive-slope-at-delta slope-ratio",
            "withholding",
            "Q must rise past δ for every η > 1 − c and for no smaller η; the ratio follows in the limit η → 1 − c.",
            without_a_positive_slope_Q_never_rises_past_δ=_step(above, "right(d) <= 0", f"{_RISES_PAST_D} <= 0"),
        ),
        _lemma(
            "Correct sequences force differentiability",
            "concave consistent positive-cost",
            "differentiable-at-delta",
            "withholding",
            "As η → 1 − c, Q still rises just past δ and still falls just before it. And δ = 0 fails at η = 1/2.",
            no_kink_at_δ=_step(*limits, "left(d) <= right(d)"),
            no_kink_at_minus_δ=_step(*limits, "left(-d) <= right(-d)"),
        ),
        _lemma(
            "Strict concavity settles the ties",
            "strictly-concave positive-slope-at-delta slope-ratio",
            "maximisers-consistent-at-ties",
            "withholding",
            "The other shares are covered by the outer slopes.",
            Q_falls_past_δ_at_the_tie=replace(
                _step(f"{_COST}; eta = 1 - c; d >= 0; h > 0", _RATIO, f"{_q('d + h')} < {_q('d')}"), concavity="strict"
            ),
        ),
    ]


def _several_arms() -> list[Lemma]:
    return [
        _lemma(
            "Theorem 14+",
            "concave differentiable bounded-above positive-slope-at-0",
            "consistent",
            "pairwise",
            "Here S(t) = Σ φ′(t − f_k) and T(t) = Σ η_k φ′(f_k − t), and arm i has the top score. The first-order"
            " identity is checked for 2 to 4 arms, and the inequalities term by term, so for any number. That a"
            " maximising sequence has a limit, once arms with no reward are sent to −∞, is by compactness.",
            **{f"first_order_identity_for_{arms}_arms": _pairwise_identity(arms) for arms in (2, 3, 4)},
            terms_of_S_never_rise=_step("u <= v", "left(u) = right(u)", "right(u) >= left(v)"),
            terms_of_T_at_the_top_are_positive=_step("fk <= fi", "right(0) > 0", "right(fk - fi) > 0"),
            S_at_the_top_is_positive=_step("ei >= 0", "ei*Si = Ti; Ti > 0", "Si > 0"),
            the_top_arm_has_the_largest_share=_step(
                "ei >= 0; ej >= 0", "Si > 0; Sj >= Si; Ti >= Tj; ei*Si = Ti; ej*Sj = Tj", "ej <= ei"
            ),
        ),
        _lemma(
            "Theorem 15",
            "concave differentiable-up-to-0 bounded-above positive-slope-at-0",
            "consistent",
            "constrained",
            "At a maximiser, (1 − η_k) g_k is the same for all k, for some supergradients g_k at −f_k, and the top"
            " arm i has f_i ≥ 0. That maximising sequences are bounded, unless one arm has all the reward, is by"
            " compactness.",
            moving_score_between_two_arms=Step.read(
                [],
                [],
                "diff(Q, t) = (1 - ej)*slope(t - fj) - (1 - ei)*slope(-t - fi)",
                {"Q": "(1 - ei)*phi(-fi - t) + (1 - ej)*phi(t - fj)"},
            ),
            the_top_arm_has_a_positive_slope=_step("fi >= 0", "right(0) > 0", "right(-fi) > 0"),
            no_arm_has_a_steeper_one=_step("fj <= fi", "left(-fi) = right(-fi)", "left(-fj) <= right(-fi)"),
            the_top_arm_has_the_largest_share=_step(
                "ei <= 1; ej <= 1", "gi > 0; gj <= gi; (1 - ei)*gi = (1 - ej)*gj", "ej <= ei"
            ),
        ),
    ]


def _pairwise_identity(arms: int) -> Step:
    """The slope of Q in f_1 is eta_1*S(f_1) - T(f_1)."""
    each = range(1, arms + 1)
    value = " + ".join(f"eta{a}*phi(f{a} - f{k})" for a in each for k in each)
    balance = " + ".join(f"eta1*slope(f1 - f{k}) - eta{k}*slope(f{k} - f1)" for k in each)
    return Step.read([], [], f"diff(Q, f1) = {balance}", {"Q": value})

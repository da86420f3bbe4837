"""The `derive`, `check` and `risk` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from rateaudit.cli.shared import ANSWERED, CONFLICT, UNDECIDED, UNEXPECTED, Assume, Json, Latex, finish

if TYPE_CHECKING:
    from rateaudit.core.problem import Problem

Space = Annotated[str, typer.Option(help="a_k in the ellipsoid sum a_k^2 theta_k^2 <= Q, such as 'k^2'.")]
Operator = Annotated[str, typer.Option(help="Singular values b_k, such as '1/k' or 'exp(-beta k)'.")]
Penalty = Annotated[str | None, typer.Option(help="Penalty weights g_k.  [default: 1]")]
Kernel = Annotated[str | None, typer.Option(help="A kernel of the distance r, in place of --penalty.")]
Radius = Annotated[str, typer.Option(help="Q.")]
Multiplicity = Annotated[str, typer.Option(help="The number of coefficients at index k.")]
Loss = Annotated[str, typer.Option(help="The weight of the squared error at index k.")]
Filter = Annotated[str, typer.Option(help="tikhonov, iterated:M, landweber or cutoff.")]


def _problem(context: typer.Context) -> "Problem":
    """Build the problem from the options that the three commands share."""
    from rateaudit.core.problem import Problem

    options = context.params.items()
    return Problem(
        **{name: value for name, value in options if name in Problem.__dataclass_fields__ and value is not None}
    )


def derive(
    context: typer.Context,
    space: Space,
    operator: Operator = "1",
    penalty: Penalty = None,
    kernel: Kernel = None,
    radius: Radius = "1",
    multiplicity: Multiplicity = "1",
    loss: Loss = "1",
    filter: Filter = "tikhonov",
    assume: Assume = None,
    latex: Latex = False,
    json: Json = False,
) -> None:
    """Derive the best rate and how to tune lambda, in every regime."""
    from rateaudit.proofs_checks.inverse import questions

    if latex and json:
        raise typer.BadParameter("--latex and --json were both given. Choose one.")
    derivation = questions.derive(_problem(context))
    if latex:
        from rateaudit.reports.proposition import proposition

        print(proposition(*derivation.proposition()))
        raise typer.Exit
    unanswered = any(regime.rate is None and regime.envelope is None for regime in derivation.regimes)
    finish(derivation, json, UNDECIDED if unanswered else ANSWERED)


def check(
    context: typer.Context,
    space: Space,
    lam: Annotated[str, typer.Option(help="The tuning rule, in eps or n.")],
    rate: Annotated[str, typer.Option(help="The claimed order of the risk, in eps or n.")],
    operator: Operator = "1",
    penalty: Penalty = None,
    kernel: Kernel = None,
    radius: Radius = "1",
    multiplicity: Multiplicity = "1",
    loss: Loss = "1",
    filter: Filter = "tikhonov",
    assume: Assume = None,
    upper_bound: Annotated[bool, typer.Option("--upper-bound", help="Claim at most this order.")] = False,
    json: Json = False,
) -> None:
    """Judge a tuning rule and its claimed rate."""
    from rateaudit.proofs_checks.inverse import questions

    verdict = questions.check(_problem(context), lam, rate, upper_bound)
    statuses = {"refuted": UNEXPECTED, "undecided": UNDECIDED, "conflict": CONFLICT}
    finish(verdict, json, statuses.get(verdict.status, ANSWERED))


def risk(
    context: typer.Context,
    space: Space,
    eps: Annotated[str, typer.Option(help="The noise level, such as 1e-8 or 1e-100000000.")],
    lam: Annotated[str | None, typer.Option(help="Lambda.  [default: the best]")] = None,
    operator: Operator = "1",
    penalty: Penalty = None,
    kernel: Kernel = None,
    radius: Radius = "1",
    multiplicity: Multiplicity = "1",
    loss: Loss = "1",
    filter: Filter = "tikhonov",
    assume: Assume = None,
    digits: Annotated[int, typer.Option(help="Significant digits.")] = 30,
    json: Json = False,
) -> None:
    """Evaluate the worst-case risk at one noise level."""
    from rateaudit.proofs_checks.inverse.risk import risk as evaluate

    finish(evaluate(_problem(context), eps, lam, digits), json)

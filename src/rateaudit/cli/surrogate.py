"""The `surrogate` command."""

from typing import Annotated

import typer

from rateaudit.cli.shared import ANSWERED, CONFLICT, UNDECIDED, Assume, Json, finish


def surrogate(
    phi: Annotated[
        str,
        typer.Argument(
            help="A value to maximise: a formula in x, or hinge, least-squares, exponential, squared-hinge or logistic."
        ),
    ],
    cost: Annotated[str, typer.Option(help="The cost of withholding: between 0 and 1/2, or a letter.")] = "1/4",
    arms: Annotated[int, typer.Option(help="The number of arms for the pairwise and constrained methods.")] = 3,
    assume: Assume = None,
    as_json: Json = False,
) -> None:
    """Is a treatment rule that is trained with this surrogate consistent?"""
    from rateaudit.proofs_checks.surrogates.analysis import analyze_surrogate

    analysis = analyze_surrogate(phi, cost, arms, assume or ())
    finish(analysis, as_json, CONFLICT if analysis.conflict else ANSWERED if analysis.decided else UNDECIDED)

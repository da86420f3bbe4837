"""The `kernel` command."""

from pathlib import Path
from typing import Annotated

import typer

from rateaudit.cli.shared import ANSWERED, CONFLICT, UNDECIDED, Assume, Json, Latex, finish
from rateaudit.core.errors import InputError

_PICTURES = (".png", ".svg", ".pdf")


def kernel(
    kernels: Annotated[
        list[str],
        typer.Argument(metavar="KERNEL...", help="Formulas in r, or names such as 'matern(nu=3/2, scale=2)'."),
    ],
    at: Annotated[str, typer.Option(help="The frequencies at which to give F(k).")] = "0,1,2,5,10",
    operator: Annotated[
        str | None, typer.Option(help="Singular values b_k of a problem to ask about.  [default: 1]")
    ] = None,
    space: Annotated[str | None, typer.Option(help="That problem's a_k, such as '1+k^2'.")] = None,
    eps: Annotated[str | None, typer.Option(help="A noise level: tune each kernel, and rank them by risk.")] = None,
    radius: Annotated[str | None, typer.Option(help="Q.  [default: 1]")] = None,
    loss: Annotated[
        str | None, typer.Option(help="The weight of the squared error at frequency k.  [default: 1]")
    ] = None,
    filter: Annotated[str | None, typer.Option(help="tikhonov, iterated:M, landweber or cutoff.")] = None,
    assume: Assume = None,
    digits: Annotated[int, typer.Option(help="Significant digits of F(k).")] = 20,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the risks, or without --eps the spectra, to a PNG, SVG or PDF file.")
    ] = None,
    latex: Latex = False,
    json: Json = False,
) -> None:
    """Say whether kernels are valid on the circle and where they are rate optimal, and compare them."""
    if latex and json:
        raise InputError("--latex and --json were both given. Choose one.")
    # Unknown options reach here as arguments, because a formula may start with a minus sign.
    if stray := next((text for text in kernels if text.startswith("--")), None):
        clash = " A kernel sets the penalty." if stray.startswith("--penalty") else ""
        raise InputError(f'"{stray}" is not an option of kernel.{clash} See rateaudit kernel --help.')
    if plot and (plot.suffix.lower() not in _PICTURES or not plot.parent.is_dir()):
        raise InputError(f'plot "{plot}": give a file ending in {", ".join(_PICTURES)}, in a folder that exists.')
    from rateaudit.proofs_checks.kernels.analysis import compare_kernels

    problem = {"operator": operator, "space": space, "radius": radius, "loss": loss, "filter": filter}
    result = compare_kernels(kernels, at, eps=eps, digits=digits, assume=assume or None, **problem)
    if plot:
        from rateaudit.reports.plots import save_plot

        try:
            save_plot(result.plot(), plot)
        except OSError as error:
            raise InputError(f'plot "{plot}": {error.strerror}. Give another path.') from None
    status = ANSWERED
    if any(found.conflict for found in result.kernels):
        status = CONFLICT
    elif any(found.definite is None or "risk" in found.reasons for found in result.kernels):
        status = UNDECIDED
    if latex and status != CONFLICT:
        from rateaudit.proofs_checks.kernels.proposition import proposition_of
        from rateaudit.reports.proposition import proposition

        print("\n\n".join([proposition(*proposition_of(found)) for found in result.kernels]))
        raise typer.Exit(status)
    finish(result, json, status)

"""The `fit` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rateaudit.cli.shared import Json, finish


def _option(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, show_default=False)


def fit(
    model: Annotated[str, typer.Argument(help="density, hazard, logistic, functional, inverse or treatment.")],
    data: Annotated[Path, typer.Argument(help="A CSV file.")],
    x: Annotated[str | None, _option("The input column, or a list such as age,x1..x5.", "--x")] = None,
    y: Annotated[str | None, _option("The response column.", "--y")] = None,
    time: Annotated[str | None, _option("hazard: the column of times.")] = None,
    event: Annotated[str | None, _option("hazard: the column that is 1 or yes for a failure.")] = None,
    entry: Annotated[str | None, _option("hazard: the column of entry times.")] = None,
    arm: Annotated[str | None, _option("treatment: the column of arms.")] = None,
    reward: Annotated[str | None, _option("treatment: the column of rewards. Larger is better.")] = None,
    propensity: Annotated[str | None, _option("treatment: the chance of the arm received, a column or number.")] = None,
    weights: Annotated[str | None, _option("The column of weights, for the four likelihood models.")] = None,
    positive: Annotated[str | None, _option("The value that means yes in the event or response column.")] = None,
    lam: Annotated[str | None, _option("λ. By default it is chosen from the data.")] = None,
    selection: Annotated[
        str | None, _option("marginal or cv; for inverse: guarded, gcv, marginal, discrepancy.")
    ] = None,
    order: Annotated[int | None, _option("The derivative, or for a matrix the difference, that is penalised.")] = None,
    domain: Annotated[tuple[float, float] | None, _option("The ends of the interval of the curve.")] = None,
    family: Annotated[str | None, _option("functional: binomial, poisson or gaussian.")] = None,
    kernel: Annotated[str | None, _option("functional, inverse, treatment: a name or a formula in r.")] = None,
    operator: Annotated[str | None, _option("inverse: b_k as a formula in k, or a blur as a formula in r.")] = None,
    noise: Annotated[float | None, _option("inverse: the standard deviation of y, if it is known.")] = None,
    surrogate: Annotated[str | None, _option("treatment: a name, or a concave formula in x.")] = None,
    withhold: Annotated[str | None, _option("treatment: the cost of withholding, between 0 and 1/2.")] = None,
    method: Annotated[str | None, _option("treatment: pairwise or constrained.")] = None,
    level: Annotated[float | None, _option("The level of the bands. The default is 0.95.")] = None,
    plot: Annotated[Path | None, _option("Write a plot to this .png, .svg or .pdf file.")] = None,
    out: Annotated[Path | None, _option("Write the fitted values to this CSV file.", "--out", "--csv")] = None,
    decimal: Annotated[str | None, _option("The file's decimal mark, . or , if it is ambiguous.")] = None,
    header_row: Annotated[int | None, _option("The line that holds the column names, counting from 1.")] = None,
    encoding: Annotated[str | None, _option("The file's encoding, if not UTF-8, UTF-16 or Windows-1252.")] = None,
    as_json: Json = False,
) -> None:
    """Fit one of the six models to a CSV file."""
    options = {name: value for name, value in locals().items() if value is not None and name != "as_json"}
    from rateaudit.cli.fitting.run import run

    finish(run(**options), as_json)

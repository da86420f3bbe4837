"""What every command shares: common options, printing and exit statuses."""

import json
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from rateaudit.core.display import Result

ANSWERED, UNEXPECTED, BAD_INPUT, UNDECIDED, CONFLICT = range(5)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of text.")]
Latex = Annotated[bool, typer.Option("--latex", help="Print a LaTeX proposition with its proof.")]
Assume = Annotated[list[str] | None, typer.Option(help="A condition on parameters, such as 'gamma > 1/2'. May repeat.")]


def finish(result: "Result", as_json: bool, status: int = ANSWERED) -> NoReturn:
    """Print the result and exit."""
    print(json.dumps(result.to_json(), indent=2) if as_json else result)
    raise typer.Exit(status)

"""The `rateaudit` program."""

import atexit
import gc
import json
import sys
from typing import Annotated

import typer

from rateaudit.cli import audit, fit, inverse, kernel, surrogate
from rateaudit.cli.shared import BAD_INPUT, UNDECIDED
from rateaudit.core.errors import InputError, Undecided

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_FORMULA_ARGUMENTS = {"ignore_unknown_options": True}  # a formula may start with a minus sign


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("rateaudit", version("rateaudit"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Check statistical theory by machine."""


app.command()(audit.audit)
app.command()(inverse.derive)
app.command()(inverse.check)
app.command()(inverse.risk)
app.command(context_settings=_FORMULA_ARGUMENTS)(kernel.kernel)
app.command(context_settings=_FORMULA_ARGUMENTS)(surrogate.surrogate)
app.command()(fit.fit)


def main() -> None:
    """Run a command, and turn bad input and undecided questions into a message and an exit status."""
    gc.set_threshold(
        200_000, 50, 100
    )  # imports make many lasting objects, and scanning them would take a third of a run
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="rateaudit")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Undecided as reason:
        answer = {"status": "undecided", "reason": str(reason)}
        print(json.dumps(answer, indent=2) if "--json" in sys.argv else f"Undecided: {reason}")
        sys.exit(UNDECIDED)

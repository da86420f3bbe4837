"""The `audit` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rateaudit.cli.shared import ANSWERED, CONFLICT, UNDECIDED, UNEXPECTED, Json, finish

if TYPE_CHECKING:
    from rateaudit.proofs_checks.audit import Audit


def audit(
    files: Annotated[list[Path] | None, typer.Argument(help="Claims files.  [default: the two papers]")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Check only ids with this prefix. May repeat.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for report.html, .md, .tex and .json.")] = Path("audit-report"),
    thorough: Annotated[bool, typer.Option("--thorough", help="Run the full simulations.")] = False,
    jobs: Annotated[int | None, typer.Option(help="Local cores to use.  [default: up to 4]")] = None,
    cluster: Annotated[str | None, typer.Option(help="A dask scheduler's address, for simulations.")] = None,
    json: Json = False,
) -> None:
    """Check claims and write a report."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    from rateaudit.proofs_checks import audit as checker
    from rateaudit.reports.write import check_folder, write_report

    check_folder(out)
    console = Console(stderr=True)
    with Progress(MofNCompleteColumn(), *Progress.get_default_columns()[1::-1], console=console, transient=True) as bar:
        task = bar.add_task("Reading claims", total=None)

        def progress(done: int, total: int, message: str) -> None:
            bar.update(task, completed=done, total=total, description=escape(message))
            if not console.is_terminal and (thorough or done % 25 == 0):
                print(f"{done}/{total} {message}", file=sys.stderr)

        result = checker.audit(
            files or (), only=only or (), thorough=thorough, jobs=jobs, cluster=cluster, progress=progress
        )
        bar.update(task, description="Writing the report")
        write_report(result, out)
    print(f"Report: {out / 'report.html'} (also .md, .tex and .json)", file=sys.stderr)
    finish(result, json, _exit_status(result))


def _exit_status(result: "Audit") -> int:
    surprises = {claim.status for claim in result.claims if not claim.as_expected}
    if "conflict" in surprises:
        return CONFLICT
    return UNEXPECTED if surprises - {"undecided"} else UNDECIDED if surprises else ANSWERED

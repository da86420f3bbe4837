"""From the command's options to a report, and to the files that were asked for."""

import codecs
import csv
import inspect
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rateaudit.cli.fitting.cells import MARKS, is_number, key
from rateaudit.cli.fitting.layout import read_layout
from rateaudit.cli.fitting.models import MODELS, USUAL, USUAL_NAMES, Fitted
from rateaudit.cli.fitting.table import Table
from rateaudit.core.display import Block, Result, as_json, line
from rateaudit.core.errors import InputError

_PLOT_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Report(Result):
    """The estimator's summary, what was read from the file, and the fitted values."""

    model: str
    table: Table
    fitted: Fitted
    written: tuple[Path, ...]

    def to_json(self) -> dict[str, Any]:
        summary, table = self.fitted.summary.to_json(), self.table
        return summary | {
            "model": self.model,
            "rows": len(table.lines),
            "columns": {role: [table.names[i] for i in columns] for role, columns in table.roles.items()},
            "notes": [*table.notes, *summary.get("notes", ())],
            "fit": as_json(self.fitted.lists()),
        }

    def blocks(self) -> Sequence[Block]:
        table = self.table
        roles = "; ".join(f"{role} = {table.listed(columns)}" for role, columns in table.roles.items())
        return [
            line(f"Read {len(table.lines)} rows: {roles}."),
            *map(line, table.notes),
            line(""),
            *self.fitted.summary.blocks(),
            *(line(f"Wrote {path}.") for path in self.written),
        ]


def run(
    model: str,
    data: Path,
    *,
    plot: Path | None = None,
    out: Path | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Report:
    """Check the request, read the file and fit it. `options` are the parameters of the model's function."""
    model = model.strip().lower()
    if model not in MODELS:
        raise InputError(f'model "{model}": choose {", ".join(MODELS)}.')
    for name in options:
        if name not in inspect.signature(MODELS[model]).parameters:
            takers = [other for other, function in MODELS.items() if name in inspect.signature(function).parameters]
            raise InputError(f"--{name} does not apply to {model}, only to {', '.join(takers)}. Drop it.")
    if decimal not in (None, *MARKS):
        raise InputError(f'--decimal "{decimal}": give . or ,')
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise InputError(f'--encoding "{encoding}": unknown. Give a name such as cp1251 or shift-jis.') from None
    _check_outputs(data, plot, out)
    expected = USUAL_NAMES | {key(value) for name, value in options.items() if name in USUAL}
    table = Table(data, read_layout(data, expected, header_row, encoding), decimal)
    with warnings.catch_warnings(record=True) as cautions:
        warnings.simplefilter("always", UserWarning)
        fitted = MODELS[model](table, **options)
    if unused := table.unused():
        table.notes.append(f"Columns not used: {table.listed(unused)}.")
    table.notes += dict.fromkeys(str(caution.message) for caution in cautions if caution.category is UserWarning)
    if out is not None:
        _write_values(out, fitted)
    if plot is not None:
        _write_plot(plot, fitted)
    return Report(model, table, fitted, tuple(path for path in (out, plot) if path is not None))


def _check_outputs(data: Path, plot: Path | None, out: Path | None) -> None:
    if plot is not None and plot.suffix.lower() not in _PLOT_METADATA:
        raise InputError(f"--plot {plot}: end its name with {', '.join(_PLOT_METADATA)}.")
    for option, path in (("--plot", plot), ("--out", out)):
        if path is None:
            continue
        with _writing(path):
            if data.exists() and path.resolve().exists() and path.resolve().samefile(data):
                raise InputError(f"{option} {path} is the input file, which would be overwritten. Choose another name.")
    if plot is not None and out is not None and plot.resolve() == out.resolve():
        raise InputError(f"--plot and --out are both {out}. Give two names.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path.") from None


def _write_values(path: Path, fitted: Fitted) -> None:
    columns = fitted.lists()
    with _writing(path):
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = (list(columns), *zip(*columns.values(), strict=True))
            csv.writer(file, lineterminator="\n").writerows(map(_as_text, row) for row in rows)


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) and not is_number(cell) else cell


def _write_plot(path: Path, fitted: Fitted) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"svg.hashsalt": "rateaudit"}), _writing(path):
        figure = Figure(figsize=(6.4 * len(fitted.panels), 4.4), layout="constrained")
        for draw, ax in zip(fitted.panels, figure.subplots(1, len(fitted.panels), squeeze=False)[0], strict=True):
            draw(ax)
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=150, metadata=_PLOT_METADATA[path.suffix.lower()])

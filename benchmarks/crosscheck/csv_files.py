"""Trials of `rateaudit fit` on files that are written from known values, in the ways that people save them."""

import csv
import io
import json
import math
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

from rateaudit import InputError, Undecided
from rateaudit.cli.fitting.layout import read_layout
from rateaudit.cli.fitting.models import USUAL_NAMES
from rateaudit.cli.fitting.run import run
from rateaudit.cli.fitting.table import Table

COLUMNS = {
    "density": {"x": "number"},
    "hazard": {"time": "size", "event": "event"},
    "logistic": {"x": "number", "y": "event"},
    "functional": {"y": "event", **dict.fromkeys(("x1", "x2", "x3", "x4", "x5"), "number")},
    "inverse": dict.fromkeys(("y", "a1", "a2", "a3"), "number"),
    "treatment": {"age": "size", "site": "label", "arm": "label", "reward": "number"},
}
OTHER_NAMES = ["Größe", "dose (mg)", "weight, kg", "result", "CD4 count", "score_2", "T in °C"]
EVENTS = [("0", "1"), ("no", "yes"), ("No", "Yes"), ("FALSE", "TRUE"), ("F", "T")]
LABELS = [("A", "B"), ("drug", "placebo"), ("low dose", "high dose"), ("Café", "Thé"), ("A, then B", "none")]
TITLES = ["Study 7", "Results, final; do not edit", "# exported 2024-03-01", "Étude à Genève", "Table 1: data"]
BAD_CELLS = ["", "NA", "n/a", "NaN", "inf", "#DIV/0!", "<0.5", "12 kg", "1.2.3", "2024-03-01", "5%", "see note"]
EXTREMES = ["0", "1e-300", "1e300", "-1e300", "1e15", "1e-9", "-1", "1"]


def draw_table(random, model, rows):
    """Return each column's values. Events are booleans."""
    table = {}
    for name, kind in COLUMNS[model].items():
        scale, labels = 10 ** random.choice([0, 0, 1, 2, 3, 5]), random.choice(LABELS)
        digits = random.choice([0, 1, 2, 3, 4] if scale > 1 else [1, 2, 3, 4])
        numbers = [round(random.gauss(0, scale), digits) for _ in range(rows)]
        table[name] = {
            "number": numbers,
            "size": list(map(abs, numbers)),
            "event": [number > 0 for number in numbers],
            "label": [labels[number > 0] for number in numbers],
        }[kind]
    return table


def saved(random, table, spoilt=None):
    """Return the bytes of a file and each row's line in it. `spoilt` maps (row, name) to the text of a bad cell."""
    delimiter, mark = random.choice([",.", ",.", ",,", ";,", ";,", ";.", "\t.", "\t,", "|."])
    events, style = random.choice(EVENTS), random.choice(["{}", "{}", "{:.10g}", "{:.10E}"])
    pad, tail = random.choice(["", "", " "]), [""] * random.choice([0, 0, 0, 1, 3])

    def cell(value):
        if isinstance(value, float):
            return style.format(value).replace(".", mark)
        return events[value] if isinstance(value, bool) else value

    names = random.sample(list(table), len(table))
    lines, places = [], []
    for title in random.sample(TITLES, random.choice([0, 0, 1, 2])):
        lines += [[title, *[""] * random.choice([0, len(names) - 1])], *[[]] * random.randint(0, 1)]
    lines.append([random.choice([str, str, str.upper, str.title])(name) + pad for name in names] + tail)
    for row in range(len(table[names[0]])):
        lines += [[""] * random.choice([0, len(names) * (len(names) > 1)])] * (random.random() < 0.03)
        lines.append([pad + (spoilt or {}).get((row, name), cell(table[name][row])) for name in names] + tail)
        places.append(len(lines))
    text, quoting = io.StringIO(), random.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
    ending = random.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(lines)
    return text.getvalue().encode(random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])), places


@contextmanager
def on_disk(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        path.write_bytes(content)
        yield path


def _any_table(random):
    table = draw_table(random, random.choice(list(COLUMNS)), random.choice([4, 10, 40, 250]))
    if random.random() < 0.3:
        table = dict(zip(random.sample(OTHER_NAMES, len(table)), table.values(), strict=True))
    return table


def _read(content, table):
    with on_disk(content) as path:
        file = Table(path, read_layout(path, USUAL_NAMES, None, None))
    readers = {float: file.numbers, bool: lambda column: file.events(column, None), str: file.labels}
    found = {name: list(readers[type(values[0])](file.optional(name, name))) for name, values in table.items()}
    return found, file.lines


def csv_habits(random):
    """Every value is read back, from the line on which it was written. A refusal counts as undecided."""
    table = _any_table(random)
    content, places = saved(random, table)
    try:
        return "right" if _read(content, table) == (table, places) else f"wrong: {content[:300]}"
    except InputError as refusal:
        raise Undecided(f"{refusal} {content[:200]}") from None


def csv_bad_cell(random):
    """One cell is spoilt, and the error must give its row and column."""
    table = _any_table(random)
    name = random.choice([name for name, values in table.items() if not isinstance(values[0], str)])
    row, bad = random.choice([0, -1, random.randrange(len(table[name]))]), random.choice(BAD_CELLS)
    if not bad and len(table) == 1:
        return None  # that is an empty row
    content, places = saved(random, table, {(row % len(table[name]), name): bad})
    try:
        _read(content, table)
    except InputError as refusal:
        if f'row {places[row]}, column "{name}"'.casefold() in str(refusal).casefold():
            return "right"
        raise Undecided(f"{bad!r} in row {places[row]}: {refusal} {content[:200]}") from None
    return f"wrong: {bad!r} passed in row {places[row]} of {content[:300]}"


def _fits_or_refuses(model, content):
    with on_disk(content) as path:
        try:
            report = run(model, path)
        except InputError as refusal:
            return "right" if re.search(r"\. [A-Z]", str(refusal)) else f"wrong: no next step in {refusal}"
    fitted = json.loads(json.dumps(report.to_json(), allow_nan=False))["fit"]
    curve = next(values for name, values in fitted.items() if name in _ESTIMATES)
    finite = all(isinstance(value, float) and math.isfinite(value) for value in curve)
    return "right" if finite and str(report) else f"wrong: {model} is not finite on {content[:300]}"


_ESTIMATES = ("density", "hazard", "probability", "slope", "solution", "signal", "score")


def csv_damage(random):
    """Bytes are changed, repeated and cut. The command gives a finite fit or an error with a next step."""
    model = random.choice(list(COLUMNS))
    content = bytearray(saved(random, draw_table(random, model, 30))[0])
    for _ in range(random.choice([1, 1, 2, 5])):
        start = random.randrange(random.choice([40, len(content) + 1]))
        junk = random.choice([b"", b'"', b",", b";", b"\n", b"\t", b"e", b"-", random.randbytes(2), content[:start]])
        content[start : start + random.choice([0, 1, 1, 20, 10**4])] = junk
    return _fits_or_refuses(model, content)


def csv_odd_data(random):
    """The same for well-formed files with few rows, constant columns, and extreme numbers."""
    model, rows = random.choice(list(COLUMNS)), random.choice([1, 2, 3, 5, 12, 40])
    table = draw_table(random, model, rows)
    name = random.choice(list(table))
    values, factor = table[name], float(random.choice(EXTREMES))
    choices = [values, values[:1] * rows, (values[:2] * rows)[:rows]]
    if isinstance(values[0], float):
        choices += [[factor, *values[1:]], [v * factor for v in values], [v + factor for v in values]]
    table[name] = random.choice(choices)
    return _fits_or_refuses(model, saved(random, table)[0])


TRIALS = (csv_habits, csv_bad_cell, csv_damage, csv_odd_data)

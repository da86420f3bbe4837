import csv
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from rateaudit import InputError, LogDensity
from rateaudit.cli.fitting.run import run

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
MIDDLES = (np.arange(20) + 0.5) / 20


def example(name):
    return (EXAMPLES / f"{name}.csv").read_text()


@pytest.fixture
def fit(tmp_path):
    def fitted(model, text, **options):
        (tmp_path / "data.csv").write_text(text)
        return json.loads(json.dumps(run(model, tmp_path / "data.csv", **options).to_json(), allow_nan=False))

    return fitted


def test_the_examples_are_what_their_generator_writes(tmp_path):
    runpy.run_path(str(EXAMPLES / "generate.py"))["main"](tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        path.name: path.read_text() for path in EXAMPLES.glob("*.csv")
    }


def mixture(x):
    return 0.35 * stats.norm(2, 0.3).pdf(x) + 0.65 * stats.norm(4.3, 0.45).pdf(x)


@pytest.mark.parametrize(
    ("model", "name", "options", "column", "truth"),
    [
        ("density", "density", {}, "density", lambda fit: mixture(fit["x"])),
        ("hazard", "hazard", {}, "hazard", lambda fit: 2 * fit["time"] / 25),
        ("logistic", "logistic", {}, "probability", lambda fit: special.expit(2 * np.sin(fit["x"]))),
        ("functional", "functional", {}, "slope", lambda fit: 12 * np.sin(2 * np.pi * MIDDLES)),
        (
            "inverse",
            "inverse",
            {"order": 2},
            "solution",
            lambda fit: np.sin(np.pi * MIDDLES) + np.sin(2 * np.pi * MIDDLES) / 2,
        ),
        ("inverse", "blurred", {"operator": "exp(-k/4)"}, "signal", lambda fit: np.exp(np.sin(2 * fit["angle"]))),
    ],
)
def test_each_example_recovers_its_truth_and_writes_its_files(fit, tmp_path, model, name, options, column, truth):
    out, plot = tmp_path / "new" / "fit.csv", tmp_path / "fit.svg"
    report = fit(model, example(name), out=out, plot=plot, **options)
    values = {key: np.array(cells) for key, cells in report["fit"].items()}
    assert report["n"] == len(example(name).splitlines()) - 1
    assert np.mean((values["lower"] <= truth(values)) & (truth(values) <= values["upper"])) > 0.75
    assert np.linalg.norm(values[column] - truth(values)) < 0.45 * np.linalg.norm(truth(values))
    assert [float(row[column]) for row in csv.DictReader(out.read_text().splitlines())] == report["fit"][column]
    assert "<svg" in plot.read_text()


def test_the_treatment_example_from_the_command_line(cli, tmp_path):
    result = cli("fit", "treatment", EXAMPLES / "treatment.csv", "--json", "--plot", "value.png", "--out", "rule.csv")
    age = np.loadtxt(EXAMPLES / "treatment.csv", delimiter=",", skiprows=1, usecols=0)
    assert result.returncode == 0
    assert np.mean((np.array(result.data["fit"]["recommended"]) == "drug") == (abs(age - 55) < 15)) > 0.9
    assert result.data["gain"] > 2 * result.data["gain_se"]
    assert result.data["kernel_covariates"] == ["age"]
    assert (tmp_path / "value.png").read_bytes().startswith(b"\x89PNG")


def test_a_bad_cell_exits_with_status_2(cli, tmp_path):
    (tmp_path / "bad.csv").write_text("time;event\n1,5;yes\n2,5;maybe\n")
    result = cli("fit", "hazard", "bad.csv")
    assert (result.returncode, result.stdout) == (2, "")
    assert 'row 3, column "event": "maybe"' in result.stderr


def test_options_reach_the_estimator(fit):
    x = np.loadtxt(EXAMPLES / "density.csv", skiprows=1)
    text = "id,length,count\n" + "".join(f"{i},{value},{1 + i % 2}\n" for i, value in enumerate(x))
    report = fit("density", text, weights="count", lam="1e-5", order=3, domain=(0, 7))
    direct = LogDensity(3, 1e-5, (0, 7)).fit(x, sample_weight=1 + np.arange(300) % 2)
    assert report["fit"]["density"] == pytest.approx(direct.pdf(report["fit"]["x"]))
    assert (report["lam"], report["notes"]) == (1e-5, ['Columns not used: "id".'])


def test_a_spreadsheet_from_another_locale_gives_the_same_fit(fit):
    rows = example("logistic").replace(",1\n", ";yes\n").replace(",0\n", ";no\n").replace(".", ",").splitlines()[1:]
    swapped = [";".join(row.split(";")[::-1]) for row in rows]
    report = fit("logistic", "\ufeffDose study;\r\n;\r\n Cured ;Dose\r\n" + "\r\n".join(swapped))
    assert report["fit"] == fit("logistic", example("logistic"))["fit"]
    assert report["columns"] == {"y": ["Cured"], "x": ["Dose"]}


def test_a_grid_is_read_from_the_header_and_the_family_from_the_response(fit):
    curves, grid = np.random.default_rng(0).normal(size=(50, 4)), np.array([900, 910, 940, 1000])
    y = np.trapezoid(2 * curves, (grid - 900) / 100)
    text = "y,nm900,nm910,nm940,nm1000\n" + "\n".join(",".join(map(str, row)) for row in np.c_[y, curves])
    report = fit("functional", text, lam="1e-6")
    assert (report["family"], report["fit"]["t"]) == ("gaussian", grid.tolist())
    assert report["fit"]["slope"] == pytest.approx([2] * 4)


def test_numbered_columns_are_sorted_and_remarks_are_left_out(fit):
    rows = [row.split(",") for row in example("functional").splitlines()]
    report = fit(
        "functional", "\n".join(",".join([*row[::-1], "ok" if i else "Remarks"]) for i, row in enumerate(rows))
    )
    assert report["fit"] == fit("functional", example("functional"))["fit"]
    assert 'Columns not used: "Remarks".' in report["notes"]


def test_labels_stay_text_and_withholding_is_an_empty_cell(fit, tmp_path):
    x = np.linspace(-1, 1, 200)
    rows = [f"{v},{'=1+1' if i % 2 else '$b$'},{1 + v * (-1) ** i}" for i, v in enumerate(x)]
    options = {"out": tmp_path / "rule.csv", "plot": tmp_path / "rule.pdf", "withhold": "1/4", "propensity": "1/2"}
    report = fit("treatment", "\n".join(["x,arm,reward", *rows]), **options)
    written = [row["recommended"] for row in csv.DictReader((tmp_path / "rule.csv").read_text().splitlines())]
    assert report["fit"]["recommended"][::99] == ["=1+1", None, "$b$"]
    assert written[::99] == ["'=1+1", "", "$b$"]


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to, None])
def test_the_input_is_never_overwritten(tmp_path, link):
    data = tmp_path / "data.csv"
    data.write_text(example("density"))
    if link:
        link(tmp_path / "other.csv", data)
    with pytest.raises(InputError, match="is the input file"):
        run("density", data, out=tmp_path / ("other.csv" if link else "missing/../data.csv"))
    assert data.read_text() == example("density")


@pytest.mark.parametrize(
    ("model", "text", "options", "message"),
    [
        ("survival", "x\n1\n", {}, "choose density, hazard"),
        ("density", "x\n1\n", {"kernel": "exp(-r)"}, "--kernel does not apply to density"),
        ("density", "a,b\n1,2\n", {}, 'no column is called "x". The columns are "a", "b"'),
        ("density", "x\n1\n", {"plot": Path("plot.doc")}, "end its name with"),
        ("density", "x\n1\n2\n", {"lam": "-1"}, "greater than 0"),
        ("hazard", "time,event\n1,1\n-2,0\n", {}, 'row 3, column "time": "-2" is a negative time'),
        ("hazard", "time,status\n1,1\n2,2\n", {}, "row 3.*--positive"),
        ("hazard", "time,censored\n1,1\n2,0\n", {}, "an event or its absence"),
        ("hazard", "time,event,entry\n1,1,0\n2,0,3\n", {}, 'row 3, column "entry"'),
        ("logistic", "x,y\n-2,0\n-1,0\n1,1\n2,1\n", {}, "separat"),
        ("functional", "y,age,x1,x2,x3\n1,50,1,2,3\n", {}, '"age" may or may not belong'),
        ("inverse", "t,y\n0,1\n1,2\n2,1\n4,3\n", {}, "row 5.*even spacing"),
        ("inverse", "y\n1\n2\n", {"order": 2}, "for a matrix"),
        ("treatment", "x,arm,reward,propensity\n1,a,1,0.5\n2,b,1,0\n", {}, r"row 3.*outside \(0, 1\]"),
        ("treatment", "x,arm,reward\n1,a,1\n2,a,1\n3,b,1\n", {}, "row 4.*an arm with one patient"),
    ],
)
def test_bad_requests_name_their_cause(fit, model, text, options, message):
    with pytest.raises(InputError, match=message):
        fit(model, text, **options)

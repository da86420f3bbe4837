import shutil
import subprocess

import pytest
import sympy as sp


def test_json(cli):
    result = cli("kernel", "exp(-r)", "-sqrt(1+r^2)", "max(1-r/pi, 0)", "--at", "0,2", "--json")
    first, second, third = result.data["kernels"]
    assert result.returncode == 0
    assert (first["definite"], first["first_offence"], float(first["spectrum"]["2"])) == ("strict", None, 0.4)
    assert sp.sympify(first["decay"]) == sp.Symbol("k") ** -2
    assert (second["definite"], second["spectrum"]["0"]) == ("conditional", None)
    assert "spectrum.0" in second["reasons"]
    assert (third["definite"], third["first_offence"], third["decay"]) == ("semidefinite", 2, None)


def test_comparison_with_a_plot(cli, tmp_path):
    job = ["--operator", "1/k", "--space", "1+k^2", "--eps", "1e-4"]
    result = cli("kernel", "triangle", "matern", *job, "--plot", "risks.svg")
    ranking = result.stdout.partition("Side by side")[2]
    assert ranking.index("1     matern") < ranking.index("2     triangle")
    assert "number theory" in result.stdout
    assert "share a basis" in result.stdout
    assert "<svg" in (tmp_path / "risks.svg").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_proposition_compiles(cli, tmp_path):
    body = cli("kernel", "wendland", "sqrt(1+r^2)", "thin_plate", "triangle", "1/(1+r)", "--latex").stdout
    assert body.count(r"\begin{proof}") == 5
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb,amsthm}\newtheorem{proposition}{Proposition}"
    (tmp_path / "p.tex").write_text(f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "p.tex"], cwd=tmp_path, capture_output=True
    )
    assert run.returncode == 0, run.stdout[-600:]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["exp(r)"], 2, "cannot be periodised"),
        (["gaussian", "--penalty", "k"], 2, "--penalty"),
        (["gaussian", "--plot", "picture.doc"], 2, ".png"),
        (["exp(-r^a)"], 3, "give the parameters values"),
    ],
)
def test_exit_statuses(cli, arguments, status, words):
    result = cli("kernel", *arguments)
    assert result.returncode == status
    assert words in result.stdout + result.stderr

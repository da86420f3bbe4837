"""`derive`, `check` and `risk` from the command line."""

import shlex
import subprocess
import sys

import pytest
import sympy as sp

PROBLEM = ("--operator", "1/k", "--space", "k^2", "--penalty", "k^4")


def test_derive_prints_formulas_that_sympy_reads(cli):
    result = cli("derive", "--operator", "k^-beta", "--space", "k^2", "--penalty", "exp(gamma k)", "--json")
    (regime,) = result.data["regimes"]
    assert result.returncode == 0 and regime["optimal"] is True and regime["steps"]
    rate = sp.sympify(regime["rate"], {"beta": sp.Integer(1)})
    assert rate == sp.Symbol("eps") ** sp.Rational(8, 7)
    assert {"condition", "bias", "variance", "lam", "minimax_rate"} <= set(regime)


def test_a_refutation_reruns_from_its_own_command(cli):
    first = cli("check", *PROBLEM, "--lam", "eps", "--rate", "n^(-4/7)", "--json")
    assert (first.returncode, first.data["status"], first.data["risk_order"]) == (1, "refuted", "eps**(2/3)")
    assert cli(*shlex.split(first.data["rerun"])[1:], "--json").data == first.data


def test_risk_echoes_what_it_read(cli):
    result = cli("risk", *PROBLEM, "--eps", "1e-100000000", "--digits", "8")
    assert "b_k = 1/k, a_k = k**2, g_k = k**4" in result.stdout
    assert "1.1732231" in result.stdout  # the limit of risk / Pinsker, from Beta integrals


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("check", *PROBLEM, "--lam", "eps^(12/7)", "--rate", "eps", "--upper-bound"), 0, "PROVED"),
        (("derive", "--space", "k", "--penalty", "exp(exp(k))"), 3, "scale"),
        (("derive", "--space", "k", "--kernel", "max(1 - r, 0)"), 3, "note"),
        (("derive", "--space", "9^9^9"), 2, "too large"),
        (("derive", *PROBLEM, "--kernel", "exp(-r)"), 2, "penalty and kernel"),
        (("derive", "--space", "k^a", "--assume", "a > 2", "--assume", "a < 1"), 2, "assum"),
        (("risk", *PROBLEM, "--eps", "-1"), 2, "greater than 0"),
        (("risk", "--space", "k", "--kernel", "exp(-r^4)", "--eps", "0.1"), 2, "negative"),
    ],
)
def test_exit_statuses(cli, arguments, status, message):
    result = cli(*arguments)
    assert result.returncode == status
    assert message in (result.stderr if status == 2 else result.stdout)


def test_help_and_the_plugin_import_no_mathematics():
    code = "import sys, rateaudit.cli.app, rateaudit.pytest_plugin; print({'sympy', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

"""`audit` from the command line: exit statuses, and the safety of the output folder."""

import json
import os
import signal
import subprocess
import sys

import pytest

CLAIM = 'version = 1\n[[claim]]\nid = "a"\nspace = "k^2"\nlam = "eps^(8/5)"\nrate = "eps^(8/5)"\n'
FORMATS = ["report.html", "report.json", "report.md", "report.tex"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("penalty", "status"), [("k^4", 0), ("k^2", 1), ("k^", 2), ("exp(exp(k))", 3)])
def test_exit_statuses(cli, tmp_path, penalty, status):
    (tmp_path / "mine.toml").write_text(f'{CLAIM}penalty = "{penalty}"')
    assert cli("audit", "mine.toml").returncode == status
    assert (tmp_path / "audit-report").exists() == (status != 2)


def test_the_same_input_gives_the_same_bytes_on_any_number_of_cores(cli, tmp_path, monkeypatch):
    for jobs in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", jobs)
        result = cli(
            "audit", "--only", "valencia.thm11", "--only", "valencia.sec2.5", "--jobs", jobs, "--out", jobs, "--json"
        )
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert sorted(contents(tmp_path / "1")) == FORMATS
    assert result.data == json.loads((tmp_path / "1/report.json").read_text()) and result.data["version"] == 1
    assert {"id", "status", "holds_when", "counterexample", "correction", "evidence"} <= set(result.data["claims"][0])


def test_other_files_are_left_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("audit", "--only", "valencia.eq47", "--out", ".").returncode == 0
    (tmp_path / "report.tex").write_text("my own report")
    before = contents(tmp_path)
    result = cli("audit", "--only", "valencia.eq48", "--out", ".")
    assert result.returncode == 2 and "report.tex exists and was not written by rateaudit" in result.stderr
    assert contents(tmp_path) == before and before["notes.txt"] == b"mine"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX process groups")
def test_ctrl_c_stops_cleanly_and_keeps_the_earlier_report(cli, tmp_path):
    cli("audit", "--only", "valencia.eq47")
    before = contents(tmp_path / "audit-report")
    with subprocess.Popen(
        [sys.executable, "-m", "rateaudit", "audit", "--thorough", "--jobs", "2"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        running.stderr.readline()  # the first line of progress
        os.killpg(running.pid, signal.SIGINT)
        assert "Traceback" not in running.communicate(timeout=60)[1]
    assert running.returncode == 130
    assert contents(tmp_path / "audit-report") == before

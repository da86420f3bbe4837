import json
import subprocess
import sys

import pytest

CLAIMS = "version = 1\n" + "".join(
    f'[[claim]]\nid = "{name}"\nspace = "k^2"\npenalty = "{penalty}"\nlam = "eps^(8/5)"\nrate = "eps^(8/5)"\n'
    for name, penalty in {"true": "k^4", "false": "k^2", "open": "exp(exp(k))"}.items()
)


def run_pytest(folder, claims, *options):
    (folder / "paper.claims.toml").write_text(claims)
    (folder / "other.toml").write_text("not = 'claims'")
    return subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.parametrize("workers", ["0", "1"])
def test_one_test_to_a_claim_and_a_report(tmp_path, workers):
    output = run_pytest(tmp_path, CLAIMS, "--rateaudit-report=out", "-n", workers)
    assert "2 failed, 1 passed" in output and "Counterexample" in output
    claims = json.loads((tmp_path / "out/report.json").read_text())["claims"]
    assert [claim["status"] for claim in claims] == ["proved", "refuted", "undecided"]


def test_a_bad_file_is_a_collection_error(tmp_path):
    output = run_pytest(tmp_path, CLAIMS.replace("k^4", "k^"))
    assert "1 error" in output and 'claim "true", penalty' in output and "Traceback" not in output

"""The examples in the README and the manual run as they stand."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rateaudit.proofs_checks.claims_file import bundled_paths, load_claims

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
TOO_LONG = re.compile(r"--thorough|--cluster|^rateaudit audit *(#|$)")  # these have tests of their own


@pytest.fixture(params=PAGES, ids=lambda page: page.stem)
def page(request, tmp_path, monkeypatch):
    """A page, with a working folder that holds the examples and the files that the page says to save."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for _, name, code in CODE_BLOCK.findall(request.param.read_text("utf-8")):
        if name:
            Path(name).write_text(code, "utf-8")
    return request.param


def test_python_sessions(page):
    found = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert not found.failed


def test_commands(page):
    scripts = "".join(code for language, _, code in CODE_BLOCK.findall(page.read_text("utf-8")) if language == "sh")
    for command in scripts.replace("\\\n", "").splitlines():
        if command.startswith(("rateaudit ", "pytest ")) and not TOO_LONG.search(command):
            result = subprocess.run([sys.executable, "-m", *shlex.split(command, comments=True)], capture_output=True)
            status = re.search(r"# exits with (\d)", command)
            assert result.returncode == (int(status[1]) if status else 0), (command, result.stdout, result.stderr)


def test_links(page):
    for target in re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]+)?\)", CODE_BLOCK.sub("", page.read_text("utf-8"))):
        assert (page.parent / target).exists(), target


def test_each_finding_is_a_refuted_claim():
    claims = {claim.id: claim for path in bundled_paths() for claim in load_claims(path).claims}
    rows = re.findall(r"^\| `(\S+)`( †)? \|", (ROOT / "docs/findings.md").read_text("utf-8"), re.MULTILINE)
    assert len(rows) > 15
    for name, dagger in rows:
        assert (claims[name].expect, claims[name].extraction_damage) == ("refuted", bool(dagger)), name

"""Commands as users run them, in units of the time that `import sympy` takes; and the audit's time and memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import print_table, python_seconds

COMMANDS = [
    "--help",
    "derive --operator 1/k --space k^2 --penalty k^4",
    "derive --operator 'exp(-beta k)' --space 'exp(alpha k)' --penalty k^gamma",
    "derive --operator k^-beta --space 'k^alpha log(k+1)' --penalty 'exp(gamma sqrt(k))'",
    "check --operator 1/k --space k^2 --penalty k^4 --lam 'n^(-6/7)' --rate 'n^(-4/7)'",
    "check --operator 'exp(-beta k)' --space k^alpha --penalty 'exp(gamma k^2/2)' --lam 'exp(-log(eps)^2)'"
    " --rate 'log(1/eps)^(-2 alpha)'",
    "risk --operator 1/k --space k^2 --penalty k^4 --eps 1e-8 --lam 1e-12",
    "risk --operator 'exp(-k)' --space 'k^2' --penalty 'exp(k^2/2)' --eps 1e-100",
    "risk --operator 1/k --space 1+k^2 --kernel 'exp(-r)' --eps 1e-8",
]
CELLS = """
from rateaudit import Problem, derive
for operator in ("k^-beta", "exp(-beta k)"):
    for space in ("k^alpha", "exp(alpha k)"):
        for penalty in ("exp(gamma k^2/2)", "exp(gamma k)", "k^gamma"):
            derive(Problem(operator=operator, space=space, penalty=penalty))
"""
CHAPTER_TWO = Path(__file__).parent.parent / "proofs_checks/claims/valencia-2.toml"


def tree_megabytes(pid):
    """The resident memory of a process and its descendants, on Linux."""
    try:
        children = "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(tree_megabytes, children))


def audit_row(label, *arguments):
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "rateaudit", "audit", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
        while running.poll() is None:
            peak = max(peak, tree_megabytes(running.pid))
            time.sleep(0.05)
    assert running.returncode == 0
    return label, f"{time.perf_counter() - start:.1f}", f"{peak:.0f}"


def distinct_claims(count):
    claim = '[[claim]]\nid="c{0}"\noperator="1/k"\nspace="k^({0}/500)"\npenalty="k^4"\nlam="n^(-6/({0}/250+3))"\n'
    claim += 'rate="n^(-{0}/({0}+750))"\n'
    Path("many.toml").write_text("version = 1\n" + "".join(claim.format(500 + n) for n in range(count)))
    return "many.toml"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        unit = python_seconds("-c", "import sympy")
        runs = {text: ["-m", "rateaudit", *shlex.split(text)] for text in COMMANDS} | {"twelve cells": ["-c", CELLS]}
        rows = [(f"`{text}`", f"{python_seconds(*run) / unit:.2f}") for text, run in runs.items()]
        print_table(("Command", f"Time over `import sympy` ({unit:.2f} s)"), rows)
        rows = [audit_row("Both papers"), audit_row("Chapter II", CHAPTER_TWO)]
        rows += [audit_row(f"{count} claims", distinct_claims(count)) for count in (100, 1000)]
        print_table(("Audit", "Wall time (s)", "Peak memory, all processes (MB)"), rows)

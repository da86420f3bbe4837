"""Time `rateaudit surrogate` beside `import sympy`, and count its answers on the reference surrogates.

Run `python benchmarks/surrogates.py`. Times are CPU seconds.
"""

import json
from collections import Counter
from pathlib import Path

from timing import print_table, python_seconds

from rateaudit import analyze_surrogate
from rateaudit.core.surrogates import NAMED

GOAL = 3
REFERENCE = Path(__file__).parents[1] / "tests" / "proofs_checks" / "surrogates" / "reference.json"


def time_commands():
    baseline = python_seconds("-c", "import sympy")
    times = {name: python_seconds("-m", "rateaudit", "surrogate", formula) for name, formula in NAMED.items()}
    rows = [
        (name, f"{t:.2f}", f"{baseline:.2f}", f"{t / baseline:.1f}", f"at most {GOAL}") for name, t in times.items()
    ]
    print_table(("Surrogate", "Command (s)", "import sympy (s)", "Ratio", "Goal"), rows)


def count_answers():
    counts = {}
    for entry in json.loads(REFERENCE.read_text())["surrogates"]:
        analysis = analyze_surrogate(entry["phi"])
        has_threshold = entry["withholding"]["1/4"]["kind"] in ("point", "interval")
        for question, found, expected in (
            ("Concave", analysis.concave, entry["concave"]),
            ("Bounded above", analysis.bounded_above, entry["bounded_above"]),
            ("Two arms", analysis.binary.consistent, entry["binary_consistent"]),
            ("Withholding", analysis.withholding.consistent, has_threshold),
            ("Pairwise", analysis.pairwise.consistent, entry["pairwise"]),
            ("Constrained", analysis.constrained.consistent, entry["constrained"]),
        ):
            if expected is not None:
                outcome = "undecided" if found is None else "right" if found == expected else "wrong"
                counts.setdefault(question, Counter())[outcome] += 1
    rows = [(question, n["right"], n["undecided"], n["wrong"], "none wrong") for question, n in counts.items()]
    print_table(("Question", "Right", "Undecided", "Wrong", "Goal"), rows)


if __name__ == "__main__":
    time_commands()
    count_answers()

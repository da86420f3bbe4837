"""Counts right, wrong and undecided answers on random inputs: python benchmarks/cross_check.py [COUNT] [TRIAL ...]"""

import argparse
import sys
from collections import Counter

from crosscheck import TRIALS
from crosscheck.runner import outcomes
from timing import print_table

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=300)
    parser.add_argument("trials", nargs="*", default=list(TRIALS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = []
    for name in options.trials:
        counts, slowest = Counter(), 0
        for seed, outcome, seconds in outcomes(TRIALS[name], options.count, options.seed):
            counts[outcome.partition(":")[0]] += 1
            slowest = max(slowest, seconds)
            if outcome != "right" or seconds > 10:
                print(f"{name}, seed {seed}, {seconds:.1f} s: {outcome}", file=sys.stderr, flush=True)
        rows.append((name, counts["right"], counts["wrong"], counts["undecided"], f"{slowest:.1f}"))
    print_table(("Trial", "Right", "Wrong", "Undecided", "Slowest (s)"), rows)
    sys.exit(any(row[2] for row in rows))

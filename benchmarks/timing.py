"""What the benchmarks share: clocks and a table."""

import os
import resource
import subprocess
import sys
import time


def cpu_seconds(task, repeats=3):
    """Return the least CPU time of `task` over some runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        task()
        times.append(time.process_time() - start)
    return min(times)


def python_seconds(*arguments, repeats=5):
    """Return the least CPU time of a fresh Python process, start-up included."""
    times, environment = [], os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as installed, with bytecode
    for _ in range(repeats):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=False, env=environment)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def print_table(header, rows):
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()

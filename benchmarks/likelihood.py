"""Measures the likelihood estimators: memory, coverage, and time and error beside mgcv and gss. λ is automatic.

    python benchmarks/likelihood.py [--rscript PATH] [--only memory|coverage|speed]

The peers need R with mgcv, gss and jsonlite, for instance from
`micromamba create -p DIR -c conda-forge r-base=4.3 r-mgcv r-gss r-jsonlite`.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from scipy.special import expit
from timing import print_table

from rateaudit import FunctionalGLM, LogDensity, LogHazard, SplineLogistic

JOBS = ("logistic", "density", "hazard", "functional")
GRID = (np.arange(100) + 0.5) / 100
FINE = np.linspace(0, 1, 20001)
TRUTHS = {
    "wave": lambda t: np.sin(2 * np.pi * t),
    "two bumps": lambda t: 1.5 * np.exp(-(((t - 0.3) / 0.08) ** 2)) + np.exp(-(((t - 0.7) / 0.15) ** 2)) - 0.5,
    "cusp": lambda t: 4 * np.abs(t - 0.4) ** 1.5 - 0.7,
}
NAMES = ", ".join(TRUTHS)
SETS = {500: 60, 5000: 15, 100_000: 6}  # data sets of each size, for each truth


def draw(job, truth, n, rng):
    """Return the columns of a data set, and the curve to be estimated on the grid."""
    if job == "logistic":
        x = rng.random(n)
        return np.array([x, rng.random(n) < expit(2 * truth(x))]), 2 * truth(GRID)
    if job == "functional":
        k = np.arange(50)
        modes = np.where(k, np.sqrt(2), 1)[:, None] * np.cos(np.pi * k[:, None] * GRID)
        curves = rng.normal(size=(n, 50)) / (k + 1) @ modes
        return np.vstack([rng.random(n) < expit(curves @ truth(GRID) * 3 / 100), curves.T]), 3 * truth(GRID)
    integral = np.cumsum(np.exp(truth(FINE))) / len(FINE)
    if job == "density":
        return np.interp(rng.random((1, n)) * integral[-1], integral, FINE), truth(GRID) - np.log(integral[-1])
    failure = np.interp(rng.exponential(size=n), integral, FINE, right=np.inf)
    censoring = rng.uniform(0, 3, n).clip(max=1)
    return np.array([np.minimum(failure, censoring), failure <= censoring]), truth(GRID)


def fit(job, columns):
    """Return the fitted model, and the CPU seconds that fitting took."""
    if job == "functional":
        model, arguments = FunctionalGLM(), (np.ascontiguousarray(columns[1:].T), columns[0])
    else:
        model = {"logistic": SplineLogistic, "density": LogDensity, "hazard": LogHazard}[job](domain=(0, 1))
        arguments = columns
    start = time.process_time()
    model.fit(*arguments)
    return model, time.process_time() - start


def band(model):
    return model.confidence_band() if isinstance(model, FunctionalGLM) else model.confidence_band(GRID)


def beside_peers(job, n, repeats, rscript):
    """Return the row that compares median times and mean errors with those of the fastest peer."""
    rng = np.random.default_rng(n)
    sets, targets = zip(*(draw(job, f, n, rng) for f in TRUTHS.values() for _ in range(repeats)), strict=True)
    fit(job, sets[0])
    seconds, curves = [], []
    for columns in sets:
        model, elapsed = fit(job, columns)
        seconds.append(elapsed)
        curves.append(np.mean(band(model), axis=0))
    with tempfile.TemporaryDirectory() as folder:
        np.array(sets).tofile(Path(folder) / "data.bin")
        command = [rscript, Path(__file__).with_suffix(".R"), job, folder, str(n), str(len(sets))]
        peers = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    name = min(peers, key=lambda route: np.median(peers[route]["seconds"]))
    ours, theirs = np.median(seconds), np.median(peers[name]["seconds"])
    errors = [
        ((np.array(each) - targets) ** 2).reshape(len(TRUTHS), -1).mean(axis=1)
        for each in (curves, peers[name]["curves"])
    ]
    ratios = ", ".join(f"{ratio:.2f}" for ratio in errors[0] / errors[1])
    return job, f"{n:,}", f"{ours * 1e3:.1f}", name, f"{theirs * 1e3:.0f}", f"{theirs / ours:.1f}", ratios


def speed(rscript):
    header = ("Job", "n", "Ours, ms", "Fastest peer", "Its ms", "Speed-up (goal 5)", f"Error ratio (goal 1.1): {NAMES}")
    sizes = [(job, n, 1 if (job, n) == ("functional", 100_000) else count) for job in JOBS for n, count in SETS.items()]
    print_table(header, [beside_peers(*each, rscript) for each in sizes])


def largest_fit(job):
    n = 100_000 if job == "functional" else 1_000_000
    seconds = fit(job, draw(job, TRUTHS["two bumps"], n, np.random.default_rng(0))[0])[1]
    return job, f"{n:,}", f"{seconds:.2f}", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def memory():
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        print_table(("Job", "n", "Seconds", "Peak MB of the process (goal 1,000)"), list(fresh.map(largest_fit, JOBS)))


def covered(job, truth, n):
    """Return the share of the grid that the bands cover, over 200 data sets."""
    rng = np.random.default_rng(n)
    sets = (draw(job, truth, n, rng) for _ in range(200))
    bands = ((band(fit(job, columns)[0]), target) for columns, target in sets)
    return np.mean([(low <= target) & (target <= high) for (low, high), target in bands])


def coverage():
    rows = [
        (job, f"{n:,}", ", ".join(f"{covered(job, truth, n):.3f}" for truth in TRUTHS.values()))
        for job in JOBS
        for n in (500, 5000)
    ]
    print_table(("Job", "n", f"Average coverage of 95% bands: {NAMES}"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="the path of Rscript")
    parser.add_argument("--only", choices=("memory", "coverage", "speed"), help="print one table")
    options = parser.parse_args()
    if options.only in (None, "speed") and not options.rscript:
        parser.error("Rscript was not found. Give --rscript PATH, or --only memory or --only coverage.")
    # Memory comes first, because a child inherits its parent's peak.
    for name, table in {"memory": memory, "coverage": coverage, "speed": lambda: speed(options.rscript)}.items():
        if options.only in (None, name):
            table()

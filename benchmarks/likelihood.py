"""Times the likelihood estimators beside mgcv and gss, with automatic λ, and compares their errors.

    python benchmarks/likelihood.py [--rscript PATH] [--full] [--memory] [--coverage]

The peers need R with mgcv, gss and jsonlite, for instance from
`micromamba create -p DIR -c conda-forge r-base=4.3 r-mgcv r-gss r-jsonlite`.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from scipy.special import expit

from rateaudit import FunctionalGLM, LogDensity, LogHazard, SplineLogistic

JOBS = ("logistic", "density", "hazard", "functional")
GRID = (np.arange(100) + 0.5) / 100
FINE = np.linspace(0, 1, 20001)
TRUTHS = {
    "wave": lambda t: np.sin(2 * np.pi * t),
    "two bumps": lambda t: 1.5 * np.exp(-(((t - 0.3) / 0.08) ** 2)) + np.exp(-(((t - 0.7) / 0.15) ** 2)) - 0.5,
    "cusp": lambda t: 4 * np.abs(t - 0.4) ** 1.5 - 0.7,
}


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


def compare(rscript, full):
    print(
        "| Job | n | Ours, ms | Fastest peer | Its ms | Speed-up (goal 5) | Error ratio (goal 1.1): "
        + ", ".join(TRUTHS)
        + " |"
    )
    print("|---|---|---|---|---|---|---|")
    for job in JOBS:
        for n, repeats in ((500, 10), (5000, 5), (100_000, 1 if job == "functional" else 3)):
            repeats *= 5 if full and (job, n) != ("functional", 100_000) else 1
            rng = np.random.default_rng(n)
            sets, targets = zip(*(draw(job, f, n, rng) for f in TRUTHS.values() for _ in range(repeats)), strict=True)
            fit(job, sets[0])
            models, seconds = zip(*(fit(job, columns) for columns in sets), strict=True)
            with tempfile.TemporaryDirectory() as folder:
                np.array(sets).tofile(Path(folder) / "data.bin")
                command = [rscript, Path(__file__).with_suffix(".R"), job, folder, str(n), str(len(sets))]
                peers = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            name = min(peers, key=lambda route: np.median(peers[route]["seconds"]))
            ours, theirs = np.median(seconds), np.median(peers[name]["seconds"])
            errors = [
                ((np.array(curves) - targets) ** 2).reshape(len(TRUTHS), -1).mean(axis=1)
                for curves in ([np.mean(band(model), axis=0) for model in models], peers[name]["curves"])
            ]
            ratios = ", ".join(f"{ratio:.2f}" for ratio in errors[0] / errors[1])
            print(
                f"| {job} | {n:,} | {ours * 1e3:.1f} | {name} | {theirs * 1e3:.0f} | {theirs / ours:.1f} | {ratios} |",
                flush=True,
            )


def memory():
    print("\n| Job | n | Seconds | Peak MB of the process (goal 1,000) |\n|---|---|---|---|", flush=True)
    for job in JOBS:
        subprocess.run([sys.executable, __file__, "--large", job], check=True)


def large(job):
    n = 100_000 if job == "functional" else 1_000_000
    seconds = fit(job, draw(job, TRUTHS["two bumps"], n, np.random.default_rng(0))[0])[1]
    print(f"| {job} | {n:,} | {seconds:.2f} | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} |")


def coverage():
    print("\n| Job | n | Average coverage of 95% bands: " + ", ".join(TRUTHS) + " |\n|---|---|---|")
    for job in JOBS:
        for n in (500, 5000):
            rng, shares = np.random.default_rng(n), []
            for truth in TRUTHS.values():
                sets = (draw(job, truth, n, rng) for _ in range(200))
                bands = ((band(fit(job, columns)[0]), target) for columns, target in sets)
                shares.append(np.mean([(low <= target) & (target <= high) for (low, high), target in bands]))
            print(f"| {job} | {n:,} | {', '.join(f'{share:.3f}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="the path of Rscript")
    parser.add_argument("--full", action="store_true", help="five times as many data sets")
    parser.add_argument("--memory", action="store_true", help="measure only the memory of the largest fits")
    parser.add_argument("--coverage", action="store_true", help="measure only the coverage of the bands")
    parser.add_argument("--large", choices=JOBS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.large:
        large(options.large)
    elif options.memory:
        memory()
    elif options.coverage:
        coverage()
    elif options.rscript:
        compare(options.rscript, options.full)
    else:
        parser.error("Rscript was not found. Give --rscript PATH.")

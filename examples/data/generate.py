"""Write the example files for `rateaudit fit`. All are simulated, from the truths that are written here.

Run `python examples/data/generate.py [FOLDER]`.
"""

import csv
import sys
from pathlib import Path

import numpy as np


def density(rng):
    """A mixture of N(2, 0.3²) and N(4.3, 0.45²), in the shares 0.35 and 0.65."""
    first = rng.random(300) < 0.35
    return {"x": np.where(first, rng.normal(2, 0.3, 300), rng.normal(4.3, 0.45, 300))}


def hazard(rng):
    """Weibull times of shape 2 and scale 5, so the hazard is 2t/25, censored uniformly on [2, 10]."""
    failure, censoring = 5 * rng.weibull(2, 300), rng.uniform(2, 10, 300)
    return {"time": np.minimum(failure, censoring), "event": (failure <= censoring).astype(int)}


def logistic(rng):
    """The logit is 2 sin x."""
    x = rng.uniform(0, 6, 400)
    return {"x": x, "y": (rng.logistic(size=400) < 2 * np.sin(x)).astype(int)}


def functional(rng):
    """Brownian curves at 20 points. The logit is the integral of the curve times the slope 12 sin 2πt."""
    t = (np.arange(20) + 0.5) / 20
    curves = rng.normal(size=(200, 20)).cumsum(axis=1) / np.sqrt(20)
    y = rng.logistic(size=200) < curves @ (12 * np.sin(2 * np.pi * t)) / 20
    return {"y": y.astype(int)} | {f"x{j + 1}": curves[:, j] for j in range(20)}


def inverse(rng):
    """Gravity surveying: 60 measurements, with noise 0.01, of the density sin πt + sin(2πt)/2 at 20 points."""
    s, t = np.linspace(0, 1, 60)[:, None], (np.arange(20) + 0.5) / 20
    matrix = 0.25 / (0.0625 + (s - t) ** 2) ** 1.5 / 20
    y = matrix @ (np.sin(np.pi * t) + np.sin(2 * np.pi * t) / 2) + rng.normal(0, 0.01, 60)
    return {"y": y} | {f"a{j + 1}": matrix[:, j] for j in range(20)}


def blurred(rng):
    """The signal exp(sin 2t) at 256 angles, under the operator exp(-k/4), with noise 0.02."""
    signal = np.exp(np.sin(4 * np.pi * np.arange(256) / 256))
    return {"y": np.fft.irfft(np.fft.rfft(signal) * np.exp(-np.arange(129) / 4)) + rng.normal(0, 0.02, 256)}


def treatment(rng):
    """A randomised trial in which the drug helps only patients aged 40 to 70."""
    age, marker, arm = rng.integers(25, 86, 600), rng.normal(100, 15, 600), rng.choice(["drug", "placebo"], 600)
    reward = 10 + (marker - 100) / 10 + (arm == "drug") * (age - 40) * (70 - age) / 150 + rng.normal(size=600)
    return {"age": age, "marker": marker, "arm": arm, "reward": reward, "propensity": np.full(600, 0.5)}


def main(folder):
    for seed, example in enumerate((density, hazard, logistic, functional, inverse, blurred, treatment)):
        columns = example(np.random.default_rng(seed))
        cells = [[f"{v:.4f}" if column.dtype.kind == "f" else v for v in column] for column in columns.values()]
        with (folder / f"{example.__name__}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*cells, strict=True)])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)

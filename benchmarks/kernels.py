"""Times the kernel command against `import sympy` and on larger jobs, and measures it against reference values."""

import json
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from timing import print_table, python_seconds

from rateaudit import analyze_kernel, audit, compare_kernels

USUAL = [
    "gaussian",
    "matern(3/2)",
    "matern(1.2, 0.5)",
    "matern(nu, l)",
    "wendland",
    "cauchy",
    "rational_quadratic(1.5)",
    "multiquadric",
    "inverse_multiquadric",
    "thin_plate",
    "exp_sine_squared",
    "max(1-r, 0)",
    "exp(-r^1.5)",
    "matern(5/2, 2) * gaussian + cauchy",
]
JOB = {"operator": "1/k", "space": "1+k^2"}


def command_line():
    options = [f"--{name}={formula}" for name, formula in JOB.items()]
    jobs = [[kernel] for kernel in USUAL]
    jobs += [[kernel, *options, "--eps=1e-8"] for kernel in ("matern", "gaussian", "wendland", "inverse_multiquadric")]
    rows = []
    for arguments in jobs:
        peer = python_seconds("-c", "import sympy", repeats=3)
        own = python_seconds("-m", "rateaudit", "kernel", *arguments, repeats=3)
        rows.append((f"`{' '.join(arguments)}`", f"{own:.2f}", f"{peer:.2f}", f"{own / peer:.1f}"))
    print_table(("rateaudit kernel", "CPU s", "import sympy", "Ratio"), rows)


def audit_claims(count):
    claim = '[[claim]]\nid = "c{0}"\nkind = "decay"\nkernel = "matern(3/2, {0}/{1}) * cauchy"\ndecay = "k^-4"\n'
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "claims.toml")
        path.write_text("version = 1\n" + "".join(claim.format(count + j, count + 7) for j in range(count)))
        audit(path, jobs=1)


def accuracy():
    reference = json.loads((Path(__file__).parents[1] / "tests/proofs_checks/kernels/reference.json").read_text())
    kernels, spectra, risks = {case["name"]: case["kernel"] for case in reference["kernels"]}, [], []
    for case in reference["kernels"]:
        found = analyze_kernel(case["kernel"], at=list(case["values"]), digits=25).spectrum
        finite = {k: value for k, value in case["values"].items() if value not in (None, "inf", "0")}
        spectra += [abs(Decimal(found[k]) / Decimal(value) - 1) for k, value in finite.items()]
    for case in reference["tuned"]:
        problem = {name: case[name] for name in ("operator", "space", "eps")}
        risks.append(abs(float(analyze_kernel(kernels[case["kernel"]], at=(), **problem).risk) / case["risk"] - 1))
    rows = [(name, len(gaps), f"{max(gaps):.1e}") for name, gaps in (("Spectra", spectra), ("Tuned risks", risks))]
    print_table(("Reference values", "Count", "Largest relative gap"), rows)


def growth():
    """Each run has length scales of its own, so that none finds the answer of another in a cache."""
    tasks = {
        "frequencies, closed form": (500, lambda n: analyze_kernel(f"matern(5/2, {n}/77)", at=range(n))),
        "frequencies, quadrature": (30, lambda n: analyze_kernel(f"exp(-({n} r/101)^1.5)", at=range(n))),
        "claims audited": (10, audit_claims),
        "kernels ranked": (
            3,
            lambda n: compare_kernels([f"matern(3/2, {n + j}/13)" for j in range(n)], eps="1e-4", **JOB),
        ),
    }
    rows = []
    for name, (size, task) in tasks.items():
        seconds = []
        for n in (1, size, 10 * size):  # the first run loads the modules
            start = time.process_time()
            task(n)
            seconds.append(time.process_time() - start)
        rows.append((f"{size} {name}", f"{seconds[1]:.2f}", f"{seconds[2]:.2f}", f"{seconds[2] / seconds[1]:.1f}"))
    print_table(("Job", "CPU s", "At ten times the size", "Ratio"), rows)


if __name__ == "__main__":
    command_line()
    growth()
    accuracy()

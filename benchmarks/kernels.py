"""Times the kernel command against `import sympy`, and the growth of the work with the size of the job."""

import time

from timing import print_table, python_seconds

from rateaudit import analyze_kernel, compare_kernels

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
    jobs += [[kernel, *options, "--eps=1e-8"] for kernel in ("matern", "gaussian", "wendland")]
    rows = []
    for arguments in jobs:
        peer = python_seconds("-c", "import sympy", repeats=3)
        own = python_seconds("-m", "rateaudit", "kernel", *arguments, repeats=3)
        rows.append((f"`{' '.join(arguments)}`", f"{own:.2f}", f"{peer:.2f}", f"{own / peer:.1f}"))
    print_table(("rateaudit kernel", "CPU s", "import sympy", "Ratio"), rows)


def growth():
    """Each run has length scales of its own, so that none finds the answer of another in a cache."""
    tasks = {
        "frequencies, closed form": (500, lambda n: analyze_kernel(f"matern(5/2, {n}/77)", at=range(n))),
        "frequencies, quadrature": (30, lambda n: analyze_kernel(f"exp(-({n} r/101)^1.5)", at=range(n))),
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

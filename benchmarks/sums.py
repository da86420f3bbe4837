"""A 30-digit `risk` call beside mpmath's nsum and PARI/GP, which are timed on the variance sum alone.

Needs `gp` on the PATH. Each peer routine is checked against a 60-digit value, and only right answers count.
"""

import statistics
import subprocess
import sys

import mpmath
import sympy as sp
from timing import cpu_seconds, print_table

from rateaudit import Problem, risk
from rateaudit.core.symbols import K

PROBLEMS = [
    ("1/k", "k^4"),
    ("k^(-3/4)", "k^(7/3)"),
    ("1/k", "exp(k)"),
    ("1/k", "exp(k^2/2)"),
    ("exp(-k)", "k^4"),
    ("exp(-k/2)", "exp(k^2/2)"),
]
CUTOFFS = [10, 10**3, 10**6, 10**20]
GP_SECONDS = 4  # a routine that takes longer is given up
PATIENCE = 30  # but a plain sum of up to a million terms is sure to end, and gets this long
# f is the term, and N the cut-off. The tables that sumnum and its kin need are made beforehand, free of charge.
ROUTINES = {
    "suminf": "suminf(k=1, f(k))",
    "sumnum": "sumnum(k=1, f(k), plain)",
    "sumnumap": "sumnumap(k=1, f(k), abel)",
    "sumnummonien": "sumnummonien(k=1, f(k), monien)",
    "sumnumrat": "sumnumrat(f('x), 1)",
    "sum": "sum(k=1, N + 90, f(k*1.))",
}
# What an expert would write for one shape of term, knowing where its mass lies.
BY_HAND = {
    "window": "sum(k=max(1, N - 80), N + 45, f(k*1.))",
    "closed head": "my(a=max(0, N - 85)); a*(a + 1)*(2*a + 1)/6 + sum(k=a + 1, N + 45, f(k*1.))",
    "narrow window": "my(a=max(0, N - 9)); a*(a + 1)*(2*a + 1)/6 + sum(k=a + 1, N + 5, f(k*1.))",
    "integral": "N*(intnum(u=0, 1, f(N*u)) + intnum(u=0, 1, f(N/u)/u^2))",
}


class Case:
    def __init__(self, operator, penalty, cutoff):
        self.problem, self.cutoff = Problem(operator=operator, space="k^2", penalty=penalty), cutoff
        self.label = f"{operator} | {penalty} | {cutoff:.0e}"
        b, g = self.problem.model.operator, self.problem.model.penalty
        self.guard = 2 * len(str(cutoff)) * (b * g).has(sp.exp)
        log_lam = -sp.expand_log(sp.log(g / b**2), force=True).subs(K, cutoff)
        self.log_lam = int(log_lam.evalf(80))
        self.lam, self.term = f"exp({self.log_lam})", b**-2 / (1 + sp.Symbol("lam") * g / b**2) ** 2
        self.truth = mpmath.mpf(risk(self.problem, 1, self.lam, 60).variance)

    def ours(self):
        assert self.is_right(risk(self.problem, 1, self.lam).variance)
        return cpu_seconds(lambda: risk(self.problem, 1, self.lam), 7)

    def is_right(self, value):
        return abs(mpmath.mpf(value) / self.truth - 1) < 1e-29

    def nsum(self):
        term, values = sp.lambdify([K, "lam"], self.term, "mpmath"), []
        with mpmath.workdps(30):
            lam = mpmath.exp(self.log_lam)
            seconds = cpu_seconds(
                lambda: values.append(mpmath.nsum(lambda k: term(k, lam), [1, mpmath.inf], method="e")), 1
            )
        return seconds, self.is_right(values[0])

    def pari(self, routines):
        """Return the seconds and the name of the fastest routine that is right, if there is one."""
        return min(filter(None, map(self._gp, routines.items())), default=None)

    def _gp(self, routine):
        name, call = routine
        limit = PATIENCE if name == "sum" and self.cutoff <= 10**6 else GP_SECONDS
        one = "1" if name == "sumnumrat" else "1."  # an exact 1 plus a tiny number would make PARI add digits
        term = str(self.term).replace("**", "^").replace(" + 1)", f" + {one})")
        script = f"""default(realprecision, {32 + self.guard}); N = {self.cutoff}; lam = exp({self.log_lam});
            f(k) = {term};
            plain = sumnuminit(); abel = sumnumapinit(); monien = sumnummonieninit();
            run() = {call};
            n = 0; start = getabstime(); until(getabstime() - start >= 100, v = run(); n++);
            printf("%.40e %.9f", v, (getabstime() - start)/n/1000.);"""
        try:
            done = subprocess.run(
                ["gp", "-q", "-s", "200M"], input=script, capture_output=True, text=True, timeout=limit
            )
            value, seconds = done.stdout.replace(" e", "e").split()
            return (float(seconds), name) if self.is_right(value) else None
        except (subprocess.TimeoutExpired, ValueError):
            return None


def shown(found):
    return f"{1000 * found[0]:.2f} ({found[1]})" if found else "none"


def main():
    mpmath.mp.dps = 120
    sys.set_int_max_str_digits(0)
    rows, ratios = [], {"nsum": [], "PARI's routines": [], "PARI, routines or by hand": []}
    quick = []
    for case in (Case(*problem, cutoff) for problem in PROBLEMS for cutoff in CUTOFFS):
        ours, (nsum, right), routine = case.ours(), case.nsum(), case.pari(ROUTINES)
        best = min(filter(None, (routine, case.pari(BY_HAND))), default=None)
        for found, ratio in zip(((nsum,), routine, best), ratios.values(), strict=True):
            ratio += [found[0] / ours] if found else []
        quick += [routine[0] / ours] if routine and routine[0] < 0.1 else []
        rows.append(
            (
                case.label,
                f"{1000 * ours:.2f}",
                f"{1000 * nsum:.0f}{'' if right else ' (wrong)'}",
                shown(routine),
                shown(best),
            )
        )
    print_table(("Operator", "Penalty", "Cut-off", "risk (ms)", *ratios), rows)
    ratios["PARI's routines, where under 0.1 s"] = quick
    summary = [
        (name, len(r), f"{statistics.median(r):.2f}", f"{statistics.geometric_mean(r):.2f}")
        for name, r in ratios.items()
    ]
    print_table(("Peer's time over ours", "Sums", "Median", "Geometric mean"), summary)
    growth = [(" | ".join(p), f"{Case(*p, 10**40).ours() / Case(*p, 100).ours():.2f}") for p in PROBLEMS]
    print_table(("Operator", "Penalty", "Time at a cut-off of 1e40 over time at 100"), growth)


if __name__ == "__main__":
    main()

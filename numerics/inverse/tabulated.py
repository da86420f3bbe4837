"""Bias and variance from a table of terms in double precision, for sequences that oscillate or have no formula."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from rateaudit.core.errors import Undecided
from rateaudit.core.evaluate import context
from rateaudit.numerics.inverse.filters import log_landweber_step, log_shares
from rateaudit.numerics.inverse.sequences import Logs, Sequences
from rateaudit.numerics.inverse.summation import Estimate

Real = Any
SIZES = (2**8, 2**11, 2**14, 2**17, 2**20)


@lru_cache(maxsize=16)
def table(sequences: Sequences, size: int) -> Logs:
    """Return the logs at k = 1, …, size, after frequency 0 if the model has a kernel."""
    logs, spectrum = sequences.logs(np.arange(1.0, size + 1)), sequences.model.spectrum
    if spectrum is None:
        return logs
    log_spectrum, ctx = spectrum.log_values(size + 1), context(20)
    first = [float(ctx.ln(value)) for value in sequences.constant_term(ctx, ctx.mpf(log_spectrum[0]))]
    rest = (logs.h - log_spectrum[1:], logs.noise, logs.worst)
    h, noise, worst = (np.concatenate([[start], values]) for start, values in zip(first, rest, strict=True))
    with np.errstate(invalid="ignore"):
        return Logs(h, noise, worst, noise - 2 * h)


class TabulatedRisk:
    """The two parts of the risk at one λ. The table grows until its tail, taken as geometric in octaves, is safe."""

    def __init__(self, sequences: Sequences, log_lam: Real, digits: int) -> None:
        self.sequences, self.ctx = sequences, context(20)
        for size in SIZES:
            logs = table(sequences, size)
            log_kept, log_residual = log_shares(
                sequences.model.filter, logs.h, float(log_lam), log_landweber_step(logs.h)
            )
            with np.errstate(invalid="ignore"):
                self.log_bias = np.where(log_residual > -np.inf, logs.worst + 2 * log_residual, -np.inf)
                self.log_terms = np.where(log_kept > -np.inf, logs.noise + 2 * log_kept, -np.inf)
            if log_kept[-size // 2 :].max() > -3 or self.log_bias.max() < logs.worst[-size // 2 :].max() - 1e-9:
                continue
            rounding = 4e-15 * (1 + abs(float(log_lam)) + abs(self.log_terms.max()))
            self.variance = self._variance(size, rounding)
            reachable = max(10.0 ** -min(digits, 11), min(2 * rounding, 1))  # no larger table lowers the rounding
            if self.variance.error <= self.variance.value * reachable or size == SIZES[-1]:
                return
        raise Undecided(f"the sequences are summed term by term, and the cut-off lies beyond {SIZES[-1] // 8} terms")

    def _variance(self, size: int, rounding: float) -> Estimate:
        ctx, top = self.ctx, self.log_terms.max()
        if top == -np.inf:
            return Estimate(ctx.zero, ctx.zero)
        terms = np.exp(self.log_terms - top)
        third, second, first = (terms[-size:][size // (2 * n) : size // n].sum() for n in (4, 2, 1))
        if first and first >= 0.99 * second and second >= 0.99 * third:
            return Estimate(ctx.inf, ctx.zero if size == SIZES[-1] else ctx.nan)
        ratios = [min(a / b, 0.99) if b else 0.0 for a, b in ((first, second), (second, third))]
        tail, other = (first * ratio / (1 - ratio) for ratio in ratios)
        total = terms.sum() + tail
        error = 3 * abs(tail - other) + tail / 100 + total * rounding
        return Estimate(ctx.exp(top) * total, ctx.exp(top) * error)

    @cached_property
    def bias(self) -> tuple[Real, Real]:
        """The worst squared bias, and the index that carries it."""
        position = int(np.argmax(self.log_bias))
        index = position if self.sequences.model.spectrum else position + 1
        return self.sequences.radius(self.ctx) * self.ctx.exp(self.log_bias[position]), self.ctx.mpf(index)

    def log_lam_of_kink(self, index: Real) -> None:
        """Neighbours in an oscillating sequence need not tie in order, so no kink is offered."""

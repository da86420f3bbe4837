"""Chooses how a model's risk is evaluated."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from rateaudit.core.evaluate import context
from rateaudit.core.problem import Model
from rateaudit.core.weights import oscillates
from rateaudit.numerics.inverse.precise import PreciseRisk
from rateaudit.numerics.inverse.sequences import Sequences, sequences_of
from rateaudit.numerics.inverse.tabulated import SIZES, TabulatedRisk, table

RiskParts = PreciseRisk | TabulatedRisk


@lru_cache(maxsize=256)
def prepared(model: Model) -> tuple[type[RiskParts], Sequences]:
    """Return the evaluator that suits a model, and the sequences to give it."""
    sequences, spectrum = sequences_of(model), model.spectrum
    if any(map(oscillates, model.weights.values())):
        return TabulatedRisk, sequences
    if spectrum is None:
        return PreciseRisk, sequences
    if spectrum.formula is None or spectrum.at_zero is None or oscillates(spectrum.formula):
        return TabulatedRisk, sequences
    return PreciseRisk, sequences_of(replace(model, penalty=1 / spectrum.formula))


def risk_parts(model: Model, log_lam: Any, digits: int) -> RiskParts:
    """Return the worst squared bias and the variance over ε² at one λ. Each is computed when it is first read."""
    evaluator, sequences = prepared(model)
    return evaluator(sequences, log_lam, digits)


def is_tabulated(model: Model) -> bool:
    """True if the model's risk is summed term by term in double precision."""
    return prepared(model)[0] is TabulatedRisk


def extremes(model: Model) -> tuple[float, float]:
    """Return the least finite log h, and the log of the bias that coefficients with infinite h always leave."""
    sequences = prepared(model)[1]
    logs = table(sequences, SIZES[1]) if is_tabulated(model) else sequences.logs(np.arange(1.0, SIZES[0]))
    ctx = context(20)
    log_floor = np.max(logs.worst[logs.h == np.inf], initial=-np.inf) + float(ctx.ln(sequences.radius(ctx)))
    known = logs.h[np.isfinite(logs.h)]
    return float(known.min()) if len(known) else 0.0, float(log_floor)

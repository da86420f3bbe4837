"""Speeds up the search for λ when the penalty is a kernel's."""

from dataclasses import replace
from typing import Any

import numpy as np

from rateaudit.core.problem import Model
from rateaudit.numerics.inverse.evaluation import prepared
from rateaudit.numerics.inverse.sequences import GRID, LOG_GRID
from rateaudit.numerics.inverse.tuning import Point, RiskCurve

_LAST_CUTOFF = 1000
_STEEP = 3.9  # terms that fall like this power of k leave little beyond a short table


class KernelRiskCurve(RiskCurve):
    """Takes rough points from a table of floats, where a short one is enough. Fine points are summed as usual."""

    def __init__(self, model: Model, log_eps: Any) -> None:
        super().__init__(model, log_eps)
        self._least_log_lam = np.inf
        if model.spectrum is not None and not self.tabulated:
            self._table = RiskCurve(replace(model, spectrum=replace(model.spectrum, formula=None)), log_eps)
            self._least_log_lam = _reach(model)

    def at(self, log_lam: Any, digits: int | None = None) -> Point:
        if digits in (None, self.digits) and log_lam > self._least_log_lam:
            self.points[self.digits][log_lam] = self._table.at(log_lam)
        return super().at(log_lam, digits)


def _reach(model: Model) -> float:
    """Return the least log λ that a short table serves: inf if the sequences may hold a surprise beyond it."""
    sequences = prepared(model)[1]
    logs, far = sequences.survey, GRID >= _LAST_CUTOFF
    with np.errstate(invalid="ignore"):
        rises = any((np.diff(row[far]) > 0).any() for row in (-logs.h, logs.worst, logs.tail + _STEEP * LOG_GRID))
    return np.inf if rises or sequences.landmarks else float(4 - logs.h[far][0])

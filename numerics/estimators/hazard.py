"""Log-hazard estimation (Cox and O'Sullivan, example 2)."""

from typing import Any, Self

import numpy as np

from rateaudit.core.errors import InputError
from rateaudit.numerics.estimators.inputs import column, row_weights
from rateaudit.numerics.estimators.spline import SplineEstimator
from rateaudit.numerics.likelihood.cumulative import Cumulative
from rateaudit.numerics.likelihood.samples import Atoms, Events
from rateaudit.numerics.newton import Array


class LogHazard(SplineEstimator):
    """The hazard exp θ that minimises ∫exp θ S_n − mean δ_i θ(t_i) + λ∫(θ^(order))², where S_n is the share at risk.

    `domain=None` runs from 0, or the first entry, to the last time; beyond it θ goes on as a polynomial of degree
    order − 1. `lam=None` chooses λ by `selection`: "marginal" likelihood or "cv".

    >>> time = np.random.default_rng(0).exponential(size=2000)
    >>> LogHazard().fit(time.clip(max=2), time < 2).survival([0, 1]).round(2)
    array([1.  , 0.37])
    """

    _variable = "time"
    _plotted = "hazard"

    def fit(self, time: Any, event: Any, entry: Any = None, sample_weight: Any = None) -> Self:
        """Fit to rows at risk from `entry` to `time`. `event` is 1 for a failure and 0 for a censored time."""
        time, failed, entry = _checked(self._first_column(time), event, entry)
        weights = row_weights(sample_weight, len(time))

        def parts(weights: Array | None) -> tuple[Atoms, Atoms, Atoms | None]:
            entries = None if entry is None else Atoms.of(entry, weights, merge=False)
            return Atoms.of(time, weights, failed), Atoms.of(time, weights, merge=False), entries

        events, exits, entries = parts(weights)
        first, last = (entries or exits).points[0], exits.points[-1]
        self._set_domain(exits.points[0], last, lambda: (0.0 if entry is None else first, last))
        self._require_inside(first, last)
        if entry is None and self.domain_[0] < 0:
            raise InputError(f"domain={self.domain!r}: it includes negative times. Start it at 0 or later.")
        sample = Events(events, exits, entries, self.domain_)
        self._fit_curve(sample, lambda training: Events(*parts(training), self.domain_), weights, len(time))
        self._shift, self.n_events_ = -np.log(self._mesh.width), events.mass
        return self

    def log_hazard(self, t: Any) -> Array:
        """Return the log hazard, per unit of time."""
        return self._curve(self._query(t))

    def hazard(self, t: Any) -> Array:
        """Return the hazard, per unit of time."""
        return self._natural_scale(self.log_hazard(t))

    def cumulative_hazard(self, t: Any) -> Array:
        """Return the integral of the hazard from the start of the domain."""
        t, mesh = self._query(t), self._mesh
        edges, first_step = mesh.subdivided(8), mesh.half[-1] * mesh.width / 4
        if (beyond := t.max() - edges[-1]) > 0:
            edges = np.concatenate([edges, edges[-1] + np.geomspace(min(first_step, beyond), beyond, 400)])
        return Cumulative(self._curve, edges)(t)

    def survival(self, t: Any) -> Array:
        """Return the probability of surviving beyond t, given survival to the start of the domain."""
        return np.exp(-self.cumulative_hazard(t))

    def score(self, time: Any, event: Any, entry: Any = None, sample_weight: Any = None) -> float:
        """Return the mean log-likelihood."""
        time, failed, entry = _checked(self._query(time), event, entry)
        scores = failed * self._curve(time) - self.cumulative_hazard(time)
        if entry is not None:
            scores += self.cumulative_hazard(entry)
        return float(np.average(scores, weights=row_weights(sample_weight, len(time))))

    def _query(self, values: Any) -> Array:
        t = super()._query(values)
        _refuse_negative(t, "time")
        return t

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"events": self.n_events_}


def _refuse_negative(times: Array, name: str) -> None:
    if times.min() < 0:
        raise InputError(f"{name} is negative in row {times.argmin()}. Measure times from an origin before them all.")


def _checked(time: Array, event: Any, entry: Any) -> tuple[Array, Any, Array | None]:
    _refuse_negative(time, "time")
    event = column(event, "event", len(time))
    failed = event == 1
    if np.count_nonzero(failed) + np.count_nonzero(event == 0) < len(time):
        other = event[~failed & (event != 0)][0]
        raise InputError(f"event has the value {other:g}. Use 1 for a failure and 0 for a censored time.")
    if entry is not None:
        entry = column(entry, "entry", len(time))
        _refuse_negative(entry, "entry")
        if (entry > time).any():
            raise InputError(f"entry is after time in row {(entry > time).argmax()}. Drop or correct such rows.")
    return time, failed, entry

"""The summary of a treatment rule: its held-out value beside the value of treating everyone alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rateaudit.core.display import Block, Table, line
from rateaudit.numerics.estimators.summary import Summary

_VALUES = ("value", "value_se", "gain", "gain_se", "constant_rules", "verdict", "notes")


class TrialSummary(Summary):
    """Shows the values as a table, and says in words whether the rule wins."""

    def blocks(self) -> Sequence[Block]:
        settings = {key: fact for key, fact in self.facts.items() if key not in _VALUES and fact is not None}
        rows = [("the learned rule", *_estimate(self.value, self.value_se), "")]
        for rule in self.constant_rules:
            rows.append((rule_name(rule), *_estimate(rule["value"], rule["se"]), f"{rule['recommended']:.1%}"))
        header = ("", "value", "standard error", "share of the learned rule")
        values = Table("Mean reward, on patients held out of the fit", header, tuple(rows))
        return [*Summary(self.model, settings).blocks(), values, *map(line, (self.verdict, *self.notes))]


def rule_name(rule: Mapping[str, Any]) -> str:
    """Name a rule that makes one decision for everyone."""
    return "withholding from everyone" if rule["arm"] is None else f"arm {rule['arm']} for everyone"


def verdict(gain: float, se: float, best: Mapping[str, Any]) -> str:
    """Compare the rule with the best constant one. A win needs two standard errors."""
    if np.isnan(gain):
        return "No value was estimated: that needs at least two folds, and two patients in each arm."
    numbers = f"{rule_name(best)}: the gain is {gain:.3g}, with standard error {se:.2g}."
    if gain > 2 * se:
        return f"The learned rule beats {numbers}"
    return f"The learned rule is {'worse than' if gain < -2 * se else 'not shown to beat'} {numbers}"


def _estimate(value: float, se: float) -> tuple[str, str]:
    """Round both to the second digit of the standard error."""
    if not np.isfinite(value + se):
        return "n/a", "n/a"
    places = 1 - int(np.floor(np.log10(se))) if se > 1e-12 * abs(value) else 4
    return f"{value:.{max(places, 0)}f}", f"{se:.{max(places, 0)}f}"

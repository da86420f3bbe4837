"""Confidence bands and plots of fitted curves."""

from numbers import Real
from typing import Any, NamedTuple

from scipy.special import ndtri

from rateaudit.core.errors import InputError
from rateaudit.numerics.newton import Array


class Band(NamedTuple):
    """The ends of pointwise confidence intervals."""

    lower: Array
    upper: Array


def normal_band(estimate: Array, standard_error: Array, level: float) -> Band:
    """Return the estimate plus and minus the normal quantile for `level` times its standard error."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level={level!r}: give a number between 0 and 1, such as 0.95.")
    reach = ndtri((1 + level) / 2) * standard_error
    return Band(estimate - reach, estimate + reach)


def plot_curve(x: Array, y: Array, band: Band | None, *, x_label: str, y_label: str, ax: Any = None) -> Any:
    """Draw a curve and its band on `ax`, or on new axes, and return the axes."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    (curve,) = ax.plot(x, y)
    if band is not None:
        ax.fill_between(x, *band, color=curve.get_color(), alpha=0.2, linewidth=0)
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    return ax

"""Draws a `Plot` with matplotlib."""

import io
from functools import lru_cache
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, NullLocator

from rateaudit.core.display import Plot

_COLOURS = ("#1f5fa8", "#c2410c", "#15803d", "#7e22ce", "#a16207", "#0e7490", "#be185d", "#4b5563")
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "rateaudit",  # for the same bytes on every run
    "text.parse_math": False,  # labels are users' text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def _draw(plot: Plot) -> Figure:
    figure = Figure(figsize=(4.6, 2.9))
    axes = figure.add_axes((0.16, 0.16, 0.81, 0.8), xlabel=plot.x_label, ylabel=plot.y_label)
    for number, curve in enumerate(plot.curves):
        colour = "#777777" if curve.dashed and not curve.label else _COLOURS[number % len(_COLOURS)]
        marker = "o" if len(curve.x) <= 20 and not curve.dashed else ""
        axes.plot(
            curve.x,
            curve.y,
            "--" if curve.dashed else "-",
            color=colour,
            lw=1.3,
            marker=marker,
            ms=2.5,
            label=curve.label,
        )
        if curve.spread:
            low, high = ([y + side * s for y, s in zip(curve.y, curve.spread, strict=True)] for side in (-1, 1))
            axes.vlines(curve.x, low, high, color=colour, lw=0.8)
    for axis, scale, is_log in ((axes.xaxis, axes.set_xscale, plot.log_x), (axes.yaxis, axes.set_yscale, plot.log_y)):
        if is_log:
            scale("log")
            least, most = axis.get_view_interval()
            if most < 30 * least:
                axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.8g}".replace("-", "−")))
        axis.set_minor_locator(NullLocator())
        axis.set_minor_formatter(NullFormatter())
    if any(curve.label for curve in plot.curves):
        axes.legend()
    return figure


@lru_cache(maxsize=256)
def as_svg(plot: Plot) -> str:
    """Return an <svg> element to place in a page."""
    buffer = io.StringIO()
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        _draw(plot).savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    text = buffer.getvalue()
    return text[text.index("<svg") :]


def save_plot(plot: Plot, path: Path) -> None:
    """Write a picture in the format that the path's suffix names."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        _draw(plot).savefig(path, dpi=200)

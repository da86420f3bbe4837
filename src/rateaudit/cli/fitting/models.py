"""One function for each model. Its keyword parameters are the options that apply to it.

The estimators are fetched only once the file has been read, so that a fault in it is reported at once.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import rateaudit
from rateaudit.cli.fitting.cells import is_number, key, quoted
from rateaudit.cli.fitting.table import Floats, Table
from rateaudit.core.errors import InputError

USUAL = {
    "x": ("x", "value"),
    "y": ("y", "response", "outcome", "label", "class", "event", "signal"),
    "time": ("time", "t", "duration"),
    "event": ("event", "status", "delta", "died", "death", "dead", "observed"),
    "entry": ("entry", "entry time"),
    "arm": ("arm", "treatment", "trt", "a"),
    "reward": ("reward", "outcome", "response", "y", "r"),
    "propensity": ("propensity", "propensity score", "ps", "pscore"),
    "position": ("t", "x", "time", "angle", "theta", "position"),
}
USUAL_NAMES = {name for names in USUAL.values() for name in names}
_GRID_POINTS = 201
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")


@dataclass(frozen=True)
class Fitted:
    """An estimator's summary, its fitted values by column, and a function that draws each panel of its plot."""

    summary: Any
    values: dict[str, Any]
    panels: tuple[Callable[[Any], Any], ...]

    def lists(self) -> dict[str, list[Any]]:
        """Return the fitted values as plain Python data."""
        return {name: np.asarray(column).tolist() for name, column in self.values.items()}


def density(
    table: Table,
    x: str | None = None,
    weights: str | None = None,
    lam: str | None = None,
    selection: str = "marginal",
    order: int = 2,
    domain: tuple[float, float] | None = None,
    level: float = 0.95,
) -> Fitted:
    """Fit `LogDensity`."""
    sample_weight = _weights(table, weights)
    values = table.numbers(table.column("x", x, USUAL["x"]))
    fit = rateaudit.LogDensity(order, _lam(lam), domain, selection).fit(values, sample_weight=sample_weight)
    grid = _grid(fit, values)
    lower, upper = np.exp(np.minimum(fit.confidence_band(grid, level), 700))
    fitted = {"x": grid, "density": fit.pdf(grid), "lower": lower, "upper": upper, "cdf": fit.cdf(grid)}
    return Fitted(fit.summary(), fitted, (_panel(fit, level, table, "x"),))


def hazard(
    table: Table,
    time: str | None = None,
    event: str | None = None,
    entry: str | None = None,
    positive: str | None = None,
    weights: str | None = None,
    lam: str | None = None,
    selection: str = "marginal",
    order: int = 2,
    domain: tuple[float, float] | None = None,
    level: float = 0.95,
) -> Fitted:
    """Fit `LogHazard`."""
    sample_weight = _weights(table, weights)
    columns = table.columns({"time": time, "event": event, "entry": entry}, USUAL, optional="entry")
    if event is None and key(table.names[columns["event"]]).startswith("cens"):
        name = table.listed([columns["event"]])
        raise InputError(f"{table.path}: 1 in {name} may mean an event or its absence. Give --event and --positive.")
    times = table.checked(columns["time"], lambda t: t >= 0, "is a negative time. Correct it.")
    failed, entries = table.events(columns["event"], positive), None
    if "entry" in columns:
        problem = "is not between 0 and the row's time. Correct it."
        entries = table.checked(columns["entry"], lambda start: (start >= 0) & (start <= times), problem)
    fit = rateaudit.LogHazard(order, _lam(lam), domain, selection).fit(times, failed, entries, sample_weight)
    grid = _grid(fit, times)
    lower, upper = np.exp(np.minimum(fit.confidence_band(grid, level), 700))
    fitted = {"time": grid, "hazard": fit.hazard(grid), "lower": lower, "upper": upper, "survival": fit.survival(grid)}
    return Fitted(fit.summary(), fitted, (_panel(fit, level, table, "time"),))


def logistic(
    table: Table,
    x: str | None = None,
    y: str | None = None,
    positive: str | None = None,
    weights: str | None = None,
    lam: str | None = None,
    selection: str = "marginal",
    order: int = 2,
    domain: tuple[float, float] | None = None,
    level: float = 0.95,
) -> Fitted:
    """Fit `SplineLogistic`."""
    sample_weight = _weights(table, weights)
    columns = table.columns({"x": x, "y": y}, USUAL, binary="y")
    values, labels = table.numbers(columns["x"]), table.events(columns["y"], positive).astype(int)
    fit = rateaudit.SplineLogistic(order, _lam(lam), domain, selection).fit(values, labels, sample_weight)
    grid = _grid(fit, values)
    lower, upper = np.exp(-np.logaddexp(0, -np.array(fit.confidence_band(grid, level))))
    fitted = {"x": grid, "probability": fit.predict_proba(grid)[:, 1], "lower": lower, "upper": upper}
    return Fitted(fit.summary(), fitted, (_panel(fit, level, table, "x"),))


def functional(
    table: Table,
    x: str | None = None,
    y: str | None = None,
    positive: str | None = None,
    weights: str | None = None,
    lam: str | None = None,
    selection: str = "marginal",
    family: str | None = None,
    kernel: str = "sobolev2",
    level: float = 0.95,
) -> Fitted:
    """Fit `FunctionalGLM`, with a curve in each row."""
    sample_weight = _weights(table, weights)
    response, points = table.column("y", y, USUAL["y"]), _series(table, x)
    binary = positive is not None or (family in (None, "binomial") and table.is_binary(response))
    if positive is not None and family not in (None, "binomial"):
        raise InputError(f"--positive applies to the binomial family, not to {family}. Drop one of them.")
    outcomes = table.events(response, positive) if binary else table.numbers(response)
    if family == "poisson":
        table.checked(response, lambda count: count >= 0, "is a negative count. Correct it.")
    curves, grid = table.matrix(points), _positions(table, points)
    family = family or ("binomial" if binary else "gaussian")
    fit = rateaudit.FunctionalGLM(family, kernel, _lam(lam), grid, selection).fit(curves, outcomes, sample_weight)
    fitted = {"column": [table.names[i] for i in points], "t": fit.grid_, "slope": fit.coef_}
    return Fitted(fit.summary(), fitted | fit.confidence_band(level)._asdict(), (partial(fit.plot, level=level),))


def inverse(
    table: Table,
    x: str | None = None,
    y: str | None = None,
    lam: str | None = None,
    selection: str | None = None,
    order: int | None = None,
    kernel: str | None = None,
    operator: str | None = None,
    noise: float | None = None,
    level: float = 0.95,
) -> Fitted:
    """Fit `Tikhonov` if the file holds an operator matrix, and otherwise `Deconvolution`."""
    position = None if x or len(table.spare()) > 2 else table.optional("position", None, USUAL["position"])
    data = table.numbers(table.column("y", y, USUAL["y"]))
    tuning = {"lam": lam, "criterion": selection, "noise": noise}
    if operator is None and kernel is None and (x or table.spare()):
        points = _series(table, x)
        if order is not None and not 0 <= order < len(points):
            raise InputError(f"--order {order}: give a whole number from 0 to {len(points) - 1}.")
        matrix, penalty = table.matrix(points), np.diff(np.eye(len(points)), order, axis=0) if order else None
        fit = rateaudit.Tikhonov(penalty, **tuning).fit(matrix, data)
        fitted = {"column": [table.names[i] for i in points], "solution": fit.coef_}
    else:
        if x is not None or order is not None:
            raise InputError("--x and --order are for a matrix, and --operator and --kernel for a signal. Drop some.")
        if position is None:
            position = table.optional("position", None, USUAL["position"])
        places = None if position is None else table.checked(position, _evenly_spaced, _UNEVEN)
        if operator is None:
            table.notes.append("No --operator was given, so the signal is smoothed but not deblurred.")
        fit = rateaudit.Deconvolution(operator or "1", kernel or "matern(3/2)", **tuning).fit(data)
        fitted = {**({"angle": fit.grid_} if places is None else {"position": places}), "signal": fit.signal_}
    panels = partial(fit.plot, level=level), fit.plot_picard
    return Fitted(fit.summary(), fitted | fit.confidence_band(level)._asdict(), panels)


def treatment(
    table: Table,
    x: str | None = None,
    arm: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    lam: str | None = None,
    kernel: str = "auto",
    surrogate: str = "least-squares",
    withhold: str | None = None,
    method: str = "pairwise",
) -> Fitted:
    """Fit `TreatmentRule`."""
    chances: Any = None
    if propensity is not None and re.fullmatch(r"[-\d./]+", propensity):
        chances, propensity = _positive(propensity, "propensity"), None
    columns = table.columns({"arm": arm, "reward": reward, "propensity": propensity}, USUAL, optional="propensity")
    if "propensity" in columns:
        if chances is not None:
            raise InputError(f"--propensity is a number, but {table.path} has a column of them too. Drop one.")
        chances = table.checked(columns["propensity"], lambda p: (p > 0) & (p <= 1), "is outside (0, 1]. Correct it.")
    arms, rewards = table.labels(columns["arm"]), table.numbers(columns["reward"])
    sizes = Counter(arms)
    for row in (row for row, label in enumerate(arms) if sizes[label] == 1):
        table.refuse(row, columns["arm"], "is an arm with one patient. Correct its label, or delete the row.")
    covariate_names, covariates = table.covariates(table.several("x", x))
    fit = rateaudit.TreatmentRule(surrogate, kernel, _lam(lam), withhold, method).fit(
        covariates, arms, rewards, chances
    )
    scores = fit.decision_function(covariates)
    names = [f"score_{label}" for label in fit.arms_]
    fitted = {"row": table.lines, "arm": arms, "recommended": fit.predict(covariates)}
    fitted |= {"score": scores} if scores.ndim == 1 else dict(zip(names, scores.T, strict=True))
    summary = fit.summary()
    used = {"kernel_covariates": [covariate_names[i] for i in summary.kernel_covariates]}
    return Fitted(replace(summary, facts=summary.facts | used), fitted, (fit.plot,))


MODELS: dict[str, Callable[..., Fitted]] = {
    model.__name__: model for model in (density, hazard, logistic, functional, inverse, treatment)
}
_UNEVEN = "breaks the even spacing that deconvolution needs. Sort the rows, and fill any gaps."


def _lam(text: str | None) -> float | None:
    return None if text is None else _positive(text, "lam")


def _positive(text: str, name: str) -> float:
    from rateaudit.core.formula import CONSTANT, parse, parse_log

    if abs(parse_log(text, name)) > 700:
        raise InputError(f'--{name} "{text}": it is beyond the range of floats. Give one from 1e-300 to 1e300.')
    return float(parse(text, CONSTANT, name))


def _weights(table: Table, name: str | None) -> Floats | None:
    """Weights are never taken by default: a column called "weight" is usually a measurement."""
    column = table.optional("weights", name)
    return None if column is None else table.checked(column, lambda w: w >= 0, "is a negative weight. Correct it.")


def _grid(fit: Any, values: Floats) -> Floats:
    """Return even steps over the domain, filled in at the data's quantiles if those steps would miss the bulk."""
    even = np.linspace(fit.domain_[0], fit.domain_[1], _GRID_POINTS)
    quantiles = np.quantile(values, np.linspace(0, 1, _GRID_POINTS)).clip(*fit.domain_)
    crowded = quantiles[150] - quantiles[50] < 10 * (even[1] - even[0])
    return np.union1d(even, quantiles) if crowded else even


def _panel(fit: Any, level: float, table: Table, role: str) -> Callable[[Any], Any]:
    return lambda ax: fit.plot(ax, level).set_xlabel(table.names[table.roles[role][0]], parse_math=False)


def _series(table: Table, names: str | None) -> list[int]:
    """Take the columns of a curve or a matrix, by default in the order of the numbers in their names."""
    numbered = [i for i in table.spare() if _NUMBERED.fullmatch(key(table.names[i]))]
    others = sorted(set(table.spare()) - set(numbered))
    if names is not None or len(numbered) <= max(2, 2 * len(others)):
        return table.several("x", names)
    if doubtful := [i for i in others if any(map(is_number, table.cells(i)))]:  # such as "age" beside x1, x2, x3
        span = quoted(f"{table.names[numbered[0]]}..{table.names[numbered[-1]]}")
        raise InputError(
            f"{table.path}: {table.listed(doubtful)} may or may not belong with the numbered columns."
            f" List the columns with --x, as in --x {span}."
        )
    places = _numbers_in_names(table, numbered)
    return table.take("x", numbered if places is None else [numbered[i] for i in np.argsort(places, kind="stable")])


def _numbers_in_names(table: Table, points: list[int]) -> Floats | None:
    """Read names that differ only in a number, such as 0.5, x7 or nm900."""
    parts = [part for i in points if (part := _NUMBERED.fullmatch(key(table.names[i])))]
    if len(parts) < max(len(points), 2) or len({(part[1], part[3]) for part in parts}) > 1:
        return None
    return np.array([float(part[2].replace(",", ".")) for part in parts])


def _positions(table: Table, points: list[int]) -> Floats | None:
    """Read the grid from the columns' names, unless they only count the columns, as x1, x2 and x3 do."""
    places = _numbers_in_names(table, points)
    if places is not None and (is_number(table.names[points[0]]) or np.any(np.abs(np.diff(places)) != 1)):
        table.notes.append(f"The grid, from {places[0]:g} to {places[-1]:g}, is read from the columns' names.")
        return places
    table.notes.append("The columns are taken as evenly spaced points of each curve, in order.")
    return None


def _evenly_spaced(places: Floats) -> Any:
    steps = np.diff(places)
    usual = np.median(steps) if len(steps) else 1
    return np.append(True, np.abs(steps - usual) < 0.6 * abs(usual))

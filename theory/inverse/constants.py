"""Sharp constants: the limits of the best risk and of Pinsker's risk, each divided by its rate."""

import sympy as sp

from rateaudit.core.symbols import K
from rateaudit.theory.inverse.risk_orders import RiskOrders
from rateaudit.theory.orders.series import ONE, Series, iterated_log, level_of

_LOG = iterated_log(1)
_MAX_ROOT = 40
_Power = tuple[sp.Expr, sp.Expr]  # (c, p) for c·k^p


def sharp_constants(orders: RiskOrders) -> dict[str, sp.Expr]:
    """Return those of `pinsker`, `best`, `ratio`, `bias` and `variance` that have a closed form.

    Bias and variance are relative to their orders in λ.
    """
    model = orders.model
    if orders.infinite_because or orders.has_floor or not orders.head.diverges:
        return {}
    b, a, _, m, loss = model.weights.values()
    worst = _power_law(orders.expansion.log(orders.scale.region.reduce(model.radius) * loss / a**2))
    noise = _power_law(orders.expansion.log(m * loss / b**2 * (2 if model.spectrum else 1)))
    if noise and orders.scale.region.sign(noise[1] + 1) <= 0:
        return {}
    if worst and noise:
        found = _mild_sobolev(orders, worst, noise)
    elif noise and _is_exponential(orders.worst):
        found = _mild_analytic(orders, noise)
    elif worst and _is_exponential(orders.noise):
        found = _severe_sobolev(orders, worst)
    else:
        return {}
    if "best" in found and not orders.saturated:
        found["ratio"] = found["best"] / found["pinsker"]
    return found


def _power_law(logarithm: Series) -> _Power | None:
    """Return (c, p) if the sequence is asymptotic to c·k^p."""
    scale = logarithm.scale
    if set(logarithm.above().terms) - {_LOG} or (
        logarithm.error is not None and scale.compare(logarithm.error, ONE) >= 0
    ):
        return None
    return sp.exp(logarithm.terms.get(ONE, 0)), logarithm.terms.get(_LOG, sp.S.Zero)


def _is_exponential(logarithm: Series) -> bool:
    return bool(logarithm.terms) and level_of(logarithm.lead()[0]) == 0


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """SymPy multiplies out roots of high degree, which can take hours, so those are given in decimals."""
    return base.evalf(30) ** exponent if exponent.is_Rational and exponent.q > _MAX_ROOT else base**exponent


def _least_sum(bias: sp.Expr, decay: sp.Expr, variance: sp.Expr, growth: sp.Expr) -> sp.Expr:
    """Return the minimum over N of bias·N^(-decay) + variance·N^growth."""
    total = decay + growth
    return total / decay * _power(variance, decay / total) * _power(decay * bias / growth, growth / total)


def _mild_sobolev(orders: RiskOrders, worst: _Power, noise: _Power) -> dict[str, sp.Expr]:
    """Sums tend to integrals in k/N: Pinsker's is elementary, and Tikhonov's is a Beta integral."""
    (radius, decay), (size, p) = (worst[0], -worst[1]), (noise[0], noise[1] + 1)
    alpha, sign = decay / 2, orders.scale.region.sign
    found = {"pinsker": _least_sum(radius, decay, size * (1 / p - 2 / (p + alpha) + 1 / (p + decay)), p)}
    h, kind = _power_law(orders.precise_h), orders.model.filter
    if kind.name == "cutoff" or _is_exponential(orders.h):
        return found | {"best": _least_sum(radius, decay, size / p, p)}
    if h is None or kind.name != "iterated" or kind.iterations > 1:
        return found
    scale, s = h
    variance = size * sp.gamma(p / s) * sp.gamma(2 - p / s) / s
    found["variance"] = variance * _power(scale, -p / s)
    if sign(s - alpha) > 0:
        t = alpha / s
        bias = radius * _power(t, 2 * t) * _power(1 - t, 2 - 2 * t)
    elif _are_pure_powers(orders):  # the first coefficient carries the bias
        bias, decay = radius, 2 * s
    else:
        return found
    found |= {"bias": bias * _power(scale, decay / s), "best": _least_sum(bias, decay, variance, p)}
    return found | ({"ratio": found["best"] / found["pinsker"]} if sign(s - alpha) == 0 else {})


def _are_pure_powers(orders: RiskOrders) -> bool:
    weights = orders.model.weights.values()
    return not orders.model.spectrum and all(not weight.as_coeff_exponent(K)[0].has(K) for weight in weights)


def _cutoff_coefficient(logarithm: Series) -> sp.Expr:
    """Return c in N ~ c·(a monomial in log 1/ε), where |logarithm(N)| = 2 log(1/ε)."""
    monomial, coefficient = logarithm.lead()
    logs = monomial[1] if len(monomial) > 1 else 0  # log N ~ (log log 1/ε)/power
    return _power(2 * monomial[0] ** logs / (logarithm.sign() * coefficient), 1 / monomial[0])


def _mild_analytic(orders: RiskOrders, noise: _Power) -> dict[str, sp.Expr]:
    """The bias is negligible just past the balance, so the risk is the variance of a projection."""
    size, p = noise[0], noise[1] + 1
    found = {"pinsker": size / p * _power(_cutoff_coefficient(orders.worst), p)}
    if orders.model.filter.name == "cutoff" or (_is_exponential(orders.h) and orders.model.filter.name == "iterated"):
        found["best"] = size / p * _power(_cutoff_coefficient(orders.bias.log), p)
        if orders.bias.log.lead()[0] == orders.worst.lead()[0]:
            found["ratio"] = found["best"] / found["pinsker"]
    return found


def _severe_sobolev(orders: RiskOrders, worst: _Power) -> dict[str, sp.Expr]:
    """The variance is negligible just short of the balance, so the risk is the bias of a projection."""
    found = {"pinsker": worst[0] * _power(_cutoff_coefficient(orders.noise), worst[1])}
    if orders.model.filter.name == "cutoff" or _is_exponential(orders.h):
        found["best"] = worst[0] * _power(_cutoff_coefficient(orders.variance.log), worst[1])
    return found

"""The steps of a derivation, as lines for people to read."""

import sympy as sp

from rateaudit.core.display import Line, Math, line
from rateaudit.core.errors import Undecided
from rateaudit.core.symbols import EPS, LAM, K
from rateaudit.theory.inverse.balance import Balance
from rateaudit.theory.inverse.first_order import tuning_condition, worst_index_condition
from rateaudit.theory.inverse.judging import RiskAt, as_order, in_terms_of_lam
from rateaudit.theory.inverse.risk_orders import RiskOrders, Side
from rateaudit.theory.orders.series import Series, monomial_formula
from rateaudit.theory.orders.signs import Split

N = sp.Symbol("N", positive=True)
_H = Math("h_k = g_k/b_k**2", r"h_k = g_k/b_k^2")
_CUTOFF = Math("lam*h(N) = 1", r"\lambda h(N) = 1")


def order_line(logarithm: Series, variable: sp.Symbol = EPS) -> Line:
    """Show an order from its log, with the remainder if it has no closed form."""
    large = logarithm.above()
    known = large.exp_formula(1 / variable)
    if large.error is None:
        return line(known)
    return line(known, " times the exponential of a remainder of order ", monomial_formula(large.error, 1 / variable))


def order_in_lam(orders: RiskOrders, side: Side) -> sp.Expr | None:
    """Return the bias or the variance over ε² as an order in λ, if it has a closed form."""
    try:
        return as_order(in_terms_of_lam(orders, side).log, LAM)
    except (Undecided, Split):  # no answer depends on this, so it opens no regimes
        return None


def bias_variance_steps(orders: RiskOrders) -> list[Line]:
    """Explain the orders of bias and variance in terms of the cut-off."""
    if orders.infinite_because:
        return [line(f"The risk is infinite for every λ: {orders.infinite_because}.")]
    cutoff = line(
        "Here ", _H, " is of order ", orders.h.exp_formula(K), ". Let the cut-off ", N, " solve ", _CUTOFF, "."
    )
    return [cutoff, _bias_step(orders), _variance_step(orders)]


def _also_in_lam(orders: RiskOrders, side: Side, factor: sp.Expr = sp.S.One) -> Line:
    order = order_in_lam(orders, side)
    dips = " This is attained at whole cut-offs only." if side.dips else ""
    return line(f".{dips}") if order is None else line(", that is, ", factor * order, f".{dips}")


def _bias_step(orders: RiskOrders) -> Line:
    if orders.has_floor:
        return line("Bias: some direction of the ellipsoid is lost whatever λ is, so the worst bias is of order 1.")
    if orders.bias.blurred:
        return line(
            "Bias: the space is smoother than every power of h, so the worst coefficient lies well below the cut-off."
            " Once λ is multiplied by a constant that depends on Landweber's step, the worst squared bias is of order ",
            orders.bias.log.exp_formula(N),
            ".",
        )
    if orders.model.filter.name != "iterated":
        why = line("the filter does not saturate, so the worst coefficient lies at the cut-off")
    else:
        profile = line("below the cut-off, coefficient ", K, " contributes ")
        term = LAM ** (2 * orders.model.filter.iterations) * orders.damped.exp_formula(K)
        place = (
            "does not grow, so the first are the worst (saturation)" if orders.saturated else "grows up to the cut-off"
        )
        why = line(profile, term, ", which ", place)
    order = orders.bias.log.exp_formula(N)
    return line("Bias: ", why, ". The worst squared bias is of order ", order, _also_in_lam(orders, orders.bias))


def _variance_step(orders: RiskOrders) -> Line:
    head = sp.Integral(orders.noise.exp_formula(K), (K, 1, N))
    parts = line("Variance: split the sum at the cut-off. The head ", head, " is of order ", orders.kept.exp_formula(N))
    if orders.beyond is not None:
        tail = sp.Integral((orders.noise - orders.h * 2).exp_formula(K) / LAM**2, (K, N, sp.oo))
        parts = line(parts, ", and the tail ", tail, " of order ", orders.beyond.exp_formula(N))
    order = EPS**2 * orders.variance.log.exp_formula(N)
    note = " (Read each integral as a sum: neighbouring terms differ widely.)" if orders.variance.dips else ""
    return line(parts, ". The variance is of order ", order, _also_in_lam(orders, orders.variance, EPS**2), note)


def first_order_steps(orders: RiskOrders) -> list[Line]:
    """State the first-order conditions, which are verified as they are built."""
    kind = orders.model.filter
    if kind.name != "iterated" or orders.infinite_because:
        return []
    index = line(
        "First-order conditions, verified symbolically: an interior worst coefficient satisfies ",
        worst_index_condition(kind.iterations),
        f", which needs a right side below {kind.iterations}; that is the saturation threshold.",
    )
    if kind.iterations > 1:
        return [index]
    return [
        line(
            index, " For a fixed signal, the derivative of the risk in λ is the sum over k of ", tuning_condition(), "."
        )
    ]


def risk_at_step(lam: sp.Expr, risk: RiskAt) -> Line:
    """State both sides of the risk at a tuning rule."""
    bias, variance = order_line(risk.bias.log), order_line(risk.variance.log)
    return line(
        "At ",
        sp.Eq(LAM, lam, evaluate=False),
        f" the squared bias is {'at most ' * risk.bias.blurred}of order ",
        bias,
        ", and the variance of order ",
        variance,
        ".",
    )


def balance_steps(balance: Balance) -> list[Line]:
    """Explain the best rate."""
    orders, best = balance.orders, balance.best
    if best is None or orders.has_floor:
        return []
    equation = sp.Eq((orders.variance.log - orders.bias.log).exp_formula(N), EPS**-2, evaluate=False)
    envelope = " It is an envelope, attained only when that root is a whole number." if best.dips else ""
    return [
        line(
            "Balance: bias falls and variance rises with ", N, ", so the root of ", equation,
            " gives the least risk, of order ", order_line(best.log), f".{envelope}",
        )
    ]  # fmt: skip


def minimax_step(balance: Balance) -> Line:
    """Explain the minimax rate."""
    if balance.minimax is None:
        return line("The minimax risk is infinite.")
    envelope = ", as an envelope" if balance.minimax.dips else ""
    rate = order_line(balance.minimax.log)
    return line("Minimax: the same balance for the best projection estimator gives ", rate, f"{envelope}.")

"""The claim that one sequence is of the order of another."""

from typing import Annotated

from rateaudit.core.display import joined, line
from rateaudit.core.formula import SEQUENCE, parse, parse_condition
from rateaudit.core.symbols import K, parameters_of
from rateaudit.proofs_checks.claim import Claim, Conditions, Settings, formula_in
from rateaudit.proofs_checks.inverse.corroboration import Quantity, value_at
from rateaudit.proofs_checks.inverse.order_verdict import Finding, judge_order
from rateaudit.proofs_checks.inverse.statements import claimed_line
from rateaudit.proofs_checks.verdict import Verdict
from rateaudit.theory.inverse.judging import compare
from rateaudit.theory.inverse.risk_orders import Side
from rateaudit.theory.orders.expansion import Expansion
from rateaudit.theory.orders.regimes import explore
from rateaudit.theory.orders.series import Scale, with_enough_terms


class OrderClaim(Claim):
    """As k grows, `formula` is of the order `order`. Inclusions of ellipsoids are bounds of this form."""

    formula: Annotated[str, formula_in(SEQUENCE)]
    order: Annotated[str, formula_in(SEQUENCE)]
    upper_bound: bool = False
    assume: Conditions = ()

    def check(self, settings: Settings) -> Verdict:
        formula, order = parse(self.formula, SEQUENCE), parse(self.order, SEQUENCE)
        assumptions = [parse_condition(text) for text in self.assume]

        def task(scale: Scale) -> Finding:
            actual, claimed = (Expansion(scale, K).log(side).above() for side in (formula, order))
            comparison = compare([Side(actual)], claimed)
            step = line("The log of the ratio is ", (actual - claimed).formula(K), " plus smaller or bounded terms.")
            true_order = actual.exp_formula(K) if actual.error is None else None
            return Finding(comparison.satisfies(self.upper_bound), comparison, true_order, (step,))

        cases = explore(lambda region: with_enough_terms(task, region), assumptions)
        given = line(", given ", joined(", ", assumptions)) if assumptions else line()
        statement = line("The sequence ", formula, " is ", claimed_line(order, self.upper_bound), given, ".")
        quantity = Quantity(
            "sequence", K, lambda point, d: value_at(formula.xreplace(point), K, d), (1, 2, 3, 4, 6, 10, 30)
        )
        return judge_order(statement, cases, parameters_of(formula, order, *assumptions), quantity, order)

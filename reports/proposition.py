"""A result as a proposition to paste into a paper."""

from collections.abc import Sequence

from rateaudit.core.display import Line
from rateaudit.reports.typesetting import latex_block


def proposition(statement: Line, proof: Sequence[Line]) -> str:
    """Return LaTeX for the `proposition` and `proof` environments of amsthm."""
    return "\n".join(
        [
            r"% Needs \usepackage{amsmath,amssymb,amsthm} and \newtheorem{proposition}{Proposition}.",
            r"\begin{proposition}",
            latex_block(statement),
            r"\end{proposition}",
            r"\begin{proof}",
            "\n\n".join(map(latex_block, proof)),
            r"\end{proof}",
        ]
    )

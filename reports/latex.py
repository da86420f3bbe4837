"""The LaTeX report."""

from rateaudit.proofs_checks.audit import Audit
from rateaudit.reports.templating import fill
from rateaudit.reports.typesetting import latex_block


def render_latex(audit: Audit) -> str:
    """Return the report as a document that pdfLaTeX compiles with its standard packages."""
    return fill("report.tex.jinja", audit, latex_block)

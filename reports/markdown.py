"""The Markdown report. Plots are left to the HTML report; their numbers are in tables and in the JSON."""

import re
from typing import Any

from rateaudit.core.display import Heading, Line, Plot, Table, as_markdown
from rateaudit.proofs_checks.audit import Audit
from rateaudit.reports.templating import Raw, fill


def render_markdown(audit: Audit) -> str:
    """Return the report as Markdown, with formulas between dollar signs."""
    return re.sub(r"\n{3,}", "\n\n", fill("report.md.jinja", audit, _show, code=_code))


def _show(value: Any) -> str:
    if isinstance(value, Raw | Plot):
        return value if isinstance(value, Raw) else ""
    return as_markdown(value if isinstance(value, Heading | Line | Table) else str(value))


def _code(text: str) -> Raw:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return Raw(f"{fence} {' '.join(text.split())} {fence}")

"""Fills a format's template with the outline of an audit."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rateaudit.proofs_checks.audit import Audit
from rateaudit.reports.outline import TITLE, outline


def fill(template: str, audit: Audit, show: Callable[[Any], str], **extras: Any) -> str:
    """Render a template. Every value passes through `show`, which escapes text and typesets blocks."""
    environment = Environment(
        loader=PackageLoader("rateaudit.reports"),
        undefined=StrictUndefined,
        finalize=show,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        variable_start_string="((",  # braces belong to LaTeX and CSS
        variable_end_string="))",
        comment_start_string="((#",
    )
    return environment.get_template(template).render(title=TITLE, report=outline(audit), **extras)


class Raw(str):
    """Markup of our own, which `show` must pass through."""

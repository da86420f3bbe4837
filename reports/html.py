"""The HTML report: one file with no script, whose formulas are MathML and whose plots are inline SVG."""

import base64
import re
from functools import lru_cache
from html import escape
from importlib.resources import files
from typing import Any

from latex2mathml.converter import convert

from rateaudit.core.display import Heading, Line, Plot, Table, latex_of, line
from rateaudit.proofs_checks.audit import Audit
from rateaudit.reports.templating import Raw, fill

# Browsers space MathML otherwise than TeX does.
_SPACING = (
    (r"(<mi>(?:log|exp|sin|cos)</mi>)(?=<m[if])", r'\1<mspace width="0.17em"></mspace>'),
    (r"(</m(?:i|n|frac|sup)>)(<mi>(?:log|exp|sin|cos)</mi>)", r'\1<mspace width="0.17em"></mspace>\2'),
    (r"(&#x00028;</mo>)<mo>(&#x02212;)", r'\1<mo lspace="0" rspace="0">\2'),
    (r"<mo([^>]*>&#x0002[89F];)", r'<mo lspace="0" rspace="0"\1'),
)


def render_html(audit: Audit) -> str:
    """Return the report as a page that works offline."""
    font = (files("rateaudit.reports") / "templates" / "math.woff2").read_bytes()
    return fill("report.html.jinja", audit, _show, font=Raw(base64.b64encode(font).decode()))


def _show(value: Any) -> str:
    match value:
        case Raw():
            return value
        case tuple():
            items = "".join(f'<div class="{type(block).__name__.lower()}">{_show(block)}</div>' for block in value)
            return f'<div class="blocks">{items}</div>'
        case Line():
            text = "".join(
                escape(p) if isinstance(p, str) else f"<span>{_mathml(latex_of(p))}</span>" for p in value.parts
            )
            return re.sub(r"</span>([.,;:]+)", r"\1</span>", text)  # punctuation stays on its formula's line
        case Heading():
            return f"<strong>{_show(value.title)}</strong>"
        case Table():
            head = "".join(f"<th>{_show(line(cell))}</th>" for cell in value.header)
            rows = ("".join(f"<td>{_show(line(cell))}</td>" for cell in row) for row in value.rows)
            body = "".join(f"<tr>{row}</tr>" for row in rows)
            caption = f"<p>{escape(value.caption)}</p>" if value.caption else ""
            return (
                f'{caption}<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
            )
        case Plot():
            from rateaudit.reports.plots import as_svg

            svg = re.sub(
                r'<g id="[^"]*"| xmlns(:xlink)?="[^"]*"', lambda found: "<g" * found[0].startswith("<g"), as_svg(value)
            )
            return f"<figure>{' '.join(svg.split())}<figcaption>{escape(value.caption)}</figcaption></figure>"
    return escape(str(value))


@lru_cache(maxsize=10_000)
def _mathml(latex: str) -> str:
    markup = convert(latex).replace(' xmlns="http://www.w3.org/1998/Math/MathML"', "")
    for pattern, replacement in _SPACING:
        markup = re.sub(pattern, replacement, markup)
    return markup

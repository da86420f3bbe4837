"""The report in a real browser and in pdfLaTeX, with hostile text in every field that users write."""

import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from rateaudit import audit, write_report
from rateaudit.proofs_checks.claims_file import bundled_paths

HOSTILE = r"<script>x()</script> <img src=a> [a](b) **b** \input{x} 100% $x_1^2$ & #1 | {{ 7*7 }} (( 7*7 )) 漢 λ"
FILE = f"""version = 1
title = '{HOSTILE}'
source = '{HOSTILE}'
notes = ['{HOSTILE}']
not_checked = ['{HOSTILE}']
[[claim]]
id = '<b>\\x_%`'
title = '{HOSTILE}'
reading = '{HOSTILE}'
space = "k^2"
penalty = "k^4"
lam = "eps"
rate = "eps^2"
"""
SAMPLE = ("<b>", "valencia.thm9c", "valencia.table1.corrected", "valencia.sec2.2.3", "valencia.thm13", "cox.lemma2.2")
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "hostile.toml").write_text(FILE, encoding="utf-8")
    write_report(audit(*bundled_paths(), folder / "hostile.toml", only=SAMPLE, jobs=1), folder)
    return folder


def compile_latex(path):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_in_a_browser(folder):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.locator("script, img, merror").count() == 0
        assert page.locator("body").inner_text().count(HOSTILE) >= 6
        assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
        assert page.locator(".lead tbody tr").count() >= 12

        page.get_by_role("link", name="Theorem 9(c): the choice of λ").click()
        claim = page.locator("article:target")
        assert "Counterexample" in claim.inner_text()
        assert claim.locator("svg").bounding_box()["width"] > 200
        base, power = (claim.locator("msup").first.locator("> *").nth(n).bounding_box() for n in (0, 1))
        assert power["x"] > base["x"] and power["y"] + power["height"] < base["y"] + base["height"]

        for width in (1200, 400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_markdown_keeps_text_as_text(folder):
    html = MarkdownIt().enable("table").render((folder / "report.md").read_text(encoding="utf-8"))
    assert not any(markup in html for markup in ("<script", "<img", "<a ", "<b>", "<strong>b<"))
    assert html.count("&lt;script&gt;x()&lt;/script&gt; &lt;img src=a&gt; [a](b) **b** \\input{x}") >= 6


@needs_latex
def test_the_latex_compiles(folder):
    compile_latex(folder / "report.tex")


@needs_latex
def test_propositions_compile(cli, tmp_path):
    derived = cli("derive", "--operator", "k^-beta", "--space", "k^alpha", "--penalty", "k^2", "--latex").stdout
    body = derived + cli("kernel", "exp(-r)", "--latex").stdout
    assert body.count(r"\begin{proof}") == 2
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb,amsthm}\newtheorem{proposition}{Proposition}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}", encoding="utf-8")
    compile_latex(tmp_path / "paper.tex")

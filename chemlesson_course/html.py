"""Render a notebook's Markdown as HTML that needs no script and no network."""

import html
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath


def _convert_to_mathml(tex: str, display: str) -> str:
    """Return `tex` as MathML, or as code if it does not parse."""
    try:
        # latex2mathml takes & for a column separator in align*, but not in aligned.
        math = convert_to_element(tex.replace("{aligned}", "{align*}"), display=display)
    except Exception:  # its exceptions have no common base class
        return f"<code>{html.escape(tex)}</code>"
    # latex2mathml stores entities as text. Its own serializer would turn \text{<b>} into a tag.
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
    return tostring(math, encoding="unicode")


class _MathMLRenderer(IPythonRenderer):
    """Render TeX as MathML, which browsers display without a script."""

    def inline_math(self, body: str) -> str:
        return _convert_to_mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return _convert_to_mathml(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


def render_markdown(source: str, attachments: dict[str, dict[str, str]] | None = None) -> str:
    """Return `source` as HTML, with TeX as MathML and the cell's `attachments` embedded."""
    renderer = _MathMLRenderer(escape=False, attachments=attachments or {})
    return MarkdownWithMath(renderer=renderer).render(source)

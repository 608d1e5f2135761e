"""Render Markdown, stored outputs and templates as HTML that needs no network."""

import base64
import html
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import tostring

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from latex2mathml.converter import convert_to_element
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from chemlesson.translation import Language, translate
from chemlesson_course.notebook import get_panel_name, get_tags

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
# The value of the `lang` attribute, and the language's own name.
LANGUAGE_LABELS = {"en": ("en", "English"), "zh": ("zh-Hans", "简体中文")}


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


def render_markdown(source: str, **renderer_options: Any) -> Markup:
    """Return `source` as HTML, with TeX as MathML. The options go to IPythonRenderer."""
    renderer = _MathMLRenderer(escape=False, **renderer_options)
    return Markup(MarkdownWithMath(renderer=renderer).render(source))


def render_output(output: NotebookNode, alt_text: str) -> Markup:
    """Return a stored output of a shipped lesson as HTML. `alt_text` describes a figure."""
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "image/png" in data:
        image = Markup('<img class="figure" src="data:image/png;base64,{}" alt="{}">')
        return image.format(data["image/png"], alt_text)
    text = Markup("<pre>{}</pre>").format(data.get("text/plain", "").rstrip())
    return Markup(f'<div class="output" lang="en">{data.get("text/html", text)}</div>')


def encode_data_uri(contents: bytes, mime_type: str) -> str:
    """Return a URI that embeds `contents`."""
    return f"data:{mime_type};base64,{base64.b64encode(contents).decode()}"


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATE_DIRECTORY),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# Headings repeat within a lesson, so generated anchors would not be unique.
_ENVIRONMENT.filters["markdown"] = partial(render_markdown, exclude_anchor_links=True)
_ENVIRONMENT.filters.update(output=render_output, tags=get_tags, panel_name=get_panel_name)


def render_template(name: str, language: Language = "en", **context: object) -> str:
    """Render the template `name`. In it, `_("text")` translates a catalog entry."""
    return _ENVIRONMENT.get_template(name).render(
        context, language=language, labels=LANGUAGE_LABELS, _=partial(translate, language=language)
    )

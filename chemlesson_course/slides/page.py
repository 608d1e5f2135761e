"""Render slides and controls as HTML. The page embeds its styles, scripts and figures."""

from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from chemlesson.translation import HTML_LANGUAGE_TAGS, Language, translate
from chemlesson_course.html import render_markdown
from chemlesson_course.slides.controls import Control
from chemlesson_course.slides.deck import Slide
from chemlesson_course.slides.strings import STRINGS

_ENVIRONMENT = Environment(
    loader=PackageLoader("chemlesson_course.slides"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["markdown"] = render_markdown


def render_page(slides: list[Slide], language: Language = "en") -> str:
    """Return the HTML document of `slides`, with its interface in `language`."""
    strings = {key: translate(text, language) for key, text in STRINGS.items()}
    strings["language"] = HTML_LANGUAGE_TAGS[language]
    return _ENVIRONMENT.get_template("page.html.jinja").render(slides=slides, strings=strings)


def render_controls(controls: Iterable[Control]) -> str:
    """Return an HTML input for each control, in the markup that panel.js expects."""
    return _ENVIRONMENT.get_template("controls.html.jinja").render(controls=controls)

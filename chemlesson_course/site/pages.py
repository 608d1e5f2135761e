"""Render the pages of the site as HTML. Each page embeds its styles and its script."""

import re

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from chemlesson.translation import Language, translate
from chemlesson_course.html import render_markdown
from chemlesson_course.site.blocks import Block
from chemlesson_course.site.strings import STRINGS
from tools.lessons import ROOT

LAST_CORE_LESSON_ID = "04"
# The value of the `lang` attribute, and the language's own name.
LANGUAGE_LABELS = {"en": ("en", "English"), "zh": ("zh-Hans", "简体中文")}

_ENVIRONMENT = Environment(
    loader=ChoiceLoader(
        [PackageLoader("chemlesson_course.site"), PackageLoader("chemlesson_course.slides")]
    ),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals["language_labels"] = LANGUAGE_LABELS
# Headings repeat within a lesson, so their generated IDs are not unique.
_HEADING_ANCHOR = re.compile(r'(?<=<h\d) id="[^"]*"|<a class="anchor-link".*?</a>')
_NOTEBOOK_LINK = re.compile(r'<a href="(\w+)\.ipynb">(.*?)</a>')


class PageRenderer:
    """Renders the pages of one language. `titles` has the site's lessons, by file name stem."""

    def __init__(self, language: Language, titles: dict[str, str]) -> None:
        self.language = language
        self.strings = {key: translate(text, language) for key, text in STRINGS.items()}
        self._titles = {
            stem: self.translate_heading(f"# {title}", stem) for stem, title in titles.items()
        }

    def translate_heading(self, heading: str, stem: str) -> str:
        """Return the translated text of a Markdown `heading` in the lesson `stem`."""
        return translate(heading, self.language, stem[:2]).lstrip("# ")

    def convert_markdown(self, source: str, stem: str = "") -> str:
        """Return `source` as HTML, translated if `stem` names its lesson."""
        html = render_markdown(translate(source, self.language, stem[:2]) if stem else source)
        return _NOTEBOOK_LINK.sub(self._convert_link, _HEADING_ANCHOR.sub("", html))

    def _convert_link(self, match: re.Match[str]) -> str:
        stem, text = match.groups()
        return f'<a href="{stem}.html">{text}</a>' if stem in self._titles else text

    def render_lesson(self, stem: str, blocks: list[Block]) -> str:
        """Return the page of the lesson `stem`."""
        return self._render_template("lesson.html.jinja", stem=stem, blocks=blocks)

    def render_index(self) -> str:
        """Return the list of lessons, with the credits of the data sets."""
        core = [stem for stem in self._titles if stem[:2] <= LAST_CORE_LESSON_ID]
        groups = {"core": core, "rest": [stem for stem in self._titles if stem not in core]}
        readme = (ROOT / "data" / "README.md").read_text(encoding="utf-8")
        # The index has its own heading for the credits, one level lower.
        credits = readme.partition("\n")[2].replace("\n## ", "\n### ")
        return self._render_template(
            "index.html.jinja", stem="index", groups=groups, credits=credits
        )

    def _render_template(self, name: str, **context: object) -> str:
        return _ENVIRONMENT.get_template(name).render(
            context, page=self, language=self.language, strings=self.strings, titles=self._titles
        )


def render_home_page(renderers: list[PageRenderer]) -> str:
    """Return the page that links to the index of each language."""
    return _ENVIRONMENT.get_template("home.html.jinja").render(renderers=renderers, language="en")

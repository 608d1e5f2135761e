"""Render the pages of the site. Each embeds its styles, its script and its stored figures."""

import re
from typing import Any

from nbformat import NotebookNode

from chemlesson.resources import get_resource_directory
from chemlesson.translation import Language
from chemlesson_course.html import render_template
from chemlesson_course.notebook import get_answer, get_tags, is_collapsed, parse_heading
from chemlesson_course.site.exercises import EXERCISE_LABEL, build_marking, read_solution

LAST_CORE_LESSON_ID = "04"

_CHECK_CALL = re.compile(r'cl\.check\("(\w+)", \.\.\.\)')
_NOTEBOOK_LINK = re.compile(r'<a href="(\w+)\.ipynb">(.*?)</a>')
_SPACER = "<br>" * 5  # it keeps an answer off the screen in viewers that collapse nothing


def _nest_cells(cells: list[NotebookNode], language: Language) -> list[NotebookNode]:
    """Return copies of the top-level cells that need no kernel.

    Each has the `heading` above it, which describes its figures. A collapsed heading has its
    section as `children`, and a call of `cl.check` has its `marking` and `solution`.
    """
    open_sections: list[tuple[int, list[NotebookNode]]] = [(0, [])]  # with their heading levels
    heading, needs_kernel = "", False
    for cell in cells:
        level, text = parse_heading(cell)
        while level and open_sections[-1][0] >= level:
            open_sections.pop()
        heading = text if 0 < level < 4 else heading
        if level or EXERCISE_LABEL.match(cell.source):
            needs_kernel = not level and "by-hand" not in get_tags(cell)
        if needs_kernel or "instructions" in get_tags(cell) or _SPACER in cell.source:
            continue
        node, siblings = NotebookNode(cell, heading=heading), open_sections[-1][1]
        if call := _CHECK_CALL.fullmatch(cell.source):
            node.marking = build_marking(call[1], language)
            node.solution = read_solution(call[1], language)
        elif (answer := get_answer(cell)) and all(c.cell_type == "code" for c in siblings):
            # A phone's screen would be filled by the code that precedes the answer.
            siblings.insert(0, NotebookNode(node, source=answer))
            node.source = cell.source.removeprefix(answer)
        siblings.append(node)
        if level and is_collapsed(cell):
            open_sections.append((level, node.setdefault("children", [])))
    return open_sections[0][1]


def render_lesson(cells: list[NotebookNode], titles: dict[str, str], **context: Any) -> str:
    """Return a lesson's page. `titles` has the site's lessons, by file name stem.

    `context` has the lesson's `stem`, the `panels` of its manifest, and the `language`.
    """

    def convert_link(match: re.Match[str]) -> str:
        stem, text = match.groups()
        return f'<a href="{stem}.html">{text}</a>' if stem in titles else text

    nodes = _nest_cells(cells, context["language"])
    page = render_template("site/lesson.html.jinja", cells=nodes, titles=titles, **context)
    return _NOTEBOOK_LINK.sub(convert_link, page)


def render_index(titles: dict[str, str], language: Language) -> str:
    """Return the list of lessons, with the credits of the data sets."""
    readme = (get_resource_directory("data") / "README.md").read_text(encoding="utf-8")
    # The index has its own heading for the credits, one level lower.
    credits = readme.partition("\n")[2].replace("\n## ", "\n### ")
    core_stems = [stem for stem in titles if stem[:2] <= LAST_CORE_LESSON_ID]
    context = {"stem": "index", "titles": titles, "core_stems": core_stems, "credits": credits}
    return render_template("site/index.html.jinja", language, **context)

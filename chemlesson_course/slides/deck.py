"""Select the slides of a lesson, by the structure that docs/writing-lessons.md describes.

No rule depends on an English word, so a translated notebook gives the same slides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from nbformat import NotebookNode

from chemlesson.translation import Language
from chemlesson_course.notebook import (
    get_answer,
    get_panel_name,
    get_tags,
    get_title,
    is_collapsed,
    parse_heading,
    read_lesson,
)

type SlideKind = Literal[
    "title", "explanation", "result", "guess", "panel", "answer", "habit", "code", "recap", "next"
]

ANSWER_HEADING_LEVEL = 4
# The height that an answer leaves for its outputs, and the minimum for a figure, in table rows.
MAX_OUTPUT_ROWS, FIGURE_ROWS = 11, 9

_HABIT = re.compile(r"\*\*[^*\d]+(:\*\*|\*\*\N{FULLWIDTH COLON})")  # starts with a bold label
_LESSON_LINK = re.compile(r"\[(?P<text>[^]]+)\]\((?P<id>\d\d)\w+\.ipynb\)")


@dataclass(frozen=True)
class Slide:
    """The content of one slide. `heading` and `text` are Markdown."""

    kind: SlideKind
    heading: str
    text: str = ""
    code: str = ""
    outputs: list[NotebookNode] = field(default_factory=list)
    panel_name: str = ""


def _is_guess(cells: list[NotebookNode], index: int) -> bool:
    """Return whether a Markdown cell ends in a quotation, and precedes an answer's heading."""
    following = (cell for cell in cells[index + 1 :] if cell.cell_type == "markdown")
    return (
        cells[index].source.rpartition("\n\n")[2].startswith(">")
        and parse_heading(next(following))[0] == ANSWER_HEADING_LEVEL
    )


def _count_rows(output: NotebookNode) -> int:
    data = output.get("data", {})
    if "image/png" in data:
        return FIGURE_ROWS
    if "text/html" in data:
        return data["text/html"].count("<tr")
    return len(data.get("text/plain", output.get("text", "")).splitlines())


def _paginate(outputs: list[NotebookNode]) -> list[list[NotebookNode]]:
    """Split `outputs` into the fewest consecutive groups that fit a slide, and at least one."""
    pages: list[list[NotebookNode]] = [[]]
    for output in outputs:
        if pages[-1] and sum(map(_count_rows, [*pages[-1], output])) > MAX_OUTPUT_ROWS:
            pages.append([])
        pages[-1].append(output)
    return pages


def _build_main_path(cells: list[NotebookNode]) -> Iterator[Slide]:
    """Yield the slides of `cells`, which end with the heading of the recap."""
    heading = previous_heading = ""
    is_hidden = False
    guess: Slide | None = None  # the guess that awaits its answer
    code_slide: Slide | None = None
    outputs: list[NotebookNode] = []  # of the `slide` cells since the last Markdown cell
    for index, cell in enumerate(cells):
        tags = get_tags(cell)
        if cell.cell_type == "code":
            if "panel" in tags:
                yield Slide("panel", heading, outputs=cell.outputs, panel_name=get_panel_name(cell))
            elif "slide-code" in tags:
                code_slide = Slide("code", heading, code=cell.source, outputs=cell.outputs)
                yield code_slide
            elif "setup" in tags and guess and not is_hidden:
                guess.outputs.extend(cell.outputs)  # the figure that the guess is about
            elif "slide" in tags:
                outputs += cell.outputs
            continue

        level, title = parse_heading(cell)
        paragraphs = cell.source.split("\n\n")[bool(level) :]
        if is_hidden and get_answer(cell):
            if code_slide and not guess:
                # An answer without a guess ends a bug hunt. Show the code again for the hunt.
                yield replace(code_slide, heading=previous_heading)
            guess, answer = None, paragraphs.pop(0)
            yield from (Slide("answer", heading, answer, outputs=o) for o in _paginate(outputs))
        elif outputs:
            yield from (Slide("result", heading, outputs=page) for page in _paginate(outputs))
        outputs = []

        if level:
            is_hidden = is_collapsed(cell)
        if 0 < level < ANSWER_HEADING_LEVEL:
            previous_heading, heading = heading, title
        question = paragraphs.pop() if _is_guess(cells, index) else ""
        if "slide" in tags and paragraphs:
            yield Slide("explanation", heading, "\n\n".join(paragraphs))
        else:
            yield from (Slide("habit", heading, text) for text in paragraphs if _HABIT.match(text))
        if question:
            yield (guess := Slide("guess", heading, question))


def _get_opening_question(cells: list[NotebookNode]) -> str:
    return "\n\n".join(cell.source for cell in cells[:2]).split("\n\n")[1]


def build_slides(cells: list[NotebookNode], language: Language = "en") -> list[Slide]:
    """Return the slides of a lesson in order, or an empty list if it has no guess.

    The last slide has the opening question of the next lesson, in `language`.
    """
    levels = "".join(str(parse_heading(cell)[0]) for cell in cells)
    if str(ANSWER_HEADING_LEVEL) not in levels:
        return []
    end = levels.rindex("202") + 1  # the recap is the last lone cell between level 2 headings
    ending = cells[-1].source.rpartition("\n\n")[2]
    link = _LESSON_LINK.search(ending)
    question = _get_opening_question(read_lesson(link["id"], language)) if link else ""
    return [
        Slide("title", get_title(cells), _get_opening_question(cells)),
        *_build_main_path(cells[:end]),
        Slide("recap", parse_heading(cells[end - 1])[1], cells[end].source),
        Slide("next", _LESSON_LINK.sub(r"\g<text>", ending), question),
    ]

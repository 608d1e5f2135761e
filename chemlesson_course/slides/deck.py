"""Select the slides of a lesson, by the structure that docs/writing-lessons.md describes.

No rule depends on an English word, so a translated notebook gives the same slides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from nbformat import NotebookNode

from chemlesson_course.notebook import (
    get_panel_name,
    get_tags,
    get_title,
    is_collapsed,
    parse_heading,
)

type SlideKind = Literal["title", "guess", "panel", "answer", "habit", "code", "recap"]

ANSWER_HEADING_LEVEL = 4
# The height that an answer leaves for its outputs, and the minimum for a figure, in table rows.
MAX_OUTPUT_ROWS, FIGURE_ROWS = 11, 9

_ANSWER = re.compile(r"\*\*(?:(?!\*\*).)+\*\*", re.DOTALL)  # the whole paragraph is bold
_HABIT = re.compile(r"\*\*[^*\d]+(:\*\*|\*\*\N{FULLWIDTH COLON})")  # starts with a bold label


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


def _build_body(cells: list[NotebookNode]) -> Iterator[Slide]:
    """Yield the slides between the title and the recap."""
    heading = previous_heading = ""
    is_hidden = False
    guess: Slide | None = None  # the guess that awaits its answer
    code_slide: Slide | None = None
    answer_outputs: list[NotebookNode] = []
    for index, cell in enumerate(cells[:-3]):
        if cell.cell_type == "code":
            tags = get_tags(cell)
            if "panel" in tags:
                yield Slide("panel", heading, panel_name=get_panel_name(cell))
            elif "slide-code" in tags:
                code_slide = Slide("code", heading, code=cell.source, outputs=cell.outputs)
                yield code_slide
            elif "slide" in tags:
                answer_outputs += cell.outputs
            elif "setup" in tags and guess and not is_hidden:
                guess.outputs.extend(cell.outputs)  # the figure that the guess is about
            continue

        level, text = parse_heading(cell)
        if level:
            is_hidden = is_collapsed(cell)
        if 0 < level < ANSWER_HEADING_LEVEL:
            previous_heading, heading = heading, text
        paragraphs = cell.source.split("\n\n")
        if _is_guess(cells, index):
            guess = Slide("guess", heading, paragraphs[-1])
            yield guess
        elif is_hidden and _ANSWER.fullmatch(paragraphs[0]):
            if code_slide and not guess:
                # An answer without a guess ends a bug hunt. Show the code again for the hunt.
                yield replace(code_slide, heading=previous_heading)
            for outputs in _paginate(answer_outputs):
                yield Slide("answer", heading, paragraphs[0], outputs=outputs)
            guess, answer_outputs = None, []
        yield from (Slide("habit", heading, text) for text in paragraphs if _HABIT.match(text))


def build_slides(cells: list[NotebookNode]) -> list[Slide]:
    """Return the slides of a lesson in order, or an empty list if it has no guess."""
    body = list(_build_body(cells))
    if not any(slide.kind == "guess" for slide in body):
        return []
    return [
        Slide("title", get_title(cells), cells[0].source.split("\n\n")[1]),
        *body,
        Slide("recap", parse_heading(cells[-3])[1], cells[-2].source),
    ]

"""Arrange the cells of a notebook as a tree of blocks, which both languages share."""

import base64
import hashlib
import io
import re
from dataclasses import dataclass, field
from typing import Literal

from nbformat import NotebookNode
from PIL import Image

from chemlesson_course.site.frames import PanelRecord
from chemlesson_course.slides.controls import Control
from chemlesson_course.slides.deck import get_tags, parse_heading

type BlockKind = Literal[
    "markdown", "section", "code", "hidden_code", "marking", "panel", "figure", "html", "text"
]

_CHECK_CALL = re.compile(r'cl\.check\("\w+", \.\.\.\)')
_SPACER = "<br>" * 5  # it keeps an answer off the screen in viewers that collapse nothing


@dataclass
class Block:
    """One element of a page. `source` is Markdown, code, HTML, text or a figure's file name."""

    kind: BlockKind
    source: str = ""
    children: list[Block] = field(default_factory=list)  # of a collapsed section
    panel: PanelRecord | None = None
    controls: list[Control] = field(default_factory=list)  # of the panel
    heading: str = ""  # the Markdown heading above a figure
    size: tuple[int, int] = (0, 0)  # of a figure, in pixels


def build_blocks(
    notebook: NotebookNode, panels: list[PanelRecord], figure_directory: str
) -> tuple[list[Block], dict[str, bytes]]:
    """Return the top-level blocks of `notebook`, and its stored figures by file name."""
    root, heading, remaining_panels = Block("section"), "", iter(panels)
    open_sections = [(0, root)]  # with their heading levels, outermost first
    figures: dict[str, bytes] = {}
    for cell in notebook.cells:
        level, _ = parse_heading(cell)
        while level and open_sections[-1][0] >= level:
            open_sections.pop()
        blocks = open_sections[-1][1].children
        if cell.cell_type == "markdown":
            if level and cell.metadata.get("jp-MarkdownHeadingCollapsed"):
                blocks.append(Block("section", cell.source))
                open_sections.append((level, blocks[-1]))
            elif _SPACER not in cell.source:
                blocks.append(Block("markdown", cell.source))
            if 0 < level < 4:
                heading = cell.source.partition("\n\n")[0]
        elif _CHECK_CALL.fullmatch(cell.source):
            blocks.append(Block("marking"))
        elif cell.cell_type == "code":
            is_hidden = cell.metadata.get("jupyter", {}).get("source_hidden")
            blocks.append(Block("hidden_code" if is_hidden else "code", cell.source))
            if "panel" in get_tags(cell):
                panel = next(remaining_panels)
                controls = [Control(**fields) for fields in panel["controls"]]
                blocks.append(Block("panel", panel=panel, controls=controls))
                continue
            for output in cell.outputs:
                data = output.get("data", {})
                if "image/png" in data:
                    png = base64.b64decode(data["image/png"])
                    name = f"{figure_directory}/{hashlib.sha256(png).hexdigest()[:12]}.png"
                    figures[name], size = png, Image.open(io.BytesIO(png)).size
                    blocks.append(Block("figure", name, heading=heading, size=size))
                elif "text/html" in data:
                    blocks.append(Block("html", data["text/html"]))
                else:
                    blocks.append(Block("text", data["text/plain"] if data else output["text"]))
    return root.children, figures

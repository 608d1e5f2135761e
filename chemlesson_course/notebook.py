"""A lesson's path, tags, headings, and setup and panel cells, and an in-process executor.

A cell is a dict as in the JSON file, or an nbformat node. The launcher imports this module, so
nbformat and matplotlib are imported only by the functions that use them.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chemlesson.resources import get_resource_directory
from chemlesson.translation import Language, translate

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from nbformat import NotebookNode

    from chemlesson.widgets.panel import Panel

type Cell = Mapping[str, Any]
type Namespace = dict[str, Any]

# The shipped notebooks, by lesson ID, such as "04".
LESSONS = {p.name[:2]: p for p in sorted(get_resource_directory("notebooks").glob("*.ipynb"))}


def get_notebook_paths(lesson_id: str) -> list[Path]:
    """Return the path of a shipped lesson, and that of its solutions if it has any."""
    return [LESSONS[lesson_id], *LESSONS[lesson_id].parent.glob(f"solutions/{lesson_id}*.ipynb")]


def read_cells(path: Path) -> list[NotebookNode]:
    """Return the cells of a notebook, with each source and text output as one string."""
    import nbformat

    return nbformat.read(path, 4).cells


def translate_cells(cells: Iterable[dict[str, str]], language: Language, lesson_id: str) -> None:
    """Translate the Markdown cells of a notebook in place."""
    for cell in cells:
        if cell["cell_type"] == "markdown":
            cell["source"] = translate("".join(cell["source"]), language, lesson_id)


def read_lesson(lesson_id: str, language: Language = "en") -> list[NotebookNode]:
    """Return the cells of a shipped lesson, with its Markdown in `language`."""
    translate_cells(cells := read_cells(LESSONS[lesson_id]), language, lesson_id)
    return cells


def get_tags(cell: Cell) -> set[str]:
    """Return the tags in the metadata of `cell`."""
    return set(cell["metadata"].get("tags", []))


def parse_heading(cell: Cell) -> tuple[int, str]:
    """Return the level and text of the heading that starts `cell`, with level 0 if none does."""
    match = re.match(r"(#+) (.+)", "".join(cell["source"]))
    return (len(match[1]), match[2]) if match and cell["cell_type"] == "markdown" else (0, "")


def is_collapsed(cell: Cell) -> bool:
    """Return whether `cell` is a heading whose section JupyterLab opens collapsed."""
    return cell["metadata"].get("jp-MarkdownHeadingCollapsed", False)


def get_answer(cell: Cell) -> str:
    """Return the first paragraph of `cell` if all of it is bold, and otherwise an empty string."""
    paragraph = "".join(cell["source"]).partition("\n\n")[0]
    return paragraph if re.fullmatch(r"\*\*(?:(?!\*\*).)+\*\*", paragraph, re.DOTALL) else ""


def get_title(cells: list[NotebookNode]) -> str:
    """Return the title of a lesson, such as "04 · Repeated cross-validation"."""
    return parse_heading(cells[0])[1]


def select_panel_cells[T: Cell](cells: Iterable[T]) -> list[T]:
    """Return the code cells that create a lesson's panels: those tagged `setup` or `panel`."""
    return [c for c in cells if c["cell_type"] == "code" and get_tags(c) & {"setup", "panel"}]


def get_panel_name(cell: Cell) -> str:
    """Return the variable that a `panel` cell displays on its last line."""
    return "".join(cell["source"]).splitlines()[-1]


def execute_cell(cell: Cell, namespace: Namespace) -> tuple[str, str, list[Figure]]:
    """Execute a code cell. Return its stdout, the repr of its last expression, and its figures."""
    import matplotlib.pyplot as plt

    module = ast.parse("".join(cell["source"]))
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    with redirect_stdout(StringIO()) as stdout:
        exec(compile(module, "code cell", "exec"), namespace)
        value = eval(ast.unparse(last), namespace) if last else None
    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.close("all")
    return stdout.getvalue(), repr(value), figures


def execute_cells(cells: Iterable[Cell], **overrides: object) -> Namespace:
    """Execute the code cells, and return their globals, with "stdout" and "cell_results".

    `overrides` replace variables after the first code cell has run.
    """
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")  # so that plt.show() opens no window
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    namespace: Namespace = {}
    results = []
    with plt.rc_context():
        for index, cell in enumerate(cell for cell in cells if cell["cell_type"] == "code"):
            results.append(execute_cell(cell, namespace))
            if index == 0:
                namespace.update(overrides)
    return namespace | {"stdout": "".join(result[0] for result in results), "cell_results": results}


def load_panels(cells: Iterable[Cell]) -> dict[str, Panel]:
    """Execute the `setup` and `panel` cells, and return the panels by variable name, in order."""
    namespace = execute_cells(cells := select_panel_cells(cells))
    names = [get_panel_name(cell) for cell in cells if "panel" in get_tags(cell)]
    return {name: namespace[name] for name in names}

"""Execute the lessons in this process, for tests and benchmarks."""

from functools import cache
from pathlib import Path

from chemlesson.widgets.panel import Panel
from chemlesson_course import notebook
from chemlesson_course.notebook import LESSONS, Namespace

ROOT = Path(__file__).resolve().parents[1]


def execute_notebook(path: Path, *tags: str, **overrides: object) -> Namespace:
    """Call `execute_cells` on the cells that have one of `tags`, by default on all cells."""
    cells = [c for c in notebook.read_cells(path) if not tags or notebook.get_tags(c) & set(tags)]
    return notebook.execute_cells(cells, **overrides)


@cache
def execute_lesson(lesson_id: str) -> Namespace:
    """Return the globals of a lesson, such as "04". Each lesson runs once per process."""
    return execute_notebook(LESSONS[lesson_id])


@cache
def get_panels(lesson_id: str) -> dict[str, Panel]:
    """Return the panels of a lesson by variable name."""
    return notebook.load_panels(notebook.read_cells(LESSONS[lesson_id]))

"""Locate the lessons, execute them in this process, and find their panels."""

from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import nbformat

from chemlesson.widgets.panel import Panel

ROOT = Path(__file__).resolve().parents[1]
LESSONS = {path.name[:2]: path for path in sorted((ROOT / "notebooks").glob("*.ipynb"))}

type Namespace = dict[str, Any]


def execute_notebook(path: Path, *tags: str, **overrides: object) -> Namespace:
    """Execute the code cells, and return their globals, with stdout under the key "stdout".

    If `tags` are given, only cells with one of them run. `overrides` replace variables after the
    first code cell has run.
    """
    namespace: Namespace = {}
    stdout = StringIO()
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    sources = [c.source for c in cells if not tags or set(tags) & set(c.metadata.get("tags", []))]
    with redirect_stdout(stdout), plt.rc_context():
        for index, source in enumerate(sources):
            exec(compile(source, f"{path.name}, code cell {index}", "exec"), namespace)
            if index == 0:
                namespace.update(overrides)
            plt.close("all")
    return namespace | {"stdout": stdout.getvalue()}


@cache
def execute_lesson(lesson_id: str) -> Namespace:
    """Return the globals of a lesson, such as "04". Each lesson runs once per process."""
    return execute_notebook(LESSONS[lesson_id])


@cache
def get_panels(lesson_id: str) -> dict[str, Panel]:
    """Return the panels of a lesson by variable name."""
    namespace = execute_notebook(LESSONS[lesson_id], "setup", "panel")
    return {name: value for name, value in namespace.items() if isinstance(value, Panel)}

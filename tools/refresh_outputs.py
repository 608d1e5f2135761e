"""Execute every lesson and solution, and store its outputs: `python start.py refresh`."""

import sys
from pathlib import Path

import nbformat

from chemlesson.resources import get_resource_directory
from chemlesson_course.cli.execution import NotebookError, execute_notebook


def refresh_outputs(directory: Path, lesson_ids: list[str]) -> None:
    """Store new outputs in the numbered notebooks under `directory`: those listed, or else all."""
    for path in sorted(directory.rglob("[0-9]*.ipynb")):
        if ".ipynb_checkpoints" not in path.parts and path.name[:2] in (
            lesson_ids or [path.name[:2]]
        ):
            nbformat.write(execute_notebook(path), path)
            print(f"Refreshed {path.relative_to(directory)}")


if __name__ == "__main__":
    try:
        refresh_outputs(get_resource_directory("notebooks"), sys.argv[1:])
    except NotebookError as error:
        sys.exit(str(error))

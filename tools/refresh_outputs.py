"""Store new outputs in lessons and their solutions: `python start.py refresh [LESSONS]`."""

import sys

import nbformat

from chemlesson_course.cli.execution import NotebookError, execute_notebook
from chemlesson_course.notebook import LESSONS, get_notebook_paths

if __name__ == "__main__":
    for lesson_id in sys.argv[1:] or LESSONS:
        for path in get_notebook_paths(lesson_id):
            try:
                nbformat.write(execute_notebook(path), path)
            except NotebookError as error:
                sys.exit(str(error))
            print(f"Refreshed {path.name}")

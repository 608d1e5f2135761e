"""Copy the lessons to a student's directory, without overwriting an edited notebook."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from chemlesson.translation import Language
from chemlesson_course.notebook import translate_cells

# The metadata key under which a copy stores the checksum of its original cells.
CHECKSUM_KEY = "chemlesson_original"


def _compute_checksum(cells: Iterable[Mapping[str, str | list[str]]]) -> str:
    """Hash the type and source of the non-empty cells. Existing copies depend on this format."""
    sources = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    return hashlib.sha256(json.dumps([pair for pair in sources if pair[1]]).encode()).hexdigest()


def _read_copy_state(path: Path) -> tuple[str | None, bool]:
    """Return the stored checksum of a copy, and whether its cells still match it."""
    try:
        notebook = json.loads(path.read_bytes())
        stored_checksum = notebook["metadata"][CHECKSUM_KEY]
        return stored_checksum, stored_checksum == _compute_checksum(notebook["cells"])
    except OSError, ValueError, LookupError, TypeError:
        return None, False  # an unrecognized file counts as edited


def _build_copy(lesson_path: Path, language: Language) -> dict[str, Any]:
    notebook = json.loads(lesson_path.read_bytes())
    translate_cells(notebook["cells"], language, lesson_path.name[:2])
    notebook["metadata"][CHECKSUM_KEY] = _compute_checksum(notebook["cells"])
    return notebook


def find_copy_path(lesson_path: Path, output_directory: Path, language: Language) -> Path:
    """Return the first path that holds this version of a lesson, an unedited one, or no file."""
    checksum = _build_copy(lesson_path, language)["metadata"][CHECKSUM_KEY]
    for index in count():
        path = output_directory / f"{lesson_path.stem}{f'_new{index}' if index else ''}.ipynb"
        stored_checksum, is_unedited = _read_copy_state(path)
        if stored_checksum == checksum or is_unedited or not os.path.lexists(path):
            break
    return path


def copy_lessons(source_directory: Path, output_directory: Path, language: Language = "en") -> None:
    """Copy the notebooks of `source_directory` to `output_directory`, in `language`.

    An outdated copy is replaced if it is unedited. Otherwise it is kept, and the new version is
    written beside it with the suffix `_new1`, `_new2`, and so on.
    """
    for lesson_path in sorted(source_directory.glob("*.ipynb")):
        notebook = _build_copy(lesson_path, language)
        path = find_copy_path(lesson_path, output_directory, language)
        if _read_copy_state(path)[0] == notebook["metadata"][CHECKSUM_KEY]:
            continue
        output_directory.mkdir(parents=True, exist_ok=True)
        # Write, then rename, so that an interruption leaves no truncated notebook.
        temporary_path = path.with_name(f".{path.name}.part")
        temporary_path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False), "utf-8")
        temporary_path.replace(path)
        if path.name != lesson_path.name:
            print(f"Your {lesson_path.name} is kept as it is. The new version is {path.name}.")

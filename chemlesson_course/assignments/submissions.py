"""Reading of saved notebooks as data. Nothing in them is executed."""

import json
import re
import secrets
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from chemlesson.exercises.recording import MIME_TYPE

MAX_NOTEBOOK_BYTES = 100_000_000
MAX_ARCHIVE_BYTES = 1_000_000_000  # of the notebooks in one zip file, uncompressed

_TOKEN = re.compile(rb"assignment-[0-9a-f]{20}")
_READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Submission(NamedTuple):
    """What one file holds."""

    path: Path  # relative to the directory of submissions, through any zip file
    token: str | None
    answers: dict[str, object]
    is_damaged: bool


def create_token() -> str:
    """Return a new identifier for one student's notebook."""
    return f"assignment-{secrets.token_hex(10)}"


def find_submissions(directory: Path) -> list[Submission]:
    """Read every notebook under `directory` and in its zip files, except for hidden backups."""
    submissions = []
    for path in sorted(directory.rglob("*")):
        if path.is_file() and _is_submission(name := path.relative_to(directory)):
            try:
                submissions += _read_file(path, name)
            except _READ_ERRORS:
                submissions.append(_parse_notebook(b"", name))
    return submissions


def _is_submission(path: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in path.parts)
    return not is_hidden and bool(re.search(r"\.ipynb|\.zip$", path.name, re.I))  # also a.ipynb.txt


def _read_file(path: Path, name: Path) -> list[Submission]:
    """A file past a limit, and a zip file inside another, count as damaged."""
    if path.suffix.lower() != ".zip":
        is_small = path.stat().st_size <= MAX_NOTEBOOK_BYTES
        return [_parse_notebook(path.read_bytes() if is_small else b"", name)]
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if _is_submission(Path(m.filename))]
        sizes = [member.file_size for member in members]
        if sum(sizes) > MAX_ARCHIVE_BYTES or max(sizes, default=0) > MAX_NOTEBOOK_BYTES:
            return [_parse_notebook(b"", name)]
        return [_parse_notebook(archive.read(m), name / m.filename.lstrip("/")) for m in members]


def _parse_notebook(content: bytes, path: Path) -> Submission:
    token = match[0].decode() if (match := _TOKEN.search(content)) else None
    try:
        records = [
            (cell.get("execution_count") or 0, index, output["data"][MIME_TYPE])
            for index, cell in enumerate(json.loads(content)["cells"])
            for output in cell.get("outputs", [])
            if MIME_TYPE in output.get("data", {})
        ]
        # If the answers were recorded in several cells, those that ran last count.
        record = max(records, key=lambda item: item[:2])[2] if records else {"answers": {}}
        return Submission(path, str(record.get("token", token)), dict(record["answers"]), False)
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return Submission(path, token, {}, True)

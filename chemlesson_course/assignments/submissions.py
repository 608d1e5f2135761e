"""Reading of saved notebooks as data. Nothing in them is executed."""

import json
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from chemlesson.exercises.recording import MIME_TYPE

MAX_NOTEBOOK_BYTES = 100_000_000

_TOKEN = re.compile(rb"assignment-[0-9a-f]{20}")


class Submission(NamedTuple):
    """What one file holds."""

    path: Path  # relative to the directory of submissions
    token: str | None
    answers: dict[str, object] | None  # None if the file is damaged
    modified: float


def create_token() -> str:
    """Return a new identifier for one student's notebook."""
    return f"assignment-{secrets.token_hex(10)}"


def find_submissions(directory: Path) -> list[Submission]:
    """Read every notebook under `directory`, except for backups in hidden directories."""
    paths = sorted(directory.rglob("*.ipynb*", case_sensitive=False))  # also "a.ipynb.txt"
    return [
        _read_submission(path, directory)
        for path in paths
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(directory).parts)
    ]


def _read_submission(path: Path, directory: Path) -> Submission:
    token, answers, status = None, None, path.stat()
    try:
        content = path.read_bytes() if status.st_size <= MAX_NOTEBOOK_BYTES else b""
        token = match[0].decode() if (match := _TOKEN.search(content)) else None
        records = [
            (cell.get("execution_count") or 0, index, output["data"][MIME_TYPE])
            for index, cell in enumerate(json.loads(content)["cells"])
            for output in cell.get("outputs", [])
            if MIME_TYPE in output.get("data", {})
        ]
        # If the answers were recorded in several cells, those that ran last count.
        record = max(records, key=lambda item: item[:2])[2] if records else {"answers": {}}
        token, answers = str(record.get("token", token)), dict(record["answers"])
    except OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError:
        pass
    return Submission(path.relative_to(directory), token, answers, status.st_mtime)

"""The files that grading writes. A teacher may have edited any of them, so none is lost."""

import csv
import hashlib
import io
import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from chemlesson.io.files import read_source

CHECKSUM_FILE = ".checksums.json"  # of the feedback as it was written, by file name

type Row = dict[str, object]


def _escape_formula(value: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _find_unused_path(path: Path, label: str) -> Path:
    candidates = (path.with_suffix(f".{label}{index}{path.suffix}") for index in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


def merge_table(path: Path, rows: list[Row], encoding: str | None) -> bytes:
    """Return `rows` as CSV, after the rows of the table at `path` that are of other students."""
    rows = [{name: _escape_formula(value) for name, value in row.items()} for row in rows]
    if path.exists():
        records = read_source(path, None, encoding, True, column="name").records
        header, *lines = (record.split("\t") for record in records or [""])
        if not {"id", "name", "status"} <= set(header):
            raise ValueError(f"{path} exists, and is not a grade table. Name another --output.")
        # A spreadsheet may have dropped the zeros of an id such as 007, or its apostrophe.
        ids = {str(row["id"]).lstrip("0'") for row in rows}
        earlier: list[Row] = [dict(zip(header, line, strict=True)) for line in lines if any(line)]
        rows = [row for row in earlier if str(row["id"]).lstrip("0'") not in ids] + rows
    columns = dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(text := io.StringIO(), list(columns), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte-order mark


def write_table(path: Path, content: bytes) -> None:
    """Write the table, and keep an earlier one that differs."""
    if path.exists() and path.read_bytes() != content:
        print(f"The earlier table is now {path.rename(_find_unused_path(path, 'old'))}.")
    path.write_bytes(content)


def write_feedback(directory: Path, texts: Mapping[str, str]) -> None:
    """Write a file for each name. An edited one stays, and gets any new feedback beside it."""
    directory.mkdir(parents=True, exist_ok=True)
    checksum_path = directory / CHECKSUM_FILE
    checksums = json.loads(checksum_path.read_bytes()) if checksum_path.exists() else {}
    for name, text in texts.items():
        path, content = directory / f"{name}.txt", text.encode()
        previous_checksum, checksums[name] = (
            checksums.get(name),
            hashlib.sha256(content).hexdigest(),
        )
        if not path.exists() or hashlib.sha256(path.read_bytes()).hexdigest() == previous_checksum:
            path.write_bytes(content)
        elif checksums[name] != previous_checksum and path.read_bytes() != content:
            (new_path := _find_unused_path(path, "new")).write_bytes(content)
            print(f"{path} is kept, as it may have been edited. The new feedback is in {new_path}.")
    checksum_path.write_text(json.dumps(checksums), encoding="utf-8")

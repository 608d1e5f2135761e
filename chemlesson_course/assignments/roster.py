"""The class list: a table with the columns `id` and `name`."""

import re
from pathlib import Path
from typing import NamedTuple

from chemlesson.formatting import format_list
from chemlesson.io.files import read_source

MAX_STUDENTS = 1000

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.I)


class Student(NamedTuple):
    """A row of the roster, and a directory name that is safe on every system."""

    id: str
    name: str
    directory: str


def _read_rows(path: Path, encoding: str | None) -> tuple[list[list[str]], int]:
    """Return the cells under the separator that reveals the header, and the header's index."""
    for separator in ",;\t":
        records = read_source(path, None, encoding, True, separator).records
        rows = [[cell.strip() for cell in record.split("\t")] for record in records]
        for index, row in enumerate(rows):
            if {"id", "name"} <= set(map(str.casefold, row)):
                return rows, index
    raise ValueError(f"{path.name} needs a header with the columns id and name.")


def read_roster(path: Path, encoding: str | None) -> list[Student]:
    """Read a CSV or Excel file. Identifiers stay text, so "007" keeps its zeros."""
    rows, start = _read_rows(path, encoding)
    header = [cell.casefold() for cell in rows[start]]
    students: dict[str, Student] = {}
    directories = set[str]()
    for line, row in enumerate(rows[start + 1 :], start + 2):
        student_id, name = row[header.index("id")], row[header.index("name")]
        if not any(row):
            continue
        if any(row[max(i for i, cell in enumerate(header) if cell) + 1 :]):
            raise ValueError(
                f"Line {line} of {path.name} has more cells than the header. Put a name that "
                "contains a comma in quotation marks."
            )
        if not student_id or student_id in students:
            problem = f"repeats the id {format_list([student_id])}" if student_id else "has no id"
            raise ValueError(f"Line {line} of {path.name} {problem}. Give each student their own.")
        directory = re.sub(r"[^\w-]", "_", student_id)[:60]
        while directory.casefold() in directories or _RESERVED_ON_WINDOWS.fullmatch(directory):
            directory += f"_{line}"
        directories.add(directory.casefold())
        students[student_id] = Student(student_id, name, directory)
    if not 1 <= len(students) <= MAX_STUDENTS:
        raise ValueError(
            f"{path.name} lists {len(students):,} students. Give 1 to {MAX_STUDENTS:,}."
        )
    return list(students.values())

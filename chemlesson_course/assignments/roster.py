"""The class list: a table with an id and a name for each student."""

import re
from pathlib import Path
from typing import NamedTuple

from chemlesson.formatting import format_list
from chemlesson.io.files import find_sheets, read_source

MAX_STUDENTS = 1000

# The headers of spreadsheets, Moodle and Canvas, the preferred one first.
ID_HEADERS = ["student id", "student number", "学号", "id", "id number", "identifier"]
NAME_HEADERS = [["name"], ["student name"], ["full name"], ["姓名"], ["student"]]
NAME_HEADERS += [["first name", "last name"], ["first name", "surname"]]

_FOOTER = re.compile(r"(total|count|sum)\b.*|[合总共]计.*|人数.*", re.I)
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.I)


class Student(NamedTuple):
    """A row of the roster, and a directory name that is safe on every system."""

    id: str
    name: str
    directory: str


def _find_table(
    path: Path, sheet: str | None, encoding: str | None, columns: list[str] | None
) -> tuple[list[list[str]], int, list[int]] | None:
    """Return the cells, the index of the header, and the columns of the id and the name."""
    choices = [columns] if columns else [[i, *names] for i in ID_HEADERS for names in NAME_HEADERS]
    for separator in ",;\t":
        records = read_source(path, sheet, encoding, True, separator).records
        rows = [[cell.strip() for cell in record.split("\t")] for record in records]
        for index, row in enumerate(rows[:50]):
            header = list(map(_normalize_header, row))
            for names in (list(map(_normalize_header, choice)) for choice in choices):
                if set(names) <= set(header):
                    return rows, index, [header.index(name) for name in names]
    return None


def _normalize_header(text: str) -> str:
    return re.sub(r"[\s_]", "", text).casefold()


def read_roster(
    path: Path, encoding: str | None, columns: list[str] | None = None
) -> list[Student]:
    """Read a CSV or Excel file. `columns` are the headers of the id and of the name's parts."""
    sheets: list[str | None] = [*find_sheets(path)] or [None]
    tables = {s: table for s in sheets if (table := _find_table(path, s, encoding, columns))}
    if not tables:
        raise ValueError(
            f"{path.name} needs a header with the columns {format_list(columns or ['id', 'name'])}."
            ' If yours have other titles, name them, as in --columns "Matr. no" "Full name".'
        )
    if len(tables) > 1:
        raise ValueError(
            f"{path.name} lists students on the sheets {format_list(tables)}. Put all of them on "
            "one sheet, and remove the others."
        )
    [(rows, start, indices)] = tables.values()
    header = rows[start]
    students: dict[str, Student] = {}
    directories = set[str]()
    for line, row in enumerate(rows[start + 1 :], start + 2):
        student_id, *name_parts = (row[index] for index in indices)  # text, so 007 keeps its zeros
        name = " ".join(name_parts).strip()
        if not any(row) or row == header or name == "Points Possible":  # Canvas's second header
            continue
        if _FOOTER.fullmatch(student_id) or not any(map(str.isalpha, name)):
            raise ValueError(
                f"Line {line} of {path.name} has no student's name, or is a total. Add the name, "
                "or delete the line."
            )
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

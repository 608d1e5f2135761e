"""Grade the saved notebooks, without running them."""

import argparse
import csv
import io
from itertools import count
from pathlib import Path

from chemlesson.exercises.recording import QUESTIONS
from chemlesson.formatting import format_count
from chemlesson_course.assignments.grading import Grade, grade_student
from chemlesson_course.assignments.key import Entry, read_key
from chemlesson_course.assignments.submissions import find_submissions
from chemlesson_course.cli.errors import exit_on_error

COLUMNS = ["id", "name", *QUESTIONS, "total", "status"]


def _escape_formula(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _format_table(entries: list[Entry], grades: list[Grade]) -> bytes:
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for entry, (points, status, _) in zip(entries, grades, strict=True):
        labels = map(_escape_formula, (entry.id, entry.name))
        writer.writerow([*labels, *points.values(), sum(points.values()), status])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte-order mark


def _write_table(path: Path, content: bytes) -> None:
    """Write the table. An earlier one may hold the teacher's corrections, so it is kept."""
    if path.exists() and (previous := path.read_bytes()) != content:
        if not all(column.encode() in previous.partition(b"\n")[0] for column in COLUMNS):
            raise ValueError(f"--output {path} exists, and is not a grade table. Name a new file.")
        backups = (path.with_suffix(f".old{index}.csv") for index in count(1))
        backup_path = path.rename(next(backup for backup in backups if not backup.exists()))
        print(f"The earlier table is now {backup_path}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def run_command(arguments: list[str]) -> None:
    """Grade every student of the key, and report each submission that needs a review."""
    parser = argparse.ArgumentParser("chemlesson grade", description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, metavar="DIRECTORY", help="holds the notebooks, at any depth")
    add("--key", type=Path, required=True, metavar="PATH", help="the file that assign wrote")
    add("--output", type=Path, required=True, metavar="PATH", help="the grade table, a .csv file")
    options = parser.parse_args(arguments)
    with exit_on_error("Nothing was graded."):
        if not options.directory.is_dir():
            raise ValueError(f"There is no directory {options.directory}. Check its path.")
        if options.output.suffix.lower() != ".csv":
            raise ValueError(f"--output {options.output} must end in .csv.")
        entries, submissions = read_key(options.key), find_submissions(options.directory)
        grades = [grade_student(entry, entries, submissions) for entry in entries]
        _write_table(options.output, _format_table(entries, grades))
        feedback_directory = options.output.with_name(f"{options.output.stem}_feedback")
        feedback_directory.mkdir(exist_ok=True)
        for entry, grade in zip(entries, grades, strict=True):
            total = f"{sum(grade.points.values())} of {len(QUESTIONS)} points"
            text = f"{entry.name} ({entry.id}): {total}\n\n{grade.feedback}\n"
            (feedback_directory / f"{entry.directory}.txt").write_text(text, encoding="utf-8")
            if grade.status != "graded":
                print(f"{entry.id!r}: {grade.status}")
    tokens = {entry.token for entry in entries}
    for submission in submissions:
        if submission.token not in tokens:
            print(f"Not an assignment of this key, or unreadable: {submission.path.as_posix()!r}")
    print(
        f"Wrote the grades of {format_count(len(entries), 'student')} to {options.output}, and "
        f"their feedback to {feedback_directory}."
    )

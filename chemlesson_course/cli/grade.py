"""Grade the saved notebooks, without running them."""

import argparse
from pathlib import Path

from chemlesson.formatting import format_count
from chemlesson_course.assignments.grading import Grade, grade_student
from chemlesson_course.assignments.key import Entry, read_key
from chemlesson_course.assignments.marks import mark_answers
from chemlesson_course.assignments.output import Row, merge_table, write_feedback, write_table
from chemlesson_course.assignments.submissions import find_submissions
from chemlesson_course.cli.errors import exit_on_error


def _write_results(path: Path, grades: list[tuple[Entry, Grade]], encoding: str | None) -> None:
    scores, justifications, feedback = list[Row](), list[Row](), {}
    for entry, (points, status, comments, submissions) in grades:
        student: Row = {"id": entry.id, "name": entry.name}
        questions = dict.fromkeys(mark_answers({}, entry.solution), "")
        total = sum(points.values()) if points else ""
        scores.append(student | (points or questions) | {"total": total, "status": status})
        result = f"{total} of {len(questions)} points" if points else "not graded yet"
        feedback[entry.directory] = f"{entry.name} ({entry.id}): {result}\n\n{comments}\n"
        for answers in (submission.answers for submission in submissions):
            texts = {name: str(answers.get(name, "")) for name in ("fault", "justification")}
            justifications.append(
                student | {"status": status, "true fault": entry.solution.fault} | texts
            )
    tables = {path: scores}
    if any(row["justification"] for row in justifications):
        tables[path.with_stem(f"{path.stem}_justifications")] = justifications
    contents = {path: merge_table(path, rows, encoding) for path, rows in tables.items()}
    write_feedback(feedback_directory := path.with_name(f"{path.stem}_feedback"), feedback)
    for table_path, content in contents.items():
        write_table(table_path, content)
    print(
        f"Wrote the grades of {format_count(len(grades), 'student')} to "
        f"{' and '.join(map(str, tables))}, and their feedback to {feedback_directory}."
    )


def run_command(arguments: list[str]) -> None:
    """Grade every student of the key, and report each submission that needs a review."""
    parser = argparse.ArgumentParser("chemlesson grade", description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, metavar="DIRECTORY", help="holds the notebooks, at any depth")
    add("--key", type=Path, required=True, metavar="PATH", help="the file that assign wrote")
    add("--output", type=Path, required=True, metavar="PATH", help="the grade table, a .csv file")
    add("--encoding", help="of an earlier table that a spreadsheet saved, if it is not UTF-8")
    options = parser.parse_args(arguments)
    with exit_on_error("Nothing was graded."):
        if not options.directory.is_dir():
            raise ValueError(f"There is no directory {options.directory}. Check its path.")
        if options.output.suffix.lower() != ".csv":
            raise ValueError(f"--output {options.output} must end in .csv.")
        entries, submissions = read_key(options.key), find_submissions(options.directory)
        grades = [(entry, grade_student(entry, entries, submissions)) for entry in entries]
        _write_results(options.output, grades, options.encoding)
    for entry, grade in grades:
        if grade.status != "graded":
            print(f"{entry.id!r}: {grade.status}")
    tokens = {entry.token for entry in entries}
    for submission in submissions:
        if submission.token not in tokens:
            print(
                "Not an assignment of this key, unreadable or too large: "
                f"{submission.path.as_posix()!r}"
            )

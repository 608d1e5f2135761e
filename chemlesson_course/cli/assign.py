"""Write a graded assignment for each student."""

import argparse
from pathlib import Path

import numpy as np

from chemlesson.formatting import format_count, format_list
from chemlesson.progress import track_progress
from chemlesson.translation import LANGUAGES
from chemlesson_course.assignments.handout import write_handout
from chemlesson_course.assignments.key import Entry, write_key
from chemlesson_course.assignments.roster import Student, read_roster
from chemlesson_course.assignments.solutions import FAULT_CHECKS, create_solved_study
from chemlesson_course.assignments.submissions import create_token
from chemlesson_course.cli.errors import exit_on_error


def _check_paths(students: list[Student], output_directory: Path, key_path: Path) -> None:
    if key_path.resolve().is_relative_to(output_directory.resolve()):
        raise ValueError(
            f"--key {key_path} is inside --output, which students see. Put it outside."
        )
    if key_path.exists(follow_symlinks=False):
        raise ValueError(f"--key {key_path} exists, and is never overwritten. Name a new file.")
    paths = [output_directory / student.directory for student in students]
    if existing := [path.name for path in paths if path.exists(follow_symlinks=False)]:
        raise ValueError(
            f"--output {output_directory} already holds {format_list(existing)}, which may be "
            "students' work. Name a new directory."
        )


def run_command(arguments: list[str]) -> None:
    """Simulate the studies, then write the key and a directory for each student."""
    parser = argparse.ArgumentParser("chemlesson assign", description=__doc__)
    add = parser.add_argument
    add("roster", type=Path, metavar="ROSTER", help="a CSV or Excel file with columns id and name")
    add("--output", type=Path, required=True, metavar="DIRECTORY", help="gets one for each student")
    add("--key", type=Path, required=True, metavar="PATH", help="a new file, for the teacher only")
    add("--language", choices=LANGUAGES, default="en", help="of the questions; zh is Chinese")
    add("--encoding", help="of a roster that is not UTF-8, such as gbk or cp1252")
    add("--columns", nargs="+", metavar="HEADER", help="the roster's id, then its name or names")
    options = parser.parse_args(arguments)
    with exit_on_error("The assignment was not written."):
        students = read_roster(options.roster, options.encoding, options.columns)
        _check_paths(students, options.output, options.key)
        # The generator is seeded by the operating system, so the source does not reveal any answer.
        rng, entries, studies = np.random.default_rng(), [], []
        faults = np.resize(rng.permutation(len(FAULT_CHECKS)), len(students))
        with track_progress(len(students), "student") as progress_bar:
            for student, index in zip(students, rng.permutation(faults), strict=True):
                study, solution = create_solved_study(list(FAULT_CHECKS)[index], rng)
                studies.append(study.data)
                entries.append(Entry(*student, create_token(), solution))
                progress_bar.update()
        for directory in (options.output, options.key.parent):
            directory.mkdir(parents=True, exist_ok=True)
        write_key(options.key, entries)
        for entry, data in zip(entries, studies, strict=True):
            write_handout(options.output / entry.directory, entry, data, options.language)
    print(
        f"Wrote {format_count(len(entries), 'assignment')} to {options.output}. Give each student "
        f"their own directory. Keep {options.key} private and safe: grading needs it."
    )

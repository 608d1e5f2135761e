"""Matching of submissions to students, and their points and feedback."""

from collections.abc import Mapping
from typing import NamedTuple

from chemlesson.formatting import format_list
from chemlesson_course.assignments.handout import NOTEBOOK_NAME
from chemlesson_course.assignments.key import Entry, Solution
from chemlesson_course.assignments.marks import describe_mark, mark_answers
from chemlesson_course.assignments.submissions import Submission


class Grade(NamedTuple):
    """The outcome for one student."""

    points: dict[str, int] | None  # None while the teacher must choose among conflicting files
    status: str  # "graded", or for the teacher what is wrong with the submission
    feedback: str  # for the student; it names no classmate
    submissions: list[Submission]  # the file that was graded, or those that conflict


def grade_student(entry: Entry, entries: list[Entry], submissions: list[Submission]) -> Grade:
    """Grade the student's own notebook, wherever it is and whatever it is called."""
    owners = {other.directory: other for other in entries}
    others = [other for other in entries if other is not entry]

    def get_owner(submission: Submission) -> Entry | None:
        return next((owners[part] for part in submission.path.parts[:-1] if part in owners), None)

    # A file in a classmate's directory counts as that classmate's copy.
    own = [s for s in submissions if s.token == entry.token and get_owner(s) in (entry, None)]
    foreign = [s for s in submissions if s.token != entry.token and get_owner(s) is entry]
    copied = [other.id for other in others if any(s.token == other.token for s in foreign)]
    notes = [f"copied: holds the notebook of {format_list(copied)}"] * bool(copied)
    notes += [f"damaged: {s.path.as_posix()}" for s in own + foreign if s.is_damaged]

    if not (answered := [s for s in own if s.answers]):
        is_blank = not all(s.is_damaged for s in own)
        status = "; ".join(notes) or ("blank: no answers were recorded" if is_blank else "missing")
        feedback = (
            "No answers were found in a readable notebook of your own. Run the last cell with your "
            "answers filled in, save the notebook, and hand that file in."
        )
        return Grade(_compute_points({}, entry.solution), status, feedback, [])

    first, answers = answered[0], answered[0].answers
    if any(s.answers != answers for s in answered):  # a file's date does not show whose it is
        scores = (
            f"{s.path.as_posix()} scores {sum(_compute_points(s.answers, entry.solution).values())}"
            for s in answered
        )
        feedback = (
            "Several files hold different answers to your assignment. Your teacher will choose."
        )
        return Grade(None, "; ".join([f"held: {', '.join(scores)}", *notes]), feedback, answered)

    if len(answered) > 1:
        notes.append(f"duplicated: {format_list(s.path.as_posix() for s in answered)} agree")
    elif first.path.name != NOTEBOOK_NAME or get_owner(first) is None:
        notes.append(f"renamed: {first.path.as_posix()}")
    marks = mark_answers(answers, entry.solution)
    if not (marks["rmsecv"].is_correct or marks["rmsep"].is_correct):
        sources = [other.id for other in others if _fits_study(answers, other.solution)]
        notes += [f"copied: the answers fit the study of {format_list(sources)}"] * bool(sources)
    feedback = "\n".join(describe_mark(name, mark, answers) for name, mark in marks.items())
    return Grade(
        _compute_points(answers, entry.solution), "; ".join(notes) or "graded", feedback, [first]
    )


def _compute_points(answers: Mapping[str, object], solution: Solution) -> dict[str, int]:
    return {name: int(mark.is_correct) for name, mark in mark_answers(answers, solution).items()}


def _fits_study(answers: Mapping[str, object], solution: Solution) -> bool:
    """Return whether all numbers and names are right, which chance does not explain."""
    points = _compute_points(answers, solution)
    is_right = all(points.get(name, 1) for name in ("location", "rmsec", "rmsecv", "rmsep", "bias"))
    return is_right and isinstance(answers.get("rmsep"), int | float)

"""Matching of submissions to students, and their points and feedback."""

from collections.abc import Mapping
from typing import NamedTuple

from chemlesson.exercises.answers import is_close
from chemlesson.exercises.recording import QUESTIONS, Fault
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson_course.assignments.handout import NOTEBOOK_NAME
from chemlesson_course.assignments.key import Entry, Solution
from chemlesson_course.assignments.submissions import Submission

_FAULT_ADVICE: dict[Fault, str] = {
    "none": "A flag or two near a limit is expected by chance (lesson 03).",
    "no signal": "A permutation test shows it (lesson 07).",
    "replicates": "Rows with the same concentration have nearly the same spectrum (lesson 06).",
    "foreign peak": "One sample has a very high Q residual (lesson 03).",
    "wrong reference": "One sample has a very high residual, but an ordinary Q (lesson 03).",
    "confounding": "Plot the concentration against the day (lesson 11).",
    "overlap": "Look for test spectra that also stand in the calibration (lesson 06).",
    "bias": "Compare the mean prediction with the mean reference on the test set (lesson 02).",
}


class Grade(NamedTuple):
    """The outcome for one student."""

    points: dict[str, int]
    status: str  # "graded", or for the teacher what is wrong with the submission
    feedback: str  # for the student; it names no classmate


def grade_student(entry: Entry, entries: list[Entry], submissions: list[Submission]) -> Grade:
    """Grade the student's own notebook, wherever it is and whatever it is called."""
    owners = {other.directory: other for other in entries}
    others = [other for other in entries if other is not entry]

    def get_owner(submission: Submission) -> Entry | None:
        return next((owners[part] for part in submission.path.parts[:-1] if part in owners), None)

    # A file in a classmate's directory counts as that classmate's copy.
    own = [s for s in submissions if s.token == entry.token and get_owner(s) in (entry, None)]
    foreign = [s for s in submissions if s.token != entry.token and get_owner(s) is entry]
    best = max(
        own, key=lambda s: (bool(s.answers), s.answers is not None, s.modified), default=None
    )
    copied = [other.id for other in others if any(s.token == other.token for s in foreign)]
    notes = [f"copied: holds the notebook of {format_list(copied)}"] * bool(copied)
    notes += [f"damaged: {s.path.as_posix()}" for s in own + foreign if s.answers is None]

    if best is None or not best.answers:
        is_blank = best is not None and best.answers is not None
        status = "; ".join(notes) or ("blank: no answers were recorded" if is_blank else "missing")
        feedback = (
            "No answers were found in a readable notebook of your own. Run the last cell with your "
            "answers filled in, save the notebook, and hand that file in."
        )
        return Grade(dict.fromkeys(QUESTIONS, 0), status, feedback)

    if best.path.name != NOTEBOOK_NAME or get_owner(best) is None:
        notes.append(f"renamed: {best.path.as_posix()}")
    if len(answered := [s.path.as_posix() for s in own if s.answers]) > 1:
        notes.append(f"duplicated: the newest of {format_list(answered)} was graded")
    marks = mark_answers(best.answers, entry.solution)
    if not (marks["rmsec"][0] or marks["rmsep"][0]):
        sources = [other.id for other in others if _fits_study(best.answers, other.solution)]
        notes += [f"copied: the answers fit the study of {format_list(sources)}"] * bool(sources)
    points = {name: int(is_correct) for name, (is_correct, _) in marks.items()}
    lines = [f"{name} ({points[name]}/1): {comment}" for name, (_, comment) in marks.items()]
    return Grade(points, "; ".join(notes) or "graded", "\n".join(lines))


def _fits_study(answers: Mapping[str, object], solution: Solution) -> bool:
    marks = mark_answers(answers, solution)
    return marks["rmsec"][0] and marks["rmsep"][0] and marks["bias"][0]


def mark_answers(answers: Mapping[str, object], solution: Solution) -> dict[str, tuple[bool, str]]:
    """Return whether each answer is correct, with a comment.

    The figures of merit are checked at the student's own number of components, so that one
    mistake costs one point.
    """
    numbers = {k: v for k, v in answers.items() if isinstance(v, int | float) and abs(v) < 1e300}
    count, allowed = numbers.get("n_components"), solution.n_components
    counts = [n for n in range(len(solution.rmsec)) if n == count] or allowed
    at_count = f"with {format_count(counts[0], 'component')}"
    marks = {
        "n_components": (count in allowed, f"Cross-validation supports {format_list(allowed, 11)}.")
    }
    for name in ("rmsec", "rmsecv", "rmsep", "bias"):
        actual = numbers.get(name, float("nan"))
        if name == "rmsecv":
            lower, upper = solution.rmsecv_lower, solution.rmsecv_upper
            is_correct = any(lower[n] <= actual <= upper[n] for n in counts)
            expected = (
                f"between {format_number(lower[counts[0]])} and {format_number(upper[counts[0]])}"
            )
            expected += ", with replicates kept together" * (solution.fault == "replicates")
        else:
            values = getattr(solution, name)
            is_correct = any(is_close(actual, values[n]) for n in counts)
            expected = format_number(values[counts[0]])
        marks[name] = (is_correct, f"It is {expected}, {at_count}.")
    fault_comment = f'It is "{solution.fault}". {_FAULT_ADVICE[solution.fault]}'
    marks["fault"] = (answers.get("fault") == solution.fault, fault_comment)
    return {
        name: (True, "Right.")
        if is_correct
        else (
            False,
            f"{f'You gave {answers[name]!r:.40}.' if name in answers else 'No answer.'} {comment}",
        )
        for name, (is_correct, comment) in marks.items()
    }

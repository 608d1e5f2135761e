"""The point and the feedback for each of a student's answers."""

from collections.abc import Mapping
from typing import NamedTuple

from chemlesson.exercises.answers import is_close
from chemlesson.exercises.recording import IRREPARABLE
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson_course.assignments.key import IRREPARABLE_FAULTS, Solution

# The lesson and the section that teach each question and each fault.
SECTIONS = {
    "n_components": ("01", "How many components?"),
    "rmsec": ("01", "RMSEC: the error of calibration"),
    "rmsecv": ("01", "RMSECV: the error of cross-validation"),
    "rmsep": ("01", "RMSEP: the error of prediction"),
    "verdict": ("10", "How far can you trust an RMSEP?"),
    "none": ("03", "Flags by chance"),
    "no signal": ("07", "The permutation test"),
    "replicates": ("06", "Leak 2: replicates on both sides"),
    "foreign peak": ("03", "A foreign peak"),
    "wrong reference": ("03", "The four quadrants"),
    "confounding": ("11", "Monday and Thursday"),
    "overlap": ("06", "Leak 3: the test set"),
    "bias": ("02", "A two-line check"),
}
_EVIDENCE = {
    "none": "A flag near its limit is expected by chance, and a second response is no confounder.",
    "no signal": "Permuted concentrations are predicted as well, and no repair can add a signal.",
    "replicates": "Rows with the same concentration have nearly the same spectrum.",
    "foreign peak": "The affected spectra have a very high Q residual.",
    "wrong reference": "The affected samples have a very high residual, but an ordinary Q.",
    "confounding": "The concentration follows a factor of the measurement, and no analysis of "
    "these samples can separate the two.",
    "overlap": "Some test spectra also stand in the calibration.",
    "bias": "On the test set, the mean prediction differs from the mean reference.",
}


class Mark(NamedTuple):
    """Whether an answer is right, and the feedback if it is not."""

    is_correct: bool
    comment: str
    topic: str  # a key of SECTIONS


def mark_answers(answers: Mapping[str, object], solution: Solution) -> dict[str, Mark]:
    """Mark the questions of the solution's version, in their order."""
    fault, is_version_1 = solution.fault, not solution.locations
    figures = _mark_figures(answers, solution)
    marks = {
        "fault": Mark(answers.get("fault") == fault, f'It is "{fault}". {_EVIDENCE[fault]}', fault)
    }
    if is_version_1:
        return figures | marks

    names = answers.get("location")
    given = {str(name).casefold() for name in names} if isinstance(names, list) else None
    is_located = any(given == set(map(str.casefold, names)) for names in solution.locations)
    example = "One right answer is" if len(solution.locations) > 1 else "It is"
    marks["location"] = Mark(is_located, f"{example} {solution.locations[0]}.", fault)
    if not figures["n_components"].is_correct:  # that number has no point of its own
        figures["rmsecv"] = figures["n_components"]
    for name in ("rmsecv", "rmsep", "verdict"):
        comment = f'It is "{IRREPARABLE}": the study has to be done again.'
        irreparable = Mark(answers.get(name) == IRREPARABLE, comment, fault)
        marks[name] = irreparable if fault in IRREPARABLE_FAULTS else figures[name]
    return marks


def _mark_figures(answers: Mapping[str, object], solution: Solution) -> dict[str, Mark]:
    """Check each figure at the student's number of components, so one mistake costs one point."""
    numbers = {k: v for k, v in answers.items() if isinstance(v, int | float) and abs(v) < 1e300}
    count, allowed = numbers.get("n_components"), solution.n_components
    counts = [n for n in range(len(solution.rmsec)) if n == count] or allowed
    n, is_repaired = counts[0], bool(solution.locations) and solution.fault != "none"
    model = f"with {format_count(n, 'component')}{' after the repair' * is_repaired}"
    comment = f"Cross-validation supports n_components {format_list(allowed, 11)}."
    marks = {"n_components": Mark(count in allowed, comment, "n_components")}
    for name in ("rmsec", "rmsecv", "rmsep", "bias"):
        actual, topic = numbers.get(name, float("nan")), name
        if name == "rmsecv":
            is_correct = any(solution.accepts_rmsecv(n, actual) for n in counts)
            lower, upper = solution.rmsecv_lower[n], solution.rmsecv_upper[n]
            expected = f"between {format_number(lower)} and {format_number(upper)}"
            expected += ", with replicates kept together" * (solution.fault == "replicates")
        elif values := getattr(solution, name):
            is_correct = any(is_close(actual, values[n]) for n in counts)
            expected = format_number(values[n])
        else:
            continue
        comment = f"It is {expected}, {model}."
        if others := [o for o in ("rmsec", "rmsep") if is_close(actual, getattr(solution, o)[n])]:
            comment = f"That is the {others[0].upper()}. {comment}"
        elif is_repaired:
            topic = solution.fault
        marks[name] = Mark(is_correct, comment, topic)
    if solution.verdicts:
        comment = (
            f'It is "{solution.verdicts[n]}", {model}. Compare the limit with the whole '
            "interval of RMSEP, not with RMSEP alone."
        )
        is_correct = answers.get("verdict") in [solution.verdicts[n] for n in counts]
        marks["verdict"] = Mark(is_correct, comment, "verdict")
    return marks


def describe_mark(name: str, mark: Mark, answers: Mapping[str, object]) -> str:
    """Return one line of feedback."""
    if mark.is_correct:
        return f"{name} (1/1): Right."
    given = f"You gave {answers[name]!r:.80}." if name in answers else "No answer."
    lesson_id, section = SECTIONS[mark.topic]
    return f'{name} (0/1): {given} {mark.comment} See "{section}" in lesson {lesson_id}.'

"""Recording of a student's answers in the output of a cell, where grading reads them."""

from dataclasses import dataclass
from math import isfinite
from typing import Literal, get_args

import numpy as np

from chemlesson.checks import check_choice, check_integer
from chemlesson.exercises.answers import parse_number

type Fault = Literal[
    "none",
    "no signal",
    "replicates",
    "foreign peak",
    "wrong reference",
    "confounding",
    "overlap",
    "bias",
]

FAULTS: tuple[Fault, ...] = get_args(Fault.__value__)
MAX_COMPONENTS = 10
MIME_TYPE = "application/vnd.chemlesson.answers.v1+json"
IRREPARABLE = "irreparable"
VERDICTS = ("yes", "no", "unclear", IRREPARABLE)
ANSWER_NAMES = ("fault", "location", "n_components", "rmsecv", "rmsep", "verdict", "justification")
# "rmsec", "bias" and the fault "bias" are answers of the assignments whose key has version 1.
ACCEPTED_NAMES = (*ANSWER_NAMES, "rmsec", "bias")

type RecordedAnswer = float | str | list[str]


class AnswerError(ValueError):
    """An invalid answer. A notebook shows its message without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@dataclass(frozen=True, repr=False)
class RecordedAnswers:
    """The result of `record_answers`. A notebook stores it when it is a cell's last line."""

    token: str
    answers: dict[str, RecordedAnswer]
    _names: list[str]  # of all questions, answered or not

    def __repr__(self) -> str:
        lines = [f"{name}: {self.answers.get(name, 'not answered')}" for name in self._names]
        return "\n".join([*lines, "Save the notebook, so that it keeps these answers."])

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        return {MIME_TYPE: {"token": self.token, "answers": self.answers}, "text/plain": repr(self)}


def record_answers(token: str, **answers: object) -> RecordedAnswers:
    """Record the answers to a graded assignment. Their form is checked, but not their values.

    Parameters
    ----------
    token : str
        Identifies the assignment. It is filled in already.
    **answers : float, str or list of str
        One for each question of the assignment. `...` means not answered.

    Returns
    -------
    RecordedAnswers
        Leave it on the last line of the cell, so that the saved notebook holds it.

    Examples
    --------
    >>> record_answers("example", n_components=3, rmsep=..., fault="None").answers
    {'n_components': 3, 'fault': 'none'}
    """
    try:
        for name in answers:
            check_choice("The answer's name", name, ACCEPTED_NAMES)
        recorded = {name: _parse_answer(name, v) for name, v in answers.items() if v is not ...}
    except ValueError as error:
        raise AnswerError(f"{error} No answer was recorded. Correct it, and run again.") from None
    return RecordedAnswers(token, recorded, list(answers))


def _parse_answer(name: str, value: object) -> RecordedAnswer:
    text = " ".join(str(value).split())
    if name == "justification":
        return text
    if name == "location":
        return _parse_names(value)
    if name in ("fault", "verdict"):
        return check_choice(name, text.lower(), FAULTS if name == "fault" else VERDICTS)
    if text.lower() == IRREPARABLE:
        return IRREPARABLE
    number = _validate_number(name, value)
    if name == "n_components":
        return check_integer(name, int(number) if number % 1 == 0 else number, 0, MAX_COMPONENTS)
    return number


def _parse_names(value: object) -> list[str]:
    items = np.ravel(np.array(list(value) if isinstance(value, set) else value, dtype=object))
    if not all(isinstance(item, str) for item in items):
        raise ValueError(
            f'location must be a list of names in quotes, such as ["S07"] or []; got {value!r:.60}.'
        )
    return [name for item in items for name in item.replace(",", " ").split()]


def _validate_number(name: str, value: object) -> float:
    try:
        if isfinite(number := parse_number(value)):
            return number
    except TypeError, ValueError:
        pass
    raise ValueError(f"{name} must be one finite number; got {value!r:.60}.")

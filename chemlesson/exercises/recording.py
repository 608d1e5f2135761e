"""Recording of a student's answers in the output of a cell, where grading reads them."""

from dataclasses import dataclass
from math import isfinite
from types import EllipsisType
from typing import Literal, get_args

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
QUESTIONS = ("n_components", "rmsec", "rmsecv", "rmsep", "bias", "fault")


class AnswerError(ValueError):
    """An invalid answer. A notebook shows its message without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@dataclass(frozen=True, repr=False)
class RecordedAnswers:
    """The result of `record_answers`. A notebook stores it when it is a cell's last line."""

    token: str
    answers: dict[str, float | str]

    def __repr__(self) -> str:
        lines = [f"{name}: {self.answers.get(name, 'not answered')}" for name in QUESTIONS]
        return "\n".join([*lines, "Save the notebook, so that it keeps these answers."])

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        return {MIME_TYPE: {"token": self.token, "answers": self.answers}, "text/plain": repr(self)}


def record_answers(token: str, **answers: float | str | EllipsisType) -> RecordedAnswers:
    """Record the answers to a graded assignment. Their form is checked, but not their values.

    Parameters
    ----------
    token : str
        Identifies the assignment. It is filled in already.
    **answers : float or str
        `n_components`, `rmsec`, `rmsecv`, `rmsep`, `bias` and `fault`. `...` means not answered.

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
            check_choice("The answer's name", name, QUESTIONS)
        recorded = {name: _parse_answer(name, v) for name, v in answers.items() if v is not ...}
    except ValueError as error:
        raise AnswerError(f"{error} No answer was recorded. Correct it, and run again.") from None
    return RecordedAnswers(token, recorded)


def _parse_answer(name: str, value: object) -> float | str:
    if name == "fault":
        return check_choice(name, " ".join(str(value).lower().split()), FAULTS)
    number = _validate_number(name, value)
    if name == "n_components":
        return check_integer(name, int(number) if number % 1 == 0 else number, 0, MAX_COMPONENTS)
    return number


def _validate_number(name: str, value: object) -> float:
    try:
        if isfinite(number := parse_number(value)):
            return number
    except TypeError, ValueError:
        pass
    raise ValueError(f"{name} must be one finite number; got {value!r:.60}.")

"""Provide the data of an exercise, and check an answer without revealing the correct one."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from chemlesson.checks import check_choice
from chemlesson.exercises import Exercise
from chemlesson.exercises.answers import (
    is_close,
    is_rounded,
    parse_letter,
    parse_number,
    parse_samples,
)
from chemlesson.result import Summary, SummaryParts
from chemlesson.translation import Language, read_language, translate

EXERCISE_IDS = [f"{lesson}{letter}" for lesson in (*range(1, 8), 9, 10, 11) for letter in "abc"]
EXERCISE_IDS += ["10d", "10e"]  # they replace 10b and 10c, which edited lesson copies still check
MESSAGES = {
    "not attempted": "Not attempted yet. Put your answer in place of the three dots.",
    "correct": "Right. {explanation}",
    "incorrect": "Not yet. {hint}",
    "str": 'The answer should be one letter in quotes, such as "a".',
    "set": "The answer should be a list of sample numbers.",
    "number": "The answer should be one number.",
    "near miss": "Samples missing from your list: {n_missing}. Extra samples: {n_extra}. {hint}",
    "ambiguous": "That is rounded too far to check. Give three significant digits.",
    "rounded": "That is close, but rounded too far. Give three significant digits.",
    "percentage": "That is right as a percentage. Give it as a fraction, between 0 and 1.",
}


@dataclass(frozen=True, repr=False)
class CheckResult(Summary):
    """The result of `check`.

    Attributes
    ----------
    correct : bool or None
        Whether the answer is correct, or None if the exercise was not attempted.
    message : str
        The explanation of a correct answer, or a hint.
    """

    correct: bool | None
    message: str

    def _get_summary_parts(self) -> SummaryParts:
        return [self.message]


def build_exercise(exercise: str) -> Exercise:
    """Build a new instance, so that changes to previously returned data cannot alter the answer."""
    check_choice("exercise", exercise, EXERCISE_IDS)
    module = import_module(f"chemlesson.exercises.lesson_{exercise[:-1]:0>2}")
    return getattr(module, f"build_exercise_{exercise[-1]}")()


def given(exercise: str) -> Any:
    """Return a new copy of the data for an exercise.

    Parameters
    ----------
    exercise : str
        The lesson number and a letter, from "1a" to "11c".

    Returns
    -------
    DataFrame, ndarray, Dataset, tuple or None
        The data that the text of the exercise describes, or None if it needs no data.

    Examples
    --------
    >>> import chemlesson as cl
    >>> list(cl.given("1a").columns)
    ['fold', 'reference', 'predicted']
    """
    return build_exercise(exercise).data


def check(exercise: str, answer: object) -> CheckResult:
    """Check the answer to an exercise, and give a hint if it is incorrect.

    Parameters
    ----------
    exercise : str
        The lesson number and a letter, from "1a" to "11c".
    answer : float, int, str or collection of int
        A number, a letter or sample numbers, as the exercise asks. A number may be off by 0.5%,
        or rounded to two digits, and samples may be given as a mask. ``...`` or None means not
        attempted.

    Returns
    -------
    CheckResult
        `correct` is True, False, or None if not attempted. `message` is the feedback.

    Examples
    --------
    >>> import chemlesson as cl
    >>> cl.check("1a", ...)
    Not attempted yet. Put your answer in place of the three dots.
    >>> cl.check("1a", 100).correct
    False
    """
    check_choice("exercise", exercise, EXERCISE_IDS)
    language = read_language(Path.cwd())
    messages = {key: translate(text, language) for key, text in MESSAGES.items()}
    if answer is ... or answer is None:
        return CheckResult(None, messages["not attempted"])
    definition = translate_exercise(build_exercise(exercise), language, exercise[:-1].zfill(2))
    try:
        hints = [
            find_hint(answer, definition._replace(answer=expected), messages)
            for expected in (definition.answer, *definition.alternative_answers)
        ]
    except TypeError, ValueError:
        return CheckResult(
            False, messages.get(type(definition.answer).__name__, messages["number"])
        )
    if None in hints:
        return CheckResult(True, messages["correct"].format(explanation=definition.explanation))
    return CheckResult(False, messages["incorrect"].format(hint=hints[0]))


def translate_exercise(exercise: Exercise, language: Language, lesson_id: str) -> Exercise:
    convert = partial(translate, language=language, domain=lesson_id)
    wrong_answers = [(wrong, convert(hint)) for wrong, hint in exercise.wrong_answers]
    return exercise._replace(
        explanation=convert(exercise.explanation),
        wrong_answers=wrong_answers,
        default_hint=convert(exercise.default_hint),
    )


def find_hint(answer: object, exercise: Exercise, messages: dict[str, str]) -> str | None:
    """Return None if `answer` is correct. Raise TypeError or ValueError if it is malformed."""
    expected = exercise.answer
    if not isinstance(expected, str | set):
        return _find_number_hint(parse_number(answer), expected, exercise, messages)
    actual = parse_letter(answer) if isinstance(expected, str) else parse_samples(answer)
    if actual == expected:
        return None
    hints = [hint for wrong, hint in exercise.wrong_answers if actual == wrong]
    if isinstance(actual, set) and isinstance(expected, set) and actual & expected:
        counts = {"n_missing": len(expected - actual), "n_extra": len(actual - expected)}
        hints.append(messages["near miss"].format(**counts, hint=exercise.default_hint))
    return hints[0] if hints else exercise.default_hint


def _find_number_hint(
    actual: float, expected: float, exercise: Exercise, messages: dict[str, str]
) -> str | None:
    if is_close(actual, expected):
        return None

    def find_mistakes(value: float) -> list[str]:
        return [
            hint
            for wrong, hint in exercise.wrong_answers
            if not isinstance(wrong, str | set)
            and (is_close(value, wrong) or is_rounded(value, wrong, 2))
        ]

    hints = find_mistakes(actual)
    if is_rounded(actual, expected, 2):
        return messages["ambiguous"] if hints else None
    if is_rounded(actual, expected, 1):
        hints.append(messages["rounded"])
    if 0 < expected <= 1:
        if is_close(actual / 100, expected) or is_rounded(actual / 100, expected, 2):
            hints.append(messages["percentage"])
        hints += find_mistakes(actual / 100)
    return hints[0] if hints else exercise.default_hint

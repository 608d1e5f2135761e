"""The worked solution of an exercise, and the feedback of `cl.check` as a table for a page."""

import re
from itertools import takewhile
from typing import Any

from chemlesson.exercises.answers import RELATIVE_TOLERANCE
from chemlesson.exercises.marking import MESSAGES, build_exercise, find_hint, translate_exercise
from chemlesson.translation import Language, translate
from chemlesson_course.notebook import Cell, get_notebook_paths, read_cells, translate_cells

EXERCISE_LABEL = re.compile(r"\*\*\d+[a-z]\.")


def read_solution(exercise_id: str, language: Language) -> list[Cell]:
    """Return the cells of the solutions notebook from the label of an exercise to the next."""
    cells = read_cells(get_notebook_paths(lesson_id := exercise_id[:-1].zfill(2))[1])
    start = next(i for i, c in enumerate(cells) if c.source.startswith(f"**{exercise_id}."))
    others = takewhile(lambda cell: not EXERCISE_LABEL.match(cell.source), cells[start + 1 :])
    translate_cells(solution := [cells[start], *others], language, lesson_id)
    return [{**cell, "heading": exercise_id, "is_solution": True} for cell in solution]


def build_marking(exercise_id: str, language: Language) -> dict[str, Any]:
    """Return an exercise's fields, the `messages`, and the `rules` that mark an attempt.

    A rule is (value, tolerance, hint), with None as the hint of a correct value. The first rule
    that matches applies, and otherwise `default_hint`. A set of samples gets no rules.
    """
    exercise = translate_exercise(build_exercise(exercise_id), language, exercise_id[:-1].zfill(2))
    messages = {key: translate(text, language) for key, text in MESSAGES.items()}
    answers: list[Any] = [exercise.answer, *(wrong for wrong, _ in exercise.wrong_answers)]
    numbers = [a * scale for scale in (1, 100) for a in answers if not isinstance(a, str | set)]
    # Rounded values precede the ranges, within which they are exceptions. A tie rounds both ways.
    rounded = [f"{x * (1 + e):.{n}g}" for x in numbers for e in (-1e-9, 1e-9) for n in (1, 2)]
    ranges = [(v, 0.0) for v in [*map(float, rounded), *(a for a in answers if isinstance(a, str))]]
    ranges += [(x, RELATIVE_TOLERANCE * abs(x) if isinstance(x, float) else 0) for x in numbers]
    rules = [(*pair, find_hint(pair[0], exercise, messages)) for pair in dict.fromkeys(ranges)]
    return exercise._asdict() | {"rules": rules, "messages": messages}

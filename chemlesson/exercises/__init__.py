"""The exercises of each lesson, with their data, answers and hints. Try them before reading on."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray
from chemlesson.datasets.dataset import Dataset

type Answer = float | int | str | set[int]


class Exercise(NamedTuple):
    """The definition of an exercise, as `given` and `check` use it."""

    answer: Answer
    explanation: str  # displayed after the correct answer
    wrong_answers: list[tuple[Answer, str]]  # common wrong answers, each with its hint
    default_hint: str = "Choose one of the letters offered."  # for any other wrong answer
    data: object = None
    alternative_answers: tuple[Answer, ...] = ()  # also correct, for a retired exercise


def compute_rms(residuals: FloatArray | pd.Series) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(np.square(residuals))))


def get_response(dataset: Dataset) -> pd.Series:
    """Return `dataset.y`, which is optional in general but present in every exercise."""
    assert dataset.y is not None
    return dataset.y

"""Conversion of a student's answer, in any usual form, to the type of the correct one."""

from collections.abc import Iterable
from math import floor, isclose, isfinite, log10

import numpy as np
import pandas as pd

from chemlesson.datasets.dataset import Dataset
from chemlesson.normalization import normalize_text

RELATIVE_TOLERANCE = 0.005  # accepts an answer rounded to three significant digits


def parse_letter(answer: object) -> str:
    """Return "c" for "c", "C", "(c)" or "c."; raise TypeError if `answer` is not text."""
    if not isinstance(answer, str):
        raise TypeError(f"answer must be text; got {type(answer).__name__}.")
    return normalize_text(answer).strip(" ().").lower()


def parse_number(answer: object) -> float:
    """Return a number, an array of one number, or a text such as "45%", as a float."""
    value = np.asarray(answer).item()
    if isinstance(value, str) and (value := normalize_text(value)).endswith("%"):
        return float(value.removesuffix("%")) / 100
    return float(value)


def parse_samples(answer: object) -> set[float]:
    """Return the sample numbers in a list, or those that a mask, a table or a Dataset selects."""
    if isinstance(answer, Dataset):
        answer = answer.X
    if isinstance(answer, pd.Series) and answer.dtype.kind == "b":
        answer = answer.index[answer]
    elif isinstance(answer, pd.DataFrame) or (
        isinstance(answer, pd.Series) and answer.dtype.kind not in "iu"
    ):
        answer = answer.index
    if isinstance(answer, str) or not isinstance(answer, Iterable):
        raise TypeError(f"answer must be a collection; got {type(answer).__name__}.")
    values = np.ravel(list(answer))
    return set(map(float, np.flatnonzero(values) if values.dtype.kind == "b" else values))


def is_close(actual: float, expected: float) -> bool:
    """Return whether `actual` equals an integer, or is within the tolerance of a float."""
    tolerance = RELATIVE_TOLERANCE * abs(expected) if isinstance(expected, float) else 0
    return abs(actual - expected) <= tolerance + 1e-12


def is_rounded(actual: float, expected: float, n_digits: int) -> bool:
    """Return whether `actual` is the float `expected`, rounded to `n_digits` significant digits."""
    if not (isinstance(expected, float) and expected and isfinite(actual)):
        return False
    unit = 10.0 ** (floor(log10(abs(expected))) - n_digits + 1)
    return isclose(actual / unit, round(actual / unit)) and abs(actual - expected) <= 0.5001 * unit

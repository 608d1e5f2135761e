"""Validation of a test set, and of its independence from the calibration."""

import numpy as np
import pandas as pd

from chemlesson.arrays import BoolArray, MatrixLike, VectorLike
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count
from chemlesson.model_selection.inputs import NewSamples, ValidatedInputs

type TestSet = Dataset | tuple[MatrixLike, VectorLike]


def validate_test_set(inputs: ValidatedInputs, test: TestSet) -> NewSamples:
    """Check that `test` has the calibration's variables, and a reference value in every row."""
    pair = (test.X, test.y) if isinstance(test, Dataset) else test
    if isinstance(pair, tuple | list) and len(pair) == 2:
        samples = inputs.validate_new_samples(*pair)
        if not np.isnan(samples.Y).any():
            return samples
    raise ValueError(
        "test must have a reference value for every sample. Give a Dataset that has a y, or a "
        "pair (X, y), without the samples whose y is missing (NaN)."
    )


def _hash_rows(X: MatrixLike) -> list[int]:
    return [hash(row.tobytes()) for row in np.asarray(X)]


def find_copied_rows(X: MatrixLike, X_test: MatrixLike) -> BoolArray:
    """Return which rows of `X_test` equal a row of X."""
    return np.isin(_hash_rows(X_test), _hash_rows(X))


def get_overlap_warnings(
    inputs: ValidatedInputs, X_test: MatrixLike, test_groups: VectorLike | None
) -> list[str]:
    """Report test samples that repeat calibration rows or groups. Reject a complete overlap."""
    n_copies = int(find_copied_rows(inputs.X, X_test).sum())
    is_factorial_design = len(set(_hash_rows(inputs.X))) <= len(inputs.X) / 2  # rows repeat
    if n_copies == len(X_test) and not is_factorial_design:
        raise ValueError(
            "Every test sample is also in the calibration, so RMSEP would not be independent. "
            "Pass only the calibration samples: ledger(model, data.calibration, test=data.test)."
        )
    messages = []
    if n_copies:
        messages.append(
            f"The calibration holds exact copies of {format_count(n_copies, 'test sample')}, so "
            "RMSEP is not fully independent. Drop them from one of the sets."
        )
    if test_groups is not None and inputs.groups is not None:
        n_shared = pd.Series(test_groups).isin(inputs.groups).sum()
        if n_shared:
            messages.append(
                f"The calibration also has the group of {format_count(n_shared, 'test sample')}. "
                "If those are the same specimens, RMSEP is not independent."
            )
    return messages

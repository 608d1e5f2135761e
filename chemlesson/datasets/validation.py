"""Validation of X and y, and their alignment by label.

scikit-learn's `validate_data` neither locates a bad cell nor aligns by label, and it inspects each
column of a DataFrame separately, which takes longer than a fit. Some messages contain a phrase
that scikit-learn's estimator checks require.
"""

from typing import TypeIs

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from chemlesson.arrays import BoolArray, FloatArray, MatrixLike, VectorLike
from chemlesson.checks import check_table_size
from chemlesson.formatting import format_count, format_list


def has_labels(values: object) -> TypeIs[pd.Series | pd.DataFrame]:
    """Return whether `values` is a pandas object, whose rows have labels."""
    return isinstance(values, pd.Series | pd.DataFrame)


def validate_table(X: MatrixLike, *, allow_missing: bool = False) -> pd.DataFrame:
    """Return X as a DataFrame of floats, with the user's labels if it has any."""
    if issparse(X):
        raise TypeError("X is sparse, and centering needs a dense table. Pass X.toarray().")
    try:
        values = np.asarray(X)
    except ValueError:
        raise ValueError("The rows of X differ in length. Give each the same variables.") from None
    if values.ndim != 2:
        raise ValueError(
            f"X must have shape (samples, variables); got {values.shape}. Reshape your data: use "
            "[x] for one sample, or x.reshape(-1, 1) for one variable. For a Dataset, pass its .X."
        )
    check_table_size(*values.shape)
    if values.dtype.kind in "mM":
        raise ValueError(f"X has dtype {values.dtype}. Convert dates and durations to numbers.")
    index, columns = (X.index, X.columns) if isinstance(X, pd.DataFrame) else (None, None)
    if values.dtype.kind not in "biuf" or values.size == 0:
        check_array(values, dtype=None, ensure_all_finite=False)  # rejects empty and complex X
        values = _convert_to_float(pd.DataFrame(values, index, columns))
    values = np.asarray(values, dtype=float)
    table = pd.DataFrame(values, index, columns, copy=False)
    if not np.isfinite(values).all():
        if (is_infinite := np.isinf(values)).any():
            raise ValueError(
                f"X has {_describe_cells(table, is_infinite, 'infinite value')}. A division by "
                "zero or the logarithm of zero is the usual cause. Correct the values or drop "
                "those samples."
            )
        if not allow_missing:
            raise ValueError(
                f"X has {_describe_cells(table, np.isnan(values), 'NaN value')}. Drop those "
                "samples, or put SimpleImputer() in a Pipeline so that each fold imputes from its "
                "own training rows."
            )
    return table


def _convert_to_float(table: pd.DataFrame) -> FloatArray:
    try:
        return np.where(table.isna(), np.nan, table.to_numpy(dtype=object)).astype(float)
    except ValueError:
        is_text = table.apply(pd.to_numeric, errors="coerce").isna() & table.notna()
        raise ValueError(
            f"X has {_describe_cells(table, is_text.to_numpy(), 'text cell')}. X must be numeric: "
            "remove the columns of names and classes, or read the file with read_table."
        ) from None


def _describe_cells(table: pd.DataFrame, mask: BoolArray, noun: str) -> str:
    row, column = np.unravel_index(mask.argmax(), mask.shape)
    return (
        f"{format_count(int(mask.sum()), noun)}, the first at sample "
        f"{format_list([table.index[row]])}, variable {format_list([table.columns[column]])}"
    )


def validate_column(
    values: VectorLike | None,
    name: str,
    reference: pd.DataFrame | pd.Series | np.ndarray | None = None,
    reference_name: str = "X",
    *,
    allow_missing: bool = False,
) -> pd.Series:
    """Return one value for each row of `reference`, aligned by label if both have labels."""
    if values is None:
        raise ValueError(
            "This requires y to be passed, but the target y is None. Pass the reference values "
            "after X, or name their column with read_table(..., target=...)."
        )
    dtype = object if isinstance(values, list | tuple) else None
    array = values if has_labels(values) else np.asarray(values, dtype=dtype)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array.iloc[:, 0] if has_labels(array) else array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each sample; got shape {array.shape}.")
    column = pd.Series(array).infer_objects()
    if reference is not None and len(column) != len(reference):
        is_transposed = reference.shape[1:] == column.shape
        raise ValueError(
            f"{reference_name} has {format_count(len(reference), 'row')}, but {name} has "
            f"{format_count(len(column), 'value')}. "
            + ("X looks transposed: pass X.T." if is_transposed else "Give one for each sample.")
        )
    if has_labels(reference):
        index = reference.index
        column = align_rows(column, index, name) if has_labels(array) else column.set_axis(index)
    if not allow_missing and (is_missing := column.isna()).any():
        raise ValueError(
            f"{name} has {format_count(is_missing.sum(), 'missing value')} (NaN), at sample "
            f"{format_list(column.index[is_missing])}. Drop those samples, for example with "
            f"data.subset(data.{name if name == 'groups' else 'y'}.notna())."
        )
    return column


def align_rows(column: pd.Series, index: pd.Index, name: str) -> pd.Series:
    """Return the value of `column` for each label of `index`."""
    if column.index.equals(index):
        return column
    # With repeated labels and a value for each row, a match by label would discard values.
    is_unambiguous = index.is_unique or len(column) != len(index)
    if is_unambiguous and column.index.is_unique and index.isin(column.index).all():
        return column.loc[index]
    raise ValueError(
        f"The index of {name} ({format_list(column.index, 3)}) cannot be matched by label with "
        f"the samples ({format_list(index, 3)}). Give both the same index or, if they are in the "
        f"same order already, pass {name}.to_numpy()."
    )


def validate_table_and_target(
    X: MatrixLike, y: VectorLike | None, *, allow_missing: bool = False
) -> tuple[pd.DataFrame, pd.Series]:
    """Validate X and y, and give them the same index."""
    table = validate_table(X, allow_missing=allow_missing)
    column = validate_column(y, "y", table if has_labels(X) else table.to_numpy())
    return table.set_axis(column.index), column


def match_variables(X: MatrixLike, variables: pd.Index | None) -> MatrixLike:
    """Put the columns of X in the order of `variables`, if both have labels."""
    if variables is None or not isinstance(X, pd.DataFrame) or X.columns.equals(variables):
        return X
    expected, actual = (pd.Index(map(_normalize_label, names)) for names in (variables, X.columns))
    if expected.is_unique and actual.is_unique and set(expected) == set(actual):
        return X.iloc[:, actual.get_indexer(expected)].set_axis(variables, axis=1)
    raise ValueError(
        "X must have each variable of the calibration once. Missing: "
        f"{format_list(variables[~expected.isin(actual)]) or 'none'}. Unknown: "
        f"{format_list(X.columns[~actual.isin(expected)]) or 'none'}. Select or rename the columns."
    )


def check_variable_count(name: str, X: pd.DataFrame, expected_count: int) -> None:
    """Raise ValueError unless X has as many variables as the calibration."""
    if X.shape[1] != expected_count:
        raise ValueError(
            f"{name} has {X.shape[1]} variables, and the calibration has {expected_count}. Give "
            "the samples in rows, with the variables of the calibration."
        )


def _normalize_label(label: str | float) -> str:
    """Map 900, 900.0 and "900" to the same string."""
    try:
        return repr(float(label))
    except TypeError, ValueError:
        return str(label)

"""The samples of an audit, sorted into calibration, test and unknown, and the kind of task."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from chemlesson.arrays import BoolArray
from chemlesson.audit.steps import MAX_GAP, find_incomplete_spectra
from chemlesson.checks import check_choice
from chemlesson.datasets.axis import find_segments, has_spectra
from chemlesson.datasets.dataset import Dataset, check_dataset
from chemlesson.datasets.validation import (
    check_variable_count,
    match_variables,
    validate_column,
    validate_table,
)
from chemlesson.formatting import format_count, format_list, format_suggestion
from chemlesson.model_selection.inputs import TestSet, unpack_test_set

type Task = Literal["regression", "classification"]
type Names = Iterable[Hashable] | Hashable

MAX_INTEGER_CODES = 10
MIN_SPECTRUM_VARIABLES = 10


@dataclass(frozen=True, eq=False)
class Study:
    """The rows of the user's data by role. Every row has measurements, though some may be NaN."""

    task: Task
    has_spectra: bool
    calibration: Dataset
    test: Dataset  # all test samples; `y` is NaN where there is no usable response
    unknown: Dataset  # rows of the main table without a response
    test_prefix: str  # in messages, tells a test sample from a calibration sample of the same name
    unusable_rows: dict[str, pd.Index]  # the names of the rows that were set aside, by cause
    notes: list[str]  # what was excluded or inferred

    @property
    def response(self) -> pd.Series:
        """The response of the calibration."""
        return pd.Series(self.calibration.y)

    @property
    def labeled_test(self) -> Dataset:
        """The test samples that have a response."""
        return self.test.subset(pd.Series(self.test.y).notna().to_numpy())

    @cached_property
    def all_rows(self) -> pd.DataFrame:
        """X of the calibration, the test set and the unknown samples, named as in messages."""
        test_X = self.test.X.set_axis(add_prefix(self.test_prefix, self.test.X.index))
        return pd.concat([self.calibration.X, test_X, self.unknown.X])


def add_prefix(prefix: str, names: pd.Index) -> pd.Index:
    """Return sample names as the messages give them, and as `exclude` takes them."""
    return prefix + names.astype(str) if prefix else names


def prepare_study(
    dataset: Dataset,
    test: TestSet | None,
    task: Task | None,
    exclude: Names,
    exclude_classes: Names,
    ignore_columns: Names,
) -> Study:
    """Validate the data, remove excluded and unusable rows, and assign the others their roles."""
    check_choice("task", task, (None, "regression", "classification"))
    check_dataset(dataset)
    if dataset.y is None:
        raise ValueError("The data have no response. Name its column with target=.")
    notes, main = list[str](), _validate_dataset(dataset, dataset.X.columns)
    if hasattr(main, "calibration") and hasattr(main, "test"):
        role = "are the test set" if test is None else "were replaced by the given test set"
        notes.append(f"The {format_count(len(main.test), 'row')} marked as test {role}.")
        main, test = main.calibration, main.test if test is None else test
    holdout = main.subset([]) if test is None else _validate_dataset(test, main.X.columns)
    prefix = "test " if holdout.X.index.astype(str).isin(main.X.index.astype(str)).any() else ""
    main = _ignore_columns(main, _format_names(ignore_columns), notes)
    main, holdout = _exclude_rows(
        main, holdout, prefix, _format_names(exclude), _format_names(exclude_classes), notes
    )

    is_spectral = main.X.shape[1] >= MIN_SPECTRUM_VARIABLES and has_spectra(main.X)
    causes = _find_unusable_rows(pd.concat([main.X, holdout.X]), is_spectral)
    names = main.X.index.append(add_prefix(prefix, holdout.X.index))
    unusable_rows = {cause: names[mask] for cause, mask in causes.items() if mask.any()}
    is_usable = ~np.any(list(causes.values()), axis=0)
    main, holdout = main.subset(is_usable[: len(main)]), holdout.subset(is_usable[len(main) :])

    has_response = pd.Series(main.y).notna().to_numpy()
    if not has_response.any():
        raise ValueError("No sample has both measurements and a response. Check target=.")
    calibration, y_test = main.subset(has_response), pd.Series(holdout.y)
    response = pd.Series(calibration.y).infer_objects()
    task = _resolve_task(response, task)
    _check_responses(response, y_test.dropna(), task)
    _check_groups(main)
    _check_groups(holdout)
    if task == "classification" and (is_new := y_test.notna() & ~y_test.isin(response)).any():
        notes.append(
            f"The calibration has no class {format_list(y_test[is_new].unique())}, so "
            f"{format_count(is_new.sum(), 'test sample')} could not be scored."
        )
        holdout = replace(holdout, y=y_test.mask(is_new))
    calibration, unknown = replace(calibration, y=response), main.subset(~has_response)
    return Study(task, is_spectral, calibration, holdout, unknown, prefix, unusable_rows, notes)


def _format_names(names: Names) -> pd.Index:
    """Names are compared as text, so that 25 and "25" both work."""
    items = [names] if isinstance(names, str) or not isinstance(names, Iterable) else names
    return pd.Index([str(item) for item in items], dtype=str)


def _check_names(parameter: str, names: pd.Index, known: Sequence[str], noun: str) -> None:
    if len(unknown := names.difference(known)):
        raise ValueError(
            f"{parameter}= names {format_list(unknown)}, but the {noun} are: "
            f"{format_list(known, 12) or 'none'}.{format_suggestion(unknown[0], known)}"
        )


def _ignore_columns(data: Dataset, names: pd.Index, notes: list[str]) -> Dataset:
    columns = data.meta.columns.astype(str)
    _check_names("ignore_columns", names, columns, "columns besides the variables and the response")
    if len(names):
        notes.append(
            f"Declared harmless, and not tested for confounding: {format_list(names, len(names))}."
        )
    return replace(data, meta=data.meta.loc[:, ~columns.isin(names)])


def _exclude_rows(
    main: Dataset, test: Dataset, prefix: str, names: pd.Index, classes: pd.Index, notes: list[str]
) -> list[Dataset]:
    """Return both sets without the named samples and classes, and add a note for each."""
    main_names, test_names = main.X.index.astype(str), test.X.index.astype(str)
    # A name that only the test set has needs no prefix.
    names = names.where(~names.isin(test_names.difference(main_names)), prefix + names)
    _check_names("exclude", names, main_names.append(prefix + test_names), "samples")
    main_labels, test_labels = (_format_labels(pd.Series(part.y)) for part in (main, test))
    all_labels = pd.concat([main_labels, test_labels]).dropna().unique()
    _check_names("exclude_classes", classes, all_labels, "classes")
    parts = []
    for part, labels, is_named, role in (
        (main, main_labels, main_names.isin(names), ""),
        (test, test_labels, (prefix + test_names).isin(names), " from the test set"),
    ):
        is_in_class = labels.isin(classes).to_numpy()
        items = [
            f"class {format_list([label])} ({format_count(count, 'sample')})"
            for label, count in labels[is_in_class].value_counts().items()
        ]
        if len(named := part.X.index[is_named & ~is_in_class]):
            items.append(f"{format_count(len(named), 'sample')} ({format_list(named, len(named))})")
        if items:
            notes.append(f"Excluded{role} on request: {', '.join(items)}.")
        parts.append(part.subset(~is_named & ~is_in_class))
    return parts


def _find_unusable_rows(X: pd.DataFrame, is_spectral: bool) -> dict[str, BoolArray]:
    """Return a mask of the rows for each cause that rules them out."""
    is_missing = X.isna().to_numpy()
    is_empty = is_missing.all(axis=1)
    if not is_spectral:
        return {"no measurements": is_empty}
    is_incomplete = find_incomplete_spectra(is_missing, find_segments(X.columns)) & ~is_empty
    if is_incomplete.sum() > len(X) / 2:
        counts = X[is_incomplete].isna().sum()
        raise ValueError(
            f"{is_incomplete.sum()} of the {len(X)} spectra are empty at one end, or in over "
            f"{MAX_GAP} consecutive cells, most often at "
            f"{format_list(counts.index[counts == counts.max()])}. That cannot be interpolated. "
            "Choose a range that they all cover with variables=."
        )
    return {
        "no measurements": is_empty,
        "a spectrum that is cut off or has a long gap": is_incomplete,
    }


def _validate_dataset(data: TestSet, variables: pd.Index) -> Dataset:
    """Return a copy with these `variables` as floats, and with NaN for an absent y."""
    X, y, _ = unpack_test_set(data, require_y=False)
    if isinstance(X, pd.DataFrame):
        _check_test_variables(X.columns, variables)
    table = validate_table(match_variables(X, variables), allow_missing=True)
    check_variable_count("test", table, len(variables))
    reference = table if isinstance(X, pd.DataFrame) else table.to_numpy()
    y = np.full(len(table), np.nan) if y is None else y
    y = validate_column(y, "y", reference, allow_missing=True)
    table = pd.DataFrame(table.to_numpy(copy=True), y.index, variables)
    return replace(data, X=table, y=y) if isinstance(data, Dataset) else Dataset(table, y)


def _format_labels(y: pd.Series) -> pd.Series:
    """Return labels as text. Integer codes become floats if one is missing, so drop their ".0"."""
    return y.astype(str).str.removesuffix(".0") if y.dtype.kind == "f" else y.astype(str)


def _check_test_variables(test_variables: pd.Index, variables: pd.Index) -> None:
    if not test_variables.isin(variables).any():  # match_variables decides, as names may be absent
        return
    for names, role, other in (
        (variables.difference(test_variables, sort=False), "calibration", "test set"),
        (test_variables.difference(variables, sort=False), "test set", "calibration"),
    ):
        if len(names):
            raise ValueError(
                f"The {role} has {format_list(names)}, which the {other} lacks or leaves empty. "
                "Give both the same columns, or choose the shared ones with variables=."
            )


def _check_responses(y: pd.Series, y_test: pd.Series, task: Task) -> None:
    if y.nunique() == 1:
        raise ValueError(
            f"Every calibration sample has the response {format_list(y.unique())}, so there is "
            "nothing to predict. Check target= and exclude_classes=."
        )
    if task == "classification" and y.dtype.kind in "iuf" and y.nunique() > len(y) / 2:
        raise ValueError(
            f'task="classification" needs classes, but the response has {y.nunique()} different '
            f'numbers among {len(y)} samples. Use task="regression".'
        )
    if task == "regression" and (is_text := pd.to_numeric(y_test, errors="coerce").isna()).any():
        raise ValueError(
            f"The response of the test set must be numeric, but has "
            f"{format_list(y_test[is_text].unique())}. Correct that, or list it in na_values=."
        )


def _check_groups(data: Dataset) -> None:
    if data.groups is None:
        return
    if (is_missing := data.groups.isna().to_numpy() & pd.notna(np.asarray(data.y))).any():
        raise ValueError(
            f"The group is empty for {format_count(is_missing.sum(), 'sample')}: "
            f"{format_list(data.X.index[is_missing])}. Fill it in, with a label of its own for a "
            "sample without replicates, or list those samples in exclude=."
        )


def _resolve_task(y: pd.Series, task: Task | None) -> Task:
    is_numeric = y.dtype.kind in "iuf"
    if task == "regression" and not is_numeric:
        raise ValueError(
            f'task="regression" needs a numeric response, but {format_list([y.name])} has '
            f'{format_list(y.unique())}. Use task="classification".'
        )
    if task is not None:
        return task
    if not is_numeric:
        return "classification"
    if 1 < y.nunique() <= min(MAX_INTEGER_CODES, len(y) / 2) and (y % 1 == 0).all():
        raise ValueError(
            f"The response has only the values {format_list(sorted(y.unique().astype(int)), 10)}, "
            'which could be classes or amounts. Choose task="classification" or task="regression".'
        )
    return "regression"

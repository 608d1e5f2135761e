"""The columns that are not in X: the target, the sample names, the groups and the metadata."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray
from chemlesson.formatting import format_list
from chemlesson.io.numbers import is_number
from chemlesson.io.table import ALL, Table
from chemlesson.io.variables import (
    DESIGN_FACTOR,
    FORMATTED_NUMBER,
    check_numeric,
    is_counter,
    is_identifier,
)

type Columns = dict[int, pd.Series]  # by index in the table

_ZERO_PADDED = re.compile(r"^0\d", re.M)
_INTEGER_WITH_UNIT = re.compile(r"[-+−]?\d+ ?\D+")
_DATE_OR_TIME = r"\d[-/. ]\w+[-/. ]\d|\d:\d\d|\b(?:19|20)\d\d\b|\d[年月]"
_MAX_CLASSES_WITH_UNIT = 10  # such as "24 h" and "48 h"


def read_columns(table: Table, excluded: Iterable[int | None]) -> Columns:
    """Return all columns except `excluded`."""
    columns = sorted(set(range(len(table.names))).difference(excluded))
    texts = zip(columns, table.get_text(ALL, columns).T.tolist(), strict=True)
    return {i: convert_column(table, i, cells) for i, cells in texts}


def convert_column(table: Table, column: int, cells: list[str]) -> pd.Series:
    """Return integers, floats or text. Names such as "007" or "1.10" stay text."""
    numbers, name, joined = table.numbers[:, column], table.get_name(column), "\n".join(cells)
    is_text = bool(table.is_text[:, column].any() or _ZERO_PADDED.search(joined))
    if not is_text and is_identifier(table, column) and not _is_integer(numbers):
        is_text = len(np.unique(numbers)) < len(set(cells)) or max(map(len, cells)) > 15
    if is_text:
        is_filled = table.is_text[:, column] | ~np.isnan(numbers)
        return pd.Series(cells, dtype="str", name=name).where(is_filled)
    is_integer = _is_integer(numbers) and "." not in joined and "," not in joined
    return pd.Series(numbers.astype(int if is_integer else float), name=name)


def _is_integer(numbers: FloatArray) -> bool:
    return bool(((numbers == np.floor(numbers)) & (abs(numbers) < 1e15)).all())


def read_target(table: Table, column: int) -> pd.Series:
    """Return numbers, or class labels if the column has text and few distinct numbers."""
    numbers = table.numbers[:, column]
    values = convert_column(table, column, table.get_column(column))
    if not table.is_text[:, column].any():
        is_integer = values.dtype.kind != "f" and _is_integer(numbers)
        return pd.Series(numbers.astype(int if is_integer else float), name=values.name)
    labels = values.dropna().unique()
    words = [s for s in labels if not is_number(s) and not FORMATTED_NUMBER.fullmatch(s)]
    if len(labels) > _MAX_CLASSES_WITH_UNIT:
        words = [word for word in words if not _INTEGER_WITH_UNIT.fullmatch(word)]
    if not words or len(labels) - len(words) > max(2, len(words), np.isfinite(numbers).sum() / 10):
        check_numeric(table, [column])
    _check_letter_case(values)
    return values


def _check_letter_case(labels: pd.Series) -> None:
    distinct = labels.dropna().drop_duplicates().astype(str)
    if len(conflicts := distinct[distinct.str.casefold().duplicated(keep=False)]):
        raise ValueError(
            f"{labels.name!r} holds labels that differ only in letter case: "
            f"{format_list(conflicts)}. Spell them alike if they mean the same, and rename one if "
            "they do not."
        )


def combine_groups(locations: list[tuple[Table, int]]) -> pd.Series:
    """Return one group label for each combination of values in the columns at `locations`."""
    columns = [convert_column(table, i, table.get_column(i)) for table, i in locations]
    for labels in columns:
        _check_letter_case(labels)
    first, *others = columns
    groups = first.astype(str).str.cat([o.astype(str) for o in others], " / ") if others else first
    return groups.rename(" / ".join(str(labels.name) for labels in columns))


def infer_groups(table: Table, columns: Columns, y: pd.Series) -> list[pd.Series]:
    """Return the first repeated identifier, if any, within whose values `y` is constant."""
    for i, labels in columns.items():
        is_repeated = labels.nunique() < labels.count() and not labels[y.notna()].hasnans
        if is_identifier(table, i) and is_repeated:
            # An identifier that only restates the classes is not a specimen.
            class_count = min(y.nunique(), 5) if y.dtype.kind in "if" else y.nunique()
            if labels.nunique() > max(3, class_count) and y.groupby(labels).nunique().max() == 1:
                return [labels]
    return []


def find_name_columns(table: Table, columns: Columns) -> list[int]:
    """Return the columns that can name the samples, text first."""
    candidates = [
        i
        for i, values in columns.items()
        if is_identifier(table, i)
        or (i == 0 and values.dtype == "str" and values.nunique() > max(2, len(values) / 5))
        or (i == 0 and (values.dtype == "str" or table.is_transposed) and values.is_unique)
        or is_counter(table.numbers[:, i])
    ]
    return sorted(candidates, key=lambda i: (columns[i].dtype != "str", not table.names[i]))


def is_acquisition_column(table: Table, column: int, values: pd.Series) -> bool:
    """Return whether a column of sample names may also record when each was measured."""
    if DESIGN_FACTOR.match(table.names[column]):
        return True
    if values.dtype == "str":
        return bool(values.dropna().str.contains(_DATE_OR_TIME).all())
    return not (is_identifier(table, column) or (column == 0 and table.is_transposed))


def name_samples(table: Table, columns: Columns) -> tuple[pd.Index, int | None]:
    """Return unique sample names, and their column if it is redundant in the metadata."""
    candidates = find_name_columns(table, columns)
    for i in candidates:
        index = pd.Index(columns[i]).rename(table.names[i] or None)
        if index.is_unique and not index.hasnans:
            return index, None if is_acquisition_column(table, i, columns[i]) else i
    for i in candidates:
        names = columns[i].rename(None)
        if names.dtype.kind == "i":  # bare numbers could be mistaken for the file's own
            occurrences = names.groupby(names).cumcount() + 1
            return pd.Index(names.astype(str) + "-" + occurrences.astype(str)), None
        if names.notna().any():
            names = names.astype(str).str.removesuffix(".0") if names.dtype.kind == "f" else names
            locations = pd.Series(map(table.format_location, range(len(names))))
            names = names.mask(names.duplicated(keep=False), names + " (" + locations + ")")
            return pd.Index(names.fillna(locations)), None
    table.notes.append(f"Samples are named by their {table.row_noun} number in the file.")
    return pd.Index(table.rows + 1, name=table.row_noun), None

"""Read a lab's table into a Dataset."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from chemlesson.checks import check_choice
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_list
from chemlesson.io.files import read_source
from chemlesson.io.grid import compact_indices
from chemlesson.io.labels import (
    combine_groups,
    infer_groups,
    name_samples,
    read_columns,
    read_target,
)
from chemlesson.io.layout import find_table
from chemlesson.io.numbers import NA_VALUES, DecimalMark
from chemlesson.io.parsing import parse_grid
from chemlesson.io.table import Table
from chemlesson.io.variables import VariableSelection, select_variables
from chemlesson.limits import check_table_size


def read_table(
    path: str | PathLike[str],
    *,
    target: str | None = None,
    variables: VariableSelection | None = None,
    group: str | Sequence[str] | None = None,
    samples: Literal["rows", "columns"] = "rows",
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    skip: Sequence[int] = (),
    na_values: str | Sequence[str | float] | None = None,
) -> Dataset:
    """Read a CSV, TSV or Excel file. Print the result to see what was read and set aside.

    Parameters
    ----------
    path : str or path
    target : str, optional
        The column of reference values or classes, in any letter case.
    variables : list of names or slice, optional
        The columns of X; `slice(first, last)` includes both ends. By default, the axis or the
        numbered series if it makes up most of the table, and otherwise every numeric column that
        does not label or count the samples.
    group : str or list of str, optional
        The columns that replicates of one specimen have in common. By default, a repeated
        identifier, if the target is constant within each of its values.
    samples : {"rows", "columns"}, default="rows"
    sheet : str or int, optional
        The name or position (from 0) of a sheet. By default, the first visible one with a table.
    encoding : str, optional
        For text that is not UTF-8 and has no byte-order mark: "gbk" or "cp1252", for example.
    decimal : {".", ","}, optional
        For a file whose numbers do not show which it is.
    skip : list of int, optional
        Lines to omit, counted from 1; with `samples="columns"`, columns.
    na_values : list of str, optional
        More texts or numbers to read as missing, such as "<LOD" or -999.

    Returns
    -------
    Dataset
        Samples have the file's own names or, without any, its line numbers.

    Examples
    --------
    >>> from chemlesson.resources import get_resource_directory
    >>> read_table(get_resource_directory("data") / "gasoline.csv", target="octane").X.shape
    (60, 401)
    """
    by_row = check_choice("samples", samples, ("rows", "columns")) == "rows"
    check_choice("decimal", decimal, (None, ".", ","))
    source = read_source(Path(path).expanduser(), sheet, encoding, by_row)
    skip, markers = _to_list(skip), [str(value).strip() for value in _to_list(na_values)]
    limit = len(source.records) if by_row else source.width
    if unknown := [number for number in skip if number not in range(1, limit + 1)]:
        raise ValueError(f"skip={unknown} is outside the file. Use numbers from 1 to {limit}.")
    skip = [int(number) for number in skip]
    is_read = np.fromiter(map(len, map(str.lstrip, source.records)), int) > 0
    is_read[[number - 1 for number in skip if by_row]] = False
    try:
        if is_read.sum() < 2:
            raise ValueError("No table was found. It needs a header and a row for each sample.")
        grid, mark = parse_grid(source, np.flatnonzero(is_read), decimal, NA_VALUES.union(markers))
        table = Table([], grid, [source.description], skip, markers)
        if skip:
            table.notes.append(f"Skipped {'lines' if by_row else 'columns'}: {format_list(skip)}.")
        find_table(table, source, mark, target, by_row)
        return _build_dataset(table, target, variables, _to_list(group))
    except ValueError as error:
        error.args = (f"{error}\n({source.description})",)
        raise error.with_traceback(None) from None


def _to_list[T](value: Sequence[T] | None) -> list[T]:
    """Accept one value, or any collection of them."""
    return [] if value is None else pd.Series([value]).explode().dropna().tolist()


def _build_dataset(
    table: Table, target: str | None, variables: VariableSelection | None, group: list[str]
) -> Dataset:
    y_column = None if target is None else table.find_column(target)
    group_columns = [table.find_column(name) for name in group]
    x_columns = select_variables(table, variables, {y_column, *group_columns})
    check_table_size(len(table.grid.rows), len(x_columns))
    y = None if y_column is None else read_target(table, y_column)
    other_columns = set(range(len(table.names))) - {*x_columns, y_column} | {*group_columns}
    others = read_columns(table, sorted(other_columns))
    index, name_column = name_samples(table, others)
    if group:
        groups = combine_groups(table, {i: others[i] for i in group_columns})
    else:
        groups = None if y is None else infer_groups(table, others, y)
    others = {i: values for i, values in others.items() if i not in (name_column, y_column)}
    meta = pd.DataFrame({i: values.array for i, values in others.items()}, index)
    meta.columns = [table.names[i] or f"column {table.grid.columns[i] + 1}" for i in others]
    if numeric := [table.names[i] for i, values in others.items() if values.dtype.kind in "if"]:
        table.notes.append(f"Numeric columns that are not in X: {format_list(numeric, 12)}.")
    numbers = table.grid.numbers[:, compact_indices(x_columns)]
    X = pd.DataFrame(numbers, index, [table.names[i] for i in x_columns], copy=False)
    if (is_empty := np.isnan(numbers).all(axis=1)).any():
        table.notes.append(f"Samples without measurements: {format_list(index[is_empty])}.")
    y, groups = (None if values is None else values.set_axis(index) for values in (y, groups))
    return Dataset(X, y, groups, meta, "\n".join(table.notes))

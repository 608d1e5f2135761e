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
from chemlesson.io.numbers import DecimalMark, match_name
from chemlesson.io.parsing import parse_grid
from chemlesson.io.references import ReferenceLocation, References
from chemlesson.io.table import Table, describe_errors
from chemlesson.io.variables import VariableSelection, select_variables
from chemlesson.limits import check_table_size


def read_table(
    path: str | PathLike[str],
    *,
    target: str | None = None,
    references: ReferenceLocation | References | None = None,
    variables: VariableSelection | None = None,
    group: str | Sequence[str] | None = None,
    samples: Literal["rows", "columns"] = "rows",
    header: bool = True,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    skip: Sequence[int] = (),
    na_values: str | Sequence[str | float] | None = None,
) -> Dataset:
    """Read a CSV, TSV or Excel file. Print the result to see what was read and what was not.

    Parameters
    ----------
    path : str or path
    target : str, optional
        The column of reference values or classes, in any letter case.
    references : str or path, optional
        A second file, or a sheet of the same workbook, that holds the target and other columns.
        Its rows are matched by sample name. A pair `(file, sheet)` names a sheet of another file.
    variables : list of names or slice, optional
        The columns of X; `slice(first, last)` includes both ends. By default, the axis or the
        numbered series if it makes up most of the table, and otherwise every numeric column that
        does not label or count the samples.
    group : str or list of str, optional
        The columns that replicates of one specimen have in common. By default, a repeated
        identifier, if the target is constant within each of its values.
    samples : {"rows", "columns"}, default="rows"
    header : bool, default=True
        False if the first line holds measurements. The columns are then named "column 1", ...
    sheet : str or int, optional
        The name or index (from 0) of a sheet. By default, the first visible one with a table.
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
    check_choice("header", header, (True, False))
    path, skip, group = Path(path).expanduser(), _to_list(skip), _to_list(group)
    markers = [str(value).strip() for value in _to_list(na_values)]
    is_shared = isinstance(references, References)  # the caller checks its unmatched rows
    if references is not None and not isinstance(references, References):
        references = References(references)
    if references and references.unused_rows is None:
        references.read(path, target, by_row, encoding, decimal, markers)
    excluded_sheet = references.get_sheet(path) if references else None
    source = read_source(path, sheet, encoding, by_row, excluded_sheet=excluded_sheet)
    limit = len(source.records) if by_row else source.width
    if unknown := [number for number in skip if number not in range(1, limit + 1)]:
        raise ValueError(f"skip={unknown} is outside the file. Use numbers from 1 to {limit}.")
    skip = [int(number) for number in skip]
    with describe_errors(source):
        grid, mark = parse_grid(source, skip if by_row else [], decimal, markers)
        table = Table(source, grid, markers, skip, notes=[source.description], has_header=header)
        if skip:
            table.notes.append(f"Skipped {'lines' if by_row else 'columns'}: {format_list(skip)}.")
        find_table(table, mark, target, by_row)
    dataset = _build_dataset(table, target, variables, group, references)
    if references and not is_shared:
        references.check_unmatched()
    return dataset


def _to_list[T](value: Sequence[T] | None) -> list[T]:
    """Accept one value, or any collection of them."""
    return [] if value is None else pd.Series([value]).explode().dropna().tolist()


def _build_dataset(
    table: Table,
    target: str | None,
    variables: VariableSelection | None,
    group: list[str],
    references: References | None,
) -> Dataset:
    """Take the target and each group column from `references` if it has them."""
    reference_names = references.table.names if references else []
    local_group = [name for name in group if not match_name(reference_names, name)]
    is_local = target is not None and not match_name(reference_names, target)
    is_local &= references is None or bool(match_name(table.names, target))
    with describe_errors(table.source):
        y_column = table.find_column(target) if is_local else None
        group_columns = [table.find_column(name) for name in local_group]
        shared = references.find_shared_columns(table) if references else []
        x_columns = select_variables(table, variables, {y_column, *group_columns, *shared})
        check_table_size(len(table.grid.rows), len(x_columns))
        y = None if y_column is None else read_target(table, y_column)
    other_columns = set(range(len(table.names))) - {*x_columns, y_column} | {*group_columns}
    others = read_columns(table, sorted(other_columns))
    index, name_column = name_samples(table, others)
    columns = [values for i, values in others.items() if i not in (name_column, y_column)]
    group_labels, groups = [others[i] for i in group_columns], None
    if references:
        joined, groups = references.join(table, others, None if is_local else target)
        find_column = references.table.find_column
        group_labels += [joined[find_column(name)] for name in group if name not in local_group]
        y = y if is_local or target is None else joined.pop(find_column(target))
        for values in joined.values():
            duplicates = [others[i] for i in others if others[i].name == values.name]
            if values.name != references.key_name and not any(map(values.equals, duplicates)):
                columns.append(
                    values.rename(f"{values.name} (references)") if duplicates else values
                )
    if group:
        groups = combine_groups(group_labels)
    else:
        inferred = None if y is None else infer_groups(table, others, y)
        candidates = [labels for labels in (inferred, groups) if labels is not None]
        if (groups := min(candidates, key=pd.Series.nunique, default=None)) is not None:
            table.notes.append(f"Rows with the same {groups.name!r} form a group.")
    meta = pd.DataFrame({i: values.array for i, values in enumerate(columns)}, index)
    meta.columns = [values.name for values in columns]
    if numeric := [values.name for values in columns if values.dtype.kind in "if"]:
        table.notes.append(f"Numeric columns that are not in X: {format_list(numeric, 12)}.")
    numbers = table.grid.numbers[:, compact_indices(x_columns)]
    X = pd.DataFrame(numbers, index, [table.names[i] for i in x_columns], copy=False)
    if (is_empty := np.isnan(numbers).all(axis=1)).any():
        table.notes.append(f"Samples without measurements: {format_list(index[is_empty])}.")
    y, groups = (None if values is None else values.set_axis(index) for values in (y, groups))
    return Dataset(X, y, groups, meta, "\n".join(table.notes))

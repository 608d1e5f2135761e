"""Read a lab's table into a Dataset."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from chemlesson.checks import check_choice, check_table_size
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_list, format_suggestion
from chemlesson.io import labels
from chemlesson.io.files import read_source
from chemlesson.io.layout import locate_samples
from chemlesson.io.numbers import DecimalMark, match_name
from chemlesson.io.references import ReferenceLocation, References
from chemlesson.io.table import Options, Table
from chemlesson.io.variables import VariableSelection, select_variables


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
    options = Options(target, by_row, encoding, decimal, markers)
    is_shared = isinstance(references, References)  # the caller checks its unmatched rows
    if references is not None and not isinstance(references, References):
        references = References(path, references, target)
    is_same_file = references and references.path.resolve() == path.resolve()
    excluded_sheet = references.sheet if references and is_same_file else None
    source = read_source(path, sheet, encoding, by_row, excluded_sheet=excluded_sheet)
    limit = len(source.records) if by_row else source.width
    if unknown := [number for number in skip if number not in range(1, limit + 1)]:
        raise ValueError(f"skip={unknown} is outside the file. Use numbers from 1 to {limit}.")
    table = Table(source, options, [int(number) for number in skip])
    table.has_header = header
    if skip:
        table.notes.append(f"Skipped {'lines' if by_row else 'columns'}: {format_list(skip)}.")
    locate_samples(table)
    dataset = _build_dataset(table, variables, group, references)
    if references and not is_shared:
        references.check_unmatched()
    return dataset


def _to_list[T](value: Sequence[T] | None) -> list[T]:
    """Accept one value, or any collection of them."""
    return [] if value is None else pd.Series([value]).explode().dropna().tolist()


def _locate_column(tables: list[Table], name: str) -> tuple[Table, int]:
    """Return the first table that has the column, and its index there."""
    owners = [table for table in tables if match_name(table.names, name)]
    owners = owners or [table for table in tables if format_suggestion(name, table.names)] or tables
    return owners[0], owners[0].find_column(name)


def _build_dataset(
    table: Table, variables: VariableSelection | None, group: list[str], source: References | None
) -> Dataset:
    """Take the target and each group column from the references if they have them."""
    target, lookup = table.options.target, source.read_table(table.options) if source else None
    tables = [lookup, table] if lookup else [table]
    y_table, y_column = (table, None) if target is None else _locate_column(tables, target)
    group_columns = [_locate_column(tables, name) for name in group]
    reserved = {i for owner, i in [(y_table, y_column), *group_columns] if owner is table}
    shared_names = {name.casefold() for name in lookup.names if name} if lookup else set()
    reserved |= {i for i, name in enumerate(table.names) if name.casefold() in shared_names}
    x_columns = select_variables(table, variables, reserved)
    check_table_size(len(table.rows), len(x_columns))

    others = labels.read_columns(table, [*x_columns, y_column if y_table is table else None])
    index, name_column = labels.name_samples(table, others)
    columns = [values for i, values in others.items() if i != name_column]
    joined, candidates = {}, []  # the columns of the references, and those that may be groups
    if source and lookup:
        key, lookup_key = source.align_rows(table, others, lookup) or (None, None)
        joined = labels.read_columns(lookup, [lookup_key, y_column if y_table is lookup else None])
        matched_rows = lookup.rows[lookup.is_filled.any(axis=1)]
        if key is not None and len(set(matched_rows)) < len(matched_rows):
            candidates.append(others[key])  # replicates share a reference row
    for values in joined.values():
        duplicates = [other for other in others.values() if other.name == values.name]
        if not any(map(values.equals, duplicates)):
            columns.append(values.rename(f"{values.name} (references)") if duplicates else values)
    y = None if y_column is None else labels.read_target(y_table, y_column)
    if y is not None and not group:
        candidates += labels.infer_groups(table, others, y)
        candidates += labels.infer_groups(y_table, joined, y) if y_table is lookup else []
    if group:
        groups = labels.combine_groups(group_columns)
    elif (groups := min(candidates, key=pd.Series.nunique, default=None)) is not None:
        table.notes.append(f"Rows with the same {groups.name!r} form a group.")

    meta = pd.DataFrame({i: values.array for i, values in enumerate(columns)}, index)
    meta.columns = [values.name for values in columns]
    if numeric := [values.name for values in columns if values.dtype.kind in "if"]:
        table.notes.append(f"Numeric columns that are not in X: {format_list(numeric, 12)}.")
    numbers = table.numbers.take(x_columns, axis=1)
    X = pd.DataFrame(numbers, index, [table.names[i] for i in x_columns], copy=False)
    if (is_empty := np.isnan(numbers).all(axis=1)).any():
        table.notes.append(f"Samples without measurements: {format_list(index[is_empty])}.")
    y, groups = (None if values is None else values.set_axis(index) for values in (y, groups))
    return Dataset(X, y, groups, meta, "\n".join(table.notes))

"""Cells to numbers: pandas parses whole numeric columns, and `parse_number` the other cells."""

import csv
import io
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, repeat
from math import isnan

import numpy as np
import pandas as pd

from chemlesson.arrays import BoolArray, FloatArray, IndexArray
from chemlesson.io.files import Source
from chemlesson.io.grid import Grid
from chemlesson.io.numbers import DecimalMark, detect_decimal, is_ambiguous, is_number, parse_number

NA_VALUES = frozenset(["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "#N/A", "NULL", "null"])
# Smaller chunks save memory in the tokenizer, but each chunk costs time for each column.
CELLS_PER_CHUNK = 100_000
CELLS_PER_BLOCK = 50_000  # of a table that is read as one column
MIN_WIDE_COLUMNS = 100


def parse_grid(
    source: Source, skip: list[int], decimal: DecimalMark | None, markers: list[str]
) -> tuple[Grid, DecimalMark]:
    """Convert the lines not in `skip` to numbers, and return the decimal mark that was used."""
    is_read = np.fromiter(map(len, map(str.lstrip, source.records)), int) > 0
    is_read[[number - 1 for number in skip]] = False
    lines, na_values = np.flatnonzero(is_read), NA_VALUES.union(markers)
    if len(lines) < 2:
        raise ValueError("No table was found. It needs a header and a row for each sample.")
    shape, typed = (len(lines), source.width), source.typed_numbers
    numbers = np.full(shape, np.nan) if typed is None else typed[lines]
    grid = Grid(source.records, numbers, np.zeros(shape, bool), lines, np.arange(source.width))
    # Titles and the header neither decide the decimal mark nor go through pandas.
    counts = source.field_counts[lines]
    head_count = int(np.argmax(counts >= np.median(counts) - 1)) + 1
    mark = decimal or detect_decimal(_iter_untyped_cells(grid, head_count), source.separator)
    _parse_cells(grid, range(head_count), grid.columns, mark, na_values)

    is_grouped = np.zeros(shape, bool)
    chunk_size = max(70, len(lines) // 8, CELLS_PER_CHUNK // source.width)
    for start in range(head_count, len(lines), chunk_size):
        rows = range(start, min(start + chunk_size, len(lines)))
        if typed is None:
            is_parsed = _parse_numeric_columns(grid, rows, mark, na_values)
        else:
            is_parsed = ~np.isnan(numbers[rows]).any(axis=0)
        if len(columns := np.flatnonzero(~is_parsed)):
            is_grouped[start : rows.stop, columns] = _parse_cells(
                grid, rows, columns, mark, na_values
            )
    if not decimal and is_grouped.any():
        # Among fractions, "1,234" is more likely mistyped than grouped into thousands.
        is_mistyped = is_grouped & (numbers % 1 > 0).any(axis=0)
        numbers[is_mistyped], grid.is_text[is_mistyped] = np.nan, True
        example = "1,234" if mark == "." else "1.234"
        source.description += f" {example} is read as 1234."
    for code in filter(is_number, na_values):  # such as -999
        numbers[numbers == parse_number(code, "," if "," in code else ".")] = np.nan
    return grid, mark


def _iter_untyped_cells(grid: Grid, first_row: int) -> Iterator[str]:
    """Yield text cells from the last row up, omitting rows without a point or a comma."""
    for row in reversed(range(first_row, len(grid.rows))):
        record = grid.records[grid.rows[row]]
        if "." in record or "," in record:
            cells = zip(record.split("\t"), grid.numbers[row].tolist(), strict=True)
            yield from (cell.strip() for cell, number in cells if isnan(number))


def _parse_numeric_columns(
    grid: Grid, rows: range, decimal: DecimalMark, na_values: Collection[str]
) -> BoolArray:
    """Fill in the columns that hold only numbers within `rows`, and return which they are."""
    records = [grid.records[i] for i in grid.rows[rows.start : rows.stop].tolist()]
    text = "\n".join([*records, ""]).encode()
    read_csv = partial(
        pd.read_csv,
        sep="\t",
        header=None,
        decimal=decimal,
        quoting=csv.QUOTE_NONE,
        na_values=list(na_values),
        keep_default_na=False,
        skip_blank_lines=False,
        low_memory=False,
    )
    first_cells = map(str.strip, records[0].split("\t"))
    is_numeric = np.array([cell in na_values or is_number(cell) for cell in first_cells])
    values = None
    if is_numeric.sum() >= MIN_WIDE_COLUMNS:
        values = _parse_as_one_column(read_csv, text, np.tile(is_numeric, len(rows)))
    if values is None:
        table = read_csv(io.BytesIO(text))
        is_numeric = np.array([dtype.kind in "iuf" for dtype in table.dtypes])
        values = table.loc[:, is_numeric].to_numpy(float)
    chunk = grid.numbers[rows.start : rows.stop]
    chunk[:, is_numeric] = values.reshape(len(rows), -1)
    is_infinite = np.isinf(chunk)  # pandas takes "inf" for a number
    chunk[is_infinite] = np.nan
    return is_numeric & ~is_infinite.any(axis=0)


def _parse_as_one_column(read_csv: partial, text: bytes, is_read: BoolArray) -> FloatArray | None:
    """Return the selected cells, or None if one is text. This avoids pandas' cost per column."""
    cells = io.BytesIO(text.replace(b"\t", b"\n"))
    skipped = np.flatnonzero(~is_read)
    with read_csv(cells, names=[0], skiprows=skipped, chunksize=CELLS_PER_BLOCK) as reader:
        blocks = [block[0].to_numpy() for block in reader]
    return np.concatenate(blocks) if all(block.dtype.kind in "iuf" for block in blocks) else None


def _parse_cells(
    grid: Grid, rows: range, columns: IndexArray, decimal: DecimalMark, na_values: Collection[str]
) -> BoolArray:
    """Fill in a block cell by cell, and return where an ambiguous mark separated thousands."""
    cells = list(chain.from_iterable(grid.get_text(rows, columns)))
    block, shape = (slice(rows.start, rows.stop), columns), (len(columns), len(rows))
    parsed = np.fromiter(map(parse_number, cells, repeat(decimal)), float).reshape(shape).T
    is_missing = np.fromiter(map(na_values.__contains__, cells), bool).reshape(shape).T
    is_new = np.isnan(grid.numbers[block]) & np.isfinite(parsed)  # typed cells keep their value
    grid.numbers[block] = np.where(is_new, parsed, grid.numbers[block])
    grid.is_text[block] = np.isnan(grid.numbers[block]) & ~is_missing
    if (is_grouped := is_new & (abs(parsed) >= 1000)).any():
        is_grouped &= np.reshape([decimal not in c and is_ambiguous(c) for c in cells], shape).T
    return is_grouped

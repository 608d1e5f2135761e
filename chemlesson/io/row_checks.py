"""Reject tables with a sample for a header, or with rows of numbers that are not samples."""

import re
from typing import NoReturn

import numpy as np

from chemlesson.arrays import FloatArray
from chemlesson.formatting import format_list
from chemlesson.io.grid import Grid
from chemlesson.io.table import IDENTIFIER, Table, is_counter, is_monotonic

_SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|sum|mean|average|avg|median|min|max|r?sd|std?\.? ?dev|std"
    r"|standard deviation|合计|总计|平均值?)[.:]?( ?\(.*\))?",
    re.I,
)
_AXIS = re.compile(r"wave|raman.?shift|lambda|波长|波数|(nm|cm-1|ppm|m/z)$", re.I)
_ANNOTATION = re.compile(
    r"(\D*[ _.])?((m/?z|rt)(med|min|max)?|retention|mass|npeaks)([ _.(\[]\D*)?", re.I
)


def _compute_fraction_in_range(row: FloatArray, others: FloatArray) -> float:
    """Return the fraction of the numbers in `row` that lie in or near their column's range."""
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    return float(((row >= 2 * low - high) & (row <= 2 * high - low))[~np.isnan(row)].mean())


def is_header_missing(grid: Grid) -> bool:
    """Return whether the first row holds measurements."""
    header, first_name = grid.numbers[0], grid.get_text([0], [0])[0][0]
    is_known = ~np.isnan(header)
    is_titled = any(pattern.fullmatch(first_name) for pattern in (IDENTIFIER, _ANNOTATION))
    if is_known.mean() < 0.5 or is_titled or _AXIS.match(first_name):
        return False
    if is_monotonic(header[is_known]):
        steps = abs(np.diff(header[is_known]))
        is_even = np.ptp(steps) < 0.2 * steps.min()
        if is_even or (len(steps) > 6 and not is_monotonic(grid.numbers[-1, is_known])):
            return False
    return _compute_fraction_in_range(header, grid.numbers[1:]) > 0.7


def check_header(grid: Grid) -> None:
    if is_header_missing(grid):
        raise ValueError(
            f"{grid.format_location(0).capitalize()} ({format_list(grid.get_row(0), 3)}) looks "
            f"like measurements, not like a header. Add a {grid.row_noun} of names before it, "
            "or pass header=False."
        )


def check_orientation(table: Table, free_columns: list[int]) -> None:
    """Reject a table whose rows are the points of a spectrum."""
    grid = table.grid
    for i in {0, 1}.intersection([] if grid.is_transposed else free_columns):
        name, values = table.names[i], grid.numbers[:, i]
        if not is_monotonic(values) or grid.is_text[:, :i].any():
            continue
        steps = abs(np.diff(values))
        is_even = len(values) >= 20 and values.min() > 100 and np.ptp(steps) < steps.min() / 2
        may_be_names = is_counter(values) and (name or len(values) < 200)
        if _AXIS.match(name) or (is_even and not may_be_names):
            raise ValueError(
                f"Column {grid.columns[i] + 1} ({name!r}) looks like the axis of a spectrum. If "
                'each sample is a column, pass samples="columns". If not, name X in variables.'
            )


def check_samples(table: Table) -> None:
    """Reject rows of numbers that are not samples: a second axis, annotations, summaries."""
    grid = table.grid
    first, is_known = grid.numbers[1], ~np.isnan(grid.numbers[1])
    label_columns = np.flatnonzero(grid.is_text[1:, :3].any(axis=0))
    labels = grid.get_text(None, label_columns) if len(label_columns) else []
    if len(grid.rows) > 4 and is_known.sum() > 4:
        steps = np.diff(first[is_known])
        is_sorted = steps.any() and ((steps >= 0).all() or (steps <= 0).all())
        is_named = any(_AXIS.match(column[1]) for column in labels)
        if is_sorted and (is_named or _compute_fraction_in_range(first, grid.numbers[2:]) < 0.1):
            # Of a saved row index and an axis, the axis is the better header.
            has_index = is_counter(grid.numbers[0, is_known]) and grid.numbers[0, is_known][0] <= 1
            kind = "the axis, after a saved index" if has_index else "a second header with an axis"
            _raise_invalid_rows(table, [1], kind, [0] if has_index else [1])
    rows = sorted(
        column.index(label)
        for column in labels
        for label in filter(_SUMMARY.fullmatch, [c for c in column[1:] if not c[-1:].isdigit()])
        if column.count(label) == 1  # a class named "SD" would recur
    )
    if rows:
        _raise_invalid_rows(table, rows, "a summary", rows)
    if grid.is_transposed:
        names = grid.get_column(0)
        rows = [i for i, name in enumerate(names) if i and _ANNOTATION.fullmatch(name)]
        if rows:
            rows = sorted({*rows, *np.flatnonzero(np.isnan(grid.numbers[1:]).all(axis=1)) + 1})
            _raise_invalid_rows(table, rows, "an annotation of the variables", rows)
    last, others = grid.numbers[-1], grid.numbers[1:-1]
    if len(others) > 2 and "" in grid.get_row(-1):  # a summary without a label
        spread = np.ptp(others, axis=0)
        is_varied = np.isfinite(last) & (spread > 0)
        for noun, values in (("mean", others.mean(axis=0)), ("total", others.sum(axis=0))):
            if is_varied.sum() > 2 and (abs(last - values) <= 0.01 * spread)[is_varied].all():
                _raise_invalid_rows(table, [-1], f"the {noun} of the others", [-1])


def _raise_invalid_rows(table: Table, rows: list[int], kind: str, skip: list[int]) -> NoReturn:
    label = next(filter(None, table.grid.get_row(rows[0])))
    raise ValueError(
        f"{table.grid.format_location(rows[0]).capitalize()} ({label!r}) looks like {kind}, not "
        f"like a sample. Pass {table.format_skip(skip)}, or give it a sample's name if it is one."
    )

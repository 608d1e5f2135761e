"""Locate the table in a grid: its header, and the rows that are samples."""

import re
from math import isnan

import numpy as np

from chemlesson.arrays import BoolArray, IndexArray
from chemlesson.formatting import format_list
from chemlesson.io.grid import Grid
from chemlesson.io.numbers import DecimalMark, match_name, parse_number
from chemlesson.io.row_checks import check_header, check_samples, is_header_missing
from chemlesson.io.table import IDENTIFIER, Table
from chemlesson.io.variables import NO_MEASUREMENTS


def find_table(table: Table, decimal: DecimalMark, target: str | None, by_row: bool) -> None:
    """Reduce `table` to its names and samples, oriented so that samples are in rows."""
    grid, is_filled = table.grid, table.grid.is_filled
    header_row = _find_header(table, is_filled, target if by_row else None)
    end_row = _find_end(grid, is_filled, header_row)
    if header_row:
        titles = format_list(grid.rows[:header_row] + 1)
        table.notes.append(f"Lines above the table, not read: {titles}.")
    indices = np.arange(len(grid.rows))
    _exclude_rows(table, indices >= end_row, "Below the table, not read")
    table.grid = table.grid.select_rows(indices[:end_row] >= header_row)
    _exclude_remarks(table)
    align_fields(table, can_skip=by_row)
    grid = table.grid
    is_used = grid.is_filled.any(axis=0) | (np.array(grid.get_row(0)) != "")
    table.grid = grid.select_columns(is_used & (by_row | ~np.isin(grid.columns + 1, table.skip)))
    if not by_row:
        if table.has_header and table.grid.numbers.size and not np.isnan(table.grid.numbers[0, 0]):
            check_header(table.grid)
        table.grid = table.grid.transpose()
        # Without a first line of names, the first column can still be the axis.
        table.has_header = table.has_header or not is_header_missing(table.grid)
        _exclude_remarks(table)
    if table.has_header:
        table.names = _normalize_names(table.grid.get_row(0), decimal)
        if target is None or header_row or not match_name(table.names, target):
            check_header(table.grid)
    else:
        table.names = [f"{'column' if by_row else 'line'} {i + 1}" for i in table.grid.columns]
        # The checks expect a header, so the first row is repeated as one.
        table.grid = table.grid.select_rows(np.r_[0, : len(table.grid.rows)])
    check_samples(table)
    table.grid = table.grid.select_rows(slice(1, None))


def _find_header(table: Table, is_filled: BoolArray, target: str | None) -> int:
    """Return the first row that names `target`, or else the first that is not a narrow title."""
    grid, widths = table.grid, is_filled.sum(axis=1)
    wide = np.flatnonzero((widths > np.percentile(widths, 75) / 2) & (widths > 1))[:50].tolist()
    if not wide:
        raise ValueError("No table was found. Separate the cells with commas, semicolons or tabs.")
    for row in wide if target is not None else []:
        if matches := match_name(grid.get_row(row), target):
            is_row_label = matches[0] == is_filled[wide[0]].argmax() or matches[0] == 0
            if row > wide[0] and is_row_label and widths[wide[0]] >= widths[row] - 1:
                raise ValueError(
                    f"target={target!r} starts a row below another full row. If each sample is a "
                    'column, pass samples="columns". If the rows above are titles, pass '
                    f"{table.format_skip(range(row))}."
                )
            return row
    return wide[0]


def _find_end(grid: Grid, is_filled: BoolArray, header_row: int) -> int:
    """Return the first row of a narrower block, such as a second table, that follows a gap."""
    widths = is_filled.sum(axis=1)
    extents = _find_last(is_filled) + 1
    is_number = ~np.isnan(grid.numbers[header_row + 1 : header_row + 8])
    if not is_number.any():
        return len(widths)
    full_extent = np.median(_find_last(is_number[is_number.any(axis=1)])) + 1
    last_full_row = int(np.flatnonzero(extents >= full_extent)[-1])
    for row in range(max(last_full_row, header_row + 1) + 1, len(widths)):
        follows_gap = grid.rows[row] > grid.rows[row - 1] + 1 or widths[row - 1] == 1
        is_heading = widths[row] > 1 and np.isnan(grid.numbers[row]).all()
        if follows_gap and (is_heading or extents[row:].max() <= min(2, full_extent / 2)):
            return row
    return len(widths)


def _find_last(mask: BoolArray) -> IndexArray:
    """Return the index of the last True in each row."""
    return mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)


def _exclude_rows(table: Table, mask: BoolArray, reason: str) -> None:
    if mask.any():
        grid = table.grid
        labels = [
            f"{grid.format_location(row)} ({next(filter(None, grid.get_row(row)), '')[:60]!r})"
            for row in np.flatnonzero(mask)[:50].tolist()
        ]
        suffix = f" and {mask.sum() - 50:,} more" if mask.sum() > 50 else ""
        table.notes.append(f"{reason}: {', '.join(labels)}{suffix}.")
        table.grid = grid.select_rows(~mask)


def _exclude_remarks(table: Table) -> None:
    """Remove rows that hold one text and no number, and repetitions of the header."""
    grid = table.grid
    has_number = ~np.isnan(grid.numbers).all(axis=1)
    is_remark = ~has_number & (grid.is_text.sum(axis=1) <= 1)
    is_equal = (grid.numbers == grid.numbers[:1]) | np.isnan(grid.numbers[:1])
    is_similar = (is_equal & (grid.is_text == grid.is_text[:1])).all(axis=1)
    for row in np.flatnonzero(is_similar & has_number.any() & table.has_header).tolist():
        is_remark[row] |= grid.get_row(row) == grid.get_row(0)
    is_remark[:1] = False
    if not (has_number & ~is_remark)[1:].any():
        raise ValueError(f"{NO_MEASUREMENTS} Otherwise, check sheet= and skip=.")
    _exclude_rows(table, is_remark, "No measurements, not read")


def align_fields(table: Table, can_skip: bool) -> None:
    """Reject lines whose numbers are shifted by a missing or an extra separator."""
    grid = table.grid
    counts = table.source.field_counts[grid.rows]
    if (counts == counts[0]).all():  # as in every workbook
        return
    is_number = ~np.isnan(grid.numbers)
    if (counts[1:] == counts[0] + 1).all() and grid.is_filled[:, counts[0]].any():
        # R's write.table omits the header of its row names.
        row_names = grid.get_column(0)
        is_named = IDENTIFIER.fullmatch(row_names[0]) and not grid.is_text[1:, 1].all()
        is_label = grid.is_text[1:, 0].all() or not (grid.numbers[1:, 0] % 1).any()
        if is_label and not is_named and len(set(row_names[1:])) == len(counts) - 1:
            grid.records[grid.rows[0]] = "\t" + grid.records[grid.rows[0]]
            for array in (grid.numbers, grid.is_text):
                array[0] = np.roll(array[0], 1)
            table.notes.append("The header is one cell short, so column 1 holds the row names.")
            return
    last_numbers = _find_last(is_number)
    expected = np.sort(last_numbers[1:])[(len(counts) - 1) // 2].clip(max=counts[0] - 1)
    is_short = (counts < max(np.median(counts), expected + 1)) & (last_numbers < expected)
    is_long = (counts > counts[0]) & (last_numbers > expected)
    if len(rows := np.flatnonzero(((is_short | is_long) & is_number.any(axis=1))[1:]) + 1):
        can_skip &= len(rows) < len(counts) / 2
        raise ValueError(
            f"There are {counts[rows[0]]} cells in line {grid.rows[rows[0]] + 1} and {counts[0]} "
            "in the header, so values may be in the wrong columns. Correct the separators"
            + (f", or pass {table.format_skip(rows)}." if can_skip else ".")
        )


def _normalize_names(names: list[str], decimal: DecimalMark) -> list[str]:
    """Write wavelengths with a decimal point and without thousands separators."""
    if not re.search(r"[,'\u2019−\uff0e]|\d\s\d" if decimal == "." else r"\d", "|".join(names)):
        return names
    # The header's decimal mark can differ from that of the values.
    marks: tuple[DecimalMark, ...] = (decimal, ".", ",")
    readings = ([parse_number(name, mark) for name in names] for mark in marks)
    numbers = min(readings, key=lambda values: np.isnan(values).sum())
    return [
        re.sub(r"^(-?\d+),(\d+ ?nm)$", r"\1.\2", name)
        if isnan(number)
        or (not name.strip("+-.0123456789eE") and number == parse_number(name, "."))
        else f"{number:.15g}"
        for name, number in zip(names, numbers, strict=True)
    ]

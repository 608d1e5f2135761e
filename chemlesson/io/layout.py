"""Locate the header and the samples among the cells, and reject rows that are neither."""

import re
from collections.abc import Sequence
from math import isnan
from typing import NoReturn

import numpy as np

from chemlesson.arrays import BoolArray, FloatArray, IndexArray
from chemlesson.formatting import format_list
from chemlesson.io.numbers import DecimalMark, match_name, parse_number
from chemlesson.io.table import ALL, Table
from chemlesson.io.variables import AXIS_NAME, IDENTIFIER, NO_MEASUREMENTS, is_counter, is_monotonic

_SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|sum|mean|average|avg|median|min|max|r?sd|std?\.? ?dev|std"
    r"|standard deviation|合计|总计|平均值?)[.:]?( ?\(.*\))?",
    re.I,
)
_ANNOTATION = re.compile(
    r"(\D*[ _.])?((m/?z|rt)(med|min|max)?|retention|mass|npeaks)([ _.(\[]\D*)?", re.I
)


def locate_samples(table: Table) -> None:
    """Reduce `table` to its names and samples, oriented so that samples are in rows."""
    target, by_row = table.options.target, table.options.by_row
    if header_row := _find_header(table, target if by_row else None):
        titles = format_list(table.rows[:header_row] + 1)
        table.notes.append(f"Lines above the table, not read: {titles}.")
        table.select(slice(header_row, None))
    _exclude_rows(table, np.arange(len(table.rows)) >= _find_end(table), "Below the table")
    _exclude_remarks(table)
    align_fields(table)
    is_used = table.is_filled.any(axis=0) | (np.array(table.get_row(0)) != "")
    table.select(columns=is_used & (by_row | ~np.isin(table.columns + 1, table.skip)))
    if not by_row:
        if table.has_header and table.numbers.size and not np.isnan(table.numbers[0, 0]):
            _check_header(table)
        table.transpose()
        # Without a first line of names, the first column can still be the axis.
        table.has_header = table.has_header or not _is_header_missing(table)
        _exclude_remarks(table)
    if table.has_header:
        table.names = _normalize_names(table.get_row(0), table.decimal)
        if target is None or header_row or not match_name(table.names, target):
            _check_header(table)
    else:
        table.names = [f"{'column' if by_row else 'line'} {i + 1}" for i in table.columns]
        table.select(np.r_[0, : len(table.rows)])  # _check_samples expects a header row
    _check_samples(table)
    table.select(slice(1, None))


def _find_header(table: Table, target: str | None) -> int:
    """Return the first row that names `target`, or else the first that is not a narrow title."""
    widths = table.is_filled.sum(axis=1)
    wide = np.flatnonzero(widths > max(1, np.percentile(widths, 75) / 2))[:50].tolist()
    if not wide:
        raise ValueError("No table was found. Separate the cells with commas, semicolons or tabs.")
    for row in wide if target is not None else []:
        if matches := match_name(table.get_row(row), target):
            is_row_label = matches[0] in (0, table.is_filled[wide[0]].argmax())
            if row > wide[0] and is_row_label and widths[wide[0]] >= widths[row] - 1:
                raise table.create_error(
                    f"target={target!r} starts a row below another full row. If each sample is a "
                    'column, pass samples="columns". If the rows above are titles, pass '
                    f"{table.format_skip(slice(row))}."
                )
            return row
    return wide[0]


def _find_end(table: Table) -> int:
    """Return the first row of a narrower block, such as a second table, that follows a gap."""
    widths, extents = table.is_filled.sum(axis=1), _find_last(table.is_filled) + 1
    if (is_number := ~np.isnan(table.numbers[1:8])).any():
        full_extent = np.median(_find_last(is_number[is_number.any(axis=1)])) + 1
        for row in range(np.flatnonzero(extents >= full_extent).max(initial=1) + 1, len(widths)):
            follows_gap = table.rows[row] > table.rows[row - 1] + 1 or widths[row - 1] == 1
            is_heading = widths[row] > 1 and np.isnan(table.numbers[row]).all()
            if follows_gap and (is_heading or extents[row:].max() <= min(2, full_extent / 2)):
                return row
    return len(widths)


def _find_last(mask: BoolArray) -> IndexArray:
    """Return the index of the last True in each row."""
    return mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)


def _exclude_rows(table: Table, mask: BoolArray, reason: str) -> None:
    if mask.any():
        labels = ", ".join(map(table.format_row, np.flatnonzero(mask)[:50].tolist()))
        suffix = f" and {mask.sum() - 50:,} more" if mask.sum() > 50 else ""
        table.notes.append(f"{reason}, not read: {labels}{suffix}.")
        table.select(~mask)


def _exclude_remarks(table: Table) -> None:
    """Remove rows that hold one text and no number, and repetitions of the header."""
    has_number = ~np.isnan(table.numbers).all(axis=1)
    is_remark = ~has_number & (table.is_text.sum(axis=1) <= 1)
    is_equal = (table.numbers == table.numbers[:1]) | np.isnan(table.numbers[:1])
    is_similar = (is_equal & (table.is_text == table.is_text[:1])).all(axis=1)
    if table.has_header and has_number.any():
        is_remark[is_similar] |= (table.get_text(is_similar, ALL) == table.get_row(0)).all(axis=1)
    is_remark[:1] = False
    if not (has_number & ~is_remark)[1:].any():
        raise table.create_error(f"{NO_MEASUREMENTS} Otherwise, check sheet= and skip=.")
    _exclude_rows(table, is_remark, "No measurements")


def align_fields(table: Table) -> None:
    """Reject lines whose numbers are shifted by a missing or an extra separator."""
    counts, is_number = table.source.field_counts[table.rows], ~np.isnan(table.numbers)
    if (counts[1:] == counts[0] + 1).all() and table.is_filled[:, counts[0]].any():
        # R's write.table omits the header of its row names.
        row_names = table.get_column(0)
        is_named = IDENTIFIER.fullmatch(row_names[0]) and not table.is_text[1:, 1].all()
        is_label = table.is_text[1:, 0].all() or not (table.numbers[1:, 0] % 1).any()
        if is_label and not is_named and len(set(row_names[1:])) == len(counts) - 1:
            table.source.records[table.rows[0]] = "\t" + table.source.records[table.rows[0]]
            for array in (table.numbers, table.is_text):
                array[0] = np.roll(array[0], 1)
            table.notes.append("The header is one cell short, so column 1 holds the row names.")
            return
    last_numbers = _find_last(is_number)
    expected = np.sort(last_numbers[1:])[(len(counts) - 1) // 2].clip(max=counts[0] - 1)
    is_short = (counts < max(np.median(counts), expected + 1)) & (last_numbers < expected)
    is_long = (counts > counts[0]) & (last_numbers > expected)
    if len(rows := np.flatnonzero(((is_short | is_long) & is_number.any(axis=1))[1:]) + 1):
        can_skip = table.options.by_row and not table.is_reference and len(rows) < len(counts) / 2
        raise table.create_error(
            f"There are {counts[rows[0]]} cells in line {table.rows[rows[0]] + 1} and {counts[0]} "
            "in the header, so values may be in the wrong columns. Correct the separators"
            + (f", or pass {table.format_skip(rows)}." if can_skip else ".")
        )


def _normalize_names(names: list[str], decimal: DecimalMark) -> list[str]:
    """Write wavelengths with a decimal point and without thousands separators."""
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


def _compute_fraction_in_range(row: FloatArray, others: FloatArray) -> float:
    """Return the fraction of the numbers in `row` that lie in or near their column's range."""
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    return float(((row >= 2 * low - high) & (row <= 2 * high - low))[~np.isnan(row)].mean())


def _is_header_missing(table: Table) -> bool:
    """Return whether the first row holds measurements."""
    header, is_known, name = table.numbers[0], ~np.isnan(table.numbers[0]), table.get_row(0)[0]
    is_titled = IDENTIFIER.fullmatch(name) or _ANNOTATION.fullmatch(name) or AXIS_NAME.match(name)
    if is_known.mean() < 0.5 or is_titled:
        return False
    if is_monotonic(header[is_known]):
        steps = abs(np.diff(header[is_known]))
        is_even = np.ptp(steps) < 0.2 * steps.min()
        if is_even or (len(steps) > 6 and not is_monotonic(table.numbers[-1, is_known])):
            return False
    return _compute_fraction_in_range(header, table.numbers[1:]) > 0.7


def _check_header(table: Table) -> None:
    if _is_header_missing(table):
        raise table.create_error(
            f"{table.format_location(0).capitalize()} ({format_list(table.get_row(0), 3)}) looks "
            f"like measurements, not like a header. Add a {table.row_noun} of names before it, "
            "or pass header=False."
        )


def _check_samples(table: Table) -> None:
    """Reject rows of numbers that are not samples: a second axis, annotations, summaries."""
    numbers, is_known = table.numbers, ~np.isnan(table.numbers[1])
    labels = table.get_text(ALL, np.flatnonzero(table.is_text[1:, :3].any(axis=0))).T.tolist()
    steps = np.diff(numbers[1, is_known])
    if len(numbers) > 4 and len(steps) > 3 and (steps > 0).any() != (steps < 0).any():
        is_named = any(AXIS_NAME.match(column[1]) for column in labels)
        if is_named or _compute_fraction_in_range(numbers[1], numbers[2:]) < 0.1:
            # Of a saved row index and an axis, the axis is the better header.
            if is_counter(numbers[0, is_known]) and numbers[0, is_known][0] <= 1:
                _raise_invalid_rows(table, [1], "the axis, after a saved index", skip=[0])
            _raise_invalid_rows(table, [1], "a second header with an axis")
    for column in labels:
        summaries = {label for label in column[1:] if _SUMMARY.fullmatch(label)}
        # A class named "SD" would recur.
        if rows := sorted(column.index(s) for s in summaries if column.count(s) == 1):
            _raise_invalid_rows(table, rows, "a summary")
    names = table.get_column(0) if table.is_transposed else []
    if rows := [i for i, name in enumerate(names) if i and _ANNOTATION.fullmatch(name)]:
        rows = sorted({*rows, *np.flatnonzero(np.isnan(numbers[1:]).all(axis=1)) + 1})
        _raise_invalid_rows(table, rows, "an annotation of the variables")
    last, others = numbers[-1], numbers[1:-1]
    if len(others) > 2 and "" in table.get_row(-1):  # a summary without a label
        spread = np.ptp(others, axis=0)
        is_varied = np.isfinite(last) & (spread > 0)
        for noun, values in (("mean", others.mean(axis=0)), ("total", others.sum(axis=0))):
            if is_varied.sum() > 2 and (abs(last - values) <= 0.01 * spread)[is_varied].all():
                _raise_invalid_rows(table, [-1], f"the {noun} of the others")


def _raise_invalid_rows(
    table: Table, rows: list[int], kind: str, skip: Sequence[int] = ()
) -> NoReturn:
    label = table.format_row(rows[0])
    raise table.create_error(
        f"{label[0].upper()}{label[1:]} looks like {kind}, not like a sample. Pass "
        f"{table.format_skip(skip or rows)}, or give it a sample's name if it is one."
    )

"""Classify the columns of a table, and select those of X."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NoReturn

import numpy as np

from chemlesson.arrays import FloatArray
from chemlesson.datasets.axis import parse_axis_label
from chemlesson.formatting import format_list
from chemlesson.io.numbers import is_ambiguous, is_number
from chemlesson.io.table import ALL, Table

type VariableSelection = Sequence[str | float] | str | float | slice

MIN_SERIES_LENGTH = 20
NO_MEASUREMENTS = (
    "The table has no measurements. If it holds the reference values, read the file or sheet "
    "with the measurements, and name this one in references=."
)

IDENTIFIER = re.compile(
    r"(sample|specimen|subject|patient|spectrum|row|vial|tube|lab)?[ _.-]*"
    r"(id|idx|index|name|no|nr|number|code|#)?\.?|.*[ _.-](id|no|nr|#)\.?|.*(?-i:[a-z]I[Dd])"
    r"|samples|unnamed: \d+|样品(编号|名称)?|样本(编号)?|编号|序号",
    re.I,
)
DESIGN_FACTOR = re.compile(
    r"((measurement|analysis|acquisition|run)[ _.-]?)?"
    r"(batch|plate|date|day|week|lot|operator|supplier|instrument|run|rep|replicate|group|class"
    r"|label|set|fold|inj|injection|order|seq|sequence|timestamp)[ _.-]*(id|no|number|order)?"
    r"|批次|批号|日期|(进样|测量)?顺序",
    re.I,
)
AXIS_NAME = re.compile(r"wave|raman.?shift|lambda|波长|波数|(nm|cm-1|ppm|m/z)$", re.I)
_COVARIATE = re.compile(r"(age|sex|gender|年龄|性别)([ _(\[].*)?", re.I)
# A fraction with a unit or the other decimal mark, a percentage, or a bracketed negative.
FORMATTED_NUMBER = re.compile(
    r"[-+−]?(\d*[.,]\d+(e[-+−]?\d+)? ?[^\s\d.,]{0,6}|\d+\s?[%\uff05])|\(\d[\d., ]*%?\)", re.I
)
# Also a censored value or a spreadsheet error.
_MALFORMED_NUMBER = re.compile(
    rf"[<>≤].*|#[a-z].*|n\.?d\.?|b?lo[dq]|{FORMATTED_NUMBER.pattern}", re.I
)


def is_identifier(table: Table, column: int) -> bool:
    """Test the name, except that "NO" or "Acid no." with fractions is a measurement."""
    name = table.names[column]
    may_be_measured = name == "NO" or (column and re.search(r"^$|no\.?$", name, re.I))
    is_measured = may_be_measured and (table.numbers[:, column] % 1 > 0).any()
    return bool(IDENTIFIER.fullmatch(name)) and not is_measured


def is_monotonic(values: FloatArray) -> bool:
    """Return whether three or more values strictly increase or strictly decrease."""
    steps = np.diff(values)
    return len(values) > 2 and bool((steps > 0).all() or (steps < 0).all())


def is_counter(values: FloatArray) -> bool:
    """Return whether the values number the rows. A few that start above 1 may be temperatures."""
    is_long = len(values) > (2 if values.min() <= 1 else 5)
    return bool(is_long and values[0] % 1 == 0 and (np.diff(np.sort(values)) == 1).all())


def select_variables(
    table: Table, variables: VariableSelection | None, reserved: Collection[int | None]
) -> list[int]:
    """Return the columns of X. `reserved` holds those of the target and the groups."""
    if variables is None:
        columns = _infer_variables(table, [i for i in range(len(table.names)) if i not in reserved])
    elif isinstance(variables, slice):
        first = 0 if variables.start is None else table.find_column(variables.start)
        last = len(table.names) - 1 if variables.stop is None else table.find_column(variables.stop)
        span = range(min(first, last), max(first, last) + 1, variables.step or 1)
        columns = [i for i in span if i not in reserved]
    else:
        selected = [variables] if isinstance(variables, str | float | int) else variables
        columns = [table.find_column(name) for name in selected]
        if conflicts := format_list(table.names[i] for i in columns if i in reserved):
            raise ValueError(f"variables holds {conflicts}, a target or group. Remove it.")
    if not columns:
        raise table.create_error(f"{NO_MEASUREMENTS} Otherwise, list X in variables.")
    counts = Counter(table.names[i] for i in columns)
    if repeated := format_list(name for name in counts if counts[name] > 1):
        raise table.create_error(f"More than one variable is named {repeated}. Rename them.")
    check_numeric(table, columns)
    return columns


def _infer_variables(table: Table, free: list[int]) -> list[int]:
    names = table.names
    for i in free:
        if i and not names[i] and not (is_missing := np.isnan(table.numbers[:, i])).all():
            raise table.create_error(
                f"Cell {table.columns[i] + 1} of {table.format_location(int(is_missing.argmin()))} "
                "is a number without a name in the header. Name it, join a header of two rows "
                "into one, or name the columns of X in variables."
            )
    series = defaultdict(list)  # "wl1", "wl2", ... share the key "wl#", and an axis has None
    positions = [parse_axis_label(name) for name in names]
    for i in free if table.has_header else []:
        key = re.sub(r"\d+(\.\d+)?", "#", names[i].lower(), count=1)
        series[None if positions[i] is not None else key].append(i)
    has_axis = is_monotonic(np.array([positions[i] for i in series[None]]))
    candidates = [s for s in series.values() if len(s) >= MIN_SERIES_LENGTH]
    longest = max(candidates + [series[None]] * has_axis, key=len, default=[])
    is_axis = has_axis and longest is series[None]
    if not is_axis:
        _check_orientation(table, free)
    others = _find_measurements(table, sorted(set(free) - set(longest)))
    all_columns = sorted(longest + others)
    if len(longest) > len(others):
        second_length = max(len(s) for s in [[], *series.values()] if s is not longest)
        has_second_series = second_length > max(3, len(longest) / 10)
        is_interrupted = any(longest[0] < i < longest[-1] for i in others)
        has_many_others = len(others) >= MIN_SERIES_LENGTH and not is_axis
        if others and (has_second_series or is_interrupted or has_many_others):
            _raise_ambiguous_columns(table, others, all_columns, "are not part of the main series")
        return longest
    if is_axis and 3 * len(longest) > len(others):
        _raise_ambiguous_columns(table, others, all_columns, "lie outside the axis")
    if covariates := _find_covariates(table, all_columns):
        _raise_ambiguous_columns(table, covariates, all_columns, "may be identifiers or covariates")
    return all_columns


def _check_orientation(table: Table, free_columns: list[int]) -> None:
    """Reject a table whose rows are the points of a spectrum."""
    for i in {0, 1}.intersection([] if table.is_transposed else free_columns):
        name, values = table.names[i], table.numbers[:, i]
        if not is_monotonic(values) or table.is_text[:, :i].any():
            continue
        steps = abs(np.diff(values))
        is_even = len(values) >= 20 and values.min() > 100 and np.ptp(steps) < steps.min() / 2
        may_be_names = is_counter(values) and (name or len(values) < 200)
        if AXIS_NAME.match(name) or (is_even and not may_be_names):
            raise table.create_error(
                f"Column {table.columns[i] + 1} ({name!r}) looks like the axis of a spectrum. If "
                'each sample is a column, pass samples="columns". If not, name X in variables.'
            )


def _find_measurements(table: Table, columns: list[int]) -> list[int]:
    """Keep the columns that hold mostly numbers, and do not label or count the samples."""
    measurements, text_columns = [], [i for i in columns if table.is_text[:, i].any()]
    texts = dict(zip(text_columns, table.get_text(ALL, text_columns).T, strict=True))
    for i in columns:
        is_label = is_identifier(table, i) or DESIGN_FACTOR.fullmatch(table.names[i])
        if is_label or is_counter(numbers := table.numbers[:, i]):
            continue
        values = numbers[~np.isnan(numbers)]
        cells = texts[i][table.is_text[:, i]] if i in texts else []
        words = [cell for cell in cells if not _MALFORMED_NUMBER.fullmatch(cell)]
        if len(values) + len(cells) > 2 * len(words) or len(set(values)) > len(set(words)) > 0:
            measurements.append(i)
    return measurements


def _find_covariates(table: Table, columns: list[int]) -> list[int]:
    """Return columns that differ from the named variables in position and type, or in name."""
    numbers = table.numbers
    is_integer = ~(numbers > np.floor(numbers)).any(axis=0)[columns]
    is_integer &= ~np.isnan(numbers).all(axis=0)[columns]
    leading_count = int(is_integer.argmin()) if columns and is_integer.mean() <= 0.5 else 0
    if leading_count > len(columns) / 3 or is_integer.sum() > leading_count + len(columns) / 4:
        leading_count = 0  # integers are ordinary in this table
    if columns[:1] == [0] and is_integer[0] and len(numbers) > 7 and is_monotonic(numbers[:, 0]):
        leading_count = max(leading_count, 1)
    found = columns[:leading_count]
    found += [i for i in columns[leading_count:] if _COVARIATE.fullmatch(table.names[i])]
    return found if len(found) < len(columns) else []


def _raise_ambiguous_columns(
    table: Table, ambiguous: list[int], columns: list[int], cause: str
) -> NoReturn:
    raise table.create_error(
        f"The numeric columns {format_list(table.names[i] for i in ambiguous)} {cause}. To keep "
        f"them out of X, pass {_format_variables(table, sorted(set(columns) - set(ambiguous)))}. "
        f"To include them, pass {_format_variables(table, columns)}."
    )


def _format_variables(table: Table, columns: list[int]) -> str:
    names = [table.names[i] for i in columns]
    if len(names) > 3 and columns == list(range(columns[0], columns[-1] + 1)):
        return f"variables=slice({names[0]!r}, {names[-1]!r})"
    return f"variables={names}"


def check_numeric(table: Table, columns: list[int]) -> None:
    """Raise ValueError, with the argument that resolves it, if a cell in `columns` is text."""
    is_text = table.is_text[:, columns]
    if not is_text.any():
        return
    rows, affected = np.flatnonzero(is_text.any(axis=1)), is_text.any(axis=0)
    row, column = int(rows[0]), columns[is_text[rows[0]].argmax()]
    cell = table.get_row(row)[column]
    texts = list(dict.fromkeys(table.get_text(rows[:1000], columns)[is_text[rows[:1000]]]))
    heading_rows = rows[np.isnan(table.numbers[rows]).all(axis=1)]
    if row in heading_rows and not table.is_reference and not FORMATTED_NUMBER.fullmatch(cell):
        fix = f"If that {table.row_noun} is not a sample, pass {table.format_skip(heading_rows)}."
        fix += " If it starts a second table, move that table to another file." if row else ""
    elif is_number(cell):
        fix = "The table is read with the other decimal mark. Use one mark throughout."
        if is_ambiguous(cell):
            mark = "." if "," in cell else ","
            fix += f' If this mark separates thousands, pass decimal="{mark}".'
    elif len(texts) <= 10 and not FORMATTED_NUMBER.fullmatch(cell):
        fix = f"Correct it, or read it as missing with na_values={table.options.na_values + texts}."
    else:
        fix = "Remove units and other text from the numbers, and write a negative one with a minus."
    remaining = [i for i, has_text in zip(columns, affected, strict=True) if not has_text]
    if remaining and is_text[:, affected].mean() > 0.5:
        fix += f" To keep such columns out of X, pass {_format_variables(table, remaining)}."
    raise table.create_error(
        f"{table.names[column]!r} holds {cell!r} in {table.format_location(row)}, where a number "
        f"should be. {fix}"
    )

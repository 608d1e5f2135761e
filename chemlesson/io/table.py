"""A table under its header, and the rules that classify its columns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from chemlesson.arrays import FloatArray
from chemlesson.formatting import format_list, format_suggestion
from chemlesson.io.files import Source, find_sheets
from chemlesson.io.grid import Grid, Indices
from chemlesson.io.numbers import match_name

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


class MissingColumnError(ValueError):
    """The header has no column of the requested name, which is in `column`."""

    def __init__(self, message: str, column: object = None) -> None:
        super().__init__(message)
        self.column = column


@dataclass
class Table:
    """The samples under a header, with notes on the excluded rows."""

    source: Source
    grid: Grid
    na_values: list[str]  # the caller's arguments, which a suggested argument must extend
    skip: list[int]
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    is_reference: bool = False

    def find_column(self, name: object) -> int:
        """Return the index of a column, preferring an exact match of `name`."""
        found = [i for i, known in enumerate(self.names) if known == str(name).strip()]
        found = found or match_name(self.names, name)
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}. Rename all but one.")
        if found:
            return found[0]
        advice = format_suggestion(name, self.names)
        if sheets := find_sheets(self.source.path, name):
            advice = f" It is in sheet {format_list(sheets)}."
            advice += "" if self.is_reference else f" Pass references={sheets[0]!r}."
        elif not advice and not self.is_reference:
            advice = " If it is in a second file, name that file in references=."
        raise MissingColumnError(
            f"There is no column {name!r}.{advice} The header holds {format_list(self.names, 8)}.",
            name,
        )

    def is_identifier(self, column: int) -> bool:
        """Test the name, except that "NO" or "Acid no." with fractions is a measurement."""
        name = self.names[column]
        if not IDENTIFIER.fullmatch(name):
            return False
        may_be_measured = name == "NO" or (column and re.search(r"^$|no\.?$", name, re.I))
        return not (may_be_measured and (self.grid.numbers[:, column] % 1 > 0).any())

    def format_skip(self, rows: Indices) -> str:
        """Return the argument that omits `rows` as well as those already skipped."""
        return f"skip={sorted({*self.skip, *(self.grid.rows[list(rows)] + 1).tolist()})}"


@contextmanager
def describe_errors(source: Source) -> Iterator[None]:
    """Name the file and the sheet below the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        error.args = (f"{error}\n({source.description})",)
        raise error.with_traceback(None) from None


def is_monotonic(values: FloatArray) -> bool:
    """Return whether three or more values strictly increase or strictly decrease."""
    steps = np.diff(values)
    return len(values) > 2 and bool((steps > 0).all() or (steps < 0).all())


def is_counter(values: FloatArray) -> bool:
    """Return whether the values number the rows. A few that start above 1 may be temperatures."""
    is_long = len(values) > (2 if values.min() <= 1 else 5)
    return bool(is_long and values[0] % 1 == 0 and (np.diff(np.sort(values)) == 1).all())

"""A rectangle of parsed cells that keeps the file's own line and column numbers."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from chemlesson.arrays import BoolArray, IndexArray
from chemlesson.formatting import format_list, format_suggestion
from chemlesson.io.files import Source, find_sheets
from chemlesson.io.numbers import DecimalMark, detect_decimal, is_ambiguous, match_name, parse_cells

type Selection = Sequence[int] | IndexArray | BoolArray | slice

ALL = slice(None)


class MissingTargetError(ValueError):
    """The table has no values of the requested target."""


class Options(NamedTuple):
    """The arguments of `read_table` that apply to both the measurements and the references."""

    target: str | None
    by_row: bool
    encoding: str | None
    decimal: DecimalMark | None
    na_values: list[str]


class Table:
    """Cells as numbers. Their text is looked up on demand, since most of it is never needed."""

    def __init__(self, source: Source, options: Options, skip: list[int] | None) -> None:
        """Parse the lines of `source`. `skip` is None for references, which lack that option."""
        self.source, self.options, self.skip = source, options, skip or []
        self.is_reference, self.is_transposed, self.has_header = skip is None, False, True
        self.names: list[str] = []
        self.notes = [source.description]
        is_read = np.array([bool(record.strip()) for record in source.records], bool)
        is_read[[number - 1 for number in self.skip if options.by_row]] = False
        # The index in the file of each row and each column, from 0.
        self.rows, self.columns = np.flatnonzero(is_read), np.arange(source.width)
        if len(self.rows) < 2:
            raise self.create_error("No table was found. It needs a header and a row per sample.")
        self._parse_cells()

    def _parse_cells(self) -> None:
        """Set `decimal`, `is_text` and `numbers`, which is NaN where a cell is missing or text."""
        source, (*_, decimal, na_values) = self.source, self.options
        records = [source.records[line] for line in self.rows.tolist()]
        shape, counts = (len(records), source.width), source.field_counts[self.rows]
        typed = source.typed_numbers
        typed = np.broadcast_to(np.nan, shape) if typed is None else typed[self.rows]
        # Titles and the header do not decide the decimal mark.
        body = range(np.argmax(counts >= np.median(counts) - 1) + 1, len(records))
        untyped_cells = (
            cell.strip()
            for row in reversed(body)
            if "." in records[row] or "," in records[row]
            for cell, number in zip(records[row].split("\t"), typed[row].tolist(), strict=True)
            if isnan(number)
        )
        self.decimal = decimal or detect_decimal(untyped_cells, source.separator, source.path.name)
        numbers = np.fromiter(parse_cells(records, self.decimal, na_values), float).reshape(shape)
        np.copyto(numbers, typed, where=~np.isnan(typed))
        self.numbers, self.is_text = numbers, np.isinf(numbers)
        numbers[self.is_text] = np.nan

        group_mark, is_grouped = "," if self.decimal == "." else ".", np.zeros(shape, bool)
        for row in (row for row in body if not decimal and group_mark in records[row]):
            cells = map(str.strip, records[row].split("\t"))
            is_grouped[row] = [group_mark in cell and is_ambiguous(cell) for cell in cells]
        if (is_grouped := is_grouped & np.isnan(typed)).any():
            # Among fractions, "1,234" is more likely mistyped than grouped into thousands.
            self.is_text |= is_grouped & (numbers % 1 > 0).any(axis=0)
            numbers[self.is_text] = np.nan
            self.notes[0] += f" 1{group_mark}234 is read as 1234."
        codes = [next(parse_cells([code], "," if "," in code else ".", [])) for code in na_values]
        numbers[np.isin(numbers, codes)] = np.nan  # such as -999

    @property
    def row_noun(self) -> str:
        return "column" if self.is_transposed else "line"

    @property
    def is_filled(self) -> BoolArray:
        return self.is_text | ~np.isnan(self.numbers)

    def get_text(self, rows: Selection, columns: Selection) -> np.ndarray:
        """Return the text of the selected cells, as a 2-D array of strings."""
        indices = self.rows[rows].tolist(), self.columns[columns].tolist()
        lines, fields = indices[::-1] if self.is_transposed else indices
        split_count = max(fields, default=0) + 1
        splits = (self.source.records[line].split("\t", split_count) for line in lines)
        cells = np.array([split[field].strip() for split in splits for field in fields], object)
        cells = cells.reshape(len(lines), len(fields))
        return cells.T if self.is_transposed else cells

    def get_name(self, column: int) -> str:
        return self.names[column] or f"column {self.columns[column] + 1}"

    def get_row(self, row: int) -> list[str]:
        return self.get_text([row], ALL)[0].tolist()

    def get_column(self, column: int) -> list[str]:
        return self.get_text(ALL, [column])[:, 0].tolist()

    def select(self, rows: Selection = ALL, columns: Selection = ALL) -> None:
        """Discard all other rows and columns."""
        self.numbers, self.is_text = self.numbers[rows][:, columns], self.is_text[rows][:, columns]
        self.rows, self.columns = self.rows[rows], self.columns[columns]

    def transpose(self) -> None:
        self.numbers, self.is_text = self.numbers.T, self.is_text.T
        self.rows, self.columns = self.columns, self.rows
        self.is_transposed = not self.is_transposed

    def find_column(self, name: object) -> int:
        """Return the index of a column, preferring an exact match of `name`."""
        found = [i for i, known in enumerate(self.names) if known == str(name).strip()]
        found = found or match_name(self.names, name)
        if len(found) > 1:
            raise self.create_error(f"{len(found)} columns are named {name!r}. Rename all but one.")
        if found:
            return found[0]
        advice = format_suggestion(name, self.names)
        if sheets := find_sheets(self.source.path, name):
            advice = f" It is in sheet {format_list(sheets)}."
            advice += "" if self.is_reference else f" Pass references={sheets[0]!r}."
        elif not advice and not self.is_reference:
            advice = " If it is in a second file, name that file in references=."
        raise self.create_error(
            f"There is no column {name!r}.{advice} The header holds {format_list(self.names, 8)}.",
            MissingTargetError if name == self.options.target else ValueError,
        )

    def format_location(self, row: int) -> str:
        """Return "line 5" or "column 5"."""
        return f"{self.row_noun} {self.rows[row] + 1}"

    def format_row(self, row: int) -> str:
        """Return the location of a row with its first nonempty cell."""
        return f"{self.format_location(row)} ({next(filter(None, self.get_row(row)), '')[:60]!r})"

    def format_skip(self, rows: Selection) -> str:
        """Return the argument that omits `rows` as well as those already skipped."""
        return f"skip={sorted({*self.skip, *(self.rows[rows] + 1).tolist()})}"

    def create_error(self, message: str, error_type: type[ValueError] = ValueError) -> ValueError:
        """Return an error that names the file and the sheet below `message`."""
        return error_type(f"{message}\n({self.notes[0]})")

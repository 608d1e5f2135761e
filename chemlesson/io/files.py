"""File to cells: decode and split a text file, or read a workbook with calamine."""

import csv
import json
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from chemlesson.arrays import FloatArray
from chemlesson.checks import MAX_CELLS, MAX_FILE_BYTES
from chemlesson.formatting import format_list, format_suggestion
from chemlesson.io.numbers import is_number, match_name

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass
class Source:
    """The lines of a file or sheet, with tabs between the cells and no quoting."""

    path: Path
    description: str
    records: list[str]
    separator: str | None = None  # None for a workbook
    typed_numbers: FloatArray | None = None  # a workbook's numeric cells, which are never parsed

    def __post_init__(self) -> None:
        self.field_counts = np.array([record.count("\t") + 1 for record in self.records], int)
        self.width = int(self.field_counts.max(initial=0))
        _check_cell_count(len(self.records), self.width)
        for line in np.flatnonzero(self.field_counts < self.width):
            self.records[line] += "\t" * (self.width - self.field_counts[line])


def read_source(
    path: Path,
    sheet: str | int | None,
    encoding: str | None,
    by_row: bool,
    separator: str | None = None,
    *,
    column: str | None = None,
    excluded_sheet: str | None = None,
) -> Source:
    """Read a workbook or a text file. A known `column`, or the numbers, reveal its separator."""
    if not path.is_file():
        suggestion = format_suggestion(path.name, [file.name for file in path.parent.glob("*")])
        raise FileNotFoundError(
            f"There is no file {path.name!r} in {path.resolve().parent}.{suggestion} "
            "Put the file there, or give its full path."
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(
            f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "Export fewer samples or variables."
        )
    try:
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            return _read_workbook(path, sheet, by_row, excluded_sheet)
        with path.open("rb") as file:
            marked = json.detect_encoding(file.read(4))  # "utf-8" without a byte-order mark
        text = path.read_text(encoding if encoding and marked == "utf-8" else marked)
    except UnicodeError, LookupError:
        raise ValueError(
            f'{path.name} is not {encoding or "UTF-8"} text. Pass encoding="gbk" for Chinese '
            'Windows or encoding="cp1252" for Western Windows. A workbook must end in .xlsx '
            "or .xls."
        ) from None
    except CalamineError as error:
        raise ValueError(
            f"{path.name} cannot be opened as a workbook ({error}). If it is text, rename it to "
            "end in .csv. Otherwise save it again as .xlsx, without a password."
        ) from None
    separator = separator or _detect_separator(text[:1_000_000].split("\n", 1000)[:1000], column)
    return Source(path, f"Read from {path.name}.", _split_records(text, separator), separator)


def find_sheets(path: Path, column: object = None) -> list[str]:
    """Return the sheets of a workbook, or those with a cell `column` in their first 50 rows."""
    if path.suffix.lower() not in _WORKBOOK_SUFFIXES or not path.is_file():
        return []
    with suppress(CalamineError), CalamineWorkbook.from_path(path) as book:
        if column is None:
            return book.sheet_names
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        heads = {sheet.name: sheet.to_python(nrows=50) for sheet in sheets}
        return [name for name, rows in heads.items() if match_name(map(str, chain(*rows)), column)]
    return []  # read_source reports a damaged workbook


def _check_cell_count(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_CELLS:
        raise ValueError(
            f"The table spans {row_count:,} rows × {column_count:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Export fewer samples or variables."
        )


def _detect_separator(lines: list[str], column: str | None) -> str:
    """Return the separator that delimits `column`, or else that yields the most numbers."""
    lines = [line for line in lines if line]
    if column is not None:
        head = [line.replace('"', "") for line in lines[:50]]
        for separator in "\t;,|":
            if any(separator in s and match_name(s.split(separator), column) for s in head):
                return separator
        if match_name(head, column) and is_number(head[-1].strip()):  # a single column
            return "\t"
    sample = [line[:1000] for line in lines[:: 1 + len(lines) // 12]]

    def count_numbers(separator: str) -> int:
        rows = (next(csv.reader([s], delimiter=separator)) for s in sample if separator in s)
        return sum(is_number(cell.strip()) for row in rows if row[1:] for cell in row[:40])

    counts = {separator: count_numbers(separator) for separator in "\t;,|"}
    if not any(counts.values()) and not any("\t" in line or ";" in line for line in sample):
        counts[" "] = count_numbers(" ")  # the last resort, since spaces also occur within cells
    return max(counts, key=lambda s: (counts[s], s in "".join(sample).replace(" ", "")))


def _split_records(text: str, separator: str) -> list[str]:
    """Return a record for each line. The continuation lines of a quoted cell give empty ones."""
    if '"' not in text and separator != " ":
        text = text if separator == "\t" else text.replace("\t", " ")
        return text.replace(separator, "\t").split("\n")
    lines, records = [line.strip(" ") + "\n" for line in text.split("\n")], list[str]()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in reader:
            continuations = [""] * (reader.line_num - len(records) - 1)
            multiline_cells = [cell for cell in cells if "\n" in cell] if continuations else []
            if any(cell.count(separator) >= max(2, len(cells) - 1) for cell in multiline_cells):
                break
            records += [_join_cells(cells), *continuations]
    if len(records) < len(lines):
        raise ValueError(
            f"A quotation mark in line {len(records) + 1} opens a cell that absorbs the following "
            "rows. Delete it or, if it is a ditto mark, write the value out."
        )
    return records


def _join_cells(cells: list[str]) -> str:
    record = "\0".join(cells).replace("\t", " ").replace("\r", "").replace("\n", " ")
    return record.replace("\0", "\t")


def _read_workbook(
    path: Path, sheet: str | int | None, by_row: bool, excluded_sheet: str | None
) -> Source:
    has_merged_cells = path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if sheet is None:
            visible = (s for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
            selected = [s.name for s in visible if s.name != excluded_sheet] or names
        else:
            selected = [n for n in names if n.casefold() == str(sheet).casefold()]
            selected = names[sheet:][:1] if isinstance(sheet, int) else selected
        if not selected:
            raise ValueError(f"There is no sheet {sheet!r}. Choose from {format_list(names)}.")
        for name in [*selected, selected[0]]:  # without a table anywhere, report on the first
            worksheet = book.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
            _check_cell_count(worksheet.total_height, worksheet.total_width)
            head = map(str, chain(*worksheet.to_python(nrows=100)))
            if min(worksheet.height, worksheet.width) > 1 and any(map(is_number, head)):
                break  # not a cover sheet
        cells = worksheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows: list[list[object]] = [list(row) for row in cells]
    # A cell merged across samples applies to each of them. A merged title does not.
    for (top, left), (bottom, right) in worksheet.merged_cell_ranges if has_merged_cells else []:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1] if by_row else []:
                row[left] = rows[top][left]
            if not by_row and any(rows[top][:left]):
                rows[top][left : right + 1] = [rows[top][left]] * len(rows[top][left : right + 1])
    description = f"Read from {path.name}, sheet {name!r}."
    if others := [other for other in names if other not in (name, excluded_sheet)]:
        description += f" Other sheets: {format_list(others)}."
    numbers = [[cell if type(cell) in (int, float) else np.nan for cell in row] for row in rows]
    records = [_join_cells(list(map(_format_cell, row))) for row in rows]
    return Source(path, description, records, typed_numbers=np.array(numbers, float, ndmin=2))


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)

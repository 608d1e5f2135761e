"""A rectangle of cells that keeps the file's own line and column numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chemlesson.arrays import BoolArray, FloatArray, IndexArray

type Indices = Sequence[int] | IndexArray


def compact_indices(indices: Indices) -> Indices | slice:
    """Return consecutive `indices` as a slice, which selects without a copy."""
    is_consecutive = len(indices) and (np.diff(indices) == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_consecutive else indices


@dataclass(frozen=True)
class Grid:
    """Cells as numbers. Their text is looked up on demand, since most of it is never needed."""

    records: list[str]  # each line of the file, with tabs between the cells
    numbers: FloatArray  # NaN where a cell is missing or text
    is_text: BoolArray
    rows: IndexArray  # the index in the file of each row, from 0
    columns: IndexArray
    is_transposed: bool = False

    @property
    def row_noun(self) -> str:
        return "column" if self.is_transposed else "line"

    @property
    def is_filled(self) -> BoolArray:
        return self.is_text | ~np.isnan(self.numbers)

    def format_location(self, row: int) -> str:
        """Return "line 5" or "column 5"."""
        return f"{self.row_noun} {self.rows[row] + 1}"

    def get_text(self, rows: Indices | None, columns: Indices | None) -> list[list[str]]:
        """Return the text of `rows` for each of `columns`. None selects all."""
        lines = (self.rows if rows is None else self.rows[np.asarray(rows, int)]).tolist()
        fields = (
            self.columns if columns is None else self.columns[np.asarray(columns, int)]
        ).tolist()
        if self.is_transposed:
            lines, fields = fields, lines
        split_count = max(fields, default=0) + 1
        if len(fields) == 1:  # much faster for the sample names of a tall table
            cells = [
                self.records[i].split("\t", split_count)[split_count - 1].strip() for i in lines
            ]
            return [[cell] for cell in cells] if self.is_transposed else [cells]
        splits = (self.records[i].split("\t", split_count) for i in lines)
        by_line = [[split[field].strip() for field in fields] for split in splits]
        return by_line if self.is_transposed else list(map(list, zip(*by_line, strict=True)))

    def get_row(self, row: int) -> list[str]:
        return self.transpose().get_column(row)

    def get_column(self, column: int) -> list[str]:
        return self.get_text(None, [column])[0]

    def transpose(self) -> Grid:
        arrays = self.numbers.T, self.is_text.T, self.columns, self.rows
        return Grid(self.records, *arrays, not self.is_transposed)

    def select_rows(self, selection: BoolArray | Indices | slice) -> Grid:
        key = compact_indices(np.arange(len(self.rows))[selection])
        return replace(
            self, numbers=self.numbers[key], is_text=self.is_text[key], rows=self.rows[key]
        )

    def select_columns(self, mask: BoolArray) -> Grid:
        return self.transpose().select_rows(mask).transpose()

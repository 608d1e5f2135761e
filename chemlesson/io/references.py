"""A second table of reference values, joined to the measurements."""

from collections import Counter
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from chemlesson.arrays import IndexArray
from chemlesson.formatting import format_list, format_suggestion
from chemlesson.io.files import find_sheets, read_source
from chemlesson.io.labels import Columns, infer_groups, read_columns, read_target
from chemlesson.io.layout import align_fields
from chemlesson.io.matching import find_key_pairs, match_names
from chemlesson.io.numbers import DecimalMark, match_name
from chemlesson.io.parsing import parse_grid
from chemlesson.io.table import MissingColumnError, Table, describe_errors

type ReferenceLocation = str | PathLike[str] | tuple[str | PathLike[str], str]


def _resolve_location(
    path: Path, location: ReferenceLocation, target: str | None
) -> tuple[Path, str | None]:
    if isinstance(location, tuple):
        return Path(location[0]).expanduser(), location[1]
    sheets, file = find_sheets(path), Path(str(location)).expanduser()
    if found := match_name(sheets, location):
        return path, sheets[found[0]]
    if sheets and not file.suffix and not file.is_file():
        raise ValueError(
            f"references={str(location)!r} is neither a file nor a sheet of {path.name}."
            f"{format_suggestion(location, sheets)} The sheets are {format_list(sheets)}."
        )
    if len(sheets := find_sheets(file, target) if target else []) > 1:
        raise ValueError(
            f"The sheets {format_list(sheets)} of {file.name} all have {target!r}. Choose one, "
            f"as in references={(str(location), sheets[0])}."
        )
    return file, next(iter(sheets), None)


@dataclass
class References:
    """A reference table, and the unmatched names of all the tables that were joined to it."""

    location: ReferenceLocation
    table: Table = field(init=False)
    sheet: str | None = None
    key_name: object = None
    unmatched_samples: list[str] = field(default_factory=list)
    unused_rows: dict[int, str] | None = None  # None before the first join

    def read(
        self,
        path: Path,
        target: str | None,
        by_row: bool,
        encoding: str | None,
        decimal: DecimalMark | None,
        na_values: list[str],
    ) -> None:
        """Read a sheet of the workbook `path`, or another file. It may have no numbers at all."""
        file, self.sheet = _resolve_location(path, self.location, target)
        source = read_source(file, self.sheet, encoding, True, column=target)
        with describe_errors(source):
            grid = parse_grid(source, [], decimal, na_values)[0]
            widths = grid.is_filled[:50].sum(axis=1)
            matches = [match_name(grid.get_row(row), target) for row in range(len(widths))]
            header_row = max(range(len(widths)), key=lambda row: (bool(matches[row]), widths[row]))
            first_row = int(np.argmax(widths >= widths[header_row] - 1))
            is_transposed = not by_row and matches[header_row] == [0] and first_row < header_row
            grid = grid.select_rows(slice(first_row if is_transposed else header_row, None))
            self.table = table = Table(source, grid, na_values, [], is_reference=True)
            if len(grid.rows) < 2:
                raise ValueError("The reference table needs a header and a row for each sample.")
            align_fields(table, can_skip=False)
            grid = grid.select_columns(grid.is_filled.any(axis=0))
            grid = grid.transpose() if is_transposed else grid
            table.names, table.grid = grid.get_row(0), grid.select_rows(slice(1, None))

    def get_sheet(self, path: Path) -> str | None:
        """Return the sheet of the references, if they are in the workbook `path`."""
        return self.sheet if path.resolve() == self.table.source.path.resolve() else None

    def find_shared_columns(self, table: Table) -> list[int]:
        """Return the columns of `table` that the references have too, which are never in X."""
        names = {name.casefold() for name in self.table.names if name}
        return [i for i, name in enumerate(table.names) if name.casefold() in names]

    def join(
        self, table: Table, columns: Columns, target: str | None
    ) -> tuple[Columns, pd.Series | None]:
        """Return the reference columns in the row order of `table`, and any groups they imply."""
        with describe_errors(self.table.source):
            y_column = None if target is None else self.table.find_column(target)
        indices = [i for i in range(len(self.table.names)) if i != y_column]
        rows, keys = self._match_rows(table, columns, read_columns(self.table, indices), target)
        # Unused rows, such as units or a footnote, must not decide the type of a column.
        used_rows = np.unique(rows[rows >= 0])
        used = replace(self.table, grid=self.table.grid.select_rows(used_rows))
        joined, groups = read_columns(used, indices), None
        if y_column is not None:
            with describe_errors(used.source):
                y = read_target(used, y_column)
            groups, joined[y_column] = infer_groups(used, joined, y), y

        def align_rows(values: pd.Series) -> pd.Series:
            return values.set_axis(used_rows).reindex(rows).reset_index(drop=True)

        if groups is not None:
            keys = align_rows(groups)
        elif len(used_rows) == (rows >= 0).sum():  # no replicates share a row
            keys = None
        return {i: align_rows(values) for i, values in joined.items()}, keys

    def _match_rows(
        self, table: Table, columns: Columns, own_columns: Columns, target: str | None
    ) -> tuple[IndexArray, pd.Series | None]:
        """Return the reference row of each measurement, or -1, and the names that matched."""
        own, pairs = self.table, find_key_pairs(table, columns, self.table, own_columns)
        row_count, reference_count = len(table.grid.rows), len(own.grid.rows)
        if self.unused_rows is not None and not pairs:
            raise MissingColumnError("The samples have no names to match.", target)
        table.notes.append(f"References: {own.source.description}")
        if pairs is None and row_count == reference_count:
            self.unused_rows = {}
            table.notes.append("Neither table has sample names, so rows are matched by position.")
            return np.arange(row_count), None
        if not pairs:
            raise ValueError(
                f"The {row_count:,} measurements cannot be matched to the {reference_count:,} rows "
                f"of the references, because {'neither' if pairs is None else 'only one'} table "
                "has sample names. Row numbers are not names. Give both tables a column 'sample'."
            )
        matches = [match_names(table.grid.get_column(i), own.grid.get_column(j)) for i, j in pairs]
        best = int(np.argmax([len(set(rows) - {-1}) for rows in matches]))
        rows, (i, j) = matches[best], pairs[best]
        names, reference_names = table.grid.get_column(i), own.grid.get_column(j)
        self.key_name = own_columns[j].name
        if repeated := [name for name, n in Counter(reference_names).items() if name and n > 1]:
            raise ValueError(
                f"The references have more than one row for {format_list(repeated)} in "
                f"{self.key_name!r}. Keep one row for each name. Replicate measurements can share "
                f"it.\n({own.source.description})"
            )
        unmatched = [
            names[k] or table.grid.format_location(k) for k in range(row_count) if rows[k] < 0
        ]
        self.unmatched_samples += unmatched
        has_values = np.delete(own.grid.is_filled, j, axis=1).any(axis=1)
        self.unused_rows = {
            row: reference_names[row]
            for row in np.setdiff1d(np.flatnonzero(has_values), rows).tolist()
            if reference_names[row] and (self.unused_rows is None or row in self.unused_rows)
        }
        if len(unmatched) == row_count:
            self.check_unmatched()
            raise MissingColumnError("No sample has a row in the references.", target)
        table.notes.append(f"Rows are matched by {self.key_name!r}.")
        for label, items in (
            ("Samples without a reference row", unmatched),
            (
                f"Reference rows without a sample in {table.source.path.name}",
                [*self.unused_rows.values()],
            ),
        ):
            table.notes += [f"{label}: {format_list(items, 12)}."] if items else []
        return rows, columns[i]

    def check_unmatched(self) -> None:
        """Raise ValueError if names are unmatched on both sides, which suggests a misspelling."""
        if self.unmatched_samples and self.unused_rows:
            raise ValueError(
                f"The samples {format_list(self.unmatched_samples)} have no reference row, and the "
                f"reference rows {format_list(self.unused_rows.values())} have no sample. Spell "
                "the names alike in both tables. If a sample has no reference value, give it a "
                f"row with only its name.\n({self.table.source.description})"
            )

"""A second table of reference values, whose rows are matched to the measurements by name."""

import re
from collections import Counter
from itertools import product
from os import PathLike
from pathlib import Path
from unicodedata import normalize

import numpy as np

from chemlesson.arrays import IndexArray
from chemlesson.formatting import format_list, format_suggestion
from chemlesson.io.files import find_sheets, read_source
from chemlesson.io.labels import Columns, find_name_columns, is_acquisition_column, read_columns
from chemlesson.io.layout import align_fields
from chemlesson.io.numbers import match_name
from chemlesson.io.table import MissingTargetError, Options, Table

type ReferenceLocation = str | PathLike[str] | tuple[str | PathLike[str], str]
type Pair = tuple[int, int]  # a column of the measurements, and one of the references

_ROW_NUMBER = re.compile(r"(#|no|nr|number|row|idx|index|unnamed: \d+|序号)?\.?", re.I)


class References:
    """The location of a reference table, and the unmatched names of all tables joined to it."""

    def __init__(self, path: Path, location: ReferenceLocation, target: str | None) -> None:
        """Resolve `location`: a sheet of the workbook `path`, a file, or a file and its sheet."""
        self.unmatched_samples: list[str] = []
        self.unused_names: list[str] | None = None  # None before the first join
        file, *sheets = location if isinstance(location, tuple) else [location]
        self.path, own_sheets = Path(file).expanduser(), find_sheets(path)
        if not sheets and (found := match_name(own_sheets, file)):
            self.path, sheets = path, [own_sheets[found[0]]]
        elif own_sheets and not self.path.suffix and not self.path.is_file():
            raise ValueError(
                f"references={str(file)!r} is neither a file nor a sheet of {path.name}."
                f"{format_suggestion(file, own_sheets)} The sheets are {format_list(own_sheets)}."
            )
        elif not sheets and target and len(sheets := [*find_sheets(self.path, target)]) > 1:
            raise ValueError(
                f"The sheets {format_list(sheets)} of {self.path.name} all have {target!r}. "
                f"Choose one, as in references={(str(file), sheets[0])}."
            )
        self.sheet = str(sheets[0]) if sheets else None

    def read_table(self, options: Options) -> Table:
        """Return the reference table, which may have no numbers at all."""
        source = read_source(self.path, self.sheet, options.encoding, True, column=options.target)
        table = Table(source, options, skip=None)
        widths = table.is_filled[:50].sum(axis=1)
        matches = [match_name(table.get_row(row), options.target) for row in range(len(widths))]
        header_row = max(range(len(widths)), key=lambda row: (bool(matches[row]), widths[row]))
        first_row = int(np.argmax(widths >= widths[header_row] - 1))
        is_transposed = not options.by_row and matches[header_row] == [0] and first_row < header_row
        table.select(slice(first_row if is_transposed else header_row, None))
        if len(table.rows) < 2:
            raise table.create_error("The references need a header and a row for each sample.")
        align_fields(table)
        table.select(columns=table.is_filled.any(axis=0))
        if is_transposed:
            table.transpose()
        table.names = table.get_row(0)
        table.select(slice(1, None))
        return table

    def align_rows(self, table: Table, columns: Columns, lookup: Table) -> Pair | None:
        """Give `lookup` one row for each row of `table`, and return the key column of each."""
        pairs, has_names = _find_key_pairs(table, columns, lookup)
        if self.unused_names is not None and not pairs:
            raise MissingTargetError("The samples have no names to match.")
        table.notes.append(f"References: {lookup.notes[0]}")
        if not pairs and (has_names or len(table.rows) != len(lookup.rows)):
            raise ValueError(
                f"The {len(table.rows):,} measurements cannot be matched to the "
                f"{len(lookup.rows):,} rows of the references, because "
                f"{'only one' if has_names else 'neither'} table has sample names. Row numbers "
                "are not names. Give both tables a column 'sample'."
            )
        if not pairs:
            self.unused_names = []
            table.notes.append("Neither table has sample names, so rows are matched by position.")
            return None
        matches = {p: _match_names(table.get_column(p[0]), lookup.get_column(p[1])) for p in pairs}
        i, j = max(matches, key=lambda pair: len(set(matches[pair]) - {-1}))
        rows, names, reference_names = matches[i, j], table.get_column(i), lookup.get_column(j)
        if repeated := [name for name, n in Counter(reference_names).items() if name and n > 1]:
            raise lookup.create_error(
                f"The references have more than one row for {format_list(repeated)} in "
                f"{lookup.get_name(j)!r}. Keep one row for each name. Replicates can share it."
            )
        unmatched = [names[k] or table.format_location(k) for k, row in enumerate(rows) if row < 0]
        has_values = np.delete(lookup.is_filled, j, axis=1).any(axis=1)
        unused = [reference_names[row] for row in np.setdiff1d(np.flatnonzero(has_values), rows)]
        previously_unused = set(unused if self.unused_names is None else self.unused_names)
        self.unused_names = unused = [name for name in unused if name and name in previously_unused]
        self.unmatched_samples += unmatched
        if len(unmatched) == len(rows):
            self.check_unmatched()
            raise MissingTargetError("No sample has a row in the references.")
        table.notes.append(f"Rows are matched by {lookup.get_name(j)!r}.")
        if unmatched:
            table.notes.append(f"Samples without a reference row: {format_list(unmatched, 12)}.")
        if unused:
            label = f"Reference rows without a sample in {table.source.path.name}"
            table.notes.append(f"{label}: {format_list(unused, 12)}.")
        # Unused rows, such as units or a footnote, must not decide the type of a column.
        lookup.select(np.where(rows < 0, rows.max(), rows))
        lookup.numbers[rows < 0], lookup.is_text[rows < 0] = np.nan, False
        return i, j

    def check_unmatched(self) -> None:
        """Raise ValueError if names are unmatched on both sides, which suggests a misspelling."""
        if self.unmatched_samples and self.unused_names:
            raise ValueError(
                f"The samples {format_list(self.unmatched_samples)} have no reference row, and the "
                f"reference rows {format_list(self.unused_names)} have no sample. Spell the names "
                "alike in both tables. If a sample has no reference value, give it a row with "
                f"only its name in {self.path.name}."
            )


def _find_key_pairs(table: Table, columns: Columns, lookup: Table) -> tuple[list[Pair], bool]:
    """Return the pairs of columns that could hold the names, and whether either table has any."""
    lookup_columns = read_columns(lookup, excluded=match_name(lookup.names, table.options.target))
    keys, lookup_keys = _find_keys(table, columns), _find_keys(lookup, lookup_columns)
    pairs = list(product(keys, lookup_keys))
    # If both tables have other names, consecutive numbers may only count the rows of each.
    pairs = [(i, j) for i, j in pairs if keys[i] and lookup_keys[j]] or pairs
    pairs = pairs or [  # otherwise, a column with the same header in both tables
        (i, j)
        for j, values in lookup_columns.items()
        for i in match_name(table.names, lookup.names[j])
        if i in columns
        and (j == 0 or values.is_unique)
        and not (_ROW_NUMBER.fullmatch(table.names[i]) and _is_consecutive(table, i))
    ]
    pairs.sort(key=lambda p: table.names[p[0]].casefold() != lookup.names[p[1]].casefold())
    may_have_names = any(
        0 in c and c[0].dtype.kind == "i" and c[0].is_unique and not _is_consecutive(t, 0)
        for t, c in ((table, columns), (lookup, lookup_columns))
    )
    return pairs, bool(keys or lookup_keys or may_have_names)


def _find_keys(table: Table, columns: Columns) -> dict[int, bool]:
    """Return the columns of sample names, and whether each is more than a count of the rows."""
    keys = {}
    for i in find_name_columns(table, columns):
        is_text = table.is_text[:, i].mean() > 0.5
        is_row_number = _ROW_NUMBER.fullmatch(table.names[i]) and not table.is_transposed
        if is_text or not (is_row_number or is_acquisition_column(table, i, columns[i])):
            keys[i] = not _is_consecutive(table, i)
    return keys


def _is_consecutive(table: Table, column: int) -> bool:
    numbers = table.numbers[:, column]
    return set(np.diff(numbers[~np.isnan(numbers)])) == {1}


def _match_names(names: list[str], reference_names: list[str]) -> IndexArray:
    """Return the index of each name in `reference_names`, or -1."""
    keys, reference_keys = (list(map(_normalize_name, n)) for n in (names, reference_names))
    if len(set(keys)) < len(set(names)) or len(set(reference_keys)) < len(set(reference_names)):
        keys, reference_keys = names, reference_names  # "a1" and "A1" are different samples here
    rows = {key: row for row, key in enumerate(reference_keys) if key}
    return np.array([rows.get(key, -1) for key in keys])


def _normalize_name(name: str) -> str:
    """Ignore letter case, spaces, and the difference between 1, 1.0 and 001."""
    name = "".join(normalize("NFKC", name).casefold().split())
    return re.sub(r"^0*(\d+)([.,]00?)?$", r"\1", name)

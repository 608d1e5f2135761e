"""Find the columns that name the samples of two tables, and match those names."""

import re
from itertools import product
from unicodedata import normalize

import numpy as np

from chemlesson.arrays import IndexArray
from chemlesson.io.labels import Columns, find_name_columns, is_acquisition_column
from chemlesson.io.numbers import match_name
from chemlesson.io.table import Table

_ROW_NUMBER = re.compile(r"(#|no|nr|number|row|idx|index|unnamed: \d+|序号)?\.?", re.I)


def find_key_pairs(
    table: Table, columns: Columns, references: Table, reference_columns: Columns
) -> list[tuple[int, int]] | None:
    """Return the pairs of columns that could hold the names, or None if neither table has any."""
    keys, reference_keys = _find_keys(table, columns), _find_keys(references, reference_columns)
    pairs = list(product(keys, reference_keys))
    # If both tables have other names, consecutive numbers may only count the rows of each.
    pairs = [(i, j) for i, j in pairs if keys[i] and reference_keys[j]] or pairs
    pairs = pairs or [  # otherwise, a column with the same header in both tables
        (i, j)
        for j, values in reference_columns.items()
        for i in match_name(table.names, references.names[j])
        if i in columns
        and (j == 0 or values.is_unique)
        and not (_ROW_NUMBER.fullmatch(table.names[i]) and _is_consecutive(table, i))
    ]
    pairs.sort(key=lambda p: table.names[p[0]].casefold() != references.names[p[1]].casefold())
    may_have_names = any(
        0 in c and c[0].dtype.kind == "i" and c[0].is_unique and not _is_consecutive(t, 0)
        for t, c in ((table, columns), (references, reference_columns))
    )
    return pairs if pairs or keys or reference_keys or may_have_names else None


def _find_keys(table: Table, columns: Columns) -> dict[int, bool]:
    """Return the columns of sample names, and whether each is more than a count of the rows."""
    keys = {}
    for i in find_name_columns(table, columns):
        is_text = table.grid.is_text[:, i].mean() > 0.5
        is_row_number = _ROW_NUMBER.fullmatch(table.names[i]) and not table.grid.is_transposed
        if is_text or not (is_row_number or is_acquisition_column(table, i, columns[i])):
            keys[i] = not _is_consecutive(table, i)
    return keys


def _is_consecutive(table: Table, column: int) -> bool:
    numbers = table.grid.numbers[:, column]
    steps = np.diff(numbers[~np.isnan(numbers)])
    return len(steps) > 0 and bool((steps == 1).all())


def match_names(names: list[str], reference_names: list[str]) -> IndexArray:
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

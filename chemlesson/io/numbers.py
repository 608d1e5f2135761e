"""The definition of a number, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf, isnan, nan
from typing import Literal

type DecimalMark = Literal[".", ","]

DECISIVE_MARGIN = 100  # cells in favor of one decimal mark

_GROUP_MARKS = " '\u2019\u00a0\u202f"  # these can only separate thousands
_FULL_WIDTH = {code + 0xFEE0: code for code in b"+-.0123456789"}  # from East Asian keyboards
_NUMBER = {
    decimal: re.compile(
        rf"[-+−]?(?=[{decimal}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_GROUP_MARKS}]\d{{3}})+)"
        rf"([{decimal}]\d*)?([eE][-+−]?\d+)?"
    )
    for decimal, other in (".,", ",.")
}
# Both tables disable the underscore, which `float` accepts between digits.
_TO_DECIMAL_POINT = {".": str.maketrans("_", "\0"), ",": str.maketrans("_,.", "\0.,")}
_TO_PYTHON = str.maketrans("−", "-", "," + _GROUP_MARKS)
_NA_VALUES = ["", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null"]  # `float` parses "NaN"


def parse_number(text: str, decimal: DecimalMark) -> float:
    """Return the value of `text`, or NaN if it is not a number."""
    text = text if text.isascii() else text.translate(_FULL_WIDTH)
    if not _NUMBER[decimal].fullmatch(text):
        return nan
    return float(text.translate(_TO_DECIMAL_POINT[decimal]).translate(_TO_PYTHON))


def parse_cells(records: list[str], decimal: DecimalMark, na_values: list[str]) -> Iterator[float]:
    """Yield the value of each tab-separated cell: NaN if it is missing, and infinite if text."""
    translation = _TO_DECIMAL_POINT[decimal]
    missing = {text.translate(translation) for text in _NA_VALUES + na_values}
    for record in records:
        for cell in record.translate(translation).split("\t"):
            try:
                yield float(cell or "nan")  # much faster than parse_number
            except ValueError:
                number = parse_number(cell.strip(), ".")
                yield nan if cell.strip() in missing else inf if isnan(number) else number


def is_number(text: str) -> bool:
    """Return whether `text` is a number with either decimal mark."""
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def match_name(names: Iterable[str], name: object) -> list[int]:
    """Return the indices of the names that equal `name` as a number, or in any case and spacing."""
    if not isnan(number := parse_number(str(name), ".")):
        return [i for i, known in enumerate(names) if parse_number(known, ".") == number]
    words = str(name).casefold().split()
    return [i for i, known in enumerate(names) if known.casefold().split() == words]


def is_ambiguous(text: str) -> bool:
    """Return whether the value of `text` depends on the decimal mark, as in "1,234"."""
    return text[-4:-3] in (".", ",") and all(number.fullmatch(text) for number in _NUMBER.values())


def detect_decimal(cells: Iterable[str], separator: str | None, file_name: str) -> DecimalMark:
    """Return the decimal mark with which more of the cells are numbers."""
    margin, ambiguous = 0, None
    for cell in islice((cell for cell in cells if "." in cell or "," in cell), 20_000):
        margin += bool(_NUMBER["."].fullmatch(cell)) - bool(_NUMBER[","].fullmatch(cell))
        # "1.234" is ambiguous only where semicolons suggest a locale with decimal commas.
        if ("," in cell or separator == ";") and is_ambiguous(cell):
            ambiguous = cell
        if abs(margin) > DECISIVE_MARGIN:
            break
    if ambiguous and not margin:
        raise ValueError(
            f"In numbers such as {ambiguous!r} in {file_name}, the mark could be a decimal mark or "
            'could separate thousands. Pass the decimal mark: decimal="," or decimal=".".'
        )
    return "," if margin < 0 else "."

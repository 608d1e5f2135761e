"""The column "set", which marks each row as calibration or test."""

import re

import pandas as pd

_LABEL = re.compile(
    r"(?:(?P<calibration>cal|calib|calibration|train|training|校正|训练)"
    r"|(?P<validation>val|valid|validation|验证)"
    r"|(?P<test>test|testing|pred|prediction|hold.?out|external|测试|预测))"
    r"[ _-]?(?:set|集)?"
)


def parse_set_labels(meta: pd.DataFrame) -> pd.Series | None:
    """Return "calibration", "test" or NaN for each row, or None if no column marks a split.

    The result has the name of that column, which is "set" in any letter case.
    """
    if not (names := [name for name in meta if str(name).strip().casefold() == "set"]):
        return None
    cells = ["" if pd.isna(cell) else str(cell).strip().casefold() for cell in meta[names[0]]]
    labels = [match.lastgroup if (match := _LABEL.fullmatch(cell)) else None for cell in cells]
    known_count, unknown_count = sum(map(bool, labels)), labels.count(None) - cells.count("")
    # Unknown cells beside "test" alone are another factor, such as test and control.
    if not known_count or unknown_count >= (known_count if "calibration" in labels else 1):
        return None
    # Beside a test set, a validation set serves to choose the model.
    role = "calibration" if "test" in labels else "test"
    return pd.Series([role if x == "validation" else x for x in labels], meta.index, name=names[0])


def has_marked_split(meta: pd.DataFrame) -> bool:
    """Return whether the column "set" marks both calibration rows and test rows."""
    labels = parse_set_labels(meta)
    return labels is not None and labels.nunique() == 2

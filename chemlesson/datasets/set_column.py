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
    cells = meta[names[0]].astype(str).fillna("").str.strip().str.casefold()
    labels = cells.map(lambda cell: match.lastgroup if (match := _LABEL.fullmatch(cell)) else None)
    # Unknown cells beside "test" alone are another factor, such as test and control.
    max_unknown_count = labels.count() - 1 if (labels == "calibration").any() else 0
    if labels.count() == 0 or (labels.isna() & (cells != "")).sum() > max_unknown_count:
        return None
    # Beside a test set, a validation set serves to choose the model.
    return labels.replace("validation", "calibration" if (labels == "test").any() else "test")


def has_marked_split(meta: pd.DataFrame) -> bool:
    """Return whether the column "set" marks both calibration rows and test rows."""
    labels = parse_set_labels(meta)
    return labels is not None and labels.nunique() == 2

"""The spectral axis: whether a table has one, its positions, and the gaps in it."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray

MIN_NEIGHBOR_CORRELATION = 0.9
MIN_SMOOTH_FRACTION = 0.75  # of the steps; in a sorted peak list it is about one third
MAX_STEP_RATIO = 3  # a longer step, relative to those around it, is a gap
_AXIS_LABEL = re.compile(
    r"(-?\d+(?:\.\d*)?(?:e[-+]\d+)?)\s*[(\[]?(?:nm|µm|um|cm-1|cm⁻¹|1/cm|ppm)?[)\]]?", re.I
)


def parse_axis_label(name: object) -> float | None:
    """Return the position that `name` stands for, or None if it is not an axis label."""
    return float(match[1]) if (match := _AXIS_LABEL.fullmatch(str(name))) else None


def parse_axis(names: Iterable[object]) -> FloatArray | None:
    """Return the names as numbers, or None if any of them is not an axis label."""
    positions = [parse_axis_label(name) for name in names]
    return None if None in positions else np.array(positions, float)


def has_spectra(X: pd.DataFrame) -> bool:
    """Return whether the columns are points of a spectrum, and not separate variables."""
    return _has_smooth_axis(X.columns) or _has_correlated_neighbors(X)


def find_segments(names: pd.Index) -> list[slice]:
    """Return the runs of columns between the gaps in the axis. Without an axis there is one."""
    positions, starts = parse_axis(names), []
    if positions is not None:
        steps = pd.Series(np.diff(positions))
        ratios = steps / steps.rolling(5, min_periods=1, center=True).median()
        starts = (np.flatnonzero((ratios < 0) | (ratios > MAX_STEP_RATIO)) + 1).tolist()
    return [slice(*bounds) for bounds in pairwise([0, *starts, len(names)])]


def _has_smooth_axis(names: pd.Index) -> bool:
    """Return whether the names are monotonic, with most steps within a factor 2 of the last."""
    positions = parse_axis(names)
    if positions is None or len(names) < 3 or names.identical(pd.RangeIndex(len(names))):
        return False  # 0, 1, 2, ... are pandas' labels for columns without names
    steps = np.diff(positions) * np.sign(positions[-1] - positions[0])
    if steps.min() <= 0:
        return False
    return bool(np.mean(abs(np.diff(np.log2(steps))) < 1.01) >= MIN_SMOOTH_FRACTION)


def _has_correlated_neighbors(X: pd.DataFrame) -> bool:
    values = np.ma.masked_invalid(X.iloc[:: 1 + len(X) // 200].to_numpy(dtype=float))
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    correlations = (scaled[:, 1:] * scaled[:, :-1]).mean(axis=0).compressed()
    return len(correlations) > 0 and bool(np.median(correlations) > MIN_NEIGHBOR_CORRELATION)

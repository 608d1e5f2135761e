"""The check for other columns that go with the response."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincc

from chemlesson.arrays import FloatArray
from chemlesson.audit.analysis import Analysis
from chemlesson.audit.findings import Finding
from chemlesson.formatting import format_list

MAX_LEVELS = 100
# The p-value, over all columns, and the adjusted R² at which an association fails or warns.
FAIL_LIMITS, WARNING_LIMITS = (0.001, 0.3), (0.01, 0.1)

_ACQUISITION_NAME = re.compile(
    r"(?<![a-z])(batch|date|day|run|order|inj|injection|seq|sequence|lot|plate|site|supplier|"
    r"operator|instrument)+(id|no|nr|num|number)?(?![a-z])"
    r"|批|日期|第.天|[测量定验集样]日|顺序|次序|进样|序列|板|地点|站点|中心|供应商|操作|仪器"
)
_SAMPLE_NAME = re.compile(r"(sample|specimen)[\W_]*(id|no|number)?\.?")
_LABEL_NAME = re.compile(
    r"(?<![a-z])(class|label|group|code|diagnosis)(?![a-z])|类别|标签|分组|组别|诊断"
)
_TIMESTAMP = (
    r"(?i)\d[-/.]\d\d?[-/.]\d|\d\d:\d\d|\d:\d\d(?::| ?[ap]m)|\d[ -][a-z]{3,9}[ -]\d\d|, \d{4}"
)


class _Association(NamedTuple):
    p_value: float
    r2: float
    column: pd.Series
    is_categorical: bool


def compute_basis(values: pd.Series, is_categorical: bool) -> FloatArray:
    """Return orthonormal centered columns that span the categories, or the ranks."""
    table = pd.get_dummies(values.astype(str), drop_first=True) if is_categorical else values.rank()
    matrix = table.to_numpy(dtype=float).reshape(len(values), -1)
    return np.linalg.qr(matrix - matrix.mean(axis=0)).Q


def check_confounding(analysis: Analysis) -> Finding:
    """Test each other column for an association with the response, one row for each specimen."""
    data, has_classes = analysis.study.calibration, analysis.study.task == "classification"
    keys = {"specimen": analysis.specimens, "class": analysis.inputs.target * has_classes}
    is_first, y = ~pd.DataFrame(keys).duplicated().to_numpy(), analysis.study.response
    associations, factors, copies = {}, set(), []
    for name, column in data.meta.items():
        if data.groups is not None and name == data.groups.name:
            continue
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()
        values = column[is_first]
        if (readings := _parse_timestamps(values)) or _ACQUISITION_NAME.search(words):
            factors.add(name)
        elif _SAMPLE_NAME.fullmatch(words) or _is_row_counter(values):
            continue
        elif has_classes and _LABEL_NAME.search(words) and _is_relabeling(column, y):
            copies.append(name)
            continue
        if tests := _test_readings([values, *readings], y[is_first], has_classes):
            strongest = min(tests, key=lambda test: test.p_value)
            associations[name] = strongest._replace(p_value=strongest.p_value * len(tests))

    failures, warnings, questions = list[str](), list[str](), []
    for name, test in sorted(associations.items(), key=lambda item: item[1].p_value):
        is_strong, is_present = (
            test.p_value * len(associations) < max_p and test.r2 > min_r2
            for max_p, min_r2 in (FAIL_LIMITS, WARNING_LIMITS)
        )
        if is_present and name in factors:
            sentence = _describe_association(test, y[is_first], has_classes)
            (failures if is_strong else warnings).append(sentence)
        elif is_present:
            questions.append(name)
    sentences = [*failures, *warnings][:5]
    if sentences:
        sentences.append(
            "The model may have learned that in place of the response, and no cross-validation on "
            "these samples can tell."
        )
    if questions:
        sentences.append(
            f"The response goes with {format_list(questions, 12)}. Could that have changed the "
            "measurements by a route of its own? If it is only a second response, or restates the "
            "first, list it among the columns to ignore."
        )
    if sentences:
        return Finding("fail" if failures else "warning", " ".join(sentences))
    note = f" The classes are only restated in {format_list(copies)}." if copies else ""
    if not associations:
        return Finding(
            "skipped", f"The table records no batch, day, supplier or run order to test.{note}"
        )
    return Finding(
        "pass",
        f"The response is not clearly associated with {format_list(associations, 12)}.{note}",
    )


def _parse_timestamps(column: pd.Series) -> list[pd.Series]:
    """Return the times and the days of a column of timestamps, read month first and day first."""
    texts = column.astype(str).str.replace("[年月]", "-", regex=True).str.replace("日", " ")
    if not texts.dropna().str.contains(_TIMESTAMP).mean() > 0.5:
        return []
    readings: list[pd.Series] = []
    for dayfirst in (False, True):
        times = pd.to_datetime(texts, errors="coerce", dayfirst=dayfirst, utc=True, format="mixed")
        for reading in (times, times.dt.date):
            if times.count() > texts.count() / 2 and not any(map(reading.equals, readings)):
                readings.append(reading)
    return readings


def _is_row_counter(column: pd.Series) -> bool:
    is_integer = column.dtype.kind in "iuf" and (column % 1 == 0).all()
    return is_integer and column.is_monotonic_increasing and column.is_unique


def _is_relabeling(column: pd.Series, y: pd.Series) -> bool:
    return np.array_equal(column.factorize()[0], y.factorize()[0])


def _test_readings(
    readings: list[pd.Series], y: pd.Series, has_classes: bool
) -> list[_Association]:
    """Test each reading of a column as categories and as an order, where it can be either."""
    tests = []
    for column in readings:
        rows, n_levels = column.notna().to_numpy(), column.nunique()
        n_rows = rows.sum()
        if min(n_levels, y[rows].nunique()) < 2 or n_rows < 4:
            continue
        kinds = [True] if n_levels <= min(MAX_LEVELS, n_rows / 2) else []
        kinds += [False] if n_levels > 2 and column.dtype.kind in "iufMm" else []
        for is_categorical in kinds:
            basis = compute_basis(column[rows], is_categorical)
            correlations = basis.T @ compute_basis(y[rows], has_classes)
            # Pillai's trace gives a test of a table, of groups or of a trend, by the types.
            rank, size = min(correlations.shape), correlations.size
            trace = min(np.sum(correlations**2) / rank, 1)
            p_value = betaincc(size / 2, (rank * (n_rows - 1) - size) / 2, trace)
            unexplained = 1 - np.linalg.norm(correlations, 2) ** 2
            r2 = 1 - unexplained * (n_rows - 1) / (n_rows - 1 - basis.shape[1])
            tests.append(_Association(p_value, r2, column, is_categorical))
    return tests


def _describe_association(test: _Association, y: pd.Series, has_classes: bool) -> str:
    name = format_list([test.column.name])
    if not (has_classes and test.is_categorical):
        return f"The response is associated with {name} (R² {test.r2:.2f} on ranks)."
    counts = pd.crosstab(y.to_numpy(), test.column.to_numpy())
    if counts.shape[1] > len(counts) and ((counts > 0).sum() == 1).all():
        return f"Each of the {counts.shape[1]} values of {name} has only one class."
    others = counts.sum() - counts
    shares, other_shares = (table.div(table.sum(axis=1), axis=0) for table in (counts, others))
    # A class that comes entirely from one level is the most telling.
    excess = shares - other_shares
    label, level = (excess + ((shares == 1) & (excess > 0))).stack().idxmax()
    share = shares.at[label, level]
    return (
        f"{'All' if share == 1 else f'{share:.0%} of the'} {counts.loc[label].sum()} "
        f"{format_list([label])} specimens have {test.column.name} {format_list([level])}, "
        f"against {other_shares.at[label, level]:.0%} of the others."
    )

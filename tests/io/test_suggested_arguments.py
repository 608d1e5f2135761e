"""Each argument that an error suggests is extracted from the message and applied."""

import re

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from tests.io.tables import (
    AXIS,
    INTEGERS,
    METABOLITES,
    NAMES,
    format_csv,
    make_table,
    make_values,
    make_workbook,
)

ARGUMENT = re.compile(r"""\b\w+=(?:\[.*?\]|slice\(.*?\)|".*?")""")
X = make_values()
NAMED, SPECTRA = format_csv(make_table()), format_csv(make_table(AXIS))
SERIES = [f"nir{i}" for i in range(30)]
COUNTS = (X * 1000).round()


def apply_suggestion(read_text, cause, argument_index=0, **options):
    with pytest.raises(ValueError, match=cause) as error:
        read_text(**options)
    argument = ARGUMENT.findall(str(error.value))[argument_index]
    return read_text(**options | eval(f"dict({argument})"))


def insert_line(text, number, line):
    lines = text.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


def format_transposed(values=X, index=False, **leading_columns):
    table = pd.DataFrame(leading_columns).join(pd.DataFrame(values.T, columns=NAMES))
    return format_csv(table, index=index)


CENSORED = NAMED.replace(f",{X[0, 1]},", ",<LOD,").replace(f",{X[4, 2]},", ",n.d.,")
X_CENSORED = X.copy()
X_CENSORED[[0, 4], [1, 2]] = np.nan
BY_COLUMN = {"samples": "columns", "target": None}
CASES = {
    "covariate": (format_csv(make_table(age=INTEGERS)), {}, "'age'", X),
    "leading integers": (format_csv(make_table(cage=INTEGERS)), {}, "'cage'", X),
    "trailing covariate": (format_csv(make_table().assign(Age=INTEGERS)), {}, "'Age'", X),
    "identifier before counts": (
        format_csv(
            pd.DataFrame(COUNTS, pd.Index(sorted(INTEGERS), name="Mouse"), METABOLITES), index=True
        ),
        {"target": None},
        "'Mouse'",
        COUNTS,
    ),
    "two series": (
        format_csv(make_table([*SERIES, *(f"raman{i}" for i in range(10))])),
        {},
        "'raman0'",
        make_values(40)[:, :30],
    ),
    "short axis": (format_csv(make_table(AXIS[:4] + METABOLITES[:4])), {}, "axis", X[:, :4]),
    "censored values": (CENSORED, {}, "'<LOD' in line 2", X_CENSORED),
    "more censored values": (CENSORED, {"na_values": "<LOD"}, "'n.d.' in line 6", X_CENSORED),
    "units": (insert_line(NAMED, 2, ",%" + ",mM" * 8), {}, "line 2", X),
    "second axis": (
        insert_line(SPECTRA, 2, ",," + ",".join(map(str, range(909, 901, -1)))),
        {},
        "second header",
        X,
    ),
    "summaries": (NAMED + "Mean" + ",5" * 9 + "\nSD" + ",2" * 9, {}, "summary", X),
    "summary after skip": (
        "a\n" + NAMED + "Total" + ",55" * 9,
        {"skip": [1]},
        r"skip=\[1, 15\]",
        X,
    ),
    "unlabeled mean": (NAMED + ",," + ",".join(map(str, X.mean(axis=0))), {}, "mean", X),
    "short line": (insert_line(NAMED, 6, "S99" + ",1.5" * 8), {}, "line 6", X),
    "long line": (insert_line(NAMED, 6, "S99" + ",1.5" * 10), {}, "line 6", X),
    "transposed": (format_csv(make_table().T, index=True, header=False), {}, "each sample", X),
    "transposed spectra": (format_transposed(**{"Raman_shift": AXIS}), {"target": None}, "axis", X),
    "unnamed axis": (
        format_transposed(make_values(20), **{"": range(900, 940, 2)}),
        {"target": None},
        "axis",
        make_values(20),
    ),
    "saved index": (format_transposed(index=True, Wavelength=AXIS), BY_COLUMN, "Wavelength", X),
    "annotations": (
        format_transposed(COUNTS, feature=METABOLITES, mzmed=X[0] * 90, adduct="M+H", rtmed=X[1]),
        BY_COLUMN,
        "mzmed",
        COUNTS,
    ),
    "numeric feature names": (
        format_transposed(COUNTS, **{"row ID": INTEGERS[:8], "row m/z": X[0] * 90}),
        BY_COLUMN,
        "row m/z",
        COUNTS,
    ),
    "decimal mark": (
        format_csv(make_table(fat=INTEGERS), sep=";", decimal=",", float_format="%.3f"),
        {},
        "decimal mark",
        X,
    ),
    "thousands among fractions": (
        'fat,a,b\n1.5,0.5,7\n2.5,"1,234",9\n',
        {},
        "'1,234' in line 3",
        [[0.5, 7], [1234, 9]],
    ),
    "encoding": (NAMED.replace("Sample", "样品"), {"file_encoding": "gbk"}, "not UTF-8", X),
}


@pytest.mark.parametrize(("text", "options", "cause", "expected"), CASES.values(), ids=CASES)
def test_the_first_suggestion_gives_the_right_table(read_text, text, options, cause, expected):
    data = apply_suggestion(read_text, cause, text=text, **options)
    np.testing.assert_array_equal(data.X, expected)


@pytest.mark.parametrize(
    ("text", "cause", "expected"),
    [
        (format_csv(make_table(age=INTEGERS)), "'age'", np.c_[INTEGERS, X]),
        (insert_line(format_csv(make_table(Sample=None)), 1, "a," * 8 + "a"), "titles", X),
    ],
    ids=["covariate included", "full title row"],
)
def test_the_second_suggestion_gives_the_right_table(read_text, text, cause, expected):
    np.testing.assert_array_equal(apply_suggestion(read_text, cause, 1, text=text).X, expected)


def test_a_column_with_units_can_be_kept_out_of_x(read_text):
    text = format_csv(make_table(mass=[f"{value}.5 g" for value in INTEGERS]))
    np.testing.assert_array_equal(apply_suggestion(read_text, "'52.5 g'", text=text).X, X)


def test_a_spreadsheet_error_can_be_read_as_missing(tmp_path):
    book = make_workbook(make_table())
    book.active["C2"] = "#DIV/0!"
    book.save(tmp_path / "lab.xlsx")
    data = apply_suggestion(cl.read_table, "#DIV/0!", path=tmp_path / "lab.xlsx", target="fat")
    np.testing.assert_array_equal(data.X.to_numpy().ravel(), [np.nan, *X.ravel()[1:]])

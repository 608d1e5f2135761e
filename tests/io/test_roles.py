import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.resources import get_resource_directory
from tests.io.tables import (
    AXIS,
    CLASSES,
    FAT,
    INTEGERS,
    METABOLITES,
    NAMES,
    format_csv,
    make_table,
    make_values,
)

PAIRS = np.repeat(NAMES[::2], 2).tolist()


@pytest.mark.parametrize("name", ["gasoline", "tecator", "octane", "mayonnaise", "sacurine"])
def test_bundled_files_read_as_they_load(name):
    expected = cl.load(name)
    actual = cl.read_table(get_resource_directory("data") / f"{name}.csv", target=expected.y.name)
    pd.testing.assert_frame_equal(actual.X, expected.X)
    pd.testing.assert_series_equal(actual.y, expected.y)
    pd.testing.assert_frame_equal(actual.meta, expected.meta, check_column_type=False)
    assert (
        actual.groups is None if expected.groups is None else actual.groups.equals(expected.groups)
    )


@pytest.mark.parametrize(
    "variables",
    [
        [*METABOLITES[:4], "1702", "4852", "110", *METABOLITES[4:]],
        ["110", "1702", "4852", "proline", *METABOLITES],
        [*(f"IL-{i}" for i in range(2, 10)), *METABOLITES[:3]],
        [*(f"TG {40 + i}:{i % 4}" for i in range(24)), *METABOLITES],
        ["CO", "NO", "Acid no.", "Na"],
    ],
)
def test_every_named_variable_enters_x(read_text, variables):
    data = read_text(format_csv(make_table(variables)))
    assert list(data.X) == variables
    np.testing.assert_array_equal(data.X, make_values(len(variables)))


@pytest.mark.parametrize("integer_columns", [range(8), range(5), [3], [7], [0, 2, 4, 6]])
def test_integer_peak_areas_are_variables(read_text, integer_columns):
    table = make_table()
    for name in (METABOLITES[i] for i in integer_columns):
        table[name] = (table[name] * 1000).astype(int)
    np.testing.assert_array_equal(read_text(format_csv(table)).X, table[METABOLITES])


@pytest.mark.parametrize("variables", [AXIS, AXIS[::-1], [f"wl{i}" for i in range(20)]])
def test_an_axis_or_a_long_series_is_all_of_x(read_text, variables):
    data = read_text(format_csv(make_table(variables, water=FAT[::-1], age=INTEGERS)))
    assert list(data.X) == variables and list(data.meta) == ["water", "age"]
    assert "not in X: 'water', 'age'" in data.description


@pytest.mark.parametrize("name", ["Animal No", "mouse_id", "PatientID", "Vial"])
def test_a_numeric_identifier_names_the_samples(read_text, name):
    data = read_text(format_csv(make_table(Sample=None, **{name: INTEGERS})))
    assert list(data.X) == METABOLITES and list(data.X.index) == INTEGERS


@pytest.mark.parametrize(
    "names",
    [
        [f"{i:03}" for i in range(12)],
        [f"1.{i}" for i in range(1, 13)],
        [f"202401011234567890{i:02}" for i in range(12)],
    ],
)
def test_names_that_look_like_numbers_keep_their_spelling(read_text, names):
    assert list(read_text(format_csv(make_table(Sample=names))).X.index) == names


def test_without_an_identifier_samples_have_their_line_numbers(read_text):
    lines = format_csv(make_table(AXIS, Sample=None)).splitlines()
    lines = ["Title", "", *lines[:4], "", *lines[4:]]
    data = read_text("\n".join(lines))
    assert [float(lines[number - 1].split(",")[0]) for number in data.X.index] == FAT
    assert "line number" in data.description


def test_repeated_names_stay_recognizable_and_unique(read_text):
    names = ["A", "B", "A", *NAMES[3:11], None]
    data = read_text(format_csv(make_table(Sample=names)))
    assert list(data.X.index) == ["A (line 2)", "B", "A (line 4)", *NAMES[3:11], "line 13"]
    assert data.meta["Sample"].tolist()[:11] == names[:11]


@pytest.mark.parametrize(
    ("names", "target", "expected"),
    [(PAIRS, CLASSES, PAIRS), (PAIRS, FAT, None), (CLASSES, CLASSES, None), (NAMES, CLASSES, None)],
)
def test_a_repeated_identifier_with_a_constant_response_becomes_groups(
    read_text, names, target, expected
):
    groups = read_text(format_csv(make_table(Sample=names, fat=target))).groups
    assert (groups if groups is None else groups.tolist()) == expected


@pytest.mark.parametrize("label", ["calibration", "Train", "TRAINING"])
def test_spellings_of_the_set_column(read_text, label):
    data = read_text(format_csv(make_table(Set=["Test", label, label, label] * 3)))
    assert list(data.test.X.index) == NAMES[::4] and len(data.calibration) == 9


def test_a_row_without_measurements_is_kept_or_named(read_text):
    text = format_csv(make_table()) + "S13,5.5" + "," * 8 + "\nS14" + "," * 9 + "\n"
    data = read_text(text)
    assert data.X.loc["S13"].isna().all()
    assert "'S13'" in data.description and "line 15 ('S14')" in data.description


def test_na_values_takes_texts_and_numbers(read_text):
    text = format_csv(make_table())
    first, second = make_values()[0, :2]
    text = text.replace(f",{first},{second},", ",<LOD,-999.0,")
    expected = make_values()
    expected[0, :2] = np.nan
    np.testing.assert_array_equal(read_text(text, na_values=["<LOD", -999]).X, expected)


@pytest.mark.parametrize("name", ["day", "Measurement day", "lot_no", "run order"])
def test_a_numeric_design_factor_stays_out_of_named_variables(tmp_path, name):
    rows = "".join(f"{i / 7},{i / 3},{1 / i},{1 + i % 2}\n" for i in range(1, 9))
    (tmp_path / "lab.csv").write_text(f"fat,alanine,serine,{name}\n{rows}")
    data = cl.read_table(tmp_path / "lab.csv", target="fat")
    assert list(data.X) == ["alanine", "serine"] and list(data.meta) == [name]


def test_a_number_sign_names_the_samples(read_text):
    data = read_text(format_csv(make_table(AXIS, Sample=range(1, 13))).replace("Sample", "#"))
    assert list(data.X.index) == list(range(1, 13)) and list(data.X) == AXIS


def test_an_unnamed_column_of_measurements_does_not_name_the_samples(read_text):
    table = make_table(Sample=NAMES[:6] * 2).assign(**{"": FAT[::-1]})
    data = read_text(format_csv(table), variables=METABOLITES)
    assert data.X.index[0] == "S01 (line 2)"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("measured", pd.date_range("2024-01-05", periods=12)),
        ("ID", pd.date_range("2024-01-05 09:00", periods=12, freq="h")),
        ("when", [f"{day}.1.24" for day in range(1, 13)]),
        ("when", [f"Jan {day}, 2024" for day in range(1, 13)]),
        ("clock", pd.date_range("2024-01-05", periods=12, freq="h").time),
        ("date", range(20240101, 20240113)),
        *((name, range(1, 13)) for name in ["run_order", "Injection no", "进样顺序", "position"]),
    ],
)
def test_dates_and_run_orders_stay_in_meta(tmp_path, suffix, name, values):
    table = make_table(Sample=None)
    table.insert(0, name, values)
    path = tmp_path / f"lab.{suffix}"
    (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
    data = cl.read_table(path, target="fat")
    assert list(data.X) == METABOLITES and data.meta[name].nunique() == 12


@pytest.mark.parametrize("template", ["({})", "({:.0f})", "{:.0f}%"])
def test_formatted_numbers_do_not_leave_x_silently(read_text, template):
    table = make_table().assign(urea=list(map(template.format, FAT)))
    with pytest.raises(ValueError, match=r"'urea' holds .* Remove units"):
        read_text(format_csv(table))


@pytest.mark.parametrize(
    "values", [["85.3 %", "90.1 %"] * 6, ["5%", "10%"] * 6, [f"{i} mg/L" for i in INTEGERS]]
)
def test_a_target_with_units_is_not_classes(read_text, values):
    with pytest.raises(ValueError, match="Remove units"):
        read_text(format_csv(make_table(fat=values)))


@pytest.mark.parametrize("values", [["24 h", "48 h"] * 6, ["<50", ">50"] * 6])
def test_a_few_labels_with_digits_are_classes(read_text, values):
    assert read_text(format_csv(make_table(fat=values))).y.tolist() == values

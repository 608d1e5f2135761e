import csv

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.io.numbers import parse_number
from tests.io.tables import (
    AXIS,
    CLASSES,
    FAT,
    METABOLITES,
    NAMES,
    format_csv,
    make_table,
    make_values,
    make_workbook,
)


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_read_back_from_every_format(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def choose(*options):
        return options[rng.integers(len(options))]

    n_samples = choose(5, 12, 30, 130)
    variables = choose(METABOLITES, AXIS, ["900.5", "901.25", "902"], [f"M{i}" for i in range(25)])
    X = rng.lognormal(size=(n_samples, len(variables))) * choose(1e-7, -1, 1e5)
    X = (abs(X) / abs(X).mean() * 1e4).round() if rng.random() < 0.2 else X
    X[1:][rng.random(X[1:].shape) < choose(0, 0.05)] = np.nan
    y = choose(rng.normal(size=n_samples), rng.choice(["a, b", 'the "c"', "对照"], n_samples))
    prefix = choose("S", "jar ", "样品")
    names = [f"{prefix}{i}" for i in rng.permutation(n_samples)]
    table = pd.DataFrame(X, names, variables)
    table.insert(choose(0, len(variables)), "Target", y)
    samples = choose("rows", "columns")
    table = (table if samples == "rows" else table.T).rename_axis(choose("Sample", None))
    suffix = choose("csv", "csv", "txt", "xlsx")
    path = tmp_path / f"table.{suffix}"
    if suffix == "xlsx":
        table.to_excel(path, startrow=choose(0, 2), startcol=choose(0, 1))
    else:
        separator, decimal = choose(",.", ";,", ";.", "\t.", "\t,", "|.", ",,")
        text = table.map(lambda v: str(v).replace(".", decimal) if isinstance(v, float) else v)
        text = text.replace("nan", choose("", "NA")).to_csv(
            sep=separator, quoting=choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), lineterminator="\n"
        )
        text = choose("", "Study 7\n\n") + text + choose("", "\n\n", "\nEnd of export\n")
        encoding = choose("utf-8", "utf-8-sig", "utf-16")
        path.write_text(text, encoding, newline=choose("\n", "\r\n", "\r"))

    data = cl.read_table(path, target="target", samples=samples)

    tolerance = 1e-15 if suffix == "xlsx" else 0  # openpyxl writes 16 digits
    np.testing.assert_allclose(data.X, X, rtol=tolerance)
    assert list(data.X.index) == names and list(data.X) == variables
    assert data.y.tolist() == (pytest.approx(y, rel=1e-15) if y.dtype.kind == "f" else y.tolist())


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("+1.", 1),
        (".5", 0.5),
        ("1E+03", 1000),
        ("−2", -2),
        ("1 200.5", 1200.5),
        ("\uff19\uff0e\uff15", 9.5),
        *((text, np.nan) for text in ["inf", "-Infinity", "1_2", "1e", "0x1F", "True", "-", "."]),
    ],
)
def test_one_definition_of_a_number(read_text, cell, expected):
    np.testing.assert_equal(parse_number(cell, "."), expected)
    text = f"fat,a,b\n1.5,0.2,7\n2.5,{cell},9\n3.7,0.1,4\n"
    if np.isnan(expected):
        with pytest.raises(ValueError, match="line 3"):
            read_text(text)
    else:
        assert read_text(text).X.at[3, "a"] == expected


@pytest.mark.parametrize("first_note", ["", "cloudy", '5" vial'])
def test_text_and_empty_cells_shift_nothing_in_a_wide_table(read_text, first_note):
    X = np.random.default_rng(0).normal(size=(12, 150))
    X[[0, 4, 11], [0, 70, 149]] = np.nan
    table = pd.DataFrame(X, NAMES, range(900, 1050))
    table.insert(0, "fat", FAT)
    table.insert(1, "note", [first_note, *[""] * 9, "thawed", ""])
    data = read_text(table.to_csv())
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == list(FAT) and data.meta["note"].iloc[10] == "thawed"


@pytest.mark.parametrize("separator", ["\t", " "])
def test_r_omits_the_header_of_its_row_names(read_text, separator):
    table = make_table(AXIS).set_index("Sample")
    options = {"index": True, "index_label": False, "quoting": csv.QUOTE_NONNUMERIC}
    data = read_text(format_csv(table, sep=separator, **options))
    np.testing.assert_array_equal(data.X, make_values())
    assert data.y.to_dict() == dict(zip(NAMES, FAT, strict=True))


def test_a_decimal_comma_in_every_line_is_not_taken_for_row_names(read_text):
    table = make_table(fat=[str(value).replace(".", ",") for value in FAT])
    with pytest.raises(ValueError, match="11 cells in line 2 and 10 in the header"):
        read_text(format_csv(table).replace('"', ""))


def test_a_mark_that_is_read_as_a_thousands_separator_is_reported(read_text):
    data = read_text("id;fat;a\nx;1.250;1,25\nz;2.500;2,3\n")
    assert data.y.tolist() == [1250, 2500] and "1.234 is read as 1234" in data.description


def test_ditto_marks_do_not_absorb_rows(read_text):
    table = make_table().assign(note=["ok", "ok", "ditto", "ok"] * 3)
    with pytest.raises(ValueError, match="quotation mark in line 4"):
        read_text(format_csv(table).replace("ditto", '"'))


def test_a_note_may_span_lines_or_be_omitted(read_text):
    table = make_table(Sample=None).assign(note=["cloudy\nrepeated", *[""] * 11])
    data = read_text(format_csv(table).replace(",\n", "\n"))
    np.testing.assert_array_equal(data.X, make_values())
    assert list(data.X.index) == [2, *range(4, 15)]


def test_a_second_table_is_excluded_and_named(read_text):
    text = (
        "#STUDY\nDATA_START\nSamples;a;b;c;d\nFactors;leaf;leaf;root;root\n"
        "v;5200;4800;6100;0\nw;0;950;700;820\nDATA_END\nname;mz;index\nv;121.05;3\nw;166.08;7\n"
    )
    data = read_text(text, target="Factors", samples="columns")
    assert data.X.to_dict("list") == {"v": [5200, 4800, 6100, 0], "w": [0, 950, 700, 820]}
    assert "line 8 ('name')" in data.description


def test_a_heading_between_samples_does_not_end_the_table(read_text):
    table = make_table(fat=CLASSES).assign(note=["cloudy", *[""] * 11])
    data = read_text(format_csv(table).replace("S07", "\nS99,case" + "," * 9 + "\nS07"))
    np.testing.assert_array_equal(data.X.loc[NAMES], make_values())


def test_typed_numbers_are_not_parsed_with_the_decimal_mark_of_the_header(tmp_path):
    make_workbook(make_table([f"{900 + i},5" for i in range(8)])).save(tmp_path / "lab.xlsx")
    data = cl.read_table(tmp_path / "lab.xlsx", target="fat")
    np.testing.assert_array_equal(data.X, make_values())
    assert data.axis.tolist() == [900.5 + i for i in range(8)]


def test_a_merged_cell_applies_to_each_of_its_rows(tmp_path):
    book = make_workbook(make_table(fat=CLASSES))
    book.active.merge_cells("B2:B7")
    book.active.merge_cells("B8:B13")
    book.save(tmp_path / "lab.xlsx")
    assert cl.read_table(tmp_path / "lab.xlsx", target="fat").y.tolist() == CLASSES


def test_hidden_sheets_and_cover_sheets_are_skipped(tmp_path):
    book = make_workbook(make_table())
    hidden = book.copy_worksheet(book.active)
    hidden["C2"], hidden.sheet_state = 99, "hidden"
    book.move_sheet(hidden, -1)
    book.create_sheet("Cover", 0).append(["Meat study"])
    book.save(tmp_path / "lab.xlsx")
    data = cl.read_table(tmp_path / "lab.xlsx", target="fat")
    np.testing.assert_array_equal(data.X, make_values())
    assert cl.read_table(tmp_path / "lab.xlsx", target="fat", sheet=1).X.iat[0, 0] == 99


def test_r_writes_samples_in_columns_under_numeric_row_names(read_text):
    text = '"a";"b";"c"\n"4410";" 52";" 48";" 61"\n"873";"120";"950";"700"\n"77";" 41";" 38";"  9"'
    data = read_text(text, target=None, samples="columns")
    assert list(data.X) == ["4410", "873", "77"] and data.X.loc["b"].tolist() == [48, 950, 38]


def test_a_table_without_a_header(read_text):
    table = make_table([f"v{i}" for i in range(30)])
    text = format_csv(pd.concat([table, table[:1]]), header=False)
    with pytest.raises(ValueError, match="header=False"):
        read_text(text, target=None)
    data = read_text("Title\n" + text, target="column 2", header=False)
    np.testing.assert_array_equal(data.X, make_values(30)[[*range(12), 0]])
    assert data.y.tolist() == [*FAT, FAT[0]] and data.X.index[1] == "S02"


@pytest.mark.parametrize("has_axis", [True, False])
def test_samples_in_columns_without_a_header(read_text, has_axis):
    text = format_csv(pd.DataFrame(make_values().T, AXIS), header=False, index=has_axis)
    data = read_text(text, target=None, samples="columns", header=False)
    np.testing.assert_array_equal(data.X, make_values())
    assert list(data.X) == (AXIS if has_axis else [f"line {i}" for i in range(1, 9)])

import csv

import numpy as np
import pandas as pd
import pytest
import xlwt

import chemlesson as cl

CLEAN = """Sample,Fat,900,1000.5,1100,Batch
A1,10.5,0.11,0.25,1.5,1
A2,20.25,0.32,-0.41,2.5,1
A3,15,0.23,0.36,1200.75,2
A4,30.5,0.44,0.57,4.5,2
"""
ROWS = list(csv.reader(CLEAN.splitlines()))
X = [[0.11, 0.25, 1.5], [0.32, -0.41, 2.5], [0.23, 0.36, 1200.75], [0.44, 0.57, 4.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def join_rows(rows):
    return "\n".join(map(",".join, rows))


def assert_clean(data):
    assert data.X.to_numpy().tolist() == X
    assert data.axis.tolist() == [900, 1000.5, 1100]
    assert data.y.to_dict() == {"A1": 10.5, "A2": 20.25, "A3": 15, "A4": 30.5}
    assert data.meta["Batch"].tolist() == [1, 1, 2, 2]


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200,75", "1.200,75"),
    "thousands spaces": EUROPEAN.replace("1200,75", "1 200,75").replace("1100", "1 100"),
    "thousands commas": CLEAN.replace("1200.75", '"1,200.75"').replace("1100", '"1,100"'),
    "exponents": CLEAN.replace("900", "9.00E+02").replace("0.11", "1.1E-01"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Meat study, January\n\n" + CLEAN,
    "empty rows": CLEAN.replace("A2", "\n,,,,,\nA2") + ",,,,,\n",
    "footnote": CLEAN + "\nMeasured at 20 °C\n",
    "header again": CLEAN.replace("A3", CLEAN.splitlines()[0] + "\nA3"),
    "spaces and case": CLEAN.replace(",", " , ").replace("Fat", "FAT"),
    "units": CLEAN.replace("900,1000.5,1100", "900 nm,1000.5 nm,1100 nm"),
    "true minus": CLEAN.replace("-", "−"),
    "target last": join_rows([row[0], *row[2:], row[1]] for row in ROWS),
    "row counter": join_rows([str(i or ""), *row] for i, row in enumerate(ROWS)),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_file_reads_the_same_however_it_was_saved(read_text, text):
    assert_clean(read_text(text))


@pytest.mark.parametrize("gap", [" ", "\u00a0", "\u202f", "'"])
def test_group_marks_in_every_number_do_not_affect_separator_detection(read_text, gap):
    data = read_text("ID;fat;a;b\nP1;x;1_200,5;3_400,25\nP2;y;5_600,5;7_800,75\n".replace("_", gap))
    assert data.X.to_numpy().tolist() == [[1200.5, 3400.25], [5600.5, 7800.75]]


def test_samples_in_columns(read_text):
    transposed = join_rows(zip(*ROWS, strict=True))
    assert_clean(read_text(transposed, samples="columns"))
    with pytest.raises(ValueError, match='samples="columns"'):
        read_text(transposed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("option", [None, "utf-16", "gbk"])
def test_a_byte_order_mark_decides_the_encoding(read_text, encoding, option):
    text = "\ufeff" + CLEAN.replace("Fat", "脂肪")
    assert_clean(read_text(text, encoding, target="脂肪", encoding=option))


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "脂肪"), ("cp1252", "Größe")])
def test_another_encoding_is_named_and_never_guessed(read_text, encoding, name):
    text = CLEAN.replace("Fat", name)
    assert_clean(read_text(text, encoding, target=name, encoding=encoding))
    with pytest.raises(ValueError, match=f'encoding="{encoding}"'):
        read_text(text, encoding, target=name)


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
def test_workbooks(tmp_path, suffix):
    path = tmp_path / f"lab.{suffix}"
    cells = [
        ["Title", *[""] * 5],
        [""] * 6,
        *([c if c[0].isalpha() else float(c) for c in row] for row in ROWS),
    ]
    if suffix == "xlsx":
        pd.DataFrame(cells).to_excel(path, sheet_name="NIR", header=False, index=False)
    else:
        sheet = (book := xlwt.Workbook()).add_sheet("NIR")
        for i, row in enumerate(cells):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
        book.save(path)
    assert_clean(cl.read_table(path, target="fat"))
    with pytest.raises(ValueError, match="Choose from 'NIR'"):
        cl.read_table(path, sheet="other")


@pytest.mark.parametrize("seed", range(10))
def test_any_numbers_are_unchanged_by_a_round_trip(read_text, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(9, 6)) * 10.0 ** rng.integers(-9, 9, 6)
    table = pd.DataFrame(values, columns=["fat", *"abcde"])
    separator, decimal = [(",", "."), (";", ","), ("\t", ","), (",", ","), (";", ".")][seed % 5]
    data = read_text(table.to_csv(sep=separator, decimal=decimal))
    np.testing.assert_array_equal(np.c_[data.y, data.X], values)


def test_empty_cells_stay_empty_and_no_sample_is_dropped(read_text):
    data = read_text(CLEAN.replace("0.32", "").replace("15,", "n/a,"))
    assert len(data) == 4 and np.isnan(data.X.at["A2", "900"]) and np.isnan(data.y["A3"])
    assert "Empty cells in X: 1" in repr(data) and "empty for 1 sample" in repr(data)


def test_variables_and_groups_can_be_named(read_text):
    data = read_text(CLEAN, variables=slice(900, "1000.5"), group=["batch", "sample"])
    assert list(data.X) == ["900", "1000.5"] and data.groups.nunique() == 4
    assert list(read_text(CLEAN, variables=[1100, "900"]).X) == ["1100", "900"]


def test_identifiers_stay_out_of_named_variables(read_text):
    data = read_text("Vial,fat,CO,NO,temp\n17,1,.3,.5,20\n4,2,.1,.9,21\n52,4,.7,.2,22\n")
    assert list(data.X) == ["CO", "NO", "temp"] and list(data.X.index) == [17, 4, 52]


def test_repeated_sample_numbers_are_not_mistaken_for_row_numbers(read_text):
    data = read_text("Sample,fat,a,b\n1,1,.1,.5\n1,1,.2,.4\n2,2,.3,.9\n2,2,.4,.8\n", group="Sample")
    assert list(data.X.index) == ["1-1", "1-2", "2-1", "2-2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No table was found"),
        (CLEAN.replace("Fat", "Fats"), "Did you mean 'Fats'"),
        (CLEAN.replace("0.32", "<LOD"), "'900' holds '<LOD' in line 3"),
        (CLEAN.replace("20.25", "ca. 20"), "'Fat' holds 'ca. 20' in line 3"),
        (CLEAN.replace("1100", "900"), "More than one variable is named '900'"),
        (CLEAN.replace("2.5,1", "2,5,1"), "line 3"),
        (CLEAN + "Avg,19,0.27,0.19,302,\n", r"summary.*skip=\[6\]"),
        (CLEAN + ",19.0625,0.275,0.1925,302.3125,\n", "the mean of the others"),
        ("id;fat;a;b\nx;1;1,234;5\ny;2;2,345;6\nz;4;3,456;9\n", 'decimal=","'),
        ("fat;a;b\n1.5;0,1;0,7\n2.5;0,3;0,2\n4;0,2;0,5\n", "'fat' holds '1.5'.*other decimal"),
        ("fat;a;b\n1,5;0.1;0,7\n2,5;0.3;0,2\n4;0.2;0,5\n", "'a' holds '0.1'.*other decimal"),
        ("fat,a,b\nCase,.1,.2\ncase,.3,.5\nctl,.2,.1\n", "differ only in letter case"),
    ],
)
def test_an_invalid_file_raises_an_error_with_the_cause(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text)


def test_a_missing_or_oversized_file(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(ValueError, match="limit of 200 MB"):
        cl.read_table(tmp_path / "huge.csv")
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'huge\.csv'"):
        cl.read_table(tmp_path / "huge.cvs")

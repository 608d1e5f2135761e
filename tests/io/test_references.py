"""Reference values in a second file or sheet."""

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.audit.files import read_audit_tables
from tests.io.tables import AXIS, CLASSES, FAT, INTEGERS, NAMES, format_csv, make_table, make_values

SPECTRA = make_table(AXIS, fat=None)
UNNAMED = SPECTRA.drop(columns="Sample")
REFERENCES = pd.DataFrame({"Sample": NAMES, "fat": FAT})
NUMBERS = list(range(1, 13))
ORDER = [7, 3, 12, 1, 9, 5, 11, 2, 8, 4, 10, 6]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(name, table):
    with open(name, "w", encoding="utf-8") as file:
        file.write(table if isinstance(table, str) else format_csv(table))
    return name


def write_workbook(name, **sheets):
    with pd.ExcelWriter(name) as writer:
        for sheet, table in sheets.items():
            table.to_excel(writer, sheet_name=sheet, index=False)
    return name


def read_pair(spectra=SPECTRA, references=REFERENCES, **options):
    options = {"target": "fat", "references": write_file("lab.csv", references)} | options
    return cl.read_table(write_file("nir.csv", spectra), **options)


def format_transposed(table):
    return format_csv(table.T, index=True, header=False)


REFERENCE_FORMS = {
    "reversed": REFERENCES[::-1],
    "another header": REFERENCES[::-1].rename(columns={"Sample": "meat", "fat": "FAT"}),
    "target first": REFERENCES[["fat", "Sample"]][::-1],
    "title": "Study 7, 2024\nFat\n\n" + format_csv(REFERENCES[::-1], sep=";", decimal=","),
    "units and footnotes": format_csv(REFERENCES).replace("fat\n", "fat\n,%\n") + "\nMean,x\nEnd\n",
    "case and spaces": REFERENCES.assign(Sample=[f" s {name[1:]}" for name in NAMES])[::-1],
    "row counter": REFERENCES[::-1].assign(ID=NUMBERS),
    "R": format_csv(REFERENCES.set_index("Sample")[::-1], index=True, index_label=False, sep=" "),
}


@pytest.mark.parametrize("references", REFERENCE_FORMS.values(), ids=REFERENCE_FORMS)
def test_rows_are_matched_by_name(references):
    data = read_pair(SPECTRA.assign(ID=NUMBERS), references)
    assert data.y.to_dict() == dict(zip(NAMES, FAT, strict=True)) and data.groups is None
    np.testing.assert_array_equal(data.X, make_values())
    assert "=" not in data.description


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "{:03}"])
@pytest.mark.parametrize("header", ["Sample", "Mouse"])
def test_numbers_match_in_any_spelling(spelling, header):
    references = pd.DataFrame({header: map(spelling.format, NUMBERS), "fat": FAT})[::-1]
    data = read_pair(make_table(fat=None, **{"Sample": None, header: NUMBERS}), references)
    assert data.y.tolist() == FAT and data.X.shape == (12, 8)


def test_names_that_differ_only_in_case_within_a_table_stay_apart():
    data = read_pair(SPECTRA.replace("S02", "s01"), REFERENCES.drop(1))
    assert data.y["S01"] == FAT[0] and np.isnan(data.y["s01"])


@pytest.mark.parametrize("names", [NAMES, NUMBERS, INTEGERS])
@pytest.mark.parametrize("format_references", [format_csv, format_transposed])
def test_samples_in_columns(names, format_references):
    spectra = format_transposed(SPECTRA.assign(Sample=names)).replace("Sample", "Wavelength")
    references = format_references(REFERENCES.assign(Sample=names)[::-1])
    assert read_pair(spectra, references, samples="columns").y.tolist() == FAT


def test_replicates_share_a_row_and_form_a_group():
    names = np.repeat(NAMES[:6], 2).tolist()
    spectra = SPECTRA.assign(Sample=names, **{"Scan ID": list("abcdefghijkl")})
    data = read_pair(spectra, REFERENCES[:6][::-1])
    assert data.y.tolist() == np.repeat(FAT[:6], 2).tolist() and data.groups.tolist() == names


def test_classes_groups_and_sets_come_from_the_references():
    specimens, sets = [f"J{i // 2}" for i in range(12)], ["train", "train", "test"] * 4
    references = REFERENCES.assign(fat=CLASSES, specimen=specimens, set=sets, day=2)[::-1]
    data = read_pair(SPECTRA.assign(day=1), format_csv(references, sep=";"), group="specimen")
    assert data.y.tolist() == CLASSES and data.groups.tolist() == specimens
    assert list(data.test.X.index) == NAMES[2::3]
    assert list(data.meta) == ["day", "specimen", "set", "day (references)"]


def test_a_copy_of_the_target_stays_out_of_x():
    data = read_pair(make_table())
    assert "fat" not in data.X and data.y.tolist() == FAT


def test_unmatched_names_on_one_side_are_listed():
    data = read_pair(references=REFERENCES[1:])
    np.testing.assert_array_equal(data.y, [np.nan, *FAT[1:]])
    assert "without a reference row: 'S01'." in data.description
    assert "without a sample in nir.csv: 'S01'." in read_pair(SPECTRA[1:]).description


def test_a_row_with_only_a_name_resolves_unmatched_names_on_both_sides():
    data = read_pair(SPECTRA[:-1], format_csv(REFERENCES[1:]) + "S01\n")
    np.testing.assert_array_equal(data.y, [np.nan, *FAT[1:-1]])


@pytest.mark.parametrize("options", [{"index": True}, {"sep": ";", "decimal": ","}])
def test_tables_without_names_are_matched_by_position(options):
    data = read_pair(format_csv(UNNAMED, **options), format_csv(REFERENCES[["fat"]], **options))
    assert data.y.tolist() == FAT and "matched by position" in data.description


NUMBERED = REFERENCES.assign(Sample=NUMBERS)
BAD_MATCHES = {
    "misspelled": (SPECTRA, REFERENCES.replace("S03", "S3"), "'S03' have no.*'S3' have no sample"),
    "disjoint": (SPECTRA, NUMBERED, "have no reference row"),
    "repeated": (SPECTRA, REFERENCES.replace("S03", "S02"), "more than one row for 'S02'"),
    "line numbers": (UNNAMED, REFERENCES.assign(Sample=range(2, 14)), "Row numbers are not names"),
    "saved index": (format_csv(UNNAMED, index=True), NUMBERED, "Row numbers are not names"),
    "run order": (UNNAMED.assign(run=ORDER), NUMBERED, "Row numbers are not names"),
    "no reference names": (SPECTRA, REFERENCES[["fat"]], "sample names"),
    "unrecognized names": (UNNAMED, pd.DataFrame({"cage": INTEGERS, "fat": FAT}), "sample names"),
    "lengths": (UNNAMED, REFERENCES[["fat"]][1:], "12 measurements.* 11 rows"),
    "text": (SPECTRA, REFERENCES.replace(FAT[0], "<LOD"), r"(?s)line 2.*na_values.*lab\.csv"),
    "shifted": (SPECTRA, format_csv(REFERENCES).replace(".", ","), "3 cells in line 2"),
    "no target": (SPECTRA, REFERENCES.rename(columns={"fat": "fats"}), "Did you mean 'fats'"),
    "no rows": (SPECTRA, "Title\nSample,fat\n", "a row for each sample"),
}


@pytest.mark.parametrize(("spectra", "table", "message"), BAD_MATCHES.values(), ids=BAD_MATCHES)
def test_a_bad_match_is_an_error(spectra, table, message):
    with pytest.raises(ValueError, match=message):
        read_pair(spectra, table)


def test_references_in_a_sheet():
    write_workbook("a.xlsx", NIR=SPECTRA, Lab=REFERENCES[::-1])
    write_workbook("b.xlsx", Lab=REFERENCES[::-1], NIR=SPECTRA)
    for path, references in [("a.xlsx", "lab"), ("b.xlsx", "Lab"), ("b.xlsx", "a.xlsx")]:
        options = {"references": references, "sheet": "NIR" if "." in references else None}
        assert cl.read_table(path, target="fat", **options).y.tolist() == FAT
    with pytest.raises(ValueError, match=r"It is in sheet 'Lab'\. Pass references='Lab'"):
        cl.read_table("a.xlsx", target="fat")
    with pytest.raises(ValueError, match="Did you mean 'Lab'"):
        cl.read_table("a.xlsx", target="fat", references="Labs")


def test_two_sheets_with_the_target_need_a_choice():
    path = write_workbook("lab.xlsx", Old=REFERENCES.assign(fat=0), New=REFERENCES)
    options = {"path": write_file("nir.csv", SPECTRA), "target": "fat"}
    with pytest.raises(ValueError, match=r"references=\('lab.xlsx', 'Old'\)"):
        cl.read_table(**options, references=path)
    assert cl.read_table(**options, references=(path, "New")).y.tolist() == FAT


@pytest.mark.parametrize("values", [FAT, CLASSES])
def test_references_alone_are_not_measurements(values):
    with pytest.raises(ValueError, match=r"no measurements.*references="):
        cl.read_table(write_file("lab.csv", REFERENCES.assign(fat=values)), target="fat")


def read_with_test_file(test, references=REFERENCES, calibration=SPECTRA[:8]):
    paths = write_file("nir.csv", calibration), write_file("test.csv", test)
    return read_audit_tables(*paths, target="fat", references=write_file("lab.csv", references))


def test_one_reference_table_serves_both_files():
    calibration, test = read_with_test_file(SPECTRA[8:], REFERENCES.drop([0, 11]))
    np.testing.assert_array_equal([*calibration.y, *test.y], [np.nan, *FAT[1:-1], np.nan])
    with pytest.raises(ValueError, match=r"'T09', 'T10'.* 'S09', 'S10'"):
        read_with_test_file(format_csv(SPECTRA[8:]).replace("\nS", "\nT"))


def test_a_test_file_has_its_own_responses_or_none():
    assert read_with_test_file(make_table(AXIS)[8:], REFERENCES[:8])[1].y.tolist() == FAT[8:]
    assert read_with_test_file(SPECTRA[8:], REFERENCES[:8])[1].y is None
    assert read_with_test_file(UNNAMED[6:], REFERENCES[["fat"]][:6], UNNAMED[:6])[1].y is None


def test_a_sheet_serves_a_test_file_that_lacks_it():
    write_workbook("a.xlsx", NIR=SPECTRA[:8], Lab=REFERENCES)
    write_workbook("b.xlsx", NIR=SPECTRA[8:], Lab=REFERENCES[8:].assign(fat=1.5))
    for path, expected in [(write_file("b.csv", SPECTRA[8:]), FAT[8:]), ("b.xlsx", [1.5] * 4)]:
        test = read_audit_tables("a.xlsx", path, target="fat", references="Lab")[1]
        assert test.y.tolist() == expected


def test_measurements_without_a_header():
    data = read_pair(format_csv(SPECTRA, header=False), REFERENCES[::-1], header=False)
    assert data.y.tolist() == FAT and data.X.shape == (12, 8)


def test_an_identifier_in_the_references_groups_the_matched_samples():
    references = REFERENCES.assign(fat=CLASSES, **{"Animal ID": np.repeat(list("abcdef"), 2)})
    data = read_pair(references=references[1:])
    assert data.groups[1:].tolist() == list("abbccddeeff")
    assert data.meta.loc["S01"].isna().all() and pd.isna(data.y["S01"])

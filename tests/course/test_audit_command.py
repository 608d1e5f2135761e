import re
import shlex
from html import unescape

import numpy as np
import pandas as pd
import pytest

from chemlesson_course.cli.main import main
from tests.support import make_regression_data


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # tests/audit covers the figures, which take most of an audit's time.
    monkeypatch.setattr("chemlesson.audit.audit.render_figures", lambda analysis: {})
    X, y = make_regression_data()
    names = pd.Index([f"S{i}" for i in range(30)], name="sample")
    return pd.DataFrame(X, names, list("abcdefgh")).assign(fat=y)


def run_audit(command):
    main(["audit", *shlex.split(command)])


def test_a_test_file_without_responses_is_predicted(table, tmp_path, capsys):
    table[:24].to_csv("meat.csv", sep=";", decimal=",")
    table[24:].drop(columns="fat").to_csv("new.csv")
    run_audit("meat.csv --target FAT --test new.csv --exclude S0 S29 --author 'Li Na'")
    page = unescape((tmp_path / "meat_audit.html").read_text(encoding="utf-8"))
    assert "calibrated on 23 samples" in capsys.readouterr().out
    assert re.findall(r"<th>(S\d+)</th>", page) == [f"S{i}" for i in range(24, 29)]
    assert "Li Na" in page


@pytest.mark.parametrize(
    ("corrupt", "flags"),
    [
        (lambda table: table.T, "--samples columns"),
        (lambda table: table.astype(object).mask(table > 2.2, "<LOD"), "--na-values '<LOD'"),
        (lambda table: table.assign(fat=np.arange(30) % 2), "--task classification"),
        (lambda table: table.assign(age=np.arange(30) * 7 % 40 + 20), "--variable-range a h"),
    ],
)
def test_an_error_suggests_flags_that_work(table, tmp_path, corrupt, flags):
    corrupt(table).to_csv("meat.csv")
    with pytest.raises(SystemExit, match=flags) as error:
        run_audit("meat.csv --target fat")
    assert "=" not in str(error.value) and not list(tmp_path.glob("*.html"))
    run_audit(f"meat.csv --target fat --output report.html {flags} --candidates autoscaling")
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target fat --task classification", "Use --task regression"),
        ("--target kind --exclude-classes lean", "Check --target and --exclude-classes"),
        ("--target fat --group jar", "group is empty for 1 sample: 'S0'.* in --exclude"),
        ("--target fat --test narrow.csv", "calibration has 'b', which the test set lacks"),
        ("--target fat --test text.csv", "test set must be numeric, but has 'high'"),
    ],
)
def test_unusable_data_is_described_without_python_terms(table, flags, message):
    specimen_ids = [None, *(f"J{i // 2}" for i in range(29))]
    table.assign(kind=["lean", "rich"] * 15, jar=specimen_ids).to_csv("meat.csv")
    table.drop(columns="b").to_csv("narrow.csv")
    table.assign(fat="high").to_csv("text.csv")
    with pytest.raises(SystemExit, match=message) as error:
        run_audit(f"meat.csv {flags}")
    assert not re.search(r"=|\w\(|PLS|NaN", str(error.value))


def test_one_reference_file_serves_two_files_without_a_header(table, capsys):
    table[["fat"]].assign(note="a")[::-1].to_csv("lab.csv", sep=";", decimal=",")
    table[:24].drop(columns="fat").to_csv("meat.csv", header=False)
    table[24:].drop(columns="fat").to_csv("new.csv", header=False)
    command = "meat.csv --target fat --references lab.csv --test new.csv --ignore-columns note"
    with pytest.raises(SystemExit, match="pass --no-header"):
        run_audit(command)
    run_audit(f"{command} --no-header")
    output = capsys.readouterr().out
    assert "24 samples" in output and "6 test samples" in output


def test_the_sheet_of_the_references_is_suggested_as_a_flag(table, tmp_path):
    with pd.ExcelWriter("meat.xlsx") as writer:
        table.drop(columns="fat").to_excel(writer, sheet_name="NIR")
        table[["fat"]].to_excel(writer, sheet_name="Wet lab")
    with pytest.raises(SystemExit, match="Pass --references 'Wet lab'"):
        run_audit("meat.xlsx --target fat")
    run_audit("meat.xlsx --target fat --references 'Wet lab'")
    assert (tmp_path / "meat_audit.html").exists()


def test_new_samples_need_no_group_column(table, tmp_path):
    table[:24].assign(jar=[f"J{i // 2}" for i in range(24)]).to_csv("meat.csv")
    table[24:].drop(columns="fat").to_csv("new.csv")
    run_audit("meat.csv --target fat --group jar --test new.csv")
    page = (tmp_path / "meat_audit.html").read_text(encoding="utf-8")
    assert re.findall(r"<th>(S\d+)</th>", page) == [f"S{i}" for i in range(24, 30)]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("mead.csv --target fat", "Did you mean 'meat.csv'"),
        ("meat.csv --target fats", "Did you mean 'fat'"),
        ("meat.csv --target fat --output meat.csv", "--output meat.csv must end in .html"),
        ("meat.csv --target fat --output missing/a.html", "does not exist"),
        ("meat.csv --target fat --exclude X1", "--exclude names 'X1'"),
    ],
)
def test_a_wrong_setting_gives_one_message(table, tmp_path, command, message):
    table.to_csv("meat.csv")
    original = (tmp_path / "meat.csv").read_bytes()
    with pytest.raises(SystemExit, match=message):
        run_audit(command)
    assert (tmp_path / "meat.csv").read_bytes() == original

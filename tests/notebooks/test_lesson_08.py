"""Lesson 08 with its default settings, on regression and classification files, and as a report."""

import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import chemlesson as cl
from chemlesson_course.cli.main import main
from tests.support import make_regression_data
from tools.lessons import LESSONS, execute_notebook


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_lesson(**settings):
    """Save a copy of the lesson with `settings` appended to its settings cell."""
    notebook = nbformat.read(LESSONS["08"], 4)
    cell = next(cell for cell in notebook.cells if cell.id == "settings")
    cell.source += "".join(f"\n{name} = {value!r}" for name, value in settings.items())
    nbformat.write(notebook, "08_audit.ipynb")
    return Path("08_audit.ipynb")


def run_lesson(table, **settings):
    table.to_csv("data.csv", index=False)
    return execute_notebook(write_lesson(**{"file": "data.csv", "target": "y"} | settings))


def make_table(X, y, prefix="S", **extra_columns):
    names = [f"{prefix}{i}" for i in range(len(y))]
    table = pd.DataFrame(np.asarray(X)).add_prefix("v")
    return table.assign(ID=names, y=np.asarray(y), **extra_columns)


def test_default_settings_pass_and_write_no_file(tmp_path):
    audit = execute_notebook(LESSONS["08"])["audit"]
    assert set(audit.findings["status"]) == {"pass", "skipped"}
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_noise_is_no_better_than_chance(task):
    study = cl.simulate_case_control(shift=0)
    y = study.y if task == "classification" else np.random.default_rng(1).normal(size=40)
    audit = run_lesson(make_table(study.X, y))["audit"]
    assert audit.task == task and audit.findings.at["chance", "status"] == "fail"


@pytest.mark.slow
def test_no_label_is_flagged_when_zero_components_are_selected():
    X = np.tile(np.eye(8), (8, 1))  # each pattern has the same class proportions
    audit = run_lesson(make_table(X, ["a"] * 40 + ["b"] * 24))["audit"]
    assert audit.comparison.n_components == 0
    assert audit.findings.at["label_noise", "status"] == "skipped"


@pytest.mark.slow
def test_rows_without_a_target_are_predicted_and_the_audit_is_saved(tmp_path):
    X, y = make_regression_data(45)
    table = make_table(X[:40], y[:40])
    table.loc[[3, 9], "y"] = table.loc[5, "v2"] = np.nan
    make_table(X[40:], y[40:], "T").drop(columns="y").to_csv("new.csv", index=False)
    audit = run_lesson(table, exclude=["S0"], test_file="new.csv", name="Li <Na>")["audit"]
    predicted = audit.predictions["predicted"]
    assert list(predicted.index) == ["T0", "T1", "T2", "T3", "T4", "S3", "S9"]
    assert predicted.to_numpy() == pytest.approx(y[[*range(40, 45), 3, 9]], abs=0.7)
    page = (tmp_path / "data_audit.html").read_text(encoding="utf-8")
    assert "Li &lt;Na&gt;" in page and "Excluded on request: 1 sample" in page


@pytest.mark.slow
def test_classes_with_groups_quality_controls_and_a_test_file():
    mayonnaise = cl.load("mayonnaise")
    parts = mayonnaise.calibration, mayonnaise.test
    calibration, test = (
        make_table(part.X.iloc[:, ::10], part.y, jar=part.groups.to_numpy()) for part in parts
    )
    calibration.loc[:2, "y"] = "QC"
    test.to_csv("test.csv", index=False)
    settings = {"group": "jar", "exclude_classes": ["QC"], "test_file": "test.csv"}
    summary = repr(run_lesson(calibration, **settings)["audit"])
    assert "The 117 rows form 39 groups" in summary and "On 42 test samples" in summary


@pytest.mark.slow
def test_measurements_without_a_header_get_their_references_from_a_second_file():
    X, y = make_regression_data()
    table = make_table(X, y, note="a").set_index("ID")
    table[["y", "note"]][::-1].to_csv("lab.csv")
    table.drop(columns=["y", "note"]).to_csv("nir.csv", header=False)
    settings = {"references": "lab.csv", "header": False, "ignore_columns": ["note"]}
    namespace = execute_notebook(write_lesson(file="nir.csv", target="y", **settings))
    assert namespace["data"].y.to_numpy() == pytest.approx(y)
    assert namespace["audit"].findings.at["chance", "status"] == "pass"


@pytest.mark.slow
def test_undeclared_replicates_are_reported():
    X, y = make_regression_data(15, 20)
    X = X.repeat(2, axis=0) + np.random.default_rng(0).normal(0, 0.4, (30, 20))
    audit = run_lesson(make_table(X, y.repeat(2) > 0))["audit"]
    assert "undeclared replicates" in audit.findings.at["replicates", "message"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task": "classes"}, "task='classes' is not valid"),
        ({"exclude": "S99"}, "exclude= names 'S99'"),
        ({"exclude_classes": ["QC"]}, "exclude_classes= names 'QC'"),
        ({"target": "fat"}, "no column 'fat'"),
        ({"references": "lab.csv"}, "no file 'lab.csv'"),
        ({"file": None, "references": "data.csv"}, "references need a file"),
        ({"test_file": "date.csv"}, "Did you mean 'data.csv'"),
    ],
)
def test_an_error_names_the_setting_or_its_value(settings, message, capsys):
    with pytest.raises(ValueError, match=message):
        run_lesson(make_table(*make_regression_data()), **settings)
    assert message in capsys.readouterr().err  # under the settings, as well as at the end


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [("file = my_data.csv", "name 'my_data' is not defined"), ('file = "a.csv', "unterminated")],
)
def test_a_mistyped_setting_is_shown_without_escape_codes(line, message):
    notebook = nbformat.read(write_lesson(), 4)
    notebook.cells = [next(cell for cell in notebook.cells if cell.cell_type == "code")]
    notebook.cells[0].source += f"\n{line}"
    NotebookClient(notebook, allow_errors=True).execute()
    traceback = "".join(notebook.cells[0].outputs[0].traceback)
    assert message in traceback and "^[" not in traceback


@pytest.mark.slow
def test_report_has_the_name_the_audit_and_the_answers(tmp_path):
    path = write_lesson(name="Li <Na>")
    source = path.read_text(encoding="utf-8")
    path.write_text(source.replace('"*Your answer*"', '"Drift, I think."'), encoding="utf-8")
    original = (tmp_path / "08_audit.ipynb").read_bytes()
    main(["--report", "08_audit.ipynb"])
    html = (tmp_path / "08_audit.html").read_text(encoding="utf-8")
    assert "The model is better than chance" in html and "Li &lt;Na&gt;" in html
    assert html.count("Drift, I think.") == 5
    assert len(re.findall("<img[^>]+data:image/png", html)) == 7
    assert "test_file" not in html and "Run All" not in html
    assert not re.search(r"""(src=|import\()["']?https?:""", html)
    assert (tmp_path / "08_audit.ipynb").read_bytes() == original

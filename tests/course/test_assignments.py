"""`chemlesson assign` and `chemlesson grade`, with a class of 60."""

import csv
import json
import re
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import chemlesson as cl
from chemlesson_course.assignments.key import read_key
from chemlesson_course.assignments.roster import read_roster
from chemlesson_course.cli.execution import execute_notebook
from chemlesson_course.cli.main import main

SPECIAL_STUDENTS = [("007", "=HYPERLINK(1)"), ("../up", "李娜"), ("CON", "<b>O'Neil, $5$</b>")]
STUDENTS = [(f"s{i}", f"Student {i}") for i in range(57)] + SPECIAL_STUDENTS


def run_assign(roster, output, key):
    main(["assign", str(roster), "--output", str(output), "--key", str(key)])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    pd.DataFrame(STUDENTS, columns=["ID", "Name"]).to_csv(root / "roster.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        create_rng = np.random.default_rng
        patch.setattr(np.random, "default_rng", lambda seed=0: create_rng(seed))
        run_assign(root / "roster.csv", root / "handouts", root / "key.json")
    return root


@pytest.fixture
def inbox(course, tmp_path):
    return shutil.copytree(course / "handouts", tmp_path / "inbox")


def find_fault(data, groups):
    """Follow the lessons, without the audit that vetted the study."""
    calibration, test = data.calibration, data.test
    if calibration.X.duplicated().sum() < data.X.duplicated().sum():
        return "overlap"
    if groups.nunique() < 30:
        return "replicates"
    if cl.permutation_test(cl.PLS(10), calibration, permutations=99).p_value > 0.05:
        return "no signal"
    if abs(data.meta["day"].corr(data.y)) > 0.8:
        return "confounding"
    model = cl.cross_validate(cl.PLS(10), calibration).model
    diagnostics = cl.diagnose(model, calibration, alpha=0.0002)
    if diagnostics.table["high_q"].any():
        return "foreign peak"
    if diagnostics.table["high_residual"].any():
        return "wrong reference"
    return "none" if cl.reconcile(test.y, model.predict(test.X)).ok else "bias"


def solve_assignment(directory, **options):
    data = cl.read_table(directory / "study.csv", target="concentration")
    calibration, test = data.calibration, data.test
    cv = cl.cross_validate(cl.PLS(10), calibration, groups=calibration.y, **options)
    predict = lambda X: np.full(len(X), calibration.y.mean())  # noqa: E731
    if cv.n_components:
        predict = (
            PLSRegression(cv.n_components, scale=False).fit(calibration.X, calibration.y).predict
        )
    errors = predict(test.X) - test.y
    figures = {
        "rmsec": np.sqrt(np.mean((predict(calibration.X) - calibration.y) ** 2)),
        "rmsecv": cv.rmse[cv.n_components],
        "rmsep": np.sqrt(np.mean(errors**2)),
        "bias": errors.mean(),
    }
    rounded = {name: float(f"{value:.3g}") for name, value in figures.items()}
    return {"n_components": cv.n_components, **rounded, "fault": find_fault(data, calibration.y)}


def save_answers(directory, answers):
    notebook = nbformat.read(directory / "assignment.ipynb", 4)
    result = cl.record_answers(re.search('"(.+)"', notebook.cells[-1].source)[1], **answers)
    notebook.cells[-1].outputs = [
        nbformat.v4.new_output("execute_result", result._repr_mimebundle_())
    ]
    nbformat.write(notebook, directory / "assignment.ipynb")


def run_grade(course, inbox):
    output = inbox.parent / "grades.csv"
    main(["grade", str(inbox), "--key", str(course / "key.json"), "--output", str(output)])
    with output.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"folds": 5, "split": "shuffled", "seed": 123, "rule": "minimum"},
        {"folds": "loo", "rule": "minimum"},
    ],
    ids=["default", "shuffled", "leave-one-out"],
)
def test_a_worked_solution_earns_full_marks_on_every_variant(course, inbox, options):
    solutions = [solve_assignment(directory, **options) for directory in sorted(inbox.iterdir())]
    for directory, answers in zip(sorted(inbox.iterdir()), solutions, strict=True):
        save_answers(directory, answers)
    grades = run_grade(course, inbox)
    assert [(row["total"], row["status"]) for row in grades.values()] == [("6", "graded")] * 60
    assert len({answers["fault"] for answers in solutions}) == 8
    assert len({(answers["rmsec"], answers["rmsep"]) for answers in solutions}) == 60


def test_the_notebook_records_answers_when_a_kernel_runs_it(course, inbox):
    path, answers = inbox / "s0" / "assignment.ipynb", solve_assignment(inbox / "s0")
    text = path.read_text(encoding="utf-8")
    for name, value in (answers | {"bias": -answers["bias"]}).items():
        text = text.replace(f" {name}=...", f" {name}={value!r}")
    path.write_text(text, encoding="utf-8")
    nbformat.write(execute_notebook(path), path)
    row = run_grade(course, inbox)["s0"]
    assert (row["bias"], row["total"]) == ("0", "5")
    feedback = (inbox.parent / "grades_feedback" / "s0.txt").read_text(encoding="utf-8")
    assert "5 of 6 points" in feedback and f"You gave {-answers['bias']}" in feedback


def test_problem_submissions_are_reported_and_stop_nothing(course, inbox, tmp_path):
    def get_path(index):
        return inbox / f"s{index}" / "assignment.ipynb"

    for index in (0, 3, 4, 8, 9):
        save_answers(inbox / f"s{index}", solve_assignment(inbox / f"s{index}"))
    shutil.rmtree(inbox / "s1")
    get_path(3).rename(inbox / "final (2).ipynb")
    get_path(4).write_bytes(get_path(4).read_bytes()[:-200])
    shutil.copy(get_path(0), get_path(5))
    save_answers(inbox / "s6", solve_assignment(inbox / "s0"))
    get_path(7).write_text("[" * 100_000)
    notebook = nbformat.read(get_path(8), 4)
    notebook.cells[2].source = f"open({str(tmp_path / 'executed')!r}, 'w')"
    nbformat.write(notebook, get_path(8))
    get_path(9).write_text(re.sub(r'"rmsec": [^,\n]+', '"rmsec": [{}]', get_path(9).read_text()))
    grades = run_grade(course, inbox)
    statuses = [re.match(r"\w+", grades[f"s{index}"]["status"])[0] for index in range(10)]
    assert (
        " ".join(statuses)
        == "graded missing blank renamed damaged copied copied damaged graded graded"
    )
    assert [grades[f"s{index}"]["total"] for index in (0, 1, 3, 5, 8, 9)] == list("606065")
    assert "'s0'" in grades["s5"]["status"] and "'s0'" in grades["s6"]["status"]
    assert not (tmp_path / "executed").exists()


def test_names_stay_text_and_handouts_reveal_nothing(course, inbox):
    grades = run_grade(course, inbox)
    assert [grades[i]["name"] for i, _ in SPECIAL_STUDENTS] == [
        "'=HYPERLINK(1)",
        "李娜",
        "<b>O'Neil, $5$</b>",
    ]
    assert {path.name for path in course.iterdir()} == {"roster.csv", "handouts", "key.json"}
    assert {path.name for path in inbox.glob("*/*")} == {"study.csv", "assignment.ipynb"}
    tables = [pd.read_csv(path) for path in inbox.glob("*/study.csv")]
    assert len({(table.shape, *table.columns) for table in tables}) == 1


def test_two_assignments_from_one_roster_differ(tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n1,A\n")
    for name in "ab":
        run_assign(tmp_path / "roster.csv", tmp_path / name, tmp_path / f"{name}.json")
    assert (tmp_path / "a/1/study.csv").read_text() != (tmp_path / "b/1/study.csv").read_text()


def test_nothing_is_overwritten(course, inbox, tmp_path):
    roster, key = course / "roster.csv", course / "key.json"
    for output, key_path, message in [
        (tmp_path / "new", key, "never overwritten"),
        (inbox, tmp_path / "new.json", "students' work"),
        (tmp_path / "new", tmp_path / "new" / "key.json", "students see"),
    ]:
        with pytest.raises(SystemExit, match=message):
            run_assign(roster, output, key_path)
    for output, message in [
        (key, "must end in .csv"),
        (inbox / "s0/study.csv", "not a grade table"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["grade", str(inbox), "--key", str(key), "--output", str(output)])
    assert list(tmp_path.iterdir()) == [inbox]
    run_grade(course, inbox)
    edited = (tmp_path / "grades.csv").read_bytes() + b"a correction"
    (tmp_path / "grades.csv").write_bytes(edited)
    run_grade(course, inbox)
    assert (tmp_path / "grades.old1.csv").read_bytes() == edited


def test_the_key_is_versioned(tmp_path):
    [entry] = read_key(Path(__file__).with_name("key_version_1.json"))
    assert (entry.id, entry.solution.fault, entry.solution.rmsec) == ("007", "bias", [2.0, 1.0])
    for key, message in [
        ({"format": "chemlesson assignment key", "version": 2}, "Upgrade"),
        ([], "not a key"),
    ]:
        (tmp_path / "key.json").write_text(json.dumps(key))
        with pytest.raises(ValueError, match=message):
            read_key(tmp_path / "key.json")


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Li Na\nb,Ann\n",
        "\ufeffClass of 2027\r\n\r\nName;ID;email\r\nLi Na;007;x\r\n;;\r\nAnn;b;y\r\n",
        "id\tname\n 007 \tLi Na\nb\tAnn",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "roster.csv").write_bytes(text.encode())
    assert [row[:2] for row in read_roster(tmp_path / "roster.csv", None)] == [
        ("007", "Li Na"),
        ("b", "Ann"),
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_roster_without_any_number(tmp_path, separator):
    (tmp_path / "roster.csv").write_text("id,name\nab,Li Na 2\nAB,Ann\n".replace(",", separator))
    assert [row.directory for row in read_roster(tmp_path / "roster.csv", None)] == ["ab", "AB_3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("number,name\n1,A", "columns id and name"),
        ("id,name\n1,A\n1,B", "Line 3 of roster.csv repeats the id '1'"),
        ("id,name\n1,A\n,B", "has no id"),
        ("id,name\n1,Li, Na", "quotation marks"),
        ("id,name\n", "lists 0 students"),
    ],
)
def test_an_invalid_roster_is_rejected(tmp_path, text, message):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(SystemExit, match=message):
        run_assign(tmp_path / "roster.csv", tmp_path / "out", tmp_path / "key.json")


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"rmsep": [1, 2]}, "one finite number"),
        ({"fault": "replicate"}, "Did you mean"),
        ({"n_components": 2.5}, "integer"),
    ],
)
def test_a_malformed_answer_is_rejected_in_the_notebook(answers, message):
    with pytest.raises(ValueError, match=message):
        cl.record_answers("token", **answers)

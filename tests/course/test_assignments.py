"""`chemlesson assign` and `chemlesson grade`, with a small class and with one of 60."""

import csv
import json
import re
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import chemlesson as cl
from chemlesson_course.assignments import submissions
from chemlesson_course.assignments.key import read_key
from chemlesson_course.assignments.marks import SECTIONS, mark_answers
from chemlesson_course.assignments.roster import read_roster
from chemlesson_course.cli.execution import execute_notebook
from chemlesson_course.cli.main import main
from chemlesson_course.notebook import parse_heading, read_lesson

SPECIAL_STUDENTS = [("007", "=HYPERLINK(1)"), ("../up", "李娜"), ("CON", "<b>O'Neil, $5$</b>")]
IRREPARABLE = dict.fromkeys(["n_components", "rmsecv", "rmsep", "verdict"], "irreparable")


def run_assign(roster, output, key, *options):
    main(["assign", str(roster), "--output", str(output), "--key", str(key), *options])


def create_course(root, students):
    pd.DataFrame(students, columns=["ID", "Name"]).to_csv(root / "roster.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        create_rng = np.random.default_rng
        patch.setattr(np.random, "default_rng", lambda seed=0: create_rng(seed))
        run_assign(root / "roster.csv", root / "handouts", root / "key.json")
    return root


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Seven students, so each fault occurs once."""
    students = [(f"s{i}", f"Student {i}") for i in range(4)] + SPECIAL_STUDENTS
    return create_course(tmp_path_factory.mktemp("course"), students)


@pytest.fixture(scope="module")
def large_class(tmp_path_factory):
    """The directory and the solution of each of 60 students."""
    students = [(f"s{i}", f"Student {i}") for i in range(60)]
    root = create_course(tmp_path_factory.mktemp("large"), students)
    return [(root / "handouts" / e.directory, e.solution) for e in read_key(root / "key.json")]


@pytest.fixture
def directory(course, tmp_path):
    return shutil.copytree(course / "handouts", tmp_path / "submissions")


@cache
def read_study(directory):
    limit = re.search(r"rmsep_limit = ([\d.]+)", (directory / "assignment.ipynb").read_text())[1]
    return cl.read_table(directory / "study.csv", target="concentration"), float(limit)


@cache
def find_fault(directory):
    """Follow the lessons, without the audit that vetted the study. Return the location too."""
    data = read_study(directory)[0]
    calibration = data.calibration
    if (is_copy := data.X.duplicated()).any():
        return "overlap", list(data.X.index[is_copy])
    if calibration.y.nunique() < 30:
        return "replicates", list(calibration.y.index[calibration.y == calibration.y.iloc[0]])
    if cl.permutation_test(cl.PLS(10), calibration, permutations=99).p_value > 0.05:
        return "no signal", []
    for column in ("day", "operator", "batch"):
        if abs(data.meta[column].corr(data.y)) > 0.8:
            return "confounding", [column]
    model = cl.cross_validate(cl.PLS(10), calibration).model
    table = cl.diagnose(model, calibration, alpha=0.01 / len(calibration)).table
    for fault, flag in (("foreign peak", "high_q"), ("wrong reference", "high_residual")):
        if table[flag].any():
            return fault, list(table.index[table[flag]])
    return "none", []


def solve_assignment(directory, **options):
    (data, limit), (fault, location) = read_study(directory), find_fault(directory)
    answers = {"fault": fault, "location": location}
    if fault in ("no signal", "confounding"):
        return answers | IRREPARABLE
    data = data if fault == "replicates" else data.drop(location)
    calibration, test = data.calibration, data.test
    cv = cl.cross_validate(cl.PLS(10), calibration, groups=calibration.y, **options)
    model = PLSRegression(cv.n_components, scale=False).fit(calibration.X, calibration.y)
    rmsep = np.sqrt(np.mean((model.predict(test.X) - test.y) ** 2))
    _, lower, upper = cl.evaluate_model(model, test).table.loc["RMSEP"]
    return answers | {
        "n_components": cv.n_components,
        "rmsecv": float(f"{cv.rmse[cv.n_components]:.3g}"),
        "rmsep": float(f"{rmsep:.3g}"),
        "verdict": "yes" if upper < limit else "no" if lower > limit else "unclear",
    }


def find_lost_points(answers, solution):
    return {name for name, mark in mark_answers(answers, solution).items() if not mark.is_correct}


def save_answers(path, answers):
    notebook = nbformat.read(path, 4)
    result = cl.record_answers(re.search('"(.+)"', notebook.cells[-1].source)[1], **answers)
    output = nbformat.v4.new_output("execute_result", result._repr_mimebundle_())
    notebook.cells[-1].outputs = [output]
    nbformat.write(notebook, path)


def submit_solution(directory, **changes):
    save_answers(directory / "assignment.ipynb", solve_assignment(directory) | changes)
    return directory / "assignment.ipynb"


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def run_grade(course, directory):
    output = directory.parent / "grades.csv"
    main(["grade", str(directory), "--key", str(course / "key.json"), "--output", str(output)])
    return read_rows(output)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"folds": 5, "split": "shuffled", "seed": 123, "rule": "minimum"}, {"folds": "loo"}],
    ids=["default", "shuffled", "leave-one-out"],
)
def test_a_worked_solution_earns_full_marks_on_every_variant(large_class, options):
    lost = [find_lost_points(solve_assignment(path, **options), s) for path, s in large_class]
    assert lost == [set()] * 60
    assert len({solution.fault for _, solution in large_class}) == 7


@pytest.mark.slow
def test_copying_the_ledger_and_the_first_finding_earns_under_half(large_class):
    faults = {"chance": "no signal", "test_overlap": "overlap", "outliers": "foreign peak"}
    n_lost = 0
    for path, solution in large_class:
        data, limit = read_study(path)
        errors = cl.ledger(cl.PLS(10), data.calibration, test=data.test)
        _, rmsecv, rmsep = errors.table.loc[errors.n_components]
        finding = cl.audit_model(data, candidates=["raw"]).findings.iloc[0]
        answers = {
            "fault": faults.get(finding.name, finding.name),
            "location": re.findall(r"'(S\d\d|day|operator|batch)'", finding["message"]),
            "n_components": errors.n_components,
            "rmsecv": rmsecv,
            "rmsep": rmsep,
            "verdict": "yes" if rmsep < limit else "no",
        }
        n_lost += len(find_lost_points(answers, solution))
    assert n_lost > 0.5 * 5 * 60


@pytest.mark.slow
def test_the_best_constant_guess_earns_under_half(large_class):
    """Try each student's right answer for everyone, and take the best for each question."""
    guesses = [solve_assignment(path) for path, _ in large_class]
    points = pd.DataFrame(
        {"guess": index} | {name: mark.is_correct for name, mark in mark_answers(g, s).items()}
        for index, g in enumerate(guesses)
        for _, s in large_class
    )
    assert points.groupby("guess").mean().max().sum() < 0.5 * 5


@pytest.mark.slow
def test_each_wrong_method_loses_its_point(large_class):
    for path, solution in large_class:
        answers, (data, limit) = solve_assignment(path), read_study(path)
        errors = cl.ledger(cl.PLS(10), data.calibration, test=data.test, split="shuffled")
        unrepaired = errors.table.loc[errors.n_components].rename(str.lower).to_dict()
        unrepaired["n_components"] = errors.n_components
        lost = find_lost_points(answers | unrepaired, solution)
        expected = {"none": set(), "replicates": {"rmsecv"}, "overlap": {"rmsep"}}
        assert lost >= expected.get(solution.fault, {"rmsecv", "rmsep"})
        if answers["rmsep"] == "irreparable":
            continue
        for wrong_rmsecv in (answers["rmsep"], solution.rmsec[answers["n_components"]]):
            assert find_lost_points(answers | {"rmsecv": wrong_rmsecv}, solution) == {"rmsecv"}
        assert find_lost_points(answers | {"rmsep": answers["rmsecv"]}, solution) == {"rmsep"}
        without_interval = {"verdict": "yes" if answers["rmsep"] < limit else "no"}
        lost = find_lost_points(answers | without_interval, solution)
        assert lost == ({"verdict"} if answers["verdict"] == "unclear" else set())


def test_the_notebook_records_answers_when_a_kernel_runs_it(course, directory):
    entries = read_key(course / "key.json")
    entry = next(entry for entry in entries if entry.solution.fault == "overlap")
    path = directory / entry.directory / "assignment.ipynb"
    answers, notebook = solve_assignment(path.parent), nbformat.read(path, 4)
    answers |= {"rmsecv": answers["rmsep"], "justification": "=1+1, since\nspectra repeat"}
    for name, value in answers.items():
        source = notebook.cells[-1].source
        notebook.cells[-1].source = source.replace(f" {name}=...", f" {name}={value!r}")
    nbformat.write(notebook, path)
    nbformat.write(execute_notebook(path), path)
    [row] = [row for row in run_grade(course, directory).values() if row["total"] != "0"]
    assert (row["rmsecv"], row["total"]) == ("0", "4")
    feedback = (directory.parent / f"grades_feedback/{entry.directory}.txt").read_text("utf-8")
    assert "4 of 5 points" in feedback and "That is the RMSEP" in feedback
    assert '" in lesson 01.' in feedback
    [row] = read_rows(directory.parent / "grades_justifications.csv").values()
    assert row["justification"] == "'=1+1, since spectra repeat"


@pytest.mark.parametrize("topic", SECTIONS)
def test_the_feedback_names_a_section_that_exists(topic):
    lesson_id, section = SECTIONS[topic]
    assert section in [parse_heading(cell)[1] for cell in read_lesson(lesson_id)]


def test_problem_submissions_are_reported_and_stop_nothing(course, directory, tmp_path):
    paths = [submit_solution(directory / f"s{index}") for index in range(4)]
    shutil.rmtree(directory / "007")
    paths[1].rename(directory / "final (2).ipynb")
    paths[2].write_bytes(paths[2].read_bytes()[:-200])
    shutil.copy(paths[0], directory / "___up")
    (directory / "nested.ipynb").write_text("[" * 100_000)
    notebook = nbformat.read(paths[3], 4)
    notebook.cells[2].source = f"open({str(tmp_path / 'executed')!r}, 'w')"
    nbformat.write(notebook, paths[3])
    paths[3].write_text(re.sub(r'"rmsep": [^,\n]+', '"rmsep": [{}]', paths[3].read_text()))
    rows = run_grade(course, directory).values()
    statuses = " ".join(re.match(r"\w+", row["status"])[0] for row in rows)
    assert statuses == "graded renamed damaged graded missing copied blank"
    assert [row["total"] for row in rows] == list("5504000")
    assert not (tmp_path / "executed").exists()


def test_a_classmates_numbers_are_reported(course, directory):
    entries = read_key(course / "key.json")
    source, copying_entry = (e for e in entries if e.solution.fault in ("overlap", "foreign peak"))
    answers = solve_assignment(directory / source.directory)
    save_answers(directory / copying_entry.directory / "assignment.ipynb", answers)
    assert run_grade(course, directory)[copying_entry.id]["status"].endswith(
        f"study of '{source.id}'"
    )


@pytest.mark.parametrize("template", ["{}.ipynb", "{}_1234_assignsubmission_file/assignment.ipynb"])
def test_conflicting_files_are_held_for_the_teacher(course, directory, template):
    paths = [directory / template.format(name) for name in ("Ann", "Bob")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        shutil.copy(submit_solution(directory / "s0"), path)
    assert run_grade(course, directory)["s0"]["total"] == "5"  # equal copies do not conflict
    save_answers(paths[1], solve_assignment(directory / "s0") | {"location": ["S99"]})
    shutil.rmtree(directory / "s0")
    row = run_grade(course, directory)["s0"]
    assert row["total"] == row["fault"] == ""
    assert re.fullmatch(r"held: Ann\S+ scores 5, Bob\S+ scores 4", row["status"])


def test_a_zipped_submission_is_read_within_the_limit(course, directory, monkeypatch, capsys):
    with zipfile.ZipFile(directory / "Ann.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(submit_solution(directory / "s0"), "s0/assignment.ipynb")
        archive.writestr("__MACOSX/s0/._assignment.ipynb", "resource fork")
    (directory / "broken.zip").write_text("not a zip file")
    shutil.rmtree(directory / "s0")
    row = run_grade(course, directory)["s0"]
    assert (row["total"], row["status"]) == ("5", "graded")
    monkeypatch.setattr(submissions, "MAX_ARCHIVE_BYTES", 1000)
    assert run_grade(course, directory)["s0"]["status"] == "missing"
    assert "too large: 'Ann.ZIP'" in capsys.readouterr().out


def test_edited_feedback_is_kept(course, directory):
    run_grade(course, directory)
    edited, unedited = (directory.parent / f"grades_feedback/s{index}.txt" for index in (0, 1))
    edited.write_text("See me.")
    run_grade(course, directory)
    assert not list(edited.parent.glob("*.new*"))
    for index in (0, 1):
        submit_solution(directory / f"s{index}")
    run_grade(course, directory)
    assert edited.read_text() == "See me."
    assert all("5 of 5" in path.read_text() for path in (unedited, edited.with_name("s0.new1.txt")))


@pytest.mark.parametrize("separator", ",;")
def test_a_late_student_joins_the_table_of_the_class(course, directory, tmp_path, separator):
    run_grade(course, directory)
    table = pd.read_csv(tmp_path / "grades.csv", dtype=str).assign(comment="")
    table.loc[0, ["total", "comment"]] = ["3", "oral exam"]
    table.to_csv(tmp_path / "grades.csv", sep=separator, index=False)
    (late := tmp_path / "late").mkdir()
    create_course(late, [("late", "Lee")])
    submit_solution(late / "handouts/late")
    rows = run_grade(late, (late / "handouts").rename(tmp_path / "late_submissions"))
    assert list(rows) == [*table["id"], "late"] and rows["late"]["total"] == "5"
    assert (rows["s0"]["total"], rows["s0"]["comment"]) == ("3", "oral exam")
    assert len(run_grade(course, directory)) == 8


@pytest.mark.slow
def test_assignments_of_release_0_2_0_get_the_same_totals(extract_release, tmp_path):
    def run_release(*arguments):  # -m imports from the working directory first
        command = [sys.executable, "-m", "chemlesson", *arguments, "--key", tmp_path / "key.json"]
        subprocess.run(command, cwd=extract_release("0.2.0"), check=True)

    (tmp_path / "roster.csv").write_text("id,name\n" + "".join(f"{c},Ann\n" for c in "abcdef"))
    run_release("assign", tmp_path / "roster.csv", "--output", directory := tmp_path / "handouts")
    for index, entry in enumerate(read_key(tmp_path / "key.json")):
        data = cl.read_table(directory / entry.directory / "study.csv", target="concentration")
        errors = cl.ledger(cl.PLS(10), data.calibration, test=data.test)
        answers = errors.table.loc[errors.n_components].rename(str.lower).to_dict()
        answers["bias"] = cl.reconcile(data.test.y, errors.model.predict(data.test.X)).bias
        answers = {k: v * (3 if i < index else 1) for i, (k, v) in enumerate(answers.items())}
        answers |= {"n_components": errors.n_components, "fault": "bias"}
        save_answers(directory / entry.directory / "assignment.ipynb", answers)
    run_release("grade", directory, "--output", tmp_path / "grades.csv")
    expected = read_rows(tmp_path / "grades.csv")
    assert run_grade(tmp_path, directory) == expected
    assert len({row["total"] for row in expected.values()}) > 2


def test_names_stay_text_and_handouts_reveal_nothing(course, directory):
    grades = run_grade(course, directory)
    expected = ["'=HYPERLINK(1)", "李娜", "<b>O'Neil, $5$</b>"]
    assert [grades[student_id]["name"] for student_id, _ in SPECIAL_STUDENTS] == expected
    assert {path.name for path in course.iterdir()} == {"roster.csv", "handouts", "key.json"}
    assert {path.name for path in directory.glob("*/*")} == {"study.csv", "assignment.ipynb"}
    tables = [pd.read_csv(path) for path in directory.glob("*/study.csv")]
    assert len({(table.shape, *table.columns) for table in tables}) == 1


def test_two_assignments_from_one_roster_differ(tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n1,A\n")
    for name in "ab":
        run_assign(tmp_path / "roster.csv", tmp_path / name, tmp_path / f"{name}.json")
    assert (tmp_path / "a/1/study.csv").read_text() != (tmp_path / "b/1/study.csv").read_text()


def test_nothing_is_overwritten(course, directory, tmp_path):
    roster, key = course / "roster.csv", course / "key.json"
    for output, key_path, message in [
        (tmp_path / "new", key, "never overwritten"),
        (directory, tmp_path / "new.json", "students' work"),
        (tmp_path / "new", tmp_path / "new" / "key.json", "students see"),
    ]:
        with pytest.raises(SystemExit, match=message):
            run_assign(roster, output, key_path)
    for output, message in [
        (key, "must end in .csv"),
        (directory / "s0/study.csv", "not a grade table"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["grade", str(directory), "--key", str(key), "--output", str(output)])
    assert list(tmp_path.iterdir()) == [directory]
    run_grade(course, directory)
    edited = (tmp_path / "grades.csv").read_bytes() + b"a correction"
    (tmp_path / "grades.csv").write_bytes(edited)
    run_grade(course, directory)
    assert (tmp_path / "grades.old1.csv").read_bytes() == edited


def test_the_key_is_versioned(tmp_path):
    [entry] = read_key(Path(__file__).with_name("key_version_1.json"))
    assert (entry.id, entry.solution.fault, entry.solution.rmsec) == ("007", "bias", [2.0, 1.0])
    for key, message in [
        ({"format": "chemlesson assignment key", "version": 3}, "Upgrade"),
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
        "Student ID,Student Name\n007,Li Na\nb,Ann\n",
        "序号,学号,姓名\n1,007,Li Na\n2,b,Ann\n",
        '"First name","Last name","ID number","Email address"\nLi,Na,007,x\nAnn,,b,y\n',
        "Student,ID,SIS User ID,Quiz\n    Points Possible,,,10\nLi Na,007,x,\nAnn,b,y,\n",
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
        ("number,name\n1,A", "columns 'id', 'name'.*--columns"),
        ("id,name\n1,A\n1,B", "Line 3 of roster.csv repeats the id '1'"),
        ("id,name\n1,A\n,B", "has no id"),
        ("id,name\n1,Li, Na", "quotation marks"),
        ("id,name\n1,A\n2,B\nTotal: 2\n", "Line 4 .* is a total"),
        ("id,name\n1,A\n2,B\nTotal,2 students\n", "Line 4 .* is a total"),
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
        ({"location": [7]}, "list of names"),
        ({"verdict": True}, "'yes', 'no'"),
        ({"fault": "replicate"}, "Did you mean"),
        ({"n_components": 2.5}, "integer"),
    ],
)
def test_a_malformed_answer_is_rejected_in_the_notebook(answers, message):
    with pytest.raises(ValueError, match=message):
        cl.record_answers("token", **answers)


def test_other_headers_can_be_named(tmp_path):
    (tmp_path / "roster.csv").write_text("Vorname;Nachname;Matr.\nLi;Na;007\n")
    [student] = read_roster(tmp_path / "roster.csv", None, ["matr.", "Vorname", "Nachname"])
    assert student[:2] == ("007", "Li Na")


def test_students_on_two_sheets_are_refused(tmp_path):
    def write_sheets(**tables):
        with pd.ExcelWriter(tmp_path / "roster.xlsx") as writer:
            for name, table in tables.items():
                pd.DataFrame(table).to_excel(writer, sheet_name=name, index=False)
        return tmp_path / "roster.xlsx"

    students = {"id": [20270001], "name": ["Ann"]}
    [student] = read_roster(write_sheets(Notes={"room": [12]}, A=students), None)
    assert student[:2] == ("20270001", "Ann")
    with pytest.raises(ValueError, match="sheets 'A', 'B'"):
        read_roster(write_sheets(A=students, B=students), None)

import io
import sys
from types import SimpleNamespace

import pytest

from chemlesson_course.cli.main import SUBCOMMANDS, main
from tools.lessons import LESSONS


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHEMLESSON_DIRECTORY", raising=False)


def test_solutions_are_copied_only_on_request(tmp_path):
    main(["--copy-only"])
    actual = {path.name for path in (tmp_path / "my-lessons").iterdir()}
    assert actual == {path.name for path in LESSONS.values()}
    main(["--copy-only", "--solutions"])
    assert len(list(tmp_path.glob("my-lessons/solutions/*.ipynb"))) == 10


def test_directory_argument_overrides_environment_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("CHEMLESSON_DIRECTORY", "default")
    main(["--solutions", "class-a", "--copy-only"])
    assert [path.name for path in tmp_path.iterdir()] == ["class-a"]
    assert (tmp_path / "class-a/solutions").is_dir()
    main(["--copy-only"])
    assert (tmp_path / "default" / LESSONS["00"].name).exists()


def test_unwritable_directory_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit, match="Name another directory"):
        main(["file/lessons", "--copy-only"])


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["tests"], "python start.py test"),
        (["Test", "-k", "folds"], "python start.py test"),
        (["benchmarks"], "python start.py benchmark"),
        (["solutions"], "--solutions"),
        (["report", "08_audit.ipynb"], "--report"),
    ],
)
def test_mistyped_command_gets_suggestion_and_writes_nothing(arguments, suggestion, tmp_path):
    (tmp_path / "tests").mkdir()
    with pytest.raises(SystemExit, match=f"Did you mean `{suggestion}`"):
        main([*arguments, "--copy-only"])
    assert list(tmp_path.rglob("*")) == [tmp_path / "tests"]


def test_path_or_existing_lesson_directory_may_resemble_command(tmp_path):
    main(["./tests", "--copy-only"])
    main(["tests", "--copy-only", "--solutions"])
    assert (tmp_path / "tests/solutions").is_dir()


def test_unknown_option_is_rejected(capsys):
    with pytest.raises(SystemExit):
        main(["--copy-only", "--colour"])
    assert "unrecognized arguments: --colour" in capsys.readouterr().err


def test_registered_subcommand_receives_its_arguments(monkeypatch):
    calls = []
    monkeypatch.setitem(SUBCOMMANDS, "example", "an example")
    module = SimpleNamespace(run_command=calls.append)
    monkeypatch.setitem(sys.modules, "chemlesson_course.cli.example", module)
    main(["example", "file.csv", "--target", "y"])
    assert calls == [["file.csv", "--target", "y"]]
    with pytest.raises(SystemExit, match="chemlesson example"):
        main(["exampel", "--copy-only"])


@pytest.mark.parametrize(("encoding", "expected"), [("gbk", "课\\xb2"), ("cp1252", "\\u8bfe²")])
def test_redirected_output_escapes_what_it_cannot_encode(encoding, expected, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    main(["课²", "--copy-only"])
    stream.seek(0)
    assert expected in stream.read()

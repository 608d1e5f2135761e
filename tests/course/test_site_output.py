"""The build changes only files that it wrote."""

import pytest

from chemlesson_course.cli.main import main
from chemlesson_course.site.output import JOURNAL_NAME, OutputDirectory


def test_non_empty_directory_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SystemExit, match="is not empty"):
        main(["site", str(tmp_path)])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"index.html": "mine"}


def test_unknown_lesson_is_refused_before_any_write(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["site", str(tmp_path / "site"), "--lessons", "4", "12"])
    assert "'12'" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a/edited", "a/added"])
def test_users_file_is_neither_overwritten_nor_deleted(tmp_path, name):
    output = OutputDirectory(tmp_path)
    for built_name in ("a/edited", "a/current", "a/old/outdated"):
        output.write_file(built_name, b"built")
    (tmp_path / name).write_bytes(b"mine")
    output = OutputDirectory(tmp_path)
    with pytest.raises(FileExistsError, match="edited or added"):
        output.write_file(name, b"rebuilt")
    output.delete_outdated_files("a", {"a/current"})
    assert {f"a/{path.name}" for path in (tmp_path / "a").iterdir()} == {"a/current", name}
    assert (tmp_path / name).read_bytes() == b"mine"


def test_truncated_journal_record_does_not_affect_later_ones(tmp_path):
    (tmp_path / JOURNAL_NAME).write_text("\n3fa9")
    OutputDirectory(tmp_path).write_file("page", b"first")
    OutputDirectory(tmp_path).write_file("page", b"second")
    assert (tmp_path / "page").read_bytes() == b"second"

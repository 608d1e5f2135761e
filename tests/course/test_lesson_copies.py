import shutil
import subprocess
import sys

import nbformat
import pytest

from chemlesson_course.lab.lesson_copies import copy_lessons


def read_sources(directory):
    return {path.name: nbformat.read(path, 4).cells[0].source for path in directory.iterdir()}


def edit_first_cell(path, **changes):
    notebook = nbformat.read(path, 4)
    notebook.cells[0].update(changes)
    nbformat.write(notebook, path)


@pytest.fixture
def copy_version(tmp_path):
    def copy_version(source):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        nbformat.write(notebook, tmp_path / "01.ipynb")
        copy_lessons(tmp_path, tmp_path / "copies")
        return tmp_path / "copies"

    return copy_version


def test_edited_copy_is_kept_on_restart_and_upgrade(copy_version):
    edit_first_cell(copy_version("one") / "01.ipynb", source="my work")
    assert read_sources(copy_version("one")) == {"01.ipynb": "my work"}
    assert read_sources(copy_version("two")) == {"01.ipynb": "my work", "01_new1.ipynb": "two"}
    edit_first_cell(copy_version("two") / "01_new1.ipynb", source="more work")
    expected = {"01.ipynb": "my work", "01_new1.ipynb": "more work", "01_new2.ipynb": "three"}
    assert read_sources(copy_version("three")) == expected


def test_executed_but_unedited_copy_is_upgraded_in_place(copy_version):
    edit_first_cell(copy_version("one") / "01.ipynb", execution_count=5)
    assert read_sources(copy_version("two")) == {"01.ipynb": "two"}


def test_deleted_copy_is_restored(copy_version):
    (copy_version("one") / "01.ipynb").unlink()
    assert read_sources(copy_version("one")) == {"01.ipynb": "one"}


def test_invalid_file_is_not_overwritten(copy_version):
    path = copy_version("one") / "01.ipynb"
    path.write_text("{half a notebook")
    assert (copy_version("two") / "01_new1.ipynb").exists()
    assert path.read_text() == "{half a notebook"


def test_copies_written_by_release_0_1_0_are_recognized(extract_release, tmp_path):
    release_directory = extract_release("0.1.0")
    copies, lessons = tmp_path / "copies", tmp_path / "lessons"
    command = [sys.executable, "-m", "chemlesson", copies, "--copy-only"]
    subprocess.run(command, cwd=release_directory, check=True)  # -m imports from cwd first
    shutil.copytree(release_directory / "notebooks", lessons)
    edited, unedited, *_ = sorted(copies.iterdir())
    edit_first_cell(edited, source="my work")
    expected_bytes = {path: path.read_bytes() for path in copies.iterdir()}
    copy_lessons(lessons, copies)
    assert {path: path.read_bytes() for path in copies.iterdir()} == expected_bytes

    expected = read_sources(copies) | {unedited.name: "two", f"{edited.stem}_new1.ipynb": "two"}
    for path in (edited, unedited):
        edit_first_cell(lessons / path.name, source="two")
    copy_lessons(lessons, copies)
    assert read_sources(copies) == expected
    assert edited.read_bytes() == expected_bytes[edited]

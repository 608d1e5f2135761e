"""Every paragraph has a current translation, with the same numbers, code, math and links."""

import re
from collections import Counter

import nbformat
import pytest

import chemlesson as cl
from chemlesson_course.cli.main import main
from chemlesson_course.notebook import translate_cells
from chemlesson_course.slides.deck import build_slides
from tools.lessons import LESSONS, ROOT
from tools.update_translations import DOMAINS, collect_paragraphs, get_catalog_path, read_catalog

CHINESE = re.compile("[\u4e00-\u9fff]")
LITERALS = re.compile(r"```.*?```|`[^`]+`|\$\$.+?\$\$|\$[^$]+\$|\]\([^)]+\)|</?\w+>|\{\w+\}", re.S)


def extract_invariants(text):
    """Return what a translation must preserve."""
    return {
        "code, math, links and tags": Counter(LITERALS.findall(text)),
        "numbers": Counter(re.findall(r"−?\d+(?:[.,]\d+)*%?", LITERALS.sub(" ", text))),
        "line prefixes": re.findall(r"^(?:#+ |> |- |\d+\. |\|)?(?:\*\*)?", text, re.M),
        "table cells": text.count("|"),
        "is bold": bool(re.fullmatch(r"\*\*[^*]+\*\*", text.replace(" *", " ").replace("* ", " "))),
    }


def find_problems(domain):
    catalog, paragraphs = read_catalog(get_catalog_path("zh", domain)), collect_paragraphs(domain)
    problems = [("obsolete", m.id) for m in catalog if m.id and m.id not in paragraphs]
    for english in paragraphs:
        message = catalog.get(english)
        if message is None or message.fuzzy or not message.string:
            problems.append(("missing or outdated", english))
            continue
        expected, actual = map(extract_invariants, (english, message.string))
        problems += [(name, english) for name in expected if expected[name] != actual[name]]
        if "\n\n" in message.string or (len(english) > 40 and not CHINESE.search(message.string)):
            problems.append(("not one Chinese paragraph", english))
        if count_bold_markers(message.string):
            problems.append(("bold that Markdown does not render", english))
    return problems


def count_bold_markers(text):
    """Count the ** that CommonMark leaves as text, as between Chinese punctuation and a letter."""
    spans = re.finditer(r"(.?)\*\*(.+?)\*\*(?=(.?))", LITERALS.sub("``", text))
    return sum(
        (before.isalnum() and not inner[0].isalnum())
        or (after.isalnum() and not inner[-1].isalnum())
        for before, inner, after in (span.groups() for span in spans)
    )


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_catalog_is_complete_current_and_faithful(domain):
    assert find_problems(domain) == []


@pytest.mark.parametrize(
    "changed",
    [
        "Q is 0.35, see `q` and [x](a.md): $n$",
        "Q is 0.25, see `Q` and [x](a.md): $n$",
        "Q is 0.25, see `q` and [x](b.md): $n$",
        "Q is 0.25, see `q` and [x](a.md): $m$",
    ],
)
def test_a_changed_number_code_span_link_or_formula_is_detected(changed):
    assert extract_invariants(changed) != extract_invariants(
        "Q is 0.25, see `q` and [x](a.md): $n$"
    )


def read_sources(path, cell_type):
    return [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == cell_type]


def test_the_chinese_edition_has_the_same_files_and_code(tmp_path):
    main([str(tmp_path), "--language", "zh", "--solutions", "--copy-only"])
    originals = sorted((ROOT / "notebooks").glob("**/[0-9]*.ipynb"))
    for original in [path for path in originals if ".ipynb_checkpoints" not in path.parts]:
        copy = tmp_path / original.relative_to(ROOT / "notebooks")
        assert read_sources(copy, "code") == read_sources(original, "code")
        assert CHINESE.search(read_sources(copy, "markdown")[0])


@pytest.mark.parametrize("lesson_id", LESSONS)
def test_both_editions_have_the_same_slides(lesson_id):
    notebook = nbformat.read(LESSONS[lesson_id], 4)
    expected = [slide.kind for slide in build_slides(notebook.cells)]
    translate_cells(notebook.cells, "zh", lesson_id)
    assert [slide.kind for slide in build_slides(notebook.cells)] == expected


def test_check_follows_the_language_of_the_directory(tmp_path, monkeypatch):
    main([str(tmp_path), "--language", "zh", "--solutions", "--copy-only"])
    monkeypatch.chdir(tmp_path / "solutions")
    for answer in (..., 0.786, 0.612, 99, "text"):
        assert not re.search("[a-z]{3,} [a-z]{3,}", cl.check("1a", answer).message)
    main([str(tmp_path), "--copy-only"])
    assert CHINESE.search(cl.check("1a", ...).message)
    main([str(tmp_path), "--language", "en", "--copy-only"])
    assert cl.check("1a", ...).message.startswith("Not attempted")


def test_switching_language_keeps_an_edited_lesson(tmp_path):
    main([str(tmp_path), "--copy-only"])
    edited, unedited = (tmp_path / LESSONS[name].name for name in ("01", "02"))
    notebook = nbformat.read(edited, 4)
    notebook.cells[1].source += "\n# my work"
    nbformat.write(notebook, edited)
    expected = edited.read_bytes()
    for language in ("zh", "en", "zh"):
        main([str(tmp_path), "--language", language, "--copy-only"])
        assert edited.read_bytes() == expected
        assert bool(CHINESE.search(read_sources(unedited, "markdown")[0])) == (language == "zh")
    assert [path.name for path in tmp_path.glob("*_new*")] == [f"{edited.stem}_new1.ipynb"]

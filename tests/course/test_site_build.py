"""Incremental builds, errors in panels, and the structure of the pages."""

import hashlib
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from chemlesson.translation import LANGUAGES, translate
from chemlesson_course.cli.main import main
from chemlesson_course.notebook import LESSONS, get_panel_name, get_tags, get_title, read_lesson
from chemlesson_course.site import frames, pages

PANEL_SOURCE = """import ipywidgets as widgets
import chemlesson as cl
@cl.explore(divisor=widgets.IntSlider(2, min={minimum}, max=2))
def panel(figure, divisor):
    figure.subplots().set_title(1 / divisor)
panel"""


def create_notebook(prose="Text", minimum=1):
    source = PANEL_SOURCE.format(minimum=minimum)
    cells = [
        new_markdown_cell(f"# 00 · Title\n\n{prose}"),
        new_code_cell("raise SystemError  # has no tag, so it must not run"),
        new_code_cell(source, metadata={"tags": ["panel"]}),
    ]
    return nbformat.v4.new_notebook(cells=cells)


@pytest.fixture
def build_notebook(tmp_path, monkeypatch):
    """Return a function that builds a site of one notebook, with a thread as its worker."""
    executor = ThreadPoolExecutor(1)
    executor.terminate_workers = lambda: None
    monkeypatch.setattr(frames, "ProcessPoolExecutor", lambda **options: executor)
    monkeypatch.setattr(frames, "SOURCE_PATTERNS", [])
    monkeypatch.setitem(LESSONS, "00", tmp_path / "00_start_here.ipynb")

    def build_notebook(**options):
        nbformat.write(create_notebook(**options), LESSONS["00"])
        main(["site", str(tmp_path / "site"), "--lessons", "0"])
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.webp")}

    with executor:
        yield build_notebook


def render_lesson(lesson_id, language):
    cells, stem = read_lesson(lesson_id, language), LESSONS[lesson_id].stem
    panel = {"controls": [], "prefix": "", "alt_texts": {"": "Plot"}, "width": 1, "height": 1}
    panels = {get_panel_name(cell): panel for cell in cells if "panel" in get_tags(cell)}
    titles = {path.stem: key for key, path in LESSONS.items()} | {stem: get_title(cells)}
    html = pages.render_lesson(cells, titles, stem=stem, panels=panels, language=language)
    return cells, BeautifulSoup(html, "html.parser"), len(html.encode())


def test_rebuild_renders_only_missing_or_changed_frames(build_notebook, tmp_path, capsys):
    modification_times = build_notebook()
    assert len(modification_times) == 2
    capsys.readouterr()
    assert build_notebook(prose="See [the next](01_error_ledgers.ipynb).") == modification_times
    assert "to render: 0 of 1" in capsys.readouterr().out
    page = (tmp_path / "site/en/00_start_here.html").read_text(encoding="utf-8")
    assert "<p>See the next.</p>" in page  # lesson 01 is not in this site
    next(iter(modification_times)).unlink()
    assert build_notebook().keys() == modification_times.keys()
    [new_frame] = build_notebook(minimum=2)
    assert new_frame not in modification_times


def test_error_at_one_position_fails_the_build(build_notebook, tmp_path):
    with pytest.raises(SystemExit, match=r"Lesson 00.*'divisor': 0.*ZeroDivisionError"):
        build_notebook(minimum=0)
    assert not list(tmp_path.rglob("*.html"))


def test_site_of_release_0_2_0_is_updated(build_notebook, tmp_path):
    outdated_names = [
        "lessons/00/a1/panels.json",
        "lessons/00/a1/panel0_0.webp",
        "lessons/00/b.png",
    ]
    kept_names = ["en/01_error_ledgers.html", "lessons/01/c2/panel0_0.webp"]
    names, site = [*outdated_names, *kept_names, "en/00_start_here.html"], tmp_path / "site"
    for name in [*names, "lessons/00/notes.txt"]:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(b"[]")
    checksum = hashlib.sha256(b"[]").hexdigest()
    (site / ".chemlesson-site").write_text("".join(f"\n{checksum} {name}" for name in names))
    build_notebook()
    assert not any((site / name).exists() for name in outdated_names)
    assert {(site / name).read_bytes() for name in [*kept_names, "lessons/00/notes.txt"]} == {b"[]"}
    assert "00 · Title" in (site / "en/00_start_here.html").read_text(encoding="utf-8")
    assert "01_error_ledgers.html" in (site / "en/index.html").read_text(encoding="utf-8")


def test_digest_follows_package_source_and_data_but_not_catalogs(tmp_path, monkeypatch):
    assert all(any(directory.glob(pattern)) for directory, pattern in frames.SOURCE_PATTERNS)
    patterns = [(tmp_path, pattern) for _, pattern in frames.SOURCE_PATTERNS]
    monkeypatch.setattr(frames, "SOURCE_PATTERNS", patterns)
    cells, digests = create_notebook().cells, []
    for name in ["a/b.py", "c.csv", "a/00.po"]:
        digests.append(frames.compute_digest(cells))
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    assert len(set(digests)) == 3
    assert frames.compute_digest(cells) == digests[-1]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
def test_interrupted_build_is_completed_by_the_next(tmp_path):
    command = [sys.executable, "-m", "chemlesson", "site", tmp_path, "--lessons", "08"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate()  # returns only when no worker holds the pipe
    assert process.returncode == 128 + signal.SIGINT
    main(list(map(str, command[3:])))
    assert len(list(tmp_path.rglob("*.html"))) == 5


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("lesson_id", LESSONS)
def test_page_is_small_self_contained_and_hides_answers(lesson_id, language):
    cells, page, byte_count = render_lesson(lesson_id, language)
    assert byte_count < 1_000_000  # the initial frames add under 150 kB
    expected_heading = translate(f"# {get_title(read_lesson(lesson_id))}", language, lesson_id)[2:]
    assert page.h1.text == expected_heading and page.title.text.startswith(expected_heading)
    assert all(tag["src"].startswith(("../", "data:")) for tag in page.select("[src]"))
    assert all(image["alt"] for image in page.select("img"))
    assert not page.select("a[href$='.ipynb'], details[open], h4:not(summary > h4, .output h4)")
    assert len(page.select(".panel")) == sum("panel" in get_tags(cell) for cell in cells)
    assert not page.select("details:has(> summary > h4) .panel")
    assert len(page.select(".solution")) == sum("by-hand" in get_tags(cell) for cell in cells)
    assert "Not attempted yet" not in page.text
    for tag in page.select("pre, code, script, style"):
        tag.decompose()
    assert "$" not in page.text
    assert not re.search(r"JupyterLab|Shift\+Enter|Run All", page.text)


def render_cells(*cells, language="en"):
    context = {"stem": "03", "panels": {}, "language": language}
    return BeautifulSoup(pages.render_lesson(cells, {"03": "Title"}, **context), "html.parser").main


def test_sections_nest_and_an_answer_precedes_its_code():
    collapsed = {"jp-MarkdownHeadingCollapsed": True}
    page = render_cells(
        new_markdown_cell("## Outer", metadata=collapsed),
        new_markdown_cell("Press Shift+Enter.", metadata={"tags": ["instructions"]}),
        new_markdown_cell("#### Inner", metadata=collapsed),
        new_code_cell("experiment"),
        new_markdown_cell("**Answer**\n\nReason"),
        new_markdown_cell("### Sibling"),
        new_markdown_cell("## End"),
    )
    assert page.text.split() == [
        "Outer",
        "Inner",
        "Answer",
        "experiment",
        "Reason",
        "Sibling",
        "End",
    ]
    for text, expected in [("Answer", ["Inner", "Outer"]), ("Sibling", ["Outer"]), ("End", [])]:
        parents = page.find(string=text).find_parents("details")
        assert [details.summary.text.strip() for details in parents] == expected


def test_only_by_hand_exercises_are_shown_and_a_set_of_samples_has_no_form():
    cells = []
    for exercise_id, tags in [("3a", ["by-hand"]), ("3b", []), ("3c", ["by-hand"])]:
        cells += [
            new_markdown_cell(f"**{exercise_id}. Task.**  Text", metadata={"tags": tags}),
            new_code_cell("", outputs=[new_output("stream", text=f"data of {exercise_id}")]),
            new_code_cell(f'cl.check("{exercise_id}", ...)'),
        ]
    page = render_cells(*cells, new_markdown_cell("## Recap"))
    assert "data of 3a" in page.text and "3b" not in page.text and "Recap" in page.text
    assert len(page.select("form")) == 1
    answers = [solution.p.text for solution in page.select("details.solution")]
    assert answers == [f"Answer: {36 / 70 + 4 / 4:.3g}", "Answer: 1, 4, 5, 8, 10"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_index_links_to_a_valid_notebook(build_notebook, tmp_path, language):
    build_notebook()
    directory = tmp_path / "site" / language
    index = BeautifulSoup((directory / "index.html").read_bytes(), "html.parser")
    [link] = index.select("a[download]")
    nbformat.validate(notebook := nbformat.read(directory / link["href"], 4))
    assert notebook.cells == read_lesson("00", language)

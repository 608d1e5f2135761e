"""Incremental builds, errors in panels, and the structure of the pages."""

import os
import signal
import subprocess
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup

from chemlesson.translation import LANGUAGES, translate
from chemlesson_course.site.blocks import build_blocks
from chemlesson_course.site.build import build_site
from chemlesson_course.site.frames import PanelError, PanelRecord, compute_digest, extract_code
from chemlesson_course.site.pages import PageRenderer
from chemlesson_course.slides.deck import get_tags, get_title
from tools.lessons import LESSONS, ROOT

PANEL_SOURCE = """import ipywidgets as widgets
import chemlesson as cl
@cl.explore(divisor=widgets.IntSlider(2, min={minimum}, max=2))
def panel(figure, divisor):
    figure.subplots().set_title(1 / divisor)
panel"""


def create_notebook(prose="Text", minimum=1):
    source = PANEL_SOURCE.format(minimum=minimum)
    cells = [
        nbformat.v4.new_markdown_cell(f"# 00 · Title\n\n{prose}"),
        nbformat.v4.new_code_cell("raise SystemError  # has no tag, so it must not run"),
        nbformat.v4.new_code_cell(source, metadata={"tags": ["panel"]}),
    ]
    return nbformat.v4.new_notebook(cells=cells)


def build_notebook(directory, **options):
    """Build a site of one notebook, and return the modification time of each frame."""
    nbformat.write(create_notebook(**options), directory / "lesson.ipynb")
    build_site(directory / "site", {"00": directory / "lesson.ipynb"})
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*.webp")}


def render_lesson(lesson_id, language):
    notebook = nbformat.read(LESSONS[lesson_id], 4)
    panel = PanelRecord(controls=[], prefix="", alt_texts={"": "Plot"}, width=1, height=1)
    blocks, figures = build_blocks(notebook, [panel, panel], "figures")
    titles = {path.stem: key for key, path in LESSONS.items()}
    titles[LESSONS[lesson_id].stem] = get_title(notebook)
    html = PageRenderer(language, titles).render_lesson(LESSONS[lesson_id].stem, blocks)
    byte_count = len(html.encode()) + sum(map(len, figures.values()))
    return notebook, BeautifulSoup(html, "html.parser"), byte_count


def test_rebuild_renders_only_missing_or_changed_frames(tmp_path, capsys):
    frames = build_notebook(tmp_path)
    assert len(frames) == 2
    capsys.readouterr()
    assert build_notebook(tmp_path, prose="See [the next](01_error_ledgers.ipynb).") == frames
    assert "to render: 0 of 1" in capsys.readouterr().out
    page = (tmp_path / "site/en/00_start_here.html").read_text(encoding="utf-8")
    assert "<p>See the next.</p>" in page  # lesson 01 is not in this site
    next(iter(frames)).unlink()
    assert build_notebook(tmp_path).keys() == frames.keys()
    [new_frame] = build_notebook(tmp_path, minimum=2)
    assert new_frame not in frames


def test_error_at_one_position_fails_the_build(tmp_path):
    with pytest.raises(PanelError, match=r"Lesson 00.*'divisor': 0.*ZeroDivisionError"):
        build_notebook(tmp_path, minimum=0)
    assert not list(tmp_path.rglob("*.html"))


def test_digest_follows_package_source_and_data_but_not_catalogs(tmp_path):
    code, digests = extract_code("00", create_notebook()), []
    for name in ["chemlesson/a/b.py", "data/c.csv", "chemlesson/a/00.po"]:
        digests.append(compute_digest(code, tmp_path))
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    assert len(set(digests)) == 3
    assert compute_digest(code, tmp_path) == digests[-1]


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
def test_interrupted_build_is_completed_by_the_next(tmp_path):
    command = [sys.executable, "-m", "chemlesson_course.site", tmp_path, "--lessons", "10"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate()  # returns only when no worker holds the pipe
    assert process.returncode == 128 + signal.SIGINT
    subprocess.run(command, cwd=ROOT, check=True)
    assert len(list(tmp_path.rglob("*.webp"))) == 10


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("lesson_id", LESSONS)
def test_page_is_small_self_contained_and_hides_answers(lesson_id, language):
    notebook, page, byte_count = render_lesson(lesson_id, language)
    assert byte_count < 850_000  # the initial frames add under 150 kB
    expected_heading = translate(f"# {get_title(notebook)}", language, lesson_id)[2:]
    assert page.h1.text == expected_heading and page.title.text.startswith(expected_heading)
    assert all(tag["src"].startswith(("../", "data:")) for tag in page.select("[src]"))
    assert all(image["alt"] for image in page.select("img"))
    assert not page.select("a[href$='.ipynb'], details[open], h4:not(summary > h4, .output h4)")
    assert len(page.select(".panel")) == sum("panel" in get_tags(cell) for cell in notebook.cells)
    assert not page.select("details:has(> summary > h4) .panel")
    assert "Not attempted yet" not in page.text
    for tag in page.select("pre, code, script, style"):
        tag.decompose()
    assert "$" not in page.text


def test_collapsed_sections_nest():
    _, page, _ = render_lesson("02", "en")
    answer = page.find(string=lambda text: text.startswith("RMSEC follows the mean"))
    headings = [details.summary.text.strip() for details in answer.find_parents("details")]
    assert headings == ["Check your guess", "How did it get past its author?"]
    assert len(page.find("h3", string="Six months later").find_parents("details")) == 1
    assert not page.find("h2", string="Read next").find_parents("details")

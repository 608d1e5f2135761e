"""Incremental builds, errors in panels, and the structure of the pages."""

import hashlib
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from bs4 import BeautifulSoup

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
        nbformat.v4.new_markdown_cell(f"# 00 · Title\n\n{prose}"),
        nbformat.v4.new_code_cell("raise SystemError  # has no tag, so it must not run"),
        nbformat.v4.new_code_cell(source, metadata={"tags": ["panel"]}),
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


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("lesson_id", LESSONS)
def test_page_is_small_self_contained_and_hides_answers(lesson_id, language):
    cells, page, byte_count = render_lesson(lesson_id, language)
    assert byte_count < 850_000  # the initial frames add under 150 kB
    expected_heading = translate(f"# {get_title(read_lesson(lesson_id))}", language, lesson_id)[2:]
    assert page.h1.text == expected_heading and page.title.text.startswith(expected_heading)
    assert all(tag["src"].startswith(("../", "data:")) for tag in page.select("[src]"))
    assert all(image["alt"] for image in page.select("img"))
    assert not page.select("a[href$='.ipynb'], details[open], h4:not(summary > h4, .output h4)")
    assert len(page.select(".panel")) == sum("panel" in get_tags(cell) for cell in cells)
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

"""The static site in Chromium, opened from disk on a desktop and on a phone."""

import io
import shutil
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import chemlesson as cl
from chemlesson.exercises import marking
from chemlesson.translation import LANGUAGE_FILE
from chemlesson_course.cli.main import main
from chemlesson_course.notebook import get_title, read_lesson
from chemlesson_course.site.pages import render_lesson
from tools.browser import CHROMIUM
from tools.lessons import get_panels

pytestmark = pytest.mark.slow

PAGE_NAME = "02_centering_bug.html"  # it has a slider, a checkbox, math and nested sections
TIMEOUT_MS = 60_000


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site") / "my site #1"
    main(["site", str(directory), "--lessons", "02"])
    return directory


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def open_panel(page):
    for summary in page.locator("details:has(.panel) > summary").all():
        summary.click()
    return page.locator(".panel")


def assert_live_frame(panel, **values):
    """Check that the panel displays the live panel's frame for `values`, pixel for pixel."""
    [live_panel] = get_panels("02").values()
    expected, image = live_panel.render_frame(**values), panel.locator("img")
    expect(image).to_have_attribute("alt", expected.alt_text, timeout=TIMEOUT_MS)
    expect(image).to_be_visible()
    path = Path.from_uri(image.evaluate("image => image.decode().then(() => image.currentSrc)"))
    actual, expected = (Image.open(f).convert("RGB") for f in (path, io.BytesIO(expected.png)))
    assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize(("width", "language"), [(1280, "en"), (360, "zh")])
def test_controls_display_the_live_frames(page, site_directory, width, language):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.set_viewport_size({"width": width, "height": 720})
    page.goto((site_directory / language / PAGE_NAME).as_uri())
    assert sum(Path.from_uri(url).stat().st_size for url in urls) < 1_000_000
    assert len({url for url in urls if url.endswith(".webp")}) == 1
    panel = open_panel(page)
    assert_live_frame(panel, mean=5, add_back=False)

    slider = panel.get_by_role("slider")
    slider.press("ArrowRight")
    assert_live_frame(panel, mean=6, add_back=False)
    slider.hover()
    page.mouse.down()
    for x in (0, width - 1, 0):
        page.mouse.move(x, slider.bounding_box()["y"], steps=10)
    page.mouse.up()
    assert_live_frame(panel, mean=-5, add_back=False)
    expect(panel.locator(".readout")).to_have_text("-5")
    panel.get_by_role("checkbox").check()
    assert_live_frame(panel, mean=-5, add_back=True)

    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(url.startswith(site_directory.as_uri()) for url in urls)


def test_links_lead_to_both_languages_and_answers_start_hidden(page, site_directory):
    page.goto((site_directory / "index.html").as_uri())
    page.get_by_role("link", name="English").click()
    expect(page.get_by_text("as long as this permission note is attached")).to_be_visible()
    expect(page.get_by_text("no review by a native speaker")).to_be_visible()
    page.locator(f"a[href='{PAGE_NAME}']").click()
    page.set_viewport_size({"width": 360, "height": 640})
    section = page.locator("main > details:has(> summary > h4)").first
    answer = section.locator("> p > strong").first
    expect(answer).to_be_hidden()
    section.evaluate("section => section.scrollIntoView()")
    section.locator("> summary").click()
    expect(answer).to_be_visible()
    assert answer.bounding_box()["y"] - section.bounding_box()["y"] < 100
    page.get_by_role("link", name="简体中文").click()
    expect(page).to_have_url((site_directory / "zh" / PAGE_NAME).as_uri())
    expect(page.locator("h1")).to_have_text(get_title(read_lesson("02", "zh")))


def test_missing_frame_is_reported_and_retried(page, site_directory, tmp_path):
    directory = shutil.copytree(site_directory, tmp_path / "site")
    [path] = directory.rglob("*_11-0.webp")
    moved_path = path.rename(tmp_path / "frame")
    page.goto((directory / "en" / PAGE_NAME).as_uri())
    panel = open_panel(page)
    panel.get_by_role("slider").press("ArrowRight")
    expect(panel.get_by_role("status")).to_contain_text("is missing", timeout=TIMEOUT_MS)
    expect(panel.locator("img")).to_be_hidden()
    moved_path.rename(path)
    panel.get_by_role("slider").press("ArrowLeft")
    panel.get_by_role("slider").press("ArrowRight")
    assert_live_frame(panel, mean=6, add_back=False)


def generate_attempts(exercise):
    """Return texts near the correct and the wrong answers, on both sides of every tolerance."""
    if isinstance(exercise.answer, str):
        return [*"abcdez", "C", " (b) ", "ｃ"]  # noqa: RUF001
    values = [exercise.answer, *(wrong for wrong, _ in exercise.wrong_answers)]
    factors = [1, 0.994, 0.996, 1.004, 1.006, 1.03, 100, 100.4, 100.6, -1]
    attempts = [f"{v * factor:.{n}g}" for v in values for factor in factors for n in (1, 2, 3, 6)]
    return [*attempts, f"{100 * values[0]:.3g}%", f"−{abs(values[0])}", "1,5", "text", "%"]


@pytest.mark.parametrize(
    ("exercise_id", "language"),
    [*((f"{n}a", "en") for n in (1, 2, 3, 4, 5, 6, 7, 9, 10, 11)), ("2b", "en"), ("7a", "zh")],
)
def test_form_gives_the_feedback_of_check(page, tmp_path, monkeypatch, exercise_id, language):
    monkeypatch.chdir(tmp_path)
    (tmp_path / LANGUAGE_FILE).write_text(language)
    exercise = marking.build_exercise(exercise_id)
    monkeypatch.setattr(marking, "build_exercise", lambda exercise_id: exercise)  # built only once
    cells = [new_code_cell(f'cl.check("{exercise_id}", ...)')]
    html = render_lesson(cells, {"a": "Title"}, stem="a", panels={}, language=language)
    (path := tmp_path / "page.html").write_text(html, encoding="utf-8")
    page.goto(path.as_uri())
    attempts = generate_attempts(exercise)
    page.get_by_role("textbox").fill(str(exercise.answer))
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_have_text(cl.check(exercise_id, exercise.answer).message)
    actual = page.locator("form").evaluate(
        """(form, attempts) => attempts.map(text => {
            form.querySelector("input").value = text;
            form.requestSubmit();
            return form.querySelector("output").value;
        })""",
        attempts,
    )
    expected = {text: cl.check(exercise_id, text).message for text in attempts}
    assert dict(zip(attempts, actual, strict=True)) == expected
    expect(page.locator(".solution > p").first).to_be_hidden()
    page.locator(".solution > summary").click()
    expect(page.locator(".solution > p").first).to_be_visible()

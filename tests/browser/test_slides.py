"""`chemlesson present` in Chromium: layout, keys, live panels and the token."""

import asyncio
import base64
import signal
import subprocess
import sys
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from chemlesson_course.notebook import read_lesson
from chemlesson_course.slides.server import start_server
from tools.browser import CHROMIUM
from tools.lessons import LESSONS, get_panels

pytestmark = pytest.mark.slow

TIMEOUT_MS = 120_000
MIN_FONT_PX = 20
FIND_LAYOUT_ERRORS = """minFontPx => {
    const slide = document.querySelector("section:not([hidden])");
    const top = document.querySelector("nav").getBoundingClientRect().top;
    const faults = [];
    for (const element of slide.querySelectorAll(":not(style, option, math *)")) {
        const box = element.getBoundingClientRect();
        if (box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > top)
            faults.push(`${element.tagName} overflows`);
        if (element.matches("p, li, pre, td, label")
            && parseFloat(getComputedStyle(element).fontSize) < minFontPx)
            faults.push(`${element.tagName} has a small font`);
        if (element.matches("img") && !(element.naturalWidth && element.offsetHeight >= 280))
            faults.push("IMG is missing or small");
        if (element.matches(".content") && element.scrollHeight > element.clientHeight)
            faults.push("the content is too high");
    }
    return faults;
}"""


@contextmanager
def start_presentation(lesson_id):
    command = [sys.executable, "-X", "utf8", "-m", "chemlesson", "present", lesson_id]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--no-browser"], encoding="utf-8", **pipes) as process:
        try:
            assert process.stdout.readline().startswith(lesson_id), process.stderr.read()
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def serve_in_thread(lesson_id):
    """Serve a lesson from this process, which saves the time of importing the libraries."""
    started = Future()

    async def serve():
        stop_event = asyncio.Event()
        url = start_server(read_lesson(lesson_id), 0)
        started.set_result((url, asyncio.get_running_loop(), stop_event))
        await stop_event.wait()

    thread = Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    url, loop, stop_event = started.result(TIMEOUT_MS / 1000)
    try:
        yield url
    finally:
        loop.call_soon_threadsafe(stop_event.set)
        thread.join()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        yield context.new_page()


@pytest.fixture(scope="module")
def presentation():
    with start_presentation("02") as presentation:
        yield presentation


def get_slide_number(page):
    return int(page.locator("#slide-number").inner_text().split()[0])


def open_panel_slide(page, url):
    page.goto(url)
    for _ in range(page.locator("section").count()):
        if page.locator(".panel").first.is_visible():
            break
        page.keyboard.press("PageDown")


def wait_until_live(page):
    for frame in page.locator(".frame").all():
        expect(frame).to_have_attribute("data-state", "live", timeout=TIMEOUT_MS)


def assert_image(page, **values):
    [panel] = get_panels("02").values()
    expected = panel.render_frame(**values)
    expect(page.locator(".frame")).to_have_attribute("aria-busy", "false", timeout=TIMEOUT_MS)
    image = page.locator(".frame img")
    assert base64.b64decode(image.get_attribute("src").partition(",")[2]) == expected.png
    assert image.is_visible() and image.get_attribute("alt") == expected.alt_text


@pytest.mark.parametrize("lesson_id", [name for name in LESSONS if name != "08"])
def test_every_slide_fits_and_the_page_needs_only_its_server(page, lesson_id):
    hosts, errors, faults = set(), [], {}
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.on("pageerror", lambda error: errors.append(error))
    with serve_in_thread(lesson_id) as url:
        page.goto(url)
        wait_until_live(page)
        for number in range(1, page.locator("section").count() + 1):
            assert get_slide_number(page) == number
            faults[number] = page.evaluate(FIND_LAYOUT_ERRORS, MIN_FONT_PX)
            page.keyboard.press("PageDown")
    assert {number: found for number, found in faults.items() if found} == {}
    assert hosts == {"127.0.0.1"} and errors == []


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (1920, 1080), (2560, 1080)])
def test_slides_scale_to_the_window(page, presentation, width, height):
    page.goto(presentation[1])
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function("document.querySelector('main').style.scale !== '1'")
    box, scale = page.locator("main").bounding_box(), min(width / 1280, height / 720)
    assert (box["width"], box["height"]) == pytest.approx((1280 * scale, 720 * scale))
    assert (2 * box["x"] + box["width"], 2 * box["y"] + box["height"]) == (width, height)


def test_keys_change_the_slide_and_a_reload_keeps_it(page, presentation):
    page.goto(presentation[1])
    keys = ["PageUp", "PageDown", "ArrowRight", "ArrowDown", "Space", "ArrowLeft", "ArrowUp"]
    for key, expected_number in zip(keys, [1, 2, 3, 4, 5, 4, 3], strict=True):
        page.keyboard.press(key)
        assert get_slide_number(page) == expected_number, key
    page.reload()
    assert get_slide_number(page) == 3
    page.get_by_label("Next slide").click()
    page.keyboard.press("Space")
    assert get_slide_number(page) == 5
    page.keyboard.press("f")
    page.wait_for_function("document.fullscreenElement !== null")


def test_focused_slider_takes_the_arrow_keys_but_not_the_page_keys(page, presentation):
    open_panel_slide(page, presentation[1])
    number = get_slide_number(page)
    page.get_by_role("slider").focus()
    for key in ("ArrowRight", "ArrowUp", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert get_slide_number(page) == number
    assert page.locator(".readout").inner_text() == "7"
    page.keyboard.press("PageDown")
    page.keyboard.press("ArrowLeft")
    assert get_slide_number(page) == number
    assert_image(page, mean=7, add_back=False)


def test_escape_releases_a_slider_and_space_never_goes_backward(page, presentation):
    open_panel_slide(page, presentation[1])
    number = get_slide_number(page)
    page.get_by_role("slider").focus()
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    assert get_slide_number(page) == number + 1
    page.get_by_label("Previous slide").press("Enter")
    assert get_slide_number(page) == number
    page.keyboard.press("Space")
    assert get_slide_number(page) == number + 1


def test_fast_drag_ends_on_the_last_value(page, presentation):
    open_panel_slide(page, presentation[1])
    page.get_by_role("checkbox").check()
    slider = page.get_by_role("slider")
    slider.hover()
    box = slider.bounding_box()
    page.mouse.down()
    for x in (box["x"] + box["width"], box["x"]):
        page.mouse.move(x, box["y"] + box["height"] / 2, steps=20)
    page.mouse.up()
    assert page.locator(".readout").inner_text() == "-5"
    assert_image(page, mean=-5, add_back=True)


def test_panel_says_when_it_is_starting_computing_or_has_failed(page, presentation):
    pending_routes = []
    page.route("**/panels/**", lambda route: pending_routes.append(route))
    open_panel_slide(page, presentation[1])
    status = page.get_by_role("status")
    expect(status).to_contain_text("not live yet", timeout=TIMEOUT_MS)
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    wait_until_live(page)

    page.route("**/frame?*", lambda route: pending_routes.append(route))
    page.get_by_role("checkbox").check()
    expect(status).to_contain_text("Computing", timeout=TIMEOUT_MS)
    pending_routes[-1].fulfill(json={"error": "ValueError: <b>"})
    expect(status).to_have_text(
        "The panel cannot draw this image. ValueError: <b>", timeout=TIMEOUT_MS
    )
    expect(page.locator(".frame img")).to_be_hidden()


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_stops_the_server_and_the_panel_says_so(page):
    with start_presentation("02") as (process, url):
        open_panel_slide(page, url)
        wait_until_live(page)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0 and process.stderr.read() == ""
    expect(page.get_by_role("status")).to_contain_text("server has stopped", timeout=TIMEOUT_MS)
    expect(page.locator(".frame img").first).to_be_hidden()
    number = get_slide_number(page)
    page.keyboard.press("PageDown")
    assert get_slide_number(page) == number + 1


def test_server_listens_on_loopback_and_every_route_needs_the_token(page, presentation):
    process, url = presentation
    assert {c.laddr.ip for c in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
    origin, _, token = url.partition("/?token=")
    page.goto(url)
    panel_path = f"/panels/{page.locator('.frame').get_attribute('data-name')}"
    expected_statuses = {
        "/?": 200,
        "/status?": 200,
        f"{panel_path}?": 200,
        f"{panel_path}/frame?index=0&index=1": 200,
    }
    for path, expected_status in expected_statuses.items():
        assert page.request.get(f"{origin}{path}&token={token}").status == expected_status, path
        for query in ("", "&token=", f"&token={token[:-1]}", "&token=é"):
            assert page.request.get(f"{origin}{path}{query}").status == 403, path + query
    assert page.request.get(f"{origin}/panels/other?token={token}").status == 404
    for query in ("index=0&index=2", "index=0"):
        assert (
            "error" in page.request.get(f"{origin}{panel_path}/frame?{query}&token={token}").json()
        )

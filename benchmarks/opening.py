"""Time the opening of each lesson beside release 0.2.0, and of the slides, in Chromium."""

import compileall
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from playwright.sync_api import sync_playwright

from benchmarks.timing import print_header, print_row
from chemlesson_course.lab.server import SPARE_KERNEL_DELAY_SECONDS
from tools.browser import (
    CHROMIUM,
    DEFAULT_COMMAND,
    create_context,
    open_lesson,
    run_server,
)
from tools.lessons import LESSONS
from tools.releases import extract_release

READY = "[data-chemlesson-state=ready]"
READING_SECONDS = SPARE_KERNEL_DELAY_SECONDS + 8  # long enough for a spare kernel to start


def benchmark_slides(lesson_id="04"):
    print_header("From `chemlesson present` to the first slide (s)", "Lesson", "Time")
    command = [sys.executable, "-m", "chemlesson", "present", lesson_id, "--no-browser"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                _, url = process.stdout.readline(), process.stdout.readline()
                page.goto(url.decode().strip())
                page.locator("section:not([hidden])").wait_for()
                print_row(lesson_id, f"{time.perf_counter() - start:.1f}")
            finally:
                process.kill()


def wait_for_selector(page, selector):
    """Playwright's own locators poll with pauses of up to 0.5 s."""
    page.wait_for_function("query => document.querySelector(query)", arg=selector, polling=50)


def time_new_tab(context, origin, lesson_id):
    """Return the tab, and the seconds until its text appears and until its sliders work."""
    context.new_cdp_session(context.pages[0]).send("Network.clearBrowserCache")
    start = time.perf_counter()
    page = open_lesson(context, origin, LESSONS[lesson_id].name, wait=False)
    wait_for_selector(page, ".jp-Cell h1")
    text_seconds = time.perf_counter() - start
    wait_for_selector(page, READY)
    return page, text_seconds, time.perf_counter() - start


def time_next_lesson(page, lesson_id):
    """Return the seconds from a double click in the file browser until the sliders work."""
    start = time.perf_counter()
    page.locator(".jp-DirListing-item", has_text=LESSONS[lesson_id].name).dblclick()
    page.wait_for_function(f"document.querySelectorAll('{READY}').length == 2", polling=50)
    return time.perf_counter() - start


def time_version(context, directory, command, lesson_id, next_id):
    """Time the command with its first lesson, then a lesson in a new tab, then the next one."""
    start = time.perf_counter()
    with run_server(directory, command) as origin:
        time_new_tab(context, origin, "00")[0].close()
        launch_seconds = time.perf_counter() - start
        time.sleep(READING_SECONDS)
        page, text_seconds, slider_seconds = time_new_tab(context, origin, lesson_id)
        with page:
            time.sleep(READING_SECONDS)
            return launch_seconds, text_seconds, slider_seconds, time_next_lesson(page, next_id)


def benchmark_lessons(directory, lesson_pairs=(("01", "02"), ("03", "04"), ("04", "07"))):
    release_directory = extract_release("0.2.0", directory / "release")
    compileall.compile_dir(release_directory / "chemlesson", quiet=1)
    commands = [["env", f"PYTHONPATH={release_directory}", *DEFAULT_COMMAND], DEFAULT_COMMAND]
    columns = ["From the command", "New tab: text", "New tab: sliders", "Next lesson"]
    print_header("Opening a lesson, in release 0.2.0 and now (s)", "Lessons", *columns)
    with sync_playwright() as playwright:
        context = create_context(playwright)
        context.new_page()  # keeps the window open
        for lesson_ids in lesson_pairs:
            times = [
                time_version(context, Path(mkdtemp(dir=directory)), command, *lesson_ids)
                for command in commands
            ]
            cells = (f"{a:.1f}, {b:.1f} ({b / a:.2f})" for a, b in zip(*times, strict=True))
            print_row(", ".join(lesson_ids), *cells)


def main():
    with TemporaryDirectory() as directory:
        benchmark_lessons(Path(directory))
    benchmark_slides()

"""Time the opening of each lesson beside release 0.2.0, and of the slides, in Chromium."""

import subprocess
import sys
import time
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from playwright.sync_api import sync_playwright

from benchmarks.timing import print_header, print_row
from chemlesson_course.lab.server import SPARE_KERNEL_DELAY_SECONDS
from tools.browser import (
    CHROMIUM,
    DEFAULT_COMMAND,
    click_menu_item,
    open_lesson,
    run_server,
    wait_until_ready,
)
from tools.lessons import LESSONS, ROOT

RELEASE_COMMIT = "8449a13"  # 0.2.0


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


def time_opening(browser, origin, file_name):
    """Return the seconds until the text appears and until the sliders work, in a new tab."""
    start = time.perf_counter()
    with open_lesson(browser, origin, file_name, wait=False) as page:
        page.locator(".jp-Cell h1").wait_for()
        text_seconds = time.perf_counter() - start
        wait_until_ready(page)
        slider_seconds = time.perf_counter() - start
        click_menu_item(page, "Kernel", "Shut Down Kernel")
        page.locator("[data-chemlesson-state=stopped]").wait_for()
    return text_seconds, slider_seconds


def benchmark_lessons(directory, lesson_ids=LESSONS):
    release_directory = directory / "release"
    archive = subprocess.check_output(["git", "archive", "--format=zip", RELEASE_COMMIT], cwd=ROOT)
    ZipFile(BytesIO(archive)).extractall(release_directory)
    release_command = ["env", f"PYTHONPATH={release_directory}", *DEFAULT_COMMAND]
    columns = ["0.2.0: text", "0.2.0: sliders", "Text", "Sliders", "Ratio"]
    print_header("Opening a lesson in a new browser tab (s)", "Lesson", *columns)
    with (
        run_server(release_directory, release_command) as release_origin,
        run_server(directory) as origin,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for index, lesson_id in enumerate(["00", *lesson_ids]):  # the first compiles bytecode
            before = time_opening(browser, release_origin, LESSONS[lesson_id].name)
            after = time_opening(browser, origin, LESSONS[lesson_id].name)
            time.sleep(SPARE_KERNEL_DELAY_SECONDS + 4)  # so that its start delays no measurement
            if index:
                seconds = (f"{value:.1f}" for value in (*before, *after))
                print_row(lesson_id, *seconds, f"{after[1] / before[1]:.2f}")


def main():
    with TemporaryDirectory() as directory:
        benchmark_lessons(Path(directory))
    benchmark_slides()

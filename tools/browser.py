"""Start JupyterLab with the `chemlesson` command, and drive it in Chromium."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import nbformat
from playwright.sync_api import BrowserContext, Locator, Page, Playwright, sync_playwright

from tools.lessons import LESSONS

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
IDLE_SECONDS = 1  # the kernel is also idle for a moment between two cells
DEFAULT_COMMAND = (sys.executable, "-m", "chemlesson")
TOKEN = secrets.token_hex(16)


@contextmanager
def run_server(
    directory: Path, command: Sequence[str] = DEFAULT_COMMAND, port: int = 0
) -> Iterator[str]:
    """Serve the lessons from "my lessons" in `directory`, and yield the server's origin.

    Jupyter's configuration is in "settings", under the name of each environment variable.
    """
    with socket.create_server(("127.0.0.1", port)) as listener:
        port = listener.getsockname()[1]
    variables = ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    isolated_directories = {name: str(directory / "settings" / name) for name in variables}
    options = ["--no-browser", "--allow-root", f"--port={port}", "--port-retries=0"]
    options.append("--Application.log_level=CRITICAL")
    server = subprocess.Popen(
        [*command, str(directory / "my lessons"), "--", *options],
        env=os.environ | isolated_directories | {"JUPYTER_TOKEN": TOKEN},
        cwd=directory,
        stdout=subprocess.DEVNULL,
    )
    try:
        _wait_for_server(server, port)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(60)


def create_context(playwright: Playwright) -> BrowserContext:
    """Start Chromium, with one window whose tabs share a cache."""
    browser = playwright.chromium.launch(executable_path=CHROMIUM)
    return browser.new_context(viewport={"width": 1280, "height": 720})


def open_lesson(context: BrowserContext, origin: str, file_name: str, *, wait: bool = True) -> Page:
    """Open a notebook in a new tab. If `wait` is true, wait until its sliders work."""
    page = context.new_page()
    page.set_default_timeout(240_000)
    page.goto(f"{origin}/lab/tree/{file_name}?reset&token={TOKEN}")
    if wait:
        wait_until_ready(page)
    return page


@contextmanager
def start_jupyterlab(
    directory: Path, command: Sequence[str] = DEFAULT_COMMAND
) -> Iterator[Callable[..., Page]]:
    """Start a server and a browser, and yield `open_lesson` bound to both."""
    with run_server(directory, command) as origin, sync_playwright() as playwright:
        yield partial(open_lesson, create_context(playwright), origin)


def _wait_for_server(server: subprocess.Popen[bytes], port: int, timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        if server.poll() is not None:
            raise RuntimeError(f"JupyterLab exited with code {server.returncode}.")
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError(f"JupyterLab did not listen on port {port} within {timeout} s.")


def wait_until_ready(page: Page) -> None:
    """Wait until the cells that run on opening have ended, and the kernel is idle."""
    page.locator("[data-chemlesson-state=ready]").wait_for()
    status = re.compile(r"Python 3 \(ipykernel\) \| (Idle|空闲)")
    page.locator("#jp-main-statusbar").get_by_text(status).wait_for()


def click_menu_item(page: Page, menu: str, label: str) -> None:
    """Open `menu` in the menu bar, and click the item with exactly this `label`."""
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(label, exact=True).click()


def run_all_cells(page: Page) -> None:
    """Click Run All Cells, and wait until the kernel has been idle for `IDLE_SECONDS`."""
    click_menu_item(page, "Run", "Run All Cells")
    page.get_by_text("| Busy").wait_for()
    page.wait_for_function(
        """idleSeconds => {
            const idle = document.querySelector("#jp-main-statusbar").innerText.includes("| Idle");
            if (!idle || !window.idleSince) window.idleSince = performance.now();
            return performance.now() - window.idleSince > 1000 * idleSeconds;
        }""",
        arg=IDLE_SECONDS,
    )


def scroll_to_cell(page: Page, cell_index: int) -> Locator:
    """Scroll to a cell that is not collapsed, and return it. Only visible cells are rendered."""
    cell = page.locator(f".jp-Cell[data-windowed-list-index='{cell_index}']")
    viewport = page.locator(".jp-WindowedPanel-outer")
    if not cell.is_visible():
        viewport.evaluate("view => view.scrollTop = 0")
    for _ in range(200):
        page.wait_for_timeout(100)
        if cell.is_visible():
            cell.evaluate("cell => cell.scrollIntoView({block: 'center'})")
            return cell
        viewport.evaluate("view => view.scrollTop = (view.scrollTop + 400) % view.scrollHeight")
    raise TimeoutError(f"Cell {cell_index} is not visible at any scroll position.")


def scroll_to_panel(page: Page, panel_index: int = 0) -> Locator:
    """Scroll to a panel of the lesson and return it, after expanding a heading that hides it."""
    lesson_id = page.locator(".jp-mod-current.lm-TabBar-tab").inner_text()[:2]
    cells = nbformat.read(LESSONS[lesson_id], as_version=4).cells
    panel_indices = [i for i, cell in enumerate(cells) if "panel" in cell.metadata.get("tags", [])]
    cell_index = panel_indices[panel_index]
    for heading_index in _find_collapsed_ancestors(cells, cell_index):
        button = scroll_to_cell(page, heading_index).locator(".jp-showHiddenCellsButton")
        if button.is_visible():
            button.click()
    panel = scroll_to_cell(page, cell_index).locator(".chemlesson-panel")
    panel.evaluate("panel => panel.scrollIntoView({block: 'center'})")
    page.wait_for_timeout(500)
    return panel


def _find_collapsed_ancestors(cells: list[nbformat.NotebookNode], cell_index: int) -> list[int]:
    """Return the indices of the collapsed headings above a cell, outermost first."""
    indices, level = [], 7
    for index, cell in reversed(list(enumerate(cells[:cell_index]))):
        heading = re.search(r"^#+(?= )", cell.source, re.MULTILINE)
        if cell.cell_type == "markdown" and heading and len(heading[0]) < level:
            level = len(heading[0])
            if cell.metadata.get("jp-MarkdownHeadingCollapsed"):
                indices.append(index)
    return indices[::-1]


def drag_slider(slider: Locator, fraction: float) -> None:
    """Drag the handle to `fraction` of the track's length, from 0 to 1."""
    track, mouse = slider.locator(".noUi-base").bounding_box(), slider.page.mouse
    assert track is not None, "The slider is not visible."
    slider.locator(".noUi-handle").hover()
    mouse.down()
    mouse.move(track["x"] + fraction * track["width"], track["y"] + track["height"] / 2, steps=20)
    mouse.up()


def wait_for_image(panel: Locator, expected_png: bytes) -> None:
    """Wait until the panel's image is byte for byte `expected_png`."""
    panel.evaluate(
        """async (panel, expected) => {
            const deadline = performance.now() + 120000;
            while (performance.now() < deadline) {
                const url = panel.querySelector("img").src;
                const actual = await fetch(url).then(r => r.arrayBuffer(), () => []);
                if (new Uint8Array(actual).join() === expected.join()) return true;
                await new Promise(resolve => setTimeout(resolve, 10));
            }
            throw new Error("The panel did not show the expected image within 120 s.");
        }""",
        arg=list(expected_png),
    )

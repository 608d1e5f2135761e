"""Sliders start when a lesson opens, and say so when they cannot respond. Answers stay hidden."""

from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

from tests.notebooks.test_lesson_02 import find_spoilers, split_at_answer
from tools.browser import (
    CHROMIUM,
    click_menu_item,
    drag_slider,
    run_all_cells,
    scroll_to_cell,
    scroll_to_panel,
    start_jupyterlab,
    wait_for_image,
    wait_until_ready,
)
from tools.lessons import LESSONS, execute_notebook

pytestmark = pytest.mark.slow

TIMEOUT_MS = 120_000
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
SETUP_INDEX, PANEL_INDEX = 0, 1  # in the notebooks of create_notebook
ANSWER = "The mean of y is missing"
LAST_HINT = "A straight line has a slope and one more term"
RECORD_WIDGET_ERRORS_JS = """new MutationObserver(() => {
    if (document.body?.textContent.includes("model not found")) sessionStorage.widgetError = 1;
}).observe(document, {childList: true, subtree: true})"""
OPEN_NOTEBOOK_JS = """async path => {
    for (const widget of [...jupyterapp.shell.widgets()]) {
        await widget.sessionContext?.shutdown();
        widget.dispose();
    }
    sessionStorage.removeItem("widgetError");
    await jupyterapp.commands.execute("docmanager:open", {path});
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    assert CHROMIUM, "Chromium is required here, but is not on the PATH"
    directory = tmp_path_factory.mktemp("live")
    settings_path = directory / "settings/JUPYTER_CONFIG_DIR/jupyter_lab_config.py"
    settings_path.parent.mkdir(parents=True)
    settings_path.write_text("c.LabApp.expose_app_in_browser = True")
    with start_jupyterlab(directory) as open_lesson:
        page = open_lesson(LESSONS["00"].name)  # one tab for all tests, since it loads slowly
        page.on("dialog", lambda dialog: dialog.accept())
        page.add_init_script(RECORD_WIDGET_ERRORS_JS)
        page.evaluate(RECORD_WIDGET_ERRORS_JS)
        yield page, directory / "my lessons"


@pytest.fixture(scope="module")
def expected_pngs():
    """Return the images of lesson 00's panel, by the value of its first slider."""
    panel = execute_notebook(LESSONS["00"], "setup", "panel")["mixture_panel"]
    pngs = {}
    for value in (0, 5, 10):
        panel.controls["analyte"].value = value
        pngs[value] = bytes(panel.image.value)
    assert len(set(pngs.values())) == 3
    return pngs


def create_notebook(*extra_sources):
    """Return the first setup cell and the panel of lesson 00, followed by more code cells."""
    notebook = nbformat.read(LESSONS["00"], 4)
    notebook.cells = [
        next(cell for cell in notebook.cells if tag in cell.metadata.get("tags", []))
        for tag in ("setup", "panel")
    ] + [nbformat.v4.new_code_cell(source) for source in extra_sources]
    return notebook


@contextmanager
def open_notebook(server, file_name, notebook=None):
    """Yield the page of a notebook, and fail if it ever displayed a widget error."""
    page, directory = server
    if notebook:
        (directory / file_name).parent.mkdir(exist_ok=True)
        nbformat.write(notebook, directory / file_name)
    page.evaluate(OPEN_NOTEBOOK_JS, file_name)
    wait_until_ready(page)
    yield page
    assert page.evaluate("sessionStorage.widgetError") is None


def run_cell(page, cell_index):
    cell = scroll_to_cell(page, cell_index)
    cell.locator(".jp-InputPrompt").click()
    page.keyboard.press("Control+Enter")
    return cell.locator(".jp-OutputArea")


def restart_kernel(page, label):
    click_menu_item(page, "Kernel", label)
    page.locator(".jp-Dialog .jp-mod-accept").click()
    page.locator("[data-chemlesson-state=starting]").wait_for()
    wait_until_ready(page)


def get_panel(page):
    return scroll_to_cell(page, PANEL_INDEX).locator(".chemlesson-panel")


def assert_slider_works(panel, value, expected_pngs):
    drag_slider(panel.locator(".widget-slider").first, value / 10)
    wait_for_image(panel, expected_pngs[value])
    expect(panel.page.locator(".chemlesson-status")).to_have_count(0, timeout=TIMEOUT_MS)


def assert_text(locator, expected):
    expect(locator).to_contain_text(expected, timeout=TIMEOUT_MS)


def assert_status(page, expected, screenshot_path):
    cell = scroll_to_cell(page, PANEL_INDEX)
    assert_text(cell.locator(".chemlesson-status"), expected)
    expect(cell.locator(".jp-OutputArea img")).to_have_css("opacity", "0.3")
    page.screenshot(path=screenshot_path)


def read_visible_text(page):
    """Return the text of all cells that are not collapsed, by scrolling through the notebook."""
    # JupyterLab renders only the cells near the viewport, and innerText omits hidden elements.
    return page.locator(".jp-WindowedPanel-outer").evaluate(
        """async view => {
            const deadline = performance.now() + 60000;
            let text = "";
            view.scrollTop = 0;
            await new Promise(resolve => setTimeout(resolve, 500));
            for (let isAtEnd = false; !isAtEnd; view.scrollTop += view.clientHeight / 2) {
                await new Promise(resolve => setTimeout(resolve, 150));
                text += view.innerText + "\\n";
                const isAtBottom = view.scrollTop + view.clientHeight + 1 >= view.scrollHeight;
                isAtEnd = isAtBottom && text.includes("Read next");
                if (performance.now() > deadline) throw new Error("No last cell within 60 s.");
            }
            return text;
        }"""
    )


def assert_answer_is_hidden(page):
    text = read_visible_text(page)
    for expected in ["Your job is to review it", "Not fixed yet.", "Stop here", "Read next"]:
        assert expected in text
    assert ANSWER not in text and LAST_HINT not in text
    assert find_spoilers(text) == []


def scroll_to(page, locator):
    """Scroll down from the top until JupyterLab renders `locator`, and return it."""
    viewport = page.locator(".jp-WindowedPanel-outer")
    viewport.evaluate("view => view.scrollTop = 0")
    for _ in range(100):
        page.wait_for_timeout(150)
        if locator.is_visible():
            return locator
        viewport.evaluate("view => view.scrollTop += 400")
    raise AssertionError(f"{locator} is not visible at any scroll position.")


def test_opening_starts_both_panels_and_changes_nothing_else(server, tmp_path):
    with open_notebook(server, LESSONS["07"].name) as page:
        viewport = page.locator(".jp-WindowedPanel-outer")
        assert viewport.evaluate("view => view.scrollTop") == 0
        assert (
            page.locator(".jp-Cell.jp-mod-active").get_attribute("data-windowed-list-index") == "0"
        )
        assert page.locator(".jp-mod-dirty").count() == 0
        for panel_index, label in enumerate(["Shift", "Threshold"]):
            assert_text(scroll_to_panel(page, panel_index), label)
            page.screenshot(path=tmp_path / f"panel_{panel_index}.png")


def test_lesson_02_answer_is_visible_only_on_request(server):
    with open_notebook(server, LESSONS["02"].name) as page:
        assert page.locator(".chemlesson-panel:visible, .jp-mod-dirty").count() == 0
        cells = page.locator(".jp-Notebook .jp-Cell")
        cell = scroll_to_cell(page, 3)
        prompt = cell.locator(".jp-InputPrompt")
        assert prompt.inner_text() == "[2]:"
        run_all_cells(page)
        assert_text(prompt, "[5]:")  # after two setup cells, the panel, and the first cell again
        expect(cell).to_be_in_viewport()
        assert page.locator(".jp-WindowedPanel-outer").evaluate("view => view.scrollTop") > 0

        scroll_to(page, cells.get_by_text("Your job is to review it").last).click()
        for _ in range(len(split_at_answer()[0]) + 5):  # past "Stop here" and "The answer"
            page.keyboard.press("Shift+Enter")
            page.wait_for_timeout(150)

        page.get_by_role("tab", name="Table of Contents").click()
        contents = page.locator(".jp-TableOfContents")
        contents.get_by_text("Read next").wait_for()
        assert find_spoilers(contents.inner_text()) == []
        contents.get_by_text("Find the bug yourself").click()
        assert_answer_is_hidden(page)  # none of the steps above has expanded it

        scroll_to(page, cells.locator("summary", has_text="Hint 3")).click()
        expect(cells.get_by_text(LAST_HINT).last).to_be_visible()

        heading = cells.filter(has=page.get_by_role("heading", name="The answer"))
        scroll_to(page, heading.locator(".jp-showHiddenCellsButton")).click()
        scroll_to(page, cells.locator(".jp-RenderedMarkdown").get_by_text(ANSWER))
        assert_text(scroll_to_panel(page), "Mean concentration")


def test_panel_recovers_from_reload_busy_kernel_and_outage(server, expected_pngs, tmp_path):
    release_path = server[1] / "release"
    notebook = create_notebook(
        "wavelengths = mine = wavelengths.copy(); print('assigned')",
        "print(f'unchanged: {wavelengths is mine}')",
        "import os, time\nwhile not os.path.exists('release'): time.sleep(0.05)",
    )
    with open_notebook(server, "00_start_here_new1.ipynb", notebook) as page:
        assert_slider_works(get_panel(page), 10, expected_pngs)

        assert_text(run_cell(page, 2), "assigned")
        page.reload()
        wait_until_ready(page)
        wait_for_image(get_panel(page), expected_pngs[10])
        assert_slider_works(get_panel(page), 0, expected_pngs)
        assert_text(run_cell(page, 3), "unchanged: True")

        run_cell(page, 4)
        drag_slider(get_panel(page).locator(".widget-slider").first, 1)
        expect(get_panel(page).locator("img")).not_to_have_css("opacity", "1", timeout=TIMEOUT_MS)
        page.screenshot(path=tmp_path / "busy.png")
        release_path.touch()
        wait_for_image(get_panel(page), expected_pngs[10])
        expect(get_panel(page).locator("img")).to_have_css("opacity", "1", timeout=TIMEOUT_MS)

        page.evaluate(
            """() => {
                const send = WebSocket.prototype.send;
                WebSocket.prototype.send = function (data) {
                    window.kernelSocket = this;
                    send.call(this, data);
                };
            }"""
        )
        assert_slider_works(get_panel(page), 0, expected_pngs)
        page.context.set_offline(True)
        page.evaluate("kernelSocket.close(4000)")
        assert_status(page, "connection to Jupyter is lost", tmp_path / "disconnected.png")
        page.context.set_offline(False)
        # JupyterLab opens this dialog if it polled the server while offline.
        dialog = page.get_by_role("dialog").filter(has_text="Server Connection Error")
        page.add_locator_handler(dialog, lambda: dialog.get_by_text("Close").click())
        wait_until_ready(page)
        assert_slider_works(get_panel(page), 10, expected_pngs)


def test_panel_starts_again_with_each_new_kernel(server, expected_pngs, tmp_path):
    notebook = create_notebook("print('last cell')")
    with open_notebook(server, "00_start_here_new5.ipynb", notebook) as page:
        with page.expect_response(
            lambda response: response.request.method == "PUT" and "/contents/" in response.url
        ):
            click_menu_item(page, "File", "Save Notebook")
        assert WIDGET_VIEW in (server[1] / "00_start_here_new5.ipynb").read_text()
        click_menu_item(page, "Kernel", "Shut Down Kernel")
        assert_status(page, "Python has stopped", tmp_path / "stopped.png")
        page.reload()  # a trusted notebook that refers to the widgets of a former kernel
        assert_status(page, "The sliders are starting", tmp_path / "starting.png")
        wait_until_ready(page)
        assert_slider_works(get_panel(page), 10, expected_pngs)

        restart_kernel(page, "Restart Kernel and Clear Outputs of All Cells…")
        wait_for_image(get_panel(page), expected_pngs[5])
        assert_slider_works(get_panel(page), 10, expected_pngs)

        restart_kernel(page, "Restart Kernel and Run All Cells…")
        assert_slider_works(get_panel(page), 0, expected_pngs)
        # No cell ran twice: the three cells had the counts 1 to 3.
        run_cell(page, 2)
        assert_text(scroll_to_cell(page, 2).locator(".jp-InputPrompt"), "[4]:")


def test_edited_setup_cell_never_runs(server, expected_pngs, tmp_path):
    notebook = create_notebook()
    notebook.cells[SETUP_INDEX].source += "\nopen('setup_ran', 'w').close()"
    with open_notebook(server, "00_start_here_new2.ipynb", notebook) as page:
        assert_status(page, "a setup cell above was changed", tmp_path / "setup_edited.png")
        assert not (server[1] / "setup_ran").exists()

        scroll_to_cell(page, PANEL_INDEX).locator(".chemlesson-status").click(force=True)
        click_menu_item(page, "Run", "Run All Above Selected Cell")
        page.keyboard.press("Shift+Enter")
        assert_slider_works(get_panel(page), 10, expected_pngs)
        assert (server[1] / "setup_ran").exists()


def test_edited_panel_tagged_cell_and_local_module_never_run(server, tmp_path):
    directory = server[1]
    notebook = create_notebook("open('tagged_ran', 'w').close()", "import helper; int('a')")
    notebook.cells[PANEL_INDEX].source += "\nopen('panel_ran', 'w').close()"
    notebook.cells[2].metadata.tags = ["setup"]
    (directory / "helper.py").write_text("print('helper imported')")
    for name in ("numpy", "random", "pyarrow"):
        (directory / f"{name}.py").write_text(f"open('{name}_ran', 'w').close()")
    try:
        with open_notebook(server, "00_start_here_new3.ipynb", notebook) as page:
            assert_status(page, "click this cell and press Shift+Enter", tmp_path / "edited.png")
            output = run_cell(page, 3)
            assert_text(output, "invalid literal")
            assert "helper imported" in output.inner_text() and "^[" not in output.inner_text()
            assert scroll_to_cell(page, 3).locator(".jp-InputPrompt").inner_text() == "[2]:"
            assert {path.name for path in directory.glob("*_ran")} <= {"setup_ran"}
    finally:
        for path in directory.glob("*.py"):
            path.unlink()


@pytest.mark.parametrize("file_name", ["foreign.ipynb", "downloads/00_start_here.ipynb"])
def test_foreign_notebook_with_same_metadata_never_runs(server, file_name):
    notebook = create_notebook("print('np' in globals())")
    notebook.metadata = nbformat.read(server[1] / LESSONS["00"].name, 4).metadata
    with open_notebook(server, file_name, notebook) as page:
        assert_text(run_cell(page, 2), "False")
        assert scroll_to_cell(page, 2).locator(".jp-InputPrompt").inner_text() == "[1]:"

"""Typed values, fast drags and the out-of-date notice, with ipywidgets' real frontend."""

from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

from tools.browser import CHROMIUM, click_menu_item, drag_slider, run_all_cells, start_jupyterlab

pytestmark = pytest.mark.slow

# The controls are one of each kind. While the file "block" exists, the kernel does not respond.
SOURCE = """\
import os, time, ipywidgets as widgets, chemlesson as cl
@cl.explore(
    noise=widgets.FloatSlider(0.1, max=0.5, step=0.1, readout_format=".0%"),
    keep=widgets.SelectionSlider(options=[5, 10, 50, 410]),
    count=widgets.IntSlider(0, max=100),
    shift=widgets.FloatSlider(0, min=-1, max=1, step=0.1),
    split=widgets.Dropdown(options=["first", "second"]),
    scale=widgets.Checkbox(),
)
def panel(figure, **values):
    with open("draws.txt", "a") as log:
        print(values["count"], file=log)
    while os.path.exists("block"):
        time.sleep(0.02)
    figure.set_size_inches(6, 1.5)
    figure.suptitle(" ".join(f"{name}={value};" for name, value in values.items()), size=9)
panel"""
TIMEOUT_MS = 60_000


@pytest.fixture(scope="module")
def lesson_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("panel") / "my lessons"
    directory.mkdir()
    return directory


@pytest.fixture(scope="module")
def panel(lesson_directory):
    assert CHROMIUM, "Chromium is required here, but is not on the PATH"
    cell = nbformat.v4.new_code_cell(SOURCE, metadata={"jupyter": {"source_hidden": True}})
    kernelspec = {"name": "python3", "display_name": "Python 3 (ipykernel)"}
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernelspec})
    nbformat.write(notebook, lesson_directory / "panel.ipynb")
    with start_jupyterlab(lesson_directory.parent) as open_lesson:
        page = open_lesson("panel.ipynb", wait=False)
        page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        run_all_cells(page)
        yield page.locator(".chemlesson-panel")


@contextmanager
def block_kernel(lesson_directory):
    (lesson_directory / "block").touch()
    try:
        yield
    finally:
        (lesson_directory / "block").unlink()


def wait_until_current(panel, text):
    """Wait until the image's alternative text contains `text`, and it is not dimmed."""
    image = panel.get_by_role("img", name=text)
    expect(image).to_have_css("opacity", "1", timeout=TIMEOUT_MS)
    expect(panel.get_by_text("Out of date")).to_be_hidden()


def type_value(panel, readout_index, text):
    box = panel.locator(".chemlesson-readout input").nth(readout_index)
    box.fill(text)
    box.press("Enter")


def test_creating_the_panel_prints_no_warning(panel):
    wait_until_current(panel, "Plot: ")
    expect(panel.page.locator(".jp-OutputArea-child")).to_have_count(1)


def test_image_has_two_pixels_per_css_pixel(panel):
    wait_until_current(panel, "Plot: ")
    expect(panel.locator("img")).to_have_js_property("naturalWidth", 1200)
    size = panel.locator("img").bounding_box()
    assert (size["width"], size["height"]) == (600, 150)


@pytest.mark.parametrize(
    ("readout_index", "text", "expected_value", "expected_text"),
    [
        (0, "20%", "noise=0.2;", "20%"),
        (0, "5", "noise=0.05;", "5%"),
        (1, "410", "keep=410;", "410"),
    ],
)
def test_typed_value_is_drawn(panel, readout_index, text, expected_value, expected_text):
    type_value(panel, readout_index, text)
    wait_until_current(panel, expected_value)
    panel.page.wait_for_timeout(1000)  # the handle must not send back a rounded value
    wait_until_current(panel, expected_value)
    label = panel.locator(".chemlesson-value .widget-html-content").nth(readout_index)
    expect(label).to_have_text(expected_text, use_inner_text=True)
    expect(panel.locator(".chemlesson-readout input").nth(readout_index)).to_be_empty()


def test_readout_follows_the_handle(panel):
    drag_slider(panel.locator(".widget-slider").first, 0.6)
    wait_until_current(panel, "noise=0.3;")
    expect(panel.locator(".chemlesson-value").first).to_have_text("30%", use_inner_text=True)


@pytest.mark.parametrize(
    ("change_control", "expected_value"),
    [
        (lambda panel: type_value(panel, 0, "35"), "noise=0.35;"),
        (lambda panel: drag_slider(panel.locator(".widget-slider").nth(1), 0.33), "keep=10;"),
        (lambda panel: drag_slider(panel.locator(".widget-slider").nth(3), 0.15), "shift=-0.7"),
        (lambda panel: panel.locator("select").select_option("second"), "split=second;"),
        (lambda panel: panel.get_by_role("checkbox").check(), "scale=True;"),
    ],
    ids=["text", "selection", "float", "dropdown", "checkbox"],
)
def test_image_is_stale_until_the_kernel_responds(
    panel, lesson_directory, change_control, expected_value
):
    with block_kernel(lesson_directory):
        change_control(panel)
        expect(panel.get_by_text("Out of date")).to_be_visible(timeout=TIMEOUT_MS)
        expect(panel.locator("img")).to_have_css("opacity", "0.35", timeout=TIMEOUT_MS)
    wait_until_current(panel, expected_value)


def test_fast_drag_skips_intermediate_values_and_ends_on_the_last(panel, lesson_directory):
    (lesson_directory / "draws.txt").write_text("")
    with block_kernel(lesson_directory):
        drag_slider(panel.locator(".widget-slider").nth(2), 1)  # passes 20 values
    wait_until_current(panel, "count=100;")
    drawn_values = (lesson_directory / "draws.txt").read_text().split()
    assert len(drawn_values) <= 2 and drawn_values[-1] == "100"


def test_text_typed_after_a_drag_is_not_overwritten(panel, lesson_directory):
    box = panel.locator(".chemlesson-readout input").first
    with block_kernel(lesson_directory):
        drag_slider(panel.locator(".widget-slider").first, 1)
        box.click()
        box.press("Control+a")
        box.press_sequentially("2")
    wait_until_current(panel, "noise=0.5;")
    box.press_sequentially("0\N{FULLWIDTH PERCENT SIGN}")
    expect(box).to_have_value("20\N{FULLWIDTH PERCENT SIGN}")
    box.press("Enter")
    wait_until_current(panel, "noise=0.2;")


def test_text_typed_into_a_builtin_readout_after_a_drag_is_not_overwritten(panel, lesson_directory):
    slider = panel.locator(".widget-slider").nth(2)
    with block_kernel(lesson_directory):
        drag_slider(slider, 0.2)
        slider.locator(".widget-readout").click()
        panel.page.keyboard.press("Control+a")
        panel.page.keyboard.type("7")
    wait_until_current(panel, "count=20;")
    panel.page.keyboard.type("3\n")
    wait_until_current(panel, "count=73;")


def test_panel_follows_its_controls_after_a_page_reload(panel):
    page = panel.page
    click_menu_item(page, "File", "Save Notebook")
    expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0, timeout=TIMEOUT_MS)
    page.goto(page.url.partition("/lab")[0] + "/lab/tree/panel.ipynb")
    wait_until_current(panel, "Plot: ")
    drag_slider(panel.locator(".widget-slider").nth(2), 0.5)
    wait_until_current(panel, "count=50;")

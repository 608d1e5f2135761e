"""The one browser test of the default suite: a lesson opens, and its image follows a slider."""

from playwright.sync_api import expect

from tools.browser import (
    CHROMIUM,
    click_menu_item,
    drag_slider,
    scroll_to_panel,
    start_jupyterlab,
    wait_for_image,
)
from tools.lessons import LESSONS, execute_notebook


def test_lesson_opens_and_its_image_follows_a_slider(tmp_path):
    assert CHROMIUM, "Chromium is required here, but is not on the PATH"
    local_panel = execute_notebook(LESSONS["00"], "setup", "panel")["mixture_panel"]
    initial_png = bytes(local_panel.image.value)
    local_panel.controls["analyte"].value = 10
    assert bytes(local_panel.image.value) != initial_png
    with start_jupyterlab(tmp_path) as open_lesson:
        page = open_lesson(LESSONS["00"].name)
        panel = scroll_to_panel(page)
        image = panel.locator("img").element_handle()
        wait_for_image(panel, initial_png)
        drag_slider(panel.locator(".widget-slider").first, 1)
        wait_for_image(panel, bytes(local_panel.image.value))
        assert image.is_visible()  # the same element, so the page does not flicker
        output = page.locator(".jp-OutputArea", has=page.locator(".chemlesson-panel"))
        assert output.locator("img").count() == 1
        assert page.get_by_text("Jupyter news").count() == 0

        # The lesson got the spare kernel, which alone has imported the audit.
        click_menu_item(page, "Run", "Run Selected Cell and Insert Below")
        page.keyboard.type("'chemlesson.audit' in __import__('sys').modules")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".jp-mod-active .jp-OutputArea-output")).to_have_text("True")

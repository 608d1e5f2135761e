"""A tab that stays open over a restart of the server, which also switches the language."""

import json
from urllib.parse import urlsplit

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from chemlesson_course.cli.main import main
from tools.browser import (
    click_menu_item,
    create_context,
    open_lesson,
    run_server,
    wait_until_ready,
)

pytestmark = pytest.mark.slow

FILE_NAME = "00_start_here.ipynb"
TIMEOUT_MS = 120_000


def test_old_tab_never_saves_and_new_tab_offers_the_translated_copy(tmp_path):
    path = tmp_path / "my lessons" / FILE_NAME
    main([str(path.parent), "--copy-only"])
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("my_edit = 1"))
    nbformat.write(notebook, path)
    expected_bytes = path.read_bytes()
    settings_directory = tmp_path / "settings/JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab"
    settings_path = settings_directory / "docmanager-extension/plugin.jupyterlab-settings"
    settings_path.parent.mkdir(parents=True)
    settings_path.write_text(json.dumps({"autosaveInterval": 1}))

    with sync_playwright() as playwright:
        context = create_context(playwright)
        with run_server(tmp_path) as origin:
            old_tab = open_lesson(context, origin, FILE_NAME)
            assert old_tab.get_by_role("button", name="_new1").count() == 0
            click_menu_item(old_tab, "Kernel", "Restart Kernel…")
            old_tab.locator(".jp-Dialog .jp-mod-accept").click()
            old_tab.locator("[data-chemlesson-state=starting]").wait_for()
            wait_until_ready(old_tab)
        main([str(path.parent), "--language", "zh", "--copy-only"])
        with run_server(tmp_path, port=urlsplit(origin).port):
            page = open_lesson(context, origin, FILE_NAME)
            old_tab.locator("[data-chemlesson-state=stopped]").wait_for()
            old_tab.wait_for_timeout(2000)  # two autosave intervals
            assert path.read_bytes() == expected_bytes
            assert old_tab.locator(".jp-mod-dirty").count() == 0
            old_tab.close()

            page.get_by_text("my_edit = 1").click()
            page.keyboard.press("End")
            with page.expect_response(
                lambda response: response.request.method == "PUT" and "/contents/" in response.url
            ):
                page.keyboard.type("2")
            assert nbformat.read(path, 4).cells[0].source == "my_edit = 12"

            assert page.get_by_role("menuitem", name="运行", exact=True).is_visible()
            expect(page.get_by_role("alert").filter(has_text="另一种语言")).to_be_visible()
            page.locator(".jp-toast-button", has_text="00_start_here_new1.ipynb").click()
            heading = page.locator(".jp-Cell h1:visible")
            expect(heading).to_contain_text("从这里开始", timeout=TIMEOUT_MS)
            page.locator("[data-chemlesson-state=ready]:visible").wait_for()
            assert page.locator(".jp-Notebook:visible .chemlesson-status").count() == 0

"""`--language zh` gives Chinese lessons and menus, with sliders that start by themselves."""

import os

import pytest

from chemlesson_course.cli.main import main
from tools.browser import CHROMIUM, scroll_to_panel, start_jupyterlab
from tools.lessons import LESSONS


@pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CHEMLESSON_REQUIRE_BROWSER"),
    reason="Chromium is not on the PATH",
)
def test_the_lesson_and_the_interface_are_chinese(tmp_path):
    main([str(tmp_path / "my lessons"), "--language", "zh", "--copy-only"])
    with start_jupyterlab(tmp_path) as open_lesson:
        page = open_lesson(LESSONS["04"].name)
        assert page.get_by_role("menuitem", name="运行", exact=True).is_visible()
        assert page.get_by_role("heading", name="04 · 重复交叉验证").is_visible()
        assert scroll_to_panel(page).locator(".widget-slider").count() == 2

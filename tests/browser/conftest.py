"""The precondition of all browser tests."""

import os

import pytest

from tools.browser import CHROMIUM


@pytest.fixture(scope="session", autouse=True)
def require_chromium():
    """Skip without Chromium, unless CHEMLESSON_REQUIRE_BROWSER is set."""
    if not CHROMIUM and not os.environ.get("CHEMLESSON_REQUIRE_BROWSER"):
        pytest.skip("Chromium is not on the PATH")

"""Settings and fixtures for all tests, including the notebooks under nbval."""

import os
import re
import subprocess
from functools import cache

import pytest

from tools import releases

os.environ["TQDM_DISABLE"] = "1"  # a progress bar would show up as output, on slow machines only
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a worker process already


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def is_lesson_run(item):
    """Return whether a test executes cells of a lesson, which nbval has done already."""
    return "lesson" in getattr(item, "fixturenames", [])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Deselect slow tests, and give one worker all tests that share a lesson or a file."""
    for item in items:
        if item.nodeid.startswith("notebooks/solutions") or is_lesson_run(item):
            item.add_marker(pytest.mark.slow)
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    for item in items:
        match = re.match(r"tests/notebooks/.*?(?:lesson_|\[)(\d\d)\b", item.nodeid)
        group = f"lesson_{match[1]}" if match else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def extract_release(tmp_path_factory):
    """Return a function that extracts a version from the git history, and returns its directory."""

    @cache
    def extract(version):
        try:
            return releases.extract_release(version, tmp_path_factory.mktemp("release"))
        except OSError, subprocess.CalledProcessError:
            reason = f"Release {version} needs git, and a clone with the full history."
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return extract

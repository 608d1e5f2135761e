"""Start the real server, and open the URL that it prints."""

import json
import os
import re
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import sync_playwright

from tools.browser import CHROMIUM, wait_until_ready


@pytest.fixture(scope="module")
def printed_url(tmp_path_factory):
    """Yield the URL of a server whose Jupyter configuration sets root_dir elsewhere."""
    directory = tmp_path_factory.mktemp("launch")
    variables = ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    environment = os.environ | {name: str(directory / name) for name in variables}
    environment.pop("JUPYTER_TOKEN", None)  # Jupyter prints only a token that it generated
    config_directory = directory / "JUPYTER_CONFIG_DIR"
    config_directory.mkdir()
    config = {
        "ServerApp": {"root_dir": str(config_directory), "preferred_dir": str(config_directory)},
        "FileContentsManager": {"root_dir": str(config_directory)},
    }
    (config_directory / "jupyter_server_config.json").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    options = ["--no-browser", "--allow-root", f"--port={port}", "--port-retries=0"]
    command = [sys.executable, "-m", "chemlesson", directory / "lessons", "--", *options]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                if match := re.search(r"http://127\.0\.0\.1\S+", line):
                    yield match[0]
                    break
            else:
                pytest.fail("JupyterLab exited without printing a URL.")
        finally:
            server.terminate()
            server.communicate(timeout=60)


def test_lessons_are_served_despite_configured_root_dir(printed_url):
    url = printed_url.replace("/lab/tree/", "/api/contents/")
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        assert json.load(response)["path"] == "00_start_here.ipynb"


def test_printed_url_opens_first_lesson_without_news_prompt(printed_url, tmp_path):
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(120_000)
        page.goto(printed_url)
        wait_until_ready(page)
        page.screenshot(path=tmp_path / "page.png")
        assert page.locator(".jp-mod-current.lm-TabBar-tab").inner_text() == "00_start_here.ipynb"
        assert page.get_by_text("Jupyter news").count() == 0

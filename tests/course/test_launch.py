"""Start the real server with a user's configuration, and send requests to the URL it prints."""

import json
import os
import posixpath
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

import pytest
from jupyter_client import BlockingKernelClient

USER_CONFIG = """
c.ServerApp.root_dir = c.ServerApp.preferred_dir = c.FileContentsManager.root_dir = {root!r}
c.ServerApp.tornado_settings = dict(
    headers=dict(Course="CHEM 101"),
    page_config_hook=lambda handler, config: config | dict(userOption=1),
)
"""
MAIN_WITHOUT_CURVE = """
import runpy, zmq
zmq.has = lambda capability: False
runpy.run_module("chemlesson", run_name="__main__")
"""


@contextmanager
def launch_server(directory, config, python_arguments=("-m", "chemlesson")):
    """Yield the URL that the server prints."""
    environment = os.environ | dict.fromkeys(
        ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], str(directory)
    )
    environment.pop("JUPYTER_TOKEN", None)  # Jupyter prints only a token that it generated
    (directory / "jupyter_server_config.py").write_text(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    options = ["--no-browser", "--allow-root", f"--port={port}"]
    command = [sys.executable, *python_arguments, directory / "lessons", "--", *options]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            matches = (re.search(r"http://127\.0\.0\.1\S+", line) for line in server.stderr)
            yield next(filter(None, matches))[0]
        finally:
            server.terminate()
            server.communicate(timeout=60)  # returns only when each kernel has closed stderr too
    assert not list(directory.glob("kernel-*.json"))


def send_request(printed_url, path, body=None):
    url = urlsplit(printed_url)._replace(path=path).geturl()
    return build_opener(ProxyHandler({})).open(url, body and json.dumps(body).encode(), timeout=120)


def start_session(printed_url, path):
    """Return the ID of the kernel that the notebook at `path` gets."""
    directory, name = posixpath.split(path)
    random_path = posixpath.join(directory, str(uuid4()))  # as JupyterLab sends it
    body = {"path": random_path, "name": name, "type": "notebook", "kernel": {"name": "python3"}}
    with send_request(printed_url, "/api/sessions", body) as response:
        return json.load(response)["kernel"]["id"]


def wait_for_kernel(printed_url, excluded_ids=()):
    for _ in range(1200):
        with send_request(printed_url, "/api/kernels") as response:
            if kernel_ids := {kernel["id"] for kernel in json.load(response)} - set(excluded_ids):
                return kernel_ids.pop()
        time.sleep(0.1)
    raise TimeoutError("No spare kernel started within 120 s.")


@pytest.fixture(scope="module")
def printed_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("launch")
    with launch_server(directory, USER_CONFIG.format(root=str(directory))) as url:
        yield url


@pytest.mark.slow
def test_printed_url_opens_first_lesson_despite_configured_root_dir(printed_url):
    assert urlsplit(printed_url).path == "/lab/tree/00_start_here.ipynb"
    with send_request(printed_url, "/api/contents/00_start_here.ipynb") as response:
        assert json.load(response)["type"] == "notebook"


@pytest.mark.slow
def test_configured_tornado_settings_are_kept(printed_url):
    with send_request(printed_url, "/lab") as response:
        assert response.headers["Course"] == "CHEM 101"
        page = response.read().decode()
    assert '"userOption": 1' in page and '"kernelScript"' in page


@pytest.mark.slow
def test_spare_kernel_goes_to_one_lesson_in_the_root_directory(printed_url):
    spare_id = wait_for_kernel(printed_url)
    assert start_session(printed_url, "downloads/00_start_here.ipynb") != spare_id
    assert start_session(printed_url, "00_start_here_new1.ipynb") == spare_id
    assert start_session(printed_url, "01_error_ledgers.ipynb") != spare_id


@pytest.mark.slow
def test_default_url_is_kept_and_spare_kernels_work_without_curve(tmp_path):
    config = "c.ServerApp.default_url = '/lab/workspaces/mine'"
    with launch_server(tmp_path, config, ["-c", MAIN_WITHOUT_CURVE]) as url:
        assert urlsplit(url).path == "/lab/workspaces/mine"
        wait_for_kernel(url)
        first_id = start_session(url, "00_start_here.ipynb")
        second_id = wait_for_kernel(url, [first_id])
        assert start_session(url, "01_error_ledgers.ipynb") == second_id
        client = BlockingKernelClient()
        client.load_connection_file(str(tmp_path / f"kernel-{second_id}.json"))
        assert client.curve_publickey is None
        code = f"""assert get_ipython().run_line_magic("who_ls", "") == []
import os, sys
assert "pandas" in sys.modules and "" in sys.path
assert os.path.samefile(".", {str(tmp_path / "lessons")!r})"""
        reply = client.execute(code, reply=True, timeout=120)
        client.stop_channels()
        assert reply["content"]["status"] == "ok", reply["content"]

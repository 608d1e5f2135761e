"""Install the package outside the checkout, as a student would, and use it there."""

import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import nbformat
import pytest

import chemlesson as cl
from tools.lessons import LESSONS, ROOT

PIP_OPTIONS = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
TIMEOUT_SECONDS = 240


def run_command(*command, cwd=None):
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@contextmanager
def start_process(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        try:
            yield process
        finally:
            process.terminate()


def fetch_text(url):
    with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS) as response:
        return response.read().decode()


def install_package(project, source):
    """Install `project` into a new environment beside it, and return its `chemlesson` command."""
    venv.create(directory := project.with_name(f"{source} env"))
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    # The environment reuses the installed dependencies, so it needs no network.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    if source == "wheel":
        run_command(python, "-m", "pip", "wheel", *PIP_OPTIONS, project, cwd=directory)
        [requirement] = directory.glob("*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Release"]):
            run_command(*git, *arguments, cwd=project)
        requirement = f"git+{project.as_uri()}"
    run_command(python, "-m", "pip", "install", *PIP_OPTIONS, "-I", requirement, cwd=directory)
    code = "import chemlesson_course; print(chemlesson_course.__file__)"
    assert Path(run_command(python, "-c", code, cwd=directory).strip()).is_relative_to(directory)
    return shutil.which("chemlesson", path=paths["scripts"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the files that the distribution is built from."""
    project = tmp_path_factory.mktemp("install") / "project"
    for name in ("chemlesson", "chemlesson_course", "data", "notebooks"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    return project


@pytest.fixture(scope="module")
def command(project):
    return install_package(project, "wheel")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Work outside the checkout, with output in an encoding that lacks Chinese and Greek."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("JUPYTER_PATH", str(Path(sys.prefix, "share", "jupyter")))
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.mark.slow
def test_launcher_serves_its_extension_and_a_copy_is_exported(command, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    monkeypatch.setenv("JUPYTER_TOKEN", token := os.urandom(16).hex())
    monkeypatch.setenv("JUPYTERLAB_DIR", str(Path(sys.prefix, "share", "jupyter", "lab")))
    options = ["--no-browser", "--allow-root", f"--port={port}", "--port-retries=0"]
    with start_process(command, "我的 lessons", "--", *options) as process:
        page, deadline = "", time.monotonic() + TIMEOUT_SECONDS
        while not page and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
            with suppress(OSError):
                page = fetch_text(f"http://127.0.0.1:{port}/lab?token={token}")
    assert "chemlesson-live" in page
    assert len(list(Path("我的 lessons").glob("*.ipynb"))) == 12
    copy_path = Path("我的 lessons", LESSONS["02"].name)
    run_command(command, "--report", copy_path)
    assert "5.336" in copy_path.with_suffix(".html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_audit_writes_a_report(command):
    mixtures = cl.simulate_mixtures(20)
    mixtures.X.assign(浓度=mixtures.y).to_csv("光谱.csv", index=False)
    run_command(command, "audit", "光谱.csv", "--target", "浓度", "--candidates", "raw")
    assert "20 samples" in Path("光谱_audit.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_present_serves_slides_and_panels(command):
    with start_process(command, "present", "02", "--language", "zh", "--no-browser") as process:
        assert process.stdout.readline().startswith("02")
        page = fetch_text(url := process.stdout.readline().strip())
        [panel_name] = re.findall(r'data-name="(\w+)"', page)
        assert "<input" in fetch_text(url.replace("/?", f"/panels/{panel_name}?"))
    assert "下一页" in page


@pytest.mark.slow
def test_site_has_pages_frames_and_credits(command):
    run_command(command, "site", "网站", "--lessons", "10")
    assert len(list(Path("网站").rglob("*.html"))) == 5
    assert len(list(Path("网站").rglob("*.webp"))) == 10
    assert "Tecator" in Path("网站/zh/index.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_assignment_is_written_and_graded(command):
    Path("roster.csv").write_text("id,name\n1,李娜\n", encoding="utf-8")
    run_command(command, "assign", "roster.csv", "--output", "作业", "--key", "key.json")
    run_command(command, "grade", "作业", "--key", "key.json", "--output", "成绩.csv")
    assert "李娜" in Path("成绩.csv").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH")
def test_git_url_installs_the_files_of_the_wheel_and_an_upgrade_keeps_edits(project, command):
    run_command(command, "my lessons", "--copy-only")
    copy_path = Path("my lessons", LESSONS["02"].name)
    shipped_path = project / "notebooks" / copy_path.name
    for path, source in ((copy_path, "# my work"), (shipped_path, "# version 2")):
        notebook = nbformat.read(path, 4)
        notebook.cells[0].source = source
        nbformat.write(notebook, path)
    run_command(install_package(project, "git"), "my lessons", "--copy-only")
    new_path = copy_path.with_stem(f"{copy_path.stem}_new1")
    assert nbformat.read(copy_path, 4).cells[0].source == "# my work"
    assert nbformat.read(new_path, 4).cells[0].source == "# version 2"

    def list_files(source):
        [record] = project.with_name(f"{source} env").rglob("chemlesson-*.dist-info/RECORD")
        return {line.partition(",")[0] for line in record.read_text().splitlines()}

    assert list_files("git") == list_files("wheel")

"""Run start.py in a temporary project. Its `pip` module installs nothing, so no network is used."""

import ast
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PRINT_ARGUMENTS = "import sys; print('arguments:', *sys.argv[1:])"
PYTEST_OUTPUT = "arguments: --nbval -n auto --dist loadgroup --no-loadscope-reorder"
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals or symbolic links")


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("start.py", "tools/__init__.py", "tools/bootstrap.py", "pyproject.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    # `python -m` finds these in the working directory first.
    (tmp_path / "pip.py").write_text("print('pip ran')")
    (tmp_path / "pytest.py").write_text(PRINT_ARGUMENTS)
    monkeypatch.delenv("CHEMLESSON_DIRECTORY", raising=False)
    return tmp_path


def get_venv_path(project, name):
    base = project / ".venv"
    return Path(sysconfig.get_path(name, "venv", {"base": base, "platbase": base}))


def create_venv(project, *, has_pip=True):
    """Create .venv with a module of the user's, and return the path of that module."""
    venv.create(project / ".venv", symlinks=os.name != "nt")
    site_packages = get_venv_path(project, "purelib")
    if has_pip:
        (site_packages / "pip.py").touch()
    (site_packages / "user_module.py").write_text("# mine")
    return site_packages / "user_module.py"


def mock_venv_version(project, minor):
    site_packages = get_venv_path(project, "purelib")
    (site_packages / "version.pth").write_text(f"import sys; sys.version_info = (3, {minor}, 0)")
    (project / f".venv/lib/python3.{minor}/site-packages").mkdir(parents=True, exist_ok=True)


def run_start(project, *arguments, python=sys.executable):
    command = [python, project / "start.py", *arguments]
    return subprocess.check_output(command, cwd=project / "tools", text=True)


def test_start_uses_no_syntax_that_python_2_lacks():
    tree = ast.parse((ROOT / "start.py").read_text(encoding="ascii"), feature_version=(3, 4))
    node_types = {type(node) for node in ast.walk(tree)}
    assert not node_types & {ast.JoinedStr, ast.FunctionDef, ast.AnnAssign, ast.Starred}


def test_old_python_gets_message(project):
    code = "import sys; sys.version_info = (3, 13, 0); exec(open('start.py').read())"
    process = subprocess.run([sys.executable, "-c", code], cwd=project, capture_output=True)
    assert process.returncode == 1
    assert process.stderr.startswith(
        b"chemlesson needs Python 3.14 or newer, and this is Python 3.13"
    )
    assert not (project / ".venv").exists()


def test_install_runs_only_when_pins_change(project):
    create_venv(project)
    assert "pip ran" in run_start(project, "test")
    assert run_start(project, "test", "--all") == f"{PYTEST_OUTPUT} --all\n"
    (project / "requirements.txt").write_text("numpy==1")
    assert "pip ran" in run_start(project, "test")


def test_venv_without_pip_keeps_its_packages(project):
    user_module = create_venv(project, has_pip=False)
    run_start(project, "test")
    assert user_module.read_text() == "# mine"
    assert (user_module.parent / "pip").is_dir()
    assert not list(project.glob(".venv.old*"))


@posix_only
@pytest.mark.parametrize("fault", ["old version", "interpreter removed", "interpreter upgraded"])
def test_unusable_venv_is_renamed_and_replaced(project, fault):
    user_module = create_venv(project)
    python = get_venv_path(project, "scripts") / "python"
    launcher = python  # as in a shell where this .venv is activated
    if fault == "old version":
        mock_venv_version(project, 13)
        launcher = sys.executable
    elif fault == "interpreter removed":
        python.unlink()
        python.symlink_to(project / "removed")
        launcher = sys.executable
    else:
        user_module.parents[1].rename(user_module.parents[2] / "python3.11")
    (project / ".venv.old1").mkdir()
    # Replace ensurepip too, which takes seconds.
    (project / "ensurepip.py").touch()
    assert "Renamed .venv to .venv.old2" in run_start(project, "test", python=launcher)
    [preserved_module] = project.glob(".venv.old2/**/user_module.py")
    assert preserved_module.read_text() == "# mine"
    assert run_start(project, "test") == f"{PYTEST_OUTPUT}\n"


@posix_only
def test_ctrl_c_stops_second_child_process(project):
    create_venv(project)
    # Short sleeps, since Python handles a signal that arrives just before a sleep only after it.
    code = "import time; print('ready', flush=True); [time.sleep(0.1) for _ in range(300)]"
    (project / "pytest.py").write_text(code)
    with subprocess.Popen(
        [sys.executable, project / "start.py", "test"],
        stdout=subprocess.PIPE,
        process_group=0,
        # The test runner may itself ignore SIGINT, as a background job does.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"ready\n" in process.stdout
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130


def test_arguments_pass_through_with_default_directory_in_project(project):
    site_packages = create_venv(project).parent
    code = PRINT_ARGUMENTS + "; import os; print(os.environ['CHEMLESSON_DIRECTORY'], os.getcwd())"
    (site_packages / "chemlesson.py").write_text(code)
    assert run_start(project, "--solutions", "class-a").splitlines()[-2:] == [
        "arguments: --solutions class-a",
        f"{project / 'my-lessons'} {project / 'tools'}",
    ]


def test_benchmark_on_python_3_15_gets_message(project):
    create_venv(project)
    mock_venv_version(project, 15)
    command = [sys.executable, project / "start.py", "benchmark"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 1
    assert "ikpls, which has no release for Python 3.15" in process.stderr

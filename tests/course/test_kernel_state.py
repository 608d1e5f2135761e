import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from chemlesson_course.lab.autorun import read_autorun_cells
from chemlesson_course.lab.kernel_state import exclude_working_directory, inspect_cells
from tools.lessons import LESSONS, execute_notebook


@pytest.fixture
def shell(monkeypatch):
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    monkeypatch.setattr(InteractiveShell, "instance", lambda: shell)
    yield shell
    shell.cleanup()


@pytest.mark.parametrize(
    ("executed", "expected"),
    [
        ("", "missing"),
        ("import math; index = 1", "missing"),
        ("math = 'my grade'", "partial"),
        ("roots = []", "partial"),
        ("import math; roots = []", "complete"),
    ],
)
def test_cell_is_missing_only_if_it_rebinds_no_variable(shell, executed, expected):
    exec(executed, shell.user_ns)
    source = "import math\nroots, _ = [math.sqrt(index) for index in range(3)], 0"
    assert inspect_cells([source]).data == [{"status": expected, "model_id": None}]


@pytest.mark.parametrize("lesson_id", LESSONS)
def test_each_shipped_cell_is_missing_until_it_runs(shell, lesson_id):
    cells = read_autorun_cells(LESSONS[lesson_id])
    namespace = execute_notebook(LESSONS[lesson_id], "setup", "panel")
    for cell in cells:
        assert inspect_cells([cell["source"]]).data[0]["status"] == "missing", cell["source"]
        stored_names = compile(cell["source"], "cell", "exec").co_names
        shell.user_ns.update({name: namespace[name] for name in stored_names if name in namespace})
        [state] = inspect_cells([cell["source"]]).data
        assert state["status"] == "complete", cell["source"]
        assert bool(state["model_id"]) == cell["isPanel"]


def test_working_directory_is_excluded_for_one_cell(shell, monkeypatch):
    expected = [sys.path[0], "", *filter(None, sys.path[1:])]
    monkeypatch.setattr(sys, "path", list(expected))
    exclude_working_directory()
    shell.run_cell("import sys; during = list(sys.path); 1 / 0")
    shell.run_cell("pass")
    assert "" not in shell.user_ns["during"]
    assert sys.path == expected

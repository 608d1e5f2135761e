"""The lessons, solutions and examples of release 0.2.0 run on this version. Numbers may differ."""

import re
import shutil

import matplotlib.pyplot as plt
import pytest

import chemlesson as cl
from chemlesson.widgets.panel import Panel
from chemlesson_course.notebook import execute_cells, read_cells
from tests.notebooks.support import shorten_simulations

NOTEBOOKS = [f"{number:02}" for number in range(12)]
NOTEBOOKS += [f"solutions/{number:02}" for number in range(1, 12) if number != 8]


@pytest.fixture
def release_directory(extract_release):
    return extract_release("0.2.0")


def get_other_value(control):
    if hasattr(control, "options"):
        index = (control.index + 1) % len(control.options)
        option = control.options[index]
        return option[1] if isinstance(option, tuple) else option
    if hasattr(control, "min"):
        return control.max if control.value == control.min else control.min
    return not control.value


def check_panels(namespace):
    """Change each control of each panel once, and return the number of panels."""
    panels = [value for value in namespace.values() if isinstance(value, Panel)]
    for panel in panels:
        assert panel.error is None
        for name, control in panel.controls.items():
            control.value = get_other_value(control)
            assert panel.error is None, f"{name}={control.value!r}"
        assert bytes(panel.image.value).startswith(b"\x89PNG")
    return len(panels)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*marks a split")
@pytest.mark.parametrize("prefix", NOTEBOOKS)
def test_notebook_runs(prefix, release_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [path] = release_directory.glob(f"notebooks/{prefix}_*.ipynb")
    expected_panel_count = path.read_text(encoding="utf-8").count('"@cl.explore(')
    results, check = [], cl.check
    monkeypatch.setattr(cl, "check", lambda *arguments: results.append(check(*arguments).correct))
    cells = read_cells(path)
    cells = cells if prefix.startswith("solutions") else shorten_simulations(cells)
    assert check_panels(execute_cells(cells)) == expected_panel_count
    assert not prefix.startswith("solutions") or results == [True] * 3


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*marks a split")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/homework.md", "docs/reference.md", "docs/audit.md"]
)
def test_documentation_examples_run(page, release_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("gasoline.csv", "mayonnaise.csv"):
        shutil.copy(release_directory / "data" / name, tmp_path)
    text = (release_directory / page).read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    namespace = {}
    with plt.rc_context():
        for index, example in enumerate(examples):
            exec(compile(example, f"{page}, example {index}", "exec"), namespace)
    assert check_panels(namespace) == "".join(examples).count("@cl.explore(")

"""The import rules, and the docstrings of its public names."""

import inspect
import subprocess
import sys

import grimp
import pytest

import chemlesson as cl

# A module imports only from later layers. Those in one set do not import each other.
LAYERS = {
    None: ["tools", "chemlesson_course", "chemlesson"],
    "chemlesson_course": ["cli", {"assignments", "lab", "site", "slides"}],
    "chemlesson": [
        {"audit", "exercises", "widgets"},
        "diagnostics",
        "model_selection",
        "plots",
        {"io", "models"},
        "datasets",
    ],
}


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way(package):
    graph = grimp.build_graph(*LAYERS[None], exclude_type_checking_imports=True, cache_dir=None)
    graph.remove_module("chemlesson.__main__")  # starts the command
    containers = {package} if package else None
    assert graph.find_illegal_dependencies_for_layers(LAYERS[package], containers) == set()


@pytest.mark.parametrize(
    ("code", "excluded_packages"),
    [
        ("import chemlesson_course.cli.main", ("numpy", "chemlesson.audit")),
        (
            "import chemlesson as cl; cl.ledger(cl.PLSDA(), cl.load('sacurine')).verdict",
            ("matplotlib",),
        ),
        (
            "import chemlesson as cl; print(cl.ledger(cl.PLS(), cl.load('octane')))",
            ("chemlesson.audit", "chemlesson.exercises", "chemlesson_", "ipywidgets", "matplotlib"),
        ),
    ],
)
def test_only_what_is_used_is_imported(code, excluded_packages):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    modules = subprocess.check_output(command, encoding="utf-8", errors="replace").split()
    assert "chemlesson" in modules
    assert [name for name in modules if name.startswith(excluded_packages)] == []


@pytest.mark.parametrize("name", [name for name in cl.__all__ if callable(getattr(cl, name))])
def test_public_docstrings_describe_every_parameter(name):
    member = getattr(cl, name)
    docstring = inspect.getdoc(member)
    assert "Examples\n--------" in docstring and "ComponentModel" not in docstring
    parameter_section = docstring.partition("Parameters\n----------")[2]
    assert [p for p in inspect.signature(member).parameters if p not in parameter_section] == []

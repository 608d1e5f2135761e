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


def test_import_loads_neither_the_audit_nor_the_course():
    command = [sys.executable, "-c", "import sys, chemlesson; print(*sys.modules)"]
    modules = subprocess.check_output(command, text=True).split()
    prefixes = ("chemlesson.audit", "chemlesson.exercises", "chemlesson.widgets", "chemlesson_")
    assert "chemlesson.models" in modules
    assert [name for name in modules if name.startswith((*prefixes, "ipywidgets", "jinja2"))] == []


@pytest.mark.parametrize("name", [name for name in cl.__all__ if callable(getattr(cl, name))])
def test_public_docstrings_describe_every_parameter(name):
    member = getattr(cl, name)
    docstring = inspect.getdoc(member)
    assert "Examples\n--------" in docstring and "ComponentModel" not in docstring
    parameter_section = docstring.partition("Parameters\n----------")[2]
    assert [p for p in inspect.signature(member).parameters if p not in parameter_section] == []

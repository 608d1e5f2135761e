"""What `import chemlesson` loads, and the docstrings of its public names."""

import inspect
import subprocess
import sys

import pytest

import chemlesson as cl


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

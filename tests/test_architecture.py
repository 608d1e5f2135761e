"""The import order, encapsulation and docstrings of the package."""

import ast
import inspect
from pathlib import Path

import pytest

import chemlesson as cl

PACKAGE = Path(cl.__file__).parent
MODULES = {
    path.relative_to(PACKAGE).with_suffix("").as_posix(): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
    if path.parent != PACKAGE or not path.stem.startswith("__")
}
# A module may import from its own layer and from earlier ones. Unlisted modules come first.
LAYERS = ["datasets", "io", "models", "plots", "result", "model_selection", "diagnostics"]
LAYERS += ["audit", "classroom", "cli"]


def get_layer(name):
    return LAYERS.index(name) if name in LAYERS else -1


def find_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("module", MODULES)
def test_imports_point_one_way(module):
    for name in find_imports(MODULES[module]):
        package, *parts = name.split(".")
        if package == "chemlesson":
            assert parts, "imports from the package root"
            assert get_layer(parts[0]) <= get_layer(module.split("/")[0]), name


@pytest.mark.parametrize("module", MODULES)
def test_private_attributes_are_read_only_from_self(module):
    accesses = [
        ast.unparse(node)
        for node in ast.walk(MODULES[module])
        if isinstance(node, ast.Attribute)
        and node.attr.startswith("_")
        and not node.attr.endswith("_")
        and node.attr != "_replace"  # a public method of NamedTuple
        and ast.unparse(node.value) not in ("self", "cls", "super()")
    ]
    assert accesses == []


@pytest.mark.parametrize("name", [name for name in cl.__all__ if callable(getattr(cl, name))])
def test_public_docstrings_describe_every_parameter(name):
    member = getattr(cl, name)
    docstring = inspect.getdoc(member)
    assert "Examples\n--------" in docstring and "ComponentModel" not in docstring
    parameter_section = docstring.partition("Parameters\n----------")[2]
    assert [p for p in inspect.signature(member).parameters if p not in parameter_section] == []


def test_benchmarks_do_not_import_tests():
    for path in (PACKAGE.parent / "benchmarks").glob("*.py"):
        assert not any(
            name.startswith("tests") for name in find_imports(ast.parse(path.read_bytes()))
        )

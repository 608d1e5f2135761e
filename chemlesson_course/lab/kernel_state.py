"""Functions that the JupyterLab extension calls inside a lesson's kernel.

The kernel loads this file by path, before any cell runs. It imports only modules that the kernel
has already loaded, because the working directory could shadow any other.
"""

import dis
import sys
from importlib import import_module
from types import ModuleType

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import JSON


def _find_bound_names(source: str) -> set[str]:
    code = compile(InteractiveShell.instance().transform_cell(source), "<cell>", "exec")
    stores = [step for step in dis.get_instructions(code) if step.opname == "STORE_NAME"]
    return {step.argval for step in stores if not step.argval.startswith("_")}


def _inspect_cell(source: str) -> dict[str, str | None]:
    namespace, names = InteractiveShell.instance().user_ns, _find_bound_names(source)
    values = [namespace[name] for name in names if name in namespace]
    if names and len(values) == len(names):
        status = "complete"
    elif all(isinstance(value, ModuleType) for value in values):
        status = "missing"
    else:
        status = "partial"
    panel_class = getattr(sys.modules.get("chemlesson.widgets.panel"), "Panel", ())
    model_ids = [value.widget.model_id for value in values if isinstance(value, panel_class)]
    return {"status": status, "model_id": model_ids[0] if model_ids else None}


def inspect_cells(sources: list[str]) -> JSON:
    """Return the `status` of each cell, and the `model_id` of its panel's widget, if any.

    The status is "complete" if every name that the cell binds exists, "missing" if running the
    cell would rebind no variable, and "partial" otherwise.
    """
    return JSON([_inspect_cell(source) for source in sources])


def exclude_working_directory() -> None:
    """Remove the working directory from `sys.path` until the next cell ends.

    Otherwise opening a lesson would execute a file such as `numpy.py` in the lesson directory.
    """
    if "" not in sys.path:
        return
    events, index = InteractiveShell.instance().events, sys.path.index("")

    def restore_path(result: object) -> None:
        events.unregister("post_run_cell", restore_path)
        sys.path.insert(index, "")

    del sys.path[index]
    events.register("post_run_cell", restore_path)


def import_libraries() -> None:
    """Import every public name of chemlesson. It binds none in the student's namespace."""
    original_path = sys.path.copy()
    sys.path[:] = filter(None, sys.path)  # see exclude_working_directory
    try:
        package = import_module("chemlesson")
        for module in (package, package.plots):
            for name in module.__all__:
                getattr(module, name)
    finally:
        sys.path[:] = original_path

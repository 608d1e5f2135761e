"""Execute a notebook in a new kernel, and keep outputs that display without one."""

import os
from pathlib import Path

import nbformat
import zmq
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, find_kernel_specs
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


class NotebookError(Exception):
    """A notebook cannot be read or executed. The message names the cause."""


def _read_notebook(path: Path) -> nbformat.NotebookNode:
    try:
        notebook = nbformat.reader.reads(path.read_text(encoding="utf-8"))
        notebook = nbformat.convert(notebook, 4)
        nbformat.validate(notebook, relax_add_props=True)
    except OSError as error:
        raise NotebookError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise NotebookError(
            f"{path} is not a valid notebook. Save it again from JupyterLab, or restore it from "
            "the .ipynb_checkpoints directory beside it."
        ) from error
    return notebook


def execute_notebook(path: Path) -> nbformat.NotebookNode:
    """Return the notebook at `path` with new outputs. The file is not changed.

    Raises NotebookError if the file is invalid, or if a cell, a panel or the kernel fails.
    """
    notebook = _read_notebook(path)
    # A notebook saved on another computer can name a kernel that is not installed here.
    kernel_name = notebook.metadata.get("kernelspec", {}).get("name")
    client = NotebookClient(
        notebook,
        kernel_name=kernel_name if kernel_name in find_kernel_specs() else NATIVE_KERNEL_NAME,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    # Without encryption, the kernel prints a warning at every start.
    encryption = "auto" if zmq.has("curve") else "disabled"
    try:
        client.execute(env=os.environ | {"TQDM_DISABLE": "1"}, transport_encryption=encryption)
    except CellExecutionError as error:
        raise NotebookError(
            f"Code cell {client.code_cells_executed} of {path.name} failed.\n"
            f"{error.ename}: {error.evalue}"
        ) from error
    except DeadKernelError as error:
        raise NotebookError(
            f"The kernel died in code cell {client.code_cells_executed} of {path.name}. "
            "Run the notebook in JupyterLab to find the cause."
        ) from error
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            mime_bundle = output.get("data", {})
            # A widget needs its kernel. Without this MIME type, viewers show the panel's image.
            model_id = mime_bundle.pop(WIDGET_MIME_TYPE, {}).get("model_id")
            css_classes = client.widget_state.get(model_id, {}).get("_dom_classes", [])
            # A panel catches the exception of its draw function, and then has no image.
            if "chemlesson-panel" in css_classes and "image/png" not in mime_bundle:
                raise NotebookError(
                    f"The panel in code cell {cell.execution_count} of {path.name} failed.\n"
                    f"{mime_bundle['text/plain']}"
                )
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python"}
    return notebook

"""`chemlesson --report NOTEBOOK`: execute a notebook, and export it as one offline HTML file."""

import sys
from pathlib import Path

from jinja2 import pass_context
from jinja2.runtime import Context
from nbconvert import HTMLExporter
from nbformat import NotebookNode

from chemlesson_course.cli.execution import NotebookError, execute_notebook
from chemlesson_course.html import render_markdown


@pass_context
def _render_markdown(context: Context, source: str) -> str:
    return render_markdown(source, context.get("cell", {}).get("attachments"))


def _export_html(notebook: NotebookNode, title: str) -> str:
    """Return the notebook's text and outputs, without its code and its instructions."""
    notebook.cells = [
        cell for cell in notebook.cells if "instructions" not in cell.metadata.get("tags", [])
    ]
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "text/latex" in (mime_bundle := output.get("data", {})):
                mime_bundle.setdefault("text/markdown", mime_bundle.pop("text/latex"))
    exporter = HTMLExporter(
        exclude_input=True,
        exclude_output_prompt=True,
        filters={"markdown2html": _render_markdown},
        # Without script URLs, the page needs no network.
        mathjax_url="",
        require_js_url="",
        mermaid_js_url="",
    )
    page, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": title}})
    return page


def write_report(notebook_path: Path) -> None:
    """Write the HTML report beside `notebook_path`, or exit with a message."""
    if notebook_path.suffix != ".ipynb" or not notebook_path.is_file():
        sys.exit(f"There is no notebook {notebook_path}. Give the path of a saved .ipynb file.")
    try:
        notebook = execute_notebook(notebook_path)
    except NotebookError as error:
        sys.exit(f"No report was written. {error}")
    page, output_path = (
        _export_html(notebook, notebook_path.stem),
        notebook_path.with_suffix(".html"),
    )
    try:
        output_path.write_text(page, encoding="utf-8")
    except OSError as error:
        sys.exit(f"Cannot write {output_path}: {error.strerror}. Move the notebook elsewhere.")
    print(f"Wrote {output_path}")

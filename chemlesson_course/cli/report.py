"""`chemlesson --report NOTEBOOK`: execute a notebook, and export it as one offline HTML file."""

import sys
from mimetypes import guess_file_type
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup
from jinja2 import pass_context
from jinja2.runtime import Context
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import InvalidNotebook
from nbformat import NotebookNode

from chemlesson.formatting import format_count
from chemlesson.translation import LANGUAGES, translate
from chemlesson_course.cli.execution import NotebookError, execute_notebook
from chemlesson_course.html import encode_data_uri, render_markdown
from chemlesson_course.notebook import get_tags

_PLACEHOLDERS = {translate("*Your answer*", language, "08") for language in LANGUAGES}


@pass_context
def _render_markdown(context: Context, source: str) -> str:
    try:
        return str(render_markdown(source, attachments=context.get("cell", {}).get("attachments")))
    except InvalidNotebook as error:
        raise NotebookError(
            f"A Markdown cell has a {error}. Paste the image into it again, or delete its link."
        ) from error


def _export_html(notebook: NotebookNode, title: str) -> str:
    """Return the notebook's text and outputs, without its code."""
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
    return exporter.from_notebook_node(notebook, {"metadata": {"name": title}})[0]


def _embed_images(page: str, directory: Path) -> str:
    """Embed the local image files that `page` links to, and print each link that remains."""
    document = BeautifulSoup(page, "html.parser")
    for image in document.select("img[src]:not([src^='data:'])"):
        path = directory / (link := unquote(str(image["src"])))
        mime_type = guess_file_type(path)[0] or ""
        # A path with another anchor can be a network share, such as //host/share.
        if mime_type.startswith("image/") and path.anchor == directory.anchor and path.is_file():
            image["src"] = encode_data_uri(path.read_bytes(), mime_type)
        else:
            print(f"{link!r} is not embedded: it is no local image file. Paste it into its cell.")
    return str(document)


def write_report(notebook_path: Path) -> None:
    """Write the HTML report beside `notebook_path`, or exit with a message."""
    if notebook_path.suffix != ".ipynb" or not notebook_path.is_file():
        sys.exit(f"There is no notebook {notebook_path}. Give the path of a saved .ipynb file.")
    try:
        notebook = execute_notebook(notebook_path)
        notebook.cells = [cell for cell in notebook.cells if "instructions" not in get_tags(cell)]
        page = _export_html(notebook, notebook_path.stem)
        page = _embed_images(page, notebook_path.absolute().parent)
    except (NotebookError, OSError) as error:
        sys.exit(f"No report was written. {error}")
    output_path = notebook_path.with_suffix(".html")
    try:
        output_path.write_text(page, encoding="utf-8")
    except OSError as error:
        sys.exit(f"Cannot write {output_path}: {error.strerror}. Move the notebook elsewhere.")
    print(f"Wrote {output_path}")
    lines = [line.strip() for cell in notebook.cells for line in cell.source.splitlines()]
    if count := sum(line in _PLACEHOLDERS for line in lines):
        print(
            f'"Your answer" is still in place under {format_count(count, "question")}. Replace it, '
            "save the notebook, and export it again."
        )

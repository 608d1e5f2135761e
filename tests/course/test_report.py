import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from chemlesson.translation import LANGUAGES, translate
from chemlesson_course.cli import report
from chemlesson_course.cli.main import main
from chemlesson_course.notebook import read_lesson

PANEL = """
import chemlesson as cl, ipywidgets as widgets
@cl.explore(divisor=widgets.IntSlider({divisor}))
def panel(figure, divisor):
    figure.subplots().plot([0, 1 / divisor])
panel
"""


@pytest.fixture
def export_report(tmp_path):
    def export_report(*cells, **metadata):
        nbformat.write(new_notebook(cells=list(cells), metadata=metadata), tmp_path / "a.ipynb")
        main(["--report", str(tmp_path / "a.ipynb")])
        return (tmp_path / "a.html").read_text(encoding="utf-8")

    return export_report


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"cells": [',
        b"[]",
        b"{}",
        b"\xff\xfe",
        b'{"nbformat": 99}',
        b'{"nbformat": 4, "nbformat_minor": 5, "metadata": {}}',
        b'{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [{"cell_type": "code"}]}',
    ],
)
def test_invalid_notebook_is_reported(content, tmp_path):
    (tmp_path / "a.ipynb").write_bytes(content)
    with pytest.raises(SystemExit, match=r"a\.ipynb is not a valid notebook"):
        main(["--report", str(tmp_path / "a.ipynb")])


def test_missing_notebook_is_reported(tmp_path):
    with pytest.raises(SystemExit, match="There is no notebook"):
        main(["--report", str(tmp_path / "a.ipynb")])


def test_unknown_kernel_is_replaced_and_panel_is_exported_as_image(export_report):
    kernelspec = {"name": "conda-env-lab-py", "display_name": "lab"}
    other_widget = new_code_cell(
        "type('Box', (widgets.VBox,), {'__repr__': lambda _: 'Note: a'})()"
    )
    page = export_report(
        new_code_cell(PANEL.format(divisor=1)), other_widget, kernelspec=kernelspec
    )
    assert len(re.findall("<img[^>]+data:image/png", page)) == 1


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ("1 / 0", r"(?s)Code cell 2 .*ZeroDivisionError"),
        pytest.param(
            PANEL.format(divisor=0),
            r"(?s)panel in code cell 2 .*ZeroDivisionError",
            marks=pytest.mark.slow,
        ),
        ("import os; os._exit(1)", "kernel died in code cell 2"),
    ],
    ids=["cell", "panel", "kernel"],
)
def test_failure_is_reported_and_keeps_previous_report(
    source, expected_message, export_report, tmp_path
):
    (tmp_path / "a.html").write_text("previous")
    with pytest.raises(SystemExit, match=expected_message):
        export_report(new_code_cell("x = 1"), new_code_cell(source))
    assert (tmp_path / "a.html").read_text() == "previous"


def test_report_without_curvezmq_renders_math_as_mathml(export_report, monkeypatch):
    monkeypatch.setattr("zmq.has", lambda capability: capability != "curve")
    page = export_report(
        new_markdown_cell(r"Inline $Q^2$, code `$x$`, text $\text{<b>}$ and invalid $\left( x$."),
        new_markdown_cell(r"$$\sqrt{\frac{1}{n}}$$"),
        new_code_cell(r"from IPython.display import Math; Math(r'\alpha < 1')"),
    )
    assert "<msup><mi>Q</mi><mn>2</mn></msup>" in page
    assert re.search('<math display="block".*<msqrt>.*<mfrac>', page)
    assert "<mi>\N{GREEK SMALL LETTER ALPHA}</mi><mo>&lt;</mo>" in page
    assert "<mtext>&lt;b&gt;</mtext>" in page
    assert "<code>$x$</code>" in page and r"<code>\left( x</code>" in page
    assert not re.search(r"""(src=|import\()["']?https?:""", page)


@pytest.fixture
def skip_execution(monkeypatch):
    monkeypatch.setattr(report, "execute_notebook", lambda path: nbformat.read(path, 4))


def test_only_local_image_files_are_embedded(export_report, skip_execution, tmp_path, capsys):
    (tmp_path / "my figures").mkdir()
    (tmp_path / "my figures/谱.png").write_bytes(b"image")
    (tmp_path / "notes.txt").write_bytes(b"private")
    other_links = ["notes.txt", "missing.png", "https://example.invalid/a.png"]
    page = export_report(
        new_markdown_cell('![a](<my figures/谱.png>) <img alt="b" src="my figures/谱.png">'),
        new_markdown_cell(" ".join(f"![c]({link})" for link in other_links)),
        new_markdown_cell("![d](attachment:d.png)", attachments={"d.png": {"image/png": "AAAA"}}),
    )
    expected = ["data:image/png;base64,aW1hZ2U="] * 2 + [*other_links, "data:image/png;base64,AAAA"]
    assert re.findall('<img[^>]+src="([^"]+)"', page) == expected
    assert re.findall("'(.+)' is not embedded", capsys.readouterr().out) == other_links


def test_missing_attachment_is_reported(export_report, skip_execution):
    with pytest.raises(SystemExit, match=r"No report was written.*missing attachment: a\.png"):
        export_report(new_markdown_cell("![a](attachment:a.png)"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_unanswered_questions_are_counted(language, export_report, skip_execution, capsys):
    cells = [cell for cell in read_lesson("08", language) if cell.cell_type == "markdown"]
    export_report(*cells)
    assert '"Your answer" is still in place under 5 questions' in capsys.readouterr().out
    for cell in cells:
        cell.source = cell.source.replace(translate("*Your answer*", language, "08"), "Drift.")
    export_report(*cells)
    assert "Your answer" not in capsys.readouterr().out

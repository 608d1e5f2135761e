"""The slides follow the structure of the cells, and the controls match their widgets."""

import re

import ipywidgets as widgets
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from chemlesson_course.controls import describe_control
from chemlesson_course.html import render_output, render_template
from chemlesson_course.notebook import LESSONS, load_panels, read_lesson
from chemlesson_course.slides.deck import Slide, build_slides

LESSON_IDS = [lesson_id for lesson_id in LESSONS if lesson_id != "08"]


def find_paragraphs(cells, prefix):
    sources = [cell.source for cell in cells if cell.cell_type == "markdown"]
    return [text for source in sources for text in source.split("\n\n") if text.startswith(prefix)]


def find_tagged_cells(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("lesson_id", LESSON_IDS)
def test_slides_hold_every_guess_habit_panel_and_output_of_the_main_path(lesson_id):
    cells = read_lesson(lesson_id)
    slides = build_slides(cells)
    end = next(i for i, c in enumerate(cells) if c.source.startswith(("## Exercises", "## Recap")))
    recap = cells[[cell.source for cell in cells].index("## Recap") + 1].source
    cells = cells[:end]
    assert [s.text for s in slides if s.kind == "guess"] == find_paragraphs(cells, "> **Your guess")
    actual_habits = [s.text for s in slides if s.kind == "habit"]
    untagged_cells = [cell for cell in cells if "slide" not in cell.metadata.get("tags", [])]
    assert actual_habits == find_paragraphs(untagged_cells, "**Habit:**")
    expected_outputs = [o for c in find_tagged_cells(cells, "slide") for o in c.get("outputs", [])]
    assert [o for s in slides for o in s.outputs if o in expected_outputs] == expected_outputs
    actual_panels = [s.panel_name for s in slides if s.kind == "panel"]
    assert actual_panels == [c.source.split()[-1] for c in find_tagged_cells(cells, "panel")]
    expected_code = {cell.source for cell in find_tagged_cells(cells, "slide-code")}
    assert {s.code for s in slides if s.code} == expected_code
    kinds = " ".join(s.kind for s in slides if s.kind in ("guess", "answer", "recap", "next"))
    assert re.fullmatch(r"(guess (answer )+)+recap next", kinds)
    assert slides[-2].text == recap


@pytest.mark.parametrize("lesson_id", LESSON_IDS)
def test_translated_notebook_gives_the_same_structure(lesson_id):
    def get_structure(cells):
        return [(s.kind, s.code, s.outputs, s.panel_name) for s in build_slides(cells)]

    translated = read_lesson(lesson_id)
    for cell in translated:
        if cell.cell_type == "markdown":
            cell.source = re.sub("[A-Za-z]+", "字", cell.source)
    assert get_structure(translated) == get_structure(read_lesson(lesson_id))


def create_markdown(source, *tags, is_collapsed=False):
    metadata = {"tags": list(tags), "jp-MarkdownHeadingCollapsed": is_collapsed}
    return new_markdown_cell(source, metadata=metadata)


def create_code(text, *tags):
    outputs = [new_output("stream", text=text)]
    return new_code_cell(text, metadata={"tags": list(tags)}, outputs=outputs)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_deck_has_the_main_path_the_recap_and_the_next_lesson(language):
    cells = [
        create_markdown("# 01 · Title\n\nQuestion\n\nObjectives"),
        create_markdown("## A\n\n**Term:** definition", "slide"),
        create_code("bug", "slide-code"),
        create_code("example", "slide"),
        create_markdown("Context\n\n> Guess", "slide"),
        create_code("figure", "setup"),
        create_markdown("#### Check", is_collapsed=True),
        create_code("evidence", "slide"),
        create_markdown("**Answer**\n\nReason\n\n**Habit:** advice"),
        create_markdown("## Hunt\n\nHint"),
        create_markdown("## Cause", is_collapsed=True),
        create_markdown("**Cause**\n\nReason"),
        create_markdown("## Recap", is_collapsed=True),
        create_markdown("- Point"),
        create_markdown("## Further", is_collapsed=True),
        create_markdown("### B\n\n**Habit:** omitted", "slide"),
        create_code("omitted", "slide"),
        create_markdown("## Read\n\n- Source\n\nNext: [02 · Bug](02_centering_bug.ipynb)"),
    ]
    slides = build_slides(cells, language)
    assert [(s.kind, s.heading, s.text, [o.text for o in s.outputs]) for s in slides] == [
        ("title", "01 · Title", "Question", []),
        ("explanation", "A", "**Term:** definition", []),
        ("code", "A", "", ["bug"]),
        ("result", "A", "", ["example"]),
        ("explanation", "A", "Context", []),
        ("guess", "A", "> Guess", ["figure"]),
        ("answer", "A", "**Answer**", ["evidence"]),
        ("habit", "A", "**Habit:** advice", []),
        ("code", "Hunt", "", ["bug"]),
        ("answer", "Cause", "**Cause**", []),
        ("recap", "Recap", "- Point", []),
        ("next", "Next: 02 · Bug", read_lesson("02", language)[0].source.split("\n\n")[1], []),
    ]


def test_text_slides_show_the_result_or_panel_that_they_refer_to():
    result, panel = (create_code(text).outputs for text in ("result", "panel"))
    slides = [
        Slide("result", "A", outputs=result),
        Slide("explanation", "A"),
        Slide("result", "A", outputs=result),
        Slide("explanation", "B"),
        Slide("explanation", "B"),
        Slide("guess", "B"),
        Slide("panel", "B", outputs=panel),
    ]
    page = BeautifulSoup(render_template("slides/page.html.jinja", slides=slides), "html.parser")
    actual = ["".join(pre.text for pre in slide.select("pre")) for slide in page.select("section")]
    assert actual == ["result", "result", "result", "", "panel", "panel", ""]


def test_load_panels_executes_only_setup_and_panel_cells(capsys):
    panel_source = "panel = cl.explore()(lambda figure: None)\npanel.calls = calls\npanel"
    cells = [
        new_code_cell("import chemlesson as cl\ncalls = []", metadata={"tags": ["setup"]}),
        new_code_cell("calls.append('untagged')"),
        new_code_cell("calls.append('slide')", metadata={"tags": ["slide", "slide-code"]}),
        new_code_cell("calls.append('setup')\nprint(calls)", metadata={"tags": ["setup"]}),
        new_code_cell(panel_source, metadata={"tags": ["panel"]}),
    ]
    assert load_panels(cells)["panel"].calls == ["setup"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("widget", "kind", "values", "readouts", "initial_index"),
    [
        (widgets.IntSlider(5, min=-5, max=7, step=5), "range", [-5, 0, 5], ["-5", "0", "5"], 2),
        (
            widgets.FloatSlider(0.1, max=0.3, step=0.1, readout_format=".0%"),
            "range",
            [0, 0.1, 0.2, 0.3],
            ["0%", "10%", "20%", "30%"],
            1,
        ),
        (
            widgets.FloatSlider(-0.9, min=-0.9, max=0, step=0.3, readout_format=".1f"),
            "range",
            [-0.9, -0.6, -0.3, 0],
            ["-0.9", "-0.6", "-0.3", "0.0"],
            0,
        ),
        (widgets.IntSlider(1, max=2, step=2), "range", [0, 1, 2], ["0", "1", "2"], 1),
        (widgets.SelectionSlider(options=[2, 10], value=10), "range", [2, 10], ["2", "10"], 1),
        (widgets.Dropdown(options=[("a", 1), ("b", 2)]), "select", [1, 2], ["a", "b"], 0),
        (widgets.Checkbox(True), "checkbox", [False, True], ["", ""], 1),
    ],
)
def test_control_lists_the_values_of_its_widget(widget, kind, values, readouts, initial_index):
    control = describe_control(widget)
    assert (control.kind, control.values, control.readouts) == (kind, values, readouts)
    assert control.initial_index == initial_index


def test_unsupported_widget_is_refused():
    with pytest.raises(TypeError, match="widget must be a slider"):
        describe_control(widgets.Text())


def test_control_text_is_escaped():
    widget = widgets.SelectionSlider(options=["'><b>"], description="<b>")
    assert "<b>" not in render_template("controls.html.jinja", controls=[describe_control(widget)])


def test_output_text_and_alt_text_are_escaped():
    outputs = [
        new_output("stream", text="<b>"),
        new_output("display_data", {"text/plain": "<b>"}),
        new_output("display_data", {"image/png": "AAAA"}),
    ]
    for output in outputs:
        html = render_output(output, '"><b>')
        assert "&lt;b&gt;" in html and "<b>" not in html

"""The slides follow the structure of the cells, and the controls match their widgets."""

import re

import ipywidgets as widgets
import pytest
from nbformat.v4 import new_code_cell, new_output

from chemlesson_course.controls import describe_control
from chemlesson_course.html import render_output, render_template
from chemlesson_course.notebook import LESSONS, load_panels, read_lesson
from chemlesson_course.slides.deck import build_slides

LESSON_IDS = [lesson_id for lesson_id in LESSONS if lesson_id != "08"]


def find_paragraphs(cells, prefix):
    sources = [cell.source for cell in cells if cell.cell_type == "markdown"]
    return [text for source in sources for text in source.split("\n\n") if text.startswith(prefix)]


def find_tagged_cells(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("lesson_id", LESSON_IDS)
def test_slides_hold_every_guess_habit_panel_and_tagged_output_in_order(lesson_id):
    cells = read_lesson(lesson_id)
    slides = build_slides(cells)
    for kind, prefix in [("guess", "> **Your guess.**"), ("habit", "**Habit:**")]:
        assert [s.text for s in slides if s.kind == kind] == find_paragraphs(cells, prefix)
    actual_outputs = [output for s in slides if s.kind == "answer" for output in s.outputs]
    assert actual_outputs == [o for c in find_tagged_cells(cells, "slide") for o in c.outputs]
    actual_panels = [s.panel_name for s in slides if s.kind == "panel"]
    assert actual_panels == [c.source.split()[-1] for c in find_tagged_cells(cells, "panel")]
    expected_code = {cell.source for cell in find_tagged_cells(cells, "slide-code")}
    assert {s.code for s in slides if s.code} == expected_code
    kinds = " ".join(slide.kind for slide in slides if slide.kind != "code")
    assert re.fullmatch(r"title (guess (panel )?(answer )+(habit )*)+recap", kinds)
    assert not any(slide.heading in ("Exercises", "Check your guess") for slide in slides)


@pytest.mark.parametrize("lesson_id", LESSON_IDS)
def test_translated_notebook_gives_the_same_structure(lesson_id):
    def get_structure(cells):
        return [(s.kind, s.code, s.outputs, s.panel_name) for s in build_slides(cells)]

    translated = read_lesson(lesson_id)
    for cell in translated:
        if cell.cell_type == "markdown":
            cell.source = re.sub("[A-Za-z]+", "字", cell.source)
    assert get_structure(translated) == get_structure(read_lesson(lesson_id))


def test_bug_hunt_shows_the_code_before_the_answer_and_no_hint():
    slides = build_slides(read_lesson("02"))
    index = next(i for i, slide in enumerate(slides) if slide.heading == "The answer")
    hunt, answer, fix = slides[index - 1 : index + 2]
    assert hunt.heading == "Find the bug yourself" and "def fit_pcr" in hunt.code
    assert "is missing" in answer.text and "mean prediction" in answer.outputs[0].text
    assert "y_mean" in fix.code
    page = render_template("slides/page.html.jinja", slides=slides)
    for text in ("<details", "Stop here", "Keep scrolling", "↓"):
        assert text in LESSONS["02"].read_text(encoding="utf-8") and text not in page


def test_setup_figure_after_a_guess_is_on_the_slide_of_that_guess():
    first, *others = [s for s in build_slides(read_lesson("07")) if s.kind == "guess"]
    assert ["image/png" in output.data for output in first.outputs] == [True]
    assert not any(slide.outputs for slide in others)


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

"""Set every control: ipywidgets suppresses exceptions, and nbval runs only the initial values."""

import base64
from itertools import product

import nbformat
import pytest

from tools.lessons import LESSONS, get_panels


def get_test_values(control):
    """Return the minimum, midpoint and maximum of a control, or all values if it has under five."""
    if hasattr(control, "options"):
        options = control.options
        return options if len(options) < 5 else [options[i] for i in (0, len(options) // 2, -1)]
    if hasattr(control, "max"):
        step_count = round((control.max - control.min) / control.step / 2)
        return [control.min, control.min + step_count * control.step, control.max]
    return [False, True]


def set_controls(panel, values):
    for name, value in values.items():
        panel.controls[name].value = value
        if panel.error:
            raise AssertionError(f"draw raised at {name}={value!r} of {values}") from panel.error
    return bytes(panel.image.value)


@pytest.mark.slow
@pytest.mark.parametrize("lesson_id", LESSONS)
def test_controls_redraw_at_minimum_midpoint_and_maximum(lesson_id):
    panels = get_panels(lesson_id)
    cells = nbformat.read(LESSONS[lesson_id], 4).cells
    assert len(panels) == sum(
        "@cl.explore" in cell.source for cell in cells if cell.cell_type == "code"
    )
    assert bool(panels) == (lesson_id != "08")
    for panel in panels.values():
        assert panel.error is None
        initial_values = {name: control.value for name, control in panel.controls.items()}
        initial_png = bytes(panel.image.value)
        test_values = {name: get_test_values(control) for name, control in panel.controls.items()}
        for name, values in test_values.items():
            pngs = {set_controls(panel, initial_values | {name: value}) for value in values}
            assert len(pngs) == len(values), f"{name} has values with identical images"
        for corner in product(*[(values[0], values[-1]) for values in test_values.values()]):
            set_controls(panel, dict(zip(test_values, corner, strict=True)))
        set_controls(
            panel, {name: values[len(values) // 2] for name, values in test_values.items()}
        )
        assert set_controls(panel, initial_values) == initial_png


@pytest.mark.parametrize("lesson_id", LESSONS)
def test_stored_outputs_display_without_a_kernel(lesson_id):
    for cell in nbformat.read(LESSONS[lesson_id], 4).cells:
        bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
        assert not any("widget" in mime_type for bundle in bundles for mime_type in bundle)
        assert not any(output.get("name") == "stderr" for output in cell.get("outputs", []))
        plot_calls = ("@cl.explore", "plots.panels(", ".plot()")
        top_level = "\n".join(line for line in cell.source.splitlines() if line[:1] != " ")
        if cell.cell_type == "code" and any(call in top_level for call in plot_calls):
            images = [base64.b64decode(b["image/png"]) for b in bundles if "image/png" in b]
            assert images and all(image.startswith(b"\x89PNG") for image in images)

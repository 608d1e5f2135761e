"""Describe an ipywidgets control as a finite list of values, for plain HTML inputs.

A page refers to a value by its index, so it can request only values that the control offers.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import ipywidgets as widgets

from chemlesson.widgets.panel import Panel


@dataclass(frozen=True)
class Control:
    """A control's input type, its label, and its values with the text that displays each."""

    kind: Literal["range", "select", "checkbox"]
    label: str
    values: list[object]
    readouts: list[str]
    initial_index: int


def describe_control(widget: widgets.ValueWidget) -> Control:
    """Return the description of a slider, a selection widget or a checkbox."""
    kind: Literal["range", "select", "checkbox"]
    if isinstance(widget, widgets.IntSlider | widgets.FloatSlider):
        step_count = int((widget.max - widget.min) / widget.step + 1e-9)
        # Rounding turns 0.30000000000000004 into 0.3, and adding 0 turns -0.0 into 0.0.
        grid = {round(widget.min + index * widget.step, 10) + 0 for index in range(step_count + 1)}
        kind = "range"
        options = [(format(x, widget.readout_format), x) for x in sorted(grid | {widget.value})]
    elif isinstance(widget, widgets.Checkbox | widgets.ToggleButton):
        kind, options = "checkbox", [("", False), ("", True)]
    elif isinstance(getattr(widget, "index", None), int):
        kind = "range" if isinstance(widget, widgets.SelectionSlider) else "select"
        items = widget.options.items() if isinstance(widget.options, Mapping) else widget.options
        options = [item if isinstance(item, tuple) else (item, item) for item in items]
    else:
        raise TypeError(
            f"widget must be a slider, a checkbox or a single selection; got {widget!r}."
        )
    values = [value for _, value in options]
    readouts = [str(readout) for readout, _ in options]
    return Control(kind, widget.description, values, readouts, values.index(widget.value))


def describe_controls(panel: Panel) -> dict[str, Control]:
    """Return the description of each control of `panel`, by name."""
    return {name: describe_control(widget) for name, widget in panel.controls.items()}


def get_values(controls: dict[str, Control], indices: Iterable[int]) -> dict[str, object]:
    """Return the value of each control at its index, by name."""
    return {name: controls[name].values[i] for name, i in zip(controls, indices, strict=True)}

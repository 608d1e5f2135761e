"""Text boxes that replace the slider readouts in which ipywidgets misreads a typed value.

Its frontend parses a readout with `parseFloat`, so "20%" is 20 and is clipped to the maximum. The
readout of a SelectionSlider is editable, but is never parsed.
"""

import math
import re
from contextlib import suppress
from functools import cache
from html import escape
from numbers import Real

import ipywidgets as widgets

from chemlesson.normalization import normalize_text

_READOUT_STYLE = """<style>
    .chemlesson-readout input:placeholder-shown { background: transparent; }
    .chemlesson-value { padding: 0 9px; white-space: nowrap; overflow: hidden; }
    .chemlesson-value:has(+ :focus-within) { opacity: 0.4; }
</style>"""


class TypedSlider(widgets.HBox):
    """A slider and a text box that set the value of `control`, and a label that displays it.

    The label is visible through the box while that is empty. The box never holds the value,
    because an update from the kernel, which lags behind a drag, would overwrite typed text.
    """

    def __init__(self, control: widgets.ValueWidget, slider: widgets.ValueWidget) -> None:
        self.control, self.slider = control, slider
        size = {"width": "72px", "flex": "none"}
        self.label = widgets.HTML(layout=size).add_class("chemlesson-value")
        self.text = widgets.Text(
            continuous_update=False, layout=size | {"margin": "2px 12px 2px -74px"}
        ).add_class("chemlesson-readout")
        layout = {"width": control.layout.width, "margin": "0 4px 0 0"}
        super().__init__([slider, self.label, self.text], layout=layout)
        slider.readout = False
        self._display_value()
        widgets.dlink((control, "disabled"), (self.text, "disabled"))
        control.observe(lambda _: self._display_value(), "value")
        self.text.observe(lambda _: self._read_text(), "value")

    def _read_text(self) -> None:
        if self.text.value:
            with suppress(ValueError):  # invalid text is discarded, as in ipywidgets' readouts
                self.control.value = self._parse_text(normalize_text(self.text.value))
            self.text.value = ""

    def _display_value(self) -> None:
        self.label.value = _READOUT_STYLE + escape(self._format_value())

    def _format_value(self) -> str:
        return self.control.label or ""

    def _parse_text(self, text: str) -> object:
        """Return the option with the label `text`, or else the nearest numeric option."""
        options = self.control.options
        options = options.items() if isinstance(options, dict) else options
        pairs = [pair if isinstance(pair, tuple | list) else (pair, pair) for pair in options]
        values = {str(pair[0]): pair[-1] for pair in pairs}
        if text in values:
            return values[text]
        number = _parse_number(text)
        return values[min(values, key=lambda label: abs(_parse_number(label) - number))]


class PercentSlider(TypedSlider):
    """A `TypedSlider` for a FloatSlider whose readout is a percentage."""

    def __init__(self, control: widgets.FloatSlider) -> None:
        # A displayed slider rounds its value to a step, so a copy is displayed instead.
        slider = widgets.FloatSlider(
            min=control.min, max=control.max, style=control.style, layout=control.layout
        )
        for name in ("min", "max", "step", "description", "disabled", "continuous_update"):
            widgets.dlink((control, name), (slider, name))
        super().__init__(control, slider)
        slider.observe(lambda _: self._read_slider(), "value")

    def _get_nearest_step(self) -> float:
        lower, step = self.control.min, self.control.step
        return round(lower + step * round((self.control.value - lower) / step), 10)

    def _read_slider(self) -> None:
        if not math.isclose(self.slider.value, min(self._get_nearest_step(), self.slider.max)):
            self.control.value = round(self.slider.value, 10)

    def _display_value(self) -> None:
        self.slider.value = self._get_nearest_step()
        super()._display_value()

    def _format_value(self) -> str:
        """Format as `readout_format` does, with more digits if the value has them."""
        text = format(self.control.value, self.control.readout_format)
        is_exact = math.isclose(self._parse_text(text), self.control.value)
        return text if is_exact else f"{100 * self.control.value:g}%"

    def _parse_text(self, text: str) -> float:
        return round(_parse_number(text) / 100, 10)


@cache  # a control has one text box, however many panels use it
def wrap_control(control: widgets.ValueWidget) -> widgets.DOMWidget:
    """Return the widget to display for `control`: a `TypedSlider`, or `control` itself."""
    if getattr(control, "readout", False) and control.orientation == "horizontal":
        if isinstance(control, widgets.SelectionSlider) and isinstance(control.value, Real):
            return TypedSlider(control, control)
        is_percentage = re.fullmatch(r"(\.\d+)?%", getattr(control, "readout_format", ""))
        if isinstance(control, widgets.FloatSlider) and is_percentage and control.step:
            return PercentSlider(control)
    return control


def _parse_number(text: str) -> float:
    number = float(text.removesuffix("%").replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"text must be a finite number; got {text!r}.")
    return number

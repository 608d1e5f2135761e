"""Dim a panel's image while it is stale. This works in the browser, even if the kernel is busy.

The browser copies each control's value into the `title` attribute of a hidden label. With each
frame, the kernel sends a style sheet that matches whenever a title differs from the value drawn.
"""

from collections.abc import Sequence

import ipywidgets as widgets
import numpy as np
import traitlets

DELAY_SECONDS = 0.3  # a frame that arrives sooner causes no flicker


class _ValueLabel(widgets.HTML):
    tooltip = traitlets.Any().tag(sync=True)  # accepts the value of any control


class PendingIndicator(widgets.Box):
    """The notice above a stale image. It must precede the image in their container."""

    def __init__(self, inputs: Sequence[widgets.ValueWidget]) -> None:
        sources = [(widget, "index" if "index" in widget.keys else "value") for widget in inputs]
        self._sources = [pair for pair in sources if _format_title(getattr(*pair)) is not None]
        self._notice = widgets.HTML()
        labels = []
        for source in self._sources:
            labels.append(_ValueLabel(tooltip=getattr(*source), layout={"display": "none"}))
            widgets.jsdlink(source, (labels[-1], "tooltip"))
        layout = {"height": "0", "margin": "0", "overflow": "visible"}
        super().__init__([*labels, self._notice], layout=layout)
        self._class_name = f"chemlesson-pending-{self.model_id}"
        self.add_class(self._class_name)

    def mark_current(self) -> None:
        """Declare that the image shows the values that the inputs now have in the kernel."""
        conditions = [".jupyter-widgets-disconnected"]
        for index, source in enumerate(self._sources, 1):
            if (title := _format_title(getattr(*source))) is not None:
                escaped_title = "".join(f"\\{ord(character):x} " for character in title)
                conditions.append(
                    f':has(> :nth-child({index}) > label:not([title="{escaped_title}"]))'
                )
        pending = f".{self._class_name}:is({', '.join(conditions)})"
        self._notice.value = f"""<style>
            {pending} ~ .chemlesson-image {{
                opacity: 0.35; transition: opacity 0.2s {DELAY_SECONDS}s;
            }}
            .{self._class_name} .chemlesson-notice {{
                visibility: hidden; position: absolute; z-index: 1; top: 4em; left: 1em;
                padding: 0 1em; white-space: nowrap; color: white; background: #444;
            }}
            {pending} .chemlesson-notice {{
                visibility: visible; transition: visibility 0s {DELAY_SECONDS + 0.7:g}s;
            }}
        </style><span class="chemlesson-notice">Out of date: waiting for Python</span>"""


def _format_title(value: object) -> str | None:
    """Return what JavaScript's ``String(value)`` gives, or None for an unsupported type."""
    match value:
        case bool():
            return str(value).lower()
        case str():
            return value
        case int() | float() if value == 0 or 1e-6 <= abs(value) < 1e21:
            return np.format_float_positional(value + 0.0, trim="-")  # -0.0 + 0.0 is 0.0
        case int() | float() if np.isfinite(float(value)):
            return np.format_float_scientific(float(value), trim="-", exp_digits=1)
        case tuple() | list():
            titles = [title for item in value if (title := _format_title(item)) is not None]
            return ",".join(titles) if len(titles) == len(value) else None
    return None

"""Panels: ipywidgets controls above one image, which is redrawn when a control changes."""

import base64
import linecache
import traceback
from collections.abc import Callable, Hashable
from html import escape
from types import FunctionType

import ipywidgets as widgets
import traitlets
from matplotlib.figure import Figure

from chemlesson.widgets.frames import DrawFunction, Frame, get_cached_frame, render_lock
from chemlesson.widgets.pending import PendingIndicator
from chemlesson.widgets.readouts import TypedSlider, wrap_control

_panels_by_control: dict[tuple[widgets.ValueWidget, str], Panel] = {}


class _DescribedImage(widgets.Image):
    """An image whose `tooltip` is its accessible name. ipywidgets cannot set `alt`."""

    description = traitlets.Unicode().tag(sync=True)  # without it, the frontend ignores `tooltip`


class Panel:
    """Controls above an image that is redrawn when one changes. `explore` creates panels.

    To display a panel, put its name on the last line of a notebook cell.

    Parameters
    ----------
    draw : callable
        Called as ``draw(figure, **values)``, with an empty Figure and the value of each control.
    controls : dict of str to ipywidgets.ValueWidget
        The controls, by the name of their parameter in `draw`.

    Attributes
    ----------
    draw : callable
        A copy of `draw` that keeps the values its global variables had when the panel was created
        or displayed again.
    controls : dict of str to ipywidgets.ValueWidget
        The controls. Setting the `value` of one redraws the image.
    image : ipywidgets.Image
        The current image. Its `value` is a PNG file, and its `tooltip` the alternative text.
    error : Exception or None
        What the most recent call of `draw` raised.
    message : ipywidgets.HTML
        The text of `error`, displayed instead of the image.
    widget : ipywidgets.VBox
        The container of the controls, `message` and `image`.

    Examples
    --------
    >>> import ipywidgets as widgets
    >>> def draw(figure, divisor):
    ...     figure.subplots().axhline(1 / divisor)
    >>> panel = Panel(draw, {"divisor": widgets.IntSlider(2)})
    >>> panel.controls["divisor"].value = 0
    >>> panel.error
    ZeroDivisionError('division by zero')
    """

    def __init__(self, draw: DrawFunction, controls: dict[str, widgets.ValueWidget]) -> None:
        self._original_draw, self.controls = draw, controls
        self.error: BaseException | None = None
        self._frame: Frame | None = None
        self._displayed_key: Hashable = None
        self._was_displayed = False

        for name, control in controls.items():
            control.description = control.description or name.replace("_", " ").capitalize()
            control.style.description_width = "initial"
            control.layout.width = control.layout.width or "390px"
        views = [wrap_control(control) for control in controls.values()]
        inputs = [
            widget
            for view in views
            for widget in ((view.slider, view.text) if isinstance(view, TypedSlider) else [view])
        ]
        self._observed_widgets = {*controls.values(), *inputs}
        self._indicator = PendingIndicator(inputs)
        self.message = widgets.HTML().add_class("mathjax_ignore")
        self.image = _DescribedImage(
            format="png", layout={"max_width": "100%", "align_self": "flex-start"}
        ).add_class("chemlesson-image")
        control_row = widgets.HBox(views, layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([control_row, self.message, self._indicator, self.image])
        self.widget.add_class("chemlesson-panel")
        self._reset()

    def render_frame(self, /, **values: object) -> Frame:
        """Return the image for the given control values, without changing any widget.

        Parameters
        ----------
        **values : object
            Values by control name. An omitted control has its current value.

        Returns
        -------
        Frame
            Has `png`, `alt_text`, and the display `width` and `height`. An exception from `draw`
            propagates.

        Examples
        --------
        >>> def draw(figure, n):
        ...     figure.subplots().set(title=f"{n} folds", xlabel="Row", ylabel="Error")
        >>> Panel(draw, {"n": widgets.IntSlider(2)}).render_frame(n=7).alt_text
        'Plot: 7 folds. Error against Row.'
        """
        if unknown_names := sorted(values.keys() - self.controls.keys()):
            raise TypeError(
                f"The panel has no control {unknown_names[0]!r}. Use one of {list(self.controls)}."
            )
        values = self._get_values() | values
        return get_cached_frame(self._get_cache_key(values), self.draw, values)

    def _get_values(self) -> dict[str, object]:
        return {name: control.value for name, control in self.controls.items()}

    def _get_cache_key(self, values: dict[str, object]) -> Hashable:
        return (self._cache_token, *map(_get_value_key, values.values()))

    def _reset(self) -> None:
        """Copy the current globals, invalidate the cached frames, observe the controls, draw."""
        self.draw, self._cache_token = _freeze_globals(self._original_draw), object()
        self._connect_controls()
        self._update_widgets()

    def _update_widgets(self, change: object = None) -> None:
        # This blocks on purpose. The frontend sends a control's next value only when the kernel
        # is idle again, and drops the values in between, so a fast drag queues no frames.
        with render_lock:
            if (key := self._get_cache_key(self._get_values())) != self._displayed_key:
                self._displayed_key = key
                self._display_frame()
            self._indicator.mark_current()

    def _display_frame(self) -> None:
        try:
            self._frame, self.error = self.render_frame(), None
        except (Exception, KeyboardInterrupt) as error:  # ipywidgets would suppress it
            self._frame, self.error = None, error
        else:
            with self.image.hold_sync():
                self.image.value, self.image.tooltip = self._frame.png, self._frame.alt_text
                self.image.width = self._frame.width
        self._display_message("" if self._frame else repr(self))

    def _display_message(self, text: str) -> None:
        """Display `text` instead of the image, or the image if `text` is empty."""
        lines = escape(text).replace("\n", "<br>")
        self.message.value = f'<b role="alert">{lines}</b>' if text else ""
        self.message.layout.display = None if text else "none"
        self.image.layout.visibility = "hidden" if text else None

    def _connect_controls(self) -> None:
        """Observe the controls, in place of any panel from an earlier run of the same cell."""
        for control in self.controls.values():
            key = (control, getattr(self.draw, "__qualname__", repr(self.draw)))
            if (previous := _panels_by_control.get(key, self)) is not self:
                previous.disconnect_controls()
            _panels_by_control[key] = self
        for widget in self._observed_widgets:
            widget.observe(self._update_widgets, ["value", "index"])  # idempotent
        self._is_connected = True

    def disconnect_controls(self) -> None:
        """Stop observing the controls and display a notice, until the panel is displayed again."""
        if self._is_connected:
            for widget in self._observed_widgets:
                widget.unobserve(self._update_widgets, ["value", "index"])
            self._is_connected = False
            self._display_message("A newer panel has replaced this one. Run this cell to use it.")

    def __repr__(self) -> str:
        if self.error:
            return _describe_error(self.error, self.draw)
        return f"A panel with the controls: {', '.join(self.controls)}. Run the cell to use it."

    def _repr_mimebundle_(self, **options: object) -> tuple[dict[str, object], dict[str, object]]:
        """Return the widget view, and the PNG as a fallback for viewers without a kernel."""
        if self._was_displayed or isinstance(self.error, NameError) or not self._is_connected:
            self._reset()
        self._was_displayed = True
        bundle = {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}
        if not (frame := self._frame):
            return bundle, {}
        bundle["image/png"] = base64.b64encode(frame.png).decode()
        metadata = {"width": frame.width, "height": frame.height, "alt": frame.alt_text}
        return bundle, {"image/png": metadata}


def explore(**controls: widgets.ValueWidget) -> Callable[[DrawFunction], Panel]:
    """Return a decorator that turns a drawing function into an interactive panel.

    The function is called as ``draw(figure, **values)``, with an empty matplotlib Figure, at once
    and whenever a control changes. It keeps the values that the notebook's variables had when it
    was decorated. An exception is displayed instead of the image until the next change.

    Images are cached, so returning to earlier values does not call the function. Displaying the
    panel again discards them, and takes the current values of the notebook's variables.

    Parameters
    ----------
    **controls : ipywidgets.ValueWidget
        A widget for each parameter of the function after `figure`.

    Returns
    -------
    callable
        The decorator. It returns a panel, with the attributes `controls`, `image` and `error`. To
        display the panel, put its name on the last line of a cell.

    Examples
    --------
    >>> import ipywidgets as widgets
    >>> import chemlesson as cl
    >>> @cl.explore(power=widgets.IntSlider(2, min=1, max=5))
    ... def curve(figure, power):
    ...     figure.subplots().plot([x**power for x in range(10)])
    >>> curve.controls["power"].value = 3
    >>> curve.error is None
    True
    """
    for name, control in controls.items():
        if not isinstance(control, widgets.ValueWidget):
            raise TypeError(
                f"{name} must be a widget; got {control!r}. "
                f"Write, for example, {name}=widgets.IntSlider(7, min=2, max=20)."
            )
    return lambda draw: Panel(draw, controls)


def _freeze_globals(draw: DrawFunction) -> DrawFunction:
    """Copy `draw` with a snapshot of its globals, because later cells may rebind them."""
    if not isinstance(draw, FunctionType):
        return draw
    snapshot = dict(draw.__globals__)

    def bind_snapshot(function: FunctionType) -> FunctionType:
        defaults = function.__defaults__, function.__closure__, function.__kwdefaults__
        return FunctionType(function.__code__, snapshot, function.__name__, *defaults)

    for name, value in draw.__globals__.items():  # the notebook's helper functions too
        if isinstance(value, FunctionType) and value.__globals__ is draw.__globals__:
            snapshot[name] = bind_snapshot(value)
    return bind_snapshot(draw)


def _get_value_key(value: object) -> Hashable:
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value  # 1, 1.0 and True are equal, but are formatted differently


def _describe_error(error: BaseException, draw: DrawFunction) -> str:
    """Return the exception, the line of `draw` that caused it, and the fix if one is known."""
    lines = [f"{type(error).__name__}: {error}"]
    if isinstance(draw, FunctionType):
        code = draw.__code__
        line_numbers = [
            line_number
            for frame, line_number in traceback.walk_tb(error.__traceback__)
            if frame.f_code is code
        ]
        line_number = line_numbers[-1] if line_numbers else code.co_firstlineno
        source = linecache.getline(code.co_filename, line_number).strip()
        lines.append(f"Line {line_number}: {source}".removesuffix(": "))
    if isinstance(error, NameError):
        lines.append(f"Define or import {error.name}, then run the panel's cell again.")
    elif isinstance(error, AttributeError) and isinstance(error.obj, Figure):
        lines.append("The first parameter is a Figure. Create axes with ax = figure.subplots().")
    return "\n".join(lines)

import base64
from io import BytesIO

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import chemlesson as cl
from chemlesson.exercises.answers import parse_letter, parse_number
from chemlesson.progress import show_progress
from chemlesson.widgets import frames
from chemlesson.widgets.readouts import wrap_control


def test_exception_is_displayed_escaped_until_the_next_change():
    @cl.explore(n=widgets.IntSlider(1))
    def panel(figure, n):
        if n == 2:
            raise ValueError("<b>two</b>")
        figure.subplots().plot([0, n])

    initial_png = bytes(panel.image.value)
    panel.controls["n"].value = 2
    assert "ValueError: &lt;b&gt;two" in panel.message.value
    assert panel.image.layout.visibility == "hidden"
    panel.controls["n"].value = 1
    assert (panel.error, panel.message.value, bytes(panel.image.value)) == (None, "", initial_png)
    assert not plt.get_fignums()


def test_rebinding_a_global_does_not_affect_the_panel():
    namespace = {"title": "early"}
    exec("def draw(figure, n): calls.append(title)", namespace := namespace | {"calls": []})
    panel = cl.explore(n=widgets.IntSlider(1))(namespace["draw"])
    namespace["title"] = "late"
    panel.controls["n"].value = 2
    assert namespace["calls"] == ["early", "early"]


def test_progress_bar_is_disabled_while_drawing():
    calls = []
    cl.explore(n=widgets.IntSlider(1))(lambda figure, n: calls.append(show_progress.get()))
    assert calls == [False] and show_progress.get()


def test_non_widget_control_raises():
    with pytest.raises(TypeError, match=r"folds must be a widget; got \(2, 20\)"):
        cl.explore(folds=(2, 20))


def create_recording_panel(control, calls):
    def draw(figure, n):
        calls.append(n)
        figure.suptitle(repr(n))

    return cl.explore(n=control)(draw)


def get_readout_text(control):
    view = wrap_control(control)
    assert view.text.value == ""  # otherwise the box covers the label
    return view.label.value.partition("</style>")[2]


def create_panel_in_namespace(body, **variables):
    namespace = dict(variables)
    exec(f"def draw(figure, n): {body}", namespace)
    namespace["panel"] = cl.explore(n=widgets.IntSlider(1))(namespace["draw"])
    return namespace["panel"], namespace


@pytest.mark.parametrize("values", [[1, 2], [[1], [2]], [{}, {1: 2}]])
def test_revisited_value_is_not_redrawn(values):
    calls, control = [], widgets.Dropdown(options=list(zip("ab", values, strict=True)))
    panel = create_recording_panel(control, calls)
    for index in [1, 0, 1, 0]:
        control.index = index
        assert panel.image.tooltip == f"Plot: {values[index]!r}."
    assert len(calls) == 2
    panel._repr_mimebundle_()
    panel._repr_mimebundle_()
    control.index = 1
    assert len(calls) == 4


def test_frame_cache_evicts_the_least_recently_used_frame(monkeypatch):
    calls = []

    def draw(figure, key):
        calls.append(key)

    frame_bytes = len(frames.render_frame(lambda figure: None, {}).png)
    monkeypatch.setattr(frames, "MAX_CACHE_BYTES", 2.5 * frame_bytes)
    for key in "abacab":
        frames.get_cached_frame(key, draw, {"key": key})
    assert calls == list("abcb")


def test_rerunning_the_cell_with_the_same_widget_draws_once_per_move():
    control, calls = widgets.IntSlider(1), []
    old_panel, _, new_panel = (create_recording_panel(control, calls) for _ in range(3))
    calls.clear()
    control.value = 2
    assert calls == [2] and new_panel.image.tooltip == "Plot: 2."
    assert "replaced" in old_panel.message.value and old_panel.image.layout.visibility == "hidden"
    old_panel._repr_mimebundle_()
    control.value = 3
    assert calls == [2, 2, 3] and old_panel.image.tooltip == "Plot: 3."


def test_different_panels_can_share_a_control():
    control, calls = widgets.IntSlider(1), []
    create_recording_panel(control, calls)
    cl.explore(n=control)(lambda figure, n: calls.append(-n))
    control.value = 2
    assert calls == [1, -1, 2, -2]


def test_panel_recovers_after_a_missing_import_is_added():
    panel, namespace = create_panel_in_namespace("figure.suptitle(np.abs(-4))")
    assert repr(panel).startswith("NameError: ") and "Define or import np" in repr(panel)
    assert "image/png" not in panel._repr_mimebundle_()[0]
    namespace["np"] = np
    panel._repr_mimebundle_()
    assert (panel.error, panel.image.tooltip) == (None, "Plot: 4.")


def test_later_global_does_not_shadow_a_builtin():
    panel, namespace = create_panel_in_namespace("figure.suptitle(max(n, 0))")
    namespace["max"] = 5
    panel.controls["n"].value = 2
    assert panel.image.tooltip == "Plot: 2."


def test_displaying_again_uses_reloaded_data_at_every_position():
    panel, namespace = create_panel_in_namespace("figure.suptitle(data[0] * n)", data=[10])
    panel._repr_mimebundle_()
    panel.controls["n"].value = 2
    namespace["data"] = [20]
    panel._repr_mimebundle_()
    assert panel.image.tooltip == "Plot: 40."
    panel.controls["n"].value = 1
    assert panel.image.tooltip == "Plot: 20."
    namespace["data"][0] = 30
    panel._repr_mimebundle_()
    assert panel.image.tooltip == "Plot: 30."


def test_first_display_does_not_draw_again():
    panel, namespace = create_panel_in_namespace("calls.append(n)", calls=[])
    panel._repr_mimebundle_()
    assert namespace["calls"] == [1]


def test_plot_without_axes_reports_cause_line_and_fix():
    result = cl.cross_validate(cl.PLS(2), cl.simulate_mixtures())

    @cl.explore(n=widgets.IntSlider(1))
    def panel(figure, n):
        result.plot()

    for text in ["new pyplot figure", ": result.plot()", "ax = figure.subplots()"]:
        assert text in panel.message.value
    assert not plt.get_fignums()


def test_missing_figure_parameter_reports_the_signature_to_write():
    @cl.explore(n=widgets.IntSlider(1))
    def panel(n):
        plt.plot([n])

    assert "got panel(n). Write def panel(figure, n):\nLine " in repr(panel)


def test_figure_used_as_axes_reports_the_fix():
    panel = cl.explore(n=widgets.IntSlider(1))(lambda ax, n: ax.plot([n]))
    assert "ax = figure.subplots()" in repr(panel)


def test_stored_output_has_double_density_size_and_alternative_text():
    @cl.explore(n=widgets.IntSlider(1))
    def panel(figure, n):
        figure.set_size_inches(6, 3)
        figure.subplots().set(title=f"{n}\nfolds", xlabel="Row", ylabel="Error")

    panel.controls["n"].value = 7
    bundle, metadata = panel._repr_mimebundle_()
    assert Image.open(BytesIO(base64.b64decode(bundle["image/png"]))).size == (1200, 600)
    expected = {"width": 600, "height": 300, "alt": "Plot: 7 folds. Error against Row."}
    assert metadata == {"image/png": expected}


def test_render_frame_equals_the_live_image_and_changes_no_widget():
    panel = create_recording_panel(widgets.IntSlider(1), [])
    initial_png, frame = bytes(panel.image.value), panel.render_frame(n=5)
    assert (panel.controls["n"].value, bytes(panel.image.value)) == (1, initial_png)
    live_panel = create_recording_panel(widgets.IntSlider(5), [])
    assert (frame.png, frame.alt_text) == (bytes(live_panel.image.value), "Plot: 5.")
    with pytest.raises(TypeError, match=r"no control 'm'"):
        panel.render_frame(m=5)


@pytest.mark.parametrize(
    ("text", "expected_value", "expected_text"),
    [
        ("20%", 0.2, "20%"),
        ("\N{FULLWIDTH DIGIT TWO}0\N{FULLWIDTH PERCENT SIGN}", 0.2, "20%"),
        ("−5", 0, "0%"),
        ("5", 0.05, "5%"),
        (" 12,5 % ", 0.125, "12.5%"),
        ("80", 0.5, "50%"),
        ("", 0.3, "30%"),
        ("nan", 0.3, "30%"),
    ],
)
def test_typed_percentage(text, expected_value, expected_text):
    control, calls = widgets.FloatSlider(0.3, max=0.5, step=0.1, readout_format=".0%"), []
    create_recording_panel(control, calls)
    wrap_control(control).text.value = text
    assert (control.value, get_readout_text(control)) == (expected_value, expected_text)
    assert calls == list(dict.fromkeys([0.3, expected_value]))


@pytest.mark.parametrize(("text", "expected"), [("410", 410), ("45", 50), ("many", 10)])
@pytest.mark.parametrize("options", [[10, 50, 410], [("10", 10), ("50", 50), ("410", 410)]])
def test_typed_option(options, text, expected):
    control = widgets.SelectionSlider(options=options)
    wrap_control(control).text.value = text
    assert (control.value, get_readout_text(control)) == (expected, str(expected))


def test_answers_are_normalized_like_readouts():
    assert parse_number("−0.5") == -0.5
    assert parse_number(" −20\N{FULLWIDTH PERCENT SIGN} ") == -0.2
    assert parse_letter("\N{FULLWIDTH LEFT PARENTHESIS}C\N{FULLWIDTH RIGHT PARENTHESIS}") == "c"


def test_helper_functions_use_the_snapshot_of_the_globals_too():
    namespace = {"title": "early", "titles": []}
    exec(
        "def get_title(): return title\ndef draw(figure, n): titles.append(get_title())", namespace
    )
    panel = cl.explore(n=widgets.IntSlider(1))(namespace["draw"])
    namespace["title"] = "late"
    panel.controls["n"].value = 2
    assert namespace["titles"] == ["early", "early"]

"""Time every panel in this process, against `interact`, and one of them in Chromium."""

import time
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np

import chemlesson as cl
from benchmarks.timing import format_ms, format_ratio, print_header, print_row
from chemlesson.plots.style import get_rc_params
from chemlesson.widgets.frames import PANEL_RC_PARAMS, render_frame
from tools.browser import scroll_to_panel, start_jupyterlab
from tools.lessons import LESSONS, get_panels

POSITION_COUNT = 5
BROWSER_LESSON_ID = "04"
TIME_KEY_PRESS_JS = """async (panel, key) => {
    const image = panel.querySelector("img"), start = performance.now();
    const loaded = new Promise(done => image.addEventListener("load", done, {once: true}));
    const handle = panel.querySelector(".noUi-handle");
    handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    await loaded;
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def get_new_positions(panel):
    """Return control values that differ from the initial ones in one control."""
    initial_values = {name: control.value for name, control in panel.controls.items()}
    options = {
        name: getattr(control, "options", None)
        or np.arange(control.min, control.max, control.step).tolist()
        for name, control in panel.controls.items()
        if hasattr(control, "options") or hasattr(control, "step")
    }
    name = max(options, key=lambda name: len(options[name]))
    values = [value for value in options[name] if value != initial_values[name]]
    return [initial_values | {name: value} for value in values[:POSITION_COUNT]]


def render_like_interact(draw, values):
    """Draw with pyplot and automatic layout, and save with a tight box, as a notebook does."""
    settings = {"figure.constrained_layout.use": False, "figure.dpi": PANEL_RC_PARAMS["figure.dpi"]}
    with plt.rc_context(get_rc_params() | settings):
        figure = plt.figure()
        draw(figure, **values)
        figure.tight_layout()
        figure.savefig(BytesIO(), format="png", bbox_inches="tight")
        plt.close(figure)


def measure_cpu_seconds(function, *arguments):
    return timeit(partial(function, *arguments), timer=time.process_time, number=1)


@contextmanager
def replay_validation_results(draw, values):
    """Record the validation results of one call of `draw`, so that later calls only draw."""
    names = ("cross_validate", "repeated_cv", "nested_cv", "diagnose", "permutation_test")
    results = []

    def record_result(function, *arguments, **options):
        results.append(function(*arguments, **options))
        return results[-1]

    with ExitStack() as stack:
        for name in names:
            stack.enter_context(patch.object(cl, name, partial(record_result, getattr(cl, name))))
        render_like_interact(draw, values)
        replayed_results = cycle(results)
        for name in names:
            stack.enter_context(patch.object(cl, name, lambda *_, **__: next(replayed_results)))
        yield


def set_controls(panel, values):
    for name, value in values.items():
        panel.controls[name].value = value
    assert panel.error is None


def benchmark_in_process():
    """Time each position once, so that no cache has seen its titles, and take the median."""
    plt.switch_backend("agg")
    columns = ["Drawing", "Drawing, `interact`", "Speedup", "With the analysis", "Revisited"]
    print_header("A new slider position, at equal pixel density (CPU ms)", "Lesson", *columns)
    for lesson_id in LESSONS:
        for panel in get_panels(lesson_id).values():
            positions, rows = get_new_positions(panel), []
            for values in positions:
                with replay_validation_results(panel.draw, values):
                    rows.append(
                        [
                            measure_cpu_seconds(render, panel.draw, values)
                            for render in (render_frame, render_like_interact)
                        ]
                    )
            draw_seconds, interact_seconds = np.median(rows, axis=0)
            total_seconds, revisit_seconds = (
                median(measure_cpu_seconds(set_controls, panel, values) for values in positions[:3])
                for _ in range(2)
            )
            print_row(
                lesson_id,
                format_ms(draw_seconds),
                format_ms(interact_seconds),
                format_ratio(interact_seconds / draw_seconds),
                format_ms(total_seconds),
                format_ms(revisit_seconds),
            )


def benchmark_in_chromium():
    print_header("From key press to image in Chromium (ms)", "Lesson", "New", "Revisited")
    with TemporaryDirectory() as directory, start_jupyterlab(Path(directory)) as open_lesson:
        panel = scroll_to_panel(open_lesson(LESSONS[BROWSER_LESSON_ID].name))
        latencies = [
            median(panel.evaluate(TIME_KEY_PRESS_JS, key) for _ in range(POSITION_COUNT))
            for key in ("ArrowRight", "ArrowLeft")
        ]
        print_row(BROWSER_LESSON_ID, *map(format_ms, latencies))


def main():
    benchmark_in_process()
    benchmark_in_chromium()

"""Select the control values for which a panel's frames are rendered."""

from collections.abc import Container
from dataclasses import replace
from math import prod

from chemlesson_course.controls import Control

MAX_FRAME_COUNT = 220  # for each panel
# The sliders that keep only some values, by lesson ID and control name. Each keeps its ends, its
# initial value, and every value that its lesson or docs/teaching.md names.
SLIDER_VALUES: dict[str, dict[str, Container[object]]] = {
    "03": {"height": range(5)},
    "04": {"noise": [index / 20 for index in range(11)]},
    "05": {"study": [0, 1, 3, 6, 9]},
    "06": {"n_variables": [20, *range(10, 411, 20)]},
}


def select_grid(lesson_id: str, controls: dict[str, Control]) -> dict[str, Control]:
    """Return `controls`, with those in SLIDER_VALUES reduced to the values listed there."""
    grid = dict(controls)
    for name, selection in SLIDER_VALUES.get(lesson_id, {}).items():
        if control := controls.get(name):
            indices = [index for index, value in enumerate(control.values) if value in selection]
            grid[name] = replace(
                control,
                values=[control.values[index] for index in indices],
                readouts=[control.readouts[index] for index in indices],
                initial_index=indices.index(control.initial_index),
            )
    if (frame_count := prod(len(control.values) for control in grid.values())) > MAX_FRAME_COUNT:
        raise ValueError(
            f"The controls {list(controls)} give {frame_count} frames, and MAX_FRAME_COUNT is "
            f"{MAX_FRAME_COUNT}. List fewer values in SLIDER_VALUES, or raise the limit."
        )
    return grid

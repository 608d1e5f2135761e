"""Select the control values for which a panel's frames are rendered."""

import ast
import re
from dataclasses import replace
from math import prod

from chemlesson_course.slides.controls import Control
from tools.lessons import ROOT

type Settings = dict[str, list[object]]  # values by control name

MAX_FRAME_COUNT = 220  # for each panel
GUIDE_PATH = ROOT / "docs" / "teaching.md"
# The values that a lesson's prose names, for the panels that exceed MAX_FRAME_COUNT.
PROSE_SETTINGS: dict[str, Settings] = {
    "03": {"height": [0, 2, 3], "error": [0, 0.2], "n_components": [2]},
    "04": {"folds": [2, 7, 20], "noise": [0.05, 0.4]},
    "05": {"noise": [0.1, 0.3], "shift": [1, 1.5, 3]},
    "06": {"n_variables": [20, 410]},
}


def read_named_settings(lesson_id: str) -> Settings:
    """Return the values that the lesson's prose, or its table in the teacher's guide, names."""
    settings = {name: [*values] for name, values in PROSE_SETTINGS.get(lesson_id, {}).items()}
    guide = GUIDE_PATH.read_text(encoding="utf-8")
    section = guide.partition(f"\n## Lesson {lesson_id}")[2].partition("\n## ")[0]
    for row in re.findall(r"^\| `(.+?)` \|", section, re.MULTILINE):
        for name, literal in re.findall(r'(\w+)=("[^"]*"|[^,]+)', row):
            settings.setdefault(name, []).append(ast.literal_eval(literal))
    return settings


def select_grid(controls: dict[str, Control], settings: Settings) -> dict[str, Control]:
    """Return `controls` with at most MAX_FRAME_COUNT combinations of values.

    The slider with the most values takes a larger step, until the grid is small enough. Each
    keeps its ends, its initial value and its values in `settings`. Other controls stay whole.
    """
    indices = {name: set(range(len(control.values))) for name, control in controls.items()}
    required = {name: _get_required_indices(name, controls[name], settings) for name in controls}
    strides = dict.fromkeys(controls, 1)
    while (frame_count := prod(map(len, indices.values()))) > MAX_FRAME_COUNT:
        reducible_names = [name for name in controls if indices[name] != required[name]]
        if not reducible_names:
            raise ValueError(
                f"The required values of {list(controls)} give {frame_count} frames, and "
                f"MAX_FRAME_COUNT is {MAX_FRAME_COUNT}. Name fewer settings, or raise the limit."
            )
        name = max(reducible_names, key=lambda name: len(indices[name]))
        strides[name] += 1
        indices[name] = required[name] | set(range(0, len(controls[name].values), strides[name]))
    return {name: _select_values(controls[name], sorted(indices[name])) for name in controls}


def _get_required_indices(name: str, control: Control, settings: Settings) -> set[int]:
    values = settings.get(name, [])
    if unknown_values := [value for value in values if value not in control.values]:
        raise ValueError(
            f"The control {name} has no value {unknown_values[0]!r}. "
            "Correct the setting in docs/teaching.md or PROSE_SETTINGS."
        )
    if control.kind != "range":
        return set(range(len(control.values)))
    return {0, len(control.values) - 1, control.initial_index, *map(control.values.index, values)}


def _select_values(control: Control, indices: list[int]) -> Control:
    return replace(
        control,
        values=[control.values[index] for index in indices],
        readouts=[control.readouts[index] for index in indices],
        initial_index=indices.index(control.initial_index),
    )

"""The control values for which the site has frames."""

import re
from math import prod

import pytest

from chemlesson_course.site.grid import MAX_FRAME_COUNT, read_named_settings, select_grid
from chemlesson_course.slides.controls import Control, describe_control
from tools.lessons import LESSONS, ROOT, get_panels

# Read from the prose beside each panel. The other lessons' grids must be complete.
EXPECTED_PROSE_SETTINGS = {
    "03": ["error=0.2, height=0", "height=2, error=0, n_components=2", "height=3"],
    "04": ["folds=2", "folds=20", "folds=7", "noise=0.05", "noise=0.4"],
    "05": ["shift=3", "shift=1.5", "shift=1", "noise=0.1", "noise=0.3"],
    "06": ["n_variables=410", "n_variables=20"],
}


def create_control(count, initial_index=0, kind="range"):
    return Control(kind, "", list(range(count)), [f"#{i}" for i in range(count)], initial_index)


@pytest.mark.parametrize("lesson_id", [key for key in LESSONS if key != "08"])
def test_grid_has_initial_values_and_every_named_setting(lesson_id):
    grid = {}
    for panel in get_panels(lesson_id).values():
        controls = {name: describe_control(widget) for name, widget in panel.controls.items()}
        selected = select_grid(controls, read_named_settings(lesson_id))
        assert prod(len(control.values) for control in selected.values()) <= MAX_FRAME_COUNT
        assert selected == controls or lesson_id in EXPECTED_PROSE_SETTINGS
        for name, control in selected.items():
            assert control.values[control.initial_index] == pytest.approx(
                panel.controls[name].value
            )
        grid |= selected
    guide = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    section = re.search(rf"^## Lesson {lesson_id}(.*?)^## ", guide, re.M | re.S)[1]
    rows = re.findall(r"`(\w+=[^`]+)`", section)
    assert rows
    for row in rows + EXPECTED_PROSE_SETTINGS.get(lesson_id, []):
        for name, value in eval(f"dict({row})").items():
            assert value in grid[name].values, row


def test_large_grid_keeps_ends_initial_and_named_values_and_whole_dropdowns():
    controls = {"a": create_control(100, 37), "b": create_control(30, kind="select")}
    selected = select_grid(controls, {"a": [71]})
    assert selected["b"] == controls["b"]
    assert {0, 37, 71, 99} < set(selected["a"].values)
    assert 30 * len(selected["a"].values) <= MAX_FRAME_COUNT
    assert selected["a"].readouts == [f"#{value}" for value in selected["a"].values]
    assert selected["a"].readouts[selected["a"].initial_index] == "#37"


def test_impossible_settings_are_errors():
    with pytest.raises(ValueError, match="control a has no value 7"):
        select_grid({"a": create_control(5)}, {"a": [7]})
    with pytest.raises(ValueError, match="give 500 frames"):
        select_grid({"a": create_control(500)}, {"a": list(range(500))})

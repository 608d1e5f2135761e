"""The control values for which the site has frames."""

import re
from math import prod

import pytest

from chemlesson_course.controls import Control, describe_controls
from chemlesson_course.site.grid import MAX_FRAME_COUNT, select_grid
from tools.lessons import LESSONS, ROOT, get_panels

# Read from the prose beside each panel. The other lessons' grids must be complete.
EXPECTED_PROSE_SETTINGS = {
    "03": ["error=0.2, height=0", "height=2, error=0, n_components=2", "height=3"],
    "04": ["folds=2", "folds=20", "folds=7", "noise=0.05", "noise=0.4"],
    "05": ["shift=3", "shift=1.5", "shift=1", "noise=0.1", "noise=0.3"],
    "06": ["n_variables=410", "n_variables=20"],
}


@pytest.mark.parametrize("lesson_id", [key for key in LESSONS if key != "08"])
def test_grid_has_ends_initial_values_and_every_named_setting(lesson_id):
    grid = {}
    for panel in get_panels(lesson_id).values():
        controls = describe_controls(panel)
        selected = select_grid(lesson_id, controls)
        assert prod(len(control.values) for control in selected.values()) <= MAX_FRAME_COUNT
        assert selected == controls or lesson_id in EXPECTED_PROSE_SETTINGS
        for name, control in selected.items():
            assert control.values[control.initial_index] == pytest.approx(
                panel.controls[name].value
            )
            for index in (0, -1):
                assert control.values[index] == controls[name].values[index]
                assert control.readouts[index] == controls[name].readouts[index]
        grid |= selected
    guide = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    section = re.search(rf"^## Lesson {lesson_id}(.*?)^## ", guide, re.M | re.S)[1]
    rows = re.findall(r"`(\w+=[^`]+)`", section)
    assert rows
    for row in rows + EXPECTED_PROSE_SETTINGS.get(lesson_id, []):
        for name, value in eval(f"dict({row})").items():
            assert value in grid[name].values, row


def test_grid_over_the_limit_is_refused():
    with pytest.raises(ValueError, match="give 500 frames"):
        select_grid("00", {"a": Control("range", "", list(range(500)), [""] * 500, 0)})

"""Access to what a lesson says, and to what its cells and its panel show."""

import re

import nbformat
import numpy as np
from matplotlib.figure import Figure

from tools.lessons import LESSONS, ROOT, get_panels


def find_unshown_numbers(lesson_id):
    """Return the decimals and percentages of the prose that no code cell or output contains."""
    prose, actual_text = "", ""
    for cell in nbformat.read(LESSONS[lesson_id], 4).cells:
        if cell.cell_type == "markdown":
            prose += cell.source.partition("## Read next")[0] + "\n"
        else:
            texts = [output.get("text") or output["data"]["text/plain"] for output in cell.outputs]
            actual_text += "\n".join([cell.source, *texts, ""])
    values, missing = np.array(re.findall(r"\d+\.?\d*", actual_text), dtype=float), set()
    for quoted in re.findall(r"\d+\.\d+%?|\d+%", prose):
        digits = quoted.rstrip("%")
        candidates = np.append(values, 100 * values) if "%" in quoted else values
        tolerance = 0.5001 * 10.0 ** -len(digits.partition(".")[2])
        if not (abs(candidates - float(digits)) <= tolerance).any():
            missing.add(quoted)
    return missing


def shorten_simulations(cells):
    """Keep every call, but with 3 seeds, and 50 repeats in place of hundreds or thousands."""
    for cell in cells:
        source = re.sub(r"(?<=for seed in range\()\d\d+", "3", cell.source)
        cell.source = re.sub(r"(?<=repeats=)\d[\d_]{2,}|\b(?:5000|10_000)(?=\))", "50", source)
    return cells


def draw_panel(lesson_id, **values):
    """Return the axes of the first panel that has a control for every name in `values`."""
    panels = get_panels(lesson_id).values()
    panel = next((panel for panel in panels if values.keys() <= panel.controls.keys()), None)
    assert panel, f"No panel of lesson {lesson_id} has the controls {list(values)}."
    figure = Figure()
    panel.draw(figure, **{name: control.value for name, control in panel.controls.items()} | values)
    return figure.axes


def get_titles(lesson_id, **values):
    return " | ".join(ax.get_title() for ax in draw_panel(lesson_id, **values))


def parse_numbers(text):
    return [float(number) for number in re.findall(r"\d+\.?\d*", text)]


def assert_guide_titles(lesson_id, path=ROOT / "docs/teaching.md"):
    """Check that each setting in the lesson's section of the guide gives the quoted title."""
    guide = path.read_text(encoding="utf-8")
    section = re.search(rf"^## Lesson {lesson_id}(.*?)(?=^## |\Z)", guide, re.M | re.S)[1]
    rows = re.findall(r"^\| `(.+?)` \| (.+?) \|", section, re.M)
    assert rows
    for settings, expected_title in rows:
        actual_text = " ".join(get_titles(lesson_id, **eval(f"dict({settings})")).split())
        assert expected_title in actual_text, settings

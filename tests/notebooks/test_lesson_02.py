"""The claims of lesson 02."""

import re

import nbformat
import numpy as np
import pytest
from scipy.stats import zscore

import chemlesson as cl
from tests.notebooks.support import find_unshown_numbers, get_titles, parse_numbers
from tools.lessons import LESSONS, execute_lesson


def find_spoilers(text):
    """Return the phrases of `text` that name the bug or its fix."""
    pattern = r"mean of `?y|y[._]mean|intercept|constant term|offset|bias|add(?:ed|s)? \S* ?back"
    return re.findall(pattern, text, re.IGNORECASE)


def split_at_answer():
    """Return the cells before the heading of the answer, and the remaining cells."""
    cells = nbformat.read(LESSONS["02"], 4).cells
    index = [cell.source for cell in cells].index("## The answer")
    return cells[:index], cells[index:]


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("02") == set()


def test_centering_bug_values():
    namespace = execute_lesson("02")
    assert round(namespace["rmsec"], 3) == round(namespace["y"].mean(), 3) == 5.336
    assert round(cl.reconcile(namespace["y"], namespace["predicted"]).bias, 3) == -5.336
    assert round(np.corrcoef(namespace["y"], namespace["predicted"])[0, 1], 6) == 0.999998


@pytest.mark.parametrize("mean", [-5, 0, 15])
def test_rmsec_equals_absolute_mean_and_r_is_constant(mean):
    rmsec, r = parse_numbers(get_titles("02", mean=mean))
    assert rmsec == pytest.approx(abs(mean), abs=0.006)
    assert r == 0.999998


def test_only_hints_name_the_bug_before_the_answer():
    exercise_cells, rest = split_at_answer()
    for cell in [*exercise_cells, rest[-1]]:
        source = re.sub(r"</summary>.*?</details>", "", cell.source, flags=re.DOTALL)
        outputs = [output.get("text", "") for output in cell.get("outputs", [])]
        assert find_spoilers("\n".join([source, *outputs])) == []
    assert find_spoilers("\n".join(cell.source for cell in rest))


def test_every_section_after_the_exercise_is_collapsed_and_has_a_neutral_heading():
    _, rest = split_at_answer()
    for cell in rest[:-1]:
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            assert find_spoilers(cell.source.partition("\n")[0]) == []
            assert not cell.source.startswith("## ") or cell.metadata["jp-MarkdownHeadingCollapsed"]


def test_warning_and_blank_lines_precede_the_answer_in_viewers_that_collapse_nothing():
    exercise_cells, rest = split_at_answer()
    assert "Stop here" in exercise_cells[-1].source
    # Shift+Enter expands the section, so each spacer cell also absorbs one extra key press.
    for spacer in rest[1:6]:
        assert spacer.source.count("<br>") >= 12 and find_spoilers(spacer.source) == []


@pytest.mark.parametrize(
    ("original", "replacement", "expected"),
    [
        ("scores @ slopes", "scores @ slopes + reference.mean()", "Fixed!"),
        ("scores, reference)", "scores, reference - reference.mean())", "Not fixed yet."),
    ],
)
def test_working_copy_accepts_only_the_complete_fix(original, replacement, expected, capsys):
    [source] = [cell.source for cell in split_at_answer()[0] if "Fixed!" in cell.source]
    assert original in source
    exec(source.replace(original, replacement), dict(execute_lesson("02")))
    assert capsys.readouterr().out.strip() == expected


@pytest.mark.parametrize("seed", range(20))
def test_bias_test_detects_drift_and_batch_centering_but_not_reversed_rows(seed):
    namespace = execute_lesson("02")
    mixtures, new_mixtures = namespace["mixtures"], cl.simulate_mixtures(60, seed=seed)
    drifted = cl.reconcile(new_mixtures.y, namespace["model"].predict(new_mixtures.X + 0.1))
    assert not drifted.ok and drifted.r > 0.9999

    rich_batch = new_mixtures.subset(new_mixtures.y > 7)
    compare_variants = namespace["compare_variants"]
    assert not compare_variants(mixtures, rich_batch, 2).at["centered on their own mean", "passes"]
    assert compare_variants(rich_batch, rich_batch, 2).at["centered on their own mean", "passes"]

    reversed_rows = cl.reconcile(new_mixtures.y, namespace["model"].predict(new_mixtures.X)[::-1])
    assert reversed_rows.ok and reversed_rows.r < 0.7


def run_bias_test(sample_count, bias):
    """Return the result for errors with a standard deviation of 1 and a mean of `bias`."""
    errors = np.random.default_rng(0).normal(size=sample_count)
    reference = np.arange(sample_count, dtype=float)
    return cl.reconcile(reference, reference + zscore(errors, ddof=1) + bias)


@pytest.mark.parametrize("sample_count", [3, 13, 14, 40, 1000])
@pytest.mark.parametrize("sign", [-1, 1])
def test_threshold_is_0_6_sd_from_14_samples_and_higher_below(sample_count, sign):
    assert run_bias_test(sample_count, sign * 0.599).ok
    assert run_bias_test(sample_count, sign * 0.601).ok == (sample_count < 14)


def test_bias_at_the_threshold_raises_rmse_by_17_percent():
    assert round(run_bias_test(1000, 0.6).rmse / run_bias_test(1000, 0).rmse, 2) == 1.17

"""Results render without warnings, and user-supplied names stay text."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import chemlesson as cl
from chemlesson.plots.style import get_literal_text_options
from tests.support import VALIDATION_FUNCTIONS, make_regression_data

X, y = make_regression_data()


def render_texts(result):
    figure = np.ravel(result.plot())[0].figure
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # a missing glyph and a collapsed layout are warnings
        figure.canvas.draw()
    return figure.findobj(Text)


@pytest.mark.parametrize(
    "function",
    [function for function, _ in VALIDATION_FUNCTIONS.values()],
    ids=VALIDATION_FUNCTIONS,
)
@pytest.mark.parametrize(
    "target",
    [
        y,
        pytest.param(y > 0, marks=pytest.mark.slow),
        pytest.param(np.arange(30) % 3, marks=pytest.mark.slow),
    ],
    ids=["continuous", "binary", "multiclass"],
)
def test_every_result_has_a_summary_and_renders(function, target):
    result = function(cl.PLS(3) if target is y else cl.PLSDA(3), X, target)
    assert "30 samples" in repr(result) and "30 samples" in result._repr_html_()
    assert render_texts(result)
    ax = plt.figure().subplots()
    assert result.plot(ax) is ax and ax.get_xlabel() and ax.get_title()


@pytest.mark.parametrize(
    "name", [r"<b>$5 to $9 \frac", pytest.param("脂肪", marks=pytest.mark.slow)]
)
def test_user_names_are_rendered_literally(name):
    if name == "脂肪" and len(get_literal_text_options()["fontfamily"]) < 2:
        pytest.skip("this system has no Chinese font")
    table = pd.DataFrame(X, [name, *range(29)])
    target = pd.Series(y + 50 * (np.arange(30) == 0), table.index, name=name)
    results = [
        cl.ledger(cl.PLS(3), table, target),
        cl.diagnose(cl.PLS(3), table, target),
        cl.cross_validate(cl.PLSDA(3), X, np.where(y > 0, name, "other")),
        cl.reconcile(target, target + y),
    ]
    for result in results:
        texts = [text for text in render_texts(result) if name in text.get_text()]
        assert texts and not any(text.get_parse_math() for text in texts)
    for result in results[1:3]:
        assert name in repr(result)
        assert name.replace("<", "&lt;").replace(">", "&gt;") in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_diagnosis_without_flags_renders_without_warnings():
    y = np.arange(1.0, 7)
    result = cl.diagnose(
        cl.PLS(1), y[:, None] + np.random.default_rng(0).normal(0, 0.01, (6, 20)), y
    )
    assert result.flagged.empty and render_texts(result)

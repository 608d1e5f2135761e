"""The artists hold the data that was passed in, or that the result reports."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chemlesson as cl
from chemlesson import plots
from tests.support import make_regression_data

X, y = make_regression_data()
X_TEST, Y_TEST = make_regression_data(12, seed=1)
LABELS = np.array(["high", "low", "middle"])[np.digitize(y, [-1, 0.2])]
COLORS = {"RMSEC": plots.CALIBRATION, "RMSECV": plots.CV, "RMSEP": plots.TEST}
DARK_GRAY = "#333333"


@pytest.fixture
def ax():
    return plots.panels()


def get_points(ax, color):
    """Return the (n_points, 2) data of the only line with this color."""
    [line] = [line for line in ax.lines if line.get_color() == color]
    return line.get_xydata()


def get_texts(artists):
    return [artist.get_text().strip() for artist in artists]


def get_sample_labels(ax):
    return [text for text in ax.texts if text.get_color() != plots.MUTED]


def assert_points(ax, color, expected_x, expected_y):
    """Compare (x, y) pairs in any order, since out-of-fold predictions are plotted by fold."""
    actual = sorted(get_points(ax, color).tolist())
    assert_allclose(actual, sorted(zip(expected_x, expected_y, strict=True)))


def assert_vertical_line(ax, color, expected_x):
    assert_allclose(get_points(ax, color)[:, 0], expected_x)


def assert_error_curves(ax, errors, n_components):
    for metric in errors:
        assert_points(ax, COLORS[metric], errors.index, errors[metric])
    assert {text.get_text().strip(): text.get_color() for text in ax.texts} == {
        metric: COLORS[metric] for metric in errors
    }
    assert_vertical_line(ax, plots.MUTED, n_components)


def assert_confusion(ax, y_true, y_pred):
    classes = sorted(set(y_true))
    counts = np.array([[np.sum((y_true == a) & (y_pred == b)) for b in classes] for a in classes])
    assert (counts != counts.T).any(), "a symmetric matrix cannot reveal a transposition"
    assert_allclose(ax.images[0].get_array(), counts / counts.sum(axis=1, keepdims=True))
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (column, row): str(count) for (row, column), count in np.ndenumerate(counts)
    }
    assert get_texts(ax.get_xticklabels()) == get_texts(ax.get_yticklabels()) == classes
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Predicted class", "True class")


def assert_component_bars(ax, n_components, max_components):
    counts = np.arange(max_components + 1)
    expected = np.array([100 * np.mean(np.asarray(n_components) == count) for count in counts])
    all_bars, mode_bar = (patch.get_data() for patch in ax.patches)
    assert_allclose(all_bars.edges.reshape(-1, 2).mean(axis=1), counts, atol=1e-12)
    assert_allclose(all_bars.values[::2], expected)
    assert not all_bars.values[1::2].any()
    assert_allclose(mode_bar.values[::2], np.where(counts == expected.argmax(), expected, 0))


def assert_histogram(ax, values, highlighted_values):
    all_bars, highlighted_bars = (patch.get_data() for patch in ax.patches)
    counts, _ = np.histogram(values, all_bars.edges)
    assert counts.sum() == len(values)
    assert_allclose(all_bars.values, counts / counts.max())
    highlighted_counts, _ = np.histogram(highlighted_values, highlighted_bars.edges)
    assert_allclose(highlighted_bars.values, highlighted_counts / counts.max())


def test_error_curves(ax):
    errors = pd.DataFrame({"RMSEC": [3, 2, 1], "RMSECV": [3.2, 2.1, 2.5], "RMSEP": [3.4, 2.6, 2.9]})
    plots.error_curves(ax, errors, 1)
    assert_error_curves(ax, errors, 1)
    assert ax.get_title().endswith("RMSECV 2.1")
    labels_from_bottom = sorted(ax.texts, key=lambda text: text.get_position()[1])
    assert get_texts(labels_from_bottom) == ["RMSEC", "RMSECV", "RMSEP"]


@pytest.mark.parametrize(("highest", "expected_scale"), [(3.9, "linear"), (4.1, "log")])
def test_error_curves_use_a_log_scale_for_a_wide_range(ax, highest, expected_scale):
    plots.error_curves(ax, pd.DataFrame({"RMSECV": [highest, 1]}))
    assert ax.get_yscale() == expected_scale


def test_agreement(ax):
    plots.agreement(ax, {"RMSECV": ([1, 2], [3, 5]), "RMSEP": ([4, 6], [7, 9])}, "fat")
    assert_points(ax, plots.CV, [1, 2], [3, 5])
    assert_points(ax, plots.TEST, [4, 6], [7, 9])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Reference fat", "Predicted fat")
    assert get_texts(ax.get_legend().texts) == ["cross-validation", "test set"]
    identity_line = ax.lines[-1]
    assert identity_line.get_slope() == 1 and len(set(identity_line.get_xy1())) == 1


def test_confusion(ax):
    plots.confusion(ax, pd.DataFrame([[1, 3], [0, 2]], ["a", "b"], ["a", "b"]))
    assert_confusion(ax, np.array(list("aaaabb")), np.array(list("abbbbb")))


def test_size_shares(ax):
    plots.size_shares(ax, [1, 3, 3, 3], 4, 1)
    assert_component_bars(ax, [1, 3, 3, 3], 4)
    assert_vertical_line(ax, plots.ALARM, 1)


def test_distribution_clips_to_fixed_limits(ax):
    ax.set_xlim(0, 60)  # bins of width 1
    values = np.array([2.5, 2.5, 10.5, 99])
    plots.distribution(ax, values, 70, "marked", highlight=values > 5)
    assert_histogram(ax, [2.5, 2.5, 10.5, 60], [10.5, 60])
    assert np.flatnonzero(ax.patches[0].get_data().values).tolist() == [2, 10, 59]
    assert_vertical_line(ax, plots.ALARM, 60)
    assert ax.get_xlim() == (0, 60) and get_texts(ax.texts) == ["marked"]


def test_null_distribution(ax):
    null = [0.8, 1.0, 1.0, 1.3]
    plots.null_distribution(ax, null, 0.4, 0.2)
    assert_histogram(ax, null, null)
    assert_vertical_line(ax, plots.ALARM, 0.4)
    assert ax.get_title().endswith("p = 0.2")


def test_spectra(ax):
    plots.spectra(ax, [900, 902, 904], [[1, 2, 4], [7, 6, 3]])
    expected = [[(900, 1), (902, 2), (904, 4)], [(900, 7), (902, 6), (904, 3)]]
    assert_array_equal(ax.collections[0].get_segments(), expected)


def test_fold_map(ax):
    plots.fold_map(ax, [1, 0, 0])
    assert set(map(tuple, get_points(ax, plots.CV))) == {(0, 2), (1, 1), (2, 1)}
    assert set(map(tuple, get_points(ax, "#DDDDDD"))) == {(0, 1), (1, 2), (2, 2)}


OUTLIER_LIMITS = pd.Series({"leverage": 0.5, "residual": 2.0, "q": 10.0})
OUTLIER_TABLE = pd.DataFrame(
    {
        "robust_leverage": [0.1, 0.2, 0.3, 0.8],
        "cv_residual": [1.0, -6.0, 0.5, -1.5],
        "cv_q": [4.0, 2.0, 50.0, 3.0],
        "high_leverage": [False, False, False, True],
        "high_residual": [False, True, False, False],
        "high_q": [False, False, True, False],
    },
    index=list("abcd"),
)


@pytest.mark.parametrize(
    ("kind", "unflagged", "flagged", "names"),
    [
        ("residual", [(0.1, 0.5), (0.3, 0.25)], [(0.2, 3), (0.8, 0.75)], ["b", "d"]),
        ("q", [(0.1, 0.4), (0.2, 0.2)], [(0.3, 5), (0.8, 0.3)], ["c", "d"]),
    ],
)
def test_probe(ax, kind, unflagged, flagged, names):
    plots.probe(ax, OUTLIER_TABLE, OUTLIER_LIMITS, kind)
    assert_allclose(get_points(ax, plots.CV), unflagged)
    assert_allclose(get_points(ax, plots.ALARM), flagged)
    assert get_texts(get_sample_labels(ax)) == names
    assert_allclose([text.get_position() for text in get_sample_labels(ax)], flagged)
    leverage_limit, statistic_limit = (line for line in ax.lines if line.get_color() == plots.MUTED)
    assert_allclose(leverage_limit.get_xdata(), 0.5)
    assert_allclose(statistic_limit.get_ydata(), 1)


def test_probe_circles_followed_samples_and_clips_to_fixed_limits(ax):
    ax.set(xlim=(0, 0.6), ylim=(0.1, 2))
    plots.probe(ax, OUTLIER_TABLE, OUTLIER_LIMITS, follow=["b", "d"])
    assert_points(ax, "k", [0.2, 0.6], [2, 0.75])
    assert not get_sample_labels(ax)


@pytest.mark.parametrize("max_leverage", [0.4, 0.8, 80])
def test_probe_labels_lie_inside_their_quadrants(ax, max_leverage):
    table = OUTLIER_TABLE.assign(robust_leverage=[0.1, 0.2, 0.3, max_leverage])
    plots.probe(ax, table, OUTLIER_LIMITS)
    ax.figure.canvas.draw()
    limit_position = ax.transData.transform((0.5, 1))
    actual = {
        " ".join(text.get_text().split()): (text.get_window_extent().corners() > limit_position)
        for text in ax.texts
        if text.get_color() == plots.MUTED
    }
    expected = {"ordinary": (0, 0), "extreme": (1, 0), "misfit": (0, 1), "extreme misfit": (1, 1)}
    assert actual.keys() == expected.keys()
    assert all((actual[name] == expected[name]).all() for name in expected)


def test_probe_resolves_ratios_near_the_limit_and_clips_no_small_ratio(ax):
    ratios = [1e-4, 0.7, 1.4, 5000]
    table = OUTLIER_TABLE.assign(cv_q=np.multiply(ratios, 10), high_q=False, high_leverage=False)
    plots.probe(ax, table, OUTLIER_LIMITS, "q")
    points = get_points(ax, plots.CV)
    assert_allclose(points[:, 1], ratios)
    heights = (ax.transData - ax.transAxes).transform(points)[:, 1]
    assert heights[0] > 0.05 and heights[2] - heights[1] > 0.1 and heights[3] < 0.9


@pytest.mark.parametrize(
    ("which", "expected"), [("x", ("log", "linear")), ("y", ("linear", "log"))]
)
def test_log_scale(ax, which, expected):
    ax.set(xlim=(0.1, 5), ylim=(0.1, 5))
    plots.log_scale(ax, which)
    assert (ax.get_xscale(), ax.get_yscale()) == expected
    assert {"0.2", "0.5", "1", "2"} <= set(get_texts(getattr(ax, f"get_{which}ticklabels")()))


def test_cross_validation_plot():
    result = cl.cross_validate(cl.PLS(4), X, y)
    assert_error_curves(result.plot(), result.rmse.to_frame("RMSECV"), result.n_components)


def test_classification_cross_validation_plot():
    result = cl.cross_validate(cl.PLSDA(4), X, LABELS)
    left, right = result.plot()
    assert_error_curves(left, result.rmse.to_frame("RMSECV"), result.n_components)
    assert_confusion(right, LABELS, result.predictions[result.n_components].to_numpy())


def test_ledger_plot():
    result = cl.ledger(cl.PLS(4), X, y, test=(X_TEST, Y_TEST))
    left, right = result.plot()
    assert_error_curves(left, result.table[list(COLORS)], result.n_components)
    assert_points(right, plots.CV, y, result.cv.predictions[result.n_components])
    assert_points(right, plots.TEST, Y_TEST, cl.PLS(result.n_components).fit(X, y).predict(X_TEST))


def test_classification_ledger_plot():
    result = cl.ledger(cl.PLSDA(4), X, LABELS)
    left, right = result.plot()
    assert_error_curves(left, result.table[["RMSEC", "RMSECV"]], result.n_components)
    assert_confusion(right, LABELS, result.cv.predictions[result.n_components].to_numpy())


def test_repeated_cv_plot():
    result = cl.repeated_cv(cl.PLS(6), X, y, repeats=40)
    n_components, msep = result.runs["n_components"], result.runs["msep"]
    assert n_components.nunique() > 1
    left, right = result.plot()
    assert_component_bars(left, n_components, 6)
    assert_vertical_line(left, plots.ALARM, n_components.iloc[0])
    assert_histogram(right, msep, msep[n_components == result.n_components])
    assert_vertical_line(right, plots.ALARM, msep.iloc[0])


def test_permutation_test_plot():
    result = cl.permutation_test(cl.PLS(3), X, y, permutations=19)
    ax = result.plot()
    assert_histogram(ax, result.null, result.null)
    assert_vertical_line(ax, plots.ALARM, result.observed)
    assert ax.get_title().endswith("p = 0.05")


def test_nested_cv_plot():
    fold_labels = np.arange(len(y)) % 5
    result = cl.nested_cv(cl.PLS(4), X, y, folds=fold_labels)
    expected = np.empty_like(y)
    for fold, n_components in enumerate(result.sizes):
        test = fold_labels == fold
        expected[test] = cl.PLS(n_components).fit(X[~test], y[~test]).predict(X[test])
    left, right = result.plot()
    assert_component_bars(left, result.sizes, 4)
    assert_points(right, DARK_GRAY, y, expected)


def test_classification_nested_cv_plot():
    result = cl.nested_cv(cl.PLSDA(4), X, LABELS, inner_folds=3)
    assert_component_bars(result.plot(), result.sizes, 4)


def test_diagnosis_plot():
    result = cl.diagnose(cl.PLS(3), X, y + 10 * (np.arange(len(y)) == 4))
    table = result.table
    assert table["high_residual"].any()
    for ax, kind in zip(result.plot(), ["residual", "q"], strict=True):
        ratio = (table[f"cv_{kind}"].abs() / result.limits[kind]).clip(1.2 * ax.get_ylim()[0])
        is_flagged = table["high_leverage"] | table[f"high_{kind}"]
        for color, mask in ((plots.ALARM, is_flagged), (plots.CV, ~is_flagged)):
            assert_points(ax, color, table["robust_leverage"][mask], ratio[mask])


def test_reconciliation_plot():
    reference, predicted = [1, 2, 3, 4], [2.0, 3.5, 3.9, 5.2]
    assert_points(cl.reconcile(reference, predicted).plot(), DARK_GRAY, reference, predicted)

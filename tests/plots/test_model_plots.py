"""The `plot_` functions draw the values that scikit-learn computes, under the right labels."""

import warnings
from dataclasses import replace
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy.stats import mannwhitneyu
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import chemlesson as cl
from chemlesson.plots.style import get_literal_text_options

MODEL_PLOTS = [
    cl.plot_scores,
    cl.plot_loadings,
    cl.plot_coefficients,
    cl.plot_vip,
    cl.plot_explained_variance,
]
GASOLINE = cl.load("gasoline")
MODEL = cl.PLS(3).fit(GASOLINE.X, GASOLINE.y)
EXPECTED = PLSRegression(3, scale=False).fit(GASOLINE.X, GASOLINE.y)
SIGNS = np.sign((MODEL.weights_ * EXPECTED.x_weights_).sum(axis=0))  # arbitrary in any PLS


def make_classes(classes, names="abcdefgh"):
    rng, indices = np.random.default_rng(0), np.arange(60) % len(classes)
    X = rng.normal(size=(len(classes), len(names)))[indices] + rng.normal(size=(60, len(names)))
    y = pd.Series([classes[index] for index in indices], name="kind")
    return cl.Dataset(pd.DataFrame(X, columns=list(names)), y)


def get_legend_labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_row_labels(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def test_scores_match_sklearn_and_are_colored_by_the_response():
    ax = cl.plot_scores(MODEL, GASOLINE, components=(3, 1))
    assert_allclose(ax.collections[0].get_offsets(), (EXPECTED.x_scores_ * SIGNS)[:, [2, 0]])
    assert_allclose(ax.collections[0].get_array(), GASOLINE.y)
    assert ax.collections[0].colorbar.ax.get_ylabel() == "octane"
    assert ax.get_ylabel() == "Component 1 (71.0% of X)"  # 70.97 in R's pls


def test_pca_pipeline_matches_the_singular_value_decomposition():
    data = make_classes("xy")
    model = make_pipeline(StandardScaler(), PCA(3)).fit(data.X)
    U, singular_values, Vt = np.linalg.svd((data.X - data.X.mean()) / data.X.std(ddof=0))
    percentages = 100 * singular_values**2 / (singular_values**2).sum()
    ax = cl.plot_scores(model, replace(data, y=None))
    assert_allclose(abs(ax.collections[0].get_offsets()), abs(U[:, :2] * singular_values[:2]))
    assert ax.get_xlabel() == f"Component 1 ({percentages[0]:.1f}% of X)"
    ax = cl.plot_loadings(model, data, components=2)
    assert_allclose(abs(ax.lines[0].get_xdata()), np.sort(abs(Vt[1]))[::-1])
    (line,) = cl.plot_explained_variance(model, data).lines
    assert_allclose(line.get_ydata(), [0, *percentages[:3].cumsum()])


def test_ten_classes_have_their_own_points_color_and_marker():
    data = make_classes(range(10))
    model = cl.PLSDA(2).fit(data.X, data.y)
    ax = cl.plot_scores(model, data)
    assert get_legend_labels(ax) == list("0123456789")
    for label, collection in enumerate(ax.collections):
        assert_allclose(collection.get_offsets(), model.scores_[data.y == label])
    assert len({points.get_facecolor().tobytes() for points in ax.collections}) == 10
    assert len({points.get_paths()[0].vertices.tobytes() for points in ax.collections}) == 10


def test_color_by_takes_a_column_or_values_aligned_by_label():
    labels = GASOLINE.meta["set"]
    for color_by in ("set", labels[::-1], labels.tolist()):
        ax = cl.plot_scores(MODEL, GASOLINE, color_by=color_by)
        assert get_legend_labels(ax) == ["calibration", "test"]
        assert_allclose(ax.collections[1].get_offsets(), MODEL.scores_[labels == "test", :2])


@pytest.mark.parametrize("values", [GASOLINE.y, GASOLINE.meta["set"]])
def test_samples_without_a_color_value_are_drawn(values):
    ax = cl.plot_scores(MODEL, GASOLINE, color_by=values.mask(np.arange(60) < 4))
    assert get_legend_labels(ax)[-1] == "no value"
    assert_allclose(ax.collections[-1].get_offsets(), MODEL.scores_[:4, :2])


def test_one_component_is_drawn_against_the_row_number():
    ax = cl.plot_scores(cl.PLS(1).fit(GASOLINE.X, GASOLINE.y), GASOLINE)
    expected = np.c_[1:61, EXPECTED.x_scores_[:, 0] * SIGNS[0]]
    assert_allclose(ax.collections[0].get_offsets(), expected)


def test_spectral_plots_match_sklearn():
    explained = (EXPECTED.x_scores_**2).sum(axis=0) * EXPECTED.y_loadings_[0] ** 2
    vip = np.sqrt(401 * EXPECTED.x_weights_**2 @ explained / explained.sum())
    for line, expected in [
        (cl.plot_loadings(MODEL, GASOLINE).lines[1], EXPECTED.x_loadings_[:, 1] * SIGNS[1]),
        (cl.plot_coefficients(MODEL, GASOLINE).lines[0], EXPECTED.coef_[0]),
        (cl.plot_vip(MODEL, GASOLINE).lines[0], vip),
    ]:
        assert_allclose(line.get_xydata(), np.c_[900:1701:2, expected])


def test_explained_variance_matches_r():
    x_line, y_line = cl.plot_explained_variance(MODEL, GASOLINE).lines
    assert_allclose(x_line.get_ydata(), [0, 70.97, 78.56, 86.15], atol=0.01)
    assert_allclose(y_line.get_ydata(), [0, 31.90, 94.66, 97.71], atol=0.01)


@pytest.mark.parametrize(
    ("template", "positions", "expected_label"),
    [
        ("{}", range(4401, 4000, -1), "Position in the spectrum"),
        ("{} cm-1", range(4401, 4000, -1), "Wavenumber (cm⁻¹)"),
        ("{} nm", range(900, 1301), "Wavelength (nm)"),
        ("wl{}", range(1, 402), "Variable, wl1 to wl401"),
    ],
)
def test_axis_follows_the_variable_names(template, positions, expected_label):
    data = replace(GASOLINE, X=GASOLINE.X.set_axis(list(map(template.format, positions)), axis=1))
    ax = cl.plot_coefficients(cl.PLS(3).fit(data.X, data.y), data)
    assert ax.get_xlabel() == expected_label and ax.xaxis_inverted() == (positions.step < 0)
    assert_allclose(ax.lines[0].get_xydata(), np.c_[positions, EXPECTED.coef_[0]])


def test_numbered_metabolites_are_not_a_spectrum():
    data = make_classes("xy", [f"M{number}" for number in range(1, 41)])
    model = cl.PLSDA(2).fit(data.X, data.y)
    expected = pd.Series(model.vip_, data.X.columns).nlargest(6)
    ax = cl.plot_vip(model, data, max_variables=6)
    assert get_row_labels(ax) == expected.index.tolist() and ax.yaxis_inverted()
    assert_allclose(ax.lines[0].get_xdata(), expected)


def test_dropped_wavelengths_leave_gaps():
    model = make_pipeline(SelectKBest(f_regression, k=60), cl.PLS(2)).fit(GASOLINE.X, GASOLINE.y)
    is_kept, expected = model[0].get_support(), np.full(401, np.nan)
    expected[is_kept] = (
        PLSRegression(2, scale=False).fit(GASOLINE.X.loc[:, is_kept], GASOLINE.y).coef_[0]
    )
    line = cl.plot_coefficients(model, GASOLINE).lines[0]
    assert_allclose(line.get_xydata(), np.c_[900:1701:2, expected])


def test_unknown_wavelengths_are_numbered():
    step = FunctionTransformer(lambda X: np.asarray(X)[:, ::-1])
    ax = cl.plot_coefficients(make_pipeline(step, cl.PLS(3)).fit(GASOLINE.X, GASOLINE.y), GASOLINE)
    assert ax.get_xlabel() == "Variable after preprocessing"
    assert_allclose(ax.lines[0].get_xydata(), np.c_[1:402, EXPECTED.coef_[0, ::-1]])


@pytest.mark.parametrize("standardize", [False, True])
def test_class_coefficients_match_least_squares_and_rank_without_units(standardize):
    data = make_classes("xyz")
    data = replace(data, X=data.X * np.logspace(-2, 2, 8))
    Y = 2.0 * pd.get_dummies(data.y) - 1
    expected = pd.DataFrame(np.linalg.lstsq(data.X - data.X.mean(), Y)[0], data.X.columns)
    standardized = expected.mul(data.X.std(), axis=0)
    names = standardized.abs().max(axis=1).nlargest(5).index.tolist()
    model = cl.PLSDA(8, scale=True).fit(data.X, data.y)
    ax = cl.plot_coefficients(model, data, standardize=standardize, max_variables=5)
    assert get_row_labels(ax) == names and get_legend_labels(ax) == ["x", "y", "z"]
    actual = np.transpose([line.get_xdata() for line in ax.lines[:3]])
    assert_allclose(actual, (standardized if standardize else expected).loc[names])


def test_class_spectra_are_stacked_on_their_labeled_zero_lines():
    data = make_classes("xyz", range(900, 908))
    expected = np.linalg.lstsq(data.X - data.X.mean(), 2.0 * pd.get_dummies(data.y) - 1)[0]
    ax = cl.plot_coefficients(cl.PLSDA(8).fit(data.X, data.y), data)
    assert get_row_labels(ax) == ["x", "y", "z"]
    for line, offset, values in zip(ax.lines[:3], ax.get_yticks(), expected.T, strict=True):
        drawn = (line.get_transform() - ax.transData).transform(line.get_xydata())
        assert_allclose(drawn, np.c_[900:908, offset + values])
        assert ax.get_ylim()[0] < drawn[:, 1].min() and drawn[:, 1].max() < ax.get_ylim()[1]


def test_binary_coefficients_name_the_class_of_positive_values():
    data = cl.Dataset(pd.DataFrame({"a": [1.0, 2, 8, 9]}), pd.Series(["high"] * 2 + ["low"] * 2))
    ax = cl.plot_coefficients(cl.PLSDA(1).fit(data.X, data.y), data)
    assert ax.lines[0].get_xdata()[0] > 0 and ax.get_title().endswith("above 0 favors low")


@pytest.mark.parametrize(
    ("positive_class", "expected_class", "expected_points"),
    [
        (None, "case", [(0, 0), (0, 2 / 3), (1 / 2, 2 / 3), (1 / 2, 1), (1, 1)]),
        ("control", "control", [(0, 0), (0, 1 / 2), (1 / 3, 1 / 2), (1 / 3, 1), (1, 1)]),
    ],
)
def test_binary_roc_curve(positive_class, expected_class, expected_points):
    reference = pd.Series(["case", "case", "control", "case", "control", None])
    values = pd.Series([-2, -2, 0, 1, 2, 3], name="control")
    result = SimpleNamespace(reference=reference, predicted=reference, decision_values=values)
    ax = cl.plot_roc(result, positive_class=positive_class)
    assert_allclose(ax.lines[0].get_xydata(), expected_points)
    assert ax.get_title().endswith(f"positive class: {expected_class}")
    assert ax.texts[-1].get_text() == "AUC 0.833"


def test_multiclass_roc_areas_match_the_mann_whitney_statistic():
    data = make_classes([0, 1, 2])
    result = cl.ledger(cl.PLSDA(1), data)
    for label, line in enumerate(cl.plot_roc(result).lines[:3]):
        values = result.cv.decision_values[label]
        statistic = mannwhitneyu(values[data.y == label], values[data.y != label]).statistic
        assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(statistic / 800)
    selected, _ = cl.plot_roc(result, positive_class=2).lines
    assert_allclose(selected.get_xydata(), line.get_xydata())


def test_test_set_and_nested_results_are_accepted():
    ax = cl.plot_residuals(cl.evaluate_model(MODEL, GASOLINE.test))
    residuals = GASOLINE.test.y - EXPECTED.predict(GASOLINE.test.X)
    assert_allclose(ax.lines[0].get_ydata(), residuals)
    nested = cl.nested_cv(MODEL, GASOLINE)
    assert np.mean(cl.plot_residuals(nested).lines[0].get_ydata() ** 2) == pytest.approx(
        nested.rmse**2
    )
    data = make_classes("xy")
    model = cl.PLSDA(2).fit(data.X, data.y)
    assert cl.plot_roc(cl.evaluate_model(model, data, positive_class="x")).get_title()[-1] == "x"
    assert cl.plot_roc(cl.nested_cv(model, data)).get_title()[-1] == "y"


@pytest.mark.parametrize("function", [cl.cross_validate, cl.ledger])
def test_residuals_are_reference_minus_predicted(function):
    result = function(cl.PLS(3), GASOLINE, folds=KFold(5), rule="minimum")
    predicted = cross_val_predict(EXPECTED, GASOLINE.X, GASOLINE.y, cv=KFold(5))
    ax = cl.plot_residuals(result)
    assert_allclose(ax.lines[0].get_xydata(), np.c_[predicted, GASOLINE.y - predicted])
    assert ax.get_xlabel() == "Predicted octane"


@pytest.mark.parametrize(
    "name",
    [r"_$5 to $9 \frac", pytest.param("脂肪", marks=pytest.mark.slow), "long name " * 30],
    ids=["markup", "chinese", "long"],
)
def test_user_names_are_literal_and_keep_the_axes_wide(name):
    if name == "脂肪" and len(get_literal_text_options()["fontfamily"]) < 2:
        pytest.skip("this system has no Chinese font")
    data = make_classes([name, "y", "z"], [name, *"bcde"])
    model, y = cl.PLSDA(2).fit(data.X, data.y), GASOLINE.y.rename(name)
    for ax in [
        *(function(model, data) for function in MODEL_PLOTS[:4]),
        cl.plot_roc(cl.cross_validate(model, data)),
        cl.plot_scores(MODEL, GASOLINE, color_by=y),
        cl.plot_residuals(SimpleNamespace(reference=y, predicted=y + 1)),
    ]:
        with warnings.catch_warnings(action="error"):  # a missing glyph is a warning
            ax.figure.draw_without_rendering()
        texts = [text for text in ax.figure.findobj(Text) if name[:9] in text.get_text()]
        assert texts and not any(text.get_parse_math() for text in texts)
        assert ax.get_position().width > 0.3


@pytest.mark.parametrize("function", MODEL_PLOTS)
def test_model_plots_use_the_given_axes_and_raise_on_invalid_input(function):
    ax = plt.figure().subplots()
    assert function(MODEL, GASOLINE, ax=ax) is ax
    figure_numbers = plt.get_fignums()
    for model, data, error, message in [
        (cl.PLS(2), GASOLINE, ValueError, "model is not fitted"),
        (Ridge(), GASOLINE, TypeError, "got Ridge"),
        (cl.cross_validate(MODEL, GASOLINE), GASOLINE, TypeError, r"pass its \.model"),
        (cl.PLS(0).fit(GASOLINE.X, GASOLINE.y), GASOLINE, ValueError, "n_components=0"),
        (MODEL, GASOLINE.X, TypeError, "dataset must be a Dataset"),
        (MODEL, make_classes("xy"), ValueError, "each variable of the calibration"),
    ]:
        with pytest.raises(error, match=message):
            function(model, data)
    assert plt.get_fignums() == figure_numbers


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (cl.plot_scores, {"components": (0, 1)}, "components=0 .* from 1 to 3"),
        (cl.plot_scores, {"components": (1, 1)}, "distinct"),
        (cl.plot_scores, {"components": (1, 2, 3)}, "one or two"),
        (cl.plot_scores, {"color_by": "Set"}, "Did you mean 'set'"),
        (cl.plot_scores, {"color_by": [1, 2]}, "color_by has 2 values"),
        (cl.plot_vip, {"max_variables": 0}, "max_variables=0"),
    ],
)
def test_error_names_the_invalid_option(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(MODEL, GASOLINE, **options)


def test_color_by_sample_name_raises_on_a_large_table():
    data = cl.simulate_mixtures(101)
    with pytest.raises(ValueError, match="color_by has 101 distinct labels"):
        cl.plot_scores(PCA(2).fit(data.X), data, color_by=data.X.index.astype(str))


def test_inapplicable_plots_raise():
    with pytest.raises(TypeError, match="got PCR"):
        cl.plot_vip(cl.PCR(2).fit(GASOLINE.X, GASOLINE.y), GASOLINE)
    with pytest.raises(TypeError, match="got PCA"):
        cl.plot_coefficients(PCA(2).fit(GASOLINE.X), GASOLINE)
    with pytest.raises(ValueError, match="needs classes"):
        cl.plot_roc(cl.cross_validate(MODEL, GASOLINE))
    with pytest.raises(ValueError, match="need a continuous response"):
        cl.plot_residuals(cl.cross_validate(cl.PLSDA(2), make_classes("xy")))
    with pytest.raises(TypeError, match="got PLS"):
        cl.plot_residuals(MODEL)

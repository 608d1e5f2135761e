"""The claims of lesson 09."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

import chemlesson as cl
from tests.notebooks.support import draw_panel, find_unshown_numbers
from tools.lessons import execute_lesson


@pytest.fixture(scope="module")
def lesson():
    return execute_lesson("09")


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("09") == set()


@pytest.mark.slow
def test_pca_maximizes_variance_and_pls_maximizes_covariance(lesson):
    pair, octane, statistics = lesson["pair"], lesson["octane"], lesson["statistics"]
    pls = PLSRegression(1, scale=False).fit(pair, octane)
    directions = np.array([PCA(1).fit(pair).components_[0], pls.x_weights_[:, 0]])
    expected = np.degrees(np.arctan(directions[:, 1] / directions[:, 0]))
    assert lesson["angles"][statistics.argmax(axis=0)] == pytest.approx(expected, abs=0.5)
    assert expected.round().tolist() == [40, -49]
    assert abs(statistics[statistics[:, 0].argmax(), 1]) < 0.05 * statistics[:, 1].max()


@pytest.mark.slow
def test_four_steps_match_scikit_learn(lesson):
    pair, octane = lesson["pair"], lesson["octane"]
    expected = PLSRegression(1, scale=False).fit(pair, octane)
    sign = np.sign(expected.x_weights_[0, 0])
    for name in ["weights", "scores", "loadings"]:
        assert lesson[name] == pytest.approx(sign * getattr(expected, f"x_{name}_")[:, 0])
    assert lesson["octane_residuals"] == pytest.approx(octane - expected.predict(pair))
    assert lesson["pair_residuals"].T @ lesson["scores"] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("angle", range(-90, 91, 15))
def test_panel_clips_no_sample(angle):
    for ax in draw_panel("09", angle=angle):
        assert all(ax.viewLim.contains(*point) for point in ax.lines[-1].get_xydata())


@pytest.mark.slow
@pytest.mark.parametrize("n_components", [1, 3, 5])
def test_predictions_of_new_samples_match_scikit_learn(lesson, n_components):
    gasoline = cl.load("gasoline")
    X, y = gasoline.calibration.X.to_numpy(), gasoline.calibration.y.to_numpy()
    X_test, components = gasoline.test.X.to_numpy(), lesson["fit_nipals"](X, y, n_components)
    expected = PLSRegression(n_components, scale=False).fit(X, y).predict(X_test)
    actual = [lesson["predict_octane"](spectrum, components) for spectrum in X_test]
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_pls_needs_fewer_components_than_pcr(seed):
    gasoline = cl.load("gasoline")
    pls, pcr = (
        cl.cross_validate(model(10), gasoline, seed=seed).rmse for model in [cl.PLS, cl.PCR]
    )
    assert pcr[2] > 3 * pls[2]
    assert abs(pcr[4] - pls[4]) < 0.1 * (pcr[2] - pls[2])
    assert pls[10] == pytest.approx(pls[3], rel=0.25)


@pytest.mark.parametrize("seed", range(10))
def test_interferent_band_has_a_negative_coefficient_and_a_low_vip(seed):
    mixtures = cl.simulate_mixtures(seed=seed)
    model = cl.PLS(2).fit(mixtures.X, mixtures.y)
    analyte, interferent = mixtures.axis.searchsorted([1180, 1220])
    assert model.coef_[interferent] < 0 < model.coef_[analyte]
    assert model.vip_[interferent] < 1 < model.vip_[analyte]


@pytest.mark.parametrize("seed", range(3))
def test_extra_components_destabilize_coefficients_but_not_vip(seed):
    gasoline = cl.load("gasoline")
    X, y, axis = gasoline.X.to_numpy(), gasoline.y.to_numpy(), gasoline.axis
    resamples = np.random.default_rng(seed).integers(60, size=(100, 60))
    variation = {}
    for n_components in [3, 10]:
        fits = [cl.PLS(n_components).fit(X[rows], y[rows]) for rows in resamples]
        curves = np.array([[fit.coef_, fit.vip_] for fit in fits])
        coefficients = curves[:, 0]
        assert (coefficients[:, axis == 1210] < 0).all()
        assert (coefficients[:, axis == 1370] > 0).all()
        deviations, means = np.linalg.norm([curves.std(axis=0), curves.mean(axis=0)], axis=2)
        variation[n_components] = deviations / means
    coefficient_ratio, vip_ratio = variation[10] / variation[3]
    assert coefficient_ratio > 3 and vip_ratio == pytest.approx(1, abs=0.2)
    assert np.mean(np.ptp(np.sign(coefficients[:, axis > 1650]), axis=0) == 2) > 0.5


def test_exercise_a_matches_scikit_learn():
    samples = cl.given("9a")
    model = PLSRegression(1, scale=False).fit(samples[["x1", "x2"]], samples["y"])
    assert cl.check("9a", model.x_scores_[-1, 0]).correct


@pytest.mark.slow
def test_exercise_c_as_given_gets_its_hint(lesson):
    error = np.sqrt(np.mean(lesson["y"] ** 2))
    assert "result with the bug" in cl.check("9c", error).message

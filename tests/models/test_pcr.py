"""PCR on tall and wide tables, against numpy's SVD."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import chemlesson as cl

N_COMPONENTS = 4


def make_spectra(shape, rng, decay=0.6, noise=0.05):
    scores = rng.normal(size=(shape[0], 12)) * decay ** np.arange(12)
    return scores @ rng.normal(size=(12, shape[1])) + rng.normal(0, noise, shape)


def make_periodic_peaks(shape, rng):
    """A peak at every position of a circle, which makes the eigenvalues equal in pairs."""
    angles = [np.arange(size) * 2 * np.pi / size for size in shape]
    return np.exp(20 * np.cos(np.subtract.outer(*angles)))


def make_gross_outlier(shape, rng):
    X = make_spectra(shape, rng)
    X[3] *= 1e3
    return X


TABLES = {
    "spectra": make_spectra,
    "noise": lambda shape, rng: rng.normal(size=shape),
    "offset": lambda shape, rng: make_spectra(shape, rng) + 1e5,
    "small units": lambda shape, rng: make_spectra(shape, rng) * 1e-30,
    "ill-conditioned": lambda shape, rng: make_spectra(shape, rng, decay=0.01, noise=1e-9),
    "repeated eigenvalues": make_periodic_peaks,
    "gross outlier": make_gross_outlier,
}


def predict_by_svd(X, y, X_test, scale):
    mean, sd = X.mean(0), X.std(0, ddof=1) if scale else 1
    U, s, Vt = np.linalg.svd((X - mean) / sd, full_matrices=False)
    coef = Vt[:N_COMPONENTS].T @ ((y - y.mean()) @ U[:, :N_COMPONENTS] / s[:N_COMPONENTS])
    return y.mean() + (X_test - mean) / sd @ coef


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("shape", [(160, 80), (80, 160)])
@pytest.mark.parametrize("kind", TABLES)
def test_cross_validation_equals_an_svd_in_every_fold(kind, shape, scale):
    rng = np.random.default_rng(0)
    X, y, labels = TABLES[kind](shape, rng), rng.normal(size=shape[0]), np.arange(shape[0]) % 4
    model = cl.PCR(N_COMPONENTS, scale=scale)
    actual = cl.cross_validate(model, X, y, folds=PredefinedSplit(labels)).predictions[N_COMPONENTS]
    for test in labels == np.arange(4)[:, None]:
        expected = predict_by_svd(X[~test], y[~test], X[test], scale)
        assert_allclose(actual[test], expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("shape", [(160, 80), (80, 160)])
def test_cross_validation_equals_an_svd_after_a_fitted_step(shape):
    rng = np.random.default_rng(1)
    X, y, labels = make_spectra(shape, rng), rng.normal(size=shape[0]), np.arange(shape[0]) % 4
    model = make_pipeline(MaxAbsScaler(), cl.PCR(N_COMPONENTS))
    actual = cl.cross_validate(model, X, y, folds=PredefinedSplit(labels)).predictions[N_COMPONENTS]
    for test in labels == np.arange(4)[:, None]:
        scaled = X / abs(X[~test]).max(axis=0)
        expected = predict_by_svd(scaled[~test], y[~test], scaled[test], scale=False)
        assert_allclose(actual[test], expected, atol=1e-8)


@pytest.mark.parametrize("rank", [0, 1, 3])
@pytest.mark.parametrize("shape", [(160, 80), (80, 160)])
def test_components_beyond_the_rank_add_nothing(shape, rank):
    rng = np.random.default_rng(rank)
    scores, y = rng.normal(size=(shape[0], rank)), rng.normal(size=shape[0])
    X, design = 7 + scores @ rng.normal(size=(rank, shape[1])), np.c_[np.ones(len(y)), scores]
    expected = design @ np.linalg.lstsq(design, y)[0]
    assert_allclose(cl.PCR(N_COMPONENTS).fit(X, y).predict(X), expected, atol=1e-9)


@pytest.mark.parametrize("n_components", [2, 10])
@pytest.mark.parametrize("shape", [(160, 80), (80, 160), (20, 12)])
def test_scores_and_loadings_have_the_signs_of_pca(shape, n_components):
    rng = np.random.default_rng(2)
    X, y = make_spectra(shape, rng), rng.normal(size=shape[0])
    model, pca = cl.PCR(n_components).fit(X, y), PCA(n_components, svd_solver="full").fit(X)
    assert_allclose(model.loadings_, pca.components_.T, atol=1e-8)
    assert_allclose(model.transform(X), pca.transform(X), atol=1e-8)

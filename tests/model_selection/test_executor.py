"""The batched executor, compared with an independent refit of each fold."""

import _thread
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from chemotools.scatter import StandardNormalVariate
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import chemlesson as cl
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import Folds
from chemlesson.model_selection.inputs import ValidatedInputs
from tests.support import make_regression_data


def fit_nipals(X, Y, X_new, n_components, scale, is_pcr):
    """Fit with X deflation. Return the predictions for 0 to `n_components`, and Q."""
    scale_factors = np.where(np.ptp(X, axis=0) > 0, X.std(0, ddof=1), np.inf) if scale else 1
    X, X_new = (X - X.mean(0)) / scale_factors, (X_new - X.mean(0)) / scale_factors
    predicted, Y, initial_norm = (
        [np.tile(Y.mean(0), (len(X_new), 1))],
        Y - Y.mean(0),
        np.linalg.norm(X),
    )
    for _ in range(n_components):
        if np.linalg.norm(X) < 1e-9 * initial_norm:
            predicted.append(predicted[-1])
            continue
        weight = np.linalg.svd(X.T if is_pcr else X.T @ Y, full_matrices=False)[0][:, :1]
        score, new_score = X @ weight, X_new @ weight
        loading, y_loading = score.T @ X / (score**2).sum(), score.T @ Y / (score**2).sum()
        X, X_new, Y = X - score @ loading, X_new - new_score @ loading, Y - score @ y_loading
        predicted.append(predicted[-1] + new_score @ y_loading)
    return np.array(predicted), (X_new**2).sum(1)


def make_random_case(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(12, 40), rng.choice([1, 3, 10, 60])
    rank = rng.choice([1, 2, 60])
    X = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p)) * rng.lognormal(size=p) + 10
    if p > 3:
        X[:, 1] = 0.1
        X[:, 2] = 5.0 * (np.arange(n) == 0)  # constant whenever sample 0 is held out
    groups = np.arange(n) // 2 if rng.random() < 0.5 else None
    return X, rng.normal(size=n) + X[:, 0], groups, bool(rng.integers(2)), bool(rng.integers(2))


@pytest.mark.parametrize("seed", range(30))
def test_out_of_fold_predictions_equal_a_refit(seed):
    X, y, groups, scale, is_pcr = make_random_case(seed)
    model = (cl.PCR if is_pcr else cl.PLS)(4, scale=scale)
    cv = cl.cross_validate(model, X, y, groups=groups, folds="loo" if seed % 2 else 4)
    for fold in set(cv.folds):
        is_test = cv.folds.to_numpy() == fold
        expected, _ = fit_nipals(X[~is_test], y[~is_test, None], X[is_test], 4, scale, is_pcr)
        assert_allclose(cv.predictions[is_test].T, expected[..., 0], atol=1e-7 * y.std())


@pytest.mark.parametrize("seed", range(20))
def test_left_out_predictions_and_q_equal_a_refit(seed):
    X, y, _, scale, is_pcr = make_random_case(seed)
    inputs = ValidatedInputs((cl.PCR if is_pcr else cl.PLS)(2, scale=scale), X, y, None)
    with FoldExecutor(inputs, len(y), compute_q=True) as executor:
        actual = executor.predict(Folds.from_labels(np.arange(len(y))[None], len(y)))
    for i in (0, 5):
        is_test = np.arange(len(y)) == i
        predicted, q = fit_nipals(X[~is_test], y[~is_test, None], X[is_test], 2, scale, is_pcr)
        assert actual.predicted[-1, 0, i] == pytest.approx(predicted[-1].item())
        assert actual.q[i] == pytest.approx(q.item(), abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_class_errors_equal_a_refit(seed):
    X, _, _, scale, _ = make_random_case(seed)
    labels = np.arange(len(X)) % (count := 2 + seed % 3)
    Y = np.where(labels[:, None] == np.arange(count), 1.0, -1.0)
    cv = cl.cross_validate(cl.PLSDA(3, scale=scale), X, labels, folds=4)
    squares = 0
    for is_test in cv.folds.to_numpy() == np.arange(4)[:, None]:
        squares += (
            (fit_nipals(X[~is_test], Y[~is_test], X[is_test], 3, scale, False)[0] - Y[is_test]) ** 2
        ).sum((1, 2))
    assert_allclose(cv.rmse**2, squares / Y.size, rtol=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_a_held_out_y_never_changes_its_own_prediction(seed):
    X, y, _, scale, is_pcr = make_random_case(seed)
    model = (cl.PCR if is_pcr else cl.PLS)(4, scale=scale)
    if seed % 4 == 0:
        X = np.random.default_rng(seed).normal(size=(len(y), 9))
        model = make_pipeline(SelectKBest(f_regression, k=5), model)
    folds, changed = np.arange(len(y)) % 4, y + 1e6 * (np.arange(len(y)) == 5)
    before, after = (cl.cross_validate(model, X, v, folds=folds).predictions for v in (y, changed))
    assert_allclose(before.loc[5], after.loc[5], rtol=1e-12)
    assert abs(before.loc[6, 0] - after.loc[6, 0]) > 1


@pytest.mark.parametrize("scale", [False, True])
def test_chunked_repeats_equal_single_runs(scale):
    X, y = make_regression_data(200, 300)
    X[:, 0] *= 3
    runs = cl.repeated_cv(cl.PLS(3, scale=scale), X, y, repeats=400, split="shuffled").runs
    rng = np.random.default_rng(0)
    assignments = np.array([rng.random((2, 200))[0].argsort().argsort() % 7 for _ in range(400)])
    for repeat in (0, 150, 399):
        cv = cl.cross_validate(
            cl.PLS(3, scale=scale), X, y, folds=assignments[repeat], rule="minimum"
        )
        assert runs.loc[repeat].tolist() == pytest.approx(
            [cv.n_components, cv.rmse[cv.n_components] ** 2]
        )


@pytest.mark.parametrize("n_components", [10, 14, 20])
def test_pcr_on_ill_conditioned_spectra_equals_a_refit(n_components):
    meat = cl.load("tecator").calibration
    X, y = meat.X.to_numpy(), meat.y.to_numpy()
    cv = cl.cross_validate(cl.PCR(n_components), X, y)
    test = cv.folds.to_numpy() == cv.folds.iloc[0]
    expected, _ = fit_nipals(X[~test], y[~test, None], X[test], n_components, False, True)
    assert_allclose(cv.predictions[test].T, expected[..., 0], atol=1e-7 * y.std())


def test_row_wise_step_gives_the_same_errors_before_the_folds():
    meat, step = cl.load("tecator").calibration, StandardNormalVariate()
    in_pipeline = cl.cross_validate(make_pipeline(step, cl.PLS(8)), meat)
    assert_allclose(
        in_pipeline.rmse,
        cl.cross_validate(
            cl.PLS(8), step.fit_transform(meat.X), meat.y, folds=in_pipeline.folds
        ).rmse,
    )


def test_keyboard_interrupt_leaves_no_threads(request):
    # A background process inherits an ignored SIGINT, and would then run all the repeats.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    before, timer = threading.active_count(), threading.Timer(0.3, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        cl.repeated_cv(cl.PLS(10), *make_regression_data(200, 200), repeats=1_000_000)
    timer.join()
    assert threading.active_count() <= before + 1  # tqdm may have started its monitor


@pytest.mark.slow
def test_progress_bar_appears_in_long_runs():
    code = (
        "import time, chemlesson as cl, sklearn.pipeline as p, sklearn.preprocessing as s\n"
        "slow = s.FunctionTransformer(lambda X: time.sleep(0.25) or X)\n"
        "cl.cross_validate(p.make_pipeline(slow, cl.PLS()), cl.simulate_mixtures())"
    )
    env = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    assert (
        b"/7 [" in subprocess.run([sys.executable, "-c", code], env=env, capture_output=True).stderr
    )


def test_concurrent_fits_restore_the_blas_thread_count():
    def get_thread_counts():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2, "blas"), parallel_config("threading"):
        expected = get_thread_counts()
        for _ in range(5):
            cross_val_score(cl.PLS(10), *make_regression_data(200, 300), cv=10, n_jobs=2)
            assert get_thread_counts() == expected

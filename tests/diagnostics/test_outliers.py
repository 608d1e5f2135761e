import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from tests.support import make_classes, make_replicates


def test_exact_statistics_of_an_added_peak():
    data = cl.simulate_mixtures()
    X = cl.add_peak(data.X, 7, center=1140, width=8, height=2)
    result = cl.diagnose(cl.PLS(2), X, data.y)
    table = result.table
    assert (table["leverage"].mean(), result.limits["leverage"]) == pytest.approx((0.05, 6 / 39))
    assert table["leverage"].idxmax() == 11
    pairs = table.loc[[11, 7], ["leverage", "residual"]].round(3)
    assert pairs.to_numpy().tolist() == [[0.136, 0.013], [0.041, -0.105]]
    assert round(table["residual"].abs().median(), 4) == 0.0059
    assert table.at[7, "q"] / table["q"].median() == pytest.approx(450, rel=0.02)
    absorbed = cl.diagnose(cl.PLS(3), X, data.y).table.loc[7]
    assert (round(absorbed["leverage"], 3), absorbed["quadrant"]) == (0.975, "misfit")


@pytest.mark.slow
def test_false_positive_rate_on_new_samples():
    rates = []
    for seed in range(60):
        diagnostics = cl.diagnose(cl.PLS(2), cl.simulate_mixtures(seed=seed))
        screened = diagnostics.screen(cl.simulate_mixtures(300, seed=1000 + seed))
        rates.append(screened[["high_q", "high_residual"]].mean())
    assert pd.DataFrame(rates).mean().between(0.005, 0.03).all()


@pytest.mark.parametrize("n_components", [2, 3, 4])
def test_screen_flags_the_alcohol_samples(n_components):
    octane, with_alcohol = cl.load("octane"), [25, 26, 36, 37, 38, 39]
    assert (
        cl.diagnose(cl.PLS(n_components), octane.drop(with_alcohol))
        .screen(octane.X.loc[with_alcohol])["high_q"]
        .all()
    )


def test_screen_is_independent_of_the_batch():
    diagnostics, new = (
        cl.diagnose(cl.PLS(2), cl.simulate_mixtures()),
        cl.simulate_mixtures(9, seed=1),
    )
    in_batch = diagnostics.screen(new.X.iloc[:, ::-1], new.y.mask(new.y.index == 0))
    pd.testing.assert_frame_equal(diagnostics.screen(new.X.loc[4], new.y[4]), in_batch.loc[[4]])
    pd.testing.assert_frame_equal(diagnostics.screen(new.X.loc[[0]]), in_batch.loc[[0]])


def test_groups_are_left_out_together():
    X, y = np.eye(4).repeat(2, axis=0), np.array([1, 1, 2, 2, 3, 3, 4, 4])
    residual = cl.diagnose(cl.PLS(1), X, y, groups=y).table["cv_residual"]
    assert round(np.sqrt(np.mean(residual**2)), 6) == 1.490712


def test_gross_reference_error_among_few_samples_is_reported():
    y = np.arange(1.0, 11)
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.01, (10, 20))
    assert "Check sample 9" in repr(cl.diagnose(cl.PLS(1), X, np.r_[y[:9], 100]))


@pytest.mark.parametrize("n_components", [2, 3, 4])
def test_alcohol_samples_are_judged_by_a_fit_to_the_others(n_components):
    octane, with_alcohol = cl.load("octane"), [25, 26, 36, 37, 38, 39]
    result = cl.diagnose(cl.PLS(n_components), octane)
    pure = cl.diagnose(cl.PLS(n_components), octane.drop(with_alcohol))
    assert result.table.query("high_q").index.tolist() == with_alcohol
    familywise_limit = result.compute_limits(0.01 / len(octane.y))["q"]
    assert result.table.index[result.table["cv_q"] > familywise_limit].tolist() == with_alcohol
    pd.testing.assert_series_equal(result.limits, pure.limits)
    columns = ["robust_leverage", "cv_residual", "cv_q"]
    screened = pure.screen(octane.subset(with_alcohol))[columns]
    np.testing.assert_allclose(result.table.loc[with_alcohol, columns], screened)
    np.testing.assert_allclose(result.screen(octane.subset(with_alcohol))[columns], screened)
    predicted = cl.PLS(n_components).fit(octane.X, octane.y).predict(octane.X)
    np.testing.assert_allclose(result.table["residual"], octane.y - predicted)
    np.testing.assert_allclose(result.model.predict(octane.X), predicted)


@pytest.mark.parametrize("n_components", [3, 6])
@pytest.mark.parametrize("n_spiked", [3, 6, 9])
def test_a_group_with_one_foreign_peak_is_flagged(n_spiked, n_components):
    gasoline, rates = cl.load("gasoline"), []
    for seed in range(10):
        rng, X = np.random.default_rng(seed), gasoline.X
        spiked, center = rng.choice(X.index, n_spiked, replace=False), rng.uniform(1000, 1600)
        for sample in spiked:
            X = cl.add_peak(X, sample, center=center, width=10, height=0.2)
        result = cl.diagnose(cl.PLS(n_components), X, gasoline.y)
        rows, familywise_limit = result.table.loc[spiked], result.compute_limits(0.01 / 60)["q"]
        rates.append([rows["high_q"].mean(), (rows["cv_q"] > familywise_limit).mean()])
    assert (np.mean(rates, axis=0) >= 0.85).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_group_of_wrong_references_exceeds_the_familywise_limit(seed):
    mixtures = cl.simulate_mixtures(seed=seed)
    is_wrong = np.arange(40) < 6
    result = cl.diagnose(cl.PLS(2), mixtures.X, mixtures.y + 0.3 * is_wrong)
    limit = result.compute_limits(0.01 / 40)["residual"]
    np.testing.assert_array_equal(result.table["cv_residual"].abs() > limit, is_wrong)


def test_replicates_of_an_outlier_are_excluded_with_it():
    mixtures, groups = cl.simulate_mixtures(), np.arange(40) // 2
    X = cl.add_peak(mixtures.X, 7, center=1140, width=8, height=2)
    result = cl.diagnose(cl.PLS(2), X, mixtures.y, groups=groups)
    expected = cl.diagnose(cl.PLS(2), mixtures.drop([6, 7]), groups=np.delete(groups, [6, 7]))
    pd.testing.assert_series_equal(result.limits, expected.limits)


def test_a_calibration_of_mostly_blanks_keeps_its_other_samples():
    y = np.r_[np.zeros(36), 1, 2, 3, 4]
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.01, (40, 20))
    table = cl.diagnose(cl.PLS(1), X, y).table
    assert table["cv_residual"].abs().max() < 0.05


def simulate_skewed_mixtures(n_samples, rng):
    concentrations = rng.lognormal(0, 0.8, (n_samples, 3))
    X = concentrations @ rng.uniform(size=(3, 100)) + rng.normal(0, 0.02, (n_samples, 100))
    return X, concentrations[:, 0] + rng.normal(0, 0.05, n_samples)


def simulate_lognormal_intensities(n_samples, rng):
    factors = rng.normal(size=(n_samples, 3))
    logs = factors @ rng.normal(0, 0.4, (3, 100)) + rng.normal(0, 0.7, (n_samples, 100))
    return np.exp(logs), factors[:, 0] + rng.normal(0, 0.3, n_samples)


@pytest.mark.slow
@pytest.mark.parametrize("simulate", [simulate_skewed_mixtures, simulate_lognormal_intensities])
@pytest.mark.parametrize("n_samples", [20, 60])
def test_familywise_limits_hold_on_skewed_data(simulate, n_samples):
    has_flag = []
    for seed in range(100):
        result = cl.diagnose(
            cl.PLS(3, scale=True), *simulate(n_samples, np.random.default_rng(seed))
        )
        maxima = result.table[["cv_residual", "cv_q"]].abs().max().to_numpy()
        has_flag.append((maxima > result.compute_limits(0.01 / n_samples)[["residual", "q"]]).any())
    assert np.mean(has_flag) <= 0.1  # 5%, and two standard errors


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("sigma", [0.5, 1])
def test_false_positive_rate_on_lognormal_intensities(sigma, scale):
    rates = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        factors = rng.normal(size=(60, 3))
        logs = factors @ rng.normal(0, 0.4, (3, 100)) + rng.normal(0, 0.7, (60, 100))
        y = factors[:, 0] + rng.normal(0, 0.3, 60)
        table = cl.diagnose(cl.PLS(3, scale=scale), np.exp(sigma * logs), y).table
        rates.append(table[["high_q", "high_residual"]].mean())
    assert (np.mean(rates, axis=0) <= 0.03).all()


@pytest.mark.parametrize("nonzero_fraction", [0.05, 0.5, 1])
def test_limits_are_finite_and_increase_as_alpha_decreases(nonzero_fraction):
    rng = np.random.default_rng(0)
    X, y = simulate_lognormal_intensities(40, rng)
    result = cl.diagnose(cl.PLS(2), X * (rng.random(X.shape) < nonzero_fraction), y)
    limits = np.array([result.compute_limits(alpha) for alpha in (0.05, 0.01, 0.009, 1e-3, 1e-5)])
    assert np.isfinite(limits).all() and (np.diff(limits, axis=0) >= 0).all()


def test_false_positive_rate_of_q_on_tecator():
    assert cl.diagnose(cl.PLS(13), cl.load("tecator").calibration).table["high_q"].mean() <= 0.03


@pytest.mark.slow
@pytest.mark.parametrize("n_components", [1, 3])
def test_a_small_class_is_not_flagged_but_a_wrong_label_is(n_components):
    flags, rates, n_found = ["high_leverage", "high_residual", "high_q"], [], 0
    for seed in range(20):
        X, y = make_classes([90, 10], [0, 4], seed)
        diagnostics = cl.diagnose(cl.PLSDA(n_components), X, y)
        screened = diagnostics.screen(*make_classes([0, 20], [0, 4], 1000 + seed))
        rates.append([diagnostics.table.loc[y == 1, flags].mean(), screened[flags].mean()])
        n_found += diagnostics.screen(X[-1], 0)["high_residual"].item()
    assert (np.mean(rates, axis=0) <= 0.04).all() and n_found >= 18


def test_undeclared_replicates_are_left_out_together():
    X, y, specimens = make_replicates(0)
    inferred, declared = (cl.diagnose(cl.PLS(2), X, y, groups=g).table for g in (None, specimens))
    pd.testing.assert_frame_equal(inferred, declared)

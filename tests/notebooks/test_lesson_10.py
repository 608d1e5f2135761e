"""The claims of lesson 10."""

import re

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from tests.notebooks.support import find_unshown_numbers, get_titles, parse_numbers
from tools.lessons import execute_lesson


@pytest.fixture(scope="module")
def lesson():
    return execute_lesson("10")


def test_numbers_in_the_prose_appear_in_a_cell():
    # The confidence level is the default of compare_models and evaluate_model.
    assert find_unshown_numbers("10") <= {"95%"}


def test_each_step_removes_the_stated_distortions(lesson):
    actual = {name: set(row.index[row == "removed"]) for name, row in lesson["effects"].iterrows()}
    assert actual == {
        "SNV": {"offset", "gain"},
        "2nd derivative": {"offset", "tilt"},
        "2nd derivative, SNV": {"offset", "tilt", "gain"},
    }
    assert "MSC removes gain and offset: True" in lesson["stdout"]


def test_logarithm_reduces_skewness_and_autoscaling_equalizes_spread(lesson):
    skewness, spread_ratio = (row for _, row in pd.DataFrame(lesson["urine_rows"]).iterrows())
    assert skewness["raw, autoscaled"] == pytest.approx(skewness["raw"])
    assert skewness["raw"] > 2 and abs(skewness["log"]) < 0.5
    assert spread_ratio["log"] > 5 and spread_ratio["log, autoscaled"] == pytest.approx(1)


def test_snv_has_the_lower_rmsecv_on_all_20_partitions(lesson):
    for seed in range(20):
        raw, snv = (
            cl.cross_validate(model, lesson["meat"], seed=seed)
            for model in lesson["candidates"].values()
        )
        assert snv.rmse[snv.n_components] < raw.rmse[raw.n_components]


@pytest.mark.parametrize("seed", range(3))
def test_only_the_combined_step_is_clearly_better(lesson, seed):
    pair, four = (
        cl.compare_models(lesson[name], lesson["meat"], seed=seed).table
        for name in ("candidates", "all_candidates")
    )
    assert pair.at["raw", "lower"] < 0 < pair.at["raw", "difference"]
    assert (four["lower"].drop("2nd derivative, SNV") > 0).all()


def test_nested_loop_matches_nested_cv(lesson):
    actual, expected = re.findall(r"^(?:By hand|cl.nested_cv): +(.+)", lesson["stdout"], re.M)
    assert actual == expected


def test_only_the_best_plain_accuracy_exceeds_chance_on_noise(lesson):
    assert np.mean(lesson["noise_accuracies"], axis=0) == pytest.approx([0.53, 0.5], abs=0.005)


@pytest.mark.slow
def test_lowest_rmsecv_is_optimistic_and_nested_rmse_is_not(lesson):
    rows, winner_counts = [], []
    for seed in range(100, 115):
        calibration, _ = lesson["simulate_study"](seed)
        nested = cl.nested_cv(lesson["wavelength_sets"], calibration, inner_repeats=1)
        winner = lesson["compare_candidates"](seed)
        rows.append([winner[5], winner[20], nested.rmse, winner["true"]])
        winner_counts.append(nested.choices.nunique())
    errors = np.array(rows)
    assert np.mean(winner_counts) > 2
    assert (errors[:, 1] < errors[:, 3]).sum() >= 13
    assert 3 <= (errors[:, 2] < errors[:, 3]).sum() <= 12
    lowest_of_5, lowest_of_20, nested_rmse, true_rmse = errors.mean(axis=0)
    assert lowest_of_20 < lowest_of_5 < true_rmse
    assert lowest_of_20 / true_rmse == pytest.approx(0.8, abs=0.06)
    assert nested_rmse == pytest.approx(true_rmse, rel=0.1)


@pytest.mark.parametrize("n_samples", [6, 50, 250])
def test_panel_interval_and_probability_match_a_simulation(n_samples):
    _, rmsep, lower, upper, percentage = parse_numbers(get_titles("10", n_samples=n_samples))
    errors = np.random.default_rng(1).normal(0, [0.18, 0.20], (10_000, n_samples, 2))
    rmsep_a, rmsep_b = np.sqrt(np.mean(errors**2, axis=1)).T
    is_covered = (rmsep_a * lower / rmsep <= 0.18) & (rmsep_a * upper / rmsep >= 0.18)
    assert is_covered.mean() == pytest.approx(0.95, abs=0.015)
    assert 100 * np.mean(rmsep_b < rmsep_a) == pytest.approx(percentage, abs=2)


def test_correlated_errors_reverse_the_ranking_less_often():
    covariance = np.outer([0.18, 0.20], [0.18, 0.20]) * [[1, 0.9], [0.9, 1]]
    errors = np.random.default_rng(0).multivariate_normal([0, 0], covariance, (2000, 100))
    mse_a, mse_b = np.mean(errors**2, axis=1).T
    assert np.mean(mse_b < mse_a) < 0.05


@pytest.mark.parametrize("seed", range(2, 7))
def test_range_and_reference_noise_have_the_stated_effects(lesson, seed):
    calibration = cl.simulate_mixtures(200, noise=0.75, seed=seed)
    test = cl.simulate_mixtures(3000, noise=0.75, seed=seed + 100)
    model = cl.PLS(2).fit(calibration.X, calibration.y)
    wide, narrow = (
        cl.evaluate_model(model, data).table["value"]
        for data in (test, test.subset(test.y.between(4.5, 5.5)))
    )
    assert narrow["RMSEP"] == pytest.approx(wide["RMSEP"], rel=0.15)
    assert narrow["R2"] < 0.7 and wide["R2"] > 0.99 and narrow["RPD"] < wide["RPD"] / 5

    rng = np.random.default_rng(seed + 200)
    model.fit(calibration.X, calibration.y + rng.normal(0, 0.5, 200))
    true_rmse = lesson["compute_rmsep"](model, test)
    rmsep = lesson["compute_rmsep"](model, test.assign(y=test.y + rng.normal(0, 0.5, 3000)))
    assert true_rmse < 0.25 and rmsep > 0.5
    assert rmsep == pytest.approx(np.hypot(true_rmse, 0.5), rel=0.05)


@pytest.mark.slow
def test_kennard_stone_lowers_rmsep_only_for_meat(lesson):
    evaluate_split, ratios = lesson["evaluate_split"], []
    for data, model in [(lesson["meat"], cl.PLS(12)), (lesson["gasoline"], cl.PLS(3))]:
        random_rmsep = np.mean([evaluate_split(model, data, seed=seed) for seed in range(50, 100)])
        ratios.append(evaluate_split(model, data, method="kennard_stone") / random_rmsep)
    assert ratios[0] < 0.85 and ratios[1] == pytest.approx(1, abs=0.1)


def test_exercise_e_is_optimistic_as_given(lesson):
    assert lesson["nested"].rmse < 0.9 * cl.nested_cv(lesson["models"], lesson["data"]).rmse
    assert "Nesting the winner alone" in cl.check("10e", lesson["nested"].rmse).message


def test_retired_exercises_accept_the_answers_of_both_releases():
    assert [cl.check("10b", letter).correct for letter in "abcd"] == [False, True, False, True]
    data, candidates = cl.given("10c")
    assert cl.check("10c", cl.nested_cv(candidates, data).rmse).correct
    assert cl.check("10c", 0.856).correct  # in the solutions of release 0.2.0
    assert not cl.check("10c", 0.725).correct

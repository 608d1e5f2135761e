"""The claims of lesson 01."""

import numpy as np
import pytest

import chemlesson as cl
from tests.notebooks.support import draw_panel, find_unshown_numbers, get_titles, parse_numbers
from tools.lessons import execute_lesson


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("01") == set()


def test_rmsecv_range_decreases_with_n_folds():
    rmsecv_ranges = [
        parse_numbers(draw_panel("01", folds=folds)[1].get_title())[1:] for folds in (2, 5, 20)
    ]
    assert np.ptp(rmsecv_ranges[0]) > np.ptp(rmsecv_ranges[1]) > np.ptp(rmsecv_ranges[2])
    assert "Only one partition" in get_titles("01", folds=40)


def test_marked_mean_decreases_with_n_folds():
    means = [draw_panel("01", folds=folds)[1].lines[0].get_xdata()[0] for folds in (2, 5, 10, 40)]
    assert means == sorted(means, reverse=True)


@pytest.mark.parametrize("seed", range(10))
def test_four_components_have_a_higher_rmsecv_than_two_on_other_partitions(seed):
    cv = cl.cross_validate(cl.PLS(4), cl.simulate_mixtures(), folds=5, split="shuffled", seed=seed)
    assert cv.rmse[4] > cv.rmse[2]


@pytest.mark.parametrize("seed", range(20))
def test_rmsep_follows_rmsecv_in_an_overfitted_model(seed):
    calibration, test = cl.simulate_mixtures(seed=seed), cl.simulate_mixtures(20, seed=seed + 100)
    table = cl.ledger(cl.PLS(6), calibration, test=test, folds="loo").table
    assert table["RMSEC"].is_monotonic_decreasing
    rmsec, rmsecv, rmsep = table.loc[4]
    assert rmsecv > 3 * rmsec and 0.5 < rmsep / rmsecv < 2


@pytest.mark.slow
def test_tolerance_exceeds_the_standard_error_in_other_studies():
    studies = [cl.simulate_mixtures(seed=seed) for seed in range(1000, 1300)]
    residuals = np.array(
        [
            study.y - cl.cross_validate(cl.PLS(2), study, folds="loo").predictions[2]
            for study in studies
        ]
    )
    rmsecv = np.sqrt(np.mean(residuals**2, axis=1))
    assert residuals.std(axis=1, ddof=1).mean() / np.sqrt(40) == pytest.approx(0.00084, rel=0.05)
    assert rmsecv.std() == pytest.approx(0.0006, rel=0.12)


@pytest.mark.slow
def test_quoted_order_holds_in_about_half_of_the_studies():
    errors = execute_lesson("01")["study_errors"]
    assert (errors["RMSEC"] <= errors["RMSECV"]).all()
    assert 0.4 < (errors["RMSECV"] <= errors["RMSEP"]).mean() < 0.6


def test_only_consecutive_folds_inflate_the_rmsecv_of_sorted_rows():
    meat = cl.load("tecator").calibration
    sorted_meat = meat.subset(meat.y.sort_values(kind="stable").index)
    consecutive, interleaved, stratified = (
        cl.cross_validate(cl.PLS(12), sorted_meat, folds=5, split=split)
        for split in ("consecutive", "interleaved", "stratified")
    )
    assert consecutive.rmse[12] > 1.5 * max(interleaved.rmse[12], stratified.rmse[12])
    is_last_fold = consecutive.folds == 4
    assert sorted_meat.y[is_last_fold].min() >= sorted_meat.y[~is_last_fold].max()


def test_first_tolerance_bar_to_reach_the_lowest_rmsecv_is_the_selected_model():
    calibration = cl.load("gasoline").calibration
    cv = cl.cross_validate(cl.PLS(10), calibration, folds="loo")
    bar_ends = cv.rmse - cv.predictions.sub(calibration.y, axis=0).std() / np.sqrt(50)
    assert cv.rmse.idxmin() == 8
    assert (bar_ends <= cv.rmse.min()).idxmax() == cv.n_components == 3

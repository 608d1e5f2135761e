"""The claims of lesson 03."""

import numpy as np
import pytest

import chemlesson as cl
from tests.notebooks.support import draw_panel, find_unshown_numbers
from tools.lessons import execute_lesson


def diagnose_foreign_peak(seed, n_components):
    mixtures = cl.simulate_mixtures(seed=seed)
    X = cl.add_peak(mixtures.X, 7, center=1140, width=8, height=2)
    return cl.diagnose(cl.PLS(n_components), X, mixtures.y)


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("03") <= {"1%"}  # the default alpha of diagnose


@pytest.mark.slow
def test_leverage_computed_in_the_lesson_equals_that_of_diagnose():
    leverage = execute_lesson("03")["leverage"]
    assert leverage.argmax() == 11
    assert leverage[[11, 7]].round(3).tolist() == [0.136, 0.041]
    np.testing.assert_allclose(leverage, diagnose_foreign_peak(42, 2).table["leverage"])


@pytest.mark.parametrize(
    ("settings", "quadrant"),
    [
        ({}, "ordinary"),
        ({"error": 0.2}, "misfit"),
        ({"height": 2}, "misfit"),
        ({"height": 2, "peak": "like the interferent"}, "extreme"),
        ({"height": 3, "peak": "narrow, on the interferent"}, "extreme misfit"),
        ({"height": 3, "peak": "like the interferent"}, "extreme misfit"),
    ],
)
def test_settings_produce_each_outlier_category(settings, quadrant):
    assert draw_panel("03", **settings)[0].get_title() == f"Sample 7: {quadrant}"


def test_clean_mixtures_have_one_chance_flag_just_past_the_q_limit():
    result = cl.diagnose(cl.PLS(2), cl.simulate_mixtures())
    [q] = result.flagged["cv_q"]
    assert 1 < q / result.limits["q"] < 1.2


@pytest.mark.parametrize("seed", range(5))
def test_third_component_fits_the_outlier_and_only_left_out_q_detects_it(seed):
    two, three = (diagnose_foreign_peak(seed, n).table.loc[7] for n in (2, 3))
    assert three["q"] < 0.01 * two["q"]
    assert three["cv_q"] == pytest.approx(two["cv_q"], rel=0.01)
    assert two["high_q"] and three["high_q"]
    assert three["leverage"] == pytest.approx(39 / 40, abs=0.001)


@pytest.mark.parametrize("n_components", [3, 10, 30])
def test_t2_is_proportional_to_leverage(n_components):
    table = diagnose_foreign_peak(0, n_components).table
    np.testing.assert_allclose(table["t2"], 39 * table["leverage"])


@pytest.mark.slow
def test_false_positive_rates_hold_on_other_seeds():
    tables = (cl.diagnose(cl.PLS(2), cl.simulate_mixtures(seed=s)).table for s in range(100, 200))
    flags = np.array([table[["high_residual", "high_q"]] for table in tables])
    assert (flags.mean(axis=(0, 1)) < 0.01).all()
    assert 0.15 < flags.any(axis=(1, 2)).mean() < 0.35


def test_octane_samples_with_alcohol_mask_one_another():
    octane = cl.load("octane")
    has_alcohol = octane.meta["alcohol"] == "yes"
    two, four = (cl.diagnose(cl.PLS(n), octane).table for n in (2, 4))
    n_highest = [(q[has_alcohol] > q[~has_alcohol].max()).sum() for q in (two["q"], four["q"])]
    assert n_highest == [2, 0]
    assert two.loc[has_alcohol, "quadrant"].tolist() == ["extreme misfit"] * 6
    assert two["high_q"].equals(has_alcohol.rename("high_q"))


def test_octane_q_ratios_and_the_only_flagged_pure_sample():
    octane = cl.load("octane")
    has_alcohol, result = octane.meta["alcohol"] == "yes", cl.diagnose(cl.PLS(2), octane)
    assert result.table.loc[has_alcohol, "cv_q"].min() > 100 * result.limits["q"]
    quadrants = result.table.loc[~has_alcohol, "quadrant"]
    assert quadrants[quadrants != "ordinary"].to_dict() == {34: "extreme"}


@pytest.mark.parametrize("seed", range(5))
def test_screening_detects_a_group_that_is_too_large_for_the_bulk_search(seed):
    batch = cl.simulate_mixtures(seed=seed)
    X = batch.X
    for sample in range(16):
        X = cl.add_peak(X, sample, center=1140, width=8, height=2)
    assert cl.diagnose(cl.PLS(3), X, batch.y).table["high_q"][:16].sum() <= 1
    assert cl.diagnose(cl.PLS(3), cl.simulate_mixtures()).screen(X)["high_q"][:16].all()


def test_q_of_additional_interferent_exceeds_the_limit_because_of_calibration_noise():
    mixtures = cl.simulate_mixtures()
    X = cl.add_peak(mixtures.X, 7, center=1210, width=20, height=3)
    assert cl.diagnose(cl.PLS(2), X, mixtures.y).table.at[7, "high_q"]
    noise_free = cl.simulate_mixtures(noise=0)
    model = cl.PLS(2).fit(noise_free.X, noise_free.y)
    actual, expected = ((model.residual_spectra(x).loc[7] ** 2).sum() for x in (X, mixtures.X))
    assert actual == pytest.approx(expected, rel=0.01)


def test_a_gross_outlier_does_not_move_the_q_limit():
    result = diagnose_foreign_peak(42, 2)
    expected = cl.diagnose(cl.PLS(2), cl.simulate_mixtures().drop(7)).limits["q"]
    assert result.limits["q"] == pytest.approx(expected)
    assert result.table.at[7, "cv_q"] / expected == pytest.approx(600, rel=0.05)

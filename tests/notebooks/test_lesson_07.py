"""The claims of lesson 07."""

import numpy as np
import pytest

import chemlesson as cl
from tests.notebooks.support import draw_panel, find_unshown_numbers, get_titles, parse_numbers
from tools.lessons import execute_lesson


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("07") == {"57%", "99.9%"}  # the text of exercise 7b


@pytest.mark.parametrize("seed", range(5))
def test_training_accuracy_on_noise_is_one(seed):
    study = cl.simulate_case_control(shift=0, seed=seed)
    assert cl.PLSDA(2).fit(study.X, study.y).score(study.X, study.y) == 1


def test_p_value_reaches_its_lower_bound():
    assert get_titles("07", shift=1) == get_titles("07", shift=3) == "Permutation test: p = 0.002"


@pytest.mark.slow
def test_the_answer_names_the_noise_study():
    assert execute_lesson("07")["shifts"] == {"A": 2, "B": 0}


@pytest.mark.slow
def test_only_the_observed_msep_depends_on_the_shift():
    msep = execute_lesson("07")["msep_by_shift"]
    assert msep["real labels"].is_monotonic_decreasing
    assert msep["shuffled labels (median)"].to_numpy() == pytest.approx(1, abs=0.01)


@pytest.mark.slow
def test_worked_p_value_matches_the_cell_and_the_panel():
    assert "138 permutations do as well, p = 0.278" in execute_lesson("07")["stdout"]
    assert get_titles("07", shift=0) == "Permutation test: p = 0.278"


@pytest.mark.slow
def test_false_positive_rate_is_near_the_significance_level():
    p_values = execute_lesson("07")["p_values"]
    assert np.mean(p_values <= 0.05) == pytest.approx(0.05, abs=0.025)
    assert np.mean(p_values == 1) > 0.3


@pytest.mark.slow
def test_balanced_accuracy_peaks_where_sensitivity_and_specificity_cross():
    rates = execute_lesson("07")["mean_rates"]
    assert rates["sensitivity"].is_monotonic_decreasing
    assert rates["specificity"].is_monotonic_increasing
    crossing = (rates["sensitivity"] - rates["specificity"]).abs().idxmin()
    assert crossing <= -0.4
    assert rates["balanced accuracy"].idxmax() == pytest.approx(crossing, abs=0.11)


@pytest.mark.slow
def test_threshold_at_zero_has_higher_accuracy_and_misses_most_cases():
    rates = execute_lesson("07")["rates_by_rule"]
    at_zero, default = rates["threshold at 0"], rates["cl.PLSDA"]
    assert at_zero["sensitivity"] == pytest.approx(25, abs=2)
    assert at_zero["accuracy"] > default["accuracy"]
    assert default["balanced accuracy"] > at_zero["balanced accuracy"] + 10


@pytest.mark.parametrize("threshold", [-1.2, -0.5, 0, 0.6])
def test_panel_title_matches_the_samples_beyond_the_threshold(threshold):
    [ax] = draw_panel("07", threshold=threshold)
    cases, controls = (line.get_xdata() > threshold for line in ax.lines[:2])
    sensitivity, specificity = 100 * cases.mean(), 100 * (1 - controls.mean())
    accuracy = (12 * sensitivity + 48 * specificity) / 60
    expected = [sensitivity, specificity, accuracy, (sensitivity + specificity) / 2]
    assert parse_numbers(ax.get_title())[1:] == pytest.approx(expected, abs=0.51)


@pytest.mark.slow
def test_permuted_labels_give_about_as_many_vip_values_above_one():
    namespace = execute_lesson("07")
    null_count = (namespace["null_vip"] > 1).sum(axis=1).mean()
    assert null_count == pytest.approx((namespace["real_vip"] > 1).sum(), abs=5)
    assert (namespace["null_vip"] ** 2).mean(axis=1) == pytest.approx(1)


@pytest.mark.slow
def test_only_the_best_number_of_components_beats_chance_on_noise():
    accuracies = execute_lesson("07")["noise_accuracies"]
    fixed, best = accuracies[2], accuracies.max(axis=1)
    assert abs(fixed.mean() - 0.5) < 2 * fixed.sem()
    assert best.mean() - 0.5 > 3 * best.sem()

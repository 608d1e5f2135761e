"""The claims of lesson 06."""

import re

import ipywidgets as widgets
import pytest

from tests.notebooks.support import find_unshown_numbers, get_titles, parse_numbers
from tools.lessons import execute_lesson, get_panels


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("06") == {"65%"}  # the initial title of the panel, tested below


def test_selection_before_cv_inflates_accuracy_unless_all_variables_are_kept():
    for study in range(10):
        assert parse_numbers(get_titles("06", n_variables=20, study=study))[0] >= 75
    assert parse_numbers(get_titles("06", n_variables=410)) == [65, 65]


def test_sliders_are_numeric_so_that_values_can_be_typed():
    [panel] = get_panels("06").values()
    assert all(isinstance(control, widgets.IntSlider) for control in panel.controls.values())


@pytest.mark.slow
def test_selection_inside_the_folds_averages_chance_accuracy():
    accuracies = execute_lesson("06")["selection_accuracies"]
    assert accuracies.mean().tolist() == pytest.approx([90, 50], abs=2)
    assert accuracies["Selected before the folds"].min() >= 75


@pytest.mark.slow
def test_only_selection_raises_the_mean_accuracy():
    gains = execute_lesson("06")["accuracy_gains"]
    assert (gains["SNV"] == 0).all()
    assert gains["autoscaling"].min() < 0 < gains["autoscaling"].max()
    assert abs(gains["autoscaling"].mean()) < 2
    assert gains["selection"].min() > 10


@pytest.mark.slow
def test_shuffled_folds_leak_and_detection_depends_on_row_order():
    namespace = execute_lesson("06")
    gap = namespace["split_up_accuracy"] - namespace["together_accuracy"]
    assert gap[[4, 10, 24]].tolist() == pytest.approx([17, 5, 1], abs=1)
    assert re.search(r"^As recorded: .* kept together in 40 groups", namespace["stdout"], re.M)
    assert re.search(r"^Reordered: .* 7 stratified folds\.$", namespace["stdout"], re.M)


@pytest.mark.slow
def test_removing_the_seven_test_copies_raises_rmsep():
    namespace = execute_lesson("06")
    assert namespace["is_copy"].sum() == 7
    rmsep = namespace["meat_rmsep"]
    assert (rmsep["copies removed"] / rmsep["as published"]).between(1.01, 1.1).all()


@pytest.mark.slow
def test_best_of_ten_has_an_optimistic_rmsep_and_no_real_advantage():
    namespace = execute_lesson("06")
    (first_test, first_fresh), (best_test, best_fresh) = namespace["choice_rmsep"].to_numpy()
    assert best_test / best_fresh == pytest.approx(2 / 3, abs=0.05)
    assert [first_test, best_fresh] == pytest.approx([first_fresh] * 2, rel=0.05)
    assert namespace["fresh_rmsep"].mean(axis=0) == pytest.approx(first_fresh, rel=0.1)


@pytest.mark.slow
def test_oversampling_leaks_in_every_study_unless_copies_share_a_fold():
    accuracies = execute_lesson("06")["oversampling_accuracies"]
    for method, expected in [("copies, shuffled folds", 99), ("synthetic, default folds", 98)]:
        assert accuracies[method].min() > 90
        assert accuracies[method].mean() == pytest.approx(expected, abs=0.5)
    for method in ["no oversampling, shuffled folds", "copies, default folds"]:
        assert accuracies[method].mean() == pytest.approx(50, abs=3)


@pytest.mark.slow
def test_exercise_c_leaks_as_given():
    assert execute_lesson("06")["cv"].accuracy[2] > 0.85

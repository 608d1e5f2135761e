"""The claims of lesson 04."""

import numpy as np
import pytest

import chemlesson as cl
from tests.notebooks.support import draw_panel, find_unshown_numbers

MODEL = cl.PLSDA(10, scale=True)


def test_numbers_in_the_prose_appear_in_a_cell():
    published = {"0.3792", "0.2569", "0.5794", "0.2061", "0.6463"}  # Qu and others, simulated
    published |= {"0.1376", "0.0802", "0.3761", "0.2104"}  # Qu and others, plasma
    hypothetical = {"0.48"}  # exercise 4b
    assert find_unshown_numbers("04") == published | hypothetical


@pytest.mark.parametrize("seed", range(3))
def test_msep_spread_decreases_with_n_folds_and_mean_increases_with_noise(seed):
    study = cl.simulate_case_control(seed=seed)

    def run_repeated_cv(folds, noise):
        labels = cl.flip_labels(study.y, noise, seed=seed)
        return cl.repeated_cv(MODEL, study.X, labels, folds=folds, split="shuffled", repeats=100)

    two_folds, twenty_folds, noisy = (
        run_repeated_cv(*pair).runs["msep"] for pair in [(2, 0), (20, 0), (20, 0.3)]
    )
    assert two_folds.std() > 3 * twenty_folds.std()
    assert two_folds.mean() > twenty_folds.mean()
    assert noisy.mean() > twenty_folds.mean() + 0.1


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_extra_components_at_20_percent_noise_depend_on_scaling_and_rule(seed):
    study = cl.simulate_case_control()
    labels = cl.flip_labels(study.y, 0.2)
    results = [
        cl.repeated_cv(
            cl.PLSDA(10, scale=scale), study.X, labels, split="shuffled", rule=rule, seed=seed
        )
        for scale, rule in [(True, "minimum"), (True, "elbow"), (False, "minimum")]
    ]
    assert [result.n_components for result in results] == [4, 1, 1]
    minimum_msep, elbow_msep = (result.runs["msep"].median() for result in results[:2])
    assert minimum_msep == pytest.approx(elbow_msep, rel=0.02)


def test_histogram_fills_its_axis_and_the_interval_axis_is_fixed():
    _, histogram, interval = draw_panel("04")
    counts = histogram.patches[0].get_data().values
    assert np.ptp(np.flatnonzero(counts)) > 0.8 * len(counts)
    lower, upper = interval.get_xlim()
    for settings in [{"folds": 2, "noise": 0.5}, {"folds": 20}]:
        ax = draw_panel("04", **settings)[2]
        assert ax.get_xlim() == (lower, upper)
        assert all(lower < x < upper for x in ax.lines[1].get_xdata())


@pytest.mark.slow
def test_scaling_destabilizes_the_mode_and_stratification_narrows_msep_on_other_seeds():
    def summarize_runs(seed, scale, split):
        study = cl.simulate_case_control(seed=seed)
        runs = cl.repeated_cv(cl.PLSDA(10, scale=scale), study, split=split, repeats=40).runs
        return runs["n_components"].value_counts(normalize=True).max(), runs["msep"].std()

    scaled, stratified, unscaled = (
        np.median([summarize_runs(seed, *options) for seed in range(25, 40)], axis=0)
        for options in [(True, "shuffled"), (True, "stratified"), (False, "shuffled")]
    )
    assert unscaled[0] > 0.95 > max(scaled[0], stratified[0])
    assert stratified[1] < scaled[1]


@pytest.mark.slow
def test_interval_of_repeats_covers_the_true_msep_in_about_half_of_other_studies():
    is_covered = []
    for seed in range(50, 110):
        result = cl.repeated_cv(MODEL, cl.simulate_case_control(seed=seed), repeats=40)
        patients = cl.simulate_case_control(500, seed=1000 + seed)
        coded = np.where(patients.y == result.model.classes_[1], 1, -1)
        msep = np.mean((coded - result.model.predict_responses(patients.X)[-1].ravel()) ** 2)
        lower, upper = result.runs["msep"].quantile([0.025, 0.975])
        is_covered.append(lower <= msep <= upper)
    assert 0.3 < np.mean(is_covered) < 0.7


@pytest.mark.parametrize("seed", range(3))
def test_rules_select_different_n_components_on_sacurine(seed):
    sacurine = cl.load("sacurine")
    actual = [
        cl.repeated_cv(MODEL, sacurine, rule=rule, repeats=100, seed=seed).n_components
        for rule in ("elbow", "minimum")
    ]
    assert actual == [2, 4]

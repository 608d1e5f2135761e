"""The claims of lesson 05."""

import numpy as np
import pytest

import chemlesson as cl
from tests.notebooks.support import find_unshown_numbers, get_titles, parse_numbers

OTHER_SEEDS = range(50, 90)  # the lesson uses 0 to 49


def run_noisy_study(seed, shift, noise):
    study = cl.simulate_case_control(shift=shift, seed=seed)
    labels = cl.flip_labels(study.y, noise, seed=seed)
    return study, labels, cl.repeated_cv(cl.PLSDA(6), study.X, labels, repeats=50)


def test_numbers_in_the_prose_appear_in_a_cell():
    approximate = {"60%"}  # an option of the first guess, and "about 60%" for 0.58 and 0.64
    assert find_unshown_numbers("05") == approximate


@pytest.mark.slow
def test_detection_at_30_percent_noise_varies_with_seed():
    rows = [parse_numbers(get_titles("05", noise=0.3, study=study))[3:] for study in range(31)]
    n_components, true_positives, n_flipped, false_positives, n_unflipped = np.transpose(rows)
    youden_index = true_positives / n_flipped - false_positives / n_unflipped
    assert (youden_index > 0.8).sum() >= 5
    assert (n_components == 0).sum() >= 5
    assert not (true_positives + false_positives)[n_components == 0].any()
    # The slider reaches the first 10 studies, which must show both outcomes.
    assert (youden_index[:10] > 0.8).any() and (n_components[:10] == 0).any()


def test_true_accuracy_exceeds_cv_accuracy_at_20_percent_noise():
    patients, rows = cl.simulate_case_control(100, seed=2000), []
    for seed in OTHER_SEEDS:
        *_, result = run_noisy_study(seed, 3, 0.2)
        cv_accuracy = 1 - result.samples["misclassified"].mean()
        rows.append([cv_accuracy, result.model.score(patients.X, patients.y)])
    cv_accuracy, true_accuracy = np.median(rows, axis=0)
    assert cv_accuracy < 0.8 and true_accuracy > 0.9


@pytest.mark.slow
def test_class_overlap_causes_more_false_positives_than_label_noise():
    def compute_suspect_rates(seed, shift, noise):
        study, labels, result = run_noisy_study(seed, shift, noise)
        is_suspect = result.samples["misclassified"] > 0.9
        return is_suspect[labels != study.y].mean(), is_suspect[labels == study.y].mean()

    noisy, overlapping = (
        np.mean([compute_suspect_rates(seed, *settings) for seed in OTHER_SEEDS], axis=0)
        for settings in [(3, 0.3), (1.5, 0.1)]
    )
    assert 0.45 < noisy[0] < 0.8 and 0.45 < overlapping[0] < 0.8
    assert overlapping[1] > 3 * noisy[1]


@pytest.mark.slow
def test_deleting_suspects_raises_cv_accuracy_but_not_true_accuracy():
    patients, rows = cl.simulate_case_control(200, shift=1, seed=2000), []
    for seed in OTHER_SEEDS:
        study, _, result = run_noisy_study(seed, 1, 0)
        for data in (study, study.drop(result.samples["misclassified"] > 0.9)):
            true_accuracy = cl.PLSDA(1).fit(data.X, data.y).score(patients.X, patients.y)
            rows.append([cl.cross_validate(cl.PLSDA(1), data).accuracy[1], true_accuracy])
    cv_gain, true_gain = np.mean(rows[1::2], axis=0) - np.mean(rows[::2], axis=0)
    assert cv_gain > 0.15 and abs(true_gain) < 0.02

"""The permutation test."""

import numpy as np
import pytest

import chemlesson as cl
from chemlesson.model_selection.permutation import (
    compute_p_value,
    permute_between_groups,
    permute_within_groups,
)

MAX_FALSE_POSITIVES = 18  # a true rate of 5% gives more than this in under 1% of trials


def test_p_value_counts_ties_and_is_never_small_for_nan():
    assert compute_p_value(1.0, np.array([0.5, 1.0, 2, 3])) == 0.6
    assert compute_p_value(1.0, np.full(4, np.nan)) == compute_p_value(np.nan, np.ones(4)) == 1


@pytest.mark.slow
def test_false_positive_rate_and_nested_accuracy_on_noise():
    n_significant, accuracy = 0, []
    for seed in range(200):
        study = cl.simulate_case_control(shift=0, seed=seed)
        test = cl.permutation_test(cl.PLSDA(5), study, permutations=99, seed=seed)
        n_significant += test.p_value <= 0.05
        accuracy.append(cl.nested_cv(cl.PLSDA(5), study, seed=seed).accuracy)
    assert 2 <= n_significant <= MAX_FALSE_POSITIVES
    assert np.mean(accuracy) == pytest.approx(0.5, abs=0.03)


@pytest.mark.slow
def test_false_positive_rate_with_a_rounded_response():
    n_significant = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(50, 8)), rng.normal(12, 0.5, 50).round(1)
        n_significant += cl.permutation_test(cl.PLS(3), X, y, permutations=39).p_value <= 0.05
    assert n_significant <= MAX_FALSE_POSITIVES


def test_sacurine_gets_the_smallest_p():
    test = cl.permutation_test(cl.PLSDA(10, scale=True), cl.load("sacurine"))
    assert (test.p_value, len(test.null)) == (0.001, 999)


def test_permutations_respect_groups():
    group_indices, rng = np.array([0, 1, 0, 2, 1, 2, 2]), np.random.default_rng(0)
    for order in permute_between_groups(group_indices, 20, rng):
        assert (
            len(set(zip(group_indices, group_indices[order], strict=True)))
            == len(set(group_indices[order]))
            == 3
        )
    orders = permute_within_groups(group_indices, 20, rng)
    assert (group_indices[orders] == group_indices).all() and (
        np.sort(orders) == np.arange(7)
    ).all()
    assert len(np.unique(orders, axis=0)) > 1


def test_power_with_replicate_variance_in_y():
    rng, groups = np.random.default_rng(0), np.arange(10).repeat(3)
    X, y = groups[:, None] + rng.normal(0, 0.05, (30, 8)), groups + rng.normal(0, 0.02, 30)
    assert cl.permutation_test(cl.PLS(2), X, y, groups=groups, permutations=99).p_value == 0.01
    paired = cl.permutation_test(cl.PLSDA(2), X, [0, 1, 1] * 10, groups=groups, permutations=19)
    assert "within each group" in repr(paired)


GROUP_SIZES = {"equal": [3] * 20, "unequal": [1, 2, 3, 4, 5, 6] * 3, "distinct": range(1, 13)}


def compute_grouped_p_value(seed, sizes, design, effect, permutations):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    if design == "paired":
        y = signal = np.concatenate([rng.permutation(np.arange(size) == 0) for size in sizes])
    else:
        signal = rng.normal(size=len(sizes))[groups]
        y = signal + rng.normal(0, 0.5 if design == "noisy" else 0, len(groups))
    X = rng.normal(size=(len(sizes), 20))[groups] + rng.normal(0, 0.3, (len(groups), 20))
    model = cl.PLSDA(3) if design == "paired" else cl.PLS(3)
    X += effect * signal[:, None]
    return cl.permutation_test(
        model, X, y, groups=groups, permutations=permutations, seed=seed
    ).p_value


@pytest.mark.slow
@pytest.mark.parametrize("design", ["constant", "noisy", "paired"])
@pytest.mark.parametrize("sizes", GROUP_SIZES.values(), ids=GROUP_SIZES)
def test_false_positive_rate_and_power_with_groups(sizes, design):
    null = [compute_grouped_p_value(seed, sizes, design, 0, 19) for seed in range(200)]
    assert np.sum(np.array(null) <= 0.05) <= MAX_FALSE_POSITIVES
    alternative = [compute_grouped_p_value(seed, sizes, design, 2, 199) for seed in range(9)]
    assert np.median(alternative) == 0.005

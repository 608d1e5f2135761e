"""split_dataset and Dataset.assign."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from tests.support import make_replicates


def make_dataset(y, groups=None, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(y), 3)))
    return cl.Dataset(X).assign(y=y, groups=groups)


@pytest.mark.parametrize("method", ["stratified", "kennard_stone"])
@pytest.mark.parametrize("seed", range(5))
def test_split_keeps_every_row_in_order_and_groups_whole(method, seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(25, size=90)
    data = make_dataset(rng.normal(size=25)[groups], groups, seed)
    data.X.iloc[::7, 1] = np.nan
    calibration, test = cl.split_dataset(data, method=method, seed=seed)
    assert calibration.X.index.is_monotonic_increasing and test.X.index.is_monotonic_increasing
    assert pd.concat([calibration.X, test.X]).sort_index().equals(data.X)
    assert test.y.equals(data.y[test.X.index]) and not test.groups.isin(calibration.groups).any()
    assert abs(len(test) - 22.5) <= (
        0.5 if method == "stratified" else np.bincount(groups).max() / 2
    )


@pytest.mark.parametrize("labels", [["a", "b", "c"], [1, 2, 3], [0.0, 1.0, 2.0]])
@pytest.mark.parametrize("seed", range(5))
def test_classes_keep_their_proportions_and_reach_both_sets(labels, seed):
    _, test = cl.split_dataset(make_dataset(np.repeat(labels, [40, 20, 4])), seed=seed)
    assert test.y.value_counts()[labels].tolist() == [10, 5, 1]
    data = make_dataset(np.repeat(labels, [57, 2, 1]))
    _, test = cl.split_dataset(data, test_size=0.1, seed=seed)
    assert test.y.value_counts().to_dict() == {labels[0]: 5, labels[1]: 1}


@pytest.mark.parametrize("test_size", [0.01, 0.5, 0.99])
def test_classes_reach_both_sets_if_groups_mix_classes(test_size):
    data = make_dataset(list("ab" * 8 + "acac"), np.arange(20) // 2)
    for part in cl.split_dataset(data, test_size=test_size):
        assert set(part.y) == set("abc")


@pytest.mark.parametrize("dtype", [int, float])
def test_continuous_response_is_sampled_in_every_quantile_bin(dtype):
    data = make_dataset(np.random.default_rng(0).permutation(40).astype(dtype))
    splits = [cl.split_dataset(data, seed=seed)[1].y for seed in (0, 0, 1)]
    assert all(sorted(y // 4) == list(range(10)) for y in splits)
    assert splits[0].equals(splits[1]) and not splits[0].equals(splits[2])


def test_detected_replicates_stay_together_and_become_groups():
    X, y, specimens = make_replicates(0)
    calibration, test = cl.split_dataset(cl.Dataset(pd.DataFrame(X), y))
    assert not set(specimens[calibration.X.index]) & set(specimens[test.X.index])
    assert test.groups.value_counts().tolist() == [3] * 8


@pytest.mark.parametrize("group_size", [1, 3])
@pytest.mark.parametrize("seed", range(5))
def test_kennard_stone_matches_brute_force(group_size, seed):
    n_rows = 24 * group_size
    data = make_dataset(np.zeros(n_rows), np.arange(n_rows) // group_size, seed)
    means = data.X.to_numpy().reshape(24, group_size, 3).mean(axis=1)
    distances = np.linalg.norm(means[:, None] - means, axis=2)
    expected = list(max(combinations(range(24), 2), key=lambda pair: distances[pair]))
    while len(expected) < 18:
        expected.append(distances[expected].min(axis=0).argmax())
    assert set(cl.split_dataset(data, method="kennard_stone")[0].groups) == set(expected)


def test_marked_split_is_reported_and_overwritten_in_the_copies_only():
    gasoline = cl.load("gasoline")
    with pytest.warns(UserWarning, match="data.calibration, data.test"):
        calibration, test = cl.split_dataset(gasoline)
    assert set(calibration.meta["set"]) == {"calibration"} and set(test.meta["set"]) == {"test"}
    assert len(gasoline.test) == 10


@pytest.mark.filterwarnings("error")
def test_splitting_one_marked_set_gives_no_warning():
    assert len(cl.split_dataset(cl.load("gasoline").calibration, test_size=0.2)[1]) == 10


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (make_dataset([1, np.nan, 3]), {}, "y has 1 missing value.*at sample 1"),
        (make_dataset([1, 2, 3], ["a", None, "b"]), {}, "groups has 1 missing value"),
        (make_dataset([1, 2, np.inf]), {}, "infinite"),
        (make_dataset([1, 2, 3], [0, 0, 0]), {}, "at least 2 samples or groups; got 1"),
        (make_dataset([1, 2, 3]), {"test_size": 25}, "test_size=25"),
        (make_dataset([1, 2, 3]), {"method": "kennard-stone"}, "Did you mean 'kennard_stone'"),
        (make_dataset(np.arange(20_001)), {"method": "kennard_stone"}, "up to 20,000 samples"),
    ],
)
def test_invalid_input_is_rejected(data, options, message):
    with pytest.raises(ValueError, match=message):
        cl.split_dataset(data, **options)


def test_missing_test_set_error_names_split_dataset():
    with pytest.raises(AttributeError, match="split_dataset"):
        _ = cl.simulate_mixtures().test


def test_assign_aligns_by_label_and_leaves_the_original_unchanged():
    index = ["a", "b", "c"]
    data = cl.Dataset(pd.DataFrame({"x": [1, 2, 3]}, index), meta=pd.DataFrame({"day": 7}, index))
    actual = data.assign(y=pd.Series({"c": 3, "z": 0, "a": 1, "b": 2}), groups="day")
    assert list(actual.y.items()) == [("a", 1), ("b", 2), ("c", 3)] and data.y is None
    assert actual.assign(y=[4, 5, 6]).y["c"] == 6
    assert actual.assign(y=None).y is None and actual.assign(y=None).groups.tolist() == [7, 7, 7]
    for value, message in (
        ([1, 2], "3 rows, but groups has 2 values"),
        ("Day", "mean 'day'"),
        (pd.Series([1]), "index"),
    ):
        with pytest.raises(ValueError, match=message):
            data.assign(groups=value)


def test_the_constructor_aligns_the_response_and_the_groups():
    X = pd.DataFrame({"x": [1, 2]}, ["a", "b"])
    data = cl.Dataset(X, pd.Series({"b": 20, "a": 10}), ["g", "h"])
    assert data.y.tolist() == [10, 20] and data.subset("b").groups.to_dict() == {"b": "h"}
    with pytest.raises(ValueError, match="2 rows, but y has 3 values"):
        cl.Dataset(X, [1, 2, 3])


def test_repeated_sample_names_never_discard_a_response():
    X = pd.DataFrame({"a": [1.0, 2, 3, 4]}, [0, 1, 0, 1])  # as pd.concat leaves it
    with pytest.raises(ValueError, match=r"cannot be matched by label.*y\.to_numpy"):
        cl.Dataset(X, pd.Series([10, 20, 30, 40]))
    assert cl.Dataset(X, pd.Series([10, 20])).y.tolist() == [10, 20, 10, 20]

"""Division of a data set into a calibration set and a test set."""

import warnings
from dataclasses import replace
from itertools import product
from typing import Literal
from weakref import WeakSet

import numpy as np
import pandas as pd
import sklearn

from chemlesson.arrays import BoolArray, FloatArray, IndexArray
from chemlesson.checks import (
    check_choice,
    check_class_count,
    check_fraction,
    check_integer,
    check_table_size,
)
from chemlesson.datasets.dataset import Dataset, check_dataset
from chemlesson.datasets.replicates import detect_replicates
from chemlesson.datasets.set_column import has_marked_split, parse_set_labels
from chemlesson.datasets.validation import validate_column

DETECTED_GROUPS_NAME = "detected replicates"
MAX_NUMERIC_STRATA = 20  # integer class codes, or quantile bins of a continuous response
MAX_SWAP_CANDIDATES = 50  # on each side, which keeps the time linear
MAX_KENNARD_STONE_WORK = 20_000_000_000  # groups² × variables, counting at least 50 variables

# Python's own once-per-line registry is reset by every `warnings.catch_warnings` in pandas.
_warned_datasets: WeakSet[Dataset] = WeakSet()


def split_dataset(
    dataset: Dataset,
    *,
    test_size: float = 0.25,
    method: Literal["stratified", "kennard_stone"] = "stratified",
    seed: int | None = 0,
) -> tuple[Dataset, Dataset]:
    """Divide the samples into a calibration set and a test set, keeping replicates together.

    Parameters
    ----------
    dataset : Dataset
        Its groups are never divided. If it has none, detected replicates become the groups.
    test_size : float, default 0.25
        The fraction of the samples in the test set, as nearly as whole groups allow.
    method : {"stratified", "kennard_stone"}, default "stratified"
        "stratified" draws at random within each class, or within quantile bins of a continuous
        y, and puts each class of two or more groups in both sets. "kennard_stone" fills the
        calibration with the groups whose mean rows of X lie farthest apart. Its test set lies
        inside the calibration, so the test error tends to be optimistic.
    seed : int or None, default 0
        The seed of "stratified". None gives a new split in every call.

    Returns
    -------
    calibration, test : Dataset
        Each in the original row order. Their column "set", if it marked a split, has the new one.

    Warns
    -----
    UserWarning
        If the column "set" already marks a calibration set and a test set. Each `dataset` is
        reported once, however often it is split.

    Examples
    --------
    >>> import chemlesson as cl
    >>> calibration, test = cl.split_dataset(cl.simulate_mixtures(40))
    >>> len(calibration), len(test)
    (30, 10)
    """
    check_dataset(dataset)
    test_size = check_fraction("test_size", test_size, inclusive=False)
    check_choice("method", method, ("stratified", "kennard_stone"))
    rng = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
    check_table_size(*dataset.X.shape)
    if dataset not in _warned_datasets and has_marked_split(dataset.meta):
        warnings.warn(
            "The column 'set' already marks a split, and split_dataset makes a different one. "
            "To keep the marked split, write calibration, test = data.calibration, data.test.",
            stacklevel=2,
        )
        _warned_datasets.add(dataset)
    for name, column in (("y", dataset.y), ("groups", dataset.groups)):
        if column is not None:
            validate_column(column, name)
    X = dataset.X.astype(float).replace([np.inf, -np.inf], np.nan)
    target = _encode_response(dataset.y, len(X))
    if dataset.groups is None and len(X) and (found := detect_replicates(X, target)) is not None:
        dataset = dataset.assign(groups=pd.Series(found, X.index, name=DETECTED_GROUPS_NAME))
    groups = np.arange(len(X)) if dataset.groups is None else pd.factorize(dataset.groups)[0]
    if (n_groups := groups.max(initial=-1) + 1) < 2:
        raise ValueError(f"dataset must have at least 2 samples or groups; got {n_groups}.")

    if method == "kennard_stone":
        is_test = _select_by_kennard_stone(X, groups, test_size)[groups]
    else:
        is_test = _select_by_strata(target, groups, test_size, rng)[groups]
    if (marked := parse_set_labels(dataset.meta)) is not None:
        labels = pd.Series(np.where(is_test, "test", "calibration"), X.index)
        dataset = replace(dataset, meta=dataset.meta.assign(**{marked.name: labels}))
    return dataset.subset(~is_test), dataset.subset(is_test)


def _encode_response(y: pd.Series | None, n_samples: int) -> np.ndarray:
    """Return class indices (integers), or a continuous response (floats)."""
    if y is None:
        return np.zeros(n_samples, dtype=np.intp)
    indices, levels = pd.factorize(y, sort=True)
    if y.dtype.kind in "iuf":
        values = levels.to_numpy(dtype=float)
        if np.isinf(values).any():
            raise ValueError("y has an infinite value. Correct it, or drop that sample.")
        is_code = np.isin(values, range(len(values) + 1)).all()  # 0, 1, 2, ... or 1, 2, 3, ...
        if len(values) > (max(2, min(MAX_NUMERIC_STRATA, n_samples / 4)) if is_code else 2):
            return values[indices]
    check_class_count(len(levels))
    return indices


def _select_by_strata(
    target: np.ndarray, groups: IndexArray, test_size: float, rng: np.random.Generator
) -> BoolArray:
    """Return whether each group is in the test set."""
    shuffled = rng.permutation(groups.max() + 1)  # from here on, the order of the groups is random
    groups, strata, is_continuous = shuffled[groups], target, target.dtype.kind == "f"
    if is_continuous:
        ranks = pd.Series(target).groupby(groups).mean().rank(method="first").to_numpy(np.intp) - 1
        n_bins = np.clip(round(min(test_size, 1 - test_size) * len(ranks)), 1, MAX_NUMERIC_STRATA)
        strata = (ranks * n_bins // len(ranks))[groups]
    counts = np.zeros((len(shuffled), strata.max() + 1), dtype=np.intp)
    np.add.at(counts, (groups, strata), 1)

    # Start from the first groups of each stratum.
    by_stratum = pd.Series(shuffled).groupby(counts.argmax(axis=1))
    is_test = (by_stratum.cumcount() + 0.5 < test_size * by_stratum.transform("size")).to_numpy()
    is_required = (np.count_nonzero(counts, axis=0) > 1) & (not is_continuous)
    return _balance_split(counts, is_test.copy(), test_size, is_required)[shuffled]


def _balance_split(
    counts: IndexArray, is_test: BoolArray, test_size: float, is_required: BoolArray
) -> BoolArray:
    """Move or swap groups, given their rows in each stratum, while that improves the split."""
    totals, unit = counts.sum(axis=0), np.gcd.reduce(counts.sum(axis=1))
    expected = totals / totals.sum() * unit * np.rint(test_size * totals.sum() / unit)
    # Groups with equal counts are interchangeable, so only one on each side need be tried.
    kinds = pd.Series(np.unique(counts, axis=0, return_inverse=True)[1])
    while True:
        candidates = np.flatnonzero(~(2 * kinds + is_test).duplicated())
        sides = (candidates[is_test[candidates] == side][:MAX_SWAP_CANDIDATES] for side in (1, 0))
        moves: list[list[int]] = [[], *candidates[:, None].tolist(), *map(list, product(*sides))]
        tests = is_test @ counts + np.array([(1 - 2 * is_test[m]) @ counts[m] for m in moves])

        # In order of priority: both sets have rows, the calibration has every class, the test set
        # has every required one, and the counts are near the expected ones, the total above all.
        deviations, n_rows = tests - expected, tests.sum(axis=1)
        costs = deviations.sum(axis=1) ** 2 + (deviations**2).sum(axis=1) / 10
        n_absent = (2 * (tests == totals) + (tests == 0) * is_required).sum(axis=1)
        best = np.lexsort((costs.round(6), n_absent, n_rows % totals.sum() == 0))[0]
        if best == 0:
            return is_test
        is_test[moves[best]] ^= True


def _select_by_kennard_stone(X: pd.DataFrame, groups: IndexArray, test_size: float) -> BoolArray:
    """Return whether each group is in the test set: those that the max-min rule leaves."""
    sizes = np.bincount(groups)
    if len(sizes) ** 2 * max(X.shape[1], 50) > MAX_KENNARD_STONE_WORK:
        limit = int((MAX_KENNARD_STONE_WORK / max(X.shape[1], 50)) ** 0.5)
        raise ValueError(
            f"method='kennard_stone' takes up to {limit:,} samples or groups with "
            f"{X.shape[1]:,} variables; got {len(sizes):,}. Use method='stratified'."
        )
    means = X.groupby(groups).mean()
    points: FloatArray = np.nan_to_num(means.to_numpy() - means.mean().to_numpy())
    farthest = sklearn.metrics.pairwise_distances_chunked(
        points, reduce_func=lambda distances, _: distances.max(axis=1), working_memory=8
    )
    # Start at one end of the farthest pair, then add the group farthest from all selected ones.
    selected, norms = np.concatenate(list(farthest)).argmax(), np.vecdot(points, points)
    distances, n_remaining = np.full(len(sizes), np.inf), len(X)
    for n_selected in range(len(sizes) - 1):
        if n_selected >= 2 and n_remaining - sizes[selected] / 2 < test_size * len(X):
            break
        distances = np.minimum(distances, norms + norms[selected] - 2 * (points @ points[selected]))
        distances[selected] = -np.inf
        selected, n_remaining = distances.argmax(), n_remaining - sizes[selected]
    return distances > -np.inf

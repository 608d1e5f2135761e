"""Assignment of samples to folds, for one run of cross-validation or thousands at once."""

import warnings
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
import sklearn

from chemlesson.arrays import BoolArray, FloatArray, IndexArray, VectorLike
from chemlesson.checks import check_choice, check_fold_count, check_integer
from chemlesson.formatting import format_count, format_list
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.pipelines import Model

type Split = Literal["stratified", "shuffled", "interleaved", "consecutive"]
type Splitter = sklearn.model_selection.BaseCrossValidator
type FoldSpecification = (
    int | Literal["loo"] | VectorLike | Splitter | Iterable[tuple[VectorLike, VectorLike]]
)

SPLITS: tuple[Split, ...] = get_args(Split.__value__)
RANDOM_SPLITS = ("stratified", "shuffled")


class Folds(NamedTuple):
    """Training and test masks, with one row for each fit."""

    train: BoolArray  # (fits, samples)
    test: BoolArray  # (fits, samples)
    run: IndexArray  # (fits,), the index of the cross-validation run
    y_order: IndexArray | None = None  # (runs, samples), a permutation of y for each run

    @classmethod
    def from_labels(cls, labels: IndexArray, n_folds: int) -> Folds:
        """Create the masks from each sample's fold index, (runs, samples)."""
        test = (labels[:, None] == np.arange(n_folds)[:, None]).reshape(-1, labels.shape[1])
        return cls(~test, test, np.repeat(np.arange(len(labels)), n_folds))

    def select_fits(self, index: slice | BoolArray) -> Folds:
        """Return a subset of the fits."""
        return Folds(self.train[index], self.test[index], self.run[index], self.y_order)


def assign_folds(
    target: FloatArray | IndexArray,
    group_indices: IndexArray,
    n_folds: int,
    split: Split,
    rng: np.random.Generator,
    mask: BoolArray | None = None,
) -> IndexArray:
    """Return each sample's fold index, for each row of `target` (runs, samples).

    `target` holds class indices (integers) or a continuous response (floats). Samples of one
    group get the same fold. Those outside `mask` (runs, samples), if given, get −1.
    """
    n_runs, n_groups = len(target), group_indices.max() + 1
    run, position = np.arange(n_runs)[:, None], np.arange(n_groups)

    def sort_groups(keys: np.ndarray, *, stable: bool = True) -> IndexArray:
        return order[run, keys.argsort(axis=1, stable=stable)]

    # 1. Order the groups.
    order = np.tile(position, (n_runs, 1))
    if split in RANDOM_SPLITS:
        random_keys = rng.random((n_runs, 2, n_groups))
        order = random_keys[:, 0].argsort(axis=1)
    if split == "stratified":
        sizes = np.bincount(group_indices)
        group_means = target[:, group_indices.argsort(kind="stable")]
        if n_groups < len(group_indices):
            group_means = np.add.reduceat(group_means, sizes.cumsum() - sizes, axis=1) / sizes
        order = sort_groups(group_means[run, order])
    n_included: int | IndexArray = int(n_groups)
    if mask is not None:
        is_included = np.empty((n_runs, n_groups), dtype=bool)
        is_included[:, group_indices] = mask
        order = sort_groups(~is_included[run, order])
        n_included = is_included.sum(axis=1, keepdims=True)
    if split == "stratified" and target.dtype.kind == "f":  # shuffle each block of n_folds groups
        keys = np.where(position < n_included, position // n_folds + random_keys[:, 1], n_groups)
        order = sort_groups(keys, stable=False)

    # 2. Assign folds round-robin, or in contiguous blocks (longest first) if split="consecutive".
    fold = position % n_folds
    if split == "consecutive":
        length, remainder = np.divmod(n_included, n_folds)
        fold = np.maximum(position // (length + 1), (position - remainder) // length)
    labels = np.empty_like(order)
    labels[run, order] = np.where(position < n_included, fold, -1)
    return labels[:, group_indices]


class FoldGenerator:
    """The folds of any number of cross-validation runs, for each form that `folds` can take.

    With `detect_replicates`, a number of folds keeps likely replicates together for any `split`.
    """

    def __init__(
        self,
        inputs: ValidatedInputs,
        folds: FoldSpecification,
        split: Split,
        seed: int | None,
        *,
        detect_replicates: bool = False,
    ) -> None:
        self.inputs, self.split = inputs, check_choice("split", split, SPLITS)
        self.rng = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
        self.group_indices, self.has_inferred_groups = inputs.group_indices, False
        self._labels: IndexArray | None = None
        self._splitter: Splitter | None = None
        note = "" if inputs.groups is None else ", with groups kept together"
        folds = list(folds) if isinstance(folds, Iterator) else folds
        first = folds[0] if isinstance(folds, list | tuple) and folds else None
        is_split_list = isinstance(first, list | tuple) and len(first) == 2
        if isinstance(folds, str):
            check_choice("folds", folds, ["loo"])
            self._set_labels(self.group_indices)
            self.description = "leave-one-out" if inputs.groups is None else "leave-one-group-out"
        elif isinstance(folds, type):
            raise TypeError(f"folds must be a splitter, not its class. Pass {folds.__name__}(5).")
        elif hasattr(folds, "get_n_splits") or is_split_list:
            self._set_splitter(folds)
            self.description = f"{format_count(self.n_folds, 'fold')} from {self._source}{note}"
        elif pd.api.types.is_list_like(folds):
            self._set_labels(pd.factorize(inputs.align_column(folds, "folds"))[0])
            self.description = f"{self.n_folds} given folds{note}"
        else:
            self._set_count(check_integer("folds", folds, 2), detect_replicates)
            if self.has_inferred_groups:
                n_groups = self.group_indices.max() + 1
                note = f", with likely replicates kept together in {n_groups} groups"
            self.description = f"{self.n_folds} {split} folds{note}"
        check_fold_count("folds", self.n_folds, len(inputs.y))

    def generate(self, n_runs: int = 1, y_order: IndexArray | None = None) -> Folds:
        """Return the next runs. `y_order` (runs, samples) permutes y before stratification."""
        y = self.inputs.target
        target = np.broadcast_to(y, (n_runs, len(y))) if y_order is None else y[y_order]
        if self._splitter is not None:
            runs = [self._run_splitter(self._splitter, row) for row in target]
            train, test = np.concatenate(runs).swapaxes(0, 1)
            folds = Folds(train, test, np.repeat(np.arange(n_runs), list(map(len, runs))))
        elif self._labels is not None:
            folds = Folds.from_labels(np.tile(self._labels, (n_runs, 1)), self.n_folds)
        else:
            labels = assign_folds(target, self.group_indices, self.n_folds, self.split, self.rng)
            folds = Folds.from_labels(labels, self.n_folds)
        if not hasattr(self, "first_run"):
            self.first_run = folds.select_fits(folds.run == 0)
        return folds._replace(y_order=y_order)

    def copy(self, inputs: ValidatedInputs) -> Self:
        """Return a generator of the same folds from now on, for another model on these samples."""
        return deepcopy(self, {id(self.inputs): inputs})

    def fit_model(self, n_components: int) -> Model:
        """Return a copy of the model with `n_components`, fitted to all samples."""
        return self.inputs.fit_model(n_components, self.group_indices)

    def get_warnings(self) -> list[str]:
        """Check the first run for untested samples, rare classes and divided replicates."""
        inputs, folds = self.inputs, self.first_run
        messages, tested = [], np.flatnonzero(folds.test.any(axis=0))
        if len(tested) < len(inputs.y):
            messages.append(
                f"Only {len(tested)} of the {len(inputs.y)} samples were ever held out."
            )
        if inputs.classes is not None:
            is_member = inputs.target[:, None] == np.arange(len(inputs.classes))
            is_covered = (folds.train @ is_member).all(axis=0) & is_member[tested].any(axis=0)
            if len(missing := inputs.classes[~is_covered]):
                fix = "Add specimens of it" if self.has_inferred_groups else "Use stratified folds"
                messages.append(
                    f"Class {format_list(missing)} is never tested, or is missing from a fold's "
                    f"training rows. {fix}."
                )
        if inputs.classes is not None and self.has_inferred_groups:
            specimen_counts = pd.Series(self.group_indices).groupby(inputs.target).nunique()
            messages += [
                f"Class {format_list([label])} seems to be replicates of only 2 specimens, so a "
                "fold learns it from one, and its result is unreliable. Add specimens of it or, if "
                "its rows are independent, give each its own group label."
                for label in inputs.classes[specimen_counts.to_numpy() == 2]
            ]
        return messages + self._get_replicate_warnings()

    def _get_replicate_warnings(self) -> list[str]:
        specimens, folds = self.inputs.replicate_indices, self.first_run
        if specimens is None:
            return []
        is_divided = np.zeros(len(specimens), dtype=bool)
        for train, test in zip(folds.train, folds.test, strict=True):
            is_divided[test] |= np.isin(specimens[test], specimens[train])
        if not is_divided.any():
            return []
        rows = format_count(int(is_divided.sum()), "row")
        example = self.inputs.X.index[specimens == specimens[is_divided.argmax()]]
        return [
            f"Likely replicates straddle the folds ({rows}, such as {format_list(example, 3)}), "
            "which makes the error too low. If they are replicates, give them one group label."
        ]

    def _set_count(self, n_folds: int, detect_replicates: bool) -> None:
        inputs, n_groups = self.inputs, int(self.group_indices.max()) + 1
        if n_folds > n_groups:
            raise ValueError(
                f"folds={n_folds} exceeds the number of {inputs.unit_name}s ({n_groups}). "
                f'Use folds={n_groups} or fewer, or folds="loo".'
            )
        self.is_random = self.split in RANDOM_SPLITS and n_folds < n_groups  # whether runs differ
        if detect_replicates or self.split == "stratified":
            self.group_indices = inputs.specimen_indices
            self.has_inferred_groups = int(self.group_indices.max()) + 1 < n_groups
        # Inferred groups may leave fewer folds, but they never make a call fail.
        self.n_folds = min(n_folds, int(self.group_indices.max()) + 1)

    def _set_labels(self, labels: IndexArray) -> None:
        self._labels, self.n_folds, self.is_random = labels, int(labels.max()) + 1, False
        if self.n_folds < 2:
            raise ValueError("folds has only one distinct label. Give two labels or more.")
        if len(set(zip(self.group_indices, labels, strict=True))) > self.group_indices.max() + 1:
            raise ValueError(
                "folds divides a group. Give all samples of a group the same fold label, "
                "or give a number of folds."
            )

    def _set_splitter(self, folds: FoldSpecification) -> None:
        self._source = type(folds).__name__ if hasattr(folds, "split") else "a list of splits"
        if "Stratified" in self._source and self.inputs.classes is None:
            raise ValueError(
                f"folds={self._source} needs classes, but y is continuous. Give a number "
                "of folds, which are stratified along y."
            )
        self._splitter = splitter = deepcopy(sklearn.model_selection.check_cv(folds))
        # A splitter's own seed gives the first run, and `rng` seeds the others.
        self._needs_seed = getattr(splitter, "random_state", None) is None
        self.is_random = hasattr(splitter, "random_state") and getattr(splitter, "shuffle", True)
        self.n_folds = splitter.get_n_splits(self.inputs.X, self.inputs.y, self.group_indices)

    def _run_splitter(self, splitter: Splitter, target: np.ndarray) -> BoolArray:
        """Return the training and test masks of one run, (folds, 2, samples)."""
        if self.is_random and self._needs_seed:
            splitter.random_state = int(self.rng.integers(2**32))
        self._needs_seed = True
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits = list(splitter.split(self.inputs.X, target, self.inputs.groups))
        masks = np.zeros((len(splits), 2, len(target)), dtype=bool)
        for mask, split in zip(masks, splits, strict=True):
            train, test = map(self._validate_indices, split)
            mask[0, train] = mask[1, test] = True
            if np.isin(self.group_indices[test], self.group_indices[train]).any():
                raise ValueError(
                    f"folds ({self._source}) puts the same {self.inputs.unit_name} on both "
                    "sides of a fold. Use a splitter such as GroupKFold, or a number of folds."
                )
        return masks

    def _validate_indices(self, indices: IndexArray | BoolArray) -> IndexArray:
        n_samples = len(self.group_indices)
        try:
            positions = np.arange(n_samples)[np.asarray(indices)]
        except IndexError:
            positions = np.arange(0)
        if positions.ndim != 1 or len(positions) == 0:
            raise ValueError(
                f"folds ({self._source}) must give each fold training and test indices "
                f"from 0 to {n_samples - 1}; got {format_list(np.ravel(indices)) or 'none'}."
            )
        if len(np.unique(positions)) < len(positions):
            raise ValueError(
                f"folds ({self._source}) repeats an index within a fold, as a bootstrap "
                "does. Each sample can be used once: use ShuffleSplit, or a number of folds."
            )
        return positions

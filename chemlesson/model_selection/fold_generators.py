"""One generator of folds for each form that the `folds` parameter can take."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from chemlesson.arrays import BoolArray, FloatArray, IndexArray, VectorLike
from chemlesson.checks import check_choice, check_integer
from chemlesson.formatting import format_count, format_list
from chemlesson.limits import check_fold_count
from chemlesson.model_selection.folds import RANDOM_SPLITS, SPLITS, Folds, Split, assign_folds
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.pipelines import Model


@runtime_checkable
class Splitter(Protocol):
    """The interface of scikit-learn's cross-validators."""

    def split(
        self, X: pd.DataFrame, y: np.ndarray, groups: pd.Series | None
    ) -> Iterable[tuple[IndexArray, IndexArray]]: ...

    def get_n_splits(self, X: pd.DataFrame, y: pd.Series, groups: IndexArray) -> int: ...


type FoldSpecification = (
    int | Literal["loo"] | VectorLike | Splitter | Iterable[tuple[VectorLike, VectorLike]]
)


@dataclass(eq=False)
class FoldGenerator(ABC):
    """A source of folds for any number of cross-validation runs."""

    inputs: ValidatedInputs
    split: Split
    rng: np.random.Generator
    n_folds: int = field(init=False)
    is_random: bool = field(init=False)  # whether runs differ from each other
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.group_indices, self.has_inferred_groups = self.inputs.group_indices, False
        self.group_note = "" if self.inputs.groups is None else ", with groups kept together"

    def copy(self) -> Self:
        """Return a generator that yields the same folds from now on."""
        return copy.deepcopy(self, {id(self.inputs): self.inputs})

    def fit_model(self, n_components: int) -> Model:
        """Return a copy of the model with `n_components`, fitted to all samples."""
        return self.inputs.fit_model(n_components, self.group_indices)

    @property
    def description(self) -> str:
        """The folds in a few words, for summaries."""
        return self.name + self.group_note

    def generate(self, n_runs: int = 1, y_order: IndexArray | None = None) -> Folds:
        """Return the next runs. `y_order` (runs, samples) permutes y before stratification."""
        target = self.inputs.target
        shape = (n_runs, len(target))
        folds = self._generate(
            np.broadcast_to(target, shape) if y_order is None else target[y_order]
        )
        if not hasattr(self, "first_run"):
            self.first_run = folds.select_fits(folds.run == 0)
        return folds

    @abstractmethod
    def _generate(self, target: FloatArray | IndexArray) -> Folds:
        """Return one run for each row of `target`."""


@dataclass(eq=False)
class CountFolds(FoldGenerator):
    """A number of folds, assigned according to `split`."""

    max_folds: int
    detect_replicates: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        inputs, n_folds = self.inputs, self.max_folds
        n_groups = int(self.group_indices.max()) + 1
        if n_folds > n_groups:
            raise ValueError(
                f"folds={n_folds} exceeds the number of {inputs.unit_name}s ({n_groups}). "
                f'Use folds={n_groups} or fewer, or folds="loo".'
            )
        # Inferred groups may leave fewer folds, but they never make a call fail.
        self.is_random = self.split in RANDOM_SPLITS and n_folds < n_groups
        may_infer_groups = self.detect_replicates and inputs.groups is None
        if may_infer_groups and inputs.replicate_indices is not None:
            self.group_indices, self.has_inferred_groups = inputs.replicate_indices, True
            n_groups = int(self.group_indices.max()) + 1
            self.group_note = f", with likely replicates kept together in {n_groups} groups"
        self.n_folds = min(n_folds, n_groups)
        self.name = f"{self.n_folds} {self.split} folds"

    def _generate(self, target: FloatArray | IndexArray) -> Folds:
        labels = assign_folds(target, self.group_indices, self.n_folds, self.split, self.rng)
        return Folds.from_labels(labels, self.n_folds)


@dataclass(eq=False)
class LabelFolds(FoldGenerator):
    """A fold index for each sample, or leave-one-out if `labels` is None."""

    labels: IndexArray | None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._labels = self.group_indices if self.labels is None else self.labels
        self.n_folds, self.is_random = int(self._labels.max()) + 1, False
        self.name = f"{self.n_folds} given folds"
        if self.labels is None:
            self.name = "leave-one-out" if self.inputs.groups is None else "leave-one-group-out"
            self.group_note = ""
        if self.n_folds < 2:
            raise ValueError("folds has only one distinct label. Give two labels or more.")
        n_pairs = len(np.unique(self.group_indices * self.n_folds + self._labels))
        if n_pairs > self.group_indices.max() + 1:
            raise ValueError(
                "folds divides a group. Give all samples of a group the same fold label, "
                "or give a number of folds."
            )

    def _generate(self, target: FloatArray | IndexArray) -> Folds:
        return Folds.from_labels(np.tile(self._labels, (len(target), 1)), self.n_folds)


@dataclass(eq=False)
class SplitterFolds(FoldGenerator):
    """The folds of a scikit-learn splitter."""

    _splitter: Splitter
    _splitter_name: str

    def __post_init__(self) -> None:
        super().__post_init__()
        inputs, splitter = self.inputs, self._splitter
        self._splitter = copy.deepcopy(splitter)
        if "Stratified" in self._splitter_name and inputs.classes is None:
            raise ValueError(
                f"folds={self._splitter_name} needs classes, but y is continuous. Give a number "
                "of folds, which are stratified along y."
            )
        # A splitter's own seed gives the first run, and `rng` seeds the others.
        self._needs_seed = getattr(splitter, "random_state", None) is None
        self.is_random = hasattr(splitter, "random_state") and getattr(splitter, "shuffle", True)
        self.n_folds = splitter.get_n_splits(inputs.X, inputs.y, self.group_indices)
        self.name = f"{format_count(self.n_folds, 'fold')} from {self._splitter_name}"

    def _generate(self, target: FloatArray | IndexArray) -> Folds:
        runs = [self._generate_masks(row) for row in target]
        train, test = np.concatenate(runs).swapaxes(0, 1)
        return Folds(train, test, np.repeat(np.arange(len(runs)), list(map(len, runs))))

    def _generate_masks(self, target: np.ndarray) -> BoolArray:
        """Return the training and test masks of one run, (folds, 2, samples)."""
        if self.is_random and self._needs_seed:
            vars(self._splitter)["random_state"] = int(self.rng.integers(2**32))
        self._needs_seed = True
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits = list(self._splitter.split(self.inputs.X, target, self.inputs.groups))
        masks = np.zeros((len(splits), 2, len(target)), dtype=bool)
        for mask, split in zip(masks, splits, strict=True):
            train, test = map(self._validate_indices, split)
            mask[0, train] = mask[1, test] = True
            if np.isin(self.group_indices[test], self.group_indices[train]).any():
                raise ValueError(
                    f"folds ({self._splitter_name}) puts the same {self.inputs.unit_name} on both "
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
                f"folds ({self._splitter_name}) must give each fold training and test indices "
                f"from 0 to {n_samples - 1}; got {format_list(np.ravel(indices)) or 'none'}."
            )
        if len(np.unique(positions)) < len(positions):
            raise ValueError(
                f"folds ({self._splitter_name}) repeats an index within a fold, as a bootstrap "
                "does. Each sample can be used once: use ShuffleSplit, or a number of folds."
            )
        return positions


def create_fold_generator(
    inputs: ValidatedInputs, folds: FoldSpecification, split: Split, seed: int | None
) -> FoldGenerator:
    """Validate `folds`, `split` and `seed`, and return the matching generator."""
    check_choice("split", split, SPLITS)
    rng = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
    folds = list(folds) if isinstance(folds, Iterator) else folds
    generator: FoldGenerator
    if isinstance(folds, str):
        check_choice("folds", folds, ["loo"])
        generator = LabelFolds(inputs, split, rng, None)
    elif isinstance(folds, type):
        raise TypeError(f"folds must be a splitter, not its class. Pass {folds.__name__}(5).")
    elif isinstance(folds, Splitter):
        generator = SplitterFolds(inputs, split, rng, folds, type(folds).__name__)
    elif (
        isinstance(folds, list | tuple)
        and folds
        and isinstance(folds[0], list | tuple)
        and len(folds[0]) == 2
    ):
        generator = SplitterFolds(inputs, split, rng, check_cv(folds), "a list of splits")
    elif pd.api.types.is_list_like(folds):
        labels = pd.factorize(inputs.align_column(folds, "folds"))[0]
        generator = LabelFolds(inputs, split, rng, labels)
    else:
        n_folds = check_integer("folds", folds, 2)
        generator = CountFolds(inputs, split, rng, n_folds, detect_replicates=split == "stratified")
    check_fold_count("folds", generator.n_folds, len(inputs.y))
    return generator

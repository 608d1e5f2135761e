"""Nested cross-validation: the error of selecting a model and then fitting it."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import BoolArray, FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import check_choice, check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.limits import MAX_REPEATS, check_fold_count
from chemlesson.model_selection.accumulator import LossAccumulator
from chemlesson.model_selection.cautions import get_fold_warnings, get_limit_warnings
from chemlesson.model_selection.comparison import select_candidate, validate_candidates
from chemlesson.model_selection.curves import RULES, Rule, compute_error_curves, select_n_components
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.fold_generators import (
    FoldGenerator,
    FoldSpecification,
    create_fold_generator,
)
from chemlesson.model_selection.folds import RANDOM_SPLITS, Folds, Split, assign_folds
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.metrics import (
    compute_accuracies,
    compute_auc,
    compute_confusion_matrix,
    compute_rmse,
    describe_accuracies,
    tabulate_decision_values,
)
from chemlesson.models.pipelines import Model
from chemlesson.models.targets import decode_classes
from chemlesson.progress import track_progress
from chemlesson.result import PlotFunctions, Result, SummaryParts


def nested_cv(
    model: Model | Mapping[str, Model],
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    inner_folds: int = 5,
    inner_repeats: int = 10,
    folds: FoldSpecification = 7,
    split: Split = "stratified",
    groups: VectorLike | None = None,
    seed: int | None = 0,
    rule: Rule = "elbow",
) -> NestedCV:
    """Select the model inside each fold, so that no sample helps to choose its own.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, a Pipeline that ends in one, or a dict of such candidates
        Every number of components up to its `n_components` is tried. Among candidates, each outer
        fold chooses as `compare_models` does. Preprocessing is fitted to the training rows.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
    inner_folds : int, default 5
        The number of folds into which `split` divides the training rows of each outer fold.
    inner_repeats : int, default 10
        The number of inner fold assignments on which candidates are compared. A single model
        gets one.
    folds : int, "loo", array of shape (n_samples,) or scikit-learn splitter, default 7
        The number of folds, leave-one-out, each sample's fold label, or (train, test) indices.
    split : {"stratified", "shuffled", "interleaved", "consecutive"}, default "stratified"
        How samples are assigned to a number of folds. Without `groups`, "stratified" also keeps
        likely replicates together.
    groups : Series or array of shape (n_samples,), optional
        Samples with the same label are held out together.
    seed : int or None, default 0
        The seed of the fold assignment. None gives new folds in every call.
    rule : {"elbow", "minimum"}, default "elbow"
        Select the fewest components whose RMSECV is within sd(residuals) / √n of the lowest,
        or whose MSEP is within 0.1% of the lowest.

    Returns
    -------
    NestedCV
        With the nested `rmse` and `q2`, each outer fold's number of components in `sizes` and its
        candidate in `choices`, `lowest_rmsecv` for comparison, `predicted` and `cautions`. For
        classes also `accuracy`, `balanced_accuracy`, `auc`, `confusion` and `decision_values`.

    Examples
    --------
    >>> import chemlesson as cl
    >>> cl.nested_cv(cl.PLS(6), cl.simulate_mixtures()).sizes.tolist()
    [2, 2, 2, 2, 2, 2, 2]
    """
    check_choice("rule", rule, RULES)
    check_integer("inner_folds", inner_folds, 2)
    check_integer("inner_repeats", inner_repeats, 1, MAX_REPEATS)
    candidates = validate_candidates(
        model if isinstance(model, Mapping) else {"": model}, X, y, groups
    )
    inputs = next(iter(candidates.values()))
    generator = create_fold_generator(inputs, folds, split, seed)
    outer = generator.generate()
    inner_folds = _resolve_inner_folds(generator, outer, inner_folds)
    if isinstance(model, Mapping):
        n_repeats = inner_repeats if split in RANDOM_SPLITS else 1
        selections = _select_candidates(candidates, generator, outer, inner_folds, n_repeats, rule)
    else:
        selections = [("", n) for n in _select_components(generator, outer, inner_folds, rule)]
    choices, sizes = (
        pd.Series(column).rename_axis("fold") for column in zip(*selections, strict=True)
    )

    fold, sample = np.nonzero(outer.test)
    responses, decision_values = np.zeros((2, len(sample), inputs.Y.shape[1]))
    lowest_rmsecv, limit_warnings = np.inf, []
    for name, candidate in candidates.items():
        with FoldExecutor(
            candidate, generator.n_folds, class_groups=generator.group_indices
        ) as executor:
            predictions = executor.predict(outer)
        rows = np.flatnonzero(choices.to_numpy()[fold] == name)
        n_components = sizes.to_numpy()[fold[rows]]
        responses[rows] = predictions.predicted[n_components, :, rows]
        if inputs.classes is not None:
            decision_values[rows] = predictions.decision_values[n_components, :, rows]
        rmsecv = compute_rmse(predictions.reference, predictions.predicted)
        if rmsecv.min() < lowest_rmsecv:
            lowest_rmsecv, limit_warnings = (
                rmsecv.min(),
                get_limit_warnings(rmsecv**2, inputs.X.shape[1]),
            )
    order = sample.argsort(kind="stable")
    return NestedCV(
        rmse=float(compute_rmse(inputs.Y[sample], responses)),
        sizes=sizes.rename("n_components"),
        choices=choices.rename("candidate") if isinstance(model, Mapping) else None,
        lowest_rmsecv=float(lowest_rmsecv),
        _generator=generator,
        _sample=sample[order],
        _values=(responses if inputs.classes is None else decision_values)[order],
        _limit_warnings=limit_warnings,
    )


def _select_components(
    generator: FoldGenerator, outer: Folds, n_folds: int, rule: Rule
) -> list[int]:
    """Return the number of components that each outer fold selects."""
    inputs, selected = generator.inputs, list[int]()
    with FoldExecutor(inputs, generator.n_folds * n_folds) as executor:
        for n_outer in executor.get_block_sizes(len(outer.train), n_folds):
            train = outer.train[len(selected) : len(selected) + n_outer]
            inner = executor.predict(_create_inner_folds(generator, train, n_folds))
            selected.extend(select_n_components(compute_error_curves(inner, len(inputs.y)), rule))
    return selected


def _select_candidates(
    candidates: Mapping[str, ValidatedInputs],
    generator: FoldGenerator,
    outer: Folds,
    n_folds: int,
    n_repeats: int,
    rule: Rule,
) -> list[tuple[str, int]]:
    """Return the candidate, and its number of components, that each outer fold selects."""
    n_fits, selections = len(outer.train) * n_folds * n_repeats, []
    with track_progress(len(outer.train), "fold") as progress_bar, ExitStack() as stack:
        executors = [stack.enter_context(FoldExecutor(c, n_fits)) for c in candidates.values()]
        for train in outer.train:
            losses = {name: LossAccumulator(candidate) for name, candidate in candidates.items()}
            for n_runs in executors[0].get_block_sizes(n_repeats, n_folds):
                inner = _create_inner_folds(generator, np.tile(train, (n_runs, 1)), n_folds)
                for executor, loss in zip(executors, losses.values(), strict=True):
                    loss.add_runs(executor.predict(inner))
            selections.append(select_candidate(losses, rule))
            progress_bar.update()
    return selections


def _resolve_inner_folds(generator: FoldGenerator, outer: Folds, inner_folds: int) -> int:
    """Check `inner_folds` against the limits, and reduce it if inferred groups are too few."""

    def count_groups(group_indices: IndexArray) -> int:
        return min(len(np.unique(group_indices[train])) for train in outer.train)

    check_fold_count("inner_folds", inner_folds, outer.train.shape[1])
    if inner_folds * len(outer.train) > MAX_REPEATS:
        raise ValueError(
            f"inner_folds={inner_folds} in each of {len(outer.train):,} outer folds exceeds the "
            f"limit of {MAX_REPEATS:,} fits. Use inner_folds=10."
        )
    if inner_folds > (n_groups := count_groups(generator.inputs.group_indices)):
        raise ValueError(
            f"inner_folds={inner_folds} exceeds the number of {generator.inputs.unit_name}s that "
            f"an outer fold trains on ({n_groups}). Use fewer inner folds, or more outer ones."
        )
    return min(inner_folds, max(2, count_groups(generator.group_indices)))


def _create_inner_folds(generator: FoldGenerator, train: BoolArray, n_folds: int) -> Folds:
    """Return one run of folds within each row of `train`."""
    target, group_indices = (
        np.broadcast_to(generator.inputs.target, train.shape),
        generator.group_indices,
    )
    if any(np.ptp(group_indices[rows]) == 0 for rows in train):  # one inferred group is left
        group_indices = generator.inputs.group_indices
    labels = assign_folds(target, group_indices, n_folds, generator.split, generator.rng, train)
    inner = Folds.from_labels(labels, n_folds)
    return Folds(inner.train & train[inner.run], inner.test, inner.run)


@dataclass(frozen=True, eq=False, repr=False)
class NestedCV(Result):
    """The result of `nested_cv`.

    Attributes
    ----------
    rmse : float
        The error pooled over the outer folds.
    sizes : Series
        The number of components selected in each outer fold.
    choices : Series or None
        The candidate selected in each outer fold, if there were candidates.
    lowest_rmsecv : float
        The lowest error that a plain cross-validation on the outer folds reports.
    """

    rmse: float
    sizes: pd.Series
    choices: pd.Series | None
    lowest_rmsecv: float
    _generator: FoldGenerator
    _sample: IndexArray
    _values: FloatArray  # (predictions, responses): predictions, or for classes decision values
    _limit_warnings: list[str]

    @property
    def _inputs(self) -> ValidatedInputs:
        return self._generator.inputs

    @property
    def q2(self) -> float:
        """1 − the nested MSEP / the variance of y."""
        return 1 - self.rmse**2 / self._inputs.y_variance

    @property
    def reference(self) -> pd.Series:
        """The reference value or class for each row of `predicted`."""
        return self._inputs.y.iloc[self._sample]

    @property
    def predicted(self) -> pd.Series:
        """Each sample's value or class, as its outer fold predicted it."""
        classes, reference = self._inputs.classes, self.reference
        values = self._values[:, 0] if classes is None else classes[decode_classes(self._values)]
        return pd.Series(values, reference.index, name=reference.name)

    @property
    def decision_values(self) -> pd.Series | pd.DataFrame | None:
        """As in the result of `cross_validate`, or None for a continuous response."""
        if self._inputs.classes is None:
            return None
        return tabulate_decision_values(self._values, self.reference.index, self._inputs.classes)

    @property
    def confusion(self) -> pd.DataFrame | None:
        """The confusion matrix with the true class in rows, or None for a continuous response."""
        if self._inputs.classes is None:
            return None
        return compute_confusion_matrix(*self._class_indices, self._inputs.classes)

    @property
    def _class_indices(self) -> tuple[IndexArray, IndexArray]:
        return self._inputs.target[self._sample], decode_classes(self._values)

    @property
    def accuracy(self) -> float | None:
        """The fraction classified correctly, or None for a continuous response."""
        return (
            None
            if self._inputs.classes is None
            else float(compute_accuracies(*self._class_indices)[0])
        )

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean of the classes' sensitivities, or None for a continuous response."""
        return (
            None
            if self._inputs.classes is None
            else float(compute_accuracies(*self._class_indices)[1])
        )

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve, as in `cross_validate`; None for a continuous response."""
        if self._inputs.classes is None:
            return None
        return compute_auc(self._inputs.Y[self._sample], self._values)

    @property
    def cautions(self) -> list[str]:
        """Warnings about the result, the component limit and the folds."""
        messages = ["This way of building a model does not beat the mean."] * (self.q2 <= 0)
        return messages + self._limit_warnings + get_fold_warnings(self._generator)

    def _get_summary_parts(self) -> SummaryParts:
        inputs, folds = self._inputs, self._generator.description
        parts: SummaryParts = [
            f"{inputs.description}, with the components chosen anew inside each of {folds}.",
            f"Nested RMSE {format_number(self.rmse)} (Q² {self.q2:z.3f}), beside a lowest plain "
            "RMSECV of "
            f"{format_number(self.lowest_rmsecv)}. The number of components ran from "
            f"{self.sizes.min()} to {self.sizes.max()}.",
        ]
        if self.choices is not None:
            counts = (f"{format_list([k])} in {n}" for k, n in self.choices.value_counts().items())
            parts[0] = (
                f"Candidates on {format_count(len(inputs.y), 'sample')}, chosen anew inside each "
                f"of {folds}: {', '.join(counts)}."
            )
        if inputs.classes is not None:
            accuracy, balanced = map(float, compute_accuracies(*self._class_indices))
            accuracies = describe_accuracies(accuracy, balanced, len(inputs.classes))
            parts.append(f"{accuracies}, AUC {self.auc:.3f}.")
        return [*parts, *self.cautions]

    def _get_plot_functions(self) -> PlotFunctions:
        limit = max(self._inputs.estimator.n_components, self.sizes.max())
        functions: PlotFunctions = [
            lambda ax: plots.size_shares(ax, self.sizes, limit, None, "outer folds")
        ]
        if self._inputs.classes is None:
            sets, title = (
                {"": (self._inputs.Y[self._sample], self._values)},
                f"Nested RMSE {self.rmse:.3g}",
            )
            functions.append(lambda ax: plots.agreement(ax, sets, self._inputs.y.name, title))
        return functions

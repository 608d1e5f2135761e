"""Nested cross-validation: the error of selecting a model and then fitting it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import BoolArray, FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import MAX_REPEATS, check_choice, check_fold_count, check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.model_selection.comparison import select_candidates, validate_candidates
from chemlesson.model_selection.curves import (
    RULES,
    ErrorCurves,
    Rule,
    compute_error_curves,
    get_limit_warnings,
)
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import (
    RANDOM_SPLITS,
    FoldGenerator,
    Folds,
    FoldSpecification,
    Split,
    assign_folds,
)
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.metrics import OutOfFoldResult, compute_rmse
from chemlesson.models.pipelines import Model
from chemlesson.result import PlotFunctions, SummaryParts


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
    generator = FoldGenerator(inputs, folds, split, seed)
    outer = generator.generate()
    inner_folds = _resolve_inner_folds(generator, outer, inner_folds)
    n_repeats = inner_repeats if isinstance(model, Mapping) and split in RANDOM_SPLITS else 1

    # 1. Choose a candidate and its number of components within each outer fold's training rows.
    curves = [
        _compute_inner_curves(candidate, generator, outer, inner_folds, n_repeats)
        for candidate in candidates.values()
    ]
    best_indices, sizes, _ = select_candidates(curves, rule)
    sizes = sizes[best_indices, np.arange(len(best_indices))]

    # 2. Predict each outer fold's test rows with its choice.
    fold, sample = np.nonzero(outer.test)
    (responses, values), plain_curves = np.zeros((2, len(sample), inputs.Y.shape[1])), []
    for index, candidate in enumerate(candidates.values()):
        rows = np.flatnonzero(best_indices[fold] == index)
        class_groups = generator.group_indices if len(rows) else None
        with FoldExecutor(candidate, generator.n_folds, class_groups=class_groups) as executor:
            predictions = executor.predict(outer)
        responses[rows] = predictions.predicted[sizes[fold[rows]], :, rows]
        values[rows] = predictions.values[sizes[fold[rows]], :, rows]
        plain_curves.append(compute_rmse(predictions.reference, predictions.predicted))
    names, order = list(candidates), sample.argsort(kind="stable")
    choices = pd.Series([names[i] for i in best_indices], name="candidate").rename_axis("fold")
    return NestedCV(
        rmse=float(compute_rmse(inputs.Y[sample], responses)),
        sizes=pd.Series(sizes, choices.index, name="n_components"),
        choices=choices if isinstance(model, Mapping) else None,
        generator=generator,
        _sample=sample[order],
        _values=values[order],
        _lowest_curve=min(plain_curves, key=np.min),
    )


def _compute_inner_curves(
    candidate: ValidatedInputs, generator: FoldGenerator, outer: Folds, n_folds: int, n_repeats: int
) -> ErrorCurves:
    """Return one curve for each outer fold: the mean over `n_repeats` inner fold assignments."""
    generator, n_outer = generator.copy(candidate), len(outer.train)  # the same folds for all
    sums = np.zeros((n_outer, 2, candidate.estimator.n_components + 1))
    with FoldExecutor(candidate, n_outer * n_repeats * n_folds) as executor:
        for runs in executor.split_runs(n_outer * n_repeats, n_folds):
            outer_indices = np.array(runs) // n_repeats
            inner = _create_inner_folds(generator, outer.train[outer_indices], n_folds)
            curves = compute_error_curves(executor.predict(inner), len(candidate.y))
            np.add.at(sums, outer_indices, np.stack(curves, axis=1))
    return ErrorCurves(*sums.swapaxes(0, 1) / n_repeats)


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
    target = np.broadcast_to(generator.inputs.target, train.shape)
    group_indices = generator.group_indices
    if any(np.ptp(group_indices[rows]) == 0 for rows in train):  # one inferred group is left
        group_indices = generator.inputs.group_indices
    labels = assign_folds(target, group_indices, n_folds, generator.split, generator.rng, train)
    inner = Folds.from_labels(labels, n_folds)
    return Folds(inner.train & train[inner.run], inner.test, inner.run)


class NestedCV(OutOfFoldResult):
    """The result of `nested_cv`.

    Attributes
    ----------
    rmse : float
        The error pooled over the outer folds.
    sizes : Series
        The number of components selected in each outer fold.
    choices : Series or None
        The candidate selected in each outer fold, if there were candidates.
    """

    rmse: float
    sizes: pd.Series
    choices: pd.Series | None
    _lowest_curve: FloatArray  # the plain RMSECV curve with the lowest minimum

    @property
    def lowest_rmsecv(self) -> float:
        """The lowest error that a plain cross-validation on the outer folds reports."""
        return float(self._lowest_curve.min())

    @property
    def q2(self) -> float:
        """1 − the nested MSEP / the variance of y."""
        return 1 - self.rmse**2 / self._inputs.y_variance

    @property
    def accuracy(self) -> float:
        """The fraction classified correctly."""
        return float(np.trace(self.confusion) / len(self._sample))

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the classes' sensitivities."""
        return float(self.sensitivity.mean())

    @property
    def cautions(self) -> list[str]:
        """Warnings about the result, the component limit and the folds."""
        messages = ["This way of building a model does not beat the mean."] if self.q2 <= 0 else []
        messages += get_limit_warnings(self._lowest_curve**2, self._inputs)
        return messages + self.generator.get_warnings()

    def _get_summary_parts(self) -> SummaryParts:
        inputs, folds = self._inputs, self.generator.description
        parts: SummaryParts = [
            f"{inputs.description}, with the components chosen anew inside each of {folds}.",
            f"Nested RMSE {format_number(self.rmse)} (Q² {self.q2:z.3f}), beside a lowest plain "
            f"RMSECV of {format_number(self.lowest_rmsecv)}. The number of components ran from "
            f"{self.sizes.min()} to {self.sizes.max()}.",
        ]
        if self.choices is not None:
            counts = (f"{format_list([k])} in {n}" for k, n in self.choices.value_counts().items())
            parts[0] = (
                f"Candidates on {format_count(len(inputs.y), 'sample')}, chosen anew inside each "
                f"of {folds}: {', '.join(counts)}."
            )
        if inputs.classes is not None:
            parts.append(self._describe_accuracy())
        return [*parts, *self.cautions]

    def _get_plot_functions(self) -> PlotFunctions:
        limit = max(self._inputs.estimator.n_components, self.sizes.max())
        sets, title = {"": self.get_encoded_pair()}, f"Nested RMSE {self.rmse:.3g}"
        functions: PlotFunctions = [
            lambda ax: plots.size_shares(ax, self.sizes, limit, None, "outer folds"),
            lambda ax: plots.agreement(ax, sets, self._inputs.y.name, title),
        ]
        return functions if self._inputs.classes is None else functions[:1]

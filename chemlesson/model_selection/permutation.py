"""The permutation test: the cross-validated error, compared with that for permuted y."""

import numpy as np

import chemlesson.plots as plots
from chemlesson.arrays import FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import MAX_REPEATS, check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_number
from chemlesson.model_selection.curves import compute_error_curves
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import FoldGenerator, FoldSpecification, Split
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.pipelines import Model
from chemlesson.result import PlotFunctions, Result, SummaryParts


def permutation_test(
    model: Model,
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    permutations: int = 999,
    folds: FoldSpecification = 7,
    split: Split = "stratified",
    groups: VectorLike | None = None,
    seed: int | None = 0,
) -> PermutationTest:
    """Compare the lowest cross-validated MSEP with its distribution under permutations of y.

    Each permutation gets new folds and its own best number of components, as the real y does.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        Every number of components up to its `n_components` is tried. Preprocessing is fitted
        to the training rows of each fold.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
    permutations : int, default 999
        The smallest possible p-value is 1 / (permutations + 1).
    folds : int, "loo", array of shape (n_samples,) or scikit-learn splitter, default 7
        The number of folds, leave-one-out, each sample's fold label, or (train, test) indices.
    split : {"stratified", "shuffled", "interleaved", "consecutive"}, default "stratified"
        How samples are assigned to a number of folds. Without `groups`, "stratified" also keeps
        likely replicates together.
    groups : Series or array of shape (n_samples,), optional
        Samples with the same label are held out together.
    seed : int or None, default 0
        The seed of the fold assignment. None gives new folds in every call.

    Returns
    -------
    PermutationTest
        With the `p_value`, the `observed` lowest MSEP, and its `null` distribution.

    Examples
    --------
    >>> import chemlesson as cl
    >>> cl.permutation_test(cl.PLS(4), cl.simulate_mixtures(), permutations=99).p_value
    0.01
    """
    check_integer("permutations", permutations, 1, MAX_REPEATS)
    inputs = ValidatedInputs(model, X, y, groups)
    generator = FoldGenerator(inputs, folds, split, seed)
    n_samples, group_indices, blocks = len(inputs.y), generator.group_indices, []
    is_between = not _is_paired_design(inputs, group_indices)
    permute = permute_between_groups if is_between else permute_within_groups
    # Exchanging y between groups of unequal size changes its variance. The statistic is then the
    # MSEP relative to that of 0 components, for the real y and for each permutation alike.
    rescale = is_between and np.ptp(np.bincount(group_indices)) > 0
    with FoldExecutor(inputs, (1 + permutations) * generator.n_folds) as executor:
        actual = compute_error_curves(executor.predict(generator.generate()), n_samples).msep[0]
        run_blocks = executor.split_runs(permutations, generator.n_folds)
        orders = (permute(group_indices, len(runs), generator.rng) for runs in run_blocks)
        for predictions in executor.predict_blocks(generator.generate(len(o), o) for o in orders):
            msep = compute_error_curves(predictions, n_samples).msep
            lowest = msep.min(axis=1)
            if rescale:  # a permuted y may be constant, which leaves nothing to explain
                is_varied = msep[:, 0] > 1e-20 * actual[0]
                ratio = np.divide(lowest, msep[:, 0], out=np.ones(len(msep)), where=is_varied)
                lowest = actual[0] * ratio
            blocks.append(lowest)
    null, observed = np.concatenate(blocks), float(actual.min())
    return PermutationTest(compute_p_value(observed, null), observed, null, is_between, generator)


def _is_paired_design(inputs: ValidatedInputs, group_indices: IndexArray) -> bool:
    """Return whether y varies as much within groups as overall, as it does in matched sets."""
    sizes = np.bincount(group_indices)
    sums = np.array([np.bincount(group_indices, response) for response in inputs.Y.T])
    within = np.mean((inputs.Y - (sums / sizes).T[group_indices]) ** 2)
    n_samples = len(group_indices)
    return bool(within * (n_samples - 1) > inputs.y_variance * (n_samples - len(sizes)) > 0)


def permute_between_groups(
    group_indices: IndexArray, n_runs: int, rng: np.random.Generator
) -> IndexArray:
    """Return indices (runs, samples) that give each group the y of another, in random order.

    A group that is larger than its source repeats the source's values.
    """
    members, sizes = group_indices.argsort(kind="stable"), np.bincount(group_indices)
    starts = sizes.cumsum() - sizes
    position = members.argsort() - starts[group_indices]  # within the group
    source = rng.permuted(np.tile(np.arange(len(sizes)), (n_runs, 1)), axis=1)[:, group_indices]
    order = members[starts[source] + position % sizes[source]]
    if sizes.max() == 1:
        return order
    return np.take_along_axis(permute_within_groups(group_indices, n_runs, rng), order, axis=1)


def permute_within_groups(
    group_indices: IndexArray, n_runs: int, rng: np.random.Generator
) -> IndexArray:
    """Return indices (runs, samples) that permute y within each group."""
    order = np.empty((n_runs, len(group_indices)), dtype=np.intp)
    order[:, group_indices.argsort()] = (group_indices + rng.random(order.shape)).argsort(axis=1)
    return order


def compute_p_value(observed: float, null: FloatArray) -> float:
    """Return (b + 1) / (B + 1), where b of the B null errors are no higher than `observed`."""
    is_higher = null > observed * (1 + 1e-9)
    return float((np.sum(~is_higher) + 1) / (len(null) + 1))


class PermutationTest(Result):
    """The result of `permutation_test`.

    Attributes
    ----------
    p_value : float
    observed : float
        The lowest MSEP over all numbers of components.
    null : ndarray of shape (permutations,)
        The same statistic for each permutation of y.
    """

    p_value: float
    observed: float
    null: FloatArray
    _is_between_groups: bool
    _generator: FoldGenerator

    @property
    def cautions(self) -> list[str]:
        """Warnings about the permutation scheme and the folds."""
        within = "y was permuted within each group, so differences between groups are not tested."
        return ([] if self._is_between_groups else [within]) + self._generator.get_warnings()

    def _get_summary_parts(self) -> SummaryParts:
        n_permutations = len(self.null)
        n_extreme = round(self.p_value * (n_permutations + 1)) - 1
        if self.p_value <= 0.05:
            verdict = "The model is better than chance. That does not say it is good enough to use."
        elif n_permutations < 19:
            verdict = "So few permutations can never give p ≤ 0.05. Use 99 or more."
        else:
            verdict = "The model is no better than chance, as far as these data can show."
        return [
            f"{self._generator.inputs.description}: {format_count(n_permutations, 'permutation')}, "
            f"each with {self._generator.description}.",
            f"The lowest MSEP is {format_number(self.observed)}. With y permuted it is typically "
            f"{format_number(float(np.median(self.null)))}, and {n_extreme:,} permutations did "
            f"at least as well: p = {self.p_value:.3g}"
            f"{'' if n_extreme else ', the smallest possible'}.",
            verdict,
            *self.cautions,
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        return [lambda ax: plots.null_distribution(ax, self.null, self.observed, self.p_value)]

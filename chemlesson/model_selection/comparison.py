"""Paired comparison of candidate models on the same folds."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chemlesson.arrays import FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import (
    MAX_CANDIDATES,
    MAX_REPEATS,
    check_choice,
    check_fraction,
    check_integer,
)
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_list
from chemlesson.model_selection.curves import (
    RULES,
    ErrorCurves,
    LossAccumulator,
    Rule,
    get_limit_warnings,
)
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import FoldGenerator, FoldSpecification, Split
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.estimators import divide_or_zero
from chemlesson.models.pipelines import Model
from chemlesson.result import PlotFunctions, Result, SummaryParts

# Held-out losses are correlated, because any two samples train each other's models. For models
# that differ only by noise, that doubles the variance of the mean difference.
VARIANCE_INFLATION = 2
RMSECV_TIE_RATIO = 1.001  # a candidate within 0.1% of the lowest RMSECV ties with it


def compare_models(
    candidates: Mapping[str, Model],
    dataset: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    repeats: int = 10,
    confidence: float = 0.95,
    folds: FoldSpecification = 7,
    split: Split = "stratified",
    groups: VectorLike | None = None,
    seed: int | None = 0,
    rule: Rule = "elbow",
) -> Comparison:
    """Cross-validate several models on the same folds, and choose the one with the lowest error.

    The RMSECV of the winner is optimistic. Pass the same candidates to `nested_cv` for the error
    of the whole choice.

    Parameters
    ----------
    candidates : dict of name to PLS, PCR, PLSDA or Pipeline
        Every number of components up to each `n_components` is tried. If RMSECVs tie within
        0.1%, the earlier candidate wins.
    dataset : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless `dataset` is a Dataset.
    repeats : int, default 10
        The number of fold assignments. Folds that cannot vary are used once.
    confidence : float, default 0.95
        The level at which the intervals hold for all candidates at once.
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
    Comparison
        With a `table` of errors and paired differences, the name of the `best` candidate, which
        has the lowest RMSECV, its fitted `model`, and `cautions`.

    Examples
    --------
    >>> import chemlesson as cl
    >>> candidates = {"1 component": cl.PLS(1), "PLS": cl.PLS(4)}
    >>> cl.compare_models(candidates, cl.simulate_mixtures()).best
    'PLS'
    """
    check_choice("rule", rule, RULES)
    check_integer("repeats", repeats, 1, MAX_REPEATS)
    check_fraction("confidence", confidence, inclusive=False)
    inputs = validate_candidates(candidates, dataset, y, groups)
    generator = FoldGenerator(next(iter(inputs.values())), folds, split, seed)
    generators = {name: generator.copy(candidate) for name, candidate in inputs.items()}
    repeats = repeats if generator.is_random else 1
    losses = {name: LossAccumulator(candidate) for name, candidate in inputs.items()}
    for name, candidate in inputs.items():
        with FoldExecutor(candidate, repeats * generator.n_folds) as executor:
            for predictions in executor.predict_repeats(generators[name], repeats):
                losses[name].add_runs(predictions)
    curves = {name: loss.mean_curves for name, loss in losses.items()}
    best_indices, sizes, errors = select_candidates(list(curves.values()), rule)
    best, sizes, errors = list(inputs)[best_indices[0]], sizes[:, 0], errors[:, 0]
    squares = [loss.get_sample_losses(n) for loss, n in zip(losses.values(), sizes, strict=True)]
    differences = _compute_differences(errors, np.array(squares), generator, confidence)
    names = pd.Index(list(inputs), name="candidate", tupleize_cols=False)
    table = pd.DataFrame({"n_components": sizes, "RMSECV": errors, **differences}, names)
    rmse = pd.DataFrame({name: pd.Series(msep[0] ** 0.5) for name, (msep, _) in curves.items()})
    rmse = rmse.rename_axis("n_components")
    return Comparison(table, best, rmse, confidence, repeats, generators[best], curves[best])


def _compute_differences(
    rmse: FloatArray, squares: FloatArray, generator: FoldGenerator, confidence: float
) -> dict[str, FloatArray]:
    """Bound each RMSECV's difference from the lowest. `squares` is (candidates, samples)."""
    is_tested = ~np.isnan(squares[0])
    squares, specimens = squares[:, is_tested], pd.factorize(generator.group_indices[is_tested])[0]

    # 1. The lowest candidate is itself chosen from the data, so Bonferroni counts every pair.
    n_specimens, n_pairs = specimens.max() + 1, max(1, len(rmse) * (len(rmse) - 1) // 2)
    degrees_of_freedom = max(1, n_specimens - 1)
    t = stdtrit(degrees_of_freedom, 1 - (1 - confidence) / (2 * n_pairs))

    # 2. A paired t interval for the log ratio of two MSEPs, by the delta method, with each specimen
    #    as one observation. On the linear scale, one large residual would hide any difference.
    shares = np.array([np.bincount(specimens, row) for row in squares])
    shares = divide_or_zero(shares, shares.sum(axis=1, keepdims=True))
    variance = np.square(shares - shares[rmse.argmin()]).sum(axis=1) * n_specimens
    margin = t * np.sqrt(VARIANCE_INFLATION * variance / degrees_of_freedom)

    # 3. Convert from the log ratio of MSEPs to the difference in RMSECV.
    lower, upper = rmse * np.exp([-margin / 2, margin / 2]) - rmse.min()
    return {"difference": rmse - rmse.min(), "lower": lower, "upper": upper}


class Comparison(Result):
    """The result of `compare_models`.

    Attributes
    ----------
    table : DataFrame
        For each candidate: its selected `n_components`, its `RMSECV` there, its `difference` from
        the lowest RMSECV, and the `lower` and `upper` limits of that difference.
    best : str
        The candidate with the lowest RMSECV, or the earliest within 0.1% of it.
    rmse : DataFrame
        Each candidate's RMSECV for each number of components from 0.
    confidence : float
    repeats : int
    """

    table: pd.DataFrame
    best: str
    rmse: pd.DataFrame
    confidence: float
    repeats: int
    generator: FoldGenerator  # the best candidate's inputs, and the folds
    curves: ErrorCurves  # its mean over the repeats

    @property
    def n_components(self) -> int:
        """The number of components of the best candidate."""
        return int(self.table.at[self.best, "n_components"])

    @cached_property
    def model(self) -> Model:
        """The best candidate with its number of components, fitted to all samples."""
        return self.generator.fit_model(self.n_components)

    @cached_property
    def cautions(self) -> list[str]:
        """Warnings about the best candidate, each candidate's component limit, and the folds."""
        messages = self.curves.get_baseline_warnings(self.n_components)
        messages += [
            f"Candidate {format_list([name])}: {message}"
            for name, rmse in self.rmse.items()
            for message in get_limit_warnings(rmse.dropna().to_numpy() ** 2, self.generator.inputs)
        ]
        return messages + self.generator.get_warnings()

    def _describe_choice(self) -> str:
        rmse, others = self.table["RMSECV"], self.table.drop(index=[self.best])
        reason = "has" if rmse[self.best] == rmse.min() else "is the first within 0.1% of"
        choice = (
            f"The best is {format_list([self.best])}, with "
            f"{format_count(self.n_components, 'component')}: it {reason} the lowest RMSECV."
        )
        if others.empty:
            return choice
        is_tied = others["RMSECV"] <= RMSECV_TIE_RATIO * rmse.min()
        similar = others.index[is_tied | (others["lower"] <= 0)]
        verdict = (
            f"Not clearly worse: {format_list(similar, len(similar))}."
            if len(similar)
            else "Every other candidate is clearly worse."
        )
        return (
            f"{choice} {verdict} The {100 * self.confidence:g}% intervals hold for all candidates "
            "at once."
        )

    def _get_summary_parts(self) -> SummaryParts:
        return [
            f"{format_count(len(self.table), 'candidate')} on "
            f"{format_count(len(self.generator.inputs.y), 'sample')}, each with the same "
            f"{format_count(self.repeats, 'repeat')} of {self.generator.description}.",
            self.table,
            self._describe_choice(),
            *self.cautions,
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        from chemlesson.plots.errors import plot_differences  # matplotlib is slow to import

        return [lambda ax: plot_differences(ax, self.table, self.best)]


def select_candidates(
    candidates: Sequence[ErrorCurves], rule: Rule
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the index of the candidate with the lowest RMSECV in each run; the first on a tie.

    Also return each candidate's number of components and its RMSECV there, (candidates, runs).
    """
    sizes = np.array([curves.select_n_components(rule) for curves in candidates])
    runs = np.arange(sizes.shape[1])
    rmse = np.sqrt([curves.msep[runs, n] for curves, n in zip(candidates, sizes, strict=True)])
    return np.argmax(rmse <= RMSECV_TIE_RATIO * rmse.min(axis=0), axis=0), sizes, rmse


def validate_candidates(
    candidates: Mapping[str, Model],
    X: Dataset | MatrixLike,
    y: VectorLike | None,
    groups: VectorLike | None,
) -> dict[str, ValidatedInputs]:
    """Validate each candidate with the data. All must be regressions, or all classifiers."""
    if not isinstance(candidates, Mapping):
        raise TypeError(
            f"candidates must be a dict of named models; got {type(candidates).__name__}. "
            'Write {"raw": cl.PLS(10), "autoscaled": cl.PLS(10, scale=True)}.'
        )
    check_integer("len(candidates)", len(candidates), 1, MAX_CANDIDATES)
    inputs = {name: ValidatedInputs(model, X, y, groups) for name, model in candidates.items()}
    if len({candidate.classes is None for candidate in inputs.values()}) > 1:
        raise ValueError("candidates mixes PLSDA with PLS or PCR. Use models of one kind.")
    return inputs

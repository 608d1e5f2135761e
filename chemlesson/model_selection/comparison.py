"""The choice among candidate models, and its error by nested cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

import chemlesson.plots as plots
from chemlesson.arrays import BoolArray, FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import check_choice, check_fraction, check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.limits import MAX_CANDIDATES, MAX_REPEATS, check_fold_count
from chemlesson.model_selection.curves import (
    RULES,
    ErrorCurves,
    LossAccumulator,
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
from chemlesson.models.estimators import divide_or_zero
from chemlesson.models.pipelines import Model
from chemlesson.plots.errors import plot_differences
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
    initial_generator = FoldGenerator(next(iter(inputs.values())), folds, split, seed)
    repeats = repeats if initial_generator.is_random else 1
    losses = {name: LossAccumulator(candidate) for name, candidate in inputs.items()}
    for name, candidate in inputs.items():
        generator = initial_generator.copy(initial_generator.inputs)
        with FoldExecutor(candidate, repeats * generator.n_folds) as executor:
            for predictions in executor.predict_repeats(generator, repeats):
                losses[name].add_runs(predictions)
    winners, sizes, errors = select_candidates([loss.mean_curves for loss in losses.values()], rule)
    best, sizes, errors = list(inputs)[winners[0]], sizes[:, 0], errors[:, 0]
    squares = [loss.get_sample_losses(n) for loss, n in zip(losses.values(), sizes, strict=True)]
    differences = _compute_differences(errors, np.array(squares), generator, confidence)
    names = pd.Index(list(inputs), name="candidate", tupleize_cols=False)
    table = pd.DataFrame({"n_components": sizes, "RMSECV": errors, **differences}, names)
    curves = {name: pd.Series(loss.mean_curves.msep[0] ** 0.5) for name, loss in losses.items()}
    rmse = pd.DataFrame(curves).rename_axis("n_components")
    return Comparison(table, best, rmse, confidence, repeats, inputs[best], generator, losses[best])


def _compute_differences(
    rmse: FloatArray, squares: FloatArray, generator: FoldGenerator, confidence: float
) -> dict[str, FloatArray]:
    """Bound each RMSECV's difference from the lowest. `squares` is (candidates, samples)."""
    is_tested = ~np.isnan(squares[0])
    squares, specimens = squares[:, is_tested], pd.factorize(generator.group_indices[is_tested])[0]

    # 1. The lowest candidate is itself chosen from the data, so Bonferroni counts every pair.
    n_specimens, n_pairs = specimens.max() + 1, max(1, len(rmse) * (len(rmse) - 1) // 2)
    degrees_of_freedom = max(1, n_specimens - 1)
    t = scipy.special.stdtrit(degrees_of_freedom, 1 - (1 - confidence) / (2 * n_pairs))

    # 2. A paired t interval for the log ratio of two MSEPs, by the delta method, with each specimen
    #    as one observation. On the linear scale, one large residual would hide any difference.
    shares = np.array([np.bincount(specimens, row) for row in squares])
    shares = divide_or_zero(shares, shares.sum(axis=1, keepdims=True))
    variance = np.square(shares - shares[rmse.argmin()]).sum(axis=1) * n_specimens
    margin = t * np.sqrt(VARIANCE_INFLATION * variance / degrees_of_freedom)

    # 3. Convert from the log ratio of MSEPs to the difference in RMSECV.
    lower, upper = rmse * np.exp([-margin / 2, margin / 2]) - rmse.min()
    return {"difference": rmse - rmse.min(), "lower": lower, "upper": upper}


@dataclass(frozen=True, eq=False, repr=False)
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
    _best_inputs: ValidatedInputs
    _generator: FoldGenerator
    _best_losses: LossAccumulator

    @property
    def n_components(self) -> int:
        """The number of components of the best candidate."""
        return int(self.table.at[self.best, "n_components"])

    @property
    def fold_description(self) -> str:
        """The folds of each repeat, in a few words."""
        return self._generator.description

    @cached_property
    def model(self) -> Model:
        """The best candidate with its number of components, fitted to all samples."""
        return self._best_inputs.fit_model(self.n_components, self._generator.group_indices)

    @property
    def curve_cautions(self) -> list[str]:
        """The part of `cautions` that compares the best candidate with the mean."""
        return self._best_losses.mean_curves.get_baseline_warnings(self.n_components)

    @property
    def fold_cautions(self) -> list[str]:
        """The part of `cautions` that concerns the folds."""
        return self._generator.get_warnings()

    @cached_property
    def cautions(self) -> list[str]:
        """Warnings about the best candidate, each candidate's component limit, and the folds."""
        n_variables = self._best_inputs.X.shape[1]
        limit_warnings = [
            f"Candidate {format_list([name])}: {message}"
            for name, rmse in self.rmse.items()
            for message in get_limit_warnings(rmse.dropna().to_numpy() ** 2, n_variables)
        ]
        return self.curve_cautions + limit_warnings + self.fold_cautions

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
            f"{format_count(len(self._best_inputs.y), 'sample')}, each with the same "
            f"{format_count(self.repeats, 'repeat')} of {self.fold_description}.",
            self.table,
            self._describe_choice(),
            *self.cautions,
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        return [lambda ax: plot_differences(ax, self.table, self.best)]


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
    winners, sizes, _ = select_candidates(curves, rule)
    sizes = sizes[winners, np.arange(len(winners))]

    # 2. Predict each outer fold's test rows with its choice.
    fold, sample = np.nonzero(outer.test)
    (responses, values), plain_curves = np.zeros((2, len(sample), inputs.Y.shape[1])), []
    for index, candidate in enumerate(candidates.values()):
        rows = np.flatnonzero(winners[fold] == index)
        class_groups = generator.group_indices if len(rows) else None
        with FoldExecutor(candidate, generator.n_folds, class_groups=class_groups) as executor:
            predictions = executor.predict(outer)
        responses[rows] = predictions.predicted[sizes[fold[rows]], :, rows]
        values[rows] = predictions.values[sizes[fold[rows]], :, rows]
        plain_curves.append(compute_rmse(predictions.reference, predictions.predicted))
    names, order = list(candidates), sample.argsort(kind="stable")
    choices = pd.Series([names[index] for index in winners], name="candidate").rename_axis("fold")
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


@dataclass(frozen=True, eq=False, repr=False)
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
        messages += get_limit_warnings(self._lowest_curve**2, self._inputs.X.shape[1])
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

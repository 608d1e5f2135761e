"""Cross-validation repeated over many fold assignments."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import MAX_REPEATS, check_choice, check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_number
from chemlesson.model_selection.curves import RULES, LossAccumulator, Rule
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import FoldGenerator, FoldSpecification, Split
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.pipelines import Model
from chemlesson.models.targets import decode_classes
from chemlesson.result import PlotFunctions, Result, SummaryParts

AUTO_STAGES = [250, 250, 500, 1000, 2000, 4000, 8000, 16000]  # each doubles the total so far
MAX_CLASSIFIED_REPEATS = 1000  # gives a misclassification rate a standard error under 0.016
OTHER_RULE: dict[Rule, Rule] = {"elbow": "minimum", "minimum": "elbow"}
N_BINS = 1024  # of the histogram on which the mode of the MSEP is found
CONVERGENCE_CHECKPOINTS = [1, 10, 100, 500, 1000, 5000, 10_000, 100_000]


def repeated_cv(
    model: Model,
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    repeats: int | Literal["auto"] = 1000,
    folds: FoldSpecification = 7,
    split: Split = "stratified",
    groups: VectorLike | None = None,
    seed: int | None = 0,
    rule: Rule = "minimum",
) -> RepeatedCV:
    """Cross-validate with many fold assignments, and report the most frequent result.

    The first repeat is the run that `cross_validate` makes with the same arguments.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        Every number of components up to its `n_components` is tried. Preprocessing is fitted
        to the training rows of each fold.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
    repeats : int or "auto", default 1000
        "auto" starts with 500, and doubles until the result converges, up to 32,000.
    folds : int, "loo", array of shape (n_samples,) or scikit-learn splitter, default 7
        The number of folds, leave-one-out, each sample's fold label, or (train, test) indices.
    split : {"stratified", "shuffled", "interleaved", "consecutive"}, default "stratified"
        How samples are assigned to a number of folds. Without `groups`, "stratified" also keeps
        likely replicates together.
    groups : Series or array of shape (n_samples,), optional
        Samples with the same label are held out together.
    seed : int or None, default 0
        The seed of the fold assignment. None gives new folds in every call.
    rule : {"elbow", "minimum"}, default "minimum"
        Select the fewest components whose RMSECV is within sd(residuals) / √n of the lowest,
        or whose MSEP is within 0.1% of the lowest. `ledger` and `cross_validate` default to
        "elbow". The summary also gives the most frequent choice of the other rule.

    Returns
    -------
    RepeatedCV
        With each repeat in `runs`, the most frequent `n_components` and `msep`, the fitted
        `model`, `convergence`, `samples` and `cautions`.

    Examples
    --------
    >>> import chemlesson as cl
    >>> cl.repeated_cv(cl.PLS(6), cl.simulate_mixtures(), repeats=200).n_components
    2
    """
    check_choice("rule", rule, RULES)
    if isinstance(repeats, str):
        check_choice("repeats", repeats, ["auto"])
        stages = AUTO_STAGES
    else:
        stages = [check_integer("repeats", repeats, 1, MAX_REPEATS)]
    inputs = ValidatedInputs(model, X, y, groups)
    generator = FoldGenerator(inputs, folds, split, seed)
    if not generator.is_random:
        raise ValueError(
            f"Every repeat would be the same, because the folds cannot vary: "
            f'{generator.description}. Use split="stratified" or "shuffled", with fewer than '
            f"{generator.group_indices.max() + 1} folds."
        )
    losses, initial_generator, blocks = LossAccumulator(inputs), generator.copy(inputs), []
    with FoldExecutor(inputs, sum(stages) * generator.n_folds) as executor:
        for stage in stages:
            for curves in map(losses.add_runs, executor.predict_repeats(generator, stage)):
                selected = curves.select_n_components(rule)
                msep = curves.msep[np.arange(len(selected)), selected]
                blocks.append((selected, msep, curves.select_n_components(OTHER_RULE[rule])))
            selected, msep, other = map(np.concatenate, zip(*blocks, strict=True))
            if len(selected) > stages[0] and has_converged(selected, msep):
                break
    runs = pd.DataFrame({"n_components": selected, "msep": msep}).rename_axis("repeat")
    mode, mode_msep = find_mode(selected, msep)
    return RepeatedCV(runs, mode, mode_msep, rule, generator, initial_generator, losses, other)


class RepeatedCV(Result):
    """The result of `repeated_cv`.

    Attributes
    ----------
    runs : DataFrame
        The `n_components` that each repeat selected, and its `msep` there.
    n_components : int
        The most frequently selected number of components.
    msep : float
        The mode of the MSEP, among the repeats that selected `n_components`.
    rule : {"elbow", "minimum"}
    """

    runs: pd.DataFrame
    n_components: int
    msep: float
    rule: Rule
    _generator: FoldGenerator
    _initial_generator: FoldGenerator
    _losses: LossAccumulator
    _other_selections: IndexArray  # the number of components by the other rule, in each repeat

    @cached_property
    def model(self) -> Model:
        """The model with the most frequent number of components, fitted to all samples."""
        return self._generator.fit_model(self.n_components)

    @cached_property
    def convergence(self) -> pd.DataFrame:
        """The ranges and the most frequent result after 1, 10, 100, ... repeats."""
        n_repeats, rows = len(self.runs), {}
        for count in [*(n for n in CONVERGENCE_CHECKPOINTS if n < n_repeats), n_repeats]:
            selected, msep = (self.runs[name].to_numpy()[:count] for name in self.runs)
            mode, mode_msep = find_mode(selected, msep)
            ranges = [selected.min(), selected.max(), msep.min(), msep.max()]
            rows[count] = [*ranges, mode, np.mean(selected == mode), mode_msep]
        columns = ["size_min", "size_max", "msep_min", "msep_max", "n_components", "share", "msep"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("repeats")

    @property
    def samples(self) -> pd.DataFrame:
        """Each sample's MSEP at `n_components` and, for classes, its misclassification rate.

        Classes are assigned as in `cross_validate`, on the folds of the first 1,000 repeats. With
        0 components, every sample gets the rate of guessing.
        """
        inputs, msep = self._generator.inputs, self._losses.get_sample_losses(self.n_components)
        table = pd.DataFrame({"reference": inputs.y.to_numpy(), "msep": msep}, inputs.X.index)
        if inputs.classes is not None:
            table["misclassified"] = self._misclassification_rates
        return table

    @cached_property
    def _misclassification_rates(self) -> FloatArray:
        """Class assignment needs inner folds, so it runs on demand, and only at `n_components`."""
        inputs = self._generator.inputs.with_n_components(self.n_components)
        if self.n_components == 0:  # such a model says nothing about any one sample
            return np.full(len(inputs.y), 1 - 1 / max(2, inputs.Y.shape[1]))
        generator = self._initial_generator.copy(inputs)
        n_repeats = min(len(self.runs), MAX_CLASSIFIED_REPEATS)
        n_fits, (n_errors, n_tests) = n_repeats * generator.n_folds, np.zeros((2, len(inputs.y)))
        with FoldExecutor(inputs, n_fits, class_groups=generator.group_indices) as executor:
            for predictions in executor.predict_repeats(generator, n_repeats):
                is_wrong = (
                    decode_classes(predictions.values[-1].T) != inputs.target[predictions.sample]
                )
                n_errors += np.bincount(predictions.sample, is_wrong, len(n_errors))
                n_tests += np.bincount(predictions.sample, minlength=len(n_tests))
        return n_errors / np.where(n_tests > 0, n_tests, np.nan)

    @cached_property
    def cautions(self) -> list[str]:
        """Warnings about the mean error curve and the folds."""
        return self._losses.mean_curves.get_warnings(self.n_components, self._generator)

    def _get_summary_parts(self) -> SummaryParts:
        selected, msep = (self.runs[name] for name in self.runs)
        lower, upper = map(format_number, msep.quantile([0.025, 0.975]))
        frequency = (selected == self.n_components).mean()
        parts: SummaryParts = [
            f"{self._generator.inputs.description}: {format_count(len(selected), 'repeat')} of "
            f"{self._generator.description}.",
            f"The {self.rule} rule most often chooses "
            f"{format_count(self.n_components, 'component')} ({frequency:.0%} of repeats), most "
            f"often with MSEP {format_number(self.msep)} (RMSECV {format_number(self.msep**0.5)}).",
            f"The number of components ran from {selected.min()} to {selected.max()}, and 95% of "
            f"the MSEPs lie between {lower} and {upper}. That spread comes from the folds alone: "
            "new samples would add their own.",
        ]
        if not has_clear_mode(selected.to_numpy()):
            parts.append(
                "No number of components is clearly the most frequent with this many repeats."
            )
        return [*parts, self._describe_other_rule(), *self.cautions]

    def _describe_other_rule(self) -> str:
        other_rule, counts = OTHER_RULE[self.rule], np.bincount(self._other_selections)
        default_note = ", the default of ledger," if other_rule == "elbow" else ""
        return (
            f"On the same folds, the {other_rule} rule{default_note} most often chooses "
            f"{format_count(int(counts.argmax()), 'component')} "
            f"({counts.max() / counts.sum():.0%} of repeats)."
        )

    def _get_plot_functions(self) -> PlotFunctions:
        selected, msep = (self.runs[name].to_numpy() for name in self.runs)
        limit = self._generator.inputs.estimator.n_components
        title, is_mode = f"Its most frequent MSEP: {self.msep:.3g}", selected == self.n_components
        return [
            lambda ax: plots.size_shares(ax, selected, limit, selected[0]),
            lambda ax: plots.distribution(ax, msep, msep[0], "one run", title, highlight=is_mode),
        ]


def find_mode(n_components: IndexArray, msep: FloatArray) -> tuple[int, float]:
    """Return the most frequent number of components, and the mode of the MSEP that goes with it."""
    mode = int(np.bincount(n_components).argmax())
    values = msep[n_components == mode]
    if np.ptp(values) <= 1e-9 * values.max():
        return mode, float(values[0])
    # scipy's gaussian_kde costs repeats × grid points. This is the same estimate, on a histogram.
    counts, edges = np.histogram(values, bins=N_BINS)
    offsets = np.arange(1 - N_BINS, N_BINS) * (edges[1] - edges[0])
    bandwidth = values.std(ddof=1) * len(values) ** -0.2  # Scott's rule
    peak = np.convolve(np.exp(-0.5 * (offsets / bandwidth) ** 2), counts, mode="valid").argmax()
    return mode, float(edges[peak : peak + 2].mean())


def has_clear_mode(n_components: IndexArray) -> bool:
    """Return whether the highest count exceeds the second by more than two standard errors."""
    second, first = np.sort(np.bincount(n_components, minlength=2))[-2:]
    return bool(first - second > 2 * np.sqrt(first + second))


def has_converged(n_components: IndexArray, msep: FloatArray) -> bool:
    """Return whether the mode is clear, and the first half of the repeats agrees with it."""
    half = len(msep) // 2
    mode, mode_msep = find_mode(n_components, msep)
    early_mode, early_msep = find_mode(n_components[:half], msep[:half])
    is_stable = mode == early_mode and abs(mode_msep - early_msep) <= 0.01 * mode_msep
    return is_stable and has_clear_mode(n_components)

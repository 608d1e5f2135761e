"""One run of cross-validation."""

from functools import cached_property

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import FloatArray, MatrixLike, VectorLike
from chemlesson.checks import check_choice
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_number
from chemlesson.model_selection.curves import RULES, ErrorCurves, Rule, compute_error_curves
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import FoldGenerator, FoldSpecification, Split
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.metrics import OutOfFoldResult, compute_accuracies
from chemlesson.models.pipelines import Model
from chemlesson.models.targets import decode_classes
from chemlesson.result import PlotFunctions, SummaryParts


def cross_validate(
    model: Model,
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    folds: FoldSpecification = 7,
    split: Split = "stratified",
    groups: VectorLike | None = None,
    seed: int | None = 0,
    rule: Rule = "elbow",
) -> CrossValidation:
    """Predict each sample from the other folds, and select the number of components.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        Every number of components up to its `n_components` is tried. Preprocessing is fitted
        to the training rows of each fold.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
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
    CrossValidation
        With `rmse` and `q2` for each number of components, the selected `n_components`, the
        fitted `model`, `predictions`, `folds`, `cautions` and `method`. For classes also
        `accuracy`, `balanced_accuracy`, `confusion`, `sensitivity`, `auc` and
        `decision_values`.

    Examples
    --------
    >>> import chemlesson as cl
    >>> cl.cross_validate(cl.PLS(6), cl.simulate_mixtures()).n_components
    2
    """
    check_choice("rule", rule, RULES)
    inputs = ValidatedInputs(model, X, y, groups)
    generator = FoldGenerator(inputs, folds, split, seed)
    with FoldExecutor(inputs, generator.n_folds, class_groups=generator.group_indices) as executor:
        predictions = executor.predict(generator.generate())
    curves = compute_error_curves(predictions, len(inputs.y))
    n_components = int(curves.select_n_components(rule)[0])
    order = predictions.sample.argsort(kind="stable")
    sample, values = predictions.sample[order], predictions.values.mT[:, order]
    return CrossValidation(
        generator, sample, values[n_components], n_components, rule, curves, values
    )


class CrossValidation(OutOfFoldResult):
    """The result of `cross_validate`.

    Attributes
    ----------
    n_components : int
        The number of components that `rule` selected.
    rule : {"elbow", "minimum"}
    """

    n_components: int
    rule: Rule
    _curves: ErrorCurves
    _all_values: FloatArray  # `_values` for each number of components from 0

    @property
    def rmse(self) -> pd.Series:
        """RMSECV for each number of components from 0. For classes, of the −1 and +1 encoding."""
        return pd.Series(np.sqrt(self._curves.msep[0]), name="RMSECV").rename_axis("n_components")

    @property
    def q2(self) -> pd.Series:
        """1 − MSEP / the variance of y, for each number of components from 0."""
        return (1 - self.rmse**2 / self._inputs.y_variance).rename("Q²")

    @property
    def predictions(self) -> pd.DataFrame:
        """Out-of-fold values or classes: samples in rows, numbers of components in columns."""
        values = self._all_values[..., 0]
        if self._inputs.classes is not None:
            values = self._classes.to_numpy()[decode_classes(self._all_values)]
        return pd.DataFrame(values.T, self.reference.index, self.rmse.index)

    @property
    def accuracy(self) -> pd.Series:
        """The fraction classified correctly, for each number of components from 1."""
        return self._tabulate_accuracies()["accuracy"]

    @property
    def balanced_accuracy(self) -> pd.Series:
        """The mean of the classes' sensitivities, for each number of components from 1."""
        return self._tabulate_accuracies()["balanced accuracy"]

    def _tabulate_accuracies(self) -> pd.DataFrame:
        y_true = self._classes.get_indexer(self.reference)
        rates = np.transpose(compute_accuracies(y_true, decode_classes(self._all_values)))
        return pd.DataFrame(rates, self.rmse.index, ["accuracy", "balanced accuracy"]).iloc[1:]

    @property
    def folds(self) -> pd.Series:
        """The fold, from 0, in which each sample was first held out; −1 if it never was."""
        test = self.generator.first_run.test
        indices = np.where(test.any(axis=0), test.argmax(axis=0), -1)
        return pd.Series(indices, self._inputs.X.index, name="fold")

    @cached_property
    def model(self) -> Model:
        """The model with the selected number of components, fitted to all samples."""
        return self.generator.fit_model(self.n_components)

    @cached_property
    def cautions(self) -> list[str]:
        """Warnings about the error curve and the folds."""
        return self._curves.get_warnings(self.n_components, self.generator)

    @property
    def method(self) -> str:
        """The model, the sample count and the folds, in one sentence."""
        return f"{self._inputs.description}, cross-validated by {self.generator.description}."

    def describe_selection(self) -> str:
        """Return the opening of the sentence that reports the selected number of components."""
        return f"The {self.rule} rule chooses {format_count(self.n_components, 'component')}"

    def _get_summary_parts(self) -> SummaryParts:
        rmse, q2 = self.rmse[self.n_components], self.q2[self.n_components]
        if self._inputs.classes is None:
            errors = f"{self.describe_selection()}: RMSECV {format_number(rmse)}, Q² {q2:.3f}."
            return [self.method, errors, *self.cautions, pd.concat([self.rmse, self.q2], axis=1)]
        errors = f"{self.describe_selection()}: MSEP {format_number(rmse**2)}, Q² {q2:.3f}."
        parts = [self._describe_accuracy(), self.method, errors, *self.cautions]
        if self.n_components == 0:
            parts.append("With 0 components, every sample is assigned to the first class.")
        sensitivity = self.sensitivity.map("{:.1%}".format).to_frame("(sensitivity)")
        return [
            *parts,
            pd.concat([self.confusion, sensitivity], axis=1).rename_axis(columns="predicted"),
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        functions: PlotFunctions = [
            lambda ax: plots.error_curves(ax, self.rmse.to_frame(), self.n_components),
            lambda ax: plots.confusion(ax, self.confusion),
        ]
        return functions[:1] if self._inputs.classes is None else functions

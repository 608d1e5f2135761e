"""One run of cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import IndexArray, MatrixLike, VectorLike
from chemlesson.checks import check_choice
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_count, format_number
from chemlesson.model_selection.cautions import get_validation_warnings
from chemlesson.model_selection.curves import (
    RULES,
    ErrorCurves,
    Rule,
    compute_error_curves,
    index_by_n_components,
    select_n_components,
)
from chemlesson.model_selection.executor import FoldExecutor, OutOfFoldPredictions
from chemlesson.model_selection.fold_generators import (
    FoldGenerator,
    FoldSpecification,
    create_fold_generator,
)
from chemlesson.model_selection.folds import Split
from chemlesson.model_selection.inputs import ValidatedInputs, validate_inputs
from chemlesson.model_selection.metrics import ClassMetrics, compute_accuracies
from chemlesson.models.pipelines import Model
from chemlesson.result import PlotFunctions, Result, SummaryParts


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
    generator = create_fold_generator(validate_inputs(model, X, y, groups), folds, split, seed)
    return run_cross_validation(generator, rule)[0]


def run_cross_validation(
    generator: FoldGenerator, rule: Rule
) -> tuple[CrossValidation, OutOfFoldPredictions]:
    """Cross-validate on the generator's next run. Return the result and its raw predictions."""
    check_choice("rule", rule, RULES)
    inputs = generator.inputs
    with FoldExecutor(inputs, generator.n_folds, class_groups=generator.group_indices) as executor:
        predictions = executor.predict(generator.generate())
    curves = compute_error_curves(predictions, len(inputs.y))
    n_components = int(select_n_components(curves, rule)[0])
    result_type = CrossValidation if inputs.classes is None else ClassCrossValidation
    return result_type(n_components, rule, generator, predictions, curves), predictions


def describe_selection(rule: Rule, n_components: int) -> str:
    """Return the opening of the sentence that reports the selected number of components."""
    return f"The {rule} rule chooses {format_count(n_components, 'component')}"


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The result of `cross_validate`.

    Attributes
    ----------
    n_components : int
        The number of components that `rule` selected.
    rule : {"elbow", "minimum"}
    """

    n_components: int
    rule: Rule
    _generator: FoldGenerator
    _predictions: OutOfFoldPredictions
    _curves: ErrorCurves

    @property
    def _inputs(self) -> ValidatedInputs:
        return self._generator.inputs

    @property
    def rmse(self) -> pd.Series:
        """RMSECV for each number of components from 0."""
        return index_by_n_components(np.sqrt(self._curves.msep[0]), "RMSECV")

    @property
    def q2(self) -> pd.Series:
        """1 − MSEP / the variance of y, for each number of components from 0."""
        return index_by_n_components(1 - self._curves.msep[0] / self._inputs.y_variance, "Q²")

    @property
    def predictions(self) -> pd.DataFrame:
        """Out-of-fold predictions, with samples in rows and numbers of components in columns."""
        return self._tabulate_by_sample(self._predictions.predicted[:, 0], self.rmse.index)

    @property
    def predicted(self) -> pd.Series:
        """The column of `predictions` for the selected `n_components`."""
        return self.predictions[self.n_components].rename(self._inputs.y.name)

    @property
    def reference(self) -> pd.Series:
        """The reference value or class for each row of `predictions`."""
        return self._inputs.y.iloc[np.sort(self._predictions.sample)]

    def _tabulate_by_sample(self, values: np.ndarray, columns: pd.Index) -> pd.DataFrame:
        """Turn an array (columns, predictions) into a table in the order of the samples."""
        order = self._predictions.sample.argsort(kind="stable")
        names = self._inputs.X.index[self._predictions.sample[order]]
        return pd.DataFrame(values.T[order], names, columns)

    @property
    def folds(self) -> pd.Series:
        """The fold, from 0, in which each sample was first held out; −1 if it never was."""
        test = self._generator.first_run.test
        indices = np.where(test.any(axis=0), test.argmax(axis=0), -1)
        return pd.Series(indices, self._inputs.X.index, name="fold")

    @cached_property
    def model(self) -> Model:
        """The model with the selected number of components, fitted to all samples."""
        return self._generator.fit_model(self.n_components)

    @cached_property
    def cautions(self) -> list[str]:
        """Warnings about the error curve and the folds."""
        return get_validation_warnings(self._generator, self._curves, self.n_components)

    @property
    def method(self) -> str:
        """The model, the sample count and the folds, in one sentence."""
        return f"{self._inputs.description}, cross-validated by {self._generator.description}."

    def __getattr__(self, name: str) -> Any:
        hint = " It needs classes, and the model PLSDA." * hasattr(ClassCrossValidation, name)
        raise AttributeError(f"This result has no attribute {name!r}.{hint}")

    def _get_summary_parts(self) -> SummaryParts:
        selected = self.n_components
        return [
            self.method,
            f"{describe_selection(self.rule, selected)}: RMSECV "
            f"{format_number(self.rmse[selected])}, Q² {self.q2[selected]:.3f}.",
            *self.cautions,
            pd.concat([self.rmse, self.q2], axis=1),
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        return [lambda ax: plots.error_curves(ax, self.rmse.to_frame(), self.n_components)]


class ClassCrossValidation(CrossValidation):
    """The result of `cross_validate` for PLSDA. RMSECV is that of the −1 and +1 encoding."""

    @cached_property
    def _class_metrics(self) -> ClassMetrics:
        order = self._predictions.sample.argsort(kind="stable")
        values = self._predictions.decision_values[self.n_components].T[order]
        Y, classes = self._predictions.reference.T[order], pd.Index(self._inputs.classes)
        return ClassMetrics(Y, values, self.reference.index, classes)

    @cached_property
    def _class_indices(self) -> tuple[IndexArray, IndexArray]:
        """The true classes, and the assigned ones for each number of components."""
        return self._predictions.decode_classes()

    @property
    def decision_values(self) -> pd.Series | pd.DataFrame:
        """Out-of-fold values of `PLSDA.decision_function` at `n_components`, for ROC curves.

        A column for each class or, with two, a Series that is positive for the second class.
        """
        return self._class_metrics.decision_values

    @property
    def predictions(self) -> pd.DataFrame:
        """Out-of-fold classes, with samples in rows and numbers of components in columns."""
        labels = pd.Index(self._inputs.classes).to_numpy()[self._class_indices[1]]
        return self._tabulate_by_sample(labels, self.rmse.index)

    @property
    def accuracy(self) -> pd.Series:
        """The fraction classified correctly, for each number of components from 1."""
        values = compute_accuracies(*self._class_indices)[0]
        return index_by_n_components(values, "accuracy").iloc[1:]

    @property
    def balanced_accuracy(self) -> pd.Series:
        """The mean of the classes' sensitivities, for each number of components from 1."""
        values = compute_accuracies(*self._class_indices)[1]
        return index_by_n_components(values, "balanced accuracy").iloc[1:]

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix at `n_components`, with the true class in rows."""
        return self._class_metrics.confusion

    @property
    def sensitivity(self) -> pd.Series:
        """The fraction of each class that is classified correctly, at `n_components`."""
        confusion = self.confusion
        return (np.diag(confusion) / confusion.sum(axis=1)).rename("sensitivity")

    @property
    def auc(self) -> float:
        """The area under the ROC curve at `n_components`, averaged over one class vs the rest."""
        return self._class_metrics.auc

    def _get_summary_parts(self) -> SummaryParts:
        selected = self.n_components
        sensitivity = self.sensitivity.map("{:.1%}".format).to_frame("(sensitivity)")
        return [
            self._class_metrics.description,
            self.method,
            f"{describe_selection(self.rule, selected)}: MSEP "
            f"{format_number(self.rmse[selected] ** 2)}, Q² {self.q2[selected]:.3f}.",
            *self.cautions,
            *["With 0 components, every sample is assigned to the first class."] * (selected == 0),
            pd.concat([self.confusion, sensitivity], axis=1).rename_axis(columns="predicted"),
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        return [*super()._get_plot_functions(), lambda ax: plots.confusion(ax, self.confusion)]

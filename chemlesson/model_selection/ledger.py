"""RMSEC, RMSECV and RMSEP, side by side."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import FloatArray, MatrixLike, VectorLike
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.set_column import has_marked_split
from chemlesson.formatting import format_number
from chemlesson.model_selection.cross_validation import (
    CrossValidation,
    describe_selection,
    run_cross_validation,
)
from chemlesson.model_selection.curves import Rule
from chemlesson.model_selection.fold_generators import (
    FoldSpecification,
    create_fold_generator,
)
from chemlesson.model_selection.folds import Split
from chemlesson.model_selection.holdout import TestSet, get_overlap_warnings, validate_test_set
from chemlesson.model_selection.inputs import ValidatedInputs, validate_inputs
from chemlesson.model_selection.metrics import compute_accuracies, compute_rmse
from chemlesson.models.pipelines import Model, apply_steps
from chemlesson.models.targets import decode_classes
from chemlesson.result import PlotFunctions, Result, SummaryParts

MAX_RMSECV_RMSEC_RATIO = 10
MAX_RMSEP_RMSECV_RATIO = 2


def ledger(
    model: Model,
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    test: TestSet | None = None,
    folds: FoldSpecification = 7,
    split: Split = "stratified",
    groups: VectorLike | None = None,
    seed: int | None = 0,
    rule: Rule = "elbow",
) -> Ledger:
    """Compute RMSEC, RMSECV and RMSEP, and select the number of components by RMSECV alone.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        Every number of components up to its `n_components` is tried. Preprocessing is fitted
        to the training rows of each fold.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
    test : Dataset or pair (X, y), optional
        The test set. Without one, RMSEP is NaN.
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
    Ledger
        With the errors in `table`, the selected `n_components`, the fitted `model`, a `verdict`
        in words, and the cross-validation `cv`.

    Examples
    --------
    >>> import chemlesson as cl
    >>> errors = cl.ledger(cl.PLS(4), cl.simulate_mixtures(), folds="loo")
    >>> errors.table.loc[2, ["RMSEC", "RMSECV"]].round(4).tolist()
    [0.0051, 0.0055]
    """
    inputs = validate_inputs(model, X, y, groups)
    generator = create_fold_generator(inputs, folds, split, seed)
    cv, predictions = run_cross_validation(generator, rule)
    fitted = generator.fit_model(inputs.estimator.n_components)
    responses = {
        "RMSEC": (inputs.Y, _predict_responses(fitted, inputs.model_input)),
        "RMSECV": (predictions.reference.T, predictions.predicted.mT),
    }
    model_inputs = {"RMSEC": inputs.model_input}
    if test is not None:
        samples = validate_test_set(inputs, test)
        responses["RMSEP"] = (samples.Y, _predict_responses(fitted, samples.X))
        model_inputs["RMSEP"] = samples.X
        messages = get_overlap_warnings(inputs, samples.X, getattr(test, "groups", None))
    elif isinstance(X, Dataset) and has_marked_split(X.meta):
        messages = [
            "The rows marked 'test' were used to calibrate. To test on them, write "
            "ledger(model, data.calibration, test=data.test)."
        ]
    else:
        messages = ["There is no test set, so no independent check has been made."]
    errors = {name: compute_rmse(*pair) for name, pair in responses.items()}
    table = pd.DataFrame(errors, cv.rmse.index, ["RMSEC", "RMSECV", "RMSEP"], dtype=float)
    selected = {name: (Y, predicted[cv.n_components]) for name, (Y, predicted) in responses.items()}
    if inputs.classes is not None:  # classes are assigned from decision values, not from responses
        selected["RMSECV"] = (selected["RMSECV"][0], predictions.decision_values[cv.n_components].T)
        for name, values in model_inputs.items():
            estimator, values = apply_steps(fitted, values)
            decision_values = estimator.decision_function(values, cv.n_components)
            selected[name] = (selected[name][0], decision_values.reshape(len(values), -1))
    return Ledger(table, cv.n_components, cv, inputs, selected, messages)


def _predict_responses(model: Model, X: MatrixLike) -> FloatArray:
    estimator, X = apply_steps(model, X)
    return estimator.predict_responses(X)


@dataclass(frozen=True, eq=False, repr=False)
class Ledger(Result):
    """The result of `ledger`.

    Attributes
    ----------
    table : DataFrame
        RMSEC, RMSECV and RMSEP for each number of components from 0.
    n_components : int
        The number of components that the cross-validation selected.
    cv : CrossValidation
    """

    table: pd.DataFrame
    n_components: int
    cv: CrossValidation
    _inputs: ValidatedInputs
    _responses: dict[str, tuple[FloatArray, FloatArray]]  # Y, and predictions or decision values
    _test_warnings: list[str]

    @property
    def model(self) -> Model:
        """The model with the selected number of components, fitted to the calibration."""
        return self.cv.model

    @cached_property
    def verdict(self) -> str:
        """The errors at `n_components` and all warnings, as one paragraph."""
        errors, q2 = self.table.loc[self.n_components], self.cv.q2[self.n_components]
        r2 = 1 - errors["RMSEC"] ** 2 / self._inputs.y_variance
        entries = ", ".join(f"{name} {format_number(errors[name])}" for name in self._responses)
        selection = describe_selection(self.cv.rule, self.n_components)
        sentences = [f"{selection}: {entries}. R² is {r2:z.3f} and Q² {q2:z.3f}."]
        if self._inputs.classes is not None:
            rates = [
                f"{compute_accuracies(*map(decode_classes, pair))[1]:.1%} in {plots.LEDGERS[name]}"
                for name, pair in self._responses.items()
            ]
            sentences.append(f"Balanced accuracy is {', '.join(rates)}.")
        if errors["RMSECV"] > MAX_RMSECV_RMSEC_RATIO * errors["RMSEC"] and q2 < 1 - 1e-12:
            sentences.append(
                f"RMSECV is over {MAX_RMSECV_RMSEC_RATIO} times RMSEC: the model is badly "
                "overfitted."
            )
        if errors["RMSEP"] > MAX_RMSEP_RMSECV_RATIO * errors["RMSECV"]:
            sentences.append(
                f"RMSEP is over {MAX_RMSEP_RMSECV_RATIO} times RMSECV: the test samples differ "
                "from the calibration, or the cross-validation leaked."
            )
        return " ".join(sentences + self._test_warnings + self.cv.cautions)

    def _get_summary_parts(self) -> SummaryParts:
        return [self.cv.method, self.table[list(self._responses)], self.verdict]

    def _get_plot_functions(self) -> PlotFunctions:
        errors = self.table[list(self._responses)]
        held_out = {name: pair for name, pair in self._responses.items() if name != "RMSEC"}
        return [
            lambda ax: plots.error_curves(ax, errors, self.n_components),
            lambda ax: (
                plots.agreement(ax, held_out, self._inputs.y.name)
                if self._inputs.classes is None
                else plots.confusion(ax, self.cv.confusion)
            ),
        ]

"""RMSEC, RMSECV and RMSEP, side by side."""

from functools import cached_property

import numpy as np
import pandas as pd

import chemlesson.plots as plots
from chemlesson.arrays import BoolArray, FloatArray, MatrixLike, VectorLike
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.set_column import has_marked_split
from chemlesson.formatting import LEDGERS, format_count, format_number
from chemlesson.model_selection.cross_validation import CrossValidation, cross_validate
from chemlesson.model_selection.curves import Rule
from chemlesson.model_selection.folds import FoldSpecification, Split
from chemlesson.model_selection.inputs import NewSamples, TestSet, ValidatedInputs, unpack_test_set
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
    cv = cross_validate(model, X, y, folds=folds, split=split, groups=groups, seed=seed, rule=rule)
    inputs = cv.generator.inputs
    sets = {"RMSEC": NewSamples(inputs.model_input, inputs.X.index, inputs.Y)}
    if test is not None:
        X_test, y_test, test_groups = unpack_test_set(test)
        sets["RMSEP"] = inputs.validate_new_samples(X_test, y_test)
        if np.isnan(sets["RMSEP"].Y).any():
            raise ValueError(
                "test must have a reference value for every sample. Drop those whose y is NaN."
            )
        messages = _get_overlap_warnings(inputs, sets["RMSEP"].X, test_groups)
    elif isinstance(X, Dataset) and has_marked_split(X.meta):
        messages = [
            "The rows marked 'test' were used to calibrate. To test on them, write "
            "ledger(model, data.calibration, test=data.test)."
        ]
    else:
        messages = ["There is no test set, so no independent check has been made."]
    fitted = cv.generator.fit_model(inputs.estimator.n_components)
    errors, pairs = {"RMSECV": cv.rmse.to_numpy()}, {"RMSECV": cv.get_encoded_pair()}
    for name, samples in sets.items():
        estimator, preprocessed = apply_steps(fitted, samples.X)
        responses = estimator.predict_responses(preprocessed)
        errors[name], values = compute_rmse(samples.Y, responses), responses[cv.n_components]
        if inputs.classes is not None:  # classes are assigned from decision values
            values = estimator.decision_function(preprocessed, cv.n_components)
        pairs[name] = samples.Y, values.reshape(samples.Y.shape)
    table = pd.DataFrame(errors, cv.rmse.index, ["RMSEC", "RMSECV", "RMSEP"], dtype=float)
    return Ledger(table, cv.n_components, cv, dict(sorted(pairs.items())), messages)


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
    _responses: dict[str, tuple[FloatArray, FloatArray]]  # Y, and predictions or decision values
    _test_warnings: list[str]

    @property
    def model(self) -> Model:
        """The model with the selected number of components, fitted to the calibration."""
        return self.cv.model

    @cached_property
    def verdict(self) -> str:
        """The errors at `n_components` and all warnings, as one paragraph."""
        inputs = self.cv.generator.inputs
        errors, q2 = self.table.loc[self.n_components], self.cv.q2[self.n_components]
        r2 = 1 - errors["RMSEC"] ** 2 / inputs.y_variance
        entries = ", ".join(f"{name} {format_number(errors[name])}" for name in self._responses)
        sentences = [
            f"{self.cv.describe_selection()}: {entries}. R² is {r2:z.3f} and Q² {q2:z.3f}."
        ]
        if inputs.classes is not None:
            rates = [
                f"{compute_accuracies(*map(decode_classes, pair))[1]:.1%} in {LEDGERS[name]}"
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
        errors, inputs = self.table[list(self._responses)], self.cv.generator.inputs
        held_out = {name: pair for name, pair in self._responses.items() if name != "RMSEC"}
        return [
            lambda ax: plots.error_curves(ax, errors, self.n_components),
            lambda ax: (
                plots.agreement(ax, held_out, inputs.y.name)
                if inputs.classes is None
                else plots.confusion(ax, self.cv.confusion)
            ),
        ]


def _hash_rows(X: MatrixLike) -> list[int]:
    return [hash(row.tobytes()) for row in np.asarray(X)]


def find_copied_rows(X: MatrixLike, X_test: MatrixLike) -> BoolArray:
    """Return which rows of `X_test` equal a row of X."""
    return np.isin(_hash_rows(X_test), _hash_rows(X))


def _get_overlap_warnings(
    inputs: ValidatedInputs, X_test: MatrixLike, test_groups: VectorLike | None
) -> list[str]:
    """Report test samples that repeat calibration rows or groups. Reject a complete overlap."""
    n_copies = int(find_copied_rows(inputs.X, X_test).sum())
    is_factorial_design = len(set(_hash_rows(inputs.X))) <= len(inputs.X) / 2  # rows repeat
    if n_copies == len(X_test) and not is_factorial_design:
        raise ValueError(
            "Every test sample is also in the calibration, so RMSEP would not be independent. "
            "Pass only the calibration samples: ledger(model, data.calibration, test=data.test)."
        )
    messages = []
    if n_copies:
        messages.append(
            f"The calibration holds exact copies of {format_count(n_copies, 'test sample')}, so "
            "RMSEP is not fully independent. Drop them from one of the sets."
        )
    has_groups = test_groups is not None and inputs.groups is not None
    if has_groups and (n_shared := pd.Series(test_groups).isin(inputs.groups).sum()):
        messages.append(
            f"The calibration also has the group of {format_count(n_shared, 'test sample')}. "
            "If those are the same specimens, RMSEP is not independent."
        )
    return messages

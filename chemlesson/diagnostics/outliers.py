"""Outlier diagnostics: leverage, y residual and Q residual, for calibration and new samples."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import chemlesson.plots as plots
from chemlesson.arrays import BoolArray, FloatArray, IndexArray, MatrixLike, VectorLike
from chemlesson.checks import check_fraction
from chemlesson.datasets.dataset import Dataset
from chemlesson.diagnostics.bulk import (
    compute_left_out_values,
    compute_residuals,
    find_bulk,
    get_class_indices,
)
from chemlesson.diagnostics.limits import compute_tail_limits
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.model_selection.cautions import get_fold_warnings
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.fold_generators import (
    CountFolds,
    FoldGenerator,
)
from chemlesson.model_selection.inputs import NewSamples, ValidatedInputs, validate_inputs
from chemlesson.models.base import divide_or_zero
from chemlesson.models.pipelines import Model, apply_steps, describe_estimator, split_model
from chemlesson.result import PlotFunctions, Result, SummaryParts

QUADRANTS = np.array(["ordinary", "extreme", "misfit", "extreme misfit"])
FLAG_LABELS = {
    "high_leverage": "High leverage",
    "high_residual": "High residual",
    "high_q": "High Q",
}
MAX_LEAVE_ONE_OUT = 250  # with more samples or groups than this, N_FOLDS folds are used
N_FOLDS = 50
N_SEARCH_FOLDS = 10  # the search for the bulk cross-validates at each step
MAX_SUMMARY_ROWS = 12


def diagnose(
    model: Model,
    X: Dataset | MatrixLike,
    y: VectorLike | None = None,
    *,
    alpha: float = 0.01,
    groups: VectorLike | None = None,
) -> Diagnosis:
    """Flag samples with a high leverage, a high y residual or a high Q residual.

    Samples are judged against the bulk of the calibration, which excludes gross outliers. So a
    group of up to 15% of the samples, or of a class, does not mask itself.

    Parameters
    ----------
    model : PLS, PCR, PLSDA, or a Pipeline that ends in one
        A copy is fitted with its own `n_components`.
    X : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        A Dataset supplies `y` and `groups` too.
    y : Series or array of shape (n_samples,), optional
        The reference values or classes, unless X is a Dataset.
    alpha : float, default 0.01
        The false-positive rate of the residual flag, and of the Q flag.
    groups : Series or array of shape (n_samples,), optional
        Samples with the same label are left out together, as likely replicates are by default.

    Returns
    -------
    Diagnosis
        With a `table` of all samples, the `flagged` ones, the `limits`, the fitted `model`, and
        `screen` for new samples.

    Examples
    --------
    >>> import chemlesson as cl
    >>> diagnostics = cl.diagnose(cl.PLS(3), cl.load("octane"))
    >>> diagnostics.table.query("high_q").index.tolist()  # the samples with added alcohol
    [25, 26, 36, 37, 38, 39]
    """
    check_fraction("alpha", alpha, inclusive=False)
    inputs = validate_inputs(model, X, y, groups)
    if len(inputs.y) < 4:
        raise ValueError(f"X must have at least 4 samples to set limits; got {len(inputs.y)}.")
    n_groups = int(inputs.group_indices.max()) + 1
    generator = _create_folds(inputs, n_groups if n_groups <= MAX_LEAVE_ONE_OUT else N_FOLDS)
    search_folds = _create_folds(inputs, min(n_groups, N_SEARCH_FOLDS)).generate()
    fitted = generator.fit_model(inputs.estimator.n_components)
    estimator, preprocessed = apply_steps(fitted, inputs.model_input)
    values = np.asarray(preprocessed, dtype=float)
    with FoldExecutor(inputs, generator.n_folds, compute_q=True) as executor:
        is_bulk = find_bulk(
            executor, search_folds, values, estimator.scores_, generator.group_indices
        )
        residuals, q, offsets = compute_left_out_values(executor, generator.generate(), is_bulk)

    bulk_model = fitted if is_bulk.all() else _fit_subset(generator, is_bulk)
    fits = _Fits(inputs, values, fitted, bulk_model, is_bulk, offsets)
    statistics = fits.compute_statistics(NewSamples(inputs.model_input, inputs.X.index, inputs.Y))
    statistics["cv_residual"], statistics["cv_q"] = residuals, q
    limits = fits.compute_limits(statistics, alpha)
    return Diagnosis(_flag_outliers(statistics, limits), limits, fitted, alpha, generator, fits)


def _create_folds(inputs: ValidatedInputs, n_folds: int) -> FoldGenerator:
    return CountFolds(inputs, "shuffled", np.random.default_rng(0), n_folds, detect_replicates=True)


def _fit_subset(generator: FoldGenerator, rows: BoolArray) -> Model:
    inputs = generator.inputs
    subset = replace(inputs, X=inputs.X[rows], y=inputs.y[rows], Y=inputs.Y[rows], groups=None)
    group_indices = pd.factorize(generator.group_indices[rows])[0]
    return subset.fit_model(inputs.estimator.n_components, group_indices)


@dataclass(frozen=True, eq=False)
class _Fits:
    """The model fitted to all samples, and the model fitted to the bulk."""

    inputs: ValidatedInputs
    X: FloatArray  # after the preprocessing steps of `model`
    model: Model
    bulk_model: Model
    is_bulk: BoolArray
    residual_offsets: FloatArray  # one for each class

    def compute_statistics(self, samples: NewSamples) -> pd.DataFrame:
        """Compute the statistics as for new samples, which neither model was fitted to."""
        class_indices = get_class_indices(self.inputs, self.inputs.Y)
        fitted = robust = _compute_statistics(self.model, class_indices, samples)
        if self.bulk_model is not self.model:
            robust = _compute_statistics(self.bulk_model, class_indices[self.is_bulk], samples)
        offsets = self.residual_offsets[get_class_indices(self.inputs, samples.Y)]
        columns = {
            "leverage": fitted["leverage"],
            "robust_leverage": robust["leverage"],
            "residual": fitted["residual"],
            "cv_residual": robust["residual"] - offsets,
            "q": fitted["q"],
            "cv_q": robust["q"],
            "t2": (len(class_indices) - 1) * fitted["leverage"],
        }
        return pd.DataFrame(columns, samples.names)

    def compute_limits(self, statistics: pd.DataFrame, alpha: float) -> pd.Series:
        """Compute the limits from the `statistics` of the calibration samples in the bulk."""
        estimator, Y = split_model(self.bulk_model)[1], self.inputs.Y[self.is_bulk]
        residuals, q = statistics[["cv_residual", "cv_q"]].to_numpy()[self.is_bulk].T
        residual_limit, q_limit = compute_tail_limits(
            residuals, q, self.X[self.is_bulk], get_class_indices(self.inputs, Y), alpha
        )
        explained = (estimator.scores_**2).sum(axis=0) @ (estimator.loadings_**2).sum(axis=0)
        limits = {
            "leverage": 3 * estimator.scores_.any(axis=0).sum() / len(Y),
            # The lower bounds keep noise-free data from being flagged for rounding error.
            "residual": max(residual_limit, 1e-9 * Y.std()),
            "q": max(q_limit, 1e-18 * explained),
        }
        return pd.Series(limits, name="limit")


def _compute_statistics(
    model: Model, class_indices: IndexArray, samples: NewSamples
) -> dict[str, FloatArray]:
    """Return leverage, residual and Q. `class_indices` are those of the model's training rows."""
    estimator, X = apply_steps(model, samples.X)
    # Leverage is measured from the nearest class centroid, or else a small class would be extreme.
    norms = np.linalg.norm(estimator.scores_, axis=0)
    centroids = [
        estimator.scores_[class_indices == i].mean(axis=0) for i in np.unique(class_indices)
    ]
    scores = np.asarray(estimator.transform(X))
    distances = cdist(divide_or_zero(scores, norms), divide_or_zero(np.array(centroids), norms))
    return {
        "leverage": distances.min(axis=1) ** 2,
        "residual": compute_residuals(samples.Y, estimator.predict_responses(X)[-1]),
        "q": (np.asarray(estimator.residual_spectra(X)) ** 2).sum(axis=1),
    }


def _flag_outliers(statistics: pd.DataFrame, limits: pd.Series) -> pd.DataFrame:
    high_leverage = statistics["robust_leverage"].to_numpy() > limits["leverage"]
    high_residual = abs(statistics["cv_residual"].to_numpy()) > limits["residual"]
    high_q = statistics["cv_q"].to_numpy() > limits["q"]
    flags = dict(zip(FLAG_LABELS, (high_leverage, high_residual, high_q), strict=True))
    quadrant = QUADRANTS[high_leverage + 2 * (high_residual | high_q)]
    return pd.DataFrame(dict(statistics.items()) | flags | {"quadrant": quadrant}, statistics.index)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """The result of `diagnose`.

    Attributes
    ----------
    table : DataFrame
        For each sample: `leverage`, `residual`, `q` and `t2` under `model`; `robust_leverage` and
        the left-out `cv_residual` and `cv_q` under the fit to the bulk; a flag for each of those
        three; and the `quadrant`.
    limits : Series
        `leverage`, `residual` and `q`: the limits of `robust_leverage`, `cv_residual` and `cv_q`.
    model : PLS, PCR, PLSDA or Pipeline
        Fitted to all samples.
    alpha : float
    """

    table: pd.DataFrame
    limits: pd.Series
    model: Model
    alpha: float
    _generator: FoldGenerator
    _fits: _Fits

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows of `table` that have any flag."""
        return self.table[self.table["quadrant"] != "ordinary"]

    def screen(
        self, X_new: Dataset | MatrixLike, y_new: VectorLike | float | None = None
    ) -> pd.DataFrame:
        """Compare new samples with the limits of the calibration.

        Parameters
        ----------
        X_new : Dataset, or DataFrame or array of shape (n_samples, n_variables)
        y_new : Series or array of shape (n_samples,), optional
            Without reference values, the residuals are NaN and only leverage and Q can flag.

        Returns
        -------
        DataFrame
            With the columns of `table`. If the bulk is all of the calibration, `cv_q` equals `q`.
        """
        samples = self._generator.inputs.validate_new_samples(X_new, y_new)
        return _flag_outliers(self._fits.compute_statistics(samples), self.limits)

    def compute_limits(self, alpha: float) -> pd.Series:
        """Compute `limits` for another false-positive rate.

        Parameters
        ----------
        alpha : float
            With `0.01 / len(table)`, the residual and Q limits are familywise: few studies
            without outliers have any sample beyond them, even if the data are skewed.

        Returns
        -------
        Series
        """
        check_fraction("alpha", alpha, inclusive=False)
        return self._fits.compute_limits(self.table, alpha)

    @property
    def cautions(self) -> list[str]:
        """Warnings about the folds and the limits."""
        return get_fold_warnings(self._generator) + self._get_limit_warnings()

    def _get_limit_warnings(self) -> list[str]:
        """Among few samples, one gross error in y inflates every other left-out residual."""
        inputs, errors = self._generator.inputs, self.table["cv_residual"].abs()
        y_mad = np.median(abs(inputs.target - np.median(inputs.target)))
        if inputs.classes is not None or not 0 < 2 * y_mad < errors.median():
            return []
        return [
            "Most samples are predicted far worse than by the median of y, so the residual limit "
            f"means little. Check sample {format_list([errors.idxmax()])}, which is missed by most."
        ]

    def _get_summary_parts(self) -> SummaryParts:
        inputs, flagged, limits = (
            self._generator.inputs,
            self.flagged,
            self.limits.map(format_number),
        )
        parts: SummaryParts = [
            f"{describe_estimator(inputs.model)} with "
            f"{format_count(inputs.estimator.n_components, 'component')} on "
            f"{format_count(len(self.table), 'sample')}. Limits: leverage {limits['leverage']}, "
            f"left-out residual ±{limits['residual']}, left-out Q {limits['q']}.",
            *self.cautions,
        ]
        if n_excluded := int((~self._fits.is_bulk).sum()):
            parts.append(
                f"The limits and flags come from a fit without {format_count(n_excluded, 'sample')}"
                " that could distort it. .model is fitted to all samples."
            )
        if flagged.empty:
            return [*parts, "No sample is flagged."]
        causes = [
            f"{label}: {format_list(flagged.index[flagged[flag]], MAX_SUMMARY_ROWS)}."
            for flag, label in FLAG_LABELS.items()
            if flagged[flag].any()
        ]
        return [
            *parts,
            " ".join(causes),
            flagged[["robust_leverage", "cv_residual", "cv_q", "quadrant"]].head(MAX_SUMMARY_ROWS),
            *([f"All {len(flagged)} are in .flagged."] if len(flagged) > MAX_SUMMARY_ROWS else []),
            f"The residual and Q flags each mark about {100 * self.alpha:g}% of good samples by "
            "chance. Investigate before you delete.",
        ]

    def _get_plot_functions(self) -> PlotFunctions:
        return [
            lambda ax: plots.probe(ax, self.table, self.limits, "residual"),
            lambda ax: plots.probe(ax, self.table, self.limits, "q"),
        ]

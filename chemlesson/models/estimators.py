"""PLS, PCR and PLSDA as scikit-learn estimators."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from chemlesson.arrays import FloatArray, MatrixLike, VectorLike
from chemlesson.checks import MAX_COMPONENTS, check_choice, check_integer
from chemlesson.datasets.replicates import detect_replicates
from chemlesson.datasets.validation import (
    has_labels,
    match_variables,
    validate_column,
    validate_table,
    validate_table_and_target,
)
from chemlesson.models.class_assignment import fit_class_rule
from chemlesson.models.pcr import fit_pcr
from chemlesson.models.pls import fit_pls
from chemlesson.models.predictors import PredictorMatrix
from chemlesson.models.targets import decode_classes, encode_calibration
from chemlesson.threads import limit_blas_threads


class ComponentModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """A linear regression on a few components of X."""

    kernel = staticmethod(fit_pls)

    def __init__(self, n_components: int = 2, *, scale: bool = False) -> None:
        self.n_components = n_components
        self.scale = scale

    def check_parameters(self) -> None:
        """Raise ValueError if `n_components` or `scale` is not valid."""
        check_integer("n_components", self.n_components, 0, MAX_COMPONENTS)
        check_choice("scale", self.scale, (False, True))

    def fit(self, X: MatrixLike, y: VectorLike) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)
            The calibration samples.
        y : Series or array of shape (n_samples,)
            Their reference values or classes, aligned by label if X and y both have labels.

        Returns
        -------
        self
        """
        self._fit_regression(X, y)
        return self

    def _fit_regression(self, X: MatrixLike, y: VectorLike) -> tuple[pd.DataFrame, FloatArray]:
        """Fit the components, and return the validated X and the encoded Y."""
        self.check_parameters()
        if not has_labels(y) and np.asarray(y, dtype=object).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        table, target = validate_table_and_target(X, y)
        Y, classes = encode_calibration(target, isinstance(self, ClassifierMixin))
        if classes is not None:
            self.classes_ = classes
        self.n_features_in_ = table.shape[1]
        self.variables_ = table.columns if has_labels(X) else None
        with limit_blas_threads():
            self._fit_components(table.to_numpy(), Y)
        return table, Y

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names of the calibration, which exist only if all of them are strings."""
        if self.variables_ is None or self.variables_.inferred_type != "string":
            raise AttributeError("feature_names_in_ needs a fit to a DataFrame with text columns.")
        return self.variables_.to_numpy(dtype=object)

    @property
    def _n_features_out(self) -> int:
        return self.scores_.shape[1]

    def _fit_components(self, X: FloatArray, Y: FloatArray) -> None:
        predictors, train = PredictorMatrix(X, scale=self.scale), np.ones((1, len(X)))
        scores, y_loadings = self.kernel(predictors, Y.T[None], train, self.n_components)
        scores, y_loadings = scores[1:, 0].T, y_loadings[1:, 0]

        # Derive weights, loadings and coef_ from the score matrix.
        precision, _ = predictors.compute_scaling(train)
        self.mean_, self._y_mean = X.mean(axis=0), Y.mean(axis=0)
        self._inverse_scale = np.ones(X.shape[1]) if precision is None else np.sqrt(precision[0])
        X, Y = predictors.values, Y - self._y_mean
        X -= X.mean(axis=0)
        X *= self._inverse_scale
        loadings = (scores.T @ X).T
        if isinstance(self, PCR):  # make each largest loading positive, as scikit-learn's PCA does
            signs = np.where(loadings.max(axis=0) >= -loadings.min(axis=0), 1.0, -1.0)
            scores, y_loadings = scores * signs, y_loadings * signs[:, None]
            weights = loadings = loadings * signs
        else:
            weights = (_compute_y_scores(Y, scores, y_loadings).T @ X).T
        self.weights_ = divide_or_zero(weights, np.linalg.norm(weights, axis=0))
        triangular = np.triu(loadings.T @ self.weights_)
        score_norms = triangular.diagonal()  # for weight vectors of norm 1
        self.scores_, self.loadings_ = scores * score_norms, divide_or_zero(loadings, score_norms)
        inverse = np.linalg.inv(triangular + np.diag(score_norms == 0)) * score_norms
        self._rotations = self.weights_ @ inverse * self._inverse_scale[:, None]
        self._y_loadings = divide_or_zero(y_loadings.T, score_norms).T
        self.explained_x_ = divide_or_zero((loadings**2).sum(axis=0), np.einsum("sv,sv->", X, X))
        self.explained_y_ = (y_loadings**2).sum(axis=1) / (Y**2).sum()
        self.coef_ = squeeze_responses(self._rotations @ self._y_loadings).T
        self.intercept_ = squeeze_responses(self._y_mean) - self.coef_ @ self.mean_

    def _center_samples(self, X: MatrixLike) -> FloatArray:
        check_is_fitted(self)
        values = validate_table(match_variables(X, self.variables_)).to_numpy()
        if values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Give new samples in rows, with the "
                "variables of the calibration."
            )
        return values - self.mean_

    def transform(self, X: MatrixLike) -> FloatArray:
        """Compute the scores of samples.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._center_samples(X) @ self._rotations

    def predict_responses(self, X: MatrixLike) -> FloatArray:
        """Predict the encoded responses with every number of components from 0.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)

        Returns
        -------
        ndarray of shape (1 + n_components, n_samples, n_responses)
        """
        scores = self._center_samples(X) @ self._rotations  # `transform` may return a DataFrame
        increments = scores.T[:, :, None] * self._y_loadings[:, None]
        return self._y_mean + np.insert(increments, 0, 0, axis=0).cumsum(axis=0)

    def _resolve_n_components(self, n_components: int | None) -> int:
        check_is_fitted(self)
        n_fitted = self.scores_.shape[1]
        if n_components is None:
            return n_fitted
        return check_integer("n_components", n_components, 0, n_fitted)

    def predict(self, X: MatrixLike, n_components: int | None = None) -> np.ndarray:
        """Predict y.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)
            Columns are matched by label if the calibration had labels too.
        n_components : int, optional
            Use only the first `n_components`. By default, all are used.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        count = self._resolve_n_components(n_components)
        coefficients = self._rotations[:, :count] @ self._y_loadings[:count, 0]
        return self._y_mean + self._center_samples(X) @ coefficients

    def score(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None = None) -> float:
        """Score the predictions for X.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)
        y : Series or array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional

        Returns
        -------
        float
            R² for a continuous response, and the accuracy for classes.
        """
        return super().score(X, validate_table_and_target(X, y)[1], sample_weight)

    def residual_spectra(self, X: MatrixLike) -> pd.DataFrame | FloatArray:
        """Compute the part of X that the components do not reconstruct.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)

        Returns
        -------
        DataFrame or ndarray of shape (n_samples, n_variables)
            In scaled units if `scale=True`.
        """
        X = match_variables(X, getattr(self, "variables_", None))
        centered = self._center_samples(X)
        residuals = centered * self._inverse_scale - centered @ self._rotations @ self.loadings_.T
        return pd.DataFrame(residuals, X.index, X.columns) if has_labels(X) else residuals


def _compute_y_scores(Y: FloatArray, scores: FloatArray, y_loadings: FloatArray) -> FloatArray:
    """Return U such that X.T @ U is proportional to the weights of PLS."""
    y_scores, residual = np.empty_like(scores), Y.copy()
    for component, y_loading in enumerate(y_loadings):
        y_scores[:, component] = residual @ y_loading
        residual -= np.outer(scores[:, component], y_loading)
    return y_scores


def divide_or_zero(numerator: FloatArray, denominator: FloatArray | float) -> FloatArray:
    """Divide, giving 0 where the denominator is 0, as it is for components beyond the rank."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def squeeze_responses(values: FloatArray) -> FloatArray:
    """Drop the last axis if there is only one response."""
    return values[..., 0] if values.shape[-1] == 1 else values


class _PLSModel(ComponentModel):
    @property
    def vip_(self) -> FloatArray:
        """Variable importance in projection, (n_variables,). The squares average 1."""
        explained = divide_or_zero(self.explained_y_, self.explained_y_.sum())
        return np.sqrt(self.n_features_in_ * self.weights_**2 @ explained)


class PLS(_PLSModel, RegressorMixin, BaseEstimator):
    """Partial least squares regression: components that covary most with y.

    Parameters
    ----------
    n_components : int, default 2
        The number of components. A validation function tries every number up to this one.
    scale : bool, default False
        Whether to divide each variable by its standard deviation. X and y are always centered.

    Attributes
    ----------
    coef_ : ndarray of shape (n_variables,)
    intercept_ : float
        In the units of the data: `X @ coef_ + intercept_` equals `predict(X)`.
    scores_ : ndarray of shape (n_samples, n_components)
    loadings_, weights_ : ndarray of shape (n_variables, n_components)
    explained_x_, explained_y_ : ndarray of shape (n_components,)
        The fraction of the variance of X, and of y, that each component explains.
    vip_ : ndarray of shape (n_variables,)
        Variable importance in projection.

    Examples
    --------
    >>> model = PLS(1).fit([[1, 2], [2, 4], [3, 6], [4, 8]], [1, 3, 2, 5])
    >>> model.predict([[5, 10]]).round(1)
    array([5.5])
    """


class PCR(ComponentModel, RegressorMixin, BaseEstimator):
    """Principal component regression: components of the largest variance in X.

    Parameters
    ----------
    n_components : int, default 2
        The number of components. A validation function tries every number up to this one.
    scale : bool, default False
        Whether to divide each variable by its standard deviation. X and y are always centered.

    Attributes
    ----------
    coef_ : ndarray of shape (n_variables,)
    intercept_ : float
        In the units of the data: `X @ coef_ + intercept_` equals `predict(X)`.
    scores_ : ndarray of shape (n_samples, n_components)
    loadings_, weights_ : ndarray of shape (n_variables, n_components)
    explained_x_, explained_y_ : ndarray of shape (n_components,)
        The fraction of the variance of X, and of y, that each component explains.

    Examples
    --------
    >>> model = PCR(1).fit([[1, 2], [2, 4], [3, 6], [4, 8]], [1, 3, 2, 5])
    >>> model.explained_x_.round(3)
    array([1.])
    """

    kernel = staticmethod(fit_pcr)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the first components may be unrelated to y
        return tags


class PLSDA(_PLSModel, ClassifierMixin, BaseEstimator):
    """PLS discriminant analysis: PLS on two or more classes, encoded as −1 and +1.

    Classes are assigned by linear discriminant analysis of the predicted responses, calibrated by
    cross-validation within the training samples. Each class has the same weight, whatever its
    size. With two classes of equal size, this is the sign of the response.

    Parameters
    ----------
    n_components : int, default 2
        The number of components. A validation function tries every number up to this one.
    scale : bool, default False
        Whether to divide each variable by its standard deviation. X and y are always centered.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels, which may be of any type.
    coef_ : ndarray of shape (n_classes, n_variables), or (n_variables,) for two classes
    intercept_ : ndarray of shape (n_classes,), or float for two classes
        `X @ coef_.T + intercept_` predicts the encoded classes.
    scores_ : ndarray of shape (n_samples, n_components)
    loadings_, weights_ : ndarray of shape (n_variables, n_components)
    explained_x_, explained_y_ : ndarray of shape (n_components,)
        The fraction of the variance of X, and of y, that each component explains.
    vip_ : ndarray of shape (n_variables,)
        Variable importance in projection.

    Examples
    --------
    >>> model = PLSDA(1).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[3], [7]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: MatrixLike, y: VectorLike, groups: VectorLike | None = None) -> Self:
        """Fit the components and the rule that assigns classes.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)
            The calibration samples.
        y : Series or array of shape (n_samples,)
            Their classes, aligned by label if X and y both have labels.
        groups : Series or array of shape (n_samples,), optional
            Samples with the same label stay together in the folds that calibrate the rule. By
            default, detected replicates do.

        Returns
        -------
        self
        """
        table, Y = self._fit_regression(X, y)
        predictors = PredictorMatrix(table.to_numpy(), scale=self.scale)
        with limit_blas_threads():
            if groups is None:
                detected = detect_replicates(table, decode_classes(Y))
                group_indices = np.arange(len(Y)) if detected is None else detected
            else:
                reference = table if has_labels(X) or has_labels(y) else Y
                group_indices = pd.factorize(validate_column(groups, "groups", reference))[0]
            train = np.ones((1, len(Y)), dtype=bool)
            self._rule = fit_class_rule(predictors, Y, train, group_indices, self.n_components)
        return self

    def decision_function(self, X: MatrixLike, n_components: int | None = None) -> FloatArray:
        """Compute the values from which `predict` assigns classes.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)
        n_components : int, optional
            Use only the first `n_components`. By default, all are used.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            Each class's lead over the best other class, so the largest gives the class. With two
            classes, the response minus its threshold, so positive means `classes_[1]`.
        """
        count = self._resolve_n_components(n_components)
        values = self._rule.compute_decision_values(self.predict_responses(X), 0)
        return squeeze_responses(values[count])

    def predict(self, X: MatrixLike, n_components: int | None = None) -> np.ndarray:
        """Predict the class of each sample.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_variables)
        n_components : int, optional
            Use only the first `n_components`. By default, all are used.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        values = self.decision_function(X, n_components)
        return self.classes_[decode_classes(values.reshape(len(values), -1))]

"""PLS, PCR and PLSDA as scikit-learn estimators."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from chemlesson.arrays import FloatArray, MatrixLike, VectorLike
from chemlesson.datasets.replicates import detect_replicates
from chemlesson.models.base import ComponentModel, divide_or_zero, squeeze_responses
from chemlesson.models.class_assignment import fit_class_rule
from chemlesson.models.inputs import has_labels, validate_column
from chemlesson.models.pcr import fit_pcr
from chemlesson.models.predictors import PredictorMatrix
from chemlesson.models.targets import decode_classes, encode_target, find_classes
from chemlesson.models.threads import limit_blas_threads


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

    def _compute_sample_weights(
        self, Y: FloatArray, scores: FloatArray, y_loadings: FloatArray
    ) -> FloatArray:
        return scores

    def _choose_signs(self, loadings: FloatArray) -> FloatArray:
        """Make the largest loading of each component positive, as scikit-learn's PCA does."""
        return np.where(loadings.max(axis=0) >= -loadings.min(axis=0), 1.0, -1.0)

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
        if groups is None:
            with limit_blas_threads():
                detected = detect_replicates(table, decode_classes(Y))
            group_indices = np.arange(len(Y)) if detected is None else detected
        else:
            reference = table if has_labels(X) or has_labels(y) else Y
            group_indices = pd.factorize(validate_column(groups, "groups", reference))[0]
        predictors = PredictorMatrix(table.to_numpy(), scale=self.scale)
        train = np.ones((1, len(Y)), dtype=bool)
        with limit_blas_threads():
            self._rule = fit_class_rule(predictors, Y, train, group_indices, self.n_components)
        return self

    def _encode_target(self, y: pd.Series) -> FloatArray:
        self.classes_ = find_classes(y)
        return encode_target(y, self.classes_)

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
        return squeeze_responses(self._compute_decision_values(X, n_components))

    def _compute_decision_values(self, X: MatrixLike, n_components: int | None) -> FloatArray:
        count = self._resolve_n_components(n_components)
        return self._rule.compute_decision_values(self.predict_responses(X), 0)[count]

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
        class_indices = decode_classes(self._compute_decision_values(X, n_components))
        return self.classes_[class_indices]

"""Figures of merit, and the base class of the results that hold out-of-fold predictions."""

import numpy as np
import pandas as pd
import sklearn

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.model_selection.folds import FoldGenerator
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.models.targets import decode_classes
from chemlesson.result import Result


def compute_accuracies(y_true: IndexArray, y_pred: IndexArray) -> tuple[FloatArray, FloatArray]:
    """Return the accuracy and the balanced accuracy, along the last axis of `y_pred`."""
    is_correct = y_pred == y_true
    sensitivities = [is_correct[..., y_true == index].mean(axis=-1) for index in np.unique(y_true)]
    return is_correct.mean(axis=-1), np.mean(sensitivities, axis=0)


def compute_rmse(reference: FloatArray, predicted: FloatArray) -> FloatArray:
    """Return the root mean square error over the last two axes, samples and responses."""
    return np.sqrt(((reference - predicted) ** 2).mean(axis=(-2, -1)))


def tabulate_confusion(y_true: IndexArray, y_pred: IndexArray, classes: pd.Index) -> pd.DataFrame:
    """Return the confusion matrix of class indices, with the true class in rows."""
    counts = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(counts, (y_true, y_pred), 1)
    return pd.DataFrame(counts, classes.rename("true"), classes.rename("predicted"))


def label_decision_values(
    values: FloatArray, samples: pd.Index, classes: pd.Index
) -> pd.Series | pd.DataFrame:
    """Return a column for each class or, with two, a Series that is positive for the second."""
    if len(classes) == 2:
        return pd.Series(values.ravel(), samples, name=classes.tolist()[1])
    return pd.DataFrame(values, samples, classes)


class OutOfFoldResult(Result):
    """What the results of `cross_validate` and `nested_cv` share."""

    generator: FoldGenerator  # the validated inputs and their folds
    _sample: IndexArray  # the sample of each prediction, in ascending order
    _values: FloatArray  # (predictions, responses): predictions, or for classes decision values

    @property
    def _inputs(self) -> ValidatedInputs:
        return self.generator.inputs

    def get_encoded_pair(self) -> tuple[FloatArray, FloatArray]:
        """Return the encoded y, and the predictions or decision values of the same shape."""
        return self._inputs.Y[self._sample], self._values

    @property
    def _classes(self) -> pd.Index:
        if self._inputs.classes is None:
            raise AttributeError("This attribute of the result needs classes, and the model PLSDA.")
        return pd.Index(self._inputs.classes)

    @property
    def reference(self) -> pd.Series:
        """The reference value or class for each row of `predicted`."""
        return self._inputs.y.iloc[self._sample]

    @property
    def predicted(self) -> pd.Series:
        """Each sample's value or class, as predicted when it was held out."""
        classes, reference = self._inputs.classes, self.reference
        values = self._values[:, 0] if classes is None else classes[decode_classes(self._values)]
        return pd.Series(values, reference.index, name=reference.name)

    @property
    def decision_values(self) -> pd.Series | pd.DataFrame:
        """Out-of-fold values of `PLSDA.decision_function`, for ROC curves.

        A column for each class or, with two, a Series that is positive for the second class.
        """
        return label_decision_values(self._values, self.reference.index, self._classes)

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix, with the true class in rows."""
        y_true = self._inputs.target[self._sample]
        return tabulate_confusion(y_true, decode_classes(self._values), self._classes)

    @property
    def sensitivity(self) -> pd.Series:
        """The fraction of each class that is classified correctly."""
        return (np.diag(self.confusion) / self.confusion.sum(axis=1)).rename("sensitivity")

    @property
    def auc(self) -> float:
        """The area under the ROC curve, averaged over one class versus the rest."""
        values = pd.DataFrame(self.decision_values).to_numpy()
        pairs = zip(self._inputs.Y[self._sample].T, values.T, strict=True)
        areas = [sklearn.metrics.roc_auc_score(y > 0, column) for y, column in pairs if np.ptp(y)]
        return float(np.mean(areas)) if areas else np.nan

    def _describe_accuracy(self) -> str:
        return (
            f"Balanced accuracy {self.sensitivity.mean():.1%}, where guessing gives "
            f"{1 / len(self._classes):.1%}. Accuracy "
            f"{np.trace(self.confusion) / len(self._sample):.1%}, AUC {self.auc:.3f}."
        )

"""Figures of merit, vectorized over leading axes such as the number of components."""

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, roc_auc_score

from chemlesson.arrays import FloatArray, IndexArray, LabelArray


def compute_accuracies(y_true: IndexArray, y_pred: IndexArray) -> tuple[FloatArray, FloatArray]:
    """Return the accuracy and the balanced accuracy, along the last axis of `y_pred`."""
    is_correct = y_pred == y_true
    sensitivities = [is_correct[..., y_true == index].mean(axis=-1) for index in np.unique(y_true)]
    return is_correct.mean(axis=-1), np.mean(sensitivities, axis=0)


def compute_auc(Y: FloatArray, decision_values: FloatArray) -> float:
    """Return the mean area under the ROC curves of the columns of Y (samples, responses)."""
    pairs = zip(Y.T, decision_values.T, strict=True)
    areas = [roc_auc_score(y > 0, values) for y, values in pairs if np.ptp(y)]
    return float(np.mean(areas)) if areas else np.nan


def compute_confusion_matrix(
    y_true: IndexArray, y_pred: IndexArray, classes: LabelArray | pd.Index
) -> pd.DataFrame:
    """Count the class indices, with the true class in rows and the predicted one in columns."""
    counts = confusion_matrix(y_true, y_pred, labels=range(len(classes)))
    return pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))


def tabulate_decision_values(
    values: FloatArray, samples: pd.Index, classes: LabelArray | pd.Index
) -> pd.Series | pd.DataFrame:
    """Label values (samples, responses) by class. One response is named for the second class."""
    if values.shape[1] == 1:
        return pd.Series(values[:, 0], samples, name=pd.Index(classes)[1])
    return pd.DataFrame(values, samples, classes)


def compute_rmse(reference: FloatArray, predicted: FloatArray) -> FloatArray:
    """Return the root mean square error over the last two axes, samples and responses."""
    return np.sqrt(((reference - predicted) ** 2).mean(axis=(-2, -1)))


def describe_accuracies(accuracy: float, balanced_accuracy: float, n_classes: int) -> str:
    """Return the opening of a classification summary, without its final period."""
    return (
        f"Balanced accuracy {balanced_accuracy:.1%}, where guessing gives {1 / n_classes:.1%}. "
        f"Accuracy {accuracy:.1%}"
    )

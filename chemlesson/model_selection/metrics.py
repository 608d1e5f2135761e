"""Figures of merit, vectorized over leading axes such as the number of components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, roc_auc_score

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.models.targets import decode_classes


def compute_accuracies(y_true: IndexArray, y_pred: IndexArray) -> tuple[FloatArray, FloatArray]:
    """Return the accuracy and the balanced accuracy, along the last axis of `y_pred`."""
    is_correct = y_pred == y_true
    sensitivities = [is_correct[..., y_true == index].mean(axis=-1) for index in np.unique(y_true)]
    return is_correct.mean(axis=-1), np.mean(sensitivities, axis=0)


def compute_rmse(reference: FloatArray, predicted: FloatArray) -> FloatArray:
    """Return the root mean square error over the last two axes, samples and responses."""
    return np.sqrt(((reference - predicted) ** 2).mean(axis=(-2, -1)))


@dataclass(frozen=True, eq=False)
class ClassMetrics:
    """The figures of merit of one set of out-of-fold decision values."""

    Y: FloatArray  # the encoded classes, (predictions, responses)
    values: FloatArray  # the decision values, like Y
    samples: pd.Index
    classes: pd.Index

    @property
    def decision_values(self) -> pd.Series | pd.DataFrame:
        """The values, labeled by class. A single response is named for the second class."""
        if self.values.shape[1] == 1:
            return pd.Series(self.values[:, 0], self.samples, name=self.classes[1])
        return pd.DataFrame(self.values, self.samples, self.classes)

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix, with the true class in rows."""
        y_true, y_pred = decode_classes(self.Y), decode_classes(self.values)
        counts = confusion_matrix(y_true, y_pred, labels=range(len(self.classes)))
        return pd.DataFrame(counts, self.classes.rename("true"), self.classes.rename("predicted"))

    @property
    def accuracies(self) -> tuple[float, float]:
        """The accuracy and the balanced accuracy."""
        accuracy, balanced = compute_accuracies(decode_classes(self.Y), decode_classes(self.values))
        return float(accuracy), float(balanced)

    @property
    def auc(self) -> float:
        """The area under the ROC curve, averaged over one class versus the rest."""
        pairs = zip(self.Y.T, self.values.T, strict=True)
        areas = [roc_auc_score(y > 0, values) for y, values in pairs if np.ptp(y)]
        return float(np.mean(areas)) if areas else np.nan

    @property
    def description(self) -> str:
        """The accuracies and the AUC, for summaries."""
        accuracy, balanced = self.accuracies
        return (
            f"Balanced accuracy {balanced:.1%}, where guessing gives {1 / len(self.classes):.1%}. "
            f"Accuracy {accuracy:.1%}, AUC {self.auc:.3f}."
        )

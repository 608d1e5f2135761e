"""Encoding of y as the response matrix Y: a continuous response, or classes as −1 and +1."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray, IndexArray, LabelArray
from chemlesson.checks import MAX_CLASSES, check_choice, check_class_count
from chemlesson.formatting import format_list

_CONTROL_LABEL = re.compile(
    r"(?<![a-z])(controls?|ctrl?|healthy|hc|he|normal|negative|neg|benign|placebo|sham|vehicle|"
    r"untreated|wild.?type|wt|authentic|genuine|pure)(?![a-z])|对照|健康|正常|阴性"
)
_NEGATED_LABEL = re.compile(r"(no|not)([\W_]|$)|non")


def validate_continuous(y: pd.Series, name: str = "y") -> FloatArray:
    """Return `y` as finite floats."""
    values = pd.to_numeric(np.asarray(y), errors="coerce")
    is_text = np.isnan(values) | (y.dtype.kind in "cmM")
    if is_text.any():
        raise ValueError(
            f"{name} must be numeric, but contains {y.iloc[is_text.argmax()]!r}. "
            "For classes, use PLSDA. Otherwise correct that value."
        )
    if (is_infinite := np.isinf(values)).any():
        raise ValueError(
            f"{name} is infinite at sample {format_list(y.index[is_infinite])}. "
            "Correct the values or drop those samples."
        )
    return np.asarray(values, dtype=float)


def find_classes(y: pd.Series) -> LabelArray:
    """Return the sorted distinct labels, after checking that they can be classes."""
    classes = pd.factorize(np.asarray(y), sort=True)[1]
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {format_list(classes)}. PLSDA needs samples of two or more."
        )
    if classes.dtype.kind in "iuf":
        validate_continuous(y)
        has_fractions = (classes % 1 != 0).any()
        if len(classes) > max(3, min(len(y) / 2, 10 if has_fractions else MAX_CLASSES)):
            raise ValueError(
                f"y looks continuous: {len(classes)} distinct numbers among {len(y)} samples. Use "
                "PLS or PCR for a continuous response. If these are classes, pass them as text."
            )
    check_class_count(len(classes))
    return classes


def choose_positive_class(
    classes: Iterable[Hashable], positive_class: Hashable | None = None
) -> Hashable | None:
    """Return the class whose detection rate is the sensitivity.

    That is `positive_class` if given. Otherwise it is None for three classes or more, and the
    second of two, unless that label denotes the controls ("control", "healthy", "non-smoker").
    """
    labels = pd.Index(list(classes)).tolist()
    if positive_class is not None:
        return labels[labels.index(check_choice("positive_class", positive_class, labels))]
    if len(labels) != 2:
        return None
    texts = [str(label).strip().casefold() for label in labels]
    # A negation inverts the meaning: "not healthy" denotes the cases.
    is_control = [bool(_CONTROL_LABEL.search(t)) != bool(_NEGATED_LABEL.match(t)) for t in texts]
    return labels[0] if is_control == [False, True] else labels[1]


def encode_target(y: pd.Series, classes: LabelArray | None = None) -> FloatArray:
    """Return Y, (samples, responses). Two classes share one response, and more get one each."""
    if classes is None:
        return validate_continuous(y)[:, None]
    class_indices = pd.Index(classes, dtype=object).get_indexer(y.astype(object))
    if (class_indices < 0).any():
        raise ValueError(
            f"y contains {format_list(y[class_indices < 0].unique())}, but the classes of the "
            f"calibration are {format_list(classes)}. Correct those labels or drop those samples."
        )
    Y = np.where(class_indices[:, None] == np.arange(len(classes)), 1.0, -1.0)
    return Y[:, 1:] if len(classes) == 2 else Y


def decode_classes(responses: FloatArray) -> IndexArray:
    """Return the class indices for encoded classes or decision values, along the last axis."""
    if responses.shape[-1] == 1:
        return (responses[..., 0] > 0).astype(np.intp)
    return responses.argmax(axis=-1)


def encode_calibration(y: pd.Series, has_classes: bool) -> tuple[FloatArray, LabelArray | None]:
    """Return Y and the classes, if any. Raise ValueError if no model can be fitted to them."""
    classes = find_classes(y) if has_classes else None
    Y = encode_target(y, classes)
    if len(Y) < 2:
        raise ValueError("X must have at least 2 samples; got 1 sample.")
    if not np.ptp(Y):
        raise ValueError(
            f"y is constant ({Y[0, 0]:g} for every sample), so there is nothing to predict. "
            "Check that it is the right column."
        )
    return Y, classes

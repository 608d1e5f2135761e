"""Warnings about error curves and folds, as sentences for summaries."""

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray
from chemlesson.formatting import format_count, format_list
from chemlesson.model_selection.curves import MSEP_TIE_RATIO, ErrorCurves
from chemlesson.model_selection.fold_generators import FoldGenerator


def get_curve_warnings(curves: ErrorCurves, n_components: int) -> list[str]:
    """Compare the first run's error at `n_components` with that of the mean."""
    rmse = np.sqrt(curves.msep[0])
    is_below_baseline = rmse[0] - rmse > curves.tolerance[0]
    if n_components == 0:
        return ["No model beats the mean: the error is lowest with 0 components."]
    if not is_below_baseline.any():
        return ["No model clearly beats the mean: the gain is within the tolerance, sd/√n."]
    if not is_below_baseline[n_components]:
        return [
            "The chosen model's gain over the mean is within the tolerance, sd/√n, though that of "
            f"{format_count(int(is_below_baseline.argmax()), 'component')} is not."
        ]
    return []


def get_validation_warnings(
    generator: FoldGenerator, curves: ErrorCurves, n_components: int
) -> list[str]:
    """Return the warnings about one error curve, its component limit and its folds."""
    return [
        *get_curve_warnings(curves, n_components),
        *get_limit_warnings(curves.msep[0], generator.inputs.X.shape[1]),
        *get_fold_warnings(generator),
    ]


def is_still_falling(msep: FloatArray) -> bool:
    """Return whether the lowest error lies in the last fifth of the numbers of components."""
    n_last = -(-(len(msep) - 1) // 5)
    return n_last > 0 and bool(msep[:-n_last].min() > MSEP_TIE_RATIO * msep[-n_last:].min())


def get_limit_warnings(msep: FloatArray, n_variables: int) -> list[str]:
    """Check whether more components should have been tried."""
    message = (
        f"The error is still falling near {format_count(len(msep) - 1, 'component')}, the "
        "most that were tried. Try more."
    )
    return [message] if len(msep) - 1 < n_variables and is_still_falling(msep) else []


def get_fold_warnings(generator: FoldGenerator) -> list[str]:
    """Check the first run for untested samples, missing or small classes and divided replicates."""
    inputs, folds = generator.inputs, generator.first_run
    messages, tested = [], np.flatnonzero(folds.test.any(axis=0))
    if len(tested) < len(inputs.y):
        messages.append(f"Only {len(tested)} of the {len(inputs.y)} samples were ever held out.")
    if inputs.classes is not None:
        is_member = inputs.target[:, None] == np.arange(len(inputs.classes))
        is_covered = (folds.train @ is_member).all(axis=0) & is_member[tested].any(axis=0)
        if len(missing := inputs.classes[~is_covered]):
            fix = (
                "Add specimens of it." if generator.has_inferred_groups else "Use stratified folds."
            )
            messages.append(
                f"Class {format_list(missing)} is never tested, or is missing from a fold's "
                f"training rows. {fix}"
            )
    return messages + _get_small_class_warnings(generator) + _get_replicate_warnings(generator)


def _get_small_class_warnings(generator: FoldGenerator) -> list[str]:
    inputs = generator.inputs
    if inputs.classes is None or not generator.has_inferred_groups:
        return []
    specimen_counts = pd.Series(generator.group_indices).groupby(inputs.target).nunique()
    return [
        f"Class {format_list([label])} seems to be replicates of only 2 specimens, so a fold "
        "learns it from one, and its result is unreliable. Add specimens of it or, if its rows "
        "are independent, give each its own group label."
        for label in inputs.classes[specimen_counts.to_numpy() == 2]
    ]


def _get_replicate_warnings(generator: FoldGenerator) -> list[str]:
    specimens, folds = generator.inputs.replicate_indices, generator.first_run
    if specimens is None:
        return []
    is_divided = np.zeros(len(specimens), dtype=bool)
    for train, test in zip(folds.train, folds.test, strict=True):
        is_divided[test] |= np.isin(specimens[test], specimens[train])
    if not is_divided.any():
        return []
    example = generator.inputs.X.index[specimens == specimens[is_divided.argmax()]]
    return [
        f"Likely replicates straddle the folds ({format_count(int(is_divided.sum()), 'row')}, "
        f"such as {format_list(example, 3)}), which makes the error too low. If they are "
        "replicates, give them one group label."
    ]

"""Checks of parameters and sizes. Each error names the parameter, its value and the fix."""

from collections.abc import Sequence
from math import inf
from numbers import Integral, Real

from chemlesson.formatting import format_list, format_suggestion

# The largest inputs. Each is checked before any work starts.
MAX_SAMPLES = 100_000
MAX_CELLS = 50_000_000  # samples × variables
MAX_FOLD_CELLS = 25_000_000  # samples × folds, which allows leave-one-out on 5,000 samples
MAX_CLASSES = 50
MAX_COMPONENTS = 100
MAX_CANDIDATES = 100
MAX_REPEATS = 1_000_000  # repeats or permutations
MAX_FILE_BYTES = 200_000_000


def check_integer(name: str, value: object, minimum: int, maximum: float = inf) -> int:
    """Return `value`, which must be an integer from `minimum` to `maximum`."""
    if isinstance(value, Integral) and type(value) is not bool and minimum <= int(value) <= maximum:
        return int(value)
    allowed = f"from {minimum} to {maximum:,}" if maximum < inf else f"of {minimum} or more"
    raise ValueError(f"{name}={value!r} is not valid. Use an integer {allowed}.")


def check_fraction(name: str, value: object, *, inclusive: bool = True) -> float:
    """Return `value`, which must be between 0 and 1, or equal to either if `inclusive`."""
    if isinstance(value, Real) and (0 < float(value) < 1 or (inclusive and value in (0, 1))):
        return float(value)
    raise ValueError(f"{name}={value!r} must be between 0 and 1. For 5%, write 0.05.")


def check_choice[T](name: str, value: T, choices: Sequence[object]) -> T:
    """Return `value`, which must be one of `choices`."""
    if value not in choices:
        raise ValueError(
            f"{name}={value!r} is not valid.{format_suggestion(value, choices)} "
            f"Choose from {format_list(choices, max_items=30)}."
        )
    return value


def check_table_size(n_samples: int, n_variables: int) -> None:
    """Raise ValueError if a table of this shape exceeds the limits."""
    if n_samples > MAX_SAMPLES or n_samples * n_variables > MAX_CELLS:
        raise ValueError(
            f"X has {n_samples:,} samples × {n_variables:,} variables, and the limits are "
            f"{MAX_SAMPLES:,} samples and {MAX_CELLS:,} cells. Use a subset of the samples, "
            "or average neighboring variables."
        )


def check_fold_count(name: str, n_folds: int, n_samples: int) -> None:
    """Raise ValueError if the masks of one cross-validation would exceed the limit."""
    if n_folds * n_samples > MAX_FOLD_CELLS:
        raise ValueError(
            f"{name} gives {n_folds:,} folds × {n_samples:,} samples, and the limit is "
            f"{MAX_FOLD_CELLS:,}. With so many samples, {name}=10 gives nearly the same answer."
        )


def check_class_count(n_classes: int) -> None:
    """Raise ValueError if y has more classes than the limit."""
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"y has {n_classes} classes, and the limit is {MAX_CLASSES}. "
            "Check that it is the column of classes and not of sample names."
        )

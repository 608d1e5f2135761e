"""Simulated data with a known ground truth, and two ways to corrupt data on purpose."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray, MatrixLike, VectorLike
from chemlesson.checks import check_fraction, check_integer, check_table_size
from chemlesson.datasets.axis import parse_axis
from chemlesson.datasets.dataset import Dataset
from chemlesson.formatting import format_list


def compute_peak(axis: FloatArray, center: float, width: float, height: float) -> FloatArray:
    """Return a Gaussian peak at the positions in `axis`."""
    return height * np.exp(-0.5 * ((axis - center) / width) ** 2)


def simulate_mixtures(n_samples: int = 40, *, noise: float = 0.02, seed: int = 42) -> Dataset:
    """Simulate spectra of an analyte and an interferent whose peaks overlap.

    Parameters
    ----------
    n_samples : int, default 40
    noise : float, default 0.02
        The standard deviation of the noise at each of the 200 wavelengths.
    seed : int, default 42

    Returns
    -------
    Dataset
        `y` is the concentration of the analyte, and `meta` has that of the interferent.

    Examples
    --------
    >>> simulate_mixtures().X.shape
    (40, 200)
    """
    wavelengths = np.linspace(1100, 1250, 200)
    check_table_size(check_integer("n_samples", n_samples, 1), len(wavelengths))
    if not 0 <= noise < np.inf:
        raise ValueError(f"noise={noise} is a standard deviation, and must be 0 or more.")
    rng = np.random.default_rng(seed)
    analyte = rng.uniform(0, 10, n_samples)
    interferent = rng.uniform(2, 6, n_samples)
    spectra = (
        np.outer(analyte, compute_peak(wavelengths, center=1180, width=12, height=0.8))
        + np.outer(interferent, compute_peak(wavelengths, center=1210, width=20, height=0.5))
        + rng.normal(0, noise, (n_samples, len(wavelengths)))
    )
    return Dataset(
        pd.DataFrame(spectra, columns=[f"{wavelength:.2f}" for wavelength in wavelengths]),
        pd.Series(analyte, name="concentration"),
        meta=pd.DataFrame({"interferent": interferent}),
        description="Simulated spectra of two-compound mixtures.",
    )


def simulate_case_control(
    n_per_group: int = 20,
    *,
    n_informative: int = 10,
    n_noise: int = 400,
    shift: float = 3.0,
    correlation: float = 0.5,
    seed: int = 0,
) -> Dataset:
    """Simulate a study of controls and cases, in that order.

    Parameters
    ----------
    n_per_group : int, default 20
        The number of controls, and of cases.
    n_informative : int, default 10
        The number of markers, each with variance 1 within a class.
    n_noise : int, default 400
        The number of independent noise variables, each with mean 2 and variance 1.
    shift : float, default 3.0
        How much higher the markers are in the cases. With 0, the data are pure noise.
    correlation : float, default 0.5
        The correlation of any two markers within a class.
    seed : int, default 0

    Returns
    -------
    Dataset
        `y` is "control" or "case".

    Examples
    --------
    >>> simulate_case_control().X.shape
    (40, 410)
    """
    n_samples = 2 * check_integer("n_per_group", n_per_group, 1)
    check_integer("n_informative", n_informative, 0)
    check_table_size(n_samples, n_informative + check_integer("n_noise", n_noise, 0))
    check_fraction("correlation", correlation)
    rng = np.random.default_rng(seed)
    is_case = np.arange(n_samples) >= n_per_group
    markers = (
        np.sqrt(correlation) * rng.normal(size=(n_samples, 1))
        + np.sqrt(1 - correlation) * rng.normal(size=(n_samples, n_informative))
        + shift * is_case[:, None]
    )
    names = [f"marker {i + 1}" for i in range(n_informative)]
    names += [f"noise {i + 1}" for i in range(n_noise)]
    return Dataset(
        pd.DataFrame(np.hstack([markers, rng.normal(2, 1, (n_samples, n_noise))]), columns=names),
        pd.Series(np.where(is_case, "case", "control"), name="diagnosis"),
        description="A simulated case and control study.",
    )


def add_peak(
    X: MatrixLike, sample: Hashable, *, center: float, width: float, height: float
) -> pd.DataFrame | FloatArray:
    """Add a Gaussian peak to one spectrum.

    Parameters
    ----------
    X : DataFrame or array of shape (n_samples, n_variables)
        The column names are the axis. The columns of an array count from 0.
    sample : label
        The name of the sample, or its row index in an array.
    center, width : float
        The mean and standard deviation of the peak, in the units of the axis.
    height : float

    Returns
    -------
    DataFrame or ndarray
        A copy of X.

    Examples
    --------
    >>> add_peak(np.zeros((2, 3)), 1, center=1, width=1, height=2).round(1).tolist()
    [[0.0, 0.0, 0.0], [1.2, 2.0, 1.2]]
    """
    table = pd.DataFrame(X).astype(float)
    axis = parse_axis(table.columns)
    if axis is None:
        raise ValueError("The columns of X are not an axis. Name them by their wavelengths.")
    if sample not in table.index:
        raise ValueError(f"sample={sample!r} is not in X. Choose from {format_list(table.index)}.")
    if not (width > 0 and axis.min() - 3 * width <= center <= axis.max() + 3 * width):
        raise ValueError(
            f"center={center} and width={width} give no peak on an axis from {axis.min():g} to "
            f"{axis.max():g}. Use a center in that range and a width above 0."
        )
    result = table + np.outer(table.index == sample, compute_peak(axis, center, width, height))
    return result if isinstance(X, pd.DataFrame) else result.to_numpy(copy=True)


def flip_labels(y: VectorLike, fraction: float, *, seed: int = 0) -> pd.Series | np.ndarray:
    """Replace a fraction of the class labels with wrong ones.

    Parameters
    ----------
    y : Series or array of shape (n_samples,)
    fraction : float
        Exactly `round(fraction * len(y))` labels change.
    seed : int, default 0
        With the same seed, a larger fraction includes the changes of a smaller one.

    Returns
    -------
    Series or ndarray
        A copy of y.

    Examples
    --------
    >>> y = simulate_case_control().y
    >>> int((flip_labels(y, 0.1) != y).sum())
    4
    """
    check_fraction("fraction", fraction)
    labels = y.copy() if isinstance(y, pd.Series) else np.array(y)
    indices, classes = pd.factorize(np.asarray(labels))
    if len(classes) < 2 or (indices < 0).any():
        raise ValueError("y must have two classes or more, and no missing values.")
    rng = np.random.default_rng(seed)
    is_flipped = rng.permutation(len(indices)) < round(fraction * len(indices))
    wrong_labels = classes[(indices + rng.integers(1, len(classes), len(indices))) % len(classes)]
    labels[is_flipped] = wrong_labels[is_flipped]
    return labels

"""Simulated NIR studies, each with one injected fault or none."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.simulations import compute_peak
from chemlesson.exercises.recording import Fault

N_CALIBRATION, N_TEST, N_REPLICATES = 60, 20, 3
WAVELENGTHS = np.arange(1100, 1400, 3.0)
FACTORS = ("day", "operator", "batch")
SECOND_RESPONSE = "density"  # goes with the concentration, and is no fault


class Study(NamedTuple):
    """A table for a student, and what only the key may know about it."""

    data: Dataset
    fault: Fault
    locations: list[list[str]]  # each is a right answer: samples, or a column
    repaired: Dataset  # without the faulty rows, and with the true specimens as groups


def simulate_study(fault: Fault, rng: np.random.Generator) -> Study:
    """Return a new study, in which chance may have hidden `fault` or suggested another."""

    def draw_peak(width: float) -> FloatArray:
        return compute_peak(WAVELENGTHS, rng.uniform(1140, 1360), width * rng.uniform(0.7, 1.3), 1)

    # 1. Mixtures of two to six compounds, each with two peaks. The first is the analyte. The error
    #    comes mostly from the spectra, so that RMSEC is clearly lower than RMSECV.
    n_samples, n_compounds = N_CALIBRATION + N_TEST, int(rng.integers(2, 7))
    pure_spectra = np.array([draw_peak(25) + draw_peak(25) for _ in range(n_compounds)]) / 4
    specimens = np.arange(n_samples)
    if fault == "replicates":
        specimens[:N_CALIBRATION] = rng.permutation(N_CALIBRATION) // N_REPLICATES
    amounts, noise = rng.uniform(0.1, 1, (n_samples, n_compounds)), rng.uniform(0.008, 0.016)
    X = amounts @ pure_spectra + rng.normal(0, noise, (n_samples, len(WAVELENGTHS)))
    y = amounts[:, 0] + rng.normal(0, 0.003, n_samples)
    X, y = X[specimens] + rng.normal(0, noise / 4, X.shape), y[specimens]
    names = pd.Index([f"S{number:02}" for number in range(1, n_samples + 1)], name="sample")
    meta = pd.DataFrame({name: rng.integers(1, 5, n_samples) for name in FACTORS}, names)
    meta.insert(0, "set", np.repeat(["calibration", "test"], [N_CALIBRATION, N_TEST]))

    # 2. Inject the fault.
    rows, locations = np.arange(0), list[list[str]]()
    match fault:
        case "no signal":
            y = rng.permutation(y)
        case "replicates":
            locations = [list(names[specimens == s]) for s in np.unique(specimens[:N_CALIBRATION])]
        case "foreign peak":
            rows = rng.choice(N_CALIBRATION, rng.integers(1, 4), replace=False)
            X[rows] += [rng.uniform(20, 40) * noise * draw_peak(8) for _ in rows]
        case "wrong reference":
            rows = rng.choice(N_CALIBRATION, rng.integers(1, 4), replace=False)
            y[rows] += rng.uniform(0.3, 0.45, len(rows)) * np.sign(0.55 - y[rows])
        case "confounding":
            locations = [[str(rng.choice(FACTORS))]]
            meta[locations[0][0]] = 1 + y.argsort().argsort() * 4 // n_samples
        case "overlap":
            sources = rng.choice(N_CALIBRATION, rng.integers(6, 9), replace=False)
            rows = N_CALIBRATION + rng.choice(N_TEST, len(sources), replace=False)
            X[rows], y[rows] = X[sources], y[sources]
    meta[SECOND_RESPONSE] = (0.98 + 0.1 * y + rng.normal(0, 0.01, n_samples)).round(3)

    # 3. Each study has its own units, so that the figures of merit differ widely between students.
    data = Dataset(
        pd.DataFrame(X.round(5), names, [f"{wavelength:g}" for wavelength in WAVELENGTHS]),
        pd.Series((y * 10 ** rng.uniform(0.7, 2.5)).round(3), names, name="concentration"),
        meta=meta,
    )
    repaired = data.assign(groups=specimens).drop(names[rows])
    return Study(data, fault, locations or [sorted(names[rows])], repaired)

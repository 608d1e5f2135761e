"""Simulated NIR studies, each with one planted fault or none."""

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray
from chemlesson.audit.audit import audit_model
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.simulations import compute_peak
from chemlesson.diagnostics.bias import reconcile
from chemlesson.exercises.recording import Fault

N_CALIBRATION, N_TEST, N_REPLICATES = 60, 20, 3
WAVELENGTHS = np.arange(1100, 1400, 3.0)

# The checks of the audit that each fault triggers.
_SIGNATURES: dict[Fault, list[str]] = {
    "none": [],
    "no signal": ["chance"],
    "replicates": ["replicates"],
    "foreign peak": ["outliers"],
    "wrong reference": ["outliers"],
    "confounding": ["confounding"],
    "overlap": ["test_overlap"],
    "bias": ["test_bias", "test_error"],
}


def simulate_study(fault: Fault, rng: np.random.Generator) -> Dataset:
    """Return a study in which `fault` is evident, and in which chance suggests no other.

    Its `groups` are the true specimens, which the student does not get.
    """
    for _ in range(1000):
        study = _simulate_candidate(fault, rng)
        audit = audit_model(study.assign(groups=None), candidates=["raw"])
        triggered = audit.findings.index[audit.findings["status"].isin(["fail", "warning"])]
        # The bias test of the lessons is stricter than the audit's.
        is_unbiased = reconcile(study.test.y, audit.model.predict(study.test.X)).ok
        if sorted(triggered) == _SIGNATURES[fault] and (is_unbiased or fault != "none"):
            return study
    raise RuntimeError(f"No study with the fault {fault!r} passed its checks in 1,000 attempts.")


def _simulate_candidate(fault: Fault, rng: np.random.Generator) -> Dataset:
    def draw_peak(width: float) -> FloatArray:
        return compute_peak(WAVELENGTHS, rng.uniform(1140, 1360), width * rng.uniform(0.7, 1.3), 1)

    # 1. Mixtures of three to five compounds, each with two peaks. The first is the analyte.
    n_samples, n_compounds = N_CALIBRATION + N_TEST, int(rng.integers(3, 6))
    pure_spectra = np.array([draw_peak(25) + draw_peak(25) for _ in range(n_compounds)]) / 4
    specimens = np.arange(n_samples)
    if fault == "replicates":
        specimens[:N_CALIBRATION] = rng.permutation(N_CALIBRATION) // N_REPLICATES
    amounts = rng.uniform(0.1, 1, (n_samples, n_compounds))
    noise, reference_noise = rng.uniform(0.002, 0.004), rng.uniform(0.01, 0.025)
    X = amounts @ pure_spectra + rng.normal(0, noise, (n_samples, len(WAVELENGTHS)))
    y = amounts[:, 0] + rng.normal(0, reference_noise, n_samples)
    X, y = X[specimens] + rng.normal(0, noise / 4, X.shape), y[specimens]
    days = rng.integers(1, 5, n_samples)

    # 2. Plant the fault.
    sample, sign = rng.integers(N_CALIBRATION), rng.choice([-1, 1])
    match fault:
        case "no signal":
            y = rng.permutation(y)
        case "foreign peak":
            X[sample] += rng.uniform(20, 40) * noise * draw_peak(6)
        case "wrong reference":
            y[sample] += rng.uniform(10, 15) * reference_noise * np.sign(0.55 - y[sample])
        case "confounding":
            days = 1 + y.argsort().argsort() * 4 // n_samples
        case "overlap":
            sources = rng.choice(N_CALIBRATION, rng.integers(6, 11), replace=False)
            copies = N_CALIBRATION + rng.choice(N_TEST, len(sources), replace=False)
            X[copies], y[copies] = X[sources], y[sources]
        case "bias":
            y[N_CALIBRATION:] += sign * rng.uniform(2.5, 3.5) * reference_noise

    # 3. Each study has its own units, so that the figures of merit differ widely between students.
    y = (y * 10 ** rng.uniform(0.7, 2.5)).round(3)
    names = pd.Index([f"S{number:02}" for number in range(1, n_samples + 1)], name="sample")
    sets = np.repeat(["calibration", "test"], [N_CALIBRATION, N_TEST])
    return Dataset(
        pd.DataFrame(X.round(5), names, [f"{wavelength:g}" for wavelength in WAVELENGTHS]),
        pd.Series(y, names, name="concentration"),
        pd.Series(specimens, names, name="specimen"),
        pd.DataFrame({"set": sets, "day": days}, names),
    )

"""A seeded table of simulated studies, sound or with one gross fault, to measure the audit on."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import chemlesson as cl

SIZES = (15, 30, 60, 120, 300)
WAVELENGTHS = np.arange(1100, 1500, 5)
N_METABOLITES, N_MARKERS = 80, 8


class Design(NamedTuple):
    n_samples: int
    kind: str  # "spectra" or "omics"
    has_classes: bool
    is_strong: bool


DESIGNS = [
    Design(*values) for values in product(SIZES, ("spectra", "omics"), (False, True), (False, True))
]


def simulate_spectra(rng, effect, noise):
    """Five compounds with skewed or uniform amounts, a baseline, scatter and noise."""
    shape = (len(effect), 5)
    amounts = rng.lognormal(0, 0.5, shape) if rng.random() < 0.5 else rng.uniform(0.2, 2, shape)
    amounts[:, 0] = 1.5 + 0.3 * effect
    centers, widths = rng.uniform(1130, 1470, (5, 3, 1)), rng.uniform(12, 40, (5, 3, 1))
    pure_spectra = np.exp(-0.5 * ((WAVELENGTHS - centers) / widths) ** 2).sum(axis=1) / 5
    offset, slope, scatter = rng.normal(0, 0.03, (3, len(effect), 1))
    X = (1 + scatter) * (amounts @ pure_spectra) + offset + slope * (WAVELENGTHS - 1300) / 400
    return pd.DataFrame(X + rng.normal(0, noise, X.shape), columns=WAVELENGTHS.astype(str))


def simulate_omics(rng, effect):
    """Lognormal intensities with five shared factors, a dilution and unequal variances."""
    shape = (len(effect), N_METABOLITES)
    values = rng.normal(size=(len(effect), 5)) @ rng.normal(0, 0.3, (5, N_METABOLITES))
    values += rng.normal(0, 0.75, shape) + rng.normal(0, 0.3, (len(effect), 1))
    slopes = rng.choice([-1, 1], N_MARKERS) * rng.uniform(0.4, 1, N_MARKERS)
    values[:, :N_MARKERS] += np.outer(effect, slopes)
    logs = values * rng.uniform(0.2, 0.7, N_METABOLITES) + rng.uniform(5, 12, N_METABOLITES)
    return pd.DataFrame(np.exp(logs)).add_prefix("M")


def simulate_study(design, rng, *, has_test_set):
    """Return a calibration and a test set or None, with the other columns of a real file."""
    n_test = max(10, design.n_samples // 3) * has_test_set
    n_rows, is_spectral = design.n_samples + n_test, design.kind == "spectra"
    if design.has_classes:
        n_classes = 2 if design.n_samples < 60 else rng.choice([2, 2, 3])
        pattern = [*range(n_classes)] * 2 + [0] * rng.choice([0, 0, 2])  # at times unbalanced
        codes = np.concatenate([np.sort(np.resize(pattern, n)) for n in (design.n_samples, n_test)])
        y = np.array(["control", "case", "treated"])[codes]
        shift = (6 if design.is_strong else 2) if is_spectral else (3 if design.is_strong else 1.3)
        effect = shift * (codes - codes.mean()) + rng.normal(0, 1 if is_spectral else 0.3, n_rows)
        effect /= 1 + shift / 2 * is_spectral  # keeps the amount positive
    else:
        is_skewed = rng.random() < 0.5
        amount = rng.lognormal(0, 0.6, n_rows) if is_skewed else rng.uniform(0, 2.5, n_rows)
        effect = (amount - 1.2) / 0.7
        y = 10 * amount + rng.normal(0, 0.5 if design.is_strong else 4, n_rows)
        effect *= 2 if design.is_strong and not is_spectral else 1
    noise = 0.002 if design.is_strong else 0.01
    X = simulate_spectra(rng, effect, noise) if is_spectral else simulate_omics(rng, effect)

    order = rng.permutation(n_rows)  # the samples were measured in random order
    times = pd.Timestamp("2024-03-04 09:00") + pd.to_timedelta(order // 8 * 24 + order % 8, "h")
    meta = pd.DataFrame({"No": np.arange(1, n_rows + 1), "measured": times, "injection": order + 1})
    meta["measured"] = times if rng.random() < 0.5 else times.strftime("%d.%m.%Y %H:%M")
    meta["batch"], meta["sex"] = 1 + order * 3 // n_rows, rng.choice(["F", "M"], n_rows)
    if design.has_classes and rng.random() < 0.5:  # a restated label
        meta[rng.choice(["Class", "label", "group code", "status"])] = codes
    names = pd.Index([f"S{index + 1:03}" for index in range(n_rows)])
    data = cl.Dataset(X.set_axis(names), pd.Series(y, names, name="y"), meta=meta.set_axis(names))
    is_test = np.arange(n_rows) >= design.n_samples
    return data.subset(~is_test), data.subset(is_test) if has_test_set else None


def simulate_sound_study(index):
    """Cycle through the designs. About half of the studies have a test set."""
    rng, design = np.random.default_rng([0, index]), DESIGNS[index % len(DESIGNS)]
    return design, *simulate_study(design, rng, has_test_set=rng.random() < 0.5)


def perturb_rows(X, rng, fraction):
    """Return a new measurement of each row, with a `fraction` of the spread between samples."""
    values, is_spectral = X.to_numpy(), X.columns[0] == str(WAVELENGTHS[0])
    values = values if is_spectral else np.log(values)
    noise = np.diff(values, 2).std() / 6 if is_spectral else fraction * values.std(axis=0)
    values = values + noise * rng.normal(size=values.shape)
    return pd.DataFrame(values if is_spectral else np.exp(values), X.index, X.columns)


def inject_noise(data, test, rng):
    return data.assign(y=rng.permutation(data.y)), None


def inject_replicates(data, test, rng):
    """Each specimen is measured three times, under names that do not say so."""
    rows = np.sort(rng.permutation(len(data))[: max(10, len(data) // 3)]).repeat(3)
    X = perturb_rows(data.X.iloc[rows].set_axis(2 + np.arange(len(rows))), rng, 0.25)
    return cl.Dataset(X, data.y.iloc[rows].set_axis(X.index)), None


def inject_run_order(data, test, rng):
    """The samples were measured in the order of their response."""
    meta = data.meta[["No"]].assign(**{"Run order": data.y.rank(method="first")})
    return replace(data, meta=meta), None


def inject_timestamps(data, test, rng):
    """The same, but only a column of dates and times, as text, records it."""
    hours = pd.to_timedelta(5 * data.y.rank(method="first"), "h")
    text_format = rng.choice(["%Y-%m-%d %H:%M", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d-%b-%y"])
    texts = (pd.Timestamp("2024-03-04 09:00") + hours).dt.strftime(str(text_format))
    return replace(data, meta=texts.to_frame("acquired")), None


def inject_leaked_variable(data, test, rng):
    """The number of each sample, in a table sorted by response, is among the variables."""
    return replace(data, X=data.X.assign(animal=data.y.rank(method="first"))), None


def inject_wrong_labels(data, test, rng):
    return data.assign(y=cl.flip_labels(data.y, 0.06, seed=rng.integers(1000))), None


def inject_wrong_reference(data, test, rng):
    """A misplaced decimal point."""
    return data.assign(y=data.y.mask(data.y == data.y.quantile(0.5, "lower"), 10 * data.y)), None


def inject_contamination(data, test, rng):
    """Up to 15% of the samples have a foreign peak, or a tenth of their variables 30 times high."""
    rows = rng.permutation(len(data))[: rng.integers(1, 1 + int(0.15 * len(data)))]
    X = data.X.copy()
    if data.axis is None:
        X.iloc[rows, -N_MARKERS:] *= 30
    else:
        X.iloc[rows] += 0.3 * np.exp(-0.5 * ((WAVELENGTHS - rng.uniform(1150, 1450)) / 10) ** 2)
    return replace(data, X=X), None


def inject_overlap(data, test, rng):
    """Half of the test samples are new measurements of calibration specimens."""
    X, y, sources = test.X.copy(), test.y.copy(), rng.permutation(len(data))[: len(test) // 2]
    X.iloc[: len(sources)] = perturb_rows(data.X, rng, 0.1).iloc[sources].to_numpy()
    y.iloc[: len(sources)] = data.y.iloc[sources].to_numpy()
    return data, replace(test, X=X, y=y)


def inject_new_instrument(data, test, rng):
    """The test set has another response curve, or a batch effect on every variable."""
    if data.axis is None:
        return data, replace(test, X=test.X * rng.lognormal(0, 1, N_METABOLITES))
    return data, replace(test, X=test.X * (1 + 0.1 * np.sin(WAVELENGTHS / rng.uniform(5, 15))))


def inject_offset(data, test, rng):
    """The test set's reference method reads one standard deviation of y too high."""
    return data, test.assign(y=test.y + data.y.std())


def inject_shuffled_references(data, test, rng):
    return data, test.assign(y=rng.permutation(test.y))


def has_strong_model(design):
    """A fault in the responses shows only against a model that predicts them well."""
    return design.is_strong and design.n_samples >= 30


# For each fault: the check that must catch it, and the designs in which it can occur.
FAULTS = {
    inject_noise: ("chance", lambda d: True),
    inject_replicates: ("replicates", lambda d: True),
    inject_run_order: ("confounding", lambda d: True),
    inject_timestamps: ("confounding", lambda d: True),
    inject_leaked_variable: ("dominant_variable", lambda d: d.kind == "omics"),
    inject_wrong_labels: ("label_noise", lambda d: d.has_classes and has_strong_model(d)),
    inject_wrong_reference: ("outliers", lambda d: not d.has_classes and has_strong_model(d)),
    inject_contamination: ("outliers", lambda d: True),
    inject_overlap: ("test_overlap", lambda d: True),
    inject_new_instrument: ("test_domain", lambda d: True),
    inject_offset: ("test_bias", lambda d: not d.has_classes and has_strong_model(d)),
    inject_shuffled_references: ("test_error", has_strong_model),
}


def simulate_faulty_study(inject, index):
    """Draw one of the designs in which the fault can occur, and inject it."""
    position = list(FAULTS).index(inject)
    designs = list(filter(FAULTS[inject][1], DESIGNS))
    design = designs[
        np.random.default_rng(position).permutation(len(designs))[index % len(designs)]
    ]
    rng = np.random.default_rng([1 + position, index])
    return design, *inject(*simulate_study(design, rng, has_test_set=True), rng)

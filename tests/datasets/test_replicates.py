import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.datasets.replicates import detect_replicates
from tests.support import VALIDATION_FUNCTIONS, make_replicates


def assert_same_partition(actual, expected):
    assert actual is not None
    assert pd.factorize(actual)[0].tolist() == pd.factorize(expected)[0].tolist()


@pytest.mark.parametrize("pattern", ["J{:02} {}", "J{:02}{}", "jar_{}_rep{}", "{}-{}.spc"])
@pytest.mark.parametrize("seed", range(3))
def test_names_identify_noisy_replicates_in_any_row_order(pattern, seed):
    X, y, specimens = make_replicates(seed, n_variables=15, noise=0.9)
    suffixes = ("123" if "rep" in pattern else "abc") * 30
    names = np.array(list(map(pattern.format, specimens, suffixes, strict=True)))
    order = np.random.default_rng(seed).permutation(90)
    actual = detect_replicates(pd.DataFrame(X[order], names[order]), y[order])
    assert_same_partition(actual, specimens[order])


@pytest.mark.parametrize("n_replicates", [2, 3, 10])
@pytest.mark.parametrize("seed", range(3))
def test_unnamed_replicates_are_found_by_distance_order_or_response(n_replicates, seed):
    order = np.random.default_rng(seed).permutation(30 * n_replicates)
    X, y, specimens = make_replicates(seed, n_replicates=n_replicates, noise=0.3)
    assert_same_partition(detect_replicates(pd.DataFrame(X[order]), y[order]), specimens[order])
    X, y, specimens = make_replicates(seed, n_replicates=n_replicates, noise=1)
    assert_same_partition(detect_replicates(pd.DataFrame(X), y), specimens)
    response = np.sin(specimens)[order]
    assert_same_partition(detect_replicates(pd.DataFrame(X[order]), response), specimens[order])


@pytest.mark.parametrize("n_copies", [2, 15, 60])
def test_any_number_of_exact_copies_is_found(n_copies):
    rng = np.random.default_rng(n_copies)
    specimens = rng.permutation(np.r_[np.arange(60), np.arange(60, 64).repeat(n_copies)])
    X = pd.DataFrame(rng.normal(size=(64, 50))[specimens])
    assert_same_partition(detect_replicates(X, (specimens >= 60).astype(int)), specimens)


def test_the_mayonnaise_triplicates_are_found():
    data = cl.load("mayonnaise")
    assert_same_partition(detect_replicates(data.X, pd.factorize(data.y)[0]), data.groups)


@pytest.mark.parametrize("n_scans", [13, 20])
@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_many_scans_of_few_specimens_are_found_in_any_row_order(n_scans, is_named, seed):
    X, y, specimens = make_replicates(seed, 12, n_scans, noise=1 if is_named else 0.3)
    names = np.array([f"P{specimen}_{i % n_scans}" for i, specimen in enumerate(specimens)])
    order = np.random.default_rng(seed).permutation(len(y))
    table = pd.DataFrame(X[order], names[order] if is_named else None)
    assert_same_partition(detect_replicates(table, y[order]), specimens[order])


@pytest.mark.parametrize("n_specimens", [3, 4, 7])
def test_only_a_class_of_one_specimen_is_not_grouped(n_specimens):
    X, y, specimens = make_replicates(0, n_specimens, 4, noise=0.01)
    expected = np.where(np.bincount(y)[y] == 4, -1 - np.arange(len(y)), specimens)
    assert_same_partition(detect_replicates(pd.DataFrame(X), y), expected)


@pytest.mark.parametrize("specimen_count", [2, 3])
def test_a_class_of_two_specimens_keeps_its_groups_with_a_caution(specimen_count):
    X, _, specimens = make_replicates(0, 12, 4, noise=0.01)
    y = np.where(specimens < specimen_count, "rare", "common")
    cv = cl.cross_validate(cl.PLSDA(2), X, y)
    assert "kept together in 12 groups" in repr(cv)
    cautions = [caution for caution in cv.cautions if "only 2 specimens" in caution]
    assert [caution.split()[1] for caution in cautions] == ["'rare'"] * (specimen_count == 2)


def test_a_note_in_parentheses_is_not_part_of_the_name():
    X, y, specimens = make_replicates(0, n_variables=15, noise=0.9)
    names = np.array([f"J{specimen} (scan {i})" for i, specimen in enumerate(specimens)])
    order = np.random.default_rng(0).permutation(90)
    actual = detect_replicates(pd.DataFrame(X[order], names[order]), y[order])
    assert_same_partition(actual, specimens[order])


def test_a_copy_with_a_small_constant_offset_is_a_replicate():
    data = cl.load("gasoline")
    specimens = np.tile(np.arange(60), 2)
    X = pd.concat([data.X, data.X + 1e-5])
    actual = detect_replicates(X.reset_index(drop=True), data.y.to_numpy()[specimens])
    assert_same_partition(actual, specimens)


@pytest.mark.parametrize("target", ["fat", "water", "protein"])
def test_tecator_specimens_with_equal_responses_stay_apart(target):
    data = cl.load("tecator", target=target)
    distinct_spectra = np.unique(data.X, axis=0, return_inverse=True)[1]
    assert_same_partition(detect_replicates(data.X, data.y.to_numpy()), distinct_spectra)


def test_specimens_with_a_rounded_response_stay_apart():
    X, _, specimens = make_replicates(0)
    y = np.random.default_rng(0).integers(25, size=30).astype(float)[specimens]
    assert_same_partition(detect_replicates(pd.DataFrame(X), y), specimens)


def make_peaks(rng, n_peaks):
    centers, widths = rng.uniform(0.1, 0.9, (n_peaks, 1)), rng.uniform(0.04, 0.15, (n_peaks, 1))
    return np.exp(-(((np.linspace(0, 1, 100) - centers) / widths) ** 2))


def make_factorial_spectra(rng, n_levels, n_factors):
    levels = np.indices([n_levels] * n_factors).reshape(n_factors, -1).T / (n_levels - 1)
    X = levels * rng.uniform(0.3, 1, n_factors) @ make_peaks(rng, n_factors)
    return rng.normal(X, rng.choice([0.001, 0.02])), levels[:, rng.integers(n_factors)], None


def make_tight_class(rng, n_outliers):
    y = np.repeat([0, 1], [10, 30])
    spreads = np.where((y == 1) | (np.arange(40) < n_outliers), 1, 0.1)
    return rng.normal(y, spreads, (100, 40)).T, y, None


def make_adulterated_spectra(rng):
    fractions, peaks = np.r_[np.zeros(10), rng.uniform(0.1, 0.5, 30)], make_peaks(rng, 4)
    X = peaks[0] + fractions[:, None] * peaks[rng.integers(1, 4, 40)]
    return rng.normal(X, 0.003), (fractions > 0).astype(int), None


def make_levels(rng, n_levels, size):
    y = np.arange(1.0, 1 + n_levels).repeat(size)
    return np.outer(y, rng.random(50)) + rng.normal(0, 0.05, (len(y), 50)), y, None


def make_factorial_design(rng):
    analyte, interferent = np.indices((6, 6), dtype=float).reshape(2, -1)
    X = np.c_[analyte, interferent] @ rng.random((2, 50)) + rng.normal(0, 0.01, (36, 50))
    return X, analyte, None


def make_named_classes(rng):
    y = np.arange(4).repeat(10)
    X = 3 * rng.normal(size=(4, 50))[y] + rng.normal(size=(40, 50))
    return X, y, [f"class{label}_{i % 10 + 1}" for i, label in enumerate(y)]


def make_batches(rng):
    batches = np.arange(6).repeat(10)
    X = 2 * rng.normal(size=(6, 100))[batches] + rng.normal(size=(60, 100))
    return X, np.arange(60) % 2, [f"plate{batch}_{i % 10}" for i, batch in enumerate(batches)]


INDEPENDENT_SAMPLES = {
    "seven levels": lambda rng: make_levels(rng, 7, 14),
    "twenty levels": lambda rng: make_levels(rng, 20, 3),
    "factorial design": make_factorial_design,
    "2^5 design": lambda rng: make_factorial_spectra(rng, 2, 5),
    "4^3 design": lambda rng: make_factorial_spectra(rng, 4, 3),
    "tight class": lambda rng: make_tight_class(rng, 0),
    "tight class with an outlier": lambda rng: make_tight_class(rng, 1),
    "pure among adulterated": make_adulterated_spectra,
    "class in the name": make_named_classes,
    "batch in the name": make_batches,
    "drift": lambda rng: (rng.normal(size=(60, 50)).cumsum(axis=0), np.arange(60) // 30, None),
    "skewed": lambda rng: (rng.lognormal(0, 1.5, (60, 30)), np.arange(60) // 30, None),
    "few variables": lambda rng: (rng.normal(size=(40, 4)), rng.normal(size=40), None),
}


@pytest.mark.slow
@pytest.mark.parametrize("simulate", INDEPENDENT_SAMPLES.values(), ids=INDEPENDENT_SAMPLES)
def test_independent_samples_are_not_grouped(simulate):
    studies = [simulate(np.random.default_rng(seed)) for seed in range(40)]
    results = [detect_replicates(pd.DataFrame(X, names), y) for X, y, names in studies]
    assert sum(result is not None for result in results) <= 1


def test_default_folds_are_at_chance_and_explicit_folds_stay_literal():
    default, shuffled = [], []
    for seed in range(15):
        X, y, _ = make_replicates(seed)
        default.append(cl.cross_validate(cl.PLSDA(3), X, y))
        shuffled.append(cl.cross_validate(cl.PLSDA(3), X, y, split="shuffled"))
    assert np.mean([cv.accuracy[3] for cv in default]) == pytest.approx(0.5, abs=0.07)
    assert np.mean([cv.accuracy[3] for cv in shuffled]) > 0.95
    assert "replicates kept together in 30 groups" in default[0].method
    assert "straddle" in repr(shuffled[0]) and "straddle" not in repr(default[0])
    assert cl.cross_validate(cl.PLSDA(3), X, y, folds="loo").folds.nunique() == 90


def test_integer_scores_are_not_replicates():
    differences = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        y = rng.integers(1, 8, 100)
        X = np.c_[y + rng.normal(0, 2, 100), rng.normal(size=(100, 5))]
        default, shuffled = (
            cl.cross_validate(cl.PLS(2), X, y, split=s) for s in ("stratified", "shuffled")
        )
        differences.append(default.q2[2] - shuffled.q2[2])
    assert abs(np.mean(differences)) < 0.02
    assert len(cl.repeated_cv(cl.PLS(2), X, y, repeats=5).runs) == 5


@pytest.mark.parametrize("name", VALIDATION_FUNCTIONS)
@pytest.mark.parametrize("model", [cl.PLS(2), cl.PLSDA(2)])
@pytest.mark.parametrize("n_specimens", [3, 4, 7])
def test_inferred_groups_never_make_a_call_fail(name, model, n_specimens):
    X, y, _ = make_replicates(0, n_specimens, 4, noise=0.01)
    validate, get_errors = VALIDATION_FUNCTIONS[name]
    result = validate(model, X, y)
    assert np.isfinite(get_errors(result)).all(axis=None) and repr(result)

"""Each check fires on a study with its fault, and none fails on a clean study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.audit.model_checks import check_stability
from tests.support import make_replicates

SEEDS = range(2)


def make_spectra(seed):
    return cl.simulate_mixtures(seed=seed), cl.simulate_mixtures(20, seed=1000 + seed)


def make_patients(seed, shift=2):
    return cl.simulate_case_control(25, n_noise=30, shift=shift, seed=seed)


def inject_noise(seed):
    return make_patients(seed, shift=0), None


def inject_replicates(seed):
    X, y, _ = make_replicates(seed, 20, n_variables=60)
    return cl.Dataset(pd.DataFrame(X).add_prefix("v"), pd.Series(np.where(y, "a", "b"))), None


def inject_confounding(seed):
    data = make_patients(seed)
    day = cl.flip_labels(np.where(data.y == "case", "Monday", "Thursday"), 0.08, seed=seed)
    return replace(data, meta=pd.DataFrame({"day": day})), None


def inject_run_order(seed):
    data = make_spectra(seed)[0]
    return replace(data, meta=pd.DataFrame({"run order": data.y.rank().astype(int)})), None


def inject_identifier(seed):
    data = make_patients(seed, shift=1)
    return replace(data, X=data.X.assign(animal=np.arange(50))), None


def inject_wrong_label(seed):
    data = make_patients(seed, shift=5)
    return replace(data, y=data.y.mask(data.y.index == 3, "case")), None


def inject_foreign_peak(seed):
    data = make_spectra(seed)[0]
    return replace(data, X=cl.add_peak(data.X, 7, center=1140, width=8, height=1)), None


def inject_wrong_reference(seed):
    data = make_spectra(seed)[0]
    return replace(data, y=data.y + 0.2 * (data.y.index == 7)), None


def inject_missing_value(seed):
    data = make_spectra(seed)[0]
    data.X.iloc[7, 50] = np.nan
    return data, None


def inject_alternating_days(seed):
    data = cl.simulate_case_control(18, n_noise=30, seed=seed)
    day = np.r_[1:13:2, 2:13:2].repeat(3)
    return replace(data, meta=pd.DataFrame({"day": day})), None


def inject_shuffled_references(seed):
    data, test = make_spectra(seed)
    return data, test.assign(y=np.random.default_rng(seed).permutation(test.y))


def inject_shuffled_classes(seed):
    test = make_patients(1000 + seed, shift=4)
    return make_patients(seed, shift=4), test.assign(y=np.random.default_rng(0).permutation(test.y))


def inject_overlap(seed):
    data, test = make_spectra(seed)
    test.X.iloc[:6], test.y.iloc[:6] = data.X.iloc[:6], data.y.iloc[:6]
    return data, test


def inject_replicates_across_sets(seed):
    data, test = make_spectra(seed)
    noise = np.random.default_rng(seed).normal(0, 0.001, (6, 200))
    test.X.iloc[:6], test.y.iloc[:6] = data.X.iloc[:6] + noise, data.y.iloc[:6]
    return data, test


def inject_new_instrument(seed):
    data, test = make_spectra(seed)
    return data, replace(test, X=test.X + 0.05 * np.sin(np.arange(200)), y=None)


def inject_offset(seed):
    data, test = make_spectra(seed)
    return data, replace(test, y=test.y + 0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inject", "check", "status", "text"),
    [
        (inject_noise, "chance", "fail", "no better than chance"),
        (inject_replicates, "replicates", "warning", "look like 20 specimens"),
        (inject_confounding, "confounding", "fail", "specimens have day"),
        (inject_run_order, "confounding", "fail", "'run order'"),
        (inject_alternating_days, "confounding", "fail", "12 values of 'day' has only one class"),
        (inject_identifier, "dominant_variable", "fail", "'animal'"),
        (inject_wrong_label, "label_noise", "warning", "class: sample 3."),
        (inject_foreign_peak, "outliers", "warning", "unusual: sample 7."),
        (inject_wrong_reference, "outliers", "warning", "check the response: sample 7."),
        (inject_missing_value, "missing_values", "warning", "spline: in sample 7."),
        (inject_shuffled_references, "test_error", "fail", "more than chance explains"),
        (inject_shuffled_classes, "test_error", "fail", "Balanced accuracy"),
        (inject_overlap, "test_overlap", "fail", "(6 of 20): samples 'test 0', 'test 1',"),
        (inject_replicates_across_sets, "test_overlap", "fail", "Likely replicates"),
        (inject_new_instrument, "test_domain", "fail", "20 of 20"),
        (inject_offset, "test_bias", "fail", "too low"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.parametrize("seed", SEEDS)
def test_an_injected_fault_fires_its_check(inject, check, status, text, seed):
    data, test = inject(seed)
    finding = cl.audit_model(data, test=test).findings.loc[check]
    assert finding["status"] == status and text in finding["message"]


TIMES = pd.Series(pd.date_range("2024-01-28 08:00", periods=50, freq="9h"))
CODES = np.repeat([0, 1], 25)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("when", TIMES, "fail"),
        ("when", TIMES.dt.strftime("%d.%m.%Y"), "fail"),
        ("when", TIMES.dt.strftime("%m/%d/%y %I:%M %p"), "fail"),
        ("when", TIMES.dt.strftime("%Y年%m月%d日"), "fail"),
        (
            "when",
            pd.Series(pd.date_range("2024-01-28 08:00", periods=50, freq="7min").time),
            "fail",
        ),
        ("when", TIMES.sample(frac=1, random_state=0).to_numpy(), "pass"),
        ("InjectionNo", np.arange(1, 51), "fail"),
        ("进样顺序", np.arange(1, 51), "fail"),
        ("batch_id", CODES, "fail"),
        ("No", np.arange(1, 51), "skipped"),
        ("Diagnosis", CODES, "skipped"),
        ("Sex", CODES, "warning"),
        ("plot", CODES, "warning"),  # contains "lot"
    ],
)
def test_only_an_acquisition_factor_fails_as_a_confounder(name, values, expected):
    data = replace(make_patients(0), meta=pd.DataFrame({name: values}))
    assert cl.audit_model(data).findings.at["confounding", "status"] == expected


def test_a_harmless_column_can_be_dismissed():
    data = replace(make_patients(0), meta=pd.DataFrame({"Sex": CODES}))
    audit = cl.audit_model(data, ignore_columns=["Sex"])
    assert audit.findings.at["confounding", "status"] == "skipped"
    assert "not tested for confounding: &#39;Sex&#39;" in audit._repr_html_()


def test_sacurine_gets_no_warning():
    assert set(cl.audit_model(cl.load("sacurine")).findings["status"]) == {"pass", "skipped"}


def test_stability_warns_only_if_the_conclusion_depends_on_the_folds():
    analysis = cl.audit_model(make_patients(0))._analysis
    for lowest_q2, expected in ((0.05, "pass"), (-0.05, "warning")):
        msep = 1 - np.linspace(lowest_q2, 0.6, 100)  # the variance of y is 1
        analysis.repeated.runs["msep"] = msep
        assert check_stability(analysis).status == expected


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ["tecator", "gasoline", "correlated variables"])
def test_imputation_creates_no_outliers(name, seed):
    rng = np.random.default_rng(seed)
    if name == "correlated variables":
        factors = rng.normal(size=(80, 3))
        X = factors @ rng.normal(size=(3, 40)) + rng.normal(0, 0.05, (80, 40))
        data = cl.Dataset(pd.DataFrame(X).add_prefix("v"), pd.Series(factors[:, 0]))
    else:
        data = cl.load(name).calibration
    candidates = {"PLS": cl.PLS(13 if name == "tecator" else 3)}
    is_blank = rng.random(data.X.shape) < 0.003
    is_blank[:, [0, -1]] = False
    blanked = replace(data, X=data.X.mask(is_blank))
    before, after = (cl.audit_model(d, candidates=candidates).diagnosis for d in (data, blanked))
    assert len(after.flagged) <= len(before.flagged) + 1

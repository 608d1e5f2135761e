"""The audit's handling of rows, candidates and settings, and its report."""

import re
from dataclasses import replace
from datetime import date
from html import unescape

import numpy as np
import pandas as pd
import pytest
from chemotools.derivative import SavitzkyGolay
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import chemlesson as cl
from chemlesson.audit.steps import MedianImputer, SpectrumInterpolator
from chemlesson.datasets.axis import find_segments, has_spectra
from chemlesson.formatting import format_estimate
from tests.support import make_regression_data


def make_dataset(n_samples=40, seed=0):
    X, y = make_regression_data(n_samples, seed=seed)
    names = [f"{'ST'[seed]}{i}" for i in range(n_samples)]
    return cl.Dataset(pd.DataFrame(X, names).add_prefix("v"), pd.Series(y, names, name="fat"))


def read_report(audit, directory, **options):
    return audit.to_html(directory / "report.html", **options).read_text(encoding="utf-8")


@pytest.mark.slow
def test_rows_are_predicted_imputed_set_aside_or_excluded(tmp_path):
    data, test = make_dataset(), make_dataset(12, seed=1)
    expected = pd.concat([test.y[["T2"]], data.y[["S3", "S9"]]])
    data.y[["S3", "S9", "S11"]] = test.y["T2"] = np.nan
    data.X.loc[["S11", "S12"]] = test.X.loc["T5"] = data.X.loc["S5", "v2"] = np.nan
    audit = cl.audit_model(data, test=test, exclude=["S0", "T1"])
    pd.testing.assert_series_equal(
        audit.predictions["predicted"], expected, atol=0.7, check_names=False
    )
    message = audit.findings.at["missing_values", "message"]
    assert "no measurements: samples 'S11', 'S12', 'T5'" in message
    assert "1 of 376 cells is empty" in message and "in sample 'S5'" in message
    assert "The response is empty for samples 'S3', 'S9'" in message
    assert len(audit.nested.reference) == 35 and len(audit.evaluation.reference) == 9
    assert_allclose(
        audit.evaluation.predicted, audit.model.predict(test.X.drop(["T1", "T2", "T5"]))
    )
    page = unescape(read_report(audit, tmp_path))
    assert "Excluded on request: 1 sample ('S0')" in page
    assert "test set on request: 1 sample ('T1')" in page


def test_the_test_set_plays_no_part_in_the_model():
    data = cl.load("gasoline")
    marked = cl.audit_model(data)
    sorted_test = (data.test.X.to_numpy(), np.sort(data.test.y))
    given = cl.audit_model(data.calibration, test=sorted_test)
    assert [a.findings.at["test_error", "status"] for a in (marked, given)] == ["pass", "fail"]
    assert_allclose(marked.model.predict(data.X), given.model.predict(data.X))
    assert marked.nested.rmse == given.nested.rmse and len(marked.evaluation.reference) == 10


@pytest.mark.slow
def test_a_derivative_followed_by_snv_wins_on_tecator():
    audit = cl.audit_model(cl.load("tecator"))
    assert audit.comparison.best == "second derivative + SNV" and len(audit.comparison.table) == 5
    assert audit.evaluation.table.at["RMSEP", "value"] < 0.9


@pytest.mark.slow
def test_the_component_limit_rises_while_the_error_falls():
    audit = cl.audit_model(cl.load("mayonnaise"), candidates=["raw"])
    assert audit.comparison.n_components > 15 and audit.nested.balanced_accuracy > 0.95
    assert not any("still falling" in caution for caution in audit.cautions)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_logarithm_is_found_and_the_markers_are_named(seed):
    data = cl.simulate_case_control(50, n_noise=40, shift=2.5, seed=seed)
    audit = cl.audit_model(replace(data, X=np.exp(2 * data.X)))
    assert audit.comparison.best == "log + autoscaling"
    assert audit.important_variables.index[:10].str.startswith("marker").all()


@pytest.mark.slow
def test_the_headline_is_at_chance_on_noise():
    audits = [
        cl.audit_model(cl.simulate_case_control(n_noise=40, shift=0, seed=s)) for s in range(20)
    ]
    assert np.mean([audit.nested.balanced_accuracy for audit in audits]) == pytest.approx(
        0.5, abs=0.05
    )
    assert sum(audit.findings.at["chance", "status"] != "fail" for audit in audits) <= 3


def test_the_report_is_complete_offline_and_keeps_text_as_text(tmp_path):
    text = '<script>alert("$x$")</script>{{ 7*7 }}'
    data = cl.simulate_case_control(n_noise=10)
    y = data.y.replace("case", text).rename(text)
    X = data.X.rename(index={0: text}, columns={"marker 1": text})
    X.iloc[0, 3] = np.nan
    y = y.set_axis(X.index).mask(X.index == text)
    data = cl.Dataset(X, y, meta=y.to_frame(), description=text)
    audit = cl.audit_model(data, candidates={text: cl.PLSDA(1)})
    page = read_report(audit, tmp_path, title=text, author=text)
    assert "<script" not in page + audit._repr_html_() and unescape(page).count(text) > 8
    assert date.today().isoformat() in page
    sources = re.findall(r'(?:src|href)="([^"]{20})', page)
    assert len(sources) == 6 and all(source.startswith("data:image/png") for source in sources)
    assert re.findall("<h2>(.*?)</h2>", page)[0] == "Findings"
    assert audit.cautions and all(caution in unescape(page) for caution in audit.cautions)
    assert not re.search(r"\.flagged|\.meta|groups=", page)
    assert list(audit.findings["status"]) == sorted(
        audit.findings["status"], key=["fail", "warning", "pass", "skipped"].index
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", [cl.PLS(0), cl.PCR(4)], ids=["no components", "PCR"])
def test_the_report_of_other_models(model, tmp_path):
    page = read_report(cl.audit_model(make_dataset(), candidates={"model": model}), tmp_path)
    assert ("standardized coefficient" in page) == (model.n_components > 0)


@pytest.mark.slow
def test_the_report_summarizes_classes_and_imputation_without_code(tmp_path):
    data = cl.simulate_case_control(n_noise=40)
    X = np.exp(data.X).mask(np.eye(40, 50, dtype=bool))
    data = cl.Dataset(X, data.y.mask(np.arange(40) < 5, "QC"))
    page = unescape(read_report(cl.audit_model(data, exclude_classes=["QC"]), tmp_path))
    assert "Excluded on request: class 'QC' (5 samples)." in page
    assert "35 of 1,750 cells are empty" in page and "in every sample" in page
    assert "were: autoscaling; log + autoscaling." in page


@pytest.mark.slow
def test_the_report_states_what_could_not_be_tried(tmp_path):
    data = make_dataset()
    data = cl.Dataset(data.X[["v0"]], data.y + 5 * data.X["v0"])
    page = unescape(read_report(cl.audit_model(data), tmp_path))
    assert "zero or negative values in 'v0'" in page and "Try more" not in page


def test_integer_codes_need_a_task():
    data = make_dataset()
    coded = replace(data, y=(data.y > 0).astype(int))
    with pytest.raises(ValueError, match='task="classification" or task="regression"'):
        cl.audit_model(coded)
    assert set(cl.audit_model(coded, task="classification").model.predict(data.X)) == {0, 1}
    assert cl.audit_model(coded, task="regression").model.predict(data.X).dtype == float


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "classes"}, "task='classes' is not valid"),
        ({"exclude": ["S99"]}, "exclude= names 'S99'"),
        ({"ignore_columns": "day"}, "ignore_columns= names 'day'"),
        ({"exclude_classes": "QC"}, "exclude_classes= names 'QC'"),
        ({"exclude": [f"S{i}" for i in range(35)]}, "at least 6 independent specimens"),
        ({"candidates": {"a": cl.PLSDA()}}, "does not suit"),
        ({"candidates": ["SNV"]}, "Choose from 'autoscaling'"),
        ({"test": (np.ones((3, 2)), np.ones(3))}, "test has 2 variables"),
    ],
)
def test_invalid_settings_are_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        cl.audit_model(make_dataset(), **options)


@pytest.mark.parametrize("seed", range(5))
def test_the_imputers_against_independent_values(seed):
    rng = np.random.default_rng(seed)
    cubics = rng.normal(size=(9 + seed, 4)) @ np.vander(np.linspace(-1, 1, 40), 4).T
    cubics[:, 20:] += 5  # a step between the two segments
    is_blank = (rng.random(cubics.shape) < 0.05) & ~np.isin(np.arange(40), [0, 19, 20, 39])
    blanked, segments = np.where(is_blank, np.nan, cubics), [slice(0, 20), slice(20, 40)]
    assert_allclose(SpectrumInterpolator(segments).fit_transform(blanked), cubics, atol=1e-9)
    expected = SimpleImputer(strategy="median").fit_transform(blanked)
    assert_allclose(MedianImputer().fit_transform(blanked), expected)


@pytest.mark.parametrize("columns", [slice(60, None), slice(0, 1), slice(100, 106)])
def test_a_cut_off_spectrum_is_set_aside(columns):
    data = cl.load("gasoline").calibration
    X = data.X.copy()
    X.iloc[3, columns] = X.iloc[8, 200:205] = np.nan
    audit = cl.audit_model(replace(data, X=X), candidates=["raw"])
    message = audit.findings.at["missing_values", "message"]
    assert "long gap: sample 4." in message and "cubic spline: in sample 9." in message
    assert audit.nested.rmse < 0.3 and len(audit.nested.reference) == 49
    with pytest.raises(ValueError, match="cannot be interpolated"):
        audit.model.predict(X)


def test_a_range_that_most_spectra_lack_is_refused():
    data = cl.simulate_mixtures()
    data.X.iloc[5:, -2:] = np.nan
    with pytest.raises(ValueError, match=r"35 of the 40 spectra.*'1250.00'.*variables="):
        cl.audit_model(data)


@pytest.mark.parametrize("seed", range(20))
def test_numeric_names_mean_spectra_only_if_smoothly_spaced(seed):
    rng = np.random.default_rng(seed)
    noise, masses = rng.normal(size=(20, 30)), rng.uniform(100, 600, 30)
    with_gap = np.r_[1000:1060:4, 1300:1360:4]
    for names in (with_gap, with_gap[::-1], 1e7 / with_gap, np.round(900 + 3.3 * np.arange(30))):
        assert has_spectra(pd.DataFrame(noise, columns=names))
    for names in (masses, np.sort(masses), None):
        assert not has_spectra(pd.DataFrame(noise, columns=names))
    assert has_spectra(pd.DataFrame(noise / 10 + noise[:, :1], columns=masses))
    assert find_segments(pd.Index(with_gap[::-1])) == [slice(0, 15), slice(15, 30)]


def test_a_derivative_stops_at_a_gap_in_the_axis():
    axis, slopes = np.r_[1000:1060:4, 1300:1360:4], np.linspace(1, 2, 14)
    data = cl.Dataset(pd.DataFrame(np.outer(slopes, axis), columns=axis), pd.Series(slopes))
    audit = cl.audit_model(data, candidates=["first derivative"])
    assert_allclose(audit.model[:-1].transform(data.X), np.outer(slopes, np.full(30, 4)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning")  # of chemotools' older parameter names
def test_the_users_own_steps_are_used_and_reported(tmp_path):
    data = cl.simulate_mixtures()
    data.X.iloc[7, 50] = np.nan
    derivative = SavitzkyGolay(window_size=15, polynomial_order=2)
    model = make_pipeline(make_pipeline(SimpleImputer(), derivative), cl.PLS(3))
    audit = cl.audit_model(data, candidates={"mine": model})
    expected = model.set_params(pls__n_components=audit.comparison.n_components).fit(data.X, data.y)
    assert_allclose(audit.model.predict(data.X), expected.predict(data.X))
    page = unescape(read_report(audit, tmp_path))
    assert "window_size=15" in page and "by the model's own steps" in page and "spline" not in page


def test_a_test_sample_that_shares_its_name_can_be_excluded():
    data, test = cl.simulate_mixtures(), cl.simulate_mixtures(20, seed=1)
    test = replace(test, X=cl.add_peak(test.X, 6, center=1140, width=8, height=1))
    audit = cl.audit_model(data, test=test, candidates=["raw"])
    assert "sample 'test 6'" in audit.findings.at["test_domain", "message"]
    audit = cl.audit_model(data, test=test, candidates=["raw"], exclude=["test 6", 7])
    assert list(audit.evaluation.reference.index) == list(test.X.index.drop(6))
    assert list(audit.nested.reference.index) == list(data.X.index.drop(7))


@pytest.mark.parametrize(
    ("values", "unit", "expected"),
    [
        ((0.2412, 0.1987, 0.2931), "", "0.24 (i 0.20 to 0.29)"),
        ((1834.2, 1402.7, 2511.0), "", "1,800 (i 1,400 to 2,500)"),
        ((94.6, 66.2, 99.9), "%", "95% (i 66% to 100%)"),
        ((0.0, 0.0, 28.3), "%", "0% (i 0% to 28%)"),
        ((0.2412, np.nan, np.nan), "", "0.241"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(values, unit, expected):
    assert format_estimate(*values, "i", unit) == expected

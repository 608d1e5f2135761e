"""`audit_model` and its result."""

from collections.abc import Callable, Hashable, Iterable
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup

from chemlesson.audit import confounding, design_checks, holdout_checks, model_checks, narrative
from chemlesson.audit.analysis import Analysis
from chemlesson.audit.candidates import Candidates
from chemlesson.audit.figures import render_figures
from chemlesson.audit.findings import STATUSES, Finding
from chemlesson.audit.report import render_template
from chemlesson.audit.study import Task, prepare_study
from chemlesson.checks import check_integer
from chemlesson.datasets.dataset import Dataset
from chemlesson.model_selection.inputs import TestSet
from chemlesson.models.pipelines import apply_steps, get_model_variables

CHECKS: dict[str, Callable[[Analysis], Finding]] = {
    "chance": model_checks.check_chance,
    "replicates": design_checks.check_replicates,
    "confounding": confounding.check_confounding,
    "dominant_variable": design_checks.check_dominant_variable,
    "label_noise": model_checks.check_label_noise,
    "outliers": model_checks.check_outliers,
    "missing_values": design_checks.check_missing_values,
    "stability": model_checks.check_stability,
    "test_overlap": holdout_checks.check_test_overlap,
    "test_domain": holdout_checks.check_test_domain,
    "test_bias": holdout_checks.check_test_bias,
    "test_error": holdout_checks.check_test_error,
}


def audit_model(
    dataset: Dataset,
    *,
    test: TestSet | None = None,
    task: Task | None = None,
    candidates: Candidates = None,
    seed: int = 0,
    exclude: Iterable[Hashable] = (),
    exclude_classes: Iterable[Hashable] = (),
    ignore_columns: Iterable[Hashable] = (),
) -> Audit:
    """Select and validate a model, and check the study for the faults that the course teaches.

    Parameters
    ----------
    dataset : Dataset
        Rows without a response are predicted, and rows without measurements are set aside.
    test : Dataset or pair (X, y), optional
        Evaluated once, on the final model. It may lack responses. By default, the rows that a
        column "set" marks as test.
    task : {"regression", "classification"}, optional
        By default, inferred from the response. A few integer codes are ambiguous.
    candidates : dict of name to PLS, PCR, PLSDA or Pipeline, optional
        By default: raw, SNV, two derivatives and the second followed by SNV for spectra, and
        otherwise autoscaling with and without a logarithm, with as many components as they need.
        A list of names, such as ["raw", "SNV"], selects among those.
    seed : int, default 0
        The seed of the folds and permutations.
    exclude, exclude_classes : list, optional
        Samples, by name, and whole classes to leave out of both sets. The report lists them. Where
        both sets have a sample 6, the one in the test set is "test 6".
    ignore_columns : list, optional
        Columns of `dataset.meta` that cannot have affected the measurements, such as a second
        response. They are not tested for confounding, and the report lists them.

    Returns
    -------
    Audit
        With the `findings`, the final `model`, `predictions` for rows without a response, and
        `to_html`. A notebook displays the whole report.

    Examples
    --------
    >>> import chemlesson as cl
    >>> audit = cl.audit_model(cl.simulate_case_control(shift=0))
    >>> audit.task, audit.findings.at["chance", "status"]
    ('classification', 'fail')
    """
    check_integer("seed", seed, 0)
    study = prepare_study(dataset, test, task, exclude, exclude_classes, ignore_columns)
    return Audit(Analysis(study, candidates, seed))


class Audit:
    """The result of `audit_model`.

    Attributes
    ----------
    findings : DataFrame
        The `status` ("fail", "warning", "pass" or "skipped") and `message` of each check, worst
        first.
    model : PLS, PCR, PLSDA or Pipeline
        The final model, fitted to the calibration.
    task : {"regression", "classification"}
    comparison, nested, diagnosis, evaluation
        The results of `compare_models`, `nested_cv`, `diagnose` and, if the test set has
        responses, `evaluate_model`.
    cautions : list of str
        The warnings of those analyses.
    """

    def __init__(self, analysis: Analysis) -> None:
        results = [check(analysis) for check in CHECKS.values()]
        self.findings = pd.DataFrame(results, pd.Index(CHECKS, name="check")).sort_values(
            "status", key=lambda statuses: statuses.map(STATUSES.index), kind="stable"
        )
        self.model, self.task, self._analysis = analysis.model, analysis.study.task, analysis
        self.comparison, self.nested = analysis.comparison, analysis.nested
        self.diagnosis, self.evaluation = analysis.diagnosis, analysis.evaluation
        self.cautions = narrative.collect_cautions(analysis)

    @cached_property
    def important_variables(self) -> pd.Series:
        """Each variable's VIP, or for PCR its absolute standardized coefficient, largest first."""
        data = self._analysis.study.calibration
        estimator, X = apply_steps(self.model, data.X)
        name, values = "VIP", getattr(estimator, "vip_", None)
        if values is None:
            name = "standardized coefficient"
            values = abs(estimator.coef_) * np.asarray(X).std(axis=0)
        importance = pd.Series(values, get_model_variables(self.model, data), name=name)
        return importance.sort_values(ascending=False, kind="stable")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """For each row without a response, its `predicted` value and any outlier `flag`."""
        study, screening = self._analysis.study, self._analysis.screening
        is_unknown = np.r_[pd.isna(study.test.y), np.ones(len(study.unknown), dtype=bool)]
        X, flags = pd.concat([study.test.X, study.unknown.X])[is_unknown], screening[is_unknown]
        labels = np.array(["", "high leverage", "high Q", "high leverage and Q"])
        predicted = self.model.predict(X) if len(X) else []
        flag = labels[flags["high_leverage"].to_numpy() + 2 * flags["high_q"].to_numpy()]
        return pd.DataFrame({"predicted": predicted, "flag": flag}, X.index)

    def to_html(
        self, path: str | PathLike[str], *, title: str | None = None, author: str | None = None
    ) -> Path:
        """Write the report as one HTML file that needs no network.

        Parameters
        ----------
        path : str or path
            Must end in ".html". An existing file is replaced.
        title, author : str, optional

        Returns
        -------
        Path
            The file that was written.
        """
        output_path = validate_report_path(path, "path")
        name = self._analysis.study.response.name
        title = title or ("Model audit" if name is None else f"Model audit: {name}")
        page = render_template(
            "page", body=self._body, title=title, author=author, date=date.today()
        )
        output_path.write_text(page, encoding="utf-8")
        return output_path

    @cached_property
    def _body(self) -> Markup:
        figures = render_figures(self._analysis)
        return render_template("body", audit=self, analysis=self._analysis, figures=figures)

    def _repr_html_(self) -> str:
        return str(self._body)

    def __repr__(self) -> str:
        findings = [
            f"[{row.status}] {name}: {row.message}" for name, row in self.findings.iterrows()
        ]
        headline = [
            narrative.describe_task(self._analysis),
            narrative.describe_performance(self._analysis),
        ]
        return "\n".join([*headline, *findings, *self.cautions])


def validate_report_path(path: str | PathLike[str], name: str) -> Path:
    """Check the path of a report. The suffix keeps it from replacing a data file."""
    output_path = Path(path).expanduser()
    if output_path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f'{name}="{path}" must end in .html, as in "report.html".')
    if not output_path.parent.is_dir():
        raise FileNotFoundError(
            f'{name}="{path}" is in a directory that does not exist. Create it.'
        )
    return output_path

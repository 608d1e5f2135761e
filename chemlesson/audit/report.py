"""The audit as HTML."""

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chemlesson.audit.analysis import Analysis
from chemlesson.audit.figures import render_figures
from chemlesson.audit.narrative import (
    collect_cautions,
    describe_methods,
    describe_performance,
    describe_task,
)
from chemlesson.formatting import format_list, format_number

_environment = Environment(
    loader=PackageLoader("chemlesson.audit", "."), autoescape=True, undefined=StrictUndefined
)


def _render_table(table: pd.DataFrame) -> Markup:
    """pandas escapes the cells and the labels, but would cut long ones short."""
    with pd.option_context("display.max_colwidth", None):
        return Markup(table.to_html(float_format=format_number, na_rep="n/a", border=0))


def render_body(
    analysis: Analysis, findings: pd.DataFrame, variables: pd.Series, predictions: pd.DataFrame
) -> Markup:
    """Return the report without its heading, as a fragment that carries its own style."""
    study = analysis.study
    descriptions = dict.fromkeys([study.calibration.description, study.test.description])
    candidates = analysis.comparison.table.rename(columns={"n_components": "components"})
    body = _environment.get_template("body.html.jinja").render(
        task=describe_task(analysis),
        performance=describe_performance(analysis),
        findings=findings,
        cautions=collect_cautions(analysis),
        data_notes=[*descriptions, *study.notes],
        response=study.response,
        class_counts=None if study.task == "regression" else study.response.value_counts(),
        unusable_rows={k: format_list(v, len(v)) for k, v in study.unusable_rows.items()},
        evaluation=analysis.evaluation,
        candidates=candidates.rename_axis(None),
        variables=variables,
        has_signal=analysis.has_signal,
        predictions=predictions,
        figures=render_figures(analysis),
        methods=describe_methods(analysis),
        format_number=format_number,
        render_table=_render_table,
    )
    return Markup(body)


def render_page(body: Markup, title: str, author: str | None, date: str) -> str:
    """Return a complete page, which loads nothing."""
    return _environment.get_template("page.html.jinja").render(
        body=body, title=title, author=author, date=date
    )

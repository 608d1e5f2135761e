"""The audit as HTML."""

from importlib.metadata import version
from platform import python_version

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chemlesson.audit import narrative
from chemlesson.audit.candidates import describe_imputation
from chemlesson.audit.steps import choose_window
from chemlesson.datasets.axis import find_segments
from chemlesson.formatting import format_count, format_list, format_number
from chemlesson.models.pipelines import flatten_steps


def render_table(table: pd.DataFrame) -> Markup:
    """pandas escapes the cells and the labels, but would cut long ones short."""
    with pd.option_context("display.max_colwidth", None):
        return Markup(table.to_html(float_format=format_number, na_rep="n/a", border=0))


def render_template(name: str, **values: object) -> Markup:
    """Render the "body", a fragment with its own style, or the "page" around it."""
    loader = PackageLoader("chemlesson.audit", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    functions = [format_count, format_list, format_number, render_table, version, python_version]
    functions += [choose_window, describe_imputation, find_segments, flatten_steps]
    environment.globals |= {function.__name__: function for function in functions}
    template = environment.get_template(f"{name}.html.jinja")
    return Markup(template.render(narrative=narrative, **values))

"""The audit as HTML."""

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chemlesson.audit import narrative
from chemlesson.formatting import format_list, format_number


def render_table(table: pd.DataFrame) -> Markup:
    """pandas escapes the cells and the labels, but would cut long ones short."""
    with pd.option_context("display.max_colwidth", None):
        return Markup(table.to_html(float_format=format_number, na_rep="n/a", border=0))


def render_template(name: str, **values: object) -> Markup:
    """Render the "body", a fragment with its own style, or the "page" around it."""
    loader = PackageLoader("chemlesson.audit", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals |= {f.__name__: f for f in (format_list, format_number, render_table)}
    template = environment.get_template(f"{name}.html.jinja")
    return Markup(template.render(narrative=narrative, **values))

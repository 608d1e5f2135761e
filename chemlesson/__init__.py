"""Helpers for finding out whether a PLS, PCR or PLS-DA model can be trusted.

>>> import chemlesson as cl
>>> gasoline = cl.load("gasoline")
>>> cl.ledger(cl.PLS(10), gasoline.calibration, test=gasoline.test).n_components
3
"""

from importlib import import_module
from typing import TYPE_CHECKING

from chemlesson import plots
from chemlesson.datasets.bundled import load
from chemlesson.datasets.dataset import Dataset
from chemlesson.datasets.simulations import (
    add_peak,
    flip_labels,
    simulate_case_control,
    simulate_mixtures,
)
from chemlesson.datasets.splitting import split_dataset
from chemlesson.diagnostics.bias import reconcile
from chemlesson.diagnostics.evaluation import evaluate_model
from chemlesson.diagnostics.outliers import diagnose
from chemlesson.io.reader import read_table
from chemlesson.model_selection.comparison import compare_models
from chemlesson.model_selection.cross_validation import cross_validate
from chemlesson.model_selection.ledger import ledger
from chemlesson.model_selection.nested import nested_cv
from chemlesson.model_selection.permutation import permutation_test
from chemlesson.model_selection.repeated import repeated_cv
from chemlesson.models.estimators import PCR, PLS, PLSDA
from chemlesson.plots.components import plot_explained_variance, plot_scores
from chemlesson.plots.predictions import plot_residuals, plot_roc
from chemlesson.plots.style import use_style
from chemlesson.plots.variables import plot_coefficients, plot_loadings, plot_vip
from chemlesson.tracebacks import disable_broken_traceback_colors

if TYPE_CHECKING:
    from chemlesson.audit.audit import audit_model
    from chemlesson.exercises.marking import check, given
    from chemlesson.exercises.recording import record_answers
    from chemlesson.widgets.panel import explore

disable_broken_traceback_colors()

__version__ = "0.3.0"
__all__ = [
    "PCR",
    "PLS",
    "PLSDA",
    "Dataset",
    "add_peak",
    "audit_model",
    "check",
    "compare_models",
    "cross_validate",
    "diagnose",
    "evaluate_model",
    "explore",
    "flip_labels",
    "given",
    "ledger",
    "load",
    "nested_cv",
    "permutation_test",
    "plot_coefficients",
    "plot_explained_variance",
    "plot_loadings",
    "plot_residuals",
    "plot_roc",
    "plot_scores",
    "plot_vip",
    "plots",
    "read_table",
    "reconcile",
    "record_answers",
    "repeated_cv",
    "simulate_case_control",
    "simulate_mixtures",
    "split_dataset",
    "use_style",
]

# Loaded at first use, so that homework imports only what it calls.
_LAZY_MODULES = {
    "audit_model": "audit.audit",
    "check": "exercises.marking",
    "given": "exercises.marking",
    "record_answers": "exercises.recording",
    "explore": "widgets.panel",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'chemlesson' has no attribute {name!r}")
    return getattr(import_module(f"chemlesson.{_LAZY_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

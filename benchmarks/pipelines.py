"""Time `repeated_cv` with preprocessing steps, and with PCR, on tables with column labels.

The baselines receive arrays, on which they are fastest, and are extrapolated from one fold.
"""

from functools import partial

import numpy as np
import pandas as pd
from chemotools.derivative import SavitzkyGolay
from chemotools.scale import ParetoScaler
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import chemlesson as cl
from benchmarks.baseline import SklearnBaseline
from benchmarks.timing import (
    SMALL_SHAPES,
    format_ratio,
    print_header,
    print_row,
    simulate_spectra,
    time_minimum,
)
from chemlesson.threads import limit_blas_threads

N_FOLDS, N_COMPONENTS = 7, 10
SHAPES = [*SMALL_SHAPES, (75, 1500), (500, 60), (330, 330), (1000, 700)]
SHARED_STEPS = {
    "SNV": [StandardNormalVariate()],
    "Savitzky-Golay, SNV": [SavitzkyGolay(window_length=11, polyorder=2), StandardNormalVariate()],
    "log, StandardScaler": [FunctionTransformer(np.log), StandardScaler()],
}
FOLD_STEPS = {
    "MSC": [MultiplicativeScatterCorrection()],
    "ParetoScaler": [ParetoScaler()],
    "SelectKBest": [SelectKBest(f_regression, k=30)],
    "SimpleImputer": [SimpleImputer()],
    "log, SimpleImputer, StandardScaler": [
        FunctionTransformer(np.log),
        SimpleImputer(),
        StandardScaler(),
    ],
}


class Case:
    """Functions to time, for one shape and one list of steps."""

    def __init__(self, shape, steps=(), n_repeats=10):
        X, self.y = simulate_spectra(*shape)
        self.X = X - X.min() + 1  # positive, for the logarithm
        if any(isinstance(step, SimpleImputer) for step in steps):
            self.X[np.random.default_rng(0).random(shape) < 0.01] = np.nan
        self.steps, self.test = steps, np.arange(len(self.y)) % N_FOLDS == 0
        self.n_repeats = n_repeats if self.X.size < 500_000 else max(2, n_repeats // 10)
        self.n_fits = N_FOLDS * self.n_repeats

    def run_repeated_cv(self, *steps):
        model = make_pipeline(*steps) if len(steps) > 1 else steps[0]
        cl.repeated_cv(model, pd.DataFrame(self.X), self.y, repeats=self.n_repeats)

    def run_steps(self):
        X, X_test = self.X[~self.test], self.X[self.test]
        for step in map(clone, self.steps):
            X, X_test = step.fit_transform(X, self.y[~self.test]), step.transform(X_test)
        return X, X_test

    def run_sklearn(self, **options):
        X, X_test = self.run_steps()
        SklearnBaseline(N_COMPONENTS, **options).fit_predict(X, self.y[~self.test, None], X_test)


def print_comparison(shape, name, case, functions, call_counts):
    """Print the first function's time for each fit, then ratios to the others."""
    single_threaded = limit_blas_threads()(functions[-1])  # often faster for scikit-learn
    timings = time_minimum(*functions, single_threaded, time_budget=0.05) / [*call_counts, 1]
    seconds, *reference = timings[:-2]
    ratios = [seconds / value for value in reference] + [timings[-2:].min() / seconds]
    cells = [f"{1e6 * seconds:,.0f}", *map(format_ratio, ratios)]
    print_row("{:,} × {:,}".format(*shape), name, case.n_repeats, *cells)


def main(shapes=SHAPES):
    model, columns = cl.PLS(N_COMPONENTS), ["X", "Model", "Repeats", "µs for each fit"]
    speedup = "Speedup over scikit-learn"

    print_header(
        "Row-wise steps and StandardScaler", *columns, "Time over the plain model's", speedup
    )
    for shape in shapes:
        for name, steps in SHARED_STEPS.items():
            case = Case(shape, steps, n_repeats=100)
            plain_model = cl.PLS(N_COMPONENTS, scale=isinstance(steps[-1], StandardScaler))
            functions = [
                partial(case.run_repeated_cv, *steps, model),
                partial(case.run_repeated_cv, plain_model),
                case.run_sklearn,
            ]
            print_comparison(shape, name, case, functions, [case.n_fits, case.n_fits, 1])

    print_header("Steps fitted in each fold", *columns, "Time over steps plus one fit", speedup)
    for shape in shapes:
        for name, steps in FOLD_STEPS.items():
            case = Case(shape, steps, n_repeats=4)
            functions = [
                partial(case.run_repeated_cv, *steps, model),
                lambda case=case: model.fit(case.run_steps()[0], case.y[~case.test]),
                case.run_sklearn,
            ]
            print_comparison(shape, name, case, functions, [case.n_fits, 1, 1])

    print_header("PCR", *columns, speedup)
    for shape in shapes:
        for name, scale in (("centered", False), ("scaled", True)):
            case = Case(shape, n_repeats=100)
            functions = [
                partial(case.run_repeated_cv, cl.PCR(N_COMPONENTS, scale=scale)),
                partial(case.run_sklearn, pcr=True, scale=scale),
            ]
            print_comparison(shape, name, case, functions, [case.n_fits, 1])

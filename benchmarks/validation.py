"""Time each validation function against the same procedure in scikit-learn."""

from functools import partial

import numpy as np
from chemotools.scatter import StandardNormalVariate
from sklearn.pipeline import make_pipeline

import chemlesson as cl
from benchmarks.baseline import SklearnBaseline
from benchmarks.timing import (
    SMALL_SHAPES,
    format_ms,
    format_ratio,
    measure_seconds,
    print_header,
    print_row,
    simulate_spectra,
    time_minimum,
)

N_COMPONENTS = 10
SHAPES = [*SMALL_SHAPES, (600, 250), (2000, 1000), (200, 20_000)]
CASES = ["PLS", "PLS, scaled", "PCR", "PCR, scaled", "2 classes", "6 classes", "groups", "pipeline"]
PROCEDURES = ["fit", "cross_validate", "leave-one-out", "ledger", "diagnose", "repeated_cv"]
PROCEDURES += ["permutation_test", "nested_cv"]


LARGE_CASES = ["PLS", "pipeline"]  # for the shapes outside SMALL_SHAPES
time_short_call = partial(time_minimum, time_budget=0.02)


def build_case(case, y):
    """Return the model, the baseline, the model's y, the baseline's Y, and the groups."""
    scale, pcr, Y = "scaled" in case, "PCR" in case, y[:, None]
    model = (cl.PCR if pcr else cl.PLS)(N_COMPONENTS, scale=scale)
    transformer = StandardNormalVariate() if case == "pipeline" else None
    if "classes" in case:
        n_classes = int(case[0])
        model, y = cl.PLSDA(N_COMPONENTS), y.argsort().argsort() * n_classes // len(y)
        Y = np.where(y[:, None] == np.arange(n_classes), 1.0, -1.0)[:, int(n_classes == 2) :]
    if transformer is not None:
        model = make_pipeline(transformer, model)
    groups = np.arange(len(y)) // 2 if case == "groups" else None
    baseline = SklearnBaseline(N_COMPONENTS, pcr=pcr, scale=scale, transformer=transformer)
    return model, baseline, y, Y, groups


def check_agreement(baseline, X, Y, cv):
    # By default scikit-learn approximates PCA and stops PLS2 early. Request full precision here.
    options = {"svd_solver": "arpack"} if baseline.pcr else {"tol": 1e-22, "max_iter": 20_000}
    exact_baseline = SklearnBaseline(
        N_COMPONENTS,
        pcr=baseline.pcr,
        scale=baseline.scale,
        transformer=baseline.transformer,
        **options,
    )
    msep = exact_baseline.compute_msep(X, Y, cv.folds.to_numpy())
    np.testing.assert_allclose(msep, cv.rmse**2, rtol=1e-6)


def time_procedures(case, n_samples, n_variables):
    """Return (chemlesson seconds, baseline seconds) for each of PROCEDURES."""
    X, y = simulate_spectra(n_samples, n_variables)
    model, baseline, y, Y, groups = build_case(case, y)
    cv = cl.cross_validate(model, X, y, groups=groups)
    check_agreement(baseline, X, Y, cv)
    fold_labels, X_test, y_test = cv.folds.to_numpy(), X[:20] + 0.1, y[:20]

    run_fit = partial(baseline.fit_predict, X, Y, X_test)
    run_cv = partial(baseline.compute_msep, X, Y, fold_labels)
    run_diagnostic_fit = partial(baseline.fit_predict, X[1:], Y[1:], X[:1], return_q=True)
    n_groups = n_samples if groups is None else n_samples // 2
    is_slow = baseline.pcr
    is_large = n_samples * n_variables > 500_000
    n_runs = (2 if is_large else 10) if is_slow else (20 if is_large else 200)

    def compare_timings(function, baseline_step, n_steps=1, **options):
        """Time `function`, and extrapolate the baseline from one of its `n_steps` equal steps."""
        run_function = partial(function, model, X, y, groups=groups, **options)
        return time_short_call(run_function, baseline_step) * [1, n_steps]

    return [
        time_short_call(lambda: model.fit(X, y).predict(X_test), run_fit),
        compare_timings(cl.cross_validate, run_cv),
        compare_timings(cl.cross_validate, run_fit, n_groups, folds="loo"),
        compare_timings(cl.ledger, lambda: (run_cv(), run_fit()), test=(X_test, y_test)),
        compare_timings(cl.diagnose, run_diagnostic_fit, 1 + (n_groups if n_groups <= 250 else 50)),
        compare_timings(cl.repeated_cv, run_cv, n_runs, repeats=n_runs),
        compare_timings(cl.permutation_test, run_cv, n_runs, permutations=n_runs - 1),
        compare_timings(cl.nested_cv, partial(baseline.run_nested_cv, X, Y, fold_labels)),
    ]


def format_timings(timings):
    seconds, baseline_seconds = timings
    return f"{format_ms(seconds)} ({format_ratio(baseline_seconds / seconds)})"


def main(shapes=SHAPES, cases=CASES):
    for n_samples, n_variables in shapes:
        title = f"{n_samples:,} × {n_variables:,}: ms, and speedup over scikit-learn"
        print_header(title, "Model", *PROCEDURES)
        for case in cases if (n_samples, n_variables) in SMALL_SHAPES else LARGE_CASES:
            print_row(case, *map(format_timings, time_procedures(case, n_samples, n_variables)))
    _, y = simulate_spectra(100_000, 1)
    print_header("reconcile (ms)", "Samples", "Time")
    for n_samples in (40, 100_000):
        run_reconcile = partial(cl.reconcile, y[:n_samples], y[:n_samples][::-1])
        print_row(f"{n_samples:,}", format_ms(measure_seconds(run_reconcile)))

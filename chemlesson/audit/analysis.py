"""The computations of an audit: model selection, validation and diagnostics."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import chemlesson as cl
from chemlesson.audit.candidates import Candidates, create_candidates
from chemlesson.audit.steps import impute_table
from chemlesson.audit.study import Study
from chemlesson.model_selection.comparison import validate_candidates
from chemlesson.model_selection.curves import is_decreasing_at_limit
from chemlesson.model_selection.permutation import compute_p_value
from chemlesson.models.pipelines import split_model
from chemlesson.progress import track_progress

N_FOLDS, N_INNER_FOLDS, MIN_SPECIMENS = 7, 5, 6
N_COMPARISON_REPEATS, N_STABILITY_REPEATS, N_PERMUTATIONS = 5, 100, 99
COMPONENT_LIMITS = (10, 20, 30, 40, 50)


class Analysis:
    """Select a model on the calibration, estimate its error, and apply it to the other samples.

    The checks and the report read its attributes. `specimens` holds the declared or detected group
    of each calibration sample, and `screening` the diagnostics of the test and unknown samples.
    """

    def __init__(self, study: Study, candidates: Candidates, seed: int) -> None:
        self.study, self.seed, self._requested_candidates = study, seed, candidates
        self.has_default_candidates = not isinstance(candidates, Mapping)
        # The permutation test and the diagnostics use one imputation, which ignores y.
        self._imputed_X = impute_table(study.all_rows, study.has_spectra)
        data = study.calibration
        self._imputed_data = replace(data, X=self._imputed_X[: len(data)].set_axis(data.X.index))
        self._plan_folds()
        steps = [self._select_model, self._estimate_error, self._test_chance, self._find_outliers]
        with track_progress(len(steps), "step", delay=0) as progress_bar:
            for step in steps:
                step()
                progress_bar.update()

    def _plan_folds(self) -> None:
        study, data = self.study, self.study.calibration
        models = create_candidates(study, study.all_rows, self._requested_candidates, 1)
        inputs = next(iter(validate_candidates(models, data, None, None).values()))
        self.specimens = inputs.specimen_indices
        self.n_specimens = n_specimens = int(self.specimens.max()) + 1
        if n_specimens < MIN_SPECIMENS:
            raise ValueError(
                f"An audit needs at least {MIN_SPECIMENS} independent specimens with a response; "
                f"got {n_specimens}. Add samples, or check group=."
            )
        self.n_folds = n_folds = min(N_FOLDS, n_specimens)
        self.n_inner_folds = min(N_INNER_FOLDS, n_specimens * (n_folds - 1) // n_folds)
        self._max_components = min(data.X.shape[1], len(data) * (n_folds - 1) // n_folds - 1)
        # The elbow rule can stop while the accuracy is still rising.
        rule = "elbow" if study.task == "regression" else "minimum"
        self._options: dict[str, Any] = {"folds": n_folds, "seed": self.seed, "rule": rule}

    def _select_model(self) -> None:
        study, data = self.study, self.study.calibration
        for limit in COMPONENT_LIMITS:
            limit = min(limit, self._max_components)
            models = create_candidates(study, study.all_rows, self._requested_candidates, limit)
            comparison = cl.compare_models(
                models, data, repeats=N_COMPARISON_REPEATS, **self._options
            )
            curves = (rmse.dropna().to_numpy() ** 2 for _, rmse in comparison.rmse.items())
            can_grow = self.has_default_candidates and limit < self._max_components
            if not (can_grow and any(map(is_decreasing_at_limit, curves))):
                break
        self.candidates, self.comparison, self.model = models, comparison, comparison.model
        self.inputs = comparison.generator.inputs

    def _estimate_error(self) -> None:
        data, test, options = self.study.calibration, self.study.labeled_test, self._options
        self.nested = cl.nested_cv(
            self.candidates,
            data,
            inner_folds=self.n_inner_folds,
            inner_repeats=N_COMPARISON_REPEATS,
            **options,
        )
        # With a fold for each specimen, the repeats could not vary.
        options = options | {"folds": min(self.n_folds, self.n_specimens - 1)}
        self.repeated = cl.repeated_cv(
            self.inputs.model, data, repeats=N_STABILITY_REPEATS, **options
        )
        test = replace(test, y=pd.Series(test.y).infer_objects())
        self.evaluation = cl.evaluate_model(self.model, test) if len(test) else None

    def _test_chance(self) -> None:
        # Permutations are the slowest step. Half of the model's gain is enough to show a signal.
        msep = self.comparison.rmse[self.comparison.best] ** 2
        n_needed = int((msep <= (msep[0] + msep.min()) / 2).idxmax())
        limit = min(max(n_needed, COMPONENT_LIMITS[0]), self._max_components)
        models = create_candidates(self.study, self._imputed_X, self._requested_candidates, limit)
        self._imputed_best = models[self.comparison.best]
        # One seed gives every candidate the same permutations, so their minima can be combined.
        run_test = partial(cl.permutation_test, permutations=N_PERMUTATIONS, seed=self.seed)
        tests = [
            run_test(models[n], self._imputed_data, folds=self.n_folds) for n in self.candidates
        ]
        self.observed_msep = min(test.observed for test in tests)
        self.null_msep = np.min([test.null for test in tests], axis=0)
        self.permutation_cautions = tests[0].cautions
        self.p_value = compute_p_value(self.observed_msep, self.null_msep)
        self.has_signal = self.p_value <= 0.05 and self.comparison.n_components > 0

    def _find_outliers(self) -> None:
        model, data = clone(self._imputed_best), self._imputed_data
        split_model(model)[1].n_components = max(1, self.comparison.n_components)
        self.diagnosis, new_X = cl.diagnose(model, data), self._imputed_X[len(data) :]
        self.screening = self.diagnosis.screen(new_X) if len(new_X) else self.diagnosis.table[:0]
        # In a small model of spectra, Q is dominated by the compounds that the model omits.
        raw_model = type(self.inputs.estimator)(min(COMPONENT_LIMITS[0], self.n_specimens // 2))
        self.raw_diagnosis = cl.diagnose(raw_model, data) if self.study.has_spectra else None

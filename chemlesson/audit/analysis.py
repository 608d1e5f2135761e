"""The computations of an audit: model selection, validation and diagnostics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.audit.candidates import Candidates, create_candidates, describe_imputation
from chemlesson.audit.steps import SpectrumInterpolator, impute_by_pca
from chemlesson.audit.study import Study
from chemlesson.datasets.axis import find_segments
from chemlesson.datasets.dataset import Dataset
from chemlesson.diagnostics.evaluation import Evaluation, evaluate_model
from chemlesson.diagnostics.outliers import Diagnosis, diagnose
from chemlesson.model_selection.cautions import is_still_falling
from chemlesson.model_selection.comparison import Comparison, compare_models, validate_candidates
from chemlesson.model_selection.curves import Rule
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.nested import NestedCV, nested_cv
from chemlesson.model_selection.permutation import compute_p_value, permutation_test
from chemlesson.model_selection.repeated import RepeatedCV, repeated_cv
from chemlesson.models.pipelines import Model, split_model
from chemlesson.progress import track_progress

N_FOLDS, N_INNER_FOLDS, MIN_SPECIMENS = 7, 5, 6
N_COMPARISON_REPEATS, N_STABILITY_REPEATS, N_PERMUTATIONS = 5, 100, 99
COMPONENT_LIMITS = (10, 20, 30, 40, 50)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything that the checks and the report read."""

    study: Study
    seed: int
    candidates: dict[str, Model]
    has_default_candidates: bool
    imputation: str  # how the best candidate fills empty cells
    inputs: ValidatedInputs  # the best candidate and the calibration
    specimens: IndexArray  # the declared or detected group of each calibration sample
    n_folds: int
    n_inner_folds: int
    comparison: Comparison
    nested: NestedCV
    repeated: RepeatedCV
    observed_msep: float
    null_msep: FloatArray
    permutation_cautions: list[str]
    diagnosis: Diagnosis
    raw_diagnosis: Diagnosis | None  # of spectra without preprocessing, with many components
    screening: pd.DataFrame  # the diagnostics of the test samples, then of the unknown ones
    model: Model
    evaluation: Evaluation | None

    @property
    def n_specimens(self) -> int:
        """The number of independent units in the calibration."""
        return int(self.specimens.max()) + 1

    @property
    def p_value(self) -> float:
        """Of the permutation test over all candidates."""
        return compute_p_value(self.observed_msep, self.null_msep)

    @property
    def has_signal(self) -> bool:
        """Whether the final model can be distinguished from chance."""
        return self.p_value <= 0.05 and self.comparison.n_components > 0


def run_analysis(study: Study, candidates: Candidates, seed: int) -> Analysis:
    """Select a model on the calibration, estimate its error, and apply it to the other samples."""
    X, data, n_calibration = study.all_rows, study.calibration, len(study.calibration)
    initial = create_candidates(study, X, candidates, 1)
    specimens = _get_specimens(next(iter(validate_candidates(initial, data, None, None).values())))
    n_specimens = int(specimens.max()) + 1
    n_folds = min(N_FOLDS, n_specimens)
    n_inner_folds = min(N_INNER_FOLDS, n_specimens - -(-n_specimens // n_folds))
    # The elbow rule can stop while the accuracy is still rising.
    rule: Rule = "elbow" if study.task == "regression" else "minimum"

    with track_progress(4 + len(initial), "step", delay=0) as progress_bar:
        max_components = min(X.shape[1], n_calibration * (n_folds - 1) // n_folds - 1)
        for limit in COMPONENT_LIMITS:
            models = create_candidates(study, X, candidates, min(limit, max_components))
            comparison = compare_models(
                models, data, repeats=N_COMPARISON_REPEATS, folds=n_folds, seed=seed, rule=rule
            )
            is_falling = any(
                is_still_falling(c.dropna().to_numpy() ** 2) for _, c in comparison.rmse.items()
            )
            if isinstance(candidates, Mapping) or limit >= max_components or not is_falling:
                break
        inputs = validate_candidates(models, data, None, None)[comparison.best]
        progress_bar.update()

        nested = nested_cv(
            models,
            data,
            inner_folds=n_inner_folds,
            inner_repeats=N_COMPARISON_REPEATS,
            folds=n_folds,
            seed=seed,
            rule=rule,
        )
        progress_bar.update()

        # An imputation that ignores y leaves a permutation test exact, so it can run once.
        complete = _impute_table(X, study.has_spectra)
        complete_data, tests = replace(data, X=complete[:n_calibration].set_axis(data.X.index)), []
        # Permutations are the slowest step. Half of the model's gain is enough to show a signal.
        msep = comparison.rmse[comparison.best] ** 2
        n_needed = int((msep <= (msep[0] + msep.min()) / 2).idxmax())
        n_needed = min(max(n_needed, COMPONENT_LIMITS[0]), max_components)
        complete_models = create_candidates(study, complete, candidates, n_needed)
        # One seed gives every candidate the same permutations, so their minima can be combined.
        for name in models:
            tests.append(
                permutation_test(
                    complete_models[name],
                    complete_data,
                    permutations=N_PERMUTATIONS,
                    folds=n_folds,
                    seed=seed,
                )
            )
            progress_bar.update()

        repeated_folds = min(n_folds, n_specimens - 1)  # leave-one-out could not vary
        repeated = repeated_cv(
            inputs.model,
            data,
            repeats=N_STABILITY_REPEATS,
            folds=repeated_folds,
            seed=seed,
            rule=rule,
        )
        progress_bar.update()

        diagnostic_model = clone(complete_models[comparison.best])
        split_model(diagnostic_model)[1].n_components = max(1, comparison.n_components)
        diagnosis = diagnose(diagnostic_model, complete_data)
        raw_diagnosis = None
        if study.has_spectra:  # in a small model, Q is dominated by the compounds that it omits
            raw_model = type(inputs.estimator)(min(COMPONENT_LIMITS[0], n_specimens // 2))
            raw_diagnosis = diagnose(raw_model, complete_data)
        has_new_samples = len(X) > n_calibration
        screening = (
            diagnosis.screen(complete[n_calibration:]) if has_new_samples else diagnosis.table[:0]
        )
        progress_bar.update()

    return Analysis(
        study=study,
        seed=seed,
        candidates=models,
        has_default_candidates=not isinstance(candidates, Mapping),
        imputation=describe_imputation(inputs.model),
        inputs=inputs,
        specimens=specimens,
        n_folds=n_folds,
        n_inner_folds=n_inner_folds,
        comparison=comparison,
        nested=nested,
        repeated=repeated,
        observed_msep=min(test.observed for test in tests),
        null_msep=np.min([test.null for test in tests], axis=0),
        permutation_cautions=tests[0].cautions,
        diagnosis=diagnosis,
        raw_diagnosis=raw_diagnosis,
        screening=screening,
        model=comparison.model,
        evaluation=_evaluate_test_set(comparison.model, study.labeled_test),
    )


def _impute_table(X: pd.DataFrame, has_spectra: bool) -> pd.DataFrame:
    if not has_spectra:
        return impute_by_pca(X)
    values = SpectrumInterpolator(find_segments(X.columns)).fit_transform(X.to_numpy())
    return pd.DataFrame(values, X.index, X.columns)


def _get_specimens(inputs: ValidatedInputs) -> IndexArray:
    specimens = inputs.group_indices
    if inputs.groups is None and inputs.replicate_indices is not None:
        specimens = inputs.replicate_indices
    if specimens.max() + 1 < MIN_SPECIMENS:
        raise ValueError(
            f"An audit needs at least {MIN_SPECIMENS} independent specimens with a response; got "
            f"{specimens.max() + 1}. Add samples, or check group=."
        )
    return specimens


def _evaluate_test_set(model: Model, test: Dataset) -> Evaluation | None:
    if len(test) == 0:
        return None
    return evaluate_model(model, replace(test, y=pd.Series(test.y).infer_objects()))

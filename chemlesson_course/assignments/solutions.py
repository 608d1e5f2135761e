"""The accepted answers to a study, and the choice of studies that tell methods apart."""

from itertools import product

import numpy as np

import chemlesson as cl
from chemlesson.exercises.recording import MAX_COMPONENTS, Fault
from chemlesson.model_selection.curves import compute_error_curves
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import RANDOM_SPLITS, FoldGenerator
from chemlesson.model_selection.ledger import Ledger
from chemlesson_course.assignments.key import IRREPARABLE_FAULTS, Solution
from chemlesson_course.assignments.studies import SECOND_RESPONSE, Study, simulate_study

FOLD_COUNTS, N_REPEATS = range(5, 11), 100
RMSECV_MARGIN = 1.03  # beyond the extremes of the simulated fold assignments
MIN_LOG_RATIO = 0.15  # of RMSEC and RMSEP to RMSECV
MAX_ATTEMPTS = 1000

# The faults of an assignment, each with the only checks of the audit that it may trigger.
FAULT_CHECKS: dict[Fault, list[str]] = {
    "none": [],
    "no signal": ["chance"],
    "replicates": ["replicates"],
    "foreign peak": ["outliers"],
    "wrong reference": ["outliers"],
    "confounding": ["confounding"],
    "overlap": ["test_overlap"],
}


def create_solved_study(fault: Fault, rng: np.random.Generator) -> tuple[Study, Solution]:
    """Return a study whose only evident fault is `fault`, and in which wrong methods fail."""
    for _ in range(MAX_ATTEMPTS):
        study = simulate_study(fault, rng)
        repaired = study.repaired
        errors = cl.ledger(cl.PLS(MAX_COMPONENTS), repaired.calibration, test=repaired.test)
        if fault not in IRREPARABLE_FAULTS and not _is_solvable(study, errors):
            continue
        solution = _solve_study(study, errors, rng)
        if _exposes_wrong_methods(study, solution, errors.n_components) and _is_unambiguous(study):
            return study, solution
    raise RuntimeError(f"No study with the fault {fault!r} passed in {MAX_ATTEMPTS:,} attempts.")


def _is_solvable(study: Study, errors: Ledger) -> bool:
    """Return whether the three errors differ, and lesson 03's flags mark exactly the outliers."""
    rmsec, rmsecv, rmsep = errors.table.loc[errors.n_components]
    if abs(np.log([rmsec / rmsecv, rmsep / rmsecv])).min() < MIN_LOG_RATIO:
        return False
    calibration = study.data.calibration
    model = cl.cross_validate(cl.PLS(MAX_COMPONENTS), calibration).model
    table = cl.diagnose(model, calibration, alpha=0.01 / len(calibration)).table
    flags = {
        "foreign peak": table["high_q"],
        "wrong reference": table["high_residual"] & ~table["high_q"],
    }
    return all(
        list(table.index[is_flagged]) == (study.locations[0] if fault == study.fault else [])
        for fault, is_flagged in flags.items()
    )


def _solve_study(study: Study, errors: Ledger, rng: np.random.Generator) -> Solution:
    """Compute the answers that the methods allowed by the questions can give."""
    calibration, test = study.repaired.calibration, study.repaired.test
    inputs, runs = errors.cv.generator.inputs, []
    n_specimens = int(inputs.group_indices.max()) + 1
    with FoldExecutor(inputs, 1000) as executor:
        for n_folds, split in product([*FOLD_COUNTS, n_specimens], RANDOM_SPLITS):
            generator = FoldGenerator(inputs, n_folds, split, 0)
            blocks = executor.predict_repeats(generator, N_REPEATS if generator.is_random else 1)
            runs += [compute_error_curves(block, len(calibration)) for block in blocks]
    msep, tolerances = map(np.concatenate, zip(*runs, strict=True))
    rmsecv = np.sqrt(msep)
    # Every choice of either rule is within the tolerance of the lowest error in its run.
    is_selectable = (rmsecv - tolerances <= rmsecv.min(axis=1, keepdims=True)).any(axis=0)

    models = [cl.PLS(n).fit(calibration.X, calibration.y) for n in range(MAX_COMPONENTS + 1)]
    tables = [cl.evaluate_model(model, test).table for model in models]
    rmsep, lower, upper = np.array([table.loc["RMSEP"] for table in tables]).T
    # The limit lies clearly below, inside or above the interval, and so suggests no verdict.
    value, low, high = (column[errors.n_components] for column in (rmsep, lower, upper))
    limit = float(f"{rng.choice([0.8 * low, (value + high) / 2, 1.25 * high]):.3g}")
    return Solution(
        fault=study.fault,
        n_components=np.flatnonzero(is_selectable).tolist(),
        rmsec=errors.table["RMSEC"].tolist(),
        rmsecv_lower=(rmsecv.min(axis=0) / RMSECV_MARGIN).tolist(),
        rmsecv_upper=(rmsecv.max(axis=0) * RMSECV_MARGIN).tolist(),
        rmsep=rmsep.tolist(),
        locations=study.locations,
        rmsep_limit=limit,
        verdicts=np.select([upper < limit, lower > limit], ["yes", "no"], "unclear").tolist(),
    )


def _exposes_wrong_methods(study: Study, solution: Solution, n_components: int) -> bool:
    """Return whether RMSEC, RMSEP and the unrepaired errors differ from the accepted answers."""
    if study.fault in IRREPARABLE_FAULTS:
        return True
    counts = [count for count in solution.n_components if abs(count - n_components) <= 1]
    pairs = [(c, values[c]) for c in counts for values in (solution.rmsec, solution.rmsep)]
    model, data = cl.PLS(MAX_COMPONENTS), study.data
    errors = cl.ledger(model, data.calibration, test=data.test, split="shuffled")
    count, (_, rmsecv, rmsep) = errors.n_components, errors.table.loc[errors.n_components]
    if study.fault not in ("none", "overlap"):
        pairs.append((count, rmsecv))
    if study.fault not in ("none", "replicates") and abs(rmsep / solution.rmsep[count] - 1) < 0.02:
        return False
    return not any(solution.accepts_rmsecv(*pair) for pair in pairs)


def _is_unambiguous(study: Study) -> bool:
    """Return whether the audit finds the fault, and none once the faulty rows are removed."""
    cases = [(study.data, FAULT_CHECKS[study.fault])]
    if len(study.repaired) < len(study.data):
        cases.append((study.repaired, []))
    for data, expected in cases:
        findings = cl.audit_model(
            data, candidates=["raw"], ignore_columns=[SECOND_RESPONSE]
        ).findings
        if list(findings.index[findings["status"].isin(["fail", "warning"])]) != expected:
            return False
    return True

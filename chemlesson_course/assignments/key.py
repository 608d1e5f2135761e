"""The teacher's key: every accepted answer for each student, in a versioned JSON file.

The key holds values and no seeds, so grading does not depend on the versions of any library.
"""

import json
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

import numpy as np

from chemlesson.datasets.dataset import Dataset
from chemlesson.exercises.recording import MAX_COMPONENTS, Fault
from chemlesson.model_selection.curves import compute_error_curves
from chemlesson.model_selection.executor import FoldExecutor
from chemlesson.model_selection.folds import SPLITS, FoldGenerator
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.ledger import ledger
from chemlesson.models.estimators import PLS

KEY_FORMAT, KEY_VERSION = "chemlesson assignment key", 1
FOLD_COUNTS, N_REPEATS = range(5, 11), 150
RMSECV_MARGIN = 1.1  # beyond the extremes of the simulated fold assignments


@dataclass(frozen=True)
class Solution:
    """The accepted answers. Each figure of merit is listed for 0 to 10 components."""

    fault: Fault
    n_components: list[int]
    rmsec: list[float]
    rmsecv_lower: list[float]
    rmsecv_upper: list[float]
    rmsep: list[float]
    bias: list[float]


@dataclass(frozen=True)
class Entry:
    """One student in the key."""

    id: str
    name: str
    directory: str
    token: str  # identifies the student's notebook, whatever it is renamed to
    solution: Solution


def solve_study(study: Dataset, fault: Fault) -> Solution:
    """Compute the answers that the methods allowed by the questions can give."""
    calibration, test, model = study.calibration, study.test, PLS(MAX_COMPONENTS)
    inputs, runs = ValidatedInputs(model, calibration, None, None), []
    n_specimens = int(inputs.group_indices.max()) + 1
    with FoldExecutor(inputs, 1000) as executor:
        for n_folds, split in [*product(FOLD_COUNTS, SPLITS), (n_specimens, SPLITS[0])]:
            generator = FoldGenerator(inputs, n_folds, split, 0)
            blocks = executor.predict_repeats(generator, N_REPEATS if generator.is_random else 1)
            runs += [compute_error_curves(block, len(calibration)) for block in blocks]
    msep, tolerance = map(np.concatenate, zip(*runs, strict=True))
    rmsecv = np.sqrt(msep)
    # Every choice of either rule is within the tolerance of the lowest error in its run.
    is_selectable = (rmsecv - tolerance <= rmsecv.min(axis=1, keepdims=True)).any(axis=0)
    errors = ledger(model, calibration, test=test).table
    predicted = inputs.fit_model(MAX_COMPONENTS, inputs.group_indices).predict_responses(test.X)
    return Solution(
        fault=fault,
        n_components=np.flatnonzero(is_selectable).tolist(),
        rmsec=errors["RMSEC"].tolist(),
        rmsecv_lower=(rmsecv.min(axis=0) / RMSECV_MARGIN).tolist(),
        rmsecv_upper=(rmsecv.max(axis=0) * RMSECV_MARGIN).tolist(),
        rmsep=errors["RMSEP"].tolist(),
        bias=(predicted[..., 0] - np.asarray(test.y)).mean(axis=1).tolist(),
    )


def write_key(path: Path, entries: list[Entry]) -> None:
    """Create the file, readable by its owner only. Raise FileExistsError if it exists."""
    key = {"format": KEY_FORMAT, "version": KEY_VERSION, "students": list(map(asdict, entries))}
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(json.dumps(key, ensure_ascii=False, indent=1), encoding="utf-8")


def read_key(path: Path) -> list[Entry]:
    """Read a key of this version."""
    try:
        key = json.loads(path.read_bytes())
        if key["format"] == KEY_FORMAT and key["version"] == KEY_VERSION:
            return [Entry(**s | {"solution": Solution(**s["solution"])}) for s in key["students"]]
        is_newer = key["format"] == KEY_FORMAT and key["version"] > KEY_VERSION
    except ValueError, LookupError, TypeError:
        is_newer = False
    if is_newer:
        raise ValueError(f"--key {path} has format version {key['version']}. Upgrade chemlesson.")
    raise ValueError(f"--key {path} is not a key, or is damaged. Give the file that assign wrote.")

"""Detection of replicates: rows that are measurements of the same specimen.

Replicates share variation in X that their response does not explain, and that shared variation is
what leaks between folds. Names, row order, distances and equal responses each propose groups, and
one t-test confirms a proposal: with the response's effect removed, rows must be closer to their own
group than to the next.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.threads import limit_blas_threads

MIN_VARIABLES = 4  # with fewer, different specimens often coincide
MAX_VARIABLES = 128  # evenly spaced columns estimate a distance well enough
BLOCK_ROWS = 1000  # rows that are compared with each other, which keeps the time linear
NEIGHBOR_RANKS = (12, 30)  # for a few scans of each specimen, and for many
MAX_DISTANCE_RATIO = 0.8  # of the distances within groups to those between them
ALPHA, ALPHA_FOR_NAMES = 0.0005, 0.01  # matching names are evidence already

_ANNOTATION = re.compile(r" ?\([^()]*\)$")
_REPLICATE_SUFFIX = re.compile(
    r"(?:[\W_]+(?:[a-z]|[a-z]*[\W_]*\d+)|(?<=\d)(?:[a-z]|[a-z]+\d+))\W*(?:\.[a-z]{2,4})?$", re.I
)


@limit_blas_threads()
def detect_replicates(X: pd.DataFrame, target: np.ndarray | None) -> IndexArray | None:
    """Return a group index for each row, or None if no replicates are found.

    `target` holds class indices (integers) or a continuous response (floats).
    """
    columns = X.to_numpy(dtype=float)[:, :: 1 + (X.shape[1] - 1) // MAX_VARIABLES]
    columns = columns[:, np.fmax.reduce(columns) > np.fmin.reduce(columns)]
    if min(columns.shape) < MIN_VARIABLES:
        return None
    if (is_missing := np.isnan(columns)).any():
        columns = np.where(is_missing, np.nanmean(columns, axis=0), columns)
    target = np.zeros(len(X), dtype=np.intp) if target is None else target
    target = target if target.dtype.kind == "f" else np.unique(target, return_inverse=True)[1]
    values = _standardize_columns(columns)
    # Scatter can dominate the distances between spectra, so their SNV transform is tried too.
    tables = np.array([values, _standardize_columns(_standardize_columns(columns.T).T)])
    residuals = _remove_response_effect(tables, target)
    close_rows = _propose_by_distance(values, residuals[0])
    residuals = residuals.astype(np.float32)
    # Each class gets a median radius of 1, so that the rows of a tight class are not close.
    for label in range(target.max() + 1 if target.dtype.kind != "f" else 0):
        members = residuals.compress(target == label, axis=1)
        members -= _compute_high_median(members)
        radii = _compute_high_median(np.vecdot(members, members))[..., None] ** 0.5
        residuals[:, target == label] = members / radii.clip(1e-6)

    groups = _group_copies(values)
    by_name = _propose_by_name(X.index)
    for proposals in (by_name, _propose_by_order(target), close_rows, _propose_by_response(target)):
        # One row represents each group, so that its members are no evidence for another merge.
        rows = np.unique(groups, return_index=True)[1]
        candidates = [pd.factorize(proposal[rows])[0] for proposal in proposals]
        alpha = ALPHA_FOR_NAMES if proposals is by_name else ALPHA
        scores = [_test_groups(labels, rows, residuals, target, alpha) for labels in candidates]
        if any(scores):
            best = candidates[np.argmax(scores)]
            if proposals is by_name or not _is_design_factor(best, columns[rows]):
                groups = best[groups]
    groups = _ungroup_whole_classes(groups, target)
    return groups if 3 <= groups.max() + 1 < len(X) else None


def _standardize_columns(X: FloatArray) -> FloatArray:
    """Center the columns and scale them to unit length. A constant column becomes 0."""
    centered = X - X[0]
    centered -= centered.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centered, centered))
    return centered / np.where(lengths > 0, lengths, 1)


def _remove_response_effect(tables: FloatArray, target: np.ndarray) -> FloatArray:
    """Subtract the class means, or a polynomial in a continuous response, from each table."""
    levels = np.unique(target)
    if target.dtype.kind == "f" and len(levels) > 1:
        degree = min(max(len(levels) // 3, 1), 3)
        design = np.vander((target - target.mean()) / target.std(), degree + 1)
    else:
        design = target[:, None] == levels
    basis = np.linalg.qr(design).Q
    return tables - basis @ (basis.T @ tables)


def _compute_high_median(values: np.ndarray) -> np.ndarray:
    """Return the upper median along axis 1, which is much faster than `np.median`."""
    return np.sort(values, axis=1)[:, [values.shape[1] // 2]]


def _group_copies(X: FloatArray) -> IndexArray:
    """Group identical rows, unless discrete values explain them."""
    groups = pd.factorize((X * np.sqrt(np.arange(1, 1 + X.shape[1]))).sum(axis=1))[0]
    n_distinct = groups.max() + 1
    is_discrete = n_distinct < len(X) and np.median(pd.DataFrame(X).nunique()) < n_distinct / 2
    return np.arange(len(X)) if is_discrete else groups


def _propose_by_name(names: pd.Index) -> Iterator[IndexArray]:
    """Group equal names, then without a note in parentheses, then without a suffix like "_rep2"."""
    if not names.is_unique:
        yield names.factorize(use_na_sentinel=False)[0]
    if names.inferred_type == "string":
        stems = [" ".join(str(name).split())[:200] for name in names]
        for pattern in (_ANNOTATION, _REPLICATE_SUFFIX, _REPLICATE_SUFFIX):
            stems = [pattern.sub("", stem) for stem in stems]
            yield pd.factorize(np.array(stems, dtype=object))[0]


def _propose_by_order(target: np.ndarray) -> Iterator[IndexArray]:
    """Group every k consecutive rows, for each k that divides every run of equal responses."""
    run_length = np.gcd.reduce(np.append(np.flatnonzero(np.diff(target)) + 1, len(target)))
    for size in range(2, max(NEIGHBOR_RANKS) + 1):
        if run_length % size == 0:
            yield np.arange(len(target)) // size


def _propose_by_distance(X: FloatArray, residuals: FloatArray) -> list[IndexArray]:
    """Group the rows that are too close for chance, relative to a neighbor of each rank."""
    proposals = np.tile(np.arange(len(X)), (len(NEIGHBOR_RANKS), 1))
    for rows in np.array_split(X.sum(axis=1).argsort(), 1 + len(X) // BLOCK_ROWS):
        distances = residuals[rows] @ (-2 * residuals[rows].T)
        squared_lengths = distances.diagonal() / -2
        distances += squared_lengths + squared_lengths[:, None]
        sorted_distances = np.sort(distances)
        for groups, rank in zip(proposals, np.minimum(NEIGHBOR_RANKS, len(rows) // 3), strict=True):
            near, far = sorted_distances[:, [rank, 2 * rank]].clip(1e-12).T
            # In d intrinsic dimensions, twice as many neighbors lie 2 ** (1 / d) times as far
            # away. The lower d is, the closer independent samples come by chance.
            chance_limit = (0.01 / len(X)) ** np.log2(np.median(far / near))
            limits = near * np.clip(chance_limit, 0.01**2, 0.7**2) * (near > 1e-12)
            pairs = np.array(np.divmod(np.flatnonzero(distances < limits[:, None]), len(rows)))
            pairs = pairs[:, pairs[0] < pairs[1]]
            # Equal residuals are not enough: a design repeats them at different responses.
            differences = X[rows[pairs[0]]] - X[rows[pairs[1]]]
            pairs = pairs[:, np.vecdot(differences, differences) < limits[pairs].min(axis=0)]
            if pairs.size:
                graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=distances.shape)
                groups[rows] = rows[connected_components(graph, directed=False)[1]]
    return [groups for groups in proposals if (groups != np.arange(len(X))).any()]


def _propose_by_response(target: np.ndarray) -> Iterator[IndexArray]:
    """Group equal values of a continuous response, if most values repeat."""
    levels = pd.factorize(target)[0]
    sizes = np.bincount(levels)
    if target.dtype.kind == "f" and np.median(sizes) >= 2:
        is_blank = sizes[levels] > 4 * np.median(sizes)
        yield np.where(is_blank, -1 - np.arange(len(target)), levels)


def _test_groups(
    groups: IndexArray, rows: IndexArray, residuals: FloatArray, target: np.ndarray, alpha: float
) -> float:
    """Return the t statistic of a grouping of `rows` if it is confirmed, and otherwise 0.

    With the rows sorted by response and group, it compares the log distances between consecutive
    rows inside groups with those across their boundaries. It must pass with each group's rows in
    file order, which rules out drift, and shuffled, which rules out a trend in each group.
    """
    target = target[rows]
    groups = _ungroup_whole_classes(groups, target)
    sizes = np.bincount(groups)
    n_inside, n_across, dof = len(rows) - len(sizes), len(sizes) - 1, len(rows) - 3
    means = (np.bincount(groups, target) / sizes)[groups]
    is_batch = np.sum((target - means) ** 2) > n_inside * np.var(target) / 2
    if n_inside < 1 or n_across < 2 or is_batch:
        return 0
    statistics = np.full(len(residuals), np.inf)
    for is_shuffled in (False, True):
        keys = np.random.default_rng(0).random(len(rows)) if is_shuffled else rows
        order = np.lexsort((keys, groups, means))
        steps = np.diff(residuals.take(rows[order], axis=1), axis=1)
        is_inside = np.diff(groups[order]) == 0
        log_distances = np.log(np.vecdot(steps, steps) + 1e-12) / 2
        inside, across = np.sort(log_distances[:, is_inside]), np.sort(log_distances[:, ~is_inside])
        log_ratios = inside[:, n_inside // 2] - across[:, n_across // 2]
        if log_ratios.min() > np.log(MAX_DISTANCE_RATIO):
            return 0
        variance = (n_inside * inside.var(axis=1) + n_across * across.var(axis=1)) / dof
        standard_error = np.sqrt(variance * (1 / n_inside + 1 / n_across) + 1e-12)
        t = (across.mean(axis=1) - inside.mean(axis=1)) / standard_error
        is_confirmed = (stdtr(dof, -t) < alpha) & (log_ratios < np.log(MAX_DISTANCE_RATIO))
        statistics = np.minimum(statistics, t * is_confirmed)
    return float(statistics.max())


def _is_design_factor(groups: IndexArray, X: FloatArray) -> bool:
    """Return whether the first two rows of most groups differ by one vector, up to its sign."""
    X = np.add.reduceat(X, np.arange(0, X.shape[1], 1 + X.shape[1] // 16), axis=1)  # less noise
    sizes, order = np.bincount(groups), groups.argsort(kind="stable")
    starts = (sizes.cumsum() - sizes)[sizes > 1][:BLOCK_ROWS]
    differences = X[order[starts + 1]] - X[order[starts]]
    products = np.abs(differences @ differences.T)
    # A difference that is tiny beside the spread of X is an offset between scans, not a factor.
    squares = products.diagonal().clip(0.003 * X.var(axis=0).sum())
    np.fill_diagonal(products, 0)
    # Random differences, even along one direction, have a median ratio of at most 0.41.
    return bool(np.mean(products > 0.6 * np.maximum.outer(squares, squares)) > 0.5)


def _ungroup_whole_classes(groups: IndexArray, target: np.ndarray) -> IndexArray:
    """Separate the rows of a class that lies in one group, and so could not be learned."""
    if target.dtype.kind == "f":
        return groups
    last_groups = np.zeros(target.max() + 1, dtype=np.intp)
    last_groups[target] = groups
    is_whole = np.bincount(target, groups != last_groups[target])[target] == 0
    if not is_whole.any():
        return groups
    return pd.factorize(np.where(is_whole, -1 - np.arange(len(groups)), groups))[0]

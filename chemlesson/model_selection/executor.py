"""Fit a model to any number of folds, and collect its predictions for the held-out samples."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import chain, pairwise, starmap
from typing import NamedTuple, Self

import numpy as np

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.model_selection.folds import Folds
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.preprocessing import FoldPreprocessor
from chemlesson.models.class_assignment import fit_class_rule
from chemlesson.models.estimators import PCR
from chemlesson.models.predictors import PredictorMatrix, StackedMatrices, StandardScaledMatrix
from chemlesson.models.targets import decode_classes
from chemlesson.models.threads import limit_blas_threads
from chemlesson.progress import create_progress_bar

N_WORKERS = min(4, os.process_cpu_count() or 1)
CHUNK_CELLS = 100_000  # elements of one working array: amortizes call overhead, and fits in cache
MAX_STACKED_FITS = 16  # bounds memory even if a step multiplies the number of variables
BLOCK_PREDICTIONS = 60_000  # out-of-fold predictions in memory at one time


class OutOfFoldPredictions(NamedTuple):
    """Predictions for held-out samples. The last axis of each array indexes the predictions."""

    run: IndexArray
    sample: IndexArray
    reference: FloatArray  # (responses, predictions)
    predicted: FloatArray  # (1 + components, responses, predictions)
    decision_values: FloatArray  # like `predicted`, for classes; empty unless requested
    q: FloatArray  # the Q residual with all components; empty unless requested

    def decode_classes(self) -> tuple[IndexArray, IndexArray]:
        """Return the true classes, and the assigned ones for each number of components."""
        return decode_classes(self.reference.T), decode_classes(self.decision_values.mT)


type _PendingChunks = Iterable[OutOfFoldPredictions]


class FoldExecutor:
    """A context manager that fits folds. `n_fits` is the total for the progress bar.

    Given `class_groups`, the group index of each sample, PLSDA also assigns classes, which takes
    inner folds. With `compute_q`, the Q residuals are computed.
    """

    def __init__(
        self,
        inputs: ValidatedInputs,
        n_fits: int,
        *,
        class_groups: IndexArray | None = None,
        compute_q: bool = False,
    ) -> None:
        self.inputs, self.n_fits, self.compute_q = inputs, n_fits, compute_q
        self.class_groups = None if inputs.classes is None else class_groups
        self.estimator = inputs.estimator

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(limit_blas_threads())
            self._preprocessor = FoldPreprocessor(self.inputs)
            self._scale = self.estimator.scale or self._preprocessor.has_scaler
            if not self._preprocessor.fold_steps:
                X = self._preprocessor.get_shared_values()
                compress = self.n_fits * self.estimator.n_components > 2 * len(X)
                self._X = PredictorMatrix(X, scale=self._scale, compress=compress)
            self._progress_bar = stack.enter_context(create_progress_bar(self.n_fits, "fit"))
            self._pool = stack.enter_context(ThreadPoolExecutor(N_WORKERS))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)  # an interrupt must not wait for queued chunks
        self._stack.close()

    def get_block_sizes(self, n_runs: int, n_folds: int) -> Iterator[int]:
        """Divide `n_runs` into blocks, so that memory does not grow with the number of runs."""
        block_size = max(1, BLOCK_PREDICTIONS // (self.inputs.Y.size * max(1, n_folds // 20)))
        for start in range(0, n_runs, block_size):
            yield min(block_size, n_runs - start)

    def predict(self, folds: Folds) -> OutOfFoldPredictions:
        """Fit every fold, and predict its held-out samples."""
        return _concatenate_chunks(self._submit_chunks(folds, None))

    def predict_blocks(
        self, blocks: Iterable[tuple[Folds, IndexArray | None]]
    ) -> Iterator[OutOfFoldPredictions]:
        """Predict blocks of folds, each with permutations of y (runs, samples) or None.

        Each block is submitted before the previous one is yielded, so the workers do not idle.
        """
        for block, _next_block in pairwise(chain(starmap(self._submit_chunks, blocks), [[]])):
            yield _concatenate_chunks(block)

    def _submit_chunks(self, folds: Folds, y_order: IndexArray | None) -> _PendingChunks:
        n_fits = len(folds.run)
        edges = np.linspace(0, n_fits, self._count_chunks(n_fits) + 1).astype(int)
        chunks = [folds.select_fits(slice(*bounds)) for bounds in pairwise(edges)]
        if self._preprocessor.fold_steps:  # serially, because steps need not be thread-safe
            return (self._fit_pipeline(chunk, y_order) for chunk in chunks)
        fit_chunk = partial(self._fit_estimator, self._X, y_order=y_order)
        results = self._pool.map(fit_chunk, chunks) if len(chunks) > 1 else map(fit_chunk, chunks)
        return self._report_progress(results, chunks)

    def _report_progress(self, results: _PendingChunks, chunks: list[Folds]) -> _PendingChunks:
        for result, chunk in zip(results, chunks, strict=True):
            self._progress_bar.update(len(chunk.run))
            yield result

    def _count_chunks(self, n_fits: int) -> int:
        """Return a number of chunks that gives each worker the same share."""
        if self._preprocessor.fold_steps:  # each fit holds its own copy of X
            chunk_size = max(1, min(4 * CHUNK_CELLS // self.inputs.X.size, MAX_STACKED_FITS))
            return -(-n_fits // chunk_size)
        shape = self._X.values.shape
        if isinstance(self.estimator, PCR):  # one decomposition for each fit
            chunk_size = max(1, 2 * CHUNK_CELLS // (shape[0] * shape[1]))
        else:
            chunk_size = max(16, CHUNK_CELLS // (max(shape) * self.inputs.Y.shape[1]))
        if n_fits <= chunk_size:
            return 1
        return min(n_fits, -(-n_fits // (chunk_size * N_WORKERS)) * N_WORKERS)

    def _fit_estimator(
        self, X: PredictorMatrix, folds: Folds, y_order: IndexArray | None
    ) -> OutOfFoldPredictions:
        Y, train = self.inputs.Y.T, folds.train.astype(float)
        batch_Y = Y[None] if y_order is None else Y[:, y_order[folds.run]].swapaxes(0, 1)
        scores, y_loadings = self.estimator.kernel(X, batch_Y, train, self.estimator.n_components)

        test_cells = np.flatnonzero(folds.test)
        fit, sample = np.divmod(test_cells, train.shape[1])
        predicted = y_loadings.swapaxes(1, 2).take(fit, axis=2)
        predicted *= scores.reshape(len(scores), 1, -1).take(test_cells, axis=2)
        for component in range(1, len(predicted)):  # faster than cumsum along the first axis
            predicted[component] += predicted[component - 1]
        run = folds.run[fit]
        reference = Y[:, sample if y_order is None else y_order[run, sample]]
        emulates_scaler = self._scale and not self.estimator.scale
        if emulates_scaler and (self.compute_q or self.class_groups is not None):
            X = StandardScaledMatrix(X, train)
        q = _compute_held_out_q(X, scores, folds) if self.compute_q else np.empty(0)
        decision_values = np.empty(0)
        if self.class_groups is not None:
            rule = fit_class_rule(X, Y.T, folds.train, self.class_groups, len(scores) - 1)
            decision_values = rule.compute_decision_values(predicted.mT, fit).mT
        return OutOfFoldPredictions(run, sample, reference, predicted, decision_values, q)

    def _fit_pipeline(self, folds: Folds, y_order: IndexArray | None) -> OutOfFoldPredictions:
        """Fit the preprocessing steps to the training rows of each fold, then the estimator."""
        y, matrices = self.inputs.y.to_numpy(), []
        for train, test, run in zip(*folds, strict=True):
            run_y = y if y_order is None else y[y_order[run]]
            matrices.append(self._preprocessor.transform_fold(run_y, train, test))
            self._progress_bar.update()
        if len(matrices) == 1:  # avoids a copy of a large X
            X = PredictorMatrix(matrices[0], scale=self._scale)
        else:
            X = StackedMatrices(matrices, scale=self._scale)
        return self._fit_estimator(X, folds, y_order)


def _concatenate_chunks(chunks: _PendingChunks) -> OutOfFoldPredictions:
    fields = zip(*chunks, strict=True)
    return OutOfFoldPredictions(*(np.concatenate(field, axis=-1) for field in fields))


def _compute_held_out_q(X: PredictorMatrix, scores: FloatArray, folds: Folds) -> FloatArray:
    """Return the squared reconstruction error of each held-out row under its fold's model."""
    precision, _ = X.compute_scaling(folds.train.astype(float))
    q = []
    for fit, (train, test) in enumerate(zip(folds.train, folds.test, strict=True)):
        fit_scores, values = scores[:, fit], X.get_values(fit)
        reconstruction = np.linalg.multi_dot([fit_scores[:, test].T, fit_scores * train, values])
        squares = (values[test] - reconstruction) ** 2
        q.append(squares.sum(axis=1) if precision is None else squares @ precision[fit])
    return np.concatenate(q)

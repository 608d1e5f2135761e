"""Fit a model to any number of folds, and collect its predictions for the held-out samples."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import batched, chain, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from chemlesson.arrays import FloatArray, IndexArray
from chemlesson.model_selection.folds import FoldGenerator, Folds
from chemlesson.model_selection.inputs import ValidatedInputs
from chemlesson.model_selection.steps import FoldPreprocessor
from chemlesson.models.class_assignment import fit_class_rule
from chemlesson.models.estimators import PCR
from chemlesson.models.predictors import PredictorMatrix, StandardScaledMatrix
from chemlesson.progress import track_progress
from chemlesson.threads import limit_blas_threads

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

    @property
    def values(self) -> FloatArray:
        """The decision values if classes were assigned, and otherwise the predictions."""
        return self.decision_values if self.decision_values.size else self.predicted


class FoldExecutor(ExitStack):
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
        self.inputs, self.estimator, self.compute_q = inputs, inputs.estimator, compute_q
        self.class_groups = None if inputs.classes is None else class_groups
        with limit_blas_threads():
            self._steps = FoldPreprocessor(inputs)
            self._scale = self.estimator.scale or self._steps.has_scaler
            if not self._steps.fold_steps:  # all folds share X
                compress = n_fits * self.estimator.n_components > 2 * len(inputs.y)
                self._X = PredictorMatrix(self._steps.X, scale=self._scale, compress=compress)
        super().__init__()
        self.enter_context(limit_blas_threads())
        self._progress_bar = self.enter_context(track_progress(n_fits, "fit"))
        self._pool = ThreadPoolExecutor(N_WORKERS)
        self.callback(self._pool.shutdown, cancel_futures=True)  # for a prompt interrupt

    def predict(self, folds: Folds) -> OutOfFoldPredictions:
        """Fit every fold, and predict its held-out samples."""
        return _concatenate_chunks(self._submit_chunks(folds))

    def predict_blocks(self, blocks: Iterable[Folds]) -> Iterator[OutOfFoldPredictions]:
        """Submit each block before the previous one is yielded, so that the workers do not idle."""
        for block, _next_block in pairwise(chain(map(self._submit_chunks, blocks), [[]])):
            yield _concatenate_chunks(block)

    def predict_repeats(
        self, generator: FoldGenerator, n_repeats: int
    ) -> Iterator[OutOfFoldPredictions]:
        """Yield the predictions of the generator's next runs, a block at a time."""
        blocks = self.split_runs(n_repeats, generator.n_folds)
        return self.predict_blocks(generator.generate(len(runs)) for runs in blocks)

    def split_runs(self, n_runs: int, n_folds: int) -> Iterator[tuple[int, ...]]:
        """Divide the run indices into blocks, so that memory does not grow with `n_runs`."""
        block_size = BLOCK_PREDICTIONS // (self.inputs.Y.size * max(1, n_folds // 20))
        return batched(range(n_runs), max(1, block_size), strict=False)

    def _submit_chunks(self, folds: Folds) -> Iterable[OutOfFoldPredictions]:
        edges = np.linspace(0, len(folds.run), self._count_chunks(len(folds.run)) + 1).astype(int)
        chunks = [folds.select_fits(slice(*bounds)) for bounds in pairwise(edges)]
        if len(chunks) == 1 or self._steps.fold_steps:  # steps need not be thread-safe
            return map(self._fit_chunk, chunks)
        return self._pool.map(self._fit_chunk, chunks)

    def _count_chunks(self, n_fits: int) -> int:
        """Return a number of chunks that gives each worker the same share."""
        if self._steps.fold_steps or isinstance(self.estimator, PCR):  # each fit copies X
            size = 4 * CHUNK_CELLS // self.inputs.X.size
            return ceil(n_fits / np.clip(size, 1, MAX_STACKED_FITS))
        size = max(16, CHUNK_CELLS // (max(self._X.values.shape) * self.inputs.Y.shape[1]))
        return 1 if n_fits <= size else ceil(n_fits / (size * N_WORKERS)) * N_WORKERS

    def _fit_chunk(self, folds: Folds) -> OutOfFoldPredictions:
        # 1. Fit all folds at once.
        X = self._preprocess_folds(folds) if self._steps.fold_steps else self._X
        Y, train, y_order = self.inputs.Y.T, folds.train.astype(float), folds.y_order
        batch_Y = Y[None] if y_order is None else Y[:, y_order[folds.run]].swapaxes(0, 1)
        scores, y_loadings = self.estimator.kernel(X, batch_Y, train, self.estimator.n_components)
        if not self._steps.fold_steps:
            self._progress_bar.update(len(train))

        # 2. Predict each held-out sample: sum score × y loading over the first components.
        test_cells = np.flatnonzero(folds.test)
        fit, sample = np.divmod(test_cells, train.shape[1])
        predicted = y_loadings.swapaxes(1, 2).take(fit, axis=2)
        predicted *= scores.reshape(len(scores), 1, -1).take(test_cells, axis=2)
        for component in range(1, len(predicted)):  # faster than cumsum along the first axis
            predicted[component] += predicted[component - 1]
        run = folds.run[fit]
        reference = Y[:, sample if y_order is None else y_order[run, sample]]

        # 3. On request, compute the Q residuals and assign classes.
        is_requested = self.compute_q or self.class_groups is not None
        if is_requested and self._scale != self.estimator.scale:
            X = StandardScaledMatrix(X, train)
        q = _compute_held_out_q(X, scores, folds) if self.compute_q else np.empty(0)
        decision_values = np.empty(0)
        if self.class_groups is not None:
            rule = fit_class_rule(X, Y.T, folds.train, self.class_groups, len(scores) - 1)
            decision_values = rule.compute_decision_values(predicted.mT, fit).mT
        return OutOfFoldPredictions(run, sample, reference, predicted, decision_values, q)

    def _preprocess_folds(self, folds: Folds) -> PredictorMatrix:
        """Fit the steps to the training rows of each fold, and stack the transformed matrices."""
        y, matrices = self.inputs.y.to_numpy(), []
        for train, test, run in zip(folds.train, folds.test, folds.run, strict=True):
            run_y = y if folds.y_order is None else y[folds.y_order[run]]
            matrices.append(self._steps.transform_fold(run_y, train, test))
            self._progress_bar.update()
        # Steps may keep more variables in one fold than in another. Zero columns change no result.
        stack = np.zeros((*folds.train.shape, max(X.shape[1] for X in matrices)))
        for values, X in zip(stack, matrices, strict=True):
            values[:, : X.shape[1]] = X
        return PredictorMatrix(stack, scale=self._scale)


def _concatenate_chunks(chunks: Iterable[OutOfFoldPredictions]) -> OutOfFoldPredictions:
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

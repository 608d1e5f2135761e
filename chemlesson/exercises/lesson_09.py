"""Exercises of lesson 09: the PLS algorithm and its interpretation."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import chemlesson as cl
from chemlesson.arrays import FloatArray
from chemlesson.exercises import Exercise, compute_rms, get_response


def build_exercise_a() -> Exercise:
    table = pd.DataFrame({"x1": [2, 4, 6, 8], "x2": [9, 1, 7, 7], "y": [4, 2, 8, 6]}, list("ABCD"))
    X, y = table[["x1", "x2"]].to_numpy(), table["y"].to_numpy()
    centered = X - X.mean(axis=0)
    products = centered.T @ (y - y.mean())
    weights, uncentered_weights = products / np.linalg.norm(products), X.T @ y
    score = float(centered[-1] @ weights)
    return Exercise(
        data=table,
        answer=score,
        explanation="The weights are 0.6 and 0.8, in the ratio of the covariances with y.",
        wrong_answers=[
            (centered[-1] @ products, "Scale the weights to length 1 before you use them."),
            (X[-1] @ weights, "Your weights are right. Apply them to the centered values of D."),
            (
                X[-1] @ uncentered_weights / np.linalg.norm(uncentered_weights),
                "First subtract each column's mean.",
            ),
            (
                centered[-1] @ products / products.sum(),
                "Length 1 means that the squares of the weights sum to 1.",
            ),
            (-score, "Check the sign: a variable that rises with y gets a positive weight."),
        ],
        default_hint="Center every column, then follow steps 1 and 2 of NIPALS. Do not autoscale.",
    )


def build_exercise_b() -> Exercise:
    return Exercise(
        answer="d",
        explanation="A coefficient serves the prediction. Assigning a band takes other evidence.",
        wrong_answers=[
            ("a", "The mixtures had negative coefficients too. Did a compound absorb negatively?"),
            ("b", "The model relies on that band, perhaps to cancel an interferent."),
            ("c", "Stability shows that the model needs the band. Does it show whose band it is?"),
        ],
    )


def build_exercise_c() -> Exercise:
    meat = cl.load("tecator").calibration
    X, y = meat.X.to_numpy(), get_response(meat).to_numpy()

    def compute_rmsec(get_loading: Callable[[FloatArray, FloatArray], FloatArray]) -> float:
        """Run NIPALS, deflating X with `get_loading(weights, loading)`."""
        E, f = X - X.mean(axis=0), y - y.mean()
        for _ in range(5):
            w = E.T @ f / np.linalg.norm(E.T @ f)
            t = E @ w
            E = E - np.outer(t, get_loading(w, E.T @ t / (t @ t)))
            f = f - t * (f @ t) / (t @ t)
        return compute_rms(f)

    return Exercise(
        data=(X, y),
        answer=compute_rms(y - cl.PLS(5).fit(X, y).predict(X)),
        explanation="Weights make the scores. Loadings say what those scores explain in X.",
        wrong_answers=[
            (
                compute_rmsec(lambda weights, _: weights),
                "That is the result with the bug. Which vector is computed and never used?",
            ),
            (
                compute_rmsec(lambda weights, _: np.zeros_like(weights)),
                "Now X is not deflated at all. Subtract the part that the scores explain.",
            ),
        ],
        default_hint="Compare the loop with the lesson's, step by step, and keep 5 components.",
    )

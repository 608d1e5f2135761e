"""Exercises of lesson 01: RMSEC, RMSECV and RMSEP."""

import numpy as np
import pandas as pd

import chemlesson as cl
from chemlesson.exercises import Exercise, compute_rms


def build_exercise_a() -> Exercise:
    table = pd.DataFrame(
        {
            "fold": [1, 1, 2, 2, 3, 3],
            "reference": [2.0, 7.0, 3.0, 8.0, 4.0, 9.0],
            "predicted": [2.1, 6.8, 3.5, 7.8, 3.1, 10.6],
        }
    )
    residual = table["reference"] - table["predicted"]
    return Exercise(
        data=table,
        answer=compute_rms(residual),
        explanation="RMSECV pools the residuals of all the folds.",
        wrong_answers=[
            (
                residual.groupby(table["fold"]).apply(compute_rms).mean(),
                "This is the mean of the folds' RMSEs: pool the residuals first.",
            ),
            (
                compute_rms(residual) ** 2,
                "This is the mean square. It is not yet in the units of y.",
            ),
            (residual.abs().mean(), "This is the mean absolute error. Square the residuals."),
            (compute_rms(residual) * (6 / 5) ** 0.5, "You divided by n − 1. An RMSE divides by n."),
            (residual.std(), "This is the residuals' standard deviation, which ignores an offset."),
        ],
        default_hint="Square all six residuals, take their mean, and then take the root.",
    )


def build_exercise_b() -> Exercise:
    tecator = cl.load("tecator", target="protein")
    errors = cl.ledger(cl.PLS(18), tecator.calibration, test=tecator.test)
    tolerance = errors.cv.predictions.sub(tecator.calibration.y, axis=0).sem()
    table = errors.table.assign(tolerance=tolerance).loc[8:]
    optimum = table.idxmin()
    return Exercise(
        data=table.round(3),
        answer=errors.n_components,
        explanation="No larger model is clearly better, so the smaller one wins.",
        wrong_answers=[
            (optimum["RMSEC"], "That is the lowest RMSEC, which always favors the largest model."),
            (optimum["RMSECV"], "That is the lowest RMSECV. Is a smaller model nearly as good?"),
            (
                optimum["RMSEP"],
                "That is the lowest RMSEP. The test set must play no part in a choice.",
            ),
        ],
        default_hint=(
            "Subtract its tolerance from each RMSECV. Which is the first under the lowest RMSECV?"
        ),
    )


def build_exercise_c() -> Exercise:
    calibration = cl.load("gasoline").calibration
    errors = cl.ledger(cl.PLS(10), calibration, folds=np.arange(len(calibration)) % 5)
    return Exercise(
        data=calibration,
        answer=errors.table.at[10, "RMSECV"],
        explanation="A sample that the model was fitted to has not been held out.",
        wrong_answers=[
            (errors.table.at[10, "RMSEC"], "This equals RMSEC. Which samples does each fit see?"),
        ],
        default_hint=(
            "Keep the folds and the number of components. Change only the line that fits the model."
        ),
    )

"""Exercises of lesson 02: mean centering and bias."""

import numpy as np
import pandas as pd

import chemlesson as cl
from chemlesson.exercises import Exercise, compute_rms, get_response


def build_exercise_a() -> Exercise:
    table = pd.DataFrame(
        {
            "reference": [60.5, 46.0, 71.0, 72.8, 58.3, 44.0, 69.3, 61.4],
            "predicted": [58.9, 46.7, 68.6, 70.9, 57.5, 44.4, 67.0, 59.9],
        }
    )
    error = table["predicted"] - table["reference"]
    return Exercise(
        data=table,
        answer=error.mean(),
        explanation="The sign tells you that this model reads low.",
        wrong_answers=[
            (-error.mean(), "This is the mean residual. Which mean is subtracted from which?"),
            (error.abs().mean(), "You dropped the signs. In a bias, high and low misses cancel."),
            (compute_rms(error), "This is the RMSE, which mixes bias with scatter."),
        ],
        default_hint="Compare the mean of one column with the mean of the other.",
    )


def build_exercise_b() -> Exercise:
    tecator = cl.load("tecator")
    y, y_mean = tecator.test.y, get_response(tecator.calibration).mean()
    correct_predictions = (
        cl.PLS(13).fit(tecator.calibration.X, tecator.calibration.y).predict(tecator.test.X)
    )
    programs = {
        "a": correct_predictions[::-1],
        "b": correct_predictions,
        "c": correct_predictions - y_mean,
        "d": correct_predictions / 100,
    }
    results = {name: cl.reconcile(y, predicted) for name, predicted in programs.items()}
    rows = {
        name: [result.bias, result.rmse, result.r, result.slope] for name, result in results.items()
    }
    return Exercise(
        data=pd.DataFrame(rows, ["bias", "RMSE", "r", "slope"]).T.round(2),
        answer="c",
        explanation=(
            "A bias of minus the mean, with r and the slope untouched, is this bug's signature."
        ),
        wrong_answers=[
            ("a", "This one is broken, but its mean is right. An offset would leave r alone."),
            ("b", "This one has a small bias, a small RMSE and a slope near 1. It is correct."),
            ("d", "Its bias fits, but look at its slope: it gives fractions in place of percent."),
        ],
    )


def build_exercise_c() -> Exercise:
    tecator = cl.load("tecator")
    calibration, new_batch = (
        tecator.calibration,
        tecator.test.subset(get_response(tecator.test) > 20),
    )
    model, y_mean = cl.PCR(12).fit(calibration.X, calibration.y), get_response(calibration).mean()
    correct_predictions = model.predict(new_batch.X)
    batch_centered = correct_predictions - np.mean(correct_predictions)
    return Exercise(
        data=(calibration, new_batch),
        answer=compute_rms(new_batch.y - correct_predictions),
        explanation="The calibration's mean spectrum is part of the model.",
        wrong_answers=[
            (
                compute_rms(new_batch.y - batch_centered - y_mean),
                "These predictions average what the calibration does. Whose mean is subtracted?",
            ),
            (
                compute_rms(new_batch.y - batch_centered - get_response(new_batch).mean()),
                "You used the delivery's reference values to predict. In real use there are none.",
            ),
            (
                compute_rms(new_batch.y - y_mean - new_batch.X @ model.coef_),
                "Now the new spectra are not centered at all, but the coefficients expect that.",
            ),
        ],
        default_hint="fit_pcr returns two things, and the prediction uses only one of them.",
    )

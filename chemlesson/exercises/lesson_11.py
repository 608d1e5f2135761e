"""Exercises of lesson 11: confounding, drift and unknown classes."""

import pandas as pd

import chemlesson as cl
from chemlesson.exercises import Exercise, get_response


def build_exercise_a() -> Exercise:
    counts = pd.DataFrame(
        {"case": [27, 9, 4], "control": [3, 6, 31]}, ["Monday", "Tuesday", "Thursday"]
    )
    majority_counts, n_samples = counts.max(axis=1), counts.to_numpy().sum()
    return Exercise(
        data=counts,
        answer=float(majority_counts.sum() / n_samples),
        explanation="A reported accuracy near that could come from the schedule alone.",
        wrong_answers=[
            (0.5, "That is chance. Knowing the day, which class would you guess?"),
            (majority_counts.sum(), "That counts the correct samples. Divide by the total."),
            (
                (majority_counts / counts.sum(axis=1)).mean(),
                "The days have different numbers of samples. Pool the counts before you divide.",
            ),
            (
                counts.max().sum() / n_samples,
                "That leaves out Tuesday. Take the larger class of each day.",
            ),
        ],
        default_hint="For each day, predict its larger class. How many of all samples are right?",
    )


def build_exercise_b() -> Exercise:
    return Exercise(
        answer="c",
        explanation="Batch and class are fully confounded, so no analysis can separate them.",
        wrong_answers=[
            ("a", "All three checks share one design. Would they pass with no disease effect?"),
            ("b", "Hold out March. Which class is left to learn from?"),
            ("d", "Each batch's mean is also a class's mean. What is left of a disease effect?"),
        ],
    )


def build_exercise_c() -> Exercise:
    mayonnaise = cl.load("mayonnaise")
    calibration = mayonnaise.calibration.drop(get_response(mayonnaise.calibration) == "olive")
    delivery = mayonnaise.test.X.iloc[::3]  # one spectrum of each specimen
    delivery = delivery.set_axis(pd.RangeIndex(1, len(delivery) + 1, name="sample"))
    table = cl.diagnose(cl.PLSDA(5), calibration).screen(delivery)
    is_rejected = table["high_q"] | table["high_leverage"]
    return Exercise(
        data=(calibration, delivery),
        answer=set(table.index[is_rejected]),
        explanation=(
            "They are made with olive oil, which the model never met. That the others pass does "
            "not prove that their oils are known."
        ),
        wrong_answers=[
            (set(), "Q measures what the components miss. A sample can be unusual in its scores."),
            (set(table.index[~is_rejected]), "Those are the samples that pass. List the others."),
        ],
        default_hint="Two flags need no reference value. Reject a sample that has either.",
    )

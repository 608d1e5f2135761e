"""Exercises of lesson 04: repeated cross-validation."""

import numpy as np

import chemlesson as cl
from chemlesson.exercises import Exercise


def build_exercise_a() -> Exercise:
    study = cl.simulate_case_control(seed=3)
    result = cl.repeated_cv(cl.PLSDA(10, scale=True), study, split="shuffled")
    n_components, msep = result.runs["n_components"], result.runs["msep"]
    return Exercise(
        data=result.runs,
        answer=result.n_components,
        explanation="Report its share too: many repeats choose another number.",
        wrong_answers=[
            (
                n_components[msep.idxmin()],
                "That number of components gave the lowest single MSEP. Report the mode.",
            ),
            (
                n_components.mean(),
                "That is the mean, and a model has a whole number of components.",
            ),
            (
                round(n_components.mean()),
                "That is the mean, rounded. Count how often it was chosen.",
            ),
        ],
        default_hint="Count how often each number was chosen: value_counts() does that.",
    )


def build_exercise_b() -> Exercise:
    return Exercise(
        answer="c",
        explanation="Repeats measure the variability of the fold assignment, and nothing else.",
        wrong_answers=[
            ("a", "Every repeat used the same 40 patients. What can they say about others?"),
            ("b", "More repeats draw the same distribution more sharply. They do not narrow it."),
            ("d", "The low end is a lucky fold assignment. The model is no better in it."),
        ],
    )


def build_exercise_c() -> Exercise:
    study, model = cl.simulate_case_control(seed=1), cl.PLSDA(2, scale=True)
    runs = [cl.cross_validate(model, study, split="shuffled", seed=seed) for seed in range(50)]
    rmse = np.array([cv.rmse[2] for cv in runs])
    return Exercise(
        data=study,
        answer=np.ptp(rmse**2),
        explanation="A fixed seed makes a result repeatable. It does not make it stable.",
        wrong_answers=[
            (0, "No spread at all means that every repeat had the same folds. What fixes them?"),
            (np.ptp(rmse), "This is the range of RMSECV. The question asks for MSEP."),
        ],
        default_hint=(
            "Give each repeat its own number, from 0 to 49, as its seed. Change nothing else."
        ),
    )

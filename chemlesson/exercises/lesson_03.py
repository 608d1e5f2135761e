"""Exercises of lesson 03: outlier diagnostics."""

from dataclasses import replace

import pandas as pd

import chemlesson as cl
from chemlesson.exercises import Exercise


def build_exercise_a() -> Exercise:
    scores = pd.DataFrame({"t1": [-5, -3, -1, 1, 3, 5], "t2": [1, -1, 0, 0, -1, 1]})
    squared_scores = pd.Series({"t1": 6, "t2": 2}) ** 2
    leverage = (squared_scores / (scores**2).sum()).sum()
    return Exercise(
        data=scores,
        answer=leverage,
        explanation="The smaller score counts for more, because its component has little spread.",
        wrong_answers=[
            (
                squared_scores.sum(),
                "This is the plain squared distance. Weigh each component's spread.",
            ),
            (5 * leverage, "You divided by variances, which gives Hotelling's T². Use the sums."),
            (leverage + 1 / 6, "Some textbooks add 1/n for the intercept. This course does not."),
            (
                squared_scores.sum() / (scores**2).sum().sum(),
                "You pooled the components. Each has a sum of squares of its own.",
            ),
        ],
        default_hint="Divide each squared score of the new sample by that column's sum of squares.",
    )


def build_exercise_b() -> Exercise:
    mixtures = cl.simulate_mixtures(seed=3)
    X = cl.add_peak(mixtures.X, 4, center=1235, width=4, height=0.4)
    X = cl.add_peak(X, 31, center=1210, width=20, height=3)
    return Exercise(
        data=replace(mixtures, X=X, y=mixtures.y + 0.09 * (mixtures.X.index == 18)),
        answer=18,
        explanation="A high residual with an ordinary Q points to the reference value.",
        wrong_answers=[
            (4, "That sample has a high Q. A wrong reference value leaves the spectrum alone."),
            (31, "That sample is far out, being rich in interferent. Is its residual high?"),
        ],
        default_hint=(
            "Compare cv_residual and cv_q with their limits. Which diagnostic needs a reference?"
        ),
    )


def build_exercise_c() -> Exercise:
    new_batch, contaminated = cl.simulate_mixtures(12, seed=2).X, {1, 4, 5, 8, 10}
    for sample in contaminated:
        new_batch = cl.add_peak(new_batch, sample, center=1130, width=6, height=0.3)
    return Exercise(
        data=(cl.simulate_mixtures(), new_batch),
        answer=contaminated,
        explanation=(
            "A limit comes from the calibration, never from the batch that is being judged."
        ),
        wrong_answers=[
            (set(), "Nothing passes a limit that the outliers inflate. Whose Q should set it?"),
            (set(range(12)), "That flags everything. A limit from fitted values is too tight."),
        ],
        default_hint="Let cl.diagnose set the limits on the calibration, then screen the delivery.",
    )

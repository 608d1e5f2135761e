"""Exercises of lesson 10: comparing and reporting models."""

import numpy as np
import pandas as pd
from chemotools.feature_selection import IndexSelector
from sklearn.pipeline import make_pipeline

import chemlesson as cl
from chemlesson.exercises import Exercise, compute_rms

RELEASE_0_2_ANSWER_C = 0.8562  # the nested RMSE that release 0.2.0 printed for exercise 10c


def build_exercise_a() -> Exercise:
    duplicates = pd.DataFrame(
        {
            "first": [12.1, 14.6, 11.3, 15.2, 13.0, 12.7, 16.1, 13.9],
            "second": [12.6, 14.3, 11.4, 14.5, 13.4, 12.5, 16.6, 13.6],
        }
    )
    rmsep, rms_difference = 0.5, compute_rms(duplicates["first"] - duplicates["second"])
    sel = rms_difference / 2**0.5
    return Exercise(
        data=duplicates,
        answer=(rmsep**2 - sel**2) ** 0.5,
        explanation=(
            "The model is better than its RMSEP suggests. Eight pairs give only a rough SEL, "
            "so report the RMSEP too."
        ),
        wrong_answers=[
            (sel, "That is the SEL. Now take its contribution out of the RMSEP."),
            (rmsep - sel, "Independent errors add as squares, so subtract the squares."),
            (rmsep**2 - sel**2, "That is a squared error. Take its root."),
            (
                (rmsep**2 - rms_difference**2) ** 0.5,
                "A difference contains the errors of two measurements. Divide by 2m, not m.",
            ),
            ((rmsep**2 + sel**2) ** 0.5, "The RMSEP already includes the SEL. Subtract it."),
        ],
        default_hint="Compute the SEL from the differences, then subtract its square from RMSEP².",
    )


def _create_comparison_table(names: list[str]) -> pd.DataFrame:
    rmsecv = np.array([1.31, 1.02, 1.01, 0.99])
    return pd.DataFrame(
        {
            "RMSECV": rmsecv,
            "difference": (rmsecv - rmsecv.min()).round(2),
            "lower": [0.14, -0.05, -0.03, 0],
            "upper": [0.55, 0.12, 0.08, 0],
        },
        pd.Index(names, name="candidate"),
    )


def build_exercise_b() -> Exercise:
    """Retired: release 0.2.0 asked which candidate to keep, and taught the simplest."""
    return Exercise(
        data=_create_comparison_table(list("abcd")),
        answer="d",
        alternative_answers=("b",),
        explanation=(
            "Candidate d has the lowest RMSECV, so compare_models chooses it. Candidate b is the "
            "simplest that is not clearly worse. Either answer is accepted."
        ),
        wrong_answers=[
            ("a", "It is the simplest, but its whole interval lies above 0: it is clearly worse."),
            ("c", "Its interval includes 0, but one candidate is simpler and one is lower."),
        ],
    )


def build_exercise_c() -> Exercise:
    """Retired: the data and the fix of exercise 10e, for which release 0.2.0 had another result."""
    return build_exercise_e()._replace(alternative_answers=(RELEASE_0_2_ANSWER_C,))


def build_exercise_d() -> Exercise:
    return Exercise(
        data=_create_comparison_table(["raw", "SNV", "MSC", "derivative"]),
        answer="c",
        explanation="The lowest RMSECV decides. The intervals say how sure that choice is.",
        wrong_answers=[
            ("a", "Look at the intervals of SNV and MSC. Do they lie above 0?"),
            ("b", "An interval that includes 0 does not show equality. Look at its upper limit."),
            ("d", "The same samples chose this winner and measured its error."),
        ],
    )


def build_exercise_e() -> Exercise:
    data = cl.simulate_mixtures(25, noise=0.85)
    candidates = {
        f"set {index + 1}": make_pipeline(IndexSelector(np.arange(index, 200, 20)), cl.PLS(3))
        for index in range(20)
    }
    rmsecv = cl.compare_models(candidates, data).table["RMSECV"]
    return Exercise(
        data=(data, candidates),
        answer=cl.nested_cv(candidates, data).rmse,
        explanation="Choosing the wavelengths is part of the model, so it goes inside the folds.",
        wrong_answers=[
            (
                rmsecv.min(),
                "The samples that chose this winner also measured its error. Nesting the winner "
                "alone does not help: the choice among all candidates must go inside the folds.",
            ),
            (rmsecv.mean(), "That is the error of an average candidate, not of the chosen one."),
        ],
        default_hint="Which function repeats the choice inside each fold? Give it every candidate.",
    )

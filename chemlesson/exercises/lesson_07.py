"""Exercises of lesson 07: permutation tests."""

import numpy as np

import chemlesson as cl
from chemlesson.exercises import Exercise, get_response
from chemlesson.model_selection.permutation import compute_p_value


def build_exercise_a() -> Exercise:
    hundredths = [100, 97, 82, 101, 93, 100, 79, 99, 100, 88, 96, 102, 100, 74, 91, 100, 98, 85, 95]
    null = np.array(hundredths) / 100
    n_extreme = np.sum(null <= 0.82)
    return Exercise(
        data=null,
        answer=(n_extreme + 1) / 20,
        explanation="Noise does this well too often for the model to be believed.",
        wrong_answers=[
            (n_extreme / 19, "This is b / B. The real labels count as one more arrangement."),
            ((np.sum(null < 0.82) + 1) / 20, "Check the tie: it did at least as well."),
            (
                (np.sum(null >= 0.82) + 1) / 20,
                "You counted the wrong side. A lower MSEP is better.",
            ),
            ((n_extreme + 1) / 19, "The real labels belong in the denominator too."),
        ],
        default_hint=(
            "Count the permutations that did at least as well, then use the lesson's formula."
        ),
    )


def build_exercise_b() -> Exercise:
    return Exercise(
        answer="b",
        explanation="With enough samples, even a slight effect is beyond chance.",
        wrong_answers=[
            ("a", "A p-value says how often noise does as well. It is not an error rate."),
            ("c", "With 40 patients 57% could be luck. Could it be with 2,000?"),
            ("d", "More permutations measure p more finely. They leave the model as it is."),
        ],
    )


def build_exercise_c() -> Exercise:
    study, rng = cl.simulate_case_control(15, n_noise=20, shift=0), np.random.default_rng(0)
    permutations = [rng.permutation(get_response(study)) for _ in range(99)]
    runs = [cl.cross_validate(cl.PLSDA(8), study.X, y).rmse for y in [study.y, *permutations]]
    errors = np.array(runs)
    lowest_rmse, rmse_at_8 = errors.min(axis=1), errors[:, 8]
    return Exercise(
        data=(study.X, study.y, permutations),
        answer=compute_p_value(lowest_rmse[0], lowest_rmse[1:]),
        explanation="With the real labels no model beats 0 components, and every permutation can "
        "match that: these data are noise. Each permutation must get the same analysis as the "
        "real labels.",
        wrong_answers=[
            (
                compute_p_value(lowest_rmse[0], rmse_at_8[1:]),
                "The real labels get their best number of components. Do the permutations?",
            ),
            (
                compute_p_value(rmse_at_8[0], rmse_at_8[1:]),
                "That is fair, but it tests 8 components. Test the analysis that picks the best.",
            ),
        ],
        default_hint="Compare the line that computes `observed` with the one that computes `null`.",
    )

"""Exercises of lesson 05: label noise."""

from dataclasses import replace

import chemlesson as cl
from chemlesson.exercises import Exercise


def build_exercise_a() -> Exercise:
    true_accuracy, noise_rate = 0.9, 0.2
    answer = true_accuracy * (1 - noise_rate) + (1 - true_accuracy) * noise_rate
    return Exercise(
        answer=answer,
        explanation="The reported accuracy understates this classifier.",
        wrong_answers=[
            (
                true_accuracy * (1 - noise_rate),
                "Nearly. What is scored when classifier and label both err?",
            ),
            (
                true_accuracy - noise_rate,
                "The two shares do not simply subtract. Go through 100 patients.",
            ),
            (
                true_accuracy,
                "That is the true accuracy, but predictions are scored against the labels.",
            ),
            (1 - noise_rate, "That is what a perfect classifier would be reported to have."),
            (100 * answer, "Give a share between 0 and 1, not a percentage."),
        ],
        default_hint=(
            "List the ways in which a prediction can match a label, and add up their shares."
        ),
    )


def build_exercise_b() -> Exercise:
    study = cl.simulate_case_control(shift=2.5, seed=2)
    labels = cl.flip_labels(study.y, 0.1, seed=2)
    misclassification_rate = cl.repeated_cv(cl.PLSDA(6), study.X, labels).samples["misclassified"]
    return Exercise(
        data=replace(study, y=labels),
        answer=set(misclassification_rate.index[misclassification_rate > 0.9]),
        explanation="These are questions for the clinic. Only the clinic can answer them.",
        wrong_answers=[
            (
                set(misclassification_rate.index[misclassification_rate > 0]),
                "Some of these are misclassified in only a few repeats.",
            ),
            (set(), "A fitted model agrees with its own labels. Use held-out predictions."),
        ],
        default_hint="Run cl.repeated_cv, and look at the column 'misclassified' of its .samples.",
    )


def build_exercise_c() -> Exercise:
    study, model = cl.simulate_case_control(shift=1, seed=1), cl.PLSDA(1)
    cv = cl.cross_validate(model, study)
    filtered = study.subset(cv.predictions[1] == study.y)
    return Exercise(
        data=study,
        answer=cv.accuracy[1],
        explanation="Tomorrow's hard patients cannot be deleted, so today's must count.",
        wrong_answers=[
            (
                cl.cross_validate(model, filtered).accuracy[1],
                "This is the accuracy on samples that were kept for being easy.",
            ),
            (
                model.fit(study.X, study.y).score(study.X, study.y),
                "This is the accuracy on samples that the model was fitted to.",
            ),
        ],
        default_hint=(
            "Count every sample, in one default cross-validation. Give a share from 0 to 1."
        ),
    )

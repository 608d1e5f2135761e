"""Exercises of lesson 06: data leakage."""

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

import chemlesson as cl
from chemlesson.exercises import Exercise, get_response


def build_exercise_a() -> Exercise:
    table = pd.DataFrame(
        {"specimen": list("AAABBCCDDDEF"), "fold": [1, 1, 2, 3, 3, 1, 2, 2, 3, 3, 1, 2]}
    )
    folds = table.groupby("specimen")["fold"]
    is_leaked = folds.transform("nunique") > 1
    return Exercise(
        data=table,
        answer=int(is_leaked.sum()),
        explanation="One replicate in another fold is a leak for every spectrum of its specimen.",
        wrong_answers=[
            ((folds.nunique() > 1).sum(), "That counts specimens. Count their spectra."),
            (
                (folds.transform("size") > 1).sum(),
                "That counts all replicates. Those that share one fold are held out together.",
            ),
        ],
        default_hint="For each spectrum, ask whether its specimen also appears in another fold.",
    )


def build_exercise_b() -> Exercise:
    return Exercise(
        answer="c",
        explanation="A step that treats each sample alone has nothing to leak.",
        wrong_answers=[
            ("a", "A column's mean comes from all the samples, the held-out ones included."),
            ("b", "That uses every sample's y, which is the worst kind of leak."),
            ("d", "That uses y to decide which samples get tested."),
        ],
    )


def build_exercise_c() -> Exercise:
    patients = cl.simulate_case_control(15, shift=0)
    patient_ids = np.repeat(np.arange(30), 2)
    X = patients.X.to_numpy()[patient_ids] + np.random.default_rng(0).normal(0, 0.5, (60, 410))
    y, selector = get_response(patients).to_numpy()[patient_ids], SelectKBest(k=50)
    model = make_pipeline(selector, cl.PLSDA(2))
    X_selected = selector.fit_transform(X, y)
    return Exercise(
        data=(X, y, patient_ids),
        answer=cl.cross_validate(model, X, y, groups=patient_ids).accuracy[2],
        explanation=(
            "These data are noise. The model had learned to recognize patients, not disease."
        ),
        wrong_answers=[
            (
                cl.cross_validate(model, X, y, split="shuffled").accuracy[2],
                "A leak is still open. Where is a held-out patient's other sample?",
            ),
            (
                cl.cross_validate(model, X, y, split="shuffled", groups=patient_ids).accuracy[2],
                'That closes the leak. Now remove split="shuffled", to use the default split.',
            ),
            (
                cl.cross_validate(cl.PLSDA(2), X_selected, y, groups=patient_ids).accuracy[2],
                "You closed one leak and opened another: the selection has left the pipeline.",
            ),
        ],
        default_hint="Use the default split and seed, and pass X, y and the patients as groups.",
    )

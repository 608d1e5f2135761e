import numpy as np
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.exercises import marking
from tools.lessons import LESSONS, ROOT, execute_notebook

RETIRED_IDS = {"10b", "10c"}


@pytest.mark.slow
@pytest.mark.parametrize("lesson_number", sorted({name[:-1] for name in marking.EXERCISE_IDS}))
def test_every_solution_passes(lesson_number, monkeypatch):
    results = {}
    monkeypatch.setattr(
        cl, "check", lambda name, answer: results.update({name: marking.check(name, answer)})
    )
    execute_notebook(ROOT / f"notebooks/solutions/{lesson_number:0>2}_solutions.ipynb")
    assert {name: result.correct for name, result in results.items()} == {
        name: True for name in set(marking.EXERCISE_IDS) - RETIRED_IDS if name[:-1] == lesson_number
    }


@pytest.mark.parametrize("name", marking.EXERCISE_IDS)
def test_wrong_answers_have_distinct_hints_that_omit_the_answer(name, monkeypatch):
    exercise = marking.build_exercise(name)
    monkeypatch.setattr(marking, "build_exercise", lambda _: exercise)
    assert len({hint for _, hint in exercise.wrong_answers}) == len(exercise.wrong_answers) > 0
    for wrong_answer, hint in exercise.wrong_answers:
        assert cl.check(name, wrong_answer) == marking.CheckResult(False, f"Not yet. {hint}")
        if isinstance(exercise.answer, float):
            assert f"{exercise.answer:.2f}" not in hint + exercise.default_hint
    lesson = LESSONS[name[:-1].zfill(2)].read_text(encoding="utf-8")
    assert (f'cl.check(\\"{name}\\", ...)' in lesson) == (name not in RETIRED_IDS)


@pytest.mark.slow
def test_retired_exercises_accept_the_answers_of_both_choice_rules():
    assert [cl.check("10b", letter).correct for letter in "abcd"] == [False, True, False, True]
    data, candidates = cl.given("10c")
    rmse = cl.nested_cv(candidates, data).rmse
    for answer in (0.856, 0.86, rmse, round(rmse, 2)):  # release 0.2.0 printed 0.856
        assert cl.check("10c", answer).correct
    assert not cl.check("10e", 0.856).correct


def test_mean_of_fold_rmses_gets_its_hint():
    assert "pool the residuals first" in cl.check("1a", (0.158 + 0.381 + 1.298) / 3).message


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("1a", 0.786),
        ("1a", "0.786"),
        ("1a", pd.Series([0.7863])),
        ("1b", 12.0),
        ("2b", " (C) "),
        ("3c", np.array([10, 8, 5, 4, 1])),
        ("3c", pd.Index([1, 4, 5, 8, 10])),
    ],
)
def test_correct_answer_is_accepted_in_common_types(name, answer):
    assert cl.check(name, answer).correct


@pytest.mark.parametrize(
    ("name", "answer", "expected_message"),
    [
        ("1a", [1, 2], "one number"),
        ("1a", "much", "one number"),
        ("1a", np.nan, "Not yet"),
        ("2b", 3, "one letter"),
        ("3c", 4, "a list"),
    ],
)
def test_invalid_answer_gets_a_message(name, answer, expected_message):
    result = cl.check(name, answer)
    assert result.correct is False and expected_message in result.message


def test_ellipsis_is_not_attempted():
    assert cl.check("1a", ...).correct is None


def test_mutating_the_data_does_not_change_the_answer():
    table = cl.given("1a")
    table["predicted"] = 0
    assert cl.check("1a", 0.786).correct


def test_unknown_exercise_raises():
    with pytest.raises(ValueError, match="Choose from '1a'"):
        cl.check("9z", 1)


@pytest.mark.parametrize(
    ("name", "answer"), [("1c", 0.30), ("2a", -1.2), ("2c", 3.2), ("6c", "45%")]
)
def test_two_digits_and_a_percent_sign_are_accepted(name, answer):
    assert cl.check(name, answer).correct


@pytest.mark.parametrize(
    ("name", "answer", "expected_text"),
    [
        ("6c", 45, "as a fraction"),
        ("1a", 0.8, "rounded too far"),
        ("1a", 0.61, "pool the residuals"),
        ("3c", [1, 4, 5, 8], "list: 1. Extra samples: 0."),
        ("3c", [1, 4, 5, 2, 3, 6], "list: 2. Extra samples: 3."),
    ],
)
def test_a_nearly_right_answer_is_told_what_to_change(name, answer, expected_text):
    result = cl.check(name, answer)
    assert result.correct is False and expected_text in result.message


def test_samples_can_be_selected_by_a_mask_or_a_table():
    rates = pd.Series(np.isin(range(12), [1, 4, 5, 8, 10]).astype(float))
    mask = rates > 0.9
    for answer in (mask, mask.to_numpy(), rates[mask], rates[mask].to_frame(), np.where(mask)):
        assert cl.check("3c", answer).correct

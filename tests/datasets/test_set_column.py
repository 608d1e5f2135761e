import numpy as np
import pandas as pd
import pytest

import chemlesson as cl


def make_dataset(labels):
    names = [f"s{i}" for i in range(len(labels))]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(labels), 3)), names)
    return cl.Dataset(X, X[0], meta=pd.DataFrame({"Set": labels}, names))


@pytest.mark.parametrize(
    "labels",
    [
        ["Training", "training ", "Validation"],
        ["CAL", "cal", "val"],
        ["Calibration set", "Calibration set", "Prediction set"],
        ["校正集", "校正集", "验证集"],
        ["train", "validation", "test"],
    ],
)
def test_common_labels_mark_a_split(labels):
    data = make_dataset(labels)
    assert list(data.calibration.X.index) == ["s0", "s1"] and list(data.test.X.index) == ["s2"]
    assert not hasattr(data.calibration, "test")


@pytest.mark.parametrize("label", [None, np.nan, " ", "tset"])
def test_empty_or_unknown_cells_raise_an_error_that_names_the_rows(label):
    data = make_dataset(["train", label, "train", "test", label, "train"])
    for name in ("calibration", "test"):
        with pytest.raises(ValueError, match="2 samples: 's1', 's4'"):
            hasattr(data, name)
    assert "empty or unknown (2)" in repr(data)
    assert len(data.drop(["s1", "s4"]).calibration) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "labels", [list("ABCA"), [1, 2, 1, 2], [np.nan] * 4, ["test", "test", "test", "control"]]
)
def test_a_column_with_another_meaning_is_not_a_split(labels):
    data = make_dataset(labels)
    assert not hasattr(data, "test") and "Sets" not in repr(data)
    assert pd.concat(part.meta for part in cl.split_dataset(data)).sort_index().equals(data.meta)


def test_ledger_reports_an_incomplete_marked_split_without_raising():
    data = make_dataset(["train"] * 8 + [None, "test", "test"])
    assert "The rows marked 'test' were used to calibrate" in repr(cl.ledger(cl.PLS(2), data))


def test_splitting_in_a_loop_warns_once_for_each_dataset():
    for data in (make_dataset(["train"] * 6 + ["test"] * 2) for _ in range(2)):
        with pytest.warns(UserWarning, match="already marks a split") as records:
            for seed in range(20):
                cl.split_dataset(data, seed=seed)
        assert len(records) == 1

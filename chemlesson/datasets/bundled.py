"""The five public data sets that are distributed with the course."""

import tomllib
from typing import Literal

import pandas as pd

from chemlesson.checks import check_choice
from chemlesson.datasets.dataset import Dataset
from chemlesson.resources import get_resource_directory

type DatasetName = Literal["gasoline", "tecator", "octane", "mayonnaise", "sacurine"]


def load(name: DatasetName, *, target: str | None = None) -> Dataset:
    """Load one of the bundled data sets.

    Parameters
    ----------
    name : {"gasoline", "tecator", "octane", "mayonnaise", "sacurine"}
    target : str, optional
        Another response than the default: "water" or "protein" for tecator, and "alcohol" for
        octane.

    Returns
    -------
    Dataset
        Its `description` gives the source and the terms of use.

    Examples
    --------
    >>> load("tecator", target="water").calibration.X.shape
    (172, 100)
    """
    directory = get_resource_directory("data")
    catalog = tomllib.loads((directory / "datasets.toml").read_text(encoding="utf-8"))
    entry = catalog[check_choice("name", name, list(catalog))]
    targets, credit = entry["targets"], entry["credit"]
    target = check_choice("target", target or targets[0], targets)
    table = pd.read_csv(directory / f"{name}.csv", index_col=0)
    meta = table.loc[:, table.columns.isin(["sample", "set", *targets])]
    X = table.drop(columns=meta.columns)
    X = pd.DataFrame(X.to_numpy(float), X.index, X.columns)  # one block, which is faster to use
    return Dataset(X, meta[target], meta.get("sample"), meta.drop(columns=target), credit)

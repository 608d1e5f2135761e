"""The five public data sets that are distributed with the course."""

from typing import Literal

import pandas as pd

from chemlesson.checks import check_choice
from chemlesson.datasets.dataset import Dataset
from chemlesson.resources import get_resource_directory

type DatasetName = Literal["gasoline", "tecator", "octane", "mayonnaise", "sacurine"]

# The default target comes first.
_TARGETS = {
    "gasoline": ["octane"],
    "tecator": ["fat", "water", "protein"],
    "octane": ["octane", "alcohol"],
    "mayonnaise": ["oil"],
    "sacurine": ["gender"],
}
_CREDITS = {
    "gasoline": "Near-infrared spectra of gasoline, with octane numbers.\n"
    "Kalivas (1997), Chemometrics and Intelligent Laboratory Systems 37, 255–259.\n"
    "From the R package pls 2.8-1 (GPL-2).",
    "tecator": "Near-infrared spectra of chopped meat, with fat, water and protein in percent.\n"
    "Recorded by Tecator AB on a Tecator Infratec Food and Feed Analyzer.\n"
    "From the R package modeldata 1.1.0. Public domain, with the permission note in\n"
    "the data folder's README.md: a publication must name the instrument and the company.",
    "octane": "Near-infrared spectra of gasoline, six of them with added alcohol.\n"
    "Esbensen, Schönkopf and Midtgaard (1994), Multivariate Analysis in Practice, Camo.\n"
    "From the R package rrcov 1.7-2 (GPL-3 or later).",
    "mayonnaise": "Near-infrared spectra of mayonnaise made with six oils, three spectra of each "
    "sample.\nIndahl, Sahni, Kirkhus and Næs (1999), Chemometrics and Intelligent Laboratory\n"
    "Systems 49, 19–31. From the R package pls 2.8-1 (GPL-2).",
    "sacurine": "Metabolites in the urine of adults, by LC-MS, as log10 intensities.\n"
    "Thévenot and others (2015), distributed with the R package ropls (CeCILL).\n"
    "From the Python package pi-oplsda 1.1.1.",
}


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
    targets = _TARGETS[check_choice("name", name, list(_TARGETS))]
    target = check_choice("target", target or targets[0], targets)
    table = pd.read_csv(get_resource_directory("data") / f"{name}.csv", index_col=0)
    meta = table.loc[:, table.columns.isin(["sample", "set", *targets])]
    X = table.drop(columns=meta.columns)
    X = pd.DataFrame(X.to_numpy(float), X.index, X.columns)  # one block, which is faster to use
    return Dataset(X, meta[target], meta.get("sample"), meta.drop(columns=target), _CREDITS[name])

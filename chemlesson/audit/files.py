"""Reading of the audit's test file, which may hold new samples without responses."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from chemlesson.datasets.dataset import Dataset
from chemlesson.io.files import find_sheets
from chemlesson.io.numbers import match_name
from chemlesson.io.reader import read_table
from chemlesson.io.references import References
from chemlesson.io.table import MissingTargetError


def read_test_table(path: str | PathLike[str], *, target: str, **options: Any) -> Dataset:
    """Read a file as `read_table` does, but accept one without the `target` column.

    Parameters
    ----------
    path : str or path
    target : str
        The column of reference values or classes. If it is absent, `group` is ignored too.
    **options
        The other options of `read_table`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from chemlesson.resources import get_resource_directory
    >>> read_test_table(get_resource_directory("data") / "gasoline.csv", target="fat").y is None
    True
    """
    try:
        return read_table(path, target=target, **options)
    except MissingTargetError:
        options.update(group=None, references=None)
    return read_table(path, **options)


def read_audit_tables(
    path: str | PathLike[str], test_path: str | PathLike[str] | None, **options: Any
) -> tuple[Dataset, Dataset | None]:
    """Read the calibration file and any test file, which can share one table of references.

    Parameters
    ----------
    path, test_path : str or path
        The test file uses its own target column or sheet of references, if it has one.
    **options
        The options of `read_table`, for both files.

    Returns
    -------
    calibration : Dataset
    test : Dataset or None

    Examples
    --------
    >>> from chemlesson.resources import get_resource_directory
    >>> path = get_resource_directory("data") / "gasoline.csv"
    >>> [len(dataset) for dataset in read_audit_tables(path, path, target="octane")]
    [60, 60]
    """
    if not test_path:
        return read_table(path, **options), None
    location = options.pop("references", None)
    if location is None or match_name(find_sheets(Path(test_path).expanduser()), location):
        options["references"] = location
        return read_table(path, **options), read_test_table(test_path, **options)
    references, test = References(Path(path).expanduser(), location, options["target"]), None
    calibration = read_table(path, references=references, **options)
    with suppress(MissingTargetError):
        test = read_table(test_path, **options)
    if test is None:
        test = read_test_table(test_path, references=references, **options)
    references.check_unmatched()
    return calibration, test

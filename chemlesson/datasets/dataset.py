"""The table of samples that `load`, `read_table` and the simulations return."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from types import EllipsisType

import numpy as np
import pandas as pd

from chemlesson.arrays import FloatArray, IndexArray, VectorLike
from chemlesson.datasets.axis import parse_axis
from chemlesson.datasets.set_column import parse_set_labels
from chemlesson.datasets.validation import align_rows, validate_column
from chemlesson.formatting import format_count, format_list, format_suggestion

type RowSelection = Iterable[Hashable] | Hashable
type ColumnSource = VectorLike | Hashable | None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples with their variables, reference values and other columns.

    Parameters
    ----------
    X : DataFrame of shape (n_samples, n_variables)
    y : Series, optional
        The reference value or class of each sample. Like `groups`, it is aligned with X as in
        `assign`.
    groups : Series, optional
        Samples with the same label are never divided between folds.
    meta : DataFrame, optional
        The other columns.
    description : str, optional
        The origin of the data.

    Examples
    --------
    >>> data = Dataset(pd.DataFrame({"900": [0.1, 0.2], "902": [0.3, 0.5]}), pd.Series([1, 2]))
    >>> len(data), data.axis.tolist()
    (2, [900.0, 902.0])
    """

    X: pd.DataFrame
    y: pd.Series | None = None
    groups: pd.Series | None = None
    meta: pd.DataFrame = field(default_factory=pd.DataFrame)
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.X, pd.DataFrame):
            raise TypeError(
                f"X must be a DataFrame; got {type(self.X).__name__}. Pass pd.DataFrame(X)."
            )
        for name in ("y", "groups"):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, self._align_column(values, name))

    @property
    def axis(self) -> FloatArray | None:
        """The variable names as numbers, or None if they are not numbers."""
        return parse_axis(self.X.columns)

    @property
    def calibration(self) -> Dataset:
        """The rows marked "calibration", "training" or the like in the column "set"."""
        return self._select_set("calibration")

    @property
    def test(self) -> Dataset:
        """The rows marked "test" in the column "set" or, without any, "validation"."""
        return self._select_set("test")

    def _select_set(self, name: str) -> Dataset:
        labels = parse_set_labels(self.meta)
        if labels is not None and len(names := labels.index[labels.isna()]):
            # Unlike an AttributeError, this is not hidden by hasattr.
            raise ValueError(
                "The column 'set' marks a split, but is empty or has an unknown label for "
                f"{format_count(len(names), 'sample')}: {format_list(names)}. Write 'calibration' "
                "or 'test' in every row, or rename the column."
            )
        if labels is None or not (labels == name).any():
            raise AttributeError(
                f"These data have no {name} set, which needs a column 'set' with 'calibration' "
                "or 'test' in every row. Make a split with "
                "calibration, test = cl.split_dataset(data)."
            )
        return replace(self, meta=self.meta.assign(**{labels.name: labels})).subset(labels == name)

    def subset(self, rows: RowSelection) -> Dataset:
        """Keep some of the samples.

        Parameters
        ----------
        rows : boolean mask, or one or more sample names

        Returns
        -------
        Dataset

        Examples
        --------
        >>> import chemlesson as cl
        >>> octane = cl.load("octane")
        >>> len(octane.subset(octane.meta["alcohol"] == "no"))
        33
        """
        indices = self._get_indices(rows)
        X, y, groups = (v if v is None else v.iloc[indices] for v in (self.X, self.y, self.groups))
        if self.meta.index.equals(self.X.index):
            meta = self.meta.iloc[indices]
        else:
            meta = self.meta.loc[self.X.index[indices]] if len(self.meta) else self.meta
        return replace(self, X=X, y=y, groups=groups, meta=meta)

    def drop(self, rows: RowSelection) -> Dataset:
        """Remove some of the samples.

        Parameters
        ----------
        rows : boolean mask, or one or more sample names

        Returns
        -------
        Dataset

        Examples
        --------
        >>> import chemlesson as cl
        >>> len(cl.load("octane").drop([25, 26]))
        37
        """
        return self.subset(~np.isin(np.arange(len(self)), self._get_indices(rows)))

    def assign(
        self, *, y: ColumnSource | EllipsisType = ..., groups: ColumnSource | EllipsisType = ...
    ) -> Dataset:
        """Return a copy with another response or grouping.

        Parameters
        ----------
        y, groups : Series, array of shape (n_samples,), name of a `meta` column, or None
            A Series is aligned by sample name, and an array by position. None removes the
            response or the groups. One that is omitted stays as it is.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> import chemlesson as cl
        >>> int(cl.load("octane").assign(y="alcohol").y.value_counts()["yes"])
        6
        """
        y, groups = self.y if y is ... else y, self.groups if groups is ... else groups
        return replace(self, y=y, groups=groups)

    def _align_column(self, values: ColumnSource, name: str) -> pd.Series:
        if not pd.api.types.is_list_like(values):
            if values not in self.meta.columns:
                raise ValueError(
                    f"{name}={values!r} is not a column of .meta."
                    f"{format_suggestion(values, self.meta.columns)} Its columns are: "
                    f"{format_list(self.meta.columns, 12) or 'none'}."
                )
            values = self.meta[values]
        if isinstance(values, pd.Series):
            values = align_rows(values, self.X.index, name)
        return validate_column(values, name, self.X, allow_missing=True).copy()

    def _get_indices(self, rows: RowSelection) -> IndexArray:
        if isinstance(rows, slice | pd.DataFrame):
            raise TypeError("rows must be a mask or sample names, such as data.X.index[:5].")
        keys = rows if isinstance(rows, Iterable) and not isinstance(rows, str) else [rows]
        if pd.api.types.infer_dtype(keys) != "boolean":
            keys = list(keys)
            if unknown := [name for name in keys if name not in self.X.index]:
                raise ValueError(
                    f"There is no sample {format_list(unknown)}. The samples are named "
                    f"{format_list(self.X.index)}. Give such names, or a mask like data.y != 'QC'."
                )
        elif (mask := pd.Series(keys)).hasnans or len(mask) < len(self):
            raise ValueError(f"A mask in rows must be True or False for all {len(self)} samples.")
        return pd.Series(np.arange(len(self)), self.X.index).loc[keys].to_numpy()

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        lines = [self.description] if self.description else []
        for noun, names in (("sample", self.X.index), ("variable", self.X.columns)):
            span = f": {format_list(names[:1])} to {format_list(names[-1:])}" if len(names) else ""
            lines.append(format_count(len(names), noun) + span)
        if n_missing := int(self.X.isna().to_numpy().sum()):
            lines.append(f"Empty cells in X: {n_missing:,}, left empty")
        lines.append("No target" if self.y is None else _describe_target(self.y))
        if self.groups is not None:
            lines.append(f"Groups: {self.groups.nunique()}")
        if (set_labels := parse_set_labels(self.meta)) is not None:
            lines.append(f"Sets: {_format_label_counts(set_labels.fillna('empty or unknown'))}")
        if len(self.meta.columns):
            lines.append(f"Other columns, in .meta: {format_list(self.meta.columns, 12)}")
        return "\n".join(lines)


def check_dataset(dataset: object) -> None:
    """Raise TypeError if `dataset` is not a Dataset."""
    if not isinstance(dataset, Dataset):
        raise TypeError(
            f"dataset must be a Dataset; got {type(dataset).__name__}. "
            "Use read_table, or Dataset(pd.DataFrame(X), y)."
        )


def _describe_target(y: pd.Series) -> str:
    is_numeric = y.dtype.kind in "iuf"
    values = f"{y.min():.4g} to {y.max():.4g}" if is_numeric else _format_label_counts(y)
    missing = f"; empty for {format_count(y.isna().sum(), 'sample')}" if y.hasnans else ""
    return f"Target {format_list([y.name])}: {values}{missing}"


def _format_label_counts(labels: pd.Series) -> str:
    texts = [f"{label} ({count})" for label, count in labels.value_counts(sort=False).items()]
    return ", ".join(texts[:10]) + (f" and {len(texts) - 10} more" if len(texts) > 10 else "")

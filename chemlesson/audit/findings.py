"""The outcome of one check."""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from chemlesson.formatting import format_list

type Status = Literal["fail", "warning", "pass", "skipped"]

STATUSES: tuple[Status, ...] = get_args(Status.__value__)  # worst first
MAX_NAMES = 20


class Finding(NamedTuple):
    """A status, and a message about the data in plain words."""

    status: Status
    message: str


def format_samples(names: Collection[object]) -> str:
    """Return "sample 4" or "samples 4, 7", so that a name is not read as a count."""
    return f"sample{'s' * (len(names) != 1)} {format_list(names, MAX_NAMES)}"

"""The teacher's key: every accepted answer for each student, in a versioned JSON file.

The key holds values and no seeds, so grading does not depend on the versions of any library.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from chemlesson.exercises.recording import Fault

KEY_FORMAT, KEY_VERSION = "chemlesson assignment key", 2
IRREPARABLE_FAULTS = ("no signal", "confounding")


@dataclass(frozen=True)
class Solution:
    """The accepted answers. Each figure of merit and verdict is listed for 0 to 10 components."""

    fault: Fault
    n_components: list[int]
    rmsec: list[float]
    rmsecv_lower: list[float]
    rmsecv_upper: list[float]
    rmsep: list[float]
    bias: list[float] = field(default_factory=list)  # only in version 1
    locations: list[list[str]] = field(default_factory=list)  # the rest only in version 2
    rmsep_limit: float | None = None
    verdicts: list[str] = field(default_factory=list)

    def accepts_rmsecv(self, n_components: int, value: float) -> bool:
        """Return whether an allowed fold assignment can give this RMSECV."""
        return self.rmsecv_lower[n_components] <= value <= self.rmsecv_upper[n_components]


@dataclass(frozen=True)
class Entry:
    """One student in the key."""

    id: str
    name: str
    directory: str
    token: str  # identifies the student's notebook, whatever it is renamed to
    solution: Solution


def write_key(path: Path, entries: list[Entry]) -> None:
    """Create the file, readable by its owner only. Raise FileExistsError if it exists."""
    key = {"format": KEY_FORMAT, "version": KEY_VERSION, "students": list(map(asdict, entries))}
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(json.dumps(key, ensure_ascii=False, indent=1), encoding="utf-8")


def read_key(path: Path) -> list[Entry]:
    """Read a key of this version or an earlier one."""
    try:
        key = json.loads(path.read_bytes())
        if key["format"] == KEY_FORMAT and key["version"] in range(1, KEY_VERSION + 1):
            return [Entry(**s | {"solution": Solution(**s["solution"])}) for s in key["students"]]
        is_newer = key["format"] == KEY_FORMAT and key["version"] > KEY_VERSION
    except ValueError, LookupError, TypeError:
        is_newer = False
    if is_newer:
        raise ValueError(f"--key {path} has format version {key['version']}. Upgrade chemlesson.")
    raise ValueError(f"--key {path} is not a key, or is damaged. Give the file that assign wrote.")

"""The output directory, in which the build changes only files that it wrote itself."""

import hashlib
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

# One "SHA-256 name" record on each line. Sites built by earlier releases depend on this format.
JOURNAL_NAME = ".chemlesson-site"


class OutputDirectory:
    """Writes files atomically, after recording the checksum and name of each in a journal."""

    def __init__(self, path: Path) -> None:
        self.path, self._journal_path = path, path / JOURNAL_NAME
        path.mkdir(parents=True, exist_ok=True)
        if not self._journal_path.exists() and any(path.iterdir()):
            raise FileExistsError(
                f"{path} is not empty, and is not a site that this command built. "
                "Name a new or empty directory."
            )
        self._journal_path.touch()
        self._records = set(self._journal_path.read_text(encoding="utf-8").splitlines())

    def is_unmodified(self, name: str) -> bool:
        """Return whether the file `name` exists, with contents that a build wrote."""
        path = self.path / name
        return path.is_file() and _format_record(name, path.read_bytes()) in self._records

    def write_file(self, name: str, contents: bytes) -> None:
        """Write the file `name`. Raise FileExistsError if that would overwrite a user's file."""
        path = self.path / name
        if path.exists() and not self.is_unmodified(name):
            raise FileExistsError(
                f"{path} was edited or added after the last build, so it is not overwritten. "
                "Move or delete it, and build again."
            )
        if path.exists() and path.read_bytes() == contents:
            return
        self._records.add(record := _format_record(name, contents))
        with self._journal_path.open("a", encoding="utf-8") as journal:
            journal.write(f"\n{record}")  # the newline ends a record that an interruption cut off
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = self.path / f"{JOURNAL_NAME}.tmp"
        temporary_path.write_bytes(contents)
        temporary_path.replace(path)

    def delete_outdated_files(self, directory_name: str, current_names: Container[str]) -> None:
        """Delete the unmodified files under `directory_name` that are not in `current_names`."""
        for path in list((self.path / directory_name).rglob("*")):
            name = path.relative_to(self.path).as_posix()
            if name not in current_names and self.is_unmodified(name):
                path.unlink()
                with suppress(OSError):  # the directory has other files
                    path.parent.rmdir()


def _format_record(name: str, contents: bytes) -> str:
    return f"{hashlib.sha256(contents).hexdigest()} {name}"

"""Earlier releases from the git history, for tests and benchmarks."""

import subprocess
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

RELEASE_COMMITS = {"0.1.0": "f1fe560", "0.2.0": "8449a13"}


def extract_release(version: str, output_directory: Path) -> Path:
    """Write the files of a release to `output_directory`, and return it."""
    command = ["git", "archive", "--format=zip", "-0", RELEASE_COMMITS[version]]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    ZipFile(BytesIO(archive)).extractall(output_directory)
    return output_directory

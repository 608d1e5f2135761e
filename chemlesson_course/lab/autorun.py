"""Configure the JupyterLab extension that starts a lesson's sliders when it opens."""

import hashlib
import json
from pathlib import Path
from typing import TypedDict

from chemlesson.resources import get_resource_directory
from chemlesson.translation import Language, translate

EXTENSIONS_DIRECTORY = Path(__file__).with_name("labextensions")
EXTENSION_NAME = "chemlesson-live"

_RUN_SETUP = (
    "To start them, click this cell and choose Run > Run All Above Selected Cell. "
    "Then press Shift+Enter."
)
# What the extension writes over a panel that cannot respond.
MESSAGES = {
    "starting": "The sliders are starting…",
    "busy": "Python is busy, so this picture may not match the sliders. "
    "It updates when Python is done.",
    "stopped": "The sliders are off, because Python has stopped. Choose Kernel > Restart Kernel.",
    "disconnected": "The sliders are off, because the connection to Jupyter is lost. "
    "If you closed chemlesson, start it again, and open the address that it prints.",
    "setupEdited": "The sliders did not start, because a setup cell above was changed. "
    + _RUN_SETUP,
    "setupIncomplete": "The sliders did not start, because a setup cell above has not run, or "
    f"gave an error. {_RUN_SETUP}",
    "notRun": "The sliders are off. To start them, click this cell and press Shift+Enter.",
}


class ShippedCell(TypedDict):
    """A cell that may run by itself. Its `id` only locates an edited panel, to show a message."""

    id: str
    source: str
    isPanel: bool


def read_autorun_cells(lesson_path: Path) -> list[ShippedCell]:
    """Return the code cells of a lesson that have the tag `setup` or `panel`, in order."""
    return [
        {"id": cell["id"], "source": "".join(cell["source"]), "isPanel": "panel" in tags}
        for cell in json.loads(lesson_path.read_bytes())["cells"]
        if cell["cell_type"] == "code"
        and (tags := {"setup", "panel"}.intersection(cell["metadata"].get("tags", [])))
    ]


def build_extension_config(language: Language) -> dict[str, object]:
    """Return the extension's settings. They come from the package, never from a student's copy."""
    lesson_paths = sorted(get_resource_directory("notebooks").glob("*.ipynb"))
    return {
        "lessons": {path.name: read_autorun_cells(path) for path in lesson_paths},
        "messages": {key: translate(text, language) for key, text in MESSAGES.items()},
        "kernelScript": str(Path(__file__).with_name("kernel_state.py")),
    }


def compute_extension_digest() -> str:
    """Hash the extension's files. In their URLs, it invalidates a browser's cached copies."""
    paths = sorted((EXTENSIONS_DIRECTORY / EXTENSION_NAME / "static").iterdir())
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]

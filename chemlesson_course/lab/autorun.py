"""Configure the JupyterLab extension that starts a lesson's sliders when it opens."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypedDict

from chemlesson.translation import Language, translate
from chemlesson_course.lab.lesson_copies import find_copy_path
from chemlesson_course.notebook import LESSONS, get_tags, select_panel_cells

EXTENSIONS_DIRECTORY = Path(__file__).with_name("labextensions")
EXTENSION_NAME = "chemlesson-live"
KERNEL_SCRIPT = str(Path(__file__).with_name("kernel_state.py"))
PRELOAD_CODE = f"__import__('runpy').run_path({KERNEL_SCRIPT!a})['import_libraries']()"

_RUN_SETUP = (
    "To start them, click this cell and choose Run > Run All Above Selected Cell. "
    "Then press Shift+Enter."
)
# What the extension writes over a panel that cannot respond, or beside an outdated copy.
MESSAGES = {
    "starting": "The sliders are starting…",
    "stopped": "The sliders are off, because Python has stopped. Choose Kernel > Restart Kernel.",
    "disconnected": "The sliders are off, because the connection to Jupyter is lost. "
    "If you closed chemlesson, start it again, and open the address that it prints.",
    "setupEdited": "The sliders did not start, because a setup cell above was changed. "
    + _RUN_SETUP,
    "setupIncomplete": "The sliders did not start, because a setup cell above has not run, or "
    f"gave an error. {_RUN_SETUP}",
    "notRun": "The sliders are off. To start them, click this cell and press Shift+Enter.",
    "outdatedCopy": "This copy of the lesson is in another language or from another release. "
    "It is kept as it is. To open the current one, click:",
}


class ShippedCell(TypedDict):
    """A cell that may run by itself. Its `id` only locates an edited panel, to show a message."""

    id: str
    source: str
    isPanel: bool


def read_autorun_cells(lesson_path: Path) -> list[ShippedCell]:
    """Return the code cells of a lesson that have the tag `setup` or `panel`, in order."""
    return [
        {"id": cell["id"], "source": "".join(cell["source"]), "isPanel": "panel" in get_tags(cell)}
        for cell in select_panel_cells(json.loads(lesson_path.read_bytes())["cells"])
    ]


def build_extension_config(root_directory: Path, language: Language) -> dict[str, Any]:
    """Return the extension's settings. Its code comes from the package, never from a copy."""
    lesson_paths = LESSONS.values()
    return {
        "lessons": {path.name: read_autorun_cells(path) for path in lesson_paths},
        "currentCopies": {
            path.name: find_copy_path(path, root_directory, language).name for path in lesson_paths
        },
        "messages": {key: translate(text, language) for key, text in MESSAGES.items()},
        "kernelScript": KERNEL_SCRIPT,
    }


def extend_page_config(
    page_config: dict[str, Any], extension_config: dict[str, Any]
) -> dict[str, Any]:
    """Return JupyterLab's `page_config` with `extension_config`, and without the news prompt."""
    # With news_url=None alone, the page still asks whether to fetch the news.
    news_plugin = "@jupyterlab/apputils-extension:announcements"
    extensions = [
        extension | {"load": f"{extension['load']}?v={_compute_extension_digest()}"}
        if extension["name"] == EXTENSION_NAME
        else extension
        for extension in page_config["federated_extensions"]
    ]
    return page_config | {
        "disabledExtensions": [*page_config.get("disabledExtensions", []), news_plugin],
        "federated_extensions": extensions,
        "buildCheck": False,  # it takes a second of CPU time, and the lessons need no build
        "chemlesson": extension_config,
    }


def _compute_extension_digest() -> str:
    """Hash the extension's files. In their URLs, it invalidates a browser's cached copies."""
    paths = sorted((EXTENSIONS_DIRECTORY / EXTENSION_NAME / "static").iterdir())
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]

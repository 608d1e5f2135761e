"""`chemlesson present LESSON`: open a lesson as slides with live panels."""

import argparse
import asyncio
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import nbformat

from chemlesson.resources import get_resource_directory
from chemlesson.translation import LANGUAGES, Language, translate_cells
from chemlesson_course.slides.deck import build_slides, get_title
from chemlesson_course.slides.server import start_server


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="chemlesson present",
        description="Open a lesson as slides with live sliders. Press F for full screen.",
    )
    parser.add_argument("lesson", metavar="LESSON", help="its number or file name, such as 04")
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="zh is Chinese")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


def _read_lesson(lesson: str, language: Language) -> nbformat.NotebookNode:
    """Return the shipped notebook that `lesson` names, or exit if there is none with slides."""
    paths = sorted(get_resource_directory("notebooks").glob("*.ipynb"))
    problem = f"There is no lesson {lesson!r}."
    for path in paths:
        if lesson in (str(int(path.name[:2])), path.name[:2], path.stem, path.name):
            if build_slides(notebook := nbformat.read(path, 4)):
                translate_cells(notebook.cells, language, path.name[:2])
                return notebook
            problem = (
                f"Lesson {get_title(notebook)} has no slides, because it has no guesses and no "
                "panel. Open it in JupyterLab."
            )
        elif Path(lesson).name == path.name:
            problem = f"Slides come from the shipped lessons, not from a copy such as {lesson!r}."
    notebooks = [nbformat.read(path, 4) for path in paths]
    titles = "".join(f"\n  {get_title(item)}" for item in notebooks if build_slides(item))
    sys.exit(f"{problem}\nGive the number of one of these lessons:{titles}")


async def _serve(
    notebook: nbformat.NotebookNode, port: int, language: Language, *, open_browser: bool
) -> None:
    try:
        url = start_server(notebook, port, language)
    except OSError as error:
        sys.exit(f"Cannot use --port {port}: {error.strerror}. Omit --port to get a free one.")
    print(f"{get_title(notebook)}\n{url}\nPress Ctrl+C here to stop.", flush=True)
    if open_browser:
        # Some browsers block the caller until they exit.
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    await asyncio.Event().wait()


def run_command(arguments: list[str]) -> None:
    """Serve the slides of a lesson until interrupted."""
    parser = _build_parser()
    options = parser.parse_args(arguments)
    if not 0 <= options.port <= 65535:
        parser.error(f"--port must be between 0 and 65535; got {options.port}.")
    with suppress(KeyboardInterrupt):
        notebook = _read_lesson(options.lesson, options.language)
        asyncio.run(
            _serve(notebook, options.port, options.language, open_browser=not options.no_browser)
        )

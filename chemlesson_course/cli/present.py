"""Open a lesson as slides with live sliders. Press F for full screen."""

import argparse
import asyncio
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

from chemlesson.translation import LANGUAGES, Language
from chemlesson_course.notebook import LESSONS, get_title, read_lesson
from chemlesson_course.slides.deck import build_slides
from chemlesson_course.slides.server import start_server


def _find_lesson_id(lesson: str) -> str:
    """Return the ID of the shipped lesson that `lesson` names, or exit if it has no slides."""
    problem = f"There is no lesson {lesson!r}."
    for lesson_id, path in LESSONS.items():
        if lesson in (str(int(lesson_id)), lesson_id, path.stem, path.name):
            if build_slides(cells := read_lesson(lesson_id)):
                return lesson_id
            problem = (
                f"Lesson {get_title(cells)} has no slides, because it has no guesses and no "
                "panel. Open it in JupyterLab."
            )
        elif Path(lesson).name == path.name:
            problem = f"Slides come from the shipped lessons, not from a copy such as {lesson!r}."
    titles = [get_title(cells) for cells in map(read_lesson, LESSONS) if build_slides(cells)]
    sys.exit("\n  ".join([f"{problem}\nGive the number of one of these lessons:", *titles]))


async def _serve_deck(lesson_id: str, port: int, language: Language, open_browser: bool) -> None:
    cells = read_lesson(lesson_id, language)
    try:
        url = start_server(cells, port, language)
    except OSError as error:
        sys.exit(f"Cannot use --port {port}: {error.strerror}. Omit --port to get a free one.")
    print(f"{get_title(cells)}\n{url}\nPress Ctrl+C here to stop.", flush=True)
    if open_browser:
        # Some browsers block the caller until they exit.
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    await asyncio.Event().wait()


def run_command(arguments: list[str]) -> None:
    """Serve the slides of a lesson until interrupted."""
    parser = argparse.ArgumentParser("chemlesson present", description=__doc__)
    parser.add_argument("lesson", metavar="LESSON", help="its number or file name, such as 04")
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="zh is Chinese")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options = parser.parse_args(arguments)
    if not 0 <= options.port <= 65535:
        parser.error(f"--port must be between 0 and 65535; got {options.port}.")
    with suppress(KeyboardInterrupt):
        lesson_id = _find_lesson_id(options.lesson)
        asyncio.run(_serve_deck(lesson_id, options.port, options.language, not options.no_browser))

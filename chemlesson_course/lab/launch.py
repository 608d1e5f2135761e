"""`chemlesson [DIRECTORY]`: copy the lessons, and open the first in JupyterLab."""

import sys
from pathlib import Path

from chemlesson.resources import get_resource_directory
from chemlesson.translation import LANGUAGE_FILE, Language, read_language
from chemlesson_course.lab import autorun
from chemlesson_course.lab.lesson_copies import copy_lessons

FIRST_LESSON, FIRST_SOLUTIONS = "00_start_here.ipynb", "01_solutions.ipynb"


def prepare_lessons(output_directory: Path, language: Language, *, include_solutions: bool) -> None:
    """Copy the lessons to `output_directory`, or exit with a message."""
    source_directory = get_resource_directory("notebooks")
    try:
        copy_lessons(source_directory, output_directory, language)
        if language != read_language(output_directory):
            (output_directory / LANGUAGE_FILE).write_text(f"{language}\n", encoding="utf-8")
        if include_solutions or (output_directory / "solutions" / FIRST_SOLUTIONS).exists():
            copy_lessons(source_directory / "solutions", output_directory / "solutions", language)
    except OSError as error:
        sys.exit(
            f"Cannot write the lessons to {output_directory}: {error.strerror}. "
            "Name another directory."
        )
    print(f"Your lessons are in {output_directory}", flush=True)


def run_jupyterlab(root_directory: Path, language: Language, jupyter_arguments: list[str]) -> None:
    """Serve `root_directory`, at an address that opens the first lesson, until interrupted."""
    import zmq
    from jupyterlab.labapp import LabApp

    from chemlesson_course.lab.server import LessonServer

    LessonServer.start_url = f"/lab/tree/{FIRST_LESSON}"
    LessonServer.extension_config = autorun.build_extension_config(root_directory, language)
    LabApp.serverapp_class = LessonServer
    offline_options = [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    # These take priority over any root_dir or preferred_dir in the user's configuration.
    root_options = [
        str(root_directory),
        f"--FileContentsManager.root_dir={root_directory}",
        "--FileContentsManager.preferred_dir=",
    ]
    lesson_options = [f"--LabApp.extra_labextensions_path={autorun.EXTENSIONS_DIRECTORY}"]
    if language != "en":  # a default for this server only, so the user's settings are not changed
        settings_directory = Path(__file__).with_name("labsettings") / language
        lesson_options.append(f"--LabApp.app_settings_dir={settings_directory}")
    if zmq.has("curve"):  # without encryption, every kernel prints a warning about eavesdropping
        lesson_options.append("--MappingKernelManager.transport_encryption=auto")
    LabApp.launch_instance([*root_options, *offline_options, *lesson_options, *jupyter_arguments])

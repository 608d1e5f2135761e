"""Parse the command line, and dispatch to the module of the command."""

import argparse
import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

from chemlesson.translation import LANGUAGES, read_language
from chemlesson_course.lab.launch import FIRST_LESSON, prepare_lessons, run_jupyterlab

# `chemlesson NAME ARGUMENTS` calls `run_command(arguments)` of the module NAME in this package.
SUBCOMMANDS = {
    "audit": "check a study for faults, and write an HTML report",
    "present": "open a lesson as slides with live sliders",
    "site": "build the course as a static website",
    "assign": "write a graded assignment for each student",
    "grade": "grade the saved assignments",
}
_START_COMMANDS = ("test", "lint", "refresh", "translations", "benchmark")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="chemlesson",
        description="Copy the lessons to DIRECTORY and open them. Edits are never overwritten.",
        epilog="".join(f"chemlesson {name}: {text}\n" for name, text in SUBCOMMANDS.items())
        + "Options after -- go to JupyterLab, as in: chemlesson -- --no-browser",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("directory", nargs="?", metavar="DIRECTORY", help="default: my-lessons")
    parser.add_argument("--language", choices=LANGUAGES, help="zh is Chinese; it is remembered")
    parser.add_argument("--solutions", action="store_true", help="copy the worked answers too")
    parser.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    parser.add_argument("--report", type=Path, metavar="NOTEBOOK", help="export it as HTML")
    return parser


def _check_not_mistyped_command(directory: str) -> None:
    """Exit if `directory` is a bare word that resembles a command, and holds no lessons."""
    if os.path.dirname(directory) or Path(directory, FIRST_LESSON).exists():
        return
    commands = {
        **{name: f"python start.py {name}" for name in _START_COMMANDS},
        **{name: f"--{name}" for name in ("language", "solutions", "copy-only", "report", "help")},
        **{name: f"chemlesson {name}" for name in SUBCOMMANDS},
    }
    if matches := get_close_matches(directory.lower(), commands, n=1, cutoff=0.75):
        sys.exit(
            f"Did you mean `{commands[matches[0]]}`? To copy the lessons to a directory named "
            f"{directory!r}, write ./{directory}"
        )


def main(arguments: list[str] | None = None) -> None:
    """Run the `chemlesson` command with `arguments`, by default those of the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for what gbk or cp1252 cannot encode
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in SUBCOMMANDS:
        import_module(f"chemlesson_course.cli.{arguments[0]}").run_command(arguments[1:])
        return

    separator_index = arguments.index("--") if "--" in arguments else len(arguments)
    parser = _build_parser()
    options, unknown_arguments = parser.parse_known_args(arguments[:separator_index])
    if options.directory:
        _check_not_mistyped_command(options.directory)
    if unknown_arguments:
        parser.error(f"unrecognized arguments: {' '.join(unknown_arguments)}")
    if options.report:
        from chemlesson_course.cli.report import write_report  # nbconvert is slow to import

        write_report(options.report)
        return

    directory = options.directory or os.environ.get("CHEMLESSON_DIRECTORY") or "my-lessons"
    output_directory = Path(directory).expanduser().resolve()
    language = options.language or read_language(output_directory)
    prepare_lessons(output_directory, language, include_solutions=options.solutions)
    if not options.copy_only:
        run_jupyterlab(output_directory, language, arguments[separator_index + 1 :])

"""Build the course as a static website."""

import argparse
import signal
import sys
from operator import methodcaller
from pathlib import Path

from chemlesson_course.cli.errors import exit_on_error
from chemlesson_course.notebook import LESSONS
from chemlesson_course.site.build import build_site


def run_command(arguments: list[str]) -> None:
    """Build the site that `arguments` describe, or exit with a message."""
    parser = argparse.ArgumentParser("chemlesson site", description=__doc__)
    add, pad = parser.add_argument, methodcaller("zfill", 2)
    add("directory", nargs="?", default="site", help="new, empty or a past build; default: site")
    add("--lessons", nargs="+", type=pad, choices=LESSONS, metavar="NN", help="only these: 00 04")
    options = parser.parse_args(arguments)
    directory = Path(options.directory).absolute()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers end too
    try:
        with exit_on_error("The site is not complete."):
            build_site(directory, options.lessons or list(LESSONS))
    except KeyboardInterrupt:
        print("Interrupted. Run the command again: finished lessons are kept.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    print(f"Open {directory / 'index.html'}, or upload the whole directory.")

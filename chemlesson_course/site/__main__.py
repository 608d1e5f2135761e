"""The command line of `python start.py site`."""

import argparse
import signal
import sys
from pathlib import Path

from chemlesson_course.site.build import build_site
from chemlesson_course.site.frames import PanelError
from tools.lessons import LESSONS


def main(arguments: list[str]) -> None:
    """Build the site that `arguments` describe, or exit with a message."""
    parser = argparse.ArgumentParser(
        prog="python start.py site", description="Build the course as a static website."
    )
    parser.add_argument(
        "directory",
        nargs="?",
        default="site",
        type=Path,
        help="a new or empty directory, or an earlier build (default: site)",
    )
    parser.add_argument(
        "--lessons",
        nargs="+",
        default=list(LESSONS),
        type=lambda text: text.zfill(2),
        choices=LESSONS,
        metavar="NN",
        help="build only these lessons, such as 00 04",
    )
    options = parser.parse_args(arguments)
    directory = options.directory.absolute()
    try:
        build_site(directory, {key: LESSONS[key] for key in options.lessons})
    except (OSError, ValueError, PanelError) as error:
        sys.exit(f"The site is not complete. {error}")
    except KeyboardInterrupt:
        print("Interrupted. Run the command again: finished lessons are kept.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    print(f"Open {directory / 'index.html'}, or upload the whole directory.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers end too
    main(sys.argv[1:])

"""The commands of start.py. This runs before the install, so it uses only the standard library."""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from itertools import count
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# site-packages is missing if the base interpreter was upgraded in place to another minor version.
IS_SUPPORTED = (
    "sys.version_info >= (3, 14) and os.path.samefile(sys.prefix, '.venv')"
    " and os.path.isdir(sysconfig.get_path('purelib'))"
)


def evaluate_in_venv(condition: str) -> bool:
    """Return whether the Python of .venv starts, and finds the expression `condition` true."""
    code = f"import importlib.util, os, sys, sysconfig; sys.exit(not ({condition}))"
    try:
        process = subprocess.run([PYTHON, "-I", "-c", code], cwd=ROOT, capture_output=True)
    except OSError:
        return False
    return process.returncode == 0


def run_python(*arguments: str, working_directory: Path = ROOT) -> None:
    """Run the Python of .venv, and exit with its status if it fails."""
    child = subprocess.Popen([PYTHON, *arguments], cwd=working_directory)
    # The terminal sends Ctrl+C to the child too, which decides whether to stop.
    sigint_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    sigterm_handler = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    status = child.wait()
    # Restore the handlers, or the next child inherits SIG_IGN.
    signal.signal(signal.SIGINT, sigint_handler)
    signal.signal(signal.SIGTERM, sigterm_handler)
    if status:
        sys.exit(status if status > 0 else 128 - status)


def prepare_venv() -> None:
    """Keep a .venv of any supported Python. Otherwise rename it, and create a new one."""
    if evaluate_in_venv(IS_SUPPORTED):
        return
    try:
        if os.path.lexists(VENV):
            candidates = (ROOT / f".venv.old{number}" for number in count(1))
            backup = VENV.rename(next(path for path in candidates if not os.path.lexists(path)))
            print(
                f"The Python of .venv is older than 3.14, or no longer installed. Renamed .venv to "
                f"{backup.name}, with all its contents. Delete it when you no longer need it.",
                flush=True,
            )
        venv.create(VENV, symlinks=os.name != "nt")
    except OSError as error:
        sys.exit(
            f"Cannot create {VENV}: {error.strerror}. Close any program that uses it, and check "
            "that the directory is writable."
        )


def install_requirements(requirements_file: str, extra: str = "") -> None:
    """Install the pinned versions, unless they are installed and the pins are unchanged."""
    prepare_venv()
    inputs = [ROOT / "pyproject.toml", *sorted(ROOT.glob("requirements*.txt"))]
    contents = b"".join([os.fsencode(ROOT), *map(Path.read_bytes, inputs)])
    checksum = hashlib.sha256(contents).hexdigest()
    checksum_path = VENV / f"installed-{requirements_file}{extra}"
    if checksum_path.exists() and checksum_path.read_text() == checksum:
        return
    print("Installing into .venv. This takes a few minutes and a network, once.", flush=True)
    if not evaluate_in_venv("importlib.util.find_spec('pip')"):
        if not evaluate_in_venv("importlib.util.find_spec('ensurepip')"):
            sys.exit("This Python has no ensurepip. On Debian or Ubuntu, install python3-venv.")
        run_python("-m", "ensurepip")
    run_python("-m", "pip", "install", "--quiet", "-r", requirements_file, "-e", f".{extra}")
    checksum_path.write_text(checksum)


def run_command(arguments: list[str]) -> None:
    """Run a maintainer's command, or pass `arguments` to the `chemlesson` command."""
    match arguments:
        case ["test", *options]:
            install_requirements("requirements-test.txt")
            # In file order, the long browser tests start early and the short notebooks end the run.
            workers = ["-n", "auto", "--dist", "loadgroup", "--no-loadscope-reorder"]
            run_python("-m", "pytest", "--nbval", *workers, *options)
        case ["lint", *_]:
            install_requirements("requirements-test.txt")
            run_python("-m", "ruff", "check")
            run_python("-m", "ruff", "format", "--check")
            run_python("-m", "mypy")
        case ["translations"]:
            install_requirements("requirements.txt")
            run_python("-m", "tools.update_translations")
        case ["refresh", *lesson_ids]:
            install_requirements("requirements.txt")
            run_python("-m", "tools.refresh_outputs", *lesson_ids)
        case ["benchmark", *parts]:
            prepare_venv()
            if evaluate_in_venv("sys.version_info >= (3, 15)"):
                sys.exit(
                    "The benchmark compares with ikpls, which has no release for Python 3.15. "
                    "Rename .venv, and run start.py with Python 3.14."
                )
            install_requirements("requirements-test.txt", "[benchmark]")
            run_python("-m", "benchmarks", *parts)
        case _:
            install_requirements("requirements.txt")
            os.environ.setdefault("CHEMLESSON_DIRECTORY", str(ROOT / "my-lessons"))
            # -P keeps a student's own random.py or numpy.py from being imported by mistake.
            run_python("-P", "-m", "chemlesson", *arguments, working_directory=Path.cwd())


def main(arguments: list[str]) -> None:
    """Run start.py with its command-line `arguments`."""
    try:
        run_command(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)

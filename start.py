"""Install chemlesson into .venv, then open the lessons.

python start.py [DIRECTORY]         open your own copy of the lessons, by default in my-lessons/
python start.py --solutions         the same, with the worked answers
python start.py --report NOTEBOOK   run a notebook and export it as one HTML file
python start.py site [DIRECTORY]    build the course as a static website, by default in site/
python start.py test [OPTIONS]      run the quick tests, or every test with --all
python start.py lint                run ruff and mypy
python start.py refresh [LESSONS]   store fresh outputs in notebooks/
python start.py translations        list the paragraphs that need a new translation
python start.py benchmark [PARTS]   time the package beside its peers
"""

# Keep this file valid in Python 2.7, so that every Python can report the version requirement.
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 14):
        message = "chemlesson needs Python 3.14 or newer, and this is Python %d.%d.\n"
        if sys.prefix != getattr(sys, "base_prefix", sys.prefix):
            message += "It belongs to a virtual environment: run `deactivate` first.\n"
        message += "Get Python from https://www.python.org/, and run start.py with it."
        sys.exit(message % sys.version_info[:2])
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(__doc__)
    else:
        from tools.bootstrap import main

        main(sys.argv[1:])

"""`python -m chemlesson` is the same as the `chemlesson` command."""

from chemlesson_course.cli.main import main

if __name__ == "__main__":
    main()

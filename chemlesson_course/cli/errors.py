"""Errors of the library, reported as one message in the terms of the command line."""

import re
import shlex
import sys
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_LITERAL = r"""(?:"[^"]*"|'[^']*'|-?\d+(?:\.\d+)?|None|False)"""
_VALUE = rf"(?:(slice)?([(\[](?:{_LITERAL}(?:, )?)+[)\]]|{_LITERAL}))?"


def _format_flag(match: re.Match[str]) -> str:
    """Turn a keyword argument into the flag that has the same effect."""
    name, is_range, literal = match.groups()
    if literal == "False":
        return f"--no-{name}"
    flag = "--variable-range" if is_range else f"--{name.replace('_', '-')}"
    value = literal_eval(literal) if literal else []
    values = map(str, value if isinstance(value, list | tuple) else [value])
    return " ".join([flag, *map(shlex.quote, values)])


@contextmanager
def exit_on_error(consequence: str, keywords: Iterable[str] = ("encoding",)) -> Iterator[None]:
    """Exit on a ValueError or OSError, with `keywords` in its message written as flags."""
    try:
        yield
    except (ValueError, OSError) as error:
        message = re.sub(rf"\b({'|'.join(keywords)})={_VALUE}", _format_flag, str(error))
        sys.exit(f"{consequence} {message}")

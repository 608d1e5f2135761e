"""Translation of Markdown and messages, paragraph by paragraph, from gettext catalogs.

A domain is a lesson, such as "04", with its solutions and hints, or else "interface".
"""

from functools import cache
from pathlib import Path
from typing import Literal, get_args

from babel.messages.pofile import read_po

type Language = Literal["en", "zh"]

LANGUAGES: tuple[Language, ...] = get_args(Language.__value__)
LANGUAGE_FILE = ".chemlesson-language"  # the launcher writes it beside the lessons
LOCALE_DIRECTORY = Path(__file__).with_name("locales")


def split_paragraphs(text: str) -> list[str]:
    """Return the units of translation. A list or a table is one paragraph."""
    return text.split("\n\n")


@cache
def _load_catalog(language: Language, domain: str) -> dict[object, str]:
    with (LOCALE_DIRECTORY / language / f"{domain}.po").open("rb") as file:
        return {m.id: str(m.string) for m in read_po(file) if m.id and m.string and not m.fuzzy}


def translate(text: str, language: Language, domain: str = "interface") -> str:
    """Return `text` in `language`. A paragraph without a current translation stays English."""
    if language == "en":
        return text
    catalog = _load_catalog(language, domain)
    return "\n\n".join(catalog.get(paragraph, paragraph) for paragraph in split_paragraphs(text))


def read_language(directory: Path) -> Language:
    """Return the language of the lessons in `directory` or above it, by default English."""
    for parent in (directory, *directory.parents):
        if (path := parent / LANGUAGE_FILE).is_file():
            code = path.read_bytes().strip()
            return next((language for language in LANGUAGES if language.encode() == code), "en")
    return "en"

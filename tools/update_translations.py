"""Bring the catalogs in line with the English text: `python start.py translations`.

A new paragraph gets an empty entry. An edited one keeps its old translation, marked fuzzy.
"""

import re
from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from chemlesson.exercises import marking
from chemlesson.translation import LANGUAGES, LOCALE_DIRECTORY, split_paragraphs
from chemlesson_course.assignments import handout
from chemlesson_course.html import TEMPLATE_DIRECTORY
from chemlesson_course.lab import autorun
from chemlesson_course.notebook import LESSONS, get_notebook_paths, read_cells

DOMAINS = [*LESSONS, "interface"]


def _collect_interface_texts() -> list[str]:
    texts = [*marking.MESSAGES.values(), *autorun.MESSAGES.values(), *handout.MARKDOWN_TEXTS]
    for path in sorted(TEMPLATE_DIRECTORY.rglob("*.jinja")):
        texts += re.findall(r'\b_\("([^"]+)"', path.read_text(encoding="utf-8"))
    return texts


def _collect_lesson_texts(lesson_id: str) -> list[str]:
    cells = [cell for path in get_notebook_paths(lesson_id) for cell in read_cells(path)]
    texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    for name in marking.EXERCISE_IDS:
        if int(name[:-1]) == int(lesson_id):
            exercise = marking.build_exercise(name)
            hints = [hint for _, hint in exercise.wrong_answers]
            texts += [exercise.explanation, *hints, exercise.default_hint]
    return texts


def collect_paragraphs(domain: str) -> list[str]:
    """Return the distinct paragraphs that have words, outside tags, math and code blocks."""
    texts = _collect_interface_texts() if domain == "interface" else _collect_lesson_texts(domain)
    paragraphs = dict.fromkeys(paragraph for text in texts for paragraph in split_paragraphs(text))
    markup = re.compile(r"<[^>]+>|\$\$.*?\$\$|```.*?```", re.S)
    return [text for text in paragraphs if re.search("[A-Za-z]{2}", markup.sub("", text))]


def get_catalog_path(language: str, domain: str) -> Path:
    """Return the path of one catalog."""
    return LOCALE_DIRECTORY / language / f"{domain}.po"


def read_catalog(path: Path) -> Catalog:
    """Read a catalog, or return an empty one."""
    return read_po(BytesIO(path.read_bytes())) if path.exists() else Catalog()


def write_catalog(path: Path, catalog: Catalog) -> None:
    """Write a catalog with one line for each line of text, so that diffs stay readable."""
    for message in catalog:
        message.flags &= {"fuzzy"}  # Babel takes "5% of" for a format string
        message.user_comments = []  # Babel reads the previous English text back as a comment
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_po(
            file, catalog, width=0, omit_header=True, ignore_obsolete=True, include_previous=True
        )


def update_catalog(language: str, domain: str) -> int:
    """Update one catalog, and return the number of entries that need a translator."""
    path, template = get_catalog_path(language, domain), Catalog()
    for paragraph in collect_paragraphs(domain):
        template.add(paragraph)
    catalog = read_catalog(path)
    catalog.update(template)
    write_catalog(path, catalog)
    return sum(message.fuzzy or not message.string for message in catalog if message.id)


if __name__ == "__main__":
    for language in LANGUAGES[1:]:
        for domain in DOMAINS:
            print(f"{language}/{domain}.po: {update_catalog(language, domain)} to translate")

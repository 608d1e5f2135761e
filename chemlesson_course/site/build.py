"""Write the frames, pages, notebooks and indexes of the site."""

import json
from pathlib import Path

from chemlesson.translation import LANGUAGES
from chemlesson_course.html import render_template
from chemlesson_course.notebook import LESSONS, get_title, read_lesson
from chemlesson_course.site.frames import get_file_names, read_manifest, update_frames
from chemlesson_course.site.output import OutputDirectory
from chemlesson_course.site.pages import render_index, render_lesson


def build_site(directory: Path, lesson_ids: list[str]) -> None:
    """Build the lessons in `lesson_ids`. The pages of other lessons in `directory` are kept."""
    output = OutputDirectory(directory)
    manifest_names = update_frames(output, lesson_ids)
    stems = {
        lesson_id: path.stem
        for lesson_id, path in LESSONS.items()
        if lesson_id in lesson_ids or (directory / "en" / f"{path.stem}.html").exists()
    }
    for language in LANGUAGES:
        lessons = {stem: read_lesson(lesson_id, language) for lesson_id, stem in stems.items()}
        titles = {stem: get_title(cells) for stem, cells in lessons.items()}
        for lesson_id, manifest_name in manifest_names.items():
            stem, panels = stems[lesson_id], read_manifest(output, manifest_name)
            page = render_lesson(lessons[stem], titles, stem=stem, panels=panels, language=language)
            output.write_file(f"{language}/{stem}.html", page.encode())
        for lesson_id, stem in stems.items():
            notebook = json.loads(LESSONS[lesson_id].read_bytes()) | {"cells": lessons[stem]}
            output.write_file(f"{language}/notebooks/{stem}.ipynb", json.dumps(notebook).encode())
        output.write_file(f"{language}/index.html", render_index(titles, language).encode())
    output.write_file("index.html", render_template("site/home.html.jinja").encode())
    for lesson_id, manifest_name in manifest_names.items():
        output.delete_outdated_files(f"lessons/{lesson_id}", get_file_names(output, manifest_name))

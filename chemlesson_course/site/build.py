"""Write the frames, figures, pages and indexes of the site."""

from pathlib import Path

import nbformat

from chemlesson.translation import LANGUAGES
from chemlesson_course.site.blocks import build_blocks
from chemlesson_course.site.frames import (
    compute_digest,
    extract_code,
    get_file_names,
    read_manifest,
    update_frames,
)
from chemlesson_course.site.output import OutputDirectory
from chemlesson_course.site.pages import PageRenderer, render_home_page
from chemlesson_course.slides.deck import get_title
from tools.lessons import LESSONS


def build_site(directory: Path, lesson_paths: dict[str, Path]) -> None:
    """Build the lessons in `lesson_paths`, by lesson ID. Others in `directory` stay as they are."""
    output = OutputDirectory(directory)
    notebooks = {key: nbformat.read(path, 4) for key, path in sorted(lesson_paths.items())}
    codes = {key: extract_code(key, notebook) for key, notebook in notebooks.items()}
    # The digest is in each frame's URL, so a browser's cache never mixes two builds.
    manifests = {key: f"lessons/{key}/{compute_digest(codes[key])}/panels.json" for key in codes}
    update_frames(output, {manifests[key]: codes[key] for key in codes})

    titles = {
        path.stem: get_title(notebooks.get(key) or nbformat.read(path, 4))
        for key, path in LESSONS.items()
        if key in notebooks or (directory / "en" / f"{path.stem}.html").exists()
    }
    renderers = [PageRenderer(language, titles) for language in LANGUAGES]
    for key, notebook in notebooks.items():
        stem, panels = LESSONS[key].stem, read_manifest(output, manifests[key])
        blocks, figures = build_blocks(notebook, panels, f"lessons/{key}")
        for name, contents in figures.items():
            output.write_file(name, contents)
        for renderer in renderers:
            page = renderer.render_lesson(stem, blocks)
            output.write_file(f"{renderer.language}/{stem}.html", page.encode())
        current_names = {manifests[key], *figures, *get_file_names(panels)}
        output.delete_outdated_files(f"lessons/{key}", current_names)
    for renderer in renderers:
        output.write_file(f"{renderer.language}/index.html", renderer.render_index().encode())
    output.write_file("index.html", render_home_page(renderers).encode())

"""Render the frames of the lessons' panels in worker processes, unless they are up to date."""

import hashlib
import io
import json
import signal
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from importlib.metadata import version
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from PIL import Image
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import chemlesson
from chemlesson.resources import get_resource_directory
from chemlesson_course.controls import describe_controls, get_values
from chemlesson_course.notebook import load_panels, read_lesson, select_panel_cells
from chemlesson_course.site.grid import select_grid
from chemlesson_course.site.output import OutputDirectory

# By panel name: `controls`, the display `width` and `height`, `prefix`, and `alt_texts` by key.
# A frame's key is its control indices, joined by "-", and its file name is f"{prefix}{key}.webp".
type Manifest = dict[str, dict[str, Any]]
type Files = dict[str, bytes]  # contents by file name

LIBRARIES = ["chemotools", "matplotlib", "numpy", "pandas", "pillow", "scikit-learn", "scipy"]
# The files that determine the frames, as (directory, glob pattern) pairs.
SOURCE_PATTERNS = [
    (Path(chemlesson.__file__).parent, "**/*.py"),
    (Path(__file__).parents[1], "**/*.py"),
    (get_resource_directory("data"), "*.csv"),
]


def compute_digest(cells: list[NotebookNode]) -> str:
    """Return a digest of the code, data and libraries that determine the frames of `cells`."""
    inputs = [*(cell.source for cell in select_panel_cells(cells)), *map(version, LIBRARIES)]
    digest = hashlib.sha256(repr(inputs).encode())
    for directory, pattern in SOURCE_PATTERNS:
        for path in sorted(directory.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def read_manifest(output: OutputDirectory, name: str) -> Manifest:
    """Return the panels in the manifest `name`, or none unless a build wrote it."""
    return json.loads((output.path / name).read_bytes()) if output.is_unmodified(name) else {}


def get_file_names(output: OutputDirectory, manifest_name: str) -> set[str]:
    """Return `manifest_name`, and the names of its frames."""
    panels = read_manifest(output, manifest_name).values()
    return {manifest_name, *(f"{p['prefix']}{key}.webp" for p in panels for key in p["alt_texts"])}


def update_frames(output: OutputDirectory, lesson_ids: list[str]) -> dict[str, str]:
    """Render each lesson that lacks a current frame. Return the manifest names by lesson ID."""
    names, futures = {}, []
    # The workers ignore Ctrl+C, because this process terminates them.
    ignore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=ignore_interrupts)
    try:
        for lesson_id in dict.fromkeys(lesson_ids):
            cells = read_lesson(lesson_id)
            # The digest is in each frame's URL, so a browser's cache never mixes two builds.
            name = names[lesson_id] = f"lessons/{lesson_id}/{compute_digest(cells)}/panels.json"
            if not all(map(output.is_unmodified, get_file_names(output, name))):
                futures.append(pool.submit(render_frames, lesson_id, cells, name))
        print(f"Lessons with frames to render: {len(futures)} of {len(names)}.", flush=True)
        for future in tqdm(as_completed(futures), total=len(futures), unit="lesson", leave=False):
            for name, contents in future.result().items():
                output.write_file(name, contents)
    finally:
        pool.terminate_workers()
    return names


def render_frames(lesson_id: str, cells: list[NotebookNode], manifest_name: str) -> Files:
    """Return a lesson's frames as lossless WebP files, and last its manifest."""
    files: Files = {}
    manifest: Manifest = {}
    location = f"Lesson {lesson_id}"
    try:
        panels = load_panels(cells)
        threadpool_limits(1)  # only now, since it affects only the libraries that are loaded
        for name, panel in panels.items():
            location = f"Lesson {lesson_id}, panel {name}"
            controls = select_grid(lesson_id, describe_controls(panel))
            prefix, alt_texts = f"{manifest_name.rpartition('/')[0]}/{name}_", {}
            for indices in product(*(range(len(control.values)) for control in controls.values())):
                key, values = "-".join(map(str, indices)), get_values(controls, indices)
                location = f"Lesson {lesson_id}, panel {name}, at {values}"
                frame, file = panel.render_frame(**values), io.BytesIO()
                image = Image.open(io.BytesIO(frame.png))
                image.save(file, "webp", lossless=True, method=1, quality=25)
                files[f"{prefix}{key}.webp"], alt_texts[key] = file.getvalue(), frame.alt_text
            # A value can be any object, and the page needs only its readout.
            fields = [vars(control) | {"values": None} for control in controls.values()]
            size = {"width": frame.width, "height": frame.height}
            manifest[name] = {"controls": fields, "prefix": prefix, "alt_texts": alt_texts, **size}
    except Exception as error:  # from the lesson's code
        raise ValueError(f"{location}: {type(error).__name__}: {error}") from error
    return files | {manifest_name: json.dumps(manifest).encode()}

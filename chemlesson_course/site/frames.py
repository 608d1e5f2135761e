"""Render the frames of the lessons' panels in worker processes, unless they are up to date."""

import hashlib
import io
import json
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypedDict

import matplotlib.pyplot as plt
import nbformat
from nbformat import NotebookNode
from PIL import Image
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from chemlesson.widgets.panel import Panel
from chemlesson_course.site import grid
from chemlesson_course.site.output import OutputDirectory
from chemlesson_course.slides.controls import Control, describe_control
from chemlesson_course.slides.deck import get_tags
from chemlesson_course.slides.panels import PanelLoader
from tools.lessons import ROOT

LIBRARIES = ["chemotools", "matplotlib", "numpy", "pandas", "pillow", "scikit-learn", "scipy"]


class PanelRecord(TypedDict):
    """A panel in a lesson's manifest. A frame's key is its control indices, joined by "-"."""

    controls: list[dict[str, Any]]  # the fields of a Control
    prefix: str  # a frame's file name is f"{prefix}{key}.webp"
    alt_texts: dict[str, str]  # by key
    width: int
    height: int


class PanelError(Exception):
    """A cell of a lesson, or the draw function of its panel, raised an exception."""


@dataclass(frozen=True)
class LessonCode:
    """The `setup` and `panel` cells of a lesson, as (is_panel, source) pairs."""

    lesson_id: str
    cells: tuple[tuple[bool, str], ...]


def extract_code(lesson_id: str, notebook: NotebookNode) -> LessonCode:
    """Return the code that determines the panels of `notebook`."""
    cells = [cell for cell in notebook.cells if get_tags(cell) & {"setup", "panel"}]
    return LessonCode(lesson_id, tuple(("panel" in get_tags(cell), cell.source) for cell in cells))


def compute_digest(code: LessonCode, root: Path = ROOT) -> str:
    """Return a digest of the code, data, settings and libraries that determine the frames."""
    inputs = [code, grid.read_named_settings(code.lesson_id), *map(version, LIBRARIES)]
    digest = hashlib.sha256(repr(inputs).encode())
    for pattern in (
        "chemlesson/**/*.py",
        "data/*.csv",
        "chemlesson_course/site/grid.py",
        "chemlesson_course/site/frames.py",
    ):
        for path in sorted(root.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def get_file_names(panels: list[PanelRecord]) -> list[str]:
    """Return the file name of every frame of `panels`."""
    return [f"{panel['prefix']}{key}.webp" for panel in panels for key in panel["alt_texts"]]


def update_frames(output: OutputDirectory, lessons: dict[str, LessonCode]) -> None:
    """Write the frames and then the manifest of each lesson, by manifest name, that lacks any."""
    outdated = {name: code for name, code in lessons.items() if not _is_complete(output, name)}
    print(f"Lessons with frames to render: {len(outdated)} of {len(lessons)}.", flush=True)
    if not outdated:
        return
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=_start_worker) as pool:
        try:
            results = pool.map(_select_grids, outdated.values())
            grids = list(tqdm(results, "Loading", total=len(outdated), unit="lesson"))
            total = sum(len(_list_positions(controls)) for panels in grids for controls in panels)
            with tqdm(total=total, unit="frame", smoothing=0) as bar:
                for (name, code), panels in zip(outdated.items(), grids, strict=True):
                    bar.set_description(f"Lesson {code.lesson_id}")
                    records = [
                        _write_panel(output, pool, bar, name, code, index, controls)
                        for index, controls in enumerate(panels)
                    ]
                    output.write_file(name, json.dumps(records).encode())
        except BaseException:
            pool.terminate_workers()
            raise


def read_manifest(output: OutputDirectory, name: str) -> list[PanelRecord]:
    """Return the panels in the manifest `name`."""
    return json.loads((output.path / name).read_bytes())


def _is_complete(output: OutputDirectory, name: str) -> bool:
    return output.is_unmodified(name) and all(
        map(output.is_unmodified, get_file_names(read_manifest(output, name)))
    )


def _list_positions(controls: dict[str, Control]) -> list[tuple[int, ...]]:
    return list(product(*(range(len(control.values)) for control in controls.values())))


def _write_panel(
    output: OutputDirectory,
    pool: ProcessPoolExecutor,
    bar: tqdm,
    manifest_name: str,
    code: LessonCode,
    panel_index: int,
    controls: dict[str, Control],
) -> PanelRecord:
    prefix, alt_texts = f"{manifest_name.rpartition('/')[0]}/panel{panel_index}_", {}
    futures = {
        "-".join(map(str, position)): pool.submit(
            _render_frame,
            code,
            panel_index,
            {name: controls[name].values[i] for name, i in zip(controls, position, strict=True)},
        )
        for position in _list_positions(controls)
    }
    for key, future in futures.items():
        webp, alt_texts[key], (width, height) = future.result()
        output.write_file(f"{prefix}{key}.webp", webp)
        bar.update()
    # A value can be any object, and the page needs only its readout.
    fields = [vars(replace(control, values=[*control.readouts])) for control in controls.values()]
    return PanelRecord(
        controls=fields, prefix=prefix, alt_texts=alt_texts, width=width, height=height
    )


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent terminates the workers


@contextmanager
def _report_errors(location: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise PanelError(f"{location}: {type(error).__name__}: {error}") from error


@cache
def _load_panels(code: LessonCode) -> list[Panel]:
    cells = [
        nbformat.v4.new_code_cell(source, metadata={"tags": ["panel" if is_panel else "setup"]})
        for is_panel, source in code.cells
    ]
    loader = PanelLoader(nbformat.v4.new_notebook(cells=cells))
    with plt.rc_context():  # a worker loads several lessons
        panels = [loader.load_panel(i) for i, (is_panel, _) in enumerate(code.cells) if is_panel]
    plt.close("all")
    threadpool_limits(1)  # only now, since it affects only the libraries that are loaded
    return panels


def _select_grids(code: LessonCode) -> list[dict[str, Control]]:
    with _report_errors(f"Lesson {code.lesson_id}"):
        settings = grid.read_named_settings(code.lesson_id)
        return [
            grid.select_grid({n: describe_control(w) for n, w in panel.controls.items()}, settings)
            for panel in _load_panels(code)
        ]


def _render_frame(
    code: LessonCode, panel_index: int, values: dict[str, object]
) -> tuple[bytes, str, tuple[int, int]]:
    """Return a frame as a lossless WebP file, with its alternative text and display size."""
    with _report_errors(f"Lesson {code.lesson_id}, panel {panel_index + 1}, at {values}"):
        frame = _load_panels(code)[panel_index].render_frame(**values)
    file = io.BytesIO()
    Image.open(io.BytesIO(frame.png)).save(file, "webp", lossless=True, method=1, quality=25)
    return file.getvalue(), frame.alt_text, (frame.width, frame.height)

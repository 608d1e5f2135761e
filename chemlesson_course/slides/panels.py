"""Create the panels of a lesson in this process, without a kernel."""

import warnings

import matplotlib
from nbformat import NotebookNode

from chemlesson.widgets.panel import Panel
from chemlesson_course.slides.deck import get_tags


class PanelLoader:
    """Executes the `setup` and `panel` cells of a notebook in order, each at most once."""

    def __init__(self, notebook: NotebookNode) -> None:
        self._pending_cells = [
            (index, cell)
            for index, cell in enumerate(notebook.cells)
            if get_tags(cell) & {"setup", "panel"}
        ]
        # The slides show stored outputs, so what a cell prints is discarded.
        self._namespace: dict[str, object] = {"print": lambda *values, **options: None}
        self._panels: dict[int, Panel] = {}
        matplotlib.use("agg")  # so that plt.show() opens no window
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")

    def load_panel(self, cell_index: int) -> Panel:
        """Return the panel that the cell at `cell_index` displays on its last line."""
        while cell_index not in self._panels:
            index, cell = self._pending_cells[0]
            exec(compile(cell.source, f"cell {index}", "exec"), self._namespace)
            if "panel" in get_tags(cell):
                self._panels[index] = eval(cell.source.splitlines()[-1], self._namespace)
            del self._pending_cells[0]  # after a failure, the next call raises the same error
        return self._panels[cell_index]

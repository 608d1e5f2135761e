"""The files that a student receives: the study as CSV, and a notebook of questions."""

from pathlib import Path

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from chemlesson.datasets.dataset import Dataset
from chemlesson.exercises.recording import QUESTIONS
from chemlesson.translation import Language, translate
from chemlesson_course.assignments.key import Entry

NOTEBOOK_NAME = "assignment.ipynb"

INTRODUCTION = """\
# Assignment: can this calibration be trusted?

The file `study.csv`, beside this notebook, holds simulated near-infrared spectra with the \
concentration of one analyte. The column `set` says which samples calibrate and which test, and \
`day` says when each was measured. Your study is yours alone, so a classmate's numbers \
will not fit."""

QUESTION_TEXT = """\
## Questions

Use PLS on the centered spectra, with no other preprocessing. Keep every sample, even one that you \
distrust. Give numbers to three significant digits or more. Each question is worth one point.

1. `n_components`: how many components, from 0 to 10, does cross-validation of the calibration \
select? Use the elbow or the minimum rule, and 5 to 10 folds or leave-one-out, with any split and \
seed. If there are replicates, keep them together.
2. `rmsec`: what is the RMSEC with your number of components?
3. `rmsecv`: what is the RMSECV with that number?
4. `rmsep`: what is the RMSEP with that number?
5. `bias`: what is that model's bias on the test set, as mean prediction minus mean reference?
6. `fault`: which of these, if any, was planted in your study? There is at most one.

| Answer | The fault |
| :-- | :-- |
| `"none"` | The study is sound |
| `"no signal"` | The spectra say nothing about the concentration |
| `"replicates"` | Several calibration rows are measurements of the same specimen |
| `"foreign peak"` | One calibration spectrum contains a foreign compound |
| `"wrong reference"` | One calibration sample has a wrong concentration |
| `"confounding"` | The day of measurement goes with the concentration |
| `"overlap"` | Some test samples are copies of calibration samples |
| `"bias"` | The test set's reference values are offset |

Add as many cells as you need."""

SUBMISSION_TEXT = """\
## Hand in

Put your answers in place of the three dots, and run the cell. Then save this notebook, and hand \
it in. Only the answers under the cell are graded, so run it again after any change."""

MARKDOWN_TEXTS = (INTRODUCTION, QUESTION_TEXT, SUBMISSION_TEXT)

READING_CODE = """\
import chemlesson as cl

data = cl.read_table("study.csv", target="concentration")
data"""


def write_handout(directory: Path, entry: Entry, study: Dataset, language: Language) -> None:
    """Create `directory`, which must not exist, with the student's study and notebook."""
    arguments = "".join(f"    {name}=...,\n" for name in QUESTIONS)
    introduction, questions, submission = (translate(text, language) for text in MARKDOWN_TEXTS)
    cells = [
        new_markdown_cell(introduction),
        new_raw_cell(f"{entry.name} ({entry.id})"),  # a raw cell is never rendered or executed
        new_code_cell(READING_CODE),
        new_markdown_cell(questions),
        new_code_cell(),
        new_markdown_cell(submission),
        new_code_cell(f'cl.record_answers(\n    "{entry.token}",\n{arguments})'),
    ]
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    directory.mkdir(parents=True)
    pd.concat([study.meta, study.y, study.X], axis=1).to_csv(directory / "study.csv")
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": kernel}), directory / NOTEBOOK_NAME
    )

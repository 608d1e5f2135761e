"""The files that a student receives: the study as CSV, and a notebook of questions."""

from pathlib import Path

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from chemlesson.datasets.dataset import Dataset
from chemlesson.exercises.recording import ANSWER_NAMES
from chemlesson.translation import Language, translate
from chemlesson_course.assignments.key import Entry

NOTEBOOK_NAME = "assignment.ipynb"

INTRODUCTION = """\
# Assignment: can this calibration be trusted?

A laboratory wants to replace its reference method by near-infrared spectra, and sends you its \
study. The study may have one fault. Find it, repair the study if that can be done, and say \
whether the model is good enough. You need lessons 01, 03, 06, 07, 10 and 11.

The simulated file `study.csv`, beside this notebook, is yours alone, so a classmate's answers \
will not fit. `data.calibration` and `data.test` are its two sets. In `data.meta`, the columns \
`day`, `operator` and `batch` say how each spectrum was measured, and `density` is a second \
property that depends on the concentration. The laboratory needs an RMSEP below `rmsep_limit`."""

QUESTION_TEXT = """\
## Questions

Questions 1 to 5 are worth one point each. Your teacher reads the sixth.

1. `fault`: which fault in the table below does your study have?
2. `location`: where does it lie? Give a list, such as `["S07", "S31"]`, of what the table \
asks for.
3. `rmsecv`: what is the RMSECV after your repair? Give the `n_components` that it selects \
too.
4. `rmsep`: what is the RMSEP after your repair, with that number of components?
5. `verdict`: does that model meet `rmsep_limit`? Judge by the 95% interval of its RMSEP, and \
answer `"yes"`, `"no"` or, if the test set cannot decide, `"unclear"`.
6. `justification`: in three or four sentences, what is your evidence, and what should the \
laboratory do?

| `fault` | What is wrong | `location` |
| :-- | :-- | :-- |
| `"none"` | The study is sound | `[]` |
| `"no signal"` | The spectra say nothing about the concentration | `[]` |
| `"replicates"` | Several calibration rows measure the same specimen | The rows of any one \
specimen |
| `"foreign peak"` | Up to three calibration spectra contain a foreign compound | Those \
samples |
| `"wrong reference"` | Up to three calibration samples have a wrong concentration | Those \
samples |
| `"confounding"` | A factor of the measurement goes with the concentration | That column |
| `"overlap"` | Some test samples are copies of calibration samples | Those test samples |

To repair a study, change as little as you can. The laboratory confirms any faulty sample that \
you name, so drop exactly those, and drop a copy from the test set. If only new measurements \
could make the study trustworthy, answer `"irreparable"` for `n_components` and for questions \
3 to 5.

Use PLS with up to 10 components and no preprocessing. Cross-validate with 5 to 10 random \
folds or leave-one-out, and use the elbow or the minimum rule. Give numbers to three \
significant digits or more, and add as many cells as you need."""

SUBMISSION_TEXT = """\
## Hand in

Put your answers in place of the three dots, and run the cell. Then save this notebook, and hand \
it in. Only the answers under the cell are graded, so run it again after any change."""

MARKDOWN_TEXTS = (INTRODUCTION, QUESTION_TEXT, SUBMISSION_TEXT)

READING_CODE = """\
import chemlesson as cl

data = cl.read_table("study.csv", target="concentration")
rmsep_limit = {limit}
data"""


def write_handout(directory: Path, entry: Entry, study: Dataset, language: Language) -> None:
    """Create `directory`, which must not exist, with the student's study and notebook."""
    arguments = "".join(f"    {name}=...,\n" for name in ANSWER_NAMES)
    introduction, questions, submission = (translate(text, language) for text in MARKDOWN_TEXTS)
    cells = [
        new_markdown_cell(introduction),
        new_raw_cell(f"{entry.name} ({entry.id})"),  # a raw cell is never rendered or executed
        new_code_cell(READING_CODE.format(limit=entry.solution.rmsep_limit)),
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

"""Every lesson has the structure that docs/writing-lessons.md describes."""

import ast
import builtins
import re
from functools import cache
from io import BytesIO
from itertools import pairwise, takewhile

import matplotlib.pyplot as plt
import nbformat
import pytest

import chemlesson as cl
from chemlesson_course.notebook import execute_cell, execute_cells, get_panel_name
from chemlesson_course.slides.deck import build_slides
from tests.notebooks.support import assert_guide_titles, shorten_simulations
from tools.lessons import LESSONS, ROOT

# Lesson 08 is a template, with no guesses and no panel.
DECK_IDS = [lesson_id for lesson_id in LESSONS if lesson_id != "08"]
parametrize_lessons = pytest.mark.parametrize("lesson_id", DECK_IDS)

ANSWER_HEADING = "#### Check your guess"
CLOSING_HEADINGS = ("## Exercises", "## Recap", "## Going further", "## Read next")
# Glossary terms that a class understands in their everyday or school sense.
EVERYDAY_TERMS = {
    *("absorbance", "accuracy", "batch", "bulk", "candidate", "case", "consecutive", "control"),
    *("extreme", "flag", "groups", "intercept", "noise", "number of components", "ordinary"),
    *("response", "shift", "shuffled", "slope", "suspect", "threshold", "tolerance", "variable"),
    *("weights", "r", "sample", "elbow", "true accuracy", "training samples"),
}
# The pattern of a term that has an irregular plural, a short form, or is also a verb.
TERM_PATTERNS = {
    "Spectrum": "(?i:spectrum|spectra)",
    "Q residual": "Q(?: residuals?)?",
    "Replicates": "(?i:replicates?)",
    "Repeat": r"(?i:repeats|(?<=\*\*)repeat|(?:a|one|each|every) repeat)",
    "Score": r"(?i:scores(?! \d)|(?<=\*\*)score|(?:a|its|each|the) score(?! plot))",
}


def read_cells(lesson_id):
    return nbformat.read(LESSONS[lesson_id], 4).cells


def get_tags(cell):
    return set(cell.metadata.get("tags", []))


def is_collapsed(cell):
    return cell.metadata.get("jp-MarkdownHeadingCollapsed", False)


def get_heading_level(cell):
    match = cell.cell_type == "markdown" and re.match("#+(?= )", cell.source)
    return len(match[0]) if match else None


def get_main_path(cells):
    return list(takewhile(lambda cell: not cell.source.startswith(CLOSING_HEADINGS), cells))


def count_words(cells):
    return sum(len(cell.source.split()) for cell in cells if cell.cell_type == "markdown")


@parametrize_lessons
def test_main_path_is_within_its_limits_and_states_its_minutes(lesson_id):
    cells = get_main_path(read_cells(lesson_id))
    word_count = count_words(cells)
    guess_count = sum(cell.source.count("**Your guess.**") for cell in cells)
    assert word_count <= 1300 and guess_count <= 5
    minutes = int(re.search(r"\*\*In about (\d+) minutes", cells[0].source)[1])
    assert minutes % 5 == 0
    assert minutes == pytest.approx(word_count / 100 + 3 * guess_count + 5, abs=2.5)


def test_course_is_within_its_word_limit():
    assert sum(count_words(read_cells(lesson_id)) for lesson_id in LESSONS) < 20_000


@parametrize_lessons
def test_every_guess_is_followed_by_a_collapsed_answer(lesson_id):
    cells = [cell for cell in read_cells(lesson_id) if not get_tags(cell) & {"panel", "setup"}]
    guesses = [i for i, cell in enumerate(cells) if "> **Your guess.**" in cell.source]
    assert guesses
    for index in guesses:
        guess = cells[index].source.rpartition("\n\n")[2]
        assert guess.startswith("> **Your guess.**") and len(guess.split()) <= 53, guess
        assert cells[index + 1].source == ANSWER_HEADING and is_collapsed(cells[index + 1]), guess
        answer = next(cell for cell in cells[index + 2 :] if cell.cell_type == "markdown")
        lead = answer.source.partition("\n\n")[0]
        assert re.fullmatch(r"\*\*.+\*\*", lead) and len(lead.split()) <= 35, lead


@parametrize_lessons
def test_opening_recap_and_ending(lesson_id):
    cells = read_cells(lesson_id)
    title, question, *_ = cells[0].source.split("\n\n")
    assert title.startswith(f"# {lesson_id} · ") and len(question.split()) <= 70
    closing_cells = cells[len(get_main_path(cells)) :]
    headings = [c.source.partition("\n")[0] for c in closing_cells if get_heading_level(c) == 2]
    assert headings == [heading for heading in CLOSING_HEADINGS if heading in headings]
    index = [cell.source for cell in cells].index("## Recap")
    assert is_collapsed(cells[index]) and get_heading_level(cells[index + 2]) == 2
    recap = cells[index + 1].source
    assert recap.startswith("- ") and 2 <= len(re.findall("^- ", recap, re.M)) <= 5
    if "## Going further" in headings:
        assert cells[index + 2].source == "## Going further" and is_collapsed(cells[index + 2])
    assert cells[-1].source.startswith("## Read next") and not is_collapsed(cells[-1])
    for cell in cells:
        # JupyterLab collapses whole cells, so a heading inside one would be hidden with it.
        assert cell.cell_type == "code" or "\n#" not in cell.source, cell.source[:60]
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            assert cell.source.startswith("# ")
    for previous, cell in pairwise(get_main_path(cells)):
        assert "panel" not in get_tags(cell) or "**Your guess.**" in previous.source


def find_names(source):
    """Return the names that a cell binds, and those that it reads without binding them."""
    bound, loaded = set(), set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                loaded.add(name)
            case (
                ast.Name(id=name)
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.arg(arg=name)
            ):
                bound.add(name)
            case ast.alias(name=name, asname=alias):
                bound.add(alias or name.partition(".")[0])
    return bound, loaded - bound - set(dir(builtins))


@parametrize_lessons
def test_no_cell_needs_a_name_from_a_section_that_may_be_skipped(lesson_id):
    setup, section, answer = set(), set(), None
    for cell in read_cells(lesson_id):
        if level := get_heading_level(cell):
            section = set() if level <= 2 else section
            answer = set() if level > 2 and is_collapsed(cell) else None
        if cell.cell_type == "code":
            bound, needed = find_names(cell.source)
            runs_on_open = get_tags(cell) & {"setup", "panel"}
            available = setup if runs_on_open else setup | section | (answer or set())
            assert needed <= available, cell.source[:80]
            (setup if runs_on_open else section if answer is None else answer).update(bound)


@parametrize_lessons
def test_link_targets_exist(lesson_id):
    links = set(re.findall(r"\]\((\w+\.ipynb)\)", LESSONS[lesson_id].read_text(encoding="utf-8")))
    assert links and links <= {path.name for path in LESSONS.values()}


@parametrize_lessons
def test_teaching_guide_settings_produce_the_quoted_titles(lesson_id):
    assert_guide_titles(lesson_id)


@parametrize_lessons
def test_slide_cells_are_short_and_exercises_include_one_by_hand(lesson_id):
    cells = read_cells(lesson_id)
    for slide in build_slides(cells):
        assert slide.kind != "explanation" or len(slide.text.split()) <= 60, slide.text
    has_exercises = any(cell.source.startswith("## Exercises") for cell in cells)
    exercises = [cell for cell in cells if "by-hand" in get_tags(cell)]
    assert bool(exercises) == has_exercises
    assert all(re.match(r"\*\*\d+[a-z]\.", cell.source) for cell in exercises)
    # The site selects whole cells, so an exercise starts its cell.
    assert not [cell.source for cell in cells if re.search(r"\n\*\*\d+[a-z]\.", cell.source)]


@cache
def compile_term_pattern():
    """Return the glossary's terms, longest first, and a pattern with one group for each."""
    rows = re.findall(
        r"^\| (.+?) \|.* \d\d \|$", (ROOT / "docs/glossary.md").read_text("utf-8"), re.M
    )
    terms = sorted((t.strip("*") for row in rows for t in row.split(", ")), key=len, reverse=True)
    patterns = [
        TERM_PATTERNS.get(term, f"(?{'' if term.isupper() else 'i'}:{re.escape(term)})s?")
        for term in terms
    ]
    return terms, re.compile(rf"(?<![\w-])(?:({')|('.join(patterns)}))(?!\w)")


def find_terms(text):
    terms, pattern = compile_term_pattern()
    found = {terms[match.lastindex - 1] for match in pattern.finditer(text)}
    return {term for term in found if term.lower() not in EVERYDAY_TERMS}


def find_definitions(slide):
    bold_spans = re.findall(r"\*\*.+?\*\*", slide.text) if slide.kind == "explanation" else []
    return find_terms(" ".join(bold_spans))


@cache
def find_deck_definitions(lesson_id):
    return set().union(*map(find_definitions, build_slides(read_cells(lesson_id))))


@parametrize_lessons
def test_glossary_terms_are_defined_on_a_slide_before_use(lesson_id):
    defined = set().union(*map(find_deck_definitions, DECK_IDS[: DECK_IDS.index(lesson_id)]))
    errors = {}
    # The first and last slides announce a lesson, so they may name its terms.
    for number, slide in enumerate(build_slides(read_cells(lesson_id))[1:-1], 2):
        defined |= find_definitions(slide)
        for term in find_terms(slide.text) - defined:
            errors.setdefault(term, f"{term!r} is undefined on slide {number}: {slide.text[:50]!r}")
    assert not errors, "\n".join(errors.values())


def describe_result(cell, namespace, result):
    """Return the text of a cell's result without memory addresses, and a hash of each image."""
    stdout, value, figures = result
    images = [namespace[get_panel_name(cell)].image.value] if "panel" in get_tags(cell) else []
    for figure in figures:
        figure.savefig(file := BytesIO(), format="raw", dpi=40)
        images.append(file.getvalue())
    return re.sub(r"0x[0-9a-fA-F]+", "", stdout + value), [hash(bytes(image)) for image in images]


@pytest.mark.slow
@pytest.mark.parametrize("lesson_id", LESSONS)
def test_each_cell_gives_the_same_result_after_run_all(lesson_id):
    cells = shorten_simulations([c for c in read_cells(lesson_id) if c.cell_type == "code"])
    namespace, errors = execute_cells(cells), []
    with plt.rc_context():
        cl.use_style()
        for cell, result in zip(cells, namespace["cell_results"], strict=True):
            expected = describe_result(cell, namespace, result)
            # Each cell gets a copy, or an earlier cell would restore the names that it binds.
            copy = dict(namespace)
            if (actual := describe_result(cell, copy, execute_cell(cell, copy))) != expected:
                errors.append(f"{cell.source[:80]!r}\n  expected {expected}\n  actual {actual}")
    assert not errors, "\n".join(errors)

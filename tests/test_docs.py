"""The examples in the README and in docs/ run, and their relative links resolve."""

import re

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import chemlesson as cl
from chemlesson.audit.audit import CHECKS
from chemlesson_course.cli.audit import run_command
from tools.lessons import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def extract_examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(extract_examples, PAGES)), ids=lambda page: page.name)
def test_examples_print_the_output_in_their_comments(page, tmp_path, monkeypatch, capsys, recwarn):
    monkeypatch.chdir(tmp_path)
    for name in ("gasoline.csv", "mayonnaise.csv", "octane.csv"):
        pd.read_csv(ROOT / "data" / name).to_csv(name, sep=";", decimal=",", index=False)
    namespace = {}
    for example in extract_examples(page):
        exec(example, namespace)
        stdout = capsys.readouterr().out
        for expected_output in re.findall(r"^print\(.*  # (.*)", example, re.M):
            assert expected_output in stdout
    assert namespace["cl"] is cl
    assert [str(w.message) for w in recwarn if "marks a split" in str(w.message)] == []
    if page.name == "homework.md":
        for name in ("errors.png", "coefficients.png"):
            assert plt.imread(name).std() > 0, f"{name} is blank"


def write_minimal_files():
    """Write other spectra under the examples' file names, with no column but the response."""
    mixtures, mayonnaise = cl.simulate_mixtures(), cl.load("mayonnaise")
    for name in ("gasoline.csv", "octane.csv"):
        mixtures.X.assign(octane=mixtures.y).to_csv(name, index=False)
    mayonnaise.X.assign(oil=mayonnaise.y).to_csv("mayonnaise.csv", index=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["README.md", "docs/homework.md", "docs/audit.md"])
def test_examples_run_on_a_response_and_spectra_alone(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_minimal_files()
    # The guide says to leave `group` out if the file has no such column.
    exec("".join(extract_examples(ROOT / name)).replace(', group="sample"', ""), {})
    stdout = capsys.readouterr().out
    assert "40 samples" in stdout
    if name == "docs/homework.md":  # the undeclared replicates stay together in the test set
        n_rows, n_groups = re.search(r"On (\d+) test samples in (\d+) groups", stdout).groups()
        assert int(n_rows) == 3 * int(n_groups)


def test_recipes_for_preparing_data():
    guide = (ROOT / "docs/homework.md").read_text(encoding="utf-8")
    section = guide.partition("## Prepare the data")[2].partition("\n## ")[0]
    names = ["A12", "B3", "1.5% a", "1.5% b", "3% a"]
    X = pd.DataFrame({"M1": range(5)}, names, dtype=float)
    y = pd.Series(["QC", "cancer", "healthy", "benign", None], names)
    namespace = {"cl": cl, "pd": pd, "data": cl.Dataset(X, y), "names": {"M1": "citrate"}}
    namespace |= {"X": X.to_numpy(), "y": y.to_numpy()}
    *subsets, merged, grouped, derived, renamed, from_arrays = (
        eval(recipe, namespace) for recipe in re.findall(r" \| `(.+?)`", section)
    )
    assert list(map(len, subsets)) == [4, 2, 3, 4] and len(from_arrays) == 5
    assert merged.y.iloc[3] == "healthy" and grouped.groups.nunique() == 4
    assert derived.y.dropna().tolist() == [1.5, 1.5, 3] and list(renamed.X) == ["citrate"]


def test_audit_page_lists_every_check_and_flag(capsys):
    page = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
    with pytest.raises(SystemExit):
        run_command(["--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert flags == set(re.findall(r"--[a-z][a-z-]+", page))
    assert [name for name in CHECKS if f"| `{name}` |" not in page] == []


def test_readme_example_has_at_most_ten_lines():
    assert len([line for line in extract_examples(PAGES[0])[0].splitlines() if line]) <= 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_link_targets_exist(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_reference_lists_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in cl.__all__ if f"`{name}" not in reference] == []

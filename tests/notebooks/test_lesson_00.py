"""The claims of lesson 00."""

import re

import nbformat
import numpy as np
import pytest

import chemlesson as cl
from tests.notebooks.support import find_unshown_numbers, get_titles, parse_numbers
from tools.lessons import LESSONS


def test_numbers_in_the_prose_appear_in_a_cell():
    assert find_unshown_numbers("00") == set()


def test_overview_links_every_other_lesson():
    cells = nbformat.read(LESSONS["00"], 4).cells
    overview = next(cell for cell in cells if cell.source.startswith("## The lessons ahead"))
    actual = re.findall(r"\]\((\w+\.ipynb)\)", overview.source)
    assert actual == [path.name for path in LESSONS.values()][1:]


def test_two_concentrations_give_the_same_absorbance():
    pure = parse_numbers(get_titles("00", analyte=5, interferent=0))[2]
    mixed = parse_numbers(get_titles("00", analyte=3, interferent=10))[2]
    assert pure == 5 * 0.8 and mixed == pytest.approx(pure, rel=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_regression_fits_a_random_response_and_predicts_worse_than_the_mean(seed):
    X, X_new = (cl.simulate_mixtures(seed=seed + offset).X for offset in (100, 200))
    y, y_new = np.random.default_rng(seed).uniform(0, 10, (2, 40))
    coefficients = np.linalg.lstsq(X, y)[0]
    np.testing.assert_allclose(X @ coefficients, y, atol=1e-8)
    assert np.mean((y_new - X_new @ coefficients) ** 2) > y_new.var()


@pytest.mark.parametrize("seed", range(20))
def test_two_components_leave_only_the_simulated_noise(seed):
    mixtures = cl.simulate_mixtures(noise=0.02, seed=seed)
    residuals = cl.PCR(2).fit(mixtures.X, mixtures.y).residual_spectra(mixtures.X)
    assert np.std(np.asarray(residuals)) == pytest.approx(0.02, rel=0.1)

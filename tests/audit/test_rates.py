"""The audit's error rates, on the first studies of the table that the benchmark uses in full."""

from itertools import islice

import pytest

from benchmarks.studies import DESIGNS, FAULTS
from benchmarks.verdicts import audit_faulty_studies, audit_sound_studies

pytestmark = pytest.mark.slow


def test_most_sound_studies_get_no_warning():
    table = audit_sound_studies(range(len(DESIGNS)))
    assert table["has_no_warning"].mean() >= 0.8 and table["has_failed"].mean() <= 0.02
    assert table.loc[table["has_classes"], "label_noise"].eq("warning").mean() <= 0.1
    assert table["stability"].eq("warning").mean() <= 0.1


@pytest.mark.parametrize("inject", FAULTS, ids=lambda inject: inject.__name__)
def test_a_gross_fault_is_caught(inject):
    """With a true rate of 90%, fewer than 7 of 10 are caught about once in 80 tables."""
    statuses = (audit_faulty_studies(inject, [index]).item() for index in range(10))
    caught = (status for status in statuses if status in ("warning", "fail"))
    assert len(list(islice(caught, 7))) == 7  # the later studies could not change the result

"""The audit as a classifier: its false alarms on sound studies, and its misses on faulty ones."""

import pandas as pd

import chemlesson as cl
from benchmarks.studies import FAULTS, simulate_faulty_study, simulate_sound_study
from benchmarks.timing import print_header, print_row

N_SOUND_STUDIES, N_FAULTY_STUDIES = 240, 40


def audit_study(design, data, test):
    """Return the design, and the status of each check."""
    return design._asdict() | cl.audit_model(data, test=test).findings["status"].to_dict()


def audit_sound_studies(indices):
    """Return the statuses, and whether any check but `chance` warns or fails."""
    table = pd.DataFrame(audit_study(*simulate_sound_study(index)) for index in indices)
    statuses = table.drop(columns="chance")
    has_no_warning = ~statuses.isin(["warning", "fail"]).any(axis=1)
    return table.assign(
        has_no_warning=has_no_warning, has_failed=statuses.isin(["fail"]).any(axis=1)
    )


def audit_faulty_studies(inject, indices):
    """Return the status of the check that must catch the fault."""
    table = pd.DataFrame(audit_study(*simulate_faulty_study(inject, index)) for index in indices)
    return table[FAULTS[inject][0]]


def main():
    table = audit_sound_studies(range(N_SOUND_STUDIES))
    print_header("Sound studies", "Studies", "Count", "No warning", "A fail", "`chance` fails")
    subsets = [("all", table), *table.groupby(["kind", "is_strong"]), *table.groupby("n_samples")]
    for name, rows in subsets:
        rates = [rows["has_no_warning"], rows["has_failed"], rows["chance"] == "fail"]
        print_row(name, len(rows), *(f"{rate.mean():.1%}" for rate in rates))
    print_header("Warnings and fails on sound studies", "Check", "Rate")
    for name, rate in table.isin(["warning", "fail"]).mean().items():
        if rate:
            print_row(name, f"{rate:.1%}")
    print_header("Faulty studies", "Fault", "Check", "Warning or fail", "Fail")
    for inject, (check, _) in FAULTS.items():
        statuses = audit_faulty_studies(inject, range(N_FAULTY_STUDIES))
        rates = [statuses.isin(["warning", "fail"]).mean(), (statuses == "fail").mean()]
        print_row(inject.__name__.removeprefix("inject_"), check, *(f"{r:.0%}" for r in rates))

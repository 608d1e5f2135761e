"""Measure the time and peak memory of `read_table` against pandas, and time the import."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

import chemlesson as cl
from benchmarks.timing import (
    format_ms,
    format_ratio,
    measure_seconds,
    print_header,
    print_row,
    simulate_spectra,
)

SHAPES = [(40, 410), (114, 824), (2000, 1000), (200, 10_000), (20_000, 20), (100_000, 20)]
MIN_BYTES_FOR_MEMORY = 1_000_000  # below this, the allocator's granularity dominates
READ_ON_SIGNAL = """
import sys, chemlesson
read_table = chemlesson.read_table
print(flush=True)
input()
read_table(sys.argv[1], target="y")
"""


def measure_peak_bytes(path):
    """Return the peak resident memory that reading adds to a new process, sampled every 0.5 ms."""
    command = [sys.executable, "-c", READ_ON_SIGNAL, path]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        baseline = peak = process.memory_info().rss
        process.stdin.write(b"\n")
        process.stdin.close()
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.0005)
    assert process.returncode == 0
    return peak - baseline


def main():
    columns = "Table", "CSV", "Decimal commas", "xlsx", "Peak memory / CSV size"
    print_header("read_table (ms), with pandas in parentheses", *columns)
    with TemporaryDirectory() as directory:
        csv_path, decimal_comma_path, xlsx_path = (
            Path(directory, name) for name in ("a.csv", "b.csv", "c.xlsx")
        )
        for n_samples, n_variables in SHAPES:
            X, y = simulate_spectra(n_samples, n_variables)
            table = pd.DataFrame(X, columns=range(900, 900 + n_variables)).assign(y=y).round(6)
            table.to_csv(csv_path)
            table.to_csv(decimal_comma_path, sep=";", decimal=",")
            table.to_excel(xlsx_path)
            pandas_readers = {
                csv_path: pd.read_csv,
                decimal_comma_path: partial(pd.read_csv, sep=";", decimal=","),
                xlsx_path: partial(pd.read_excel, engine="calamine"),
            }
            cells = []
            for path, pandas_reader in pandas_readers.items():
                read = partial(cl.read_table, path, target="y")
                assert read().X.shape == (n_samples, n_variables)
                seconds = measure_seconds(read)
                pandas_seconds = measure_seconds(partial(pandas_reader, path))
                cells.append(f"{format_ms(seconds)} ({format_ms(pandas_seconds)})")
            size = csv_path.stat().st_size
            is_large = size >= MIN_BYTES_FOR_MEMORY
            cells.append(format_ratio(measure_peak_bytes(csv_path) / size) if is_large else "")
            print_row(f"{n_samples:,} × {n_variables:,}", *cells)

    print_header("Starting Python and importing (ms)", "Import", "Time")
    for modules in ("chemlesson", "pandas, sklearn.cross_decomposition"):
        command = [sys.executable, "-c", f"import {modules}"]
        print_row(
            f"`{modules}`",
            format_ms(measure_seconds(partial(subprocess.run, command, check=True), 6)),
        )

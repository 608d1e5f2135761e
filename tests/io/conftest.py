import pytest

import chemlesson as cl
from chemlesson.io import parsing


@pytest.fixture(params=[parsing.MIN_WIDE_COLUMNS, 1], ids=["default", "as one column"])
def read(tmp_path, monkeypatch, request):
    """Return a function that saves text to a file and reads it, with target "fat" by default."""
    monkeypatch.setattr(parsing, "MIN_WIDE_COLUMNS", request.param)

    def read_text(text, file_encoding="utf-8", **options):
        (tmp_path / "lab.csv").write_bytes(text.encode(file_encoding))
        return cl.read_table(tmp_path / "lab.csv", **{"target": "fat"} | options)

    return read_text

import pytest

import chemlesson as cl


@pytest.fixture
def read_text(tmp_path):
    """Return a function that saves text to a file and reads it, with target "fat" by default."""

    def write_and_read(text, file_encoding="utf-8", **options):
        (tmp_path / "lab.csv").write_bytes(text.encode(file_encoding))
        return cl.read_table(tmp_path / "lab.csv", **{"target": "fat"} | options)

    return write_and_read

"""`python start.py site` runs the build in the user's working directory."""

import sys
from pathlib import Path

from tools import bootstrap


def test_directory_is_relative_to_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(bootstrap, "PYTHON", Path(sys.executable))
    monkeypatch.setattr(bootstrap, "install_requirements", lambda requirements_file: None)
    monkeypatch.setenv("PYTHONPATH", "")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tools.py").write_text("raise SystemError  # a user's module, never imported")
    bootstrap.run_command(["site", "course", "--lessons", "08"])
    pages = {path.relative_to(tmp_path / "course").as_posix() for path in tmp_path.rglob("*.html")}
    assert pages == {
        "index.html",
        *(f"{language}/{stem}.html" for language in ("en", "zh") for stem in ("index", "08_audit")),
    }

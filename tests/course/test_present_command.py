"""`chemlesson present` finds its lesson, and explains what it cannot present."""

import asyncio
import socket
from queue import Queue

import pytest

from chemlesson_course.cli import present
from chemlesson_course.cli.main import main
from tools.lessons import LESSONS


@pytest.fixture
def interrupt_when_serving(monkeypatch):
    """Replace the server by a URL, and the wait for Ctrl+C by Ctrl+C."""

    async def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(present, "start_server", lambda _, port, language: f"URL with port {port}")
    monkeypatch.setattr(asyncio.Event, "wait", interrupt)


@pytest.mark.parametrize("lesson", ["4", "04", "04_repeated_cv", "04_repeated_cv.ipynb"])
def test_lesson_is_found_by_number_or_file_name(lesson, interrupt_when_serving, capsys):
    main(["present", lesson, "--no-browser"])
    assert capsys.readouterr().out.startswith("04 · Repeated cross-validation\n")


def test_browser_opens_the_url(interrupt_when_serving, monkeypatch):
    opened_urls = Queue()
    monkeypatch.setattr("webbrowser.open", opened_urls.put)
    main(["present", "0", "--port", "8123"])
    assert opened_urls.get(timeout=30) == "URL with port 8123"


@pytest.mark.parametrize(
    ("lesson", "expected_message"),
    [
        ("12", "There is no lesson '12'"),
        ("", "There is no lesson ''"),
        ("8", "08 · Audit your own model has no slides"),
        ("my-lessons/04_repeated_cv.ipynb", "Slides come from the shipped lessons"),
    ],
)
def test_lesson_without_slides_gets_the_list(lesson, expected_message, interrupt_when_serving):
    with pytest.raises(SystemExit, match=expected_message) as exit_info:
        main(["present", lesson, "--no-browser"])
    listed_ids = [line.split()[0] for line in str(exit_info.value).splitlines()[2:]]
    assert listed_ids == [lesson_id for lesson_id in LESSONS if lesson_id != "08"]


def test_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(SystemExit, match=f"Cannot use --port {port}"):
            main(["present", "04", "--no-browser", "--port", str(port)])


def test_port_out_of_range_is_reported(capsys):
    with pytest.raises(SystemExit):
        main(["present", "04", "--port", "70000"])
    assert "--port must be between 0 and 65535; got 70000" in capsys.readouterr().err

"""Serve the slides of a lesson and the frames of its panels, on loopback and behind a token."""

import secrets
from asyncio import wrap_future
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from nbformat import NotebookNode
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from chemlesson.translation import Language
from chemlesson_course.controls import describe_controls, get_values
from chemlesson_course.html import encode_data_uri, render_template
from chemlesson_course.notebook import load_panels
from chemlesson_course.slides.deck import build_slides

HOST = "127.0.0.1"
# One thread executes the lesson's cells and draws the frames, and the page loads meanwhile.
_PANEL_EXECUTOR = ThreadPoolExecutor(max_workers=1)


class _Handler(RequestHandler):
    """Serves the page and the status, and refuses a request without the token."""

    def prepare(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        token = self.get_query_argument("token", "")
        if not secrets.compare_digest(token.encode(), self.settings["token"].encode()):
            self.set_status(403)
            self.finish("Open the whole address that `chemlesson present` printed, with its token.")

    async def get(self, *groups: str) -> None:
        self.write(self.settings["page"] if self.request.path == "/" else {"is_running": True})


class _PanelHandler(_Handler):
    async def get(self, *groups: str) -> None:
        try:
            self.write(await wrap_future(_PANEL_EXECUTOR.submit(self._render_panel, *groups)))
        except Exception as error:  # from the lesson's code or a wrong index; the slide displays it
            self.write({"error": f"{type(error).__name__}: {error}"})

    def _render_panel(self, name: str, frame_suffix: str | None) -> dict[str, str]:
        """Return the controls of the panel `name`, or the frame for the indices in the query."""
        controls = describe_controls(panel := self.settings["get_panels"]()[name])
        if not frame_suffix:
            return {"html": render_template("controls.html.jinja", controls=controls.values())}
        indices = map(int, self.get_query_arguments("index"))
        frame = panel.render_frame(**get_values(controls, indices))
        return {"src": encode_data_uri(frame.png, "image/png"), "alt": frame.alt_text}


def start_server(cells: list[NotebookNode], port: int, language: Language = "en") -> str:
    """Serve the slides of a lesson's `cells` on the running event loop, and return their URL.

    With `port` 0, the system selects a free port. Raises OSError if `port` is not available.
    """
    sockets, token = bind_sockets(port, HOST), secrets.token_hex(24)
    slides = build_slides(cells, language)
    panel_pattern = "|".join(slide.panel_name for slide in slides if slide.kind == "panel")
    application = Application(
        [("/(?:status)?", _Handler), (f"/panels/({panel_pattern})(/frame)?", _PanelHandler)],
        log_function=lambda handler: None,  # the default logs URLs, which hold the token
        page=render_template("slides/page.html.jinja", language, slides=slides),
        get_panels=cache(lambda: load_panels(cells)),
        token=token,
    )
    HTTPServer(application).add_sockets(sockets)
    return f"http://{HOST}:{sockets[0].getsockname()[1]}/?token={token}"

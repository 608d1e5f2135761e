"""Serve the slides of a lesson and the images of its panels, on loopback and behind a token."""

import base64
import secrets
from concurrent.futures import ThreadPoolExecutor

from nbformat import NotebookNode
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler

from chemlesson.translation import Language
from chemlesson_course.slides.controls import describe_control
from chemlesson_course.slides.deck import build_slides
from chemlesson_course.slides.page import render_controls, render_page
from chemlesson_course.slides.panels import PanelLoader

HOST = "127.0.0.1"
# One thread executes the lesson's cells in order, and the page loads while it computes.
_PANEL_EXECUTOR = ThreadPoolExecutor(max_workers=1)


class _Handler(RequestHandler):
    """Refuses a request without the token. Every route derives from it."""

    def prepare(self) -> None:
        token = self.get_query_argument("token", "")
        if not secrets.compare_digest(token.encode(), self.settings["token"].encode()):
            self.set_status(403)
            self.finish("Open the whole address that `chemlesson present` printed, with its token.")

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")


class _NotFoundHandler(_Handler):
    def get(self) -> None:
        raise HTTPError(404)


class _PageHandler(_Handler):
    def get(self) -> None:
        self.write(self.settings["page"])


class _StatusHandler(_Handler):
    def get(self) -> None:
        self.write({"is_running": True})


class _PanelHandler(_Handler):
    async def get(self, cell_index: str, frame_suffix: str | None) -> None:
        respond = self._render_frame if frame_suffix else self._render_controls
        try:
            self.write(
                await IOLoop.current().run_in_executor(_PANEL_EXECUTOR, respond, int(cell_index))
            )
        except HTTPError:
            raise
        except Exception as error:  # from the lesson's code; the slide displays it
            self.write({"error": f"{type(error).__name__}: {error}"})

    def _render_controls(self, cell_index: int) -> dict[str, str]:
        panel = self.settings["loader"].load_panel(cell_index)
        return {"html": render_controls(map(describe_control, panel.controls.values()))}

    def _render_frame(self, cell_index: int) -> dict[str, str]:
        panel = self.settings["loader"].load_panel(cell_index)
        indices = self.get_query_arguments("index")
        try:
            values = {
                name: describe_control(widget).values[int(index)]
                for (name, widget), index in zip(panel.controls.items(), indices, strict=True)
            }
        except (ValueError, IndexError) as error:
            raise HTTPError(400) from error
        frame = panel.render_frame(**values)
        data_uri = f"data:image/png;base64,{base64.b64encode(frame.png).decode()}"
        return {"src": data_uri, "alt": frame.alt_text}


def start_server(notebook: NotebookNode, port: int, language: Language = "en") -> str:
    """Serve the slides of `notebook` on the running event loop, and return their URL.

    With `port` 0, the system selects a free port. Raises OSError if `port` is not available.
    """
    sockets = bind_sockets(port, HOST)
    slides, loader, token = build_slides(notebook), PanelLoader(notebook), secrets.token_hex(24)
    panel_pattern = "|".join(str(slide.cell_index) for slide in slides if slide.kind == "panel")
    application = Application(
        [
            ("/", _PageHandler),
            ("/status", _StatusHandler),
            (f"/panels/({panel_pattern})(/frame)?", _PanelHandler),
        ],
        default_handler_class=_NotFoundHandler,
        log_function=lambda handler: None,  # the default logs URLs, which hold the token
        page=render_page(slides, language),
        loader=loader,
        token=token,
    )
    HTTPServer(application).add_sockets(sockets)
    return f"http://{HOST}:{sockets[0].getsockname()[1]}/?token={token}"

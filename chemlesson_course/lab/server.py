"""The Jupyter server of the lessons: its start page, page configuration and spare kernel."""

import re
from functools import partial
from typing import Any, ClassVar

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import ApiPath
from jupyterlab.labapp import LabApp

from chemlesson_course.lab import autorun

KERNEL_NAME = "python3"
# A spare kernel that started at once would compete for the CPU with the lesson that is opening.
SPARE_KERNEL_DELAY_SECONDS = 5


class LessonServer(ServerApp):
    """Adds to the user's configuration, and keeps one kernel ready for the next lesson."""

    start_url: ClassVar[str]
    extension_config: ClassVar[dict[str, Any]]
    _spare_kernel_id: str | None = None

    def init_server_extensions(self) -> None:
        super().init_server_extensions()  # loads LabApp's configuration files
        configured_url = (self.config.LabApp | self.config.ServerApp).get("default_url")
        LabApp.serverapp_config |= {"default_url": configured_url or self.start_url}

    def init_webapp(self) -> None:
        super().init_webapp()
        settings, sessions = self.web_app.settings, self.session_manager
        user_hook = settings.get("page_config_hook") or (lambda handler, config: config)
        settings["page_config_hook"] = lambda handler, config: autorun.extend_page_config(
            user_hook(handler, config), self.extension_config
        )
        sessions.create_session = partial(self._create_session, sessions.create_session)
        self.io_loop.add_callback(self._start_spare_kernel)

    async def _start_spare_kernel(self) -> None:
        if self._stopping:  # the kernels are being shut down, and this one would outlive the server
            return
        arguments = [f"--IPKernelApp.code_to_run={autorun.PRELOAD_CODE}"]
        self._spare_kernel_id = await self.kernel_manager.start_kernel(
            path=ApiPath(""), kernel_name=KERNEL_NAME, extra_arguments=arguments
        )

    async def _create_session(self, create_session: Any, **options: Any) -> dict[str, Any]:
        """Give the spare kernel to a lesson. If it has been shut down, a new kernel starts."""
        # JupyterLab starts a session under a random file name in the notebook's directory, and
        # sends the real one as `name`. The spare kernel's working directory is the root.
        lesson_name = re.sub(r"_new\d+\.ipynb$", ".ipynb", options.get("name") or "")
        is_lesson = "/" not in options["path"] and lesson_name in self.extension_config["lessons"]
        if is_lesson and options.get("kernel_name") == KERNEL_NAME:
            options["kernel_id"] = options.get("kernel_id") or self._spare_kernel_id
        if self._spare_kernel_id and options.get("kernel_id") == self._spare_kernel_id:
            self._spare_kernel_id = None
            self.io_loop.call_later(SPARE_KERNEL_DELAY_SECONDS, self._start_spare_kernel)
        return await create_session(**options)

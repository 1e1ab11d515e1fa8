"""An X server with a window manager, so that no test touches the user's desktop."""

import contextlib
import os
import subprocess

from tests.support.programs import require


@contextlib.contextmanager
def _running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


@contextlib.contextmanager
def virtual_display(size="1280x900"):
    """Yields the environment variables that put a program on it."""
    server = [
        require("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        f"{size}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    manager = [require("openbox"), "--sm-disable", "--startup", "echo ready"]
    with _running(server) as number:
        variables = {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb", "QT_QPA_PLATFORMTHEME": "none"}
        with _running(manager, env=os.environ | variables):
            yield variables

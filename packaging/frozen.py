"""Where a bundle starts: it stands in for the `rote` script, and for the Python that runs Rote's children."""

import os
import runpy
import ssl
import sys
from pathlib import Path

import certifi


def prepare_environment() -> None:
    # The bundle's libraries are for this process. A browser or a file manager would crash on them.
    for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # So Rote's own children find them afresh.
    os.environ["MONTY_BIN"] = str(next(Path(__file__).parent.glob("programs/monty*")))
    # The bundled OpenSSL looks for certificates where the system that built it kept them.
    trusted = ssl.get_default_verify_paths()
    if sys.platform != "win32" and not (trusted.cafile or trusted.capath):
        os.environ.setdefault("SSL_CERT_FILE", certifi.where())


prepare_environment()
match sys.argv[1:]:
    case ["-P", "-m", module, *arguments] if module.startswith(("app.", "dispatcher.", "agents.")):
        sys.argv[1:] = arguments
        runpy.run_module(module, run_name="__main__")
    case _:
        from app.main import main

        sys.exit(main())

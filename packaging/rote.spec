# PyInstaller's recipe for every system: run it with packaging/bundle.
# The branches for Windows and macOS have not been run yet.

import re
import shutil
import sys
import sysconfig
import tomllib
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from app.desktop.launcher import APP_ID, ICON, desktop_entry

ROOT = Path(SPECPATH).parent
UNWANTED = re.compile(
    r"virtualkeyboard"  # It is under the GPL.
    r"|qt6?pdf|qpdf|qgtk3|^lib(gtk|gdk|atk|atspi|pango|cairo|epoxy)"  # Plugins that Rote has no use for.
    r"|^lib(stdc\+\+|gcc_s|gbm)\.so",  # A newer system's graphics drivers need its own.
    re.IGNORECASE,
)

WHEEL = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]["targets"]["wheel"]

own_files = [
    path.relative_to(ROOT)
    for package in WHEEL["packages"]
    for path in (ROOT / package).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]
# Agents, commands and children are imported by name, so every module is named here.
own_modules = [
    ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    for path in own_files
    if path.suffix == ".py" and "migrations" not in path.parts
]


def icon(suffix, pixels):
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(pixels, pixels))
    file = str(Path(workpath, f"rote.{suffix}"))
    if not reader.read().save(file):
        raise SystemExit(f"Qt could not write {file}.")
    return file


analysis = Analysis(
    ["frozen.py"],
    pathex=[str(ROOT)],
    binaries=[(shutil.which("monty", path=sysconfig.get_path("scripts")), "programs")],
    datas=[
        # With the sources: Alembic runs the migrations from theirs, and a judge is named for its code.
        *((str(ROOT / path), str(path.parent)) for path in own_files),
        *((str(ROOT / source), place) for source, place in WHEEL["force-include"].items()),
        # The agents' entry points, and every library's version and licence.
        *copy_metadata("rote-assistant", recursive=True),
        *collect_data_files("trafilatura"),
        *collect_data_files("tzdata"),
    ],
    # These libraries import their parts by name too.
    hiddenimports=[
        *own_modules,
        "pg8000",
        "pydantic_monty._binary",
        *collect_submodules("openai.resources.chat"),
        *collect_submodules("tzdata"),
    ],
    excludes=["readline", "tkinter", "setuptools"],
)
analysis.binaries = [entry for entry in analysis.binaries if not UNWANTED.search(entry[0])]
analysis.datas = [entry for entry in analysis.datas if not UNWANTED.search(entry[0])]
modules = PYZ(analysis.pure)


def program(name, **options):
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, upx=False, **options)


if sys.platform == "win32":
    picture = icon("ico", 256)
    programs = [program("rote", icon=picture), program("rotew", icon=picture, console=False)]
else:
    programs = [program("rote", console=sys.platform != "darwin")]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="rote", upx=False)

built = Path(DISTPATH, "rote")
shutil.copy(ROOT / "LICENSE", built)
if sys.platform == "linux":
    (built / f"{APP_ID}.desktop").write_text(desktop_entry(["rote"], icon=APP_ID))
    shutil.copy(ICON, built / f"{APP_ID}.svg")
elif sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Rote.app",
        icon=icon("icns", 512),
        bundle_identifier=APP_ID,
        version=version("rote-assistant"),
        info_plist={"NSCameraUsageDescription": "Rote takes a photo when you ask for one."},
    )

"""The agent, and the editors that it can drive."""

import os
import shutil
from importlib.resources import files
from typing import Literal, get_args

from dispatcher.sdk import Agent

Program = Literal["code", "code-insiders", "code-oss", "codium", "code-server"]
EXAMPLES = files("agents.code") / "examples"
# On macOS an editor's command is not on the PATH until the user puts it there.
_BUNDLES = [
    f"/Applications/{name}.app/Contents/Resources/app/bin" for name in ("Visual Studio Code", "VSCodium")
]


def installed() -> dict[str, str]:
    """The path of each editor's command."""
    folders = os.pathsep.join([*os.get_exec_path(), *_BUNDLES])
    return {name: path for name in get_args(Program) if (path := shutil.which(name, path=folders))}


def missing() -> str:
    if installed():
        return ""
    return "That needs VS Code, VSCodium or code-server. Install one, with its command on the PATH."


agent = Agent("code", "⚛️", "VS Code", examples=EXAMPLES / "editing.txt", needs=missing)

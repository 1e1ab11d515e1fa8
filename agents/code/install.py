"""@code install: packs the extension, and hands it to each editor's own command."""

import asyncio
import json
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from agents.code import channel
from agents.code.agent import Program, agent, installed, missing
from dispatcher.sdk import Card, Context, Plan, Problem, one_line

SECONDS = 120
_HERE = Path(__file__).parent
# A wheel carries a copy of what a checkout has in packaging/.
_SOURCES = (_HERE / "extension", _HERE.parents[1] / "packaging" / "vscode")


@agent.commands.add("install", setup="VS Code extension")
async def install(ctx: Context, editor: Program | None = None) -> Plan:
    """Install or update Rote's extension in this editor, or in each that is installed."""
    programs = [path for name, path in installed().items() if editor in (None, name)]
    if not programs:
        raise Problem(missing() or f"{editor} is not on the PATH.")

    async def run() -> str:
        await asyncio.to_thread(_install, programs)
        return "Installed Rote's extension. If an open window does not answer, reload it."

    warning = "It lets programs that run as you, and no other user's, drive the editor."
    return Plan(Card(text="Install Rote's VS Code extension", details=programs, warnings=[warning]), run)


def pack(target: Path) -> None:
    """Write the .vsix. Editors read only its `extension` folder; the rest of the format is for galleries."""
    source = next(folder for folder in _SOURCES if folder.is_dir())
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        for name in ("package.json", "extension.js"):
            archive.write(source / name, f"extension/{name}")
        archive.writestr("extension/channel.json", json.dumps({"folder": str(channel.folder())}))


def _install(programs: Iterable[str]) -> None:
    with tempfile.TemporaryDirectory() as work:
        pack(package := Path(work) / "rote.vsix")
        for program in programs:
            try:
                subprocess.run(
                    [program, "--install-extension", package, "--force"],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=SECONDS,
                    check=True,
                )
            except subprocess.CalledProcessError as error:
                said = one_line(error.output.decode(errors="replace"))[-300:]
                raise Problem(f"{program} did not install the extension: {said}") from None
            except subprocess.TimeoutExpired:
                raise Problem(f"{program} did not finish in {SECONDS} seconds.") from None
            except OSError as error:
                raise Problem(f"I can't run {program}: {error.strerror}.") from None

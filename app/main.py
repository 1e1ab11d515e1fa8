"""The `rote` command. It imports nothing heavy until it knows what is wanted."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from dispatcher.profile import Profile

NO_DISPLAY = (
    'There is no display to open a window on. In a terminal, use: rote ask "add milk to the grocery list"'
)


def _profile(name: str) -> Profile:
    try:
        return Profile.named(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"“{text}” is not a time like 2027-03-10T09:15") from None


def build_parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--profile", type=_profile, default=argparse.SUPPRESS, metavar="NAME", help="use this profile"
    )
    parser = argparse.ArgumentParser(
        "rote",
        parents=[shared],
        description="An assistant that learns your requests by heart. With no command, opens the window.",
    )
    parser.add_argument("--version", action="store_true", help="print Rote's version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, does: str, *, json: bool = False, requests: bool = False
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, parents=[shared], help=does, description=does)
        if json or requests:
            sub.add_argument("--json", action="store_true", help="print one line of JSON for each input")
        if requests:
            sub.add_argument("--now", type=_time, metavar="TIME", help="take this local ISO time as now")
            sub.add_argument("text", nargs="*", metavar="TEXT", help="with none, each line of standard input")
        return sub

    command("quick", "open the quick-ask popup")
    command("tray", "start in the tray, with no window")
    ask = command("ask", "handle a request or an @command", requests=True)
    ask.add_argument("--yes", action="store_true", help="accept whatever is proposed")
    translate = command("translate", "translate only: nothing is run, asked or learned", requests=True)
    translate.add_argument("--no-model", action="store_true", help="use no language model")
    command("replay", "measure learning on a corpus of JSON Lines", json=True).add_argument(
        "file", type=Path, metavar="FILE"
    )
    model = command("model", "download and prepare the embedded models")
    model.add_argument("verb", choices=["install"])
    model.add_argument("name", nargs="?", metavar="NAME", help="a GGUF file or a hub name")
    command("doctor", "check the display, models, keyring, accounts, database and agents")
    command("backup", "copy the profile into one file, without its secrets").add_argument(
        "file", type=Path, nargs="?", default=Path(), metavar="FILE", help="a new file, or a folder for one"
    )
    command("restore", "put a backup in the profile's place, and keep the profile beside it").add_argument(
        "file", type=Path, metavar="FILE"
    )
    if sys.platform == "linux":
        command("menu", "add Rote to the desktop's menu")
    return parser


def has_display() -> bool:
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(map(os.environ.get, displays))


def main(argv: Sequence[str] | None = None) -> int:
    # Loading makes many objects that stay, and collecting meanwhile doubles its time.
    gc.set_threshold(1_000_000)
    # The judge's matrices are small, and BLAS threads stall on busy cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = build_parser().parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(f"Rote {version('rote-assistant')}")
        return 0
    arguments.profile = getattr(arguments, "profile", None) or Profile.named()
    if arguments.command not in (None, "quick", "tray"):
        from app.terminal.run import run

        status = run(arguments)
        gc.freeze()  # Spares the exit a last collection.
        return status
    if not has_display():
        print(NO_DISPLAY, file=sys.stderr)
        return 1
    from app import gui

    return gui.run(arguments.profile, arguments.command or "window")

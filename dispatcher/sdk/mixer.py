"""The volume of the system's default output."""

import asyncio
import os
import re
import subprocess
import sys
from typing import Literal, NamedTuple

from dispatcher.sdk.results import Problem

_SECONDS = 3


class Volume(NamedTuple):
    level: int
    muted: bool


async def system_volume(level: int | None = None, muted: bool | None = None) -> Volume:
    """Set what is given, and tell how things then stand."""
    return await asyncio.to_thread(_change, level, muted)


def step_volume(level: int, direction: Literal["up", "down"], amount: int) -> int:
    # Some outputs go past 100, and "up" must not bring those down.
    return max(level, min(level + amount, 100)) if direction == "up" else max(level - amount, 0)


if sys.platform == "win32":

    def _change(level: int | None, muted: bool | None) -> Volume:
        import comtypes
        from pycaw.pycaw import AudioUtilities

        try:
            comtypes.CoInitialize()  # Each thread needs its own.
            output = AudioUtilities.GetSpeakers().EndpointVolume
            if level is not None:
                output.SetMasterVolumeLevelScalar(level / 100, None)
            if muted is not None:
                output.SetMute(muted, None)
            return Volume(round(output.GetMasterVolumeLevelScalar() * 100), bool(output.GetMute()))
        except (comtypes.COMError, OSError) as error:
            raise Problem("I can't reach the system's volume: there is no sound output.") from error

elif sys.platform == "darwin":

    def _change(level: int | None, muted: bool | None) -> Volume:
        if level is not None:
            _run("osascript", "-e", f"set volume output volume {level:d}")
        if muted is not None:
            _run("osascript", "-e", f"set volume output muted {str(muted).lower()}")
        settings = _run("osascript", "-e", "get volume settings")
        return Volume(_loudest(r"output volume:(\d+)", settings), "output muted:true" in settings)

else:

    def _change(level: int | None, muted: bool | None) -> Volume:
        """Both PulseAudio and PipeWire answer pactl."""
        sink = "@DEFAULT_SINK@"
        if level is not None:
            _run("pactl", "set-sink-volume", sink, f"{level:d}%")
        if muted is not None:
            _run("pactl", "set-sink-mute", sink, f"{muted:d}")
        channels = _run("pactl", "get-sink-volume", sink)
        return Volume(_loudest(r"(\d+)%", channels), "yes" in _run("pactl", "get-sink-mute", sink))


def _loudest(pattern: str, report: str) -> int:
    if not (levels := re.findall(pattern, report)):
        raise Problem("This sound output has no volume that a program can set.")
    return max(map(int, levels))


def _run(*command: str) -> str:
    english = os.environ | {"LC_ALL": "C"}
    try:
        done = subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS, env=english)
    except FileNotFoundError:
        raise Problem(f"I need the {command[0]} program to change the system's volume.") from None
    except (OSError, subprocess.SubprocessError) as error:
        raise Problem("I can't reach the system's volume: its sound server does not answer.") from error
    return done.stdout.decode(errors="replace")

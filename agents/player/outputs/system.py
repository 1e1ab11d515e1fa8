"""The system's volume, through pactl, which both PulseAudio and PipeWire answer."""

import asyncio
import os
import re
import subprocess

from agents.player.outputs.output import Output
from dispatcher.sdk import AudioOrder, Problem

SECONDS = 3


async def change(order: AudioOrder) -> Output:
    return await asyncio.to_thread(_change, order)


def _change(order: AudioOrder) -> Output:
    if order.volume is not None:
        _pactl("set-sink-volume", f"{order.volume}%")
    if order.muted is not None:
        _pactl("set-sink-mute", str(int(order.muted)))
    volume = max(map(int, re.findall(r"(\d+)%", _pactl("get-sink-volume"))), default=None)
    return Output("system", "the system", change, volume=volume, muted="yes" in _pactl("get-sink-mute"))


def _pactl(verb: str, *values: str) -> str:
    command = ["pactl", verb, "@DEFAULT_SINK@", *values]
    english = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(
            command, capture_output=True, check=True, timeout=SECONDS, env=english
        ).stdout.decode()
    except FileNotFoundError:
        raise Problem("I need the pactl program to change the system's volume.") from None
    except (OSError, subprocess.SubprocessError) as error:
        raise Problem("I can't reach the system's volume: its sound server does not answer.") from error

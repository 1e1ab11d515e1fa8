"""Taking a photo or a screenshot, with the devices that the window lends."""

import asyncio
from datetime import datetime
from itertools import count
from pathlib import Path

from agents.photo.agent import agent, gallery, pictures_folder
from dispatcher.sdk import Action, Answer, Context, Duration, Effect, Plan, Problem, describe_duration

LONGEST_DELAY_SECONDS = 60


class TakePhoto(Action):
    """Take a photo with the camera, after a preview."""


class TakeScreenshot(Action):
    """Take a screenshot of the whole screen."""

    delay: Duration | None = None


@agent.outside(Effect.PASSING)
async def take_photo(action: TakePhoto, ctx: Context) -> Plan:
    async def run() -> Answer:
        path = await _new_file(ctx, "Camera", "Photo", ".jpg")
        return _saved(path, ctx.now) if await ctx.host.capture("camera", path) else "No photo was taken."

    return Plan("Open the camera, to take a photo", run)


@agent.outside(Effect.PASSING)
async def take_screenshot(action: TakeScreenshot, ctx: Context) -> Plan:
    seconds = action.delay.seconds if action.delay else 0
    if seconds > LONGEST_DELAY_SECONDS:
        raise Problem(f"A screenshot can wait up to {describe_duration(LONGEST_DELAY_SECONDS)}.")

    async def run() -> Answer:
        await asyncio.sleep(seconds if ctx.window_running else 0)
        path = await _new_file(ctx, "Screenshots", "Screenshot", ".png")
        return _saved(path, ctx.now) if await ctx.host.capture("screen", path) else "No screenshot was taken."

    return Plan(f"Take a screenshot{f' in {describe_duration(seconds)}' if seconds else ''}", run)


async def _new_file(ctx: Context, album: str, name: str, suffix: str) -> Path:
    folder, stem = await ctx.store.read(pictures_folder) / album, f"{name} {ctx.now:%Y-%m-%d %H.%M.%S}"
    paths = (folder / f"{stem}{f' ({number})' * (number > 1)}{suffix}" for number in count(1))
    try:
        return await asyncio.to_thread(next, (path for path in paths if not path.exists()))
    except OSError as error:
        raise Problem(f"I can't open the folder {folder}: {error.strerror}.") from error


def _saved(path: Path, now: datetime) -> Answer:
    return gallery(f"Saved in {path.parent}.", "Saved the picture.", [(path, now)])

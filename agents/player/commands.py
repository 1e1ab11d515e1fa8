"""The @player commands."""

from pathlib import Path

from platformdirs import user_music_dir
from sqlalchemy import Connection

from agents.player import scanning
from agents.player.agent import agent, indexing, music_folder
from agents.player.selection import no_folder
from agents.player.services import SEARCHES, Service, chosen_service
from dispatcher.sdk import Answer, Context, Form, FormField, Problem


@agent.commands.add("folder", setup="Music folder")
async def choose_folder(ctx: Context, folder: Path | None = None) -> Answer:
    """Choose the folder that holds your music, and index it."""
    if folder is None:
        current = await ctx.store.read(music_folder.get)
        field = FormField(name="folder", label="Folder", kind="folder", default=current or user_music_dir())
        filled = await ctx.host.fill(Form(title="Music folder", fields=[field]))
        if not filled or not filled["folder"].strip():
            return f"Your music folder is {current}." if current else "No music folder is set."
        folder = _absolute(filled["folder"])
    return await _index(ctx, folder)


@agent.commands.add("rescan")
async def rescan(ctx: Context) -> Answer:
    """Look for new, changed and removed music now."""
    if not (folder := await ctx.store.read(music_folder.get)):
        raise no_folder()
    return await _index(ctx, Path(folder))


@agent.commands.add("service", setup="Music service")
async def choose_service(ctx: Context, service: Service | None = None) -> Answer:
    """Choose where to offer a search when your music has no match."""
    chosen: str | None = service
    if chosen is None:
        current = await ctx.store.read(chosen_service.get)
        field = FormField(name="service", label="Service", choices=list(SEARCHES), default=current)
        filled = await ctx.host.fill(Form(title="Music service", fields=[field]))
        chosen = filled["service"] if filled else current
    if chosen not in SEARCHES:
        raise Problem(f"The services are {', '.join(SEARCHES)}.")
    await ctx.store.write(lambda db: chosen_service.set(db, chosen))
    return f"When your music has no match, I offer a search on {SEARCHES[chosen][0]}."


def _absolute(typed: str) -> Path:
    try:
        return Path(typed.strip()).expanduser().absolute()
    except RuntimeError:
        raise Problem(f"There is no folder {typed}.") from None


async def _index(ctx: Context, folder: Path) -> str:
    found = await scanning.survey(ctx, folder)
    # A command line ends with its command, so only a window can be left to finish a long scan.
    later = len(found.unread) > scanning.BATCH and await ctx.host.window_running()

    def choose(db: Connection) -> None:
        music_folder.set(db, str(found.folder))
        indexing.set(db, later)

    await ctx.store.write(choose)
    if later:
        return f"Found {found.summary}. I'm reading their tags in the background."
    await scanning.update(ctx, found)
    return f"Found {found.summary}."

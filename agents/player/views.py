"""How songs and players are shown."""

from collections.abc import Sequence

from agents.player.actions import Next, Pause, Play, Previous, Resume
from agents.player.agent import agent
from agents.player.library import Found, Song
from agents.player.outputs.output import Output
from dispatcher.sdk import Button, Result, Row, Thing, counted

SHOWN = 25


def describe(found: Found) -> str:
    """One song by name, or a count and what they share."""
    if found.total == 1:
        return found.songs[0].label
    albums = {song.album.reveal() for song in found.songs}
    artists = {song.artist.reveal() for song in found.songs}
    text = counted(len(found.songs), "song")
    if found.total > len(found.songs):
        return f"{text} of {found.total:,}"
    if len(albums) == 1 and all(albums):
        text += f" from {albums.pop()}"
    return f"{text} by {artists.pop()}" if len(artists) == 1 and all(artists) else text


def song_list(text: str, songs: Sequence[Song], total: int) -> Result:
    """Numbered, and a click plays one."""
    songs = songs[:SHOWN]
    rows = [
        Row(
            lead=str(number),
            title=song.title.reveal(),
            detail=_credits(song),
            call=agent.call(Play, track=_thing(song).handle) if song.id else None,
        )
        for number, song in enumerate(songs, 1)
    ]
    if total > len(songs):
        text += f" These are the first {len(songs)}."
    return Result(
        text=text, rows=rows, things=list(map(_thing, songs)), brief=f"Showed {counted(len(songs), 'song')}."
    )


def now_playing(player: Output, note: str = "") -> Result:
    state = player.state.capitalize()
    text, song = f"{state}{player.where}.{note}", player.song
    if song is None:
        return Result(text=text, brief=f"{state}.")
    toggle = Pause if player.state == "playing" else Resume
    return Result(
        text=text,
        view="playing",
        rows=[Row(title=song.title.reveal(), detail=_credits(song), strong=player.state == "playing")],
        buttons=[
            Button(label=action.__name__, call=agent.call(action)) for action in (Previous, toggle, Next)
        ],
        things=[_thing(song)],
        brief=f"{state}: one song.",
    )


def _credits(song: Song) -> str:
    return " · ".join(filter(None, (song.artist.reveal(), song.album.reveal())))


def _thing(song: Song) -> Thing:
    return Thing(kind="song", key=str(song.id or 0), label=song.label)

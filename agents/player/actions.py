"""What can be asked of the player."""

from typing import Annotated, Literal

from pydantic import Field

from dispatcher.sdk import Action, Ask, Known

Percent = Annotated[int, Field(ge=0, le=100)]
PlaylistName = Annotated[str, Known("playlist"), Ask("Which playlist?")]


class Selection(Action):
    """The ways to name some music."""

    track: Annotated[str | None, Known("track")] = None
    """A song's title."""
    artist: Annotated[str | None, Known("artist")] = None
    album: Annotated[str | None, Known("album")] = None
    genre: Annotated[str | None, Known("genre")] = None
    """A style, mood or decade."""


class Play(Selection):
    """Play music."""

    playlist: Annotated[str | None, Known("playlist")] = None


class Queue(Selection):
    """Add music to the play queue."""


class GetQueue(Action):
    """Show the songs that will play next."""


class Search(Selection):
    """Look in the music library, without playing."""


class Pause(Action):
    """Pause or stop the music."""


class Resume(Action):
    """Continue paused music."""


class Next(Action):
    """Skip to the next song."""


class Previous(Action):
    """Go back to the previous song."""


class Shuffle(Action):
    """Turn shuffle on or off."""

    on: bool = True


class Repeat(Action):
    """Turn repeat on or off."""

    on: bool = True


class Status(Action):
    """Say what song is playing."""


class SetVolume(Action):
    """Set the volume to a level."""

    level: Annotated[Percent, Ask("How loud, from 0 to 100?")]


class ChangeVolume(Action):
    """Make it louder or quieter."""

    direction: Annotated[Literal["up", "down"], Ask("Up or down?")]
    amount: Percent = 10


class Mute(Action):
    """Mute the sound."""


class Unmute(Action):
    """Turn the sound back on."""


class CreatePlaylist(Selection):
    """Make a new playlist."""

    playlist: Annotated[str, Ask("What should the playlist be called?")]


class AddToPlaylist(Selection):
    """Add music, or the current song, to a playlist."""

    playlist: PlaylistName


class GetPlaylists(Action):
    """List the playlists, or show one."""

    playlist: Annotated[str | None, Known("playlist")] = None


class DeletePlaylist(Action):
    """Delete a playlist."""

    playlist: PlaylistName

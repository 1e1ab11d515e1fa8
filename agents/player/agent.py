"""The agent and its tables, which only index the files in the music folder."""

from importlib.resources import files

from sqlalchemy import Column, Integer, Text

from dispatcher.sdk import Agent, Setting

agent = Agent("player", "🎧", "Music, playlists and volume", examples=files("agents.player") / "examples.txt")

tracks = agent.table(
    "tracks",
    Column("path", Text, nullable=False, unique=True),
    Column("stamp", Text, nullable=False),  # Changes when the file does.
    Column("title", Text, nullable=False),
    Column("artist", Text, nullable=False),
    Column("album", Text, nullable=False),
    Column("position", Integer, nullable=False),  # Disc, then track number.
    Column("year", Integer, index=True),
    *(
        Column(f"{tag}_key", Text, nullable=False, index=True)
        for tag in ("title", "artist", "album_artist", "composer", "album", "genre")
    ),
    undo=False,
)

playlist_files = agent.table("playlists", Column("path", Text, nullable=False, unique=True), undo=False)

music_folder = Setting[str]("player.folder", str, "")
indexing = Setting[bool]("player.indexing", bool, False)
"""A scan has been left to the window, and is not finished."""

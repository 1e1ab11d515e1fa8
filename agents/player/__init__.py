"""The user's music folder, and whichever player is audible."""

from agents.player import commands, controls, playing, playlists
from agents.player.agent import agent

__all__ = ["agent", "commands", "controls", "playing", "playlists"]

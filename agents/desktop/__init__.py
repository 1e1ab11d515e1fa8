"""Programs, windows, files and the system's volume."""

from agents.desktop import arranging, files, launching, volume
from agents.desktop.agent import agent

__all__ = ["agent", "arranging", "files", "launching", "volume"]

"""VS Code, driven through the extension in packaging/vscode."""

from agents.code import editing, install
from agents.code.agent import agent

__all__ = ["agent", "editing", "install"]

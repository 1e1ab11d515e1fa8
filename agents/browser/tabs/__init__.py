"""The tabs of Rote's browser."""

from agents.browser.tabs import controls, links, places
from agents.browser.tabs.agent import agent

__all__ = ["agent", "controls", "links", "places"]

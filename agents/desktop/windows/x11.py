"""Windows on X11, by the Extended Window Manager Hints."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from Xlib import X, Xutil, error
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

from agents.desktop.windows import Area, Verb, Window, settles
from dispatcher.sdk import Problem, Untrusted

_FROM_PAGER = 2
"""Marks a request as the user's own, which a window manager does not second-guess."""
_MAXIMIZED = ("_NET_WM_STATE_MAXIMIZED_VERT", "_NET_WM_STATE_MAXIMIZED_HORZ")
_FURNITURE = ("_NET_WM_WINDOW_TYPE_DESKTOP", "_NET_WM_WINDOW_TYPE_DOCK")


def windows() -> list[Window]:
    found = []
    with _connected() as display:
        for number in reversed(_Client(display).stack()):
            with suppress(error.BadWindow):  # It closed meanwhile.
                client = _Client(display, number)
                ours = client.numbers("_NET_WM_PID") == [os.getpid()]
                if not ours and not client.has("_NET_WM_WINDOW_TYPE", *_FURNITURE):
                    title = Untrusted(client.text("_NET_WM_NAME") or client.text("WM_NAME"))
                    programs = tuple(map(Untrusted, filter(None, client.text("WM_CLASS").split("\0"))))
                    found.append(Window(str(number), title, programs, client.minimized()))
    return found


def act(key: str, verb: Verb) -> bool:
    with _connected() as display:
        client = _Client(display, int(key))
        try:
            match verb:
                case "close":
                    client.ask("_NET_CLOSE_WINDOW", X.CurrentTime, _FROM_PAGER)
                    return settles(lambda: int(key) not in client.stack())
                case "minimize":
                    client.ask("WM_CHANGE_STATE", Xutil.IconicState)
                    return settles(client.minimized)
                case "focus":
                    return client.focus()
                case "maximize" | "restore":
                    return client.focus() and client.maximize(verb == "maximize")
                case "left" | "right":
                    return client.focus() and client.maximize(False) and client.fill(verb)
        except (error.BadWindow, error.BadDrawable):
            raise Problem("That window has closed.") from None


@contextmanager
def _connected() -> Iterator[Display]:
    try:
        with closing(Display()) as display:
            yield display
    except (error.DisplayError, error.XauthError, error.ConnectionClosedError, OSError) as cause:
        raise Problem("I can't reach a display from here, so I see no windows.") from cause


class _Client:
    """One window, or with no number the root."""

    def __init__(self, display: Display, number: int | None = None) -> None:
        self._display, self._root = display, display.screen().root
        self._window = display.create_resource_object("window", number) if number else self._root

    def _property(self, name: str, bits: int) -> Any:
        found = self._window.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return found if found and found.format == bits else None

    def numbers(self, name: str) -> list[int]:
        return list(found.value) if (found := self._property(name, 32)) else []

    def text(self, name: str) -> str:
        if not (found := self._property(name, 8)):
            return ""
        is_utf8 = found.property_type == self._display.get_atom("UTF8_STRING")
        return bytes(found.value).decode("utf-8" if is_utf8 else "latin-1", errors="replace")

    def has(self, name: str, *atoms: str) -> bool:
        return not set(self.numbers(name)).isdisjoint(map(self._display.get_atom, atoms))

    def ask(self, name: str, *values: int) -> None:
        data = (32, [value & 0xFFFFFFFF for value in (*values, 0, 0, 0, 0)][:5])
        message = ClientMessage(window=self._window, client_type=self._display.get_atom(name), data=data)
        self._root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self._display.sync()

    def stack(self) -> list[int]:
        root = _Client(self._display)
        if not root.numbers("_NET_SUPPORTING_WM_CHECK"):
            raise Problem("This display has no window manager that I can talk to.")
        return root.numbers("_NET_CLIENT_LIST_STACKING") or root.numbers("_NET_CLIENT_LIST")

    def minimized(self) -> bool:
        return self.has("_NET_WM_STATE", "_NET_WM_STATE_HIDDEN")

    def focus(self) -> bool:
        root = _Client(self._display)
        # Some window managers would bring the window here, and others only make it blink.
        if (desktop := self.numbers("_NET_WM_DESKTOP")) and desktop != [0xFFFFFFFF]:
            root.ask("_NET_CURRENT_DESKTOP", desktop[0])
        self.ask("_NET_ACTIVE_WINDOW", _FROM_PAGER)
        return settles(lambda: self._window.id in root.numbers("_NET_ACTIVE_WINDOW") and not self.minimized())

    def maximize(self, on: bool) -> bool:
        self.ask("_NET_WM_STATE", on, *map(self._display.get_atom, _MAXIMIZED), _FROM_PAGER)
        return settles(lambda: self.has("_NET_WM_STATE", *_MAXIMIZED) == on)

    def fill(self, side: Verb) -> bool:
        goal = self._work_area().half(side)
        frame, shadow = (self._edges(name) for name in ("_NET_FRAME_EXTENTS", "_GTK_FRAME_EXTENTS"))
        width = goal.right - goal.left - frame.left - frame.right + shadow.left + shadow.right
        height = goal.bottom - goal.top - frame.top - frame.bottom + shadow.top + shadow.bottom
        left, top = goal.left - shadow.left, goal.top - shadow.top
        flags = X.NorthWestGravity | 0b1111 << 8 | _FROM_PAGER << 12
        self.ask("_NET_MOVERESIZE_WINDOW", flags, left, top, width, height)
        # Its size is not waited for: a terminal keeps to whole characters, and many have a least size.
        return settles(lambda: abs(self._corner()[0] - frame.left - left) < 40)

    def _edges(self, name: str) -> Area:
        left, right, top, bottom = [*self.numbers(name), 0, 0, 0, 0][:4]
        return Area(left, top, right, bottom)

    def _corner(self) -> tuple[int, int]:
        point = self._root.translate_coords(self._window, 0, 0)
        return point.x, point.y

    def _work_area(self) -> Area:
        """The pointer's monitor, so that two tiled windows share one, less the panels."""
        root, whole = _Client(self._display), self._root.get_geometry()
        at = 4 * next(iter(root.numbers("_NET_CURRENT_DESKTOP")), 0)
        x, y, width, height = root.numbers("_NET_WORKAREA")[at : at + 4] or (0, 0, whole.width, whole.height)
        pointer = self._root.query_pointer()
        has_monitors = self._display.has_extension("XINERAMA")
        for m in self._display.xinerama_query_screens().screens if has_monitors else ():
            if 0 <= pointer.root_x - m.x < m.width and 0 <= pointer.root_y - m.y < m.height:
                right, bottom = min(x + width, m.x + m.width), min(y + height, m.y + m.height)
                return Area(max(x, m.x), max(y, m.y), right, bottom)
        return Area(x, y, x + width, y + height)

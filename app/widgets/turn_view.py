"""One turn: the request, then its card, question or result, with whatever can be done about it."""

import time
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QCheckBox, QFrame, QLayout, QWidget

from app.widgets.cards import BUSY, DROPPED, caption, proposal, request_bubble
from app.widgets.composer import DOUBLED_SECONDS
from app.widgets.controls import Flow, PushButton, column, discard, frame, key_name, row
from app.widgets.editor import Editor
from app.widgets.links import offer_link
from app.widgets.markdown import MarkdownView
from app.widgets.model_chooser import ModelChooser
from app.widgets.results import Countdown, Hooks, RowsView, result_view
from app.widgets.tasks import Work, spawn
from app.widgets.text import paragraph, shorten
from dispatcher.sdk import Button, Call, Effect, Result
from dispatcher.sdk.schema import Reading
from dispatcher.turns import Status, Step, Surface, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

Parts = list[QWidget | QLayout]

_CARD_MARGINS = (14, 12, 14, 12)


class TurnView(QFrame):
    """Give it each change of its turn with `show_turn`, and streamed text with `stream`."""

    acted = Signal()
    """The user has decided something here, so the keyboard belongs with the composer again."""

    def __init__(self, dispatcher: "Dispatcher", turn: Turn, surface: Surface = "window") -> None:
        super().__init__()
        self._dispatcher, self._surface = dispatcher, surface
        self._hooks = Hooks(self._press, self._tick, dispatcher.clock)
        self._drawn: list[QWidget] = []
        self._streamed: MarkdownView | None = None
        self._editing, self._declined_force, self._deciding = False, False, False
        self._has_keys = turn.surface == surface
        self._reply = column()
        asked = [request_bubble(turn, dispatcher.clock())] if turn.request else []
        self.setLayout(column(*asked, self._reply, spacing=10, margins=(8, 8, 8, 8)))
        self.setAccessibleName(shorten(turn.request, 80) or "Announcement")
        self.show_turn(turn)

    @property
    def busy(self) -> bool:
        return self.turn.status in BUSY

    def show_turn(self, turn: Turn) -> None:
        self.turn = turn.model_copy()
        self._editing, self._declined_force, self._deciding = False, False, False
        self._draw()

    def stream(self, text: str) -> None:
        if self._streamed:
            self._streamed.append(text)
        else:
            self._streamed = MarkdownView(text)
            self._draw()

    def confirm(self, with_control: bool) -> None:
        """Accept by keyboard, unless the card has only just appeared or its action needs the other key."""
        if self.turn.status is not Status.PROPOSED or self._editing:
            return
        seen = time.monotonic() - self._drawn_at > DOUBLED_SECONDS
        if seen and (with_control or self.turn.effect is not Effect.FINAL):
            self._accept()

    def dismiss(self) -> bool:
        """What Esc does: leave the editor, reject or stop. False if there was nothing to dismiss."""
        if self._editing:
            self._set_editing(False)
        elif self.busy:
            spawn(self._dispatcher.cancel(self.turn.id))
        elif self.turn.status in (Status.PROPOSED, Status.QUESTION):
            self._decide(self._dispatcher.reject(self.turn.id))
        else:
            return False
        return True

    def edit(self) -> None:
        if self._editable:
            self._set_editing(True)

    def lose_keys(self) -> None:
        """Enter is now about a later turn, so this card must not promise it."""
        had_keys, self._has_keys = self._has_keys, False
        if had_keys and self.turn.status is Status.PROPOSED and not self._editing:
            self._draw()

    def freeze(self) -> None:
        """A later turn may have changed what this one shows as running."""
        if any(row.ends_at for step in self.turn.steps if step.result for row in step.result.rows):
            for countdown in self.findChildren(Countdown):
                countdown.freeze()

    @property
    def _pending_calls(self) -> list[Call]:
        return [step.call for step in self.turn.pending if step.call]

    @property
    def _editable(self) -> bool:
        calls = self._pending_calls
        known = bool(calls) and all(call.action in self._dispatcher.specs for call in calls)
        return known and self.turn.status is Status.PROPOSED and self.turn.source in ("cache", "model")

    def _draw(self) -> None:
        self._drawn_at = time.monotonic()
        old, self._drawn = self._drawn, [p if isinstance(p, QWidget) else frame(p) for p in self._parts()]
        for index, part in enumerate(self._drawn):
            self._reply.removeWidget(part)
            self._reply.insertWidget(index, part)
            part.show()
        focused = QApplication.focusWidget()
        for part in old:
            if part not in self._drawn:
                if focused and part.isAncestorOf(focused) and not self._editing:
                    self._pass_focus(focused.accessibleName())
                discard(part)
        if self._streamed not in self._drawn:
            self._streamed = None

    def _pass_focus(self, name: str) -> None:
        boxes = (box for part in self._drawn for box in part.findChildren(QCheckBox))
        if same := next((box for box in boxes if box.accessibleName() == name), None):
            same.setFocus()
        else:
            self.acted.emit()

    def _parts(self) -> Parts:
        turn = self.turn
        if turn.needs_model and turn.status is Status.UNKNOWN:
            return [self._model_offer()]
        parts = [part for step in turn.steps for part in self._outcome(step)]
        said = self._result(turn.remark) if turn.remark else []  # A flow's next question follows its card.
        if turn.status is not Status.PROPOSED:
            parts += said
        # Once a turn is settled its results hold the streamed text, unless it failed part of the way.
        if self._streamed and (self.busy or turn.status is Status.FAILED) and self._streamed not in parts:
            parts.append(self._streamed)
        if turn.notice and not self._declined_force:
            role = {Status.FAILED: "error", Status.PROPOSED: "warning"}.get(turn.status, "")
            parts.append(result_view(turn.notice, self._hooks, "warning" if turn.undo_conflict else role))
        if turn.undo_conflict and not self._declined_force:
            anyway = PushButton("Undo anyway", lambda: self._undo(force=True))
            parts.append(Flow(anyway, PushButton("Keep the changes", self._decline_force)))
        if turn.status is Status.PROPOSED:
            return [*parts, self._card(), *said]
        if turn.status is Status.QUESTION and turn.question:
            parts.append(paragraph(turn.question.text))
            choices = [
                PushButton(shorten(choice.label, 70), partial(self._answer, choice.value), tip=choice.label)
                for choice in turn.question.choices
            ]
            parts.append(Flow(*choices))
        return [*parts, self._footer()]

    def _result(self, result: Result) -> Parts:
        """Keeps what is already drawn: the streamed text with its selection, and the rows asked for."""
        parts: Parts = []
        if self._streamed and result.markdown and self._streamed.markdown.strip() == result.text.strip():
            parts, result = [self._streamed], result.model_copy(update={"text": ""})
        if result.text or result.rows or result.buttons:
            drawn = max((rows.drawn for rows in self.findChildren(RowsView)), default=0)
            parts.append(result_view(result, self._hooks, rows=drawn))
        return parts

    def _outcome(self, step: Step) -> Parts:
        status = self.turn.status
        if step.result and status is not Status.UNDONE:
            return self._result(step.result)
        if step.card and step.effect is not Effect.TALKS and status not in (Status.PROPOSED, Status.QUESTION):
            return [paragraph(step.card.text, "struck" if status in DROPPED else "muted")]
        return []

    def _card(self) -> QWidget:
        turn, final = self.turn, self.turn.effect is Effect.FINAL
        layout = column(*proposal(turn, typed=not self._editing), margins=_CARD_MARGINS)
        if self._editing:
            editor = Editor(
                self._pending_calls, self._dispatcher.specs, Reading(self._dispatcher.clock(), turn.request)
            )
            editor.edited.connect(self._apply_edit)
            editor.cancelled.connect(self.dismiss)
            layout.addWidget(editor)
        else:
            buttons = Flow(PushButton("Accept", self._accept, "primary"), PushButton("Reject", self.dismiss))
            if self._editable:
                buttons.addWidget(PushButton("Edit", self.edit, tip=key_name("Ctrl+E")))
            if turn.calls and turn.effect is Effect.UNDOABLE and not turn.script:
                tip = "Accept, and stop asking about this action when Rote knows the phrasing"
                buttons.addWidget(PushButton("Always allow", lambda: self._accept(always=True), tip=tip))
            keys = f"{key_name('Ctrl+Return' if final else 'Return')} accepts"
            layout.addLayout(buttons)
            layout.addLayout(self._footer(keys if self._has_keys else ""))
        return frame(layout, "final" if final else "proposal")

    def _footer(self, hint: str = "") -> QLayout:
        turn = self.turn
        footer = row(spacing=0)
        footer.addWidget(caption(turn, hint), 1)
        offers = [
            ("Stop", self.dismiss, self.busy),
            ("Cancel", self.dismiss, turn.status is Status.QUESTION),
            ("Copy", self._copy, turn.status is Status.DONE and not turn.undoable and bool(turn.text)),
            ("Try again", self._retry, self._retriable),
            ("Undo", self._undo, turn.undoable and (self._declined_force or not turn.undo_conflict)),
            ("That's wrong", self._disown, self._disownable),
        ]
        for name, act, offered in offers:
            if offered:
                footer.addWidget(PushButton(name, act, "quiet"), alignment=Qt.AlignmentFlag.AlignTop)
        return footer

    @property
    def _retriable(self) -> bool:
        turn = self.turn
        untouched = len(turn.pending) == len(turn.steps) and not turn.refused
        return turn.status is Status.FAILED and turn.source != "command" and untouched and bool(turn.request)

    @property
    def _disownable(self) -> bool:
        turn = self.turn
        live = turn.status in (Status.PROPOSED, Status.QUESTION, Status.DONE, Status.FAILED)
        return live and bool(turn.calls) and turn.source in ("cache", "model") and not turn.disowned

    def _model_offer(self) -> QWidget:
        chooser = ModelChooser(self._dispatcher, urgent=True)
        chooser.chosen.connect(self._retry)
        title = paragraph("I have not learned that yet, and need a language model to read it.", "strong")
        return frame(column(title, chooser, margins=_CARD_MARGINS), "card")

    def _decide(self, work: Work) -> None:
        """One decision at a time: the buttons stay up until the turn's next change is drawn."""
        self.acted.emit()
        if self._deciding:
            work.close()
            return
        self._deciding = True
        spawn(work).add_done_callback(lambda _: setattr(self, "_deciding", False))

    def _accept(self, always: bool = False) -> None:
        self._decide(self._dispatcher.accept(self.turn.id, always=always))

    def _apply_edit(self, calls: list[Call]) -> None:
        if calls == self._pending_calls:
            self._set_editing(False)
        else:
            self._decide(self._dispatcher.edit(self.turn.id, calls))

    def _answer(self, value: str) -> None:
        self._decide(self._dispatcher.answer(self.turn.id, value))

    def _undo(self, force: bool = False) -> None:
        self._decide(self._dispatcher.undo(self.turn.id, force=force))

    def _disown(self) -> None:
        self._decide(self._dispatcher.disown(self.turn.id))

    def _retry(self) -> None:
        self._decide(self._dispatcher.retry(self.turn.id))

    def _tick(self, call: Call) -> None:
        spawn(self._dispatcher.tick(self.turn.id, call))

    def _press(self, button: Button) -> None:
        self.acted.emit()
        spawn(offer_link(self, button.link) if button.link else self._dispatcher.press(button, self._surface))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.turn.text)

    def _decline_force(self) -> None:
        self._declined_force = True
        self._draw()

    def _set_editing(self, editing: bool) -> None:
        self._editing = editing
        self._draw()
        if editing and (editor := next(filter(None, (part.findChild(Editor) for part in self._drawn)), None)):
            editor.setFocus()

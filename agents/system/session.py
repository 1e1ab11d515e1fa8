"""`system.session`: starts, opens, lists and deletes sessions."""

from importlib.resources import files
from typing import Annotated

from dispatcher.sdk import Action, Agent, Ask, Context, Effect, RunCommand

agent = Agent(
    "system.session",
    "🗂️",
    "Starts, opens and deletes sessions",
    examples=files("agents.system") / "session.txt",
)


class NewSession(Action):
    """Start a new chat session."""


class OpenSession(Action):
    """Open another chat session."""

    name: str | None = None


class ListSessions(Action):
    """Show the chat sessions."""


class SessionInfo(Action):
    """Show this chat session's settings."""


class RenameSession(Action):
    """Rename this chat session."""

    name: Annotated[str, Ask("What should it be called?")]


class ClearSession(Action):
    """Delete this chat session's messages."""


class DeleteSession(Action):
    """Delete a chat session."""

    name: str | None = None


@agent.outside(Effect.PASSING)
async def new_session(action: NewSession, ctx: Context) -> RunCommand:
    return RunCommand("Start a new session", ["session", "new"])


@agent.outside(Effect.PASSING)
async def open_session(action: OpenSession, ctx: Context) -> RunCommand:
    card = f"Open session {action.name}" if action.name else "Open the previous session"
    return RunCommand(card, ["session", "open", action.name or ""])


@agent.outside(Effect.READS)
async def list_sessions(action: ListSessions, ctx: Context) -> RunCommand:
    return RunCommand("Show the sessions", ["session", "list"])


@agent.outside(Effect.READS)
async def session_info(action: SessionInfo, ctx: Context) -> RunCommand:
    return RunCommand("Show this session's settings", ["session", "info"])


@agent.outside(Effect.UNDOABLE)
async def rename_session(action: RenameSession, ctx: Context) -> RunCommand:
    return RunCommand(f"Rename this session to {action.name}", ["session", "rename", action.name])


@agent.outside(Effect.FINAL)
async def clear_session(action: ClearSession, ctx: Context) -> RunCommand:
    return RunCommand(
        "Delete this session's transcript, memory and own stores for good", ["session", "clear"]
    )


@agent.outside(Effect.FINAL)
async def delete_session(action: DeleteSession, ctx: Context) -> RunCommand:
    what = f"session {action.name}" if action.name else "this session"
    return RunCommand(f"Delete {what} for good", ["session", "delete", action.name or ""])

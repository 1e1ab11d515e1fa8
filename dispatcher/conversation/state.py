"""Where a session's conversation stands: a stack of frames, each with a history of its own."""

from pydantic import BaseModel, ConfigDict

MAX_TURNS = 6
MAX_TOKENS = 400
_CHARACTERS_A_TOKEN = 4


class Frame(BaseModel):
    """The home mode, or one visit to another mode or a flow."""

    model_config = ConfigDict(defer_build=True)

    id: int = 0
    mode: str = ""
    step: str = ""
    nested: bool = False
    """It is a step of the flow below it."""
    values: dict[str, str] = {}
    """Parameters and collected data, in the user's words."""
    history: list[tuple[str, str]] = []
    """What was said, and what the model may know of the reply. Only this reaches a later prompt."""

    def note(self, request: str, reply: str) -> None:
        room = MAX_TOKENS * _CHARACTERS_A_TOKEN
        self.history = [*self.history, (request[: room // 2], reply[: room // 2])][-MAX_TURNS:]
        while sum(len(said) + len(answered) for said, answered in self.history) > room:
            del self.history[0]

    @property
    def messages(self) -> list[dict[str, str]]:
        return [
            {"role": role, "content": text or "Let's begin."}
            for exchange in self.history
            for role, text in zip(("user", "assistant"), exchange, strict=True)
        ]


class Conversation(BaseModel):
    model_config = ConfigDict(defer_build=True)

    frames: list[Frame] = [Frame()]
    visits: int = 0

    @property
    def top(self) -> Frame:
        return self.frames[-1]

    def push(self, mode: str, values: dict[str, str], nested: bool = False) -> Frame:
        self.visits += 1
        self.frames.append(Frame(id=self.visits, mode=mode, values=values, nested=nested))
        return self.top

    def leave(self) -> None:
        while len(self.frames) > 1 and self.frames.pop().nested:
            pass

    def reset(self) -> None:
        self.frames = []
        self.push("", {})

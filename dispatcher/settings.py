"""What a session can be set to do differently."""

from pydantic import Field

from dispatcher.sdk.results import Frozen


class SessionSettings(Frozen):
    translators: dict[str, bool] = Field(default_factory=dict)
    """By agent name: whether requests may be translated for it. Absent means the agent's default."""
    actions: dict[str, bool] = Field(default_factory=dict)
    """By agent name: whether its actions may run."""
    bot: bool = True
    """Whether the language model is asked."""
    explanation: bool = True
    """Whether accepted translations are learned."""
    explainer: str = "align"
    history: bool = True
    """Whether earlier turns go to the model."""
    store: str | None = "shared"
    """The construction store; None turns the cache off."""
    stores_used: tuple[str, ...] = ()
    """Besides the shared one. Those that no other session has used are its own."""
    merge: bool = True
    wildcard: bool = True

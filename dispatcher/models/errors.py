"""What can go wrong with a language model, in words for the user."""

from dispatcher.sdk.results import Problem


class ModelError(Problem):
    """The model could not be installed, reached or understood."""


class NoModel(ModelError):
    def __init__(self) -> None:
        super().__init__(
            "That needs a language model, and none is set up. "
            "“@model install” downloads one; “@config model URL NAME” uses a server."
        )
